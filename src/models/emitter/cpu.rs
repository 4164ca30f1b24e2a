//! The CPU reference for `kernels/models/emitter/emitter.cl`, which explains the method.

use super::params::{COHORT_SHIFT, Collider, Inputs, Params, World};
use super::settings::{Shape, Solid};
use crate::physics::pointer;
use crate::physics::stream::block::{BLOCK, Block, Body, Reference};
use crate::physics::surroundings::Solids;
use crate::physics::surroundings::forces::from_whole;
use crate::random::{Random, mix_bits, on_sphere, unit_interval};
use crate::splat::Appearance;
use glam::Vec3;
use std::ops::Range;

/// One emitter at one step.
pub struct Emitter<'a> {
    pub params: Params,
    pub inputs: &'a Inputs,
    /// As they are in this step.
    pub solids: Solids,
}

/// Four particles in a row, which are born at the same instant.
#[derive(Clone, Copy)]
struct GroupOfFour {
    cohort: u32,
    births: u32,
    age: i32,
    is_waiting: bool,
    noise: u32,
    lag: f32,
}

/// A birthplace in the unit square.
#[derive(Clone, Copy)]
struct Place {
    turn: f32,
    depth: f32,
}

impl Emitter<'_> {
    #[inline]
    fn four(&self, index: u32) -> GroupOfFour {
        let (params, first) = (&self.params, index & !3);
        let cohort = ((u64::from(first) * params.stride) >> COHORT_SHIFT) as u32;
        let noise = mix_bits(first ^ !params.seed);
        let age = params.tick - ((cohort * params.spacing) >> 8) as i32;
        let births = params.cycle.wrapping_add(u32::from(age >= 0));
        GroupOfFour {
            cohort,
            births,
            age: if age < 0 { age + params.life_steps } else { age },
            is_waiting: births == 0 && params.launch == 0,
            noise,
            lag: ((noise & 255) as f32 + 0.5) / 256.0,
        }
    }

    fn birthplace(&self, index: u32, four: GroupOfFour) -> Place {
        let params = &self.params;
        let within = ((u64::from(index) * params.stride) >> (COHORT_SHIFT - 32)) as u32;
        let along = u64::from(within) * u64::from(params.bands);
        let twist = four.cohort.wrapping_mul(0x9e37_79b9).wrapping_add(params.seed);
        let across_band = unit_interval(mix_bits(index ^ params.seed));
        Place {
            turn: unit_interval((along as u32).wrapping_add(twist)),
            depth: ((along >> 32) as f32 + across_band) / params.bands as f32,
        }
    }

    /// The share of its life that a particle has left, as files report it.
    pub fn life(&self, index: u32) -> f32 {
        let it = self.four(index);
        let head_start = if it.births == 0 { it.lag } else { 0.0 };
        let life = 1.0 - (it.age as f32 - head_start) * self.params.life_per_step;
        if it.is_waiting { 0.0 } else { life.clamp(f32::EPSILON, 1.0) }
    }

    fn gather_into_ribbons(&self, it: Place, four: GroupOfFour) -> f32 {
        let birth = (four.cohort as f32 + four.lag) * self.params.cohort_turns;
        let place = it.turn * self.params.ribbons;
        let off = 2.0 * place.fract() - 1.0;
        let sway = 0.035 * (std::f32::consts::PI * (6.0 * birth + 3.0 * it.depth)).sin();
        (place.floor() + 0.5 * off.powi(7)) / self.params.ribbons + birth + 0.15 * it.depth + sway
    }

    fn be_born(&self, index: u32, four: GroupOfFour) -> Body {
        let (params, it) = (&self.params, self.birthplace(index, four));
        let mut own = Random::new(params.seed, index, four.births);
        let mut burst = Random::new(!params.seed, four.cohort, four.births);
        let is = |shape: Shape| params.shape == shape as u32;
        let between = |power: i32, share: f32| {
            let inner = params.inner_radius.powi(power);
            inner + (params.radius.powi(power) - inner) * share
        };
        let turn = if params.ribbons > 0.0 { self.gather_into_ribbons(it, four) } else { it.turn };
        let mut outwards = on_sphere(turn, if is(Shape::Ring) { 0.5 } else { it.depth });
        if params.rays > 0.0 {
            let aim = Random::new(burst.bits(), (it.turn * params.rays) as u32, 0).in_cube() + 0.5;
            outwards = on_sphere(aim.x, aim.y) * (1.0 - 0.15 * aim.z - 0.5 * it.depth.powi(4));
        }
        let mut offset = Vec3::ZERO;
        let third = own.unit();
        if is(Shape::Ring) {
            offset = on_sphere(turn, 0.5) * between(2, it.depth).sqrt();
        } else if is(Shape::Sphere) {
            offset = outwards * between(3, third).cbrt();
        } else if is(Shape::Box) {
            offset = (Vec3::new(it.turn, it.depth, third) - 0.5) * params.size;
            if params.rays == 0.0 {
                outwards = offset.normalize_or_zero();
            }
        }
        let mut velocity = params.velocity + outwards * params.blast;
        if params.spread > 0.0 {
            velocity += own.in_ball() * params.spread;
        }
        Body { position: params.position + offset + burst.in_cube() * params.scatter, velocity }
    }

    /// Moves particles that are all alive, one force at a time, so that each loop is vector code.
    fn fly(&self, block: &mut Block, places: Range<usize>) {
        let (params, world, features) = (&self.params, &self.inputs.world, self.inputs.features);
        let (solids, forces) = (&self.solids, &self.inputs.surroundings.forces);
        if features.drag {
            let mut air = forces.wind().to_array().map(|speed| [speed; BLOCK]);
            if features.curl {
                curl_noise(&mut air, &block.position, places.clone(), params.noise_time, world);
            }
            for (velocity, air) in block.velocity.iter_mut().zip(&air) {
                for (v, air) in velocity[places.clone()].iter_mut().zip(&air[places.clone()]) {
                    *v += (air - *v) * params.grip;
                }
            }
        }
        if params.pointer.is_active() || features.attractors > 0 {
            for place in places.clone() {
                let mut body = block.get(place);
                let attractors = world.attractors[..features.attractors].iter();
                let pull: Vec3 = attractors.map(|it| it.acceleration(body.position)).sum();
                body.velocity +=
                    (pull + pointer::force(&params.pointer, body.position)) * params.dt;
                block.set(place, body);
            }
        }
        if !forces.is_empty() {
            for place in places.clone() {
                let mut body = block.get(place);
                body.velocity +=
                    forces.acceleration(body.position, body.velocity, params.time, params.dt)
                        * params.dt;
                block.set(place, body);
            }
        }
        if solids.is_empty() {
            for axis in 0..3 {
                let (kick, dt) = (params.gravity[axis] * params.dt, params.dt);
                let velocities = &mut block.velocity[axis][places.clone()];
                for (x, v) in block.position[axis][places.clone()].iter_mut().zip(velocities) {
                    *v += kick;
                    *x += *v * dt;
                }
            }
        } else {
            for place in places.clone() {
                let body = block.get(place);
                let kicked = body.velocity + params.gravity * params.dt;
                let (position, velocity) = solids.move_among(body.position, kicked, 0.0, params.dt);
                block.set(place, Body { position, velocity });
            }
        }
        for solid in &world.colliders[..features.colliders] {
            for place in places.clone() {
                block.set(place, collide(block.get(place), solid));
            }
        }
    }
}

