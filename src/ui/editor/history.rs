//! The scenes to go back to, and forward to again.

use crate::scene::objects::Address;
use crate::scene::{Camera, Scene};

const MOST_STEPS: usize = 500;

struct Step {
    scene: Scene,
    selected: Address,
    /// Most edits leave the camera alone, and so does undoing them.
    moves_camera: bool,
}

#[derive(Default)]
pub struct History {
    past: Vec<Step>,
    future: Vec<Step>,
    /// The last step began while the button was down, and takes in all until that is let go.
    is_open: bool,
}

impl History {
    /// Notes the scene from before an edit.
    pub fn record(&mut self, before: &Scene, selected: &Address, camera_after: Camera) {
        let moves_camera = before.camera != camera_after;
        match self.past.last_mut().filter(|_| self.is_open) {
            Some(step) => step.moves_camera |= moves_camera,
            None => {
                self.past.drain(..(self.past.len() + 1).saturating_sub(MOST_STEPS));
                self.past.push(Step {
                    scene: before.clone(),
                    selected: selected.clone(),
                    moves_camera,
                });
            }
        }
        self.future.clear();
        self.is_open = true;
    }

    /// The next edit is a step of its own.
    pub fn end_step(&mut self) {
        self.is_open = false;
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn undo(&mut self, scene: &mut Scene, selected: &mut Address) {
        self.is_open = false;
        go(&mut self.past, &mut self.future, scene, selected);
    }

    /// Undoes a step that could not be finished, and that is of no use to redo.
    pub fn take_back(&mut self, scene: &mut Scene, selected: &mut Address) {
        self.undo(scene, selected);
        self.future.clear();
    }

    pub fn redo(&mut self, scene: &mut Scene, selected: &mut Address) {
        self.is_open = false;
        go(&mut self.future, &mut self.past, scene, selected);
    }
}

/// Passes over the steps that would change nothing, such as an edit that was refused and dismissed.
fn go(from: &mut Vec<Step>, to: &mut Vec<Step>, scene: &mut Scene, selected: &mut Address) {
    while let Some(mut step) = from.pop() {
        if !step.moves_camera {
            step.scene.camera = scene.camera;
        }
        if step.scene != *scene {
            std::mem::swap(&mut step.scene, scene);
            std::mem::swap(&mut step.selected, selected);
            return to.push(step);
        }
    }
}
