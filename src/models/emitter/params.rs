//! The emitter model's numbers; `kernels/models/emitter/emitter.cl` says how they are used.

use super::packing::packing;
use super::settings::{Emitter, Emitters, MAX_ITEMS};
use crate::physics::stream::packing::Packing;
use crate::physics::surroundings::Surroundings;
use crate::physics::surroundings::forces::{Attractor, NOISE_PERIOD, WAVES, Wave, curl_waves};
use crate::physics::{Pointer, Setup, Step};
use crate::random::mix_bits;
use crate::scene::Layer;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use std::ops::Range;

/// The bits of `index * stride` below the cohort.
pub const COHORT_SHIFT: u32 = 43;
/// About how many neighbours in memory should also be neighbours in space.
const PATCH: f64 = 16384.0;

/// One emitter at one step.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Params {
    pub position: Vec3,
    pub inner_radius: f32,
    pub size: Vec3,
    pub radius: f32,
    pub velocity: Vec3,
    pub blast: f32,
    pub scatter: Vec3,
    pub spread: f32,
    pub color: Vec3,
    pub rainbow: f32,
    pub gravity: Vec3,
    pub dt: f32,
    pub stride: u64,
    pub spacing: u32,
    pub bands: u32,
    pub life_steps: i32,
    pub tick: i32,
    pub cycle: u32,
    pub seed: u32,
    pub shape: u32,
    pub launch: u32,
    pub life_per_step: f32,
    pub cohort_turns: f32,
    pub ribbons: f32,
    pub rays: f32,
    pub grip: f32,
    pub noise_time: f32,
    pub pointer: Pointer,
    pub time: f32,
    pub padding: [u32; 2],
}

impl Params {
    /// The index at which a cohort begins, which is a multiple of four.
    pub fn start_of(&self, cohort: u32) -> usize {
        (u64::from(cohort) << COHORT_SHIFT).div_ceil(self.stride).next_multiple_of(4) as usize
    }

    /// The indices that are born in this step. They may run past the emitter's last.
    pub fn due(&self) -> Range<usize> {
        let first_born_in = |tick: i32| self.start_of((256 * tick as u32).div_ceil(self.spacing));
        first_born_in(self.tick)..first_born_in(self.tick + 1)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Collider {
    pub position: Vec3,
    pub bounce: f32,
    /// A plane's normal, a sphere's radius three times, or a box's half sides.
    pub form: Vec3,
    pub friction: f32,
    pub shape: [u32; 4],
}

/// What all of a scene's emitters have in common.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct World {
    pub waves: [Wave; WAVES],
    pub attractors: [Attractor; MAX_ITEMS],
    pub colliders: [Collider; MAX_ITEMS],
}

/// The parts of the general emitter that a scene uses. The rest is compiled out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    pub drag: bool,
    pub curl: bool,
    pub rainbow: bool,
    pub attractors: usize,
    pub colliders: usize,
}

impl Features {
    /// Nothing but gravity acts.
    pub fn is_ballistic(&self) -> bool {
        !self.drag && self.attractors == 0 && self.colliders == 0
    }
}

/// All that the kernel and the CPU reference take from a layer.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// Each emitter's particles, and its params before the first step.
    sources: Vec<(Range<usize>, Params)>,
    pub world: World,
    pub features: Features,
    pub surroundings: Surroundings,
    /// How the particles would be packed if only gravity acted on them.
    pub packing: Option<Packing>,
    curl_change: f64,
    /// The layer, if its particles' ages have to be stored.
    pub stateful: Option<Layer>,
}

impl Inputs {
    pub fn new(Setup { layer, surroundings }: &Setup, model: &Emitters) -> Self {
        let share = |emitter: &Emitter| f64::from(emitter.rate) * f64::from(emitter.life);
        let total: f64 = model.emitters.iter().map(share).sum();
        let (mut so_far, mut start) = (0.0, 0);
        let sources = model.emitters.iter().zip(0..).map(|(emitter, index)| {
            so_far += share(emitter);
            // Every emitter begins on a whole group of four.
            let end = (so_far / total * layer.particles as f64).round() as usize;
            let range = start..end.next_multiple_of(4).min(layer.count());
            start = range.end;
            let seed = seed(layer, index);
            (range.clone(), params(model, emitter, range.len().max(1), layer.step(), seed))
        });
        Self {
            sources: sources.collect(),
            world: world(model, layer.seed as u32),
            features: Features {
                drag: model.drag > 0.0,
                curl: model.drag > 0.0 && model.curl > 0.0,
                rainbow: model.emitters.iter().any(|emitter| emitter.rainbow > 0.0),
                attractors: model.attractors.len(),
                colliders: model.colliders.len(),
            },
            surroundings: surroundings.clone(),
            packing: packing(layer, model).filter(|_| surroundings.is_empty()),
            curl_change: model.curl_change.into(),
            stateful: model.stateful_key().map(|_| layer.clone()),
        }
    }

