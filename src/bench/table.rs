//! A run as tables of text, for the terminal and the report.

use super::columns::align;
use super::record::{Measurement, Run};
use super::score::{self, devices};
use crate::scene::count::short;

/// The details that are worth a column's width. The saved run has them all.
const SHOWN: [&str; 3] = ["frame ms", "simulated s/s", "p99 ms"];
const SUBJECT: [&str; 4] = ["benchmark", "count", "route", "renderer"];

#[derive(Default)]
pub struct Table {
    pub title: String,
    /// Empty if the columns need no names.
    pub heading: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// It leaves out the named columns that no row fills.
    pub fn new(title: &str, heading: &[&str], mut rows: Vec<Vec<String>>) -> Self {
        let mut heading = Vec::from_iter(heading.iter().map(|&name| name.to_owned()));
        for column in (0..heading.len()).rev() {
            if rows.iter().all(|row| row[column].is_empty()) {
                rows.iter_mut().chain([&mut heading]).for_each(|row| drop(row.remove(column)));
            }
        }
        Self { title: title.into(), heading, rows }
    }
}

/// The tables that have any rows, for a terminal.
pub fn text(tables: &[Table]) -> String {
    let one = |table: &Table| {
        let rows = [std::slice::from_ref(&table.heading), &table.rows].concat();
        align(&[vec![table.title.clone()]]) + &align(&rows)
    };
    tables.iter().filter(|it| !it.rows.is_empty()).map(one).collect::<Vec<_>>().join("\n")
}

/// To three figures, or to the nearest whole number if that has more.
fn figure(value: f64) -> String {
    let decimals = if value == 0.0 { 0.0 } else { 2.0 - (1.0005 * value.abs()).log10().floor() };
    format!("{value:.*}", decimals.clamp(0.0, 6.0) as usize)
}

/// A value in whichever multiple of its unit reads best.
pub fn quantity(value: f64, unit: &str) -> String {
    let is_small = 0.0 < value && value < 1.0;
    match (unit, unit.strip_prefix('G')) {
        ("ms", _) if value >= 1e3 => format!("{} s", figure(value / 1e3)),
        ("ms", _) if is_small => format!("{} µs", figure(value * 1e3)),
        (_, Some(rest)) if is_small && value < 1e-3 => format!("{} k{rest}", figure(value * 1e6)),
        (_, Some(rest)) if is_small => format!("{} M{rest}", figure(value * 1e3)),
        _ => format!("{} {unit}", figure(value)),
    }
}

pub fn value(it: &Measurement) -> String {
    match it.unit.as_str() {
        _ if !it.valid => "INVALID".into(),
        _ if it.is_too_small() => format!("under {} particles", short(it.particles)),
        "particles" => format!("{} particles", short(it.value as u64)),
        unit => quantity(it.value, unit),
    }
}

fn spread(it: &Measurement) -> String {
    if it.samples_ms.len() < 3 { String::new() } else { format!("±{:.1}%", 50.0 * it.spread()) }
}

fn details(it: &Measurement) -> String {
    let describe = |name: &str, value: f64| match name.strip_suffix(" ms") {
        Some(what) => format!("{what} {}", quantity(value, "ms")),
        None if value.fract() == 0.0 => format!("{value} {name}"),
        None => format!("{} {name}", figure(value)),
    };
    if let Some(problem) = &it.problem {
        return problem.clone();
    } else if let Some(&frame_ms) = it.details.get("frame ms").filter(|_| it.is_too_small()) {
        return format!("too small to measure, {}", describe("frame ms", frame_ms));
    }
    let shown = SHOWN.iter().filter_map(|&name| Some(describe(name, *it.details.get(name)?)));
    let mut details: Vec<_> = shown.collect();
    if details.is_empty() {
        details.extend(it.details.iter().map(|(name, &value)| describe(name, value)));
    }
    details.join(", ")
}

