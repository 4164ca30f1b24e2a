//! The tutorial's own text is the test: each `console` block is run, and each listing is compared
//! with its source. `UPDATE_LISTINGS=1` copies the sources into the text.

use crate::harness::{Run, Sandbox, lit, psnr};
use crate::xvfb::Xvfb;
use image::imageops::thumbnail;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use test_driver::Driver;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A fenced block, with the last line of text before it.
struct Block {
    caption: String,
    language: String,
    body: String,
}

impl Block {
    /// The file that it lists, if its caption names one.
    fn source(&self) -> Option<&str> {
        self.caption.strip_prefix('`')?.strip_suffix("`:").filter(|it| it.starts_with("examples/"))
    }
}

fn chapter(number: u32) -> PathBuf {
    let pages = fs::read_dir(root().join("docs/tutorial")).unwrap().flatten();
    let mut pages =
        pages.filter(|it| it.file_name().to_string_lossy().starts_with(&format!("{number}-")));
    pages.next().unwrap().path()
}

fn blocks(page: &str) -> Vec<Block> {
    let parts: Vec<_> = page.split("\n```").collect();
    let block = |parts: &[&str]| {
        let (language, body) = parts[1].split_once('\n').unwrap_or((parts[1], ""));
        let caption = parts[0].trim_end().lines().last().unwrap_or_default();
        Block { caption: caption.into(), language: language.into(), body: body.into() }
    };
    parts.chunks_exact(2).map(block).collect()
}

#[test]
fn every_example_is_listed_as_it_is() {
    let mut listed = Vec::new();
    for path in (1..=9).map(chapter) {
        let page = fs::read_to_string(&path).unwrap();
        let mut current = page.clone();
        for block in blocks(&page) {
            let Block { caption, language, body } = &block;
            let Some(name) = block.source() else {
                assert!(!["rust", "c", "glsl"].contains(&&**language), "no source for:\n{body}");
                continue;
            };
            let source = fs::read_to_string(root().join(name)).unwrap();
            let listing = |body: &str| {
                let lines: String = body.lines().flat_map(|line| [line, "\n"]).collect();
                format!("{caption}\n\n```{language}\n{lines}```")
            };
            assert!(current.contains(&listing(body)), "{name} is not fenced like the others");
            current = current.replace(&listing(body), &listing(&source));
            listed.push(root().join(name));
        }
        if std::env::var_os("UPDATE_LISTINGS").is_some() {
            fs::write(&path, &current).unwrap();
        } else {
            assert!(current == page, "a listing in {path:?} is stale; run with UPDATE_LISTINGS=1");
        }
    }
    let mut unseen = vec![root().join("examples")];
    while let Some(path) = unseen.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => unseen.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => assert!(listed.contains(&path), "{path:?} is in no chapter"),
        }
    }
}

#[test]
fn dependencies_have_the_versions_that_the_examples_are_built_with() {
    let manifest: toml::Table =
        fs::read_to_string(root().join("Cargo.toml")).unwrap().parse().unwrap();
    let tables = [&manifest["workspace"]["dependencies"], &manifest["dependencies"]];
    let version =
        |entry: &toml::Value| entry.get("version").unwrap_or(entry).as_str().map(str::to_owned);
    let all = (1..=9).flat_map(|number| blocks(&fs::read_to_string(chapter(number)).unwrap()));
    let lines: Vec<_> =
        all.filter(|it| it.language == "toml" && it.source().is_none()).map(|it| it.body).collect();
    let named: toml::Table = lines.join("\n").parse().unwrap();
    assert!(named.contains_key("winit"));
    for (name, entry) in named.iter().filter(|(name, _)| *name != "ocl-share") {
        let ours = tables.iter().find_map(|table| table.get(name)).and_then(version);
        assert_eq!(version(entry), ours, "{name}");
    }
}

