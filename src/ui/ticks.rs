//! Round values to mark on a linear or logarithmic axis.

use super::widgets::{self, figures};

const MAX_TICKS: usize = 7;
const ROUND_FACTORS: [f64; 3] = [1.0, 2.0, 5.0];
/// Lets a tick that lies on an end of the axis survive rounding.
const SLACK: f64 = 1e-7;

pub struct Tick {
    /// From 0 at the axis's `low` to 1 at its `high`.
    pub position: f32,
    pub label: String,
}

#[derive(Clone, Copy)]
pub struct Axis {
    low: f64,
    high: f64,
    is_log: bool,
}

impl Axis {
    /// `low` may be the larger value, for an axis that runs backwards.
    pub fn new(low: f64, high: f64, is_log: bool) -> Self {
        Self { low: widgets::as_typed(low), high: widgets::as_typed(high), is_log }
    }

    /// Sets of ticks to choose from, densest first. The last marks only the ends.
    pub fn tick_sets(self) -> Vec<Vec<Tick>> {
        if self.low == self.high {
            return vec![vec![Tick { position: 0.5, label: figures(self.low, 4) }]];
        }
        let (least, most) = (self.low.min(self.high), self.low.max(self.high));
        let mut sets = Vec::new();
        if self.position(least).is_finite() && self.position(most).is_finite() {
            if self.is_log {
                sets.extend(log_values(least, most).into_iter().map(|set| self.ticks(&set, 1)));
            }
            if !self.is_log || most < 100.0 * least {
                sets.extend(linear_values(least, most).map(|(it, digits)| self.ticks(&it, digits)));
            }
            sets.retain(|set| (2..=MAX_TICKS).contains(&set.len()));
        }
        let digits = (3..9).find(|&it| figures(least, it) != figures(most, it)).unwrap_or(9);
        let ends = [(0.0, self.low), (1.0, self.high)];
        sets.push(ends.map(|(position, it)| Tick { position, label: figures(it, digits) }).into());
        sets
    }

    fn position(self, value: f64) -> f64 {
        let scaled = |value: f64| if self.is_log { value.ln() } else { value };
        (scaled(value) - scaled(self.low)) / (scaled(self.high) - scaled(self.low))
    }

    fn ticks(self, values: &[f64], digits: usize) -> Vec<Tick> {
        let tick =
            |&it: &f64| Tick { position: self.position(it) as f32, label: label(it, digits) };
        let mut ticks: Vec<_> = values.iter().map(tick).collect();
        ticks.sort_by(|a, b| a.position.total_cmp(&b.position));
        ticks
    }
}

/// With many digits, such as a survey's, a number is clearer without an exponent.
fn label(value: f64, digits: usize) -> String {
    if digits > 4 && (1e6..1e9).contains(&value.abs()) {
        format!("{value:.*}", digits.saturating_sub(value.abs().log10() as usize + 1))
    } else {
        figures(value, digits)
    }
}

/// The multiples of `step` from `least` to `most`.
fn multiples(step: f64, least: f64, most: f64) -> impl Iterator<Item = f64> {
    let (first, last) = ((least / step - SLACK).ceil(), (most / step + SLACK).floor());
    (first as i64..=last as i64).map(move |index| index as f64 * step)
}

/// The multiples of ever larger round steps, each with the significant digits that they need.
fn linear_values(least: f64, most: f64) -> impl Iterator<Item = (Vec<f64>, usize)> {
    let exponent = |value: f64| (value.log10() + SLACK).floor() as i32;
    let (span, largest) = (exponent(most - least), exponent(most.max(-least)));
    (span - 1..=span).flat_map(move |power| {
        ROUND_FACTORS.map(|factor| {
            let values = multiples(factor * 10f64.powi(power), least, most).collect();
            (values, (largest - power + 1).max(1) as usize)
        })
    })
}

/// 1, 2 and 5 in each decade, then 1 and 3, then ever fewer powers of ten.
fn log_values(least: f64, most: f64) -> Vec<Vec<f64>> {
    let powers = |factor: f64, stride: f64| {
        multiples(stride, (least / factor).log10(), (most / factor).log10())
            .map(move |exponent| factor * 10f64.powf(exponent))
    };
    let within_decades = [&ROUND_FACTORS[..], &[1.0, 3.0]]
        .map(|factors| factors.iter().flat_map(|&factor| powers(factor, 1.0)).collect::<Vec<_>>());
    let decades = [1.0, 2.0, 3.0, 5.0, 10.0, 20.0].map(|stride| powers(1.0, stride).collect());
    // With under a decade there are too few of these, and linear steps serve better.
    let sets = within_decades.into_iter().chain(decades);
    sets.filter(|_| most >= 10.0 * least * (1.0 - SLACK)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn ticks_are_round_numbers() {
        for (low, high, is_log, expected) in [
            (0.0, 5.0, false, "0 1 2 3 4 5"),
            (0.1, 0.7, false, "0.1 0.2 0.3 0.4 0.5 0.6 0.7"),
            (-1.0, 1.0, false, "-1 -0.5 0 0.5 1"),
            (170.0, 0.0, false, "150 100 50 0"),
            (998.2, 1001.3, false, "998.5 999 999.5 1000 1000.5 1001"),
            (0.0, 3e-9, false, "0 5e-10 1e-9 1.5e-9 2e-9 2.5e-9 3e-9"),
            (4_849_000.0, 4_849_019.0, false, "4849000 4849005 4849010 4849015"),
            (0.1, 10.0, true, "0.1 0.2 0.5 1 2 5 10"),
            (0.001, 100.0, true, "0.001 0.01 0.1 1 10 100"),
            (1e-30, 1e30, true, "1e-30 1e-20 1e-10 1 1e10 1e20 1e30"),
            (3.0, 7.0, true, "3 4 5 6 7"),
            (2.0, 2.0, false, "2"),
            (0.0, 9.0, true, "0 9"),
        ] {
            let densest = Axis::new(low, high, is_log).tick_sets().remove(0);
            let labels: Vec<_> = densest.into_iter().map(|tick| tick.label).collect();
            assert_eq!(labels.join(" "), expected);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_label_names_the_value_at_its_position(
            low in prop::num::f32::ANY,
            far in prop::num::f32::ANY,
            near in prop::option::of(1.00001_f32..30.0),
            is_log: bool,
        ) {
            let axis = Axis::new(low.into(), near.map_or(far, |ratio| low * ratio).into(), is_log);
            let mut sets = axis.tick_sets();
            prop_assert!(sets.pop().is_some_and(|ends| !ends.is_empty()));
            for tick in sets.into_iter().flatten() {
                let named = axis.position(tick.label.parse().unwrap()) as f32;
                prop_assert!((named - tick.position).abs() < 1e-3, "{}", tick.label);
                prop_assert!((-1e-3..1.001).contains(&tick.position), "{}", tick.label);
            }
        }
    }
}
