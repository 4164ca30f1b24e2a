//! How a scene is drawn.

use super::palette;
use super::schema::{ANY, Describe, FRACTION, POSITIVE, Visitor, choices, key};

choices! {
    /// What a particle is drawn as.
    Style {
        /// Soft light that adds up.
        Glow = "glow",
        /// Lit, opaque balls.
        Spheres = "spheres",
        /// Density in a volume that shades itself.
        Smoke = "smoke",
    }
}

choices! {
    /// What picks a particle's place in the palette.
    ColorBy {
        Age = "age",
        Speed = "speed",
        Density = "density",
        /// No palette: the particle's own colour.
        Own = "own",
    }
}

choices! {
    /// A kernel that is run over the finished picture.
    Filter {
        None = "none",
        Edges = "edges",
        Blur = "blur",
        Sharpen = "sharpen",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    pub style: Style,
    pub extent: f32,
    pub color_by: ColorBy,
    /// An index into [`palette::NAMES`].
    pub palette: usize,
    pub top_speed: f32,
    pub brightness: f32,
    pub bloom: f32,
    pub size: f32,
    pub final_size: f32,
    pub fade: f32,
    pub streak: f32,
    pub trails: f32,
    pub ground: f32,
    pub ground_level: f32,
    pub sky: f32,
    pub filter: Filter,
    pub smoke_thickness: f32,
    pub smoke_grid: u64,
    pub smoke_ray: u64,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            style: Style::Glow,
            extent: 2.5,
            color_by: ColorBy::Age,
            palette: 0,
            top_speed: 5.0,
            brightness: 1.0,
            bloom: 0.3,
            size: 1.0,
            final_size: 1.0,
            fade: 0.0,
            streak: 0.0,
            trails: 0.0,
            ground: 0.0,
            ground_level: 0.0,
            sky: 0.0,
            filter: Filter::None,
            smoke_thickness: 1.0,
            smoke_grid: 0,
            smoke_ray: 0,
        }
    }
}

impl Describe for Look {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.pick(key("style", "", "What a particle is drawn as"), &mut self.style);
        let extent =
            "How wide the scene is: it scales exposure, sprites, ground, smoke and pointer";
        v.number(key("extent", "m", extent), &mut self.extent, POSITIVE);
        v.pick(key("color_by", "", "What picks the colour from the palette"), &mut self.color_by);
        v.choice(key("palette", "", "The colours"), &mut self.palette, palette::NAMES);
        let top_speed = key("top_speed", "m/s", "The speed at the palette's bright end");
        v.number(top_speed, &mut self.top_speed, POSITIVE);
        let brightness = key("brightness", "", "The exposure; it is the same at any count");
        v.number(brightness, &mut self.brightness, 0.0..=1e4);
        v.number(key("bloom", "", "How much light spreads as a halo"), &mut self.bloom, FRACTION);
        let size = key("size", "", "Scales the particles' size, which follows their count");
        v.number(size, &mut self.size, 0.0..=20.0);
        let final_size = key("final_size", "", "The size at the end of life, beside that at birth");
        v.number(final_size, &mut self.final_size, 0.0..=20.0);
        v.number(key("fade", "", "How far light follows the life left"), &mut self.fade, FRACTION);
        let streak = key("streak", "s", "Stretches a particle along this much of its motion");
        v.number(streak, &mut self.streak, 0.0..=100.0);
        let trails = key("trails", "", "The share of light that stays from one frame to the next");
        v.number(trails, &mut self.trails, 0.0..=0.99);
        let ground = key("ground", "", "The brightness of the ground's grid; 0 hides it");
        v.number(ground, &mut self.ground, 0.0..=10.0);
        v.number(key("ground_level", "m", "The ground's height"), &mut self.ground_level, ANY);
        let sky = key("sky", "", "The brightness of the nebula and stars; 0 hides them");
        v.number(sky, &mut self.sky, 0.0..=10.0);
        v.pick(key("filter", "", "A kernel to run over the picture"), &mut self.filter);
        let thickness = "The smoke's optical depth, were it spread evenly through its cube";
        v.number(key("smoke_thickness", "", thickness), &mut self.smoke_thickness, 0.0..=100.0);
        let grid = key("smoke_grid", "", "Voxels along a side of the smoke; 0 suits the device");
        v.integer(grid, &mut self.smoke_grid, 0..=384);
        let ray = key("smoke_ray", "px", "The spacing of rays through smoke; 0 suits the grid");
        v.integer(ray, &mut self.smoke_ray, 0..=8);
    }
}
