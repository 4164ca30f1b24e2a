//! `--set KEY=VALUE`, as edits to a scene's TOML.

use super::Scene;
use anyhow::{Result, anyhow, bail, ensure};
use toml::{Table, Value};

/// The value of a key, in whatever letter case the file spells it.
pub fn get<'a>(table: &'a mut Table, name: &str) -> Option<&'a mut Value> {
    table.iter_mut().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

fn remove(table: &mut Table, name: &str) {
    table.retain(|key, _| !key.eq_ignore_ascii_case(name));
}

/// The tables under `layers`, or else none.
pub fn layers(table: &mut Table) -> Vec<&mut Table> {
    match get(table, "layers") {
        Some(Value::Array(items)) => items.iter_mut().filter_map(Value::as_table_mut).collect(),
        Some(Value::Table(only)) => vec![only],
        _ => Vec::new(),
    }
}

/// One override, and the layer whose key it is.
struct Override<'a> {
    /// `None` for a key of the top level.
    layer: Option<usize>,
    path: Vec<String>,
    text: &'a str,
}

impl<'a> Override<'a> {
    fn new(assignment: &'a str, scene: &Scene) -> Result<Self> {
        let Some((key, text)) = assignment.split_once('=') else {
            bail!("--set takes KEY=VALUE, such as dt=0.001, but got `{assignment}`");
        };
        let key = key.trim().replace('[', ".").replace(']', "");
        let mut path: Vec<String> = key.split('.').map(str::to_owned).collect();
        ensure!(path.len() <= 8, "--set: no key is nested as deeply as `{key}`");
        let starts = |name: &str| path[0].eq_ignore_ascii_case(name);
        let layer = if starts("layers") && path.len() > 2 {
            let index =
                scene.find_layer(&path[1]).map_err(|error| anyhow!("--set {key}: {error}"))?;
            path.drain(..2);
            Some(index)
        } else if ["model", "file", "read", "cpu_particles", "most_particles"]
            .into_iter()
            .any(starts)
        {
            ensure!(
                scene.layers.len() == 1,
                "--set {key}: say which layer, as in layers.{}.{key}; this scene has {}",
                scene.layers[0].name,
                scene.layer_names()
            );
            Some(0)
        } else {
            (starts("particles") && scene.layers.len() == 1).then_some(0)
        };
        Ok(Self { layer, path, text: text.trim() })
    }

    fn is(&self, key: &str) -> bool {
        self.path.join(".").eq_ignore_ascii_case(key)
    }

    /// The table that the path starts in.
    fn root<'t>(&self, table: &'t mut Table, scene: &Scene) -> Result<&'t mut Table> {
        match self.layer.filter(|_| !scene.is_flat()) {
            Some(index) => layers(table).into_iter().nth(index).ok_or_else(|| {
                anyhow!("--set cannot both replace `layers` and change one of them")
            }),
            None => Ok(table),
        }
    }
}

/// Applies overrides to the TOML of `scene`. A total count for several layers is no key of the
/// file, so it is returned.
pub fn apply(table: &mut Table, scene: &Scene, assignments: &[String]) -> Result<Option<u64>> {
    let overrides = assignments.iter().map(|assignment| Override::new(assignment, scene));
    let overrides = overrides.collect::<Result<Vec<_>>>()?;
    // Another kind of model has other keys, so it starts from its own defaults.
    for it in overrides.iter().filter(|it| it.is("model.kind")) {
        let kind = scene.layers[it.layer.unwrap_or(0)].model.kind();
        if !it.text.trim_matches([' ', '"', '\'']).eq_ignore_ascii_case(kind) {
            remove(it.root(table, scene)?, "model");
        }
    }
    for it in &overrides {
        untie(table, scene, it)?;
    }
    let mut total = None;
    for it in &overrides {
        if it.layer.is_none() && it.is("particles") {
            let count = super::count::parse(it.text.trim_matches(['"', '\'']));
            total = Some(count.map_err(|problem| anyhow!("--set particles: {problem}"))?);
            continue;
        }
        // What is set for the scene replaces what each layer says.
        for layer in layers(table).into_iter().filter(|_| it.layer.is_none()) {
            match &it.path[..] {
                [_] if it.is("dt") || it.is("seed") => remove(layer, &it.path[0]),
                [look, key] if look.eq_ignore_ascii_case("look") => {
                    if let Some(Value::Table(look)) = get(layer, "look") {
                        remove(look, key);
                    }
                }
                _ => {}
            }
        }
        let root = it.root(table, scene)?;
        if it.is("particles") {
            remove(root, "cpu_particles");
            remove(root, "most_particles");
        }
        if it.is("file") && it.text.trim_matches(['"', '\'']).is_empty() {
            remove(root, "read");
        }
        assign(root, &it.path, it.text)?;
    }
    Ok(total)
}

/// Removes the keys that suit only the old value of a model's choice, if the override changes that.
fn untie(table: &mut Table, scene: &Scene, it: &Override) -> Result<()> {
    let mut model = scene.layers[it.layer.unwrap_or(0)].model.clone();
    let tied = model.settings().tied_keys().filter(|(key, _)| it.is(&format!("model.{key}")));
    let Some((key, tied)) = tied else { return Ok(()) };
    let old = super::write::table(&mut model, |_| true);
    let is_same = |old: &str| it.text.trim_matches([' ', '"', '\'']).eq_ignore_ascii_case(old);
    if !old[key].as_str().is_some_and(is_same)
        && let Some(Value::Table(model)) = get(it.root(table, scene)?, "model")
    {
        tied.iter().for_each(|key| remove(model, key));
    }
    Ok(())
}

fn assign(table: &mut Table, parts: &[String], text: &str) -> Result<()> {
    let path = parts.join(".");
    let mut root = Value::Table(std::mem::take(table));
    let mut slot = &mut root;
    for part in parts.iter().map(String::as_str) {
        slot = match slot {
            Value::Table(table) => {
                let spelt = table.keys().find(|key| key.eq_ignore_ascii_case(part));
                let key = spelt.map_or(part, String::as_str).to_owned();
                table.entry(key).or_insert_with(|| Table::new().into())
            }
            Value::Array(items) => {
                let last = items.len().saturating_sub(1);
                let item = part.parse().ok().and_then(|index: usize| items.get_mut(index));
                item.ok_or_else(|| anyhow!("--set {path}: `{part}` must be an index, 0 to {last}"))?
            }
            _ => bail!("--set {path}: there is no `{part}` inside a plain value"),
        };
    }
    let number = || text.parse::<f64>().map(Value::from);
    *slot = text.parse().or_else(|_| number()).unwrap_or_else(|_| text.into());
    if let Value::Table(changed) = root {
        *table = changed;
    }
    Ok(())
}
