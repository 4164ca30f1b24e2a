//! `sparkfield simulate`.

use super::args::{DeviceArgs, SceneArgs};
use super::interrupt::Interrupt;
use super::log::Log;
use super::output::{print, print_json, quoted, say, say_notes, shell_word};
use super::progress::Stepper;
use crate::engine::{BadOverride, Simulation, Totals, which_layer};
use crate::formats::{Format, Series, extension, names};
use crate::jobs::{Cancelled, Control, block_on};
use crate::machine;
use crate::physics::Facts;
use crate::scene::{Layer, schema::widen};
use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use std::path::{Path, PathBuf};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("length").required(true))]
#[command(group = clap::ArgGroup::new("written").multiple(true))]
pub struct Args {
    /// How many steps to take; 0 converts a file
    #[arg(long, value_name = "N", group = "length")]
    steps: Option<u64>,

    /// Run to this simulated time, in place of --steps
    #[arg(long, value_name = "TIME", group = "length", allow_negative_numbers = true, value_parser = time)]
    until: Option<f64>,

    /// Where to write the final state: .csv, .tsv, .xyz, .ply, .npy, .tipsy, .vtp, .pvd, or a
    /// .spark checkpoint to resume from
    #[arg(short, long, value_name = "FILE", group = "written")]
    output: Option<PathBuf>,

    /// Write the energies, momenta and gauges as CSV, with a row for each step or each --every
    #[arg(long, value_name = "FILE", group = "written")]
    log: Option<PathBuf>,

    /// Also write every Kth step. Its number replaces %04d in FILE, or else is added to the name
    #[arg(long, value_name = "K", requires = "written", value_parser = clap::value_parser!(u64).range(1..))]
    every: Option<u64>,

    /// The layer to write and to compute totals for, if the scene has several
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    scene: SceneArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

fn time(text: &str) -> Result<f64, &'static str> {
    let time = text.parse().ok().filter(|time: &f64| time.is_finite());
    time.ok_or("give a simulated time as a plain number, such as 10 or 3.156e7")
}

#[derive(Serialize)]
struct Outcome {
    device: String,
    model: &'static str,
    particles: u64,
    /// Those before a checkpoint included.
    steps: u64,
    time: f64,
    /// The length of the scene's step.
    dt: f64,
    #[serde(flatten)]
    facts: Facts,
    #[serde(flatten)]
    totals: Totals,
    /// Over this run, in the layers that conserve energy.
    #[serde(skip_serializing_if = "Option::is_none")]
    energy_drift: Option<f64>,
    /// How often a flow's particles escaped in this run, and were restarted.
    #[serde(skip_serializing_if = "Option::is_none")]
    restarted: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    layers: Vec<LayerOutcome>,
}

#[derive(Serialize)]
struct LayerOutcome {
    name: String,
    model: &'static str,
    particles: u64,
    steps: u64,
    dt: f64,
    #[serde(flatten)]
    facts: Facts,
}

