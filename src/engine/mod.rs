//! One frame, with no window and no clock: the only place where OpenCL and OpenGL meet.

mod clock;
mod effects;
mod export;
mod filter;
mod host;
mod memory;
mod on_cpu;
mod on_device;
mod report;
mod simulation;
mod sky;
mod smoke;
mod source;
#[cfg(test)]
mod tests;

use crate::machine;
pub use crate::machine::{Backend, Options, Renderer};
pub use export::Totals;
pub use report::Report;
pub use simulation::{BlewUp, Simulation};
pub use source::{BadOverride, Overrides, Source, Start};

use crate::plan::view::{MOST_SPRITES, View};
use crate::render::{Canvas, Painter};
use crate::scene::look::Style;
use crate::scene::{Camera, Scene};
use crate::step::Pointer;
use anyhow::Result;
use host::{Costs, Output};
use image::RgbaImage;
use ocl_share::Gl;

/// Without a GPU, `auto` splats from this count, since drawing sprites in software is slow.
const MOST_SPRITES_ON_CPU: usize = 30_000;
/// An edit that changes how particles are stored carries over up to this many. More would take
/// seconds to move through the host, so they start again.
const MOST_CARRIED: usize = 1 << 24;

impl Renderer {
    fn output(self, backend: &Backend, scene: &Scene) -> Output {
        let most = if backend.is_gpu() { MOST_SPRITES } else { MOST_SPRITES_ON_CPU };
        match self {
            _ if scene.look.style == Style::Smoke => Output::Smoke,
            Self::Auto if scene.look.style != Style::Spheres && scene.count() > most => {
                Output::Splat
            }
            Self::Auto | Self::Points => Output::Points,
            Self::Splat => Output::Splat,
        }
    }
}

/// What is wanted of a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub steps: u32,
    /// The fraction of a step by which the frame is past the last one.
    pub between: f32,
    pub pointer: Pointer,
}

impl Frame {
    pub fn of_steps(steps: u32) -> Self {
        Self { steps, ..Self::default() }
    }
}

/// A recent frame's parts in milliseconds, from the devices' own timers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timings {
    pub acquire: f32,
    pub kernel: f32,
    pub release: f32,
    pub draw: f32,
}

/// If one of the methods that change what is running fails, what was running carries on.
pub struct Engine {
    simulation: Simulation,
    effects: effects::Effects,
    painter: Painter,
    options: Options,
    costs: Costs,
    host_bytes: u64,
    gl: Gl,
}

impl Engine {
    pub fn new(gl: &Gl, source: Source, options: &Options, size: (u32, u32)) -> Result<Self> {
        machine::start(Some(gl), options, |backend| {
            Self::on(backend, source.clone(), options, size)
        })
    }

    /// An engine on a backend that is already made. Of the options, only the renderer is used.
    pub fn on(
        backend: &Backend,
        source: Source,
        options: &Options,
        size: (u32, u32),
    ) -> Result<Self> {
        let gl = backend.gl()?.clone();
        Ok(Self {
            painter: Painter::new(&gl, size)?,
            simulation: start(backend, source, options.renderer)?,
            options: options.clone(),
            effects: effects::Effects::default(),
            costs: Costs::default(),
            host_bytes: 0,
            gl,
        })
    }

    /// The most particles of a scene that fit in memory.
    pub fn most_particles(backend: &Backend, scene: &Scene, renderer: Renderer) -> u64 {
        memory::most_particles(backend, scene, renderer.output(backend, scene))
    }

    pub fn scene(&self) -> &Scene {
        self.simulation.scene()
    }

    pub fn camera_mut(&mut self) -> &mut Camera {
        &mut self.simulation.source.scene.camera
    }

