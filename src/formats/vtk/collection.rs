//! `.pvd`, the list of a series' files and their times.

use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::xml::{self, escape};
use crate::formats::names::folder_of;
use crate::formats::{atomic, text};

/// The largest `.pvd`, in bytes.
const LARGEST: u64 = 1 << 28;

/// The files that a `.pvd` lists, each with its time, in order of time.
pub fn members(path: &Path) -> Result<Vec<(Option<f64>, PathBuf)>> {
    let mut members = Vec::new();
    for element in xml::elements(path)?.0.iter().filter(|it| it.name == "DataSet") {
        let file = element.get("file").context("one of its DataSet elements names no file")?;
        let time = element.number("timestep").filter(|time: &f64| time.is_finite());
        ensure!(
            !file.contains(char::is_control),
            "{} is not a file name",
            text::quote(file.as_bytes())
        );
        ensure!(
            element.number::<u64>("part").unwrap_or(0) == 0,
            "it has several parts for each time; join them in ParaView with Merge Blocks"
        );
        members.push((time, folder_of(path).join(file)));
    }
    members.sort_by(|a, b| a.0.unwrap_or(0.0).total_cmp(&b.0.unwrap_or(0.0)));
    Ok(members)
}

/// A `.pvd`: a list of `.vtp` files in the same folder, each with its time.
pub struct Collection {
    path: PathBuf,
    /// Each member's time and line.
    members: Vec<(f64, String)>,
    is_on_disk: bool,
}

impl Collection {
    const MEMBER: &str = r#"<DataSet timestep=""#;
    const END: &str = "</Collection>\n</VTKFile>\n";

    pub(in crate::formats) fn new(path: &Path) -> Result<Self> {
        atomic::check(path)?;
        attribute(path)?;
        Ok(Self { path: path.to_owned(), members: Vec::new(), is_on_disk: false })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Keeps the members that an earlier run listed, up to `time`.
    pub fn resume(&mut self, time: f64) {
        let old = text::read_to_string(&self.path, LARGEST).unwrap_or_default();
        let member = |line: &str| {
            let (at, _) = line.strip_prefix(Self::MEMBER)?.split_once('"')?;
            Some((at.parse().ok().filter(|&at| at <= time)?, line.to_owned()))
        };
        self.members = old.lines().filter_map(member).collect();
    }

    /// Lists one more file. The list on disk is whole after each, however the program then ends.
    pub fn add(&mut self, time: f64, member: &Path) -> Result<()> {
        let line = format!(r#"{}{time}" part="0" file="{}"/>"#, Self::MEMBER, attribute(member)?);
        let replaces = self.members.pop_if(|(last, _)| *last == time).is_some();
        let is_appended = self.is_on_disk && !replaces && self.append(&line).is_ok();
        self.members.push((time, line));
        if is_appended { Ok(()) } else { self.save() }
    }

    /// Writes over the closing tags, since writing the whole list each time would take N² work.
    fn append(&self, line: &str) -> std::io::Result<()> {
        let mut file = std::fs::File::options().write(true).open(&self.path)?;
        let start = file.seek(SeekFrom::End(-(Self::END.len() as i64)))?;
        file.write_all(format!("{line}\n{}", Self::END).as_bytes()).or_else(|error| {
            // The disk is full, but there is room for what was there before.
            file.seek(SeekFrom::Start(start))?;
            file.write_all(Self::END.as_bytes())?;
            file.set_len(start + Self::END.len() as u64).and(Err(error))
        })
    }

    /// Writes the whole list, and makes it outlast a power cut. An empty one is not written.
    pub fn save(&mut self) -> Result<()> {
        if self.members.is_empty() {
            return Ok(());
        }
        atomic::write(&self.path, |file| {
            writeln!(file, "<?xml version=\"1.0\"?>")?;
            writeln!(file, "<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>")?;
            self.members.iter().try_for_each(|(_, line)| writeln!(file, "{line}"))?;
            Ok(file.write_all(Self::END.as_bytes())?)
        })?;
        self.is_on_disk = true;
        Ok(())
    }
}

/// A file's name as an XML attribute.
fn attribute(path: &Path) -> Result<String> {
    let is_legal = |name: &&str| !name.contains(|c| c < ' ' && !"\t\n\r".contains(c));
    let name = path.file_name().and_then(|name| name.to_str()).filter(is_legal).map(escape);
    name.with_context(|| format!("a .pvd cannot list a name like {path:?}; choose another"))
}
