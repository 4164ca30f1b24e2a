//! A spiral galaxy: a rotating disc of stars and dust, with a bulge and a dark halo.

use super::plummer::{plummer_mass, plummer_radius};
use super::{Star, direction, normal, split, stratum};
use crate::models::gravity::settings::Body;
use crate::random::Random;
use glam::Vec3;
use rayon::prelude::*;
use std::f32::consts::TAU;

/// Where a disc ends, and its thickness, in scale lengths.
const DISC_EDGE: f32 = 5.5;
const THICKNESS: f32 = 0.06;
/// Plummer's radius and the edge of the bulge and of the halo, in the disc's scale lengths.
const BULGE: (f32, f32) = (0.35, 2.5);
const HALO: (f32, f32) = (3.0, 10.0);
/// The halo's particles per unit of mass, relative to the disc's. The halo is hardly seen.
const HALO_SAMPLING: f32 = 0.12;
const HALO_COLOR: Vec3 = Vec3::new(0.13, 0.11, 0.2);
/// Glowing hydrogen around the youngest stars.
const NEBULA_COLOR: Vec3 = Vec3::new(1.0, 0.45, 0.65);
/// The clouds in which some of a disc's young stars start, and those of its dust.
const STAR_CLOUDS: usize = 5000;
const DUST_CLOUDS: usize = 500;

/// A function of the radius, sampled out to the halo's edge and most finely near the centre.
struct Profile(Vec<f32>);

impl Profile {
    const STEPS: usize = 64;

    fn new(value: impl Fn(f32) -> f32) -> Self {
        let radius = |step| HALO.1 * (step as f32 / Self::STEPS as f32).powi(2);
        Self((0..=Self::STEPS).map(|step| value(radius(step))).collect())
    }

    fn at(&self, radius: f32) -> f32 {
        let place = (radius / HALO.1).sqrt().min(1.0) * Self::STEPS as f32;
        let below = (place as usize).min(Self::STEPS - 1);
        self.0[below] + (self.0[below + 1] - self.0[below]) * (place - below as f32)
    }
}

/// The share of an exponential disc's mass within `radius`.
fn disc_mass(radius: f32) -> f32 {
    let uncut = |radius: f32| 1.0 - (1.0 + radius) * (-radius).exp();
    uncut(radius.min(DISC_EDGE)) / uncut(DISC_EDGE)
}

/// The inverse of [`disc_mass`], by bisection.
fn disc_radius(mass: f32) -> f32 {
    let halve = |(low, width): (f32, f32), _| {
        let middle = low + 0.5 * width;
        (if disc_mass(middle) < mass { middle } else { low }, 0.5 * width)
    };
    (0..20).fold((0.0, DISC_EDGE), halve).0
}

struct Cloud {
    radius: f32,
    angle: f32,
    size: f32,
    /// Three normal numbers: the random motion that its particles share.
    motion: Vec3,
    /// From 0 to 1. The highest hold most of the glowing hydrogen.
    glow: f32,
}

/// An exponential disc inside two Plummer spheres, near equilibrium in their softened field.
pub struct Galaxy<'a> {
    body: &'a Body,
    disc: f32,
    softening: f32,
}

impl<'a> Galaxy<'a> {
    pub fn new(body: &'a Body, softening: f32) -> Self {
        Self { body, disc: (1.0 - body.bulge - body.halo).max(0.0), softening: softening.min(1e6) }
    }

    /// The pull of the bulge and the halo. Softening acts much like a wider sphere.
    fn spheres_pull(&self, radius: f32) -> f32 {
        let pull = |mass: f32, (scale, edge): (f32, f32)| {
            let within = plummer_mass(radius.min(edge) / scale.hypot(self.softening));
            mass * within / plummer_mass(edge / scale) / (radius * radius).max(1e-12)
        };
        pull(self.body.bulge, BULGE) + pull(self.body.halo, HALO)
    }

