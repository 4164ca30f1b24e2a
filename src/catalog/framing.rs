//! The scene in which a bare particle file opens, fitted to its data whatever the units.

use super::{gravity, parse};
use crate::formats::{Loaded, ReadOptions};
use crate::particles::{Attribute, Particles, without_strays};
use crate::scene::look::Binding;
use crate::scene::schema::HUGE;
use crate::scene::{Camera, Scene};
use crate::stats::quantiles;
use crate::styles::channels::Overview;
use anyhow::Result;
use glam::{DVec4, Vec3};

/// Enough particles to tell the shape of the rest.
const SAMPLE: usize = 20_000;
/// The columns that tell kinds of atoms or grains apart, in order of preference.
const KINDS: [&str; 3] = ["species", "element", "type"];
/// The largest sphere that the camera can frame.
const LARGEST_RADIUS: f64 = 1e17;

/// Gravity for particles that have masses, and a point cloud for atoms and for those with none.
/// The notes say what was guessed, except for what the user's `overrides` will replace.
pub fn scene_for(loaded: &Loaded, overrides: &[String]) -> Result<(Scene, Vec<String>)> {
    let particles = &loaded.particles;
    let is_gravity =
        !particles.mass.is_empty() && (!loaded.holds_atoms || gravity::is_asked_for(overrides));
    let is_few = is_gravity && particles.len() <= gravity::FEW;
    let bulk = Bulk::of(particles, is_gravity, is_few.then(|| centre_of_mass(particles)).flatten());
    let Bulk { sample, centre, radius, floor, mut notes } = bulk;

    let (kind, look) = match (is_gravity, loaded.holds_atoms) {
        (true, _) => ("gravity", "bloom=0.3 brightness=0.3 size=0.5"),
        (false, true) => ("cloud", "style=spheres ambient_occlusion=0.5 bloom=0.02"),
        (false, false) => ("cloud", "style=scan ambient_occlusion=0.5 bloom=0.02 brightness=1.2"),
    };
    let coloring = match (particles.color.is_empty(), is_gravity) {
        (false, _) => "color_by=own palette=silver",
        (true, true) => "color_by=density palette=starlight",
        (true, false) => "color_by=age palette=aurora",
    };
    let mut set = vec![format!("model.kind={kind}"), "file=data".into()];
    set.extend(look.split(' ').chain(coloring.split(' ')).map(|it| format!("look.{it}")));
    if is_gravity {
        let choices = gravity::choose(loaded, radius, overrides);
        set.extend(choices.set);
        notes.extend(choices.notes);
    }

    let (mut scene, radius) = (parse("", &set)?, radius as f32);
    let margin = match (is_gravity, loaded.holds_atoms) {
        (true, _) => 1.3,
        // The fewer the spheres, the larger they are.
        (false, true) => 1.05 + 0.4 / (sample.len() as f32).cbrt(),
        (false, false) => 1.05,
    };
    scene.camera.frame(centre, margin * radius);
    scene.camera.pitch = 35.0;
    if !is_gravity && !loaded.holds_atoms {
        close_in(&mut scene.camera, &sample, radius);
    }
    scene.look.ground_level = floor;
    let look = &mut scene.layers[0].look;
    look.extent = 2.0 * radius;
    if let Some(kind) =
        kinds_column(particles).filter(|_| !is_gravity && particles.color.is_empty())
    {
        look.color_by = Binding::new(kind);
    }
    if is_few {
        scene = chart(&scene, particles)?;
    }
    Ok((scene, notes))
}

/// The part of the particles that the picture shows. It leaves out strays and a halo's outskirts.
struct Bulk {
    sample: Vec<Vec3>,
    centre: Vec3,
    radius: f64,
    /// The height of its bottom.
    floor: f32,
    notes: Vec<String>,
}

impl Bulk {
    fn of(particles: &Particles, is_gravity: bool, centre: Option<Vec3>) -> Self {
        let all = Vec::from_iter(sampled(particles).map(|at| Vec3::from(particles.position[at])));
        let (count, mut notes) = (all.len(), Vec::new());
        let sample = if is_gravity { all } else { without_strays(all) };
        if sample.len() < count {
            notes.push(
                "some points lie far from the rest; they are kept, but are out of view".into(),
            );
        }
        let (outer, shown) = if is_gravity { (0.25, 0.75) } else { (0.002, 0.998) };
        let spread = |axis: usize| {
            let values: Vec<f64> = sample.iter().map(|position| position[axis].into()).collect();
            quantiles(&values, [outer, 1.0 - outer]).map(|bound| bound as f32)
        };
        let bounds = [0, 1, 2].map(spread);
        let centre = centre.unwrap_or(bounds.map(|[low, high]| 0.5 * low + 0.5 * high).into());
        let distances =
            Vec::from_iter(sample.iter().map(|it| it.as_dvec3().distance(centre.into())));
        let [usual, largest] = quantiles(&distances, [shown, 1.0]);
        let radius = [usual, largest].into_iter().find(|&radius| radius > 0.0).unwrap_or(1.0);
        if radius > LARGEST_RADIUS || centre.abs().max_element() > HUGE {
            notes.push(format!(
                "its coordinates run beyond {LARGEST_RADIUS:e}, which is too far for the camera; to \
                 see it, save it in larger units"
            ));
        }
        let reachable = |value: f32| value.clamp(-HUGE, HUGE);
        let (centre, floor) = (centre.map(reachable), reachable(bounds[2][0]));
        Self { sample, centre, radius: radius.clamp(1e-15, LARGEST_RADIUS), floor, notes }
    }
}

