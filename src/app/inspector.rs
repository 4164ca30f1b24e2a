//! What the window reads from the particles: the one that the user has clicked, which is read
//! again as it moves, and whether any is in view.

use super::wake::say;
use crate::engine::{EmptyView, Engine, Frame, ParticleId, Reading};
use crate::jobs::Control;
use crate::ui::state::Selection;
use anyhow::Result;
use glam::Vec2;
use std::time::{Duration, Instant};

/// While the scene plays, a reading that takes longer than this is not made in every frame.
const QUICK_READING: Duration = Duration::from_millis(4);

/// How often it looks for a particle in view while the scene plays.
const LOOK_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct Inspector {
    /// A click that no frame has answered yet: its point and its reach.
    pub click: Option<(Vec2, f32)>,
    particle: Option<ParticleId>,
    pub selection: Option<Selection>,
    /// The moment of the last reading, and when the next may be made.
    read: Option<((u64, f32), Instant)>,
    /// Why no particle is in view, and when to look again.
    pub empty_view: Option<EmptyView>,
    next_look: Option<Instant>,
}

impl Inspector {
    /// Says that the particles may have changed, though no step was taken.
    pub fn read_again(&mut self) {
        self.read = None;
    }

    /// Looks for a particle in view after a frame has been drawn, unless that is too soon.
    pub async fn look_at_view(&mut self, engine: &Engine, is_paused: bool) -> Result<()> {
        let started = Instant::now();
        let wait = if is_paused { Duration::ZERO } else { LOOK_EVERY };
        if engine.run().simulation.is_mid_step()
            || started < *self.next_look.get_or_insert(started) + wait
        {
            // What was true of an earlier picture may not be of this one.
            self.empty_view.take_if(|_| is_paused);
            return Ok(());
        }
        // Emitters start with no particles, and that needs no explaining.
        let is_news = |reason: &EmptyView| engine.steps() > 0 || *reason != EmptyView::NoneAlive;
        self.empty_view = engine.empty_view().await?.filter(is_news);
        self.next_look = Some(started + 20 * started.elapsed().saturating_sub(QUICK_READING));
        Ok(())
    }

    /// Answers any click, and reads the particle, after a frame has been drawn.
    pub async fn update(
        &mut self,
        engine: &Engine,
        frame: &Frame,
        is_paused: bool,
        control: &Control,
    ) -> Result<()> {
        if engine.run().simulation.is_mid_step() {
            return Ok(());
        }
        let is_new = self.click.is_some();
        if let Some(click) = self.click.take() {
            *self = Self { particle: engine.pick(frame, click, control).await?, ..Self::default() };
        }
        let (moment, started) = ((engine.steps(), frame.between), Instant::now());
        let is_due =
            self.read.is_none_or(|(last, next)| last != moment && (is_paused || started >= next));
        let Some(particle) = self.particle.as_mut().filter(|_| is_due) else { return Ok(()) };
        let Reading { position, values } = engine.read_particle(particle, frame).await?;
        let layer = engine.scene().layers.get(particle.layer).map_or("", |layer| &layer.name);
        let title = match position {
            None => "Not here now",
            Some(_) if layer.is_empty() => "Particle",
            Some(_) => layer,
        };
        if is_new {
            let values =
                Vec::from_iter(values.iter().map(|(name, value)| format!("{name}={value}")));
            say(format_args!("{title}: {}", values.join(" ").replace(char::is_control, " ")));
        }
        self.selection = Some(Selection { title: title.into(), position, values });
        self.read = Some((moment, started + 10 * started.elapsed().saturating_sub(QUICK_READING)));
        Ok(())
    }
}
