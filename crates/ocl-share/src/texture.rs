//! The shapes and formats of shared textures, and their names in each API.

use std::fmt;
use std::ops::Range;

use glium::texture::{UncompressedFloatFormat, UncompressedUintFormat};
use ocl::core::{
    ImageChannelDataType, ImageChannelOrder, ImageDescriptor, ImageFormat, MemObjectType,
};

use crate::gl::names;

/// A texture's kind, and its size in texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// Width and height.
    D2(u32, u32),
    /// Width, height and depth.
    D3(u32, u32, u32),
    /// Six square faces with this side.
    Cube(u32),
}

/// A face of a cube map, in OpenGL's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum CubeFace {
    PositiveX,
    NegativeX,
    PositiveY,
    NegativeY,
    PositiveZ,
    NegativeZ,
}

impl CubeFace {
    /// All six, in the order in which a staged cube map holds them.
    pub const ALL: [Self; 6] = [
        Self::PositiveX,
        Self::NegativeX,
        Self::PositiveY,
        Self::NegativeY,
        Self::PositiveZ,
        Self::NegativeZ,
    ];
}

/// What a texel holds. Kernels use `read_imageui` and `write_imageui` for the `Ui` formats, and
/// `read_imagef` and `write_imagef` for the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// One byte, read as 0 to 1.
    R8,
    /// One half-precision float.
    R16F,
    /// One float.
    R32F,
    /// Four bytes, each read as 0 to 1.
    Rgba8,
    /// Four half-precision floats.
    Rgba16F,
    /// Four floats.
    Rgba32F,
    /// One `u8`.
    R8Ui,
    /// One `u32`.
    R32Ui,
    /// Four `u8`.
    Rgba8Ui,
    /// Four `u16`.
    Rgba16Ui,
    /// Four `u32`.
    Rgba32Ui,
}

pub(crate) struct Facts {
    pub internal: u32,
    pub glium: GliumFormat,
    channels: usize,
    channel: ImageChannelDataType,
}

#[derive(Clone, Copy)]
pub(crate) enum GliumFormat {
    Float(UncompressedFloatFormat),
    Unsigned(UncompressedUintFormat),
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::R8,
        Self::R16F,
        Self::R32F,
        Self::Rgba8,
        Self::Rgba16F,
        Self::Rgba32F,
        Self::R8Ui,
        Self::R32Ui,
        Self::Rgba8Ui,
        Self::Rgba16Ui,
        Self::Rgba32Ui,
    ];

    /// The size of one texel.
    pub fn texel_bytes(self) -> usize {
        let facts = self.facts();
        let channel = match facts.gl_type() {
            names::UNSIGNED_BYTE => 1,
            names::UNSIGNED_SHORT | names::HALF_FLOAT => 2,
            _ => 4,
        };
        facts.channels * channel
    }

    pub(crate) fn is_unsigned(self) -> bool {
        matches!(self.facts().glium, GliumFormat::Unsigned(_))
    }

    pub(crate) fn facts(self) -> Facts {
        use ImageChannelDataType::*;
        use {UncompressedFloatFormat as F, UncompressedUintFormat as U};
        let (float, unsigned) = (GliumFormat::Float, GliumFormat::Unsigned);
        let (internal, glium, channels, channel) = match self {
            Self::R8 => (names::R8, float(F::U8), 1, UnormInt8),
            Self::R16F => (names::R16F, float(F::F16), 1, HalfFloat),
            Self::R32F => (names::R32F, float(F::F32), 1, Float),
            Self::Rgba8 => (names::RGBA8, float(F::U8U8U8U8), 4, UnormInt8),
            Self::Rgba16F => (names::RGBA16F, float(F::F16F16F16F16), 4, HalfFloat),
            Self::Rgba32F => (names::RGBA32F, float(F::F32F32F32F32), 4, Float),
            Self::R8Ui => (names::R8UI, unsigned(U::U8), 1, UnsignedInt8),
            Self::R32Ui => (names::R32UI, unsigned(U::U32), 1, UnsignedInt32),
            Self::Rgba8Ui => (names::RGBA8UI, unsigned(U::U8U8U8U8), 4, UnsignedInt8),
            Self::Rgba16Ui => (names::RGBA16UI, unsigned(U::U16U16U16U16), 4, UnsignedInt16),
            Self::Rgba32Ui => (names::RGBA32UI, unsigned(U::U32U32U32U32), 4, UnsignedInt32),
        };
        Facts { internal, glium, channels, channel }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_uppercase())
    }
}

impl Facts {
    pub(crate) fn gl_channels(&self) -> u32 {
        match (self.channels, self.glium) {
            (1, GliumFormat::Float(_)) => names::RED,
            (1, GliumFormat::Unsigned(_)) => names::RED_INTEGER,
            (_, GliumFormat::Float(_)) => names::RGBA,
            (_, GliumFormat::Unsigned(_)) => names::RGBA_INTEGER,
        }
    }

    pub(crate) fn gl_type(&self) -> u32 {
        match self.channel {
            ImageChannelDataType::UnsignedInt16 => names::UNSIGNED_SHORT,
            ImageChannelDataType::UnsignedInt32 => names::UNSIGNED_INT,
            ImageChannelDataType::HalfFloat => names::HALF_FLOAT,
            ImageChannelDataType::Float => names::FLOAT,
            _ => names::UNSIGNED_BYTE,
        }
    }

    pub(crate) fn cl_format(&self) -> ImageFormat {
        let order = if self.channels == 1 { ImageChannelOrder::R } else { ImageChannelOrder::Rgba };
        ImageFormat::new(order, self.channel)
    }
}

impl Shape {
    /// The width, height and depth of one image: the texture, or a face of it.
    pub(crate) fn extent(self) -> [u32; 3] {
        match self {
            Self::D2(width, height) => [width, height, 1],
            Self::D3(width, height, depth) => [width, height, depth],
            Self::Cube(side) => [side, side, 1],
        }
    }

    pub(crate) fn bytes(self, format: Format) -> u64 {
        let per_position = (self.image_targets().len() * format.texel_bytes()) as u64;
        self.extent().into_iter().map(u64::from).fold(per_position, u64::saturating_mul)
    }

    /// What OpenGL binds the texture to.
    pub(crate) fn target(self) -> u32 {
        match self {
            Self::D2(..) => names::TEXTURE_2D,
            Self::D3(..) => names::TEXTURE_3D,
            Self::Cube(_) => names::TEXTURE_CUBE_MAP,
        }
    }

    /// OpenGL's name for each image.
    pub(crate) fn image_targets(self) -> Range<u32> {
        match self {
            Self::Cube(_) => {
                names::TEXTURE_CUBE_MAP_POSITIVE_X..names::TEXTURE_CUBE_MAP_POSITIVE_X + 6
            }
            _ => self.target()..self.target() + 1,
        }
    }

    pub(crate) fn cl_descriptor(self) -> ImageDescriptor {
        let [width, height, depth] = self.extent().map(|side| side as usize);
        let kind =
            if let Self::D3(..) = self { MemObjectType::Image3d } else { MemObjectType::Image2d };
        ImageDescriptor::new(kind, width, height, depth, 0, 0, 0, None)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::D2(width, height) => write!(f, "{width}x{height}"),
            Self::D3(width, height, depth) => write!(f, "{width}x{height}x{depth}"),
            Self::Cube(side) => write!(f, "6x{side}x{side}"),
        }
    }
}
