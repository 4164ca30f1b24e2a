//! Reading and changing one key of a scene in memory, by the name that `--set` has for it.

use super::schema::{Code, Describe, Key, List, Visitor};
use super::{Scene, SceneLook, read, write};
use glam::{Vec2, Vec3};
use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;
use toml::{Table, Value};

/// Where a key is. The different ways to name one key give the same path.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyPath {
    /// The layers whose key it is. Empty for a key of the scene itself.
    pub layers: Range<usize>,
    /// The way from there, in lower case. It may end with a place in a vector.
    pub parts: Vec<String>,
}

/// Takes the table that has a key, the key's name, and any place in its vector.
type Action<'a> = dyn FnMut(&mut dyn Describe, &str, Option<usize>) -> Result<(), String> + 'a;

impl KeyPath {
    /// An error says what is wrong with the name.
    pub fn new(scene: &Scene, name: &str) -> Result<Self, String> {
        static SCENE_LOOK: LazyLock<Table> =
            LazyLock::new(|| write::table(&mut SceneLook::default(), |_| true));
        let name = name.trim().to_lowercase().replace('[', ".").replace(']', "");
        let mut parts = Vec::from_iter(name.split('.').map(str::to_owned));
        let mut layers = 0..scene.layers.len();
        if parts[0] == "layers" && parts.len() > 2 {
            let index = scene.find_layer(&parts[1]).map_err(|error| error.to_string())?;
            parts.drain(..2);
            layers = index..index + 1;
        } else if parts[0] == "model" && layers.len() > 1 {
            return Err(format!("say which layer, as in layers.{}.{name}", scene.layers[0].name));
        } else if !["model", "look", "particles", "seed", "file"].contains(&&*parts[0]) {
            layers = 0..0;
        }
        if parts[0] == "look" && parts.get(1).is_some_and(|key| SCENE_LOOK.contains_key(key)) {
            layers = 0..0;
        }
        Ok(Self { layers, parts })
    }

    /// The key's own name, without the tables around it.
    pub fn name(&self) -> &str {
        self.parts.iter().rfind(|part| part.parse::<usize>().is_err()).map_or("", String::as_str)
    }

    /// Its value, as a scene file has it. `None` if it has none, or is no key.
    pub fn get(&self, scene: &mut Scene) -> Option<Value> {
        let mut found = None;
        let read = self.visit(scene, &mut |table, name, place| {
            let whole = write::table(table, |_| true).remove(name);
            let value = place.map_or(whole.clone(), |place| whole?.get(place).cloned());
            found = found.take().or(value);
            Ok(())
        });
        read.ok().and(found)
    }

    /// Applies the limits of the key itself, but no rule that involves other keys.
    pub fn set(&self, scene: &mut Scene, value: &Value) -> Result<(), String> {
        let catalog = scene.layers[0].model.catalog;
        self.visit(scene, &mut |table, name, place| {
            let Some(place) = place else { return read::assign_key(catalog, table, name, value) };
            let mut whole = write::table(table, |_| true).remove(name).unwrap_or(false.into());
            let part = whole
                .get_mut(place)
                .ok_or(format!("`{name}` has no component at index {place}"))?;
            *part = value.clone();
            read::assign_key(catalog, table, name, &whole)
        })
    }

    /// Whether changing the key starts the simulation again.
    pub fn restarts(&self, scene: &mut Scene) -> bool {
        let mut restarts = false;
        let found = self.visit(scene, &mut |table, name, _| {
            restarts |= write::table(table, |key| key.restarts).contains_key(name);
            Ok(())
        });
        found.is_ok() && restarts
    }

    /// Checks the rules that span several keys of the table that it is in.
    pub fn check_table(&self, scene: &mut Scene) -> Result<(), String> {
        self.visit(scene, &mut |table, _, _| {
            table.conflict().map_or(Ok(()), |(key, problem)| Err(format!("`{key}` {problem}")))
        })
    }

    fn visit(&self, scene: &mut Scene, action: &mut Action) -> Result<(), String> {
        if self.layers.is_empty() {
            return descend(scene, &self.parts, action);
        }
        let layers = scene.layers.get_mut(self.layers.clone()).unwrap_or_default();
        layers.iter_mut().try_for_each(|layer| descend(layer, &self.parts, action))
    }
}

fn descend(table: &mut dyn Describe, parts: &[String], action: &mut Action) -> Result<(), String> {
    let [name, rest @ ..] = parts else { return Err("it is a table; name one of its keys".into()) };
    let mut search = Search { name, rest, action, outcome: None };
    table.describe(&mut search);
    match (search.outcome, rest) {
        (Some(outcome), _) => outcome,
        (None, []) => action(table, name, None),
        (None, [place]) if place.parse::<usize>().is_ok() => {
            action(table, name, place.parse().ok())
        }
        (None, _) => Err(format!("there is no table `{name}` here")),
    }
}

/// Looks for a table or a list of this name, and goes on inside it.
struct Search<'a, 'b> {
    name: &'a str,
    rest: &'a [String],
    action: &'a mut Action<'b>,
    outcome: Option<Result<(), String>>,
}

impl Visitor for Search<'_, '_> {
    fn table(&mut self, key: Key, value: &mut dyn Describe) {
        if key.name == self.name {
            self.outcome = Some(descend(value, self.rest, self.action));
        }
    }

    fn list(&mut self, key: Key, value: &mut dyn List, _: RangeInclusive<usize>) {
        if key.name == self.name {
            let (name, count) = (key.name, value.count());
            let index = self.rest.first().and_then(|part| part.parse().ok());
            self.outcome = Some(match index.filter(|&index| index < count) {
                Some(index) => descend(value.item(index), &self.rest[1..], self.action),
                None if count == 0 => Err(format!("there are no `{name}` here")),
                None => Err(format!("`{name}` must be followed by an index, 0 to {}", count - 1)),
            });
        }
    }

    fn number(&mut self, _: Key, _: &mut f32, _: RangeInclusive<f32>) {}
    fn integer(&mut self, _: Key, _: &mut u64, _: RangeInclusive<u64>) {}
    fn vector(&mut self, _: Key, _: &mut Vec3, _: RangeInclusive<f32>) {}
    fn pair(&mut self, _: Key, _: &mut Vec2, _: RangeInclusive<f32>) {}
    fn flag(&mut self, _: Key, _: &mut bool) {}
    fn choice(&mut self, _: Key, _: &mut usize, _: &[&'static str]) {}
    fn text(&mut self, _: Key, _: &mut String) {}
    fn names(&mut self, _: Key, _: &mut Vec<String>) {}
    fn code(&mut self, _: Key, _: &mut Code) {}
}
