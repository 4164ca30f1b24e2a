//! The units that a header gives its columns, and the gravitational constant that follows.

use super::Loaded;
use super::field::{Column, Field, POSITION, VELOCITY};
use super::text::quote;

/// In m³/(kg s²), from CODATA 2018.
pub const G: f64 = 6.674_3e-11;
const AU: f64 = 149_597_870_700.0;
const PARSEC: f64 = AU * 648_000.0 / std::f64::consts::PI;
/// The Julian year.
const YEAR: f64 = 365.25 * 86_400.0;

/// In bytes. It keeps the work on a very long name short.
const LONGEST_UNIT: usize = 40;

/// Units: the spellings of each, in lower case and without spaces, and its size in SI units.
type Table = &'static [(&'static str, f64)];

const LENGTHS: Table = &[
    ("m meter meters metre metres", 1.0),
    ("km kilometer kilometers kilometre kilometres", 1e3),
    ("cm", 1e-2),
    ("mm", 1e-3),
    ("um µm μm", 1e-6),
    ("nm", 1e-9),
    ("in", 0.0254),
    ("ft feet", 0.3048),
    ("mi mile miles", 1609.344),
    ("rearth earthrad", 6.3781e6),
    ("rsun rsol solrad", 6.957e8),
    ("au astronomicalunit astronomicalunits", AU),
    ("ly lyr lightyear lightyears", 299_792_458.0 * YEAR),
    ("pc parsec parsecs", PARSEC),
    ("kpc", 1e3 * PARSEC),
    ("mpc", 1e6 * PARSEC),
];
const TIMES: Table = &[
    ("s sec second seconds", 1.0),
    ("min minute minutes", 60.0),
    ("h hr hour hours", 3600.0),
    ("days day d", 86_400.0),
    ("years year yr y a", YEAR),
    ("Myr myr", 1e6 * YEAR),
    ("Gyr gyr", 1e9 * YEAR),
];
/// The Sun's and the planets' are from the IAU's nominal values of GM (2015).
const MASSES: Table = &[
    ("kg kilogram kilograms", 1.0),
    ("g gram grams", 1e-3),
    ("t tonne tonnes", 1e3),
    ("mearth earthmass earthmasses", 3.986_004e14 / G),
    ("mj mjup mjupiter jupitermass jupitermasses", 1.266_865_3e17 / G),
    ("msun msol msolar modot solmass solarmass solarmasses", 1.327_124_4e20 / G),
];

fn look_up(table: Table, word: &str) -> Option<f64> {
    table.iter().find(|(names, _)| names.split(' ').any(|name| name == word)).map(|unit| unit.1)
}

/// A unit's factor, such as the `10^24` of `10^24 kg`, and the letters of the rest.
fn parts(unit: &str) -> (f64, String) {
    let unit = unit.trim().trim_matches(['[', ']', '(', ')']).replace("Mm", "1e6 m").to_lowercase();
    let unit = unit.replace(['☉', '⊙'], "sun").replace(['⊕', '🜨'], "earth");
    let unit = unit.trim().replace("10**", "1e").replace("10^", "1e").replace(['{', '}'], "");
    let number = |end: usize| Some((unit.get(..end)?.parse::<f64>().ok()?, &unit[end..]));
    let longest = (1..=unit.len().min(24)).rev().find_map(number);
    let (factor, rest) = longest.filter(|it| it.0.is_normal()).unwrap_or((1.0, &unit));
    // Only the power of -1 may be dropped: m/s² is no speed.
    let rest = rest.replace("-1", "").replace("−1", "").replace("⁻¹", "");
    (factor.abs(), rest.chars().filter(|it| it.is_alphanumeric()).collect())
}

fn length(unit: &str) -> Option<f64> {
    let (factor, letters) = parts(unit);
    Some(factor * look_up(LENGTHS, &letters)?)
}

fn mass(unit: &str) -> Option<f64> {
    let (factor, letters) = parts(unit);
    Some(factor * look_up(MASSES, &letters)?)
}

