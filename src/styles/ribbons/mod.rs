//! A band of light along each particle's recent path, which stays fixed in the world.

use super::history::{History, MOST_SAMPLES};
use super::points::{self, ParticleUniforms, Primitive};
use super::{Drawer, GlVertices, Input, LayerFrame, Stage, Style};
use crate::bench::Case;
use crate::render::Palette;
use crate::render::pass::{self, LazyProgram, Pass, glsl};
use crate::scene::StyleSettings;
use crate::scene::schema::{Describe, NOT_NEGATIVE, Visitor, key};
use anyhow::{Result, ensure};
use glium::uniform;
use glium::uniforms::{UniformValue, Uniforms};
use ocl_share::Share;
use std::ops::RangeInclusive;

pub const STYLE: Style = Style {
    name: "ribbons",
    settings: || Box::<Settings>::default(),
    input: |_, _, _| Input::VertexBuffers,
    drawer: |_| Box::<Ribbons>::default(),
};

pub const BENCHMARKS: &[Case] = &[];

/// The samples along a ribbon. It has fewer where there are many particles.
const SAMPLES: RangeInclusive<usize> = 4..=64;
/// Beyond this many particles, ribbons grow thinner and fainter, so that the exposure stays the same.
const FEW: f32 = 300.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub length: f32,
    pub width: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { length: 0.4, width: 0.0 }
    }
}

impl StyleSettings for Settings {
    fn takes_life_curves(&self) -> bool {
        true
    }

    fn follows_particles(&self) -> bool {
        true
    }

    /// The last sample of a ribbon can be up to half as old again as the ribbon is long.
    fn memory(&self) -> f32 {
        2.0 * self.length
    }
}

impl Describe for Settings {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let length = key("ribbon_length", "s", "How much of a particle's path its ribbon shows");
        v.number(length, &mut self.length, 1e-9..=1e18);
        let width = key(
            "ribbon_width",
            "m",
            "A ribbon's width at its head; 0 chooses it from the particle count",
        );
        v.number(width, &mut self.width, NOT_NEGATIVE);
    }
}

#[derive(Default)]
struct Ribbons {
    history: Option<History>,
    program: LazyProgram,
    palette: Palette,
}

/// The ages of the samples, as shares of the ribbon's length, and other uniforms.
struct WithAges<U>(Vec<f32>, U);

impl<U: Uniforms> Uniforms for WithAges<U> {
    fn visit_values<'a, F: FnMut(&str, UniformValue<'a>)>(&'a self, mut visit: F) {
        for (index, &age) in self.0.iter().enumerate() {
            visit(&format!("ages[{index}]"), UniformValue::Float(age));
        }
        self.1.visit_values(visit);
    }
}

impl Drawer for Ribbons {
    fn names(&self) -> (&'static str, &'static str) {
        ("points", "particles")
    }

    fn stage(&self) -> Stage {
        Stage::Additive
    }

    fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        buffers: Vec<GlVertices>,
        _: Option<&Share>,
    ) -> Result<()> {
        let (LayerFrame { view, targets, .. }, look) = (frame, &frame.layer.look);
        let (Settings { length, width }, count) = (look.settings(), frame.layer.count());
        let most = MOST_SAMPLES / SAMPLES.start();
        ensure!(
            count <= most && buffers.len() == 1,
            "the ribbons style draws up to {most} particles; lower -n, or use glow"
        );
        let slots = (MOST_SAMPLES / count).min(*SAMPLES.end());
        let history = History::renewed(&mut self.history, frame, slots)?;
        // The first frame of each interval stays as a sample.
        let interval_of = |time: f64| (time / f64::from(length) * (slots - 2) as f64).floor();
        let keeps_newest = match history.times[..] {
            [newest, before, ..] => {
                frame.time > newest && interval_of(newest) != interval_of(before)
            }
            [only] => frame.time > only,
            [] => true,
        };
        let palette = self.palette.get(pass.gl, points::opaque_palette(frame))?;
        history.record(pass, frame, (&buffers, palette), keeps_newest)?;

        let crowding = (FEW / count as f32).sqrt().min(1.0);
        let own = uniform! {
            width: look.size * if width > 0.0 { width } else { 0.012 * look.extent * crowding },
            final_size: look.final_size,
            intensity: look.brightness * crowding,
            // Without occlusion the shader reads none, and any texture will do.
            occlusion: pass::exact(targets.occlusion.unwrap_or(palette).sampled()),
        };
        let ages =
            history.times.iter().map(|time| ((frame.time - time) / f64::from(length)) as f32);
        let own = history.uniforms(frame, WithAges(ages.collect(), own));
        let shaders = (
            glsl!(
                "render/camera.glsl",
                "styles/particle.glsl",
                "styles/history/history.glsl",
                "styles/history/recall.glsl",
                "styles/ribbons/ribbon.vert"
            ),
            None,
            glsl!("render/camera.glsl", "styles/glow/occlusion.glsl", "styles/ribbons/ribbon.frag"),
        );
        let macros = [("SIZED", look.binds_size()), ("OCCLUDED", view.is_occluded)];
        points::draw(
            &mut pass.onto(targets.color)?,
            (buffers, Primitive::Quads(history.times.len() - 1)),
            self.program.get(pass.gl, shaders, &macros)?,
            &ParticleUniforms::new(view, palette, own),
            &pass.parameters(pass::add()),
        )
    }
}
