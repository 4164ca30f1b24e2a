//! What `look.orbits` and `look.labels` add to a layer. Both follow a few particles on the host.

mod draw;
mod path;

use crate::particles::{Particles, Values};
use crate::physics::Solver;
use crate::scene::Layer;
use crate::styles::channels::{COLUMN_PREFIX, Channels};
use anyhow::{Result, bail};
pub use draw::Annotator;
use glam::Vec3;
use path::{Path, Sample};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The steps between a path's samples. An orbit that the steps resolve still has a dozen of them,
/// and since they follow the steps and not the frames, every rendering gets the same path.
const SAMPLE_EVERY: u64 = 8;
const MOST_LABELS: usize = 500;
/// Labels go to particles among this many, since all up to the last of them are read each frame.
const MOST_READ: usize = 200_000;
/// In characters.
const LONGEST_LABEL: usize = 60;

#[derive(Default)]
struct History {
    /// The first particles as they were last seen, and the step and time of that.
    latest: Particles,
    moment: Option<(u64, f64)>,
    paths: Vec<Path>,
}

fn sample(particles: &Particles, index: usize, time: f64) -> Sample {
    let wide = |of: &[[f32; 3]]| of.get(index).map_or(Vec3::ZERO, |&it| it.into()).as_dvec3();
    Sample { position: wide(&particles.position), velocity: wide(&particles.velocity), time }
}

/// Its clones share the history.
#[derive(Clone)]
pub struct Annotations {
    /// How many of the first particles have a trail, and how many turns long it is.
    orbits: (usize, f32),
    /// In the order of the particles.
    labels: Arc<[(usize, String)]>,
    /// What gives the particles their colours and sizes.
    channels: Option<Arc<Channels>>,
    history: Arc<Mutex<History>>,
}

impl Annotations {
    /// `None` if the look asks for none. The trails of `earlier` go on.
    pub fn new(
        layer: &Layer,
        columns: &Particles,
        channels: Option<Arc<Channels>>,
        earlier: Option<&Self>,
    ) -> Result<Option<Self>> {
        let look = &layer.look;
        if !look.is_annotated() {
            return Ok(None);
        }
        let count =
            if look.orbits > 0.0 { layer.count().min(look.orbit_count as usize) } else { 0 };
        Ok(Some(Self {
            orbits: (count, look.orbits),
            labels: look.label_column().map_or(Ok(Vec::new()), |it| labels(it, columns))?.into(),
            channels,
            history: earlier.map(|earlier| earlier.history.clone()).unwrap_or_default(),
        }))
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many of the first particles it has to know.
    fn count(&self) -> usize {
        self.labels.last().map_or(0, |&(index, _)| index + 1).max(self.orbits.0)
    }

    /// Whether [`Annotations::catch_up`] has work to do, after this many steps.
    pub fn is_behind(&self, steps: u64) -> bool {
        let history = self.history();
        history.moment.is_none_or(|moment| moment.0 != steps)
            || (history.latest.len(), history.paths.len()) != (self.count(), self.orbits.0)
    }

    /// Finds where the particles are now, and starts the trails that are new.
    pub fn catch_up(&self, solver: &mut dyn Solver, steps: u64, time: f64) -> Result<()> {
        if self.is_behind(steps) {
            let (latest, mut history) = (solver.read(0..self.count())?, self.history());
            history.paths.truncate(self.orbits.0);
            let new = history.paths.len()..self.orbits.0;
            history.paths.extend(new.map(|index| Path::new(sample(&latest, index, time))));
            (history.latest, history.moment) = (latest, Some((steps, time)));
        }
        Ok(())
    }

    /// To be called after each step.
    pub fn follow(&self, solver: &mut dyn Solver, steps: u64, time: f64) -> Result<()> {
        let (count, turns) = self.orbits;
        if count > 0 && steps.is_multiple_of(SAMPLE_EVERY) {
            let now = solver.read(0..count)?;
            for (index, path) in self.history().paths.iter_mut().enumerate().take(count) {
                path.extend(sample(&now, index, time), turns);
            }
        }
        Ok(())
    }
}

/// The particles whose cell in the column is not empty, and what it says.
fn labels(name: &str, columns: &Particles) -> Result<Vec<(usize, String)>> {
    let named = columns.attribute(name.strip_prefix(COLUMN_PREFIX).unwrap_or(name));
    let is_mass = name.eq_ignore_ascii_case("mass") && !columns.mass.is_empty();
    let masses = is_mass.then(|| Values::F32(columns.mass.clone()));
    let Some(values) = named.map(|column| &column.values).or(masses.as_ref()) else {
        let names = columns.attributes.iter().take(40).map(|it| format!("`{}`, ", it.name));
        bail!("look.labels: there is no column `{name}`; use {}`none`", String::from_iter(names));
    };
    let text = |index: usize| match values {
        Values::Text(texts) => {
            texts[index].replace(char::is_control, " ").chars().take(LONGEST_LABEL).collect()
        }
        values if values.number(index).is_some_and(f64::is_nan) => String::new(),
        numbers => numbers.text(index).unwrap_or_default(),
    };
    let all = (0..values.len().min(MOST_READ)).map(|index| (index, text(index)));
    Ok(all.filter(|(_, text)| !text.is_empty()).take(MOST_LABELS).collect())
}
