//! The two forms in which a kernel may be given a texture.

use super::{Source, sources};
use ocl::{Buffer, Image};
use ocl_share::Arg;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Image,
    /// Tightly packed in a buffer.
    Staged,
}

impl Access {
    /// The file that lets a kernel read and write 2D textures in this way.
    pub fn source(self) -> Source {
        let [image, staged] = sources!("gpu/texels_image", "gpu/texels_buffer");
        if self == Self::Image { image } else { staged }
    }
}

#[derive(Clone, Copy)]
pub enum Texels<'a> {
    Image(&'a Image<u8>),
    Staged(&'a Buffer<u8>),
}

impl<'a> Texels<'a> {
    pub fn argument(self) -> Arg<'a> {
        match self {
            Self::Image(image) => Arg::image(image),
            Self::Staged(buffer) => Arg::buffer(buffer),
        }
    }
}
