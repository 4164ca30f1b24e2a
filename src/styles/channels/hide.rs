//! From the keys that hide particles to the test that each vertex is put to.

use super::column::Column;
use super::params::{self, Hidden, Hiding};
use super::resolve::{Columns, vertex_source};
use crate::particles::Values;
use crate::scene::Layer;
use crate::scene::hiding::Hiding as Keys;
use crate::scene::schema::Span;
use anyhow::{Context, Result, ensure};
use glam::{Vec2, Vec3};
use rayon::prelude::*;

/// `None` if the layer hides nothing.
pub(super) fn resolve(layer: &Layer, columns: Columns) -> Result<Option<Hidden>> {
    let keys = &layer.look.hiding;
    if !keys.is_active() {
        return Ok(None);
    }
    let ends = |span: Span, origin: f64, otherwise: Vec2| {
        span.map_or(otherwise, |span| ordered(span).map(|end| (end - origin) as f32).into())
    };
    let (all, none) = (Vec2::new(f32::MIN, f32::MAX), Vec2::new(f32::MAX, f32::MIN));
    let clip = [0, 1, 2].map(|axis| ends(keys.clip[axis], columns.origin[axis], all));
    let [low, high] = [0, 1].map(|end| Vec3::from(clip.map(|ends| ends[end])).extend(0.0));
    let mut hiding = Hiding { low, high, shown: all, hidden: none, ..Hiding::default() };
    let mut bits = Vec::new();
    if let Some(name) = keys.attribute() {
        match vertex_source(name).filter(|&source| source != params::LEVEL) {
            Some(source) => {
                ensure!(
                    !keys.has_values(),
                    "look.hide_by: `{name}` varies smoothly; give it a show_range or a hide_range, \
                     and no values"
                );
                let origin = columns.origin_of(source);
                hiding.source = source;
                hiding.shown = ends(keys.show_range, origin, all);
                hiding.hidden = ends(keys.hide_range, origin, none);
            }
            None => {
                let (_, column) = columns.find("hide", name, layer)?;
                (hiding.source, bits) = (params::COLUMN, hidden_bits(keys, column)?);
            }
        }
    }
    Ok(Some(Hidden { hiding, bits }))
}

fn ordered([a, b]: [f64; 2]) -> [f64; 2] {
    [a.min(b), a.max(b)]
}

/// A bit for each particle, which is set if its value hides it.
fn hidden_bits(keys: &Keys, column: Column) -> Result<Vec<u32>> {
    ensure!(
        column.texts().is_none() || keys.show_range.or(keys.hide_range).is_none(),
        "look.hide_by: `{}` holds text, which has no range; use show_values or hide_values",
        keys.by
    );
    let [shown, hidden] = [keys.show_range, keys.hide_range].map(|span| {
        span.map(|span| ordered(span).map(|end| column.nearest(end))).map(|[low, high]| low..=high)
    });
    let is_shown = is_among(column, &keys.show_values).context("look.show_values")?;
    let is_hidden = is_among(column, &keys.hide_values).context("look.hide_values")?;
    let hides = |index: usize| {
        let value = column.number(index);
        shown.as_ref().is_some_and(|range| !range.contains(&value))
            || hidden.as_ref().is_some_and(|range| range.contains(&value))
            || !keys.show_values.is_empty() && !is_shown(index)
            || is_hidden(index)
    };
    let word = |word: usize| {
        let indices = 32 * word..column.len().min(32 * word + 32);
        indices.filter(|&index| hides(index)).fold(0, |bits, index| bits | 1 << (index % 32))
    };
    Ok((0..column.len().div_ceil(32)).into_par_iter().map(word).collect())
}

type Test<'a> = Box<dyn Fn(usize) -> bool + Sync + 'a>;

/// Whether a particle's value is one of those listed. 64-bit ids are compared exactly.
fn is_among<'a>(column: Column<'a>, listed: &'a [String]) -> Result<Test<'a>> {
    fn parsed<T: std::str::FromStr>(listed: &[String]) -> Result<Vec<T>> {
        let parse = |text: &String| {
            let number = text.trim().parse().ok();
            number.with_context(|| format!("`{text}` is not a number that this column can hold"))
        };
        listed.iter().map(parse).collect()
    }
    Ok(match column {
        Column::Attribute(Values::Text(texts)) => Box::new(|index| listed.contains(&texts[index])),
        Column::Attribute(Values::I64(ids)) => {
            let listed = parsed(listed)?;
            Box::new(move |index| listed.contains(&ids[index]))
        }
        Column::Attribute(Values::U64(ids)) => {
            let listed = parsed(listed)?;
            Box::new(move |index| listed.contains(&ids[index]))
        }
        _ => {
            let listed: Vec<_> = parsed(listed)?.into_iter().map(|it| column.nearest(it)).collect();
            Box::new(move |index| listed.contains(&column.number(index)))
        }
    })
}
