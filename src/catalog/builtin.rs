//! The scenes that ship inside the program.

use super::parse;
use crate::scene::{Scene, schema::near};
use anyhow::{Result, anyhow};

macro_rules! scenes {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../../assets/scenes/", $name, ".toml")))),*]
    };
}

/// Each scene's name and TOML, in the order in which they are listed.
pub const ALL: &[(&str, &str)] = scenes![
    "fountain",
    "fireworks",
    "smoke",
    "curl",
    "lorenz",
    "galaxy",
    "cluster",
    "dam-break",
    "grains",
    "flock",
    "campfire",
    "solar-system",
    "collapse",
    "splash",
    "pour",
    "waves",
    "hourglass",
    "title",
    "rain",
    "rockets",
];

/// The scene to start one's own from. It opens by its name like the others, but is not listed.
pub const NEW: (&str, &str) = ("new", include_str!("../../assets/scenes/new.toml"));

/// The TOML of a built-in scene.
pub fn text(name: &str) -> Result<&'static str> {
    let found = ALL.iter().chain([&NEW]).find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|&(_, text)| text).ok_or_else(|| {
        let guess = near(name, ALL.iter().map(|&(known, _)| known));
        let guess = guess.map(|guess| format!("did you mean `{guess}`? ")).unwrap_or_default();
        anyhow!("there is no built-in scene `{name}`; {guess}`sparkfield scenes` lists them")
    })
}

/// A built-in scene, with `KEY=VALUE` overrides.
pub fn scene(name: &str, overrides: &[&str]) -> Result<Scene> {
    parse(text(name)?, &overrides.iter().map(|&set| set.to_owned()).collect::<Vec<_>>())
}

/// The first layer of a built-in scene.
#[cfg(test)]
pub fn layer(name: &str, overrides: &[&str]) -> Result<crate::scene::Layer> {
    Ok(scene(name, overrides)?.layers.swap_remove(0))
}
