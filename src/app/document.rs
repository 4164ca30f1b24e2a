//! What is open: where it came from, and reading it again when its file is saved.

use super::wake::{Wake, Waker};
use super::watch::Watch;
use crate::engine::Overrides;
use crate::scene::{Camera, Layer, Scene};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub struct Document {
    /// The built-in scene's name, or the stem of the file's.
    pub name: String,
    /// Where the camera started.
    pub home: Camera,
    path: PathBuf,
    overrides: Overrides,
    /// The scene as it was last read, before any live edit.
    as_read: Scene,
    scene_file: Option<PathBuf>,
    watch: Option<Watch>,
}

impl Document {
    pub fn new(
        path: &Path,
        overrides: Overrides,
        scene: &Scene,
        scene_file: Option<PathBuf>,
    ) -> Self {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let (home, as_read) = (scene.camera, scene.clone());
        Self { name, home, path: path.into(), overrides, as_read, scene_file, watch: None }
    }

    /// Starts to follow the scene file, if there is one.
    pub fn follow(&mut self, waker: &Waker) -> Result<()> {
        if let Some(file) = &self.scene_file {
            let waker = waker.clone();
            self.watch = Some(Watch::new(file, move || waker(Wake::SceneFileChanged))?);
        }
        Ok(())
    }

    /// What to open to read it again.
    pub fn origin(&self) -> (PathBuf, Overrides) {
        (self.path.clone(), self.overrides.clone())
    }

    /// Takes a new version of the scene file, and gives the scene to run. The camera and count
    /// that the user has set live stay, unless the file changes them.
    pub fn merge(&mut self, new: Scene, running: &Scene) -> Scene {
        let old = std::mem::replace(&mut self.as_read, new.clone());
        let mut merged = new;
        if merged.camera == old.camera {
            merged.camera = running.camera;
        } else {
            self.home = merged.camera;
        }
        for layer in &mut merged.layers {
            let [old, live] =
                [&old, running].map(|scene| scene.layers.iter().find(|it| it.name == layer.name));
            let counts = |layer: &Layer| (layer.particles, layer.cpu_particles);
            if let Some(live) = live.filter(|_| old.map(counts) == Some(counts(layer))) {
                layer.set_count(live.particles);
            }
        }
        merged
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reload_keeps_the_live_camera_and_count_unless_the_file_changes_them() {
        let mut file = crate::catalog::blank();
        let mut document = Document::new("a/b.toml".as_ref(), Overrides::default(), &file, None);
        let mut running = file.clone();
        running.camera.orbit(45.0, 0.0);
        running.set_count(77);

        file.layers[0].dt = 0.5;
        let merged = document.merge(file.clone(), &running);
        assert_eq!((merged.step(), merged.camera, merged.particles()), (0.5, running.camera, 77));

        (file.camera.fov, file.layers[0].particles) = (90.0, 5);
        assert_eq!(document.merge(file.clone(), &running), file);
        assert_eq!((document.home, document.name.as_str()), (file.camera, "b"));
    }
}
