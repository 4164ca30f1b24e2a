//! The star systems that gravity starts from. `docs/physics.md` has the equations.

use super::settings::{Body, Gravity, Shape};
use crate::particles::Particles;
use crate::random::{Random, on_sphere};
use crate::scene::Layer;
use glam::{DVec3, Quat, Vec3};
use std::f32::consts::TAU;

/// Where a disc ends, and its thickness, in scale lengths.
const DISC_EDGE: f32 = 5.5;
const THICKNESS: f32 = 0.06;
/// Plummer's radius and the edge of the bulge and of the halo, in the disc's scale lengths.
const BULGE: (f32, f32) = (0.35, 2.5);
const HALO: (f32, f32) = (3.0, 10.0);
/// The particles for each unit of mass in the halo, beside those in the disc: it is hardly seen.
const HALO_SAMPLING: f32 = 0.12;
const HALO_COLOR: Vec3 = Vec3::new(0.13, 0.11, 0.2);
/// Glowing hydrogen around the youngest stars.
const NEBULA_COLOR: Vec3 = Vec3::new(1.0, 0.45, 0.65);

/// A particle of a system whose mass and radius are 1. Its mass is a weight among the others.
struct Star {
    position: Vec3,
    velocity: Vec3,
    mass: f32,
    color: Vec3,
}

pub fn start(layer: &Layer, gravity: &Gravity) -> Particles {
    let mut particles = Particles::default();
    let shares: Vec<f32> = gravity.bodies.iter().map(|body| body.share).collect();
    for (index, (body, count)) in
        gravity.bodies.iter().zip(split(layer.count(), &shares)).enumerate()
    {
        let random = |star: usize| Random::new(layer.seed as u32, index as u32, star as u32);
        let stars = match body.shape {
            Shape::Plummer => plummer(body, count, random),
            Shape::Disc => Galaxy::new(body, gravity.softening / body.radius).stars(count, random),
        };
        place(body, gravity.g, &stars, &mut particles);
    }
    particles
}

/// Whole numbers in proportion to the shares, which add up to `count`.
fn split(count: usize, shares: &[f32]) -> Vec<usize> {
    let sum = |shares: &[f32]| shares.iter().copied().map(f64::from).sum::<f64>();
    let before = |index| (count as f64 * (sum(&shares[..index]) / sum(shares))).round() as usize;
    (0..shares.len()).map(|index| before(index + 1) - before(index)).collect()
}

/// Gives a system its mass, size, attitude and motion, exactly about its centre of mass.
fn place(body: &Body, g: f32, stars: &[Star], particles: &mut Particles) {
    let weight: f64 = stars.iter().map(|star| f64::from(star.mass)).sum();
    let mean = |value: fn(&Star) -> Vec3| {
        let moments = stars.iter().map(|star| value(star).as_dvec3() * f64::from(star.mass));
        (moments.sum::<DVec3>() / weight).as_vec3()
    };
    let (centre, drift) = (mean(|star| star.position), mean(|star| star.velocity));
    let attitude = Quat::from_rotation_z(body.turn.to_radians())
        * Quat::from_rotation_x(body.tilt.to_radians());
    let speed = (body.mass / body.radius).sqrt() * g.sqrt();
    for star in stars {
        particles
            .position
            .push((body.position + attitude * (star.position - centre) * body.radius).into());
        particles
            .velocity
            .push((body.velocity + attitude * (star.velocity - drift) * speed).into());
        particles.mass.push((f64::from(star.mass) / weight * f64::from(body.mass)) as f32);
        particles.color.push(star.color.to_array().map(|value| (value * 255.0).round() as u8));
    }
}

fn direction(random: &mut Random) -> Vec3 {
    on_sphere(random.unit(), random.unit())
}

/// Three independent normal numbers (Box and Muller).
fn normal(random: &mut Random) -> Vec3 {
    Vec3::from(
        [(); 3].map(|()| (-2.0 * (1.0 - random.unit()).ln()).sqrt() * (TAU * random.unit()).cos()),
    )
}

/// A number from the `index`th of `count` equal parts of 0 to 1, which makes a smooth profile.
fn stratum(index: usize, count: usize, random: &mut Random) -> f32 {
    (index as f32 + random.unit()) / count as f32
}

/// The share of a Plummer sphere's mass within `radius`, in units of its own.
fn plummer_mass(radius: f32) -> f32 {
    (radius / radius.hypot(1.0)).powi(3)
}

