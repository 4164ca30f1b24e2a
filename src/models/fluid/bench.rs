//! The fluid's step at several counts, and the dam break as it plays.

use super::checks::{EXPERIMENT, front, seconds};
use crate::bench::solvers::{play, steps};
use crate::bench::{BenchContext, Measurement};
use anyhow::{Result, ensure};

pub fn fluid(bench: &mut BenchContext) -> Result<()> {
    let counts: &[u64] =
        bench.sized(&[400_000, 1_000_000, 4_000_000], &[20_000, 200_000], &[1000, 10_000]);
    steps(bench, "dam-break", counts, 0.1)?;
    if bench.quick {
        return Ok(());
    }

    // The first point of the experiment that is past T = 3.
    let point = EXPERIMENT[13];
    let count = bench.sized(1_000_000, 100_000, 4000);
    let mut played = play(bench, "dam-break", count, seconds(point.0))?;
    let water = played.engine.simulation().read(0..count as usize)?;
    let front = front(played.engine.scene(), &water, point);
    let check = played.check().and_then(|()| {
        ensure!(front.passed, "the front is at Z = {:.2}, not {}", front.got, front.expected);
        Ok(())
    });
    let frame = played.measurement().checked(check);
    bench.record(frame.clone());

    // Only a run that drew every frame has a wall time.
    let last = played.times.iter().position(|&time| time >= seconds(3.0));
    if let Some(last) = last.filter(|_| bench.backend.is_gpu()) {
        let wall = played.milliseconds[..=last].iter().sum::<f64>();
        let whole = Measurement {
            name: "dam-break".into(),
            value: wall / 1e3,
            unit: "s".into(),
            samples_ms: vec![wall],
            details: Default::default(),
            ..frame
        };
        bench.record(whole.variant("to T = 3").detail("frames", (last + 1) as f64));
    }
    Ok(())
}
