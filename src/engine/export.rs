//! A simulation's state as sums and as files. Both fail if a position or velocity is not finite.

use super::health::ensure_finite;
use super::layer::RunningLayer;
use super::scene_file::with_paths_from;
use super::simulation::Simulation;
use super::source::BadOverride;
use crate::formats::{self, Columns, GravityValues, checkpoint, names};
use crate::jobs::{Control, Worker, offload};
use crate::particles::{CHUNK, Particles};
use crate::physics::Progress;
use crate::ranges::pieces;
use anyhow::{Context, Result, bail, ensure};
use glam::{DVec3, Vec3};
use serde::Serialize;
use std::path::Path;

/// Sums over all particles, in `f64`. Where a model has no masses, each particle counts as 1.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Totals {
    pub mass: f64,
    pub momentum: [f64; 3],
    /// About the zero of the user's coordinates.
    pub angular_momentum: [f64; 3],
    pub kinetic_energy: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub potential_energy: Option<f64>,
}

impl Totals {
    fn add(&mut self, chunk: &Particles, origin: DVec3) {
        let mut momentum = DVec3::from(self.momentum);
        let mut angular_momentum = DVec3::from(self.angular_momentum);
        for (index, &velocity) in chunk.velocity.iter().enumerate() {
            let mass = chunk.mass.get(index).map_or(1.0, |&mass| f64::from(mass));
            let velocity = Vec3::from(velocity).as_dvec3();
            self.mass += mass;
            self.kinetic_energy += 0.5 * mass * velocity.length_squared();
            momentum += mass * velocity;
            let position = origin + Vec3::from(chunk.position[index]).as_dvec3();
            angular_momentum += position.cross(mass * velocity);
        }
        (self.momentum, self.angular_momentum) = (momentum.into(), angular_momentum.into());
    }
}

/// Gives a chunk of particles to a writer or a sum.
type Take<T> = fn(&mut T, &Particles) -> Result<()>;

#[derive(Clone, Copy)]
enum Content {
    /// All that it takes to resume.
    State,
    /// The particles that are in the scene, with all that is known of them.
    Present,
}

/// Passes the particles of some layers to `take`, a bounded piece at a time.
async fn for_each_chunk<T: Send + 'static>(
    (layers, content): (&[RunningLayer], Content),
    taker: &Worker<T>,
    take: Take<T>,
    control: &Control,
) -> Result<()> {
    let (mut done, total) = (0, layers.iter().map(|it| it.layer().count()).sum());
    for layer in layers {
        for range in pieces(0..layer.layer().count(), CHUNK) {
            done += range.len();
            let chunk = match content {
                Content::State => layer.read_state(range).await?,
                Content::Present => layer.read(range).await?,
            };
            let (setup, step) = (layer.inputs.setup.clone(), layer.clock.steps);
            let taken = taker.run(move |taker| {
                ensure_finite(&chunk, &setup.layer, step)?;
                let chunk = match content {
                    Content::State => chunk,
                    Content::Present => chunk.without_waiting(),
                };
                if chunk.is_empty() { Ok(()) } else { take(taker, &chunk) }
            });
            taken.await?;
            control.progress(done, total)?;
        }
    }
    Ok(())
}

/// Writes a file through a writer that is only renamed into place by `finish`.
async fn write<W: Send + 'static>(
    layers: (&[RunningLayer], Content),
    create: impl FnOnce() -> Result<W> + Send + 'static,
    write: Take<W>,
    finish: fn(W) -> Result<()>,
    control: &Control,
) -> Result<()> {
    let writer = Worker::new((Some(offload(create).await?), write));
    let take = |(writer, write): &mut (Option<W>, Take<W>), chunk: &Particles| {
        write(writer.as_mut().context("the file is closed")?, chunk)
    };
    for_each_chunk(layers, &writer, take, control).await?;
    writer.run(move |(writer, _)| writer.take().map_or(Ok(()), finish)).await
}

/// How many of a layer's particles are in the scene. Only in a tank or a stateful stream can
/// some be waiting.
async fn count_present(layer: &RunningLayer, control: &Control) -> Result<usize> {
    if layer.layer().model.settings().tank().is_none() && !layer.inputs.is_stateful() {
        return Ok(layer.layer().count());
    }
    let (count, layers) = (Worker::new(0), std::slice::from_ref(layer));
    let add = |count: &mut usize, chunk: &Particles| {
        *count += chunk.len();
        Ok(())
    };
    for_each_chunk((layers, Content::Present), &count, add, control).await?;
    Ok(*count.lock().await)
}

