//! Images that a scene uses: PNG and GIF.

use super::text::{cannot_read, open};
use anyhow::{Context, Result, anyhow, bail, ensure};
use image::{ImageFormat, ImageReader, RgbaImage, imageops};
use std::io::{BufReader, Seek};
use std::path::Path;

/// The most pixels along a side of an image that is read.
const LARGEST: u32 = 8192;

/// Reads an image, whose format is told by its content, and scales it down to `most` pixels a side.
pub fn read(path: &Path, most: u32) -> Result<RgbaImage> {
    let image = decode(path).with_context(|| cannot_read(path))?;
    let longest = image.width().max(image.height());
    if longest <= most {
        return Ok(image);
    }
    let [width, height] =
        [image.width(), image.height()].map(|side| (side * most).div_ceil(longest));
    Ok(imageops::thumbnail(&image, width, height))
}

fn decode(path: &Path) -> Result<RgbaImage> {
    let mut file = BufReader::new(open(path)?);
    let format = match ImageReader::new(&mut file).with_guessed_format()?.format() {
        Some(format @ (ImageFormat::Png | ImageFormat::Gif)) => format,
        Some(other) => {
            bail!("it is a {} image; save it as PNG", format!("{other:?}").to_uppercase())
        }
        None => bail!("it is not an image that Sparkfield reads; save it as PNG"),
    };
    let damaged = |error| anyhow!("it is damaged ({error}); save it again");
    let (width, height) =
        ImageReader::with_format(&mut file, format).into_dimensions().map_err(damaged)?;
    ensure!(
        (1..=LARGEST).contains(&width) && (1..=LARGEST).contains(&height),
        "it has {width}x{height} pixels, and a side may have 1 to {LARGEST}; resize it"
    );
    file.rewind()?;
    Ok(ImageReader::with_format(file, format).decode().map_err(damaged)?.into_rgba8())
}
