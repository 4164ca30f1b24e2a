//! Collects the readings of named timers, and summarises them.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

/// The latest readings of each timer.
#[derive(Default)]
pub struct Times(BTreeMap<&'static str, VecDeque<Duration>>);

impl Times {
    pub fn add(&mut self, name: &'static str, time: Duration) {
        let readings = self.0.entry(name).or_default();
        readings.push_front(time);
        readings.truncate(200);
    }

    pub fn table(&self) -> String {
        let mut table = format!("{:12}{:>9}{:>9}", "ms", "median", "p99");
        for (name, readings) in &self.0 {
            let mut sorted = Vec::from(readings.clone());
            sorted.sort();
            let at = |percent: usize| sorted[sorted.len() * percent / 100].as_secs_f64() * 1e3;
            table += &format!("\n{name:12}{:9.3}{:9.3}", at(50), at(99));
        }
        table
    }
}
