//! The CPU reference for the neighbour grid, and the solver that its models share on the CPU.

use super::material::{self, Material};
use super::params::{self as grid, GridModel, Slices};
use crate::gpu::grid::{CROWD_LIMIT, GridLayout, id_of};
use crate::particles::{Particles, Vertex, WAITING};
use crate::physics::surroundings::{Solids, Surroundings};
use crate::physics::tank::{Births, Drains};
use crate::physics::{self, CpuSolver, Facts, Progress, Setup, Solver, Step};
use crate::random::{mix_bits, unit_interval};
use crate::ranges::overlap;
use crate::scene::gauge::Gauge;
use anyhow::Result;
use glam::{Vec3, Vec3A, Vec4, Vec4Swizzles};
use rayon::prelude::*;
use std::ops::Range;

/// The particles in a slice for each thread: some milliseconds' work.
const SLICE: usize = 1 << 13;
/// The fewest particles that are worth handing to another thread.
pub const BATCH: usize = 128;
/// As in `kernels/physics/pool.cl`.
const JET_SCATTER: f32 = 0.2;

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
    /// With the solids as they are in the step that is under way.
    pub surroundings: Surroundings,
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
            surroundings: Surroundings::default(),
            places: (0..count as u32).collect(),
            homes: vec![0; count],
            overcrowded: false,
        }
    }

    /// A counting sort. Cells fill from their ends, highest id first, so each is ordered by id.
    /// The particles that wait for a tap go to the spare cell at the end of the table.
    fn sort(&mut self) {
        let Self { cells: Cells { layout, starts }, state, sorted, origins, places, homes, .. } =
            self;
        let pool = starts.len() as u32 - 1;
        (&mut *homes, &*places).into_par_iter().with_min_len(16 * BATCH).for_each(
            |(home, &place)| {
                let position = state.positions[place as usize];
                *home = if is_waiting(position) { pool } else { layout.cell(position.truncate()) };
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
        self.overcrowded |= homes.iter().any(|home| *home != pool && crowd(home) > CROWD_LIMIT);
        let moves = (&mut sorted.positions, &mut sorted.velocities, &*origins).into_par_iter();
        moves.with_min_len(16 * BATCH).for_each(|(position, velocity, &origin)| {
            (*position, *velocity) =
                (state.positions[origin as usize], state.velocities[origin as usize]);
        });
    }

    /// How many of the sorted particles are in the scene. They come first.
    fn present(&self) -> usize {
        self.cells.starts[self.cells.starts.len() - 1] as usize
    }

    /// The end of a step, as in `kernels/physics/pool.cl`.
    fn pour_and_drain<T: GridModel>(&mut self, material: &Material, step: &Step) {
        let (present, Self { cells, state, sorted, memory, surroundings, .. }) =
            (self.present(), self);
        state.positions[present..].copy_from_slice(&sorted.positions[present..]);
        state.velocities[present..].fill(Vec4::ZERO);
        let (births, room) =
            (Births::new(&material.tank.taps, step, material.jet_spacing), material.room);
        for (index, place) in (0..births.count()).zip(present..state.positions.len()) {
            let (position, velocity) = births.birth(index);
            let scatter = unit_interval(mix_bits(id_of(state.positions[place]) as u32)) - 0.5;
            let velocity = velocity * (1.0 + JET_SCATTER * scatter);
            let to_walls = (position - material.tank.low).min(material.tank.high - position);
            let mut is_blocked = to_walls.min_element() < room.x
                || surroundings.solids.distance_after(position, step.dt) < room.x;
            cells.search(position, |run| {
                is_blocked |=
                    state.positions[run].iter().any(|it| it.xyz().distance(position) < room.y);
            });
            if !is_blocked {
                state.positions[place] = position.extend(state.positions[place].w);
                state.velocities[place] = velocity.extend(T::FRESH);
                memory[0][place * T::SLOTS..][..T::SLOTS].fill(Vec4::ZERO);
            }
        }
        if !material.tank.drains.is_empty() {
            let drains = Drains::new(&material.tank.drains);
            for (position, velocity) in state.positions.iter_mut().zip(&mut state.velocities) {
                if drains.contain(position.xyz()) {
                    (*position, *velocity) = (Vec3::from(WAITING).extend(position.w), Vec4::ZERO);
                }
            }
        }
    }

    /// The particles that have these ids.
    fn read<T: GridModel>(&self, ids: impl ExactSizeIterator<Item = usize>) -> Particles {
        let (Self { state, memory, places, .. }, mut particles) = (self, Particles::default());
        grid::reserve::<T>(&mut particles, ids.len());
        for place in ids.map(|id| places[id] as usize) {
            if is_waiting(state.positions[place]) {
                grid::push_waiting::<T>(&mut particles);
            } else {
                let memory = &memory[0][place * T::SLOTS..][..T::SLOTS];
                grid::push(&mut particles, state.positions[place], state.velocities[place], memory);
            }
        }
        particles
    }
}

#[inline]
fn is_waiting(position: Vec4) -> bool {
    position.x == WAITING[0]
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

#[inline]
pub fn at_most(vector: Vec3A, limit: f32) -> Vec3A {
    let length_squared = vector.length_squared();
    if length_squared > limit * limit { vector * (limit / length_squared.sqrt()) } else { vector }
}

/// Moves a particle for a step, as `fly` in `kernels/physics/grid.cl` does.
#[inline]
pub fn fly(
    solids: &Solids,
    (least_leeway, core, speed_limit): (f32, f32, f32),
    dt: f32,
    position: Vec3,
    velocity: Vec3,
) -> (Vec3, Vec3) {
    let limited = |velocity: Vec3| Vec3::from(at_most(velocity.into(), speed_limit));
    let velocity = limited(velocity);
    if !solids.is_empty() && velocity.length() * dt + core > least_leeway {
        let (position, velocity) = solids.move_among(position, velocity, core, dt);
        return (position, limited(velocity));
    }
    (position + velocity * dt, velocity)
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
    material: Option<Material>,
    was_limited: bool,
    grid: Grid,
    slices: Slices,
    is_sorted: bool,
    top_speed: f32,
    is_in_order: bool,
    /// By id.
    tints: Vec<[u8; 4]>,
}

impl<T: Reference> OnGrid<T> {
    pub fn new(Setup { layer, surroundings }: &Setup, particles: &Particles) -> Result<Self> {
        surroundings.check_without_opencl()?;
        let (reference, layout) = grid::admit::<T>(layer, particles)?;
        let (mut grid, ids) = (Grid::new(layout, particles), 0..particles.len());
        grid.surroundings = surroundings.clone();
        grid.state.velocities = ids.clone().map(|id| grid::velocity::<T>(particles, id)).collect();
        grid.memory = [(); 2].map(|()| bytemuck::zeroed_vec(ids.len() * T::SLOTS));
        grid.memory[0].par_chunks_mut(T::SLOTS.max(1)).enumerate().for_each(|(id, memory)| {
            for (slot, known) in memory.iter_mut().enumerate() {
                *known = grid::memory::<T>(particles, id, slot);
            }
        });
        Ok(Self {
            reference,
            material: T::material(layer, ids.len()),
            was_limited: false,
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
                let slice = overlap(&slice, &(0..self.grid.present()));
                self.reference.pass(pass, slice, &mut self.grid, step);
                if self.slices.is_between_steps() {
                    self.grid.memory.swap(0, 1);
                    self.material.iter().for_each(|it| self.grid.pour_and_drain::<T>(it, step));
                    self.is_sorted = false;
                    return Ok(Progress::Done);
                }
            } else {
                self.grid.sort();
                self.grid.surroundings.solids = self.grid.surroundings.solids.during(step);
                self.is_sorted = true;
            }
            if self.slices.pauses() {
                return Ok(Progress::Partway);
            }
        }
    }

    fn update_settings(&mut self, Setup { layer, surroundings }: &Setup) -> Result<bool> {
        surroundings.check_without_opencl()?;
        let layout = &self.grid.cells.layout;
        let Some(reference) = grid::updated(layer, self.tints.len(), layout) else {
            return Ok(false);
        };
        (self.reference, self.top_speed) = (reference, grid::top_speed(layout, layer));
        (self.material, self.was_limited) = (T::material(layer, self.tints.len()), false);
        self.grid.surroundings = surroundings.clone();
        Ok(true)
    }

    fn read(&mut self, range: Range<usize>) -> Result<Particles> {
        let mut particles = self.grid.read::<T>(range);
        self.material.iter().for_each(|it| it.add_attributes(&self.reference, &mut particles));
        Ok(particles)
    }

    fn read_gauges(&mut self, gauges: &[Gauge]) -> Result<Option<Vec<f64>>> {
        let Some(material) = &self.material else { return Ok(None) };
        let read = |gauge| {
            let ((axis, radius), positions) =
                (material.column(gauge), self.grid.state.positions.iter());
            let within = positions.filter(|it| it.xy().distance_squared(axis) < radius * radius);
            let mut ids: Vec<_> = within.map(|&position| id_of(position)).collect();
            ids.sort_unstable();
            material.reading(&self.reference, gauge, &self.grid.read::<T>(ids.into_iter()))
        };
        Ok(Some(gauges.iter().map(read).collect()))
    }

    fn facts(&self) -> Facts {
        material::facts(self.was_limited)
    }

    fn publish_in_order(&mut self, in_order: bool) {
        self.is_in_order = in_order;
    }

    fn is_sound(&mut self) -> Result<bool> {
        let Bodies { positions, velocities } = &self.grid.state;
        let (top, limited) =
            (self.top_speed * self.top_speed, material::limited_speed(self.material.as_ref()));
        self.was_limited |=
            velocities.iter().any(|it| it.xyz().length_squared() > limited * limited);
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
            if is_waiting(position) {
                *vertex = Vertex { level: -1.0, tint: [255, 255, 255, 0], ..Vertex::default() };
                return;
            }
            *vertex = Vertex {
                position: position.truncate().into(),
                level: ((velocity.w - low) / (high - low)).clamp(0.0, 1.0),
                velocity: velocity.truncate().into(),
                tint: self.tints[id_of(position)],
            };
        });
    }
}