/// A table each for times, rates and capacities. A row says what was measured, then has the cells
/// that `row` gives for the `columns`.
pub fn by_kind<'a>(
    results: impl Iterator<Item = &'a Measurement>,
    columns: &[&str],
    row: impl Fn(&Measurement) -> Option<Vec<String>>,
) -> [Table; 3] {
    let mut kinds: [Vec<_>; 3] = Default::default();
    for (it, cells) in results.filter_map(|it| Some((it, row(it)?))) {
        let has_count = it.particles > 0 && !it.is_capacity();
        let count = if has_count { short(it.particles) } else { String::new() };
        let [route, renderer] = [&it.route, &it.renderer].map(|it| it.clone().unwrap_or_default());
        let kind = if it.is_capacity() { 2 } else { usize::from(!it.is_time()) };
        kinds[kind].push([vec![it.label(), count, route, renderer], cells].concat());
    }
    let ([times, rates, capacities], heading) = (kinds, [&SUBJECT, columns].concat());
    [
        Table::new("Times: lower is better", &heading, times),
        Table::new("Rates: higher is better", &heading, rates),
        Table::new("Capacities at 60 frames a second: higher is better", &heading, capacities),
    ]
}

/// What the run was made on.
pub fn machine(run: &Run) -> Table {
    let it = &run.machine;
    let with = |first: &str, second: &Option<String>| match second {
        Some(second) => format!("{first} ({second})"),
        None => first.to_owned(),
    };
    let quick = if run.quick { ", quick" } else { "" };
    let lines = [
        ("Device", with(&it.device, &it.driver)),
        ("OpenGL", with(it.gl_renderer.as_deref().unwrap_or("none"), &it.gl_version)),
        ("Host", format!("{}, {} threads, {}", it.processor, it.threads, it.system)),
        ("Build", format!("{}, workload {}{quick}", it.build, run.workload)),
    ];
    Table::new("Machine", &[], lines.map(|(label, text)| vec![label.into(), text]).into())
}

/// The score with its parts, then its place among the known devices.
fn scores(run: &Run) -> [Table; 2] {
    let row = |part: &score::Part| {
        let it = part.result(run)?;
        let points = it.details.get("points").filter(|_| it.valid).map(|&it| score::text(it));
        let [points, route, problem] =
            [points, it.route.clone(), it.problem.clone()].map(Option::unwrap_or_default);
        Some(vec![part.title().into(), points, value(it), spread(it), route, problem])
    };
    let device = devices::ScoredDevice::of(run);
    let title = match &device {
        Ok(it) => {
            format!(
                "Score {} (version {}): higher is better",
                score::text(it.score),
                score::VERSION
            )
        }
        Err(reason) => format!("No score: {reason}"),
    };
    let heading = ["part", "points", "rate", "spread", "route", "problem"];
    let parts = Table::new(&title, &heading, score::PARTS.iter().filter_map(row).collect());
    let ranked = Some(devices::ranked(device.ok())).filter(|all| all.len() > 1);
    let ranked = ranked.filter(|all| all.iter().any(|it| it.1)).into_iter().flatten();
    let rows = ranked.map(|(device, is_this)| {
        vec![score::text(device.score), device.name, if is_this { "this run" } else { "" }.into()]
    });
    [parts, Table::new("Among the known devices", &[], rows.collect())]
}

/// All that the run found.
pub fn results(run: &Run) -> Vec<Table> {
    let others = run.results.iter().filter(|it| !score::is_part(&it.name));
    let row = |it: &Measurement| Some(vec![value(it), spread(it), details(it)]);
    let ratios = run.ratios.iter().map(|it| vec![it.what.clone(), figure(it.value) + "x"]);
    let skipped = run.skipped.iter().map(|it| vec![it.name.clone(), it.reason.clone()]);
    let mut tables = Vec::from(by_kind(others, &["result", "spread", "details"], row));
    tables.push(Table::new("Ratios within this run", &[], ratios.collect()));
    tables.push(Table::new("Left out", &[], skipped.collect()));
    tables.extend(scores(run));
    tables
}
