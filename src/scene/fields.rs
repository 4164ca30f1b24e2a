//! A closure in place of a whole [`Visitor`], for code that cares about only a few keys.

use super::schema::{Code, Describe, Key, List, Visitor};
use glam::{Vec2, Vec3};
use std::ops::RangeInclusive;

/// The value of one key.
pub enum Field<'a> {
    Number(&'a mut f32),
    Vector(&'a mut Vec3),
    Points(&'a mut Vec<Vec2>),
    Choice(&'a mut usize, &'a [&'static str]),
    Text(&'a mut String),
    Names(&'a mut Vec<String>),
    Code(&'a mut Code),
    List(&'a mut dyn List, RangeInclusive<usize>),
}

/// Visits the keys of a table and of the tables within it, but not the items of its lists. A number
/// that `visit` changes is kept within its limits.
pub fn each(table: &mut dyn Describe, mut visit: impl FnMut(Key, Field)) {
    table.describe(&mut Fields(&mut visit));
}

/// Like [`each`], with the items of the lists too.
pub fn each_within(table: &mut dyn Describe, visit: &mut dyn FnMut(Key, Field)) {
    each(table, |key, field| match field {
        Field::List(list, _) => (0..list.count()).for_each(|at| each_within(list.item(at), visit)),
        field => visit(key, field),
    });
}

struct Fields<'a>(&'a mut dyn FnMut(Key, Field));

impl Visitor for Fields<'_> {
    fn number(&mut self, key: Key, value: &mut f32, range: RangeInclusive<f32>) {
        let before = *value;
        self.0(key, Field::Number(value));
        if *value != before {
            *value =
                if value.is_nan() { before } else { value.clamp(*range.start(), *range.end()) };
        }
    }

    fn vector(&mut self, key: Key, value: &mut Vec3, range: RangeInclusive<f32>) {
        let before = *value;
        self.0(key, Field::Vector(value));
        if *value != before {
            let within = value.map(|part| part.clamp(*range.start(), *range.end()));
            *value = if value.is_nan() { before } else { within };
        }
    }

    fn integer(&mut self, _: Key, _: &mut u64, _: RangeInclusive<u64>) {}

    fn pair(&mut self, _: Key, _: &mut Vec2, _: RangeInclusive<f32>) {}

    fn flag(&mut self, _: Key, _: &mut bool) {}

    fn points(&mut self, key: Key, value: &mut Vec<Vec2>) {
        self.0(key, Field::Points(value));
    }

    fn choice(&mut self, key: Key, chosen: &mut usize, names: &[&'static str]) {
        self.0(key, Field::Choice(chosen, names));
    }

    fn text(&mut self, key: Key, value: &mut String) {
        self.0(key, Field::Text(value));
    }

    fn names(&mut self, key: Key, value: &mut Vec<String>) {
        self.0(key, Field::Names(value));
    }

    fn code(&mut self, key: Key, value: &mut Code) {
        self.0(key, Field::Code(value));
    }

    fn table(&mut self, _: Key, value: &mut dyn Describe) {
        value.describe(self);
    }

    fn list(&mut self, key: Key, value: &mut dyn List, lengths: RangeInclusive<usize>) {
        self.0(key, Field::List(value, lengths));
    }
}

/// The key that says what kind of thing a table is, which is its first choice.
#[derive(Clone, Debug)]
pub struct Kinds {
    pub key: &'static str,
    pub chosen: &'static str,
    pub names: Vec<&'static str>,
}

pub fn kinds(table: &mut dyn Describe) -> Option<Kinds> {
    let mut found = None;
    each(table, |key, field| {
        if let (None, Field::Choice(chosen, names)) = (&found, field)
            && ["kind", "shape"].contains(&key.name)
        {
            found = Some(Kinds { key: key.name, chosen: names[*chosen], names: names.into() });
        }
    });
    found
}
