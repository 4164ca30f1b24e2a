//! Turns the time that has passed into whole, fixed steps.

/// The longest stall that the clock catches up on, in seconds. Time beyond that is dropped.
const LONGEST_GAP: f64 = 0.25;

/// The milliseconds that a frame's steps may always take: what is left at 60 frames a second.
const LEAST_BUDGET: f64 = 13.0;
/// When drawing alone is slow, the steps may take as long again, up to this.
const MOST_BUDGET: f64 = 100.0;
/// The most steps in a frame, however cheap they seem.
const MOST_STEPS: u32 = 1000;

#[derive(Debug, Default)]
pub struct Clock {
    /// Steps that are due and not finished.
    due: u32,
    /// How far the time has run past them, in steps.
    between: f64,
    /// Running means of a frame's time for its steps, its other time and its steps.
    kernel_ms: f64,
    other_ms: f64,
    steps: f64,
}

impl Clock {
    pub fn due(&self) -> u32 {
        self.due
    }

    pub fn between(&self) -> f32 {
        self.between as f32
    }

    /// Lets real time pass. Steps that would not fit in a frame are dropped, which slows the
    /// simulation and not the window.
    pub fn run(&mut self, seconds: f64, steps_per_second: f64) {
        self.owe(seconds.min(LONGEST_GAP) * steps_per_second);
        if self.due > self.most_steps() {
            (self.due, self.between) = (self.most_steps(), 0.0);
        }
    }

    /// Adds steps that must all be taken, however long they take.
    pub fn owe(&mut self, steps: f64) {
        // The nudge keeps three thirds from falling short of a whole step.
        let total = self.between + steps;
        let whole = (total + 1e-9).floor();
        self.due = self.due.saturating_add(whole as u32);
        self.between = (total - whole).max(0.0);
    }

    /// Forgets what is due, and stands exactly on a step.
    pub fn clear(&mut self) {
        (self.due, self.between) = (0, 0.0);
    }

    /// The most steps to ask of one frame. A device queues them without waiting, so their
    /// number has to come from what earlier ones cost.
    pub fn most_steps(&self) -> u32 {
        match self.step_ms() {
            Some(cost) => ((self.budget_ms() / cost) as u32).clamp(1, MOST_STEPS),
            None => 1,
        }
    }

    pub fn budget_ms(&self) -> f64 {
        self.other_ms.clamp(LEAST_BUDGET, MOST_BUDGET)
    }

    /// What a step costs, once one has been timed.
    pub fn step_ms(&self) -> Option<f64> {
        (self.steps > 0.0 && self.kernel_ms > 0.0).then(|| self.kernel_ms / self.steps)
    }

    pub fn finished(&mut self, steps: u32) {
        self.due = self.due.saturating_sub(steps);
    }

    /// Learns from a frame that ran. `kernel_ms` leaves out the kernels that only draw.
    pub fn measured(&mut self, steps: u32, kernel_ms: f64, frame_ms: f64) {
        let blend = |mean: &mut f64, sample: f64| *mean += 0.2 * (sample - *mean);
        blend(&mut self.kernel_ms, kernel_ms);
        blend(&mut self.other_ms, frame_ms - kernel_ms);
        blend(&mut self.steps, steps.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs 100 steps a second for ten seconds, on a device that times its work a frame late.
    /// Gives the steps taken and the longest frame in milliseconds.
    fn play(draw_ms: f64, step_ms: f64) -> (u32, f64) {
        let (mut clock, mut now, mut frame_ms, mut late_ms) = (Clock::default(), 0.0, 0.0, 0.0);
        let (mut total, mut longest) = (0, 0.0_f64);
        while now < 10_000.0 {
            clock.run(frame_ms / 1000.0, 100.0);
            assert!((0.0..1.0).contains(&clock.between()));
            let steps = clock.due();
            let kernel_ms = f64::from(steps) * step_ms;
            frame_ms = draw_ms + kernel_ms;
            clock.finished(steps);
            clock.measured(steps, std::mem::replace(&mut late_ms, kernel_ms), frame_ms);
            (now, total, longest) = (now + frame_ms, total + steps, longest.max(frame_ms));
        }
        (total, longest)
    }

    #[test]
    fn the_speed_is_the_same_at_any_frame_rate() {
        for fps in [10.0, 30.0, 60.0, 144.0, 240.0, 2000.0] {
            let (steps, _) = play(1000.0 / fps, 0.01);
            assert!((965..=1000).contains(&steps), "{steps} steps at {fps} fps");
        }
    }

    #[test]
    fn slow_steps_slow_the_simulation_and_not_the_frames() {
        for step_ms in [11.0, 20.0, 60.0] {
            let (steps, longest) = play(2.0, step_ms);
            assert!(longest <= 2.0 + step_ms.max(2.0 * LEAST_BUDGET), "{longest} ms at {step_ms}");
            assert!(f64::from(steps) * step_ms > 8_000.0, "only {steps} steps of {step_ms} ms");
        }
    }

    #[test]
    fn a_stall_is_not_caught_up_with() {
        let mut clock = Clock::default();
        clock.measured(1, 0.01, 16.0);
        clock.run(3600.0, 100.0);
        assert_eq!(clock.due(), 25);
    }

    #[test]
    fn an_unfinished_step_stays_due() {
        let mut clock = Clock::default();
        clock.run(0.011, 100.0);
        clock.finished(0);
        clock.run(0.0, 100.0);
        assert_eq!(clock.due(), 1);
    }

    #[test]
    fn a_recording_owes_every_step() {
        let mut clock = Clock::default();
        (0..60).for_each(|_| clock.owe(100.0 / 60.0));
        assert_eq!(clock.due(), 100);
    }

    #[test]
    fn absurd_rates_are_bounded() {
        let mut clock = Clock::default();
        clock.measured(1, 1e-9, 1.0);
        clock.run(0.1, 1e36);
        assert_eq!((clock.due(), clock.between()), (MOST_STEPS, 0.0));
    }
}
