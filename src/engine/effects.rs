//! The sky and the filter. Each exists only while the scene asks for it.

#[cfg(test)]
mod tests;

use super::Backend;
use super::filter::{self, Filtering};
use super::host::Costs;
use super::sky::{self, Sky};
use crate::plan::view::View;
use crate::render::{Painter, Subject};
use crate::scene::Scene;
use crate::scene::look::Filter;
use anyhow::{Context, Result};

/// They belong to one backend, and are to be dropped when the engine leaves it.
#[derive(Default)]
pub struct Effects {
    sky: Option<Sky>,
    filtering: Option<Filtering>,
    /// Nothing, but in the frame that makes the sky.
    sky_costs: Costs,
    filter_costs: Costs,
}

impl Effects {
    /// Makes or frees the sky, as the scene asks.
    pub fn prepare(&mut self, backend: &Backend, scene: &Scene) -> Result<()> {
        let seed = (scene.look.sky > 0.0).then_some(scene.seed as u32);
        self.sky.take_if(|sky| Some(sky.seed) != seed);
        self.sky_costs = Costs::default();
        if let (None, Some(seed)) = (&self.sky, seed) {
            let advice = "cannot make the sky; --set look.sky=0 does without";
            let (sky, costs) = Sky::new(backend, seed).context(advice)?;
            (self.sky, self.sky_costs) = (Some(sky), costs);
        }
        Ok(())
    }

    /// Draws a frame in front of the sky, if there is one.
    pub fn draw(
        &self,
        painter: &mut Painter,
        scene: &Scene,
        view: &View,
        subject: Subject,
    ) -> Result<()> {
        match &self.sky {
            Some(sky) => sky.show(|maps| painter.draw(scene, view, subject, Some(maps))),
            None => painter.draw(scene, view, subject, None),
        }
    }

    /// Presents the painter's last frame, through the filter if there is one.
    pub fn present(
        &mut self,
        backend: &Backend,
        filter: Filter,
        painter: &mut Painter,
        surface: &mut impl glium::Surface,
    ) -> Result<()> {
        let size = painter.size();
        self.filtering.take_if(|it| (it.filter, it.size) != (filter, size));
        self.filter_costs = Costs::default();
        let filtering = match &mut self.filtering {
            Some(filtering) => filtering,
            None if filter == Filter::None => return painter.present(surface),
            none => {
                let advice = "cannot filter the picture; --filter none does without";
                none.insert(Filtering::new(backend, filter, size).context(advice)?)
            }
        };
        self.filter_costs = filtering.present(painter, surface)?;
        Ok(())
    }

    pub fn costs(&self) -> Costs {
        self.sky_costs + self.filter_costs
    }

    /// OpenGL's time for a recent frame, beyond the painter's.
    pub fn milliseconds(&self) -> f32 {
        self.filtering.as_ref().map_or(0.0, Filtering::milliseconds)
    }

    /// The names of the textures that are in use.
    pub fn objects(&self) -> impl Iterator<Item = &'static str> {
        let filtering = self.filtering.iter().flat_map(|_| filter::OBJECTS);
        self.sky.iter().flat_map(|_| sky::OBJECTS).chain(filtering)
    }
}