/// Runs a chapter's commands, and gives the folder that holds their pictures.
fn follow(number: u32) -> Sandbox {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    std::os::unix::fs::symlink(root().join("examples"), sandbox.path("examples")).unwrap();
    let mut failures = 0;
    for block in blocks(&fs::read_to_string(chapter(number)).unwrap()) {
        if block.language == "console" {
            let (typed, shown) = block.body.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
            let run = type_in(typed, &sandbox, &xvfb);
            let fails = ["Error:", "error:", "panicked"].iter().any(|word| shown.contains(word));
            assert_eq!(run.code != Some(0), fails, "{typed}\n{run:#?}");
            let mut rest = run.stdout.as_str();
            for piece in shown.split(['…', '\n']) {
                let found = rest.split_once(piece);
                rest =
                    found.unwrap_or_else(|| panic!("{typed}\nno {piece:?} in\n{}", run.stdout)).1;
            }
            failures += usize::from(fails);
        }
    }
    assert!(failures > 0, "chapter {number} breaks nothing");
    sandbox
}

/// Runs a line as a shell would, on PoCL, with programs that are already built in place of Cargo.
fn type_in(line: &str, sandbox: &Sandbox, xvfb: &Xvfb) -> Run {
    let programs = Path::new(env!("CARGO_BIN_EXE_sparkfield")).parent().unwrap();
    assert!(
        programs.join("examples/ch1_kernel").exists(),
        "run: cargo build --workspace --examples"
    );
    let script = line
        .replace("cargo run --example ", "\"$PROGRAMS\"/examples/")
        .replace("sparkfield ", "\"$PROGRAMS\"/sparkfield ")
        .replace(" -- ", " ");
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{script} 2>&1")]).current_dir(sandbox.path(""));
    for (name, value) in sandbox.command("").get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    shell.env("PROGRAMS", programs).env("OCL_ICD_VENDORS", "pocl.icd");
    if !line.starts_with("TEST_DRIVER=") {
        return xvfb.run(shell);
    }
    let driver = Driver::new("");
    driver.apply(&mut shell);
    let run = xvfb.run(shell);
    // The shell may have run the program in its own process or in a child.
    let report = driver.report(0);
    assert_eq!(report.violations().is_empty(), run.code == Some(0), "{:?}", report.violations());
    run
}

/// Asserts that the picture is lit, and shows what the tutorial's does once single points blur.
#[track_caller]
fn looks_as_printed(sandbox: &Sandbox, name: &str) {
    let printed = image::open(root().join("docs/tutorial/images").join(name)).unwrap().into_rgb8();
    let drawn = sandbox.picture(name);
    assert!(lit(&drawn).0 > 0.01, "{name} is dark");
    let likeness = psnr(&thumbnail(&drawn, 32, 20), &thumbnail(&printed, 32, 20));
    assert!(likeness > 33.0, "{name} is at {likeness:.1} dB; see scripts/pictures-tutorial");
}

#[test]
fn chapter_1_runs_a_kernel() {
    follow(1);
}

#[test]
fn chapter_2_draws_a_spiral() {
    looks_as_printed(&follow(2), "spiral.png");
}

#[test]
fn chapters_3_to_5_draw_the_same_moving_fountain() {
    let [copied, by_hand, shared] = [3, 4, 5].map(follow);
    let fountain = copied.picture("fountain.png");
    looks_as_printed(&copied, "fountain.png");
    assert!(
        by_hand.picture("fountain.png") == fountain && shared.picture("fountain.png") == fountain
    );
    type_in("cargo run --example ch5_share -- 11 later.png", &shared, &Xvfb::start()).ok();
    assert!(psnr(&shared.picture("later.png"), &fountain) < 25.0);
}

#[test]
fn chapter_6_shows_its_times() {
    looks_as_printed(&follow(6), "timing.png");
}

#[test]
fn chapter_7_filters_a_texture() {
    looks_as_printed(&follow(7), "edges.png");
}

#[test]
fn chapter_8_splats() {
    looks_as_printed(&follow(8), "splat.png");
}

#[test]
fn chapter_9_renders_both_scenes() {
    let sandbox = follow(9);
    for name in ["whirl.png", "field.png"] {
        let (share, centre) = lit(&sandbox.picture(name));
        let is_central = centre.iter().all(|place| (0.3..0.7).contains(place));
        assert!(
            (0.02..0.6).contains(&share) && is_central,
            "{name}: {share} lit around {centre:?}"
        );
    }
}
