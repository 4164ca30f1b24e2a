//! What glium cannot ask of OpenGL.

use anyhow::{Result, ensure};
use glium::GlObject;
use glium::texture::{Dimensions, MipmapsOption, Texture2d, UncompressedFloatFormat};
use ocl_share::Gl;
use std::mem::transmute_copy;

const TEXTURE_2D: u32 = 0x0DE1;
const TEXTURE_BINDING_2D: u32 = 0x8069;
const RGBA: u32 = 0x1908;
const BGRA: u32 = 0x80E1;
const HALF_FLOAT: u32 = 0x140B;
const UNSIGNED_BYTE: u32 = 0x1401;
/// Texture fetches, image access, texture updates and framebuffers.
const TEXTURE_BARRIER_BITS: u32 = 0x0008 | 0x0020 | 0x0100 | 0x0400;

/// # Safety
/// `F` is the type of a pointer to the function with this name.
unsafe fn function<F>(gl: &Gl, name: &str) -> Result<F> {
    let address = gl.function_address(name);
    ensure!(!address.is_null(), "{} lacks {name}; update its driver", gl.info().renderer);
    // SAFETY: the caller vouches for the type.
    Ok(unsafe { transmute_copy(&address) })
}

/// Makes what a shader has stored in an image visible to every later use of the texture. glium does
/// that before a texture is sampled, but not before it is drawn into or read.
pub struct ImageBarrier(unsafe extern "system" fn(u32));

impl ImageBarrier {
    /// It needs OpenGL 4.2.
    pub fn new(gl: &Gl) -> Result<Self> {
        // SAFETY: the field has the function's type.
        unsafe { function(gl, "glMemoryBarrier") }.map(Self)
    }

    pub fn insert(&self, gl: &Gl) {
        let context = glium::backend::Facade::get_context(gl);
        // SAFETY: the context is current, and the call changes none of its state.
        unsafe { context.exec_in_context(|| self.0(TEXTURE_BARRIER_BITS)) }
    }
}

/// Runs `action` while this 2D texture is bound, and puts back the binding that glium remembers.
fn with_bound(gl: &Gl, texture: u32, action: impl FnOnce()) -> Result<()> {
    // SAFETY: each type is that of the function, and asking for one makes the context current. The
    // query writes one value.
    unsafe {
        let get: unsafe extern "system" fn(u32, *mut u32) = function(gl, "glGetIntegerv")?;
        let bind: unsafe extern "system" fn(u32, u32) = function(gl, "glBindTexture")?;
        let mut before = 0;
        get(TEXTURE_BINDING_2D, &mut before);
        bind(TEXTURE_2D, texture);
        action();
        bind(TEXTURE_2D, before);
    }
    Ok(())
}

/// Gives a function that reads whole rows of a float texture as RGBA half floats, from the row with
/// a given number. It needs OpenGL 4.5. glium would allocate new memory for each read.
pub fn row_reader(gl: &Gl, texture: &Texture2d) -> Result<impl Fn(usize, &mut [[u32; 2]])> {
    type GetTextureSubImage =
        unsafe extern "system" fn(u32, i32, i32, u32, i32, u32, u32, u32, u32, u32, u32, *mut u8);
    // SAFETY: the type is the function's.
    let read: GetTextureSubImage = unsafe { function(gl, "glGetTextureSubImage") }?;
    Ok(move |y: usize, texels: &mut [[u32; 2]]| {
        let (name, width) = (texture.get_id(), texture.width());
        let (rows, bytes) = (texels.len() as u32 / width, size_of_val(texels) as u32);
        let to = texels.as_mut_ptr().cast();
        // SAFETY: OpenGL writes no more than `bytes`.
        unsafe { read(name, 0, 0, y as u32, 0, width, rows, 1, RGBA, HALF_FLOAT, bytes, to) }
    })
}

/// An 8-bit texture that Mesa stores as BGRA, as it does a window. llvmpipe then blits from one to
/// the other with a plain copy, which is 15 times as fast.
pub struct BgraTexture(pub Texture2d);

impl BgraTexture {
    pub fn new(gl: &Gl, (width, height): (u32, u32)) -> Result<Self> {
        type TexImage =
            unsafe extern "system" fn(u32, i32, u32, u32, u32, i32, u32, u32, *const u8);
        let (format, size) =
            (UncompressedFloatFormat::U8U8U8U8, Dimensions::Texture2d { width, height });
        // SAFETY: each type is that of the function. No texels are read, as the pointer is null. The
        // texture is ours, and has the format and size that glium is told.
        unsafe {
            let generate: unsafe extern "system" fn(i32, *mut u32) = function(gl, "glGenTextures")?;
            let (allocate, mut name) = (function::<TexImage>(gl, "glTexImage2D")?, 0);
            generate(1, &mut name);
            with_bound(gl, name, || {
                allocate(
                    TEXTURE_2D,
                    0,
                    RGBA,
                    width,
                    height,
                    0,
                    BGRA,
                    UNSIGNED_BYTE,
                    std::ptr::null(),
                )
            })?;
            Ok(Self(Texture2d::from_id(gl, format, name, true, MipmapsOption::NoMipmap, size)))
        }
    }

    /// Gives a function that replaces whole rows, from the row with a given number. Blue is in the
    /// first byte of each texel. It needs OpenGL 4.5.
    pub fn row_writer(&self, gl: &Gl) -> Result<impl Fn(usize, &[u32])> {
        type TextureSubImage =
            unsafe extern "system" fn(u32, i32, i32, u32, u32, u32, u32, u32, *const u32);
        // SAFETY: the type is the function's.
        let write: TextureSubImage = unsafe { function(gl, "glTextureSubImage2D") }?;
        Ok(move |y: usize, texels: &[u32]| {
            let (name, width) = (self.0.get_id(), self.0.width());
            let rows = texels.len() as u32 / width;
            // SAFETY: OpenGL reads no more rows than the slice holds.
            unsafe {
                write(name, 0, 0, y as u32, width, rows, BGRA, UNSIGNED_BYTE, texels.as_ptr())
            }
        })
    }
}
