//! One set of particles, with its own model, count, step and look.

use super::reading::ReadOptions;
use super::schema::{Describe, POSITIVE, Remembered, Visitor, key};
use super::{Catalog, Look, Model, count, write};

/// The longest name of a layer, in characters.
const LONGEST_NAME: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// Empty only in a scene that has no `layers` key.
    pub name: String,
    pub particles: u64,
    /// The count on a device that is not a GPU; 0 means the same as `particles`.
    pub cpu_particles: u64,
    /// The window may raise the count up to this; 0 means that it does not.
    pub most_particles: u64,
    /// In a series, whose count changes: the one that sizes and brightness are worked out for.
    pub usual_count: Remembered<Option<usize>>,
    /// Tracks change its settings while it runs.
    pub is_animated: Remembered<bool>,
    pub seed: u64,
    /// The longest step. Use [`Layer::step`] for the one that is taken.
    pub dt: f32,
    /// A particle file that holds the starting state, or nothing.
    pub file: String,
    pub read: ReadOptions,
    pub model: Model,
    pub look: Look,
}

impl Layer {
    pub fn new(catalog: &'static Catalog) -> Self {
        Self {
            name: String::new(),
            particles: 20_000,
            cpu_particles: 0,
            most_particles: 0,
            usual_count: Remembered::default(),
            is_animated: Remembered::default(),
            seed: 1,
            dt: 0.01,
            file: String::new(),
            read: ReadOptions::default(),
            model: Model::new(catalog, 0),
            look: Look::new(catalog),
        }
    }

    pub fn count(&self) -> usize {
        self.particles as usize
    }

    /// The count that the particles' size and brightness follow.
    pub fn sizing_count(&self) -> usize {
        self.usual_count.0.unwrap_or(self.count())
    }

    /// All the keys that decide the count.
    pub fn counts(&self) -> [u64; 3] {
        [self.particles, self.cpu_particles, self.most_particles]
    }

    pub fn take_counts_of(&mut self, other: &Self) {
        [self.particles, self.cpu_particles, self.most_particles] = other.counts();
    }

    /// Fixes the count, whatever the device.
    pub fn set_count(&mut self, particles: u64) {
        (self.particles, self.cpu_particles, self.most_particles) = (particles, 0, 0);
    }

    /// The length of a step: `dt`, or less where the model is stable only with less.
    pub fn step(&self) -> f32 {
        self.dt.min(self.model.settings().longest_step(self.count()))
    }

    /// Whether a simulation of `self` can carry on as one of `other`, keeping its particles.
    pub fn starts_like(&self, other: &Self) -> bool {
        let start = |layer: &Self| write::table(&mut layer.clone(), |key| key.restarts);
        start(self) == start(other)
    }

    /// The values of its keys that name a file in use. Some may be empty.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        let (of_model, of_style) =
            (self.model.settings().files(), self.look.own_settings().files());
        [&*self.file].into_iter().chain(of_model).chain(of_style)
    }

    pub(super) fn files_mut(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.file].into_iter().chain(self.model.files_mut()).chain(self.look.files_mut())
    }

    /// Names the layer in an error, if it has a name.
    pub fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        if self.name.is_empty() { error } else { error.context(format!("layer `{}`", self.name)) }
    }

    /// The same for a note.
    pub fn note(&self, note: String) -> String {
        if self.name.is_empty() { note } else { format!("layer `{}`: {note}", self.name) }
    }

    /// The keys, besides `look`, that a scene can give to all of its layers.
    pub(super) fn describe_defaults(&mut self, v: &mut dyn Visitor) {
        let seed = key("seed", "", "Chooses all that is random").labelled("Random seed");
        v.integer(seed.restarts(), &mut self.seed, 0..=u32::MAX.into());
        v.number(
            key("dt", "s", "The time that one simulation step covers").labelled("Time step"),
            &mut self.dt,
            POSITIVE,
        );
    }

    /// All the keys but `name` and `look`.
    pub(super) fn describe_simulation(&mut self, v: &mut dyn Visitor) {
        let particles = key("particles", "", "How many particles to simulate");
        let particles = particles.shown_if(self.file.is_empty());
        v.integer(particles.restarts(), &mut self.particles, 1..=count::MAX);
        let on_cpu = key(
            "cpu_particles",
            "",
            "The particle count to use when there is no GPU; 0 uses `particles`",
        );
        v.integer(on_cpu, &mut self.cpu_particles, 0..=count::MAX);
        let most =
            "The window may raise the particle count to this, if the GPU still reaches 60 fps";
        v.integer(key("most_particles", "", most), &mut self.most_particles, 0..=count::MAX);
        self.describe_defaults(v);
        let file = key("file", "", "A particle file to start from, relative to the scene file")
            .labelled("Start from file");
        v.text(file.restarts(), &mut self.file);
        let read = key("read", "", "How to read a layer's `file`, where that is ambiguous");
        if v.applies(read, !self.file.is_empty()) {
            v.table(read, &mut self.read);
        }
        v.table(key("model", "", "What moves the particles"), &mut self.model);
    }
}

impl Describe for Layer {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.text(
            key(
                "name",
                "",
                "The name by which `--layer`, `--set`, solids and forces refer to this layer",
            ),
            &mut self.name,
        );
        self.describe_simulation(v);
        let has_lives = self.model.settings().has_lives();
        let mut look = LookOfModel { look: &mut self.look, has_lives };
        v.table(key("look", "", "How the particles are drawn"), &mut look);
    }

    fn title(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        // A name becomes part of keys and of file names.
        let is_plain = self.name.chars().all(|it| it.is_alphanumeric() || "-_ ".contains(it));
        let starts_well = self.name.starts_with(char::is_alphabetic);
        if !(is_plain && starts_well) || self.name.chars().count() > LONGEST_NAME {
            let rule = format!(
                "must start with a letter, and have up to {LONGEST_NAME} letters, digits, spaces, - and _"
            );
            return Some(("name", rule));
        }
        self.model.settings().conflict_with(self)
    }
}

/// A look, with what the editor must know of the model to leave out keys that do nothing.
struct LookOfModel<'a> {
    look: &'a mut Look,
    has_lives: bool,
}

impl Describe for LookOfModel<'_> {
    fn describe(&mut self, v: &mut dyn Visitor) {
        self.look.describe_for(self.has_lives, v);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        self.look.conflict()
    }
}