/// The indices of up to [`SAMPLE`] particles.
fn sampled(particles: &Particles) -> impl Iterator<Item = usize> {
    (0..particles.len()).step_by(particles.len().div_ceil(SAMPLE).max(1))
}

/// The name of a column of species or types, if it has more than one.
fn kinds_column(particles: &Particles) -> Option<&str> {
    let differs = |column: &&Attribute| {
        let first = column.values.text(0);
        sampled(particles).any(|at| column.values.text(at) != first)
    };
    KINDS.iter().filter_map(|name| particles.attribute(name)).find(differs).map(|it| &*it.name)
}

/// What `overrides` say of reading a bare file, which has to be known before its scene is.
pub fn read_options(overrides: &[String]) -> ReadOptions {
    let is_own = |it: &&String| it.trim_start().to_lowercase().starts_with("read");
    let own = Vec::from_iter(overrides.iter().filter(is_own).cloned());
    // A wrong one is reported once all of them are applied.
    parse("file = 'data'", &own).map(|scene| scene.layers[0].read.clone()).unwrap_or_default()
}

/// Moves the camera as close as keeps the points within `radius` of its target in a 4:3 picture.
/// A scan is often flat or long, and would fill little of the sphere around it.
fn close_in(camera: &mut Camera, points: &[Vec3], radius: f32) {
    const MARGIN: f32 = 1.2;
    let ([right, up, forward], focal) = (camera.axes(), camera.focal_length());
    let offsets = points.iter().map(|&it| it - camera.target).filter(|it| it.length() <= radius);
    let needed = offsets.map(|offset| {
        let across = (0.75 * offset.dot(right).abs()).max(offset.dot(up).abs());
        MARGIN * across * focal - offset.dot(forward)
    });
    camera.distance = needed.fold(2.0 * radius, f32::max).min(camera.distance);
}

/// The scene of a series, before it is fitted to the data.
pub fn blank_series() -> Result<Scene> {
    parse("", &["model.kind=cloud", "file=data"].map(String::from))
}

/// A point cloud that frames a `sample` of several frames, in colours that mean the same in each.
pub fn scene_for_series(sample: Particles, first: &Loaded, overview: &Overview) -> Result<Scene> {
    let sample = Loaded { particles: sample, holds_atoms: first.holds_atoms, ..Loaded::default() };
    let (mut scene, _) = scene_for(&sample, &[])?;
    let mut kinds = KINDS.iter().filter_map(|name| overview.column(name));
    let kind = kinds.find(|column| column.categories.as_ref().is_some_and(|all| all.len() > 1));
    let is_flat = overview.bounds.is_some_and(|[low, high]| low.z == high.z);
    scene.layers[0].look.color_by = Binding::new(&match kind {
        _ if !first.particles.color.is_empty() => "own".into(),
        Some(column) => column.key(),
        None => if is_flat { "y" } else { "z" }.into(),
    });
    Ok(scene)
}

fn centre_of_mass(particles: &Particles) -> Option<Vec3> {
    let bodies = particles.position.iter().zip(&particles.mass);
    let moments =
        bodies.map(|(&at, &mass)| Vec3::from(at).extend(1.0).as_dvec4() * f64::from(mass));
    let sum: DVec4 = moments.sum();
    (sum.w > 0.0).then(|| (sum.truncate() / sum.w).as_vec3())
}

/// A few bodies are drawn as on a chart: each with its trail and name, sized by radius or by mass.
fn chart(scene: &Scene, particles: &Particles) -> Result<Scene> {
    let look =
        "style=discs orbits=1.4 brightness=1.5 size=1.5 size_log=true size_factors=[0.7,2.5]";
    let mut set = Vec::from_iter(look.split(' ').map(String::from));
    if particles.color.is_empty() {
        // From the palette's bright end, and short of its dark one.
        set.push(format!("color_range=[{},0]", 1.2 * particles.len() as f32));
        set.extend(["color_by=index", "palette=aurora", "color_bar=false"].map(String::from));
    }
    let named = |word: &str| {
        let starts = |name: &str| name.split(|c: char| !c.is_alphabetic()).next() == Some(word);
        particles.attributes.iter().find(|it| starts(&it.name.to_lowercase()))
    };
    let has_sizes = |column: &&Attribute| {
        let mut values = (0..particles.len()).filter_map(|at| column.values.number(at));
        values.any(|value| value > 0.0 && value.is_finite())
    };
    let mass = particles.mass.iter().any(|&mass| mass > 0.0).then_some("mass");
    let size_by = named("radius").filter(has_sizes).map(|it| &*it.name).or(mass);
    for (key, name) in [("labels", named("name").map(|it| &*it.name)), ("size_by", size_by)] {
        set.extend(name.map(|name| format!("{key}={}", toml::Value::from(name))));
    }
    parse(&scene.to_toml(), &Vec::from_iter(set.iter().map(|it| format!("look.{it}"))))
}
