//! The ways to draw a layer: one folder each. A style knows no model, and nothing of the engine.

pub mod channels;
mod history;
mod opaque;
mod points;
mod scenery;
mod style;

pub use scenery::{Scenery, StandingSolid};
pub use style::{Buffers, Drawer, GlVertices, HostVertices, Input, LayerFrame, Size, Stage, Style};

macro_rules! styles {
    ($($name:ident,)*) => {
        $(pub mod $name;)*

        pub const ALL: &[Style] = &[$($name::STYLE),*];
        pub const BENCHMARKS: &[&[crate::bench::Case]] = &[$($name::BENCHMARKS),*];
    };
}

// The first is the default.
styles! {
    glow,
    spheres,
    smoke,
    discs,
    surface,
    scan,
    sprites,
    ribbons,
}
