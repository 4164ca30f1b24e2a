//! `sparkfield verify`.

use super::args::DeviceArgs;
use super::output::{print, print_json, say_notes};
use crate::machine;
use crate::verify::{self, Check, Report, VerifyContext};
use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use indicatif::{ProgressBar, ProgressStyle};

#[derive(Debug, clap::Args)]
#[command(mut_arg("renderer", |both_are_checked| both_are_checked.hide(true)))]
pub struct Args {
    /// What to check; everything, if none is named
    #[arg(value_name = "NAME", ignore_case = true, value_parser = PossibleValuesParser::new(verify::names()))]
    names: Vec<String>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let mut names = verify::names();
    names.retain(|name| {
        args.names.is_empty() || args.names.iter().any(|it| it.eq_ignore_ascii_case(name))
    });
    let options = args.device.options();
    // The physics needs no OpenGL, but a route that the user named cannot do without.
    let needs_gl = names.contains(&"sharing") || options.route.is_some();
    let gl = match needs_gl.then(|| machine::headless_gl(&options)) {
        Some(Err(error)) if options.route.is_some() => return Err(error.into()),
        gl => gl.transpose(),
    };
    let context =
        VerifyContext(machine::connect(gl.as_ref().ok().and_then(Option::as_ref), &options)?);
    say_notes(&context.0.notes);

    let mut report = Report { device: context.0.device_name(), ..Report::default() };
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}")?;
    let progress = ProgressBar::new(names.len() as u64).with_style(style);
    for name in names {
        progress.set_message(name);
        match &gl {
            Err(error) if name == "sharing" => report.leave_out(name, error),
            _ => report.add(&context, name, options.route),
        }
        progress.inc(1);
    }
    progress.finish_and_clear();

    if args.json { print_json(&report) } else { print(table(&report)) }?;
    let (failed, all) = (report.failures(), report.checks.len());
    ensure!(
        failed == 0,
        "{failed} of {all} checks failed on {}; update its driver, or try another --device",
        report.device
    );
    Ok(())
}

fn table(report: &Report) -> String {
    let width = report.checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0);
    let row = |name: &str, [expected, got, tolerance]: [&str; 3], verdict: &str| {
        format!("{name:width$}  {expected:>11}  {got:>11}  {tolerance:>9}  {verdict}")
            .trim_end()
            .to_owned()
    };
    let of_check = |check: &Check| {
        let verdict = match &check.error {
            Some(error) => return row(&check.name, ["", "", ""], &format!("FAILED: {error}")),
            None if check.passed => "ok",
            None => "FAILED",
        };
        let numbers = [check.expected, check.got, check.tolerance].map(number);
        row(&check.name, numbers.each_ref().map(String::as_str), verdict)
    };
    let mut lines = vec![
        format!("Device: {}\n", report.device),
        row("check", ["expected", "got", "tolerance"], ""),
    ];
    lines.extend(report.checks.iter().map(of_check));
    lines.push(String::new());
    lines.extend(report.left_out.iter().map(|it| format!("Left out {}: {}", it.name, it.reason)));
    let all = report.checks.len();
    lines.push(format!("{} of {all} checks passed.", all - report.failures()));
    lines.join("\n")
}

/// Six decimals without trailing zeros, or two figures of a very small or large number.
fn number(value: f64) -> String {
    if value == 0.0 || (1e-3..1e7).contains(&value.abs()) {
        format!("{value:.6}").trim_end_matches('0').trim_end_matches('.').into()
    } else {
        format!("{value:.1e}").replace(".0e", "e")
    }
}