    /// The disc's pull in its own plane, summed over rings.
    fn disc_pull(&self, radius: f32) -> f32 {
        const RINGS: usize = 96;
        const SPOKES: usize = 96;
        let blur = self.softening.hypot(2.0 * THICKNESS);
        let width = DISC_EDGE / RINGS as f32;
        let mut pull = 0.0;
        for inner in (0..RINGS).map(|ring| ring as f32 * width) {
            let mass = self.disc * (disc_mass(inner + width) - disc_mass(inner)) / SPOKES as f32;
            for spoke in 0..SPOKES {
                let (sin, cos) = (0.5 * TAU * (spoke as f32 + 0.5) / SPOKES as f32).sin_cos();
                let ring = inner + 0.5 * width;
                let offset = Vec3::new(radius - ring * cos, ring * sin, blur);
                pull += mass * offset.x / offset.length().powi(3);
            }
        }
        pull
    }

    /// A sphere's random speed along one axis, from Jeans's equation with the disc taken as round.
    fn dispersion(&self, (scale, edge): (f32, f32)) -> Profile {
        const SHELLS: usize = 128;
        let density = |radius: f32| (radius / scale).hypot(1.0).powi(-5);
        Profile::new(|radius| {
            let width = (edge - radius).max(0.0) / SHELLS as f32;
            let weight = |shell| {
                let radius = radius + (shell as f32 + 0.5) * width;
                let disc =
                    self.disc * disc_mass(radius) * radius / radius.hypot(self.softening).powi(3);
                density(radius) * (self.spheres_pull(radius) + disc) * width
            };
            ((0..SHELLS).map(weight).sum::<f32>() / density(radius)).sqrt()
        })
    }

    pub fn stars(&self, count: usize, random: impl Fn(usize) -> Random + Sync) -> Vec<Star> {
        let body = self.body;
        let counts = split(count, &[self.disc, 0.6 * body.bulge, HALO_SAMPLING * body.halo]);
        let rotation =
            Profile::new(|r| (r * (self.spheres_pull(r) + self.disc_pull(r))).max(0.0).sqrt());
        let cloud_random = &mut random(u32::MAX as usize);
        // Dust lanes lie along the inner edges of the arms.
        let clouds = [(STAR_CLOUDS, 0.0), (DUST_CLOUDS, -0.4)].map(|(count, turn)| {
            let cloud = |index| self.cloud(stratum(index, count, cloud_random), turn, cloud_random);
            (0..count).map(cloud).collect()
        });
        let mut stars = Vec::with_capacity(count);
        stars.par_extend((0..counts[0]).into_par_iter().map(|index| {
            let random = &mut random(index);
            let radius = disc_radius(stratum(index, counts[0], random));
            let star = self.disc_star(radius, &rotation, &clouds, random);
            Star { mass: self.disc.max(1e-9) / counts[0] as f32, ..star }
        }));
        let spheres = [(body.bulge, BULGE, 0.45 * body.old_color), (body.halo, HALO, HALO_COLOR)];
        for ((mass, (scale, edge), color), &count) in spheres.into_iter().zip(&counts[1..]) {
            let dispersion = self.dispersion((scale, edge));
            let mut reference = (Vec3::ZERO, Vec3::ZERO);
            for index in 0..count {
                let random = &mut random(stars.len());
                let radius = scale
                    * plummer_radius(plummer_mass(edge / scale) * stratum(index, count, random));
                // Opposite pairs keep the few heavy particles centred on the disc.
                reference = if index % 2 == 1 {
                    (-reference.0, -reference.1)
                } else {
                    let velocity = normal(random).clamp_length_max(2.8) * dispersion.at(radius);
                    (direction(random) * radius, velocity)
                };
                stars.push(Star {
                    position: reference.0,
                    velocity: reference.1,
                    mass: mass / count as f32,
                    color,
                });
            }
        }
        stars
    }

