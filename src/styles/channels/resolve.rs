//! From an attribute's name to its values and their scale.

use super::column::{AXES, Category, Column, MOST_NAMED, Overview, Summary};
use super::hide;
use super::params::{self, Bound, Channel, Channels};
use crate::particles::Particles;
use crate::scene::look::Binding;
use crate::scene::{Layer, palette};
use anyhow::{Context, Result, bail};
use glam::Vec3;
use rayon::prelude::*;

/// What is known of a layer's particles besides their vertices.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    /// The columns that the model does not change. It has no positions.
    pub particles: &'a Particles,
    pub overview: &'a Overview,
    /// What is added to positions to give the coordinates of the user's file.
    pub origin: [f64; 3],
    /// The model does not colour its vertices by the particles' own colours.
    pub needs_tinting: bool,
}

impl<'a> Columns<'a> {
    /// A column and its title. `what` is the first word of the key to name in an error.
    pub(super) fn find(
        &self,
        what: &str,
        name: &'a str,
        layer: &Layer,
    ) -> Result<(&'a str, Column<'a>)> {
        Column::find(name, self.particles, layer.count()).with_context(|| {
            let names = self.overview.columns.iter().take(40).map(|it| format!(", {}", it.key()));
            format!(
                "look.{what}_by: there is no attribute `{name}`; there are {}speed, {}, index{}",
                if what == "hide" { "" } else { "age, density, " },
                AXES.join(", "),
                names.collect::<String>()
            )
        })
    }

    /// What is added to a vertex's value to give the file's.
    pub(super) fn origin_of(&self, source: u32) -> f64 {
        let axis = source.checked_sub(params::POSITION);
        axis.and_then(|axis| self.origin.get(axis as usize)).copied().unwrap_or(0.0)
    }
}

/// What a legend shows.
#[derive(Clone, Debug, PartialEq)]
pub struct ColorScale {
    pub title: String,
    pub range: [f64; 2],
    pub is_log: bool,
    pub palette: usize,
    /// If there are any, they have the colours of [`palette::distinct`], in place of the palette's.
    pub categories: Vec<String>,
}

/// A layer's channels, or `None` if its vertices are drawn as the model writes them.
pub fn resolve(
    layer: &Layer,
    columns: Columns,
    has_sizes: bool,
) -> Result<Option<(Channels, Option<ColorScale>)>> {
    let (look, own) = (&layer.look, &columns.particles.color);
    let (mut color, mut scale, mut size) = (None, None, None);
    let mut colors = palette::table(look.palette);
    if look.binds_color() {
        let (bound, found) = bind("color", &look.color_by, layer, columns)?;
        if !found.categories.is_empty() {
            colors = palette::distinct();
        }
        (color, scale) = (Some(bound), look.color_bar.then_some(found));
    } else if columns.needs_tinting && !own.is_empty() {
        let column =
            own.iter().map(|&[red, green, blue]| u32::from_ne_bytes([red, green, blue, 0]));
        let channel = Channel { source: params::OWN_COLOR, ..Channel::default() };
        color = Some(Bound { channel, column: column.collect() });
    }
    if look.binds_size() {
        size = Some(bind("size", &look.size_by, layer, columns)?.0).filter(|_| has_sizes);
    }
    let hidden = hide::resolve(layer, columns)?;
    // A tint is squared to give linear light.
    let tint =
        |color: Vec3| color.extend(0.0).to_array().map(|it| (it.sqrt() * 255.0).round() as u8);
    let (palette, size_factors) = (colors.map(tint).to_vec(), look.size_factors);
    let is_bound = color.is_some() || size.is_some() || hidden.is_some();
    Ok(is_bound.then_some((Channels { color, size, hidden, palette, size_factors }, scale)))
}

/// The source of an attribute that vertices hold.
pub(super) fn vertex_source(name: &str) -> Option<u32> {
    let axes = AXES.into_iter().zip(params::POSITION..);
    let others = [("age", params::LEVEL), ("density", params::LEVEL), ("speed", params::SPEED)];
    axes.chain(others).find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, source)| source)
}

