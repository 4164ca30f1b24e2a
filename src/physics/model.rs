//! What the engine needs to know of a model.

use super::stream::Stream;
use super::surroundings::{DistanceGrid, Surroundings};
use super::{CpuSolver, DeviceSolver};
use crate::gpu::Gpu;
use crate::particles::Particles;
use crate::scene::{Layer, Scene, Settings};
use anyhow::Result;
use std::sync::Arc;

/// All that a model is built from, besides its starting state.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    pub layer: Layer,
    /// Empty if the model ignores them.
    pub surroundings: Surroundings,
}

impl Setup {
    /// For the scene's layer at `index`. `grid_of` finds the grid of a mesh's file.
    pub fn new(
        scene: &Scene,
        index: usize,
        grid_of: impl Fn(&str) -> Option<Arc<DistanceGrid>>,
    ) -> Self {
        let layer = &scene.layers[index];
        if !layer.model.settings().feels_surroundings() {
            return layer.into();
        }
        let solids = if layer.model.settings().feels_solids() { &*scene.solids } else { &[] };
        let (all, seed) = ((solids, &*scene.forces), scene.layers[0].seed as u32);
        Self {
            layer: layer.clone(),
            surroundings: Surroundings::new(all, &layer.name, seed, grid_of),
        }
    }

    /// Whether a model would be built the same from both. Of the look it may use only the scales.
    pub fn moves_like(&self, other: &Self) -> bool {
        let scales = |setup: &Self| (setup.layer.look.extent, setup.layer.look.top_speed);
        let mut relooked = other.clone();
        (relooked.layer.name, relooked.layer.look) =
            (self.layer.name.clone(), self.layer.look.clone());
        *self == relooked && scales(self) == scales(other)
    }
}

impl From<&Layer> for Setup {
    /// For a layer that is alone in empty space.
    fn from(layer: &Layer) -> Self {
        Self { layer: layer.clone(), surroundings: Surroundings::default() }
    }
}

/// An entry in the list of models.
pub struct Model {
    /// Its `model.kind`.
    pub name: &'static str,
    pub settings: fn() -> Box<dyn Settings>,
    pub motion: Motion,
}

pub enum Motion {
    /// The particles never meet.
    Stream(fn(&Setup) -> Result<Arc<dyn Stream>>),
    /// The model keeps its particles in memory of its own.
    Solver(SolverKind),
}

type Build<S> = fn(&Setup, &Particles) -> Result<Box<S>>;
type BuildOnDevice = fn(&Gpu, &Setup, &Particles) -> Result<Box<dyn DeviceSolver>>;

pub struct SolverKind {
    /// The state to start from, on every device, when the layer has no `file`.
    pub start: fn(&Setup) -> Result<Particles>,
    pub on_device: BuildOnDevice,
    /// `None` if the model needs OpenCL.
    pub on_cpu: Option<Build<dyn CpuSolver>>,
}

impl Model {
    pub fn is_stream(&self) -> bool {
        matches!(self.motion, Motion::Stream(_))
    }
}

/// A particle's own colour, or white, as a vertex holds it.
pub fn tint(particles: &Particles, index: usize) -> [u8; 4] {
    let [red, green, blue] = particles.color.get(index).copied().unwrap_or([255; 3]);
    [red, green, blue, 0]
}
