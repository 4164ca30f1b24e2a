//! Frames of particles that are opened as a user's file would be.

use super::BenchContext;
use super::frames::SIZE;
use crate::catalog::framing;
use crate::engine::{Engine, Source};
use crate::formats::Loaded;
use crate::machine::{Options, Renderer};
use crate::particles::Particles;
use crate::random::Random;
use anyhow::{Result, ensure};
use rayon::prelude::*;

/// The particles that one thread makes in a row.
const RUN: usize = 1 << 16;

/// Coloured points, each drawn at random by `point`, and so in no order.
pub fn scattered(
    count: usize,
    point: impl Fn(&mut Random) -> ([f32; 3], [u8; 3]) + Sync,
) -> Result<Particles> {
    let (needed, has) = (count as u64 * 15, crate::machine::ram::total());
    ensure!(needed < has / 4 * 3, "{count} points need {} GB of main memory", needed >> 30);
    let (mut position, mut color) = (vec![[0.0; 3]; count], vec![[0; 3]; count]);
    let runs = position.par_chunks_mut(RUN).zip(color.par_chunks_mut(RUN));
    runs.enumerate().for_each(|(run, (position, color))| {
        for at in 0..position.len() {
            (position[at], color[at]) = point(&mut Random::new(1, run as u32, at as u32));
        }
    });
    Ok(Particles { position, color, ..Particles::default() })
}

/// What opening a file of these particles gives, with some keys set.
pub fn source(particles: Particles, set: &[String]) -> Result<Source> {
    let loaded = Loaded { particles, ..Loaded::default() };
    let mut source = Source::from(framing::scene_for(&loaded, set)?.0.with(set)?);
    source.start_from(0, loaded);
    Ok(source)
}

pub fn engine(bench: &BenchContext, source: Source, renderer: Renderer) -> Result<Engine> {
    bench.gl()?;
    Engine::on(&bench.backend, source, &Options { renderer, ..Options::default() }, SIZE)
}
