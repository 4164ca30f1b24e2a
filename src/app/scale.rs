//! Lowers the render scale on a slow machine, to hold 30 frames a second.

use crate::stats::Summary;

/// In percent. Each has over two thirds of the pixels of the one before, so that frames which wait
/// for a 60 Hz display still show that there is room for the next one up.
const SCALES: [u32; 7] = [100, 85, 70, 60, 50, 42, 35];
/// A little over a thirtieth of a second, which is what every other refresh of a display takes.
const TOO_SLOW_MS: f64 = 35.0;
/// A new scale is chosen for frames of this length.
const AIM_MS: f64 = 31.0;
/// Frames are judged by their median, over at least this long and this many.
const SPAN_MS: f64 = 500.0;
const SPAN_FRAMES: usize = 5;
/// The first frames at a new size also make their textures.
const UNSETTLED_FRAMES: u32 = 2;
/// How many spans in a row must be slow before the scale falls, and quick before it first rises.
const SLOW_SPANS: u32 = 2;
const QUICK_SPANS: u32 = 4;
/// A lower scale is kept only if it saves at least this share of the time that it would, if all of
/// a frame's time went on pixels.
const WORTHWHILE: f64 = 0.3;
/// Where kernels take more of a frame than this, its time goes on the particles, not the pixels.
const MOST_KERNEL_SHARE: f64 = 0.7;

pub fn scaled((width, height): (u32, u32), percent: u32) -> (u32, u32) {
    [width, height].map(|side| (side * percent / 100).max(1)).into()
}

#[derive(Debug, Default)]
pub struct AutoScale {
    /// A place in [`SCALES`].
    level: usize,
    frames_at_level: u32,
    frame_ms: Vec<f64>,
    kernel_ms: Vec<f64>,
    slow_spans: u32,
    quick_spans: u32,
    /// The level and the frame time before a fall that has yet to prove its worth.
    before_fall: Option<(usize, f64)>,
    /// A fall from frames of this length did not help, so only much slower ones get another.
    futile_ms: f64,
    has_risen: bool,
    /// Each rise that had to be taken back makes the next wait four times as long, so that a load
    /// which comes and goes cannot keep the scale moving.
    setbacks: u32,
}

impl AutoScale {
    pub fn percent(&self) -> u32 {
        SCALES[self.level]
    }

    /// Keeps the scale but forgets what was learnt, for when the work has changed.
    pub fn restart(&mut self) {
        *self = Self { level: self.level, ..Self::default() };
    }

    /// Takes the time of a frame at the present scale, and of its kernels.
    pub fn add(&mut self, frame_ms: f64, kernel_ms: f64) {
        self.frames_at_level = self.frames_at_level.saturating_add(1);
        if self.frames_at_level <= UNSETTLED_FRAMES {
            return;
        }
        self.frame_ms.push(frame_ms);
        self.kernel_ms.push(kernel_ms);
        if self.frame_ms.len() >= SPAN_FRAMES && self.frame_ms.iter().sum::<f64>() >= SPAN_MS {
            let median = |times: &mut Vec<f64>| Summary::of(&std::mem::take(times)).median;
            let (frame_ms, kernel_ms) = (median(&mut self.frame_ms), median(&mut self.kernel_ms));
            self.judge(frame_ms, kernel_ms);
        }
    }

