//! Keeps the manual's table of scene keys the same as the keys themselves.

use super::{CATALOG, blank};
use crate::scene::Model;
use crate::scene::schema::{ANY, Code, Describe, Key, List, NOT_NEGATIVE, POSITIVE, Span, Visitor};
use glam::{Vec2, Vec3};
use std::ops::RangeInclusive;

/// Writes a table of keys, and then the tables of those that nest.
#[derive(Default)]
struct Page {
    path: String,
    rows: String,
    nested: String,
}

impl Page {
    fn of(heading: &str, path: &str, source: &mut dyn Describe) -> String {
        let mut page = Self { path: path.into(), ..Self::default() };
        source.describe(&mut page);
        let head = "| Key | Default | Values | Unit | Meaning |\n|---|---|---|---|---|";
        format!("\n{heading}\n\n{head}\n{}{}", page.rows, page.nested)
    }

    fn row(&mut self, key: Key, default: impl std::fmt::Display, values: &str) {
        let (Key { name, unit, help, .. }, mark) = (key, if key.restarts { " ↺" } else { "" });
        self.rows += &format!("| `{name}`{mark} | {default} | {values} | {unit} | {help} |\n");
    }
}

fn limits(range: &RangeInclusive<f32>) -> String {
    let named = [(ANY, "any"), (POSITIVE, "> 0"), (NOT_NEGATIVE, "≥ 0")];
    let name = named.iter().find(|(known, _)| known == range);
    let [low, high] = [range.start(), range.end()].map(|value| match value.to_string() {
        digits if digits.len() > 8 => format!("{value:e}"),
        digits => digits,
    });
    name.map_or_else(|| format!("{low} to {high}"), |(_, name)| (*name).into())
}

impl Visitor for Page {
    fn number(&mut self, key: Key, value: &mut f32, range: RangeInclusive<f32>) {
        self.row(key, value, &limits(&range));
    }

    fn integer(&mut self, key: Key, value: &mut u64, range: RangeInclusive<u64>) {
        self.row(key, value, &format!("{} to {}", range.start(), range.end()));
    }

    fn vector(&mut self, key: Key, value: &mut Vec3, range: RangeInclusive<f32>) {
        self.row(key, format_args!("`{value}`"), &limits(&range));
    }

    fn pair(&mut self, key: Key, value: &mut Vec2, range: RangeInclusive<f32>) {
        self.row(key, format_args!("`{value}`"), &limits(&range));
    }

    fn span(&mut self, key: Key, _: &mut Span) {
        self.row(key, "", "two numbers");
    }

    fn names(&mut self, key: Key, _: &mut Vec<String>) {
        self.row(key, "", "a list of names");
    }

    fn name(&mut self, key: Key, value: &mut String, usual: &[&'static str]) {
        self.row(key, value, &format!("{}, or a column's name", usual.join(", ")));
    }

    fn color_or(&mut self, key: Key, _: &mut Option<[u8; 3]>, other: &'static str) {
        self.row(key, other, &format!("{other}, or a colour such as `\"#203040\"`"));
    }

    fn colors(&mut self, key: Key, _: &mut Vec<[u8; 3]>) {
        self.row(key, "", "a list of colours, such as `\"#ff8800\"`");
    }

    fn points(&mut self, key: Key, value: &mut Vec<Vec2>) {
        let pairs = Vec::from_iter(value.iter().map(Vec2::to_string));
        let default =
            if pairs.is_empty() { "".into() } else { format!("`[{}]`", pairs.join(", ")) };
        self.row(key, default, "a list of pairs of numbers");
    }

    fn numbers(&mut self, key: Key, _: &mut Vec<f64>) {
        self.row(key, "", "a list of numbers");
    }

    fn values(&mut self, key: Key, _: &mut Vec<toml::Value>) {
        self.row(key, "", "a list");
    }

    fn flag(&mut self, key: Key, value: &mut bool) {
        self.row(key, value, "true, false");
    }

    fn choice(&mut self, key: Key, chosen: &mut usize, names: &[&'static str]) {
        if key.name != "kind" || self.path != "model." {
            self.row(key, names[*chosen], &names.join(", "));
        }
    }

    fn text(&mut self, key: Key, value: &mut String) {
        self.row(key, value, "text");
    }

    fn applies(&mut self, _: Key, _: bool) -> bool {
        true
    }

    fn code(&mut self, key: Key, value: &mut Code) {
        self.text(key, &mut value.text);
    }

    fn table(&mut self, key: Key, value: &mut dyn Describe) {
        if key.name != "model" {
            let path = format!("{}{}", self.path, key.name);
            self.nested +=
                &Self::of(&format!("### `[{path}]`\n\n{}.", key.help), &format!("{path}."), value);
        }
    }

    fn list(&mut self, key: Key, value: &mut dyn List, lengths: RangeInclusive<usize>) {
        let (path, least, most) =
            (format!("{}{}", self.path, key.name), lengths.start(), lengths.end());
        let heading = format!("### `[[{path}]]`\n\n{}: {least} to {most} of them.", key.help);
        value.grow();
        self.nested += &Self::of(&heading, &format!("{path}."), value.item(value.count() - 1));
    }
}

#[test]
fn the_manual_lists_every_key() {
    let mut text = "# Scene keys\n\n\
        Every key of a [scene file](scenes.md). All are optional. Changing one that is marked ↺ restarts\n\
        the simulation. This page is made from the program's own descriptions, by\n\
        `UPDATE_DOCS=1 cargo test --lib the_manual_lists_every_key`.\n"
        .to_owned();
    text += &Page::of("## Every scene", "", &mut blank());
    text += "\n## `[[layers]]`\n\n\
A scene may have up to 16 [layers](scenes.md#layers). Each takes a `name`, and its own `particles`,\n\
`cpu_particles`, `most_particles`, `seed`, `dt`, `file`, `read`, `model` and `look`.\n";
    for (index, kind) in CATALOG.models.iter().map(|kind| kind.name).enumerate() {
        text += &Page::of(
            &format!("## `[model]` with `kind = \"{kind}\"`"),
            "model.",
            &mut Model::new(&CATALOG, index),
        );
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/scene-keys.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &text).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == text,
        "{path} is out of date; set UPDATE_DOCS=1"
    );
}
