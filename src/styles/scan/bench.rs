//! Whole frames of a made-up aerial survey, whose points come in random order.

use crate::bench::{BenchContext, files, frames};
use crate::engine::{Engine, Frame};
use crate::machine::Renderer;
use crate::particles::Particles;
use crate::random::Random;
use crate::render::Canvas;
use crate::view::View;
use anyhow::{Context, Result, ensure};
use glam::{Vec2, Vec3};
use image::RgbaImage;
use std::f32::consts::TAU;
use std::time::Instant;

/// The survey is a square with this many cells of a metre along each side.
const SIDE: usize = 512;
/// No point is higher than this, in metres.
const TOP: f32 = 110.0;
/// Points from all through the cloud that stand alone in a ring above it, and their colour.
const MARKERS: usize = 101;
const MARKER_COLOR: [u8; 3] = [255, 0, 255];
/// By then the engine has sorted a cloud of any size.
const WARM_UP_FRAMES: usize = 70;
/// The points in the picture that OpenGL draws for comparison.
const SAMPLE: usize = 2_000_000;

#[derive(Clone, Copy)]
struct Cell {
    ground: f32,
    /// The height of the trees, whose points fill a volume.
    canopy: f32,
    color: [f32; 3],
}

/// Smooth noise from 0 to 1, with features a unit apart.
fn noise(place: Vec2, seed: u32) -> f32 {
    let (corner, within) = (place.floor().as_uvec2(), place.fract());
    let weight = within * within * (3.0 - 2.0 * within);
    let at = |x: u32, y: u32| Random::new(seed, corner.x + x, corner.y + y).unit();
    let row = |y| at(0, y) + (at(1, y) - at(0, y)) * weight.x;
    row(0) + (row(1) - row(0)) * weight.y
}

fn cell(index: usize) -> Cell {
    let place = Vec2::new((index % (SIDE + 1)) as f32, (index / (SIDE + 1)) as f32);
    let octave = |n: u32| noise(place * (1 << n) as f32 / 150.0, n) / 2.1_f32.powi(n as i32);
    let ground = (55.0 * (0..6).map(octave).sum::<f32>() - 30.0).max(8.0);
    let trees = (noise(place / 60.0, 7) > 0.55 && ground > 9.0).then(|| noise(place / 4.0, 8));
    let canopy = trees.map_or(0.0, |height| (25.0 * (height - 0.45)).max(0.0));
    let (grass, rock) = (Vec3::new(140.0, 160.0, 90.0), Vec3::new(200.0, 185.0, 165.0));
    let color = match ground {
        ..=8.0 => Vec3::new(80.0, 125.0, 165.0),
        _ if canopy > 0.0 => Vec3::new(75.0, 125.0, 70.0),
        _ => grass.lerp(rock, (ground / 25.0 - 0.7).clamp(0.0, 1.0)),
    };
    Cell { ground, canopy, color: color.into() }
}

fn marker(number: usize) -> Vec3 {
    let around = Vec2::from_angle(TAU * number as f32 / MARKERS as f32);
    ((0.5 + 0.3 * around) * SIDE as f32).extend(TOP)
}

fn survey(count: usize) -> Result<Particles> {
    let cells = Vec::from_iter((0..(SIDE + 1) * (SIDE + 1)).map(cell));
    let cells = &cells[..];
    let mut points = files::scattered(count, |random| {
        let (x, y) = (random.unit() * SIDE as f32, random.unit() * SIDE as f32);
        let (at, across, along) = (y as usize * (SIDE + 1) + x as usize, x % 1.0, y % 1.0);
        let row = |at: usize| cells[at].ground + (cells[at + 1].ground - cells[at].ground) * across;
        let ground = row(at) * (1.0 - along) + row(at + SIDE + 1) * along;
        let Cell { canopy, color: [red, green, blue], .. } = cells[at];
        let chance = random.unit();
        let shade = 0.85 + 0.15 * chance;
        let color = [(red * shade) as u8, (green * shade) as u8, (blue * shade) as u8];
        ([x, y, ground + canopy * chance], color)
    })?;
    for number in 0..MARKERS {
        let index = number * (count - 1) / (MARKERS - 1);
        (points.position[index], points.color[index]) = (marker(number).into(), MARKER_COLOR);
    }
    Ok(points)
}

