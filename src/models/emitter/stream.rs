//! The emitter as a stream: its program, and a batch for each emitter.

use super::cpu::Emitter;
use super::params::{Inputs, Params};
use super::settings::Emitters;
use super::stateful::StatefulEmitters;
use crate::gpu::{Gpu, sources};
use crate::physics::stream::cpu::CpuBatch;
use crate::physics::stream::{Batch, Build, Stateful, Storage, Stream};
use crate::physics::surroundings::{self, Surroundings};
use crate::physics::{Step, scene_code};
use crate::ranges::overlap;
use crate::splat::device::Variant;
use anyhow::{Result, bail};
use ocl_share::Program;
use std::ops::Range;
use std::sync::Arc;

impl Stream for Inputs {
    fn program(&self, build: Build) -> Result<Program> {
        let features = self.features;
        let used = [
            ("DRAG", features.drag.into()),
            ("CURL", features.curl.into()),
            ("RAINBOW", features.rainbow.into()),
            ("ATTRACTORS", features.attractors),
            ("COLLIDERS", features.colliders),
        ];
        let around = &self.surroundings;
        let files = [&surroundings::SOURCES[..], &sources!("models/emitter/emitter")].concat();
        build(&files, &[&used[..], &around.defines()].concat(), &around.code())
            .map_err(|error| scene_code::explain(&around.functions, error))
    }

    fn surroundings(&self) -> Option<&Surroundings> {
        (!self.surroundings.is_empty()).then_some(&self.surroundings)
    }

    fn world(&self) -> Vec<u8> {
        bytemuck::bytes_of(&self.world).to_vec()
    }

    fn batches(&self, steps_done: u64, step: &Step) -> Vec<Batch> {
        let batch = |(range, params): (_, Params)| {
            // Before the first step nothing is due.
            let births = if params.tick < 0 { 0..0 } else { params.due() };
            Batch { range, births, params: Arc::new(params) }
        };
        self.params_at(steps_done, step).into_iter().map(batch).collect()
    }

    fn cpu_batches(&self, steps_done: u64, step: &Step) -> Result<Vec<CpuBatch<'_>>> {
        self.surroundings.check_without_opencl()?;
        let model = self.stateful.as_ref().and_then(|layer| layer.model.get::<Emitters>());
        if let Some((index, key)) = model.and_then(Emitters::stateful_key) {
            bail!(
                "`model.emitters.{index}.{key}` needs OpenCL; install your GPU's driver or PoCL, \
                 and choose it with --device (`sparkfield doctor` lists the devices)"
            );
        }
        let solids = self.surroundings.solids.during(step);
        let batch = |(range, params)| {
            (range, Box::new(Emitter { params, inputs: self, solids: solids.clone() }) as _)
        };
        Ok(self.params_at(steps_done, step).into_iter().map(batch).collect())
    }

    fn start_stateful(&self, gpu: &Gpu, variant: Variant) -> Result<Box<dyn Stateful>> {
        Ok(Box::new(StatefulEmitters::new(gpu, self.clone(), variant)?))
    }

    fn storage(&self, may_pack: bool) -> Storage {
        if self.stateful.is_some() {
            return Storage::Stateful;
        }
        let packing = self.packing.filter(|_| may_pack && self.features.is_ballistic());
        packing.map_or(Storage::Full, Storage::Packed)
    }

    fn lives(&self, wanted: &Range<usize>, next: &Step) -> Option<Vec<f32>> {
        if self.stateful.is_some() {
            return Some(Vec::new());
        }
        let of_emitter = |(range, params): (Range<usize>, _)| {
            let emitter = Emitter { params, inputs: self, solids: Default::default() };
            overlap(&range, wanted).map(move |place| emitter.life((place - range.start) as u32))
        };
        Some(self.params_at(next.number, next).into_iter().flat_map(of_emitter).collect())
    }
}
