//! Reading particle files from the page cache, compared with a plain read of the same bytes.

use super::{BenchContext, Measurement};
use crate::formats::{self, Loaded, ReadOptions};
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::hint::black_box;
use std::io::{self, BufWriter, Write};
use std::path::Path;

const FORMATS: [(&str, Fill); 4] =
    [("ply", write_ply), ("csv", write_csv), ("npy", write_npy), ("las", write_las)];
/// The size of the steps in which LAS stores a position.
const LAS_SCALE: f64 = 1e-4;

pub fn load(bench: &mut BenchContext) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("points");
    for count in if bench.quick { [100_000, 1_000_000] } else { [1_000_000, 10_000_000] } {
        for (format, write) in FORMATS {
            let mut file = BufWriter::new(File::create(&path)?);
            // Synced, so that the disk is idle during the timing.
            write(&mut file, count).and_then(|()| file.into_inner()?.sync_all()).with_context(
                || format!("cannot write a test file in {}", folder.path().display()),
            )?;
            let measurement = measure(bench, &path, format, count)?.variant(format);
            bench
                .record(Measurement { device: bench.run.machine.processor.clone(), ..measurement });
        }
    }
    Ok(())
}

fn measure(bench: &BenchContext, path: &Path, format: &str, count: u32) -> Result<Measurement> {
    let read = || formats::read(path, &ReadOptions::default());
    let before = reset_peak_memory();
    let loaded = read()?;
    let peak = before.zip(peak_memory()).map_or(f64::NAN, |(before, after)| after - before);
    let (held, check) = (loaded.bytes(), check(&loaded, format, count));
    drop(loaded);

    // The times by the clock, and the mean of the processor's time in all threads.
    let time = |work: &dyn Fn() -> Result<()>| {
        let (started, mut runs) = (processor_seconds(), 0.0);
        let times = bench.time(|| work().map(|()| runs += 1.0))?;
        anyhow::Ok((times, (processor_seconds() - started) / runs))
    };
    let (plain, plain_work) = time(&|| Ok(std::fs::read(path).map(black_box).map(drop)?))?;
    let plain = Measurement::timed("", 0, plain).value;
    let (times, work) = time(&|| read().map(black_box).map(drop))?;
    let timed = Measurement::timed("load", count.into(), times);
    let slowdown = timed.value / plain;
    Ok(timed
        .detail("MB file", std::fs::metadata(path)?.len() as f64 / 1e6)
        .detail("x a plain read", slowdown)
        .detail("x its processor time", work / plain_work)
        .detail("x the data in peak memory", peak / held as f64)
        .checked(check))
}

fn check(Loaded { particles, .. }: &Loaded, format: &str, count: u32) -> Result<()> {
    let expected = (0..count).map(|index| match format {
        "las" => las_position(index).map(|steps| (f64::from(steps) * LAS_SCALE) as f32),
        _ => position(index),
    });
    ensure!(particles.position.iter().copied().eq(expected), "positions differ");
    ensure!(particles.color.iter().zip(0..).all(|(&got, n)| got == color(n)), "colours differ");
    Ok(())
}

/// Scattered over a cube, with all of a float's digits.
fn position(index: u32) -> [f32; 3] {
    [0x9E37_79B1_u32, 0x85EB_CA6B, 0xC2B2_AE35]
        .map(|odd| index.wrapping_mul(odd) as i32 as f32 / 2e7)
}

fn las_position(index: u32) -> [i32; 3] {
    position(index).map(|value| (f64::from(value) / LAS_SCALE) as i32)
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

/// An array of shape (N, 3), in single precision, which leaves a plain read the least to do.
fn write_npy(file: &mut BufWriter<File>, count: u32) -> io::Result<()> {
    let dictionary = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({count}, 3), }}");
    file.write_all(&formats::npy_preamble(&dictionary))?;
    (0..count)
        .try_for_each(|index| file.write_all(position(index).map(f32::to_le_bytes).as_flattened()))
}

/// Point format 3, which has the time and a colour. All of its values are loaded.
fn write_las(file: &mut BufWriter<File>, count: u32) -> io::Result<()> {
    let header = las::raw::Header {
        point_data_record_format: 3,
        point_data_record_length: 34,
        number_of_point_records: count,
        x_scale_factor: LAS_SCALE,
        y_scale_factor: LAS_SCALE,
        z_scale_factor: LAS_SCALE,
        ..Default::default()
    };
    header.write_to(&mut *file).map_err(io::Error::other)?;
    (0..count).try_for_each(|index| {
        file.write_all(las_position(index).map(i32::to_le_bytes).as_flattened())?;
        // The intensity, the returns, the class and so on; then the time.
        file.write_all([index, !index].map(u32::to_le_bytes).as_flattened())?;
        file.write_all(&f64::from(index).to_le_bytes())?;
        file.write_all(color(index).map(|channel| [channel; 2]).as_flattened())
    })
}

/// What all of this process's threads have used. It is NaN except on Unix.
fn processor_seconds() -> f64 {
    #[cfg(unix)]
    {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: it only writes to `time`.
        if unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) } == 0 {
            return time.tv_sec as f64 + time.tv_nsec as f64 / 1e9;
        }
    }
    f64::NAN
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
