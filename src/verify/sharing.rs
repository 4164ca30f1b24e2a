//! Round trips between OpenGL and a kernel, and whole frames, on each route that the device has.

use super::{Check, Report, VerifyContext};
use crate::catalog::builtin;
use crate::engine::{Engine, Frame};
use crate::gpu::{Gpu, sources};
use crate::jobs::block_on;
use crate::machine;
use crate::machine::{Backend, Options, Renderer};
use crate::particles::Vertex;
use crate::physics::stream::packing;
use crate::random::mix_bits;
use crate::scene::schema::Choice;
use anyhow::{Context, Result};
use ocl::Buffer;
use ocl_share::{Arg, Flow, Format, Guard, ImageCopy, ObjectId, Route, Shape};

/// `only` is the route that the user named, if any.
pub fn add(context: &VerifyContext, only: Option<Route>, report: &mut Report) {
    let (Some(device), Some(gl)) = (context.0.device(), &context.0.gl) else {
        let reason = match context.0.gl {
            Some(_) => "the built-in engine shares no memory with OpenGL",
            None => "there is no OpenGL",
        };
        return report.leave_out("sharing", reason);
    };
    let chosen = context.0.route();
    for route in only.map_or(Route::ALL.to_vec(), |route| vec![route]) {
        let options = Options {
            device: Some(device.index.to_string()),
            route: Some(route),
            ..Options::default()
        };
        let backend = if chosen == Some(route) {
            Ok(context.0.clone())
        } else {
            machine::connect(Some(gl), &options)
        };
        let backend = match backend {
            Ok(backend) => backend,
            Err(error) => {
                report.leave_out(format!("sharing: {route}"), error);
                continue;
            }
        };
        for object in Object::ALL {
            let name = format!("sharing: {route}, {}", object.name());
            match wrong_bytes(&backend, object) {
                Ok(wrong) => {
                    report.checks.push(Check::near(name + ", wrong bytes", 0.0, wrong as f64, 0.0))
                }
                // The program sends such an object by another route.
                Err(error) if is_unsupported(&error) => report.leave_out(name, error),
                Err(error) => report.checks.push(Check::broken(name, &error)),
            }
        }
        for renderer in [Renderer::Points, Renderer::Splat] {
            let name = format!("sharing: {route}, {}", renderer.name());
            report.checks.extend(
                frames(&backend, renderer, &name)
                    .unwrap_or_else(|error| vec![Check::broken(name, &error)]),
            );
        }
    }
}

fn is_unsupported(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(ocl_share::Error::NoRoute { .. }))
}

#[derive(Clone, Copy)]
enum Object {
    Buffer,
    /// A texture that kernels see as an image.
    Image,
    /// A texture that kernels see as a buffer.
    Staged(Shape, Format),
}

impl Object {
    /// The sizes are odd, so that padded rows show.
    const ALL: [Self; 5] = [
        Self::Buffer,
        Self::Image,
        Self::Staged(Shape::D2(641, 479), Format::Rgba16F),
        Self::Staged(Shape::D3(17, 9, 5), Format::R32F),
        Self::Staged(Shape::Cube(33), Format::Rgba16F),
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Buffer => "buffer",
            Self::Image => "image",
            Self::Staged(Shape::D2(..), _) => "2D texture",
            Self::Staged(Shape::D3(..), _) => "3D texture",
            Self::Staged(..) => "cube map",
        }
    }
}

fn wrong_bytes(backend: &Backend, object: Object) -> Result<usize> {
    const NAME: &str = "round trip";
    let gpu = backend.gpu.as_ref().context("there is no OpenCL device")?;
    match object {
        Object::Buffer => {
            let made =
                create(backend, |share| share.create_buffer::<Vertex>(NAME, 10_007, Flow::Both))?;
            round_trips(backend, made.id.into(), |guard, _| stamp(gpu, guard.buffer(made.id)?))
        }
        Object::Staged(shape, format) => {
            let made = create(backend, |share| {
                share.create_staged_texture(NAME, shape, format, Flow::Both)
            })?;
            round_trips(backend, made.id.into(), |guard, _| stamp(gpu, guard.texels(made.id)?))
        }
        Object::Image => {
            let made = create(backend, |share| {
                share.create_texture(NAME, Shape::D2(641, 479), Format::Rgba8, Flow::Both)
            })?;
            round_trips(backend, made.id.into(), |guard, len| {
                let (image, bytes) = (guard.image(made.id)?, gpu.buffer::<u8>(len)?);
                _ = guard.compute().copy_from_image(image, &bytes, ImageCopy::new())?;
                stamp(gpu, &bytes)?;
                _ = guard.compute().copy_to_image(&bytes, image, ImageCopy::new())?;
                Ok(())
            })
        }
    }
}