/// A layer has these if its solver reports a G.
fn gravity_values(layer: &RunningLayer) -> GravityValues {
    let facts = layer.facts();
    let [g, softening] = ["g", "softening"].map(|name| facts.number(name).map(|it| it as f32));
    GravityValues { g, softening, dt: g.map(|_| layer.layer().step()) }
}

impl Simulation {
    fn chosen(&self, layer: Option<usize>) -> Result<&[RunningLayer]> {
        ensure!(self.can_be_saved(), "a step is under way; wait for it to end");
        self.layer(layer.unwrap_or(0))?;
        Ok(layer.map_or(&self.layers, |index| &self.layers[index..=index]))
    }

    /// The potential energy of one layer or of all, where their models have one.
    pub async fn potential_energy(
        &self,
        layer: Option<usize>,
        control: &Control,
    ) -> Result<Option<f64>> {
        let mut total = None;
        for layer in self.chosen(layer)? {
            ensure!(layer.clock.pending.is_none(), "a step is under way; wait for it to end");
            let (control, gpu) = (control.clone(), self.backend.gpu.clone());
            let energy = layer.with_motion(move |motion| {
                let Some(solver) = motion.solver() else { return Ok(None) };
                while solver.work_on_energy()? == Progress::Partway {
                    // Waiting keeps the queue short, for the window and for cancelling.
                    gpu.as_ref().map_or(Ok(()), |gpu| gpu.finish())?;
                    control.check()?;
                }
                solver.potential_energy()
            });
            total = energy.await?.into_iter().chain(total).reduce(|a, b| a + b);
        }
        Ok(total)
    }

    /// Of one layer, or of all.
    pub async fn totals(&self, layer: Option<usize>, control: &Control) -> Result<Totals> {
        let potential_energy = self.potential_energy(layer, control).await?;
        let mut totals = Totals { potential_energy, ..Totals::default() };
        let add = |(totals, origin): &mut (Totals, DVec3), chunk: &Particles| {
            totals.add(chunk, *origin);
            Ok(())
        };
        for layer in self.chosen(layer)? {
            let sum = Worker::new((totals, DVec3::from(layer.origin)));
            for_each_chunk((std::slice::from_ref(layer), Content::Present), &sum, add, control)
                .await?;
            totals = sum.lock().await.0;
        }
        Ok(totals)
    }

    /// If writing `output` would replace a file that the scene reads, keeps that file under
    /// another name, and gives a note.
    pub fn keep_input(&self, output: &Path) -> Result<Option<String>> {
        self.source.keep_input(output)
    }

    /// What the file's format would rename or leave out of a layer's attributes and values.
    pub fn export_notes(&self, path: &Path, layer: usize) -> Vec<String> {
        let both = formats::Format::of(path).ok().zip(self.layers.get(layer));
        both.map_or_else(Vec::new, |(format, layer)| {
            let mut notes = format.notes(layer.columns());
            notes.extend(format.note_on_g(gravity_values(layer)));
            notes
        })
    }

    /// Writes a checkpoint of every layer, or a particle file of one, by the extension.
    pub async fn save(&self, path: &Path, layer: Option<usize>, control: &Control) -> Result<()> {
        let (path, time) = (path.to_owned(), self.time());
        if formats::extension(&path) == "spark" {
            let header = |it: &RunningLayer| checkpoint::LayerHeader {
                count: it.layer().count(),
                step: it.clock.steps,
                time: it.clock.time(),
                origin: it.origin,
                filled_volume: it.layer().model.measured_volume(),
            };
            let scene = with_paths_from(self.scene(), names::folder_of(&path));
            let (scene, layers) = (scene.to_toml(), self.layers.iter().map(header).collect());
            let header = checkpoint::Header { scene, step: self.steps(), time, layers };
            let create = move || checkpoint::Writer::create(&path, &header);
            return write(
                (self.chosen(None)?, Content::State),
                create,
                checkpoint::Writer::write,
                checkpoint::Writer::finish,
                control,
            )
            .await;
        }
        let layers @ [only] = self.chosen(layer)? else { bail!(which_layer(self.scene())) };
        let columns = Columns::of(&only.read(0..1).await?);
        let header = formats::Header {
            count: count_present(only, control).await?,
            origin: only.origin,
            time: only.clock.time(),
            gravity: gravity_values(only),
            columns,
        };
        let create = move || formats::Writer::create(&path, &header);
        write(
            (layers, Content::Present),
            create,
            formats::Writer::write,
            formats::Writer::finish,
            control,
        )
        .await
    }
}

/// The error for a particle file of a scene that has several layers.
pub fn which_layer(scene: &crate::scene::Scene) -> BadOverride {
    BadOverride(format!(
        "a particle file holds one layer, and this scene has {}; name one with --layer, or write a .spark checkpoint",
        scene.layer_names()
    ))
}
