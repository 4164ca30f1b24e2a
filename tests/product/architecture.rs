//! Dependencies point one way, as `ARCHITECTURE.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const LEVELS: &[&[&str]] = &[
    &["particles", "scene", "jobs", "random", "ranges", "stats", "subprocess"],
    &["formats", "view", "gpu"],
    &["machine", "render", "splat"],
    &["physics"],
    &["models", "styles"],
    &["catalog"],
    &["engine", "ui"],
    &["bench", "verify"],
    &["app"],
    &["cli"],
];

/// The path within `src` and the code of each file under a module, without tests and comments.
fn files(module: &str) -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut paths, mut found) =
        (vec![root.join(module), root.join(format!("{module}.rs"))], Vec::new());
    while let Some(path) = paths.pop() {
        if path.file_stem().is_some_and(|stem| stem == "tests" || stem == "reference") {
            continue;
        } else if let Ok(entries) = fs::read_dir(&path) {
            paths.extend(entries.map(|entry| entry.unwrap().path()));
        } else if let Ok(text) = fs::read_to_string(&path) {
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            let code: Vec<_> = code.filter_map(|line| line.split("//").next()).collect();
            found.push((path.strip_prefix(&root).unwrap().to_owned(), code.join("\n")));
        }
    }
    found
}

/// The first name of each path that follows `prefix`, those in braces included.
fn named_after(code: &str, prefix: &str) -> BTreeSet<String> {
    let first_word = |text: &str| {
        text.trim_start()
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .next()
            .unwrap()
            .to_owned()
    };
    let names = |rest: &str| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').map(first_word).collect(),
        None => vec![first_word(rest)],
    };
    code.split(prefix).skip(1).flat_map(names).collect()
}

#[test]
fn each_module_imports_only_lower_levels() {
    let level_of = |name: &str| LEVELS.iter().position(|level| level.contains(&name));
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap() {
        let module = entry.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
        if ["lib", "main"].contains(&&*module) {
            continue;
        }
        let level = level_of(&module).unwrap_or_else(|| panic!("give `{module}` a level"));
        for (path, code) in files(&module) {
            let (is_listed, stem) = (level == 4, path.file_stem().unwrap());
            if is_listed && (stem == "checks" || stem == "bench") {
                continue;
            }
            for name in named_after(&code, "crate::") {
                let lists_clients =
                    is_listed && stem == "mod" && ["bench", "verify"].contains(&&*name);
                let is_lower = level_of(&name).is_none_or(|other| other < level);
                assert!(is_lower || name == module || lists_clients, "{path:?} imports `{name}`");
            }
        }
    }
}

#[test]
fn models_know_no_opengl_and_the_engine_names_no_model_or_style() {
    for (path, code) in files("models").into_iter().chain(files("physics")) {
        let is_client = path.ends_with("checks.rs") || path.ends_with("bench.rs");
        assert!(
            !code.contains("glium") && (is_client || !code.contains("crate::render")),
            "{path:?}"
        );
    }
    for (path, code) in
        ["engine", "ui", "app", "bench", "verify", "cli"].into_iter().flat_map(files)
    {
        for (list, shared) in [("models::", ""), ("styles::", "channels")] {
            let is_folder = |name: &&String| {
                *name != shared
                    && !name.is_empty()
                    && !files(&format!("{}/{name}", &list[..6])).is_empty()
            };
            assert_eq!(named_after(&code, list).iter().find(is_folder), None, "in {path:?}");
        }
    }
}

#[test]
fn the_engine_and_the_app_have_no_import_cycles() {
    for module in ["engine", "app"] {
        let mut imports = BTreeMap::new();
        for (path, code) in files(module).into_iter().filter(|(path, _)| path.iter().count() == 2) {
            let names =
                &named_after(&code, "super::") | &named_after(&code, &format!("crate::{module}::"));
            // An item that is reached through `mod.rs` would hide a cycle.
            let hidden = names.iter().find(|name| name.starts_with(char::is_uppercase));
            assert_eq!(hidden, None, "{path:?} should import it from its own file");
            imports.insert(path.file_stem().unwrap().to_str().unwrap().to_owned(), names);
        }
        assert!(imports.len() > 10);
        while let Some(leaf) =
            imports.iter().find(|(_, names)| names.iter().all(|it| !imports.contains_key(it)))
        {
            imports.remove(&leaf.0.clone());
        }
        assert!(imports.is_empty(), "a cycle in `{module}`, among {:?}", imports.keys());
    }
}
