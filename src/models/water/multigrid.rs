//! The host's side of `kernels/models/water/multigrid.cl`, which explains the method.

use crate::gpu::{Buffer, Gpu, group, sources};
use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{UVec3, UVec4, Vec2, Vec4};
use ocl_share::{Arg, Kernel};

/// The most work groups that share a sum over the cells.
const MOST_GROUPS: usize = 4096;
/// One work group takes the levels that have at most this many cells.
const BOTTOM_CELLS: usize = 1500;

/// The state of the conjugate gradients, with a lane for each right-hand side.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Iteration {
    /// About twice the energy of the error that was left before this iteration.
    pub error: Vec2,
    pub first_error: Vec2,
    step: Vec2,
    memory: Vec2,
}

/// Solves a seven-point Poisson equation for two right-hand sides. The caller writes the finest
/// level's part of `rows` and `right`, in which the outermost cells must be dry.
pub struct Multigrid {
    gpu: Gpu,
    group: usize,
    kernels: [Kernel; 9],
    levels: Vec<UVec4>,
    level_table: Buffer<UVec4>,
    pub rows: Buffer<Vec4>,
    /// It becomes the residual.
    pub right: Buffer<Vec2>,
    pub solution: Buffer<Vec2>,
    guess: Buffer<Vec2>,
    product: Buffer<Vec2>,
    directions: Buffer<Vec4>,
    group_sums: Buffer<Vec4>,
    iteration: Buffer<Iteration>,
}

fn cells_of(level: UVec4) -> usize {
    level.truncate().element_product() as usize
}

/// The levels, down to one cell, and the length of a buffer for them all.
fn levels(mut size: UVec3) -> (Vec<UVec4>, usize) {
    let (mut levels, mut length) = (Vec::new(), 0);
    loop {
        levels.push(size.extend(length));
        length += size.x * size.y * (size.z + 1);
        if size == UVec3::ONE {
            return (levels, length as usize);
        }
        size = (size + 1) / 2;
    }
}

impl Multigrid {
    pub fn new(gpu: &Gpu, size: UVec3) -> Result<Self> {
        let local_bytes = |group| group * size_of::<Vec4>();
        let (group, kernels) = group::build(gpu, group::preferred(gpu), local_bytes, |group| {
            let program = gpu.program(&sources!("models/water/multigrid"), &[("GROUP", group)])?;
            Ok([
                program.kernel("multigrid_coarsen")?,
                program.kernel("multigrid_relax")?,
                program.kernel("multigrid_restrict")?,
                program.kernel("multigrid_bottom")?,
                program.kernel("multigrid_correct")?,
                program.kernel("multigrid_finish")?,
                program.kernel("gradients_multiply")?,
                program.kernel("gradients_choose_step")?,
                program.kernel("gradients_advance")?,
            ])
        })?;
        let ((levels, length), cells) = (levels(size), size.element_product() as usize);
        Ok(Self {
            gpu: gpu.clone(),
            group,
            kernels,
            level_table: Buffer::from_slice(gpu, &levels)?,
            levels,
            rows: Buffer::zeroed(gpu, length)?,
            right: Buffer::zeroed(gpu, length)?,
            solution: Buffer::zeroed(gpu, cells)?,
            guess: Buffer::zeroed(gpu, length)?,
            product: Buffer::zeroed(gpu, cells)?,
            directions: Buffer::zeroed(gpu, cells)?,
            group_sums: Buffer::zeroed(gpu, MOST_GROUPS)?,
            iteration: Buffer::zeroed(gpu, 1)?,
        })
    }

    /// Enqueues an iteration. The first also makes the coarser levels, and starts from 0.
    pub fn iterate(&self, is_first: bool) -> Result<()> {
        let [coarsen, .., multiply, choose_step, advance] = &self.kernels;
        let (gpu, rows) = (&self.gpu, self.rows.argument());
        for [fine, coarse] in self.levels.array_windows().filter(|_| is_first) {
            gpu.run(coarsen, cells_of(*coarse), &[Arg::value(fine), Arg::value(coarse), rows])?;
        }
        self.cycle()?;

        let cells = cells_of(self.levels[0]);
        let rounds = cells.div_ceil(MOST_GROUPS * self.group);
        let groups = cells.div_ceil(rounds * self.group);
        let numbers = [cells, rounds, groups, is_first.into()].map(|it| it as u32);
        let [count, rounds, group_count, is_first] = numbers.each_ref().map(Arg::value);
        let [residual, guess, product, solution] =
            [&self.right, &self.guess, &self.product, &self.solution].map(Buffer::argument);
        let (sums, iteration) = (self.group_sums.argument(), self.iteration.argument());
        let arguments = [Arg::value(&self.levels[0]), rounds, rows, residual, guess, product, sums];
        gpu.run_groups(multiply, groups, self.group, &arguments)?;
        gpu.run_groups(choose_step, 1, self.group, &[group_count, is_first, sums, iteration])?;
        let directions = self.directions.argument();
        let vectors = [rows, guess, product, directions, solution, residual];
        gpu.run(advance, cells, &[&[count, is_first, iteration], &vectors[..]].concat())
    }

    /// Waits for the last iteration.
    pub fn progress(&self) -> Result<Iteration> {
        Ok(self.iteration.read(&self.gpu, 0..1)?[0])
    }

