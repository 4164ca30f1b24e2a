//! Runs the engine in time: playing, paused, a step at a time, or into a recording.
//!
//! A frame is a task that owns the engine until it ends. Meanwhile the window shows the frame
//! before it, and takes what it says about the simulation from here.

use super::captions::captions;
use super::capture::Recorder;
use super::clock::Clock;
use super::energy::Energy;
use super::gauges::{Gauges, Reading};
use super::inspector::Inspector;
use super::meter::Meter;
use super::timeline::{End, Timeline};
use super::wake::{Wake, Waker};
use crate::engine::{Engine, Frame, Run, Timings};
use crate::jobs::{Cancelled, Control, Task};
use crate::physics::{Facts, Pointer};
use crate::render::Display;
use crate::scene::schema::widen;
use crate::scene::{Camera, Scene};
use crate::ui::Captions;
use crate::ui::state::{LayerData, PassTime};
use anyhow::Result;
use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// How long the window waits for a frame before it answers input with the last one.
const PATIENCE: Duration = Duration::from_millis(50);

struct FrameTask {
    task: Task<(Box<Engine>, Inspector, Result<Option<Reading>>)>,
    control: Control,
    started: Instant,
    /// The simulation's time runs in this frame.
    is_playing: bool,
    /// It looks for a particle that was clicked.
    picks: bool,
    /// The user has clicked or deselected since it began.
    is_selection_stale: bool,
    /// The user has asked for a reset since it began, so its steps are no longer among those due.
    is_before_reset: bool,
}

pub struct Player {
    /// `None` while a frame has it.
    engine: Option<Box<Engine>>,
    task: Option<FrameTask>,
    pub display: Rc<RefCell<Display>>,
    /// The engine's scene, with the camera as the user has it now.
    pub scene: Scene,
    /// The scene of the last frame that was finished.
    pub drawn: Option<Scene>,
    pub steps: u64,
    pub time: f64,
    pub is_mid_step: bool,
    /// Saving the particles need not wait for a step.
    pub can_be_saved: bool,
    pub facts: Facts,
    pub meter: Meter,
    pub energy: Energy,
    pub gauges: Gauges,
    pub recorder: Option<Recorder>,
    pub captions: Captions,
    /// One for each layer.
    pub data: Vec<LayerData>,
    pub inspector: Inspector,
    pub timeline: Timeline,
    /// The picture must be drawn again, even if no step is due.
    pub stale: bool,
    /// The user has moved the camera off its tracks.
    pub is_camera_free: bool,
    /// The simulated time for which the tracks last placed the camera.
    camera_time: f64,
    paused: bool,
    blown_up: bool,
    /// Each frame takes exactly one step.
    lockstep: bool,
    clock: Clock,
    /// When the last frame began, if the simulation has been running since.
    began: Option<Instant>,
    /// A frame that has ended and is not shown yet: when its time counts from, its steps and parts.
    finished: Option<(Instant, u32, Timings)>,
    /// When the last frame was shown, if the simulation has been running since.
    shown: Option<Instant>,
    waker: Waker,
}

impl Player {
    pub fn new(engine: Engine, lockstep: bool, waker: Waker) -> Self {
        let mut player = Self {
            display: engine.display(),
            scene: engine.scene().clone(),
            drawn: None,
            captions: Captions::default(),
            data: Vec::new(),
            inspector: Inspector::default(),
            timeline: Timeline::default(),
            steps: engine.steps(),
            time: engine.time(),
            is_mid_step: false,
            can_be_saved: true,
            facts: engine.run().simulation.facts(None),
            engine: Some(Box::new(engine)),
            task: None,
            meter: Meter::default(),
            energy: Energy::default(),
            gauges: Gauges::default(),
            recorder: None,
            stale: true,
            is_camera_free: false,
            camera_time: 0.0,
            paused: false,
            blown_up: false,
            lockstep,
            clock: Clock::default(),
            began: None,
            finished: None,
            shown: None,
            waker,
        };
        player.read_data();
        player.read_clock();
        player
    }

