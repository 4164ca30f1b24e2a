//! A liquid's smooth surface, with all that it reflects and refracts, ray traced by kernels.

mod bench;
mod drawer;
mod field;
mod grid;
mod mesh;
mod optics;
mod picture;
mod settings;
mod solids;
#[cfg(test)]
mod tests;

use super::{Input, Style};
use crate::bench::Case;
use crate::gpu::{Gpu, Source, sources};
use anyhow::Result;
use ocl_share::Program;

pub const STYLE: Style = Style {
    name: "surface",
    settings: || Box::new(settings::Surface::default()),
    input: |_, _, _| Input::Vertices,
    drawer: |_| Box::<drawer::SurfaceDrawer>::default(),
};

pub const BENCHMARKS: &[Case] = &[Case::full("frame-surface", bench::surface)];

const SOURCES: [Source; 13] = sources!(
    "gpu/vertex",
    "gpu/random",
    "gpu/projection",
    "physics/solids",
    "styles/surface/grid",
    "styles/surface/solids",
    "styles/surface/field",
    "styles/surface/rays",
    "styles/surface/sunlight",
    "styles/surface/daylight",
    "styles/surface/sight",
    "styles/surface/spray",
    "styles/surface/picture"
);
/// Only the distances to single shapes are taken from `physics/solids.cl`, so one program serves
/// every scene.
const DEFINES: [(&str, usize); 3] = [("SOLIDS", 1), ("SHAPES", 1), ("SOLIDS_MOVE", 0)];

fn program(gpu: &Gpu) -> Result<Program> {
    gpu.program(&SOURCES, &DEFINES)
}
