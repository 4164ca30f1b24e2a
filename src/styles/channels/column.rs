//! A layer's columns by name, and a summary of the values that each one holds.

use crate::particles::{Particles, Values};
use crate::ranges::pieces;
use glam::Vec3;
use rayon::prelude::*;
use std::cmp::Ordering;
use std::ops::Range;

/// Before a name, this means the file's column even if the name is a built-in one.
pub const COLUMN_PREFIX: &str = "column:";
pub(super) const AXES: [&str; 6] = ["x", "y", "z", "vx", "vy", "vz"];
/// The most different whole numbers, and texts, that a column of categories has.
const MOST_NUMBERED: usize = 20;
pub(super) const MOST_NAMED: usize = 255;
/// Larger whole numbers are ids or measurements, however few they are.
const LARGEST_NUMBERED: f64 = 1e6;
/// The values that one thread summarises at a time.
const BATCH: usize = 1 << 16;

/// A value for each particle, which no model changes.
#[derive(Clone, Copy)]
pub(super) enum Column<'a> {
    Attribute(&'a Values),
    Floats(&'a [f32]),
    /// Each particle's place in a layer of this many.
    Index(usize),
}

impl<'a> Column<'a> {
    /// The column of this name among `count` particles, and the name as the file spells it.
    pub fn find(name: &'a str, particles: &'a Particles, count: usize) -> Option<(&'a str, Self)> {
        let name = name.strip_prefix(COLUMN_PREFIX).unwrap_or(name);
        if let Some(attribute) = particles.attribute(name) {
            return Some((&attribute.name, Self::Attribute(&attribute.values)));
        }
        let usual = [
            ("mass", Self::Floats(&particles.mass)),
            ("life", Self::Floats(&particles.life)),
            ("index", Self::Index(count)),
        ];
        usual.into_iter().find(|(own, column)| own.eq_ignore_ascii_case(name) && column.len() > 0)
    }

    pub fn len(self) -> usize {
        match self {
            Self::Attribute(values) => values.len(),
            Self::Floats(values) => values.len(),
            Self::Index(count) => count,
        }
    }

    /// NaN for text, and where the value is missing.
    pub fn number(self, index: usize) -> f64 {
        match self {
            Self::Attribute(values) => values.number(index).unwrap_or(f64::NAN),
            Self::Floats(values) => values[index].into(),
            Self::Index(_) => index as f64,
        }
    }

    pub fn texts(self) -> Option<&'a [String]> {
        let Self::Attribute(Values::Text(texts)) = self else { return None };
        Some(texts)
    }

    /// The nearest number that the column could hold, so that a typed 0.1 equals a stored 0.1.
    pub fn nearest(self, value: f64) -> f64 {
        let is_single = matches!(self, Self::Floats(_) | Self::Attribute(Values::F32(_)));
        if is_single { (value as f32).into() } else { value }
    }

    /// Where a particle's value is among sorted categories, or else where it would go.
    pub fn search(self, categories: &[Category], index: usize) -> Result<usize, usize> {
        let (text, number) = (self.texts().map(|texts| &texts[index]), self.number(index) + 0.0);
        categories.binary_search_by(|category| match (category, text) {
            (Category::Name(name), Some(text)) => name.cmp(text),
            (Category::Number(own), None) => f64::from(*own).total_cmp(&number),
            _ => Ordering::Less,
        })
    }
}

/// One of the few values in a column of types or names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    Number(i32),
    Name(String),
}

impl std::fmt::Display for Category {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}

/// What a column holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub name: String,
    /// The least and the greatest of its finite numbers, and of those above 0.
    pub range: Option<[f64; 2]>,
    pub positive_range: Option<[f64; 2]>,
    /// Its different values in order, if they are texts or whole numbers, and few.
    pub categories: Option<Vec<Category>>,
}

fn union(a: Option<[f64; 2]>, b: Option<[f64; 2]>) -> Option<[f64; 2]> {
    a.zip(b).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])]).or(a).or(b)
}

fn are_few(categories: &[Category]) -> bool {
    let is_named = matches!(categories.first(), Some(Category::Name(_)));
    categories.len() <= if is_named { MOST_NAMED } else { MOST_NUMBERED }
}

