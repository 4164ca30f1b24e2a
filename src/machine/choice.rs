//! Which device computes, and by which routes its results reach OpenGL.

use super::hardware::Hardware;
use super::{Backend, Options, advice, cache, loading, order, verdicts};
use crate::gpu::{Gpu, sources};
use crate::jobs::{block_on, offload};
use anyhow::{Error, Result, anyhow, bail, ensure};
use ocl_share::{Arg, Device, Gl, PendingShare, Route, Skipped};

const SEE_DOCTOR: &str = "`sparkfield doctor` shows what works here";

/// Connects to the device that the options name, or else to the best that can run a kernel.
pub fn connect(gl: Option<&Gl>, options: &Options) -> Result<Backend> {
    block_on(first_working(gl, options, after_trial))
}

/// [`connect`] for the window: inside a task, the slow parts run on worker threads.
pub async fn connect_in_background(gl: &Gl, options: &Options) -> Result<Backend> {
    first_working(Some(gl), options, after_trial).await
}

/// Runs `attempt` on the device that the options name. If they name none, it runs on each in turn,
/// best first, until one's driver does not fail it. The built-in engine comes last.
pub fn start<T>(
    gl: Option<&Gl>,
    options: &Options,
    mut attempt: impl FnMut(&Backend) -> Result<T>,
) -> Result<T> {
    block_on(first_working(gl, options, async |backend| attempt(backend)))
}

async fn after_trial(backend: &Backend) -> Result<Backend> {
    if let Some(gpu) = backend.gpu.clone() {
        offload(move || trial(&gpu)).await?;
    }
    Ok(backend.clone())
}

async fn first_working<T>(
    gl: Option<&Gl>,
    options: &Options,
    mut attempt: impl AsyncFnMut(&Backend) -> Result<T>,
) -> Result<T> {
    // Without OpenGL nothing is shared, so any route will do.
    let route = options.route.filter(|_| gl.is_some());
    let may_use_cpu = route.is_none_or(|route| route == Route::HostCopy);
    let named = options.device.as_deref().map(str::trim);
    if options.names_cpu_engine() {
        ensure!(may_use_cpu, "the built-in engine has only the host-copy route; try --route auto");
        return attempt(&Backend::cpu(gl)).await;
    }
    let listed = offload(|| ocl_share::devices().map_err(|error| absence(&error))).await;
    if let Some(name) = named {
        let devices = listed
            .map_err(|why| anyhow!("there is no device `{name}`: {why}; or use --device cpu"))?;
        let device = order::best_first(gl, order::named(devices, name)?).await.swap_remove(0);
        return match async { attempt(&open(gl, &device, route).await?).await }.await {
            Err(error) if is_drivers_fault(&error) => {
                bail!(
                    "cannot use {}; {SEE_DOCTOR}",
                    offload(move || failure(&device, &error)).await
                )
            }
            outcome => outcome,
        };
    }

    let devices = order::best_first(gl, listed.clone().unwrap_or_default()).await;
    let mut failures = Vec::new();
    for device in devices.clone() {
        let outcome = async {
            let mut backend = open(gl, &device, route).await?;
            backend.notes.extend(failures.iter().map(|failure| format!("skipped {failure}")));
            if !device.is_gpu {
                let hardware = offload(Hardware::inspect).await;
                backend.notes.extend(advice::for_unused_cards(&hardware, &devices));
            }
            attempt(&backend).await
        };
        match outcome.await {
            Err(error) if is_drivers_fault(&error) => {
                failures.push(offload(move || failure(&device, &error)).await);
            }
            outcome => return outcome,
        }
    }

    if let Some(route) = route.filter(|_| !may_use_cpu) {
        let why = listed.err().unwrap_or_else(|| failures.join("; "));
        bail!("the {route} route works on no device: {why}; try --route auto");
    }
    let mut backend = Backend::cpu(gl);
    if listed.is_ok() {
        backend.notes.extend_from_slice(loading::notes());
    }
    backend.notes.extend(failures.iter().map(|failure| format!("skipped {failure}")));
    backend.notes.push(match listed {
        Err(why) => format!("using the built-in CPU engine, as {why}"),
        Ok(_) => format!("using the built-in CPU engine; {SEE_DOCTOR}"),
    });
    attempt(&backend).await
}

async fn open(gl: Option<&Gl>, device: &Device, route: Option<Route>) -> Result<Backend> {
    if !device.has_compiler {
        bail!(ocl_share::Error::Unsupported("its driver has no kernel compiler".into()));
    }
    let mut backend = match gl {
        Some(gl) => open_sharing(gl, device, route).await?,
        None => Backend::compute(device)?,
    };
    backend.notes.extend_from_slice(loading::notes());
    Ok(backend)
}

