//! Scenes made of the models and styles that this program has.

pub mod builtin;
pub mod framing;
mod gravity;
pub mod presets;
#[cfg(test)]
mod reference;
#[cfg(test)]
mod tests;

use crate::scene::{self, Catalog, Kind, Layer, Scene};
use crate::{models, physics, styles};
use anyhow::Result;
use std::sync::LazyLock;

pub use gravity::take_g;

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog {
    models: models::ALL.iter().map(|it| Kind { name: it.name, settings: it.settings }).collect(),
    styles: styles::ALL.iter().map(|it| Kind { name: it.name, settings: it.settings }).collect(),
});

/// Reads a scene from TOML, then applies `KEY=VALUE` overrides.
pub fn parse(text: &str, overrides: &[String]) -> Result<Scene> {
    scene::parse(&CATALOG, text, overrides)
}

/// A scene with every key at its default.
#[cfg(test)]
pub fn blank() -> Scene {
    Scene::new(&CATALOG)
}

/// The first layer of a scene.
#[cfg(test)]
pub fn parse_layer(text: &str, overrides: &[String]) -> Result<Layer> {
    Ok(parse(text, overrides)?.layers.swap_remove(0))
}

pub fn model(layer: &Layer) -> &'static physics::Model {
    &models::ALL[layer.model.index()]
}

pub fn style(layer: &Layer) -> &'static styles::Style {
    &styles::ALL[layer.look.style]
}
