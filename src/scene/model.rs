//! The choice of model, and what every model's settings must answer.

use super::Scene;
use super::schema::{Describe, Visitor, key};

/// The settings of one model.
pub trait Settings: Describe {
    /// The longest stable step with this many particles, where the model knows one.
    fn longest_step(&self, _count: usize) -> f32 {
        f32::INFINITY
    }

    /// The radius of a particle, where particles are solid.
    fn radius(&self, _count: usize) -> Option<f32> {
        None
    }

    /// The box that holds the particles, where there is one.
    fn tank(&self) -> Option<&super::tank::Tank> {
        None
    }

    /// Whether a vertex's level says how crowded the particle is.
    fn measures_density(&self) -> bool {
        self.radius(1).is_some()
    }

    /// The most memory that the model holds for a particle, its vertex aside.
    fn bytes_per_particle(&self) -> u64;

    /// A rule that involves the scene's own keys: the one to blame, and what is wrong.
    fn conflict_with(&self, _scene: &Scene) -> Option<(&'static str, String)> {
        None
    }
}

macro_rules! models {
    ($($variant:ident($settings:ty) = $name:literal,)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Model {
            $($variant($settings),)*
        }

        impl Model {
            pub const KINDS: &[&str] = &[$($name),*];

            pub fn kind(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $name,)*
                }
            }

            /// A model of the kind at this place in [`Model::KINDS`], with default settings.
            pub fn of_kind(index: usize) -> Self {
                [$(|| Self::$variant(Default::default())),*][index]()
            }

            pub fn settings(&self) -> &dyn Settings {
                match self {
                    $(Self::$variant(settings) => settings,)*
                }
            }

            fn settings_mut(&mut self) -> &mut dyn Settings {
                match self {
                    $(Self::$variant(settings) => settings,)*
                }
            }
        }
    };
}

models! {
    Emitter(super::emitter::Emitters) = "emitter",
    Flow(super::flow::Flow) = "flow",
    Gravity(super::gravity::Gravity) = "gravity",
    Fluid(super::fluid::Fluid) = "fluid",
    Grains(super::grains::Grains) = "grains",
    Flock(super::flock::Flock) = "flock",
    Cloud(super::cloud::Cloud) = "cloud",
}

impl Default for Model {
    fn default() -> Self {
        Self::of_kind(0)
    }
}

impl Describe for Model {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let current = Self::KINDS.iter().position(|&kind| kind == self.kind()).unwrap_or(0);
        let mut chosen = current;
        v.choice(key("kind", "", "The model").restarts(), &mut chosen, Self::KINDS);
        if chosen != current {
            *self = Self::of_kind(chosen);
        }
        self.settings_mut().describe(v);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        self.settings().conflict()
    }
}
