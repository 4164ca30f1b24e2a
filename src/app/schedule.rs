//! When the window draws next.

use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Schedule {
    /// With none, the window sleeps until something happens.
    next: Option<Instant>,
    /// No frame comes before this, which bounds the rate where a driver ignores vsync.
    earliest: Option<Instant>,
}

impl Schedule {
    pub fn next(&self) -> Option<Instant> {
        self.next
    }

    /// Asks for a frame within this time, as far as the rate allows.
    pub fn draw_in(&mut self, delay: Duration) {
        if let Some(at) = Instant::now().checked_add(delay) {
            let at = at.max(self.earliest.unwrap_or(at));
            self.next = Some(self.next.map_or(at, |next| next.min(at)));
        }
    }

    /// Says, once, that the time for a frame has come.
    pub fn take_due(&mut self, now: Instant) -> bool {
        self.next.take_if(|at| *at <= now).is_some()
    }

    /// Starts a frame that lasts at least this long.
    pub fn begin(&mut self, shortest: Duration) {
        (self.next, self.earliest) = (None, Some(Instant::now() + shortest));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_come_only_when_asked_for_and_no_faster_than_allowed() {
        let (mut schedule, hour) = (Schedule::default(), Duration::from_secs(3600));
        schedule.begin(hour);
        schedule.draw_in(Duration::MAX);
        assert_eq!(schedule.next(), None);
        schedule.draw_in(Duration::ZERO);
        schedule.draw_in(5 * hour);
        let now = Instant::now();
        assert_eq!(
            [now, now + hour, now + hour].map(|at| schedule.take_due(at)),
            [false, true, false]
        );
    }
}
