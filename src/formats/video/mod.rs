//! Where rendered frames go: a PNG, numbered PNGs, an animated GIF, or MP4 and WebM.

mod ffmpeg;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType::Rgb8, ImageEncoder, RgbaImage};

use super::atomic::{self, AtomicFile, cannot_write};
use super::pattern::Pattern;
use ffmpeg::Ffmpeg;

/// Saves a picture as an opaque PNG, atomically.
pub fn save_png(path: &Path, image: &RgbaImage) -> Result<()> {
    let (width, height) = image.dimensions();
    atomic::write(path, |file| {
        Ok(PngEncoder::new(file).write_image(&rgb(image), width, height, Rgb8)?)
    })
}

/// Takes frames in order. A sink dropped before `finish` leaves any old file as it was.
pub struct Sink {
    path: PathBuf,
    size: [u32; 2],
    output: Output,
    frames: u64,
}

enum Output {
    /// Keeps the latest frame until the end.
    Picture(Option<RgbaImage>),
    Numbered(Pattern),
    Gif(Gif),
    /// In this order, so that ffmpeg has ended before its file is deleted.
    Video((Ffmpeg, AtomicFile)),
}

impl Sink {
    /// Reports a wrong extension, an unwritable path or a missing ffmpeg before any frame is drawn.
    pub fn create(path: &Path, size: [u32; 2], fps: f64) -> Result<Self> {
        ensure!(fps.is_finite() && fps > 0.0, "the frame rate must be above 0, not {fps}");
        let output = match (super::extension(path).as_str(), Pattern::parse(path)) {
            ("png", Some(pattern)) => {
                atomic::check(&pattern.path(0)).map(|()| Output::Numbered(pattern))?
            }
            ("png", None) => atomic::check(path).map(|()| Output::Picture(None))?,
            ("gif", _) => Output::Gif(Gif::create(path, size, fps)?),
            ("mp4" | "webm", _) => Output::Video(Ffmpeg::start(path, size, fps)?),
            _ => bail!(
                "{}: the extension picks the format; use .png, a numbered name such as \
                 frame%04d.png, .gif, .mp4 or .webm",
                cannot_write(path)
            ),
        };
        Ok(Self { path: path.to_owned(), size, output, frames: 0 })
    }

    /// False for a single PNG, which needs only the last frame.
    pub fn takes_every_frame(&self) -> bool {
        !matches!(self.output, Output::Picture(_))
    }

    /// `frame_number` names the file in a numbered sequence. The top row comes first.
    pub fn push(&mut self, frame_number: u64, image: &RgbaImage) -> Result<()> {
        let ([width, height], (got_width, got_height)) = (self.size, image.dimensions());
        ensure!(
            [got_width, got_height] == self.size,
            "a {got_width}x{got_height} frame does not fit a {width}x{height} recording"
        );
        let context = || cannot_write(&self.path);
        match &mut self.output {
            Output::Picture(latest) => *latest = Some(image.clone()),
            Output::Numbered(pattern) => save_png(&pattern.path(frame_number), image)?,
            Output::Gif(gif) => gif.push(self.frames, image)?,
            Output::Video((ffmpeg, _)) => ffmpeg.push(&rgb(image)).with_context(context)?,
        }
        self.frames += 1;
        Ok(())
    }

    /// Finishes a video under another name than it was begun with.
    pub fn finish_as(mut self, path: &Path) -> Result<()> {
        if let Output::Gif(Gif { file, .. }) | Output::Video((_, file)) = &mut self.output {
            file.retarget(path);
        }
        Self { path: path.to_owned(), ..self }.finish()
    }

    pub fn finish(self) -> Result<()> {
        let context = || cannot_write(&self.path);
        ensure!(self.frames > 0, "{}: no frame was drawn", context());
        match self.output {
            Output::Picture(latest) => latest.map_or(Ok(()), |image| save_png(&self.path, &image)),
            Output::Numbered(_) => Ok(()),
            Output::Gif(Gif { encoder, mut file, .. }) => {
                file.write(|to| Ok(to.write_all(&encoder.into_inner()?)?))?;
                file.commit()
            }
            Output::Video((ffmpeg, file)) => {
                ffmpeg.finish().with_context(context).and_then(|()| file.commit())
            }
        }
    }
}

fn rgb(image: &RgbaImage) -> Vec<u8> {
    let (pixels, _) = image.as_raw().as_chunks::<4>();
    pixels.iter().map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>().into_flattened()
}

struct Gif {
    /// Emptied into `file` after each frame.
    encoder: gif::Encoder<Vec<u8>>,
    file: AtomicFile,
    /// Hundredths of a second for each frame.
    period: f64,
}

impl Gif {
    /// Viewers play shorter delays as a tenth of a second.
    const SHORTEST_DELAY: f64 = 2.0;
    /// The palette is learnt from one pixel in this many.
    const SAMPLING: i32 = 10;

    fn create(path: &Path, size: [u32; 2], fps: f64) -> Result<Self> {
        let [Ok(width), Ok(height)] = size.map(u16::try_from) else {
            bail!("a GIF's sides are limited to 65535 pixels");
        };
        let mut encoder = gif::Encoder::new(Vec::new(), width, height, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        let period = (100.0 / fps).max(Self::SHORTEST_DELAY);
        Ok(Self { encoder, file: AtomicFile::create_visible(path)?, period })
    }

    fn push(&mut self, index: u64, image: &RgbaImage) -> Result<()> {
        let (width, height) = (image.width() as u16, image.height() as u16);
        let mut frame = gif::Frame::from_rgb_speed(width, height, &rgb(image), Self::SAMPLING);
        // Rounding the times, not the delay, keeps the average rate right.
        let time = |index: u64| (index as f64 * self.period).round();
        frame.delay = (time(index + 1) - time(index)) as u16;
        self.encoder.write_frame(&frame)?;
        let bytes = std::mem::take(self.encoder.get_mut());
        // If the program is killed, the file then ends with a whole frame.
        self.file.write(|to| Ok(to.write_all(&bytes).and_then(|()| to.flush())?))
    }
}
