//! What running a stream takes, wherever its particles are kept: its program and its launches.

use crate::gpu::{Gpu, Source, sources};
use crate::particles::{Particles, Vertex};
use crate::plan::{self, overlap, pieces};
use crate::scene::flow::Field;
use crate::step::Step;
use anyhow::{Result, anyhow};
use bytemuck::{Pod, Zeroable};
use ocl::Buffer;
use ocl_share::{Arg, Program};
use std::ops::Range;

/// The most particles in one launch, for each compute unit. It keeps a launch far shorter than
/// a display's watchdog allows.
const LAUNCH_PER_UNIT: usize = 4 << 20;

/// The particles of one launch. `kernels/physics/stream/body.cl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Span {
    pub begin: u32,
    pub end: u32,
    pub to_index: u32,
    pub plane: u32,
    pub rounds: u32,
}

#[derive(Clone, Copy)]
enum Rule {
    Emitter(plan::emitter::Rule),
    Flow(plan::flow::Rule),
}

/// Particles that are in one buffer and follow one rule.
pub struct Launch<'a> {
    /// Their places in the whole scene.
    pub range: Range<usize>,
    pub chunk: usize,
    pub span: Span,
    rule: Rule,
    world: &'a Buffer<u8>,
}

impl Launch<'_> {
    /// The part of it that is born in this step, if any is.
    pub fn births(&self) -> Option<Self> {
        let Rule::Emitter(rule) = self.rule else { return None };
        let first = self.span.begin.wrapping_add(self.span.to_index) as usize;
        let due = overlap(&rule.due(), &(first..first + self.range.len()));
        let (skipped, len) = (due.start - first, due.len());
        (len > 0).then(|| {
            let (start, begin) = (self.range.start + skipped, self.span.begin + skipped as u32);
            let span = Span { begin, end: begin + len as u32, ..self.span };
            Self { range: start..start + len, span, ..*self }
        })
    }
    /// The arguments that all of a stream's kernels begin with.
    pub fn arguments<'a>(&'a self, state: &'a Buffer<u8>) -> Vec<Arg<'a>> {
        let rule = match &self.rule {
            Rule::Emitter(rule) => Arg::value(rule),
            Rule::Flow(rule) => Arg::value(rule),
        };
        vec![Arg::buffer(state), Arg::value(&self.span), rule, Arg::buffer(self.world)]
    }
}

/// A stream's model, built together with the kernels that run it.
pub struct Model {
    pub gpu: Gpu,
    pub program: Program,
    plan: plan::Stream,
    world: Buffer<u8>,
}

impl Model {
    pub fn new(
        gpu: &Gpu,
        plan: plan::Stream,
        runner: &[Source],
        defines: &[(&str, usize)],
    ) -> Result<Self> {
        let files = |model: [Source; 1]| {
            [
                &sources!("gpu/vertex", "gpu/random", "physics/pointer", "physics/stream/body")[..],
                &model,
                runner,
            ]
            .concat()
        };
        let (program, world) = match &plan {
            plan::Stream::Emitters(emitters) => {
                let features = emitters.features;
                let used = [
                    ("DRAG", features.drag.into()),
                    ("CURL", features.curl.into()),
                    ("RAINBOW", features.rainbow.into()),
                    ("ATTRACTORS", features.attractors),
                    ("COLLIDERS", features.colliders),
                ];
                let program = gpu.program(
                    &files(sources!("models/emitter/emitter")),
                    &[defines, &used].concat(),
                );
                (program?, gpu.upload(&[emitters.world])?)
            }
            plan::Stream::Flow(flow) => {
                let defines = [defines, &[("FIELD", flow.field as usize)]].concat();
                (
                    flow_program(gpu, flow, &files(sources!("models/flow/flow")), &defines)?,
                    gpu.upload(&[0.0f32])?,
                )
            }
        };
        Ok(Self { gpu: gpu.clone(), program, plan, world })
    }

    /// The launches that cover `wanted`, for buffers of `chunk_len` particles.
    /// If `moves`, they are for taking the step; otherwise for the state before it.
    pub fn launches(
        &self,
        wanted: &Range<usize>,
        chunk_len: usize,
        step: &Step,
        moves: bool,
    ) -> Vec<Launch<'_>> {
        let rules = match &self.plan {
            plan::Stream::Emitters(plan) => {
                let rules = plan.rules(step.number + u64::from(moves), step).into_iter();
                rules.map(|(range, rule)| (range, Rule::Emitter(rule))).collect()
            }
            plan::Stream::Flow(plan) => vec![(0..plan.count, Rule::Flow(plan.rule(step)))],
        };
        let longest = LAUNCH_PER_UNIT * self.gpu.device().compute_units.max(1);
        let mut launches = Vec::new();
        for (own, rule) in rules {
            let todo = overlap(&own, wanted);
            for chunk in todo.start / chunk_len..todo.end.div_ceil(chunk_len) {
                let base = chunk * chunk_len;
                for range in pieces(overlap(&todo, &(base..base + chunk_len)), longest) {
                    let span = Span {
                        begin: (range.start - base) as u32,
                        end: (range.end - base) as u32,
                        to_index: (base as u32).wrapping_sub(own.start as u32),
                        plane: 0,
                        rounds: 1,
                    };
                    launches.push(Launch { range, chunk, span, rule, world: &self.world });
                }
            }
        }
        launches
    }
}

/// The name under which a compiler's messages refer to the scene's own code.
const SCENE_CODE: &str = "scene_code";

fn flow_program(
    gpu: &Gpu,
    flow: &plan::flow::Plan,
    files: &[Source],
    defines: &[(&str, usize)],
) -> Result<Program> {
    let is_own = flow.field == Field::Code;
    let (line, body) =
        if is_own { (flow.code.line.max(1), flow.code.text.trim_end()) } else { (1, "return p;") };
    // Without its return, a function's result would be undefined, and silently so.
    let function = format!(
        "#pragma clang diagnostic error \"-Wreturn-type\"\n\
         float3 scene_field(float3 p, float a, float b, float c, float t) {{\n\
         #line {line} \"{SCENE_CODE}\"\n{body}\n}}\n"
    );
    gpu.program_with(files, defines, &function).map_err(|error| match error.downcast_ref() {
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

/// Appends the state that some vertices hold.
pub fn append_state(particles: &mut Particles, vertices: &[Vertex]) {
    particles.position.extend(vertices.iter().map(|vertex| vertex.position));
    particles.velocity.extend(vertices.iter().map(|vertex| vertex.velocity));
}

/// Vertices that hold the state of some of the particles, and no looks yet.
pub fn bare_vertices(particles: &Particles, range: Range<usize>) -> Vec<Vertex> {
    let vertex = |index: usize| Vertex {
        position: particles.position[index],
        velocity: particles.velocity.get(index).copied().unwrap_or_default(),
        ..Vertex::default()
    };
    range.map(vertex).collect()
}
