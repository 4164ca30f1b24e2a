//! Screenshots and recordings made from the window.

use super::wake::{Wake, Waker, say};
use crate::formats::{
    extension,
    video::{Picture, Sink},
};
use anyhow::Result;
use image::RgbaImage;
use image::imageops::{self, FilterType};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};
use std::sync::{Mutex, PoisonError};
use std::thread::JoinHandle;

/// The names that have been given out. A save that waits its turn has not made its file yet.
static GIVEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// An unused name in the user's folder for such files, or else in the current one.
pub fn fresh_path(folder: Option<PathBuf>, scene: &str, extension: &str) -> PathBuf {
    let folder = folder.filter(|folder| folder.is_dir()).or_else(|| std::env::current_dir().ok());
    let folder = folder.unwrap_or_default();
    // A % would make the name a pattern for numbered frames.
    let scene = scene.replace('%', "_");
    let mut paths = (1_u32..).map(|number| folder.join(format!("{scene}-{number:03}.{extension}")));
    let mut given = GIVEN.lock().unwrap_or_else(PoisonError::into_inner);
    paths
        .find(|path| path.symlink_metadata().is_err() && given.insert(path.clone()))
        .unwrap_or_default()
}

/// Encodes frames on another thread. Dropping it ends the recording, and keeps the file.
pub struct Recorder {
    pub fps: f64,
    frames: u64,
    pictures: SyncSender<RgbaImage>,
    /// A frame that the encoder had no room for.
    waiting: Option<RgbaImage>,
}

impl Recorder {
    /// The thread reports through the waker when the file is whole, or has failed, and its
    /// result says which.
    pub fn start(path: &Path, size: (u32, u32), waker: Waker) -> Result<(Self, JoinHandle<bool>)> {
        let fps = if extension(path) == "gif" { 25.0 } else { 60.0 };
        let mut sink = Sink::create(path, size.into(), fps, false)?;
        let (pictures, queue) = sync_channel(4);
        let path = path.to_owned();
        let thread = std::thread::spawn(move || {
            let mut numbered = (0..).zip(queue);
            let pushed = numbered
                .try_for_each(|(number, it)| sink.push(number, Picture::Srgb(letterbox(it, size))));
            drop(numbered);
            let ended = pushed.and_then(|()| sink.finish()).map(|()| path);
            match &ended {
                Ok(path) => say(format_args!("Saved {}", path.display())),
                Err(error) => say(format_args!("error: {error:#}")),
            }
            let is_whole = ended.is_ok();
            waker(Wake::RecordingEnded(ended));
            is_whole
        });
        Ok((Self { fps, frames: 0, pictures, waiting: None }, thread))
    }

    /// Adds a frame. The one before must have been taken: see [`Recorder::is_ready`].
    pub fn push(&mut self, picture: RgbaImage) {
        self.frames += 1;
        self.waiting = Some(picture);
    }

    /// Whether the encoder has taken every frame so far. `None` if it has stopped taking any.
    pub fn is_ready(&mut self) -> Option<bool> {
        match self.waiting.take().map_or(Ok(()), |picture| self.pictures.try_send(picture)) {
            Ok(()) => Some(true),
            Err(TrySendError::Full(picture)) => {
                self.waiting = Some(picture);
                Some(false)
            }
            Err(TrySendError::Disconnected(_)) => None,
        }
    }

    pub fn seconds(&self) -> f64 {
        self.frames as f64 / self.fps
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if let Some(picture) = self.waiting.take() {
            // If the encoder has failed, its thread says so.
            _ = self.pictures.send(picture);
        }
    }
}

/// The threads of recordings. Dropping this waits until each has finished its file.
#[derive(Default)]
pub struct Encoders(pub Vec<JoinHandle<bool>>);

impl Encoders {
    /// Ends a recording, waits for those that are still being written, and says whether all of
    /// them were saved.
    pub fn finish(&mut self, recorder: Option<Recorder>) -> bool {
        self.0.retain(|encoder| !encoder.is_finished());
        drop(recorder);
        self.0.drain(..).fold(true, |all, encoder| all & encoder.join().unwrap_or(false))
    }
}

impl Drop for Encoders {
    fn drop(&mut self) {
        self.finish(None);
    }
}

/// Fits a picture into the recording's size, for a window that was resized meanwhile.
fn letterbox(picture: RgbaImage, (width, height): (u32, u32)) -> RgbaImage {
    if picture.dimensions() == (width, height) {
        return picture;
    }
    let [from_width, from_height] = [picture.width(), picture.height()].map(f64::from);
    let scale = (f64::from(width) / from_width).min(f64::from(height) / from_height);
    let [inner_width, inner_height] =
        [from_width, from_height].map(|side| ((side * scale) as u32).max(1));
    let inner = imageops::resize(&picture, inner_width, inner_height, FilterType::Triangle);
    let mut framed = RgbaImage::new(width, height);
    let [left, top] = [width - inner_width, height - inner_height].map(|gap| i64::from(gap / 2));
    imageops::replace(&mut framed, &inner, left, top);
    framed
}

#[cfg(test)]
mod tests {
    use super::*;
    use image::Rgba;

    #[test]
    fn a_fresh_path_never_names_an_existing_file_or_one_that_is_yet_to_be_written() {
        let folder = tempfile::tempdir().unwrap();
        let next = || fresh_path(Some(folder.path().into()), "50%d", "png");
        std::fs::write(folder.path().join("50_d-001.png"), "").unwrap();
        assert_eq!(next(), folder.path().join("50_d-002.png"));
        assert_eq!(next(), folder.path().join("50_d-003.png"));
    }

    #[test]
    fn a_resized_window_keeps_its_shape_in_the_recording() {
        let framed = letterbox(RgbaImage::from_pixel(20, 20, Rgba([255; 4])), (30, 10));
        let row: Vec<u8> = (0..30).map(|x| framed.get_pixel(x, 5)[0]).collect();
        assert_eq!(row, [[0; 10], [255; 10], [0; 10]].concat());
    }
}
