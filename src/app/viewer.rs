//! An open window: when it draws, and what one frame does.

use super::commands::Job;
use super::machine::Catalogue;
use super::player::Player;
use super::schedule::Schedule;
use super::screen::Screen;
use super::settings::{Settings, Store};
use super::{Document, Launch, Outcome, Wake, Waker, faults, say};
use crate::engine::{BlewUp, Engine, Source};
use crate::formats::video::save_png;
use crate::step::Pointer;
use crate::ui::state::{JobState, MachineState};
use crate::ui::{Command, Overlay, Preferences, State};
use anyhow::Result;
use std::collections::VecDeque;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;

/// How long a scene file must be quiet before it is read: one save is several changes.
const SETTLING: Duration = Duration::from_millis(120);
/// How often a minimised window looks whether it still is, since not every desktop says.
const MINIMISED_POLL: Duration = Duration::from_millis(500);

/// The fields are dropped in this order: the engine before the context that it draws with.
pub struct Viewer {
    pub done: bool,
    pub(super) player: Player,
    pub(super) screen: Screen,
    pub(super) overlay: Overlay,
    pub(super) document: Document,
    pub(super) catalogue: Catalogue,
    pub(super) machine: MachineState,
    pub(super) store: Store,
    pub(super) errands: Errands,
    pub(super) waker: Waker,
    launch: Launch,
    schedule: Schedule,
    /// The time between the display's refreshes.
    refresh: Duration,
    occluded: bool,
    /// What the engine, the context and the title were last set to.
    render_size: (u32, u32),
    vsync: Option<bool>,
    title: String,
}

/// Work that outlasts a frame.
#[derive(Default)]
pub(super) struct Errands {
    /// The number of the latest reading of a file.
    pub ticket: u64,
    /// What to say while that reading lasts.
    pub reading: Option<String>,
    pub reload_at: Option<Instant>,
    /// Work that holds the window up, kept until a frame has said so.
    pub slow: VecDeque<Job>,
    pub encoders: Vec<JoinHandle<()>>,
}

impl Drop for Errands {
    fn drop(&mut self) {
        // The recorder has been dropped by now, so each of these is finishing its file.
        self.encoders.drain(..).for_each(|encoder| drop(encoder.join()));
    }
}

impl Viewer {
    pub fn start(
        event_loop: &ActiveEventLoop,
        launch: Launch,
        source: Source,
        waker: Waker,
    ) -> Result<Self> {
        let (store, note) =
            if launch.frames.is_some() { Default::default() } else { Store::open() };
        let mut notes = Vec::from_iter(note);
        let settings = &store.settings;
        let size: Size = match launch.size {
            Some(pixels) => PhysicalSize::<u32>::from(pixels).into(),
            None => LogicalSize::<u32>::from(settings.size).into(),
        };
        let screen = Screen::open(event_loop, size, launch.prefer_egl)?;
        let catalogue = Catalogue::new(&screen.gl);
        let scene_file = source.scene_file.clone();
        let mut document =
            Document::new(&launch.scene, launch.overrides.clone(), &source.scene, scene_file);
        let mut preferences = Preferences {
            vsync: launch.vsync && settings.preferences.vsync,
            ..settings.preferences
        };

        let (options, note) = catalogue.recall(&launch.options, launch.named, &settings.picks);
        notes.extend(note);
        let mut render_size = scaled(screen.size(), preferences.render_scale);
        let engine = match Engine::new(&screen.gl, source, &options, render_size) {
            Err(error) if options != launch.options || render_size != screen.size() => {
                (preferences.render_scale, render_size) = (100, screen.size());
                let source = Source::open(&launch.scene, &launch.overrides)?;
                let engine = Engine::new(&screen.gl, source, &launch.options, render_size)?;
                notes.push(format!("Last time's settings do not work here: {error:#}"));
                engine
            }
            engine => engine?,
        };
        document.home = engine.scene().camera;
        notes.extend(document.follow(&waker).err().map(|error| format!("{error:#}")));
        let machine = catalogue.describe(&engine);
        notes.extend(machine.notes.iter().cloned());

        screen.context().set_zoom_factor(settings.zoom as f32 / 100.0);
        screen.window.set_visible(true);
        if settings.maximized && launch.size.is_none() {
            screen.window.set_maximized(true);
        }

        let mut viewer = Self {
            done: false,
            player: Player::new(engine, launch.frames.is_some()),
            overlay: Overlay::new(preferences),
            schedule: Schedule::default(),
            refresh: screen.refresh_period(),
            occluded: false,
            errands: Errands::default(),
            vsync: None,
            title: String::new(),
            screen,
            document,
            catalogue,
            machine,
            store,
            waker,
            launch,
            render_size,
        };
        notes.into_iter().for_each(|note| viewer.tell(note));
        // egui measures a panel in its first frame, and shows it from the second.
        viewer.lay_out();
        viewer.schedule.draw_in(Duration::ZERO);
        Ok(viewer)
    }

