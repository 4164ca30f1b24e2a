//! What is open in the window, and what the user's commands do to it. A failure is shown, and what
//! was running carries on.

use super::backup::{self, Backup};
use super::benchmark::Benchmark;
use super::capture::{Encoders, Recorder, fresh_path};
use super::devices::{self, Devices};
use super::document::Document;
use super::input;
use super::jobs::{Done, Jobs, Request, file_name};

use super::player::Player;
use super::scale::{AutoScale, scaled};
use super::settings::{Picks, Store};
use super::tour::Tour;
use super::wake::{Waker, say};
use crate::engine::{BlewUp, Engine, Overrides};
use crate::formats::extension;
use crate::formats::pattern::Pattern;
use crate::machine::Options;
use crate::physics::Pointer;
use crate::scene::Scene;
use crate::ui::state::{JobState, MachineState};
use crate::ui::{Command, Move, Overlay, benchmark};
use anyhow::{Result, bail, ensure};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A job that ends within this time shows in the very frame that asked for it.
const QUICK_JOB: Duration = Duration::from_millis(15);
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
    /// Those of the last switch that was asked for.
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

    /// Carries out any command but those that are for the window itself.
    pub fn handle(&mut self, command: Command, pointer: &mut Pointer) {
        let player = &mut self.player;
        match command {
            Command::TogglePause => player.toggle_pause(),
            Command::Step => player.step(1),
            Command::StepBack => player.step(-1),
            Command::Seek(time) => player.seek(time),
            Command::ToggleLoop => player.timeline.toggle_loop(),
            Command::Pick { at, reach } => player.select(Some((at, reach))),
            Command::Deselect => player.select(None),
            Command::Reset => {
                player.forget_steps();
                self.request(Request::Reset);
            }
            Command::Camera(change) => {
                let mut camera = player.scene.camera;
                input::move_camera(&mut camera, change, self.document.home);
                player.place_camera(camera);
                player.is_camera_free &= change != Move::Home;
            }
            Command::UseTool(tool) => *pointer = input::pointer(tool, &player.scene),
            Command::Edit(scene) => self.edit(*scene, None),
            Command::Count(particles) => self.request(Request::Count(particles)),
            Command::Open(path) => self.request(Request::Open(path)),
            Command::Save(path) => self.attempt(|session| session.save(&path)),
            Command::Device(place) => {
                self.switch(|list, options, picks| list.pick_device(place, options, picks))
            }
            Command::Route(place) => {
                self.switch(|_, options, picks| devices::pick_route(place, options, picks))
            }
            Command::Renderer(place) => {
                self.switch(|_, options, picks| devices::pick_renderer(place, options, picks))
            }
            Command::MeasureEnergy => self.request(Request::MeasureEnergy(true)),
            Command::Benchmark(benchmark::Request::Start) => {
                player.abandon_frame();
                self.benchmark = Benchmark::Waiting;
            }
            Command::Benchmark(benchmark::Request::Save) => self.attempt(|session| {
                let path = session.benchmark.save()?;
                session.tell(format!("Saved {}", path.display()));
                Ok(())
            }),
            Command::Benchmark(benchmark::Request::Close) => self.benchmark = Benchmark::Closed,
            Command::Cancel => self.cancel(),
            Command::Screenshot => {
                let path = fresh_path(dirs::picture_dir(), &self.document.name, "png");
                self.attempt(|session| session.save(&path));
            }
            Command::ToggleRecording if player.recorder.is_some() => player.recorder = None,
            Command::ToggleRecording => self.attempt(Self::record_anywhere),
            Command::ToggleTour | Command::Tour(_) => {}
            Command::ToggleFullscreen | Command::Quit => {}
        }
    }

    /// Opens "How it works" on the device that is in use, or on the best one if that has no OpenCL.
    pub fn open_tour(&self, gl: &ocl_share::Gl) -> Tour {
        let has_opencl = self.machine.device + 1 < self.machine.devices.len();
        let options = Options {
            device: has_opencl.then(|| self.machine.device.to_string()),
            route: self.options.route.filter(|_| has_opencl),
            ..Options::default()
        };
        Tour::open(gl, options, self.render_size, self.waker.clone())
    }

    /// Whether the running scene has edits that no file has.
    pub fn is_edited(&self) -> bool {
        self.document.is_edited(&self.player.scene)
    }

    /// Keeps a copy of the scene for as long as it has such edits.
    fn update_backup(&mut self) {
        match self.is_edited() {
            true => self.backup.keep(&self.document.name, &self.player.scene),
            false => self.backup.remove(),
        }
    }

    /// Reads the scene file again, now that it has been saved.
    pub fn reload(&mut self) {
        if self.document.scene_file().is_some() {
            let (path, overrides) = self.document.origin();
            self.request(Request::Reload(path, overrides));
        }
    }

    fn request(&mut self, request: Request) {
        let waits = match request {
            Request::SaveParticles(_) => !self.player.can_be_saved || self.is_frame_slow(),
            Request::Switch(..) | Request::MeasureEnergy(true) => {
                self.player.is_mid_step || self.is_frame_slow()
            }
            _ => false,
        };
        if waits {
            say(format_args!("{} at the end of this step", request.label().unwrap_or_default()));
        }
        self.jobs.push(request);
    }

    fn edit(&mut self, scene: Scene, news: Option<String>) {
        if scene.camera != self.player.scene.camera {
            self.player.place_camera(scene.camera);
        }
        self.request(Request::Edit(Box::new(scene), news));
    }

    fn switch(&mut self, pick: impl FnOnce(&Devices, &mut Options, &mut Picks)) {
        let mut picks = self.store.settings.picks.clone();
        pick(&self.devices, &mut self.options, &mut picks);
        self.request(Request::Switch(self.options.clone(), picks));
    }

    fn save(&mut self, path: &Path) -> Result<()> {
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
    fn record_anywhere(&mut self) -> Result<()> {
        let [mp4, gif] =
            ["mp4", "gif"].map(|kind| fresh_path(dirs::video_dir(), &self.document.name, kind));
        if let Err(error) = self.record(&mp4) {
            self.record(&gif)?;
            self.tell(format!("Recording a GIF, since an MP4 could not be started: {error:#}"));
        }
        Ok(())
    }

    fn record(&mut self, path: &Path) -> Result<()> {
        let (recorder, encoder) = Recorder::start(path, self.render_size, self.waker.clone())?;
        self.player.recorder = Some(recorder);
        self.encoders.0.push(encoder);
        self.player.set_paused(false);
        self.tell(format!("Recording {}; V stops", path.display()));
        Ok(())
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

    /// Gives up a job, or else a slow frame together with the edit that led to it.
    fn cancel(&mut self) {
        if let Some(label) = self.jobs.cancel() {
            self.tell(format!("Cancelled: {label}"));
            self.give_up_changes();
        } else if self.is_frame_slow() {
            self.player.abandon_frame();
            if self.player.is_picking() {
                self.player.select(None);
            } else if !self.undo_undrawn_edit("Cancelled: the edit is undone") {
                self.player.set_paused(true);
                (self.player.stale, self.has_cancelled_frame) = (false, true);
            }
        }
    }

    /// Brings the editor and the choice of device back in line with what is running.
    fn give_up_changes(&mut self) {
        self.overlay.discard_draft();
        self.player.timeline.goal = None;
        self.player.interrupt();
        if let Some(engine) = self.player.engine() {
            self.options = engine.run().options.clone();
        }
    }

    /// Goes back to the scene of the last finished frame, and says whether that is another.
    fn undo_undrawn_edit(&mut self, news: &str) -> bool {
        let live = &self.player.scene;
        let drawn = self.player.drawn.take().map(|drawn| Scene { camera: live.camera, ..drawn });
        let Some(drawn) = drawn.filter(|drawn| drawn != live && drawn.starts_like(live)) else {
            return false;
        };
        self.request(Request::Edit(Box::new(drawn), Some(news.into())));
        true
    }

    fn attempt(&mut self, action: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = action(self) {
            self.complain(&error);
        }
    }

    /// Says something in the window and on the terminal.
    pub fn tell(&mut self, news: String) {
        say(&news);
        self.overlay.notices.show_message(news);
    }

    fn complain(&mut self, error: &anyhow::Error) {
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
        let was_drawing = self.survive(resumed)?.unwrap_or(true);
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
            has_changed |= self.survive(advanced)?.is_none() || shown != read(&self.player);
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

    /// Tells, once, why a frame of a series cannot be shown. It says whether the frame is another.
    fn tell_of_frame(&mut self) -> Result<bool> {
        let timeline = &self.player.timeline;
        if let Some(problem) = timeline.problem().filter(|it| !self.problems_told.contains(*it)) {
            ensure!(!self.is_unattended, "{problem}");
            self.problems_told.insert(problem.clone());
            self.complain(&anyhow::anyhow!("{problem}"));
        }
        let frame = self.player.timeline.frame_number();
        Ok(std::mem::replace(&mut self.frame_shown, frame) != frame)
    }

    /// Says whether the simulation had any.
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
    fn survive<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(error) if self.is_unattended => return Err(error),
            Err(error) if error.is::<BlewUp>() => {
                self.player.halt();
                self.complain(&error);
            }
            Err(error) if self.undo_undrawn_edit(&format!("The edit is undone: {error:#}")) => {}
            Err(error) => return Err(error),
        }
        Ok(None)
    }

    /// The score needs OpenCL, so beside the built-in engine it chooses a device for itself.
    fn start_benchmark(&mut self) {
        let Some(engine) = self.player.engine() else { return };
        let device = engine.report().device_index.map(|index| index.to_string());
        self.benchmark.start(&Options { device, ..engine.run().options.clone() });
    }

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

    fn save_due_pictures(&mut self) {
        for path in std::mem::take(&mut self.pictures_due) {
            match self.player.picture() {
                Ok(picture) => self.request(Request::SavePicture(path, picture)),
                Err(error) => self.complain(&error),
            }
        }
    }

    fn follow_size(&mut self) {
        let size = scaled(self.render_size, self.auto_scale());
        let Some(engine) = self.player.engine().filter(|engine| engine.size() != size) else {
            return;
        };
        match engine.resize(size) {
            Ok(()) => (self.player.stale, self.is_machine_stale) = (true, true),
            Err(error) => self.complain(&error),
        }
    }

    /// Takes in the jobs that have ended and starts the next, and says whether any ended.
    fn run_jobs(&mut self) -> bool {
        let (mut has_ended, deadline) = (false, Instant::now() + QUICK_JOB);
        self.continue_job();
        while self.player.engine().is_some() {
            if let Some((done, is_save)) = self.jobs.take_done() {
                if is_save {
                    self.failed_save = done.as_ref().err().map(|error| format!("{error:#}"));
                }
                if let Err(error) = done.and_then(|done| self.finish(done)) {
                    self.complain(&error);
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

    fn finish(&mut self, done: Done) -> Result<()> {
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

    fn measure_contents(&mut self) {
        if let Some(engine) = self.player.engine() {
            self.overlay.editor.set_content_bounds(engine.run().source().content_bounds());
        }
    }

    /// No job or frame may be under way.
    fn describe_machine(&mut self) {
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
