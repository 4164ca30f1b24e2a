//! The G, softening and step for a file with masses: the file's own, or else guesses.

use crate::formats::Loaded;
use crate::models::gravity::settings::{G_RANGE, Gravity};
use crate::particles::Particles;
use crate::scene::Scene;
use crate::scene::schema::HUGE;
use crate::stats::quantiles;
use glam::{DVec3, Vec3};

/// Up to this many bodies with mass are taken for real ones, and not for samples of a crowd.
pub const FEW: usize = 64;
/// So are any number, if one of them has this share of the mass.
const DOMINANT: f64 = 0.9;
/// The most bodies that are examined for the step, or for their own softening.
const SAMPLE: usize = 20_000;

/// `KEY=VALUE` assignments, and notes on where they came from.
pub struct Choices {
    pub set: Vec<String>,
    pub notes: Vec<String>,
}

/// The last value that `--set` gives a key, of the scene or of a layer that `is_meant`.
fn given<'a>(
    overrides: &'a [String],
    key: &str,
    is_meant: impl Fn(&str) -> bool,
) -> Option<&'a str> {
    overrides.iter().rev().find_map(|assignment| {
        let (path, value) = assignment.split_once('=')?;
        let path = path.trim().to_lowercase().replace('[', ".").replace(']', "");
        let of_layer = path.strip_prefix("layers.").and_then(|rest| rest.split_once('.'));
        let fits = of_layer.map_or(path == key, |(layer, name)| name == key && is_meant(layer));
        fits.then(|| value.trim())
    })
}

/// Whether `--set` names the gravity model.
pub fn is_asked_for(overrides: &[String]) -> bool {
    let kind = given(overrides, "model.kind", |_| true);
    kind.is_some_and(|kind| kind.trim_matches(['"', '\'']).eq_ignore_ascii_case("gravity"))
}

/// Gives a layer of gravity its file's G, unless the scene's text or overrides give one.
/// The note says so where the two differ.
pub fn take_g(
    scene: &mut Scene,
    index: usize,
    (text, overrides): (&str, &[String]),
    loaded: &Loaded,
) -> Option<String> {
    fn get<'a>(value: &'a toml::Value, name: &str) -> Option<&'a toml::Value> {
        value.as_table()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|it| it.1)
    }
    let root = toml::Value::Table(text.parse().ok()?);
    let layer = get(&root, "layers").map_or(&root, |layers| layers.get(index).unwrap_or(layers));
    let is_given = get(layer, "model").and_then(|model| get(model, "g")).is_some()
        || given(overrides, "model.g", |name| scene.find_layer(name).ok() == Some(index)).is_some();
    let g = &mut scene.layers[index].model.get_mut::<Gravity>()?.g;
    let own = loaded.gravity.g.filter(|own| G_RANGE.contains(own) && own != g)?;
    if is_given {
        let note = format!("the scene's model.g={g:?} is used, and not the file's {own:?}");
        return ((own / *g - 1.0).abs() > 1e-3).then_some(note);
    }
    *g = own;
    Some(format!("from the file: model.g={own:?}"))
}

