//! The host's side of `kernels/models/water/particles.cl`.

use super::params::{Grid, Substep};
use super::pool::Pool;
use super::projection::Projection;
use crate::gpu::grid::{Bodies, FIRST_TAG, tagged};
use crate::gpu::{Buffer, Gpu, sources};
use crate::particles::{Attribute, CHUNK, Particles, Values};
use crate::physics::surroundings::{self, Surroundings, SurroundingsBuffers};
use crate::physics::tank::{self, Births, Drains};
use crate::physics::{self, Pointer, Step, gauges, scene_code};
use crate::ranges::pieces;
use crate::scene::gauge::Gauge;
use anyhow::Result;
use glam::{Vec2, Vec3, Vec4};
use ocl_share::{Arg, Kernel, Program};
use std::ops::Range;

/// The most parts into which a violent step is split.
pub const MOST_SUBSTEPS: usize = 8;
/// The density of water, in kg/m³.
const DENSITY: f32 = 1000.0;
/// A particle's `extra` values: its foam, its pressure and the fullness around it.
const EXTRAS: usize = 3;

/// The scene's solids and forces, and the kernels that depend on them.
pub struct Kernels {
    surroundings: SurroundingsBuffers,
    program: Program,
    find_solids: Kernel,
    count_fast: Kernel,
    accelerate: Kernel,
    advect: Kernel,
    publish: Kernel,
    collect: Kernel,
}

impl Kernels {
    pub fn new(gpu: &Gpu, surroundings: &Surroundings) -> Result<Self> {
        let files = [
            &sources!("gpu/vertex", "gpu/random", "physics/pointer")[..],
            &surroundings::SOURCES,
            &tank::SOURCES,
            &sources!("models/water/grid", "models/water/particles"),
        ];
        let own = [("FIRST_TAG", FIRST_TAG as usize), ("MOST_SUBSTEPS", MOST_SUBSTEPS)];
        let defines = [&own[..], &surroundings.defines()].concat();
        let program = gpu
            .program_with(&files.concat(), &defines, &surroundings.code())
            .map_err(|error| scene_code::explain(&surroundings.functions, error))?;
        let solids = surroundings.solids.clone().slippery();
        Ok(Self {
            surroundings: Surroundings { solids, ..surroundings.clone() }.upload(gpu)?,
            find_solids: program.kernel("water_find_solids")?,
            count_fast: program.kernel("water_count_fast")?,
            accelerate: program.kernel("water_accelerate")?,
            advect: program.kernel("water_move")?,
            publish: program.kernel("water_publish")?,
            collect: program.kernel("water_collect")?,
            program,
        })
    }
}

/// Water's particles on a device, in the order of the cells that they were last in.
pub struct WaterParticles {
    gpu: Gpu,
    pub count: u32,
    pub kernels: Kernels,
    pub bodies: Bodies,
    /// What a substep writes.
    next: Bodies,
    readings: Buffer<Vec2>,
    /// By id. It is empty if the particles have no colours.
    tints: Buffer<[u8; 4]>,
    fast_counts: Buffer<u32>,
    /// Made when a tap first runs.
    pool: Option<Pool>,
}

impl WaterParticles {
    pub fn new(gpu: &Gpu, kernels: Kernels, start: &Particles) -> Result<Self> {
        let count = start.len();
        let drops = Self {
            gpu: gpu.clone(),
            count: count.try_into()?,
            kernels,
            bodies: Bodies::zeroed(gpu, count)?,
            next: Bodies::zeroed(gpu, count)?,
            readings: Buffer::zeroed(gpu, count)?,
            tints: Buffer::zeroed(gpu, start.color.len())?,
            fast_counts: Buffer::zeroed(gpu, MOST_SUBSTEPS + 1)?,
            pool: None,
        };
        let extras = |id: usize| match start.extra_width() {
            EXTRAS => Vec3::from_slice(&start.extra[EXTRAS * id..]),
            _ => Vec3::Z,
        };
        let velocity = |id: usize| start.velocity.get(id).map_or(Vec3::ZERO, |&it| it.into());
        drops.bodies.positions.fill(gpu, |id| tagged(start.position[id].into(), id))?;
        drops.bodies.velocities.fill(gpu, |id| velocity(id).extend(extras(id).x))?;
        drops.readings.fill(gpu, |id| Vec2::new(extras(id).y, extras(id).z))?;
        drops.tints.fill(gpu, |id| physics::tint(start, id))?;
        Ok(drops)
    }

    /// Shows the grid where the solids are at the start of a substep.
    pub fn find_solids(&self, projection: &Projection, substep: &Step) -> Result<()> {
        let surroundings = &self.kernels.surroundings;
        surroundings.place_solids(substep)?;
        let results = [projection.nodes.argument(), projection.solid_flows.argument()];
        let arguments =
            [&[Arg::value(&substep.dt)][..], &surroundings.arguments(), &results].concat();
        projection.run(&self.kernels.find_solids, &arguments)?;
        projection.open()
    }

