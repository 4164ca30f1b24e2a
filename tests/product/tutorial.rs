//! The tutorial's own text is the test: each `console` block is run, and each listing and excerpt
//! is compared with its source. `UPDATE_LISTINGS=1` copies the sources into the listings.

use crate::harness::{Run, Sandbox, lit, psnr};
use crate::xvfb::Xvfb;
use image::RgbImage;
use image::imageops::thumbnail;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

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

    /// The file that it shows a part of, if its caption names one.
    fn excerpt_of(&self) -> Option<&str> {
        self.caption.strip_prefix("From `")?.strip_suffix("`:")
    }
}

/// Every page of the tutorial.
fn pages() -> Vec<PathBuf> {
    let entries = fs::read_dir(root().join("docs/tutorial")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
}

fn read_page(name: &str) -> String {
    fs::read_to_string(root().join("docs/tutorial").join(name)).unwrap()
}

fn chapter(number: u32) -> String {
    let prefix = format!("{number}-");
    let is_it = |path: &PathBuf| path.file_name().unwrap().to_string_lossy().starts_with(&prefix);
    fs::read_to_string(pages().into_iter().find(is_it).unwrap()).unwrap()
}

/// The section of the answers that belongs to a chapter.
fn answer(number: u32) -> String {
    let page = read_page("answers.md");
    let (_, rest) = page.split_once(&format!("\n## Chapter {number}\n")).unwrap();
    rest.split("\n## ").next().unwrap().to_owned()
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
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        let mut current = page.clone();
        for block in blocks(&page) {
            let Block { caption, language, body } = &block;
            if let Some(name) = block.excerpt_of() {
                let unindent =
                    |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
                let source = fs::read_to_string(root().join(name)).unwrap();
                assert!(unindent(&source).contains(&unindent(body)), "not in {name}:\n{body}");
                continue;
            }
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
    // The answers are shown only in part.
    listed.push(root().join("examples/answers"));
    let mut unseen = vec![root().join("examples")];
    while let Some(path) = unseen.pop() {
        if !listed.contains(&path) {
            let entries =
                fs::read_dir(&path).unwrap_or_else(|_| panic!("{path:?} is in no chapter"));
            unseen.extend(entries.map(|entry| entry.unwrap().path()));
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
    let all = (1..=10).flat_map(|number| blocks(&chapter(number)));
    let lines: Vec<_> =
        all.filter(|it| it.language == "toml" && it.source().is_none()).map(|it| it.body).collect();
    let named: toml::Table = lines.join("\n").parse().unwrap();
    assert!(named.contains_key("winit"));
    for (name, entry) in &named {
        let ours = tables.iter().find_map(|table| table.get(name)).and_then(version);
        assert_eq!(version(entry), ours, "{name}");
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && it != '-', "")
    };
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        let prose: String = page.split("\n```").step_by(2).collect();
        let links = prose.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            assert!(path.with_file_name(file).is_file(), "{path:?} links to {link}");
            let has_heading = || {
                read_page(file).lines().any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            assert!(wanted.is_empty() || has_heading(), "{path:?} links to {link}");
        }
    }
}

/// Runs a chapter's commands, and gives the folder that holds their pictures.
fn follow(number: u32) -> Sandbox {
    let page = chapter(number);
    let (_, rest) = page.split_once("## Break it on purpose").unwrap();
    assert!(blocks(rest).iter().any(|block| shows_failure(&block.body)), "nothing breaks");
    assert!(rest.contains(&format!("(answers.md#chapter-{number})")), "no link to the answer");
    run_commands(&page)
}

fn shows_failure(output: &str) -> bool {
    ["Error:", "error:", "panicked"].iter().any(|word| output.contains(word))
}

/// Runs each `console` block, and checks that it prints what the text shows.
fn run_commands(text: &str) -> Sandbox {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    std::os::unix::fs::symlink(root().join("examples"), sandbox.path("examples")).unwrap();
    let commands: Vec<_> = blocks(text).into_iter().filter(|it| it.language == "console").collect();
    assert!(!commands.is_empty(), "no command in:\n{text}");
    for block in commands {
        let body = block.body.strip_prefix("$ ").unwrap();
        let (typed, shown) = body.split_once('\n').unwrap_or((body, ""));
        let run = type_in(typed, &sandbox, &xvfb);
        assert_eq!(run.code != Some(0), shows_failure(shown), "{typed}\n{run:#?}");
        let breaks_a_rule = |output: &str| output.contains("test-driver: ");
        assert_eq!(breaks_a_rule(&run.stdout), breaks_a_rule(shown), "{typed}\n{run:#?}");
        let mut rest = run.stdout.as_str();
        for piece in shown.split(['…', '\n']) {
            let found = rest.split_once(piece);
            rest = found.unwrap_or_else(|| panic!("{typed}\nno {piece:?} in\n{}", run.stdout)).1;
        }
    }
    sandbox
}

/// Runs a line as a shell would, on PoCL, with programs that are already built in place of Cargo.
fn type_in(line: &str, sandbox: &Sandbox, xvfb: &Xvfb) -> Run {
    let programs = Path::new(env!("CARGO_BIN_EXE_sparkfield")).parent().unwrap();
    assert!(programs.join("examples/answers").exists(), "run: cargo build --workspace --examples");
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
    // Only the variable that the reader sets. Each command has to load the layer itself.
    let layer = std::env::current_exe().unwrap().with_file_name("libtest_driver.so");
    assert!(layer.exists(), "run: cargo build -p test-driver");
    shell.env("LAYER", layer).env("PROGRAMS", programs).env("OCL_ICD_VENDORS", "pocl.icd");
    xvfb.run(shell)
}

fn printed(name: &str) -> RgbImage {
    image::open(root().join("docs/tutorial/images").join(name)).unwrap().into_rgb8()
}

/// How alike two pictures are, in decibels, once single points are blurred away.
fn likeness(a: &RgbImage, b: &RgbImage) -> f64 {
    psnr(&thumbnail(a, 32, 20), &thumbnail(b, 32, 20))
}

/// Asserts that the picture is lit, and shows what the tutorial's does once single points blur.
#[track_caller]
fn looks_as_printed(sandbox: &Sandbox, name: &str) {
    let drawn = sandbox.picture(name);
    assert!(lit(&drawn).0 > 0.01, "{name} is dark");
    let likeness = likeness(&drawn, &printed(name));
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
fn chapter_9_renders_its_scenes() {
    let sandbox = follow(9);
    for name in ["whirl.png", "field.png"] {
        is_in_view(&sandbox, name);
    }
}

#[track_caller]
fn is_in_view(sandbox: &Sandbox, name: &str) {
    let (share, centre) = lit(&sandbox.picture(name));
    let is_central = centre.iter().all(|place| (0.3..0.7).contains(place));
    assert!((0.02..0.6).contains(&share) && is_central, "{name}: {share} lit around {centre:?}");
}

#[test]
fn chapter_10_gathers_a_disc_into_clumps() {
    let sandbox = follow(10);
    looks_as_printed(&sandbox, "gravity.png");
    type_in("cargo run --example ch10_gravity -- 1 start.png", &sandbox, &Xvfb::start()).ok();
    assert!(likeness(&sandbox.picture("start.png"), &sandbox.picture("gravity.png")) < 30.0);
}

#[test]
fn the_test_driver_page_shares() {
    run_commands(&read_page("test-driver.md"));
}

#[test]
fn answers_that_draw_nothing_print_what_the_text_shows() {
    for number in [1, 3, 6, 8, 10] {
        run_commands(&answer(number));
    }
}

#[test]
fn answer_2_turns_the_spiral() {
    let (turned, still) = (run_commands(&answer(2)).picture("turned.png"), printed("spiral.png"));
    assert!((lit(&turned).0 / lit(&still).0 - 1.0).abs() < 0.1, "it is another spiral");
    assert!(psnr(&turned, &still) < 25.0, "it has not turned");
}

#[test]
fn answers_4_and_5_draw_the_fountain() {
    for number in [4, 5] {
        looks_as_printed(&run_commands(&answer(number)), "fountain.png");
    }
}

#[test]
fn answer_7_blurs_the_fountain() {
    // Below the thumbnail, a blur keeps the light and removes the differences between neighbours.
    let light_and_contrast = |picture: &RgbImage| {
        let red = |x, y| f64::from(picture.get_pixel(x, y)[0]);
        let pixels = (120..400).flat_map(|y| (1..640).map(move |x| (x, y)));
        pixels.fold((0.0, 0.0), |(light, contrast), (x, y)| {
            (light + red(x, y), contrast + (red(x, y) - red(x - 1, y)).abs())
        })
    };
    let blurred = light_and_contrast(&run_commands(&answer(7)).picture("blur.png"));
    let sharp = light_and_contrast(&printed("fountain.png"));
    assert!((blurred.0 / sharp.0 - 1.0).abs() < 0.1, "{blurred:?} against {sharp:?}");
    assert!(blurred.1 < 0.5 * sharp.1, "{blurred:?} against {sharp:?}");
}

#[test]
fn answer_9_keeps_the_cloud_in_view() {
    is_in_view(&run_commands(&answer(9)), "gusts.png");
}
