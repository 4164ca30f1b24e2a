//! The user's choice of device, route and renderer.

use crate::scene::schema::choices;
use ocl_share::Route;

choices! {
    /// How particles become a picture.
    Renderer {
        Auto = "auto",
        /// OpenGL draws a shared vertex buffer.
        Points = "points",
        /// A kernel adds up their light in a shared image.
        Splat = "splat",
        /// A kernel rasterises spheres and opaque points. Other styles are drawn as by `auto`.
        Raster = "raster",
    }
}

/// Where and how to run. `None` leaves the choice to the engine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// An index, part of a name, or `cpu`.
    pub device: Option<String>,
    pub route: Option<Route>,
    pub renderer: Renderer,
}

impl Options {
    pub(super) fn names_cpu_engine(&self) -> bool {
        self.device.as_deref().is_some_and(|name| name.trim().eq_ignore_ascii_case("cpu"))
    }
}
