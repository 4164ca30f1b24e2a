//! The columns that models do not change. They stay on the host, for the styles and the exports.

use super::series::DataFile;
use crate::particles::{CHUNK, Particles};
use glam::Vec3;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub struct Carried {
    /// It has no positions, velocities or `extra` values.
    added: Particles,
    /// The file that has the columns, in place of `added`.
    file: Option<Arc<DataFile>>,
    /// The corners of the box around the particles that have been added.
    pub bounds: Option<[Vec3; 2]>,
}

impl Carried {
    /// Shares a file's columns, which may take more memory than its positions do.
    pub fn of_file(file: Arc<DataFile>) -> Self {
        Self { file: Some(file), ..Self::default() }
    }

    /// Only their masses, lives, colours and attributes count.
    pub fn columns(&self) -> &Particles {
        self.file.as_ref().map_or(&self.added, |file| &file.particles)
    }

    /// Adds the next particles. A model that knows their lives has no need of that column.
    pub fn add(&mut self, more: &Particles, keeps_life: bool) {
        self.added.append(&Particles {
            mass: more.mass.clone(),
            life: if keeps_life { more.life.clone() } else { Vec::new() },
            color: more.color.clone(),
            attributes: more.attributes.clone(),
            ..Particles::default()
        });
        let join = |a: [Vec3; 2], b: [Vec3; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let of_run = |run: &[[f32; 3]]| run.iter().map(|&it| [Vec3::from(it); 2]).reduce(join);
        let runs = more.position.par_chunks(CHUNK).filter_map(of_run);
        self.bounds = runs.chain(self.bounds).reduce_with(join);
    }

    /// Fills in the columns that the state of some particles lacks.
    pub fn complete(&self, state: Particles, range: Range<usize>) -> Particles {
        fn or<T>(own: Vec<T>, carried: Vec<T>) -> Vec<T> {
            if own.is_empty() { carried } else { own }
        }
        let mut carried = self.columns().slice(range);
        carried.attributes.retain(|it| state.attributes.iter().all(|own| own.name != it.name));
        carried.attributes.extend(state.attributes);
        Particles {
            mass: or(state.mass, carried.mass),
            life: or(state.life, carried.life),
            color: or(state.color, carried.color),
            attributes: carried.attributes,
            ..state
        }
    }
}
