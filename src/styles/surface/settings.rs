//! The keys that the surface adds to `[look]`.

use crate::scene::StyleSettings;
use crate::scene::schema::{Describe, FRACTION, NOT_NEGATIVE, Visitor, key};
use glam::Vec3;

#[derive(Clone, Debug, PartialEq)]
pub struct Surface {
    pub color: Vec3,
    pub depth: f32,
    pub cloudiness: f32,
    pub refraction: f32,
    pub foam: f32,
    pub ripples: f32,
    pub smoothing: f32,
    pub rays: f32,
    pub floor_color: Vec3,
    pub tile: f32,
    pub tank_glass: f32,
    pub tank_color: Vec3,
}

impl Default for Surface {
    fn default() -> Self {
        Self {
            color: Vec3::new(0.1, 0.55, 0.72),
            depth: 1.0,
            cloudiness: 0.1,
            refraction: 1.333,
            foam: 1.0,
            ripples: 0.0,
            smoothing: 1.0,
            rays: 0.0,
            floor_color: Vec3::new(0.022, 0.027, 0.036),
            tile: 0.0,
            tank_glass: 0.0,
            tank_color: Vec3::new(0.15, 0.22, 0.26),
        }
    }
}

impl StyleSettings for Surface {
    fn takes_colors(&self) -> bool {
        false
    }

    fn bytes_per_particle(&self) -> u64 {
        super::grid::BYTES_PER_PARTICLE
    }
}

impl Describe for Surface {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let color =
            "The fraction of red, green and blue light that passes `liquid_depth` of liquid";
        v.vector(key("liquid_color", "", color), &mut self.color, FRACTION);
        let depth = key(
            "liquid_depth",
            "m",
            "The thickness of liquid that gives the colour `liquid_color`",
        );
        v.number(depth, &mut self.depth, 1e-6..=1e6);
        let cloudiness =
            "How much light `liquid_depth` of liquid scatters: 0 is clear, 20 is like milk";
        v.number(key("cloudiness", "", cloudiness), &mut self.cloudiness, 0.0..=1e4);
        let refraction =
            key("refraction", "", "The liquid's refractive index: 1.33 for water, 1.5 for syrup");
        v.number(refraction, &mut self.refraction, 1.0..=3.0);
        let foam = key("foam", "", "Multiplies the amount of foam drawn, if the model makes foam");
        v.number(foam, &mut self.foam, 0.0..=10.0);
        let ripples = "The strength of the fine waves that moving liquid is shaded with; try 1";
        v.number(key("ripples", "", ripples), &mut self.ripples, 0.0..=10.0);
        let smoothing = "Scales the height of the bumps that are smoothed out of a surface";
        v.number(key("surface_smoothing", "", smoothing), &mut self.smoothing, 0.0..=10.0);
        let rays = "Rays per pixel; above 1, only edges get more. 0 chooses to suit the device";
        v.number(key("surface_rays", "", rays), &mut self.rays, 0.0..=32.0);
        let floor = key("floor_color", "", "The colour of the tiled floor under a surface");
        v.vector(floor, &mut self.floor_color, FRACTION);
        let tile = key("tile", "m", "The scale of the floor's tiles; 0 chooses to suit `extent`");
        v.number(tile, &mut self.tile, NOT_NEGATIVE);
        let glass = "The height of the glass walls that the surface style draws around the tank";
        v.number(key("tank_glass", "m", glass), &mut self.tank_glass, NOT_NEGATIVE);
        let tank =
            key("tank_color", "", "The colour of the floor's tiles inside the tank's glass walls");
        v.vector(tank, &mut self.tank_color, FRACTION);
    }
}
