//! The keys that sprites add to `[look]`.

use super::atlas;
use crate::scene::StyleSettings;
use crate::scene::role::Role;
use crate::scene::schema::{Describe, FRACTION, NOT_NEGATIVE, Visitor, choices, key};
use anyhow::{Context, Result};
use glam::Vec2;

/// The most frames along a side of an image.
const MOST_FRAMES: f32 = 64.0;

choices! {
    /// What a sprite shows.
    Picture {
        /// A cloud that billows.
        Puff = "puff",
        /// A star with four points.
        Spark = "spark",
        Ring = "ring",
        Leaf = "leaf",
        /// The one in `sprite_file`.
        Image = "image",
    }
}

choices! {
    Facing {
        Camera = "camera",
        /// It faces the camera, with its top along the velocity.
        Velocity = "velocity",
        /// It lies level.
        Up = "up",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub picture: Picture,
    pub file: String,
    pub frames: Vec2,
    pub cycles: f32,
    pub size: f32,
    pub opacity: f32,
    pub facing: Facing,
    pub angle: f32,
    pub angle_spread: f32,
    pub spin: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            picture: Picture::Puff,
            file: String::new(),
            frames: Vec2::ONE,
            cycles: 1.0,
            size: 0.0,
            opacity: 1.0,
            facing: Facing::Camera,
            angle: 0.0,
            angle_spread: 180.0,
            spin: 90.0,
        }
    }
}

impl StyleSettings for Settings {
    fn takes_life_curves(&self) -> bool {
        true
    }

    fn follows_particles(&self) -> bool {
        true
    }

    /// Its sorted vertex and identity, which a route may hold twice, and two keys and indices.
    fn bytes_per_particle(&self) -> u64 {
        2 * 36 + 16
    }

    fn files(&self) -> Vec<&str> {
        Vec::from_iter((self.picture == Picture::Image).then_some(&*self.file))
    }

    fn files_mut(&mut self) -> Vec<&mut String> {
        vec![&mut self.file]
    }

    fn load_files(&self) -> Result<()> {
        atlas::load(self).map(drop).context("`look.sprite_file`")
    }
}

impl Describe for Settings {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.pick(
            key("sprite", "", "The picture on a sprite; `image` takes a file"),
            &mut self.picture,
        );
        let is_image = self.picture == Picture::Image;
        let file = key("sprite_file", "", "A PNG image, relative to the scene file");
        v.text(file.shown_if(is_image), &mut self.file);
        let frames = key("sprite_frames", "", "The columns and rows of frames in that image");
        v.pair(frames.plays(Role::Grid).shown_if(is_image), &mut self.frames, 1.0..=MOST_FRAMES);
        let cycles =
            "How many times the frames play per life; 0 gives each sprite one random frame";
        v.number(key("sprite_cycles", "", cycles), &mut self.cycles, 0.0..=1000.0);
        let size =
            key("sprite_size", "m", "A sprite's height; 0 chooses it from the particle count");
        v.number(size, &mut self.size, NOT_NEGATIVE);
        let opacity = key("sprite_opacity", "", "Multiplies the picture's own opacity");
        v.number(opacity, &mut self.opacity, FRACTION);
        let facing = "Whether a sprite faces the camera, points along its velocity, or lies level";
        v.pick(key("sprite_facing", "", facing), &mut self.facing);
        let angle = key("sprite_angle", "°", "Turns every sprite anticlockwise");
        v.number(angle, &mut self.angle, -360.0..=360.0);
        let spread = key(
            "sprite_angle_spread",
            "°",
            "Turns each sprite by a further random angle of up to this much, either way",
        );
        v.number(spread.labelled("Angle spread"), &mut self.angle_spread, 0.0..=180.0);
        let spin = key(
            "sprite_spin",
            "°",
            "Each sprite spins by up to this much during its life, either way",
        );
        v.number(spin, &mut self.spin, 0.0..=1e5);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        if self.frames.fract() != Vec2::ZERO {
            return Some(("sprite_frames", "must be two whole numbers, such as [4, 4]".into()));
        }
        (self.picture == Picture::Image && self.file.is_empty())
            .then(|| ("sprite_file", "is needed for sprite = \"image\"; name a PNG file".into()))
    }
}
