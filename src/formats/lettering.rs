//! Text as a picture, in a built-in font or one from a TrueType or OpenType file.

use super::text::{cannot_read, open};
use anyhow::{Context, Result, anyhow, bail, ensure};
use image::RgbaImage;
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::{FontRef, GlyphId, MetadataProvider};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use vello_cpu::kurbo::{Affine, BezPath, Shape, Stroke};
use vello_cpu::{Pixmap, RenderContext, RenderSettings, Resources};

const LARGEST_FONT: u64 = 128 << 20;
/// The most pixels for the font size, and along a side of the picture.
const MOST_PIXELS: (f64, f64) = (400.0, 2048.0);
/// From one line to the next, and the most that `bold` adds to a stroke, in font sizes.
const LINE_HEIGHT: f64 = 1.2;
const BOLDEST: f64 = 0.1;

/// White text on nothing, cropped to its strokes, and its font size in pixels. Lines are centred.
/// `font` is a path, `builtin:mono`, or empty. `bold` is from 0 to 1.
pub fn draw(text: &str, font: &str, bold: f32) -> Result<(RgbaImage, f32)> {
    let bytes: Arc<dyn AsRef<[u8]> + Send + Sync> = match font {
        "" | "builtin:sans" => Arc::new(epaint_default_fonts::UBUNTU_LIGHT),
        "builtin:mono" => Arc::new(epaint_default_fonts::HACK_REGULAR),
        _ if crate::scene::is_built_in(font) => {
            bail!("there is no font `{font}`; there are builtin:sans and builtin:mono")
        }
        _ if !Path::new(font).exists() => {
            bail!(
                "there is no font {font}; give a .ttf or .otf file, or no `font` for the built-in one"
            )
        }
        _ => Arc::new(read(font.as_ref()).with_context(|| cannot_read(font.as_ref()))?),
    };
    let stroke = BOLDEST * f64::from(bold);
    let name = if font.is_empty() { "the built-in font" } else { font };
    let path =
        outlines(text, bytes, stroke).with_context(|| format!("cannot write with {name}"))?;

    let bounds = path.bounding_box().inflate(0.5 * stroke, 0.5 * stroke);
    let font_size = MOST_PIXELS.0.min(MOST_PIXELS.1 / bounds.size().max_side());
    let [width, height] =
        [bounds.width(), bounds.height()].map(|side| ((side * font_size).ceil() as u16).max(1));
    let settings = RenderSettings { num_threads: 0, ..Default::default() };
    let mut canvas = RenderContext::new_with(width, height, settings);
    let from_top_left = Affine::translate((-bounds.x0, -bounds.y1));
    canvas.set_transform(Affine::scale_non_uniform(font_size, -font_size) * from_top_left);
    canvas.fill_path(&path);
    if stroke > 0.0 {
        canvas.set_stroke(Stroke::new(stroke));
        canvas.stroke_path(&path);
    }
    let mut pixmap = Pixmap::new(width, height);
    canvas.flush();
    canvas.render(&mut pixmap, &mut Resources::new());
    let white: Vec<_> = pixmap.data().iter().map(|pixel| [255, 255, 255, pixel.a]).collect();
    let image = RgbaImage::from_raw(width.into(), height.into(), white.into_flattened());
    Ok((image.context("the text has no picture")?, font_size as f32))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let (mut file, mut bytes) = (open(path)?, Vec::new());
    let size = file.metadata()?.len();
    ensure!(size <= LARGEST_FONT, "it has {size} bytes, and a font's limit is {LARGEST_FONT}");
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The outlines of the text, in font sizes, with y up. `spacing` is added after each glyph.
fn outlines(
    text: &str,
    bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
    spacing: f64,
) -> Result<BezPath> {
    let damaged = || {
        anyhow!("it is damaged, or is not a TrueType or OpenType font; give a .ttf or .otf file")
    };
    let face = FontRef::from_index((*bytes).as_ref(), 0).map_err(|_| damaged())?;
    let font =
        harfrust::Font::new(harfrust::font::Blob::from(bytes.clone()), 0).ok_or_else(damaged)?;
    let units = face.metrics(Size::unscaled(), LocationRef::default()).units_per_em;
    ensure!(units > 0, damaged());
    let (glyphs, per_unit, mut all) =
        (face.outline_glyphs(), f64::from(units).recip(), BezPath::new());
    for (line, number) in text.replace('\t', "    ").lines().zip(0_u16..) {
        let mut buffer = harfrust::Buffer::new();
        buffer.push_str(line);
        buffer.guess_segment_properties();
        harfrust::shape(
            &harfrust::ShaperFont::new(&font),
            &mut buffer,
            harfrust::ShapeOptions::new(),
        )
        .map_err(|_| damaged())?;
        let (mut path, mut x) = (BezPath::new(), 0.0);
        for (info, place) in buffer.glyph_infos().iter().zip(buffer.glyph_positions()) {
            if info.glyph_id == 0 {
                let letter = line.get(info.cluster as usize..).and_then(|rest| rest.chars().next());
                bail!(
                    "it has no {:?}; set `font` to a file that has that character",
                    letter.unwrap_or('?')
                );
            }
            let (mut pen, glyph) = (Pen::default(), glyphs.get(GlyphId::new(info.glyph_id)));
            let settings = DrawSettings::unhinted(Size::unscaled(), LocationRef::default());
            glyph.ok_or_else(damaged)?.draw(settings, &mut pen).map_err(|_| damaged())?;
            let offset = (f64::from(place.x_offset), f64::from(place.y_offset));
            path.extend(
                Affine::translate((x, 0.0))
                    * Affine::scale(per_unit)
                    * Affine::translate(offset)
                    * pen.0,
            );
            x += f64::from(place.x_advance) * per_unit + spacing;
        }
        all.extend(Affine::translate((-0.5 * x, -LINE_HEIGHT * f64::from(number))) * path);
    }
    ensure!(!all.is_empty() && all.is_finite(), "it draws nothing for this text");
    Ok(all)
}

#[derive(Default)]
struct Pen(BezPath);

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to((x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to((x, y));
    }

    fn quad_to(&mut self, control_x: f32, control_y: f32, x: f32, y: f32) {
        self.0.quad_to((control_x, control_y), (x, y));
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.curve_to((x1, y1), (x2, y2), (x, y));
    }

    fn close(&mut self) {
        self.0.close_path();
    }
}