/// `radius` is the size of the system. What the user's `overrides` give gets no note.
pub fn choose(loaded: &Loaded, radius: f64, overrides: &[String]) -> Choices {
    let (particles, own) = (&loaded.particles, loaded.gravity);
    let given = |key: &str| given(overrides, key, |_| true);
    let g = given("model.g").and_then(|text| text.parse().ok());
    let g = g.or(own.g).filter(|g| G_RANGE.contains(g));
    let (mut notes, mut guesses, mut recorded) = (Vec::new(), Vec::new(), Vec::new());
    let mut pick = |key: &'static str, own: Option<f32>, guess: f64| {
        let (value, list) = own.map_or((guess as f32, &mut guesses), |own| (own, &mut recorded));
        let assignment = format!("{key}={value:?}");
        list.extend(given(key).is_none().then(|| assignment.clone()));
        assignment
    };

    let column = softening_column(particles).filter(|_| own.softening.is_none());
    if let Some((name, [low, _, high])) = column
        && low < high
        && given("model.softening").is_none()
    {
        notes.push(format!(
            "its `{name}` runs from {low:?} to {high:?}, but all bodies share one softening: the median"
        ));
    }
    let softening =
        own.softening.filter(|&it| it <= HUGE).or(column.map(|(_, [_, median, _])| median));
    let masses = || particles.mass.iter().map(|&mass| f64::from(mass));
    let (mass, heaviest) = (masses().sum::<f64>(), masses().fold(0.0, f64::max));
    let is_few = masses().filter(|&mass| mass > 0.0).count() <= FEW;
    let are_real = is_few || heaviest >= DOMINANT * mass;
    // About a fifth of the spacing.
    let crowd_softening = round(0.2 * radius / (particles.len().max(1000) as f64).cbrt());

    let strength = f64::from(g.unwrap_or(1.0));
    let fall = if mass > 0.0 { (radius.powi(3) / (strength * mass)).sqrt() } else { 1.0 };
    let passage = are_real.then(|| quickest_passage(particles, strength, is_few)).flatten();
    let guessed_dt = round(passage.map_or(fall / 500.0, |time| time / 100.0)).clamp(1e-18, 1e16);
    let dt = own.dt.map(|dt| dt.clamp(1e-18, 1e16));
    // Real bodies need short steps, and a few of them can afford many to a frame.
    let steps_a_second = if are_real && particles.len() <= 1000 { 480.0 } else { 60.0 };
    let speed = (steps_a_second * dt.map_or(guessed_dt, f64::from)).min(1e17) as f32;
    let set = vec![
        pick("model.g", g, 1.0),
        pick("model.softening", softening, if are_real { 0.0 } else { crowd_softening }),
        pick("dt", dt, guessed_dt),
        format!("speed={speed:?}"),
    ];
    if !recorded.is_empty() {
        notes.push(format!("from the file: {}", recorded.join(", ")));
    }
    if !guesses.is_empty() {
        notes.push(format!("guessed {}; use --set to choose other values", guesses.join(", ")));
    }
    notes.retain(|_| given("model.kind").is_none() || is_asked_for(overrides));
    Choices { set, notes }
}

/// The name of a column of softening lengths, such as Tipsy's, and their least, median and most.
fn softening_column(particles: &Particles) -> Option<(&str, [f32; 3])> {
    let column = ["eps", "softening"].iter().find_map(|name| particles.attribute(name))?;
    let sample = (0..particles.len()).step_by(particles.len().div_ceil(SAMPLE));
    let values = sample.filter_map(|index| column.values.number(index));
    let values: Vec<f64> = values.filter(|value| (0.0..=f64::from(HUGE)).contains(value)).collect();
    let spread = || quantiles(&values, [0.0, 0.5, 1.0]).map(|value| value as f32);
    (!values.is_empty()).then(|| (&*column.name, spread()))
}

/// The shortest time in which a body moves by its distance from another, now or at the pericentre
/// of their orbit. It looks at each body with the heaviest, and if `all_pairs`, at all with mass.
fn quickest_passage(particles: &Particles, g: f64, all_pairs: bool) -> Option<f64> {
    let Particles { position, velocity, mass, .. } = particles;
    let heaviest = (0..mass.len()).max_by(|&a, &b| mass[a].total_cmp(&mass[b]))?;
    let massive = Vec::from_iter((0..mass.len()).filter(|&index| all_pairs && mass[index] > 0.0));
    let sample = (0..mass.len()).step_by(mass.len().div_ceil(SAMPLE)).map(|it| (it, heaviest));
    let pairs = massive.iter().flat_map(|&a| massive.iter().map(move |&b| (a, b))).chain(sample);
    let between = |of: &[[f32; 3]], (a, b): (usize, usize)| {
        let wide = |at: usize| of.get(at).map_or(DVec3::ZERO, |&it| Vec3::from(it).as_dvec3());
        wide(a) - wide(b)
    };
    let time = |pair: (usize, usize)| {
        let (offset, motion) = (between(position, pair), between(velocity, pair));
        let (gm, distance) =
            (g * (f64::from(mass[pair.0]) + f64::from(mass[pair.1])), offset.length());
        let now = (distance.powi(3) / gm).sqrt().min(distance / motion.length());
        let spin = offset.cross(motion);
        let eccentricity = (motion.cross(spin) / gm - offset / distance).length();
        let pericentre = spin.length_squared() / (gm * (1.0 + eccentricity));
        let is_bound = motion.length_squared() < 2.0 * gm / distance;
        let closest = (pericentre.powi(3) / gm).sqrt();
        // No step is short enough for a head-on fall, so that is left to the warning on energy.
        if is_bound && closest > now / 1000.0 { closest.min(now) } else { now }
    };
    pairs.map(time).filter(|time| time.is_normal()).reduce(f64::min)
}

/// To one significant figure.
fn round(value: f64) -> f64 {
    format!("{value:.0e}").parse().unwrap_or(value)
}