/// `km/s`, `km s-1`, `km per s`, `kmps` and `kms` are all the same.
fn speed(unit: &str) -> Option<f64> {
    let (factor, letters) = parts(unit);
    letters.char_indices().take(LONGEST_UNIT).find_map(|(at, _)| {
        let (length, rest) = letters.split_at(at);
        let time = ["", "p", "per"].iter().find_map(|it| look_up(TIMES, rest.strip_prefix(it)?));
        Some(factor * look_up(LENGTHS, length)? / time?)
    })
}

/// The size in SI units of a unit that suits the field.
fn size(field: Field, unit: &str) -> Option<f64> {
    match field {
        Field::Mass => mass(unit),
        _ if POSITION.contains(&field) => length(unit),
        _ if VELOCITY.contains(&field) => speed(unit),
        _ => None,
    }
}

/// Whether this is a known unit of length, speed or mass.
pub fn is_known(unit: &str) -> bool {
    length(unit).or_else(|| speed(unit)).or_else(|| mass(unit)).is_some()
}

/// Whether words that end a name can only be a unit, as those of `vx_au_day` and `mass_mearth`.
pub fn ends_a_name(words: &[&str]) -> bool {
    let unit = words.join(" ");
    let is_clear = words.len() == 2 && speed(&unit).is_some() || unit.len() > 3 && is_known(&unit);
    is_clear && !starts_with_index(&unit)
}

/// The 2 of `pos_2_km` names an axis, and is no factor.
fn starts_with_index(ending: &str) -> bool {
    matches!(ending.as_bytes(), [b'0'..=b'2', next, ..] if !next.is_ascii_alphanumeric())
}

/// The unit in a column's name: `m/s` for `vx [m/s]`, `Velocity[0] (m/s)` and `vx/m/s`.
fn in_name(field: Field, name: &str) -> Option<&str> {
    let name = name.trim();
    let is_index = |inside: &&str| matches!(inside.as_bytes(), [b'0'..=b'2']);
    let bracketed = name.strip_suffix([']', ')']).and_then(|name| name.rsplit_once(['[', '(']));
    bracketed.map(|(_, inside)| inside.trim()).filter(|inside| !is_index(inside)).or_else(|| {
        let breaks = name.match_indices(|it: char| !it.is_alphanumeric());
        let endings = breaks.map(|(at, mark)| name[at + mark.len()..].trim());
        let mut endings = endings.filter(|ending| ending.len() <= LONGEST_UNIT);
        endings.find(|ending| !starts_with_index(ending) && size(field, ending).is_some())
    })
}

/// What a header says of each field's unit.
#[derive(Debug, Default)]
pub struct Units(Vec<(Field, String)>);

impl Units {
    /// `apart` has the units that stand beside or below the names, for as many columns as have any.
    pub fn new(columns: &[Column], names: &[String], apart: &[String]) -> Self {
        let unit = |(at, column): (usize, &Column)| {
            let &Column::Field(field) = column else { return None };
            let apart = apart.get(at).map(|unit| unit.trim_matches(['[', ']', '(', ')', ' ', '-']));
            let unit = in_name(field, names.get(at)?).or(apart).filter(|unit| !unit.is_empty());
            Some((field, unit?.to_owned()))
        };
        Self(columns.iter().enumerate().filter_map(unit).collect())
    }

    /// Those in the names that `--columns` gives.
    pub fn listed(columns: &[Column], list: &str) -> Self {
        Self::new(columns, &Vec::from_iter(list.split(',').map(Into::into)), &[])
    }

    fn of(&self, field: Field) -> Option<&str> {
        self.0.iter().find(|unit| unit.0 == field).map(|unit| &*unit.1)
    }

    /// The unit of the first of these fields that has one.
    fn first(&self, fields: &[Field]) -> Option<(Field, &str)> {
        fields.iter().find_map(|&field| Some((field, self.of(field)?)))
    }