impl Reference for Emitter<'_> {
    fn start(&self, index: u32) -> Body {
        self.be_born(index, self.four(index))
    }

    fn step(&self, block: &mut Block, places: Range<usize>, first: u32) {
        // A cohort shares its age, so it is born or moved as a whole.
        let mut place = places.start;
        while place < places.end {
            let index = first + (place - places.start) as u32;
            let it = self.four(index);
            let left = self.params.start_of(it.cohort + 1) - index as usize;
            let cohort = place..places.end.min(place + left);
            place = cohort.end;
            if it.is_waiting {
                continue;
            }
            if it.age == 0 {
                cohort
                    .clone()
                    .zip(index..)
                    .for_each(|(at, index)| block.set(at, self.start(index)));
            }
            self.fly(block, cohort);
        }
    }

    #[inline]
    fn appearance(&self, _: &mut Body, index: u32) -> Appearance {
        let (params, it) = (&self.params, self.four(index));
        let level = (1.0 - (it.age as f32 - it.lag) * params.life_per_step).clamp(0.0, 1.0);
        let mut tint = params.color;
        if self.inputs.features.rainbow {
            let hue = unit_interval(Random::new(params.seed, it.births, it.cohort).bits());
            let pure = Vec3::new(ridge(hue), ridge(hue + 1.0 / 3.0), ridge(hue + 2.0 / 3.0));
            tint *= Vec3::ONE.lerp((3.0 * pure - 1.0).clamp(Vec3::ZERO, Vec3::ONE), params.rainbow);
        }
        let level = if it.is_waiting { -1.0 } else { level };
        Appearance { tint, level, lag: it.lag, noise: it.noise.wrapping_add(index & 3) }
    }
}

#[inline]
fn ridge(x: f32) -> f32 {
    1.0 - 2.0 * from_whole(x).abs()
}

/// Adds the air's velocity at each of the positions to `air`.
fn curl_noise(
    [air_x, air_y, air_z]: &mut [[f32; BLOCK]; 3],
    [x, y, z]: &[[f32; BLOCK]; 3],
    places: Range<usize>,
    time: f32,
    world: &World,
) {
    for wave in &world.waves {
        let shift = wave.frequency * time + wave.phase;
        for i in places.start..places.end.min(BLOCK) {
            let height = wave.height([x[i], y[i], z[i]], shift);
            air_x[i] += wave.amplitude.x * height;
            air_y[i] += wave.amplitude.y * height;
            air_z[i] += wave.amplitude.z * height;
        }
    }
}

fn collide(mut body: Body, solid: &Collider) -> Body {
    let offset = body.position - solid.position;
    let (height, normal) = if solid.shape[0] == Solid::Sphere as u32 {
        (offset.length() - solid.form.x, offset.normalize_or(Vec3::Z))
    } else if solid.shape[0] == Solid::Box as u32 {
        let outside = offset.abs() - solid.form;
        let height = outside.max_element();
        let axis = (0..3).rfind(|&axis| outside[axis] == height).unwrap_or(0);
        (height, Vec3::AXES[axis] * offset[axis].signum())
    } else {
        (offset.dot(solid.form), solid.form)
    };
    if height < 0.0 {
        body.position -= normal * height;
        let approach = body.velocity.dot(normal);
        if approach < 0.0 {
            let sliding = body.velocity - normal * approach;
            body.velocity = sliding * (1.0 - solid.friction) - normal * (approach * solid.bounce);
        }
    }
    body
}
