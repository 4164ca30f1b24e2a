//! Results set against the baselines of the same run.

use super::record::{Measurement, Ratio, Run};
use crate::scene::count::short;

pub fn of(run: &Run) -> Vec<Ratio> {
    let named =
        |name: &'static str| run.results.iter().filter(move |it| it.valid && it.name == name);
    let mut ratios = Vec::new();
    let mut add = |what: String, above: &Measurement, below: &Measurement| {
        if below.value > 0.0 {
            ratios.push(Ratio { what, value: above.value / below.value });
        }
    };
    for (step, copy) in [("step", "copy"), ("cpu-step", "cpu-copy")] {
        for (step, copy) in named(step).zip(named(copy).cycle()) {
            add(format!("{} at {} / {}", step.name, short(step.particles), copy.name), step, copy);
        }
    }
    if let Some((splat, points)) = named("capacity-splat").zip(named("capacity-points")).next() {
        add("capacity: splat / the classic points".into(), splat, points);
    }
    for name in ["handover", "frame-points", "frame-splat"] {
        let is_host = |it: &&Measurement| it.route.as_deref() == Some("host-copy");
        let pairs = named(name).filter(is_host).filter_map(|host| {
            Some((host, named(name).find(|it| !is_host(it) && it.particles == host.particles)?))
        });
        if let Some((host, shared)) = pairs.max_by_key(|(host, _)| host.particles) {
            let route = shared.route.as_deref().unwrap_or_default();
            add(format!("{name} at {}: host-copy / {route}", short(host.particles)), host, shared);
        }
    }
    for cpu in named("cpu-frame") {
        if let Some(device) = named("frame-splat").find(|it| it.particles == cpu.particles) {
            add(
                format!("frame at {}: CPU engine / this device", short(cpu.particles)),
                cpu,
                device,
            );
        }
    }
    if let Some(normal) = named("zoomed-out").find(|it| it.variant == "1x") {
        for far in named("zoomed-out").filter(|it| it.variant != normal.variant) {
            add(format!("frame: zoomed out {} / the normal view", far.variant), far, normal);
        }
    }
    for name in ["fluid", "grains", "flock"] {
        let tenfold = |few: &Measurement| named(name).find(|it| it.particles == 10 * few.particles);
        for (few, many) in named(name).filter_map(|few| Some((few, tenfold(few)?))) {
            add(format!("{name}: {} / {}", short(many.particles), short(few.particles)), many, few);
        }
    }
    ratios
}
