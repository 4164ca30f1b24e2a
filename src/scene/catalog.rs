//! The models and styles that a scene may name. The scene itself knows none of them.

use super::settings::{Settings, StyleSettings};

/// A model or a style: its name, and its default settings.
pub struct Kind<T: ?Sized> {
    pub name: &'static str,
    pub settings: fn() -> Box<T>,
}

/// The first model and the first style are the defaults.
pub struct Catalog {
    pub models: Vec<Kind<dyn Settings>>,
    pub styles: Vec<Kind<dyn StyleSettings>>,
}

pub fn names<T: ?Sized>(kinds: &[Kind<T>]) -> Vec<&'static str> {
    kinds.iter().map(|kind| kind.name).collect()
}

impl PartialEq for Catalog {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl std::fmt::Debug for Catalog {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Catalog")
    }
}