    pub fn window_event(&mut self, event: &WindowEvent) -> Result<()> {
        match event {
            WindowEvent::RedrawRequested => return self.frame(),
            WindowEvent::CloseRequested => self.done = true,
            WindowEvent::Destroyed => return Err(faults::destroyed()),
            WindowEvent::Occluded(occluded) => self.occluded = *occluded,
            WindowEvent::Focused(true) => self.refresh = self.screen.refresh_period(),
            WindowEvent::DroppedFile(path) => self.open(path.clone()),
            _ => {}
        }
        if !self.done && self.screen.notice(event) {
            self.schedule.draw_in(Duration::ZERO);
        }
        Ok(())
    }

    pub fn wake(&mut self, wake: Wake) {
        match wake {
            Wake::Interrupted => self.done = true,
            Wake::SceneFileChanged => self.errands.reload_at = Some(Instant::now() + SETTLING),
            Wake::Loaded(loaded) => self.loaded(*loaded),
            Wake::RecordingEnded(Ok(path)) => {
                self.overlay.notices.show_message(format!("Saved {}", path.display()))
            }
            Wake::RecordingEnded(Err(error)) => {
                self.overlay.notices.show_error(format!("{error:#}"))
            }
        }
        self.schedule.draw_in(Duration::ZERO);
    }

    /// Starts what is due, and says when to be called again.
    pub fn poll(&mut self, now: Instant) -> Option<Instant> {
        if self.errands.reload_at.take_if(|at| *at <= now).is_some() {
            self.reload();
        }
        if self.schedule.take_due(now) {
            self.screen.window.request_redraw();
        }
        self.schedule.next().into_iter().chain(self.errands.reload_at).min()
    }

    /// Saves what is to be saved, and sums the run up.
    pub fn finish(mut self) -> Result<Outcome> {
        faults::contain(|| {
            self.remember_window();
            self.lay_out();
        })?;
        for job in &self.errands.slow {
            say(format_args!(
                "note: not done before quitting: {}",
                job.words.trim_end_matches('…')
            ));
        }
        if let Err(error) = self.store.save() {
            say(format_args!("note: {error:#}"));
        }
        if let Some(path) = &self.launch.screenshot {
            save_png(path, &self.screen.picture(&mut self.player.engine)?)?;
        }
        let Player { engine, meter, .. } = &mut self.player;
        Ok(Outcome { report: engine.report(), frames: meter.frames, frame_ms: meter.frame_ms() })
    }

    fn frame(&mut self) -> Result<()> {
        let vsync = self.overlay.preferences.vsync;
        self.schedule.begin(match &self.player.recorder {
            Some(recorder) => Duration::from_secs_f64(recorder.fps.recip()),
            // A little under the period, so that a real vsync sets the pace.
            None if vsync || self.player.is_paused() => self.refresh.mul_f32(0.9),
            None => Duration::ZERO,
        });
        if !self.is_seen() {
            self.player.interrupt();
            self.schedule.draw_in(MINIMISED_POLL);
            return Ok(());
        }
        let announced = !self.errands.slow.is_empty();
        let (commands, delay) = self.lay_out();
        let mut again = !commands.is_empty() || announced;
        let mut pointer = Pointer::default();
        for command in commands {
            self.obey(command, &mut pointer);
        }
        again |= self.follow_preferences();
        self.simulate(pointer)?;

        if vsync && self.launch.frames.is_none() {
            // Wayland then holds the next frame back for as long as the window cannot be seen.
            self.screen.window.pre_present_notify();
        }
        self.screen.present(&mut self.player.engine)?;
        self.player.shown(self.screen.overlay_ms());
        if announced {
            self.do_next_job();
        }

        self.done |= self.launch.frames.is_some_and(|frames| self.player.meter.frames >= frames);
        self.schedule.draw_in(if again || !self.player.is_idle() { Duration::ZERO } else { delay });
        Ok(())
    }

