//! Whole frames of smoke.

use crate::bench::BenchContext;
use crate::bench::frames::{self, SIZE, psnr};
use crate::catalog::builtin;
use crate::engine::{Engine, Frame};
use crate::machine::Renderer;
use anyhow::{Result, ensure};
use image::RgbaImage;

/// By then the plume has reached its full height.
const SMOKE_WARM_UP_STEPS: u32 = 400;
/// The least PSNR of the timed picture against one with a ray for each pixel.
const LEAST_DECIBELS: f64 = 40.0;

/// The built-in scene, with the count and the grid that it has on this device.
pub fn smoke(bench: &mut BenchContext) -> Result<()> {
    bench.gl()?;
    let scene = builtin::scene("smoke", &[])?;
    let mut engine = frames::engine(&bench.backend, scene, Renderer::Auto, SIZE)?;
    engine.simulation().advance(SMOKE_WARM_UP_STEPS)?;
    let measurement = frames::timed(bench, &mut engine, "smoke", 1)?;
    let timed = engine.picture()?;
    let full = redrawn(&mut engine, "look.smoke_ray=1")?;
    let clear = redrawn(&mut engine, "look.smoke_thickness=0")?;
    let decibels = psnr(&timed, &full);
    let check = || {
        ensure!(psnr(&timed, &clear) < 30.0, "the picture shows hardly any smoke");
        ensure!(decibels >= LEAST_DECIBELS, "the march is {decibels:.1} dB from a full-size one");
        Ok(())
    };
    bench.record(measurement.detail("PSNR dB", decibels).checked(check()));
    Ok(())
}

/// The same moment, with an edited look.
fn redrawn(engine: &mut Engine, edit: &str) -> Result<RgbaImage> {
    engine.edit(engine.scene().with(&[edit.into()])?)?;
    engine.frame(&Frame::of_steps(0))?;
    engine.picture()
}
