//! The light that falls on solids.

use super::schema::{ANY, Describe, Visitor, key};
use glam::Vec3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lighting {
    pub sun: f32,
    pub lamp: Vec3,
    pub lamp_position: Vec3,
}

impl Default for Lighting {
    fn default() -> Self {
        Self { sun: 1.0, lamp: Vec3::ZERO, lamp_position: Vec3::Z }
    }
}

impl Describe for Lighting {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.heading("Lights", false);
        let sun = key("sun", "", "The strength of the daylight on solids; 0 is night")
            .labelled("Sunlight");
        v.number(sun, &mut self.sun, 0.0..=100.0);
        let lamp = "A point light on solids: its red, green and blue at 1 m (sunlight is about 1)";
        v.vector(key("lamp", "", lamp).labelled("Lamp colour"), &mut self.lamp, 0.0..=1e12);
        v.vector(
            key("lamp_position", "m", "The position of the `lamp` light")
                .shown_if(self.lamp != Vec3::ZERO),
            &mut self.lamp_position,
            ANY,
        );
    }
}
