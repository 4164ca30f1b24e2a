//! CSV, TSV and XYZ: one particle a line.

mod attribute;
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
use super::text::Blocks;
use super::{Loaded, ReadOptions};
pub(super) use cell::{Spelling, comment, is_blank};
pub(super) use plan::has_rows;
pub(super) use rows::RowFormat;
pub(super) use write::write;

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Loaded> {
    let open = || {
        let mut blocks = Blocks::open(path)?;
        blocks.prepare = quotes::join_lines;
        anyhow::Ok(blocks)
    };
    let plan = plan::plan(open()?.next()?.unwrap_or_default(), options)?;
    let loaded = scaling::load(false, |scaling, extent| {
        let (mut blocks, mut rows) = (open()?, Rows::default());
        let (mut line, mut skipped) = plan.first_row;
        while let Some(block) = blocks.next()? {
            let block = block.get(std::mem::take(&mut skipped)..).unwrap_or_default();
            line = plan.format.parse(block, line, scaling, &mut rows)?;
            if extent == Extent::Start {
                return Ok(rows);
            }
        }
        Ok(plan.format.finish(rows))
    })?;
    if let Some((line, claimed)) = plan.claimed {
        let found = loaded.particles.len();
        ensure!(
            found >= claimed,
            "line {line} announces {claimed} particles, but {found} follow; if the file is whole, \
             ignore that line with --skip-lines {line}"
        );
    }
    let mut loaded = Loaded { notes: plan.notes, ..loaded };
    plan.units.apply(&mut loaded);
    Ok(loaded)
}
