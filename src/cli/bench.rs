//! `sparkfield bench`.

use super::args::DeviceArgs;
use super::output::{print, print_json, say, say_notes};
use crate::bench::compare::{self, Saved};
use crate::bench::{self, Progress, Run, WORKLOAD, html, score, spreadsheet, table};
use crate::engine::BadOverride;
use crate::formats::{atomic, extension, names};
use crate::machine::Renderer;
use anyhow::{Result, anyhow, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::Write;
use std::path::PathBuf;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Which benchmarks to run; all of them if none is named. `score` gives one number in about a minute
    #[arg(value_name = "NAME", value_parser = bench::parse_name)]
    names: Vec<&'static str>,

    /// Run a short, fixed list, with smaller counts and fewer samples
    #[arg(long)]
    quick: bool,

    /// Save the run as .json or .csv, or as a report in .html; repeatable
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,

    /// Compare this run with saved runs
    #[arg(long, value_name = "FILE", num_args = 1..)]
    compare: Vec<PathBuf>,

    /// Print a saved run, or compare the first file with the rest, without measuring anything
    #[arg(long, value_name = "FILE", num_args = 1..,
          conflicts_with_all = ["names", "quick", "device", "route", "renderer"])]
    show: Vec<PathBuf>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: &Args) -> Result<()> {
    if args.device.options().renderer != Renderer::Auto {
        bail!(BadOverride(
            "each benchmark has its own renderer; name frame-points or frame-splat instead".into()
        ));
    }
    for path in &args.output {
        ensure!(
            ["json", "csv", "html", "htm"].contains(&extension(path).as_str()),
            "cannot tell what to write to {}; end it in .csv, .json or .html",
            path.display()
        );
        atomic::check(path)?;
    }
    let mut runs = args.inputs().map(|path| Saved::load(path)).collect::<Result<Vec<_>>>()?;
    if !args.show.is_empty() {
        let first = &runs[0];
        runs.iter().try_for_each(|it| it.check_workload(&first.file, first.run.workload))?;
        return report(args, &runs);
    }
    runs.iter().try_for_each(|it| it.check_workload("this build", WORKLOAD))?;
    runs.insert(0, Saved { file: "this run".into(), run: measure(args)? });
    report(args, &runs)?;
    judge(args, &runs[0].run)
}

impl Args {
    fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.show.iter().chain(&self.compare)
    }
}

fn measure(args: &Args) -> Result<Run> {
    if cfg!(debug_assertions) {
        say("note: this is a debug build, whose CPU code is slow; build with --release");
    }
    let style = ProgressStyle::with_template("{bar:30} {msg} {elapsed}")?;
    let bar = ProgressBar::new(0).with_style(style);
    bar.enable_steady_tick(std::time::Duration::from_secs(1));
    let show = |progress: Progress| {
        if bar.is_hidden() {
            say(&progress);
        }
        bar.set_length(progress.total as u64);
        bar.set_position(progress.done as u64);
        bar.set_message(progress.to_string());
    };
    let run = bench::run(&args.names, &args.device.options(), args.quick, show);
    bar.finish_and_clear();
    run
}

/// Prints and saves the first of the runs, and how it compares with the others.
fn report(args: &Args, runs: &[Saved]) -> Result<()> {
    let (run, others) = (&runs[0].run, &runs[1..]);
    let mut json = serde_json::to_value(run)?;
    if !others.is_empty() {
        json["comparisons"] = serde_json::to_value(compare::differences(run, others))?;
    }
    // No failure, of a file or of the terminal, should cost the other copies of a long run.
    let write = |path: &PathBuf| {
        if args.inputs().any(|input| names::is_same_file(path, input)) {
            say_notes(&[names::keep_original(path)?]);
        }
        let text = match extension(path).as_str() {
            "json" => json.to_string(),
            "csv" => spreadsheet::csv(runs),
            _ => html::page(runs),
        };
        atomic::write(path, |file| Ok(writeln!(file, "{text}")?))
    };
    let written: Vec<_> = args.output.iter().map(write).collect();
    if args.json {
        print_json(&json)?;
    } else {
        let mut tables = Vec::new();
        if args.show.is_empty() || others.is_empty() {
            tables.extend([table::machine(run)].into_iter().chain(table::results(run)));
        }
        tables.extend(compare::tables(runs));
        print(table::text(&tables).trim_end())?;
    }
    written.into_iter().collect()
}

/// Fails if a result was wrong, or if what was asked for could not be measured.
fn judge(args: &Args, run: &Run) -> Result<()> {
    if let Some(wrong) = run.results.iter().find(|result| !result.valid) {
        let problem = wrong.problem.as_deref().unwrap_or_default();
        bail!(
            "{} gave a wrong result ({problem}); run `sparkfield verify` on this device",
            wrong.label()
        );
    }
    if args.names.contains(&score::NAME) && !args.quick {
        score::of(run).map_err(|reason| anyhow!("there is no score, since {reason}"))?;
    }
    match run.skipped.first().filter(|_| run.results.is_empty()) {
        Some(skipped) => bail!("nothing could be measured: {}", skipped.reason),
        None => Ok(()),
    }
}
