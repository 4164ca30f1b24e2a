//! The device's time for each kernel, read from the launches' events without waiting for them.

use ocl::Event;
use std::collections::VecDeque;
use std::time::Duration;

/// The most launches whose events are kept. If the host runs even half as far ahead of the device
/// as this, the oldest launches may go uncounted.
const MOST_PENDING: usize = 4096;

/// Sums the time of launches by name.
#[derive(Default)]
pub struct PassTimer {
    /// In order of first launch. The time is `None` until a launch has finished.
    passes: Vec<(String, Option<Duration>)>,
    /// The launches that are not yet counted, each with its place in `passes`.
    pending: VecDeque<(usize, Event)>,
}

impl PassTimer {
    pub fn add(&mut self, name: &str, event: Event) {
        if self.pending.len() >= MOST_PENDING {
            self.count_finished();
            self.pending.drain(..self.pending.len().saturating_sub(MOST_PENDING / 2));
        }
        let pass = self.passes.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.passes.push((name.into(), None));
            self.passes.len() - 1
        });
        self.pending.push_back((pass, event));
    }

    /// The times of the launches that have finished. The others are left for the next call.
    pub fn take(&mut self) -> Vec<(String, Duration)> {
        self.count_finished();
        let Self { passes, pending } = std::mem::take(self);
        for (pass, event) in pending {
            self.add(&passes[pass].0, event);
        }
        passes.into_iter().filter_map(|(name, time)| Some((name, time?))).collect()
    }

    fn count_finished(&mut self) {
        self.pending.retain(|(pass, event)| {
            if !event.is_complete().unwrap_or(true) {
                return true;
            }
            // A driver with no timer never gives one.
            let Some(time) = ocl_share::event_time(event) else { return false };
            *self.passes[*pass].1.get_or_insert_default() +=
                Duration::from_nanos(time.end - time.start);
            false
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Gpu;
    use ocl_share::{Arg, Compute};

    fn names(passes: &[(String, Duration)]) -> Vec<&str> {
        passes.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// Launches the named kernels in turn, and returns the sum of each launch's own time.
    fn launch(gpu: &Gpu, kernels: &[&str]) -> Duration {
        let text = "kernel void up(global int *value) { ++*value; }
                    kernel void down(global int *value) { --*value; }";
        let program = gpu.program_with(&[], &[], text).unwrap();
        let value = gpu.upload(&[0]).unwrap();
        let time = |name: &&str| {
            gpu.run_groups(&program.kernel(name).unwrap(), 1, 1, &[Arg::buffer(&value)]).unwrap();
            gpu.finish().unwrap();
            gpu.take_launches().unwrap().duration().unwrap()
        };
        kernels.iter().map(time).sum()
    }

    #[test]
    fn launches_are_summed_by_name_only_while_the_timer_is_on() {
        let gpu = Gpu::for_tests();
        launch(&gpu, &["down"]);
        assert_eq!(gpu.take_passes(), []);

        gpu.time_passes(true);
        let first_up = launch(&gpu, &["up"]);
        gpu.time_passes(true);
        let down = launch(&gpu.clone(), &["down"]);
        let up = first_up + launch(&gpu, &["up", "up"]);
        assert_eq!(gpu.take_passes(), [("up".into(), up), ("down".into(), down)]);
        assert_eq!(gpu.take_passes(), []);
        launch(&gpu, &["down", "up"]);
        assert_eq!(names(&gpu.take_passes()), ["down", "up"]);

        launch(&gpu, &["up"]);
        gpu.time_passes(false);
        assert_eq!(gpu.take_passes(), []);
    }

    #[test]
    fn unfinished_launches_are_kept_for_later_within_a_bound() {
        let compute = Compute::new(Gpu::for_tests().device()).unwrap();
        let unfinished = Event::user(compute.context()).unwrap();
        let mut finished = Event::empty();
        let buffer = compute.buffer::<u32>(1 << 16).unwrap();
        buffer.cmd().fill(1, None).enew(&mut finished).enq().unwrap();
        compute.finish().unwrap();
        let time = ocl_share::event_time(&finished).unwrap();

        let (mut timer, launches) = (PassTimer::default(), 3 * MOST_PENDING as u32);
        for _ in 0..launches {
            timer.add("unfinished", unfinished.clone());
            timer.add("finished", finished.clone());
            assert!(timer.pending.len() <= MOST_PENDING);
        }
        let total = Duration::from_nanos(time.end - time.start) * launches;
        assert_eq!(timer.take(), [("finished".into(), total)]);
        assert!(timer.pending.len() >= MOST_PENDING / 2);
        assert!(timer.pending.iter().all(|(pass, _)| timer.passes[*pass].0 == "unfinished"));
        unfinished.set_complete().unwrap();
    }
}
