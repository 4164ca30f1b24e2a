//! MP4 and WebM, by piping raw frames to ffmpeg.

use std::ffi::OsString;
use std::fs::File;
use std::io::{ErrorKind, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Error, Result, anyhow, bail};

use crate::formats::atomic::{AtomicFile, cannot_write};
use crate::formats::extension;
use crate::subprocess;

/// Players want 4:2:0 colour, which needs even sides, and assume BT.709.
const FILTERS: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2:color=black@0,scale=out_color_matrix=bt709";
/// Newer versions of ffmpeg take the colour tags from the frames, and older ones from the options.
const FRAME_TAGS: &str =
    "setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1";
const COLOR_TAGS: &str =
    "-color_range tv -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";

/// Encoders and their options, best first, for MP4 and for WebM. Builds of ffmpeg differ in which
/// they have.
const MP4: &[&str] = &["libx264 -crf 17", "libopenh264 -b:v 20M", "mpeg4 -q:v 2"];
const WEBM: &[&str] =
    &["libvpx-vp9 -crf 24 -b:v 0 -cpu-used 4 -row-mt 1", "libvpx -crf 8 -b:v 20M"];

const INSTALL: &str = if cfg!(windows) {
    "winget install ffmpeg"
} else if cfg!(target_os = "macos") {
    "brew install ffmpeg"
} else {
    "on Debian: apt install ffmpeg"
};

pub struct Ffmpeg {
    process: Child,
    /// What ffmpeg printed. A pipe could fill up and stall it.
    log: File,
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Ffmpeg {
    /// Also returns the file that ffmpeg writes to.
    pub fn start(
        path: &Path,
        size: [u32; 2],
        fps: f64,
        has_alpha: bool,
    ) -> Result<(Self, AtomicFile)> {
        let (encoders, container) = match extension(path).as_str() {
            "mp4" => (MP4, "-movflags +faststart -f mp4"),
            _ => (WEBM, "-f webm"),
        };
        let encoder = choose_encoder(encoders).with_context(|| cannot_write(path))?;
        let file = AtomicFile::create_visible(path)?;
        let log = tempfile::tempfile().context("cannot make a temporary file for ffmpeg")?;
        let [width, height] = size;
        // VP8 cannot hold alpha beside its hidden reference frames.
        let (pixels, planes, alpha) = match has_alpha {
            true => ("rgba", "yuva420p", "-auto-alt-ref 0"),
            false => ("rgb24", "yuv420p", ""),
        };
        let options = format!(
            "-v error -y -f rawvideo -pix_fmt {pixels} -s {width}x{height} -framerate {fps} -i pipe:0 \
             -vf {FILTERS},format={planes},{FRAME_TAGS} {COLOR_TAGS} \
             -c:v {encoder} {alpha} {container}"
        );
        // With its protocol named, no character of the path means anything to ffmpeg.
        let mut target = OsString::from("file:");
        target.push(&file.temporary);

        let mut command = Command::new("ffmpeg");
        command.args(options.split_whitespace()).arg(target);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log.try_clone()?);
        let process = subprocess::spawn(&mut command).context("cannot start ffmpeg")?;
        Ok((Self { process, log }, file))
    }

    pub fn push(&mut self, pixels: &[u8]) -> Result<()> {
        let input = self.process.stdin.as_mut().context("ffmpeg has stopped")?;
        input.write_all(pixels).map_err(|_| self.failure())
    }

    pub fn finish(mut self) -> Result<()> {
        // `wait` closes ffmpeg's input first. Some versions exit with 0 after failing to write
        // the end of the file, so any error message counts as a failure too.
        let is_whole = self.process.wait()?.success() && self.log.metadata()?.len() == 0;
        if is_whole { Ok(()) } else { Err(self.failure()) }
    }

    fn failure(&mut self) -> Error {
        let status = self.process.wait().map_or_else(|e| e.to_string(), |s| s.to_string());
        let mut log = Vec::new();
        let _ = self.log.rewind().and_then(|()| self.log.read_to_end(&mut log));
        let log = String::from_utf8_lossy(&log);
        // The first line of the log may name only the symptom.
        let says =
            |phrases: &[&str]| phrases.iter().any(|it| log.contains(it) || status.contains(it));
        if says(&["No space left", "quota exceeded"]) {
            return anyhow!("the disk is full; free some space, or choose another folder");
        } else if says(&["File too large", "SIGXFSZ"]) {
            return anyhow!(
                "it has passed this system's limit on a file's size; record it in parts"
            );
        }
        let reason = log.lines().next().unwrap_or(&status);
        anyhow!("ffmpeg failed ({reason}); numbered PNGs and GIF work without it")
    }
}

fn choose_encoder(encoders: &[&'static str]) -> Result<&'static str> {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error", "-encoders"]);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let listing = match subprocess::spawn(&mut command).and_then(Child::wait_with_output) {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(
            "MP4 and WebM need ffmpeg, which is not installed; install it ({INSTALL}), or \
             write a .gif or numbered PNGs such as frame%04d.png"
        ),
        other => other.context("cannot start ffmpeg")?.stdout,
    };
    let listing = String::from_utf8_lossy(&listing);
    let name = |encoder: &'static str| encoder.split(' ').next().unwrap_or_default();
    let has = |name| listing.lines().any(|line| line.split_whitespace().nth(1) == Some(name));
    let best = name(encoders[0]);
    encoders.iter().copied().find(|encoder| has(name(encoder))).with_context(|| {
        format!("this ffmpeg has no {best} encoder; install a full build, or write a .gif")
    })
}
