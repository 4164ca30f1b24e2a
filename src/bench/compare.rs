//! Comparing a run with saved ones.

use super::record::{Measurement, Run};
use super::score::{self, devices};
use super::table::{self, Table};
use anyhow::{Result, ensure};
use serde::Serialize;
use std::collections::BTreeSet;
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
        Ok(Self { file: path.display().to_string(), run: Run::load(path)? })
    }

    /// Refuses to be compared with a run of another workload, which `other` names.
    pub fn check_workload(&self, other: &str, workload: u32) -> Result<()> {
        ensure!(
            self.run.workload == workload,
            "{} measured workload {}, but {other} measured workload {workload}, \
             so they cannot be compared; run the benchmark again with this build",
            self.file,
            self.run.workload
        );
        Ok(())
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
fn counterpart<'a>(now: &Measurement, run: &Run, saved: &'a Run) -> Option<&'a Measurement> {
    let same_score = (run.score_version, run.quick) == (saved.score_version, saved.quick);
    let is_alike = |it: &&Measurement| {
        let same_count = it.particles == now.particles || now.is_capacity();
        let same_work = (&it.name, &it.variant, &it.unit, &it.renderer)
            == (&now.name, &now.variant, &now.unit, &now.renderer);
        same_count && same_work && (same_score || !score::is_part(&now.name))
    };
    let has_route = |route| run.results.iter().filter(is_alike).any(|it| it.route == route);
    let mut alike = saved.results.iter().filter(is_alike);
    let same_route = alike.clone().find(|it| it.route == now.route);
    // A result that has a match on its own route does not stand in for another.
    same_route.or_else(|| alike.find(|it| !has_route(it.route.clone())))
}

fn difference(now: &Measurement, then: &Measurement, saved: &Saved) -> Option<Difference> {
    [now, then].iter().all(|it| it.valid && it.value > 0.0).then_some(())?;
    let speedup = if now.is_time() { then.value / now.value } else { now.value / then.value };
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
    let with = |now, saved: &Saved| difference(now, counterpart(now, run, &saved.run)?, saved);
    run.results.iter().flat_map(|now| saved.iter().filter_map(move |it| with(now, it))).collect()
}

fn verdict(speedup: f64, within_noise: bool) -> String {
    let times = |factor: f64| format!("{factor:.*}x", if factor < 10.0 { 2 } else { 0 });
    match speedup {
        _ if within_noise => "within noise".into(),
        better if better > 1.0 => times(better) + " better",
        worse => times(1.0 / worse) + " worse",
    }
}

/// Runs are called A, B and so on, since the names of their files would not fit over a column.
fn letter(index: usize) -> String {
    ('A'..='Z').nth(index).map_or_else(|| format!("#{}", index + 1), String::from)
}

/// A list of the runs with their scores, then the first run compared with each of the others.
pub fn tables(runs: &[Saved]) -> Vec<Table> {
    let [first, _, ..] = runs else { return Vec::new() };
    let row = |(index, Saved { file, run }): (usize, &Saved)| {
        let (score, own) = (score::of(run).ok(), score::of(&first.run).ok());
        let speedup = own.zip(score).filter(|_| index > 0).map(|(own, other)| own / other);
        let verdict = speedup.map(|it| verdict(it, it.max(1.0 / it) - 1.0 <= LEAST_NOISE));
        let [score, verdict] = [score.map(score::text), verdict].map(Option::unwrap_or_default);
        let build = format!("{}{}", run.machine.build, if run.quick { ", quick" } else { "" });
        vec![letter(index), format!("{file} ({})", devices::name(run)), build, score, verdict]
    };
    let heading = ["run", "file (device)", "build", "score", "A is"];
    let list = Table::new("Runs", &heading, runs.iter().enumerate().map(row).collect());
    let pairs = runs.iter().enumerate().skip(1);
    [list].into_iter().chain(pairs.flat_map(|(at, it)| pair(&first.run, it, &letter(at)))).collect()
}

fn pair(run: &Run, saved: &Saved, letter: &str) -> Vec<Table> {
    let row = |now: &Measurement| {
        let then = counterpart(now, run, &saved.run)?;
        let verdict = difference(now, then, saved).map(|it| verdict(it.speedup, it.within_noise));
        let route = then.route.as_ref().filter(|_| then.route != now.route);
        let route = route.map(|route| format!(" on {route}")).unwrap_or_default();
        Some(vec![table::value(now), table::value(then) + &route, verdict.unwrap_or_default()])
    };
    let alone = |letter: &str, own: &Run, other: &Run| {
        let unmatched = own.results.iter().filter(|it| counterpart(it, own, other).is_none());
        let names = Vec::from_iter(unmatched.map(Measurement::label).collect::<BTreeSet<_>>());
        (!names.is_empty()).then(|| vec![format!("only in {letter}"), names.join(", ")])
    };
    let unmatched = [alone("A", run, &saved.run), alone(letter, &saved.run, run)];
    let mut tables = Vec::from(table::by_kind(run.results.iter(), &["A", letter, "A is"], row));
    let title = "Not compared, since the work or the count differs";
    tables.push(Table::new(title, &[], unmatched.into_iter().flatten().collect()));
    tables
}