    pub fn simulation(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    pub fn steps(&self) -> u64 {
        self.simulation.steps()
    }

    pub fn time(&self) -> f64 {
        self.simulation.time()
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn open(&mut self, source: Source) -> Result<()> {
        let (backend, renderer) = (self.simulation.backend.clone(), self.options.renderer);
        self.simulation = match start(&backend, source.clone(), renderer) {
            Err(error) if self.is_in_the_way(&error) => self.open_alone(source)?,
            started => started?,
        };
        self.painter.forget_trails();
        Ok(())
    }

    /// Whether an allocation may have failed only because the running scene fills the device.
    fn is_in_the_way(&self, error: &anyhow::Error) -> bool {
        let held = self.scene().particles * self.simulation.bytes_per_particle();
        // Only a stream that made its own state can be dropped and made again with nothing lost.
        machine::is_out_of_memory(error)
            && held > memory::budget(&self.simulation.backend) / 4
            && matches!(self.simulation.source.start, Start::Fresh)
            && crate::plan::Stream::of(self.scene()).is_some()
    }

    /// Makes room first. If the new scene still does not fit, the old one starts again.
    fn open_alone(&mut self, source: Source) -> Result<Simulation> {
        let (backend, renderer) = (self.simulation.backend.clone(), self.options.renderer);
        let old = self.simulation.source.clone();
        self.simulation = start(&backend, Scene::default().into(), renderer)?;
        start(&backend, source, renderer).or_else(|error| {
            self.simulation = start(&backend, old, renderer)?;
            Err(error)
        })
    }

    /// Goes back to the start, keeping any edits.
    pub fn reset(&mut self) -> Result<()> {
        self.open(self.simulation.source.clone())
    }

    /// Takes on an edited scene, keeping the particles where that makes sense.
    pub fn edit(&mut self, mut scene: Scene) -> Result<()> {
        let backend = self.simulation.backend.clone();
        scene.fit_count(backend.is_gpu());
        scene.check()?;
        let output = self.options.renderer.output(&backend, &scene);
        if self.scene().starts_like(&scene) {
            if output == self.simulation.output && self.simulation.retune(&scene)? {
                return Ok(());
            }
            if scene.count() <= MOST_CARRIED {
                self.simulation = self.simulation.moved(&backend, scene, output)?;
                return Ok(());
            }
        }
        self.open(self.simulation.source.edited(scene)?)
    }

    /// Moves to another device, route or renderer, keeping the particles.
    pub fn switch(&mut self, options: &Options) -> Result<()> {
        let stays = (&options.device, options.route) == (&self.options.device, self.options.route);
        let backend = if stays {
            self.simulation.backend.clone()
        } else {
            machine::connect(Some(&self.gl), options)?
        };
        let output = options.renderer.output(&backend, self.scene());
        if !stays || output != self.simulation.output {
            self.simulation = self.simulation.moved(&backend, self.scene().clone(), output)?;
        }
        if !stays {
            self.effects = effects::Effects::default();
        }
        self.options = options.clone();
        Ok(())
    }

    pub fn size(&self) -> (u32, u32) {
        self.painter.size()
    }

    pub fn resize(&mut self, size: (u32, u32)) -> Result<()> {
        if size == self.size() { Ok(()) } else { self.painter.resize(size) }
    }

    /// Steps and draws, and returns the steps that were finished. `keep_going` is asked between
    /// pieces of work; a slow step that it cuts short is resumed by the next frame.
    pub fn frame(&mut self, frame: &Frame, keep_going: &mut dyn FnMut() -> bool) -> Result<u32> {
        let (steps_before, crossed_before) = (self.steps(), self.crossed());
        self.effects.prepare(&self.simulation.backend, self.simulation.scene())?;
        let view = View::new(self.scene(), self.size(), frame.between);
        self.costs = self.simulation.run(frame.steps, frame.pointer, Some(&view), keep_going)?;
        let (scene, painter) = (self.simulation.scene(), &mut self.painter);
        self.simulation.show(&mut |subject| self.effects.draw(painter, scene, &view, subject))?;
        self.host_bytes += self.crossed() - crossed_before;
        Ok((self.steps() - steps_before) as u32)
    }

    /// The shared bytes that have crossed the host on this backend.
    fn crossed(&self) -> u64 {
        self.simulation.backend.share().map_or(0, |share| share.host_bytes())
    }

    /// Tone-maps and filters the last frame onto a surface of any size, encoded for an sRGB display.
    pub fn present(&mut self, surface: &mut impl glium::Surface) -> Result<()> {
        let (filter, crossed_before) = (self.scene().look.filter, self.crossed());
        self.effects.present(&self.simulation.backend, filter, &mut self.painter, surface)?;
        self.host_bytes += self.crossed() - crossed_before;
        Ok(())
    }

    /// The last frame.
    pub fn picture(&mut self) -> Result<RgbaImage> {
        let canvas = Canvas::new(&self.gl, self.size())?;
        self.present(&mut canvas.surface()?)?;
        canvas.read()
    }

    /// A whole frame with no window: it steps, draws, presents and waits until all that is done.
    pub fn frame_onto(&mut self, canvas: &Canvas, frame: &Frame) -> Result<()> {
        self.frame(frame, &mut || true)?;
        self.present(&mut canvas.surface()?)?;
        glium::backend::Facade::get_context(&self.gl).finish();
        Ok(())
    }

    /// The last frame's mean light before bloom, and its centre as fractions from the lower left.
    pub fn light(&self) -> (f64, glam::DVec2) {
        self.painter.light()
    }

    pub fn timings(&self) -> Timings {
        let Costs { acquire, kernel, release } = self.costs + self.effects.costs();
        let [acquire, kernel, release] =
            [acquire, kernel, release].map(|part| part.as_secs_f32() * 1e3);
        let draw = self.painter.milliseconds() + self.effects.milliseconds();
        Timings { acquire, kernel, release, draw }
    }
}

fn start(backend: &Backend, mut source: Source, renderer: Renderer) -> Result<Simulation> {
    source.scene.fit_count(backend.is_gpu());
    let output = renderer.output(backend, &source.scene);
    Simulation::with_output(backend, source, output)
}