pub fn run(args: &Args) -> Result<()> {
    let series = args.output.as_deref().map(|path| Series::new(path, args.every.is_some()));
    let mut series = series.transpose()?;
    let source = args.scene.open(None)?;
    let layer = args.layer.as_deref().map(|name| source.scene.find_layer(name)).transpose();
    let layer = layer.map_err(|error| BadOverride(error.to_string()))?;
    let writes_particles = args.output.as_deref().is_some_and(|path| extension(path) != "spark");
    if writes_particles && layer.is_none() && source.scene.layers.len() > 1 {
        bail!(which_layer(&source.scene));
    }
    let inputs = source.scene.layers.iter().map(|layer| Path::new(&layer.file));
    let others = inputs.chain([&*args.scene.scene]).chain(args.output.as_deref());
    let log = args.log.as_deref().map(|path| Log::new(path, others)).transpose()?;
    let backend = machine::connect(None, &args.device.options())?;
    say_notes(&[&backend.notes[..], &source.notes()].concat());
    if args.device.route.is_some() || args.device.renderer.is_some() {
        say("note: `simulate` draws nothing, so --route and --renderer have no effect");
    }
    let is_tipsy =
        args.output.as_deref().is_some_and(|path| matches!(Format::of(path), Ok(Format::Tipsy)));
    if is_tipsy && source.starts[layer.unwrap_or(0)].origin() != [0.0; 3] {
        say(
            "note: Tipsy's 32-bit positions round these large coordinates; .ply and .csv keep them",
        );
    }
    let mut simulation = Simulation::new(&backend, source)?;
    if let Some(series) = &series {
        say_notes(&simulation.export_notes(&series.path(0), layer.unwrap_or(0)));
    }

    let (first, time) = (simulation.steps(), simulation.time());
    if let Some(collection) = series.as_mut().and_then(Series::collection).filter(|_| first > 0) {
        collection.resume(time);
    }
    let steps = match args.until {
        Some(until) => steps_until(until, time, widen(simulation.scene().step()))?,
        None => args.steps.unwrap_or(0),
    };
    let last = first.checked_add(steps).context("that is too many steps; try fewer")?;
    let interrupt = Interrupt::watch()?;
    let energy = |simulation: &Simulation| match steps {
        0 => Ok(None),
        _ => block_on(simulation.conserved_energy(interrupt.control())),
    };
    let finished = energy(&simulation).and_then(|first_energy| {
        advance(args, &mut simulation, (series.as_mut(), log), layer, last, &interrupt)?;
        Ok(first_energy)
    });
    // What was written is listed, however the run ended.
    let listed = series.as_mut().and_then(Series::collection).map_or(Ok(()), |list| list.save());
    if finished.as_ref().is_err_and(|error| error.is::<Cancelled>()) {
        let (saved, now) = (rescue(args, &mut simulation, series.as_ref())?, simulation.steps());
        say_notes(&simulation.notes());
        let command = resume_command(args, &saved, last.saturating_sub(now));
        bail!("interrupted at step {now}, which is saved; resume with: {command}");
    }
    let first_energy = finished?;
    listed?;
    say_notes(&simulation.notes());

    if let Some(series) = &mut series {
        let list = series.collection().map(|list| format!(", listed in {}", list.path().display()));
        say(format_args!("wrote {}{}", series.path(last).display(), list.unwrap_or_default()));
        // A conversion should not wait for the potential energy, which takes N² work.
        if steps == 0 && !args.json {
            return Ok(());
        }
    }
    let energies = energy(&simulation)
        .context("could not finish computing the energy totals")?
        .zip(first_energy);
    // Nothing is left to save, so a signal may now end the program at once.
    drop(interrupt);
    if let Some(warning) = energies.and_then(|(end, start)| end.warning_since(start)) {
        say(format_args!("warning: {warning}"));
    }
    block_on(simulation.measure_facts())?;
    let scene = simulation.scene();
    let of_layer = |(index, layer): (usize, &Layer)| LayerOutcome {
        name: layer.name.clone(),
        model: layer.model.kind(),
        particles: layer.particles,
        steps: simulation.steps_of(index),
        dt: widen(layer.step()),
        facts: simulation.facts(Some(index)),
    };
    let named = scene.layers.iter().enumerate().filter(|(_, layer)| !layer.name.is_empty());
    let outcome = Outcome {
        totals: block_on(simulation.totals(layer, &Control::default()))?,
        energy_drift: energies.map(|(end, start)| end.drift_since(start)),
        restarted: Some(simulation.restarts()).filter(|&count| count > 0),
        facts: simulation.facts(layer),
        layers: named.map(of_layer).collect(),
        dt: widen(scene.step()),
        device: backend.device_name(),
        model: scene.layers[layer.unwrap_or(0)].model.kind(),
        particles: layer.map_or(scene.particles(), |index| scene.layers[index].particles),
        steps: simulation.steps(),
        time: simulation.time(),
    };
    if args.json { print_json(&outcome) } else { print(toml::to_string(&outcome)?.trim_end()) }
}

