//! Every command, flag, scene key and JSON key of 46ac195 is still there. Additions are allowed.

use crate::harness::{Run, Sandbox};
use crate::released::{SCENES, compare, fixture, sandbox_with};
use crate::xvfb::Xvfb;
use serde_json::Value;
use std::fs;
use std::path::Path;

// Each word is an argument. A slash separates the values that one argument may take.
const SCENE: &str = "mine.toml -n20k --particles=1.5M --seed=2 --set=dt=1 --columns=x,y,z \
    --separator=tab/semicolon/bar/comma/space/;/|/,/\\t --decimal=point/comma/./, --skip-lines=1";
const DEVICE: &str = "--device=auto/cpu/0 --route=auto/gl-sharing/external-memory/host-copy \
    --renderer=auto/points/splat";
const PICTURE: &str = "--size=1x1/8192x8192 --filter=none/edges/blur/sharpen";
const WINDOW: &str = "--frames=1 --screenshot=a.png --no-vsync --egl --json";
const RENDER: &str =
    "-oa.png --output=a.png --frames=1 --start=1 --fps=30 --turntable --turntable=5 --json";
const BENCHMARKS: &str = "copy step handover frame-points frame-splat capacity-points \
    capacity-splat gravity zoomed-out lorenz curl fluid grains flock image smoke cpu load";
const CHECKS: &str = "fountain lorenz curl forces figure-eight kepler plummer grid dam-break tank \
    collision friction pile flock reruns sharing";

const COMMANDS: &[(&str, &[&str])] = &[
    ("", &["-h -V --version", WINDOW, SCENE, PICTURE, DEVICE]),
    ("doctor", &["-h --headless --egl --json"]),
    ("scenes", &["-h fountain --json"]),
    ("render", &["-h", RENDER, SCENE, PICTURE, DEVICE]),
    ("simulate", &["-h --steps=0 -oa.csv --output=a.csv --every=1 --json", SCENE, DEVICE]),
    ("bench", &["-h --quick -oa.json --output=a.json --compare=a.json --json", BENCHMARKS, DEVICE]),
    ("verify", &["-h --json", CHECKS, DEVICE]),
    ("completions", &["bash elvish fish powershell zsh"]),
    ("manual", &["folder"]),
];

/// The scenes in `keys/`, which between them set every key to something other than its default.
/// `keys/NAME.csv` is each one's state after 20 steps.
const MODELS: [&str; 6] = ["emitter", "flow", "gravity", "fluid", "grains", "flock"];
const FROM_FILES: [&str; 3] = ["cloud", "fluid-file", "grains-file"];

/// A released scene file, a key, and the words that it takes.
const CHOICES: &[(&str, &str, &str)] = &[
    ("smoke", "look.style", "glow spheres smoke"),
    ("smoke", "look.color_by", "age speed density own"),
    ("smoke", "look.palette", "ember aurora ocean orchid starlight sand moss silver"),
    ("smoke", "look.filter", "none edges blur sharpen"),
    ("smoke", "model.emitters.0.shape", "point ring sphere box"),
    ("smoke", "model.colliders.0.shape", "plane sphere box"),
    ("lorenz", "model.field", "lorenz rossler thomas halvorsen"),
    ("cluster", "model.bodies.0.shape", "plummer disc"),
];

/// Whether the argument is understood. With `--help` after it, it is checked and nothing is run.
fn accepts(sandbox: &Sandbox, command: &str, argument: &str) -> bool {
    sandbox.run(&format!("{command} {argument} --help")).code == Some(0)
}

#[test]
fn every_command_takes_its_flags_and_their_values() {
    let sandbox = Sandbox::new();
    let mut refused = Vec::new();
    for (command, groups) in COMMANDS {
        // An unknown command would pass for the name of a scene, and give the window's help.
        let help = sandbox.run(&format!("{command} --help")).ok().stdout;
        assert!(
            help.contains(&format!(" {command} ["))
                || help.contains(&format!(" {command} <"))
                || command.is_empty(),
            "{command}: {help}"
        );
        for word in groups.iter().flat_map(|group| group.split_whitespace()) {
            let (flag, values) = word.split_at(word.find('=').map_or(0, |at| at + 1));
            let arguments = values.split('/').map(|value| format!("{flag}{value}"));
            let arguments = arguments.filter(|argument| !accepts(&sandbox, command, argument));
            refused.extend(arguments.map(|argument| format!("{command} {argument}")));
        }
    }
    assert!(refused.is_empty(), "{refused:#?}");
}

#[test]
fn a_flag_or_value_that_is_gone_would_be_noticed() {
    let sandbox = Sandbox::new();
    for (command, argument) in [
        ("", "--gone"),
        ("render", "-Z"),
        ("render", "--filter=gone"),
        ("simulate", "--json=gone"),
        ("bench", "gone"),
        ("verify", "gone"),
        ("completions", "gone"),
    ] {
        assert!(!accepts(&sandbox, command, argument), "{command} {argument}");
    }
}

#[test]
fn the_scenes_and_examples_keep_their_names() {
    let listed = Sandbox::new().run("scenes --json").json();
    let scenes = listed["scenes"].as_array().unwrap();
    for name in SCENES {
        assert!(scenes.iter().any(|scene| scene["name"] == name), "no scene {name}");
    }
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    for entry in fs::read_dir(fixture("examples")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let stem = name.trim_end_matches(".rs");
        let places = [name.clone(), format!("{stem}.rs"), format!("{stem}/main.rs")];
        let is_example = name.starts_with("ch") && !name.ends_with(".cl");
        assert!(!is_example || places.iter().any(|it| examples.join(it).exists()), "no {name}");
    }
}

