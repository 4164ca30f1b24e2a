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
        let has_compute =
            *glium::backend::Facade::get_context(gl).get_opengl_version() >= Version(Api::Gl, 4, 3);
        let named = std::env::var(VARIABLE).unwrap_or_default();
        Ok(match named.to_lowercase().as_str() {
            // A debug build does not vectorise our loops, so there the shaders are faster.
            "" if is_software(gl) && !cfg!(debug_assertions) => Self::Cpu,
            "" if has_compute && info.vendor.starts_with("NVIDIA") => Self::Compute,
            "" | "fragment" => Self::Fragment,
            "cpu" => Self::Cpu,
            "compute" => {
                let version = &info.version;
                ensure!(
                    has_compute,
                    "{VARIABLE}=compute needs OpenGL 4.3, but this driver has {version}; unset it"
                );
                Self::Compute
            }
            _ => bail!("{VARIABLE} is `{named}`; set it to fragment, compute or cpu, or unset it"),
        })
    }
}
