//! How particles are stored, what that takes, and whether it fits.

use super::Backend;
use super::host::Output;
use crate::compute::stream_splat::Layout;
use crate::particles::Vertex;
use crate::plan::{self, packing::Packing};
use crate::scene::{Scene, count};
use anyhow::{Result, bail};

const VERTEX_BYTES: u64 = size_of::<Vertex>() as u64;
/// The most vertices in one buffer: glium refuses 2 GiB.
pub const MOST_VERTICES: usize = (1 << 26) - (1 << 16);
/// From this count a splatted stream is packed, if its scene allows. Below it, nothing is gained.
const PACKED_FROM: usize = 2_000_000;
/// The share of memory that particles may take. The rest is for pictures and other programs.
const SHARE: f64 = 0.9;

/// Whether there is a [`Vertex`] for each particle.
pub fn has_vertices(scene: &Scene, output: Output) -> bool {
    match output {
        Output::Numbers => false,
        Output::Points | Output::Smoke => true,
        Output::Splat => plan::Stream::of(scene).is_none(),
    }
}

pub fn vertices_per_buffer(backend: &Backend) -> usize {
    let fit = backend.device().map_or(u64::MAX, |device| device.max_allocation / VERTEX_BYTES);
    fit.clamp(1, MOST_VERTICES as u64) as usize
}

/// How a device stores a stream that has no vertices. Numbers are always computed in full.
pub fn layout(scene: &Scene, plan: &plan::Stream, output: Output) -> Layout {
    let may_pack = output == Output::Splat && scene.count() >= PACKED_FROM;
    Layout::new(plan, may_pack.then(|| Packing::of(scene)).flatten())
}

/// The memory that each particle takes where it is computed.
pub fn bytes_per_particle(backend: &Backend, scene: &Scene, output: Output) -> u64 {
    // Without a GPU, OpenGL's copy of the vertices is in the same memory.
    let copies = if output == Output::Points && !backend.is_gpu() { 2 } else { 1 };
    let vertex = if has_vertices(scene, output) { VERTEX_BYTES * copies } else { 0 };
    vertex
        + match (plan::Stream::of(scene), backend.device()) {
            (Some(_), Some(_)) if vertex > 0 => 0,
            (Some(plan), Some(_)) => layout(scene, &plan, output).bytes_per_particle() as u64,
            (Some(_), None) => 24,
            (None, _) => scene.model.settings().bytes_per_particle(),
        }
}

/// The bytes that particles may take.
pub fn budget(backend: &Backend) -> u64 {
    (total(backend) as f64 * SHARE) as u64
}

fn total(backend: &Backend) -> u64 {
    backend.device().map_or_else(host_memory, |device| device.memory)
}

fn host_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    if total == 0 { u64::MAX } else { total }
}

/// The most particles that this scene can have here.
pub fn most_particles(backend: &Backend, scene: &Scene, output: Output) -> u64 {
    let fit = budget(backend) / bytes_per_particle(backend, scene, output);
    let is_solver = plan::Stream::of(scene).is_none();
    fit.min(if is_solver { vertices_per_buffer(backend) as u64 } else { count::MAX })
}

/// Refuses a count that cannot fit, before anything is allocated.
pub fn check(backend: &Backend, scene: &Scene, output: Output) -> Result<()> {
    let most = most_particles(backend, scene, output);
    if scene.particles <= most {
        return Ok(());
    }
    let (asked, most, device) =
        (count::short(scene.particles), count::short(most), backend.device_name());
    let needed = scene.particles * bytes_per_particle(backend, scene, output);
    if needed <= budget(backend) {
        bail!(
            "{asked} particles are more than the {} model can hold on {device}. Try -n {most}",
            scene.model.kind()
        );
    }
    let (needed, has) = (size(needed), size(total(backend)));
    bail!("{asked} particles need {needed}; {device} has {has}. Try -n {most}")
}

fn size(bytes: u64) -> String {
    let (unit, name) = if bytes < 1_000_000_000 { (1e6, "MB") } else { (1e9, "GB") };
    format!("{:.1} {name}", bytes as f64 / unit)
}
