//! The crate's error type.

use std::fmt;

use crate::{Skipped, status};

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message is one line, with the cause and the way out.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The OpenCL library itself is missing.
    #[error(
        "no OpenCL library was found; install your GPU's OpenCL driver \
         (on Debian and Ubuntu, pocl-opencl-icd gives one for the CPU)"
    )]
    NoLoader,
    /// The library is there, but no driver is registered with it.
    #[error(
        "no OpenCL platform was found; install your GPU's OpenCL driver \
         (on Debian and Ubuntu, pocl-opencl-icd gives one for the CPU)"
    )]
    NoPlatform,
    /// There are drivers, but none of them has a device.
    #[error(
        "no OpenCL device was found; install the driver that matches your GPU, \
         and check that you may open its device file"
    )]
    NoDevice,
    /// A program did not compile.
    #[error("the OpenCL program did not build: {}", first_complaint(log))]
    Build {
        /// The compiler's whole log, which may be empty.
        log: String,
    },
    /// An OpenCL call failed.
    #[error("{call} failed with {}", status::describe(*code))]
    Cl {
        /// The function's name.
        call: String,
        /// The driver's own status code.
        code: i32,
    },
    /// Every route that was allowed has failed.
    #[error("no route can share {what} ({})", reasons(skipped))]
    NoRoute {
        /// The object or device that it is about.
        what: String,
        /// Each route, with its reason.
        skipped: Vec<Skipped>,
    },
    /// An allocation does not fit.
    #[error("{0}")]
    OutOfMemory(String),
    /// OpenGL is missing or too old, or one of its calls failed.
    #[error("{0}")]
    Gl(String),
    /// The driver lacks something that was asked for, or gets it wrong.
    #[error("{0}")]
    Unsupported(String),
    /// The caller passed something that cannot work.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    /// Whether asking for less memory might succeed.
    pub fn is_out_of_memory(&self) -> bool {
        use status::{INVALID_BUFFER_SIZE, OUT_OF_DEVICE_MEMORY, OUT_OF_HOST_MEMORY};
        matches!(self, Self::OutOfMemory(_))
            || matches!(
                self.code(),
                Some(OUT_OF_DEVICE_MEMORY | OUT_OF_HOST_MEMORY | INVALID_BUFFER_SIZE)
            )
    }

    /// The driver's status code, if an OpenCL call failed.
    pub fn code(&self) -> Option<i32> {
        match self {
            Self::Cl { code, .. } => Some(*code),
            _ => None,
        }
    }
}

impl From<ocl::core::Error> for Error {
    fn from(error: ocl::core::Error) -> Self {
        let text = error.to_string();
        if let ocl::core::Error::ProgramBuild(_) = error {
            let lines: Vec<_> =
                text.trim().lines().filter(|line| !line.starts_with("###")).collect();
            return Self::Build { log: lines.join("\n").trim().to_owned() };
        }
        let Some(status) = error.api_status() else {
            return Self::Invalid(one_line(&text));
        };
        // ocl gives the function's name only inside its message.
        let after = text.split_once("function: ").map_or("OpenCL", |(_, after)| after);
        let call = after.chars().take_while(char::is_ascii_alphanumeric).collect();
        Self::Cl { call, code: status::reveal(status as i32) }
    }
}

impl From<ocl::Error> for Error {
    fn from(error: ocl::Error) -> Self {
        match error {
            ocl::Error::OclCore(error) => error.into(),
            other => Self::Invalid(one_line(&other.to_string())),
        }
    }
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn reasons(skipped: &[Skipped]) -> String {
    skipped.iter().map(Skipped::to_string).collect::<Vec<_>>().join(". ")
}

fn first_complaint(log: &str) -> String {
    let mut lines = log.lines().filter(|line| !line.trim().is_empty());
    let line = lines.clone().find(|line| line.contains("error")).or_else(|| lines.next());
    one_line(line.unwrap_or("the driver gave no log; update it, or try another device"))
}

/// A size in bytes, shown in decimal units.
pub(crate) struct Bytes(pub u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = self.0 as f64;
        let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
        match units.iter().find(|(size, _)| bytes >= *size) {
            Some((size, unit)) => write!(f, "{:.2} {unit}", bytes / size),
            None => write!(f, "{} bytes", self.0),
        }
    }
}
