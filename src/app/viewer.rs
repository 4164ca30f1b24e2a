//! An open window: when it draws, and what one frame does.

use super::devices::Devices;
use super::document::Document;
use super::faults;
use super::jobs::WORTH_SHOWING;
use super::launch::{Outcome, WindowOptions};
use super::scale::scaled;
use super::schedule::Schedule;
use super::screen::Screen;
use super::session::Session;
use super::settings::{Settings, Store};
use super::tour::Tour;
use super::wake::{Wake, Waker, say};
use crate::engine::{Engine, Source};
use crate::formats::video::save_png;
use crate::physics::Pointer;
use crate::ui::{Command, Overlay, Preferences, State};
use anyhow::{Context, Result};

use std::time::{Duration, Instant};
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::window::Fullscreen;

/// How long a scene file must be quiet before it is read: one save is several changes.
const SETTLING: Duration = Duration::from_millis(120);
/// How often to check whether the window is still minimised, since some desktops send no event.
const MINIMISED_POLL: Duration = Duration::from_millis(500);

/// The fields are dropped in this order: the engine before the context that it draws with.
pub struct Viewer {
    pub done: bool,
    /// The user has quit, and has been asked about any edits.
    has_quit: bool,
    /// While "How it works" is open, the session's scene stands still.
    tour: Option<Tour>,
    session: Session,
    screen: Screen,
    /// When to read the scene file again.
    reload_at: Option<Instant>,
    launch: WindowOptions,
    schedule: Schedule,
    /// The time between the display's refreshes.
    refresh: Duration,
    occluded: bool,
    /// What the context and the title were last set to.
    vsync: Option<bool>,
    title: String,
}

impl Viewer {
    pub fn start(
        event_loop: &ActiveEventLoop,
        launch: WindowOptions,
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
        crate::machine::load_drivers();
        let screen = Screen::open(event_loop, size, launch.prefer_egl)?;
        let devices = Devices::new(&screen.gl);
        let scene_file = source.scene_file.clone();
        let mut document =
            Document::new(&launch.scene, launch.overrides.clone(), &source.scene, scene_file);
        let mut preferences = Preferences {
            vsync: launch.vsync && settings.preferences.vsync,
            ..settings.preferences
        };

        if launch.render_scale.is_some() {
            preferences.set_render_scale(launch.render_scale);
        }

        let (options, note) = devices.recall(&launch.options, launch.named, &settings.picks);
        notes.extend(note);
        let mut render_size = scaled(screen.size(), preferences.render_scale);
        // A scripted run must do the same work every time.
        let start = if launch.frames.is_some() { Engine::new } else { Engine::filled };
        let is_scale_remembered = launch.render_scale.is_none() && render_size != screen.size();
        let engine = match start(&screen.gl, source, &options, render_size) {
            Err(error) if options != launch.options || is_scale_remembered => {
                if is_scale_remembered {
                    (preferences.render_scale, render_size) = (100, screen.size());
                }
                let source = Source::open_to_play(&launch.scene, &launch.overrides)?;
                let engine = start(&screen.gl, source, &launch.options, render_size)?;
                notes.push(format!("Last time's settings do not work here: {error:#}"));
                engine
            }
            engine => engine?,
        };
        document.home = engine.scene().camera;
        notes.extend(document.follow(&waker).err().map(|error| format!("{error:#}")));
        screen.context().set_zoom_factor(settings.zoom as f32 / 100.0);
        screen.window.set_visible(true);
        if settings.maximized && launch.size.is_none() {
            screen.window.set_maximized(true);
        }

        let parts = (Overlay::new(preferences), document, store, devices);
        let mut viewer = Self {
            done: false,
            has_quit: false,
            tour: None,
            session: Session::new(engine, parts, launch.frames.is_some(), waker),
            reload_at: None,
            schedule: Schedule::default(),
            refresh: screen.refresh_period(),
            occluded: false,
            vsync: None,
            title: String::new(),
            screen,
            launch,
        };
        notes.into_iter().for_each(|note| viewer.session.tell(note));
        // egui measures a panel in its first frame, and shows it from the second.
        viewer.lay_out();
        viewer.schedule.draw_in(Duration::ZERO);
        Ok(viewer)
    }

    pub fn window_event(&mut self, event: &WindowEvent) -> Result<()> {
        match event {
            WindowEvent::RedrawRequested => return self.frame(),
            // With no way to ask, or when asked twice, it closes and leaves the copy of the edits.
            WindowEvent::CloseRequested if self.session.overlay.is_asking() || !self.is_seen() => {
                self.done = true;
            }
            WindowEvent::CloseRequested => self.done = self.ask_first(Command::Quit).is_some(),
            WindowEvent::Destroyed => return Err(faults::destroyed()),
            WindowEvent::Occluded(occluded) => self.occluded = *occluded,
            WindowEvent::Focused(true) => self.refresh = self.screen.refresh_period(),
            WindowEvent::DroppedFile(path) => {
                self.tour = None;
                if let Some(open) = self.ask_first(Command::Open(path.clone())) {
                    self.session.handle(open, &mut Pointer::default());
                }
            }
            _ => {}
        }
        if !self.done && self.screen.notice(event) {
            self.schedule.draw_in(Duration::ZERO);
        }
        Ok(())
    }

