//! The scene that is edited in one frame.

use super::lanes::tidy;
use crate::scene::Scene;
use crate::scene::key_path::KeyPath;
use crate::scene::objects::{Group, Object};
use crate::ui::State;

pub struct Work {
    /// Its animated keys have their values at the playhead, for the panels and handles to show.
    pub(super) scene: Scene,
    pub(super) before: Scene,
    pub(super) objects: Vec<Object>,
    pub(super) groups: Vec<Group>,
    /// The playhead.
    pub(super) time: f64,
    /// The scene with the values that its file would have.
    written: Scene,
}

impl Work {
    /// It starts from the edits that are not running yet, if there are any.
    pub fn new(draft: Option<&Scene>, state: &State) -> Self {
        let (camera, time) =
            (state.scene.camera, state.timeline.as_ref().map_or(0.0, |it| tidy(it.time)));
        let written = Scene { camera, ..draft.unwrap_or(state.scene).clone() };
        let mut scene = Scene { camera, ..written.at(time).into_owned() };
        let (objects, groups) = scene.objects();
        Self { before: scene.clone(), scene, objects, groups, time, written }
    }

    /// Makes a keyframe of each animated value that was edited, and says whether there was one.
    /// `scene` and `before` then have the values that their files would.
    pub(super) fn keep_animated_edits(&mut self) -> bool {
        let mut shown = std::mem::replace(&mut self.before, self.written.clone());
        if self.scene == shown {
            self.scene.clone_from(&self.written);
            return false;
        }
        let paths = self.scene.track_paths().map(|(_, path)| path);
        let (paths, mut has_kept) =
            (Vec::from_iter(paths.filter(|it| !KeyPath::is_camera(it))), false);
        for path in paths {
            if path.get(&mut self.scene).is_some_and(|now| Some(now) != path.get(&mut shown)) {
                self.scene.keep_value(&path, self.time);
                has_kept = true;
            }
            if let Some(written) = path.get(&mut self.written) {
                // A key that the edit has taken away has no value to go back to.
                _ = path.set(&mut self.scene, &written);
            }
        }
        has_kept
    }
}
