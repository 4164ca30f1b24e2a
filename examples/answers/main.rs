//! The answers to the tutorial's exercises. `answers ch3` runs the one for chapter 3.

// These come from the chapters' own programs. The answers use only a part of `bodies`.
#[allow(dead_code)]
#[path = "../ch10_gravity/bodies.rs"]
mod bodies;
#[path = "../common/mod.rs"]
mod common;
#[path = "../ch4_by_hand/device.rs"]
mod device;
#[path = "../ch10_gravity/measure.rs"]
mod measure;
#[path = "../ch6_timing/times.rs"]
mod times;

mod ch1;
mod ch10;
mod ch2;
mod ch3;
mod ch4;
mod ch5;
mod ch6;
mod ch7;
mod ch8;

use anyhow::{Result, bail};
use ocl_share::Compute;

const FOUNTAIN: &str = include_str!("../common/fountain.cl");

fn main() -> Result<()> {
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "ch1" => ch1::run(),
        "ch2" => ch2::run(),
        "ch3" => ch3::run(),
        "ch4" => ch4::run(),
        "ch5" => ch5::run(),
        "ch6" => ch6::run(),
        "ch7" => ch7::run(),
        "ch8" => ch8::run(),
        "ch9" => bail!("chapter 9's answer is a scene; run: sparkfield examples/answers/ch9.toml"),
        "ch10" => ch10::run(),
        _ => bail!("name a chapter from ch1 to ch10, as in: cargo run --example answers -- ch1"),
    }
}

/// Opens the first GPU, or the first device if there is no GPU.
fn open_device() -> Result<Compute> {
    let devices = ocl_share::devices()?;
    Ok(Compute::new(devices.iter().find(|device| device.is_gpu).unwrap_or(&devices[0]))?)
}
