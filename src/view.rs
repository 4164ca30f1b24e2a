//! How a layer's particles turn into light in one frame. Both renderers work from this, and so agree.

use crate::scene::{Camera, Layer, OverLife, palette};
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};

/// The counts that the brightest particle adds to a channel of the splat image.
pub const FULL_LIGHT: f32 = 127.0;
/// Up to this count particles are soft sprites. Beyond it they are smaller than a pixel.
pub const MOST_SPRITES: usize = 500_000;
/// How many spots the splat renderer lays along a sprite's streak.
const STREAK_SPOTS: usize = 8;

/// What kernels need of a [`View`]. `kernels/gpu/projection.cl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Projection {
    /// A position's dot products with these, over its apparent depth, give its pixel.
    pub to_x: Vec4,
    pub to_y: Vec4,
    pub to_depth: Vec4,
    pub width: u32,
    pub height: u32,
    pub near: f32,
    /// Seconds by which the frame is ahead of the last step.
    pub lead: f32,
    pub dt: f32,
    pub streak: f32,
    pub fade: f32,
    /// The place in the palette, from 0 to 1, is a sum of these three terms.
    pub tone_base: f32,
    pub tone_per_level: f32,
    pub tone_per_speed: f32,
    /// The camera's distance in an orthographic view, and 0 in perspective.
    pub ortho_depth: f32,
    /// 1 if the light is multiplied by the second half of [`View::tables`].
    pub has_life_curves: u32,
}

impl Projection {
    /// The depth that sets the size of something at this depth.
    #[inline]
    pub fn apparent_depth(&self, depth: f32) -> f32 {
        if self.ortho_depth > 0.0 { self.ortho_depth } else { depth }
    }

    /// A position's pixel, from the lower left corner, and its depth, unless it is too near.
    #[inline]
    pub fn pixel(&self, position: Vec3) -> Option<(Vec2, f32)> {
        let [x, y, depth] =
            [self.to_x, self.to_y, self.to_depth].map(|row| row.dot(position.extend(1.0)));
        (depth > self.near).then(|| (Vec2::new(x, y) / self.apparent_depth(depth), depth))
    }
}

#[derive(Clone, Debug)]
pub struct View {
    pub projection: Projection,
    pub camera: Camera,
    pub clip_from_world: Mat4,
    /// Pixels covered by a unit length at an apparent depth of 1.
    pub focal_pixels: f32,
    /// The side, in pixels, of the square that each particle would have if they tiled the scene.
    pub spacing: f32,
    /// The value of a pixel that holds all of the brightest particle's light.
    pub exposure: f32,
    /// A sprite's standard deviation in pixels at the target's depth; `None` for single pixels.
    pub sprite: Option<f32>,
    /// Spots to splat for each particle.
    pub spots: usize,
    /// The palette, or `None` for white.
    pub palette: Option<usize>,
    pub over_life: OverLife,
    /// The particles are drawn white, and the palette is applied to the light that piles up.
    pub colors_by_pile_up: bool,
    /// Something opaque, or smoke, may hide some of the light.
    pub is_occluded: bool,
}

impl View {
    /// `between` is the fraction of a step by which the frame is past the last one.
    pub fn new(layer: &Layer, camera: &Camera, (width, height): (u32, u32), between: f32) -> Self {
        let look = &layer.look;
        let clip_from_world = camera.clip_from_world(width as f32 / height as f32);
        let to_w = clip_from_world.row(3);
        // Bound colours are already in the vertices.
        let is_replaced = look.color_by.is("age") && !look.over_life.color.is_empty();
        let has_palette = !look.binds_color() && !look.color_by.is("own") && !is_replaced;
        let (tone_base, tone_per_level, tone_per_speed) = match has_palette {
            false => (1.0, 0.0, 0.0),
            true if look.color_by.is("speed") => (0.0, 0.0, 1.0 / look.top_speed),
            // The young are hot, and hot is the palette's bright end.
            true => (0.0, 1.0, 0.0),
        };
        let projection = Projection {
            to_x: (clip_from_world.row(0) + to_w) * (0.5 * width as f32),
            to_y: (clip_from_world.row(1) + to_w) * (0.5 * height as f32),
            to_depth: camera.to_depth(),
            width,
            height,
            near: camera.near(),
            // A file's velocities are data, which do not move a static model's particles.
            lead: if layer.model.settings().is_static() { 0.0 } else { between * layer.step() },
            dt: layer.step(),
            // Like the sprites' size, it shrinks in a crowd, where it would only blur.
            streak: look.streak
                * (MOST_SPRITES as f32 / layer.sizing_count() as f32).sqrt().min(1.0),
            fade: look.fade,
            tone_base,
            tone_per_level,
            tone_per_speed,
            ortho_depth: camera.ortho_depth(),
            has_life_curves: (!look.over_life.is_empty()).into(),
        };
        let focal_pixels = 0.5 * height as f32 * camera.focal_length();
        let spacing =
            look.extent / camera.distance * focal_pixels / (layer.sizing_count() as f32).sqrt();
        let radius = 0.2 * look.size * spacing;
        let is_sprite = layer.sizing_count() <= MOST_SPRITES || radius > 0.6 || look.binds_size();
        let sprite = is_sprite.then(|| radius.clamp(0.5, 0.012 * height as f32 + 0.5));
        // Where the size is capped, so is the brightness: a few particles must not be blinding.
        let capped = sprite.map_or(1.0, |sprite| (sprite / radius).min(1.0));
        let colors_by_pile_up = has_palette
            && look.color_by.is("density")
            && !layer.model.settings().measures_density();
        Self {
            projection,
            camera: *camera,
            clip_from_world,
            focal_pixels,
            spacing,
            exposure: (0.5 * look.brightness * (spacing * capped).powi(2)).min(1e12),
            sprite,
            spots: spots(layer),
            palette: (has_palette && !colors_by_pile_up).then_some(look.palette),
            over_life: look.over_life.clone(),
            colors_by_pile_up,
            is_occluded: false,
        }
    }

    pub fn size(&self) -> (u32, u32) {
        (self.projection.width, self.projection.height)
    }

    pub fn pixels(&self) -> usize {
        self.projection.width as usize * self.projection.height as usize
    }

    /// What the splat looks colours up in: the palette, and then the factors on the light that the
    /// curves over life give, from death to birth.
    pub fn tables(&self) -> Vec<Vec4> {
        let factor = |entry: usize| {
            let color = self.over_life.color_at(1.0 - entry as f32 / (palette::LEN - 1) as f32);
            color * color.w
        };
        colors(self.palette).into_iter().chain((0..palette::LEN).map(factor)).collect()
    }

    /// The value of a pixel for each count in the splat image.
    pub fn light_per_count(&self) -> f32 {
        self.exposure / (FULL_LIGHT * self.spots as f32)
    }
}

/// How many spots to splat for each particle.
pub fn spots(layer: &Layer) -> usize {
    if layer.sizing_count() <= MOST_SPRITES && layer.look.streak > 0.0 { STREAK_SPOTS } else { 1 }
}

/// A [`View::palette`] as a table of linear colours.
pub fn colors(palette: Option<usize>) -> [Vec4; palette::LEN] {
    palette.map_or(&[Vec3::ONE; palette::LEN], palette::table).map(|color| color.extend(1.0))
}
