//! The keys of `[look]` that belong to the whole picture, and not to a layer.

use super::lighting::Lighting;
use super::schema::{ANY, Describe, FRACTION, Visitor, choices, key};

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
pub struct SceneLook {
    /// In sRGB. `None` is the dark gradient.
    pub background: Option<[u8; 3]>,
    pub bloom: f32,
    pub trails: f32,
    pub ground: f32,
    pub ground_level: f32,
    pub sky: f32,
    pub filter: Filter,
    pub lighting: Lighting,
    pub axes: bool,
    pub scale_bar: bool,
    pub length_unit: String,
}

impl SceneLook {
    /// The frames after which a trail is too faint to matter.
    pub fn trail_frames(&self) -> u32 {
        const FAINTEST: f32 = 1e-5;
        if self.trails > 0.0 { FAINTEST.log(self.trails).ceil() as u32 } else { 0 }
    }
}

impl Default for SceneLook {
    fn default() -> Self {
        Self {
            background: None,
            bloom: 0.3,
            trails: 0.0,
            ground: 0.0,
            ground_level: 0.0,
            sky: 0.0,
            filter: Filter::None,
            lighting: Lighting::default(),
            axes: false,
            scale_bar: false,
            length_unit: String::new(),
        }
    }
}

impl Describe for SceneLook {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let background = key("background", "", "The colour behind everything");
        v.color_or(background, &mut self.background, "gradient");
        v.number(key("bloom", "", "How much light spreads as a halo"), &mut self.bloom, FRACTION);
        let trails =
            key("trails", "", "The fraction of light that stays from one frame to the next")
                .labelled("Afterglow");
        v.number(trails, &mut self.trails, 0.0..=0.99);
        let ground = key("ground", "", "The brightness of the ground's grid; 0 hides it")
            .labelled("Ground grid");
        v.number(ground, &mut self.ground, 0.0..=10.0);
        v.number(key("ground_level", "m", "The ground's height"), &mut self.ground_level, ANY);
        let sky = key("sky", "", "The brightness of the nebula and stars; 0 hides them")
            .labelled("Stars");
        v.number(sky, &mut self.sky, 0.0..=10.0);
        v.pick(key("filter", "", "An image filter to apply to the picture"), &mut self.filter);
        self.lighting.describe(v);
        v.flag(key("axes", "", "Show axes, marked in the file's coordinates"), &mut self.axes);
        v.flag(
            key("scale_bar", "", "Show a scale bar, whose length is a round number"),
            &mut self.scale_bar,
        );
        let unit = "The unit named on the axes and the scale bar; if empty, the file's own";
        v.text(key("length_unit", "", unit), &mut self.length_unit);
    }
}