    /// An angle near one of the arms, which are trailing logarithmic spirals.
    fn on_arm(&self, radius: f32, random: &mut Random) -> f32 {
        let arms = self.body.arms as f32;
        let arm = (random.unit() * arms).floor();
        (TAU * arm + 0.55 * normal(random).x) / arms - 2.6 * radius.ln()
    }

    /// A cloud with this share of the disc's mass inside it, turned by an angle from the arms.
    fn cloud(&self, inside: f32, turn: f32, random: &mut Random) -> Cloud {
        let radius = disc_radius(inside).max(1e-3);
        let is_on_arm = self.body.arms > 0 && random.unit() < 0.6;
        let angle =
            if is_on_arm { self.on_arm(radius, random) + turn } else { TAU * random.unit() };
        let size = 0.01 + 0.05 * random.unit().powi(2);
        Cloud { radius, angle, size, motion: normal(random), glow: random.unit() }
    }

    fn disc_star(
        &self,
        mut radius: f32,
        rotation: &Profile,
        clouds: &[Vec<Cloud>; 2],
        random: &mut Random,
    ) -> Star {
        let body = self.body;
        let outer = ((radius - 0.5) / 1.5).clamp(0.0, 1.0);
        // Young stars and dust start cold, along the arms or in clouds.
        let young = body.arms > 0 && random.unit() < 0.55 * outer;
        let mut angle = TAU * random.unit();
        if young {
            angle = self.on_arm(radius, random);
        }
        let is_dust = body.dust > 0.0 && random.unit() < body.dust * (2.0 * radius).min(1.0);
        let is_cold = young || is_dust;
        let mut home = None;
        if is_cold && body.clouds > 0.0 && random.unit() < body.clouds {
            let clouds = &clouds[usize::from(is_dust)];
            let place = (disc_mass(radius) * clouds.len() as f32) as usize;
            let cloud = &clouds[place.min(clouds.len() - 1)];
            let offset = normal(random) * cloud.size;
            radius = (cloud.radius + offset.x).abs();
            angle = cloud.angle + offset.y / cloud.radius;
            home = Some(cloud);
        }
        let rotation = rotation.at(radius);
        let (sin, cos) = angle.sin_cos();
        let (outward, forward) = (Vec3::new(cos, sin, 0.0), Vec3::new(-sin, cos, 0.0));
        // Vertically a star swings under the whole system's pull and that of the sheet around it.
        let sheet = self.disc * (-radius).exp() / self.softening.hypot(2.0 * THICKNESS);
        let swing = ((rotation / radius.max(1e-3)).powi(2) + sheet).sqrt();
        let stir = body.dispersion * if is_cold { 0.4 } else { 1.0 };
        let thickness = if is_dust { 0.4 * THICKNESS } else { THICKNESS };
        // A cloud moves as one, so the disc's shear draws it out into a thin arc.
        let own_motion = normal(random);
        let motion = home.map_or(own_motion, |cloud| cloud.motion + 0.2 * own_motion);
        let kick = motion * Vec3::new(stir * rotation, 0.7 * stir * rotation, thickness * swing);
        // Random motion bears some of the weight, so the mean rotation is a little slower.
        let speed = rotation * (1.0 - stir * stir * radius).max(0.0).sqrt();
        let color = match young {
            _ if is_dust => Vec3::ZERO,
            true if random.unit() < home.map_or(0.1, |cloud| cloud.glow.powi(6)) => NEBULA_COLOR,
            true => body.color,
            false => body.old_color.lerp(body.color, 0.8 * outer) * 0.75,
        };
        Star {
            position: outward * radius + Vec3::Z * (thickness * normal(random).x),
            velocity: outward * kick.x + forward * (speed + kick.y) + Vec3::Z * kick.z,
            mass: 1.0,
            color: color * (0.5 + 0.5 * random.unit().powi(3)),
        }
    }
}
