//! What the stateful path adds to an emitter's parameters. `stateful/state.cl` says how it is used.

use super::pools::{Pool, steps};
use super::sources::Source;
use crate::models::emitter::settings::{Emitter, Shape};
use bytemuck::{Pod, Zeroable};
use glam::{EulerRot, Mat3, Vec3};

// The fields and flags of a particle's status that the host needs.
pub const AGE_ZERO: u32 = 0x0010_0000;
pub const IS_ALIVE: u32 = 0x1000_0000;
pub const JUST_HIT: u32 = 0x4000_0000;
pub const JUST_DIED: u32 = 0x8000_0000;

/// The most seconds that a held particle takes to fade in. The status counts up to 127 steps.
const FADE_IN: (f32, u64) = (0.8, 127);

/// The kernels' `Emitter`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct EmitterParams {
    x_axis: Vec3,
    hold: f32,
    y_axis: Vec3,
    sweep: f32,
    z_axis: Vec3,
    scale: f32,
    position: Vec3,
    left: f32,
    velocity: Vec3,
    across: f32,
    scatter: Vec3,
    cosine: f32,
    slots: u32,
    plane: u32,
    patches: u32,
    dies_on_hit: u32,
    life_spread: f32,
    fade_in_per_step: f32,
    inherit_velocity: f32,
    inherit_color: f32,
}

impl EmitterParams {
    pub fn new(emitter: &Emitter, pool: &Pool, source: Option<&Source>, dt: f32) -> Self {
        let [x, y, z] = emitter.rotation.to_array().map(f32::to_radians);
        let Mat3 { x_axis, y_axis, z_axis } = Mat3::from_euler(EulerRot::ZYX, z, y, x);
        let (scale, half_width) = match emitter.shape {
            Shape::Point | Shape::Ring | Shape::Sphere | Shape::Cone => (1.0, emitter.radius),
            Shape::Box => (1.0, 0.5 * emitter.size.x),
            Shape::Line => (emitter.length, 0.5),
            Shape::Text => (emitter.height, 0.0),
            Shape::Image => (emitter.width, 0.0),
            Shape::Mesh | Shape::Particles => (emitter.scale, 0.0),
        };
        let [left, right] =
            source.map_or([-half_width, half_width], |source| source.bounds.map(|it| it.x));
        Self {
            x_axis,
            hold: steps(emitter.hold, dt) as f32,
            y_axis,
            sweep: steps(emitter.sweep, dt).min(pool.period.into()) as f32,
            z_axis,
            scale,
            position: emitter.position,
            left,
            velocity: emitter.velocity,
            across: (right - left).max(1e-18).recip(),
            scatter: emitter.scatter,
            cosine: emitter.angle.to_radians().cos(),
            slots: pool.slots as u32,
            plane: pool.range.len() as u32,
            patches: source.map_or(0, |source| source.patches.len() as u32),
            dies_on_hit: emitter.dies_on_hit.into(),
            life_spread: emitter.life_spread,
            fade_in_per_step: 1.0
                / steps(emitter.hold.min(FADE_IN.0), dt).clamp(1, FADE_IN.1) as f32,
            inherit_velocity: emitter.inherit_velocity,
            inherit_color: emitter.inherit_color,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::sources::Patch;
    use super::EmitterParams;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn the_parameters_have_the_kernels_layout() {
        let layouts = [
            layout!(EmitterParams = "Emitter" {
                x_axis + hold, y_axis + sweep, z_axis + scale, position + left, velocity + across,
                scatter + cosine, slots, plane, patches, dies_on_hit, life_spread,
                fade_in_per_step, inherit_velocity, inherit_color,
            }),
            layout!(Patch = "Patch" { corner, along, across, tints }),
        ];
        let files = sources!(
            "gpu/vertex",
            "gpu/random",
            "physics/pointer",
            "gpu/body",
            "physics/forces",
            "physics/solids",
            "models/emitter/emitter",
            "models/emitter/stateful/state",
            "models/emitter/stateful/shapes"
        );
        let features = "DRAG CURL RAINBOW ATTRACTORS COLLIDERS SOLIDS SHAPES FORCES WIND \
                        SCENE_ATTRACTORS SCENE_CURLS SCENE_CODES";
        let defines: Vec<_> = features.split(' ').map(|name| (name, 0)).collect();
        check(&files, &defines, &layouts).unwrap();
    }
}
