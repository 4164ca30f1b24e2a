//! A round cluster in equilibrium.

use super::{Star, direction, stratum};
use crate::models::gravity::settings::Body;
use crate::random::Random;
use rayon::prelude::*;

/// The share of a Plummer sphere's mass within `radius`, in units of its own.
pub fn plummer_mass(radius: f32) -> f32 {
    (radius / radius.hypot(1.0)).powi(3)
}

/// The inverse of [`plummer_mass`].
pub fn plummer_radius(mass: f32) -> f32 {
    let root = mass.cbrt();
    root / (1.0 - root * root).sqrt()
}

/// Plummer's sphere from its distribution function, after Aarseth, Hénon and Wielen (1974).
pub fn stars(body: &Body, count: usize, random: impl Fn(usize) -> Random + Sync) -> Vec<Star> {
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
    (0..count).into_par_iter().map(star).collect()
}
