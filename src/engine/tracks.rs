//! Making the running layers follow the scene's tracks.
//!
//! A step uses the values at its own start, and a picture those at the time that it shows. So a run
//! does not depend on how its steps are divided among frames, or on where it was resumed.

use super::clock::Frame;
use super::layer::{RunningLayer, StateSource};
use super::simulation::{Simulation, input};
use super::step::Drawing;
use crate::jobs::Control;
use crate::machine::Costs;
use crate::scene::Look;
use crate::scene::schema::widen;
use anyhow::Result;

impl Simulation {
    /// Readies the layers for a frame that aims for the step `target` and shows a time. It says
    /// whether any has changed.
    pub(super) async fn follow_tracks(
        &mut self,
        (frame, target): (&Frame, u64),
        shown_time: f64,
        control: &Control,
    ) -> Result<bool> {
        let mut has_changed = false;
        for index in 0..self.layers.len() {
            if self.scene().animates_layer(index) {
                let (layer, own) = (&self.layers[index], self.frame_of(index, frame, target));
                // With no step to take, the values stay those of the step before.
                let back = if own.steps == 0 { widen(layer.layer().step()) } else { 0.0 };
                let time = layer.clock.time() - back;
                let look = self.scene().at(shown_time).layers[index].look.clone();
                has_changed |= self.animate(index, time, look, control).await?;
            }
        }
        Ok(has_changed)
    }

    /// Takes a layer's steps, one at a time for as long as a track changes how it moves.
    pub(super) async fn step_layer(
        &mut self,
        index: usize,
        mut frame: Frame,
        drawing: Option<Drawing<'_>>,
        control: &Control,
    ) -> Result<Costs> {
        let mut costs = Costs::default();
        let end = self.scene().motion_tracks_end(index);
        while let Some(end) = end.filter(|_| frame.steps > 0) {
            let layer = &self.layers[index];
            let (time, look) = (layer.clock.time(), layer.layer().look.clone());
            self.animate(index, time, look, control).await?;
            let layer = &mut self.layers[index];
            if frame.steps == 1 || time >= end || layer.clock.pending.is_some() {
                break;
            }
            costs = costs + layer.step(Frame { steps: 1, ..frame }, None).await?;
            if frame.deadline.is_some() {
                self.backend.finish().await?;
            }
            let must_stop = layer.clock.pending.is_some() || frame.is_late();
            frame.steps = if must_stop { 0 } else { frame.steps - 1 };
        }
        Ok(costs + self.layers[index].step(frame, drawing).await?)
    }

    /// Gives a layer the values that move it at a time, and a look. It says whether that changed it.
    async fn animate(
        &mut self,
        index: usize,
        time: f64,
        mut look: Look,
        control: &Control,
    ) -> Result<bool> {
        let (mut setup, layer) =
            (self.source.setups_at(time).swap_remove(index), &self.layers[index]);
        (look.extent, look.top_speed) = (setup.layer.look.extent, setup.layer.look.top_speed);
        setup.layer.look = look;
        if layer.clock.pending.is_some() || setup == *layer.inputs.setup {
            return Ok(false);
        }
        let input = input(&self.backend, &setup, self.renderer, layer.has_own_colors());
        self.layers[index] = match layer.updated(&setup, input).await? {
            Some(updated) => updated,
            None => {
                let from = (StateSource::Running(layer), layer.clock);
                RunningLayer::new(&self.backend, setup, input, from, control).await?
            }
        };
        Ok(true)
    }
}
