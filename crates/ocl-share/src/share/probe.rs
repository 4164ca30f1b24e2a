//! The pattern test. Drivers report success and still deliver zeros or scrambled texels, so each
//! kind of object has to carry known bytes both ways before it is trusted.

use std::fmt;

use super::bridge::Bridge;
use super::object::{Object, Plan};
use crate::status::guarded;
use crate::{Error, Flow, Format, Result, Route, Shape};

/// A kind of object that a route may or may not be able to share. A shape's size does not matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// From [`Share::create_buffer`](crate::Share::create_buffer).
    Buffer,
    /// From [`Share::create_texture`](crate::Share::create_texture).
    Texture(Shape, Format),
    /// From [`Share::create_staged_texture`](crate::Share::create_staged_texture).
    StagedTexture(Shape, Format),
}

#[derive(Clone, Copy)]
struct Word {
    word: f32,
}

glium::implement_vertex!(Word, word);

impl Kind {
    /// The same kind at the size that is tested: odd, so that padded rows show.
    pub(super) fn sample(self, route: Route) -> Self {
        // Only here does OpenCL see OpenGL's own layout of texels. Drivers tile a texture
        // differently once its sides are over 16, so the sample has to be as large as a real one.
        let is_tiled = route == Route::GlSharing && matches!(self, Self::Texture(..));
        let sized = |shape| match (shape, is_tiled) {
            (Shape::D2(..), true) => Shape::D2(515, 259),
            (Shape::D3(..), true) => Shape::D3(35, 19, 17),
            (Shape::Cube(_), true) => Shape::Cube(67),
            (Shape::D2(..), false) => Shape::D2(13, 7),
            (Shape::D3(..), false) => Shape::D3(7, 5, 3),
            (Shape::Cube(_), false) => Shape::Cube(5),
        };
        match self {
            Self::Buffer => self,
            Self::Texture(shape, format) => Self::Texture(sized(shape), format),
            Self::StagedTexture(shape, format) => Self::StagedTexture(sized(shape), format),
        }
    }

    /// A buffer's plan is for the test alone, since its vertex type is the caller's.
    pub(super) fn plan(self) -> Plan {
        match self {
            Self::Buffer => Plan::buffer::<Word>(1031),
            Self::Texture(shape, format) => Plan::Texture { shape, format, staged: false },
            Self::StagedTexture(shape, format) => Plan::Texture { shape, format, staged: true },
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (staged, shape, format) = match self {
            Self::Buffer => return f.pad("buffer"),
            Self::Texture(shape, format) => ("", shape, format),
            Self::StagedTexture(shape, format) => ("staged ", shape, format),
        };
        let shape = match shape {
            Shape::D2(..) => "2D texture",
            Shape::D3(..) => "3D texture",
            Shape::Cube(_) => "cube map",
        };
        f.pad(&format!("{staged}{format} {shape}"))
    }
}

/// Makes an object of this kind on this route, and sends patterns through it.
pub(super) fn test(bridge: &mut Bridge, route: Route, kind: Kind) -> Result<()> {
    let object = Object::new(bridge, route, kind.plan(), Flow::Both)?;
    let host_bytes = bridge.host_bytes;
    // The second round catches a driver that copies only once.
    let outcome = (0..2).try_for_each(|round| round_trip(bridge, &object, round));
    bridge.host_bytes = host_bytes;
    outcome
}

fn round_trip(bridge: &mut Bridge, object: &Object, round: u32) -> Result<()> {
    const DOING: &str = "testing the route";
    let (gl, bytes) = (bridge.gl.clone(), object.drawn.bytes);
    let (from_gl, from_cl) = (pattern(bytes, 2 * round), pattern(bytes, 2 * round + 1));
    let mut arrived = vec![0; bytes];

    gl.checked(DOING, || object.drawn.write(&gl, &from_gl))?;
    bridge.acquire(&[object])?;
    let exchanged = exchange(object, &mut arrived, &from_cl);
    let released = bridge.release(&[object]);
    exchanged.and(released)?;
    compare(&from_gl, &arrived, "from OpenGL to OpenCL")?;

    gl.checked(DOING, || {
        object.drawn.read(&gl, &mut arrived);
        Ok(())
    })?;
    compare(&from_cl, &arrived, "from OpenCL to OpenGL")
}

/// Reads what kernels would see, then replaces it.
fn exchange(object: &Object, old: &mut [u8], new: &[u8]) -> Result<()> {
    guarded("the pattern test", || {
        if let (Some(buffer), []) = (&object.buffer, &object.images[..]) {
            buffer.read(old).enq()?;
            return buffer.write(new).enq();
        }
        let each = new.len() / object.images.len();
        for ((image, old), new) in
            object.images.iter().zip(old.chunks_mut(each)).zip(new.chunks(each))
        {
            image.read(old).enq()?;
            image.write(new).enq()?;
        }
        Ok(())
    })
}

/// Hashed bytes from 0x20 to 0x5F. Read as floats of either width these are all normal numbers,
/// which no driver may flush or canonicalise.
fn pattern(bytes: usize, seed: u32) -> Vec<u8> {
    let hash = |index: u32| {
        let mixed = (index ^ (seed + 1).wrapping_mul(0x632B_E5AB)).wrapping_mul(0x9E37_79B1);
        (mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B) >> 26
    };
    (0..bytes as u32).map(|index| 0x20 + hash(index) as u8).collect()
}

fn compare(sent: &[u8], arrived: &[u8], way: &str) -> Result<()> {
    let wrong = sent.iter().zip(arrived).filter(|(sent, arrived)| sent != arrived).count();
    if wrong == 0 {
        return Ok(());
    }
    let how = if arrived.iter().all(|&byte| byte == 0) {
        "as zeros".to_owned()
    } else {
        format!("scrambled, with {wrong} of {} bytes wrong", sent.len())
    };
    Err(Error::Unsupported(format!("the test pattern {way} arrived {how}")))
}
