//! Times a gravity kernel, and checks its answer on the host.

use anyhow::{Context, Result, ensure};
use ocl_share::event_time;
use ocl_share::ocl::{Buffer, Event};

use crate::bodies::Bodies;

/// The same as in gravity.cl.
const SOFTENING: f64 = 0.05;
/// Rounding to `f32` stays well below this relative error, and a real mistake goes well above.
const TOLERANCE: f64 = 1e-3;

/// The kernel's shortest time in seven runs, in milliseconds. Fails if its answer is wrong.
pub fn milliseconds(bodies: &Bodies, accelerate: fn(&Bodies) -> Result<Event>) -> Result<f64> {
    // Clear the last answer, so that a kernel cannot pass by writing nothing.
    bodies.accelerations.cmd().fill(0.0, None).enq()?;
    let mut shortest = u64::MAX;
    for _ in 0..7 {
        let event = accelerate(bodies)?;
        event.wait_for()?;
        let nanoseconds = event_time(&event).context("the driver did not time the kernel")?;
        shortest = shortest.min(nanoseconds.end - nanoseconds.start);
    }
    let error = relative_error(&read(&bodies.bodies)?, &read(&bodies.accelerations)?);
    ensure!(error < TOLERANCE, "the accelerations are wrong by {:.1}%", 100.0 * error);
    Ok(shortest as f64 / 1e6)
}

fn read(buffer: &Buffer<f32>) -> Result<Vec<[f64; 4]>> {
    let mut values = vec![[0.0_f32; 4]; buffer.len() / 4];
    buffer.read(values.as_flattened_mut()).enq()?;
    Ok(values.iter().map(|value| value.map(f64::from)).collect())
}

/// Compares the accelerations of about 50 bodies with the same sums in `f64`.
fn relative_error(bodies: &[[f64; 4]], accelerations: &[[f64; 4]]) -> f64 {
    let (mut squared_errors, mut squared_sizes) = (0.0, 0.0);
    for (here, computed) in bodies.iter().zip(accelerations).step_by(bodies.len().div_ceil(50)) {
        let mut expected = [0.0; 3];
        for other in bodies {
            let offset = [0, 1, 2].map(|axis| other[axis] - here[axis]);
            let squared = offset.iter().map(|d| d * d).sum::<f64>() + SOFTENING * SOFTENING;
            let strength = other[3] / (squared * squared.sqrt());
            expected = [0, 1, 2].map(|axis| expected[axis] + strength * offset[axis]);
        }
        for (expected, computed) in expected.iter().zip(computed) {
            squared_errors += (computed - expected).powi(2);
            squared_sizes += expected.powi(2);
        }
    }
    (squared_errors / squared_sizes).sqrt()
}