    /// Copies from the engine what the overlay shows of the layers' data.
    fn read_data(&mut self) {
        let Some(engine) = &self.engine else { return };
        let overviews = engine.run().simulation.overviews();
        self.data = overviews.map(|(overview, origin)| LayerData { overview, origin }).collect();
        self.captions = captions(engine);
    }

    /// Selects the particle at a point of the picture, within a reach, or else none.
    pub fn select(&mut self, click: Option<(glam::Vec2, f32)>) {
        self.inspector = Inspector::default();
        (self.inspector.click, self.stale) = (click, true);
        self.task.iter_mut().for_each(|task| task.is_selection_stale = true);
    }

    /// Whether the frame that is under way looks for a particle that was clicked.
    pub fn is_picking(&self) -> bool {
        self.task.as_ref().is_some_and(|task| task.picks)
    }

    /// The time that is being sought, or else the current time.
    pub fn playhead(&self) -> f64 {
        let owed = if self.paused { self.clock.due() } else { 0 };
        self.timeline.goal.unwrap_or(self.time + f64::from(owed) * widen(self.scene.step()))
    }

    /// Pauses, and goes to a time.
    pub fn seek(&mut self, time: f64) {
        self.timeline.seek(time);
        self.set_paused(true);
        (self.stale, self.is_camera_free) = (true, false);
    }

    /// Moves the camera. If its tracks would put it elsewhere, it is free of them from now on.
    pub fn place_camera(&mut self, camera: Camera) {
        (self.scene.camera, self.stale) = (camera, true);
        self.is_camera_free = self.scene.camera_at(self.camera_time) != camera;
    }

    /// Goes a step forward or back, or a frame where a series plays.
    pub fn step(&mut self, by: isize) {
        // A frame shows the series as it is between two steps.
        let between = if self.timeline.goal.is_some() { 0.0 } else { self.clock.between() };
        let (time, dt) = (self.playhead(), widen(self.scene.step()));
        match self.timeline.frame_beside(time + f64::from(between) * dt, by) {
            Some(time) => self.seek(time),
            None if by < 0 && self.timeline.exists() => self.seek(time - dt),
            None if by < 0 => {}
            None => self.single_step(),
        }
    }

    pub fn toggle_pause(&mut self) {
        if self.paused && self.timeline.end(self.playhead()) == End::Stops {
            self.timeline.seek(f64::NEG_INFINITY);
        }
        self.is_camera_free &= !self.paused;
        self.set_paused(!self.paused);
    }

    /// Whether the time that was asked for can only be reached by starting again.
    pub fn must_restart(&self) -> bool {
        let is_past = |goal| goal < self.time - 0.5 * f64::from(self.scene.step());
        !self.timeline.can_jump && self.task.is_none() && self.timeline.goal.is_some_and(is_past)
    }

    /// Loops or stops at the end of the timeline, and sets out for any time that was asked for.
    fn follow_timeline(&mut self) {
        match self.timeline.end(self.time) {
            _ if self.paused || self.timeline.goal.is_some() => {}
            // A `--frames` run shows what `render` does.
            End::Loops if self.lockstep && self.timeline.frame_number().is_none() => {}
            End::Loops => self.timeline.seek(f64::NEG_INFINITY),
            End::Stops => self.set_paused(true),
            End::NotReached => {}
        }
        let must_wait = self.must_restart();
        let Some(goal) = self.timeline.goal.filter(|_| !must_wait) else { return };
        self.clock.clear();
        match &mut self.engine {
            Some(_) if !self.timeline.can_jump => {
                self.clock.owe(((goal - self.time) / widen(self.scene.step())).round().max(0.0));
            }
            Some(engine) if !self.is_mid_step => engine.simulation().jump_to(goal),
            _ => return,
        }
        (self.timeline.goal, self.stale) = (None, true);
        self.read_clock();
    }

