//! From an attribute's name to its values and their scale.

use super::params::{self, Bound, Channel, Channels};
use crate::particles::{Particles, Values};
use crate::scene::look::Binding;
use crate::scene::{Layer, palette};
use anyhow::{Result, bail};
use glam::Vec3;
use std::collections::BTreeSet;

/// Before a name, this means the file's column even if the name is a built-in one.
pub const COLUMN_PREFIX: &str = "column:";
/// The most categories that a colour bar's title lists.
const MOST_LISTED: usize = 8;

/// What is known of a layer's particles besides their vertices.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    /// The columns that the model does not change. It has no positions.
    pub particles: &'a Particles,
    /// The corners of the box around a file's particles.
    pub bounds: Option<[Vec3; 2]>,
    /// What is added to positions to give the coordinates of the user's file.
    pub origin: [f64; 3],
    /// The model does not colour its vertices by the particles' own colours.
    pub needs_tinting: bool,
}

impl Columns<'_> {
    /// What `color_by` and `size_by` can name besides the built-in attributes.
    pub fn names(&self) -> Vec<String> {
        let Particles { mass, life, attributes, .. } = self.particles;
        let usual = [("mass", mass), ("life", life)].into_iter().filter(|(_, it)| !it.is_empty());
        let named = attributes.iter().map(|it| match is_built_in(&it.name) {
            true => format!("{COLUMN_PREFIX}{}", it.name),
            false => it.name.clone(),
        });
        usual.map(|(name, _)| name.to_owned()).chain(named).collect()
    }
}

/// What a colour bar shows.
#[derive(Clone, Debug, PartialEq)]
pub struct ColorScale {
    pub title: String,
    pub range: [f64; 2],
    pub is_log: bool,
    pub palette: usize,
}

/// A layer's channels, or `None` if its vertices are drawn as the model writes them.
pub fn resolve(
    layer: &Layer,
    columns: Columns,
    has_sizes: bool,
) -> Result<Option<(Channels, Option<ColorScale>)>> {
    let (look, own) = (&layer.look, &columns.particles.color);
    let (mut color, mut scale, mut size) = (None, None, None);
    if look.binds_color() {
        let (bound, title, range) = bind("color", &look.color_by, layer, columns)?;
        let (is_log, palette) = (look.color_by.is_log, look.palette);
        (color, scale) =
            (Some(bound), look.color_bar.then_some(ColorScale { title, range, is_log, palette }));
    } else if columns.needs_tinting && !own.is_empty() {
        let column =
            own.iter().map(|&[red, green, blue]| u32::from_ne_bytes([red, green, blue, 0]));
        let channel = Channel { source: params::OWN_COLOR, ..Channel::default() };
        color = Some(Bound { channel, column: column.collect() });
    }
    if look.binds_size() {
        size = Some(bind("size", &look.size_by, layer, columns)?.0).filter(|_| has_sizes);
    }
    // A tint is squared to give linear light.
    let tint =
        |color: Vec3| color.extend(0.0).to_array().map(|it| (it.sqrt() * 255.0).round() as u8);
    let palette = palette::table(look.palette).map(tint).to_vec();
    let is_bound = color.is_some() || size.is_some();
    Ok(is_bound
        .then_some((Channels { color, size, palette, size_factors: look.size_factors }, scale)))
}

const AXES: [&str; 6] = ["x", "y", "z", "vx", "vy", "vz"];

fn is_built_in(name: &str) -> bool {
    let others = ["age", "density", "speed", "own", "none"];
    AXES.iter().chain(&others).any(|known| known.eq_ignore_ascii_case(name))
}

