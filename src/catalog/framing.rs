//! The scene in which a bare particle file opens, fitted to its data whatever the units.

use super::parse;
use crate::particles::Particles;
use crate::scene::Scene;
use crate::stats::quantiles;
use anyhow::Result;
use glam::Vec3;

/// Enough particles to tell the shape of the rest.
const SAMPLE: usize = 20_000;

/// Gravity for particles that have masses, and a point cloud for those that have none.
pub fn scene_for(particles: &Particles) -> Result<Scene> {
    let has_mass = !particles.mass.is_empty();
    let every = particles.len().div_ceil(SAMPLE).max(1);
    let sample: Vec<Vec3> = particles.position.iter().step_by(every).map(|&it| it.into()).collect();
    // Strays, and the far outskirts of a halo, are left out of the picture.
    let (stray, shown) = if has_mass { (0.25, 0.75) } else { (0.002, 0.998) };
    let spread = |axis: usize| {
        let values: Vec<f64> = sample.iter().map(|position| position[axis].into()).collect();
        quantiles(&values, [stray, 1.0 - stray]).map(|bound| bound as f32)
    };
    let bounds = [0, 1, 2].map(spread);
    let centre = Vec3::from(bounds.map(|[low, high]| 0.5 * low + 0.5 * high));
    let distances: Vec<f64> =
        sample.iter().map(|it| it.as_dvec3().distance(centre.into())).collect();
    let [usual, largest] = quantiles(&distances, [shown, 1.0]);
    let radius =
        [usual, largest].into_iter().find(|&radius| radius > 0.0).unwrap_or(1.0).clamp(1e-15, 1e17);

    let kind = if has_mass { "gravity" } else { "cloud" };
    let mut set = vec![format!("model.kind={kind}"), "file=data".into()];
    if has_mass {
        // The time to fall across the system, and a softening of about a fifth of the spacing.
        let mass: f64 = particles.mass.iter().map(|&mass| f64::from(mass)).sum();
        let fall = if mass > 0.0 { (radius.powi(3) / mass).sqrt() } else { 1.0 };
        let dt = round(fall / 500.0).clamp(1e-18, 1e16);
        let softening = round(0.2 * radius / (particles.len().max(1000) as f64).cbrt());
        set.extend([
            format!("dt={dt:e}"),
            format!("speed={:e}", 60.0 * dt),
            format!("model.softening={softening:e}"),
        ]);
    }
    let coloring = match (particles.color.is_empty(), has_mass) {
        (false, _) => ["color_by=own", "palette=silver"],
        (true, true) => ["color_by=density", "palette=starlight"],
        (true, false) => ["color_by=age", "palette=aurora"],
    };
    set.extend(coloring.map(|assignment| format!("look.{assignment}")));

    let mut scene = parse("", &set)?;
    scene.camera.frame(centre, if has_mass { 1.3 } else { 1.05 } * radius as f32);
    scene.camera.pitch = 35.0;
    let look = &mut scene.layers[0].look;
    look.extent = 2.0 * radius as f32;
    scene.look.ground_level = bounds[2][0];
    (scene.look.bloom, look.brightness, look.size) =
        if has_mass { (0.3, 0.3, 0.5) } else { (0.05, 0.5, 1.0) };
    Ok(scene)
}

/// To one significant figure.
fn round(value: f64) -> f64 {
    format!("{value:.0e}").parse().unwrap_or(value)
}
