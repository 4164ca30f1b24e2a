//! Scene files to scenes, with errors that name the line.

use super::keys::WithLayers;
use super::schema::{ANY, Code, Describe, FRACTION, Key, List, Span, Visitor};
use super::{Catalog, Scene, SceneLook, VERSION, count, hidden, overrides, palette, suggest};
use anyhow::{Result, anyhow, bail};
use glam::{Vec2, Vec3};
use std::ops::{Range, RangeInclusive};
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

/// Reads a scene from TOML, then applies `KEY=VALUE` overrides.
pub fn parse(catalog: &'static Catalog, text: &str, overrides: &[String]) -> Result<Scene> {
    let mut table: Table = text.parse().map_err(|error: toml::de::Error| {
        let line = line_at(text, error.span().map_or(0, |span| span.start));
        anyhow!("line {line}: {}", error.message().trim().replace('\n', "; "))
    })?;
    if let Some(version) = table.get("version").and_then(Value::as_integer)
        && version > VERSION as i64
    {
        bail!("this scene has format version {version}, not {VERSION}; update Sparkfield");
    }
    let place = |path: &[String]| match span_of(text, path) {
        Some(span) => format!("line {}", line_at(text, span.start)),
        None => "scene".into(),
    };
    let mut scene = read(catalog, &mut table.clone(), text, place)?;
    if keep_defaults_of_version_1(&mut table, &scene) {
        scene = read(catalog, &mut table.clone(), text, place)?;
    }
    if overrides.is_empty() {
        return Ok(scene);
    }
    let total = overrides::apply(&mut table, &scene, overrides)?;
    let mut scene = read(catalog, &mut table, text, |_| "--set".into())?;
    if let Some(total) = total {
        scene.set_count(total);
    }
    Ok(scene)
}

/// Writes out the keys whose default has changed since version 1, and says whether there were any.
/// A scene with no `version` and no `layers` may have been written for version 1, so it counts.
fn keep_defaults_of_version_1(table: &mut Table, scene: &Scene) -> bool {
    let version = overrides::get(table, "version").and_then(|version| version.as_integer());
    let defaults = scene.layers[0].model.settings().defaults_of_version_1();
    let model = overrides::get(table, "model").and_then(Value::as_table_mut);
    let Some(model) = model.filter(|_| version.unwrap_or(1) == 1) else { return false };
    for &(key, word) in defaults {
        if overrides::get(model, key).is_none() {
            model.insert(key.into(), word.into());
        }
    }
    !defaults.is_empty()
}

/// Reads a table that was made from the scene in `text`.
pub fn from_table(catalog: &'static Catalog, table: &mut Table, text: &str) -> Result<Scene> {
    read(catalog, table, text, |_| "scene".into())
}

fn read(
    catalog: &'static Catalog,
    table: &mut Table,
    text: &str,
    place: impl Fn(&[String]) -> String,
) -> Result<Scene> {
    let mut scene = Scene::new(catalog);
    let marks = hidden::take(table).map(|hidden| scene.hidden = hidden);
    let problem = if let Err(path) = marks {
        Some((path, "must be true or false".into()))
    } else if overrides::get(table, "layers").is_some() {
        let problem = misplaced_key(table).or_else(|| lift_scene_keys(table));
        problem.or_else(|| {
            Reader::fill(&mut WithLayers(&mut scene), table, Vec::new(), (catalog, text))
        })
    } else {
        Reader::fill(&mut scene, table, Vec::new(), (catalog, text))
    };
    match problem.or_else(|| scene.track_problem()) {
        None if scene.hidden.is_empty() => Ok(scene),
        None => {
            match (Scene { hidden: Default::default(), ..scene.running().into_owned() }).check() {
                Ok(()) => Ok(scene),
                Err(error) => bail!("{}: with the hidden items left out, {error}", place(&[])),
            }
        }
        Some((path, problem)) => {
            Err(anyhow!("{}: `{}` {problem}", place(&path), path.join(".").escape_debug()))
        }
    }
}