    /// Enqueues a V-cycle, which turns the residual into a guess of the correction.
    fn cycle(&self) -> Result<()> {
        let ([_, relax, restrict, bottom, correct, finish, ..], gpu) = (&self.kernels, &self.gpu);
        let (rows, right, guess) =
            (self.rows.argument(), self.right.argument(), self.guess.argument());
        // The finest level has its own launches at any size, so small runs use every kernel.
        let large =
            self.levels.iter().filter(|&&level| cells_of(level) > BOTTOM_CELLS).count().max(1);
        let pairs = || self.levels[..=large].array_windows();
        for [fine, coarse] in pairs() {
            let levels = [fine, coarse].map(Arg::value);
            gpu.run(relax, cells_of(*fine), &[levels[0], rows, right, guess])?;
            gpu.run(restrict, cells_of(*coarse), &[levels[0], levels[1], rows, right, guess])?;
        }
        let numbers = [large, self.levels.len() - 1].map(|it| it as u32);
        let [first, last] = numbers.each_ref().map(Arg::value);
        let arguments = [first, last, self.level_table.argument(), rows, right, guess];
        gpu.run_groups(bottom, 1, self.group, &arguments)?;
        for [fine, coarse] in pairs().rev() {
            let levels = [fine, coarse].map(Arg::value);
            gpu.run(correct, cells_of(*fine), &[levels[0], levels[1], rows, guess])?;
            gpu.run(finish, cells_of(*fine), &[levels[0], rows, right, guess])?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::random::Random;

    /// A pool with a wavy surface, scattered bubbles and faces that are partly shut.
    fn pool(size: UVec3, seed: u32) -> Vec<Vec4> {
        let strides = [1, size.x, size.x * size.y].map(|it| it as usize);
        let cells = size.element_product() as usize;
        let unit = |cell: usize, lane| Random::new(seed, cell as u32, lane).in_cube().x + 0.5;
        let is_wet = |cell: usize| {
            let at = UVec3::from(strides.map(|it| (cell / it) as u32)) % size;
            let surface = size.z as f32 * (0.6 + 0.2 * (0.3 * at.x as f32).sin());
            let is_inside = at.cmpgt(UVec3::ZERO).all() && (at + 1).cmplt(size).all();
            is_inside && (at.z as f32) < surface && unit(cell, 3) > 0.002
        };
        let mut rows = vec![Vec4::ZERO; cells];
        for cell in (0..cells).filter(|&cell| is_wet(cell)) {
            for (axis, stride) in strides.into_iter().enumerate() {
                if is_wet(cell - stride) {
                    let coupling = (8.0 * unit(cell, axis as u32)).min(1.0);
                    rows[cell][axis] = coupling;
                    rows[cell].w += coupling;
                    rows[cell - stride].w += coupling;
                }
            }
            rows[cell].w +=
                if is_wet(cell + strides[2]) { 1e-6 } else { 1.0 / (0.02 + unit(cell, 4)) };
        }
        rows
    }

    #[test]
    fn twelve_iterations_find_a_known_solution_at_any_size() {
        let gpu = Gpu::for_tests();
        for (seed, size) in
            [[3, 3, 4], [9, 3, 14], [20, 17, 11], [61, 33, 42]].into_iter().enumerate()
        {
            let (size, seed) = (UVec3::from(size), seed as u32);
            let rows = pool(size, seed);
            // One lane is rough, and the other is smooth like the pressure of still water.
            let wanted = |cell: usize| {
                let depth = size.z - cell as u32 / (size.x * size.y);
                Vec2::new(
                    Random::new(seed, cell as u32, 9).in_cube().x,
                    depth as f32 / size.z as f32,
                )
            };
            let mut right: Vec<_> =
                (0..rows.len()).map(|cell| rows[cell].w * wanted(cell)).collect();
            for (cell, row) in rows.iter().enumerate().filter(|(_, row)| row.w > 0.0) {
                for (axis, stride) in [1, size.x, size.x * size.y].into_iter().enumerate() {
                    let before = cell - stride as usize;
                    right[cell] -= row[axis] * wanted(before);
                    right[before] -= row[axis] * wanted(cell);
                }
            }
            let solver = Multigrid::new(&gpu, size).unwrap();
            gpu.write(solver.rows.bytes(), 0, &rows).unwrap();
            gpu.write(solver.right.bytes(), 0, &right).unwrap();
            (0..12).for_each(|iteration| solver.iterate(iteration == 0).unwrap());
            let found = solver.solution.read(&gpu, 0..rows.len()).unwrap();
            let wet = (0..rows.len()).filter(|&cell| rows[cell].w > 0.0);
            let worst =
                wet.map(|cell| (found[cell] - wanted(cell)).abs()).reduce(Vec2::max).unwrap();
            assert!(worst.cmplt(Vec2::splat(1e-3)).all(), "{size}: {worst}");
        }
    }

    #[test]
    fn an_iteration_has_the_kernels_layout() {
        let layouts = [layout!(Iteration = "Iteration" { error, first_error, step, memory })];
        check(&sources!("models/water/multigrid"), &[("GROUP", 1)], &layouts).unwrap();
    }
}
