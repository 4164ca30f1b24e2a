//! The times that drivers give for commands, in nanoseconds.

use std::ops::Range;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use ocl::ffi;

use crate::{Compute, raw};

/// A tick of `mach_absolute_time` on Apple silicon lasts 125/3 nanoseconds.
const MACH_TICK: (u128, u128) = (125, 3);

/// Whether event times are in Mach ticks. macOS has one platform, so this holds for the process.
static COUNTS_TICKS: OnceLock<bool> = OnceLock::new();

/// When a command started and ended, in nanoseconds of the device's clock.
///
/// Never blocks: it is `None` until the command has completed, and if the driver cannot tell.
pub fn event_time(event: &ocl::Event) -> Option<Range<u64>> {
    span(event, ffi::CL_PROFILING_COMMAND_START)
}

/// How long a completed command took from being queued, which includes the commands before it.
pub(crate) fn time_in_queue(event: &ocl::Event) -> Option<Duration> {
    let time = span(event, ffi::CL_PROFILING_COMMAND_QUEUED)?;
    Some(Duration::from_nanos(time.end - time.start))
}

fn span(event: &ocl::Event, from: u32) -> Option<Range<u64>> {
    if !raw::is_complete(event).ok()? {
        return None;
    }
    let (times, per) = if COUNTS_TICKS.get() == Some(&true) { MACH_TICK } else { (1, 1) };
    let time = |name| reading(event, name).map(|time| (u128::from(time) * times / per) as u64);
    let start = time(from)?;
    // A driver with no timer reports zeros.
    let end = time(ffi::CL_PROFILING_COMMAND_END).filter(|&end| end > 0)?;
    Some(start..end.max(start))
}

fn reading(event: &ocl::Event, name: u32) -> Option<u64> {
    let event = raw::event_handle(event)?;
    // SAFETY: the event is alive, and `raw::value` passes room for `size` bytes.
    let reading = raw::value("clGetEventProfilingInfo", |size, value, written| unsafe {
        ffi::clGetEventProfilingInfo(event, name, size, value, written)
    });
    reading.ok()
}

/// Apple's driver counts Mach ticks on Apple silicon, and nanoseconds on Intel. This finds out
/// which, by comparing the times of two commands with the host's clock.
pub(crate) fn calibrate(compute: &Compute) {
    if compute.device().platform != "Apple" || COUNTS_TICKS.get().is_some() {
        return;
    }
    let Ok(buffer) = compute.buffer::<u8>(16) else { return };
    // A marker will not do, as it may be given no times.
    let timed_command = || {
        let before = Instant::now();
        let event = compute.timed_fill(&buffer).ok()?;
        raw::wait(&event).ok()?;
        Some((before..Instant::now(), reading(&event, ffi::CL_PROFILING_COMMAND_END)?))
    };
    // A busy machine needs a longer pause to give a clear answer.
    let answer = [4, 20, 100].into_iter().find_map(|pause| {
        let (first, first_end) = timed_command()?;
        std::thread::sleep(Duration::from_millis(pause));
        let (second, second_end) = timed_command()?;
        let elapsed = second.start - first.end..second.end - first.start;
        counts_ticks(second_end.checked_sub(first_end)?, elapsed)
    });
    if let Some(answer) = answer {
        let _ = COUNTS_TICKS.set(answer);
    }
}

/// Which unit fits a clock that advanced by `count` in a time known to lie within `elapsed`.
/// `None` if both do, or neither.
fn counts_ticks(count: u64, elapsed: Range<Duration>) -> Option<bool> {
    let allowed = elapsed.start.as_nanos() / 2..elapsed.end.as_nanos() * 2;
    let as_nanoseconds = allowed.contains(&count.into());
    let as_ticks = allowed.contains(&(u128::from(count) * MACH_TICK.0 / MACH_TICK.1));
    (as_ticks != as_nanoseconds).then_some(as_ticks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_is_settled_only_by_a_clear_measurement() {
        let within = |least, most| Duration::from_millis(least)..Duration::from_millis(most);
        assert_eq!(counts_ticks(5_000_000, within(4, 6)), Some(false));
        assert_eq!(counts_ticks(120_000, within(4, 6)), Some(true));
        assert_eq!(counts_ticks(4_000_000, within(4, 200)), None);
        assert_eq!(counts_ticks(0, within(4, 6)), None);
    }
}
