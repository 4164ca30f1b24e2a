//! Plain data: what to simulate and how it looks. It names no model and no style.

mod animation;
pub mod camera;
mod catalog;
mod compare;
pub mod count;
pub mod fields;
pub mod force;
pub mod gauge;
mod hidden;
pub mod hiding;
pub mod key_path;
mod keyframes;
mod keys;
mod layer;
pub mod lighting;
pub mod look;
mod model;
pub mod movement;
pub mod objects;
mod over_life;
mod overrides;
pub mod palette;
pub mod placement;
mod read;
pub mod reading;
mod rewrite;
pub mod role;
mod scene_look;
pub mod schema;
mod settings;
pub mod solid;
mod suggest;
pub mod track;
mod track_keys;
mod write;

pub use camera::Camera;
pub use catalog::{Catalog, Kind};
pub use compare::{changed_start_key, merge};
pub use layer::Layer;
pub use look::Look;
pub use model::Model;
pub use over_life::OverLife;
pub use read::parse;
pub use rewrite::rewrite;
pub use scene_look::{Filter, SceneLook};
pub use settings::{Settings, StartRegion, StyleSettings};

use anyhow::{Result, anyhow};

/// The version of the scene format.
pub const VERSION: u64 = 2;

/// Whether a key that takes a file names something inside the program, such as `builtin:umbrella`.
pub fn is_built_in(file: &str) -> bool {
    file.starts_with("builtin:")
}

fn is_path(file: &str) -> bool {
    !file.is_empty() && !is_built_in(file)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    pub title: String,
    pub about: String,
    pub speed: f32,
    /// Never empty.
    pub layers: Vec<Layer>,
    pub solids: Vec<solid::Solid>,
    pub forces: Vec<force::Force>,
    pub gauges: Vec<gauge::Gauge>,
    pub tracks: Vec<track::Track>,
    pub look: SceneLook,
    pub camera: Camera,
    /// See [`Scene::running`].
    pub hidden: std::collections::BTreeSet<objects::Address>,
}

impl Scene {
    /// A scene with every key at its default.
    pub fn new(catalog: &'static Catalog) -> Self {
        Self {
            title: String::new(),
            about: String::new(),
            speed: 1.0,
            layers: vec![Layer::new(catalog)],
            solids: Vec::new(),
            forces: Vec::new(),
            gauges: Vec::new(),
            tracks: Vec::new(),
            look: SceneLook::default(),
            camera: Camera::default(),
            hidden: Default::default(),
        }
    }

    /// The particles of all the layers.
    pub fn particles(&self) -> u64 {
        self.layers.iter().map(|layer| layer.particles).sum()
    }

    pub fn count(&self) -> usize {
        self.particles() as usize
    }

    /// Fixes the count, whatever the device. Several layers keep their proportions, with at least
    /// one particle each, and those of them that start from a file keep their counts.
    pub fn set_count(&mut self, particles: u64) {
        if let [only] = &mut self.layers[..] {
            return only.set_count(particles);
        }
        let (free, fixed): (Vec<_>, Vec<_>) =
            self.layers.iter_mut().partition(|layer| layer.file.is_empty());
        let sum = |layers: &[&mut Layer]| layers.iter().map(|layer| layer.particles).sum::<u64>();
        let (mut left, mut weight) = (particles.saturating_sub(sum(&fixed)), sum(&free));
        for layer in free {
            let share = (left as f64 * layer.particles as f64 / weight as f64).round() as u64;
            weight -= layer.particles;
            layer.set_count(share.clamp(1, count::MAX));
            left = left.saturating_sub(layer.particles);
        }
    }

    /// Settles on the counts that suit a GPU, or a CPU.
    pub fn fit_count(&mut self, is_gpu: bool) {
        for layer in &mut self.layers {
            let on_cpu = !is_gpu && layer.cpu_particles > 0;
            layer.set_count(if on_cpu { layer.cpu_particles } else { layer.particles });
        }
    }

