//! Each built-in scene, and each way of drawing, still looks like its approved picture.
//!
//! `APPROVE=fountain,splat scripts/test approved` writes those pictures anew. Look at them before
//! you commit them. A picture that fails is kept in `target/tmp/rejected`.

use crate::harness::{Run, Sandbox};
use crate::released::sandbox_with;
use image::{Rgb, RgbImage, imageops};
use std::fs;
use std::path::{Path, PathBuf};

const WIDTH: u32 = 192;
const HEIGHT: u32 = 120;
/// Pictures are drawn this much larger and averaged, as drivers differ on a sprite's edge pixels.
const OVERSAMPLING: u32 = 3;

/// How a built-in scene is drawn, unless `SCENES` says otherwise.
const DEFAULT: &str = "-n 3k --frames 60";
/// The runs of chaotic models end before differences in rounding grow to a pixel.
const SCENES: &[(&str, &str)] = &[
    ("fireworks", "-n 6k --frames 40 --fps 20"),
    ("curl", "-n 8k --frames 180"),
    ("lorenz", "-n 8k --frames 300"),
    ("galaxy", "-n 1500 --frames 15"),
    ("cluster", "-n 1500 --frames 15"),
    ("collapse", "-n 2k --frames 15"),
    ("dam-break", "-n 700 --frames 120"),
    ("splash", "-n 2k --frames 20"),
    ("pour", "-n 2k --frames 25"),
    ("waves", "-n 2k --frames 30 --fps 20"),
    ("title", "-n 30k --frames 35 --fps 10"),
    ("rain", "-n 20k --frames 45"),
    ("rockets", "-n 20k --frames 35 --fps 10"),
    ("grains", "-n 700 --frames 40"),
    ("hourglass", "-n 3k --frames 12"),
    ("flock", "-n 2k --frames 12"),
    ("campfire", "--frames 150 --set look.smoke_grid=32"),
    ("solar-system", "-n 300 --frames 60 --fps 15"),
    ("smoke", "-n 20k --frames 200 --set look.smoke_grid=32"),
];
/// Pictures of what the built-in scenes leave out, or show only faintly.
const FEATURES: &[(&str, &str)] = &[
    ("splat", "fountain -n 20k --frames 60 --renderer splat"),
    ("graded-points", "galaxy -n 1500 --frames 15 --renderer points"),
    ("splat-spheres", "dam-break -n 700 --frames 120 --renderer splat"),
    ("trails", "fountain -n 150 --frames 40 --renderer points --set look.trails=0.9"),
    ("sky", "cluster -n 100 --frames 1 --renderer points --set look.sky=2"),
    ("edges", "fountain -n 3k --frames 60 --renderer points --filter edges"),
    ("every-key", "emitter.toml -n 2k --frames 30 --renderer points"),
    (
        "channels",
        "cloud.spark --frames 1 --set look.style=spheres --set look.color_by=mass --set look.size_by=x",
    ),
    ("cloud", "cloud.spark --frames 1 --renderer points"),
];

/// The limits, in levels out of 255, on how far a picture may be from the approved one.
/// The mean of any channel, which a change of exposure or colour moves.
const MAX_SHIFT: f64 = 0.5;
/// The mean of any channel in any block, which a thing that is missing or misplaced moves.
const MAX_BLOCK_SHIFT: f64 = 6.0;
const BLOCK: u32 = 8;
/// The root mean square over all pixels, which a loss of detail raises.
const MAX_NOISE: f64 = 3.0;
/// The same over the pixels that are dark in both, where faint lines and stars lie.
const MAX_DARK_NOISE: f64 = 0.8;
const DARK: u8 = 48;

/// Says how the picture differs, if that is by more than another driver or processor explains.
fn compare(got: &RgbImage, approved: &RgbImage) -> Result<(), String> {
    if got.dimensions() != approved.dimensions() {
        return Err(format!("its size is {:?}, not {:?}", got.dimensions(), approved.dimensions()));
    }
    let blocks_across = got.width().div_ceil(BLOCK);
    let mut blocks = vec![[0.0; 3]; (blocks_across * got.height().div_ceil(BLOCK)) as usize];
    let (mut sums, mut squares, mut dark_squares) = ([0.0; 3], 0.0, 0.0);
    for ((x, y, got), approved) in got.enumerate_pixels().zip(approved.pixels()) {
        let is_dark = got.0.iter().chain(&approved.0).all(|&level| level < DARK);
        for channel in 0..3 {
            let difference = f64::from(got[channel]) - f64::from(approved[channel]);
            blocks[(y / BLOCK * blocks_across + x / BLOCK) as usize][channel] += difference;
            sums[channel] += difference;
            squares += difference * difference;
            dark_squares += if is_dark { difference * difference } else { 0.0 };
        }
    }
    let largest = |sums: &[f64]| sums.iter().fold(0.0, |most, sum| sum.abs().max(most));
    let shift = largest(&sums) / f64::from(got.width() * got.height());
    let block_shift = largest(blocks.as_flattened()) / f64::from(BLOCK * BLOCK);
    let [noise, dark_noise] = [squares, dark_squares].map(|sum| (sum / got.len() as f64).sqrt());
    for (what, levels, limit) in [
        ("its mean", shift, MAX_SHIFT),
        ("a block", block_shift, MAX_BLOCK_SHIFT),
        ("its detail", noise, MAX_NOISE),
        ("its dark detail", dark_noise, MAX_DARK_NOISE),
    ] {
        if levels > limit {
            return Err(format!("{what} is off by {levels:.2} levels, and the limit is {limit}"));
        }
    }
    Ok(())
}

