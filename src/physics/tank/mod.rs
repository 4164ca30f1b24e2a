//! The box that holds water or grains, the shapes in which they start, and its taps and drains.

mod fill;
mod region;
mod taps;
#[cfg(test)]
mod tests;

pub use fill::Placement;
pub use taps::{Births, Drains};

use crate::gpu::{Source, sources};
use crate::random::mix_bits;
use crate::scene::Layer;
use crate::scene::schema::{Visitor, key};
use glam::{DVec3, Vec3};
use region::{PLACE, Region, StartShape};
use taps::{MAX_DRAINS, MAX_TAPS, Tap};

/// What a model's kernels need for taps and drains.
pub const SOURCES: [Source; 1] = sources!("physics/taps");

/// The most particles on a grid: an id must fit in the bits of a tag.
const MOST_PARTICLES: u64 = 400_000_000;
const MAX_SHAPES: usize = 16;
const THINNEST: f32 = 1e-4;

#[derive(Clone, Debug, PartialEq)]
pub struct Tank {
    pub low: Vec3,
    pub high: Vec3,
    pub block_low: Vec3,
    pub block_high: Vec3,
    /// If there are any, they take the place of the block.
    pub shapes: Vec<StartShape>,
    pub starts_empty: bool,
    /// The volume of the particles that wait for the taps at the start.
    pub reserve: f32,
    pub taps: Vec<Tap>,
    pub drains: Vec<Region>,
    /// The volume that is really filled at the start, unless it is simply the block's.
    measured: Option<f32>,
    /// 0 leaves it to the count.
    pub radius: f32,
    pub gravity: Vec3,
}

impl Tank {
    pub fn new(tank: [[f32; 3]; 2], block: [[f32; 3]; 2]) -> Self {
        let ([low, high], [block_low, block_high]) = (tank.map(Vec3::from), block.map(Vec3::from));
        Self {
            low,
            high,
            block_low,
            block_high,
            shapes: Vec::new(),
            starts_empty: false,
            reserve: 0.0,
            taps: Vec::new(),
            drains: Vec::new(),
            measured: None,
            radius: 0.0,
            gravity: Vec3::new(0.0, 0.0, -9.8),
        }
    }

    /// Shows its keys as keys of the model's own table.
    pub fn describe(&mut self, v: &mut dyn Visitor) {
        let has_block = self.shapes.is_empty() && !self.starts_empty;
        v.vector(
            key("gravity", "m/s²", "The acceleration due to gravity"),
            &mut self.gravity,
            PLACE,
        );
        for (name, help, corner) in [
            ("tank_low", "The tank's corner with the least x, y and z", &mut self.low),
            ("tank_high", "The tank's corner with the greatest x, y and z", &mut self.high),
        ] {
            v.vector(key(name, "m", help).restarts_and_acts_later(), corner, PLACE);
        }
        for (name, help, corner) in [
            (
                "block_low",
                "The low corner of the block that the particles fill",
                &mut self.block_low,
            ),
            (
                "block_high",
                "The high corner of the block that the particles fill",
                &mut self.block_high,
            ),
        ] {
            v.vector(key(name, "m", help).restarts().shown_if(has_block), corner, PLACE);
        }
        let radius =
            "The radius of particles from a file; 0 picks one at which they would fill the block";
        v.number(
            key("radius", "m", radius).labelled("Particle radius").restarts_and_acts_later(),
            &mut self.radius,
            0.0..=1e6,
        );
        let empty =
            key("starts_empty", "", "Start with an empty tank, ignoring the block and the shapes");
        v.flag(empty.restarts(), &mut self.starts_empty);
        let reserve =
            "The volume set aside for the taps to pour. It uses part of the particle count";
        v.number(
            key("reserve", "m³", reserve).labelled("Tap reserve").restarts(),
            &mut self.reserve,
            0.0..=1e18,
        );
        let shapes = key("shapes", "", "Shapes that the particles start in, in place of the block")
            .labelled("Starting shapes");
        v.list(shapes.restarts(), &mut self.shapes, 0..=MAX_SHAPES);
        let taps = key(
            "taps",
            "",
            "Jets that pour in the `reserve`, and any particles that drains removed",
        );
        v.list(taps, &mut self.taps, 0..=MAX_TAPS);
        let drains =
            key("drains", "", "Regions that remove particles, and return them to the taps");
        v.list(drains, &mut self.drains, 0..=MAX_DRAINS);
    }

