//! Every command and scene that the README and the manual show. The tutorial has its own tests.
//!
//! Each command must parse as it is written, and then runs with small counts and sizes. It runs on
//! the built-in engine, which compiles nothing, unless it needs OpenCL.

use crate::harness::{Run, Sandbox};
use std::fs;
use std::path::Path;

/// These take minutes, and have tests of their own.
const ONLY_PARSED: [&str; 3] = ["bench", "verify", "doctor"];
/// What replaces the value of each of these options.
const SMALL: [(&str, &str); 8] = [
    ("-n", "200"),
    ("--particles", "200"),
    ("--size", "64x48"),
    ("--frames", "2"),
    ("--start", "2"),
    ("--steps", "2"),
    ("--until", "0.02"),
    ("--every", "1"),
];

/// Each page's name and text.
fn pages() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut paths = Vec::from_iter(manual.filter(|it| it.extension().is_some_and(|it| it == "md")));
    paths.push(root.join("README.md"));
    paths.sort();
    let name = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
    paths.iter().map(|it| (name(it), fs::read_to_string(it).unwrap().replace('\r', ""))).collect()
}

/// The arguments of each command on a page, in a block or within a line. One with a placeholder in
/// capitals is a pattern, and a subcommand alone within a line is only its name.
fn commands(page: &str) -> Vec<String> {
    let mut found = Vec::new();
    for (index, part) in page.split("```").enumerate() {
        if index % 2 == 1 {
            // Two spaces set off a comment.
            found.extend(
                part.lines().filter_map(|line| line.split("  ").next()?.split(" #").next()),
            );
        } else {
            let names = ["sparkfield render", "sparkfield simulate"];
            let indented = part.lines().filter_map(|line| line.strip_prefix("    "));
            found.extend(indented.filter_map(|line| line.split(" | ").next()));
            found.extend(part.split('`').skip(1).step_by(2).filter(|it| !names.contains(it)));
        }
    }
    let is_placeholder = |word: &str| {
        word.contains(char::is_uppercase)
            && !word.contains(|it: char| it.is_lowercase() || it.is_numeric())
    };
    let found = found.into_iter().filter_map(|line| line.strip_prefix("sparkfield"));
    let found = found.filter(|it| it.is_empty() || it.starts_with(' '));
    found
        .filter(|it| !it.split(' ').any(is_placeholder))
        .map(|it| it.replace(['\'', '"'], ""))
        .collect()
}

/// The text of each scene on a page.
fn scenes(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("toml\n"))
}

/// A closed mesh in millimetres.
fn pyramid_stl() -> String {
    let corners = ["0 0 0", "100 0 0", "0 100 0", "0 0 100"];
    let facets = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]].map(|facet| {
        let vertices = facet.map(|corner| format!("vertex {}\n", corners[corner])).concat();
        format!("facet normal 0 0 0\nouter loop\n{vertices}endloop\nendfacet\n")
    });
    format!("solid pyramid\n{}endsolid pyramid\n", facets.concat())
}

/// A folder with the files that the examples take for granted.
fn with_users_files() -> Sandbox {
    let sandbox = Sandbox::new();
    for (scene, file) in [
        ("cluster -n 50", "galaxy.tipsy"),
        ("cluster -n 50", "stars.ply"),
        ("cluster -n 50 --every 1", "run.pvd"),
        ("solar-system -n 9", "bodies.csv"),
    ] {
        sandbox.run(&format!("simulate {scene} --steps 2 --device cpu -o {file}")).ok();
    }
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/product/fixtures");
    for (from, to) in [
        (sandbox.path("galaxy.tipsy"), "stars.tipsy"),
        (fixtures.join("cases/lammps_scaled.dump"), "dump.1.lammpstrj"),
        (fixtures.join("cases/lammps_scaled.dump"), "dump.2.lammpstrj"),
    ] {
        fs::copy(from, sandbox.path(to)).unwrap();
    }
    let gas = String::from_iter((1..200).map(|at| format!("{at},{},{},1,{at}\n", at % 7, at % 11)));
    for (name, text) in [
        ("gas.csv", &*format!("x,y,z,mass,temperature\n{gas}")),
        ("stars.txt", "1 0 0 0 1\n2 1 1 1 1\n"),
        ("mine.toml", "version = 2\n"),
        ("shape.stl", &pyramid_stl()),
        (
            "tub.toml",
            scenes(&include_str!("../../docs/water.md").replace('\r', "")).next().unwrap(),
        ),
        ("survey.toml", "file = 'survey.laz'\nversion = 2\nmodel.kind = 'cloud'\n"),
    ] {
        fs::write(sandbox.path(name), text).unwrap();
    }
    let mut survey =
        las::Writer::from_path(sandbox.path("survey.laz"), las::Header::default()).unwrap();
    for (at, class) in [(0.0, 2), (1.0, 6), (2.0, 7)] {
        let classification = las::point::Classification::new(class).unwrap();
        let point = las::Point { x: at, y: at, z: at, classification, ..Default::default() };
        survey.write_point(las::Point { intensity: class.into(), ..point }).unwrap();
    }
    survey.close().unwrap();
    sandbox
}

