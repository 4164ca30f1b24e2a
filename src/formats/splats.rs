//! The colours of Gaussian splats, which files hold as spherical harmonics.

use super::Loaded;

/// The harmonic of degree 0, which is 1 / (2 √π).
const CONSTANT_HARMONIC: f64 = 0.282_094_791_773_878_14;

/// Gives splats the part of their colour that is the same from every direction.
pub fn add_colors(loaded: &mut Loaded) {
    let particles = &mut loaded.particles;
    let terms = ["f_dc_0", "f_dc_1", "f_dc_2"].map(|name| particles.attribute(name));
    let ([Some(red), Some(green), Some(blue)], true) = (terms, particles.color.is_empty()) else {
        return;
    };
    let color = |index| {
        [red, green, blue].map(|term| {
            let level = 0.5 + CONSTANT_HARMONIC * term.values.number(index).unwrap_or(0.0);
            (255.0 * level).round() as u8
        })
    };
    particles.color = (0..particles.len()).map(color).collect();
    loaded.notes.push("its Gaussian splats are drawn as points, in the colours of f_dc".into());
}
