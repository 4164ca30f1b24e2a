//! `sparkfield doctor`.

use super::output::{print, print_json, say};
use crate::app::with_hidden_window;
use crate::bench::child;
use crate::formats::atomic;
use crate::machine::probe::Tried;
use crate::machine::{Examined, Survey, Verdict, without_user};
use anyhow::Result;
use ocl_share::Gl;
use std::fmt::{self, Display, Formatter};
use std::io::Write;
use std::path::PathBuf;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Test the context that `render` and `bench` use, even if there is a display
    #[arg(long)]
    headless: bool,

    /// On X11, test a window with EGL instead of GLX
    #[arg(long, conflicts_with = "headless")]
    egl: bool,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// Also write a Markdown report with a quick benchmark, without your user name or home folder
    #[arg(short, long, value_name = "FILE.md")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    args.output.as_deref().map_or(Ok(()), atomic::check)?;
    crate::machine::load_drivers();
    let (mut survey, mut problems) = (None, Vec::new());
    if !args.headless {
        let opened = with_hidden_window(args.egl, &mut |gl| {
            survey = Some(Survey::take(Some(gl), Vec::new()))
        });
        problems.extend(opened.err().map(|error| format!("{error:#}")));
    }
    let survey = survey.unwrap_or_else(|| {
        let gl = Gl::headless().map_err(|error| problems.push(error.to_string())).ok();
        Survey::take(gl.as_ref(), problems)
    });
    if let Some(path) = &args.output {
        let write = |results: &str| {
            atomic::write(path, |file| Ok(file.write_all(markdown(&survey, results).as_bytes())?))
        };
        // The diagnosis is kept even if the benchmark is interrupted, or takes the machine down.
        write("no results: the benchmark did not finish")?;
        say("running a quick benchmark");
        write(&child::quick_tables().unwrap_or_else(|error| format!("no results: {error:#}")))?;
        say(format_args!("wrote {}; nothing was sent anywhere", path.display()));
    }
    if args.json { print_json(&survey) } else { print(Text(&survey).to_string().trim_end()) }
}

fn markdown(survey: &Survey, results: &str) -> String {
    // Indented lines are a code block, whatever a driver has put in them.
    let block = |text: &str| -> String {
        let indented = |line| format!("    {line}").trim_end().to_owned() + "\n";
        without_user(text).lines().map(indented).collect()
    };
    format!(
        "# Sparkfield machine report\n\n{}\n## Quick benchmark\n\nFrom `sparkfield {}`.\n\n{}",
        block(&Text(survey).to_string()),
        child::QUICK_ARGUMENTS,
        block(results)
    )
}

struct Text<'a>(&'a Survey);

impl Display for Text<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let survey = self.0;
        writeln!(out, "Sparkfield {} on {}", survey.version, survey.system)?;
        survey.cards.iter().try_for_each(|card| row(out, "GPU", card))?;

        writeln!(out, "\nOpenGL")?;
        if let Some(gl) = &survey.gl {
            row(out, "renderer", format!("{} ({})", gl.renderer, gl.vendor))?;
            row(out, "version", &gl.version)?;
            row(
                out,
                "context",
                format!("{}, {}", gl.api, if gl.window { "window" } else { "headless" }),
            )?;
        }
        survey.gl_problems.iter().try_for_each(|problem| row(out, "note", problem))?;

        writeln!(out, "\nOpenCL")?;
        for platform in &survey.platforms {
            let is_empty = survey.devices.iter().all(|device| device.platform != *platform);
            row(
                out,
                "platform",
                format!("{platform}{}", if is_empty { " (no device)" } else { "" }),
            )?;
        }
        survey.opencl_problem.iter().try_for_each(|problem| row(out, "note", problem))?;
        survey.devices.iter().try_for_each(|it| device(out, it))?;

        writeln!(out, "\nChosen")?;
        let chosen = &survey.chosen;
        let index = chosen.index.map(|index| format!("{index}: ")).unwrap_or_default();
        row(out, "device", index + &chosen.device)?;
        row(
            out,
            "route",
            chosen.route.as_deref().unwrap_or("none: only `simulate` works without OpenGL"),
        )?;

        if !survey.advice.is_empty() {
            writeln!(out, "\nAdvice")?;
        }
        survey.advice.iter().try_for_each(|advice| writeln!(out, "  - {advice}"))
    }
}