/// Gives `target` those of the values that it has keys for.
pub fn assign(catalog: &'static Catalog, target: &mut dyn Describe, values: &Table) {
    Reader::fill(target, values, Vec::new(), (catalog, ""));
}

/// Gives one key of a table a value. An error says what is wrong with the name or the value.
pub fn assign_key(
    catalog: &'static Catalog,
    target: &mut dyn Describe,
    name: &str,
    value: &Value,
) -> Result<(), String> {
    let table = &Table::from_iter([(name.to_owned(), value.clone())]);
    let (path, known) = Default::default();
    let mut reader = Reader { table, path, catalog, text: "", known, problem: None };
    target.describe(&mut reader);
    match reader.problem {
        Some((_, problem)) => Err(format!("it {problem}")),
        None if reader.known.contains(&name) => Ok(()),
        None => {
            let advice = suggest::for_unknown_key(catalog, name, &reader.known);
            Err(format!("there is no such key; {advice}"))
        }
    }
}

/// A key beside `layers` that can only belong to one of them.
fn misplaced_key(table: &Table) -> Option<Problem> {
    let own = ["particles", "cpu_particles", "most_particles", "file", "read", "model"];
    let key = table.keys().find(|key| own.iter().any(|name| key.eq_ignore_ascii_case(name)))?;
    Some((vec![key.clone()], "belongs to a layer; move it into one of the `layers`".into()))
}

/// Moves keys of the whole picture, such as `bloom`, from the layers' looks to the scene's.
fn lift_scene_keys(table: &mut Table) -> Option<Problem> {
    let names = super::write::table(&mut SceneLook::default(), |_| true);
    let mut lifted = Vec::new();
    for (index, layer) in overrides::layers(table).into_iter().enumerate() {
        let Some(Value::Table(look)) = overrides::get(layer, "look") else { continue };
        look.retain(|key, value| {
            let is_lifted = names.contains_key(&key.to_ascii_lowercase());
            lifted.extend(is_lifted.then(|| (index, key.to_owned(), value.clone())));
            !is_lifted
        });
    }
    for (index, key, value) in lifted {
        if overrides::get(table, "look").is_none() {
            table.insert("look".into(), Table::new().into());
        }
        let look = overrides::get(table, "look")?.as_table_mut()?;
        match overrides::get(look, &key) {
            None => _ = look.insert(key, value),
            Some(other) if *other == value => {}
            Some(other) => {
                let path = ["layers", &index.to_string(), "look", &key].map(str::to_owned);
                let problem = format!(
                    "is for the whole picture, and is already set to {other}; give it once"
                );
                return Some((path.into(), problem));
            }
        }
    }
    None
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// Where the value at `path` stands, or the nearest table around it.
fn span_of(text: &str, path: &[String]) -> Option<Range<usize>> {
    let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let (mut value, mut span) = (&root, None);
    for part in path {
        let next = match part.parse::<usize>() {
            Ok(index) if value.is_array() => value.get(index),
            _ => value.get(part.as_str()),
        };
        let Some(next) = next else { break };
        (value, span) = (next.get_ref(), Some(next.span()));
    }
    span
}

/// The path of a key, and what is wrong with it.
pub type Problem = (Vec<String>, String);

struct Reader<'a> {
    table: &'a Table,
    path: Vec<String>,
    catalog: &'static Catalog,
    text: &'a str,
    known: Vec<&'static str>,
    problem: Option<Problem>,
}

