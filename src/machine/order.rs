//! Which devices a name means, and which of several is best.

use super::hardware::Vendor;
use super::verdicts;
use crate::jobs::block_on;
use anyhow::{Result, bail};
use ocl::enums::{DeviceInfo, DeviceInfoResult};
use ocl_share::{Device, Gl, Route};
use std::cmp::Reverse;

/// A larger number is part of a name, as in `--device 4090`.
const MOST_INDEX: usize = 99;

/// Whether `device` is the one that `gl` draws with. Unlike [`Gl::drives`], it never asks a driver
/// that crashes over sharing.
pub fn drives(gl: &Gl, device: &Device) -> bool {
    block_on(drives_after_probe(gl, device))
}

async fn drives_after_probe(gl: &Gl, device: &Device) -> bool {
    verdicts::danger(gl, device, Route::GlSharing).await.is_none() && gl.drives(device)
}

/// The devices that `name` could mean: at least one.
pub fn named(mut devices: Vec<Device>, name: &str) -> Result<Vec<Device>> {
    let listed = devices.iter().map(|device| format!("{} ({})", device.index, device.name));
    let listed = listed.collect::<Vec<_>>().join(", ");
    let wanted = name.to_lowercase();
    let has = |text: &str| !wanted.is_empty() && text.to_lowercase().contains(&wanted);
    match name.parse::<usize>() {
        Ok(index) if index <= MOST_INDEX => devices.retain(|device| device.index == index),
        _ if devices.iter().any(|it| has(&it.name)) => devices.retain(|it| has(&it.name)),
        _ => devices.retain(|device| has(&device.platform)),
    }
    if devices.is_empty() {
        bail!(
            "there is no device `{name}`; use {listed} or cpu, as `sparkfield doctor` lists them"
        );
    }
    Ok(devices)
}

/// GPUs come first, and among them the one that draws, since only it can share without copying.
pub async fn best_first(gl: Option<&Gl>, mut devices: Vec<Device>) -> Vec<Device> {
    let drawing = gl.and_then(|gl| Vendor::named_in(&gl.info().vendor));
    let mut driving = Vec::new();
    // A lone device needs no probe to come first.
    if let Some(gl) = gl.filter(|_| devices.len() > 1) {
        for device in &devices {
            if drives_after_probe(gl, device).await {
                driving.push(device.index);
            }
        }
    }
    devices.sort_by_cached_key(|device| {
        let vendor = Vendor::named_in(&device.vendor).filter(|_| device.is_gpu);
        Reverse((
            device.is_gpu,
            driving.contains(&device.index),
            // A driver that cannot share does not say what draws, but the maker is a good guess.
            vendor.is_some() && vendor == drawing,
            device.is_gpu && has_own_memory(device),
            device.compute_units * lanes(vendor),
        ))
    });
    devices
}

pub fn has_own_memory(device: &Device) -> bool {
    let unified = device.raw().info(DeviceInfo::HostUnifiedMemory);
    matches!(unified, Ok(DeviceInfoResult::HostUnifiedMemory(false)))
}

/// Roughly how many numbers one of a maker's compute units works on at once.
fn lanes(vendor: Option<Vendor>) -> usize {
    match vendor {
        Some(Vendor::Nvidia) => 128,
        Some(Vendor::Amd) => 64,
        Some(Vendor::Intel) | None => 8,
    }
}
