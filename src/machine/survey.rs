//! Everything that `doctor` reports: each route on each device, tried in child processes.

use super::hardware::Hardware;
use super::probe::{self, Ending, Surface, Task, Tried};
use super::{advice, child, loading, order, verdicts};
use crate::jobs::block_on;
use ocl_share::{Device, Gl, Route, Share};
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Survey {
    pub version: &'static str,
    pub system: String,
    /// The GPUs on the PCI bus.
    pub cards: Vec<String>,
    pub gl: Option<Context>,
    /// Why there is no window, or no OpenGL at all.
    pub gl_problems: Vec<String>,
    pub platforms: Vec<String>,
    /// Why there are no devices.
    pub opencl_problem: Option<String>,
    pub devices: Vec<Examined>,
    pub chosen: Chosen,
    pub advice: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Context {
    pub renderer: String,
    pub vendor: String,
    pub version: String,
    pub api: String,
    pub window: bool,
}

#[derive(Debug, Serialize)]
pub struct Examined {
    pub index: usize,
    pub platform: String,
    pub name: String,
    pub vendor: String,
    pub version: String,
    pub driver: String,
    pub gpu: bool,
    pub compute_units: usize,
    pub memory: u64,
    pub max_allocation: u64,
    pub local_memory: u64,
    pub max_group_size: usize,
    /// The optional features that the app can use, and this device has.
    pub features: Vec<&'static str>,
    pub drives_gl: bool,
    pub kernels: Verdict,
    #[serde(serialize_with = "by_name")]
    pub routes: Vec<(Route, Verdict)>,
}

#[derive(Debug, Serialize)]
pub struct Verdict {
    pub works: bool,
    pub reason: Option<String>,
    /// Each kind of object that was tried on a route that works.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<Tried>,
}

/// What the app picks when it is given no options.
#[derive(Debug, Serialize)]
pub struct Chosen {
    pub device: String,
    /// `None` for the built-in engine.
    pub index: Option<usize>,
    /// `None` without OpenGL.
    pub route: Option<String>,
}

fn by_name<S: serde::Serializer>(routes: &[(Route, Verdict)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(routes.iter().map(|(route, verdict)| (route.to_string(), verdict)))
}

impl Verdict {
    fn failed(reason: impl Into<String>) -> Self {
        Self { works: false, reason: Some(reason.into()), objects: Vec::new() }
    }

    /// The first thing that a child tries decides; `blame` words its death.
    fn of((tried, ending): (Vec<Tried>, Ending), blame: fn(&str) -> String) -> Self {
        match (ending, tried.first().map(|first| first.failure.clone())) {
            (Ending::Died(death), _) => Self::failed(blame(&death)),
            (Ending::Survived, Some(None)) => Self { works: true, reason: None, objects: tried },
            (Ending::Survived, Some(Some(failure))) => Self::failed(failure),
            _ => Self::failed("it could not be tested, as the child process did not start up"),
        }
    }
}

impl Survey {
    /// Tests everything afresh, and replaces the verdicts that the app remembers.
    pub fn take(gl: Option<&Gl>, gl_problems: Vec<String>) -> Self {
        let (machine, listed) = (Hardware::inspect(), ocl_share::devices());
        let found = listed.clone().unwrap_or_default();
        let devices: Vec<_> = found.iter().map(|device| examine(gl, device)).collect();
        let mut advice = loading::notes().to_vec();
        advice.extend(match &listed {
            Ok(_) => advice::for_unused_cards(&machine, &found),
            Err(error) => advice::for_no_device(&machine, error),
        });
        if let Some(gl) = gl {
            advice.extend(advice::for_drawing(&machine, &gl.info().vendor, &gl.info().renderer));
            if cfg!(windows) {
                advice.extend(advice::for_drawing_on_windows(&gl.info().vendor, &found));
            }
            advice.extend(found.iter().zip(&devices).find_map(|(it, seen)| try_egl(gl, it, seen)));
        }
        let name = machine.system.as_deref().unwrap_or(std::env::consts::OS);
        let card = |card: &super::hardware::Card| {
            let module = card.module.as_deref().unwrap_or("none");
            format!("{} {} (kernel driver: {module})", card.vendor.name(), card.id)
        };
        Self {
            version: env!("CARGO_PKG_VERSION"),
            system: format!("{name}, {}", std::env::consts::ARCH),
            cards: machine.cards.iter().map(card).collect(),
            gl: gl.map(describe),
            gl_problems,
            platforms: ocl_share::platforms().unwrap_or_default(),
            opencl_problem: listed.err().as_ref().map(advice::cause),
            chosen: choose(gl, found, &devices),
            devices,
            advice,
        }
    }
}

fn describe(gl: &Gl) -> Context {
    let ocl_share::GlInfo { renderer, vendor, version, api, .. } = gl.info().clone();
    Context { renderer, vendor, version, api, window: gl.has_window() }
}

fn examine(gl: Option<&Gl>, device: &Device) -> Examined {
    let kernels = if device.has_compiler {
        let verdict =
            Verdict::of(probe::run(device, Task::Kernel), |death| format!("the driver {death}"));
        Verdict { objects: Vec::new(), ..verdict }
    } else {
        Verdict::failed("its driver has no kernel compiler")
    };
    let routes = Route::ALL.map(|route| match gl {
        Some(gl) => (route, try_route(gl, device, route)),
        None => (route, Verdict::failed("there is no OpenGL context to share with")),
    });
    let features = [
        ("images", device.has_images),
        ("3D image writes", device.has_extension("cl_khr_3d_image_writes")),
        ("doubles", device.has_extension("cl_khr_fp64")),
        ("64-bit atomics", device.has_extension("cl_khr_int64_base_atomics")),
        ("implicit GL sync", device.has_extension("cl_khr_gl_event")),
    ];
    Examined {
        index: device.index,
        platform: device.platform.clone(),
        name: device.name.clone(),
        vendor: device.vendor.clone(),
        version: device.version.clone(),
        driver: device.driver.clone(),
        gpu: device.is_gpu,
        compute_units: device.compute_units,
        memory: device.memory,
        max_allocation: device.max_allocation,
        local_memory: device.local_memory,
        max_group_size: device.max_group_size,
        features: features.into_iter().filter_map(|(name, has)| has.then_some(name)).collect(),
        drives_gl: gl.is_some_and(|gl| order::drives(gl, device)),
        kernels,
        routes: routes.into(),
    }
}

fn try_route(gl: &Gl, device: &Device, route: Route) -> Verdict {
    let is_offered = verdicts::is_offered(device, route);
    if !is_offered
        && route != Route::HostCopy
        && let Err(error) = Share::new(gl, device, &[route])
    {
        return Verdict::failed(child::reason(error));
    }
    let (tried, ending) = probe::run(device, Task::share(Surface::of(gl), route, true));
    if is_offered {
        verdicts::remember(gl, device, route, &ending);
    }
    Verdict::of((tried, ending), verdicts::blame)
}

/// Some drivers share with EGL alone, while a window on X11 starts out with GLX.
fn try_egl(gl: &Gl, device: &Device, examined: &Examined) -> Option<String> {
    let route = Route::GlSharing;
    let failed = examined.routes.iter().any(|(it, verdict)| *it == route && !verdict.works);
    if !(failed && gl.info().api == "GLX" && verdicts::is_offered(device, route)) {
        return None;
    }
    let outcome = probe::run(device, Task::share(Surface::Window { egl: true }, route, false));
    let index = device.index;
    Verdict::of(outcome, verdicts::blame)
        .works
        .then(|| format!("device {index} shares with EGL but not with GLX: run `sparkfield --egl`"))
}

fn choose(gl: Option<&Gl>, found: Vec<Device>, examined: &[Examined]) -> Chosen {
    let usable = block_on(order::best_first(gl, found)).into_iter().find_map(|device| {
        let examined = examined.iter().find(|it| it.index == device.index && it.kernels.works)?;
        let route =
            examined.routes.iter().find(|(_, verdict)| verdict.works).map(|it| it.0.to_string());
        (route.is_some() || gl.is_none()).then_some(Chosen {
            device: device.name,
            index: Some(device.index),
            route,
        })
    });
    usable.unwrap_or_else(|| Chosen {
        device: super::Backend::cpu(None).device_name(),
        index: None,
        route: gl.map(|_| Route::HostCopy.to_string()),
    })
}
