//! Plain data: what to simulate and how it looks.

pub mod builtin;
pub mod camera;
pub mod cloud;
pub mod count;
pub mod emitter;
pub mod flock;
pub mod flow;
pub mod fluid;
pub mod framing;
pub mod grains;
pub mod gravity;
pub mod look;
mod model;
pub mod palette;
mod read;
#[cfg(test)]
mod reference;
pub mod schema;
pub mod tank;
#[cfg(test)]
mod tests;
mod write;

pub use camera::Camera;
pub use look::Look;
pub use model::{Model, Settings};
pub use read::parse;

use schema::{Describe, POSITIVE, Visitor, key};

/// The version of the scene format.
pub const VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    pub title: String,
    pub about: String,
    pub particles: u64,
    /// The count on a device that is not a GPU; 0 means the same as `particles`.
    pub cpu_particles: u64,
    pub seed: u64,
    /// The longest step. Use [`Scene::step`] for the one that is taken.
    pub dt: f32,
    pub speed: f32,
    /// A particle file that holds the starting state, or nothing.
    pub file: String,
    pub model: Model,
    pub look: Look,
    pub camera: Camera,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            title: String::new(),
            about: String::new(),
            particles: 20_000,
            cpu_particles: 0,
            seed: 1,
            dt: 0.01,
            speed: 1.0,
            file: String::new(),
            model: Model::default(),
            look: Look::default(),
            camera: Camera::default(),
        }
    }
}

impl Scene {
    pub fn count(&self) -> usize {
        self.particles as usize
    }

    /// Fixes the count, whatever the device.
    pub fn set_count(&mut self, particles: u64) {
        (self.particles, self.cpu_particles) = (particles, 0);
    }

    /// Settles on the count that suits a GPU, or a CPU.
    pub fn fit_count(&mut self, is_gpu: bool) {
        let on_cpu = !is_gpu && self.cpu_particles > 0;
        self.set_count(if on_cpu { self.cpu_particles } else { self.particles });
    }

    /// The length of a step: `dt`, or less where the model is stable only with less.
    pub fn step(&self) -> f32 {
        self.dt.min(self.model.settings().longest_step(self.count()))
    }

    pub fn to_toml(&self) -> String {
        write::table(&mut self.clone(), |_| true).to_string()
    }

    /// Whether a simulation of `self` can carry on as one of `other`, keeping its particles.
    pub fn starts_like(&self, other: &Self) -> bool {
        let start = |scene: &Self| write::table(&mut scene.clone(), |key| key.restarts);
        start(self) == start(other)
    }

    /// Applies the limits of the file format to a scene that was edited in memory.
    pub fn check(&self) -> anyhow::Result<()> {
        parse(&self.to_toml(), &[]).map(drop).map_err(|error| {
            let message = error.to_string();
            anyhow::anyhow!("{}", message.split_once(": ").map_or(&*message, |(_, rest)| rest))
        })
    }
}

impl Describe for Scene {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.integer(
            key("version", "", "The version of the scene format"),
            &mut { VERSION },
            1..=VERSION,
        );
        v.text(key("title", "", "The scene's name"), &mut self.title);
        v.text(key("about", "", "One line on what it shows"), &mut self.about);
        let particles = key("particles", "", "How many particles to simulate");
        v.integer(particles.restarts(), &mut self.particles, 1..=count::MAX);
        let on_cpu = key("cpu_particles", "", "The count where there is no GPU; 0 means the same");
        v.integer(on_cpu, &mut self.cpu_particles, 0..=count::MAX);
        let seed = key("seed", "", "Chooses all that is random");
        v.integer(seed.restarts(), &mut self.seed, 0..=u32::MAX.into());
        v.number(key("dt", "s", "The length of a step"), &mut self.dt, POSITIVE);
        let speed = key("speed", "s/s", "Simulated time for each second of the window or a video");
        v.number(speed, &mut self.speed, POSITIVE);
        let file = key("file", "", "A particle file to start from, relative to the scene file");
        v.text(file.restarts(), &mut self.file);
        v.table(key("model", "", "What moves the particles"), &mut self.model);
        v.table(key("look", "", "How they are drawn"), &mut self.look);
        v.table(key("camera", "", "Where they are seen from"), &mut self.camera);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        self.model.settings().conflict_with(self)
    }
}
