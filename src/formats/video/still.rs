//! One picture in a file: a PNG, or an EXR of linear light.

use crate::formats::atomic;
use anyhow::Result;
use exr::prelude::{Encoding, Image, SpecificChannels, Vec2, WritableImage, f16};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder, Rgba32FImage, RgbaImage};
use std::io::{Cursor, Write};
use std::path::Path;

/// The top row comes first.
#[derive(Clone)]
pub enum Picture {
    /// Encoded for a display. Its colours are not multiplied by its alpha.
    Srgb(RgbaImage),
    /// Linear light, with premultiplied alpha.
    Linear(Rgba32FImage),
}

impl Picture {
    pub(super) fn size(&self) -> [u32; 2] {
        match self {
            Self::Srgb(image) => image.dimensions().into(),
            Self::Linear(image) => image.dimensions().into(),
        }
    }

    /// Saves it atomically, in the format that suits it.
    pub(super) fn save(&self, path: &Path, has_alpha: bool) -> Result<()> {
        match self {
            Self::Srgb(image) => write_png(path, image, has_alpha),
            Self::Linear(image) => write_exr(path, image, has_alpha),
        }
    }
}

/// Saves a picture as an opaque PNG, atomically.
pub fn save_png(path: &Path, image: &RgbaImage) -> Result<()> {
    write_png(path, image, false)
}

pub(super) fn rgb(image: &RgbaImage) -> Vec<u8> {
    let (pixels, _) = image.as_raw().as_chunks::<4>();
    pixels.iter().map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>().into_flattened()
}

fn write_png(path: &Path, image: &RgbaImage, has_alpha: bool) -> Result<()> {
    let (bytes, kind) = match has_alpha {
        true => (image.as_raw(), ExtendedColorType::Rgba8),
        false => (&rgb(image), ExtendedColorType::Rgb8),
    };
    let (width, height) = image.dimensions();
    atomic::write(path, |file| Ok(PngEncoder::new(file).write_image(bytes, width, height, kind)?))
}

/// Half floats in compressed scan lines, which every compositor reads.
fn write_exr(path: &Path, image: &Rgba32FImage, has_alpha: bool) -> Result<()> {
    let pixel = |Vec2(x, y): Vec2<usize>| {
        image.get_pixel(x as u32, y as u32).0.map(|it| f16::from_f32(it).min(f16::MAX))
    };
    let (size, encoding) =
        ((image.width() as usize, image.height() as usize), Encoding::SMALL_LOSSLESS);
    atomic::write(path, |file| {
        let mut bytes = Cursor::new(Vec::new());
        if has_alpha {
            let channels = SpecificChannels::rgba(|at| <(f16, f16, f16, f16)>::from(pixel(at)));
            Image::from_encoded_channels(size, encoding, channels)
                .write()
                .to_buffered(&mut bytes)?;
        } else {
            let channels = SpecificChannels::rgb(|at| {
                let [red, green, blue, _] = pixel(at);
                (red, green, blue)
            });
            Image::from_encoded_channels(size, encoding, channels)
                .write()
                .to_buffered(&mut bytes)?;
        }
        Ok(file.write_all(bytes.get_ref())?)
    })
}
