//! The CPU reference for `kernels/styles/channels.cl`.

use super::params::{self, Bound, Channels, Hidden};
use crate::particles::Vertex;
use crate::styles::HostVertices;
use glam::{Vec2, Vec3};
use rayon::prelude::*;

/// The fewest vertices that are worth a thread.
const BATCH: usize = 4096;

fn value_of(vertex: &Vertex, source: u32) -> f32 {
    match source {
        params::LEVEL => vertex.level,
        params::SPEED => Vec3::from(vertex.velocity).length(),
        source @ params::VELOCITY.. => vertex.velocity[(source - params::VELOCITY) as usize],
        source => vertex.position[(source - params::POSITION) as usize],
    }
}

fn place_on_scale(Bound { channel, column }: &Bound, vertex: &Vertex, index: usize) -> f32 {
    if channel.source == params::COLUMN {
        return f32::from_bits(column[index]);
    }
    let value = value_of(vertex, channel.source);
    let value = if channel.is_log != 0 { value.max(f32::MIN_POSITIVE).ln() } else { value };
    let place = (value - channel.low) * channel.scale;
    if place > 0.0 { place.min(1.0) } else { 0.0 }
}

/// The factor on the size of the particle at `index`.
pub fn size_factor(channels: &Channels, vertex: &Vertex, index: usize) -> f32 {
    let [low, high] = channels.size_factors.to_array();
    channels.size.as_ref().map_or(1.0, |it| low + (high - low) * place_on_scale(it, vertex, index))
}

pub fn is_hidden(channels: &Channels, vertex: &Vertex, index: usize) -> bool {
    let Some(Hidden { hiding, bits }) = &channels.hidden else { return false };
    let position = Vec3::from(vertex.position);
    let is_in_box =
        position.cmpge(hiding.low.truncate()).all() && position.cmple(hiding.high.truncate()).all();
    let is_within = |range: Vec2| (range.x..=range.y).contains(&value_of(vertex, hiding.source));
    !is_in_box
        || match hiding.source {
            params::UNBOUND => false,
            params::COLUMN => (bits[index / 32] >> (index % 32)) & 1 == 1,
            _ => !is_within(hiding.shown) || is_within(hiding.hidden),
        }
}

pub fn bind(channels: &Channels, HostVertices { vertices, sizes }: &mut HostVertices) {
    if let Some(color) = &channels.color {
        vertices.par_iter_mut().enumerate().with_min_len(BATCH).for_each(|(index, vertex)| {
            let tint = if color.channel.source == params::OWN_COLOR {
                let own = color.column[index].to_ne_bytes();
                std::array::from_fn(|at| {
                    ((u32::from(vertex.tint[at]) * u32::from(own[at]) + 127) / 255) as u8
                })
            } else {
                channels.palette[(place_on_scale(color, vertex, index) * 255.0 + 0.5) as usize]
            };
            vertex.tint[..3].copy_from_slice(&tint[..3]);
        });
    }
    if channels.size.is_some() {
        let all = (sizes, &*vertices).into_par_iter().enumerate().with_min_len(BATCH);
        all.for_each(|(index, (size, vertex))| {
            size.size_factor = size_factor(channels, vertex, index);
        });
    }
    if channels.hidden.is_some() {
        vertices.par_iter_mut().enumerate().with_min_len(BATCH).for_each(|(index, vertex)| {
            if is_hidden(channels, vertex, index) {
                vertex.level = -1.0;
            }
        });
    }
}
