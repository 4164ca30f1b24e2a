//! `sparkfield render`.

mod parts;
mod timing;

use super::args::{DeviceArgs, PictureArgs, SceneArgs};
use super::interrupt::Interrupt;
use super::output::{print_json, say, say_notes};
use super::progress::{self, Stepper};
use crate::engine::{BadOverride, EmptyView, Engine, Frame, Overrides, Source};
use crate::formats::video::{Picture, Sink};
use crate::formats::{self, names};
use crate::jobs::{Cancelled, block_on};
use crate::render::Canvas;
use crate::scene::Filter;
use crate::stats::Summary;
use anyhow::{Error, Result, anyhow, ensure};
use std::path::{Path, PathBuf};
use std::time::Instant;
use timing::Timing;

/// How often a render that has shown no particle so far looks for one.
const FRAMES_BETWEEN_LOOKS: u32 = 10;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Where to write: a .png or a linear .exr, numbered ones such as f%04d.png, a .gif, .mp4 or .webm
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The last frame's number. A single .png or .exr holds only this frame; other outputs hold
    /// every frame from --start to this one
    /// [default: 120, or the end of a series or of the tracks]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,

    /// The first frame to write, to split a render among machines
    #[arg(long, value_name = "N", default_value_t = 1)]
    start: u32,

    /// Frames per second, such as 24 or 29.97 [default: 60, or 50 for a GIF]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    fps: Option<f64>,

    /// Circle the scene once in this many seconds of video; below 0 turns the other way
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "12",
          allow_negative_numbers = true, value_parser = period)]
    turntable: Option<f64>,

    /// Leave out the background, and write alpha: for .png, .exr and .webm
    #[arg(long)]
    transparent: bool,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    scene: SceneArgs,
    #[command(flatten)]
    picture: PictureArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|rate| (0.01..=1000.0).contains(rate));
    rate.ok_or("give a number from 0.01 to 1000, such as 30")
}

fn period(text: &str) -> Result<f64, &'static str> {
    let period = text.parse().ok().filter(|period: &f64| period.is_normal());
    period.ok_or("give the seconds for one turn, such as 12")
}

pub fn run(args: &Args) -> Result<()> {
    let size = args.picture.size.unwrap_or((1280, 720));
    let fps =
        args.fps.unwrap_or(if formats::extension(&args.output) == "gif" { 50.0 } else { 60.0 });
    let overrides = Overrides { plays_series: true, ..args.scene.overrides(args.picture.filter) };
    let source = Source::open(&args.scene.scene, &overrides)?;
    let timing = Timing::new(&source.scene, source.moment.1, fps, args.frames);
    let whole = source.duration().map(|seconds| timing.frame_after(seconds));
    let (start, last) = (args.start, args.frames.or(whole).unwrap_or(120));
    ensure!(
        start <= last,
        BadOverride(format!(
            "--start {start} is past the last frame, {last}; --frames gives the last frame's \
             number, as in --start 301 --frames 600"
        ))
    );
    if fps > 50.0 && formats::extension(&args.output) == "gif" {
        let slower = fps / 50.0;
        say(format_args!(
            "note: a GIF plays at most 50 frames a second, so this one will be {slower:.2} times \
             too slow; use --fps 50, or an .mp4"
        ));
    }
    let mut sink = Sink::create(&args.output, size.into(), fps, args.transparent)?;
    let interrupt = Interrupt::watch()?;
    let options = args.device.options();
    let gl = crate::machine::headless_gl(&options)
        .map_err(|error| anyhow!("{error}; `sparkfield simulate` needs no OpenGL"))?;
    let mut engine = Engine::new(&gl, source, &options, size)?;
    say_notes(&engine.report().notes);
    engine.is_transparent = args.transparent;
    if is_linear(&args.output) && engine.scene().look.filter != Filter::None {
        say("note: an EXR holds the light before any filter, so look.filter has no effect");
    }
    let canvas = Canvas::new(&gl, size)?;
    let (first_step, dt) = (engine.steps(), engine.scene().step());
    let moment = |frame| {
        let (steps, between) = timing.steps_by(frame, dt);
        (first_step.saturating_add(steps), between)
    };
    let turns_per_frame = args.turntable.map_or(0.0, |seconds| 1.0 / (seconds * fps));

    let first_kept = if sink.takes_every_frame() { start } else { last };
    // Frames that nobody sees are stepped through, unless their times are wanted.
    let first_timed = if args.json { start } else { first_kept };
    let warm_up = timing.frames_remembered(engine.scene());
    let first_drawn = first_timed.saturating_sub(warm_up).max(start.min(1));
    let (before, _) = moment(first_drawn.saturating_sub(1));
    Stepper::new(&interrupt, before - engine.steps()).reach(engine.simulation(), before)?;

    let mut milliseconds = Vec::new();
    let (mut next, mut empty_view) = (first_drawn, Some(EmptyView::NoneAlive));
    let mut render = || -> Result<()> {
        let bar = progress::bar(u64::from(last - first_drawn) + 1, "frames");
        for number in first_drawn..=last {
            let started = Instant::now();
            let turn = 360.0 * (f64::from(number) * turns_per_frame).fract() as f32;
            draw(&mut engine, &canvas, moment(number), turn, &interrupt)?;
            let elapsed = started.elapsed().as_secs_f64() * 1e3;
            milliseconds.extend((number >= first_timed).then_some(elapsed));
            if number >= first_kept {
                sink.push(number.into(), picture(args, &engine, &canvas)?)?;
                // One frame with a particle in it is enough, so most renders look only once.
                if let Some(before) = empty_view
                    && (last - number).is_multiple_of(FRAMES_BETWEEN_LOOKS)
                {
                    empty_view = block_on(engine.empty_view())?.map(|now| now.max(before));
                }
            }
            next = number.saturating_add(1);
            bar.inc(1);
        }
        engine.simulation().check()
    };
    if let Err(error) = render() {
        return Err(keep_part(args, sink, next, error));
    }
    say_notes(&engine.simulation().notes());
    if let Some(reason) = empty_view {
        let advice = match reason {
            EmptyView::NoneAlive => "try another --frames",
            EmptyView::AllHidden => "check `hidden`, look.hide_by and look.clip_x, _y and _z",
            EmptyView::OutOfView => "check camera.target and camera.distance",
        };
        say(format_args!("note: no particle is in view, since {reason}; {advice}"));
    }
    // What is there may be the part before this one.
    if start > 1 && is_video(&args.output) && args.output.exists() {
        say_notes(&[names::keep_original(&args.output)?]);
    }
    sink.finish()?;

    if args.json {
        block_on(engine.simulation().measure_facts())?;
        let mut report = serde_json::to_value(engine.report())?;
        report["frames"] = milliseconds.len().into();
        report["frame_ms"] = serde_json::to_value(Summary::of(&milliseconds))?;
        return print_json(&report);
    }
    say(format_args!("wrote {}", args.output.display()));
    Ok(())
}