    /// The engine, unless a frame has it.
    pub fn engine(&mut self) -> Option<&mut Engine> {
        let engine = self.engine.as_deref_mut()?;
        *engine.camera_mut() = self.scene.camera;
        Some(engine)
    }

    pub fn is_paused(&self) -> bool {
        self.paused
    }

    pub fn has_blown_up(&self) -> bool {
        self.blown_up
    }

    /// Whether there is nothing to do until the user asks.
    pub fn is_idle(&self) -> bool {
        self.paused && self.clock.due() == 0 && !self.stale && self.timeline.goal.is_none()
    }

    /// How long the frame that is under way has taken, and how much of it is done.
    pub fn drawing(&self) -> Option<(Duration, Option<f32>)> {
        self.task.as_ref().map(|task| (task.started.elapsed(), task.control.fraction()))
    }

    /// Asks the frame that is under way to stop as soon as it can.
    pub fn abandon_frame(&self) {
        self.task.iter().for_each(|task| task.control.cancel());
    }

    pub fn conserves_energy(&self) -> bool {
        self.scene.layers.iter().any(|layer| layer.model.settings().conserves_energy())
    }

    pub fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
        self.clock.finished(u32::MAX);
        self.interrupt();
    }

    fn single_step(&mut self) {
        if !self.paused || self.clock.due() == 0 {
            self.set_paused(true);
            self.clock.clear();
        }
        self.clock.owe(1.0);
    }

    /// Says that time has passed which belongs to no frame.
    pub fn interrupt(&mut self) {
        (self.began, self.shown) = (None, None);
    }

    /// Says that the engine has other work now, so that what was measured no longer holds.
    pub fn restart_measuring(&mut self) {
        self.meter.restart();
        (self.clock, self.energy) = (Clock::default(), Energy::default());
        self.interrupt();
    }

    /// Switches to a changed run, and keeps the camera. No frame may be under way.
    pub fn adopt(&mut self, run: Run) {
        let Some(engine) = &mut self.engine else { return };
        engine.adopt(run);
        let before = std::mem::replace(&mut self.scene, engine.scene().clone());
        (self.scene.camera, self.stale) = (before.camera, true);
        self.read_data();
        self.read_clock();
        self.inspector.read_again();
        if !before.starts_like(&self.scene) {
            self.select(None);
            self.restart_measuring();
        } else if !before.moves_like(&self.scene) {
            self.energy.restart();
        }
    }

    /// Plays a new scene.
    pub fn open(&mut self, run: Run) {
        self.scene.camera = run.simulation.scene().camera;
        (self.timeline, self.is_camera_free) = (Timeline::default(), false);
        self.gauges = Gauges::default();
        self.adopt(run);
        self.select(None);
        self.restart_measuring();
        (self.paused, self.blown_up, self.drawn) = (false, false, None);
    }

    /// Runs the same scene from its start.
    pub fn reset(&mut self, run: Run) {
        self.adopt(run);
        self.paused &= !std::mem::take(&mut self.blown_up);
        // Single steps that were asked for meanwhile count from the new start.
        let asked = if self.paused { self.clock.due() } else { 0 };
        self.clock.clear();
        self.clock.owe(asked.into());
        self.energy.restart();
        self.interrupt();
    }

    /// Drops the steps that are due, since the scene is about to start again.
    pub fn forget_steps(&mut self) {
        self.clock.clear();
        self.task.iter_mut().for_each(|task| task.is_before_reset = true);
    }

    /// Stops after the engine has said that the simulation blew up.
    pub fn halt(&mut self) {
        self.set_paused(true);
        self.blown_up = true;
    }

    /// Copies from the engine what the overlay shows of the simulation.
    pub fn read_clock(&mut self) {
        if let Some(engine) = &self.engine {
            (self.steps, self.time) = (engine.steps(), engine.time());
            self.is_mid_step = engine.run().simulation.is_mid_step();
            self.can_be_saved = engine.run().simulation.can_be_saved();
            self.facts = engine.run().simulation.facts(None);
            self.timeline.read(&engine.run().simulation);
            self.gauges.follow(&engine.scene().gauges, self.time);
        }
    }

    /// Starts a frame with the steps that are due, or if `is_frozen`, with none.
    pub fn advance(&mut self, pointer: Pointer, mut is_frozen: bool) -> Result<()> {
        match self.recorder.as_mut().map(Recorder::is_ready) {
            Some(None) => self.recorder = None,
            Some(Some(is_ready)) => is_frozen |= !is_ready,
            None => {}
        }
        if self.task.is_some() {
            return Ok(());
        } else if !is_frozen {
            self.follow_timeline();
        }
        // A click is answered in the picture that was clicked, unless a step has to end first.
        let (reads, has_click) = (!is_frozen, self.inspector.click.is_some());
        let picks = reads && has_click && !self.is_mid_step;
        self.stale |= reads && has_click;
        is_frozen |= picks || self.must_restart();
        let (now, is_playing) = (Instant::now(), !self.paused && !is_frozen);
        if is_playing {
            self.advance_clock(now);
        } else if !self.stale && (is_frozen || self.clock.due() == 0) {
            return Ok(());
        }
        let steps = if is_frozen { 0 } else { self.clock.due().min(self.most_steps()) };
        let between = if steps == self.clock.due() { self.clock.between() } else { 0.0 };
        let budget = Duration::from_secs_f64(self.clock.budget_ms() / 1000.0);
        // While the simulation catches up with the playhead, the camera is there already.
        let ahead = if self.paused { self.clock.due() } else { steps };
        let past = if self.paused { self.clock.between() } else { between };
        let due = self.time + (f64::from(ahead) + f64::from(past)) * widen(self.scene.step());
        self.camera_time = self.timeline.goal.unwrap_or(due);
        if !self.is_camera_free {
            self.scene.camera = self.scene.camera_at(self.camera_time);
        }
        let frame = Frame {
            camera: Some(self.scene.camera),
            steps,
            between,
            pointer,
            deadline: (!self.lockstep).then(|| now + budget),
            is_frozen,
        };
        if pointer.is_active() && steps > 0 {
            self.energy.restart();
        }
        let Some(mut engine) = self.engine.take() else { return Ok(()) };
        (*engine.camera_mut(), self.stale) = (self.scene.camera, false);
        let (control, waker) = (Control::default(), self.waker.clone());
        let (own_control, mut inspector, is_paused) =
            (control.clone(), self.inspector.clone(), self.paused);
        let reads_gauges = reads && self.gauges.is_due();
        // A `--frames` run is timed, and nobody watches it.
        let looks = reads && !self.lockstep;
        let draw = async move {
            let mut outcome = engine.draw_frame(&frame, &own_control).await;
            if reads && outcome.is_ok() && (picks || !has_click) {
                outcome = inspector.update(&engine, &frame, is_paused, &own_control).await;
            }
            if looks && outcome.is_ok() {
                outcome = inspector.look_at_view(&engine, is_paused).await;
            }
            let outcome = match outcome {
                Ok(()) if reads_gauges => Reading::of(&engine.run().simulation).await,
                outcome => outcome.map(|()| None),
            };
            (engine, inspector, outcome)
        };
        let task = Task::new(draw, move || waker(Wake::Frame));
        self.task = Some(FrameTask {
            task,
            control,
            started: now,
            is_playing,
            picks,
            is_selection_stale: false,
            is_before_reset: false,
        });
        self.resume().map(drop)
    }

    /// Goes on with the frame that is under way for a while, and says whether there was one.
    pub fn resume(&mut self) -> Result<bool> {
        let Some(mut frame) = self.task.take() else { return Ok(false) };
        let Some((mut engine, inspector, outcome)) =
            frame.task.run_until(Instant::now() + PATIENCE)
        else {
            self.task = Some(frame);
            return Ok(true);
        };
        let (steps, timings) = ((engine.steps() - self.steps) as u32, engine.timings());
        self.meter
            .add_passes(engine.take_passes().into_iter().map(|(name, ms)| PassTime { name, ms }));
        if !frame.is_selection_stale {
            self.inspector = inspector;
        }
        for (own, running) in self.scene.layers.iter_mut().zip(&engine.scene().layers) {
            own.take_counts_of(running);
        }
        self.engine = Some(engine);
        if self.timeline.exists() {
            self.read_data();
        }
        self.read_clock();
        if !frame.is_before_reset {
            self.clock.finished(steps);
        }
        match outcome {
            Err(error) if error.is::<Cancelled>() => return Ok(true),
            outcome => outcome?.into_iter().for_each(|reading| self.gauges.add(reading)),
        }
        self.drawn = self.engine.as_ref().map(|engine| engine.scene().clone());
        if frame.is_playing {
            self.finished = Some((self.shown.unwrap_or(frame.started), steps, timings));
            let picture =
                (self.recorder.is_some() && self.clock.due() == 0).then(|| self.picture());
            if let Some((recorder, picture)) = self.recorder.as_mut().zip(picture) {
                recorder.push(picture?);
            }
        }
        Ok(true)
    }

    /// The last finished frame, with its legends, axes and scale bar.
    pub fn picture(&self) -> Result<image::RgbaImage> {
        let mut picture = self.display.borrow_mut().picture()?;
        self.captions.draw(&mut picture, self.drawn.as_ref().unwrap_or(&self.scene));
        Ok(picture)
    }

    /// The most steps to ask of one frame.
    fn most_steps(&self) -> u32 {
        let in_turn = !self.paused && self.recorder.is_none();
        let of_series =
            if in_turn { self.timeline.most_steps(self.scene.step()) } else { u32::MAX };
        self.clock.most_steps().min(of_series)
    }

    fn speed(&self) -> f64 {
        self.scene.at(self.time).speed.into()
    }

    fn advance_clock(&mut self, now: Instant) {
        let rate = self.speed() / f64::from(self.scene.step());
        let elapsed = self.began.replace(now).map_or(0.0, |then| (now - then).as_secs_f64());
        match &self.recorder {
            _ if self.lockstep => self.clock.owe(1.0),
            // A recording has a clock of its own, so that it plays evenly whatever the window did.
            Some(recorder) if self.clock.due() == 0 => self.clock.owe(rate / recorder.fps),
            Some(_) => {}
            None => {
                self.clock.run(elapsed, rate);
                self.clock.finished(self.clock.due().saturating_sub(self.most_steps()));
            }
        }
    }

    /// Takes the timings of a frame that has been shown. If the simulation ran in it, this gives
    /// the milliseconds of the frame and of its kernels.
    pub fn shown(&mut self, overlay_ms: f32) -> Option<(f64, f64)> {
        let (since, steps, parts) = self.finished.take()?;
        let now = Instant::now();
        self.shown = (!self.paused).then_some(now);
        let frame_ms = 1000.0 * (now - since).as_secs_f64();
        let played_ms = 1000.0 * f64::from(steps) * f64::from(self.scene.step()) / self.speed();
        self.clock.measured(steps, parts.steps.into(), frame_ms);
        let parts_ms = [parts.acquire, parts.kernel, parts.release, parts.draw, overlay_ms];
        self.meter.add(parts_ms, frame_ms, played_ms);
        Some((frame_ms, parts.kernel.into()))
    }

    /// Whether to add to the plot of energy, which is done when it is due and cheap.
    pub fn is_energy_due(&mut self) -> bool {
        let Some(step_ms) = self.clock.step_ms() else { return false };
        let is_due = self.conserves_energy() && self.energy.is_due(self.time, step_ms);
        is_due && !self.is_mid_step && !self.blown_up
    }
}
