//! Advice on a key that a table does not have: where it belongs, or what it may be a misspelling of.

use super::schema::{Code, Describe, Key, List, Visitor, near};
use super::{Catalog, Model, Scene};
use glam::{Vec2, Vec3};
use std::ops::RangeInclusive;

/// A name that more tables than this have, such as `position`, says nothing of what was meant.
const MOST_PLACES: usize = 3;

/// `known` are the keys of the table in which `name` was found.
pub fn for_unknown_key(catalog: &'static Catalog, name: &str, known: &[&'static str]) -> String {
    let mut search = Search { name, ..Search::default() };
    Scene::new(catalog).describe(&mut search);
    for index in 0..catalog.models.len() {
        let mut model = Model::new(catalog, index);
        search.kind = format!(" with kind = \"{}\"", model.kind());
        search.descend("model", "[model]".into(), &mut model);
    }
    match (search.places.len(), search.as_value, near(name, known.iter().copied())) {
        (1..=MOST_PLACES, ..) => format!("it belongs {}", search.places.join(" or ")),
        (0, Some(assignment), _) => format!("it is a value, as in {assignment}"),
        (.., Some(guess)) => format!("did you mean `{guess}`?"),
        _ => format!("the keys here are {}", known.join(", ")),
    }
}

/// Looks for a name among all the keys of a scene, and among the values of their choices.
#[derive(Default)]
struct Search<'a> {
    name: &'a str,
    /// The path of the table being searched, and its header. Both are empty at the top level.
    path: String,
    header: String,
    /// The model that has that table, if one has.
    kind: String,
    places: Vec<String>,
    as_value: Option<String>,
}

impl Search<'_> {
    fn visit(&mut self, key: Key) {
        let place = match self.header.as_str() {
            "" => "at the top level".into(),
            header => format!("in {header}{}", self.kind),
        };
        if key.name.eq_ignore_ascii_case(self.name) && !self.places.contains(&place) {
            self.places.push(place);
        }
    }

    fn path_to(&self, key: Key) -> String {
        if self.path.is_empty() { key.name.into() } else { format!("{}.{}", self.path, key.name) }
    }

    fn descend(&mut self, path: &str, header: String, table: &mut dyn Describe) {
        let outer = (self.path.clone(), self.header.clone());
        (self.path, self.header) = (path.into(), header);
        table.describe(self);
        (self.path, self.header) = outer;
    }
}

impl Visitor for Search<'_> {
    fn number(&mut self, key: Key, _: &mut f32, _: RangeInclusive<f32>) {
        self.visit(key);
    }

    fn integer(&mut self, key: Key, _: &mut u64, _: RangeInclusive<u64>) {
        self.visit(key);
    }

    fn vector(&mut self, key: Key, _: &mut Vec3, _: RangeInclusive<f32>) {
        self.visit(key);
    }

    fn pair(&mut self, key: Key, _: &mut Vec2, _: RangeInclusive<f32>) {
        self.visit(key);
    }

    fn flag(&mut self, key: Key, _: &mut bool) {
        self.visit(key);
    }

    fn choice(&mut self, key: Key, _: &mut usize, names: &[&'static str]) {
        self.visit(key);
        if let Some(value) = names.iter().find(|value| value.eq_ignore_ascii_case(self.name)) {
            self.as_value.get_or_insert(format!("{} {} = \"{value}\"", self.header, key.name));
        }
    }

    fn text(&mut self, key: Key, _: &mut String) {
        self.visit(key);
    }

    fn names(&mut self, key: Key, _: &mut Vec<String>) {
        self.visit(key);
    }

    fn applies(&mut self, _: Key, _: bool) -> bool {
        true
    }

    fn code(&mut self, key: Key, _: &mut Code) {
        self.visit(key);
    }

    fn table(&mut self, key: Key, value: &mut dyn Describe) {
        self.visit(key);
        if key.name != "model" {
            let path = self.path_to(key);
            self.descend(&path, format!("[{path}]"), value);
        }
    }

    fn list(&mut self, key: Key, value: &mut dyn List, _: RangeInclusive<usize>) {
        self.visit(key);
        let path = self.path_to(key);
        value.grow();
        self.descend(&path, format!("[[{path}]]"), value.item(0));
    }
}
