//! The CPU reference for the neighbour grid, and the solver that its models share on the CPU.

use super::params::{self as grid, GridModel, Slices};
use crate::gpu::grid::{CROWD_LIMIT, GridLayout, id_of};
use crate::particles::{Particles, Vertex};
use crate::physics::{self, CpuSolver, Progress, Setup, Solver, Step};
use crate::scene::Layer;
use anyhow::Result;
use glam::{Vec3, Vec4};
use rayon::prelude::*;
use std::ops::Range;

/// The particles in a slice for each thread: some milliseconds' work.
const SLICE: usize = 1 << 13;
/// The fewest particles that are worth handing to another thread.
pub const BATCH: usize = 128;

/// Positions with tags, and velocities with crowding.
#[derive(Clone)]
pub struct Bodies {
    pub positions: Vec<Vec4>,
    pub velocities: Vec<Vec4>,
}

/// The index of the sorted particles.
pub struct Cells {
    pub layout: GridLayout,
    starts: Vec<u32>,
}

impl Cells {
    /// Visits the runs of sorted particles that may be within reach of a position.
    #[inline(always)]
    pub fn search(&self, position: Vec3, mut visit: impl FnMut(Range<usize>)) {
        let layout = &self.layout;
        let place = layout.place(position);
        let beside = |place: f32| {
            let (cell, inside) = (place as u32, place - (place as u32) as f32);
            [(cell.wrapping_sub(1), inside), (cell, 0.0), (cell + 1, 1.0 - inside)]
        };
        let sides = beside(place.y);
        for (z, gap_z) in beside(place.z) {
            for (y, gap_y) in sides {
                let room =
                    layout.reach_in_cells * layout.reach_in_cells - gap_y * gap_y - gap_z * gap_z;
                if room <= 0.0 || y >= layout.cells.y || z >= layout.cells.z {
                    continue;
                }
                let half_chord = room.sqrt() * layout.split;
                let first = (place.x - half_chord) as u32;
                let last = ((place.x + half_chord) as u32).min(layout.cells.x - 1);
                let row = &self.starts[layout.row_start(y, z) as usize..];
                let (start, end) = (row[first as usize], row[last as usize + 1]);
                if end - start <= CROWD_LIMIT {
                    visit(start as usize..end as usize);
                }
            }
        }
    }
}

/// A sort copies `state` into `sorted`, and a model's last pass writes `state` anew.
pub struct Grid {
    pub cells: Cells,
    pub state: Bodies,
    pub sorted: Bodies,
    /// Where each sorted particle was in `state`.
    pub origins: Vec<u32>,
    /// What the particles of `state` remember, one after another, and room for what they will.
    pub memory: [Vec<Vec4>; 2],
    /// Where each id is.
    places: Vec<u32>,
    /// The cell of each id.
    homes: Vec<u32>,
    overcrowded: bool,
}

impl Grid {
    /// Only the positions are filled in.
    fn new(layout: GridLayout, particles: &Particles) -> Self {
        let count = particles.len();
        let positions = (0..count).map(|id| grid::position(particles, id)).collect();
        let state = Bodies { positions, velocities: vec![Vec4::ZERO; count] };
        Self {
            cells: Cells { layout, starts: vec![0; layout.table_len()] },
            sorted: state.clone(),
            state,
            origins: vec![0; count],
            memory: Default::default(),
            places: (0..count as u32).collect(),
            homes: vec![0; count],
            overcrowded: false,
        }
    }

    /// A counting sort. Cells fill from their ends, highest id first, so each is ordered by id.
    fn sort(&mut self) {
        let Self { cells: Cells { layout, starts }, state, sorted, origins, places, homes, .. } =
            self;
        (&mut *homes, &*places).into_par_iter().with_min_len(16 * BATCH).for_each(
            |(home, &place)| {
                *home = layout.cell(state.positions[place as usize].truncate());
            },
        );
        starts.fill(0);
        for &home in &*homes {
            starts[home as usize] += 1;
        }
        let mut sum = 0;
        for end in &mut *starts {
            sum += *end;
            *end = sum;
        }
        for (place, &home) in places.iter_mut().zip(&*homes).rev() {
            let start = &mut starts[home as usize];
            *start -= 1;
            origins[*start as usize] = std::mem::replace(place, *start);
        }
        let crowd = |&home: &u32| starts[(home + layout.cells.w) as usize] - starts[home as usize];
        self.overcrowded |= homes.iter().any(|home| crowd(home) > CROWD_LIMIT);
        let moves = (&mut sorted.positions, &mut sorted.velocities, &*origins).into_par_iter();
        moves.with_min_len(16 * BATCH).for_each(|(position, velocity, &origin)| {
            (*position, *velocity) =
                (state.positions[origin as usize], state.velocities[origin as usize]);
        });
    }
}

impl Bodies {
    /// Replaces a slice's particles with what `next` makes of each index.
    pub fn renew(&mut self, slice: Range<usize>, next: impl Fn(usize) -> (Vec4, Vec4) + Sync) {
        let bodies =
            (&mut self.positions[slice.clone()], &mut self.velocities[slice.clone()], slice);
        bodies.into_par_iter().with_min_len(BATCH).for_each(|(position, velocity, index)| {
            (*position, *velocity) = next(index);
        });
    }
}