fn row(out: &mut Formatter, label: &str, text: impl Display) -> fmt::Result {
    writeln!(out, "  {label:<17}{}", text.to_string().replace('\n', &format!("\n{:19}", "")))
}

fn device(out: &mut Formatter, device: &Examined) -> fmt::Result {
    let Examined { index, name, platform, version, driver, compute_units, max_group_size, .. } =
        device;
    let kind = if device.gpu { "GPU" } else { "not a GPU" };
    let drives = if device.drives_gl { ", drives OpenGL" } else { "" };
    let [memory, piece] = [device.memory, device.max_allocation].map(|bytes| bytes as f64 / 1e9);
    let local = device.local_memory / 1024;
    writeln!(out, "\nDevice {index}: {name} ({kind}{drives})")?;
    row(out, "driver", format!("{platform} {driver}"))?;
    row(out, "version", version)?;
    row(out, "memory", format!("{memory:.1} GB, up to {piece:.1} GB in one buffer"))?;
    row(
        out,
        "compute units",
        format!(
            "{compute_units}, with work groups of up to {max_group_size} items and {local} KiB"
        ),
    )?;
    row(
        out,
        "features",
        if device.features.is_empty() { "none".into() } else { device.features.join(", ") },
    )?;
    row(out, "kernels", outcome(&device.kernels))?;
    for (route, verdict) in &device.routes {
        row(out, &route.to_string(), outcome(verdict))?;
    }
    objects(out, device)
}

fn outcome(verdict: &Verdict) -> String {
    verdict.reason.as_ref().map_or("yes".into(), |reason| format!("no: {reason}"))
}

/// The table of object kinds against routes, with the reason for each gap under it.
fn objects(out: &mut Formatter, device: &Examined) -> fmt::Result {
    let Some((_, fullest)) = device.routes.iter().find(|(_, verdict)| verdict.works) else {
        return Ok(());
    };
    let mut kinds: Vec<&str> = fullest.objects.iter().map(|tried| &*tried.kind).collect();
    kinds.dedup();
    let line = |out: &mut Formatter, label: &str, cells: Vec<String>| {
        let cells: String = cells.iter().map(|cell| format!("{cell:<17}")).collect();
        writeln!(out, "  {label:<21}{}", cells.trim_end())
    };
    writeln!(out)?;
    line(out, "", device.routes.iter().map(|(route, _)| route.to_string()).collect())?;
    let mut notes = Vec::new();
    for kind in kinds {
        let cells = device.routes.iter().map(|(_, verdict)| {
            cell(
                &verdict.objects.iter().filter(|it| it.kind == kind).collect::<Vec<_>>(),
                &mut notes,
            )
        });
        line(out, kind, cells.collect())?;
    }
    (1..).zip(notes).try_for_each(|(number, note)| writeln!(out, "  [{number}] {note}"))
}

/// Sums up one kind's formats on one route. Cells that fail alike share a note.
fn cell(tried: &[&Tried], notes: &mut Vec<String>) -> String {
    let failed: Vec<_> =
        tried.iter().filter_map(|it| Some((&it.format, it.failure.as_ref()?))).collect();
    let Some((_, reason)) = failed.first() else {
        return if tried.is_empty() { "-" } else { "yes" }.into();
    };
    let (word, note) = if failed.len() == tried.len() {
        ("no", (*reason).clone())
    } else {
        let formats: Vec<_> = failed.iter().filter_map(|(format, _)| format.as_deref()).collect();
        ("some", format!("not {}: {reason}", formats.join(", ")))
    };
    let place = notes.iter().position(|other| *other == note).unwrap_or_else(|| {
        notes.push(note);
        notes.len() - 1
    });
    format!("{word} [{}]", place + 1)
}