    /// Gives the command back, unless it would lose edits and the overlay now asks about those.
    fn ask_first(&mut self, command: Command) -> Option<Command> {
        self.schedule.draw_in(Duration::ZERO);
        let is_edited = self.session.is_edited();
        self.session.overlay.ask_first(command, is_edited)
    }

    pub fn wake(&mut self, wake: Wake) {
        match wake {
            Wake::Interrupted => self.done = true,
            Wake::SceneFileChanged => self.reload_at = Some(Instant::now() + SETTLING),
            Wake::Job if !self.session.continue_job() => return,
            Wake::Job | Wake::Frame => {}
            Wake::RecordingEnded(Ok(path)) => {
                self.session.overlay.notices.show_message(format!("Saved {}", path.display()))
            }
            Wake::RecordingEnded(Err(error)) => {
                self.session.overlay.notices.show_error(format!("{error:#}"))
            }
        }
        self.schedule.draw_in(Duration::ZERO);
    }

    /// Starts what is due, and says when to be called again.
    pub fn poll(&mut self, now: Instant) -> Option<Instant> {
        if self.reload_at.take_if(|at| *at <= now).is_some() {
            self.session.reload();
            self.schedule.draw_in(Duration::ZERO);
        }
        if self.session.benchmark.poll(now) {
            self.schedule.draw_in(Duration::ZERO);
        }
        if self.schedule.take_due(now) {
            self.screen.window.request_redraw();
        }
        [self.schedule.next(), self.reload_at, self.session.benchmark.next_poll()]
            .into_iter()
            .flatten()
            .min()
    }

    /// Saves what is to be saved, and sums the run up.
    pub fn finish(mut self) -> Result<Outcome> {
        self.tour = None;
        let wound_down = self.session.wind_down();
        if self.has_quit && wound_down.is_ok() {
            self.session.backup.remove();
        }
        faults::contain(|| {
            self.remember_window();
            self.lay_out();
        })?;
        if let Err(error) = self.session.store.save() {
            say(format_args!("note: {error:#}"));
        }
        wound_down?;
        let player = &mut self.session.player;
        if let Some(path) = &self.launch.screenshot {
            save_png(path, &self.screen.picture(&mut player.display.borrow_mut())?)?;
        }
        let engine = player.engine().context("the window closed before its last frame finished")?;
        let simulation = &engine.run().simulation;
        if self.launch.frames.is_some() && !simulation.is_mid_step() {
            crate::jobs::block_on(simulation.measure_facts())?;
            if let Some(reason) = crate::jobs::block_on(engine.empty_view())? {
                say(format_args!("note: no particle is in view, since {reason}"));
            }
        }
        let report = engine.report();
        Ok(Outcome { report, frames: player.meter.frames, frame_ms: player.meter.frame_ms() })
    }

    /// Finishes the saves that can still be finished after a fatal error.
    pub fn abandon(mut self) {
        if self.session.has_save()
            && let Err(error) = self.session.wind_down()
        {
            say(format_args!("note: {error:#}"));
        }
    }

    fn frame(&mut self) -> Result<()> {
        let vsync = self.session.overlay.preferences.vsync;
        self.schedule.begin(match &self.session.player.recorder {
            Some(recorder) => Duration::from_secs_f64(recorder.fps.recip()),
            // A little under the period, so that a real vsync sets the pace.
            None if vsync || self.session.player.is_paused() => self.refresh.mul_f32(0.9),
            None => Duration::ZERO,
        });
        if !self.is_seen() {
            self.session.player.interrupt();
            self.session.update(None)?;
            self.schedule.draw_in(MINIMISED_POLL);
            return Ok(());
        }
        let (commands, mut delay) = self.lay_out();
        let (mut again, mut pointer) = (!commands.is_empty(), Pointer::default());
        for command in commands {
            match command {
                Command::Quit => (self.done, self.has_quit) = (true, true),
                Command::ToggleFullscreen => {
                    let window = &self.screen.window;
                    window.set_fullscreen(
                        window.fullscreen().is_none().then_some(Fullscreen::Borderless(None)),
                    );
                }
                Command::ToggleTour if self.tour.is_some() => self.tour = None,
                // Its kernels would lower the score.
                Command::ToggleTour if self.session.benchmark.is_running() => {}
                Command::ToggleTour => self.tour = Some(self.session.open_tour(&self.screen.gl)),
                Command::Tour(it) => self.tour.iter_mut().for_each(|tour| tour.handle(it.clone())),
                command => self.session.handle(command, &mut pointer),
            }
        }
        self.follow_preferences();
        again |= self.session.update(self.tour.is_none().then_some(pointer))?;
        if let Some(tour) = &mut self.tour {
            self.session.player.interrupt();
            let scale = self.session.overlay.preferences.render_scale;
            again |= tour.update(scaled(self.screen.size(), scale));
        }

        if vsync && self.launch.frames.is_none() {
            // Wayland then holds the next frame back for as long as the window cannot be seen.
            self.screen.window.pre_present_notify();
        }
        let of_tour = self.tour.as_ref().and_then(Tour::display);
        let display = of_tour.unwrap_or_else(|| self.session.player.display.clone());
        self.screen.present(&mut display.borrow_mut())?;
        self.session.shown(self.screen.overlay_ms());

        self.done |= self.launch.frames.is_some_and(|it| self.session.player.meter.frames >= it);
        // While the benchmark runs, a frame is drawn only for input or for its progress.
        if !self.session.benchmark.is_running() {
            if self.session.is_waiting() || self.session.has_jobs() {
                delay = delay.min(WORTH_SHOWING);
            }
            let is_idle = self.tour.is_some() || self.session.player.is_idle();
            again |= !is_idle && !self.session.is_waiting();
        }
        self.schedule.draw_in(if again { Duration::ZERO } else { delay });
        Ok(())
    }

