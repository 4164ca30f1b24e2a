//! A sprite's frames, side by side in one image: a file's, or one that is drawn here.

use super::settings::{Picture, Settings};
use crate::formats::cache::FileCache;
use crate::formats::picture;
use crate::random::Random;
use anyhow::Result;
use glam::{UVec2, Vec2, Vec4, vec2};
use std::f32::consts::TAU;
use std::sync::Arc;

/// An image is scaled down to this many pixels a side.
const LARGEST_IMAGE: u32 = 2048;
/// The side of a built-in frame, in pixels.
const FRAME_SIDE: u32 = 64;
/// The puff's frames along each side.
const PUFF_FRAMES: u32 = 3;

static CACHE: FileCache<Picture, Atlas> = FileCache::new();

pub struct Atlas {
    pub size: UVec2,
    /// Row by row from the top, in linear light that is multiplied by its opacity.
    pub texels: Vec<Vec4>,
}

/// The columns and rows of frames.
pub fn frames(settings: &Settings) -> Vec2 {
    match settings.picture {
        Picture::Image => settings.frames,
        Picture::Puff => Vec2::splat(PUFF_FRAMES as f32),
        _ => Vec2::ONE,
    }
}

pub fn load(settings: &Settings) -> Result<Arc<Atlas>> {
    let file = if settings.picture == Picture::Image { &*settings.file } else { "" };
    CACHE.get(file, settings.picture, || {
        Ok(match settings.picture {
            Picture::Puff => drawn(PUFF_FRAMES, puff),
            Picture::Spark => drawn(1, |point, _| spark(point)),
            Picture::Ring => drawn(1, |point, _| (1.0, bell((point.length() - 0.8) / 0.07))),
            Picture::Leaf => drawn(1, |point, _| leaf(point)),
            Picture::Image => read(file)?,
        })
    })
}

fn read(file: &str) -> Result<Atlas> {
    let image = picture::read(file.as_ref(), LARGEST_IMAGE)?;
    let texel = |pixel: &[u8; 4]| {
        let color = Vec4::from(pixel.map(f32::from)) / 255.0;
        (color.truncate().powf(2.2) * color.w).extend(color.w)
    };
    let texels = image.as_raw().as_chunks().0.iter().map(texel).collect();
    Ok(Atlas { size: image.dimensions().into(), texels })
}

/// `shade` gives the lightness and opacity at a point from -1 to 1, and a time from 0 to 1.
fn drawn(frames: u32, shade: impl Fn(Vec2, f32) -> (f32, f32)) -> Atlas {
    let side = frames * FRAME_SIDE;
    let texel = |index: u32| {
        let pixel = UVec2::new(index % side, index / side);
        let frame = pixel.y / FRAME_SIDE * frames + pixel.x / FRAME_SIDE;
        let share = ((pixel % FRAME_SIDE).as_vec2() + 0.5) / FRAME_SIDE as f32;
        let point = (2.0 * share - 1.0) * vec2(1.0, -1.0);
        let (lightness, opacity) = shade(point, frame as f32 / (frames * frames) as f32);
        Vec4::splat(lightness * opacity).with_w(opacity)
    };
    Atlas { size: UVec2::splat(side), texels: (0..side * side).map(texel).collect() }
}

fn bell(x: f32) -> f32 {
    (-x * x).exp()
}

/// Soft lumps, each of which circles about its place once as the frames play.
fn puff(point: Vec2, time: f32) -> (f32, f32) {
    let (mut density, mut light) = (0.0, 0.0);
    for lump in 0..14 {
        let mut random = Random::new(1, lump, 0);
        let place = Vec2::from_angle(2.4 * lump as f32) * 0.15 * (lump as f32).sqrt();
        let centre = place + 0.08 * Vec2::from_angle(TAU * (time + random.unit()));
        let offset = (point - centre) / (0.17 + 0.12 * random.unit());
        let weight = bell(offset.length());
        density += weight;
        light += weight * (0.72 + 0.28 * offset.y.clamp(-1.0, 1.0));
    }
    let rim = (4.0 * (1.0 - point.length())).clamp(0.0, 1.0);
    (light / density.max(1e-20), (1.0 - (-1.1 * density).exp()) * rim)
}

fn spark(point: Vec2) -> (f32, f32) {
    let arm = |along: f32, across: f32| (1.0 - along.abs()).powi(2) * bell(across / 0.06);
    (1.0, (bell(point.length() / 0.22) + arm(point.x, point.y) + arm(point.y, point.x)).min(1.0))
}

/// It points up, and has a dark rib and veins.
fn leaf(point: Vec2) -> (f32, f32) {
    let half_width = 0.52 * (1.0 - (point.y / 0.92).powi(2)) * (1.0 - 0.3 * point.y);
    let veins = (14.0 * (point.y - 0.9 * point.x.abs())).sin().max(0.0).powi(6);
    let lightness =
        (0.9 + 0.1 * point.x.signum()) * (1.0 - 0.5 * bell(point.x / 0.035) - 0.2 * veins);
    (lightness, (24.0 * (half_width - point.x.abs())).clamp(0.0, 1.0))
}
