//! Finding the particle under the cursor, and reading its values.
//!
//! It reads the particles back and searches them on the host, so it works for any model and style.

use super::clock::Frame;
use super::frame::Engine;
use super::layer::RunningLayer;
use crate::jobs::{Control, offload};
use crate::particles::{CHUNK, Particles, Values, Vertex, WAITING};
use crate::ranges::pieces;
use crate::styles::channels::{self, Channels};
use crate::styles::{LayerFrame, Stage};
use crate::view::{Projection, View};
use anyhow::{Context, Result};
use glam::{Vec2, Vec3};
use rayon::prelude::*;
use std::sync::Arc;

/// Columns of these names, in any letter case, tell a particle from one frame to the next.
const ID_COLUMNS: [&str; 4] = ["id", "ids", "particleids", "particle_id"];

/// Which particle is meant.
#[derive(Clone, Debug, PartialEq)]
pub struct ParticleId {
    pub layer: usize,
    pub index: usize,
    /// In a series, whose frames may be in any order: the column of ids, and the particle's.
    id: Option<(String, Values)>,
}

/// What there is to say about a particle.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    /// Where it is drawn. `None` while it is not in the scene.
    pub position: Option<Vec3>,
    /// Each column's name, and its value with all its digits.
    pub values: Vec<(String, String)>,
}

/// A particle near the cursor.
#[derive(Clone, Copy)]
struct Candidate {
    index: usize,
    /// The depth of its surface under the cursor.
    depth: f32,
    /// From the cursor, in pixels.
    distance: f32,
    is_under_cursor: bool,
}

/// What the search of one layer needs.
struct Search {
    projection: Projection,
    /// In pixels.
    cursor: Vec2,
    reach: f32,
    /// A particle's radius in pixels, at depths that double from `NEAREST` times `distance`.
    radii: [f32; 32],
    distance: f32,
    is_opaque: bool,
    /// For balls: the length of a pixel at an apparent depth of 1. Otherwise 0.
    bulge_per_pixel: f32,
    /// A life of 0 means that a particle is not born yet.
    has_rebirths: bool,
    channels: Option<Channels>,
}

impl Search {
    const NEAREST: f32 = 1.0 / 128.0;

    fn radius(&self, depth: f32) -> f32 {
        let ratio = self.projection.apparent_depth(depth) / (Self::NEAREST * self.distance);
        let place = ratio.log2().clamp(0.0, 30.0);
        let [near, far] = [0, 1].map(|next| self.radii[place as usize + next]);
        near.powf(1.0 - place.fract()) * far.powf(place.fract())
    }

    fn candidate(&self, chunk: &Particles, first: usize, at: usize) -> Option<Candidate> {
        let (vertex, index) = (vertex(chunk, at, self.has_rebirths)?, first + at);
        let (pixel, depth) = self.projection.pixel(drawn_position(&vertex, &self.projection))?;
        let channels = self.channels.as_ref();
        let (distance, factor) = (
            pixel.distance(self.cursor),
            channels.map_or(1.0, |it| channels::cpu::size_factor(it, &vertex, index)),
        );
        // The first test spares most particles the cost of their own radius.
        let is_near = |radius: f32| distance <= self.reach + factor * radius;
        let nearer =
            (self.projection.apparent_depth(depth) / (Self::NEAREST * self.distance)).log2();
        if !is_near(self.radii[(nearer as usize).min(31)])
            || channels.is_some_and(|it| channels::cpu::is_hidden(it, &vertex, index))
        {
            return None;
        }
        let radius = self.radius(depth);
        let is_under_cursor = distance <= (factor * radius).max(1.0);
        let bulge = ((factor * radius).powi(2) - distance.powi(2)).max(0.0).sqrt();
        let depth = depth - bulge * self.bulge_per_pixel * self.projection.apparent_depth(depth);
        is_near(radius).then_some(Candidate { index, depth, distance, is_under_cursor })
    }