impl Summary {
    fn empty(name: &str) -> Self {
        Self { name: name.into(), range: None, positive_range: None, categories: Some(Vec::new()) }
    }

    pub(super) fn of(name: &str, column: Column) -> Self {
        let parts = Vec::from_iter(pieces(0..column.len(), BATCH)).into_par_iter();
        let parts = parts.map(|part| Self::of_part(name, column, part));
        let mut summary = parts.reduce(|| Self::empty(name), Self::merge);
        summary.categories.take_if(|_| !matches!(column, Column::Attribute(_)));
        summary
    }

    fn of_part(name: &str, column: Column, part: Range<usize>) -> Self {
        let mut summary = Self::empty(name);
        for index in part {
            let number = column.number(index);
            if number.is_finite() {
                summary.range = union(summary.range, Some([number; 2]));
                let positive = (number > 0.0).then_some([number; 2]);
                summary.positive_range = union(summary.positive_range, positive);
            }
            let Some(categories) = &mut summary.categories else { continue };
            let Err(place) = column.search(categories, index) else { continue };
            let is_whole = number.fract() == 0.0 && number.abs() <= LARGEST_NUMBERED;
            match column.texts() {
                Some(texts) => categories.insert(place, Category::Name(texts[index].clone())),
                None if is_whole => categories.insert(place, Category::Number(number as i32)),
                None if number.is_nan() => {}
                None => summary.categories = None,
            }
            summary.categories.take_if(|categories| !are_few(categories));
        }
        summary
    }

    fn merge(self, other: Self) -> Self {
        let categories = self.categories.zip(other.categories).map(|(mut all, more)| {
            all.extend(more);
            all.sort();
            all.dedup();
            all
        });
        Self {
            name: self.name,
            range: union(self.range, other.range),
            positive_range: union(self.positive_range, other.positive_range),
            categories: categories.filter(|all| are_few(all)),
        }
    }

    /// What a scene's keys call the column.
    pub fn key(&self) -> String {
        let others = ["age", "density", "speed", "own", "none"];
        let is_built_in = AXES.iter().chain(&others).any(|it| it.eq_ignore_ascii_case(&self.name));
        format!("{}{}", if is_built_in { COLUMN_PREFIX } else { "" }, self.name)
    }
}

/// What a file holds, or several frames of a series together. Scales are fitted to it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overview {
    pub columns: Vec<Summary>,
    /// The corners of the box around the particles.
    pub bounds: Option<[Vec3; 2]>,
    /// 0 if no particle moves.
    pub top_speed: f32,
}

fn enclose(a: [Vec3; 2], b: [Vec3; 2]) -> [Vec3; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

impl Overview {
    pub fn of(particles: &Particles) -> Self {
        let usual = [("mass", &particles.mass), ("life", &particles.life)];
        let usual = usual.map(|(name, values)| (name, Column::Floats(values)));
        let named =
            particles.attributes.iter().map(|it| (&*it.name, Column::Attribute(&it.values)));
        let columns = usual.into_iter().chain(named).filter(|(_, column)| column.len() > 0);
        let points = particles.position.par_iter().map(|&point| [Vec3::from(point); 2]);
        let speeds = particles.velocity.par_iter().map(|&velocity| Vec3::from(velocity).length());
        Self {
            columns: columns.map(|(name, column)| Summary::of(name, column)).collect(),
            bounds: points.reduce_with(enclose),
            top_speed: speeds.reduce(|| 0.0, f32::max),
        }
    }

    /// Widens it to take in another frame. Columns that only the other has are left out.
    pub fn include(&mut self, other: &Self) {
        for own in &mut self.columns {
            if let Some(more) = other.columns.iter().find(|it| it.name == own.name) {
                *own = own.clone().merge(more.clone());
            }
        }
        self.bounds = self.bounds.into_iter().chain(other.bounds).reduce(enclose);
        self.top_speed = self.top_speed.max(other.top_speed);
    }

    /// The column that a scene's key names.
    pub fn column(&self, key: &str) -> Option<&Summary> {
        let exact = self.columns.iter().find(|it| it.key() == key);
        exact.or_else(|| self.columns.iter().find(|it| it.key().eq_ignore_ascii_case(key)))
    }
}
