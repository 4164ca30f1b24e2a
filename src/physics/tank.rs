//! The box that holds water or grains, and the block in which they start.

use crate::random::mix_bits;
use crate::scene::Layer;
use crate::scene::schema::{Visitor, key};
use glam::{DVec3, Vec3};
use std::ops::RangeInclusive;

/// The most particles on a grid: an id must fit in the bits of a tag.
const MOST_PARTICLES: u64 = 400_000_000;
const PLACE: RangeInclusive<f32> = -1e6..=1e6;
const THINNEST: f32 = 1e-4;

#[derive(Clone, Debug, PartialEq)]
pub struct Tank {
    pub low: Vec3,
    pub high: Vec3,
    pub block_low: Vec3,
    pub block_high: Vec3,
    /// 0 leaves it to the count.
    pub radius: f32,
    pub gravity: Vec3,
}

impl Tank {
    pub fn new(tank: [[f32; 3]; 2], block: [[f32; 3]; 2]) -> Self {
        let ([low, high], [block_low, block_high]) = (tank.map(Vec3::from), block.map(Vec3::from));
        Self { low, high, block_low, block_high, radius: 0.0, gravity: Vec3::new(0.0, 0.0, -9.8) }
    }

    /// Shows its keys as keys of the model's own table.
    pub fn describe(&mut self, v: &mut dyn Visitor) {
        v.vector(key("gravity", "m/s²", "The acceleration of a fall"), &mut self.gravity, PLACE);
        for (name, help, corner) in [
            ("tank_low", "The tank's corner with the least x, y and z", &mut self.low),
            ("tank_high", "Its opposite corner", &mut self.high),
        ] {
            v.vector(key(name, "m", help).restarts_and_acts_later(), corner, PLACE);
        }
        for (name, help, corner) in [
            (
                "block_low",
                "The low corner of the block that the particles fill",
                &mut self.block_low,
            ),
            ("block_high", "Its opposite corner", &mut self.block_high),
        ] {
            v.vector(key(name, "m", help).restarts(), corner, PLACE);
        }
        let radius = "The size of a file's particles; at 0, so many of them would fill the block";
        v.number(key("radius", "m", radius).restarts_and_acts_later(), &mut self.radius, 0.0..=1e6);
    }

    pub fn conflict(&self) -> Option<(&'static str, String)> {
        let thin = |low: Vec3, high: Vec3| (high - low).min_element() < THINNEST;
        if thin(self.low, self.high) {
            Some(("tank_high", format!("must exceed tank_low by {THINNEST} m along every axis")))
        } else if thin(self.block_low, self.block_high) {
            Some(("block_high", format!("must exceed block_low by {THINNEST} m along every axis")))
        } else if self.radius > 0.0 && self.radius < 1e-6 {
            Some(("radius", "must be 0, or at least 0.000001 m".into()))
        } else {
            None
        }
    }

    pub fn conflict_with(&self, layer: &Layer) -> Option<(&'static str, String)> {
        let sticks_out = self.block_low.cmplt(self.low) | self.block_high.cmpgt(self.high);
        if layer.file.is_empty() && self.radius > 0.0 {
            Some(("model", "has a radius, which needs a `file`; size the block instead".into()))
        } else if layer.file.is_empty() && sticks_out.any() {
            Some(("model", "has a block that sticks out of its tank; move a corner".into()))
        } else {
            too_many(layer)
        }
    }

    pub fn block(&self) -> DVec3 {
        (self.block_high - self.block_low).as_dvec3()
    }

    /// The side of each particle's share of the block, taken as a cube.
    pub fn spacing(&self, count: usize) -> f64 {
        (self.block().element_product() / count.max(1) as f64).cbrt()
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
