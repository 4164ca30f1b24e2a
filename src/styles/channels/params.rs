//! What `kernels/styles/channels.cl` and its CPU reference take.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec4};

pub const UNBOUND: u32 = 0;
pub const OWN_COLOR: u32 = 1;
pub const COLUMN: u32 = 2;
pub const LEVEL: u32 = 3;
pub const SPEED: u32 = 4;
/// Add the axis to this, and to [`VELOCITY`].
pub const POSITION: u32 = 5;
pub const VELOCITY: u32 = 8;

/// The kernel's file has the same layout, and explains the fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Channel {
    pub source: u32,
    pub is_log: u32,
    pub low: f32,
    pub scale: f32,
}

/// A channel, and a word for each particle if it reads a column or the particles' own colours.
#[derive(Default)]
pub struct Bound {
    pub channel: Channel,
    pub column: Vec<u32>,
}

/// The kernel's file has the same layout, and explains the fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Hiding {
    pub low: Vec4,
    pub high: Vec4,
    pub shown: Vec2,
    pub hidden: Vec2,
    pub source: u32,
    pub padding: [u32; 3],
}

/// What hides particles. If that is a column, each particle has a bit, which is set to hide it.
pub struct Hidden {
    pub hiding: Hiding,
    pub bits: Vec<u32>,
}

pub struct Channels {
    pub color: Option<Bound>,
    pub size: Option<Bound>,
    pub hidden: Option<Hidden>,
    /// The palette as tints.
    pub palette: Vec<[u8; 4]>,
    pub size_factors: Vec2,
}

impl Channels {
    /// Whether the vertices must be in the particles' original order.
    pub fn reads_columns(&self) -> bool {
        self.color.iter().chain(&self.size).any(|bound| !bound.column.is_empty())
            || self.hidden.as_ref().is_some_and(|hidden| !hidden.bits.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn the_structs_have_the_kernels_layout() {
        let layouts = [
            layout!(Channel = "Channel" {
                source, is_log, low, scale,
            }),
            layout!(Hiding = "Hiding" { low, high, shown, hidden, source, padding: "" }),
        ];
        let files = sources!("gpu/vertex", "styles/channels");
        check(&files, &[], &layouts).unwrap();
    }
}
