//! Saving pictures, videos, scenes and particles, up to the moment that the window closes.

use super::Session;
use crate::app::benchmark::Benchmark;
use crate::app::capture::{Recorder, fresh_path};
use crate::app::jobs::Request;
use crate::app::wake::say;
use crate::engine::BlewUp;
use crate::formats::extension;
use crate::formats::pattern::Pattern;
use crate::scene::Scene;
use anyhow::{Result, bail, ensure};
use std::path::Path;
use std::time::{Duration, Instant};

impl Session {
    /// Keeps a copy of the scene for as long as it has unsaved edits.
    pub(super) fn update_backup(&mut self) {
        match self.is_edited() {
            true => self.backup.keep(&self.document.name, &self.player.scene),
            false => self.backup.remove(),
        }
    }

    pub(super) fn save(&mut self, path: &Path) -> Result<()> {
        let request = match extension(path).as_str() {
            "mp4" | "webm" | "gif" => return self.record(path),
            "png" if Pattern::parse(path).is_some() => return self.record(path),
            "png"
                if self.player.display.borrow().size() != self.render_size
                    && self.scale.percent() < 100 =>
            {
                self.pictures_due.push(path.into());
                return Ok(());
            }
            "png" => Request::SavePicture(path.into(), self.player.picture()?),
            "toml" => {
                // An edit that waits for a step to end is saved as well.
                let scene = self.overlay.draft().unwrap_or(&self.player.scene).clone();
                let scene = Box::new(Scene { camera: self.player.scene.camera, ..scene });
                Request::SaveScene(path.into(), scene, self.document.scene_file().map(Into::into))
            }
            _ => Request::SaveParticles(path.into()),
        };
        self.request(request);
        Ok(())
    }

    /// Records an MP4, or a GIF where that cannot be done.
    pub(super) fn record_anywhere(&mut self) -> Result<()> {
        let name = self.document.name.clone();
        let path = |kind| fresh_path(dirs::video_dir(), &name, kind);
        if let Err(error) = self.record(&path("mp4")) {
            self.record(&path("gif"))?;
            self.tell(format!("Recording a GIF, since an MP4 could not be started: {error:#}"));
        }
        Ok(())
    }

    pub(super) fn record(&mut self, path: &Path) -> Result<()> {
        let (recorder, encoder) = Recorder::start(path, self.render_size, self.waker.clone())?;
        self.player.recorder = Some(recorder);
        self.encoders.0.push(encoder);
        self.player.set_paused(false);
        self.tell(format!("Recording {}; V stops", path.display()));
        Ok(())
    }

    pub(super) fn save_due_pictures(&mut self) {
        for path in std::mem::take(&mut self.pictures_due) {
            match self.player.picture() {
                Ok(picture) => self.request(Request::SavePicture(path, picture)),
                Err(error) => self.show_error(&error),
            }
        }
    }

    /// Ends the frame that is under way, finishes what is being saved, and gives up other jobs.
    /// It fails if something was not saved, and the user has not dismissed that error.
    pub fn wind_down(&mut self) -> Result<()> {
        self.benchmark = Benchmark::Closed;
        self.save_due_pictures();
        self.jobs.keep_only_saves();
        self.player.abandon_frame();
        let mut ended = Ok(());
        while self.player.drawing().is_some() {
            ended = self.player.resume().map(drop);
            self.continue_job();
        }
        self.jobs.finish_stopping();
        while self.jobs.has_save() && ended.is_ok() {
            if self.run_jobs() || self.jobs.is_running() {
                self.jobs.run_until(Instant::now() + Duration::from_secs(1));
            } else if let Some(engine) = self.player.engine() {
                say("Finishing this step, to save it");
                ended = engine.simulation().settle();
            }
        }
        let is_recorded = self.encoders.finish(self.player.recorder.take());
        // They may hold OpenCL objects, which must go before OpenGL does.
        crate::jobs::wait_for_workers();
        match (ended, self.jobs.next_label()) {
            (Err(error), Some(label)) => bail!("{label} failed: {error:#}"),
            (Err(error), None) if self.is_unattended || !error.is::<BlewUp>() => return Err(error),
            _ => {}
        }
        let is_saved = self.failed_save.is_none()
            || self.failed_save.as_deref() != self.overlay.notices.error();
        ensure!(is_saved && is_recorded, "a file could not be saved before the window closed");
        Ok(())
    }
}
