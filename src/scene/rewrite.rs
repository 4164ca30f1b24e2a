//! Changing the text of a scene file into another scene's, with its comments and layout kept.

use super::{Scene, parse};
use anyhow::{Result, bail};
use toml::{Table, Value};
use toml_edit::{ArrayOfTables, DocumentMut, Item, TableLike};

/// A change can alter the defaults of other keys, which the next pass then has to write out.
const MOST_PASSES: usize = 4;

/// The way to a table: each key as the file spells it, with an index where it holds a list.
type Path = Vec<(String, Option<usize>)>;

/// `text`, with only the values changed in which `scene` differs from it.
pub fn rewrite(text: &str, scene: &Scene) -> Result<String> {
    let (catalog, wanted) = (scene.layers[0].model.catalog, scene.to_table());
    let read = |text: &DocumentMut| parse(catalog, &text.to_string(), &[]).map(|it| it.to_table());
    let (mut document, mut editor) = (text.parse::<DocumentMut>()?, Editor::default());
    for _ in 0..MOST_PASSES {
        let found = read(&document)?;
        if found != wanted {
            editor.update_scene_look(&mut document, &found, &wanted);
            editor.update(document.as_table_mut(), &found, &wanted);
            continue;
        }
        // A new table was written whole. The keys that only repeat a default go again.
        for (path, key) in &editor.added {
            let mut without = document.clone();
            table_at(without.as_table_mut(), path).and_then(|table| table.remove(key));
            if read(&without).is_ok_and(|found| found == wanted) {
                document = without;
            }
        }
        return Ok(document.to_string());
    }
    bail!("the file's layout cannot hold these changes")
}

#[derive(Default)]
struct Editor {
    /// The table being edited.
    path: Path,
    /// The keys that the file did not have.
    added: Vec<(Path, String)>,
}

impl Editor {
    /// Makes a table of the file, which now reads as `old`, read as `new`.
    fn update(&mut self, table: &mut dyn TableLike, old: &Table, new: &Table) {
        for key in old.keys().filter(|key| !new.contains_key(*key)) {
            table.remove(&spelling(table, key));
        }
        for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
            let (name, before) = (spelling(table, key), old.get(key));
            let is_list = [Some(value), before].iter().any(|it| !tables(*it).is_empty());
            if let Value::Table(inner) = value {
                if !table.contains_key(&name) {
                    let mut empty = toml_edit::Table::new();
                    empty.set_implicit(true);
                    table.insert(&name, empty.into());
                }
                let before = before.and_then(Value::as_table).cloned().unwrap_or_default();
                self.descend(table, (name, None), &before, inner);
            } else if is_list {
                self.update_list(table, &name, tables(before), &tables(Some(value)));
            } else if let Some(slot) = table.get_mut(&name).and_then(Item::as_value_mut) {
                replace(slot, before, value);
            } else {
                // The space before an inline table's closing brace belongs to its last value.
                let last = table.iter_mut().last().and_then(|(_, item)| item.as_value_mut());
                if let Some(decor) = last.map(toml_edit::Value::decor_mut)
                    && decor.suffix().and_then(|suffix| suffix.as_str()) == Some(" ")
                {
                    let prefix = decor.prefix().cloned();
                    decor.clear();
                    prefix.into_iter().for_each(|prefix| decor.set_prefix(prefix));
                }
                table.insert(&name, editable(value).into());
                self.added.push((self.path.clone(), name));
            }
        }
    }

    fn descend(
        &mut self,
        table: &mut dyn TableLike,
        part: (String, Option<usize>),
        old: &Table,
        new: &Table,
    ) {
        if let Some(inner) = table_at(table, std::slice::from_ref(&part)) {
            self.path.push(part);
            self.update(inner, old, new);
            self.path.pop();
        }
    }

    fn update_list(
        &mut self,
        table: &mut dyn TableLike,
        name: &str,
        mut old: Vec<&Table>,
        new: &[&Table],
    ) {
        if new.is_empty() {
            table.remove(name);
            return;
        }
        if !table.contains_key(name) {
            let defaults = ArrayOfTables::from_iter(old.iter().map(|_| toml_edit::Table::new()));
            table.insert(name, defaults.into());
        }
        let Some(list) = table.get_mut(name) else { return };
        // A list of one may be written as a plain table.
        match list {
            Item::Table(only) if new.len() > 1 => {
                only.set_dotted(false);
                *list = ArrayOfTables::from_iter([std::mem::take(only)]).into();
            }
            Item::Value(only) if new.len() > 1 && only.is_inline_table() => {
                let decor = std::mem::take(only.decor_mut());
                *only = toml_edit::Array::from_iter([only.clone()]).into();
                *only.decor_mut() = decor;
            }
            _ => {}
        }
        while old.len() > new.len() {
            let index = likeliest_removed(&old, new);
            old.remove(index);
            match list {
                Item::ArrayOfTables(items) => _ = items.remove(index),
                _ => _ = list.as_array_mut().map(|items| items.remove(index)),
            }
        }
        for _ in old.len()..new.len() {
            match list {
                Item::ArrayOfTables(items) => items.push(toml_edit::Table::new()),
                _ => _ = list.as_array_mut().map(|items| items.push(toml_edit::InlineTable::new())),
            }
        }
        for (index, item) in new.iter().enumerate() {
            let before = old.get(index).map_or_else(Table::new, |&before| before.clone());
            self.descend(table, (name.into(), Some(index)), &before, item);
        }
    }

    /// A key of the whole picture, such as `bloom`, may stand in the looks of layers.
    fn update_scene_look(&self, document: &mut DocumentMut, old: &Table, new: &Table) {
        let (root, layers) = (document.as_table_mut(), tables(old.get("layers")).len());
        for index in 0..layers {
            let path = [(spelling(root, "layers"), Some(index))];
            let Some(layer) = table_at(root, &path) else { continue };
            let path = [(spelling(layer, "look"), None)];
            let Some(look) = table_at(layer, &path) else { continue };
            for (key, value) in new["look"].as_table().into_iter().flatten() {
                let (name, before) = (spelling(look, key), old["look"].get(key));
                if let Some(slot) = look.get_mut(&name).and_then(Item::as_value_mut) {
                    replace(slot, before, value);
                }
            }
        }
    }
}

