//! Density in a volume that shades itself.

mod bench;
pub mod cpu;
mod device;
mod march;
pub mod params;
mod settings;
pub mod volume;

use super::{Input, Style};
use crate::bench::Case;

pub const STYLE: Style = Style {
    name: "smoke",
    settings: || Box::new(settings::Smoke::default()),
    input: |_, _, _| Input::Vertices,
    drawer: |_| Box::<volume::Volume>::default(),
};

pub const BENCHMARKS: &[Case] = &[Case::full("smoke", bench::smoke)];