fn approved_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/product/approved/{name}.png"))
}

fn approved(name: &str) -> Result<RgbImage, String> {
    let picture = image::open(approved_path(name));
    picture.map(|it| it.into_rgb8()).map_err(|error| format!("it has no approved picture: {error}"))
}

fn builtin_scenes() -> Vec<String> {
    let listed = Sandbox::new().run("scenes --json").json();
    let scenes = listed["scenes"].as_array().unwrap().iter();
    scenes.map(|scene| scene["name"].as_str().unwrap().into()).collect()
}

fn render(name: &str, more: &str) -> RgbImage {
    let find = |list: &[(&str, &'static str)]| list.iter().find(|it| it.0 == name).map(|it| it.1);
    let scene = || format!("{name} --renderer points {}", find(SCENES).unwrap_or(DEFAULT));
    let arguments = find(FEATURES).map_or_else(scene, String::from);
    let sandbox = sandbox_with(&["keys/emitter.toml", "cloud.spark"]);
    let size = format!("{}x{}", OVERSAMPLING * WIDTH, OVERSAMPLING * HEIGHT);
    let mut command =
        sandbox.command(&format!("render {arguments} {more} --size {size} -o out.png"));
    // The pictures are of the shaders. A release build would use the CPU, whose halo is not rounded.
    Run::of(command.env("SPARKFIELD_POST_PROCESSING", "fragment")).ok();
    imageops::thumbnail(&sandbox.picture("out.png"), WIDTH, HEIGHT)
}

fn check(names: &[impl AsRef<str>]) {
    let to_approve = std::env::var("APPROVE").unwrap_or_default();
    let rejected = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rejected");
    let mut failures = Vec::new();
    for name in names.iter().map(AsRef::as_ref) {
        let picture = render(name, "");
        if to_approve.split(',').any(|it| it.trim() == name) {
            picture.save(approved_path(name)).unwrap();
        }
        if let Err(difference) = approved(name).and_then(|it| compare(&picture, &it)) {
            let kept = rejected.join(format!("{name}.png"));
            fs::create_dir_all(&rejected).unwrap();
            picture.save(&kept).unwrap();
            failures.push(format!(
                "{name}: {difference}\n  Look at {}\n  If it is right, run: \
                 APPROVE={name} scripts/test approved",
                kept.display()
            ));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn each_builtin_scene_looks_as_approved() {
    check(&builtin_scenes());
}

#[test]
fn each_way_of_drawing_looks_as_approved() {
    check(&FEATURES.iter().map(|(name, _)| name).collect::<Vec<_>>());
}

fn recolored(picture: &RgbImage, change: fn([u8; 3]) -> [u8; 3]) -> RgbImage {
    let mut picture = picture.clone();
    picture.pixels_mut().for_each(|pixel| pixel.0 = change(pixel.0));
    picture
}

#[test]
fn damage_to_any_approved_picture_is_noticed() {
    let folder = approved_path("any").with_file_name("");
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(paths.len() > FEATURES.len());
    for path in paths {
        let picture = image::open(&path).unwrap().into_rgb8();
        let (width, height) = picture.dimensions();
        let moved = |x: u32, y| *picture.get_pixel(x.saturating_sub(2), y);
        let spotted = |x, y| if x < 4 && y < 4 { Rgb([255; 3]) } else { picture[(x, y)] };
        for (damage, damaged) in [
            ("a black frame", RgbImage::new(width, height)),
            ("no particles", recolored(&picture, |pixel| pixel.map(|it| it.min(60)))),
            ("a tenth darker", recolored(&picture, |pixel| pixel.map(|it| it - it / 10))),
            ("red and blue swapped", recolored(&picture, |[red, green, blue]| [blue, green, red])),
            ("upside down", imageops::flip_vertical(&picture)),
            ("moved by two pixels", RgbImage::from_fn(width, height, moved)),
            ("a white spot", RgbImage::from_fn(width, height, spotted)),
        ] {
            assert!(compare(&damaged, &picture).is_err(), "{damage} in {}", path.display());
        }
    }
}

#[test]
fn the_loss_of_a_tanks_faint_lines_is_noticed() {
    let picture = approved("dam-break").unwrap();
    // The top of the picture holds only the tank, and its last column only the background.
    let erased = |x, y| picture[(if y < HEIGHT / 3 { WIDTH - 1 } else { x }, y)];
    assert!(compare(&RgbImage::from_fn(WIDTH, HEIGHT, erased), &picture).is_err());
}

#[test]
fn a_part_of_the_renderer_that_stops_working_is_noticed() {
    for (name, fault) in [
        ("fountain", "look.ground=0"),
        ("fountain", "look.bloom=0"),
        ("fountain", "look.streak=0"),
        ("fountain", "look.fade=0"),
        ("fountain", "look.palette=sand"),
        ("dam-break", "look.ground=0"),
        ("dam-break", "look.style=glow"),
        ("smoke", "look.smoke_thickness=0.25"),
        ("cluster", "look.sky=0"),
        ("fireworks", "look.trails=0"),
        ("splat", "look.brightness=0.5"),
    ] {
        let picture = render(name, &format!("--set {fault}"));
        assert!(compare(&picture, &approved(name).unwrap()).is_err(), "{name} with {fault}");
    }
}

/// The built-in engine rounds differently from OpenCL, as another processor would.
#[test]
fn other_arithmetic_is_tolerated() {
    for name in ["lorenz", "galaxy", "dam-break", "grains", "flock"] {
        let picture = render(name, "--device cpu");
        assert_eq!(compare(&picture, &approved(name).unwrap()), Ok(()), "{name}");
    }
}
