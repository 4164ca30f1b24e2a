//! The table of energies, momenta and gauges that `simulate --log` writes.

use crate::engine::Totals;
use crate::formats::atomic::{self, cannot_write};
use anyhow::{Context, Result, ensure};
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

/// Each row is written whole and at once, so the file can be followed and outlasts a kill.
pub struct Log {
    path: PathBuf,
    /// Opened with the first row, which settles the columns.
    file: Option<File>,
}

impl Log {
    /// Fails now if the file could not be written later, or is one of the run's `other` files.
    pub fn new<'a>(path: &Path, others: impl IntoIterator<Item = &'a Path>) -> Result<Self> {
        let whole =
            |path: &Path| fs::canonicalize(path).or_else(|_| std::path::absolute(path)).ok();
        ensure!(
            others.into_iter().all(|other| whole(other) != whole(path)),
            "the log would replace {}, which this run also uses; choose another name for --log",
            path.display()
        );
        atomic::check(path)?;
        Ok(Self { path: path.to_owned(), file: None })
    }

    pub fn add(
        &mut self,
        step: u64,
        time: f64,
        totals: &Totals,
        gauges: &[(String, f64)],
    ) -> Result<()> {
        let momenta = totals.momentum.into_iter().chain(totals.angular_momentum);
        let columns = [("time", time), ("kinetic_energy", totals.kinetic_energy)]
            .into_iter()
            .chain(totals.potential_energy.map(|energy| ("potential_energy", energy)))
            .chain(["px", "py", "pz", "lx", "ly", "lz"].into_iter().zip(momenta))
            .chain(gauges.iter().map(|(name, value)| (name.as_str(), *value)));
        let (mut header, mut row) = ("step".to_owned(), step.to_string());
        for (name, value) in columns {
            write!(header, ",{name}")?;
            write!(row, ",{value:?}")?;
        }
        row.push('\n');
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(start(&self.path, &header, step)?),
        };
        file.write_all(row.as_bytes()).with_context(|| cannot_write(&self.path))
    }
}

/// Writes the header. A resumed run keeps the rows from before its `first` step.
fn start(path: &Path, header: &str, first: u64) -> Result<File> {
    atomic::write(path, |file| {
        writeln!(file, "{header}")?;
        let Ok(old) = File::open(path) else { return Ok(()) };
        let mut lines = BufReader::new(old).lines().map_while(Result::ok);
        if lines.next().is_some_and(|line| line == header) {
            let step = |row: &str| row.split(',').next()?.parse::<u64>().ok();
            for row in lines.take_while(|row| step(row).is_some_and(|step| step < first)) {
                writeln!(file, "{row}")?;
            }
        }
        Ok(())
    })?;
    File::options().append(true).open(path).with_context(|| cannot_write(path))
}
