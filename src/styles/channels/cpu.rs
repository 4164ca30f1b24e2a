//! The CPU reference for `kernels/styles/channels.cl`.

use super::params::{self, Bound, Channels};
use crate::particles::Vertex;
use crate::styles::HostVertices;
use glam::Vec3;
use rayon::prelude::*;

/// The fewest vertices that are worth a thread.
const BATCH: usize = 4096;

fn place_on_scale(Bound { channel, column }: &Bound, vertex: &Vertex, index: usize) -> f32 {
    let value = match channel.source {
        params::COLUMN => return f32::from_bits(column[index]),
        params::LEVEL => vertex.level,
        params::SPEED => Vec3::from(vertex.velocity).length(),
        source @ params::VELOCITY.. => vertex.velocity[(source - params::VELOCITY) as usize],
        source => vertex.position[(source - params::POSITION) as usize],
    };
    let value = if channel.is_log != 0 { value.max(f32::MIN_POSITIVE).ln() } else { value };
    let place = (value - channel.low) * channel.scale;
    if place > 0.0 { place.min(1.0) } else { 0.0 }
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
    if let Some(bound) = &channels.size {
        let [low, high] = channels.size_factors.to_array();
        let all = (sizes, &*vertices).into_par_iter().enumerate().with_min_len(BATCH);
        all.for_each(|(index, (size, vertex))| {
            size.size_factor = low + (high - low) * place_on_scale(bound, vertex, index);
        });
    }
}
