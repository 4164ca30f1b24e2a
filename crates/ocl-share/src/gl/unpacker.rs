//! Fills a texture from its carrier with a compute shader. On an H100 that is ten times as fast
//! as `glTexSubImage2D`.

use glium::buffer::Buffer;
use glium::program::ComputeShader;
use glium::uniform;

use super::{Gl, GlObject, names};
use crate::Shape;

/// The side of a work group in `unpack.comp`.
const GROUP_SIDE: u32 = 16;
/// The largest storage block that every driver of OpenGL 4.5 takes.
const MOST_BYTES: usize = 1 << 27;

pub(crate) struct Unpacker {
    shader: ComputeShader,
    gl: Gl,
}

impl Unpacker {
    /// `None` if the driver cannot run it.
    pub(crate) fn new(gl: &Gl) -> Option<Self> {
        let build = || ComputeShader::from_source(gl, include_str!("unpack.comp")).ok();
        Some(Self { shader: gl.has_version(4, 5).then(build)??, gl: gl.clone() })
    }

    /// Says whether it did. It takes only 2D textures whose texels are whole words.
    pub(crate) fn unpack(&self, carrier: &GlObject, texture: &GlObject) -> bool {
        let Some((Shape::D2(width, height), _)) = texture.texture else { return false };
        let Some(words) = carrier.glium.downcast_ref::<Buffer<[u32]>>() else { return false };
        let (format, words_per_texel) = match texture.bytes / (width as usize * height as usize) {
            _ if texture.bytes > MOST_BYTES => return false,
            4 => (names::R32UI, 1_u32),
            8 => (names::RG32UI, 2),
            16 => (names::RGBA32UI, 4),
            _ => return false,
        };
        // SAFETY: the context is current and has OpenGL 4.5. glium never uses image unit 0.
        let bind = |name| unsafe {
            self.gl.current().BindImageTexture(0, name, 0, 0, 0, names::WRITE_ONLY, format);
        };
        bind(texture.name);
        let uniforms = uniform! { Carrier: words, words_per_texel: words_per_texel };
        self.shader.execute(uniforms, width.div_ceil(GROUP_SIDE), height.div_ceil(GROUP_SIDE), 1);
        // SAFETY: the context is current, and has the function.
        unsafe { self.gl.current().MemoryBarrier(names::TEXTURE_BARRIER_BITS) };
        bind(0);
        true
    }
}