/// A channel, its title and its range. `what` is the first word of the keys to name in errors.
fn bind(
    what: &str,
    by: &Binding,
    layer: &Layer,
    columns: Columns,
) -> Result<(Bound, String, [f64; 2])> {
    let name = by.attribute.trim();
    let given = by.has_range().then(|| by.range.as_dvec2().to_array());
    let on_scale = |value: f64| if by.is_log { value.max(f64::MIN_POSITIVE).ln() } else { value };
    if let Some((source, usual, origin)) = of_vertices(by, layer, columns) {
        // On a log scale the usual range is the top three decades.
        let range = given.unwrap_or(if by.is_log { [1e-3 * usual[1], usual[1]] } else { usual });
        if by.is_log && (origin != 0.0 || range[1] <= 0.0) {
            bail!("`{name}` cannot have a log scale here; set look.{what}_log=false");
        }
        let [low, high] = range.map(|end| on_scale(end - origin));
        let channel = Channel {
            source,
            is_log: by.is_log.into(),
            low: low as f32,
            scale: (high - low).recip() as f32,
        };
        return Ok((Bound { channel, column: Vec::new() }, name.into(), range));
    }
    let Some((title, values)) = column(name, layer, columns.particles) else {
        let names = columns.names().into_iter().take(40).map(|name| format!(", {name}"));
        bail!(
            "look.{what}_by: there is no attribute `{name}`; there are age, speed, density, {}, index{}",
            AXES.join(", "),
            names.collect::<String>()
        );
    };
    let usable = values.iter().copied().filter(|&it| it.is_finite() && (it > 0.0 || !by.is_log));
    let extremes = usable.map(|it| [it, it]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let Some(range) = given.or(extremes) else {
        bail!(
            "look.{what}_by: `{name}` has no values that this scale can show; try look.{what}_log=false"
        );
    };
    let [low, high] = range.map(on_scale);
    let place = |&value: &f64| {
        let place = if low == high { 0.5 } else { (on_scale(value) - low) / (high - low) };
        (if place.is_nan() { 0.0 } else { place.clamp(0.0, 1.0) as f32 }).to_bits()
    };
    let channel = Channel { source: params::COLUMN, ..Channel::default() };
    Ok((Bound { channel, column: values.iter().map(place).collect() }, title, range))
}

/// For an attribute that vertices hold: its source, its usual range, and what is added to it.
fn of_vertices(by: &Binding, layer: &Layer, columns: Columns) -> Option<(u32, [f64; 2], f64)> {
    let (top_speed, half) = (f64::from(layer.look.top_speed), Vec3::splat(0.5 * layer.look.extent));
    if by.is("age") || by.is("density") {
        return Some((params::LEVEL, [0.0, 1.0], 0.0));
    } else if by.is("speed") {
        return Some((params::SPEED, [0.0, top_speed], 0.0));
    }
    let axis = AXES.iter().position(|name| by.is(name))?;
    if axis >= 3 {
        return Some((params::VELOCITY + axis as u32 - 3, [-top_speed, top_speed], 0.0));
    }
    let known = columns.bounds.filter(|[low, high]| low[axis] < high[axis]);
    let corners = known.or(layer.model.settings().tank()).unwrap_or([-half, half]);
    let origin = columns.origin[axis];
    Some((params::POSITION + axis as u32, corners.map(|it| f64::from(it[axis]) + origin), origin))
}

/// A column's title and numbers. Text is numbered in alphabetical order.
fn column(name: &str, layer: &Layer, particles: &Particles) -> Option<(String, Vec<f64>)> {
    let name = name.strip_prefix(COLUMN_PREFIX).unwrap_or(name);
    let Some(attribute) = particles.attribute(name) else {
        let values: Vec<f64> = match name.to_ascii_lowercase().as_str() {
            "mass" => particles.mass.iter().map(|&it| it.into()).collect(),
            "life" => particles.life.iter().map(|&it| it.into()).collect(),
            "index" => (0..layer.count()).map(|index| index as f64).collect(),
            _ => Vec::new(),
        };
        return (!values.is_empty()).then(|| (name.into(), values));
    };
    let Values::Text(texts) = &attribute.values else {
        let numbers =
            (0..attribute.values.len()).filter_map(|index| attribute.values.number(index));
        return Some((attribute.name.clone(), numbers.collect()));
    };
    let categories = Vec::from_iter(texts.iter().collect::<BTreeSet<_>>());
    let numbers = texts.iter().map(|text| categories.partition_point(|other| *other < text) as f64);
    let mut title = attribute.name.clone();
    if categories.len() <= MOST_LISTED {
        let listed: Vec<_> =
            categories.iter().zip(0..).map(|(it, at)| format!("{at} {it}")).collect();
        title = format!("{title}: {}", listed.join(", "));
    }
    Some((title, numbers.collect()))
}
