//! The parameters of the kernels in `kernels/models/water`.

use super::settings::Water;
use crate::physics::Step;
use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec3};

/// A cell's side in particle spacings, which puts eight particles in a cell.
const CELL_SPACINGS: f32 = 2.0;
/// The most cells in a grid. A tank that would need more gets larger ones.
const MOST_CELLS: f32 = (1 << 28) as f32;
/// The most cells for each particle, beyond [`FREE_CELLS`], under the same rule.
const MOST_CELLS_EACH: f32 = 16.0;
const FREE_CELLS: f32 = 50_000.0;
/// The seconds in which foam fades to 1/e.
const FOAM_LIFE: f32 = 0.7;
/// The foam that a slip of 1 m/s makes in a second.
const FOAM_RATE: f32 = 8.0;

/// The kernels' `Grid`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Grid {
    /// With a layer of cells around the tank.
    pub size: UVec3,
    pub cells: u32,
    origin: Vec3,
    pub side: f32,
    cell: Vec3,
    share: f32,
    aspect: Vec3,
    open: f32,
}

impl Grid {
    /// Whole cells span the tank, so they are only nearly cubes.
    pub fn new(water: &Water, count: usize, spacing: f32) -> Self {
        let tank = &water.tank;
        let most = (FREE_CELLS + MOST_CELLS_EACH * count as f32).min(MOST_CELLS);
        let inside = |side: f32| ((tank.high - tank.low) / side).round().max(Vec3::ONE);
        let mut side = (CELL_SPACINGS * spacing).max(f32::MIN_POSITIVE);
        while (inside(side) + 2.0).element_product() > most {
            side *= 1.05;
        }
        let (size, cell) = (inside(side).as_uvec3() + 2, (tank.high - tank.low) / inside(side));
        let side = cell.as_dvec3().element_product().cbrt() as f32;
        Self {
            size,
            cells: size.element_product(),
            origin: tank.low - cell,
            side,
            cell,
            share: (spacing / side).powi(3),
            aspect: (side / cell).powf(2.0),
            open: f32::from(tank.gravity.z < 0.0),
        }
    }
}

/// The kernels' `Substep`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Substep {
    gravity: Vec3,
    pub dt: f32,
    time: f32,
    pub flip: f32,
    foam_gain: f32,
    foam_kept: f32,
}

impl Substep {
    /// For a `part` of a step that is split in `parts`.
    pub fn new(water: &Water, part: &Step, parts: u32) -> Self {
        Self {
            gravity: water.tank.gravity,
            dt: part.dt,
            time: part.time as f32,
            flip: water.flip.powf(1.0 / parts as f32),
            foam_gain: water.foam * FOAM_RATE * part.dt,
            foam_kept: (-part.dt / FOAM_LIFE).exp(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn the_parameters_have_the_kernels_layouts() {
        let layouts = [
            layout!(Grid = "Grid" { size + cells: "size", origin + side, cell + share, aspect + open }),
            layout!(Substep = "Substep" { gravity + dt, time, flip, foam_gain, foam_kept }),
        ];
        check(&sources!("models/water/grid"), &[], &layouts).unwrap();
    }
}