    /// Of opaque particles under the cursor the front one is better, and otherwise the closer.
    fn better(&self, a: Candidate, b: Candidate) -> Candidate {
        let rank = |it: Candidate| match self.is_opaque && it.is_under_cursor {
            true => (0, it.depth, it.distance, it.index),
            false => (1, it.distance, it.depth, it.index),
        };
        if rank(b) < rank(a) { b } else { a }
    }
}

/// `None` for a particle that is not in the scene.
pub(super) fn vertex(particles: &Particles, index: usize, has_rebirths: bool) -> Option<Vertex> {
    let (position, level) =
        (particles.position[index], particles.life.get(index).copied().unwrap_or(1.0));
    let velocity = particles.velocity.get(index).copied().unwrap_or_default();
    let is_absent = position == WAITING || has_rebirths && level <= 0.0;
    (!is_absent).then_some(Vertex { position, level, velocity, tint: [0; 4] })
}

pub(super) fn drawn_position(vertex: &Vertex, projection: &Projection) -> Vec3 {
    Vec3::from(vertex.position) + Vec3::from(vertex.velocity) * projection.lead
}

impl Engine {
    /// How a frame that has been drawn showed a layer.
    pub(super) fn view_of(&self, layer: usize, frame: &Frame) -> View {
        let (simulation, scene) = (&self.run.simulation, self.shown_scene());
        let between = simulation.frame_of(layer, frame, simulation.steps()).between;
        View::new(&scene.layers[layer], &scene.camera, self.size(), between)
    }

    /// The particle that the last `frame` showed at a point, or else the closest within `reach`.
    /// Lengths are in half heights, from the picture's centre. No step may be under way.
    pub async fn pick(
        &self,
        frame: &Frame,
        (at, reach): (Vec2, f32),
        control: &Control,
    ) -> Result<Option<ParticleId>> {
        let (layers, mut done, mut found) = (&self.run.simulation.layers, 0, Vec::new());
        for (index, layer) in layers.iter().enumerate() {
            let (search, mut best) =
                (Arc::new(self.search(index, frame, (at, reach), control).await?), None);
            for range in pieces(0..layer.layer().count(), CHUNK) {
                control.progress(done, self.scene().count())?;
                done += range.len();
                let (first, search, chunk) =
                    (range.start, search.clone(), layer.read_moving(range).await?);
                let find = offload(move || {
                    let candidates = (0..chunk.len())
                        .into_par_iter()
                        .filter_map(|at| search.candidate(&chunk, first, at));
                    candidates.chain(best).reduce_with(|a, b| search.better(a, b))
                });
                best = find.await;
            }
            found.extend(best.map(|best| (index, best, search.is_opaque)));
        }
        // What is behind an opaque particle cannot be meant, and a direct hit beats a near miss.
        let covers = found.iter().filter(|(_, it, is_opaque)| *is_opaque && it.is_under_cursor);
        let cover = covers.map(|(_, it, _)| it.depth).fold(f32::INFINITY, f32::min);
        let rank =
            |it: &Candidate| if it.is_under_cursor { (0, it.depth) } else { (1, it.distance) };
        let seen = found.into_iter().filter(|(_, it, _)| it.depth <= cover);
        let best = seen.reduce(|a, b| if rank(&b.1) < rank(&a.1) { b } else { a });
        Ok(best.map(|(layer, Candidate { index, .. }, _)| {
            let columns = layers[layer].columns();
            let ids = ID_COLUMNS.iter().find_map(|name| columns.attribute(name));
            let ids = ids.filter(|_| self.run.simulation.plays(layer));
            ParticleId {
                layer,
                index,
                id: ids.map(|it| (it.name.clone(), it.values.slice(index..index + 1))),
            }
        }))
    }