fn stamp(gpu: &Gpu, bytes: &Buffer<u8>) -> Result<()> {
    let kernel = gpu.program(&sources!("verify/round_trip"), &[])?.kernel("stamp")?;
    gpu.run(&kernel, bytes.len(), &[Arg::buffer(bytes), Arg::value(&(bytes.len() as u32))])
}

/// OpenGL writes, a kernel stamps, and OpenGL reads: three times, to catch a stale copy.
fn round_trips(
    backend: &Backend,
    id: ObjectId,
    work: impl Fn(&Guard, usize) -> Result<()>,
) -> Result<usize> {
    let mut share = block_on(backend.share())?;
    let (len, mut wrong) = (share.read(id)?.len(), 0);
    for round in 0..3 {
        let sent: Vec<u8> =
            (0..len as u32).map(|index| 0x20 + (mix_bits(3 * index + round) >> 26) as u8).collect();
        share.write(id, &sent)?;
        let guard = share.acquire(&[id])?;
        work(&guard, len)?;
        guard.release()?;
        let stamped = sent.iter().enumerate().map(|(index, byte)| byte ^ (1 + index % 31) as u8);
        wrong += stamped.zip(share.read(id)?).filter(|(stamped, back)| stamped != back).count();
    }
    Ok(wrong)
}

/// Draws the fountain, whose state each renderer stores in its own way, and compares the picture
/// with the built-in engine's.
fn frames(backend: &Backend, renderer: Renderer, name: &str) -> Result<Vec<Check>> {
    const STEPS: u32 = 60;
    let mut scene = builtin::scene("fountain", &["look.ground=0", "look.sky=0"])?;
    // With millions, the splat renderer packs the state into 16 bits.
    scene.set_count(if backend.is_gpu() && renderer == Renderer::Splat { 2_000_003 } else { 5003 });
    let draw = |backend: &Backend| -> Result<_> {
        let options = Options { renderer, ..Options::default() };
        let mut engine = Engine::on(backend, scene.clone().into(), &options, (160, 120))?;
        for _ in 0..3 {
            engine.frame(&Frame::of_steps(STEPS / 3))?;
        }
        Ok((engine.picture()?, engine.simulation().read(0..scene.count())?))
    };
    let ((picture, state), (reference, _)) =
        (draw(backend)?, draw(&Backend::cpu(Some(backend.gl()?)))?);
    let colors = |picture: &image::RgbaImage| -> Vec<f64> {
        picture.pixels().flat_map(|pixel| &pixel.0[..3]).map(|&value| value.into()).collect()
    };
    let (picture, reference) = (colors(&picture), colors(&reference));
    let darkest = reference.iter().copied().fold(f64::NAN, f64::min);
    let light: f64 = reference.iter().map(|value| value - darkest).sum();
    let difference: f64 = picture.iter().zip(&reference).map(|(a, b)| (a - b).abs()).sum();
    let errors = state.position.iter().zip(&state.velocity).map(|(position, velocity)| {
        let age = ((3.0 - velocity[2]) / 0.098).round() as usize;
        f64::from(position[2]) - free_flight(age.min(1000))
    });
    Ok(vec![
        Check::worst(format!("{name}, height error"), 0.0, errors, packing::TOLERANCE.into()),
        Check::near(format!("{name}, light out of place"), 0.0, difference / light, 0.03),
    ])
}

/// The fountain's height `k` steps after a birth at 3 m/s, under 9.8 m/s² in steps of 0.01 s.
pub fn free_flight(k: usize) -> f64 {
    0.03 * k as f64 - 0.00049 * (k * (k + 1)) as f64
}

fn create<Id: Copy + Into<ObjectId>>(
    backend: &Backend,
    make: impl FnOnce(&mut ocl_share::Share) -> ocl_share::Result<Id>,
) -> Result<machine::Shared<Id>> {
    block_on(backend.create(make))
}