    /// The substeps that all but the fastest hundredth of the particles need for a step, or `None`
    /// if any velocity is not finite. It waits for the device.
    pub fn substeps(&self, grid: &Grid, dt: f32) -> Result<Option<u32>> {
        let Self { gpu, count, fast_counts, .. } = self;
        let values = [Arg::value(count), Arg::value(grid), Arg::value(&dt)];
        let arguments = [&values[..], &self.bodies.arguments(), &[fast_counts.argument()]].concat();
        gpu.clear(fast_counts.bytes())?;
        gpu.run(&self.kernels.count_fast, *count as usize, &arguments)?;
        let counts = fast_counts.read(gpu, 0..MOST_SUBSTEPS + 1)?;
        let is_enough =
            |&parts: &usize| counts[parts..MOST_SUBSTEPS].iter().sum::<u32>() <= count / 100;
        let parts = (1..MOST_SUBSTEPS).find(is_enough).unwrap_or(MOST_SUBSTEPS);
        Ok((counts[MOST_SUBSTEPS] == 0).then_some(parts as u32))
    }

    pub fn accelerate(
        &self,
        projection: &Projection,
        substep: &Substep,
        pointer: &Pointer,
    ) -> Result<()> {
        let arguments = [
            &[
                Arg::value(&self.count),
                Arg::value(&projection.grid),
                Arg::value(substep),
                Arg::value(pointer),
            ][..],
            &self.kernels.surroundings.arguments(),
            &self.bodies.arguments(),
            &[projection.counts.argument(), projection.tickets.argument()],
        ];
        self.gpu.run(&self.kernels.accelerate, self.count as usize, &arguments.concat())
    }

    /// Moves some of the particles with the grid. The last slice ends the substep.
    pub fn advect(
        &mut self,
        slice: Range<usize>,
        projection: &Projection,
        substep: &Substep,
        drains: &Drains,
    ) -> Result<()> {
        let (first, end) = (slice.start as u32, slice.end as u32);
        let Projection { grid, order, faces, centres, nodes, .. } = projection;
        let arguments = [
            &[
                Arg::value(&first),
                Arg::value(&end),
                Arg::value(grid),
                Arg::value(substep),
                Arg::value(drains),
            ][..],
            &self.kernels.surroundings.arguments(),
            &[order.argument(), faces.argument(), centres.argument(), nodes.argument()],
            &self.bodies.arguments(),
            &self.next.arguments(),
            &[self.readings.argument()],
        ];
        self.gpu.run(&self.kernels.advect, slice.len(), &arguments.concat())?;
        if end == self.count {
            std::mem::swap(&mut self.bodies, &mut self.next);
        }
        Ok(())
    }

    pub fn pour(&mut self, births: &Births) -> Result<()> {
        if births.count() == 0 {
            return Ok(());
        }
        let new = || Pool::new(&self.gpu, &self.kernels.program, self.count as usize);
        let pool = self.pool.take().map_or_else(new, Ok)?;
        self.pool.insert(pool).pour(births, &self.bodies)
    }

    pub fn read_gauges(&self, gauges: &[Gauge], spacing: f32) -> Result<Vec<f64>> {
        // The pressure under one spacing of water on Earth.
        let scale = 9.8 * DENSITY * spacing;
        let readings =
            gauges::Readings { buffer: self.readings.bytes(), stride: 2, lane: 0, scale };
        gauges::read(&self.gpu, gauges, spacing, &self.bodies.positions, readings)
    }

    pub fn publish(&self, in_order: bool, vertices: &ocl::Buffer<u8>) -> Result<()> {
        let numbers = [self.count, (self.tints.len() > 0).into(), in_order.into()];
        let arguments = [
            &numbers.each_ref().map(Arg::value)[..],
            &self.bodies.arguments(),
            &[self.tints.argument(), Arg::buffer(vertices)],
        ];
        self.gpu.run(&self.kernels.publish, self.count as usize, &arguments.concat())
    }

    pub fn read(&self, range: Range<usize>, radius: f32) -> Result<Particles> {
        let (gpu, mut particles) = (&self.gpu, Particles::default());
        let records = Buffer::<[Vec4; 3]>::zeroed(gpu, range.len().min(CHUNK))?;
        for piece in pieces(range, CHUNK) {
            let numbers = [self.count, piece.start as u32, piece.end as u32];
            let arguments = [
                &numbers.each_ref().map(Arg::value)[..],
                &self.bodies.arguments(),
                &[self.readings.argument(), records.argument()],
            ];
            gpu.run(&self.kernels.collect, self.count as usize, &arguments.concat())?;
            for [position, velocity, readings] in records.read(gpu, 0..piece.len())? {
                particles.position.push(position.truncate().into());
                particles.velocity.push(velocity.truncate().into());
                particles.extra.extend([velocity.w, readings.x, readings.y]);
            }
        }
        let column = |name: &str, value: &dyn Fn(&[f32]) -> f32| Attribute {
            name: name.into(),
            values: Values::F32(particles.extra.chunks(EXTRAS).map(value).collect()),
        };
        particles.attributes = vec![
            column("pressure", &|extras| extras[1]),
            column("density", &|extras| DENSITY * extras[2]),
            column("radius", &|_| radius),
            column("foam", &|extras| extras[0]),
        ];
        Ok(particles)
    }
}
