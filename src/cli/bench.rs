//! `sparkfield bench`.

use super::args::DeviceArgs;
use super::output::{print, print_json, say, say_notes};
use crate::bench::compare::{self, Saved};
use crate::bench::{self, html, table};
use crate::engine::BadOverride;
use crate::formats::{atomic, extension, names};
use crate::machine::Renderer;
use anyhow::{Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::Write;
use std::path::PathBuf;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Which benchmarks to run; all of them if none is named
    #[arg(value_name = "NAME", value_parser = bench::parse_name)]
    names: Vec<&'static str>,

    /// Take under 30 s, with smaller counts and fewer samples
    #[arg(long)]
    quick: bool,

    /// Save the run as .json, or as a report in .html; repeatable
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,

    /// Set this run beside saved ones
    #[arg(long, value_name = "FILE", num_args = 1..)]
    compare: Vec<PathBuf>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let options = args.device.options();
    if options.renderer != Renderer::Auto {
        bail!(BadOverride(
            "each benchmark has its own renderer; name frame-points or frame-splat instead".into()
        ));
    }
    for path in &args.output {
        let is_known = ["json", "html", "htm"].contains(&extension(path).as_str());
        ensure!(
            is_known,
            "cannot tell what to write to {}; end it in .json or .html",
            path.display()
        );
        atomic::check(path)?;
    }
    let saved = args.compare.iter().map(|path| Saved::load(path)).collect::<Result<Vec<_>>>()?;
    if cfg!(debug_assertions) {
        say("note: this is a debug build, which is slow on the host; build with --release");
    }

    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg} {elapsed}")?;
    let progress = ProgressBar::new(0).with_style(style);
    progress.enable_steady_tick(std::time::Duration::from_secs(1));
    let run = bench::run(&args.names, &options, args.quick, &progress);
    progress.finish_and_clear();
    let run = run?;

    let mut json = serde_json::to_value(&run)?;
    if !saved.is_empty() {
        json["comparisons"] = serde_json::to_value(compare::differences(&run, &saved))?;
    }
    // No failure, of a file or of the terminal, should cost the other copies of a long run.
    let write = |path: &PathBuf| {
        if args.compare.iter().any(|compared| names::is_same_file(path, compared)) {
            say_notes(&[names::keep_original(path)?]);
        }
        let text =
            if extension(path) == "json" { json.to_string() } else { html::page(&run, &saved) };
        atomic::write(path, |file| Ok(writeln!(file, "{text}")?))
    };
    let written: Vec<_> = args.output.iter().map(write).collect();
    if args.json {
        print_json(&json)?;
    } else if saved.is_empty() {
        print(table::text(&run).trim_end())?;
    } else {
        print(format_args!(
            "{}\n{}",
            table::text(&run),
            table::align(&compare::rows(&run, &saved)).trim_end()
        ))?;
    }
    written.into_iter().collect::<Result<()>>()?;
    if let Some(wrong) = run.results.iter().find(|result| !result.valid) {
        let problem = wrong.problem.as_deref().unwrap_or_default();
        bail!(
            "{} gave a wrong result ({problem}); run `sparkfield verify` on this device",
            wrong.label()
        );
    }
    match run.skipped.first().filter(|_| run.results.is_empty()) {
        Some(skipped) => bail!("nothing could be measured: {}", skipped.reason),
        None => Ok(()),
    }
}
