//! What a solver says about itself, for the overlay and for `--json`.

use crate::scene::schema::widen;
use serde::{Serialize, Serializer};

/// Named values, in the order in which they are shown. Each name is also a JSON key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts(pub Vec<(&'static str, Fact)>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Fact {
    Number(f64),
    Word(&'static str),
}

impl Facts {
    pub fn with(mut self, name: &'static str, value: impl Into<Fact>) -> Self {
        self.0.push((name, value.into()));
        self
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.0.iter().find_map(|&(own, fact)| match fact {
            Fact::Number(number) if own == name => Some(number),
            _ => None,
        })
    }
}

impl Serialize for Facts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

impl From<f64> for Fact {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<f32> for Fact {
    fn from(value: f32) -> Self {
        Self::Number(widen(value))
    }
}

impl From<&'static str> for Fact {
    fn from(word: &'static str) -> Self {
        Self::Word(word)
    }
}
