//! Changes to what is running: another scene, an edit, or another device.
//!
//! Each makes a new [`Run`] beside the old one, which stays intact and can still be drawn. So a
//! change that fails or is cancelled costs nothing.

use super::layer::{RunningLayer, StateSource};
use super::memory;
use super::simulation::{Simulation, input};
use super::source::Source;
use crate::jobs::{Control, offload};
use crate::machine::{self, Backend, Options};
use crate::physics::Setup;
use crate::scene::Scene;
use crate::styles::Input;
use anyhow::{Result, ensure};

/// An edit that changes how particles are stored carries over up to this many. More would take
/// seconds to move through the host, so they start again.
const MOST_CARRIED: usize = 1 << 24;

/// The new particles would fit in memory once the running ones have gone.
#[derive(Debug)]
pub struct NoRoomForBoth;

impl std::fmt::Display for NoRoomForBoth {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(
            "there is not enough memory for the new particles and the running ones together",
        )
    }
}

impl std::error::Error for NoRoomForBoth {}

/// Whether a change that failed like this might succeed without the running particles.
pub fn needs_room(error: &anyhow::Error) -> bool {
    error.is::<NoRoomForBoth>() || machine::is_out_of_memory(error)
}

/// A simulation, and the options that it runs under.
#[derive(Clone)]
pub struct Run {
    pub simulation: Simulation,
    pub options: Options,
    /// It has started from the beginning, and does not carry on from the one before.
    pub(super) is_new: bool,
}

impl Run {
    pub(super) async fn start(
        backend: &Backend,
        source: Source,
        options: &Options,
        control: &Control,
    ) -> Result<Self> {
        let simulation =
            Simulation::start(backend, source, Some(options.renderer), control).await?;
        Ok(Self { simulation, options: options.clone(), is_new: true })
    }

    /// Another scene on the same device.
    pub async fn opened(&self, source: Source, control: &Control) -> Result<Self> {
        let backend = &self.simulation.backend;
        // Where memory is the host's, running out of it ends the program with no error to act on.
        let (held, budget) = (self.simulation.bytes(), memory::budget(backend));
        let needed = Simulation::bytes_for(backend, &source, self.simulation.renderer).await?;
        ensure!(needed > budget || held + needed <= budget, NoRoomForBoth);
        Self::start(backend, source, &self.options, control).await
    }

    /// What it would start from again, edits included.
    pub fn source(&self) -> Source {
        self.simulation.source.clone()
    }

    fn inputs(&self, backend: &Backend, setups: &[Setup], options: &Options) -> Vec<Input> {
        let of = |(setup, old): (_, &RunningLayer)| {
            input(backend, setup, Some(options.renderer), old.has_own_colors())
        };
        setups.iter().zip(&self.simulation.layers).map(of).collect()
    }

    /// The scene with the counts that this device takes, and whether it can keep the particles.
    fn fitted(&self, mut scene: Scene) -> (Scene, bool) {
        scene.fit_count(self.simulation.backend.is_gpu());
        // A series' count is that of the frame that is shown now, not when the edit was made.
        let layers = scene.layers.iter_mut().zip(&self.simulation.scene().layers).enumerate();
        for (_, (new, old)) in layers.filter(|(index, _)| self.simulation.plays(*index)) {
            new.take_counts_of(old);
            new.usual_count = old.usual_count.clone();
        }
        let carries_on =
            self.simulation.scene().starts_like(&scene) && !self.simulation.layers.is_empty();
        (scene, carries_on)
    }

    /// Whether [`Run::edited`] needs the step that is under way to end first.
    pub fn edit_needs_state(&self, scene: &Scene) -> bool {
        let ((scene, carries_on), backend) = (self.fitted(scene.clone()), &self.simulation.backend);
        let old = &self.simulation;
        let keeps = |(layer, new): (&RunningLayer, &crate::scene::Layer)| {
            let mut setup = Setup::clone(&layer.inputs.setup);
            setup.layer = new.clone();
            let input = input(backend, &setup, old.renderer, layer.has_own_colors());
            layer.can_keep_vertices(&setup, input) && layer.inputs.setup.moves_like(&setup)
        };
        let is_animated = |index| scene.animates_layer(index) || old.scene().animates_layer(index);
        let is_alike =
            || old.scene().moves_like(&scene) && old.layers.iter().zip(&scene.layers).all(keeps);
        carries_on && ((0..scene.layers.len()).any(is_animated) || !is_alike())
    }

    /// An edited scene, keeping the particles where that makes sense.
    pub async fn edited(&self, scene: Scene, control: &Control) -> Result<Self> {
        let (scene, carries_on) = self.fitted(scene);
        scene.check()?;
        if carries_on {
            let source = self.simulation.source.continued(scene.clone()).await?;
            let backend = &self.simulation.backend;
            if let Some(run) =
                self.carried((backend, false), source, &self.options, MOST_CARRIED, control).await?
            {
                return Ok(run);
            }
        }
        let old = self.source();
        self.opened(offload(move || old.edited(scene)).await?, control).await
    }

    /// The same particles on another device, route or renderer.
    pub async fn switched(&self, options: &Options, control: &Control) -> Result<Self> {
        let old = &self.simulation.backend;
        let moves = (&options.device, options.route) != (&self.options.device, self.options.route);
        let backend = if moves {
            machine::connect_in_background(old.gl()?, options).await?
        } else {
            old.clone()
        };
        match self.carried((&backend, moves), self.source(), options, usize::MAX, control).await? {
            Some(run) => Ok(run),
            None => Self::start(&backend, self.source(), options, control).await,
        }
    }

    /// The same particles at the same moment. `None` if more than `most` would have to be moved.
    async fn carried(
        &self,
        (backend, is_another): (&Backend, bool),
        source: Source,
        options: &Options,
        most: usize,
        control: &Control,
    ) -> Result<Option<Self>> {
        let old = &self.simulation;
        if old.layers.is_empty() {
            return Ok(None);
        }
        let setups = source.setups_at(old.time());
        let inputs = self.inputs(backend, &setups, options);
        memory::check(backend, &setups, &inputs)?;
        let mut layers = Vec::new();
        for ((layer, setup), input) in old.layers.iter().zip(setups).zip(inputs) {
            let blame = |error| layer.layer().blame(error);
            let updated = if is_another {
                None
            } else {
                layer.updated(&setup, input).await.map_err(blame)?
            };
            layers.push(match updated {
                Some(updated) => updated,
                None if setup.layer.count() > most => return Ok(None),
                None => {
                    old.ensure_settled()?;
                    let from =
                        (StateSource::Running(layer), layer.clock.with_dt(setup.layer.step()));
                    RunningLayer::new(backend, setup, input, from, control).await.map_err(blame)?
                }
            });
        }
        let (clock, renderer) = (old.clock.with_dt(source.scene.step()), Some(options.renderer));
        let (restarts, backend) = (old.restarts.clone(), backend.clone());
        let simulation = Simulation { layers, source, clock, restarts, renderer, backend };
        Ok(Some(Self { simulation, options: options.clone(), is_new: false }))
    }
}