impl<'a> Reader<'a> {
    fn fill(
        target: &mut dyn Describe,
        table: &'a Table,
        path: Vec<String>,
        (catalog, text): (&'static Catalog, &'a str),
    ) -> Option<Problem> {
        let mut reader = Self { table, path, catalog, text, known: Vec::new(), problem: None };
        target.describe(&mut reader);
        for (index, name) in table.keys().enumerate() {
            if !reader.known.iter().any(|known| known.eq_ignore_ascii_case(name)) {
                let advice = suggest::for_unknown_key(catalog, name, &reader.known);
                reader.refuse(name, format!("is not a key here; {advice}"));
            } else if table.keys().take(index).any(|other| other.eq_ignore_ascii_case(name)) {
                reader.refuse(name, "is given twice; keep one".into());
            }
            if reader.problem.is_some() {
                break;
            }
        }
        if let Some((name, problem)) = target.conflict() {
            reader.refuse(name, problem);
        }
        reader.problem
    }

    fn path_to(&self, name: &str) -> Vec<String> {
        let spelt = self.table.keys().find(|key| key.eq_ignore_ascii_case(name));
        [self.path.as_slice(), &[spelt.map_or(name, String::as_str).to_owned()]].concat()
    }

    fn refuse(&mut self, name: &str, problem: String) {
        if self.problem.is_none() {
            self.problem = Some((self.path_to(name), problem));
        }
    }