/// The whole cloud is in view, and each marker shows at the pixel where the host projects it.
fn check_markers(engine: &Engine, picture: &RgbaImage) -> Result<()> {
    let scene = engine.scene();
    let projection = View::new(&scene.layers[0], &scene.camera, engine.size(), 0.0).projection;
    let size = Vec2::new(picture.width() as f32, picture.height() as f32);
    let pixel = |point| {
        let pixel = projection.pixel(point).map(|(pixel, _)| pixel);
        pixel.filter(|it| it.cmpge(Vec2::ONE).all() && it.cmplt(size - 1.0).all())
    };
    for corner in 0..8 {
        let [x, y, z] = [1, 2, 4].map(|bit| f32::from(corner & bit != 0));
        let corner = Vec3::new(x * SIDE as f32, y * SIDE as f32, z * TOP);
        pixel(corner).context("a corner of the cloud is out of view")?;
    }
    for number in 0..MARKERS {
        let place = pixel(marker(number)).context("a marker is out of view")?;
        // The device may round a marker on a pixel's edge the other way.
        let shows = [[-1, -1], [-1, 1], [1, -1], [1, 1]].into_iter().any(|[x, y]| {
            let at = (place + 0.01 * Vec2::new(x as f32, y as f32)).as_uvec2();
            let [red, green, blue, _] = picture[(at.x, picture.height() - 1 - at.y)].0;
            red.min(blue) > 150 && green < 100
        });
        ensure!(shows, "marker {number} of {MARKERS} is missing from the picture");
    }
    Ok(())
}

/// The picture's light lies where OpenGL puts that of a sample of the points.
fn check_light(engine: &Engine, reference: &mut Engine) -> Result<()> {
    *reference.camera_mut() = engine.scene().camera;
    reference.frame(&Frame::of_steps(0))?;
    let ((light, centre), (expected, expected_centre)) = (engine.light(), reference.light());
    // Fewer points are larger, and are shaded a little differently.
    ensure!(
        (light / expected - 1.0).abs() < 0.15 && centre.distance(expected_centre) < 0.01,
        "the picture's mean brightness is {light:.4}, centred at {centre:.3}, but should be \
         {expected:.4}, centred at {expected_centre:.3}"
    );
    Ok(())
}

pub fn frame_cloud(bench: &mut BenchContext) -> Result<()> {
    let counts: &[usize] = bench.sized(&[60_000_000, 1_000_000_000], &[20_000_000], &[1_000_000]);
    for &count in counts {
        let source = files::source(survey(count)?, &[])?;
        let started = Instant::now();
        let mut engine = files::engine(bench, source, Renderer::Auto)?;
        engine.frame(&Frame::of_steps(1))?;
        let (start_ms, unsorted) = (started.elapsed().as_secs_f64() * 1e3, engine.picture()?);
        let (canvas, mut warm_up) = (Canvas::new(bench.gl()?, engine.size())?, Vec::new());
        for _ in 0..if bench.backend.is_gpu() { WARM_UP_FRAMES } else { 1 } {
            let started = Instant::now();
            engine.frame_onto(&canvas, &Frame::of_steps(1))?;
            warm_up.push(started.elapsed().as_secs_f64() * 1e3);
        }

        let timed = frames::timed(bench, &mut engine, "frame-cloud", 1)?
            .detail("start ms", start_ms)
            .detail(
                "unsorted ms",
                warm_up[..warm_up.len().min(3)].iter().copied().fold(1e9, f64::min),
            )
            .detail("slowest warm-up ms", warm_up.iter().copied().fold(0.0, f64::max));
        let picture = engine.picture()?;
        let sample = files::source(survey(count.min(SAMPLE))?, &[])?;
        let mut reference = files::engine(bench, sample, Renderer::Points)?;
        let mut check = || {
            ensure!(picture == unsorted, "sorting the points has changed the picture");
            check_markers(&engine, &picture)?;
            check_light(&engine, &mut reference)
        };
        bench.record(timed.checked(check()));
    }
    Ok(())
}
