//! What the settings of every model and style must answer.

use super::Layer;
use super::schema::{Describe, Visitor};
use anyhow::Result;
use glam::Vec3;
use std::any::Any;
use std::fmt::Debug;

/// The settings of one model.
pub trait Settings: Describe + BoxedSettings {
    /// The most memory that the model holds for a particle, its vertex aside.
    fn bytes_per_particle(&self) -> u64;

    /// What a particle's state takes on the host, as it is loaded or saved.
    fn state_bytes(&self) -> u64 {
        32
    }

    /// The most particles that a solver's kernels can index.
    fn most_particles(&self) -> u64 {
        (1 << 26) - (1 << 16)
    }

    /// Whether a solver can publish its vertices into several buffers, so that only memory limits
    /// its count.
    fn spans_buffers(&self) -> bool {
        false
    }

    /// The longest stable step with this many particles, where the model knows one.
    fn longest_step(&self, _count: usize) -> f32 {
        f32::INFINITY
    }

    /// The radius of a particle, where particles are solid.
    fn radius(&self, _count: usize) -> Option<f32> {
        None
    }

    /// The low and high corners of the box that holds the particles, where there is one.
    fn tank(&self) -> Option<[Vec3; 2]> {
        None
    }

    /// The space that the particles start in, where its volume sets their size.
    fn start_region(&mut self) -> Option<&mut dyn StartRegion> {
        None
    }

    /// Whether the particles stay where their file puts them, whatever the time.
    fn is_static(&self) -> bool {
        false
    }

    /// Whether the particles are born, age and die.
    fn has_lives(&self) -> bool {
        false
    }

    /// The frames for each simulated second, if it plays its file as a series.
    fn frame_rate(&self) -> Option<f32> {
        None
    }

    /// Whether a vertex's level says how crowded the particle is.
    fn measures_density(&self) -> bool {
        self.radius(1).is_some()
    }

    /// Whether a vertex's level is 1 for clear water and 0 for foam.
    fn makes_foam(&self) -> bool {
        false
    }

    /// Whether the total energy should stay the same, so that its drift is worth plotting.
    fn conserves_energy(&self) -> bool {
        false
    }

    /// Whether the scene's solids and forces act on the particles.
    fn feels_surroundings(&self) -> bool {
        false
    }

    /// Whether the solids are among what it feels.
    fn feels_solids(&self) -> bool {
        self.feels_surroundings()
    }

    /// Whether these settings ask for something that the model's CPU version lacks.
    fn needs_opencl(&self) -> bool {
        false
    }

    /// About how many times longer a step takes later on than at the start.
    fn growth_of_step_time(&self) -> f64 {
        1.0
    }

    /// The files that its keys name and that it uses.
    fn files(&self) -> Vec<&str> {
        Vec::new()
    }

    /// All its keys that can name a file.
    fn files_mut(&mut self) -> Vec<&mut String> {
        Vec::new()
    }

    /// Reads those files ahead of their use, and says what was assumed or left out.
    fn load_files(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The box around each text or file that gives a shape, by that text or file, once it is loaded.
    fn source_bounds(&self) -> Vec<(String, [Vec3; 2])> {
        Vec::new()
    }

    /// What the user should know of how it fits these settings to the layer.
    fn note(&self, _layer: &Layer) -> Option<String> {
        None
    }

    /// The keys whose default was another word in version 1 of the scene format, with that word.
    fn defaults_of_version_1(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// A key that makes a choice, and the keys whose values suit only that choice. `--set` puts
    /// those back to their defaults when it changes the choice.
    fn tied_keys(&self) -> Option<(&'static str, &'static [&'static str])> {
        None
    }

    /// What to check besides `dt` when the particles fly off, if the settings show a likely cause.
    fn likely_fault(&self) -> Option<String> {
        None
    }

    /// The OpenCL C that the scene gives the model, if any.
    fn code(&self) -> Option<&str> {
        None
    }

    /// Whether the particles of a checkpoint of `before` would keep their ages in `layer`.
    fn keeps_ages(&self, _layer: &Layer, _before: &Layer) -> bool {
        true
    }

    /// A rule that involves the layer's own keys: the one to blame, and what is wrong.
    fn conflict_with(&self, _layer: &Layer) -> Option<(&'static str, String)> {
        None
    }
}

/// The space that particles start in. Solids may take up some of it, so it is measured as a run
/// starts. The result then stays with the run, through edits and checkpoints.
pub trait StartRegion {
    /// Measures its volume, given which points are clear of the solids.
    fn measure(&mut self, is_clear: &(dyn Fn(Vec3) -> bool + Sync));

    /// The result, in m³. `None` where there was no need to measure.
    fn measured(&mut self) -> &mut Option<f32>;
}

/// The keys that one style adds to `[look]`.
pub trait StyleSettings: Describe + BoxedStyleSettings {
    /// Whether the style needs each particle to keep its place among the vertices.
    fn follows_particles(&self) -> bool {
        false
    }

    /// Whether it obeys `color_by` and the palette.
    fn takes_colors(&self) -> bool {
        true
    }

    /// Whether it obeys the curves over life, `final_size` and `streak`.
    fn takes_life_curves(&self) -> bool {
        false
    }

    /// Another style whose own keys it obeys too.
    fn borrows_keys_of(&self) -> Option<&'static str> {
        None
    }

    /// For how many simulated seconds a frame leaves a mark on those that follow.
    fn memory(&self) -> f32 {
        0.0
    }

    /// As [`Settings::files`].
    fn files(&self) -> Vec<&str> {
        Vec::new()
    }

    fn files_mut(&mut self) -> Vec<&mut String> {
        Vec::new()
    }

    fn load_files(&self) -> Result<()> {
        Ok(())
    }

    /// The most memory that the style holds for a particle, its vertex aside.
    fn bytes_per_particle(&self) -> u64 {
        0
    }
}

/// For a style that adds no keys.
impl StyleSettings for () {}

impl Describe for () {
    fn describe(&mut self, _: &mut dyn Visitor) {}
}

/// Lets a boxed trait object be cloned and compared, whenever its own type can be.
macro_rules! boxed {
    ($name:ident, $helper:ident) => {
        pub trait $helper: Any + Debug + Send + Sync {
            fn clone_boxed(&self) -> Box<dyn $name>;
            fn equals(&self, other: &dyn Any) -> bool;
        }

        impl<T: $name + Clone + PartialEq + Any + Debug + Send + Sync> $helper for T {
            fn clone_boxed(&self) -> Box<dyn $name> {
                Box::new(self.clone())
            }

            fn equals(&self, other: &dyn Any) -> bool {
                other.downcast_ref() == Some(self)
            }
        }

        impl Clone for Box<dyn $name> {
            fn clone(&self) -> Self {
                self.clone_boxed()
            }
        }

        impl PartialEq for dyn $name {
            fn eq(&self, other: &Self) -> bool {
                self.equals(other)
            }
        }
    };
}

boxed!(Settings, BoxedSettings);
boxed!(StyleSettings, BoxedStyleSettings);
