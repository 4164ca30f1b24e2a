//! Differences between scenes, key by key: naming them, and merging two sets of edits.

use super::{Scene, read, write};
use anyhow::Result;
use toml::{Table, Value};

/// The first key, as `--set` names it, that differs and has no effect but on the starting state.
pub fn changed_start_key(before: &Scene, after: &Scene) -> Option<String> {
    let [before, after] = [before, after].map(|scene| {
        write::table(&mut scene.running().into_owned(), |key| key.restarts && !key.acts_later)
    });
    first_difference(&before.into(), &after.into()).map(|path| path.join("."))
}

fn first_difference(a: &Value, b: &Value) -> Option<Vec<String>> {
    let under = |name: String, rest: Vec<String>| [vec![name], rest].concat();
    match (a, b) {
        _ if a == b => None,
        (Value::Table(a), Value::Table(b)) => a.keys().chain(b.keys()).find_map(|key| {
            let rest = a.get(key).zip(b.get(key)).map(|(a, b)| first_difference(a, b));
            Some(under(key.clone(), rest.unwrap_or(Some(Vec::new()))?))
        }),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() && a[0].is_table() => {
            let mut pairs = a.iter().zip(b).enumerate();
            pairs
                .find_map(|(index, (a, b))| Some(under(index.to_string(), first_difference(a, b)?)))
        }
        _ => Some(Vec::new()),
    }
}

/// `file` and `live` are both edits of `base`. This has the edits of both, and the file's where they
/// clash. It fails if together they make no valid scene. `text` is the file's, for line numbers.
pub fn merge(base: &Scene, file: &Scene, live: &Scene, text: &str) -> Result<Scene> {
    let mut merged = merge_tables(&base.to_table(), &file.to_table(), &live.to_table());
    read::from_table(file.layers[0].model.catalog, &mut merged, text)
}

fn merge_tables(base: &Table, file: &Table, live: &Table) -> Table {
    let merged = |key: &String| {
        Some((key.clone(), merge_values(base.get(key), file.get(key), live.get(key))?))
    };
    file.keys().chain(live.keys()).filter_map(merged).collect()
}

fn merge_values(base: Option<&Value>, file: Option<&Value>, live: Option<&Value>) -> Option<Value> {
    use Value::{Array, Table};
    match (base, file, live) {
        _ if file == base => live.cloned(),
        (Some(Table(base)), Some(Table(file)), Some(Table(live))) => {
            Some(merge_tables(base, file, live).into())
        }
        (Some(Array(base)), Some(Array(file)), Some(Array(live)))
            if [file.len(), live.len()] == [base.len(); 2] =>
        {
            let item = |index| merge_values(base.get(index), file.get(index), live.get(index));
            (0..base.len()).map(item).collect::<Option<_>>().map(Array)
        }
        _ => file.cloned(),
    }
}
