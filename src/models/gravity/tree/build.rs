//! The host's side of `order.cl` and `build.cl` in `kernels/models/gravity/tree`.

use crate::gpu::{Buffer, Gpu, RadixSort, Scan};
use anyhow::Result;
use glam::Vec4;
use ocl_share::{Arg, Kernel, Program};

/// The bodies whose median is the middle of the keys' shells.
pub const MIDDLE_SAMPLES: usize = 127;
/// The runs of one level of the pyramid that make a run of the next.
pub const FAN: usize = 8;

/// Room for the kernels' structs of the same names, which the host never reads.
pub type Node = [Vec4; 4];
pub type Moments = [Vec4; 5];

struct Kernels {
    middle: Kernel,
    keys: Kernel,
    gather: Kernel,
    list_leaves: Kernel,
    leaves: Kernel,
    pyramid: Kernel,
    branches: Kernel,
}

/// The buffers whose size depends on the number of leaves.
pub struct Nodes {
    /// Each leaf's first body, and then the count of bodies.
    pub firsts: Buffer<u32>,
    /// A sphere around each leaf's bodies.
    pub targets: Buffer<Vec4>,
    pub nodes: Buffer<Node>,
    pyramid: Buffer<Moments>,
}

impl Nodes {
    fn new(gpu: &Gpu, leaves: usize) -> Result<Self> {
        Ok(Self {
            firsts: Buffer::zeroed(gpu, leaves + 1)?,
            targets: Buffer::zeroed(gpu, leaves)?,
            nodes: Buffer::zeroed(gpu, 2 * leaves)?,
            pyramid: Buffer::zeroed(gpu, leaves + leaves / (FAN - 1))?,
        })
    }
}

/// The bodies in the order of their keys, and the tree over them. Three of its levels make one
/// level of an octree.
pub struct Octree {
    gpu: Gpu,
    kernels: Kernels,
    sort: RadixSort<u64>,
    scan: Scan,
    middle: Buffer<Vec4>,
    keys: Buffer<u64>,
    /// For each sorted body, its place among the sources.
    pub order: Buffer<u32>,
    pub sorted: Buffer<Vec4>,
    /// The leaves that start before each sorted body, and then the count of leaves.
    marks: Buffer<u32>,
    pub nodes: Nodes,
    leaves: usize,
}

impl Octree {
    pub fn new(gpu: &Gpu, program: &Program, count: usize) -> Result<Self> {
        let kernels = Kernels {
            middle: program.kernel("tree_middle")?,
            keys: program.kernel("tree_keys")?,
            gather: program.kernel("tree_gather")?,
            list_leaves: program.kernel("tree_list_leaves")?,
            leaves: program.kernel("tree_leaves")?,
            pyramid: program.kernel("tree_pyramid")?,
            branches: program.kernel("tree_branches")?,
        };
        Ok(Self {
            gpu: gpu.clone(),
            kernels,
            sort: RadixSort::new(gpu, count)?,
            scan: Scan::new(gpu, count + 1)?,
            middle: Buffer::zeroed(gpu, 1)?,
            keys: Buffer::zeroed(gpu, count)?,
            order: Buffer::zeroed(gpu, count)?,
            sorted: Buffer::zeroed(gpu, count)?,
            marks: Buffer::zeroed(gpu, count + 1)?,
            nodes: Nodes::new(gpu, 0)?,
            leaves: 0,
        })
    }

    pub fn count(&self) -> usize {
        self.sorted.len()
    }

    pub fn leaves(&self) -> usize {
        self.leaves
    }

    /// Enqueues the sort of the sources, whose lengths were multiplied by 2^`scale_exponent`, and
    /// the cut of that order into leaves.
    pub fn sort(&mut self, sources: &ocl::Buffer<u8>, scale_exponent: i32) -> Result<()> {
        let count = self.count();
        let Self { gpu, kernels, middle, keys, order, sorted, marks, .. } = self;
        let bodies = count as u32;
        let (sources, bodies) = (Arg::buffer(sources), Arg::value(&bodies));
        gpu.run(&kernels.middle, 3 * MIDDLE_SAMPLES, &[sources, bodies, middle.argument()])?;
        let (middle, exponent) = (middle.argument(), Arg::value(&scale_exponent));
        let arguments = [sources, bodies, middle, exponent, keys.argument(), order.argument()];
        gpu.run(&kernels.keys, count, &arguments)?;
        self.sort.run(keys, order, count, u64::BITS)?;
        let (keys, order) = (keys.argument(), order.argument());
        let arguments = [sources, keys, order, bodies, sorted.argument(), marks.argument()];
        gpu.run(&kernels.gather, count, &arguments)?;
        self.scan.run(marks, marks, count + 1)
    }

    /// Waits for the count of leaves, and enqueues the making of the nodes.
    pub fn link(&mut self) -> Result<()> {
        let (count, gpu, kernels) = (self.count(), &self.gpu, &self.kernels);
        let leaves = self.marks.read(gpu, count..count + 1)?[0] as usize;
        if leaves > self.nodes.targets.len() {
            self.nodes = Nodes::new(gpu, 0)?;
            self.nodes = Nodes::new(gpu, leaves + leaves / 8)?;
        }
        self.leaves = leaves;

        let numbers = [count as u32, leaves as u32];
        let [bodies, leaf_count] = numbers.each_ref().map(Arg::value);
        let Nodes { firsts, targets, nodes, pyramid } = &self.nodes;
        let (firsts, nodes, pyramid) = (firsts.argument(), nodes.argument(), pyramid.argument());
        let (sorted, keys) = (self.sorted.argument(), self.keys.argument());
        gpu.run(&kernels.list_leaves, count + 1, &[self.marks.argument(), bodies, firsts])?;
        let arguments = [sorted, keys, firsts, leaf_count, pyramid, nodes, targets.argument()];
        gpu.run(&kernels.leaves, leaves, &arguments)?;
        let (mut length, mut level_start) = (FAN, leaves);
        while length <= leaves {
            let numbers = [length as u32, level_start as u32];
            let level = numbers.each_ref().map(Arg::value);
            gpu.run(&kernels.pyramid, leaves / length, &[pyramid, leaf_count, level[0], level[1]])?;
            level_start += leaves / length;
            length *= FAN;
        }
        gpu.run(&kernels.branches, leaves - 1, &[keys, firsts, leaf_count, pyramid, nodes])
    }
}
