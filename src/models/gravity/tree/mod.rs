//! Gravity from a tree, built and walked on the device. `docs/physics.md` explains the method.

mod build;
mod sample;
#[cfg(test)]
mod tests;
mod walk;

use super::forces::{Forces, Quantity};
use super::params::Units;
use crate::gpu::{Gpu, Source, sources};
use crate::physics::Progress;
use crate::stats::Summary;
use anyhow::Result;
use build::Octree;
use ocl::Buffer;
use ocl_share::{Device, Program};
use walk::{Walk, Walker};

const FILES: [Source; 6] = sources!(
    "models/gravity/tree/order",
    "models/gravity/tree/node",
    "models/gravity/tree/build",
    "models/gravity/tree/expansion",
    "models/gravity/tree/walk",
    "models/gravity/tree/sample"
);

/// The sizes that suit a device. They follow from the device alone, so that runs repeat.
#[derive(Clone, Copy, Debug)]
struct Sizes {
    /// The most bodies in a leaf.
    leaf: usize,
    /// The entries of a leaf's list of what is near.
    list: usize,
    /// The bodies of one work item in the sums of pairs.
    lanes: usize,
    /// The work-group size of the walks.
    group: usize,
    /// The leaves that one slice of work walks.
    batch: usize,
}

impl Sizes {
    fn of(device: &Device) -> Self {
        let units = device.compute_units.max(1);
        let is_large = ["NVIDIA", "AMD", "Advanced Micro", "Apple"];
        let (lanes, group, batch) = match device.is_gpu {
            true if is_large.iter().any(|name| device.vendor.contains(name)) => (4, 64, 4096),
            true => (2, 64, 256),
            false => (8, 16, 512),
        };
        Self { leaf: 32, list: 64, lanes, group, batch: units * batch }
    }

    fn defines(&self, is_sharp: bool, has_potential: bool) -> [(&'static str, usize); 7] {
        [
            ("LEAF_SIZE", self.leaf),
            ("MIDDLE_SAMPLES", build::MIDDLE_SAMPLES),
            ("FAN", build::FAN),
            ("LIST_SIZE", self.list),
            ("LANES", self.lanes),
            ("SHARP", is_sharp.into()),
            ("POTENTIAL", has_potential.into()),
        ]
    }

    fn program(&self, gpu: &Gpu, is_sharp: bool, has_potential: bool) -> Result<Program> {
        gpu.program(&FILES, &self.defines(is_sharp, has_potential))
    }
}

/// What the next slice of work does.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Sort,
    Link,
    Walk { first_leaf: usize },
}

/// Finds every body's acceleration from the sources, a slice of work at a time.
pub struct Tree {
    gpu: Gpu,
    sizes: Sizes,
    units: Units,
    softening_squared: f32,
    tolerance: f32,
    octree: Octree,
    walker: Walker,
    stage: Stage,
}

impl Tree {
    pub fn new(
        gpu: &Gpu,
        count: usize,
        units: Units,
        softening_squared: f32,
        tolerance: f32,
    ) -> Result<Self> {
        Self::with_sizes(gpu, count, units, softening_squared, tolerance, Sizes::of(gpu.device()))
    }

    fn with_sizes(
        gpu: &Gpu,
        count: usize,
        units: Units,
        softening_squared: f32,
        tolerance: f32,
        sizes: Sizes,
    ) -> Result<Self> {
        let program = sizes.program(gpu, softening_squared == 0.0, false)?;
        Ok(Self {
            gpu: gpu.clone(),
            sizes,
            units,
            softening_squared,
            tolerance,
            octree: Octree::new(gpu, &program, count)?,
            walker: Walker::new(gpu, sizes)?,
            stage: Stage::Sort,
        })
    }

    /// The count from which a step takes less time than with all pairs.
    pub fn faster_from(device: &Device) -> usize {
        // A large GPU needs more bodies before the tree's many short launches pay.
        let units = device.compute_units.max(1).isqrt();
        if device.is_gpu { 8500 * units } else { 7000 }
    }
}

impl Forces for Tree {
    fn padded_count(&self) -> usize {
        self.octree.count()
    }

    fn work(
        &mut self,
        quantity: Quantity,
        sources: &Buffer<u8>,
        fields: &Buffer<u8>,
    ) -> Result<Progress> {
        self.stage = match self.stage {
            Stage::Sort => {
                self.octree.sort(sources, self.units.scale_exponent())?;
                Stage::Link
            }
            Stage::Link => {
                self.octree.link()?;
                Stage::Walk { first_leaf: 0 }
            }
            Stage::Walk { first_leaf } => {
                let leaves = self.octree.leaves();
                // Equal batches, so that the last does not leave the device half idle.
                let batch = leaves.div_ceil(leaves.div_ceil(self.sizes.batch).max(1));
                let end_leaf = leaves.min(first_leaf + batch);
                // Errors in softened depths have one sign, and add up in the energy.
                let share = if quantity == Quantity::Depth { 0.125 } else { 1.0 };
                let walk = Walk {
                    leaves: leaves as u32,
                    first_leaf: first_leaf as u32,
                    end_leaf: end_leaf as u32,
                    softening_squared: self.softening_squared,
                    least_squared: self.units.least_squared(),
                    tolerance: self.tolerance * share,
                };
                self.walker.run(&self.octree, walk, quantity == Quantity::Depth, fields)?;
                if end_leaf < leaves { Stage::Walk { first_leaf: end_leaf } } else { Stage::Sort }
            }
        };
        Ok(if self.stage == Stage::Sort { Progress::Done } else { Progress::Partway })
    }

    fn rewind(&mut self) {
        self.stage = Stage::Sort;
    }

    fn set_softening(&mut self, squared: f32) {
        self.softening_squared = squared;
    }

    fn error(&self, sources: &Buffer<u8>, fields: &Buffer<u8>) -> Result<Option<Summary>> {
        let program = self.sizes.program(&self.gpu, self.softening_squared == 0.0, false)?;
        let squares = [self.softening_squared, self.units.least_squared()];
        sample::force_error(
            &self.gpu,
            (&program, self.sizes.lanes),
            sources,
            fields,
            self.octree.count(),
            squares,
        )
        .map(Some)
    }
}
