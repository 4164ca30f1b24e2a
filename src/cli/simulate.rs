//! `sparkfield simulate`.

use super::args::{DeviceArgs, SceneArgs};
use super::output::{print, print_json, say_notes};
use crate::engine::{Simulation, Totals, choice};
use anyhow::Result;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// How many steps to take
    #[arg(long, value_name = "N")]
    steps: u64,

    /// Where to write the final state; the extension picks the format
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    scene: SceneArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

#[derive(Serialize)]
struct Outcome {
    device: String,
    model: &'static str,
    particles: u64,
    steps: u64,
    time: f64,
    #[serde(flatten)]
    totals: Totals,
}

pub fn run(args: &Args) -> Result<()> {
    let source = args.scene.open(None)?;
    let link = choice::connect(None, &args.device.options())?;
    say_notes(&[&link.notes[..], &source.notes].concat());
    let mut simulation = Simulation::new(&link, source)?;
    for _ in 0..args.steps {
        simulation.advance(1)?;
    }
    simulation.check()?;
    if let Some(path) = &args.output {
        simulation.save(path)?;
    }
    let outcome = Outcome {
        totals: simulation.totals()?,
        device: link.device_name(),
        model: simulation.scene().model.kind(),
        particles: simulation.scene().particles,
        steps: simulation.steps(),
        time: simulation.time(),
    };
    if args.json { print_json(&outcome) } else { print(toml::to_string(&outcome)?.trim_end()) }
}
