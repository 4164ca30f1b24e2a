//! The flow as a stream: its program, which may hold the scene's own code, and its one batch.

use super::cpu::Flow;
use super::params::Inputs;
use super::settings::Field;
use crate::gpu::sources;
use crate::physics::Step;
use crate::physics::scene_code::{self, SceneFunction};
use crate::physics::stream::cpu::CpuBatch;
use crate::physics::stream::{Batch, Build, Storage, Stream};
use anyhow::{Result, ensure};
use ocl_share::Program;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

impl Stream for Inputs {
    fn program(&self, build: Build) -> Result<Program> {
        let (files, field) = (sources!("models/flow/flow"), [("FIELD", self.field as usize)]);
        let signature = "float3 scene_field(float3 p, float a, float b, float c, float t)";
        if self.field != Field::Code {
            return build(&files, &field, &format!("{signature} {{ return p; }}\n"));
        }
        let function = SceneFunction { key: "model.code".into(), code: self.code.clone() };
        build(&files, &field, &function.definition(signature))
            .map_err(|error| scene_code::explain(&[function], error))
    }

    fn world(&self) -> Vec<u8> {
        vec![0; size_of::<f32>()]
    }

    fn batches(&self, _: u64, step: &Step) -> Vec<Batch> {
        vec![Batch { range: 0..self.count, births: 0..0, params: Arc::new(self.params(step)) }]
    }

    fn cpu_batches(&self, _: u64, step: &Step) -> Result<Vec<CpuBatch<'_>>> {
        ensure!(
            self.field != Field::Code,
            "this scene's field is OpenCL C, which the built-in engine cannot run; \
             choose an OpenCL device with --device (`sparkfield doctor` lists them)"
        );
        let flow = Flow { params: self.params(step), field: self.field, restarts: &self.restarts };
        Ok(vec![(0..self.count, Box::new(flow))])
    }

    fn restarts(&self) -> Option<&AtomicU64> {
        Some(&self.restarts)
    }

    fn storage(&self, _: bool) -> Storage {
        Storage::Positions
    }
}