/// The range of an attribute that vertices hold, in the file's coordinates.
pub fn usual_range(
    name: &str,
    layer: &Layer,
    overview: &Overview,
    origin: [f64; 3],
) -> Option<[f64; 2]> {
    // A simulation soon leaves the speeds that its file had.
    let keeps_speeds = overview.top_speed > 0.0 && layer.model.settings().is_static();
    let top_speed = f64::from(if keeps_speeds { overview.top_speed } else { layer.look.top_speed });
    Some(match vertex_source(name)? {
        params::LEVEL => [0.0, 1.0],
        params::SPEED => [0.0, top_speed],
        params::VELOCITY.. => [-top_speed, top_speed],
        source => {
            let axis = (source - params::POSITION) as usize;
            let half = Vec3::splat(0.5 * layer.look.extent);
            let known = overview.bounds.filter(|[low, high]| low[axis] < high[axis]);
            let corners = known.or(layer.model.settings().tank()).unwrap_or([-half, half]);
            corners.map(|corner| f64::from(corner[axis]) + origin[axis])
        }
    })
}

/// A channel and its scale. `what` is the first word of the keys to name in errors.
fn bind(what: &str, by: &Binding, layer: &Layer, columns: Columns) -> Result<(Bound, ColorScale)> {
    let name = by.attribute.trim();
    let given = by.has_range().then(|| by.range.to_array());
    let on_scale = |value: f64| if by.is_log { value.max(f64::MIN_POSITIVE).ln() } else { value };
    let scale = |title: &str, range, categories: &[Category]| ColorScale {
        title: title.into(),
        range,
        is_log: by.is_log,
        palette: layer.look.palette,
        categories: categories.iter().map(Category::to_string).collect(),
    };
    let usual = usual_range(name, layer, columns.overview, columns.origin);
    if let Some((source, usual)) = vertex_source(name).zip(usual) {
        // On a log scale the usual range is the top three decades.
        let range = given.unwrap_or(if by.is_log { [1e-3 * usual[1], usual[1]] } else { usual });
        let origin = columns.origin_of(source);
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
        return Ok((Bound { channel, column: Vec::new() }, scale(name, range, &[])));
    }

    let (title, column) = columns.find(what, name, layer)?;
    let known = columns.overview.columns.iter().find(|it| it.name == title).cloned();
    let summary = known.unwrap_or_else(|| Summary::of(title, column));
    let is_text = column.texts().is_some();
    let wants_categories = is_text || what == "color" && given.is_none() && !by.is_log;
    if let Some(categories) = summary.categories.filter(|it| wants_categories && !it.is_empty()) {
        // A colour is the category's own entry in the palette, and the last is for any other value.
        let last = if what == "color" { MOST_NAMED } else { (categories.len() - 1).max(1) };
        let entry = |index| column.search(&categories, index).unwrap_or(last);
        let bound = places(column, |index| entry(index) as f64 / last as f64);
        return Ok((bound, scale(title, [0.0, 1.0], &categories)));
    } else if is_text {
        bail!(
            "look.{what}_by: `{name}` holds more than {MOST_NAMED} different texts, too many to \
             tell apart; look.labels shows them, and so does a click on a particle"
        );
    }
    let Some(range) = given.or(if by.is_log { summary.positive_range } else { summary.range })
    else {
        bail!(
            "look.{what}_by: `{name}` has no values that this scale can show; try look.{what}_log=false"
        );
    };
    let [low, high] = range.map(on_scale);
    let place = |value| if low == high { 0.5 } else { (on_scale(value) - low) / (high - low) };
    Ok((places(column, |index| place(column.number(index))), scale(title, range, &[])))
}

/// A channel that holds each particle's place on its scale.
fn places(column: Column, place: impl Fn(usize) -> f64 + Sync) -> Bound {
    let bits = |place: f64| (if place > 0.0 { place.min(1.0) as f32 } else { 0.0 }).to_bits();
    Bound {
        channel: Channel { source: params::COLUMN, ..Channel::default() },
        column: (0..column.len()).into_par_iter().map(|index| bits(place(index))).collect(),
    }
}
