//! Chapter 1: lists the OpenCL devices, and runs a kernel on one.

use ocl_share::{Arg, Compute};

const MOMENTS: usize = 5;

fn main() -> anyhow::Result<()> {
    let devices = ocl_share::devices()?;
    for device in &devices {
        println!("device {}: {} ({})", device.index, device.name, device.platform);
    }
    let device = devices.iter().find(|device| device.is_gpu).unwrap_or(&devices[0]);
    let compute = Compute::new(device)?;

    let broken = std::env::args().any(|argument| argument == "--break");
    let options = if broken { "" } else { "-D GRAVITY=10.0f" };
    let kernel = compute.build(include_str!("ch1_kernel.cl"), options)?.kernel("heights")?;

    let buffer = compute.buffer::<f32>(MOMENTS)?;
    let args = [Arg::buffer(&buffer), Arg::value(&10.0_f32), Arg::value(&0.5_f32)];
    // SAFETY: there is one work item for each float in the buffer.
    let _ = unsafe { compute.launch(&kernel, &args, &[MOMENTS], None) }?;

    let mut heights = vec![0.0; MOMENTS];
    buffer.read(&mut heights).enq()?;
    println!("heights: {heights:?}");
    Ok(())
}
