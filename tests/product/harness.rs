//! Running the program in a folder of its own.

use image::RgbImage;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

/// An empty working folder, which also holds the program's settings and caches.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The program with no display, given arguments that are separated by spaces.
    /// `SPARKFIELD_PROGRAM` names another build to test, such as an earlier release.
    pub fn command(&self, arguments: &str) -> Command {
        let built = || env!("CARGO_BIN_EXE_sparkfield").into();
        let mut command =
            Command::new(std::env::var_os("SPARKFIELD_PROGRAM").unwrap_or_else(built));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
            .env("XDG_CONFIG_HOME", self.path(".config"))
            .env("XDG_CACHE_HOME", self.path(".cache"));
        // Compiled kernels and shaders are kept between tests.
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR"));
        command
            .env("POCL_CACHE_DIR", kept.join("pocl"))
            .env("MESA_SHADER_CACHE_DIR", kept.join("mesa"));
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn picture(&self, name: &str) -> RgbImage {
        image::open(self.path(name)).unwrap().into_rgb8()
    }
}

/// What a finished run did.
#[derive(Debug)]
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(
            self.code,
            Some(0),
            "{self:#?}\n(`scripts/test` installs the drivers that tests need)"
        );
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok().stdout).unwrap()
    }

    /// Asserts the exit status, and one line of error that holds each of the phrases.
    #[track_caller]
    pub fn fails(self, code: i32, phrases: &[&str]) {
        assert_eq!(self.code, Some(code), "{self:#?}");
        let lines: Vec<_> =
            self.stderr.lines().skip_while(|line| !line.starts_with("error: ")).collect();
        assert_eq!(lines.len(), 1, "{self:#?}");
        for phrase in phrases {
            assert!(lines[0].contains(phrase), "no {phrase:?} in {self:#?}");
        }
    }
}

/// The peak signal-to-noise ratio of two pictures, in decibels.
pub fn psnr(a: &RgbImage, b: &RgbImage) -> f64 {
    assert_eq!(a.dimensions(), b.dimensions());
    let squares = a.iter().zip(b.iter()).map(|(&a, &b)| f64::from(a.abs_diff(b)).powi(2));
    10.0 * (255.0 * 255.0 * a.len() as f64 / squares.sum::<f64>()).log10()
}

/// The share of pixels that are clearly lit, and their centre as fractions from the top left.
pub fn lit(picture: &RgbImage) -> (f64, [f64; 2]) {
    let bright =
        picture.enumerate_pixels().filter(|(_, _, pixel)| pixel.0.iter().any(|&it| it > 90));
    let (count, x, y) = bright.fold((0.0, 0.0, 0.0), |(count, sum_x, sum_y), (x, y, _)| {
        (count + 1.0, sum_x + f64::from(x), sum_y + f64::from(y))
    });
    let (width, height) = (f64::from(picture.width()), f64::from(picture.height()));
    (count / (width * height), [x / count / width, y / count / height])
}
