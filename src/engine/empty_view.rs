//! Why a picture shows no particle.

use super::clock::Frame;
use super::frame::Engine;
use super::pick::{drawn_position, vertex};
use crate::jobs::offload;
use crate::ranges::pieces;
use crate::scene::objects::Address;
use crate::styles::channels::cpu::is_hidden;
use anyhow::Result;
use glam::{UVec2, Vec2};
use std::sync::Arc;

/// One particle in view settles it, so few are read at first.
const FIRST_READ: usize = 1 << 10;
const LATER_READS: usize = 1 << 18;
/// With more particles than this, only a picture with no light in it at all is looked into.
const MOST_READ: usize = 1 << 21;

/// Each of these comes closer to showing a particle than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EmptyView {
    NoneAlive,
    AllHidden,
    OutOfView,
}

impl std::fmt::Display for EmptyView {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::NoneAlive => "none is alive at this time",
            Self::AllHidden => "all are hidden or clipped",
            Self::OutOfView => "the camera points away from them",
        })
    }
}

impl Engine {
    /// Why the last frame showed no particle, or `None` if it showed one. No step may be under way.
    pub async fn empty_view(&self) -> Result<Option<EmptyView>> {
        let (simulation, scene) = (&self.run.simulation, self.shown_scene());
        let mut reason = EmptyView::NoneAlive;
        for (index, layer) in simulation.layers.iter().enumerate() {
            if scene.running().hides(&Address::layer(index)) {
                reason = reason.max(EmptyView::AllHidden);
                continue;
            }
            let (view, count) = (self.view_of(index, &Frame::default()), layer.layer().count());
            let (size, has_rebirths) = (UVec2::from(view.size()).as_vec2(), layer.has_rebirths());
            let channels = match layer.layer().look.hides() {
                true => Arc::new(layer.sizes_and_hiding().await?),
                false => Arc::default(),
            };
            let first = count.min(FIRST_READ);
            for range in pieces(0..first, FIRST_READ).chain(pieces(first..count, LATER_READS)) {
                if range.start > 0 && count > MOST_READ && self.light().0 > 0.0 {
                    return Ok(None);
                } else if range.start > MOST_READ {
                    break;
                }
                let (chunk, channels) = (layer.read_moving(range.clone()).await?, channels.clone());
                let (projection, first) = (view.projection, range.start);
                let why_unseen = move |at| {
                    let Some(vertex) = vertex(&chunk, at, has_rebirths) else {
                        return Some(EmptyView::NoneAlive);
                    };
                    if channels.iter().any(|it| is_hidden(it, &vertex, first + at)) {
                        return Some(EmptyView::AllHidden);
                    }
                    let pixel = projection.pixel(drawn_position(&vertex, &projection));
                    let is_inside =
                        |(at, _): (Vec2, _)| at.cmpge(Vec2::ZERO).all() && at.cmple(size).all();
                    (!pixel.is_some_and(is_inside)).then_some(EmptyView::OutOfView)
                };
                let mut places = 0..range.len();
                let search =
                    move || places.try_fold(reason, |most, at| Some(most.max(why_unseen(at)?)));
                let Some(found) = offload(search).await else { return Ok(None) };
                reason = found;
            }
        }
        Ok(Some(reason))
    }
}
