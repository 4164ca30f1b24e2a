//! The halo around bright things.

use super::full_screen::{Blending, FullScreenPass};
use super::pass::{self, Pass, glsl, smooth};
use anyhow::Result;
use glium::texture::{Texture2d, UncompressedFloatFormat};
use glium::uniform;

/// The pyramid ends at about this height, so that the halo is as wide at any resolution.
const TOP_HEIGHT: u32 = 12;
/// Each level keeps a share of its own light, so the halo holds as much light as the scene.
pub const KEPT: f32 = 0.22;
/// The blur's size on the way back up the pyramid, relative to its size on the way down.
pub const UPWARD_REACH: f32 = 0.7;

/// How many times each level of the pyramid is halved, for a scene of this height.
pub fn halvings(height: u32) -> std::ops::RangeInclusive<u32> {
    1..=(height / TOP_HEIGHT).max(2).ilog2()
}

pub struct Bloom {
    /// For the half-size level, the quarter-size one, and all that are smaller.
    blurs: [FullScreenPass; 3],
    scene_size: (u32, u32),
    levels: Vec<Texture2d>,
}

impl Bloom {
    pub fn new() -> Self {
        let mut blurs = [(); 3].map(|()| FullScreenPass::new(glsl!("render/bloom.glsl")));
        blurs[1].with_macros(&[("SQUARE", true)]);
        blurs[2].with_macros(&[("DISC", true)]);
        Self { blurs, scene_size: (0, 0), levels: Vec::new() }
    }

    pub fn spread(&mut self, pass: Pass, scene: &Texture2d) -> Result<()> {
        if scene.dimensions() != self.scene_size {
            let level = |halvings: u32| {
                let size = [scene.width(), scene.height()].map(|side| (side >> halvings).max(1));
                pass::texture(pass.gl, UncompressedFloatFormat::F11F11F10, size.into())
            };
            self.levels = halvings(scene.height()).map(level).collect::<Result<_>>()?;
            self.scene_size = scene.dimensions();
        }
        let Self { blurs, levels, .. } = self;
        let mut resample = |from: &Texture2d, level: usize, texels: f32, blending| {
            let reach = [texels / from.width() as f32, texels / from.height() as f32];
            let uniforms = uniform! { source: smooth(from.sampled()), reach: reach };
            blurs[level.min(2)].run(pass, &levels[level], &uniforms, blending)
        };
        for (level, from) in (0..levels.len()).zip([scene].into_iter().chain(&*levels)) {
            resample(from, level, 1.0, Blending::Replace)?;
        }
        for level in (1..levels.len()).rev() {
            resample(&levels[level], level - 1, UPWARD_REACH, Blending::Keep(KEPT))?;
        }
        Ok(())
    }

    /// That of the last [`Bloom::spread`].
    pub fn halo(&self) -> &Texture2d {
        &self.levels[0]
    }
}