    /// Brings a vector's axes to one unit, and finds G unless the file records it.
    pub fn apply(&self, loaded: &mut Loaded) {
        for fields in [POSITION, VELOCITY] {
            self.convert(fields, loaded);
        }
        let unit = self.first(&POSITION).map(|it| it.1).filter(|unit| length(unit).is_some());
        loaded.length_unit = unit.map(Into::into);
        if self.0.is_empty() || loaded.particles.mass.is_empty() || loaded.gravity.g.is_some() {
            return;
        }
        let note = match self.g(!loaded.particles.velocity.is_empty()) {
            Ok((g, time)) => {
                loaded.gravity.g = Some(g);
                note_on_g(g, time)
            }
            Err(reason) => format!("its units give no G, since {reason}"),
        };
        loaded.notes.push(note);
    }

    fn convert(&self, fields: [Field; 3], loaded: &mut Loaded) {
        let Some((first, common)) = self.first(&fields) else { return };
        for (axis, field) in fields.into_iter().enumerate() {
            let Some(own) = self.of(field) else { continue };
            let Some((from, to)) = size(field, own).zip(size(first, common)) else {
                let [own, common] = [own, common].map(|unit| quote(unit.as_bytes()));
                let [name, first] = [field, first].map(Field::name);
                let note =
                    format!("{name} is in {own} and {first} in {common}; neither was converted");
                loaded.notes.extend((own != common).then_some(note));
                continue;
            };
            let factor = from / to;
            if (factor - 1.0).abs() < 1e-12 {
                continue;
            }
            let (values, origin) = match fields == POSITION {
                true => (&mut loaded.particles.position, &mut loaded.origin[axis]),
                false => (&mut loaded.particles.velocity, &mut 0.0),
            };
            // The origin stays a whole number.
            let (old, new) = (*origin, (*origin * factor).round() + 0.0);
            let converted = |value: f32| ((old + f64::from(value)) * factor - new) as f32;
            let [name, own, common] = [field.name(), own, common];
            if values.iter().all(|value| converted(value[axis]).is_finite()) {
                values.iter_mut().for_each(|value| value[axis] = converted(value[axis]));
                *origin = new;
                loaded.notes.push(format!("{name} was converted from {own} to {common}"));
            } else {
                loaded.notes.push(format!("{name} stays in {own}, being too large in {common}"));
            }
        }
    }

    /// G and the unit of time in seconds, or why they cannot be told.
    fn g(&self, has_velocities: bool) -> Result<(f32, f64), String> {
        let find = |fields: &[Field], what: &str| {
            let (field, unit) = self.first(fields).ok_or(format!("the {what} has no unit"))?;
            let unknown = || format!("{} is not a known unit of {what}", quote(unit.as_bytes()));
            size(field, unit).ok_or_else(unknown)
        };
        let (length, mass) = (find(&POSITION, "position")?, find(&[Field::Mass], "mass")?);
        let time = match length {
            _ if has_velocities => length / find(&VELOCITY, "velocity")?,
            ..AU => 1.0,
            ..PARSEC => YEAR,
            _ => 1e6 * YEAR,
        };
        let g = G * mass * time * time / length.powi(3);
        let fits = (1e-37..=1e37).contains(&g);
        fits.then_some((g as f32, time)).ok_or(format!("{g:.1e} is beyond the range of a float"))
    }
}

/// `seconds` is the unit of time.
pub fn note_on_g(g: f32, seconds: f64) -> String {
    format!("its units give G = {g:?}, with time in {}", describe_time(seconds))
}

/// The usual name of a unit of this many metres, if it has one.
pub fn name_of_length(metres: f64) -> Option<String> {
    let is_it = |name: &&str| length(name).is_some_and(|size| (size / metres - 1.0).abs() < 1e-3);
    ["cm", "m", "km", "AU", "pc", "kpc", "Mpc"].into_iter().find(is_it).map(Into::into)
}

/// `days`, or `units of 4.74 years`.
fn describe_time(seconds: f64) -> String {
    let (names, unit) = TIMES.iter().rfind(|it| it.1 <= seconds * 1.001).unwrap_or(&TIMES[0]);
    let name = names.split(' ').next().unwrap_or_default();
    match format!("{:.3e}", seconds / unit).parse::<f32>() {
        Ok(count) if count != 1.0 => format!("units of {count:?} {name}"),
        _ => name.into(),
    }
}

#[cfg(test)]
mod tests;
