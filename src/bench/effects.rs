//! Shared textures: the ways for a kernel's picture to reach OpenGL, and whole frames of smoke.

use super::frames::{self, SIZE};
use super::{Measurement, Rig};
use crate::engine::{Backend, Engine, Frame, Renderer};
use crate::gpu::sources;
use crate::gpu::texels::Access;
use crate::machine::texture::{self, SharedTexture};
use crate::random::mix_bits;
use crate::scene::builtin;
use anyhow::{Context, Result, ensure};
use image::RgbaImage;
use ocl_share::{Arg, Flow, Format, Shape};

/// By then the plume has reached its full height.
const SMOKE_WARM_UP_STEPS: u32 = 400;
/// The least PSNR of the timed picture against one with a ray for each pixel.
const LEAST_DECIBELS: f64 = 40.0;

/// On each route, a kernel writes an image directly, and then a staging buffer.
pub fn image(rig: &mut Rig) -> Result<()> {
    for backend in rig.routes("image")? {
        for (variant, access) in [("direct", Access::Image), ("staged", Access::Staged)] {
            match timed_image(rig, &backend, access) {
                Ok(measurement) => rig.record(measurement.variant(variant)),
                Err(error) => rig.skip(&format!("image {variant}"), &format!("{error:#}")),
            }
        }
    }
    Ok(())
}

/// From the acquire until OpenGL has the picture in a texture.
fn timed_image(rig: &Rig, backend: &Backend, access: Access) -> Result<Measurement> {
    let gpu = backend.gpu.as_ref().context("the built-in engine shares no images")?;
    let form = (Shape::D2(SIZE.0, SIZE.1), Format::Rgba8);
    let picture = SharedTexture::new(backend, "picture", form, Flow::ToGl, access)?;
    let [random, pattern] = sources!("gpu/random", "bench/pattern");
    let kernel = gpu.program(&[access.source(), random, pattern], &[])?.kernel("pattern")?;
    let (pixels, mut round) = (SIZE.0 * SIZE.1, 0u32);
    let samples = rig.time(|| {
        round += 1;
        texture::write(backend, &picture, |texels| {
            let arguments =
                [texels.argument(), Arg::value(&SIZE.0), Arg::value(&pixels), Arg::value(&round)];
            gpu.run(&kernel, pixels as usize, &arguments)
        })?;
        glium::backend::Facade::get_context(backend.gl()?).finish();
        Ok(())
    })?;
    let share = texture::share(backend)?;
    let expected = (0..pixels).flat_map(|index| mix_bits(index + round).to_ne_bytes());
    let is_right = share.read(picture.id())?.into_iter().eq(expected);
    let route = share.objects().last().map(|object| object.route.to_string());
    let measurement = Measurement { route, ..Measurement::timed("image", 0, samples) };
    let rate = 4.0 * f64::from(pixels) / measurement.value / 1e6;
    Ok(measurement
        .detail("GB/s", rate)
        .checked(is_right.then_some(()).context("OpenGL's texture is not what the kernel wrote")))
}

/// The built-in scene, with the count and the grid that it has on this device.
pub fn smoke(rig: &mut Rig) -> Result<()> {
    rig.gl()?;
    let scene = builtin::scene("smoke", &[])?;
    let mut engine = frames::engine(&rig.backend, scene, Renderer::Auto, SIZE)?;
    engine.simulation().advance(SMOKE_WARM_UP_STEPS)?;
    let measurement = frames::timed(rig, &mut engine, "smoke", 1)?;
    let timed = engine.picture()?;
    let full = redrawn(&mut engine, |look| look.smoke_ray = 1)?;
    let clear = redrawn(&mut engine, |look| look.smoke_thickness = 0.0)?;
    let decibels = psnr(&timed, &full);
    let check = || {
        ensure!(psnr(&timed, &clear) < 30.0, "the picture shows hardly any smoke");
        ensure!(decibels >= LEAST_DECIBELS, "the march is {decibels:.1} dB from a full-size one");
        Ok(())
    };
    rig.record(measurement.detail("PSNR dB", decibels).checked(check()));
    Ok(())
}

/// The same moment, with an edited look.
fn redrawn(engine: &mut Engine, edit: impl FnOnce(&mut crate::scene::Look)) -> Result<RgbaImage> {
    let mut scene = engine.scene().clone();
    edit(&mut scene.look);
    engine.edit(scene)?;
    engine.frame(&Frame::of_steps(0), &mut || true)?;
    engine.picture()
}

/// The peak signal-to-noise ratio in decibels, over red, green and blue.
fn psnr(a: &RgbaImage, b: &RgbaImage) -> f64 {
    // Alpha is 255 in both.
    let squares = a.iter().zip(b.iter()).map(|(&a, &b)| f64::from(a.abs_diff(b)).powi(2));
    10.0 * (255.0 * 255.0 * 0.75 * a.len() as f64 / squares.sum::<f64>()).log10()
}
