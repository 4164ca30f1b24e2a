//! A run beside saved ones.

use super::record::{Measurement, Run, WORKLOAD};
use super::table;
use anyhow::{Result, ensure};
use serde::Serialize;
use std::path::Path;

/// Separate runs differ by this much even when the timings within each agree.
const LEAST_NOISE: f64 = 0.02;

/// A saved run, under the name of its file.
pub struct Saved {
    pub file: String,
    pub run: Run,
}

impl Saved {
    pub fn load(path: &Path) -> Result<Self> {
        let (file, run) = (path.display().to_string(), Run::load(path)?);
        ensure!(
            run.workload == WORKLOAD,
            "{file} timed workload {}, and this build times workload {WORKLOAD}, so they cannot be compared; \
             run the benchmark again with this build",
            run.workload
        );
        Ok(Self { file, run })
    }
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub file: String,
    pub name: String,
    pub variant: String,
    pub particles: u64,
    pub route: Option<String>,
    pub saved_route: Option<String>,
    pub saved_value: f64,
    /// Above 1 where this run is the better.
    pub speedup: f64,
    pub within_noise: bool,
}

/// The saved result that did the same work. The best routes of two machines stand for each other.
fn counterpart<'a>(now: &Measurement, saved: &'a Run) -> Option<&'a Measurement> {
    let mut alike = saved.results.iter().filter(|it| {
        let same_count = it.particles == now.particles || now.unit == "particles";
        let same_work = (&it.name, &it.variant, &it.unit, &it.renderer)
            == (&now.name, &now.variant, &now.unit, &now.renderer);
        same_count && same_work && it.valid && now.valid && it.value > 0.0 && now.value > 0.0
    });
    alike.clone().find(|it| it.route == now.route).or_else(|| alike.next())
}

fn difference(now: &Measurement, saved: &Saved) -> Option<Difference> {
    let then = counterpart(now, &saved.run)?;
    let is_cost = ["ms", "s"].contains(&now.unit.as_str());
    let speedup = if is_cost { then.value / now.value } else { now.value / then.value };
    let noise = (0.5 * (now.spread() + then.spread())).max(LEAST_NOISE);
    Some(Difference {
        file: saved.file.clone(),
        name: now.name.clone(),
        variant: now.variant.clone(),
        particles: now.particles,
        route: now.route.clone(),
        saved_route: then.route.clone(),
        saved_value: then.value,
        speedup,
        within_noise: speedup.max(1.0 / speedup) - 1.0 <= noise,
    })
}

pub fn differences(run: &Run, saved: &[Saved]) -> Vec<Difference> {
    run.results
        .iter()
        .flat_map(|now| saved.iter().filter_map(|saved| difference(now, saved)))
        .collect()
}

/// A heading, then a row for each result, with a column for each saved run.
pub fn rows(run: &Run, saved: &[Saved]) -> Vec<Vec<String>> {
    let mut heading = table::heading(&["this run"]);
    heading.extend(saved.iter().map(|it| format!("{} ({})", it.file, it.run.machine.device)));
    let cell = |now: &Measurement, saved: &Saved| {
        let Some((then, it)) = counterpart(now, &saved.run).zip(difference(now, saved)) else {
            return "nothing alike".to_owned();
        };
        let verdict = match it.speedup {
            _ if it.within_noise => "within the noise".into(),
            better if better > 1.0 => format!("now {better:.2}x better"),
            worse => format!("now {:.2}x worse", 1.0 / worse),
        };
        let route = then.route.as_ref().filter(|_| then.route != now.route);
        format!(
            "{}{}, {verdict}",
            table::value(then),
            route.map(|it| format!(" on {it}")).unwrap_or_default()
        )
    };
    let row = |now: &Measurement| {
        let cells = saved.iter().map(|saved| cell(now, saved));
        table::subject(now).into_iter().chain([table::value(now)]).chain(cells).collect()
    };
    [heading].into_iter().chain(run.results.iter().map(row)).collect()
}
