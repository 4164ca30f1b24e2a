//! A ball on the Moon. `--break` passes its gravity as an `f64`.

use ocl_share::Arg;

const MOMENTS: usize = 5;

pub fn run() -> anyhow::Result<()> {
    let compute = crate::open_device()?;
    let kernel = compute.build(include_str!("ch1.cl"), "")?.kernel("heights")?;
    let buffer = compute.buffer::<f32>(MOMENTS)?;

    let gravity = if crate::common::broken() { Arg::value(&1.6_f64) } else { Arg::value(&1.6_f32) };
    let args = [Arg::buffer(&buffer), Arg::value(&10.0_f32), Arg::value(&0.5_f32), gravity];
    // SAFETY: there is one work item for each float in the buffer.
    let _ = unsafe { compute.launch(&kernel, &args, &[MOMENTS], None) }?;

    let mut heights = vec![0.0; MOMENTS];
    buffer.read(&mut heights).enq()?;
    println!("heights: {heights:.1?}");
    Ok(())
}
