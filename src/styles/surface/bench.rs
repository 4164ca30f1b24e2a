//! Drawing the surface, pass by pass, with the simulation held still.

use crate::bench::frames::{self, SIZE};
use crate::bench::{BenchContext, solvers};
use crate::engine::{Engine, Frame};
use crate::machine::Renderer;
use anyhow::{Context, Result, ensure};

/// Each scene, the simulated second at which it is drawn, and its count on a large GPU. By then the
/// wave has broken on the far wall, and the glass is nearly full.
const MOMENTS: [(&str, f32, u64); 2] = [("splash", 1.3, 4_000_000), ("pour", 2.5, 1_000_000)];

pub fn surface(bench: &mut BenchContext) -> Result<()> {
    bench.gl()?;
    let gpu = bench.backend.gpu.clone().context("the surface needs an OpenCL device")?;
    for (name, seconds, most) in MOMENTS {
        let scene = solvers::scene(name, bench.sized(most, 200_000, 20_000))?;
        let steps = (seconds / scene.step()) as u32;
        let mut engine = frames::engine(&bench.backend, scene, Renderer::Auto, SIZE)?;
        engine.simulation().advance(steps)?;
        let mut measurement = frames::timed(bench, &mut engine, "frame-surface", 0)?.variant(name);

        engine.take_passes();
        engine.frame(&Frame::of_steps(0))?;
        for (pass, milliseconds) in engine.take_passes() {
            measurement = measurement.detail(&format!("{pass} ms"), milliseconds.into());
        }
        gpu.time_passes(false);
        bench.record(measurement.checked(check(&mut engine)));
    }
    Ok(())
}

/// A picture that has the liquid in it gets darker when the liquid is black.
fn check(engine: &mut Engine) -> Result<()> {
    let clear = engine.light().0;
    let ink = ["look.liquid_color=[0,0,0]".into(), "look.liquid_depth=1e-3".into()];
    engine.edit(engine.scene().with(&ink)?)?;
    engine.frame(&Frame::of_steps(0))?;
    let share = engine.light().0 / clear;
    ensure!(
        share < 0.98,
        "the picture shows hardly any liquid: ink leaves {share:.3} of its light"
    );
    Ok(())
}
