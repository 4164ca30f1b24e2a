//! Reading particle files from the page cache, beside a plain read of the same bytes.

use super::{BenchContext, Measurement};
use crate::formats::{self, ReadOptions};
use crate::particles::Particles;
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::hint::black_box;
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub fn load(bench: &mut BenchContext) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("points");
    for count in if bench.quick { [100_000, 1_000_000] } else { [1_000_000, 10_000_000] } {
        for (format, write) in [("ply", write_ply as Fill), ("csv", write_csv)] {
            let mut file = BufWriter::new(File::create(&path)?);
            // Synced, so that the disk is idle during the timing.
            write(&mut file, count).and_then(|()| file.into_inner()?.sync_all()).with_context(
                || format!("cannot write a test file in {}", folder.path().display()),
            )?;
            let measurement = measure(bench, &path, count)?.variant(format);
            bench
                .record(Measurement { device: bench.run.machine.processor.clone(), ..measurement });
        }
    }
    Ok(())
}

fn measure(bench: &BenchContext, path: &Path, count: u32) -> Result<Measurement> {
    let read = || formats::read(path, &ReadOptions::default());
    let before = reset_peak_memory();
    let particles = read()?.particles;
    let peak = before.zip(peak_memory()).map_or(f64::NAN, |(before, after)| after - before);
    let held = size_of_val(&particles.position[..]) + size_of_val(&particles.color[..]);
    let check = check(&particles, count);
    drop(particles);

    let plain = bench.time(|| Ok(std::fs::read(path).map(black_box).map(drop)?))?;
    let plain = Measurement::timed("", 0, plain).value;
    let timed =
        Measurement::timed("load", count.into(), bench.time(|| read().map(black_box).map(drop))?);
    let slowdown = timed.value / plain;
    Ok(timed
        .detail("MB file", std::fs::metadata(path)?.len() as f64 / 1e6)
        .detail("x a plain read", slowdown)
        .detail("x the data in peak memory", peak / held as f64)
        .checked(check))
}

fn check(particles: &Particles, count: u32) -> Result<()> {
    ensure!(particles.position.iter().copied().eq((0..count).map(position)), "positions differ");
    ensure!(particles.color.iter().zip(0..).all(|(&got, n)| got == color(n)), "colours differ");
    Ok(())
}

/// Scattered over a cube, with all of a float's digits.
fn position(index: u32) -> [f32; 3] {
    [0x9E37_79B1_u32, 0x85EB_CA6B, 0xC2B2_AE35]
        .map(|odd| index.wrapping_mul(odd) as i32 as f32 / 2e7)
}

fn color(index: u32) -> [u8; 3] {
    [index as u8, (index >> 8) as u8, 255]
}

type Fill = fn(&mut BufWriter<File>, u32) -> io::Result<()>;

/// Positions and colours, as a scanner gives.
fn write_ply(file: &mut BufWriter<File>, count: u32) -> io::Result<()> {
    writeln!(file, "ply\nformat binary_little_endian 1.0\nelement vertex {count}")?;
    for property in ["float x", "float y", "float z", "uchar red", "uchar green", "uchar blue"] {
        writeln!(file, "property {property}")?;
    }
    writeln!(file, "end_header")?;
    (0..count).try_for_each(|index| {
        file.write_all(position(index).map(f32::to_le_bytes).as_flattened())?;
        file.write_all(&color(index))
    })
}

fn write_csv(file: &mut BufWriter<File>, count: u32) -> io::Result<()> {
    writeln!(file, "x,y,z")?;
    (0..count).map(position).try_for_each(|[x, y, z]| writeln!(file, "{x},{y},{z}"))
}

/// Lowers the process's record of its peak memory to what it holds now, and returns that.
/// Only Linux can.
fn reset_peak_memory() -> Option<f64> {
    // Freed memory that the allocator has kept would be used again without being counted.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only hands unused pages back to the system.
    unsafe {
        libc::malloc_trim(0)
    };
    File::options().write(true).open("/proc/self/clear_refs").ok()?.write_all(b"5").ok()?;
    peak_memory()
}

/// In bytes.
fn peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0)
}