/// The inverse of [`plummer_mass`].
fn plummer_radius(mass: f32) -> f32 {
    let root = mass.cbrt();
    root / (1.0 - root * root).sqrt()
}

/// Plummer's sphere from its distribution function, after Aarseth, Hénon and Wielen (1974).
fn plummer(body: &Body, count: usize, random: impl Fn(usize) -> Random) -> Vec<Star> {
    let star = |index| {
        let random = &mut random(index);
        // The last thousandth of the mass would lie beyond 38 radii.
        let radius = plummer_radius(0.999 * stratum(index, count, random));
        let of_escape = loop {
            let (q, height) = (random.unit(), 0.1 * random.unit());
            if height < q * q * (1.0 - q * q).powf(3.5) {
                break q;
            }
        };
        // Salpeter's law: the number of stars above a mass falls as its power 1.35.
        let mass = (1.0 - random.unit() * (1.0 - body.mass_range.powf(-1.35))).powf(-1.0 / 1.35);
        let youth = if body.mass_range > 1.0 { mass.log(body.mass_range) } else { random.unit() };
        Star {
            position: direction(random) * radius,
            velocity: direction(random) * (of_escape * (2.0 / radius.hypot(1.0)).sqrt()),
            mass,
            color: body.old_color.lerp(body.color, (2.5 * youth - 0.75).clamp(0.0, 1.0))
                * (0.25 + 0.75 * youth),
        }
    };
    (0..count).map(star).collect()
}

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

/// An exponential disc inside two Plummer spheres, near equilibrium in their softened field.
struct Galaxy<'a> {
    body: &'a Body,
    disc: f32,
    softening: f32,
}

impl<'a> Galaxy<'a> {
    fn new(body: &'a Body, softening: f32) -> Self {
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

    fn stars(&self, count: usize, random: impl Fn(usize) -> Random) -> Vec<Star> {
        let body = self.body;
        let counts = split(count, &[self.disc, 0.6 * body.bulge, HALO_SAMPLING * body.halo]);
        let rotation =
            Profile::new(|r| (r * (self.spheres_pull(r) + self.disc_pull(r))).max(0.0).sqrt());
        let mut stars = Vec::with_capacity(count);
        for index in 0..counts[0] {
            let random = &mut random(index);
            let radius = disc_radius(stratum(index, counts[0], random));
            let star = self.disc_star(radius, rotation.at(radius), random);
            stars.push(Star { mass: self.disc.max(1e-9) / counts[0] as f32, ..star });
        }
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

    fn disc_star(&self, radius: f32, rotation: f32, random: &mut Random) -> Star {
        let body = self.body;
        let outer = ((radius - 0.5) / 1.5).clamp(0.0, 1.0);
        // Young stars are born cold, along trailing logarithmic spirals.
        let young = body.arms > 0 && random.unit() < 0.55 * outer;
        let mut angle = TAU * random.unit();
        if young {
            let arm = (random.unit() * body.arms as f32).floor();
            angle = (TAU * arm + 0.55 * normal(random).x) / body.arms as f32 - 2.6 * radius.ln();
        }
        let (sin, cos) = angle.sin_cos();
        let (outward, forward) = (Vec3::new(cos, sin, 0.0), Vec3::new(-sin, cos, 0.0));
        // Vertically a star swings under the whole system's pull and that of the sheet around it.
        let sheet = self.disc * (-radius).exp() / self.softening.hypot(2.0 * THICKNESS);
        let swing = ((rotation / radius.max(1e-3)).powi(2) + sheet).sqrt();
        let stir = body.dispersion * if young { 0.4 } else { 1.0 };
        let kick =
            normal(random) * Vec3::new(stir * rotation, 0.7 * stir * rotation, THICKNESS * swing);
        // Random motion bears some of the weight, so the mean rotation is a little slower.
        let speed = rotation * (1.0 - stir * stir * radius).max(0.0).sqrt();
        let color = match young {
            true if random.unit() < 0.1 => NEBULA_COLOR,
            true => body.color,
            false => body.old_color.lerp(body.color, 0.8 * outer) * 0.75,
        };
        Star {
            position: outward * radius + Vec3::Z * (THICKNESS * normal(random).x),
            velocity: outward * kick.x + forward * (speed + kick.y) + Vec3::Z * kick.z,
            mass: 1.0,
            color: color * (0.5 + 0.5 * random.unit().powi(3)),
        }
    }
}

#[cfg(test)]
mod tests;
