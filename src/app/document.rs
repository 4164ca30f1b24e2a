//! What is open: where it came from, and reading it again when its file is saved.

use super::wake::{Wake, Waker};
use super::watch::Watch;
use crate::engine::Overrides;
use crate::scene::{self, Camera, Layer, Scene};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub struct Document {
    /// The built-in scene's name, or the stem of the file's.
    pub name: String,
    /// Where the camera started.
    pub home: Camera,
    path: PathBuf,
    overrides: Overrides,
    /// The scene as the running version of the file has it, before any live edit.
    as_read: Scene,
    /// The scene as a file last had it: this one, or a checkpoint that was saved since.
    saved: Scene,
    /// It is the copy of unsaved edits that an earlier run left, and so is still unsaved.
    is_recovered: bool,
    /// A version of the file that is not running yet, and the scene that was made of it.
    offered: Option<(Scene, Scene)>,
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
        let (home, as_read, saved) = (scene.camera, scene.clone(), scene.clone());
        Self {
            name,
            home,
            path: path.into(),
            overrides,
            as_read,
            saved,
            is_recovered: false,
            offered: None,
            scene_file,
            watch: None,
        }
    }

    /// The same, for the copy of unsaved edits that an earlier run left. That file is not followed.
    pub fn recovered(self) -> Self {
        Self { is_recovered: true, scene_file: None, ..self }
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

    pub fn scene_file(&self) -> Option<&Path> {
        self.scene_file.as_deref()
    }

    /// Whether the running scene has edits that no file has. Changes to the camera, axes, scale bar
    /// and count are not edits.
    pub fn is_edited(&self, running: &Scene) -> bool {
        let mut running = with_view_of(running, &self.saved);
        (running.look.axes, running.look.scale_bar) =
            (self.saved.look.axes, self.saved.look.scale_bar);
        self.is_recovered || running != self.saved
    }

    /// Says that a checkpoint holds this scene.
    pub fn mark_saved(&mut self, scene: Scene) {
        (self.saved, self.is_recovered) = (scene, false);
    }

    /// Takes a new version of the scene file with its text, and gives the scene to run. What the
    /// user has set live stays, unless the file changes it. `false` if the live edits had to go,
    /// since they make no valid scene with the file's.
    pub fn merge(&mut self, (new, text): (Scene, &str), running: &Scene) -> (Scene, bool) {
        let old = self.as_read.clone();
        let live = with_view_of(running, &old);
        let edited = (live != old).then(|| scene::merge(&old, &new, &live, text)).transpose();
        let keeps_edits = edited.is_ok();
        let mut merged = edited.ok().flatten().unwrap_or_else(|| new.clone());
        if merged.camera == old.camera {
            merged.camera = running.camera;
        } else {
            self.home = merged.camera;
        }
        for layer in &mut merged.layers {
            let [old, live] =
                [&old, running].map(|scene| scene.layers.iter().find(|it| it.name == layer.name));
            if let Some(live) = live.filter(|_| old.map(Layer::counts) == Some(layer.counts())) {
                layer.set_count(live.particles);
            }
        }
        self.offered = Some((new, merged.clone()));
        (merged, keeps_edits)
    }

    /// Takes in what runs now. A version of the file counts only once it has got that far, or else
    /// the values that it failed to change would pass for live edits.
    pub fn notice(&mut self, running: &Scene) {
        let has_started =
            |(_, merged): &mut (Scene, Scene)| with_view_of(running, merged) == *merged;
        if let Some((file, _)) = self.offered.take_if(has_started) {
            (self.as_read, self.saved) = (file.clone(), file);
        }
    }
}

/// A scene with the camera and the counts of another, and with what a run has measured of that.
fn with_view_of(scene: &Scene, other: &Scene) -> Scene {
    let mut scene = Scene { camera: other.camera, ..scene.clone() };
    for layer in &mut scene.layers {
        if let Some(other) = other.layers.iter().find(|other| other.name == layer.name) {
            layer.take_counts_of(other);
            layer.model.set_measured_volume(other.model.measured_volume());
        }
    }
    scene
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
        let (merged, _) = document.merge((file.clone(), ""), &running);
        assert_eq!((merged.step(), merged.camera, merged.particles()), (0.5, running.camera, 77));

        (file.camera.fov, file.layers[0].particles) = (90.0, 5);
        assert_eq!(document.merge((file.clone(), ""), &running), (file.clone(), true));
        assert_eq!((document.home, document.name.as_str()), (file.camera, "b"));
    }

    #[test]
    fn the_volume_that_a_run_measures_is_no_edit() {
        let file = crate::catalog::builtin::scene("pour", &[]).unwrap();
        let document = Document::new("pour".as_ref(), Overrides::default(), &file, None);
        let mut running = file.clone();
        running.layers[0].model.set_measured_volume(Some(0.002));
        assert!(running != file && !document.is_edited(&running));
    }

    #[test]
    fn a_reload_keeps_live_edits_unless_the_file_changes_the_same_key() {
        let scene = |set: &[&str]| crate::catalog::builtin::scene("fireworks", set).unwrap();
        let mut document = Document::new("a".as_ref(), Overrides::default(), &scene(&[]), None);
        assert!(!document.is_edited(&scene(&["particles=7", "camera.yaw=1"])));
        let live = scene(&["dt=0.002", "model.emitters.0.life=3", "model.emitters.1.rays=5"]);
        assert!(document.is_edited(&live));

        let file = ["dt=0.004", "model.emitters.0.blast=9"];
        let (merged, is_whole) = document.merge((scene(&file), ""), &live);
        let mut both =
            scene(&[file[0], file[1], "model.emitters.0.life=3", "model.emitters.1.rays=5"]);
        both.fit_count(true);
        assert_eq!((&merged, is_whole, document.is_edited(&merged)), (&both, true, true));

        document.notice(&merged);
        let flow = scene(&["model.kind=flow"]);
        let live = merged.with(&["model.drag=7".into()]).unwrap();
        assert_eq!(
            document.merge((flow.clone(), ""), &live).0.layers[0].model,
            flow.layers[0].model
        );
    }
}
