//! How the sum over all pairs is cut into passes, parts and launches.
//!
//! The cut follows from the device and the count alone, never from a clock, because the order of
//! the additions decides the last bits of the result.

use bytemuck::{Pod, Zeroable};
use ocl_share::Device;

/// The targets of one work item in the plain kernels, as in `kernels/models/gravity/pairs.cl`.
pub const LANES: usize = 8;
/// The most sources that one `f32` sum of the plain kernel takes in, which bounds its rounding.
const LONGEST_RUN: usize = 4096;

/// What a device should be given at once.
#[derive(Clone, Copy, Debug)]
pub struct LaunchLimits {
    pub units: usize,
    /// The work items that keep one compute unit busy.
    pub items: usize,
    /// The pairs that one compute unit gets through in a few milliseconds.
    pub pairs: usize,
    /// The work-group size of the plain kernels.
    pub group: usize,
    /// The work-group size and targets a work item of the mutual kernel, where it pays.
    pub mutual: Option<(usize, usize)>,
}

impl LaunchLimits {
    pub fn of(device: &Device, count: usize) -> Self {
        let units = device.compute_units.max(1);
        let largest = 1 << device.max_group_size.max(1).ilog2();
        if !device.is_gpu {
            return Self { units, items: 16, pairs: 4 << 20, group: largest.min(4), mutual: None };
        }
        // A compute unit is 128 lanes or more at NVIDIA, 64 or more at AMD and Apple, and as few as
        // 8 elsewhere.
        let made_by = |names: &[&str]| names.iter().any(|name| device.vendor.contains(name));
        let (items, pairs, shapes): (_, _, &[_]) = if made_by(&["NVIDIA"]) {
            (512, 64 << 20, &[(128, 12), (64, 8), (32, 8)])
        } else if made_by(&["AMD", "Advanced Micro", "Apple"]) {
            (512, 16 << 20, &[(128, 8), (64, 8), (64, 4)])
        } else {
            (64, 2 << 20, &[(64, 4), (32, 4)])
        };
        // Large tiles move less memory, but a tile against itself gains nothing, so the ring needs
        // a good many of them.
        let has_room = |group: usize| group <= largest && 32 * group as u64 <= device.local_memory;
        let shapes = shapes.iter().copied().filter(|&(group, _)| has_room(group));
        let ample = shapes.clone().find(|&(group, held)| count >= 64 * group * held);
        let mutual = ample.or(shapes.min()).filter(|&(group, held)| count >= 8 * group * held);
        Self { units, items, pairs, group: largest.min(64), mutual }
    }
}

/// `kernels/models/gravity/pairs.cl` has the same layout, and explains the fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Launch {
    pub stride: u32,
    pub tiles: u32,
    pub first_group: u32,
    pub first: u32,
    pub end: u32,
    pub run: u32,
    pub parts: u32,
}

/// One launch, and what follows it.
pub struct Slice {
    pub launch: Launch,
    pub groups: usize,
    /// If this launch ends a pass, the planes that the pass has filled.
    pub planes: Option<u32>,
    pub is_last: bool,
}

/// A way through all pairs, and how far along it the work is.
#[derive(Clone, Debug)]
pub struct Sweep {
    pub group: usize,
    mutual: bool,
    /// The targets of one work group.
    tile: usize,
    stride: usize,
    /// The sources that each target meets: in all, in one pass, and in one part.
    span: usize,
    pass: usize,
    run: usize,
    /// The most work groups in a launch.
    groups: usize,
    /// The first source of the current pass, and the next work group in it.
    next: (usize, usize),
}

impl Sweep {
    /// Every target against every source. `stride` is the count padded to whole tiles.
    pub fn plain(limits: &LaunchLimits, count: usize, stride: usize) -> Self {
        let (group, span) = (limits.group, count.max(1));
        let parts = (limits.units * limits.items * LANES).div_ceil(stride);
        let longest = (limits.pairs / (limits.items * LANES)).clamp(1, LONGEST_RUN);
        let run = span.div_ceil(parts).max(32).min(longest);
        let tile = group * LANES;
        let groups = limits.units * (limits.pairs / (tile * run)).max(1);
        let pass = (parts * run).min(span);
        Self { group, mutual: false, tile, stride, span, pass, run, groups, next: (0, 0) }
    }

    /// Every tile against the half of the ring that follows it.
    pub fn mutual(limits: &LaunchLimits, (group, held): (usize, usize), stride: usize) -> Self {
        let tile = group * held;
        let tiles = stride / tile;
        let distances = tiles / 2 + 1;
        let most = (limits.units * limits.pairs / (stride * tile)).max(1);
        let pass = distances.div_ceil(distances.div_ceil(most)) * tile;
        // The busiest unit decides the time, and a unit short of work items runs no sooner.
        let resident = limits.items.div_ceil(group);
        let cost = |run: &usize| {
            let groups = (tiles * pass.div_ceil(*run)).div_ceil(limits.units);
            groups.max(resident) * (run + group / 8)
        };
        let runs = (group..=pass.min(20 * group)).step_by(group);
        let run = runs.min_by_key(cost).unwrap_or(group);
        let groups = limits.units * (2 * limits.pairs / (tile * run)).max(1);
        let span = distances * tile;
        Self { group, mutual: true, tile, stride, span, pass, run, groups, next: (0, 0) }
    }

    /// The most parts in a pass.
    pub fn parts(&self) -> usize {
        self.pass.div_ceil(self.run)
    }

    /// The most planes that a pass fills.
    pub fn planes(&self) -> usize {
        self.parts() + if self.mutual { self.pass / self.tile } else { 0 }
    }

    fn is_at_start(&self) -> bool {
        self.next == (0, 0)
    }

    pub fn rewind(&mut self) {
        self.next = (0, 0);
    }

    /// The next launch. After the last one the sweep starts again.
    pub fn advance(&mut self) -> Slice {
        let (first, first_group) = self.next;
        let end = (first + self.pass).min(self.span);
        let (tiles, parts) = (self.stride / self.tile, (end - first).div_ceil(self.run));
        let groups = self.groups.min(tiles * parts - first_group);
        let ends_pass = first_group + groups == tiles * parts;
        self.next = if ends_pass { (end % self.span, 0) } else { (first, first_group + groups) };
        let distances = (first / self.tile).max(1)..(end / self.tile).min(tiles.div_ceil(2));
        let planes = parts + if self.mutual { distances.len() } else { 0 };
        let launch = [self.stride, tiles, first_group, first, end, self.run, parts];
        Slice {
            launch: bytemuck::cast(launch.map(|value| value as u32)),
            groups,
            planes: ends_pass.then_some(planes as u32),
            is_last: self.is_at_start(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn a_launch_has_the_kernels_layout() {
        let layouts = [layout!(Launch = "Launch" {
            stride, tiles, first_group, first, end, run, parts,
        })];
        let files = sources!("models/gravity/pairs");
        check(&files, &[("SHARP", 0), ("COMPENSATED", 0)], &layouts).unwrap();
    }
}