/// The fewest steps of `dt` that reach the time `until`. It gives a note if they pass that time.
fn steps_until(until: f64, now: f64, dt: f64) -> Result<u64> {
    let exact = (until - now) / dt;
    // A step has the precision of an `f32`, so three steps of 0.3333333 count as reaching 1.
    let lands = (exact - exact.round()).abs() <= 1e-6 + exact.abs() * f64::from(f32::EPSILON);
    let steps = if lands { exact.round() } else { exact.ceil() };
    let shown = |time: f64| time as f32;
    ensure!(
        steps >= 0.0,
        BadOverride(format!("the run is already at the time {}; raise --until", shown(now)))
    );
    ensure!(
        steps < u64::MAX as f64,
        BadOverride(format!("that is too many steps of {dt:?}; lower --until or raise dt"))
    );
    if !lands && steps > 0.0 {
        say(format_args!(
            "note: in whole steps of {dt:?}, the run ends at {}; --set dt={:?} would end it at {until}",
            shown(now + steps * dt),
            shown((until - now) / steps)
        ));
    }
    Ok(steps as u64)
}

/// Runs to step `last`, saving on the way. Steps count from the scene's start, so a resumed run
/// carries on the same series. It fails with [`Cancelled`] if it is interrupted.
fn advance(
    args: &Args,
    simulation: &mut Simulation,
    (mut series, mut log): (Option<&mut Series>, Option<Log>),
    layer: Option<usize>,
    last: u64,
    interrupt: &Interrupt,
) -> Result<()> {
    let mut stepper = Stepper::new(interrupt, last - simulation.steps());
    let every = args.every.or(log.is_some().then_some(1));
    let mut add_row = |simulation: &Simulation| {
        let Some(log) = &mut log else { return Ok(()) };
        let totals = block_on(simulation.totals(layer, interrupt.control()))?;
        let gauges = block_on(simulation.read_gauges())?;
        log.add(simulation.steps(), simulation.time(), &totals, &gauges)
    };
    add_row(simulation)?;
    loop {
        let now = simulation.steps();
        let next = every.map_or(last, |every| (now - now % every).saturating_add(every).min(last));
        ensure!(stepper.reach(simulation, next)?, Cancelled);
        simulation.check()?;
        if let Some(series) = series.as_mut().filter(|_| args.every.is_some() || next == last) {
            say_notes(simulation.keep_input(&series.path(next))?.as_slice());
            let save = |path: &Path| block_on(simulation.save(path, layer, &Control::default()));
            series.save(next, simulation.time(), save)?;
        }
        if next > now {
            add_row(simulation)?;
        }
        if next == last {
            return Ok(());
        }
    }
}

/// Saves a checkpoint: the one that was asked for, or else a new file beside the output.
fn rescue(args: &Args, simulation: &mut Simulation, series: Option<&Series>) -> Result<PathBuf> {
    // A slow step is given up. Any other is finished, and must not replace a sounder checkpoint.
    if !(simulation.is_mid_step() && simulation.can_be_saved()) {
        simulation.check()?;
    }
    if let Some(path) = series.and_then(Series::checkpoint) {
        say_notes(simulation.keep_input(path)?.as_slice());
        return block_on(simulation.save(path, None, &Control::default()))
            .map(|()| path.to_owned());
    }
    let step = simulation.steps();
    let save_in = |folder: &Path| {
        let path = names::unused(&folder.join(format!("interrupted-{step}.spark")), "");
        block_on(simulation.save(&path, None, &Control::default())).map(|()| path)
    };
    let beside = args.output.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
    save_in(beside).or_else(|error| save_in(&std::env::temp_dir()).map_err(|_| error))
}

fn resume_command(args: &Args, checkpoint: &Path, steps: u64) -> String {
    let mut words = vec![format!("sparkfield simulate {} --steps {steps}", shell_word(checkpoint))];
    words.extend(args.output.as_deref().map(|output| format!("-o {}", shell_word(output))));
    words.extend(args.log.as_deref().map(|log| format!("--log {}", shell_word(log))));
    words.extend(args.layer.as_deref().map(|layer| format!("--layer {}", quoted(layer))));
    words.extend(args.every.map(|every| format!("--every {every}")));
    words
        .extend(args.device.device.as_deref().map(|device| format!("--device {}", quoted(device))));
    words.join(" ")
}
