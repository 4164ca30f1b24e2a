//! Whole frames of a heap of spheres, in random order.

use crate::bench::{BenchContext, Measurement, files, frames};
use crate::engine::{Engine, Source};
use crate::machine::Renderer;
use crate::random::Random;
use anyhow::{Result, ensure};
use image::RgbaImage;

/// The height of the heap, a pyramid on a square of side 2, and the share of it that spheres fill.
const HEIGHT: f32 = 0.8;
const PACKING: f32 = 0.55;
const STRATA: [[u8; 3]; 3] = [[230, 190, 120], [190, 100, 70], [110, 150, 170]];
/// The least PSNR of the kernels' picture against OpenGL's.
const LEAST_DECIBELS: f64 = 30.0;

fn sphere(random: &mut Random) -> ([f32; 3], [u8; 3]) {
    // The largest of three even numbers has a density that grows as the square, like the area.
    let half_side = random.unit().max(random.unit()).max(random.unit());
    let (x, y) = (2.0 * random.unit() - 1.0, 2.0 * random.unit() - 1.0);
    let color = STRATA[(12.0 * half_side + random.unit()) as usize % STRATA.len()];
    ([x * half_side, y * half_side, HEIGHT * (1.0 - half_side)], color)
}

fn heap(count: usize) -> Result<Source> {
    let volume = PACKING * 4.0 / 3.0 * HEIGHT / count as f32;
    let radius = (volume * 0.75 / std::f32::consts::PI).cbrt();
    let set = "look.style=spheres look.ambient_occlusion=1 look.brightness=1 look.size=1 \
               camera.target=[0,0,0.1] camera.distance=3.1 camera.yaw=20 camera.pitch=22";
    let set = Vec::from_iter(set.split_whitespace().map(String::from));
    let mut source = files::source(files::scattered(count, sphere)?, &set)?;
    let layer = &mut source.scene.layers[0];
    layer.look.size = radius / super::radius(layer);
    Ok(source)
}

/// The whole heap, and then a view from just above its side, where the nearest spheres are large.
fn views(bench: &BenchContext, mut engine: Engine) -> Result<[(Measurement, RgbaImage); 2]> {
    let whole = (frames::timed(bench, &mut engine, "frame-spheres", 0)?, engine.picture()?);
    let camera = engine.camera_mut();
    (camera.target, camera.distance) = ([0.0, -0.5, 0.5 * HEIGHT].into(), 0.05);
    (camera.yaw, camera.pitch) = (70.0, 10.0);
    let close = frames::timed(bench, &mut engine, "frame-spheres", 0)?.variant("close-up");
    Ok([whole, (close, engine.picture()?)])
}

/// Each view by the kernels, and by OpenGL as the baseline. Their pictures must agree.
pub fn frame_spheres(bench: &mut BenchContext) -> Result<()> {
    ensure!(bench.backend.gpu.is_some(), "the built-in engine has no kernels to rasterise with");
    let counts: &[usize] =
        bench.sized(&[250_000, 4_000_000, 64_000_000], &[250_000, 4_000_000], &[100_000]);
    for &count in counts {
        let source = heap(count)?;
        let by = |renderer| views(bench, files::engine(bench, source.clone(), renderer)?);
        let (by_kernels, by_opengl) = (by(Renderer::Raster)?, by(Renderer::Points)?);
        for ((timed, picture), (baseline, expected)) in by_kernels.into_iter().zip(by_opengl) {
            let decibels = frames::psnr(&picture, &expected);
            let lit = picture.pixels().filter(|it| it.0[..3].iter().any(|&it| it > 60)).count();
            let check = || {
                ensure!(lit > picture.pixels().len() / 10, "the picture shows hardly any spheres");
                ensure!(decibels >= LEAST_DECIBELS, "the renderers are {decibels:.1} dB apart");
                Ok(())
            };
            bench.record(timed.detail("PSNR dB", decibels).checked(check()));
            bench.record(baseline.checked(check()));
        }
    }
    Ok(())
}