    fn judge(&mut self, frame_ms: f64, kernel_ms: f64) {
        let pixels = |percent: u32| f64::from(percent.pow(2));
        if let Some((level, before_ms)) = self.before_fall.take() {
            let saved_pixels = 1.0 - pixels(self.percent()) / pixels(SCALES[level]);
            if frame_ms > TOO_SLOW_MS.max(before_ms * (1.0 - WORTHWHILE * saved_pixels)) {
                self.futile_ms = before_ms;
                return self.move_to(level);
            }
        }
        // Not all of a frame's time follows its pixels, so this errs towards a small change.
        let fits = |&percent: &u32| frame_ms * pixels(percent) / pixels(self.percent()) <= AIM_MS;
        let wanted = SCALES.iter().position(fits).unwrap_or(SCALES.len() - 1);
        let is_slow = frame_ms > TOO_SLOW_MS.max(1.5 * self.futile_ms)
            && kernel_ms < MOST_KERNEL_SHARE * frame_ms;
        self.slow_spans = if is_slow && wanted > self.level { self.slow_spans + 1 } else { 0 };
        self.quick_spans = if wanted < self.level { self.quick_spans + 1 } else { 0 };
        if self.slow_spans >= SLOW_SPANS {
            self.before_fall = Some((self.level, frame_ms));
            self.setbacks += u32::from(std::mem::take(&mut self.has_risen));
            self.move_to(wanted);
        } else if self.quick_spans >= QUICK_SPANS << (2 * self.setbacks.min(3)) {
            self.has_risen = true;
            self.move_to(wanted);
        }
    }

    fn move_to(&mut self, level: usize) {
        (self.level, self.frames_at_level, self.slow_spans, self.quick_spans) = (level, 0, 0, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::mix_bits;

    /// Plays for some seconds with 10% of noise and a stall now and then. `cost` gives a frame's
    /// milliseconds from the time and the share of the pixels. It returns each new scale.
    fn play(scale: &mut AutoScale, seconds: f64, cost: impl Fn(f64, f64) -> f64) -> Vec<u32> {
        let (mut now, mut changes) = (0.0, Vec::new());
        for frame in 0.. {
            let before = scale.percent();
            let noise = 0.9 + 0.2 * f64::from(mix_bits(frame)) / f64::from(u32::MAX);
            let frame_ms = (noise * cost(now, f64::from(before.pow(2)) / 1e4)).max(16.7);
            let frame_ms = frame_ms + if frame % 50 == 0 { 400.0 } else { 0.0 };
            scale.add(frame_ms, 1.0);
            changes.extend(Some(scale.percent()).filter(|&percent| percent != before));
            now += frame_ms / 1e3;
            if now > seconds {
                break;
            }
        }
        changes
    }

    #[test]
    fn a_slow_machine_settles_at_30_frames_a_second_and_stays_there() {
        for full_ms in (40..140).step_by(3).map(f64::from) {
            let (mut scale, cost) = (AutoScale::default(), |_, share| 12.0 + full_ms * share);
            let changes = play(&mut scale, 10.0, cost);
            let frame_ms = cost(0.0, f64::from(scale.percent().pow(2)) / 1e4);
            assert!(changes.len() <= 3 && (23.0..36.5).contains(&frame_ms), "{changes:?}");
            let later = play(&mut scale, 600.0, cost);
            assert!(later.len() <= 1, "{later:?} at {full_ms} ms");
        }
    }

    #[test]
    fn a_machine_that_keeps_up_is_left_alone() {
        for frame_ms in [2.0, 25.0, 32.0] {
            assert!(play(&mut AutoScale::default(), 600.0, |_, share| frame_ms * share).is_empty());
        }
    }

    #[test]
    fn the_picture_stays_sharp_where_pixels_are_not_the_cost() {
        assert_eq!(play(&mut AutoScale::default(), 600.0, |_, _| 60.0), [70, 100]);
        let mut scale = AutoScale::default();
        (0..1000).for_each(|_| scale.add(200.0, 170.0));
        assert_eq!(scale.percent(), 100);
    }

    #[test]
    fn the_scale_comes_back_when_the_load_goes() {
        let mut scale = AutoScale::default();
        play(&mut scale, 10.0, |_, share| 200.0 * share);
        assert_eq!(scale.percent(), 35);
        play(&mut scale, 20.0, |_, share| 10.0 * share);
        assert_eq!(scale.percent(), 100);
    }

    #[test]
    fn a_load_that_comes_and_goes_does_not_keep_the_scale_moving() {
        let cost = |now: f64, share| share * if now % 10.0 < 5.0 { 60.0 } else { 20.0 };
        let mut scale = AutoScale::default();
        play(&mut scale, 40.0, cost);
        assert!(play(&mut scale, 600.0, cost).is_empty());
    }
}
