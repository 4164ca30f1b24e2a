//! A run as one web page that needs no other file and no script.

use super::compare::{self, Saved};
use super::record::{Measurement, Run};
use super::table::{self, Table};
use crate::scene::count::short;
use std::fmt::{Result, Write};

const COLORS: [&str; 6] = ["#fdc45a", "#f5627f", "#5cc0e8", "#8ce0a0", "#b79cff", "#d8dae6"];
/// The plot's edges within the picture.
const LEFT: f64 = 70.0;
const RIGHT: f64 = 740.0;
const TOP: f64 = 20.0;
const BOTTOM: f64 = 400.0;

/// The first of the runs in full, and compared with the others.
pub fn page(runs: &[Saved]) -> String {
    let mut page = String::new();
    // Writing to a string cannot fail.
    _ = runs.first().map(|first| write_page(&mut page, &first.run, runs));
    page
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn write_page(page: &mut String, run: &Run, runs: &[Saved]) -> Result {
    writeln!(
        page,
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>Sparkfield on {}</title>\n<style>\n{}</style>\n<h1>Sparkfield benchmark</h1>",
        escape(&run.machine.device),
        include_str!("../../assets/report.css")
    )?;
    section(page, &table::machine(run))?;
    plot(page, run)?;
    for table in table::results(run).iter().chain(&compare::tables(runs)) {
        section(page, table)?;
    }
    writeln!(page, "</html>")
}

fn section(page: &mut String, table: &Table) -> Result {
    if table.rows.is_empty() {
        return Ok(());
    }
    writeln!(page, "<h2>{}</h2>\n<div class=\"table\"><table>", escape(&table.title))?;
    let heading = Some(("th", &table.heading)).filter(|(_, names)| !names.is_empty());
    for (tag, row) in heading.into_iter().chain(table.rows.iter().map(|row| ("td", row))) {
        let cells: String =
            row.iter().map(|cell| ["<", tag, ">", &escape(cell)].concat()).collect();
        writeln!(page, "<tr>{cells}")?;
    }
    writeln!(page, "</table></div>")
}

/// A logarithmic axis that ends on powers of ten.
struct Axis {
    powers: std::ops::RangeInclusive<i32>,
    ends: [f64; 2],
}

impl Axis {
    fn covering(values: impl Iterator<Item = f64> + Clone, ends: [f64; 2]) -> Self {
        let low = values.clone().fold(f64::MAX, f64::min).log10().floor() as i32;
        let high = values.fold(f64::MIN, f64::max).log10().ceil() as i32;
        Self { powers: low..=high.max(low + 1), ends }
    }

    fn place(&self, value: f64) -> f64 {
        let (low, high) = (f64::from(*self.powers.start()), f64::from(*self.powers.end()));
        self.ends[0] + (self.ends[1] - self.ends[0]) * (value.log10() - low) / (high - low)
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, f64)> {
        self.powers.clone().map(|power| 10f64.powi(power)).map(|value| (value, self.place(value)))
    }
}

/// Frame time against count, with a line for each renderer and route.
fn plot(page: &mut String, run: &Run) -> Result {
    let is_frame = |it: &&Measurement| {
        let can_be_plotted = it.valid && it.particles > 0 && it.value > 0.0;
        can_be_plotted && (it.name.starts_with("frame-") || it.name == "cpu-frame")
    };
    let frames = run.results.iter().filter(is_frame);
    let mut lines: Vec<(String, Vec<&Measurement>)> = Vec::new();
    for it in frames.clone() {
        let label = format!("{}, {}", it.name, it.route.as_deref().unwrap_or_default());
        match lines.iter_mut().find(|(known, _)| *known == label) {
            Some((_, line)) => line.push(it),
            None => lines.push((label, vec![it])),
        }
    }
    if lines.is_empty() {
        return Ok(());
    }
    let goal = 1000.0 / 60.0;
    let across = Axis::covering(frames.clone().map(|it| it.particles as f64), [LEFT, RIGHT]);
    let up = Axis::covering(frames.map(|it| it.value).chain([goal]), [BOTTOM, TOP]);
    writeln!(page, "<h2>Frame time against particles, at 1920x1080</h2>")?;
    writeln!(
        page,
        r#"<svg viewBox="0 0 1000 430" role="img" aria-label="Frame time against particles">"#
    )?;
    for (count, x) in across.ticks() {
        writeln!(page, r#"<path class="grid" d="M{x:.1} {TOP}V{BOTTOM}"/>"#)?;
        writeln!(
            page,
            r#"<text x="{x:.1}" y="420" text-anchor="middle">{}</text>"#,
            short(count as u64)
        )?;
    }
    let rules = up.ticks().map(|(ms, y)| ("grid", format!("{ms} ms"), y));
    for (class, label, y) in rules.chain([("goal", "60 fps".into(), up.place(goal))]) {
        writeln!(page, r#"<path class="{class}" d="M{LEFT} {y:.1}H{RIGHT}"/>"#)?;
        writeln!(page, r#"<text x="62" y="{:.1}" text-anchor="end">{label}</text>"#, y + 4.0)?;
    }
    for (number, ((label, line), color)) in lines.iter().zip(COLORS.iter().cycle()).enumerate() {
        let place = |it: &Measurement| (across.place(it.particles as f64), up.place(it.value));
        let points: Vec<_> =
            line.iter().map(|it| place(it)).map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        writeln!(page, r#"<polyline stroke="{color}" points="{}"/>"#, points.join(" "))?;
        for it in line {
            let ((x, y), tip) =
                (place(it), format!("{}: {}", short(it.particles), escape(&table::value(it))));
            writeln!(
                page,
                r#"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="{color}"><title>{tip}</title></circle>"#
            )?;
        }
        writeln!(
            page,
            r#"<text x="760" y="{}" style="fill:{color}">{}</text>"#,
            40 + 22 * number,
            escape(label)
        )?;
    }
    writeln!(page, "</svg>")
}
