//! The keys that glow adds to `[look]`.

use crate::scene::StyleSettings;
use crate::scene::schema::{Describe, Visitor, key};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Glow {
    pub stretch: f32,
    pub smoothing: f32,
    pub dust: f32,
}

impl StyleSettings for Glow {
    fn takes_life_curves(&self) -> bool {
        true
    }
}

impl Describe for Glow {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let stretch = "Compresses bright glow, keeping its hue, so that cores do not burn out";
        v.number(key("stretch", "", stretch), &mut self.stretch, 0.0..=1000.0);
        let smoothing =
            "Blurs faint, grainy glow over this many times the distance between particles";
        v.number(key("smoothing", "", smoothing), &mut self.smoothing, 0.0..=20.0);
        let dust = "How strongly black particles dim and redden the glow behind them";
        v.number(key("dust", "", dust), &mut self.dust, 0.0..=100.0);
    }
}
