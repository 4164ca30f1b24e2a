//! Runs the engine in time: playing, paused, a step at a time, or into a recording.
//!
//! A frame is a task that owns the engine until it ends. Meanwhile the window shows the frame
//! before it, and takes what it says about the simulation from here.

use super::capture::Recorder;
use super::clock::Clock;
use super::energy::Energy;
use super::legend::legend;
use super::meter::Meter;
use super::wake::{Wake, Waker};
use crate::engine::{Engine, Frame, Run, Timings};
use crate::jobs::{Cancelled, Control, Task};
use crate::physics::{Facts, Pointer};
use crate::render::Display;
use crate::scene::Scene;
use crate::ui::state::PassTime;
use crate::ui::{Legend, draw_legends};
use anyhow::Result;
use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// How long the window waits for a frame before it answers input with the last one.
const PATIENCE: Duration = Duration::from_millis(50);

struct FrameTask {
    task: Task<(Box<Engine>, Result<()>)>,
    control: Control,
    started: Instant,
    /// The simulation's time runs in this frame.
    is_playing: bool,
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
    pub recorder: Option<Recorder>,
    pub legends: Vec<Legend>,
    /// The picture must be drawn again, even if no step is due.
    pub stale: bool,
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
        Self {
            display: engine.display(),
            scene: engine.scene().clone(),
            drawn: None,
            legends: engine.color_scales().iter().map(legend).collect(),
            steps: engine.steps(),
            time: engine.time(),
            is_mid_step: false,
            can_be_saved: true,
            facts: engine.run().simulation.facts(None),
            engine: Some(Box::new(engine)),
            task: None,
            meter: Meter::default(),
            energy: Energy::default(),
            recorder: None,
            stale: true,
            paused: false,
            blown_up: false,
            lockstep,
            clock: Clock::default(),
            began: None,
            finished: None,
            shown: None,
            waker,
        }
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
        self.paused && self.clock.due() == 0 && !self.stale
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

    pub fn single_step(&mut self) {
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

    /// Runs a change from now on, with the camera where it is. No frame may be under way.
    pub fn adopt(&mut self, run: Run) {
        let Some(engine) = &mut self.engine else { return };
        engine.adopt(run);
        self.legends = engine.color_scales().iter().map(legend).collect();
        let before = std::mem::replace(&mut self.scene, engine.scene().clone());
        (self.scene.camera, self.stale) = (before.camera, true);
        self.read_clock();
        if !before.starts_like(&self.scene) {
            self.restart_measuring();
        } else if !before.moves_like(&self.scene) {
            self.energy.restart();
        }
    }

    /// Plays a new scene.
    pub fn open(&mut self, run: Run) {
        self.scene.camera = run.simulation.scene().camera;
        self.adopt(run);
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
        }
    }

    /// Starts a frame with the steps that are due, or if `is_frozen`, with none.
    pub fn advance(&mut self, pointer: Pointer, mut is_frozen: bool) -> Result<()> {
        match self.recorder.as_mut().map(Recorder::is_ready) {
            Some(None) => self.recorder = None,
            Some(Some(is_ready)) => is_frozen |= !is_ready,
            None => {}
        }
        let (now, is_playing) = (Instant::now(), !self.paused && !is_frozen);
        if self.task.is_some() {
            return Ok(());
        } else if is_playing {
            self.wind(now);
        } else if !self.stale && (is_frozen || self.clock.due() == 0) {
            return Ok(());
        }
        let steps = if is_frozen { 0 } else { self.clock.due().min(self.clock.most_steps()) };
        let between = if steps == self.clock.due() { self.clock.between() } else { 0.0 };
        let budget = Duration::from_secs_f64(self.clock.budget_ms() / 1000.0);
        let frame = Frame {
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
        let own_control = control.clone();
        let draw = async move {
            let outcome = engine.draw_frame(&frame, &own_control).await;
            (engine, outcome)
        };
        let task = Task::new(draw, move || waker(Wake::Frame));
        self.task = Some(FrameTask { task, control, started: now, is_playing });
        self.resume().map(drop)
    }

    /// Goes on with the frame that is under way for a while, and says whether there was one.
    pub fn resume(&mut self) -> Result<bool> {
        let Some(mut frame) = self.task.take() else { return Ok(false) };
        let Some((mut engine, outcome)) = frame.task.run_until(Instant::now() + PATIENCE) else {
            self.task = Some(frame);
            return Ok(true);
        };
        let (steps, timings) = ((engine.steps() - self.steps) as u32, engine.timings());
        self.meter
            .add_passes(engine.take_passes().into_iter().map(|(name, ms)| PassTime { name, ms }));
        self.engine = Some(engine);
        self.read_clock();
        self.clock.finished(steps);
        match outcome {
            Err(error) if error.is::<Cancelled>() => return Ok(true),
            outcome => outcome?,
        }
        self.drawn = Some(self.scene.clone());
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

    /// The last finished frame, with its colour bars.
    pub fn picture(&self) -> Result<image::RgbaImage> {
        let mut picture = self.display.borrow_mut().picture()?;
        draw_legends(&mut picture, &self.legends);
        Ok(picture)
    }

    fn wind(&mut self, now: Instant) {
        let rate = f64::from(self.scene.speed) / f64::from(self.scene.step());
        let elapsed = self.began.replace(now).map_or(0.0, |then| (now - then).as_secs_f64());
        match &self.recorder {
            _ if self.lockstep => self.clock.owe(1.0),
            // A recording has a clock of its own, so that it plays evenly whatever the window did.
            Some(recorder) if self.clock.due() == 0 => self.clock.owe(rate / recorder.fps),
            Some(_) => {}
            None => self.clock.run(elapsed, rate),
        }
    }

    /// Takes the timings of a frame that has been shown.
    pub fn shown(&mut self, overlay_ms: f32) {
        let Some((since, steps, parts)) = self.finished.take() else { return };
        let now = Instant::now();
        self.shown = (!self.paused).then_some(now);
        let frame_ms = 1000.0 * (now - since).as_secs_f64();
        let played_ms =
            1000.0 * f64::from(steps) * f64::from(self.scene.step()) / f64::from(self.scene.speed);
        self.clock.measured(steps, parts.kernel.into(), frame_ms);
        let parts = [parts.acquire, parts.kernel, parts.release, parts.draw, overlay_ms];
        self.meter.add(parts, frame_ms, played_ms);
    }

    /// Whether to add to the plot of energy, which is done when it is due and cheap.
    pub fn is_energy_due(&mut self) -> bool {
        let Some(step_ms) = self.clock.step_ms() else { return false };
        let is_due = self.conserves_energy() && self.energy.is_due(self.time, step_ms);
        is_due && !self.is_mid_step && !self.blown_up
    }
}
