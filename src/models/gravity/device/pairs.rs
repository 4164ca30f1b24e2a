//! Forces summed over all pairs: the host's side of `pairs.cl` and `mutual.cl`.

use super::sweep::{LANES, LaunchLimits, Sweep};
use crate::gpu::{Gpu, sources};
use crate::models::gravity::forces::{Forces, Quantity};
use crate::models::gravity::params::MOST_COMPENSATED;
use crate::physics::Progress;
use anyhow::Result;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};

struct Kernels {
    pull: Kernel,
    gather: Kernel,
    potential: Kernel,
    gather_depths: Kernel,
}

impl Kernels {
    /// Builds the kernels, and lowers the limits' work-group sizes to what they allow.
    fn new(gpu: &Gpu, count: usize, is_sharp: bool, limits: &mut LaunchLimits) -> Result<Self> {
        let files = sources!("models/gravity/pairs", "models/gravity/mutual");
        let sharp = ("SHARP", usize::from(is_sharp));
        let compensated = ("COMPENSATED", usize::from(count <= MOST_COMPENSATED));
        let (program, pull) = loop {
            let Some((group, held)) = limits.mutual else {
                let program = gpu.program(&files[..1], &[sharp, compensated])?;
                let pull = program.kernel("pull")?;
                limits.group = gpu.group_size(&pull, limits.group);
                break (program, pull);
            };
            let program =
                gpu.program(&files, &[sharp, compensated, ("GROUP", group), ("HELD", held)])?;
            let pull = program.kernel("pull_mutually")?;
            if pull.max_group_size() >= group {
                break (program, pull);
            }
            limits.mutual = (group > 32).then_some((group / 2, held));
        };
        let potential = program.kernel("potential")?;
        limits.group = gpu.group_size(&potential, limits.group);
        Ok(Self {
            pull,
            gather: program.kernel("gather")?,
            potential,
            gather_depths: program.kernel("gather_depths")?,
        })
    }
}

pub struct AllPairs {
    gpu: Gpu,
    kernels: Kernels,
    softening_squared: f32,
    count: u32,
    /// The count, padded to whole tiles.
    stride: usize,
    /// Partial sums: of accelerations within a step, and of potentials between steps.
    planes: Buffer<u8>,
    accelerations: Sweep,
    depths: Sweep,
}

impl AllPairs {
    pub fn new(
        gpu: &Gpu,
        count: usize,
        softening_squared: f32,
        mut limits: LaunchLimits,
    ) -> Result<Self> {
        let kernels = Kernels::new(gpu, count, softening_squared == 0.0, &mut limits)?;
        // The plain kernels' tile is a power of two, and the stride must hold whole tiles of both.
        let mutual_tile = limits.mutual.map_or(1, |(group, held)| group * held);
        let lacking = (limits.group * LANES) >> mutual_tile.trailing_zeros();
        let stride = count.max(1).next_multiple_of(mutual_tile * lacking.max(1));
        let depths = Sweep::plain(&limits, count, stride);
        let accelerations = match limits.mutual {
            Some(shape) => Sweep::mutual(&limits, shape, stride),
            None => depths.clone(),
        };
        let rows = (3 * accelerations.planes()).max(2 * depths.parts());
        Ok(Self {
            gpu: gpu.clone(),
            kernels,
            softening_squared,
            count: count as u32,
            stride,
            planes: gpu.buffer::<f32>(rows * stride)?,
            accelerations,
            depths,
        })
    }

    /// Runs a kernel that adds up the planes into the fields. `more` are its last arguments.
    fn gather(&self, kernel: &Kernel, fields: &Buffer<u8>, more: [Arg; 2]) -> Result<()> {
        let [fourth, fifth] = more;
        let arguments = [
            Arg::buffer(&self.planes),
            Arg::buffer(fields),
            Arg::value(&self.count),
            fourth,
            fifth,
        ];
        self.gpu.run(kernel, self.count as usize, &arguments)
    }
}

impl Forces for AllPairs {
    fn padded_count(&self) -> usize {
        self.stride
    }

    fn work(
        &mut self,
        quantity: Quantity,
        sources: &Buffer<u8>,
        fields: &Buffer<u8>,
    ) -> Result<Progress> {
        let (sweep, kernel) = match quantity {
            Quantity::Acceleration => (&mut self.accelerations, &self.kernels.pull),
            Quantity::Depth => (&mut self.depths, &self.kernels.potential),
        };
        let slice = sweep.advance();
        let arguments = [
            Arg::buffer(sources),
            Arg::buffer(&self.planes),
            Arg::value(&slice.launch),
            Arg::value(&self.softening_squared),
        ];
        self.gpu.run_groups(kernel, slice.groups, sweep.group, &arguments)?;
        match (quantity, slice.planes) {
            (Quantity::Acceleration, Some(planes)) => {
                let more = [Arg::value(&slice.launch), Arg::value(&planes)];
                self.gather(&self.kernels.gather, fields, more)?;
            }
            (Quantity::Depth, _) if slice.is_last => {
                let parts = self.depths.parts() as u32;
                let more = [Arg::value(&slice.launch.stride), Arg::value(&parts)];
                self.gather(&self.kernels.gather_depths, fields, more)?;
            }
            _ => {}
        }
        Ok(if slice.is_last { Progress::Done } else { Progress::Partway })
    }

    fn rewind(&mut self) {
        self.accelerations.rewind();
        self.depths.rewind();
    }

    fn set_softening(&mut self, squared: f32) {
        self.softening_squared = squared;
    }
}
