//! What particles take in memory, and whether they fit.

use crate::catalog;
use crate::machine::Backend;
use crate::particles::Vertex;
use crate::physics::stream::{Storage, Stream};
use crate::physics::{Motion, Setup};
use crate::scene::{Layer, count};
use crate::styles::Input;
use anyhow::{Result, bail};

const VERTEX_BYTES: u64 = size_of::<Vertex>() as u64;
/// What a rasterising kernel may keep per vertex: its position in sorted order, and its index.
const RASTER_BYTES: u64 = 16;
/// The most vertices in one buffer: glium refuses 2 GiB.
pub const MOST_VERTICES: usize = (1 << 26) - (1 << 16);
/// The same for a buffer that only kernels use.
const MOST_PRIVATE_VERTICES: usize = 1 << 30;
/// From this count a splatted stream is packed, if its scene allows. Below it, nothing is gained.
const PACKED_FROM: usize = 2_000_000;
/// The share of memory that particles may take. The rest is for pictures and other programs.
const SHARE: f64 = 0.9;

/// Whether there is a [`Vertex`] for each particle.
pub fn has_vertices(layer: &Layer, input: Input) -> bool {
    match input {
        Input::None => false,
        Input::VertexBuffers | Input::Vertices | Input::Raster => true,
        Input::Splat => !catalog::model(layer).is_stream(),
    }
}

/// `is_shared` says whether OpenGL has the buffer too.
pub fn vertices_per_buffer(backend: &Backend, is_shared: bool) -> usize {
    let fit = backend.device().map_or(u64::MAX, |device| device.max_allocation / VERTEX_BYTES);
    fit.clamp(1, if is_shared { MOST_VERTICES } else { MOST_PRIVATE_VERTICES } as u64) as usize
}

/// How a device stores a stream that has no vertices. Numbers are always computed in full.
pub fn storage(layer: &Layer, stream: &dyn Stream, input: Input) -> Storage {
    // The packing follows from the settings, so a track would have it redone in every step.
    stream.storage(input == Input::Splat && layer.count() >= PACKED_FROM && !layer.is_animated.0)
}

/// The memory that each particle takes where it is computed.
pub fn bytes_per_particle(backend: &Backend, setup: &Setup, input: Input) -> u64 {
    let layer = &setup.layer;
    let copies =
        if input == Input::VertexBuffers && backend.holds_vertices_twice() { 2 } else { 1 };
    let vertex = if has_vertices(layer, input) { VERTEX_BYTES * copies } else { 0 };
    // A column and a size are four bytes each.
    let channels = 4 * u64::from(layer.look.binds_color()) + 8 * u64::from(layer.look.binds_size());
    let state = match (&catalog::model(layer).motion, backend.device()) {
        (Motion::Stream(new), Some(_)) => {
            let storage = new(setup).map_or(Storage::Full, |it| storage(layer, &*it, input));
            let is_in_place = vertex > 0 && storage != Storage::Stateful;
            if is_in_place { 0 } else { storage.bytes_per_particle() as u64 }
        }
        (Motion::Stream(_), None) => Storage::Full.bytes_per_particle() as u64,
        (Motion::Solver(_), _) => {
            // Loading and saving hold the state twice more on the host: in columns, and in records.
            let is_on_host = !backend.is_gpu() || backend.is_integrated_gpu();
            let settings = layer.model.settings();
            settings.bytes_per_particle() + if is_on_host { 2 * settings.state_bytes() } else { 0 }
        }
    };
    let raster = if input == Input::Raster { RASTER_BYTES } else { 0 };
    vertex
        + state
        + raster
        + if vertex > 0 { channels + layer.look.bytes_per_particle() } else { 0 }
}

/// The bytes that particles may take.
pub fn budget(backend: &Backend) -> u64 {
    (backend.memory() as f64 * SHARE) as u64
}

/// The memory that all of a scene's particles take, given the input of each layer's style.
pub fn needed(backend: &Backend, setups: &[Setup], inputs: &[Input]) -> u64 {
    let bytes = |(setup, &input): (&Setup, _)| {
        setup.layer.particles * bytes_per_particle(backend, setup, input)
    };
    setups.iter().zip(inputs).map(bytes).sum()
}

fn particles(setups: &[Setup]) -> u64 {
    setups.iter().map(|setup| setup.layer.particles).sum()
}

/// The most particles that layers in these proportions can have here, and the model that sets
/// that limit if memory does not.
pub fn most_particles(
    backend: &Backend,
    setups: &[Setup],
    inputs: &[Input],
) -> (u64, Option<&'static str>) {
    let scaled = |room: u64, used: u64| {
        (u128::from(room) * u128::from(particles(setups)) / u128::from(used.max(1))) as u64
    };
    let limits = setups.iter().zip(inputs).map(|(Setup { layer, .. }, &input)| {
        let settings = layer.model.settings();
        let in_buffer = vertices_per_buffer(backend, input == Input::VertexBuffers) as u64;
        let most = match catalog::model(layer).is_stream() || settings.spans_buffers() {
            true => count::MAX,
            false => in_buffer.min(settings.most_particles()),
        };
        (scaled(most, layer.particles), Some(layer.model.kind()))
    });
    let fit = (scaled(budget(backend), needed(backend, setups, inputs)), None);
    limits.fold(fit, Ord::min)
}

/// Refuses a count that cannot fit, before anything is allocated.
pub fn check(backend: &Backend, setups: &[Setup], inputs: &[Input]) -> Result<()> {
    let (most, model) = most_particles(backend, setups, inputs);
    if particles(setups) <= most {
        return Ok(());
    }
    // Free memory changes, and the count that is suggested should still fit at the next try.
    let (most, free) =
        if backend.is_integrated_gpu() { (most / 10 * 9, " free") } else { (most, "") };
    let (asked, most, device) =
        (count::short(particles(setups)), count::short(most), backend.device_name());
    let needed = needed(backend, setups, inputs);
    let advice = advice(setups.iter().map(|it| &it.layer), &most);
    if let Some(model) = model.filter(|_| needed <= budget(backend)) {
        bail!("{asked} particles are more than the {model} model can hold on {device}. {advice}");
    }
    let (needed, has) = (size(needed), size(backend.memory()));
    bail!("{asked} particles need {needed}; {device} has {has}{free}. {advice}")
}

/// How to come down to this many particles. `-n` changes only the layers that have no file.
pub fn advice<'a>(mut layers: impl Iterator<Item = &'a Layer>, most: &str) -> String {
    match layers.any(|layer| layer.file.is_empty()) {
        true => format!("Try -n {most}"),
        false => format!("Thin the particle file out to {most}, or choose another --device"),
    }
}

fn size(bytes: u64) -> String {
    let (unit, name) = if bytes < 1_000_000_000 { (1e6, "MB") } else { (1e9, "GB") };
    format!("{:.1} {name}", bytes as f64 / unit)
}

#[cfg(test)]
mod tests {
    use super::advice;
    use crate::catalog::builtin;
    use crate::scene::Layer;

    #[test]
    fn a_lower_count_is_advised_unless_every_layer_is_a_file() {
        let made = builtin::scene("fountain", &[]).unwrap().layers.remove(0);
        let read = Layer { file: "scan.ply".into(), ..made.clone() };
        assert_eq!(advice([&made].into_iter(), "2M"), "Try -n 2M");
        assert_eq!(advice([&read, &made].into_iter(), "2M"), "Try -n 2M");
        assert!(advice([&read, &read].into_iter(), "2M").starts_with("Thin the particle file"));
    }
}
