//! What is open in the window, and what the user's commands do to it. A failure is shown, and what
//! was running carries on.

mod commands;
mod resolution;
mod results;
mod saving;

use super::backup::{self, Backup};
use super::benchmark::Benchmark;
use super::capture::Encoders;
use super::devices::Devices;
use super::document::Document;
use super::jobs::{Jobs, Request};
use super::player::Player;
use super::scale::AutoScale;
use super::settings::Store;
use super::wake::{Waker, say};
use crate::engine::{BlewUp, Engine};
use crate::machine::Options;
use crate::physics::Pointer;
use crate::ui::Overlay;
use crate::ui::state::{JobState, MachineState};
use anyhow::{Result, ensure};
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// A frame that has taken this long is shown as work to wait for, and gives way to any request.
const SLOW_FRAME: Duration = Duration::from_millis(400);

/// The fields are dropped in this order: the recorder before the encoders that wait for it.
pub struct Session {
    jobs: Jobs,
    pub player: Player,
    pub overlay: Overlay,
    pub document: Document,
    pub store: Store,
    pub machine: MachineState,
    /// The columns that colour and size can be bound to.
    pub columns: Vec<String>,
    pub benchmark: Benchmark,
    /// The size at which to draw, unless `scale` lowers it.
    render_size: (u32, u32),
    scale: AutoScale,
    /// The last frame was given up as too slow, so pausing must not ask for a larger one.
    has_cancelled_frame: bool,
    /// Pictures to save once a frame has been drawn at the full size.
    pictures_due: Vec<PathBuf>,
    devices: Devices,
    /// The options of the last device switch that was asked for.
    options: Options,
    /// `machine` is behind the engine until a frame has made its shared objects.
    is_machine_stale: bool,
    /// Nobody is there to act on a failure.
    is_unattended: bool,
    /// The error of the last save, if that failed.
    failed_save: Option<String>,
    /// How many of the running simulation's notes have been told.
    notes_told: usize,
    /// The frame of a series that the overlay last showed, and the faulty ones that were reported.
    frame_shown: Option<usize>,
    problems_told: HashSet<String>,
    pub backup: Backup,
    encoders: Encoders,
    waker: Waker,
}

impl Session {
    pub fn new(
        engine: Engine,
        (overlay, document, store, devices): (Overlay, Document, Store, Devices),
        is_unattended: bool,
        waker: Waker,
    ) -> Self {
        let mut session = Self {
            jobs: Jobs::new(waker.clone()),
            machine: devices.describe(&engine),
            columns: engine.column_names(),
            benchmark: Benchmark::Closed,
            render_size: engine.size(),
            scale: AutoScale::default(),
            has_cancelled_frame: false,
            pictures_due: Vec::new(),
            options: engine.run().options.clone(),
            player: Player::new(engine, is_unattended, waker.clone()),
            is_machine_stale: true,
            failed_save: None,
            notes_told: 0,
            frame_shown: None,
            problems_told: HashSet::new(),
            backup: if is_unattended { Backup::default() } else { Backup::new() },
            encoders: Encoders::default(),
            overlay,
            document,
            store,
            devices,
            is_unattended,
            waker,
        };
        session.overlay.start_afresh(&session.document.name);
        session.measure_contents();
        session.overlay.gallery.unsaved = session.backup.earlier();
        let earlier = backup::note_on(&session.overlay.gallery.unsaved);
        session
            .machine
            .notes
            .clone()
            .into_iter()
            .chain(earlier)
            .for_each(|note| session.tell(note));
        session
    }

    /// Whether the running scene has edits that no file has.
    pub fn is_edited(&self) -> bool {
        self.document.is_edited(&self.player.scene)
    }

    fn is_frame_slow(&self) -> bool {
        self.player.drawing().is_some_and(|(elapsed, _)| elapsed >= SLOW_FRAME)
    }

    /// What the user is waiting for.
    pub fn job_state(&self) -> Option<JobState> {
        let at_step_end = || self.jobs.next_label().filter(|_| self.player.is_mid_step);
        let waiting = || Some((at_step_end()? + " at the end of this step", None));
        let doing = if self.player.is_picking() { "Finding the particle" } else { "Drawing" };
        let drawing =
            || Some((doing.into(), self.player.drawing().filter(|_| self.is_frame_slow())?.1));
        let (label, fraction) = self.jobs.status().or_else(waiting).or_else(drawing)?;
        Some(JobState { label: label + "…", fraction })
    }

    fn attempt(&mut self, action: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = action(self) {
            self.show_error(&error);
        }
    }

    /// Says something in the window and on the terminal.
    pub fn tell(&mut self, news: String) {
        say(&news);
        self.overlay.notices.show_message(news);
    }

