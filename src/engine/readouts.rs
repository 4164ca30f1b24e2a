//! What the last frame left: its picture, its legends and its timings.

use super::frame::Engine;
use crate::machine::Costs;
use crate::render::Display;
use crate::styles::channels::{ColorScale, Summary};
use anyhow::Result;
use image::RgbaImage;
use std::cell::RefCell;
use std::rc::Rc;

/// A recent frame's parts in milliseconds, from the devices' own timers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timings {
    pub acquire: f32,
    pub kernel: f32,
    /// The part of `kernel` that took the steps. The rest drew, and costs the same at any speed.
    pub steps: f32,
    pub release: f32,
    pub draw: f32,
}

impl Engine {
    /// Where the last finished frame is kept.
    pub fn display(&self) -> Rc<RefCell<Display>> {
        self.display.clone()
    }

    /// The last frame.
    pub fn picture(&mut self) -> Result<RgbaImage> {
        self.display.borrow_mut().picture()
    }

    /// The last frame's mean light before bloom, and its centre as fractions from the lower left.
    pub fn light(&self) -> (f64, glam::DVec2) {
        self.display.borrow().light()
    }

    /// A legend for each layer that has one.
    pub fn color_scales(&self) -> Vec<ColorScale> {
        let layers = &self.run.simulation.layers;
        let titled = |layer: &super::layer::RunningLayer| {
            let scale = layer.color_scale.clone()?;
            let title = format!("{}: {}", layer.layer().name, scale.title);
            Some(if layers.len() > 1 { ColorScale { title, ..scale } } else { scale })
        };
        layers.iter().filter_map(titled).collect()
    }

    /// The columns that any layer's `color_by` and `size_by` can name.
    pub fn column_names(&self) -> Vec<String> {
        let names = self
            .run
            .simulation
            .layers
            .iter()
            .flat_map(|layer| &layer.overview.columns)
            .map(Summary::key);
        Vec::from_iter(names.collect::<std::collections::BTreeSet<_>>())
    }

    pub fn timings(&self) -> Timings {
        let Costs { acquire, kernel, release } = self.costs;
        let [acquire, kernel, steps, release] =
            [acquire, kernel, self.step_time, release].map(|part| part.as_secs_f32() * 1e3);
        let draw = self.timers.passes().map(|(_, ms)| ms).sum::<f32>()
            + self.display.borrow().milliseconds();
        Timings { acquire, kernel, steps, release, draw }
    }

    /// The milliseconds of each kernel since this was last called, and of each of OpenGL's passes
    /// in a recent frame. Kernels are timed from the first call on.
    pub fn take_passes(&mut self) -> Vec<(String, f32)> {
        let kernels = match &self.run.simulation.backend.gpu {
            Some(gpu) => {
                gpu.time_passes(true);
                gpu.take_passes()
            }
            None => vec![("CPU engine".into(), self.costs.kernel)],
        };
        let kernels = kernels.into_iter().map(|(name, time)| (name, time.as_secs_f32() * 1e3));
        let drawing = self.timers.passes().map(|(name, ms)| (format!("draw {name}"), ms));
        let tone_map = ("tone map".into(), self.display.borrow().milliseconds());
        kernels.chain(drawing).chain([tone_map]).collect()
    }
}
