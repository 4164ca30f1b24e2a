//! How a space is cut into cells, and how a position carries its particle's id.

use bytemuck::{Pod, Zeroable};
use glam::{UVec3, UVec4, Vec3, Vec4};
use std::ops::Range;

/// A particle's tag is the float whose bits are this plus its id. So it is an ordinary number
/// from 2 up, which grows with the id and travels with the position.
pub const FIRST_TAG: u32 = 0x4000_0000;
/// The most particles in one row of a search. More than this counts as a blow-up.
pub const CROWD_LIMIT: u32 = 4096;
/// Cells are this much larger than the reach, which covers the rounding of a place.
const MARGIN: f32 = 1.002;
/// The most cells along an axis at which that margin is enough.
const MOST_CELLS: f32 = 4096.0;
const CELLS_PER_PARTICLE: usize = 10;

/// `Grid` in `kernels/gpu/grid.cl` has the same layout, and explains the fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct GridLayout {
    pub low: Vec4,
    pub high: Vec4,
    pub scale: Vec4,
    pub cells: UVec4,
    pub reach: f32,
    pub reach_in_cells: f32,
    pub split: f32,
    pub fold_bits: u32,
}

impl GridLayout {
    /// The finest grid whose table is in proportion to the count. A space that has too many cells
    /// is folded, and where even that fails, its cells grow.
    ///
    /// Particles closer than `reach` are neighbours. `split` is the number of cells that a reach is
    /// cut into along x: more fit a search better, in a larger table.
    pub fn new(space: Range<Vec3>, reach: f32, split: u32, count: usize) -> Self {
        let budget = (CELLS_PER_PARTICLE * count).clamp(1 << 12, 1 << 29);
        let (size, wide_reach) = (space.end - space.start, MARGIN * reach);
        let mut side = wide_reach.max(size.max_element() / MOST_CELLS);
        loop {
            let scale = Vec3::new(split as f32, 1.0, 1.0) / side;
            let cells = (size * scale).ceil().as_uvec3().max(UVec3::ONE);
            let layers = budget / (cells.x as usize * cells.y as usize);
            // Under four layers to a fold, the three layers of a search could overlap.
            if layers >= cells.z as usize || layers > 4 {
                return Self {
                    low: space.start.extend(0.0),
                    high: space.end.extend(0.0),
                    scale: scale.extend(0.0),
                    cells: cells.extend(2 * split + 2),
                    reach,
                    reach_in_cells: wide_reach / side,
                    split: split as f32,
                    fold_bits: if layers >= cells.z as usize { 16 } else { (layers - 1).ilog2() },
                };
            }
            side *= 1.1;
        }
    }

    /// The length of the table of cells, with room for a search to run past the last.
    pub fn table_len(&self) -> usize {
        let layers = self.cells.z.min((1 << self.fold_bits) + 1);
        (layers * self.cells.x * self.cells.y + self.cells.w) as usize
    }

    /// A position in units of cells. Whatever is outside the grid, NaN too, is in a border cell.
    #[inline]
    pub fn place(&self, position: Vec3) -> Vec3 {
        let place = (position - self.low.truncate()) * self.scale.truncate();
        let inside = Vec3::select(place.cmpgt(Vec3::ZERO), place, Vec3::ZERO);
        inside.min(self.cells.truncate().as_vec3() - 0.5)
    }

    /// The index of the first cell of a row along x.
    #[inline]
    pub fn row_start(&self, y: u32, z: u32) -> u32 {
        let area = self.cells.x * self.cells.y;
        let layer = z & ((1 << self.fold_bits) - 1);
        let turn = (z >> self.fold_bits).wrapping_mul(0x9e37_79b9);
        layer * area + ((u64::from(turn) * u64::from(area)) >> 32) as u32 + y * self.cells.x
    }

    #[inline]
    pub fn cell(&self, position: Vec3) -> u32 {
        let at = self.place(position).as_uvec3();
        self.row_start(at.y, at.z) + at.x
    }
}

/// A position with its particle's tag.
pub fn tagged(position: Vec3, id: usize) -> Vec4 {
    position.extend(f32::from_bits(FIRST_TAG + id as u32))
}

#[inline]
pub fn id_of(position: Vec4) -> usize {
    (position.w.to_bits() - FIRST_TAG) as usize
}