    /// Converts the key's value if the file has one, and keeps the first complaint.
    fn take<T>(
        &mut self,
        key: Key,
        convert: impl FnOnce(&'a Value) -> Result<T, String>,
    ) -> Option<T> {
        self.known.push(key.name);
        let (_, value) = self.table.iter().find(|(name, _)| name.eq_ignore_ascii_case(key.name))?;
        convert(value).map_err(|problem| self.refuse(key.name, problem)).ok()
    }

    fn descend(&mut self, target: &mut dyn Describe, table: &'a Table, path: Vec<String>) {
        let problem = Self::fill(target, table, path, (self.catalog, self.text));
        self.problem = self.problem.take().or(problem);
    }
}

fn expected(what: &str, value: &Value) -> String {
    let found = value.as_float().map_or_else(|| value.to_string(), |real| format!("{real:?}"));
    let found: String = found.replace('\n', " ").chars().take(40).collect();
    format!("must be {what}, not {found}")
}

pub fn real(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

fn number(value: &Value, range: &RangeInclusive<f32>) -> Result<f32, String> {
    let found = real(value).ok_or_else(|| expected("a number", value))?;
    if range.contains(&(found as f32)) {
        return Ok(found as f32);
    } else if 0.0 < found && found < f64::from(*range.start()) {
        return Err(expected(&format!("at least {:?}", range.start()), value));
    }
    Err(expected(&super::write::limits(range), value))
}

fn colors(value: &Value) -> Result<Vec<[u8; 3]>, String> {
    let most = palette::MOST_STOPS;
    let items = value.as_array().filter(|items| items.len() <= most);
    let found = items.and_then(|it| it.iter().map(|it| palette::parse_hex(it.as_str()?)).collect());
    let wanted = || format!("a list of up to {most} colours, such as [\"#000000\", \"#ff8800\"]");
    found.ok_or_else(|| expected(&wanted(), value))
}

impl Visitor for Reader<'_> {
    fn number(&mut self, key: Key, value: &mut f32, range: RangeInclusive<f32>) {
        *value = self.take(key, |found| number(found, &range)).unwrap_or(*value);
    }

    fn integer(&mut self, key: Key, value: &mut u64, range: RangeInclusive<u64>) {
        let found = self.take(key, |found| {
            let whole = match found {
                Value::Integer(whole) => u64::try_from(*whole).ok(),
                Value::Float(real) if *real >= 0.0 && real.fract() == 0.0 => Some(*real as u64),
                Value::String(text) => count::parse(text).ok(),
                _ => None,
            };
            let limits = format!("a whole number from {} to {}", range.start(), range.end());
            whole.filter(|whole| range.contains(whole)).ok_or_else(|| expected(&limits, found))
        });
        *value = found.unwrap_or(*value);
    }

    fn vector(&mut self, key: Key, value: &mut Vec3, range: RangeInclusive<f32>) {
        let found = self.take(key, |found| match found.as_array().map(Vec::as_slice) {
            Some([x, y, z]) => {
                Ok(Vec3::new(number(x, &range)?, number(y, &range)?, number(z, &range)?))
            }
            _ => Err(expected("three numbers, such as [0, 0, 1]", found)),
        });
        *value = found.unwrap_or(*value);
    }

    fn pair(&mut self, key: Key, value: &mut Vec2, range: RangeInclusive<f32>) {
        let found = self.take(key, |found| match found.as_array().map(Vec::as_slice) {
            Some([low, high]) => Ok(Vec2::new(number(low, &range)?, number(high, &range)?)),
            _ => Err(expected("two numbers, such as [0, 1]", found)),
        });
        *value = found.unwrap_or(*value);
    }

    fn points(&mut self, key: Key, value: &mut Vec<Vec2>) {
        let found = self.take(key, |found| {
            let refusal = || expected("a list of pairs, such as [[0, 0], [1, 2]]", found);
            let point = |item: &Value| match item.as_array().map(Vec::as_slice) {
                Some([x, y]) => Ok(Vec2::new(number(x, &ANY)?, number(y, &ANY)?)),
                _ => Err(refusal()),
            };
            found.as_array().ok_or_else(refusal)?.iter().map(point).collect()
        });
        if let Some(points) = found {
            *value = points;
        }
    }

    fn span(&mut self, key: Key, value: &mut Span) {
        let end = |it: &Value| real(it).filter(|end| !end.is_nan());
        let found = self.take(key, |found| {
            let ends = match found.as_array().map(Vec::as_slice) {
                Some([]) => Some(None),
                Some([low, high]) => end(low).zip(end(high)).map(|ends| Some(ends.into())),
                _ => None,
            };
            ends.ok_or_else(|| expected("two numbers, such as [0, 1] or [0, inf]", found))
        });
        *value = found.unwrap_or(*value);
    }

    fn names(&mut self, key: Key, value: &mut Vec<String>) {
        let found = self.take(key, |found| {
            let items = found.as_array().map_or(std::slice::from_ref(found), Vec::as_slice);
            let name =
                |it: &Value| it.as_str().map(str::to_owned).or(real(it).map(|_| it.to_string()));
            let names: Option<_> = items.iter().map(name).collect();
            names.ok_or_else(|| expected("a list of names, such as [\"sparks\"]", found))
        });
        if let Some(names) = found {
            *value = names;
        }
    }

    fn color_or(&mut self, key: Key, value: &mut Option<[u8; 3]>, other: &'static str) {
        let found = self.take(key, |found| {
            let color = match (found.as_str(), found.as_array().map(Vec::as_slice)) {
                (Some(word), _) if word.trim().eq_ignore_ascii_case(other) => return Ok(None),
                (Some(word), _) if word.trim().eq_ignore_ascii_case("black") => Some([0; 3]),
                (Some(word), _) if word.trim().eq_ignore_ascii_case("white") => Some([255; 3]),
                (Some(word), _) => palette::parse_hex(word),
                // Three numbers are linear light, as they are for an emitter or a solid.
                (_, Some([red, green, blue])) => {
                    let encode = |part| {
                        Ok::<_, String>(
                            (255.0 * number(part, &FRACTION)?.powf(1.0 / 2.2)).round() as u8
                        )
                    };
                    Some([encode(red)?, encode(green)?, encode(blue)?])
                }
                _ => None,
            };
            let wanted = format!("a colour such as \"#203040\" or [0, 0.1, 0.2], or \"{other}\"");
            color.map(Some).ok_or_else(|| expected(&wanted, found))
        });
        *value = found.unwrap_or(*value);
    }

    fn colors(&mut self, key: Key, value: &mut Vec<[u8; 3]>) {
        if let Some(found) = self.take(key, colors) {
            *value = found;
        }
    }

    fn palette(&mut self, key: Key, value: &mut usize) {
        let is_list = |(name, found): (&String, &Value)| {
            name.eq_ignore_ascii_case(key.name) && found.is_array()
        };
        if !self.table.iter().any(is_list) {
            return self.choice(key, value, palette::NAMES);
        }
        let found = self.take(key, |found| match colors(found)? {
            stops if stops.is_empty() => {
                Err("is an empty list; give it at least one colour".into())
            }
            stops => Ok(palette::custom(&stops)),
        });
        *value = found.unwrap_or(*value);
    }

    fn numbers(&mut self, key: Key, value: &mut Vec<f64>) {
        let found = self.take(key, |found| {
            let number = |item| real(item).filter(|&it| ANY.contains(&(it as f32)));
            let numbers = found.as_array().and_then(|items| items.iter().map(number).collect());
            numbers.ok_or_else(|| expected("a list of finite numbers, such as [0, 5]", found))
        });
        if let Some(numbers) = found {
            *value = numbers;
        }
    }

    fn values(&mut self, key: Key, value: &mut Vec<Value>) {
        let list = |it: &'_ Value| it.as_array().cloned().ok_or_else(|| expected("a list", it));
        if let Some(values) = self.take(key, list) {
            *value = values;
        }
    }

    fn flag(&mut self, key: Key, value: &mut bool) {
        let found = self.take(key, |it| it.as_bool().ok_or_else(|| expected("true or false", it)));
        *value = found.unwrap_or(*value);
    }

    fn choice(&mut self, key: Key, chosen: &mut usize, names: &[&'static str]) {
        let found = self.take(key, |found| {
            let word = found.as_str().unwrap_or_default().trim();
            let index = names.iter().position(|name| name.eq_ignore_ascii_case(word));
            index.ok_or_else(|| expected(&format!("one of {}", names.join(", ")), found))
        });
        *chosen = found.unwrap_or(*chosen);
    }

    fn text(&mut self, key: Key, value: &mut String) {
        if let Some(found) = self.take(key, |it| it.as_str().ok_or_else(|| expected("text", it))) {
            found.clone_into(value);
        }
    }

    fn applies(&mut self, key: Key, to_this_kind: bool) -> bool {
        if !to_this_kind && self.table.keys().any(|name| name.eq_ignore_ascii_case(key.name)) {
            self.refuse(key.name, format!("does not apply here (\"{}\"); remove it", key.help));
        }
        to_this_kind
    }

    fn code(&mut self, key: Key, value: &mut Code) {
        self.text(key, &mut value.text);
        if let Some(span) = span_of(self.text, &self.path_to(key.name)) {
            // TOML drops a line break that comes straight after the opening quotes.
            let body = self.text[span.clone()].trim_start_matches(['"', '\'']);
            value.line =
                line_at(self.text, span.start) + usize::from(body.starts_with(['\r', '\n']));
        }
    }

    fn table(&mut self, key: Key, value: &mut dyn Describe) {
        let found = self.take(key, |it| it.as_table().ok_or_else(|| expected("a table", it)));
        if let Some(table) = found {
            self.descend(value, table, self.path_to(key.name));
        }
    }

    fn list(&mut self, key: Key, value: &mut dyn List, lengths: RangeInclusive<usize>) {
        let found = self.take(key, |found| {
            let tables: Option<Vec<_>> = match found {
                Value::Array(items) => items.iter().map(Value::as_table).collect(),
                single => single.as_table().map(|table| vec![table]),
            };
            let tables = tables.ok_or_else(|| expected("a list of tables", found))?;
            if lengths.contains(&tables.len()) {
                return Ok(tables);
            }
            let (least, most) = (lengths.start(), lengths.end());
            Err(format!("takes {least} to {most} entries, not {}", tables.len()))
        });
        let Some(tables) = found else { return };
        while value.count() > 0 {
            value.delete(0);
        }
        for (index, table) in tables.into_iter().enumerate() {
            value.grow();
            let mut path = self.path_to(key.name);
            path.push(index.to_string());
            self.descend(value.item(index), table, path);
        }
    }
}
