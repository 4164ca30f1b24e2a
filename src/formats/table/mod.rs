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

use std::cell::Cell;
use std::path::Path;

use anyhow::{Result, ensure};

use super::scaling::{self, Extent, Rows};
use super::text::Blocks;
use super::{Loaded, ReadOptions};
pub(super) use cell::{Spelling, any_number, count, is_blank, is_filled, is_number};
pub(super) use plan::{has_rows, listed};
pub use quotes::quoted;
pub(super) use rows::RowFormat;
pub(super) use unnamed::guess;
pub(super) use write::write;

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Loaded> {
    let open = || {
        let mut blocks = Blocks::open(path)?;
        blocks.prepare = quotes::join_lines;
        anyhow::Ok(blocks)
    };
    let plan = plan::plan(open()?.next()?.unwrap_or_default(), options)?;
    let note_on_counts = Cell::new(None);
    let mut loaded = scaling::load(options, false, |scaling, extent| {
        let (mut blocks, mut rows) = (open()?, Rows::default());
        let (mut line, mut skipped) = plan.first_row;
        while let Some(block) = blocks.next()? {
            let block = block.get(std::mem::take(&mut skipped)..).unwrap_or_default();
            line = plan.format.parse(block, line, scaling, &mut rows)?;
            if extent == Extent::Start {
                return Ok(rows);
            }
        }
        if let Some(claimed) = plan.claimed {
            note_on_counts.set(check_counts(claimed, &rows)?);
        }
        Ok(plan.format.finish(rows))
    })?;
    loaded.notes.splice(..0, plan.notes.into_iter().chain(note_on_counts.take()));
    plan.units.apply(&mut loaded);
    Ok(loaded)
}

/// Compares the rows with the count on a line above them, and any counts among them.
fn check_counts((line, first): (u64, usize), rows: &Rows) -> Result<Option<String>> {
    let claimed = rows.counts.iter().fold(first, |sum, &count| sum.saturating_add(count));
    let (found, scans) = (rows.particles.len(), 1 + rows.counts.len());
    if scans > 1 {
        ensure!(
            found == claimed,
            "its {scans} scans announce {claimed} points, but it has {found}; it is cut short, or \
             a count is wrong"
        );
        return Ok(Some(format!("its {scans} scans were joined")));
    }
    let mismatch = format!("line {line} announces {claimed} particles, but {found} follow");
    ensure!(
        found >= claimed,
        "{mismatch}; if the file is whole, ignore that line with --skip-lines {line}"
    );
    Ok((found > claimed).then(|| format!("{mismatch}; all were read")))
}
