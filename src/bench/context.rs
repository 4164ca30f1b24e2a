//! What every case of the benchmark works with.

use super::record::{FORMAT, MachineInfo, Measurement, Run, Skipped, WORKLOAD};
use super::sampling::Sampling;
use crate::machine;
use crate::machine::{Backend, Options};
use anyhow::{Result, anyhow};
use ocl_share::{Gl, Route};
use std::time::Duration;
use sysinfo::{CpuRefreshKind, System};

pub struct BenchContext {
    /// The device under test, on its best route. Without OpenGL it only computes.
    pub backend: Backend,
    pub quick: bool,
    pub(super) run: Run,
    /// The user named a route, so no other is used.
    has_fixed_route: bool,
    gl: Result<Gl, String>,
}

impl BenchContext {
    pub(super) fn new(options: &Options, quick: bool) -> Result<Self> {
        let gl = machine::headless_gl(options).map_err(|error| error.to_string());
        if let (Err(reason), Some(route)) = (&gl, options.route) {
            anyhow::bail!("the {route} route needs OpenGL: {reason}");
        }
        let backend = machine::connect(gl.as_ref().ok(), options)?;
        let run = Run {
            format: FORMAT,
            workload: WORKLOAD,
            quick,
            machine: machine(&backend),
            ..Run::default()
        };
        Ok(Self { backend, quick, run, has_fixed_route: options.route.is_some(), gl })
    }

    pub fn gl(&self) -> Result<&Gl> {
        self.gl.as_ref().map_err(|reason| anyhow!("{reason}"))
    }

    /// Whether the device can take the counts for which the targets are set.
    pub fn is_large_gpu(&self) -> bool {
        self.backend.is_large_gpu()
    }

    /// The value for a large GPU, another GPU or a CPU. A quick run takes the next one down.
    pub fn sized<T>(&self, large_gpu: T, gpu: T, cpu: T) -> T {
        match (self.is_large_gpu(), self.backend.is_gpu(), self.quick) {
            (true, _, false) => large_gpu,
            (true, _, true) | (false, true, false) => gpu,
            _ => cpu,
        }
    }

    /// A backend for each route that works, the best first. The others are noted under `name`.
    pub fn routes(&mut self, name: &str) -> Result<Vec<Backend>> {
        let gl = self.gl()?.clone();
        let mut backends = vec![self.backend.clone()];
        let best = self.backend.route();
        let Some(index) =
            self.backend.device().filter(|_| !self.has_fixed_route).map(|it| it.index)
        else {
            return Ok(backends);
        };
        for &route in Route::ALL.iter().filter(|&&route| Some(route) != best) {
            let options = Options {
                device: Some(index.to_string()),
                route: Some(route),
                ..Options::default()
            };
            match machine::connect(Some(&gl), &options) {
                Ok(backend) => backends.push(backend),
                Err(_) if name.is_empty() => {}
                Err(error) => self.skip(&format!("{name} on {route}"), &format!("{error:#}")),
            }
        }
        Ok(backends)
    }

    pub(super) fn sampling(&self) -> Sampling {
        Sampling::within(Duration::from_millis(if self.quick { 250 } else { 1000 }))
    }

    /// Warms up, then repeats `work`, which returns how long it took, for as long as is useful.
    pub fn sample(&self, work: impl FnMut() -> Result<Duration>) -> Result<Vec<f64>> {
        self.sampling().sample(work)
    }

    /// Like [`BenchContext::sample`], by the wall clock. `work` must wait for what it starts.
    pub fn time(&self, work: impl FnMut() -> Result<()>) -> Result<Vec<f64>> {
        self.sampling().time(work)
    }

    /// Adds a result, which is of the device under test unless it names another.
    pub fn record(&mut self, mut measurement: Measurement) {
        if measurement.device.is_empty() {
            measurement.device = self.backend.device_name();
        }
        self.run.results.push(measurement);
    }

    pub fn skip(&mut self, name: &str, reason: &str) {
        self.run.skipped.push(Skipped { name: name.into(), reason: reason.into() });
    }
}

fn machine(backend: &Backend) -> MachineInfo {
    let mut system = System::new();
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    let gl = backend.gl.as_ref().map(Gl::info);
    let profile = if cfg!(debug_assertions) { "debug" } else { "release" };
    MachineInfo {
        device: backend.device_name(),
        is_gpu: Some(backend.is_gpu()),
        driver: backend.device().map(|device| format!("{} {}", device.platform, device.driver)),
        gl_renderer: gl.map(|info| info.renderer.clone()),
        gl_version: gl.map(|info| info.version.clone()),
        processor: system
            .cpus()
            .first()
            .map(|cpu| cpu.brand().trim().to_owned())
            .unwrap_or_default(),
        threads: rayon::current_num_threads(),
        system: format!(
            "{} {}",
            System::long_os_version().unwrap_or_default(),
            std::env::consts::ARCH
        ),
        build: format!("{} {profile}", env!("CARGO_PKG_VERSION")),
    }
}