    /// The length of the scene's step, which is the shortest of its layers'.
    pub fn step(&self) -> f32 {
        self.layers.iter().map(Layer::step).fold(f32::INFINITY, f32::min)
    }

    /// The first of the layers with the largest extent. It scales the ground and the pointer.
    pub fn widest(&self) -> &Layer {
        let wider = |best: &&Layer, next: &&Layer| next.look.extent > best.look.extent;
        self.layers
            .iter()
            .fold(&self.layers[0], |best, next| if wider(&best, &next) { next } else { best })
    }

    /// The place of the layer that has this name, or this index.
    pub fn find_layer(&self, name: &str) -> Result<usize> {
        let named = self.layers.iter().position(|layer| layer.name.eq_ignore_ascii_case(name));
        let numbered = name.parse().ok().filter(|&index| index < self.layers.len());
        named.or(numbered).ok_or_else(|| match self.is_flat() {
            true => anyhow!("there is no layer `{name}`; this scene has only one, with no name"),
            false => anyhow!("there is no layer `{name}`; this scene has {}", self.layer_names()),
        })
    }

    pub fn shows_solids(&self) -> bool {
        self.shown_solids().next().is_some()
    }

    pub fn layer_names(&self) -> String {
        self.layers.iter().map(|layer| &*layer.name).collect::<Vec<_>>().join(", ")
    }

    /// Whether it has one layer, whose keys stand at the top level of its file.
    fn is_flat(&self) -> bool {
        matches!(&self.layers[..], [only] if only.name.is_empty())
    }

    pub fn to_toml(&self) -> String {
        self.to_table().to_string()
    }

    fn to_table(&self) -> toml::Table {
        let mut table = write::table(&mut self.clone(), |_| true);
        hidden::mark(&mut table, &self.hidden);
        table
    }

    /// The paths of its particle files, meshes, images and fonts.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let meshes = self.solids.iter().filter_map(solid::Solid::mesh_file);
        self.layers.iter().flat_map(Layer::files).chain(meshes).filter(|file| is_path(file))
    }

    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let meshes = self.solids.iter_mut().map(|solid| &mut solid.file);
        self.layers.iter_mut().flat_map(Layer::files_mut).chain(meshes).filter(|file| is_path(file))
    }

    /// Whether a layer's total energy should stay the same, which it cannot under a force.
    pub fn conserves_energy(&self, layer: &Layer) -> bool {
        let acts = |force: &force::Force| {
            force.layers.is_empty()
                || force.layers.iter().any(|it| it.eq_ignore_ascii_case(&layer.name))
        };
        layer.model.settings().conserves_energy() && !self.forces.iter().any(acts)
    }

    /// Whether a simulation of `self` can carry on as one of `other`, keeping its particles.
    pub fn starts_like(&self, other: &Self) -> bool {
        let (own, other) = (self.running(), other.running());
        own.layers.len() == other.layers.len()
            && own.layers.iter().zip(&other.layers).all(|(own, other)| own.starts_like(other))
    }

    /// Whether particles move in both by the same rules.
    pub fn moves_like(&self, other: &Self) -> bool {
        let physics = |scene: &Self| -> Vec<_> {
            scene.layers.iter().map(|layer| (layer.model.clone(), layer.dt)).collect()
        };
        physics(self) == physics(other)
            && self.solids == other.solids
            && self.forces == other.forces
            && self.hidden == other.hidden
    }

    /// The same scene, with `KEY=VALUE` overrides.
    pub fn with(&self, overrides: &[String]) -> Result<Self> {
        parse(self.layers[0].model.catalog, &self.to_toml(), overrides)
    }

    /// Applies the limits of the file format to a scene that was edited in memory.
    pub fn check(&self) -> Result<()> {
        self.with(&[]).map(drop).map_err(|error| {
            let message = error.to_string();
            anyhow!("{}", message.split_once(": ").map_or(&*message, |(_, rest)| rest))
        })
    }
}
