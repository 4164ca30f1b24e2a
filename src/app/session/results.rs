//! Taking in the jobs that have ended.

use super::Session;
use crate::app::document::Document;
use crate::app::jobs::{Done, Request, file_name};
use crate::engine::Overrides;
use crate::formats::extension;
use anyhow::Result;
use std::time::{Duration, Instant};

/// A job that ends within this time shows in the very frame that asked for it.
const QUICK_JOB: Duration = Duration::from_millis(15);

impl Session {
    /// Takes in the jobs that have ended and starts the next, and says whether any ended.
    pub(super) fn run_jobs(&mut self) -> bool {
        let (mut has_ended, deadline) = (false, Instant::now() + QUICK_JOB);
        self.continue_job();
        while self.player.engine().is_some() {
            if let Some((done, is_save)) = self.jobs.take_done() {
                if is_save {
                    self.failed_save = done.as_ref().err().map(|error| format!("{error:#}"));
                }
                if let Err(error) = done.and_then(|done| self.finish(done)) {
                    self.show_error(&error);
                    self.player.timeline.goal = None;
                    self.player.interrupt();
                    self.options = self
                        .player
                        .engine()
                        .map_or(self.options.clone(), |it| it.run().options.clone());
                }
                has_ended = true;
            }
            if !self.player.engine().is_some_and(|engine| self.jobs.start_next(engine)) {
                break;
            }
            self.jobs.run_until(deadline);
        }
        has_ended
    }

    pub(super) fn finish(&mut self, done: Done) -> Result<()> {
        match done {
            Done::Opened(Some(path), run) => {
                let source = run.source();
                self.player.open(run);
                self.problems_told.clear();
                let (scene, file) = (&source.scene, source.scene_file.clone());
                let mut document = Document::new(&path, Overrides::default(), scene, file);
                if let Some(copy) =
                    self.overlay.gallery.unsaved.extract_if(.., |it| *it == path).next()
                {
                    self.backup.take_over(&copy);
                    document = document.recovered();
                }
                let followed = self.adopt(document);
                self.overlay.start_afresh(&self.document.name);
                self.changed();
                followed?;
            }
            Done::Opened(None, run) => {
                self.player.reset(run);
                self.changed();
            }
            Done::Read(path, source) => {
                self.jobs.push(Request::Fill(path, Box::new(source), self.render_size));
            }
            Done::Cancelled => {}
            Done::NotStarted(path, source, error) => {
                let Some(engine) = self.player.engine() else { return Err(error) };
                if !engine.make_room(&error, &source) {
                    return Err(error);
                }
                let sources = Box::new([source, engine.run().source()]);
                self.jobs.push(Request::OpenAlone(path, sources));
            }
            Done::Restored(run, error) => {
                self.player.reset(run);
                return Err(error);
            }
            // Another scene has been opened meanwhile.
            Done::Reloaded(path, ..) if self.document.scene_file() != Some(&path) => {}
            Done::Reloaded(path, scene, text) => {
                let (scene, keeps_edits) = self.document.merge((scene, &text), &self.player.scene);
                if let Some(copy) = (!keeps_edits).then(|| self.backup.leave()).flatten() {
                    let copy = copy.display();
                    self.tell(format!(
                        "Your edits conflict with the changed file; they are saved in {copy}"
                    ));
                }
                if scene != self.player.scene {
                    self.overlay.editor.record(&self.player.scene);
                }
                self.edit(scene, Some(format!("Reloaded {}", file_name(&path))));
            }
            Done::Edited(run, news) => {
                let (old, new) = (&self.player.scene, run.simulation.scene());
                // An edit to a simulation that has blown up also starts it again.
                if self.player.has_blown_up() && !(old.starts_like(new) && old.moves_like(new)) {
                    self.jobs.push(Request::Reset);
                }
                self.player.adopt(run);
                self.changed();
                news.into_iter().for_each(|news| self.tell(news));
            }
            Done::Switched(run, picks) => {
                self.player.adopt(run);
                self.player.restart_measuring();
                self.store.settings.picks = picks;
                self.changed();
            }
            Done::Saved(paths, notes) => {
                notes.into_iter().for_each(|note| self.tell(note));
                paths.iter().for_each(|path| self.tell(format!("Saved {}", path.display())));
                if paths.iter().any(|path| extension(path) == "spark") {
                    self.document.mark_saved(self.player.scene.clone());
                    self.update_backup();
                }
                self.player.interrupt();
            }
            Done::SavedScene(path, scene, note) => {
                note.into_iter().for_each(|note| self.tell(note));
                self.tell(format!("Saved {}", path.display()));
                // The file now has the overrides.
                let overrides = Overrides::default();
                let followed =
                    self.adopt(Document::new(&path, overrides, &scene, Some(path.clone())));
                self.update_backup();
                followed?;
            }
            Done::Energy { time, energy, cost } => {
                self.player.read_clock();
                if let Some(warning) = self.player.energy.add(time, energy, cost) {
                    self.tell(format!("Warning: {warning}"));
                }
            }
        }
        Ok(())
    }

    /// Takes in a change that the engine has adopted.
    fn changed(&mut self) {
        self.scale.restart();
        if let Some(engine) = self.player.engine() {
            self.columns = engine.column_names();
        }
        self.describe_machine();
        self.is_machine_stale = true;
        self.measure_contents();
        self.document.notice(&self.player.scene);
        self.update_backup();
        if !self.jobs.has_edit_waiting() {
            self.overlay.discard_draft();
        }
    }

    pub(super) fn measure_contents(&mut self) {
        if let Some(engine) = self.player.engine() {
            self.overlay.editor.set_content_bounds(engine.run().source().content_bounds());
        }
    }

    /// No job or frame may be under way.
    pub(super) fn describe_machine(&mut self) {
        let Some(engine) = self.player.engine() else { return };
        let known = std::mem::replace(&mut self.machine, self.devices.describe(engine)).notes;
        for note in self.machine.notes.clone().into_iter().filter(|note| !known.contains(note)) {
            self.tell(note);
        }
    }

    fn adopt(&mut self, document: Document) -> Result<()> {
        self.document = document;
        self.document.follow(&self.waker)
    }
}