/// The tables of a list. Any other value has none.
fn tables(value: Option<&Value>) -> Vec<&Table> {
    value.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_table).collect()
}

/// The item without which `old` is most like `new`. Each item's comments then stay with it.
fn likeliest_removed(old: &[&Table], new: &[&Table]) -> usize {
    let differences = |&removed: &usize| -> usize {
        let kept = old[..removed].iter().chain(&old[removed + 1..]);
        let differing = |(a, b): (&&Table, &&Table)| {
            a.iter().filter(|(key, value)| b.get(*key) != Some(value)).count()
        };
        kept.zip(new).map(differing).sum()
    };
    (0..old.len()).rev().min_by_key(differences).unwrap_or(0)
}

/// A key in the letter case that the file has for it.
fn spelling(table: &dyn TableLike, key: &str) -> String {
    let mut names = table.iter().map(|(name, _)| name);
    names.find(|name| name.eq_ignore_ascii_case(key)).unwrap_or(key).into()
}

fn table_at<'a>(
    root: &'a mut dyn TableLike,
    path: &[(String, Option<usize>)],
) -> Option<&'a mut dyn TableLike> {
    path.iter().try_fold(root, |table, (name, index)| {
        let item = table.get_mut(name)?;
        match index.filter(|_| !item.is_table_like()) {
            Some(index) => item.get_mut(index)?.as_table_like_mut(),
            None => item.as_table_like_mut(),
        }
    })
}

/// Changes a value and leaves the comments around it. Of a vector, only the changed numbers change.
fn replace(slot: &mut toml_edit::Value, old: Option<&Value>, new: &Value) {
    match (slot.as_array_mut(), old.and_then(Value::as_array), new.as_array()) {
        _ if old == Some(new) => {}
        (Some(slots), Some(old), Some(new)) if [old.len(), new.len()] == [slots.len(); 2] => {
            for ((slot, old), new) in slots.iter_mut().zip(old).zip(new) {
                replace(slot, Some(old), new);
            }
        }
        _ => {
            let decor = slot.decor().clone();
            *slot = editable(new);
            *slot.decor_mut() = decor;
        }
    }
}

fn editable(value: &Value) -> toml_edit::Value {
    match value {
        Value::String(text) => text.into(),
        Value::Integer(whole) => (*whole).into(),
        // TOML's own form would write 1e-9 and 1e18 out in full.
        Value::Float(real) => format!("{real:?}").parse().unwrap_or_else(|_| (*real).into()),
        Value::Boolean(flag) => (*flag).into(),
        Value::Datetime(moment) => (*moment).into(),
        Value::Array(items) => items.iter().map(editable).collect(),
        Value::Table(table) => table.iter().map(|(key, value)| (key, editable(value))).collect(),
    }
}