    pub fn conflict(&self) -> Option<(&'static str, String)> {
        let thin = |low: Vec3, high: Vec3| (high - low).min_element() < THINNEST;
        if thin(self.low, self.high) {
            Some(("tank_high", format!("must exceed tank_low by {THINNEST} m along every axis")))
        } else if thin(self.block_low, self.block_high) {
            Some(("block_high", format!("must exceed block_low by {THINNEST} m along every axis")))
        } else if self.radius > 0.0 && self.radius < 1e-6 {
            Some(("radius", "must be 0, or at least 0.000001 m".into()))
        } else if self.starts_empty && self.reserve == 0.0 {
            Some((
                "starts_empty",
                "needs a `reserve`: the volume that the taps can pour, in m³".into(),
            ))
        } else {
            let is_outside = |tap: &Tap| tap.position.clamp(self.low, self.high) != tap.position;
            let tap = self.taps.iter().find(|tap| is_outside(tap))?;
            Some((
                "taps",
                format!("has a tap at {}, which is outside the tank; move it inside", tap.position),
            ))
        }
    }

    pub fn conflict_with(&self, layer: &Layer) -> Option<(&'static str, String)> {
        let has_block = self.shapes.is_empty() && !self.starts_empty;
        if layer.file.is_empty() && self.radius > 0.0 {
            Some((
                "model",
                "has a radius, which needs a `file`; without one, resize the block instead".into(),
            ))
        } else if layer.file.is_empty() && has_block && !self.block_fits() {
            Some(("model", "has a block that sticks out of its tank; move a corner".into()))
        } else if !layer.file.is_empty() && self.reserve > 0.0 {
            Some((
                "model",
                "has a reserve, but a `file` gives all of the particles; remove one of the two"
                    .into(),
            ))
        } else {
            too_many(layer)
        }
    }

    pub fn block(&self) -> DVec3 {
        (self.block_high - self.block_low).as_dvec3()
    }

    fn block_fits(&self) -> bool {
        self.block_low.cmpge(self.low).all() && self.block_high.cmple(self.high).all()
    }

    /// Whether all the particles start in the block, and no solid takes up any of it.
    pub fn is_plain_block(&self) -> bool {
        self.shapes.is_empty() && self.reserve == 0.0 && self.measured.is_none()
    }

    /// The volume that particles fill at the start.
    pub fn filled_volume(&self) -> f64 {
        match self.measured {
            _ if self.starts_empty => 0.0,
            Some(measured) => measured.into(),
            None if self.shapes.is_empty() => self.block().element_product(),
            None => self.shapes.iter().map(|shape| shape.region.volume()).sum(),
        }
    }

    /// The volume of all the particles, waiting ones included. It is above 0.
    pub fn volume(&self) -> f64 {
        (self.filled_volume() + f64::from(self.reserve)).max(f64::from(THINNEST).powi(3) / 2.0)
    }

    /// The side of each particle's share of the volume, taken as a cube.
    pub fn spacing(&self, count: usize) -> f64 {
        (self.volume() / count.max(1) as f64).cbrt()
    }

    /// The size of a nearly cubic lattice in the block. Its top layer may not be full.
    pub fn lattice(&self, count: usize) -> [usize; 3] {
        let count = count.max(1);
        let along = (self.block() / self.spacing(count)).round();
        let columns = (along.x as usize).clamp(1, count);
        let rows = (along.y as usize).clamp(1, count / columns);
        [columns, rows, count.div_ceil(columns * rows)]
    }
}

/// The limit that the grid puts on a scene's count.
pub fn too_many(layer: &Layer) -> Option<(&'static str, String)> {
    (layer.particles > MOST_PARTICLES)
        .then(|| ("particles", format!("must be at most {MOST_PARTICLES} in this model")))
}

/// The places of a lattice, a layer at a time from the bottom, in units of its pitch. The
/// particles of a top layer that is not full are scattered over all of it.
pub fn lattice_place([columns, rows, layers]: [usize; 3], count: usize, id: usize) -> Vec3 {
    let area = columns * rows;
    let (layer, mut spot) = (id / area, id % area);
    if layer + 1 == layers {
        let [first, end] = [spot, spot + 1].map(|spot| spot * area / (count - layer * area));
        spot = first + mix_bits(id as u32) as usize % (end - first);
    }
    Vec3::new((spot % columns) as f32, (spot / columns) as f32, layer as f32) + 0.5
}
