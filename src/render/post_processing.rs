//! The choice of how to do the work that covers a whole picture.

use anyhow::{Result, bail, ensure};
use glium::{Api, Version};
use ocl_share::Gl;

const VARIABLE: &str = "SPARKFIELD_POST_PROCESSING";

/// Whether OpenGL is Mesa's software renderer.
pub fn is_software(gl: &Gl) -> bool {
    gl.info().renderer.contains("llvmpipe")
}

/// All three give the same picture, apart from rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PostProcessing {
    /// Fragment shaders, which every driver has.
    Fragment,
    /// Compute shaders. NVIDIA's data-centre GPUs run fragment shaders on only a few of their cores.
    Compute,
    /// Bloom and tone mapping on the CPU, for a software renderer, which samples textures slowly.
    Cpu,
}

impl PostProcessing {
    /// The fastest for this driver, unless the user has named another.
    pub fn of(gl: &Gl) -> Result<Self> {
        let info = gl.info();
        let version = *glium::backend::Facade::get_context(gl).get_opengl_version();
        let has = |minor| version >= Version(Api::Gl, 4, minor);
        let named = std::env::var(VARIABLE).unwrap_or_default();
        let (way, minor) = match named.to_lowercase().as_str() {
            // A debug build does not vectorise our loops, so there the shaders are faster.
            "" if has(5) && is_software(gl) && !cfg!(debug_assertions) => return Ok(Self::Cpu),
            "" if has(3) && info.vendor.starts_with("NVIDIA") => return Ok(Self::Compute),
            "" | "fragment" => return Ok(Self::Fragment),
            "cpu" => (Self::Cpu, 5),
            "compute" => (Self::Compute, 3),
            _ => bail!("{VARIABLE} is `{named}`; set it to fragment, compute or cpu, or unset it"),
        };
        ensure!(
            has(minor),
            "{VARIABLE}={named} needs OpenGL 4.{minor}, but this driver has {}; unset it",
            info.version
        );
        Ok(way)
    }
}
