//! The ways for a kernel's picture to reach OpenGL.

use super::frames::SIZE;
use super::{BenchContext, Measurement};
use crate::gpu::sources;
use crate::gpu::texels::Access;
use crate::jobs::block_on;
use crate::machine::Backend;
use crate::machine::texture::{self, SharedTexture};
use crate::random::mix_bits;
use anyhow::{Context, Result};

use ocl_share::{Arg, Flow, Format, Shape};

/// On each route, a kernel writes an image directly, and then a staging buffer.
pub fn image(bench: &mut BenchContext) -> Result<()> {
    for backend in bench.routes("image")? {
        for (variant, access) in [("direct", Access::Image), ("staged", Access::Staged)] {
            match timed_image(bench, &backend, access) {
                Ok(measurement) => bench.record(measurement.variant(variant)),
                Err(error) => bench.skip(&format!("image {variant}"), &format!("{error:#}")),
            }
        }
    }
    Ok(())
}

/// From the acquire until OpenGL has the picture in a texture.
fn timed_image(bench: &BenchContext, backend: &Backend, access: Access) -> Result<Measurement> {
    let gpu = backend.gpu.as_ref().context("the built-in engine shares no images")?;
    let form = (Shape::D2(SIZE.0, SIZE.1), Format::Rgba8);
    let picture = block_on(SharedTexture::new(backend, "picture", form, Flow::ToGl, access))?;
    let [random, pattern] = sources!("gpu/random", "bench/pattern");
    let kernel = gpu.program(&[access.source(), random, pattern], &[])?.kernel("pattern")?;
    let (pixels, mut round) = (SIZE.0 * SIZE.1, 0u32);
    let samples = bench.time(|| {
        round += 1;
        block_on(texture::holding(backend, &[&picture], |guard| {
            let texels = picture.texels(guard)?;
            let arguments =
                [texels.argument(), Arg::value(&SIZE.0), Arg::value(&pixels), Arg::value(&round)];
            gpu.run(&kernel, pixels as usize, &arguments)
        }))?;
        glium::backend::Facade::get_context(backend.gl()?).finish();
        Ok(())
    })?;
    let share = block_on(backend.share())?;
    let expected = (0..pixels).flat_map(|index| mix_bits(index + round).to_ne_bytes());
    let is_right = share.read(picture.id())?.into_iter().eq(expected);
    let route = share.objects().last().map(|object| object.route.to_string());
    let measurement = Measurement { route, ..Measurement::timed("image", 0, samples) };
    let rate = 4.0 * f64::from(pixels) / measurement.value / 1e6;
    Ok(measurement
        .detail("GB/s", rate)
        .checked(is_right.then_some(()).context("OpenGL's texture is not what the kernel wrote")))
}
