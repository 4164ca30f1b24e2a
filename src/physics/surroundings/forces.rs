//! The parameters and the CPU reference of `kernels/physics/forces.cl`, which explains the method.

use crate::random::{Random, mix_bits, on_sphere};
use crate::scene::force::{Force, Kind, MAX_FORCES};
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// Plane waves in a curl noise.
pub const WAVES: usize = 16;
/// The noise repeats after this long, in units of 1 / its rate of change, so that its clock can wrap.
pub const NOISE_PERIOD: f64 = 64.0;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Wave {
    pub number: Vec3,
    pub frequency: f32,
    pub amplitude: Vec3,
    pub phase: f32,
}

/// Curl noise of about this magnitude, whose largest eddies are `size` wide.
pub fn curl_waves(magnitude: f32, size: f32, seed: u32) -> [Wave; WAVES] {
    std::array::from_fn(|index| {
        let mut random = Random::new(seed, index as u32, u32::MAX);
        // Two and a half octaves. Speeds fall with size about as they do in turbulence.
        let fineness = (2.5 * index as f32 / WAVES as f32).exp2();
        let direction = on_sphere(random.unit(), random.unit());
        let (across, up) = direction.any_orthonormal_pair();
        let (sin, cos) = (std::f32::consts::TAU * random.unit()).sin_cos();
        Wave {
            number: direction * fineness / size,
            frequency: ((random.unit() - 0.5) * fineness * NOISE_PERIOD as f32).round(),
            amplitude: (across * cos + up * sin) * magnitude * 0.53 / fineness.sqrt(),
            phase: random.unit(),
        }
    })
}

impl Wave {
    /// The wave's height at a point. `shift` is its phase at the origin.
    #[inline]
    pub fn height(&self, [x, y, z]: [f32; 3], shift: f32) -> f32 {
        let u = from_whole(self.number.x * x + self.number.y * y + self.number.z * z + shift);
        u * (5.196 - 20.784 * u * u)
    }
}

/// The distance from the nearest whole number, with its sign. Adding 1.5 × 2²³ rounds away the
/// fraction, in an instruction that every processor has for vectors.
#[inline]
pub fn from_whole(x: f32) -> f32 {
    const ROUNDER: f32 = 12_582_912.0;
    x - ((x + ROUNDER) - ROUNDER)
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Attractor {
    pub position: Vec3,
    pub radius: f32,
    pub spin: Vec3,
    pub pull: f32,
}

impl Attractor {
    pub fn acceleration(&self, position: Vec3) -> Vec3 {
        let inwards = (self.position - position) / self.radius;
        let closeness = (1.0 + inwards.length_squared()).sqrt().recip();
        (inwards * self.pull + inwards.cross(self.spin)) * closeness.powi(3)
    }
}

/// The kernel's `Forces`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct ForceParameters {
    wind: Vec3,
    drag: f32,
    curl_rates: [f32; MAX_FORCES],
    attractors: [Attractor; MAX_FORCES],
    curls: [[Wave; WAVES]; MAX_FORCES],
}

/// The forces on one layer, apart from those written as code.
#[derive(Clone, Debug, PartialEq)]
pub struct Forces {
    pub(super) parameters: Box<ForceParameters>,
    pub(super) has_wind: bool,
    pub(super) attractors: usize,
    pub(super) curls: usize,
}

impl Forces {
    /// Each force comes with its place in the scene, so that all layers feel the same eddies.
    pub fn new<'a>(forces: impl Iterator<Item = (usize, &'a Force)>, seed: u32) -> Self {
        let (mut it, mut has_wind, mut attractors, mut curls) =
            (Box::new(ForceParameters::zeroed()), false, 0, 0);
        for (index, force) in forces {
            match force.kind {
                Kind::Wind => {
                    it.wind += force.velocity;
                    it.drag += force.drag;
                    has_wind = true;
                }
                Kind::Attractor => {
                    let Force { position, radius, pull, .. } = *force;
                    let spin = force.axis.normalize_or_zero() * force.vortex;
                    it.attractors[attractors] = Attractor { position, radius, spin, pull };
                    attractors += 1;
                }
                Kind::Curl => {
                    let seed = mix_bits(seed).wrapping_add(index as u32);
                    it.curls[curls] = curl_waves(force.strength, force.size, seed);
                    it.curl_rates[curls] = force.change / NOISE_PERIOD as f32;
                    curls += 1;
                }
                Kind::Code => {}
            }
        }
        Self { parameters: it, has_wind, attractors, curls }
    }

    pub fn is_empty(&self) -> bool {
        !self.has_wind && self.attractors + self.curls == 0
    }

    /// The air's velocity, for a model that has drag of its own.
    pub fn wind(&self) -> Vec3 {
        self.parameters.wind
    }

    /// The mean acceleration over a step of `dt` that starts at `time`.
    pub fn acceleration(&self, position: Vec3, velocity: Vec3, time: f32, dt: f32) -> Vec3 {
        let (it, mut sum) = (&self.parameters, Vec3::ZERO);
        if self.has_wind {
            sum = (it.wind - velocity) * (-(-it.drag * dt).exp_m1() / dt);
        }
        for attractor in &it.attractors[..self.attractors] {
            sum += attractor.acceleration(position);
        }
        for (waves, rate) in it.curls[..self.curls].iter().zip(it.curl_rates) {
            let periods = (time * rate).rem_euclid(1.0);
            for wave in waves {
                let shift = wave.frequency * periods + wave.phase;
                sum += wave.amplitude * wave.height(position.into(), shift);
            }
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn the_parameters_have_the_kernels_layout() {
        let layouts = [
            layout!(Wave = "Wave" { number + frequency, amplitude + phase }),
            layout!(Attractor = "Attractor" { position + radius, spin + pull }),
            layout!(ForceParameters = "Forces" { wind + drag, curl_rates, attractors, curls }),
        ];
        let defines = ["FORCES", "WIND", "SCENE_ATTRACTORS", "SCENE_CURLS", "SCENE_CODES"]
            .map(|name| (name, 0));
        check(
            &sources!("gpu/vertex", "gpu/random", "physics/pointer", "gpu/body", "physics/forces"),
            &defines,
            &layouts,
        )
        .unwrap();
    }
}
