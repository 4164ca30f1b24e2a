//! Reading gauges from particles on a device, with `kernels/physics/gauges.cl`.

use crate::gpu::{Buffer, Gpu, sources};
use crate::scene::gauge::{Gauge, Kind};
use anyhow::Result;
use glam::{Vec3, Vec4};
use ocl_share::Arg;

/// How far a gauge reaches, in particle spacings.
const REACH: f32 = 2.0;
const FIXED_POINT: f64 = 4096.0;

/// Where each particle's pressure is.
#[derive(Clone, Copy)]
pub struct Readings<'a> {
    pub buffer: &'a ocl::Buffer<u8>,
    /// The floats that a particle has in the buffer, and which of them to take.
    pub stride: u32,
    pub lane: u32,
    /// The least difference that matters. Values may be up to 50,000 times this.
    pub scale: f32,
}

/// For each gauge, the thickness of the material or the mean of the readings near it. That is 0
/// where there are no particles.
pub fn read(
    gpu: &Gpu,
    gauges: &[Gauge],
    spacing: f32,
    positions: &Buffer<Vec4>,
    readings: Readings,
) -> Result<Vec<f64>> {
    let kernel = gpu.program(&sources!("physics/gauges"), &[])?.kernel("gauge_sum")?;
    let sums = Buffer::<[i32; 2]>::zeroed(gpu, gauges.len())?;
    for (index, gauge) in (0..).zip(gauges) {
        let numbers = [positions.len() as u32, readings.stride, readings.lane, index];
        let axes = Vec3::new(1.0, 1.0, f32::from(gauge.kind == Kind::Pressure));
        let vectors =
            [gauge.position.extend(readings.scale), (axes / (REACH * spacing)).extend(0.0)];
        let arguments = [
            &numbers.each_ref().map(Arg::value)[..],
            &vectors.each_ref().map(Arg::value),
            &[positions.argument(), Arg::buffer(readings.buffer), sums.argument()],
        ];
        gpu.run(&kernel, positions.len(), &arguments.concat())?;
    }
    let value = |(gauge, sums): (&Gauge, [i32; 2])| {
        let [weight, weighted] = sums.map(f64::from);
        match gauge.kind {
            Kind::Height => weight / FIXED_POINT * f64::from(spacing / (REACH * REACH)),
            Kind::Pressure => weighted / weight.max(1.0) * f64::from(readings.scale),
        }
    };
    Ok(gauges.iter().zip(sums.read(gpu, 0..gauges.len())?).map(value).collect())
}