async fn open_sharing(gl: &Gl, device: &Device, route: Option<Route>) -> Result<Backend> {
    let (mut routes, mut skipped) = (Vec::new(), Vec::new());
    for route in route.map_or(Route::ALL.to_vec(), |route| vec![route]) {
        match verdicts::danger(gl, device, route).await {
            Some(reason) => skipped.push(Skipped { route, reason }),
            None => routes.push(route),
        }
    }
    if !routes.is_empty() {
        let pending = PendingShare::new(gl, device, &routes);
        match offload(|| pending.start_drivers()).await.open(gl) {
            Ok(share) => {
                let mut backend = Backend::sharing(gl, share);
                backend.skipped = skipped.into_iter().map(|it| (it.route, it.reason)).collect();
                return Ok(backend);
            }
            Err(ocl_share::Error::NoRoute { skipped: more, .. }) => skipped.extend(more),
            Err(error) => bail!(error),
        }
    }
    skipped.sort_by_key(|it| it.route);
    let reasons: Vec<_> = skipped.iter().map(Skipped::to_string).collect();
    bail!(ocl_share::Error::Unsupported(reasons.join("; ")))
}

/// Builds and runs the smallest of kernels, and checks its results.
pub(super) fn trial(gpu: &Gpu) -> Result<()> {
    const COUNT: u32 = 67;
    let kernel = gpu.program(&sources!("machine/trial"), &[])?.kernel("trial_squares")?;
    let squares = gpu.buffer::<u32>(COUNT as usize)?;
    gpu.run(&kernel, COUNT as usize, &[Arg::buffer(&squares), Arg::value(&COUNT)])?;
    let got = gpu.read::<u32>(&squares, 0..COUNT as usize)?;
    let wrong = ocl_share::Error::Unsupported("a test kernel gave wrong results".into());
    ensure!(got.into_iter().eq((0..COUNT).map(|index| index * index)), wrong);
    Ok(())
}

/// Whether another device might do better. Too many particles are the user's to reduce, since a
/// silent move to a slower device would be no kindness.
fn is_drivers_fault(error: &Error) -> bool {
    use ocl_share::Error::{Build, Cl, NoRoute, Unsupported};
    error.downcast_ref().is_some_and(|error: &ocl_share::Error| {
        matches!(error, Build { .. } | Cl { .. } | NoRoute { .. } | Unsupported(_))
            && !error.is_out_of_memory()
    })
}

/// One line on a device's failure. A compiler's whole log goes to a file, which the line names.
fn failure(device: &Device, error: &Error) -> String {
    let mut line = format!("device {} ({}): {error:#}", device.index, device.name);
    if let Some(ocl_share::Error::Build { log }) = error.downcast_ref()
        && !log.trim().is_empty()
        && let Ok(path) = cache::keep(&format!("build-{}.log", device.index), log.as_bytes())
    {
        line += &format!(" (the whole log is in {})", path.display());
    }
    line
}

/// Why there are no devices, and what to do about it on this machine.
fn absence(error: &ocl_share::Error) -> String {
    let mut advice = loading::notes().to_vec();
    advice.extend(advice::for_no_device(&Hardware::inspect(), error));
    format!("{}; {}", advice::cause(error), advice.join("; "))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::jobs::{Task, wait_for_workers};
    use std::time::Instant;
    use test_driver::Driver;

    /// Polls a connection at most `polls` times, and drops it.
    fn poll_connection(gl: &Gl, polls: usize) -> Option<Backend> {
        let (gl, (notify, notified)) = (gl.clone(), std::sync::mpsc::channel());
        let future = async move { connect_in_background(&gl, &Options::default()).await };
        let mut task = Task::new(future, move || _ = notify.send(()));
        (0..polls).find_map(|poll| {
            if poll > 0 {
                notified.recv().unwrap();
            }
            task.run_until(Instant::now()).map(Result::unwrap)
        })
    }

    #[test]
    fn a_connection_in_the_background_may_be_dropped_at_any_point() {
        for route in [Route::GlSharing, Route::ExternalMemory] {
            Driver::new(&route.to_string()).test(|| {
                let gl = Gl::headless().unwrap();
                let backend = (1..).find_map(|polls| poll_connection(&gl, polls)).unwrap();
                assert_eq!(backend.route(), Some(route));
                wait_for_workers();
            });
        }
    }
}