/// Stops a particle at a box, taking away its speed into the wall. NaN passes through, to be seen.
#[inline]
pub fn confine(low: Vec3, high: Vec3, position: Vec3, velocity: Vec3) -> (Vec3, Vec3) {
    let (under, over) = (position.cmplt(low), position.cmpgt(high));
    let outward = (under & velocity.cmplt(Vec3::ZERO)) | (over & velocity.cmpgt(Vec3::ZERO));
    let position = Vec3::select(over, high, Vec3::select(under, low, position));
    (position, Vec3::select(outward, Vec3::ZERO, velocity))
}

/// Who finds whom within reach: a row of bits for each particle, in whole words.
pub fn neighbours(layout: GridLayout, particles: &Particles) -> Vec<u32> {
    let mut grid = Grid::new(layout, particles);
    grid.sort();
    let words = particles.len().div_ceil(32);
    let mut matrix = vec![0; particles.len() * words];
    for (bits, position) in matrix.chunks_mut(words).zip(&particles.position) {
        let position = Vec3::from(*position);
        grid.cells.search(position, |run| {
            for &other in &grid.sorted.positions[run] {
                if position.distance_squared(other.truncate()) < layout.reach * layout.reach {
                    bits[id_of(other) / 32] ^= 1 << (id_of(other) % 32);
                }
            }
        });
    }
    matrix
}

/// A model's own passes, which follow the sort.
pub trait Reference: GridModel {
    const PASSES: usize;

    fn pass(&self, pass: usize, slice: Range<usize>, grid: &mut Grid, step: &Step);
}

pub struct OnGrid<T> {
    reference: T,
    grid: Grid,
    slices: Slices,
    is_sorted: bool,
    top_speed: f32,
    is_in_order: bool,
    /// By id.
    tints: Vec<[u8; 4]>,
}

impl<T: Reference> OnGrid<T> {
    pub fn new(layer: &Layer, particles: &Particles) -> Result<Self> {
        let (reference, layout) = grid::admit::<T>(layer, particles)?;
        let (mut grid, ids) = (Grid::new(layout, particles), 0..particles.len());
        grid.state.velocities = ids.clone().map(|id| grid::velocity::<T>(particles, id)).collect();
        grid.memory = [(); 2].map(|()| bytemuck::zeroed_vec(ids.len() * T::SLOTS));
        grid.memory[0].par_chunks_mut(T::SLOTS.max(1)).enumerate().for_each(|(id, memory)| {
            for (slot, known) in memory.iter_mut().enumerate() {
                *known = grid::memory::<T>(particles, id, slot);
            }
        });
        Ok(Self {
            reference,
            grid,
            slices: Slices::new(ids.len(), T::PASSES, SLICE * rayon::current_num_threads()),
            is_sorted: false,
            top_speed: grid::top_speed(&layout, layer),
            is_in_order: false,
            tints: ids.map(|id| physics::tint(particles, id)).collect(),
        })
    }

    #[cfg(test)]
    pub fn in_slices_of(mut self, size: usize) -> Self {
        self.slices.size = size;
        self
    }
}

impl<T: Reference> Solver for OnGrid<T> {
    fn work(&mut self, step: &Step) -> Result<Progress> {
        loop {
            if self.is_sorted {
                let (pass, slice) = self.slices.advance();
                self.reference.pass(pass, slice, &mut self.grid, step);
                if self.slices.is_between_steps() {
                    self.grid.memory.swap(0, 1);
                    self.is_sorted = false;
                    return Ok(Progress::Done);
                }
            } else {
                self.grid.sort();
                self.is_sorted = true;
            }
            if self.slices.pauses() {
                return Ok(Progress::Partway);
            }
        }
    }

    fn update_settings(&mut self, Setup { layer, .. }: &Setup) -> Result<bool> {
        let layout = &self.grid.cells.layout;
        let Some(reference) = grid::updated(layer, self.tints.len(), layout) else {
            return Ok(false);
        };
        (self.reference, self.top_speed) = (reference, grid::top_speed(layout, layer));
        Ok(true)
    }

    fn read(&mut self, range: Range<usize>) -> Result<Particles> {
        let Grid { state, memory, places, .. } = &self.grid;
        let mut particles = Particles::default();
        grid::reserve::<T>(&mut particles, range.len());
        for place in places[range].iter().map(|&place| place as usize) {
            let memory = &memory[0][place * T::SLOTS..][..T::SLOTS];
            grid::push(&mut particles, state.positions[place], state.velocities[place], memory);
        }
        Ok(particles)
    }

    fn publish_in_order(&mut self, in_order: bool) {
        self.is_in_order = in_order;
    }

    fn is_sound(&mut self) -> Result<bool> {
        let Bodies { positions, velocities } = &self.grid.state;
        let top = self.top_speed * self.top_speed;
        Ok(!self.grid.overcrowded
            && positions.iter().all(|position| position.is_finite())
            && velocities.iter().all(|velocity| velocity.truncate().length_squared() <= top))
    }
}

impl<T: Reference> CpuSolver for OnGrid<T> {
    fn publish(&mut self, vertices: &mut [Vertex]) {
        let (Bodies { positions, velocities }, [low, high]) = (&self.grid.state, T::LEVELS);
        vertices.par_iter_mut().enumerate().with_min_len(16 * BATCH).for_each(|(index, vertex)| {
            let place = if self.is_in_order { self.grid.places[index] as usize } else { index };
            let (position, velocity) = (positions[place], velocities[place]);
            *vertex = Vertex {
                position: position.truncate().into(),
                level: ((velocity.w - low) / (high - low)).clamp(0.0, 1.0),
                velocity: velocity.truncate().into(),
                tint: self.tints[id_of(position)],
            };
        });
    }
}