    fn show_error(&mut self, error: &anyhow::Error) {
        let problem = format!("{error:#}");
        if self.overlay.notices.error() != Some(&problem) {
            say(format_args!("error: {problem}"));
            self.overlay.notices.show_error(problem);
        }
    }

    /// Lets a job go on after a worker has done its part, and says whether it has ended.
    pub fn continue_job(&mut self) -> bool {
        self.jobs.run_until(Instant::now() + Duration::from_millis(2))
    }

    /// Whether a frame or a job is under way on other threads, with nothing to draw meanwhile.
    pub fn is_waiting(&self) -> bool {
        self.player.drawing().is_some() || self.jobs.freezes() && !self.player.stale
    }

    pub fn has_save(&self) -> bool {
        self.jobs.has_save()
    }

    pub fn has_jobs(&self) -> bool {
        !self.jobs.is_empty()
    }

    /// Does this frame's share of all the work. With no `pointer` the window cannot be seen, and
    /// only jobs go on. It says whether anything that the overlay shows has changed.
    pub fn update(&mut self, pointer: Option<Pointer>) -> Result<bool> {
        if self.benchmark.is_running() {
            self.player.interrupt();
            return Ok(false);
        }
        if self.is_frame_slow() && self.jobs.has_request_waiting() {
            self.player.abandon_frame();
            self.player.stale = true;
        }
        let resumed = self.player.resume();
        let was_drawing = self.recover(resumed)?.unwrap_or(true);
        if self.player.must_restart() && self.jobs.is_empty() {
            self.jobs.push(Request::Reset);
        }
        let mut has_changed = self.run_jobs() || was_drawing;
        if self.benchmark.needs_device() && self.jobs.is_empty() && self.player.drawing().is_none()
        {
            self.start_benchmark();
            return Ok(true);
        }
        // A frame that has just ended is shown before the next one begins.
        if let Some(pointer) = pointer.filter(|_| !was_drawing) {
            self.follow_size();
            has_changed |= !self.pictures_due.is_empty();
            let shown_size = self.player.display.borrow().size();
            if self.player.engine().is_some_and(|engine| engine.size() == shown_size) {
                self.save_due_pictures();
            }
            // Frames are what carries a step on, paused or not.
            self.player.stale |=
                self.player.is_mid_step && !self.jobs.is_empty() && !self.jobs.is_running();
            let read = |it: &Player| (it.inspector.selection.clone(), it.inspector.empty_view);
            let shown = read(&self.player);
            let advanced = self.player.advance(pointer, self.jobs.freezes());
            has_changed |= self.recover(advanced)?.is_none() || shown != read(&self.player);
        }
        has_changed |= self.tell_of_frame()?;
        if self.jobs.is_empty() && self.player.drawing().is_none() {
            if std::mem::take(&mut self.is_machine_stale) {
                self.describe_machine();
                has_changed = true;
            }
            has_changed |= self.tell_new_notes();
            if self.overlay.shows_plots() && self.player.is_energy_due() {
                self.jobs.push(Request::MeasureEnergy(false));
                has_changed |= self.run_jobs();
            }
        }
        Ok(has_changed)
    }

    /// Reports, once, why a frame of a series cannot be shown. Says whether the frame changed.
    fn tell_of_frame(&mut self) -> Result<bool> {
        let timeline = &self.player.timeline;
        if let Some(problem) = timeline.problem().filter(|it| !self.problems_told.contains(*it)) {
            ensure!(!self.is_unattended, "{problem}");
            self.problems_told.insert(problem.clone());
            self.show_error(&anyhow::anyhow!("{problem}"));
        }
        let frame = self.player.timeline.frame_number();
        Ok(std::mem::replace(&mut self.frame_shown, frame) != frame)
    }

    /// Shows the simulation's notes if it has new ones, and says whether it did.
    fn tell_new_notes(&mut self) -> bool {
        let Some(engine) = self.player.engine() else { return false };
        let notes = engine.run().simulation.notes();
        let are_new = notes.len() > std::mem::replace(&mut self.notes_told, notes.len());
        if are_new {
            notes.into_iter().for_each(|note| self.tell(note));
        }
        are_new
    }

    /// A blow-up pauses the simulation, and an edit that cannot be drawn is undone, unless nobody
    /// is there. Any other failure of a frame is fatal.
    fn recover<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(error) if self.is_unattended => return Err(error),
            Err(error) if error.is::<BlewUp>() => {
                self.player.halt();
                self.show_error(&error);
            }
            Err(error) if self.undo_undrawn_edit(&format!("The edit is undone: {error:#}")) => {}
            Err(error) => return Err(error),
        }
        Ok(None)
    }
}