    async fn search(
        &self,
        index: usize,
        frame: &Frame,
        (at, reach): (Vec2, f32),
        control: &Control,
    ) -> Result<Search> {
        let (running, drawer) = (&self.run.simulation.layers[index], &self.drawers[index].1);
        let (scene, view) = (self.shown_scene(), &self.view_of(index, frame));
        let targets = self.textures.as_ref().context("nothing has been drawn")?.targets();
        let (backend, layer) = (&running.backend, running.layer());
        let drawn =
            LayerFrame { backend, scene, layer, view, time: self.shown_time, targets, control };
        let depth = |place: usize| Search::NEAREST * scene.camera.distance * (place as f32).exp2();
        let half = 0.5 * glam::UVec2::from(view.size()).as_vec2();
        Ok(Search {
            projection: view.projection,
            cursor: half + at * half.y,
            reach: reach * half.y,
            radii: std::array::from_fn(|place| drawer.radius_in_pixels(&drawn, depth(place))),
            distance: scene.camera.distance,
            is_opaque: drawer.stage() == Stage::Opaque,
            bulge_per_pixel: if drawer.draws_balls(&drawn) {
                view.focal_pixels.recip()
            } else {
                0.0
            },
            has_rebirths: running.has_rebirths(),
            channels: running.sizes_and_hiding().await?,
        })
    }

    /// A particle's values, as of the last `frame`. No step may be under way.
    pub async fn read_particle(&self, particle: &mut ParticleId, frame: &Frame) -> Result<Reading> {
        let Some(layer) = self.run.simulation.layers.get(particle.layer) else {
            return Ok(Reading::default());
        };
        let index = match particle.id.clone() {
            None => Some(particle.index).filter(|&index| index < layer.layer().count()),
            Some(id) => layer.with_columns(move |columns| find_id(columns, &id)).await,
        };
        let Some(index) = index else { return Ok(Reading::default()) };
        particle.index = index;
        let one = layer.read(index..index + 1).await?;
        let Some(vertex) = vertex(&one, 0, layer.has_rebirths()) else {
            return Ok(Reading::default());
        };
        let position = drawn_position(&vertex, &self.view_of(particle.layer, frame).projection);
        Ok(Reading { position: Some(position), values: values(&one, index, layer) })
    }
}

fn find_id(columns: &Particles, (name, id): &(String, Values)) -> Option<usize> {
    let ids = &columns.attribute(name)?.values;
    // Numbers are quick to compare, and their texts settle what an `f64` cannot tell apart.
    let (number, text) = (id.number(0), id.text(0));
    (0..ids.len())
        .into_par_iter()
        .find_first(|&at| ids.number(at) == number && ids.text(at) == text)
}

/// The values of a particle that was read by itself.
fn values(one: &Particles, index: usize, layer: &RunningLayer) -> Vec<(String, String)> {
    let mut rows = vec![("index", index.to_string())];
    let coordinates =
        one.position[0].into_iter().zip(layer.origin).map(|(it, origin)| coordinate(it, origin));
    rows.extend(["x", "y", "z"].into_iter().zip(coordinates));
    let is_static = layer.layer().model.settings().is_static();
    if let Some(velocity) =
        one.velocity.first().filter(|_| !is_static || layer.overview.top_speed > 0.0)
    {
        rows.extend(["vx", "vy", "vz"].into_iter().zip(velocity.map(short)));
        rows.push(("speed", short(Vec3::from(*velocity).length())));
    }
    rows.extend(one.mass.first().map(|&mass| ("mass", short(mass))));
    rows.extend(one.life.first().map(|&life| ("life", short(life))));
    rows.extend(
        one.color.first().map(|[red, green, blue]| ("colour", format!("{red} {green} {blue}"))),
    );
    for attribute in &one.attributes {
        let text = match &attribute.values {
            Values::F32(values) => short(values[0]),
            Values::F64(values) => short(values[0]),
            values => values.text(0).unwrap_or_default(),
        };
        rows.push((&attribute.name, text));
    }
    rows.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

/// All the digits of a float, with an exponent only where that saves many zeros.
fn short(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").trim_end_matches(".0").into()
}

/// A coordinate as the file has it, with no more decimals than the stored offset can vouch for.
fn coordinate(offset: f32, origin: f64) -> String {
    if origin == 0.0 {
        return short(offset);
    }
    let decimals = offset.to_string().split_once('.').map_or(0, |(_, after)| after.len());
    format!("{:.*}", decimals.min(17), origin + f64::from(offset))
}
