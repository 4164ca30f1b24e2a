//! `sparkfield` with no command: the window.

use super::args::{DeviceArgs, PictureArgs, SceneArgs};
use super::output::print_json;
use crate::app::{self, WindowOptions};
use crate::formats::{atomic, extension};
use crate::ui::Preferences;
use anyhow::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use std::path::PathBuf;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Quit after N frames of one step each, and ignore the remembered settings
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,

    /// Save the last frame as a PNG, overlay included
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(png))]
    screenshot: Option<PathBuf>,

    /// Draw at this percentage of the window's size, from 25 to 200, however slow the frames are
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    render_scale: Option<u32>,

    /// Run as fast as possible
    #[arg(long)]
    no_vsync: bool,

    /// On X11, try EGL before GLX
    #[arg(long)]
    egl: bool,

    /// Print one JSON object on quitting
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    scene: SceneArgs,
    #[command(flatten)]
    picture: PictureArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

fn png(path: PathBuf) -> Result<PathBuf, &'static str> {
    if extension(&path) == "png" { Ok(path) } else { Err("a screenshot's name must end in .png") }
}

fn percent(text: &str) -> Result<u32, String> {
    let (scales, percent) = (Preferences::RENDER_SCALES, text.trim_end_matches('%').parse().ok());
    let advice = || format!("give a percentage from {} to {}", scales.start(), scales.end());
    percent.filter(|percent| scales.contains(percent)).ok_or_else(advice)
}

pub fn run(args: &Args) -> Result<()> {
    args.screenshot.as_deref().map_or(Ok(()), atomic::check)?;
    let outcome = app::run(WindowOptions {
        scene: args.scene.scene.clone(),
        overrides: args.scene.overrides(args.picture.filter),
        options: args.device.options(),
        named: app::Named {
            device: args.device.device.is_some(),
            route: args.device.route.is_some(),
            renderer: args.device.renderer.is_some(),
        },
        size: args.picture.size,
        render_scale: args.render_scale,
        frames: args.frames,
        screenshot: args.screenshot.clone(),
        vsync: !args.no_vsync,
        prefer_egl: args.egl,
    })?;
    if args.json { print_json(&outcome) } else { Ok(()) }
}
