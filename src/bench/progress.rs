//! How far a run has got, as a line of text that another process can read back.

use std::fmt;

/// The case that is about to run.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    pub name: String,
    /// How many cases have run, and how many there are.
    pub done: usize,
    pub total: usize,
}

impl fmt::Display for Progress {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "measuring {} ({} of {})", self.name, self.done + 1, self.total)
    }
}

impl Progress {
    pub fn parse(line: &str) -> Option<Self> {
        let (name, place) = line.strip_prefix("measuring ")?.split_once(" (")?;
        let (number, total) = place.strip_suffix(')')?.split_once(" of ")?;
        let done = number.parse::<usize>().ok()?.checked_sub(1)?;
        Some(Self { name: name.into(), done, total: total.parse().ok()? })
    }
}
