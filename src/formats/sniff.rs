//! Telling what a file is from its content.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};

use super::{checkpoint, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Scene,
    Checkpoint,
    Particles,
}

pub fn sniff(path: &Path) -> Result<Kind> {
    let mut start = Vec::new();
    text::open(path).with_context(|| text::cannot_read(path))?.take(8).read_to_end(&mut start)?;
    Ok(match super::extension(path).as_str() {
        _ if start == checkpoint::MAGIC => Kind::Checkpoint,
        "toml" => Kind::Scene,
        _ => Kind::Particles,
    })
}
