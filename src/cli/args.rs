//! Options that several commands share.

use crate::engine::{Overrides, Source};
use crate::formats::ReadOptions;
use crate::machine::{Options, Renderer};
use crate::scene::Filter;
use crate::scene::{count, schema::Choice};
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::path::PathBuf;

/// The longest side of a picture: 8K.
const LONGEST_SIDE: u32 = 8192;

// What to open, and changes to it.
#[derive(Clone, Debug, clap::Args)]
pub struct SceneArgs {
    /// A built-in name, a scene .toml, a particle file or a checkpoint
    #[arg(default_value = "fountain")]
    pub scene: PathBuf,

    /// How many particles: 20000, 20k, 1.5M, 1e6 ...
    #[arg(short = 'n', long, value_name = "N", value_parser = count::parse, allow_hyphen_values = true)]
    pub particles: Option<u64>,

    /// The seed for all random numbers
    #[arg(long, value_name = "N")]
    pub seed: Option<u32>,

    /// Override a scene key, such as dt=0.001 or model.softening=0; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,

    #[command(flatten)]
    pub read: ReadOptions,
}

impl SceneArgs {
    pub fn overrides(&self, filter: Option<Filter>) -> Overrides {
        let filter = filter.map(|filter| format!("look.filter={}", filter.name()));
        Overrides {
            particles: self.particles,
            seed: self.seed.map(u64::from),
            set: self.set.iter().cloned().chain(filter).collect(),
            read: self.read.clone(),
            plays_series: false,
        }
    }

    pub fn open(&self, filter: Option<Filter>) -> Result<Source> {
        Source::open(&self.scene, &self.overrides(filter))
    }
}

// Where to run.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Where to run")]
pub struct DeviceArgs {
    /// An index from `doctor`, part of a name, or `cpu` for the built-in engine
    #[arg(long, value_name = "D")]
    pub device: Option<String>,

    /// How data gets from OpenCL to OpenGL
    #[arg(long, value_name = "R", ignore_case = true,
          value_parser = ["auto", "gl-sharing", "external-memory", "host-copy"])]
    pub route: Option<String>,

    /// How particles become a picture
    #[arg(long, value_name = "R", ignore_case = true, value_parser = choice::<Renderer>())]
    pub renderer: Option<Renderer>,
}

impl DeviceArgs {
    pub fn options(&self) -> Options {
        Options {
            device: self.device.clone().filter(|device| !device.eq_ignore_ascii_case("auto")),
            route: self.route.as_ref().and_then(|route| route.to_lowercase().parse().ok()),
            renderer: self.renderer.unwrap_or_default(),
        }
    }
}

// What the picture is like.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Picture")]
pub struct PictureArgs {
    /// The size in pixels, such as 1920x1080
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<(u32, u32)>,

    /// A kernel to run over the picture
    #[arg(long, value_name = "F", ignore_case = true, value_parser = choice::<Filter>())]
    pub filter: Option<Filter>,
}

fn choice<C: Choice + Default + Send + Sync>() -> impl TypedValueParser<Value = C> {
    PossibleValuesParser::new(C::NAMES).map(|name| C::named(&name).unwrap_or_default())
}

fn size(text: &str) -> Result<(u32, u32), String> {
    let side =
        |text: &str| text.trim().parse().ok().filter(|side| (1..=LONGEST_SIDE).contains(side));
    let sides =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| side(width).zip(side(height)));
    sides.ok_or_else(|| format!("write it like 1920x1080, with each side from 1 to {LONGEST_SIDE}"))
}
