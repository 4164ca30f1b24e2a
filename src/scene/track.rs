//! A track: keyframes for one key of the scene, and the values between them.

use super::palette;
use super::read::real;
use super::schema::{Describe, Visitor, choices, key};
use toml::Value;

/// The most tracks in a scene, and the most keyframes in all of them together.
pub const MAX_TRACKS: usize = 64;
pub const MAX_KEYFRAMES: usize = 4000;

choices! {
    /// How a value gets from one keyframe to the next.
    Easing {
        Linear = "linear",
        /// It starts and ends at rest, and passes through the keyframes between with no jolt.
        Smooth = "smooth",
        Step = "step",
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Track {
    /// As `--set` names it.
    pub key: String,
    /// Simulated seconds, in rising order.
    pub times: Vec<f64>,
    /// One for each time, as a scene file has it.
    pub values: Vec<Value>,
    pub easing: Easing,
}

impl Track {
    /// The time of its last keyframe.
    pub fn end(&self) -> f64 {
        self.times.last().copied().unwrap_or_default()
    }

    /// The first value holds before the first keyframe, and the last after the last. Values that
    /// cannot be blended, such as words, change at their keyframes.
    pub fn value_at(&self, time: f64) -> Option<Value> {
        // The allowance keeps three thirds from falling short of a keyframe at 1.
        let next = self.times.partition_point(|&key| key <= time + 1e-12 * time.abs());
        let held = self.values.get(next.saturating_sub(1))?;
        let blends = (1..self.times.len()).contains(&next) && self.easing != Easing::Step;
        let part = |index| self.blend(next, time, |it| real(it.as_array()?.get(index)?));
        let blended = match held {
            _ if !blends => None,
            Value::Array(parts) => {
                (0..parts.len()).map(part).collect::<Option<Vec<_>>>().map(Value::from)
            }
            Value::String(_) => {
                let part =
                    |index: usize| self.blend(next, time, |it| Some(color(it)?[index].into()));
                let parts = || Some([part(0)?, part(1)?, part(2)?].map(|it| it.round() as u8));
                parts().map(|color| palette::to_hex(color).into())
            }
            _ => self.blend(next, time, real).map(Value::from),
        };
        Some(blended.unwrap_or_else(|| held.clone()))
    }

    /// One number of the values, at a time just before the keyframe `next`.
    fn blend(&self, next: usize, time: f64, number: impl Fn(&Value) -> Option<f64>) -> Option<f64> {
        let point =
            |index: usize| Some((*self.times.get(index)?, number(self.values.get(index)?)?));
        let ((start, from), (end, to)) = (point(next - 1)?, point(next)?);
        if !(to - from).is_finite() {
            return Some(from);
        }
        let share = ((time - start) / (end - start)).clamp(0.0, 1.0);
        let mut value = from + (to - from) * share;
        if self.easing == Easing::Smooth {
            // A cubic Hermite curve, as the straight line plus a bulge.
            let [leaving, arriving] = [next - 1, next].map(|index| {
                let around =
                    || Some([point(index.checked_sub(1)?)?, point(index)?, point(index + 1)?]);
                around().map_or(0.0, slope) * (end - start) - (to - from)
            });
            value += share * (1.0 - share) * (leaving * (1.0 - share) - arriving * share);
        }
        Some(value.max(from.min(to)).min(from.max(to)))
    }
}

/// A colour such as `#ff8800`.
fn color(value: &Value) -> Option<[u8; 3]> {
    value.as_str().filter(|text| text.starts_with('#')).and_then(palette::parse_hex)
}

/// The slope at the middle of three points. The harmonic mean of the slopes on either side keeps
/// the curve from overshooting any keyframe (Fritsch and Butland 1984).
fn slope([before, middle, after]: [(f64, f64); 3]) -> f64 {
    let [left, right] = [before, after].map(|(time, value)| (value - middle.1) / (time - middle.0));
    if left * right > 0.0 { 2.0 / (left.recip() + right.recip()) } else { 0.0 }
}

impl Describe for Track {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let animated = "The key to animate, as `--set` names it; it must not restart the scene";
        v.text(key("key", "", animated), &mut self.key);
        v.numbers(key("times", "s", "Each keyframe's simulated time, in order"), &mut self.times);
        v.values(key("values", "", "The key's value at each of those times"), &mut self.values);
        let easing = "How the value gets from one keyframe to the next";
        v.pick(key("easing", "", easing), &mut self.easing);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        let (times, values) = (self.times.len(), self.values.len());
        if self.key.trim().is_empty() {
            Some(("key", "is missing; name what to animate, as in key = \"camera.yaw\"".into()))
        } else if times == 0 {
            Some(("times", "needs at least one keyframe, as in times = [0, 5]".into()))
        } else if let Some(pair) = self.times.windows(2).find(|pair| pair[0] >= pair[1]) {
            let (first, second) = (pair[0], pair[1]);
            let advice = "put the keyframes in order, each later than the one before";
            Some(("times", format!("is out of order: {second} comes after {first}; {advice}")))
        } else if times != values {
            Some((
                "values",
                format!(
                    "has {values} entries, and `times` has {times}; give one value for each time"
                ),
            ))
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn track(easing: Easing, times: &[f64], values: &str) -> Track {
        let values = values.parse::<Value>().unwrap().as_array().unwrap().clone();
        Track { key: String::new(), times: times.into(), values, easing }
    }

    fn at(track: &Track, time: f64) -> f64 {
        real(&track.value_at(time).unwrap()).unwrap()
    }

    #[test]
    fn each_easing_passes_through_the_keyframes_and_holds_outside_them() {
        for (easing, quarter) in
            [(Easing::Linear, 20.0), (Easing::Smooth, 12.5), (Easing::Step, 0.0)]
        {
            let track = track(easing, &[1.0, 5.0], "[0, 80]");
            let found = [-3.0, 1.0, 2.0, 5.0, 9.0].map(|time| at(&track, time));
            assert_eq!(found, [0.0, 0.0, quarter, 80.0, 80.0]);
        }
    }

    #[test]
    fn a_smooth_track_never_overshoots_and_has_no_jolt() {
        let track = track(Easing::Smooth, &[0.0, 1.0, 1.5, 4.0, 5.0], "[0, 1, 9, 10, 2]");
        let samples = Vec::from_iter((0..=400).map(|step| at(&track, 0.01 * f64::from(step))));
        assert!(samples.is_sorted() && samples[400] == 10.0);
        for time in [0.0, 1.0, 1.5, 4.0, 5.0] {
            let [before, now, after] = [-1e-6, 0.0, 1e-6].map(|shift| at(&track, time + shift));
            assert!(((after - now) - (now - before)).abs() < 1e-9, "at {time}");
        }
        assert!(at(&track, 1.01) - at(&track, 0.99) > 0.02, "it does not stop on the way");
    }

    #[test]
    fn vectors_and_colours_blend_and_words_jump() {
        let halfway = |values| track(Easing::Linear, &[0.0, 2.0], values).value_at(1.0).unwrap();
        assert_eq!(halfway("[[0, 2, 4], [2, 2, 0]]"), vec![1.0, 2.0, 2.0].into());
        assert_eq!(halfway("[[0, inf], [2, inf]]"), vec![1.0, f64::INFINITY].into());
        assert_eq!(halfway("['#000', '#ff8040']"), "#804020".into());
        assert_eq!(halfway("['ember', 'ocean']"), "ember".into());
        assert_eq!(halfway("[true, false]"), true.into());
    }
}
