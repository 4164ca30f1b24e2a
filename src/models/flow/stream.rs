//! The flow as a stream: its program, which may hold the scene's own code, and its one batch.

use super::cpu::Flow;
use super::params::Inputs;
use super::settings::Field;
use crate::gpu::sources;
use crate::physics::Step;
use crate::physics::stream::cpu::CpuBatch;
use crate::physics::stream::{Batch, Build, Storage, Stream};
use anyhow::{Result, anyhow, ensure};
use ocl_share::Program;
use std::sync::Arc;

impl Stream for Inputs {
    fn program(&self, build: Build) -> Result<Program> {
        program(self, build)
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
        Ok(vec![(0..self.count, Box::new(Flow { params: self.params(step), field: self.field }))])
    }

    fn storage(&self, _: bool) -> Storage {
        Storage::Positions
    }
}

/// The name under which a compiler's messages refer to the scene's own code.
const SCENE_CODE: &str = "scene_code";

fn program(flow: &Inputs, build: Build) -> Result<Program> {
    let is_own = flow.field == Field::Code;
    let (line, body) =
        if is_own { (flow.code.line.max(1), flow.code.text.trim_end()) } else { (1, "return p;") };
    // Without its return, a function's result would be undefined, and silently so.
    let function = format!(
        "#pragma clang diagnostic error \"-Wreturn-type\"\n\
         float3 scene_field(float3 p, float a, float b, float c, float t) {{\n\
         #line {line} \"{SCENE_CODE}\"\n{body}\n}}\n"
    );
    let built = build(&sources!("models/flow/flow"), &[("FIELD", flow.field as usize)], &function);
    built.map_err(|error| match error.downcast_ref() {
        Some(ocl_share::Error::Build { log, .. }) if is_own => match first_complaint(log) {
            Some((line, complaint)) => {
                anyhow!("line {line}: `model.code` does not build: {complaint}")
            }
            None => anyhow!("`model.code`, from line {line}, does not build: {}", log.trim()),
        },
        _ => error,
    })
}

/// The line and text of the first error that a build log finds in the scene's code.
fn first_complaint(log: &str) -> Option<(usize, &str)> {
    log.lines().filter(|line| line.contains("error")).find_map(|line| {
        let (_, place) = line.split_once(SCENE_CODE)?;
        let (number, rest) = place.get(1..)?.split_once([':', ')'])?;
        let text = rest.trim_start_matches(|c: char| c.is_ascii_digit() || ": ".contains(c));
        Some((number.parse().ok()?, text.trim_start_matches("error: ")))
    })
}