    fn is_seen(&mut self) -> bool {
        let has_size = self.screen.fit();
        let window = &self.screen.window;
        let minimised = || !window.has_focus() && window.is_minimized() == Some(true);
        self.launch.frames.is_some() || has_size && !self.occluded && !minimised()
    }

    /// A blow-up pauses the simulation, unless nobody is there to mend it. All else is fatal.
    fn simulate(&mut self, pointer: Pointer) -> Result<()> {
        let mut outcome = self.player.advance(pointer);
        if outcome.is_ok() && self.overlay.shows_plots() {
            outcome = self.player.follow_energy();
        }
        match outcome {
            Err(error) if error.is::<BlewUp>() && self.launch.frames.is_none() => {
                self.player.halt();
                self.complain(&error);
                self.schedule.draw_in(Duration::ZERO);
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Gives the user's commands, and how long the overlay can do without a frame.
    fn lay_out(&mut self) -> (Vec<Command>, Duration) {
        let player = &self.player;
        let state = State {
            scene: player.engine.scene(),
            name: &self.document.name,
            machine: &self.machine,
            plots: &player.meter.plots,
            energy: player.conserves_energy().then_some(&player.energy.drift),
            steps: player.engine.steps(),
            time: player.engine.time(),
            pace: if self.launch.frames.is_some() { 1.0 } else { player.meter.pace() },
            paused: player.is_paused(),
            fullscreen: self.screen.window.fullscreen().is_some(),
            recording: player.recorder.as_ref().map(|recorder| recorder.seconds()),
            legends: Vec::new(),
            passes: Vec::new(),
            job: (self.errands.slow.front().map(|job| &job.words))
                .or(self.errands.reading.as_ref())
                .map(|label| JobState { label: label.clone(), fraction: None }),
        };
        let title = title(&state);
        if title != self.title {
            self.screen.window.set_title(&title);
            self.title = title;
        }
        let mut commands = Vec::new();
        let delay = self.screen.lay_out(|ui| commands.extend(self.overlay.show(ui, &state)));
        (commands, delay)
    }

    /// Brings the context and the engine in line with the overlay and the window's size.
    fn follow_preferences(&mut self) -> bool {
        let Preferences { vsync, render_scale, .. } = self.overlay.preferences;
        if self.vsync.replace(vsync) != Some(vsync) {
            self.screen.set_vsync(vsync);
        }
        let size = scaled(self.screen.size(), render_scale);
        let resized = std::mem::replace(&mut self.render_size, size) != size;
        if resized {
            self.attempt(|viewer| viewer.player.engine.resize(size));
            self.player.stale = true;
            self.machine = self.catalogue.describe(&self.player.engine);
        }
        resized
    }

    pub(super) fn render_size(&self) -> (u32, u32) {
        self.render_size
    }

    /// What came from the command line is for this run only.
    fn remember_window(&mut self) {
        let (window, settings): (_, &mut Settings) =
            (&self.screen.window, &mut self.store.settings);
        let vsync = if self.launch.vsync {
            self.overlay.preferences.vsync
        } else {
            settings.preferences.vsync
        };
        settings.preferences = Preferences { vsync, ..self.overlay.preferences };
        settings.zoom = (100.0 * self.screen.context().zoom_factor()).round() as u32;
        if self.launch.size.is_none() && window.fullscreen().is_none() {
            settings.maximized = window.is_maximized();
            if !settings.maximized {
                let size = PhysicalSize::<u32>::from(self.screen.size());
                settings.size = size.to_logical::<u32>(window.scale_factor()).into();
            }
        }
    }
}

fn scaled((width, height): (u32, u32), percent: u32) -> (u32, u32) {
    [width, height].map(|side| (side * percent / 100).max(1)).into()
}

fn title(state: &State) -> String {
    let scene = if state.scene.title.is_empty() { state.name } else { &state.scene.title };
    let scene: String = scene.chars().filter(|letter| !letter.is_control()).take(100).collect();
    let doing = match (state.paused, state.recording) {
        (true, _) => format!(" (paused at step {})", state.steps),
        (false, Some(_)) => " (recording)".into(),
        (false, None) => String::new(),
    };
    format!("{scene}{doing} - Sparkfield")
}
