//! A run as rows of text, for the terminal and the report.

use super::record::{Measurement, Run};
use crate::scene::count::short;
use std::fmt::Write;

/// The details that are worth a column's width. The saved run has them all.
const SHOWN: [&str; 5] = ["p99 ms", "frame ms", "G particles/s", "steps/frame", "simulated s/s"];

/// To about four figures.
pub fn figure(value: f64) -> String {
    let decimals = if value.fract() == 0.0 {
        0.0
    } else {
        (3.0 - value.abs().log10().floor()).clamp(0.0, 4.0)
    };
    format!("{value:.*}", decimals as usize)
}

pub fn value(measurement: &Measurement) -> String {
    match measurement.unit.as_str() {
        _ if !measurement.valid => "INVALID".into(),
        "particles" => format!("{} particles", short(measurement.value as u64)),
        unit => format!("{} {unit}", figure(measurement.value)),
    }
}

/// The cells that say what was measured.
pub fn subject(it: &Measurement) -> Vec<String> {
    let count = if it.particles == 0 || it.unit == "particles" {
        String::new()
    } else {
        short(it.particles)
    };
    vec![
        it.label(),
        count,
        it.route.clone().unwrap_or_default(),
        it.renderer.clone().unwrap_or_default(),
    ]
}

pub fn heading(after_subject: &[&str]) -> Vec<String> {
    ["benchmark", "count", "route", "renderer"]
        .iter()
        .chain(after_subject)
        .map(|&it| it.into())
        .collect()
}

/// A heading, then a row for each result.
pub fn rows(run: &Run) -> Vec<Vec<String>> {
    let row = |it: &Measurement| {
        let has_own = it.details.keys().all(|name| !SHOWN.contains(&name.as_str()));
        let shown = it.details.iter().filter(|(name, _)| has_own || SHOWN.contains(&name.as_str()));
        let details: Vec<_> =
            shown.map(|(name, &value)| format!("{} {name}", figure(value))).collect();
        let notes = it.problem.clone().unwrap_or_else(|| details.join(", "));
        [subject(it), vec![value(it), format!("±{:.1}%", 50.0 * it.spread()), notes]].concat()
    };
    [heading(&["result", "spread", "details"])]
        .into_iter()
        .chain(run.results.iter().map(row))
        .collect()
}

/// What the run was made on, as labels and values.
pub fn machine(run: &Run) -> Vec<Vec<String>> {
    let it = &run.machine;
    let with = |first: &str, second: &Option<String>| match second {
        Some(second) => format!("{first} ({second})"),
        None => first.to_owned(),
    };
    let lines = [
        ("Device", with(&it.device, &it.driver)),
        ("OpenGL", with(it.gl_renderer.as_deref().unwrap_or("none"), &it.gl_version)),
        ("Host", format!("{}, {} threads, {}", it.processor, it.threads, it.system)),
        (
            "Build",
            format!(
                "{}, workload {}{}",
                it.build,
                run.workload,
                if run.quick { ", quick" } else { "" }
            ),
        ),
    ];
    lines.into_iter().map(|(label, text)| vec![label.into(), text]).collect()
}

pub fn ratios(run: &Run) -> Vec<Vec<String>> {
    run.ratios
        .iter()
        .map(|ratio| vec![ratio.what.clone(), format!("{:.2}x", ratio.value)])
        .collect()
}

pub fn skipped(run: &Run) -> Vec<Vec<String>> {
    run.skipped.iter().map(|it| vec![format!("left out: {}", it.name), it.reason.clone()]).collect()
}

/// Rows with their columns lined up.
pub fn align(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|it| it.chars().count()).max()
    };
    let mut text = String::new();
    for row in rows {
        let mut line = String::new();
        for (column, cell) in row.iter().enumerate() {
            let (cell, width) = (cell.replace(char::is_control, " "), width(column).unwrap_or(0));
            _ = write!(line, "{cell:width$}  ");
        }
        _ = writeln!(text, "{}", line.trim_end());
    }
    text
}

pub fn text(run: &Run) -> String {
    let parts = [machine(run), rows(run), ratios(run), skipped(run)];
    parts
        .iter()
        .filter(|part| !part.is_empty())
        .map(|part| align(part))
        .collect::<Vec<_>>()
        .join("\n")
}
