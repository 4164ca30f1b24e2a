//! The device-neutral form of particle state, and the record that renderers draw.

mod attributes;
mod strays;

pub use attributes::{Attribute, Values};
use attributes::{part, retain};
use bytemuck::{Pod, Zeroable};
pub use strays::without_strays;

/// The most particles that move between a device and the host in one piece.
pub const CHUNK: usize = 1 << 20;

/// The position of a particle that waits in its layer's pool for a tap. Only checkpoints hold those.
pub const WAITING: [f32; 3] = [1e30; 3];

/// A run of particles, in their original order. z is up.
///
/// An optional column is either empty or as long as `position`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Particles {
    pub position: Vec<[f32; 3]>,
    /// Optional in files, where its absence means "at rest". Models always fill it.
    pub velocity: Vec<[f32; 3]>,
    /// Optional.
    pub mass: Vec<f32>,
    /// Optional: the share of its life that a particle has left, from 1 down to 0.
    pub life: Vec<f32>,
    /// Optional: sRGB.
    pub color: Vec<[u8; 3]>,
    /// Whatever else a model needs to resume exactly: the same number of values for each
    /// particle, one particle after another. Only checkpoints store it.
    pub extra: Vec<f32>,
    /// A file's other columns. Each is as long as `position`, and has a name of its own.
    pub attributes: Vec<Attribute>,
}

impl Particles {
    pub fn len(&self) -> usize {
        self.position.len()
    }

    pub fn is_empty(&self) -> bool {
        self.position.is_empty()
    }

    /// How many `extra` values each particle has.
    pub fn extra_width(&self) -> usize {
        self.extra.len().checked_div(self.len()).unwrap_or(0)
    }

    /// The attribute with exactly this name, or else the first that has it in any letter case.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        let exact = self.attributes.iter().find(|each| each.name == name);
        exact.or_else(|| {
            self.attributes.iter().find(|each| each.name.to_lowercase() == name.to_lowercase())
        })
    }

    /// A copy of some of the particles.
    pub fn slice(&self, range: std::ops::Range<usize>) -> Self {
        let width = self.extra_width();
        Self {
            position: part(&self.position, range.clone()),
            velocity: part(&self.velocity, range.clone()),
            mass: part(&self.mass, range.clone()),
            life: part(&self.life, range.clone()),
            color: part(&self.color, range.clone()),
            extra: part(&self.extra, range.start * width..range.end * width),
            attributes: self.attributes.iter().map(|each| each.slice(range.clone())).collect(),
        }
    }

    /// The particles that are in the scene, and not [`WAITING`].
    pub fn without_waiting(self) -> Self {
        if !self.position.contains(&WAITING) {
            return self;
        }
        let (mut present, mut first) = (self.slice(0..0), 0);
        for run in self.position.split(|&position| position == WAITING) {
            if !run.is_empty() {
                present.append(&self.slice(first..first + run.len()));
            }
            first += run.len() + 1;
        }
        present
    }

    /// Leaves only the particles whose flag is set. They must have no `extra` values.
    pub fn retain(&mut self, kept: &[bool]) {
        retain(&mut self.position, kept);
        retain(&mut self.velocity, kept);
        retain(&mut self.mass, kept);
        retain(&mut self.life, kept);
        retain(&mut self.color, kept);
        self.attributes.iter_mut().for_each(|each| each.values.retain(kept));
    }

    /// Adds particles that have the same columns.
    pub fn append(&mut self, more: &Self) {
        self.position.extend_from_slice(&more.position);
        self.velocity.extend_from_slice(&more.velocity);
        self.mass.extend_from_slice(&more.mass);
        self.life.extend_from_slice(&more.life);
        self.color.extend_from_slice(&more.color);
        self.extra.extend_from_slice(&more.extra);
        for (index, attribute) in more.attributes.iter().enumerate() {
            match self.attributes.get_mut(index) {
                Some(own) => own.values.append(&attribute.values),
                None => self.attributes.push(attribute.clone()),
            }
        }
    }
}

/// One particle as both renderers see it. `kernels/gpu/vertex.cl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Vertex {
    pub position: [f32; 3],
    /// From 0 to 1: the life left, or where nothing ages, how crowded the particle is.
    /// A negative level hides the particle.
    pub level: f32,
    pub velocity: [f32; 3],
    /// Red, green and blue, which are squared and multiply the palette's colour; then the
    /// fraction of a step by which the particle is drawn behind its position.
    pub tint: [u8; 4],
}
