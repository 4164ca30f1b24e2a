//! The size at which frames are drawn.

use super::Session;
use crate::app::scale::{AutoScale, scaled};

impl Session {
    pub fn set_render_size(&mut self, size: (u32, u32)) {
        if std::mem::replace(&mut self.render_size, size) != size {
            self.scale.restart();
        }
    }

    /// The percentage of the render size to draw at. Recordings, pictures and a paused scene get all
    /// of it, except that a new size would wipe the trails from a still picture.
    pub fn auto_scale(&self) -> u32 {
        let is_paused = self.player.is_paused() && !self.has_cancelled_frame;
        let is_still = is_paused || !self.pictures_due.is_empty();
        let needs_all =
            self.player.recorder.is_some() || is_still && self.player.scene.look.trails == 0.0;
        if needs_all { 100 } else { self.scale.percent() }
    }

    /// Takes the timings of a frame that has been shown.
    pub fn shown(&mut self, overlay_ms: f32) {
        let timings = self.player.shown(overlay_ms);
        self.has_cancelled_frame &= self.player.is_paused();
        // Other work slows the frames for a while, which is no reason to blur them.
        let is_usual = self.jobs.is_empty() && self.player.recorder.is_none();
        if self.is_unattended || !self.overlay.preferences.is_scale_automatic() {
            self.scale = AutoScale::default();
        } else if let Some((frame_ms, kernel_ms)) = timings.filter(|_| is_usual) {
            self.scale.add(frame_ms, kernel_ms);
        }
    }

    pub(super) fn follow_size(&mut self) {
        let size = scaled(self.render_size, self.auto_scale());
        let Some(engine) = self.player.engine().filter(|engine| engine.size() != size) else {
            return;
        };
        match engine.resize(size) {
            Ok(()) => (self.player.stale, self.is_machine_stale) = (true, true),
            Err(error) => self.show_error(&error),
        }
    }
}
