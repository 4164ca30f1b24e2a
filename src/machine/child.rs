//! What a probe's child process does.

use super::probe::{CAN_SERVE, JOB, Job, Line, MARK, Surface, Task, Tried};
use crate::gpu::Gpu;
use anyhow::{Context, Result};
use ocl_share::{Compute, Device, Format, Gl, Kind, Route, Shape, Share};
use std::io::Write;
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::Duration;

/// Runs an action with the context of a hidden window, which is EGL's if that is asked for.
type WithWindow = fn(egl: bool, action: &mut dyn FnMut(&Gl)) -> Result<()>;

/// Builds a kernel that the user has written, says that it is ready, and then runs and checks it.
type TryKernel = fn(gpu: &Gpu, source: &str, ready: &dyn Fn()) -> Result<()>;

/// The formats of the app's own textures.
const USED_FORMATS: &[Format] = &[Format::Rgba8, Format::Rgba16F, Format::Rgba32F];

/// Does the job that this process was started for, if it is a probe. The program calls this first.
pub fn serve(with_window: WithWindow, try_kernel: TryKernel) -> Option<ExitCode> {
    let Ok(job) = std::env::var(JOB) else {
        CAN_SERVE.store(true, Ordering::Relaxed);
        return None;
    };
    // A hung child must not outlive a parent that was killed, which shows as a failed write.
    // Waiting on standard input instead could deadlock the loading of a DLL on Windows.
    std::thread::spawn(|| {
        while writeln!(std::io::stdout()).is_ok() {
            std::thread::sleep(Duration::from_millis(250));
        }
        std::process::abort();
    });
    let outcome = work(&job, with_window, try_kernel);
    Some(if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn work(job: &str, with_window: WithWindow, try_kernel: TryKernel) -> Result<()> {
    let Job::OnDevice { index, name, task } = serde_json::from_str(job)? else {
        say(&Line::Ready);
        super::load_drivers();
        say(&Line::Done);
        return Ok(());
    };
    let is_it = |device: &Device| device.index == index && device.name == name;
    let device = ocl_share::devices()?.into_iter().find(is_it).context("the device is gone")?;
    if let Task::UserKernel { source } = &task {
        let gpu = Gpu::new(Compute::new(&device)?);
        report("kernel", None, try_kernel(&gpu, source, &|| say(&Line::Ready)).err().map(whole));
        say(&Line::Done);
        return Ok(());
    }
    let Task::Share { surface, route, every_format } = task else {
        say(&Line::Ready);
        let outcome = Compute::new(&device).map_err(Into::into);
        report(
            "kernel",
            None,
            outcome.and_then(|it| super::choice::trial(&Gpu::new(it))).err().map(whole),
        );
        say(&Line::Done);
        return Ok(());
    };
    let route = route.parse()?;
    let formats = if every_format { Format::ALL } else { USED_FORMATS };
    let mut action = |gl: &Gl| {
        say(&Line::Ready);
        share(gl, &device, route, formats);
        say(&Line::Done);
    };
    match surface {
        Surface::Headless => action(&Gl::headless()?),
        Surface::Window { egl } => with_window(egl, &mut action)?,
    }
    Ok(())
}

/// An error, with the whole of a compiler's log.
fn whole(error: anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(ocl_share::Error::Build { log }) if log.trim().lines().count() > 1 => {
            format!("{error:#}\n{}", log.trim())
        }
        _ => format!("{error:#}"),
    }
}

fn share(gl: &Gl, device: &Device, route: Route, formats: &[Format]) {
    let mut share = match Share::new(gl, device, &[route]) {
        Ok(share) => share,
        Err(error) => return report("buffer", None, Some(reason(error))),
    };
    report("buffer", None, None);
    let shapes = [
        ("2D texture", Shape::D2(1, 1)),
        ("3D texture", Shape::D3(1, 1, 1)),
        ("cube map", Shape::Cube(1)),
    ];
    for staged in [false, true] {
        for (name, shape) in shapes {
            let name = if staged { format!("{name}, staged") } else { name.to_owned() };
            for &format in formats {
                let kind = if staged { Kind::StagedTexture } else { Kind::Texture };
                let failure = share.check(route, kind(shape, format)).err();
                report(&name, Some(format), failure.map(reason));
            }
        }
    }
}

/// Why the one route that was tried has failed.
pub(super) fn reason(error: ocl_share::Error) -> String {
    match error {
        ocl_share::Error::NoRoute { mut skipped, .. } if skipped.len() == 1 => {
            skipped.remove(0).reason
        }
        other => other.to_string(),
    }
}

fn report(kind: &str, format: Option<Format>, failure: Option<String>) {
    let format = format.map(|format| format.to_string());
    say(&Line::Tried(Tried { kind: kind.to_owned(), format, failure }));
}

fn say(line: &Line) {
    let text = serde_json::to_string(line).unwrap_or_default();
    // If the parent has gone, so will this process.
    _ = writeln!(std::io::stdout(), "{MARK}{text}");
}
