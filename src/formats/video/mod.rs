//! Where rendered frames go: a PNG or an EXR, numbered ones, an animated GIF, or MP4 and WebM.

mod ffmpeg;
mod still;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use image::RgbaImage;

use super::atomic::{self, AtomicFile, cannot_write};
use super::pattern::Pattern;
use ffmpeg::Ffmpeg;
use still::rgb;
pub use still::{Picture, save_png};

/// Takes frames in order. A sink dropped before `finish` leaves any old file as it was.
pub struct Sink {
    path: PathBuf,
    size: [u32; 2],
    has_alpha: bool,
    output: Output,
    frames: u64,
}

enum Output {
    /// Keeps the latest frame until the end.
    Picture(Option<Picture>),
    Numbered(Pattern),
    Gif(Gif),
    /// In this order, so that ffmpeg has ended before its file is deleted.
    Video((Ffmpeg, AtomicFile)),
}

impl Sink {
    /// Reports a wrong extension, an unwritable path or a missing ffmpeg before any frame is drawn.
    pub fn create(path: &Path, size: [u32; 2], fps: f64, has_alpha: bool) -> Result<Self> {
        ensure!(fps.is_finite() && fps > 0.0, "the frame rate must be above 0, not {fps}");
        let output = match (super::extension(path).as_str(), Pattern::parse(path)) {
            ("png" | "exr", Some(pattern)) => {
                atomic::check(&pattern.path(0)).map(|()| Output::Numbered(pattern))?
            }
            ("png" | "exr", None) => atomic::check(path).map(|()| Output::Picture(None))?,
            ("gif" | "mp4", _) if has_alpha => bail!(
                "{}: this format cannot hold transparency; use .png, .exr or .webm",
                cannot_write(path)
            ),
            ("gif", _) => Output::Gif(Gif::create(path, size, fps)?),
            ("mp4" | "webm", _) => Output::Video(Ffmpeg::start(path, size, fps, has_alpha)?),
            _ => bail!(
                "{}: the extension picks the format; use .png or .exr, a numbered name such as \
                 frame%04d.png, .gif, .mp4 or .webm",
                cannot_write(path)
            ),
        };
        Ok(Self { path: path.to_owned(), size, has_alpha, output, frames: 0 })
    }

    /// False for a single picture, which needs only the last frame.
    pub fn takes_every_frame(&self) -> bool {
        !matches!(self.output, Output::Picture(_))
    }

    /// `frame_number` names the file in a numbered sequence. An EXR takes linear light, and
    /// every other format takes sRGB.
    pub fn push(&mut self, frame_number: u64, picture: Picture) -> Result<()> {
        let ([width, height], [got_width, got_height]) = (self.size, picture.size());
        ensure!(
            [got_width, got_height] == self.size,
            "a {got_width}x{got_height} frame does not fit a {width}x{height} recording"
        );
        let context = || cannot_write(&self.path);
        match (&mut self.output, picture) {
            (Output::Picture(latest), picture) => *latest = Some(picture),
            (Output::Numbered(pattern), picture) => {
                picture.save(&pattern.path(frame_number), self.has_alpha)?
            }
            (_, Picture::Linear(_)) => bail!("{}: only an EXR holds linear light", context()),
            (Output::Gif(gif), Picture::Srgb(image)) => gif.push(self.frames, &image)?,
            (Output::Video((ffmpeg, _)), Picture::Srgb(image)) => {
                let bytes = if self.has_alpha { image.into_raw() } else { rgb(&image) };
                ffmpeg.push(&bytes).with_context(context)?;
            }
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
            Output::Picture(latest) => {
                latest.map_or(Ok(()), |it| it.save(&self.path, self.has_alpha))
            }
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