    /// Gives params a step's time and pointer.
    pub fn during(&self, params: Params, step: &Step) -> Params {
        let noise_time = (step.time * self.curl_change / NOISE_PERIOD).fract() as f32;
        Params { noise_time, pointer: step.pointer, time: step.time as f32, ..params }
    }

    /// Each emitter's particles and params, for the state that has `steps_done` behind it.
    /// `step` is the one that leads to that state, if it is still to be taken.
    pub fn params_at(&self, steps_done: u64, step: &Step) -> Vec<(Range<usize>, Params)> {
        let at_step = |(range, params): &(Range<usize>, Params)| {
            let mut params = *params;
            if let Some(last) = steps_done.checked_sub(1) {
                let life = params.life_steps as u64;
                (params.tick, params.cycle) = ((last % life) as i32, (last / life) as u32);
            }
            (range.clone(), self.during(params, step))
        };
        self.sources.iter().map(at_step).collect()
    }
}

/// The seed of the emitter at a place in the list.
pub fn seed(layer: &Layer, index: u32) -> u32 {
    mix_bits(mix_bits(layer.seed as u32).wrapping_add(index))
}

/// The bands that give square patches to a cohort. A ring is some seven times as long as it is wide.
pub fn bands(cohort_size: f64) -> u32 {
    (cohort_size / PATCH / 7.0).sqrt().round().max(1.0) as u32
}

pub fn params(model: &Emitters, emitter: &Emitter, count: usize, dt: f32, seed: u32) -> Params {
    let life_steps = emitter.life_steps(dt);
    // More than one burst in a step would be a steady stream.
    let cohorts =
        if emitter.bursts == 0 { u64::MAX } else { emitter.bursts }.min(life_steps.into());
    Params {
        position: emitter.position,
        inner_radius: emitter.inner_radius,
        size: emitter.size,
        radius: emitter.radius,
        velocity: emitter.velocity,
        blast: emitter.blast,
        scatter: emitter.scatter,
        spread: emitter.spread,
        color: emitter.color,
        rainbow: emitter.rainbow,
        gravity: model.gravity,
        dt,
        stride: (cohorts << COHORT_SHIFT) / count as u64,
        spacing: (u64::from(life_steps) * 256 / cohorts) as u32,
        bands: bands(count as f64 / cohorts as f64),
        life_steps: life_steps as i32,
        tick: -1,
        cycle: 0,
        seed,
        shape: emitter.shape as u32,
        launch: emitter.launch.into(),
        life_per_step: dt / emitter.life,
        cohort_turns: 1.0 / cohorts as f32,
        ribbons: emitter.ribbons as f32,
        rays: emitter.rays as f32,
        grip: -(-model.drag * dt).exp_m1(),
        noise_time: 0.0,
        pointer: Pointer::default(),
        time: 0.0,
        padding: [0; 2],
    }
}

fn world(model: &Emitters, seed: u32) -> World {
    let mut world =
        World { waves: curl_waves(model.curl, model.curl_size, seed), ..World::zeroed() };
    for (slot, it) in world.attractors.iter_mut().zip(&model.attractors) {
        let spin = it.axis.normalize_or_zero() * it.vortex;
        *slot = Attractor { position: it.position, radius: it.radius, spin, pull: it.pull };
    }
    for (slot, it) in world.colliders.iter_mut().zip(&model.colliders) {
        let forms = [it.normal.normalize_or_zero(), Vec3::splat(it.radius), 0.5 * it.size];
        *slot = Collider {
            position: it.position,
            bounce: it.bounce,
            form: forms[it.shape as usize],
            friction: it.friction,
            shape: [it.shape as u32; 4],
        };
    }
    world
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn the_parameters_have_the_kernels_layout() {
        let layouts = [
            layout!(Params = "Params" {
                position + inner_radius, size + radius, velocity + blast, scatter + spread,
                color + rainbow, gravity + dt, stride, spacing, bands, life_steps, tick, cycle,
                seed, shape, launch, life_per_step, cohort_turns, ribbons, rays, grip,
                noise_time, pointer, time, padding,
            }),
            layout!(Collider = "Collider" {
                position + bounce, form + friction, shape,
            }),
            layout!(World = "World" {
                waves, attractors, colliders,
            }),
        ];
        let files = sources!(
            "gpu/vertex",
            "gpu/random",
            "physics/pointer",
            "gpu/body",
            "physics/forces",
            "physics/solids",
            "models/emitter/emitter"
        );
        let features = "DRAG CURL RAINBOW ATTRACTORS COLLIDERS SOLIDS SHAPES FORCES WIND \
                        SCENE_ATTRACTORS SCENE_CURLS SCENE_CODES";
        let defines: Vec<_> = features.split(' ').map(|name| (name, 0)).collect();
        check(&files, &defines, &layouts).unwrap();
    }
}
