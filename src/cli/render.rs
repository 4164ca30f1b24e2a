//! `sparkfield render`.

use super::args::{DeviceArgs, PictureArgs, SceneArgs};
use super::output::{print_json, say, say_notes};
use crate::engine::{Engine, Frame};
use crate::formats::video::Sink;
use crate::render::Canvas;
use crate::stats::Summary;
use anyhow::Result;
use ocl_share::Gl;
use std::path::PathBuf;
use std::time::Instant;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Where to write: a .png, numbered ones such as f%04d.png, a .gif, .mp4 or .webm
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// A .png gets frame N; anything else gets them all
    #[arg(long, value_name = "N", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,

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

pub fn run(args: &Args) -> Result<()> {
    let size = args.picture.size.unwrap_or((1280, 720));
    let source = args.scene.open(args.picture.filter)?;
    let mut sink = Sink::create(&args.output, size.into(), 60.0)?;
    let gl = Gl::headless()?;
    let mut engine = Engine::new(&gl, source, &args.device.options(), size)?;
    say_notes(&engine.report().notes);
    let canvas = Canvas::new(&gl, size)?;
    let mut milliseconds = Vec::new();
    for number in 1..=args.frames {
        let started = Instant::now();
        engine.frame_onto(&canvas, &Frame::of_steps(1))?;
        milliseconds.push(started.elapsed().as_secs_f64() * 1e3);
        if sink.takes_every_frame() || number == args.frames {
            sink.push(number.into(), &canvas.read()?)?;
        }
    }
    sink.finish()?;
    if args.json {
        let mut report = serde_json::to_value(engine.report())?;
        report["frames"] = args.frames.into();
        report["frame_ms"] = serde_json::to_value(Summary::of(&milliseconds))?;
        return print_json(&report);
    }
    say(format_args!("wrote {}", args.output.display()));
    Ok(())
}
