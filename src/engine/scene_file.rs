//! Saving a scene as TOML, in the words and layout of the file that it came from.

use crate::catalog;
use crate::formats::names::{folder_of, is_same_file, keep_original, relative};
use crate::formats::{atomic, text};
use crate::scene::{self, Scene};
use anyhow::Result;
use std::io::Write;
use std::path::Path;

/// The largest scene file, in bytes.
pub const LARGEST_SCENE: u64 = 1 << 20;

/// Writes a running scene to `path`, and gives any note for the user.
///
/// Comments and layout are those of `origin`, or else of the file that is replaced. `is_gpu` says
/// which of the file's two counts the scene was given.
pub fn save_scene(
    scene: &Scene,
    path: &Path,
    origin: Option<&Path>,
    is_gpu: bool,
) -> Result<Option<String>> {
    let folder = folder_of(path);
    let rewritten = |template: &Path| {
        let text = text::read_to_string(template, LARGEST_SCENE).ok()?;
        let written = catalog::parse(&text, &[]).ok()?;
        let text = scene::rewrite(&text, &as_written(scene, &written, folder, is_gpu)).ok()?;
        Some(like_original(text, &std::fs::read(template).ok()?))
    };
    let (text, mut note) = (origin.into_iter().chain([path]).find_map(rewritten), None);
    if text.is_none() && path.metadata().is_ok_and(|old| old.len() > 0) {
        note = Some(keep_original(path)?);
    }
    let text = text.unwrap_or_else(|| with_paths_from(scene, folder).to_toml());
    atomic::write(path, |file| Ok(file.write_all(text.as_bytes())?))?;
    Ok(note)
}

/// The scene as a file in `folder` has it. A running scene has absolute paths.
pub fn with_paths_from(scene: &Scene, folder: &Path) -> Scene {
    let mut scene = scene.clone();
    scene.files_mut().for_each(|file| *file = relative(Path::new(file), folder));
    scene
}

/// Undoes what opening did to the scene `written`, so that only the user's edits differ from it.
fn as_written(running: &Scene, written: &Scene, folder: &Path, is_gpu: bool) -> Scene {
    let mut scene = with_paths_from(running, folder);
    for file in scene.files_mut() {
        let is_same = |old: &&str| is_same_file(&folder.join(old), &folder.join(&*file));
        if let Some(old) = written.files().find(is_same) {
            *file = old.into();
        }
    }
    let mut fitted = written.clone();
    fitted.fit_count(is_gpu);
    for layer in &mut scene.layers {
        let mut pairs = written.layers.iter().zip(&fitted.layers);
        let Some((old, fitted)) = pairs.find(|(old, _)| old.name == layer.name) else { continue };
        let possible = fitted.particles..=old.most_particles.max(fitted.particles);
        if !layer.file.is_empty() || possible.contains(&layer.particles) {
            layer.take_counts_of(old);
        }
    }
    scene
}

/// Gives a text the line endings and byte order mark of a file's bytes.
fn like_original(text: String, original: &[u8]) -> String {
    let mark = if original.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
    let ending = if original.contains(&b'\r') { "\r\n" } else { "\n" };
    format!("{mark}{}", text.replace('\n', ending))
}
