//! Splats the same particles with `atomic_inc` and with `+= 1`, and counts the lost hits.

use anyhow::{Result, ensure};
use ocl_share::{Arg, Compute};

use crate::common::points::Particle;
use crate::common::window::SIZE;

const COUNT: usize = 1_000_000;
const STEPS: u32 = 10;
const SOURCE: &str =
    concat!(include_str!("../common/fountain.cl"), include_str!("../ch8_splat.cl"));

pub fn run() -> Result<()> {
    let compute = crate::open_device()?;
    let racy_source = SOURCE.replace(
        "atomic_inc(&counts[pixel.y * size.x + pixel.x]);",
        "counts[pixel.y * size.x + pixel.x] += 1;",
    );
    ensure!(racy_source != SOURCE, "ch8_splat.cl no longer has the line to replace");
    let (exact, racy) = (count_hits(&compute, SOURCE)?, count_hits(&compute, &racy_source)?);

    for (label, hits_per_step) in [("quiet", 0..10), ("busy", 10..100), ("crowded", 100..u32::MAX)]
    {
        let (mut hits, mut kept) = (0_i64, 0_i64);
        for (&exact, &racy) in exact.iter().zip(&racy) {
            if hits_per_step.contains(&(exact / STEPS)) {
                hits += i64::from(exact);
                kept += i64::from(racy);
            }
        }
        let lost = hits - kept;
        let percent = 100.0 * lost as f64 / hits as f64;
        println!("{label} pixels lost {lost} of {hits} hits ({percent:.3}%)");
    }
    Ok(())
}

/// The hits in each pixel, summed over the fountain's first steps.
fn count_hits(compute: &Compute, source: &str) -> Result<Vec<u32>> {
    let kernel = compute.build(source, "")?.kernel("step_and_splat")?;
    let particles = compute.buffer::<u8>(COUNT * size_of::<Particle>())?;
    let counts = compute.buffer::<u32>((SIZE.0 * SIZE.1) as usize)?;
    let size = [SIZE.0, SIZE.1];
    for step in 0..STEPS {
        let args =
            [Arg::buffer(&particles), Arg::value(&step), Arg::buffer(&counts), Arg::value(&size)];
        // SAFETY: there is one work item for each particle, and the kernel checks its pixel.
        let _ = unsafe { compute.launch(&kernel, &args, &[COUNT], None) }?;
    }
    let mut hits = vec![0; counts.len()];
    counts.read(&mut hits).enq()?;
    Ok(hits)
}