/// Runs 20 steps. The built-in engine cannot run the flow's `code`, so that needs OpenCL.
fn simulate(sandbox: &Sandbox, scene: &str, sets: &[String]) {
    let device = if scene == "flow.toml" { "0" } else { "cpu" };
    let mut command =
        sandbox.command(&format!("simulate {scene} --steps 20 --device {device} -o out.csv"));
    Run::of(command.args(sets.iter().map(|set| format!("--set={set}")))).ok();
}

/// `KEY=VALUE` for each value in a scene file, as `--set` takes it.
fn assignments(key: &str, value: &toml::Value) -> Vec<String> {
    let inner = |name: &str, value| assignments(format!("{key}.{name}").trim_matches('.'), value);
    match value {
        toml::Value::Table(table) => table.iter().flat_map(|(name, it)| inner(name, it)).collect(),
        toml::Value::Array(list) if list.iter().all(toml::Value::is_table) => {
            list.iter().enumerate().flat_map(|(index, it)| inner(&index.to_string(), it)).collect()
        }
        _ => vec![format!("{key}={value}")],
    }
}

#[test]
fn every_scene_key_means_the_same_in_a_file_and_in_set() {
    for model in MODELS.into_iter().chain(FROM_FILES) {
        let scene = format!("{model}.toml");
        let files = [&format!("keys/{scene}"), "cloud.csv", "dam-break.csv", "grains.csv"];
        let sandbox = sandbox_with(&files);
        let recorded = format!("keys/{model}.csv");
        simulate(&sandbox, &scene, &[]);
        assert_eq!(compare(&sandbox, &recorded), Ok(()));

        // The same file with only its headings, the model's kind and the particle file.
        let text = fs::read_to_string(sandbox.path(&scene)).unwrap();
        let is_kept = |line: &&str| ["[", "kind ", "file "].iter().any(|it| line.starts_with(it));
        let bare = text.lines().filter(is_kept);
        fs::write(sandbox.path(&scene), bare.collect::<Vec<_>>().join("\n")).unwrap();
        simulate(&sandbox, &scene, &assignments("", &text.parse::<toml::Table>().unwrap().into()));
        assert_eq!(compare(&sandbox, &recorded), Ok(()), "with --set");
    }
}

#[test]
fn every_model_keeps_its_defaults() {
    for model in MODELS {
        let sandbox = Sandbox::new();
        let scene = format!("particles = 40\n[model]\nkind = \"{model}\"\n");
        fs::write(sandbox.path("bare.toml"), scene).unwrap();
        simulate(&sandbox, "bare.toml", &[]);
        assert_eq!(compare(&sandbox, &format!("keys/{model}-defaults.csv")), Ok(()));
    }
}

#[test]
fn every_choice_of_a_scene_key_is_known() {
    for (name, key, words) in CHOICES {
        let sandbox = sandbox_with(&[&format!("{name}.toml")]);
        for word in words.split(' ') {
            let scene = format!("{name}.toml -n 10 --set {key}={word}");
            sandbox.run(&format!("simulate {scene} --steps 1 --device cpu")).ok();
        }
    }
}

/// The first place where `got` lacks a key of `shape`, or holds another type.
///
/// A shape has a type's name in place of each value, and one entry for all those of a list.
fn missing(shape: &Value, got: &Value) -> Option<String> {
    match (shape, got) {
        (Value::Object(keys), Value::Object(got)) => keys.iter().find_map(|(key, shape)| {
            let lack = got.get(key).map_or(Some(" is missing".into()), |it| missing(shape, it));
            lack.map(|lack| format!(".{key}{lack}"))
        }),
        (Value::Array(shapes), Value::Array(got)) => shapes.iter().find_map(|shape| {
            let mut lacks = got.iter().map(|entry| missing(shape, entry));
            let first = lacks.next().unwrap_or(Some(" is empty".into()));
            first.filter(|_| lacks.all(|lack| lack.is_some())).map(|lack| format!("[]{lack}"))
        }),
        (Value::String(name), Value::String(_)) if name == "string" => None,
        (Value::String(name), Value::Number(_)) if name == "number" => None,
        (Value::String(name), Value::Bool(_)) if name == "boolean" => None,
        (Value::Null, _) => None,
        _ => Some(format!(" is {got}, not {shape}")),
    }
}

#[test]
fn every_json_key_is_there_with_its_type() {
    let (sandbox, xvfb) = (sandbox_with(&["bench.json"]), Xvfb::start());
    let shapes: Value = serde_json::from_slice(&fs::read(fixture("json.json")).unwrap()).unwrap();
    for (arguments, shape) in shapes.as_object().unwrap() {
        let command = sandbox.command(&format!("{arguments} --json"));
        let printed = xvfb.run(command).json();
        assert_eq!(missing(shape, &printed), None, "{arguments} gave {printed:#}");
    }
}

#[test]
fn a_json_key_that_is_gone_or_changed_would_be_noticed() {
    use serde_json::json;
    let shape = json!({ "list": [{ "count": "number" }], "any": null });
    for (got, lack) in [
        (json!({ "list": [{}, { "count": 1, "new": 2 }], "any": 3, "new": 4 }), None),
        (json!({ "list": [{ "count": 1 }] }), Some(".any is missing")),
        (json!({ "list": [], "any": 3 }), Some(".list[] is empty")),
        (json!({ "list": [{ "count": null }] }), Some(".list[].count is null, not \"number\"")),
    ] {
        assert_eq!(missing(&shape, &got).as_deref(), lack);
    }
}
