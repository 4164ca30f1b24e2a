//! CSV, TSV and XYZ: one particle a line.

mod cell;
mod dialect;
mod plan;
mod quotes;
mod rows;
#[cfg(test)]
mod tests;
mod unnamed;
mod write;

use std::path::Path;

use anyhow::{Result, ensure};

use super::scaling::{self, Extent, Rows};
use super::text::{self, Blocks};
use super::{Loaded, ReadOptions};
pub(super) use cell::{Spelling, comment, is_blank};
pub(super) use plan::has_rows;
pub(super) use rows::{Column, RowFormat};
pub(super) use write::encoder;

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Loaded> {
    let open = || {
        let mut blocks = Blocks::new(text::open(path)?)?;
        blocks.prepare = quotes::join_lines;
        anyhow::Ok(blocks)
    };
    let plan = plan::plan(open()?.next()?.unwrap_or_default(), options)?;
    let mut loaded = scaling::load(|scaling, extent| {
        let mut blocks = open()?;
        let (mut rows, mut line) = (Rows::default(), 1);
        while let Some(mut block) = blocks.next()? {
            if line == 1 {
                block =
                    &block[text::lines(block).take(plan.first_line - 1).map(<[u8]>::len).sum()..];
                line = plan.first_line as u64;
            }
            plan.format.parse(block, &mut line, scaling, &mut rows)?;
            if extent == Extent::Start {
                break;
            }
        }
        Ok(rows)
    })?;
    if let Some((line, claimed)) = plan.claimed {
        let found = loaded.particles.len();
        ensure!(
            found >= claimed,
            "line {line} announces {claimed} particles, but {found} follow; if the file is whole, \
             ignore that line with --skip-lines {line}"
        );
    }
    loaded.notes = plan.notes;
    Ok(loaded)
}
