//! A video that is rendered in parts: how to render the rest, and how to join them.

use crate::cli::output::shell_word;
use crate::formats::names::{folder_of, unused};
use crate::formats::{atomic, extension, text};
use anyhow::Result;
use std::io::Write;
use std::path::{Path, PathBuf};

/// The extension of the list that ffmpeg's concat demuxer reads.
const LIST: &str = "ffconcat";

/// Advice for a render that was to write `asked`, and saved the frames before `next` as `saved`.
/// It also lists the parts for ffmpeg, after any from which this render carried on.
pub fn advice(asked: &Path, saved: &Path, next: u32) -> Result<String> {
    let earlier = list_ending_with(asked);
    let (list, mut lines) = earlier.unwrap_or_else(|| {
        (unused(&saved.with_extension(LIST), ""), "ffconcat version 1.0\n".into())
    });
    let base = list.with_extension(extension(asked));
    let (rest, whole) = (unused(&base, &format!("-from-{next}")), unused(&base, "-whole"));
    lines += &(entry(saved) + &entry(&rest));
    atomic::write(&list, |file| Ok(file.write_all(lines.as_bytes())?))?;
    // ffmpeg takes what comes before a colon for a protocol.
    let [list, whole] = [list, whole].map(|path| shell_word(&Path::new(".").join(path)));
    Ok(format!(
        "render the rest with --start {next} -o {}, then join the parts with: \
         ffmpeg -safe 0 -i {list} -c copy {whole}",
        shell_word(&rest)
    ))
}

/// The list in `video`'s folder whose last entry is `video`, and the lines before that entry.
fn list_ending_with(video: &Path) -> Option<(PathBuf, String)> {
    let entries = Path::new(".").join(folder_of(video)).read_dir().ok()?.flatten();
    let paths = entries.map(|entry| video.with_file_name(entry.file_name()));
    paths.filter(|path| extension(path) == LIST).find_map(|list| {
        let lines = text::read_to_string(&list, 1 << 20).ok()?;
        Some((list, lines.strip_suffix(&entry(video))?.to_owned()))
    })
}

fn entry(video: &Path) -> String {
    let name = video.file_name().unwrap_or_default().to_string_lossy();
    format!("file './{}'\n", name.replace('\'', r"'\''"))
}
