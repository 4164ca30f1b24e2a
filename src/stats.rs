//! Summaries of timings.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub median: f64,
    pub p99: f64,
}

impl Summary {
    /// Zeros if there are no samples.
    pub fn of(samples: &[f64]) -> Self {
        let [median, p99] = quantiles(samples, [0.5, 0.99]);
        Self { median, p99 }
    }
}

/// The values below which these shares of the samples lie, interpolated between neighbours.
pub fn quantiles<const N: usize>(samples: &[f64], shares: [f64; N]) -> [f64; N] {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let Some(last) = sorted.len().checked_sub(1) else { return [0.0; N] };
    shares.map(|share| {
        let place = share * last as f64;
        let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
        below + (above - below) * place.fract()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summarises_unsorted_samples() {
        let samples: Vec<f64> = (0..=100).rev().map(f64::from).collect();
        assert_eq!(Summary::of(&samples), Summary { median: 50.0, p99: 99.0 });
        assert_eq!(Summary::of(&[1.0, 2.0]).median, 1.5);
        assert_eq!(Summary::of(&[]), Summary::default());
    }
}
