//! What the engine is running on, for the overlay and for scripts.

use super::host::Output;
use super::{Engine, Renderer, smoke};
use crate::scene::schema::Choice;
use ocl_share::Route;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub device: String,
    /// `None` for the built-in engine.
    pub device_index: Option<usize>,
    pub gl_renderer: String,
    /// That of the particles, or of the image or volume that is made of them.
    pub route: String,
    /// `points` or `splat`; or `smoke`, which neither of those draws.
    pub renderer: &'static str,
    pub particles: u64,
    pub objects: Vec<Object>,
    pub skipped_routes: Vec<SkippedRoute>,
    /// Shared data that has crossed the host in frames so far. The built-in engine reports none.
    pub host_bytes: Option<u64>,
    pub notes: Vec<String>,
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

impl Engine {
    pub fn report(&self) -> Report {
        let simulation = &self.simulation;
        let backend = &simulation.backend;
        let (renderer, name) = match simulation.output {
            Output::Splat => (Renderer::Splat.name(), "splat image"),
            Output::Smoke => ("smoke", smoke::OBJECT),
            _ => (Renderer::Points.name(), "particles"),
        };
        let mut skipped = backend.skipped.clone();
        let (route, objects): (_, Vec<_>) = match backend.share() {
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
                skipped.extend(
                    better.map(|&route| (route, "the built-in engine computes on the host".into())),
                );
                let names = [name].into_iter().chain(self.effects.objects());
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
            particles: self.scene().particles,
            objects: objects.into_iter().map(object).collect(),
            skipped_routes: skipped.into_iter().map(skip).collect(),
            host_bytes: backend.device().map(|_| self.host_bytes),
            notes: [&backend.notes[..], &simulation.source.notes].concat(),
        }
    }
}