    fn is_seen(&mut self) -> bool {
        let has_size = self.screen.fit();
        let window = &self.screen.window;
        let minimised = || !window.has_focus() && window.is_minimized() == Some(true);
        self.launch.frames.is_some() || has_size && !self.occluded && !minimised()
    }

    /// Gives the user's commands, and how long the overlay can do without a frame.
    fn lay_out(&mut self) -> (Vec<Command>, Duration) {
        let (job, is_edited) = (self.session.job_state(), self.session.is_edited());
        let (auto_scale, benchmark) = (self.session.auto_scale(), self.session.benchmark.dialog());
        let Session { player, overlay, document, machine, columns, .. } = &mut self.session;
        let state = State {
            scene: &player.scene,
            name: &document.name,
            is_edited,
            machine,
            plots: &player.meter.plots,
            energy: player.conserves_energy().then_some(&player.energy.drift),
            gauges: &player.gauges.plots,
            facts: &player.facts,
            steps: player.steps,
            time: player.time,
            pace: if self.launch.frames.is_some() { 1.0 } else { player.meter.pace() },
            paused: player.is_paused(),
            fullscreen: self.screen.window.fullscreen().is_some(),
            recording: player.recorder.as_ref().map(|recorder| recorder.seconds()),
            captions: &player.captions,
            data: &player.data,
            selection: player.inspector.selection.as_ref(),
            empty_view: player.inspector.empty_view.map(|reason| reason.to_string()),
            timeline: player.timeline.state(player.playhead(), player.is_camera_free),
            columns,
            passes: player.meter.passes.clone(),
            job,
            auto_scale,
            benchmark,
        };
        let tour = self.tour.as_ref().map(Tour::state);
        let title = match &tour {
            Some(tour) => format!("{} - Sparkfield", tour.title()),
            None => title(&state, player.timeline.frame_number()),
        };
        if title != self.title {
            self.screen.window.set_title(&title);
            self.title = title;
        }
        let mut commands = Vec::new();
        let delay = self.screen.lay_out(|ui| match &tour {
            Some(tour) => commands.extend(overlay.show_tour(ui, &state, tour)),
            None => commands.extend(overlay.show(ui, &state)),
        });
        (commands, delay)
    }

    /// Brings the context and the engine in line with the overlay and the window's size.
    fn follow_preferences(&mut self) {
        let Preferences { vsync, render_scale, .. } = self.session.overlay.preferences;
        if self.vsync.replace(vsync) != Some(vsync) {
            self.screen.set_vsync(vsync);
        }
        self.session.set_render_size(scaled(self.screen.size(), render_scale));
    }

    /// What came from the command line is for this run only.
    fn remember_window(&mut self) {
        let (window, settings): (_, &mut Settings) =
            (&self.screen.window, &mut self.session.store.settings);
        let vsync = if self.launch.vsync {
            self.session.overlay.preferences.vsync
        } else {
            settings.preferences.vsync
        };
        let chosen = self.session.overlay.preferences;
        let is_from_flag =
            !chosen.auto_scale && self.launch.render_scale == Some(chosen.render_scale);
        let Preferences { render_scale, auto_scale, .. } =
            if is_from_flag { settings.preferences } else { chosen };
        settings.preferences = Preferences { vsync, render_scale, auto_scale, ..chosen };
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

/// `frame` is that of a series.
fn title(state: &State, frame: Option<usize>) -> String {
    let scene = if state.scene.title.is_empty() { state.name } else { &state.scene.title };
    let scene: String = scene.chars().filter(|letter| !letter.is_control()).take(100).collect();
    let doing = match (state.paused, state.recording) {
        (true, _) => match frame {
            Some(frame) => format!(" (paused at frame {frame})"),
            None => format!(" (paused at step {})", state.steps),
        },
        (false, Some(_)) => " (recording)".into(),
        (false, None) => String::new(),
    };
    let unsaved = if state.is_edited { "*" } else { "" };
    format!("{unsaved}{scene}{doing} - Sparkfield")
}
