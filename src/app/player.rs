//! Runs the engine in time: playing, paused, a step at a time, or into a recording.

use super::capture::Recorder;
use super::clock::Clock;
use super::energy::Energy;
use super::meter::Meter;
use crate::engine::{Engine, Frame};
use crate::scene::{Model, Scene};
use crate::step::Pointer;
use anyhow::Result;
use std::time::{Duration, Instant};

pub struct Player {
    pub engine: Engine,
    pub meter: Meter,
    pub energy: Energy,
    pub recorder: Option<Recorder>,
    /// The picture must be drawn again, even if no step is due.
    pub stale: bool,
    paused: bool,
    blown_up: bool,
    /// Each frame takes exactly one step.
    lockstep: bool,
    clock: Clock,
    /// When the last frame began, if the simulation has been running since.
    began: Option<Instant>,
    /// The frame under way, if the simulation ran in it: when its time counts from, and its steps.
    running: Option<(Instant, u32)>,
    /// When the last frame was shown, if the simulation has been running since.
    shown: Option<Instant>,
}

impl Player {
    pub fn new(engine: Engine, lockstep: bool) -> Self {
        let (meter, energy, clock, recorder, began, running, shown) = Default::default();
        let (stale, paused, blown_up) = (true, false, false);
        Self {
            engine,
            meter,
            energy,
            recorder,
            stale,
            paused,
            blown_up,
            lockstep,
            clock,
            began,
            running,
            shown,
        }
    }

    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// Whether there is nothing to do until the user asks.
    pub fn is_idle(&self) -> bool {
        self.paused && self.clock.due() == 0 && !self.stale
    }

    pub fn conserves_energy(&self) -> bool {
        self.engine.scene().model.kind() == "gravity"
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
        (self.clock, self.energy, self.stale) = (Clock::default(), Energy::default(), true);
        self.interrupt();
    }

    /// Says that the engine has a new scene, and plays it.
    pub fn opened(&mut self) {
        self.restart_measuring();
        (self.paused, self.blown_up) = (false, false);
    }

    pub fn reset(&mut self) -> Result<()> {
        self.engine.reset()?;
        self.paused &= !std::mem::take(&mut self.blown_up);
        self.clock.clear();
        self.energy.restart();
        self.stale = true;
        self.interrupt();
        Ok(())
    }

    /// An edit to a simulation that has blown up also starts it again.
    pub fn edit(&mut self, scene: Scene) -> Result<()> {
        let before = self.engine.scene().clone();
        self.engine.edit(scene)?;
        let scene = self.engine.scene();
        let physics = |scene: &Scene| -> (Model, f32) { (scene.model.clone(), scene.dt) };
        let (other_start, other_physics) =
            (!before.starts_like(scene), physics(&before) != physics(scene));
        if other_start {
            self.restart_measuring();
        } else if other_physics {
            self.energy.restart();
        }
        self.stale = true;
        if self.blown_up && (other_start || other_physics) { self.reset() } else { Ok(()) }
    }

    /// Stops after the engine has said that the simulation blew up.
    pub fn halt(&mut self) {
        self.set_paused(true);
        self.blown_up = true;
    }

    /// Takes the steps that are due, and has the engine draw.
    pub fn advance(&mut self, pointer: Pointer) -> Result<()> {
        let now = Instant::now();
        if !self.paused {
            self.wind(now);
        }
        if self.is_idle() {
            return Ok(());
        }
        self.stale = false;
        let steps = self.clock.due().min(self.clock.most_steps());
        let between = if steps == self.clock.due() { self.clock.between() } else { 0.0 };
        let deadline = now + Duration::from_secs_f64(self.clock.budget_ms() / 1000.0);
        let mut keep_going = || self.lockstep || Instant::now() < deadline;
        let finished = self.engine.frame(&Frame { steps, between, pointer }, &mut keep_going)?;
        self.clock.finished(finished);
        if pointer.is_active() && steps > 0 {
            self.energy.restart();
        }
        if !self.paused {
            self.running = Some((self.shown.unwrap_or(now), finished));
            if let Some(recorder) = self.recorder.as_mut().filter(|_| self.clock.due() == 0)
                && !recorder.push(self.engine.picture()?)
            {
                self.recorder = None;
            }
        }
        Ok(())
    }

    fn wind(&mut self, now: Instant) {
        let scene = self.engine.scene();
        let rate = f64::from(scene.speed) / f64::from(scene.step());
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
        let Some((since, steps)) = self.running.take() else { return };
        let now = *self.shown.insert(Instant::now());
        let frame_ms = 1000.0 * (now - since).as_secs_f64();
        let (parts, scene) = (self.engine.timings(), self.engine.scene());
        let played_ms =
            1000.0 * f64::from(steps) * f64::from(scene.step()) / f64::from(scene.speed);
        self.clock.measured(steps, parts.kernel.into(), frame_ms);
        self.meter.add(
            [parts.acquire, parts.kernel, parts.release, parts.draw, overlay_ms],
            frame_ms,
            played_ms,
        );
    }

    /// Adds to the plot of energy, if that is due and cheap.
    pub fn follow_energy(&mut self) -> Result<()> {
        let Some(step_ms) = self.clock.step_ms() else { return Ok(()) };
        let due = self.conserves_energy() && self.energy.is_due(self.engine.time(), step_ms);
        if due && !self.engine.simulation().is_mid_step() && !self.blown_up {
            self.measure_energy()
        } else {
            Ok(())
        }
    }

    pub fn measure_energy(&mut self) -> Result<()> {
        let start = Instant::now();
        let totals = self.engine.simulation().totals()?;
        let total = totals.kinetic_energy + totals.potential_energy.unwrap_or(0.0);
        self.energy.add(self.engine.time(), total, start.elapsed());
        Ok(())
    }
}
