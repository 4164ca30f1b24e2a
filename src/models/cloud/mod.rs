//! A file's points, which the pointer scatters and springs bring back.

mod checks;
mod cpu;
mod device;
mod params;
mod settings;

use crate::bench::Case;
use crate::physics::{Model, Motion, SolverKind};
use crate::verify::Suite;
use anyhow::bail;

pub const MODEL: Model = Model {
    name: "cloud",
    settings: || Box::new(settings::Cloud::default()),
    motion: Motion::Solver(SolverKind {
        start: |_| bail!("a cloud starts from a file; name one with the scene's `file` key"),
        on_device: |gpu, setup, start| Ok(Box::new(device::Cloud::new(gpu, &setup.layer, start)?)),
        on_cpu: Some(|setup, start| Ok(Box::new(cpu::Cloud::new(&setup.layer, start)?))),
    }),
};

pub const CHECKS: &[Suite] = &[("cloud", checks::checks)];

pub const BENCHMARKS: &[Case] = &[];