fn is_video(path: &Path) -> bool {
    formats::extension(path) != "png" && !is_linear(path)
}

fn is_linear(path: &Path) -> bool {
    formats::extension(path) == "exr"
}

/// The frame that has just been drawn onto the canvas, in the form that the output takes.
fn picture(args: &Args, engine: &Engine, canvas: &Canvas) -> Result<Picture> {
    let display = engine.display();
    if is_linear(&args.output) {
        return display.borrow_mut().linear_picture(args.transparent).map(Picture::Linear);
    }
    let mut picture = match args.transparent {
        true => display.borrow_mut().transparent_picture()?,
        false => canvas.read()?,
    };
    crate::app::captions(engine).draw(&mut picture, engine.shown_scene());
    Ok(Picture::Srgb(picture))
}

/// Saves the frames before `next` of a render that `error` has ended, and adds that to the error.
fn keep_part(args: &Args, sink: Sink, next: u32, error: Error) -> Error {
    let is_interrupted = error.is::<Cancelled>();
    if next <= args.start || !sink.takes_every_frame() {
        return if is_interrupted { anyhow!("interrupted; nothing was written") } else { error };
    }
    let cause = if is_interrupted { "interrupted".into() } else { format!("{error:#}") };
    let saved = format!("{cause}; frames {} to {} are saved", args.start, next - 1);
    if !is_video(&args.output) {
        let rest = format!(", and --start {next} renders the rest");
        return anyhow!("{saved}{}", if is_interrupted { &rest } else { "" });
    }
    // A part is worth keeping, but not at the cost of an earlier file.
    let path = match is_interrupted && !args.output.exists() {
        true => args.output.clone(),
        false => names::unused(&args.output, "-part"),
    };
    if let Err(failure) = sink.finish_as(&path) {
        return if is_interrupted { failure } else { error };
    }
    let advice = is_interrupted.then(|| match parts::advice(&args.output, &path, next) {
        Ok(advice) => format!("; {advice}"),
        Err(error) => format!("; render the rest to another file with --start {next} ({error:#})"),
    });
    anyhow!("{saved} in {}{}", path.display(), advice.unwrap_or_default())
}

/// Steps until `steps` have been taken, and draws with the camera turned by so many degrees. It
/// fails with [`Cancelled`] if interrupted.
fn draw(
    engine: &mut Engine,
    canvas: &Canvas,
    (steps, between): (u64, f32),
    turn: f32,
    interrupt: &Interrupt,
) -> Result<()> {
    // A frame's own steps cannot be interrupted, so it gets only the last of a great many.
    const MOST_IN_A_FRAME: u64 = 64;
    let due = steps.saturating_sub(engine.steps());
    if due > MOST_IN_A_FRAME {
        Stepper::unseen(interrupt).reach(engine.simulation(), steps - 1)?;
    }
    interrupt.control().check()?;
    let time = engine.run().simulation.time_at(steps.max(engine.steps()), between);
    let mut camera = engine.scene().camera_at(time);
    camera.yaw += turn;
    let frame =
        Frame { between, camera: Some(camera), ..Frame::of_steps((steps - engine.steps()) as u32) };
    engine.frame_onto(canvas, &frame)?;
    let problem = engine.run().simulation.series().and_then(|series| series.problem);
    problem.map_or(Ok(()), |problem| Err(anyhow!("the series' {problem}")))
}
