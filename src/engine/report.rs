//! What the engine is running on, for the overlay and for scripts.

use super::frame::Engine;
use super::motion::Motion;
use super::simulation::Simulation;
use super::{filter, sky};
use crate::jobs::block_on;
use crate::physics::Facts;
use anyhow::Result;
use ocl_share::Route;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub device: String,
    /// `None` for the built-in engine.
    pub device_index: Option<usize>,
    pub gl_renderer: String,
    /// The route of the particles, or of the image or volume that is made of them.
    pub route: String,
    /// `points` or `splat`; or `smoke`, which neither of those draws. This and the route are those of
    /// the layer with the most particles.
    pub renderer: &'static str,
    pub particles: u64,
    /// The facts of the first layer that has any.
    #[serde(flatten)]
    pub facts: Facts,
    pub layers: Vec<LayerReport>,
    pub objects: Vec<Object>,
    pub skipped_routes: Vec<SkippedRoute>,
    /// Shared data that has crossed the host in frames so far. The built-in engine reports none.
    pub host_bytes: Option<u64>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct LayerReport {
    pub name: String,
    pub model: &'static str,
    pub renderer: &'static str,
    pub particles: u64,
    #[serde(flatten)]
    pub facts: Facts,
}

#[derive(Clone, Debug, Serialize)]
pub struct Object {
    pub name: String,
    pub route: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SkippedRoute {
    pub route: String,
    pub reason: String,
}

impl Simulation {
    /// What one layer's solver says about itself, or else the first that says anything.
    pub fn facts(&self, layer: Option<usize>) -> Facts {
        let mut all = self.layers.iter().map(|layer| layer.facts());
        match layer {
            Some(index) => all.nth(index),
            None => all.find(|facts| !facts.0.is_empty()),
        }
        .unwrap_or_default()
    }

    /// Adds to the facts those that take work to find. No step may be under way.
    pub async fn measure_facts(&self) -> Result<()> {
        self.ensure_settled()?;
        for layer in &self.layers {
            let measure =
                |motion: &mut Motion| motion.solver().map(|it| it.measure_facts()).transpose();
            layer.with_motion(measure).await?;
        }
        Ok(())
    }
}

impl Engine {
    /// It waits for any task that is using the shared objects.
    pub fn report(&self) -> Report {
        let simulation = &self.run.simulation;
        let backend = &simulation.backend;
        let layers = simulation.layers.iter().map(|it| it.layer()).zip(&self.drawers);
        let layers: Vec<_> = layers.map(|(layer, (_, drawer))| (layer, drawer.names())).collect();
        let largest = layers.iter().rev().max_by_key(|(layer, _)| layer.particles);
        let (renderer, name) = largest.map_or(("points", ""), |&(_, names)| names);
        let mut skipped = backend.skipped.clone();
        let (route, objects): (_, Vec<_>) = match block_on(backend.share_if_any()) {
            Some(share) => {
                let objects = share.objects();
                let own = objects.iter().find(|object| object.name == name);
                let passed_over = own.map_or(share.skipped(), |object| &object.skipped);
                skipped.extend(passed_over.iter().map(|it| (it.route, it.reason.clone())));
                let route = own.map_or(share.route(), |object| object.route);
                (route, objects.into_iter().map(|object| (object.name, object.route)).collect())
            }
            None => {
                let better = Route::ALL.iter().filter(|&&route| route != Route::HostCopy);
                skipped.extend(better.map(|&route| {
                    (route, "the built-in engine computes on the CPU, without OpenCL".into())
                }));
                let sky = self.sky.iter().flat_map(|_| sky::OBJECTS);
                let effects = sky.chain(self.filtering.iter().flat_map(|_| filter::OBJECTS));
                let names = layers.iter().map(|&(_, (_, name))| name).chain(effects);
                (Route::HostCopy, names.map(|name| (name.to_owned(), Route::HostCopy)).collect())
            }
        };
        let object = |(name, route): (String, Route)| Object { name, route: route.to_string() };
        let skip =
            |(route, reason): (Route, String)| SkippedRoute { route: route.to_string(), reason };
        Report {
            device: backend.device_name(),
            device_index: backend.device().map(|device| device.index),
            gl_renderer: self.gl.info().renderer.clone(),
            route: route.to_string(),
            renderer,
            particles: self.scene().particles(),
            facts: simulation.facts(None),
            layers: layers
                .iter()
                .enumerate()
                .map(|(index, &(layer, (renderer, _)))| LayerReport {
                    name: layer.name.clone(),
                    model: layer.model.kind(),
                    renderer,
                    particles: layer.particles,
                    facts: simulation.facts(Some(index)),
                })
                .collect(),
            objects: objects.into_iter().map(object).collect(),
            skipped_routes: skipped.into_iter().map(skip).collect(),
            host_bytes: backend.device().map(|_| self.host_bytes),
            notes: [&backend.notes[..], &simulation.source.notes(), &simulation.size_notes()]
                .concat(),
        }
    }
}