/// The same command at a small scale. One that opens the window renders its scene instead.
fn scaled_down(sandbox: &Sandbox, command: &str) -> String {
    let mut words = Vec::from_iter(command.split_whitespace());
    if !["render", "simulate"].contains(words.first().unwrap_or(&"")) {
        words.retain(|word| !["--egl", "--no-vsync"].contains(word));
        words.insert(0, "render");
        words.extend(["-o", "window.png"]);
    }
    let scene = words.get(1).copied().unwrap_or_default();
    let is_scene_of_file =
        fs::read_to_string(sandbox.path(scene)).is_ok_and(|it| it.starts_with("file"));
    let has_own_count = scene.contains('.') && !scene.ends_with(".toml") || is_scene_of_file;
    let is_render = words[0] == "render";
    for (option, value) in SMALL {
        let is_needed = match option {
            "-n" => !has_own_count && !words.contains(&"--particles"),
            "--size" | "--frames" => is_render,
            _ => false,
        };
        match words.iter().position(|&word| word == option) {
            Some(place) => words[place + 1] = value,
            None if is_needed => words.extend([option, value]),
            None => {}
        }
    }
    words.join(" ")
}

fn run_small(sandbox: &Sandbox, command: &str) -> Run {
    let command = scaled_down(sandbox, command);
    let on_cpu =
        (!command.contains("--device")).then(|| sandbox.run(&format!("{command} --device cpu")));
    let is_enough = |run: &Run| run.code == Some(0) || !run.stderr.contains("OpenCL");
    on_cpu.filter(is_enough).unwrap_or_else(|| sandbox.run(&command))
}

#[track_caller]
fn assert_all_ran(runs: &[(String, Run)], at_least: usize) {
    let failed = runs.iter().filter(|(_, run)| run.code != Some(0));
    let failed = Vec::from_iter(failed.map(|(what, run)| format!("{what}\n{}", run.stderr)));
    assert!(failed.is_empty(), "{}\n(`with_users_files` makes their inputs)", failed.join("\n"));
    assert!(runs.len() >= at_least, "only {} were found", runs.len());
}

#[test]
fn every_command_in_the_manual_runs() {
    let (sandbox, mut runs) = (with_users_files(), Vec::new());
    for (page, text) in pages() {
        for line in commands(&text) {
            let (command, output) = line.split_once(" > ").unwrap_or((&line, ""));
            // Every argument is checked before the help is printed.
            let mut run = sandbox.run(&format!("{command} --help"));
            let first = command.split_whitespace().next().unwrap_or_default();
            if run.code == Some(0) && first == "scenes" {
                run = sandbox.run(command);
            } else if run.code == Some(0) && !ONLY_PARSED.contains(&first) {
                run = run_small(&sandbox, command);
            }
            if !output.is_empty() {
                fs::write(sandbox.path(output), &run.stdout).unwrap();
            }
            runs.push((format!("{page}: sparkfield{line}"), run));
        }
    }
    assert_all_ran(&runs, 50);
}

#[test]
fn every_scene_in_the_manual_runs() {
    let (sandbox, mut runs) = (with_users_files(), Vec::new());
    for (page, text) in pages() {
        for scene in scenes(&text) {
            // That page's scenes are parts of one that shows a survey.
            let head = if page == "viewing.md" { "file = 'survey.laz'\n" } else { "" };
            fs::write(sandbox.path("shown.toml"), format!("{head}{scene}")).unwrap();
            runs.push((format!("{page}:\n{scene}"), run_small(&sandbox, "shown.toml")));
        }
    }
    assert_all_ran(&runs, 10);
}
