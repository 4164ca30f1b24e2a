//! Counting steps and simulated time, for a scene and for each of its layers.

use crate::physics::{Pointer, Step};
use crate::scene::Camera;
use crate::scene::schema::widen;
use std::time::Instant;

/// What is wanted of a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    /// How many of the scene's steps to take.
    pub steps: u32,
    /// The fraction of a step by which the frame is past the last one.
    pub between: f32,
    pub pointer: Pointer,
    /// Where to draw from, in place of where the scene and its tracks put the camera.
    pub camera: Option<Camera>,
    /// Steps that are not done by then are left. A later frame resumes one that is cut short.
    pub deadline: Option<Instant>,
    /// Draw only. Not even a step that is under way goes on.
    pub is_frozen: bool,
}

impl Frame {
    pub fn of_steps(steps: u32) -> Self {
        Self { steps, ..Self::default() }
    }

    pub(super) fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub steps: u64,
    /// The steps and time at which `dt` was set. Time is multiplied from there, never summed.
    since: (u64, f64),
    dt: f32,
    exact_dt: f64,
    /// A step that a solver is partway through.
    pub pending: Option<Step>,
    /// The state from before that step can still be read.
    pub has_snapshot: bool,
}

impl Clock {
    pub fn new(steps: u64, time: f64, dt: f32) -> Self {
        let exact_dt = widen(dt);
        // A resumed run then gets the very same times as an unbroken one.
        let since = if time == steps as f64 * exact_dt { (0, 0.0) } else { (steps, time) };
        Self { steps, since, dt, exact_dt, pending: None, has_snapshot: false }
    }

    /// The same moment, with steps of this length from now on.
    pub fn with_dt(self, dt: f32) -> Self {
        if dt == self.dt { self } else { Self::new(self.steps, self.time(), dt) }
    }

    pub fn time(&self) -> f64 {
        self.since.1 + self.elapsed(self.steps)
    }

    /// The time at a fraction of a step past the step number `step`, whichever step it is at now.
    pub fn time_at(&self, step: u64, between: f32) -> f64 {
        self.since.1 + self.elapsed(step) + f64::from(between) * self.exact_dt
    }

    fn elapsed(&self, steps: u64) -> f64 {
        (steps - self.since.0) as f64 * self.exact_dt
    }

    pub fn next(&self, pointer: Pointer) -> Step {
        Step { number: self.steps, time: self.time(), dt: self.dt, pointer }
    }

    /// How far this layer is behind the scene's step number `step`, in its own steps.
    fn lag(&self, scene: &Self, step: u64) -> f64 {
        if (self.since, self.dt) == (scene.since, scene.dt) {
            return step.wrapping_sub(self.steps) as i64 as f64;
        }
        (scene.since.1 - self.since.1 + (scene.elapsed(step) - self.elapsed(self.steps)))
            / self.exact_dt
    }

    /// The steps that this layer must take to end no later than the scene's step number `step`.
    /// It is below 0 if the layer is past that.
    pub fn steps_due(&self, scene: &Self, step: u64) -> i64 {
        // The allowance keeps three thirds from falling short of a whole step.
        (self.lag(scene, step) + 1e-4).floor() as i64
    }

    /// The fraction of this layer's step by which a frame is past it, if the frame is `between`
    /// the scene's step number `step` and the next.
    pub fn between(&self, scene: &Self, step: u64, between: f32) -> f32 {
        let lag = self.lag(scene, step) - self.steps_due(scene, step) as f64;
        (lag as f32 + between * (scene.dt / self.dt)).clamp(0.0, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layer_with_a_longer_step_takes_each_one_when_it_is_due() {
        for start in [0.0, 1e9] {
            let (scene, mut layer) = (Clock::new(0, start, 0.01), Clock::new(0, start, 0.03));
            for step in 0..3000 {
                layer.steps += layer.steps_due(&scene, step) as u64;
                assert_eq!(layer.steps, step / 3);
                let between = layer.between(&scene, step, 0.5);
                assert!((between - ((step % 3) as f32 + 0.5) / 3.0).abs() < 1e-4, "{between}");
            }
        }
    }

    #[test]
    fn a_layer_with_the_scenes_step_follows_it_exactly_however_late() {
        let clock = Clock::new(1 << 60, 1e30, 1e-9);
        assert_eq!(clock.steps_due(&clock, (1 << 60) + 3), 3);
        assert_eq!(clock.between(&clock, (1 << 60) + 3, 0.25), 0.25);
    }
}
