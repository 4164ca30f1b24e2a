//! Scenes to TOML.

use super::schema::{ANY, Code, Describe, Key, List, NOT_NEGATIVE, POSITIVE, Span, Visitor, widen};
use glam::{Vec2, Vec3};
use std::ops::RangeInclusive;
use toml::{Table, Value};

/// Every key of `source` that passes `keep`.
pub fn table(source: &mut dyn Describe, keep: fn(Key) -> bool) -> Table {
    let mut writer = Writer { table: Table::new(), keep };
    source.describe(&mut writer);
    writer.table
}

/// A number's limits, in words.
pub fn limits(range: &RangeInclusive<f32>) -> String {
    match range {
        _ if *range == ANY => "a finite number within ±1e18".into(),
        _ if *range == POSITIVE => "above 0 and at most 1e18".into(),
        _ if *range == NOT_NEGATIVE => "from 0 to 1e18".into(),
        _ => format!("from {:?} to {:?}", range.start(), range.end()),
    }
}

struct Writer {
    table: Table,
    keep: fn(Key) -> bool,
}

impl Writer {
    fn put(&mut self, key: Key, value: impl Into<Value>) {
        if (self.keep)(key) {
            self.table.insert(key.name.into(), value.into());
        }
    }
}

impl Visitor for Writer {
    fn number(&mut self, key: Key, value: &mut f32, _: RangeInclusive<f32>) {
        self.put(key, widen(*value));
    }

    fn integer(&mut self, key: Key, value: &mut u64, _: RangeInclusive<u64>) {
        self.put(key, *value as i64);
    }

    fn vector(&mut self, key: Key, value: &mut Vec3, _: RangeInclusive<f32>) {
        self.put(key, value.to_array().map(widen).to_vec());
    }

    fn pair(&mut self, key: Key, value: &mut Vec2, _: RangeInclusive<f32>) {
        self.put(key, value.to_array().map(widen).to_vec());
    }

    fn points(&mut self, key: Key, value: &mut Vec<Vec2>) {
        self.put(key, Vec::from_iter(value.iter().map(|it| it.to_array().map(widen).to_vec())));
    }

    fn span(&mut self, key: Key, value: &mut Span) {
        if let Some(ends) = value {
            self.put(key, ends.to_vec());
        }
    }

    fn names(&mut self, key: Key, value: &mut Vec<String>) {
        if !value.is_empty() {
            self.put(key, value.clone());
        }
    }

    fn numbers(&mut self, key: Key, value: &mut Vec<f64>) {
        self.put(key, value.clone());
    }

    fn values(&mut self, key: Key, value: &mut Vec<Value>) {
        self.put(key, value.clone());
    }

    fn flag(&mut self, key: Key, value: &mut bool) {
        self.put(key, *value);
    }

    fn choice(&mut self, key: Key, chosen: &mut usize, names: &[&'static str]) {
        self.put(key, names[*chosen]);
    }

    fn text(&mut self, key: Key, value: &mut String) {
        if !value.is_empty() {
            self.put(key, value.as_str());
        }
    }

    fn code(&mut self, key: Key, value: &mut Code) {
        self.text(key, &mut value.text);
    }

    fn table(&mut self, key: Key, value: &mut dyn Describe) {
        let inner = table(value, self.keep);
        if !inner.is_empty() {
            self.table.insert(key.name.into(), inner.into());
        }
    }

    fn list(&mut self, key: Key, value: &mut dyn List, _: RangeInclusive<usize>) {
        let items: Vec<_> = (0..value.count()).map(|i| table(value.item(i), self.keep)).collect();
        if (self.keep)(key) || items.iter().any(|item| !item.is_empty()) {
            self.table.insert(key.name.into(), items.into());
        }
    }
}
