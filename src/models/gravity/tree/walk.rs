//! The host's side of `kernels/models/gravity/tree/walk.cl`.

use super::Sizes;
use super::build::Octree;
use crate::gpu::{Buffer, Gpu};
use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::Vec4;
use ocl_share::{Arg, Kernel};
use std::collections::hash_map::{Entry, HashMap};

/// One batch of leaves. `walk.cl` has the same layout, and explains the fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Walk {
    pub leaves: u32,
    pub first_leaf: u32,
    pub end_leaf: u32,
    pub softening_squared: f32,
    pub least_squared: f32,
    pub tolerance: f32,
}

/// Room for the kernels' struct of the same name, which the host never reads.
pub type Findings = [Vec4; 13];

pub struct Walker {
    gpu: Gpu,
    sizes: Sizes,
    /// The far, near and lone walks, by whether they are unsoftened and find the potential.
    kernels: HashMap<(bool, bool), [Kernel; 3]>,
    pub findings: Buffer<Findings>,
    pub lists: Buffer<[u32; 2]>,
}

impl Walker {
    pub fn new(gpu: &Gpu, sizes: Sizes) -> Result<Self> {
        let (findings, lists) = (Buffer::zeroed(gpu, 0)?, Buffer::zeroed(gpu, 0)?);
        Ok(Self { gpu: gpu.clone(), sizes, kernels: HashMap::new(), findings, lists })
    }

    /// Enqueues the walks that write the fields of one batch's bodies.
    pub fn run(
        &mut self,
        octree: &Octree,
        walk: Walk,
        has_potential: bool,
        fields: &ocl::Buffer<u8>,
    ) -> Result<()> {
        let Self { gpu, sizes, kernels, findings, lists } = self;
        let leaves = (walk.end_leaf - walk.first_leaf) as usize;
        if leaves > findings.len() {
            let room = sizes.batch.min(leaves + leaves / 8);
            *lists = Buffer::zeroed(gpu, room * sizes.list)?;
            *findings = Buffer::zeroed(gpu, room)?;
        }
        let is_sharp = walk.softening_squared == 0.0;
        let [far, near, alone] = match kernels.entry((is_sharp, has_potential)) {
            Entry::Occupied(built) => built.into_mut(),
            Entry::Vacant(place) => {
                let program = sizes.program(gpu, is_sharp, has_potential)?;
                let kernel = |name| program.kernel(name);
                place.insert([kernel("tree_far")?, kernel("tree_near")?, kernel("tree_alone")?])
            }
        };
        let launch = |kernel: &Kernel, items: usize, arguments: &[Arg]| {
            let group = gpu.group_size(kernel, sizes.group);
            gpu.run_groups(kernel, items.div_ceil(group), group, arguments)
        };
        let (walk, fields) = (Arg::value(&walk), Arg::buffer(fields));
        let (sorted, order) = (octree.sorted.argument(), octree.order.argument());
        let (firsts, nodes) = (octree.nodes.firsts.argument(), octree.nodes.nodes.argument());
        let targets = octree.nodes.targets.argument();
        let (findings, lists) = (findings.argument(), lists.argument());
        launch(far, leaves, &[walk, nodes, targets, findings, lists])?;
        let arguments = [walk, sorted, order, firsts, targets, findings, lists, fields];
        launch(near, leaves * sizes.leaf / sizes.lanes, &arguments)?;
        let arguments = [walk, sorted, order, firsts, nodes, findings, lists, fields];
        launch(alone, leaves * sizes.leaf, &arguments)
    }
}
