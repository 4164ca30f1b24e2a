//! Which device computes, and by which routes its results reach OpenGL.

use super::hardware::Hardware;
use super::{Backend, Options, advice, cache, order, verdicts};
use crate::gpu::{Gpu, sources};
use anyhow::{Error, Result, anyhow, bail, ensure};
use ocl_share::{Arg, Device, Gl, Route, Share, Skipped};

const SEE_DOCTOR: &str = "`sparkfield doctor` shows what works here";

/// Connects to the device that the options name, or else to the best that can run a kernel.
pub fn connect(gl: Option<&Gl>, options: &Options) -> Result<Backend> {
    start(gl, options, |backend| {
        backend.gpu.as_ref().map_or(Ok(()), trial)?;
        Ok(backend.clone())
    })
}

/// Runs `attempt` on the device that the options name. If they name none, it runs on each in turn,
/// best first, until one's driver does not fail it. The built-in engine comes last.
pub fn start<T>(
    gl: Option<&Gl>,
    options: &Options,
    mut attempt: impl FnMut(&Backend) -> Result<T>,
) -> Result<T> {
    // Without OpenGL nothing is shared, so any route will do.
    let route = options.route.filter(|_| gl.is_some());
    let may_use_cpu = route.is_none_or(|route| route == Route::HostCopy);
    let named = options.device.as_deref().map(str::trim);
    if named.is_some_and(|name| name.eq_ignore_ascii_case("cpu")) {
        ensure!(may_use_cpu, "the built-in engine has only the host-copy route; try --route auto");
        return attempt(&Backend::cpu(gl));
    }
    if let Some(name) = named {
        let devices = ocl_share::devices().map_err(|error| {
            anyhow!("there is no device `{name}`: {}; or use --device cpu", absence(&error))
        })?;
        let device = order::best_first(gl, order::named(devices, name)?).swap_remove(0);
        return match open(gl, &device, route).and_then(|backend| attempt(&backend)) {
            Err(error) if is_drivers_fault(&error) => {
                bail!("cannot use {}; {SEE_DOCTOR}", failure(&device, &error))
            }
            outcome => outcome,
        };
    }

    let listed = ocl_share::devices();
    let devices = order::best_first(gl, listed.clone().unwrap_or_default());
    let mut failures = Vec::new();
    for device in &devices {
        let outcome = open(gl, device, route).and_then(|mut backend| {
            backend.notes.extend(failures.iter().map(|failure| format!("passed over {failure}")));
            if !device.is_gpu {
                backend.notes.extend(advice::for_unused_cards(&Hardware::inspect(), &devices));
            }
            attempt(&backend)
        });
        match outcome {
            Err(error) if is_drivers_fault(&error) => failures.push(failure(device, &error)),
            outcome => return outcome,
        }
    }

    if let Some(route) = route.filter(|_| !may_use_cpu) {
        let why = listed.map_or_else(|error| absence(&error), |_| failures.join("; "));
        bail!("the {route} route works on no device: {why}; try --route auto");
    }
    let mut backend = Backend::cpu(gl);
    backend.notes.extend(failures.iter().map(|failure| format!("passed over {failure}")));
    backend.notes.push(match listed {
        Err(error) => format!("using the built-in CPU engine, as {}", absence(&error)),
        Ok(_) => format!("using the built-in CPU engine; {SEE_DOCTOR}"),
    });
    attempt(&backend)
}

fn open(gl: Option<&Gl>, device: &Device, route: Option<Route>) -> Result<Backend> {
    if !device.has_compiler {
        bail!(ocl_share::Error::Unsupported("its driver has no kernel compiler".into()));
    }
    let Some(gl) = gl else { return Backend::compute(device) };
    let mut skipped = Vec::new();
    let mut routes = route.map_or(Route::ALL.to_vec(), |route| vec![route]);
    routes.retain(|&route| {
        let danger = verdicts::danger(gl, device, route);
        danger.map(|reason| skipped.push(Skipped { route, reason })).is_none()
    });
    let opened = if routes.is_empty() { None } else { Some(Share::new(gl, device, &routes)) };
    match opened {
        Some(Ok(share)) => {
            let mut backend = Backend::sharing(gl, share);
            backend.skipped = skipped.into_iter().map(|it| (it.route, it.reason)).collect();
            return Ok(backend);
        }
        Some(Err(ocl_share::Error::NoRoute { skipped: more, .. })) => skipped.extend(more),
        Some(Err(error)) => bail!(error),
        None => {}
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
    let advice = advice::for_no_device(&Hardware::inspect(), error);
    format!("{}; {}", advice::cause(error), advice.join("; "))
}
