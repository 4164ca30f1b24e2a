//! The engine: what is running, and the order in which a frame steps and draws it.

use super::annotations::Annotator;
use super::change::{NoRoomForBoth, Run};
use super::clock::Frame;
use super::compositor::{Compositor, Textures};
use super::filter::Filtering;
use super::handover::Store;
use super::memory;
use super::simulation::{Simulation, input};
use super::sky::Sky;
use super::source::Source;
use super::step::Drawing;
use crate::catalog;
use crate::gpu::Gpu;
use crate::jobs::{self, Control, block_on};
use crate::machine::{self, Backend, Costs, Options, Renderer, is_out_of_memory};
use crate::render::{Canvas, Display, PassTimers, Targets};
use crate::scene::objects::Address;
use crate::scene::solid::Material;
use crate::scene::{Camera, Filter, Scene};
use crate::styles::{Buffers, Drawer, Input, LayerFrame, Scenery, Stage};
use crate::view::View;
use anyhow::{Context, Result, ensure};
use glium::CapabilitiesSource;
use glium::backend::Facade;
use ocl_share::Gl;
use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

/// If one of the methods that change what is running fails, what was running carries on.
pub struct Engine {
    pub(super) run: Run,
    /// For each layer: the style and input that its drawer was made for, and the drawer.
    pub(super) drawers: Vec<((usize, Input), Box<dyn Drawer>)>,
    pub(super) sky: Option<Sky>,
    pub(super) filtering: Option<Filtering>,
    compositor: Compositor,
    annotator: Annotator,
    pub(super) textures: Option<Textures>,
    pub(super) display: Rc<RefCell<Display>>,
    pub(super) timers: PassTimers,
    size: (u32, u32),
    /// The simulated time that the frame shows, at which the solids are drawn.
    pub(super) shown_time: f64,
    /// The last frame's camera.
    shown_camera: Option<Camera>,
    /// What the frame shows: the source with the values that its tracks have at that time.
    shown: Source,
    /// Frames are drawn over black with no sky, to be read with their alpha.
    pub is_transparent: bool,
    pub(super) costs: Costs,
    /// The part of the kernels' time that went on the last frame's steps.
    pub(super) step_time: Duration,
    pub(super) host_bytes: u64,
    pub(super) gl: Gl,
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
        check_size(backend.gl()?, size)?;
        Self::running(block_on(Run::start(backend, source, options, &Control::default()))?, size)
    }

    pub(super) fn running(run: Run, size: (u32, u32)) -> Result<Self> {
        let gl = run.simulation.backend.gl()?.clone();
        let mut engine = Self {
            shown: run.source(),
            display: Rc::new(Display::new(&gl)?.into()),
            compositor: Compositor::new(&gl),
            annotator: Annotator::default(),
            run,
            drawers: Vec::new(),
            sky: None,
            filtering: None,
            textures: None,
            timers: PassTimers::default(),
            shown_time: 0.0,
            shown_camera: None,
            is_transparent: false,
            costs: Costs::default(),
            step_time: Duration::ZERO,
            host_bytes: 0,
            size,
            gl,
        };
        engine.match_drawers();
        Ok(engine)
    }

    /// The most particles of a scene that fit in memory.
    pub fn most_particles(backend: &Backend, scene: &Scene, renderer: Renderer) -> u64 {
        let setups = Source::from(scene.clone()).setups().unwrap_or_default();
        let inputs: Vec<_> =
            setups.iter().map(|it| input(backend, it, Some(renderer), false)).collect();
        memory::most_particles(backend, &setups, &inputs).0
    }

    pub fn scene(&self) -> &Scene {
        self.run.simulation.scene()
    }

    /// The scene as the last frame showed it, with its tracks applied.
    pub fn shown_scene(&self) -> &Scene {
        &self.shown.scene
    }

    pub fn camera_mut(&mut self) -> &mut Camera {
        &mut self.run.simulation.source.scene.camera
    }

    pub fn simulation(&mut self) -> &mut Simulation {
        &mut self.run.simulation
    }

    pub fn steps(&self) -> u64 {
        self.run.simulation.steps()
    }

    pub fn time(&self) -> f64 {
        self.run.simulation.time()
    }

    /// What is running. While a clone of it reads the particles, frames must be frozen.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Replaces what is running with a change that was made from it.
    pub fn adopt(&mut self, run: Run) {
        if !run.simulation.backend.is_same(&self.run.simulation.backend) {
            (self.drawers, self.sky, self.filtering) = Default::default();
        }
        if run.is_new {
            self.display.borrow_mut().forget_trails();
        }
        (self.shown, self.run) = (run.source(), run);
        self.match_drawers();
    }

    fn match_drawers(&mut self) {
        let mut old = std::mem::take(&mut self.drawers).into_iter();
        for layer in &self.run.simulation.layers {
            let key = (layer.layer().look.style, layer.input);
            let new = || (key, (catalog::style(layer.layer()).drawer)(layer.input));
            self.drawers.push(old.next().filter(|(known, _)| *known == key).unwrap_or_else(new));
        }
    }

    /// Drops the running particles if they may be why `new` could not start, and says whether it
    /// did. They can be started again from their source.
    pub fn make_room(&mut self, error: &anyhow::Error, new: &Source) -> bool {
        let simulation = &mut self.run.simulation;
        let is_large = || {
            let needed = Simulation::bytes_for(&simulation.backend, new, simulation.renderer);
            block_on(needed).is_ok_and(|needed| simulation.bytes() > needed / 4)
        };
        let is_in_the_way = error.is::<NoRoomForBoth>() || is_out_of_memory(error) && is_large();
        if is_in_the_way {
            simulation.layers.clear();
            self.drawers.clear();
        }
        is_in_the_way
    }

    /// Takes on an edited scene, keeping the particles where that makes sense.
    pub fn edit(&mut self, scene: Scene) -> Result<()> {
        if self.run.edit_needs_state(&scene) {
            self.run.simulation.settle()?;
        }
        let run = block_on(self.run.edited(scene, &Control::default()))?;
        self.adopt(run);
        Ok(())
    }

    pub fn size(&self) -> (u32, u32) {
        self.size
    }

    /// For the frames to come.
    pub fn resize(&mut self, size: (u32, u32)) -> Result<()> {
        check_size(&self.gl, size)?;
        self.size = (size.0.max(1), size.1.max(1));
        Ok(())
    }

    /// Steps and draws, and returns the steps that were finished.
    pub fn frame(&mut self, frame: &Frame) -> Result<u32> {
        let before = self.steps();
        block_on(self.draw_frame(frame, &Control::default()))?;
        Ok((self.steps() - before) as u32)
    }

    /// Steps and draws. It must be run to its end, and `control` is the way to stop it early.
    pub async fn draw_frame(&mut self, frame: &Frame, control: &Control) -> Result<()> {
        let backend = self.run.simulation.backend.clone();
        let crossed = async || backend.share_if_any().await.map_or(0, |share| share.host_bytes());
        let (crossed_before, target) = (crossed().await, self.run.simulation.target(frame));
        self.shown_time = self.run.simulation.time_at(target, frame.between);
        self.follow_time(frame, target, control).await?;
        (self.costs, self.step_time) = (self.prepare_sky(&backend).await?, Duration::ZERO);
        let mut stages: Vec<_> = self.drawers.iter().map(|(_, drawer)| drawer.stage()).collect();
        stages.extend(self.shown.scene.shows_solids().then_some(Stage::Opaque));
        let mut textures = Textures::new(&self.gl, self.textures.take(), self.size, &stages)?;
        self.timers.begin_frame();
        self.draw_layers(frame, target, textures.targets(), control).await?;

        // Earlier frames no longer line up with this one. Styles draw those trails anew if they can.
        let camera = self.shown.scene.camera;
        if self.shown_camera.replace(camera) != Some(camera) {
            self.display.borrow_mut().forget_trails();
        }
        let (look, color) = (&self.shown.scene.look, textures.color.clone());
        let accept =
            |pass: crate::render::pass::Pass| self.display.borrow_mut().accept(pass, color, look);
        let shown_before = self.timers.time(&self.gl, "bloom", accept)?;
        if jobs::is_in_task() {
            // The window may show this frame while the next is only half drawn.
            textures.color = shown_before;
        }
        self.textures = Some(textures);
        self.costs = self.costs + self.filter(&backend).await?;
        self.host_bytes += crossed().await - crossed_before;
        self.run.simulation.end_frame(target).await
    }

    /// Brings the series and the tracks to the time that the frame shows.
    async fn follow_time(&mut self, frame: &Frame, target: u64, control: &Control) -> Result<()> {
        let time = self.shown_time;
        if !frame.is_frozen {
            let simulation = &mut self.run.simulation;
            let has_new_frame = simulation.follow_series(time, control).await?;
            if simulation.follow_tracks((frame, target), time, control).await? || has_new_frame {
                self.match_drawers();
            }
        }
        let mut scene = self.scene().at(time).into_owned();
        scene.camera = frame.camera.unwrap_or(scene.camera);
        if self.is_transparent {
            (scene.look.background, scene.look.sky) = (Some([0; 3]), 0.0);
        }
        // A layer cannot follow its tracks in the middle of a step.
        for (shown, running) in scene.layers.iter_mut().zip(&self.run.simulation.layers) {
            shown.look.clone_from(&running.layer().look);
        }
        self.shown = self.run.source();
        self.shown.scene = scene;
        Ok(())
    }

    /// Takes the layers in the order of their stages. Each is stepped just before it is drawn, so
    /// that a kernel that does both knows what hides its light.
    async fn draw_layers(
        &mut self,
        frame: &Frame,
        target: u64,
        targets: Targets<'_>,
        control: &Control,
    ) -> Result<()> {
        let mut order = Vec::from_iter(0..self.drawers.len());
        order.sort_by_key(|&index| self.drawers[index].1.stage());
        let (backend, scene) = (self.run.simulation.backend.clone(), self.shown.scene.clone());
        let (mut reached, mut views, running) = (None, Vec::new(), scene.running());
        for index in order {
            let (layer, stage) = (&scene.layers[index], self.drawers[index].1.stage());
            let own = self.run.simulation.frame_of(index, frame, target);
            let mut view = View::new(layer, &scene.camera, self.size, own.between);
            view.is_occluded = stage == Stage::Additive && targets.occlusion.is_some();
            if stage == Stage::Refractive {
                self.drawers[index].1.set_scenery(Scenery {
                    solids: self.shown.standing_solids(self.shown_time),
                    time: self.shown_time,
                    draws_solids: reached < Some(stage),
                    follows_layers: reached.is_some(),
                });
            }
            if view.is_occluded || stage == Stage::Refractive && self.sky.is_some() {
                self.draw_up_to(&mut reached, stage, targets).await?;
            }
            let frame = LayerFrame {
                backend: &backend,
                scene: &scene,
                layer,
                view: &view,
                time: self.shown_time,
                targets,
                control,
            };
            let costs =
                self.run_kernels(index, own, &frame).await.map_err(|error| layer.blame(error))?;
            self.costs = self.costs + costs;
            if running.hides(&Address::layer(index)) {
                continue;
            }

            self.draw_up_to(&mut reached, stage, targets).await?;
            let (share, drawer) = (backend.share_if_any().await, &mut self.drawers[index].1);
            let buffers = self.run.simulation.layers[index].store.for_gl(share.as_deref())?;
            let name = if layer.name.is_empty() { catalog::style(layer).name } else { &layer.name };
            self.timers.time(&self.gl, name, |pass| {
                drawer.draw(pass, &frame, buffers, share.as_deref())
            })?;
            views.push((index, view));
        }
        self.draw_up_to(&mut reached, Stage::Volume, targets).await?;
        for (index, view) in &views {
            let (running, drawer) = (&self.run.simulation.layers[*index], &self.drawers[*index].1);
            let Some(annotations) = &running.annotations else { continue };
            let (backend, scene, layer) = (&backend, &scene, &scene.layers[*index]);
            let frame =
                LayerFrame { backend, scene, layer, view, time: self.shown_time, targets, control };
            self.timers.time(&self.gl, "orbits and labels", |pass| {
                self.annotator.draw(pass, &frame, (annotations, running.columns()), &**drawer)
            })?;
        }
        Ok(())
    }

    /// All that OpenCL, or the built-in engine, does for one layer.
    async fn run_kernels(
        &mut self,
        index: usize,
        steps: Frame,
        frame: &LayerFrame<'_>,
    ) -> Result<Costs> {
        let (simulation, drawer) = (&mut self.run.simulation, &mut self.drawers[index].1);
        let image = drawer.prepare(frame).await?;
        frame.backend.take_kernel_time();
        let drawing = Some(Drawing { view: frame.view, image });
        let stepping = simulation.step_layer(index, steps, drawing, frame.control).await?;
        let gpu = frame.backend.gpu.as_ref();
        if !gpu.is_none_or(Gpu::has_timer) {
            // The host's clock can tell the steps from the drawing only with a wait between them.
            frame.backend.finish().await?;
        }
        let steps = gpu.and_then(Gpu::take_launches);
        let rasterizing = match &*simulation.layers[index].store {
            Store::Device(store) => {
                let buffers = Vec::from_iter(&store.private);
                drawer.rasterize(frame, Buffers::Device(store.vertices(&buffers))).await?
            }
            Store::Host(store) => drawer.rasterize(frame, Buffers::Host(&store.vertices)).await?,
        };
        // This also bounds the frames in flight, where nothing was handed over.
        frame.backend.finish().await?;
        let on_device = steps.and_then(|steps| steps.duration()).unwrap_or_default();
        let stepping = stepping + Costs::of_kernel(on_device);
        self.step_time += stepping.kernel;
        Ok(stepping + rasterizing + Costs::of_kernel(frame.backend.take_kernel_time()))
    }

    /// Draws what comes before a stage and belongs to no layer, unless that has been `reached`.
    async fn draw_up_to(
        &mut self,
        reached: &mut Option<Stage>,
        stage: Stage,
        targets: Targets<'_>,
    ) -> Result<()> {
        let (backend, source) = (&self.run.simulation.backend, &self.shown);
        let scene = &source.scene;
        let is_traced = self.drawers.iter().any(|(_, drawer)| drawer.stage() == Stage::Refractive);
        if reached.is_none() {
            let share = backend.share_if_any().await;
            let sky = self.sky.as_ref().map(|sky| sky.maps(share.as_deref())).transpose()?;
            self.timers.time(&self.gl, "background", |pass| {
                self.compositor.begin(pass, targets, scene, sky, !is_traced)
            })?;
            if scene.shows_solids() && !is_traced {
                self.timers.time(&self.gl, "solids", |pass| {
                    self.compositor.draw_solids(pass, targets, &source.at(self.shown_time))
                })?;
            }
        }
        let ends_opaque = stage > Stage::Refractive && *reached <= Some(Stage::Refractive);
        let has_glass = scene.shown_solids().any(|it| it.material == Material::Glass);
        if ends_opaque && has_glass && !is_traced {
            self.timers.time(&self.gl, "glass", |pass| {
                self.compositor.draw_glass(pass, targets, &source.at(self.shown_time))
            })?;
        }
        if ends_opaque && targets.occlusion.is_some() {
            self.timers.time(&self.gl, "occlusion", |pass| {
                self.compositor.end_opaque(pass, targets, scene)
            })?;
        }
        *reached = (*reached).max(Some(stage));
        Ok(())
    }

    /// Makes or frees the sky, as the scene asks.
    async fn prepare_sky(&mut self, backend: &Backend) -> Result<Costs> {
        let seed = (self.shown.scene.look.sky > 0.0).then_some(self.scene().layers[0].seed as u32);
        self.sky.take_if(|sky| Some(sky.seed) != seed);
        let (None, Some(seed)) = (&self.sky, seed) else { return Ok(Costs::default()) };
        let made = Sky::new(backend, seed).await;
        let (sky, costs) =
            made.context("cannot make the sky; turn it off with --set look.sky=0")?;
        self.sky = Some(sky);
        Ok(costs)
    }

    /// Runs the scene's filter over the finished frame, if it has one.
    async fn filter(&mut self, backend: &Backend) -> Result<Costs> {
        let (filter, size) = (self.shown.scene.look.filter, self.size);
        self.filtering.take_if(|it| (it.filter, it.size) != (filter, size));
        if filter == Filter::None {
            return self.display.borrow_mut().show_filtered(None).map(|()| Costs::default());
        }
        let filtering = match &mut self.filtering {
            Some(filtering) => filtering,
            none => {
                let made = Filtering::new(backend, filter, size).await;
                let advice = "cannot filter the picture; turn the filter off with --filter none";
                none.insert(made.context(advice)?)
            }
        };
        let (gl, display, timers) = (&self.gl, &self.display, &mut self.timers);
        let draw = |picture: &_| {
            timers.time(gl, "filter", |pass| {
                display.borrow_mut().tone_map(pass, &mut pass.onto(picture)?)
            })
        };
        filtering.run(draw, |filtered| display.borrow_mut().show_filtered(Some(filtered))).await
    }

    /// A whole frame with no window: it steps, draws, presents and waits until all that is done.
    pub fn frame_onto(&mut self, canvas: &Canvas, frame: &Frame) -> Result<()> {
        self.frame(frame)?;
        self.display.borrow_mut().present(&mut canvas.surface()?)?;
        self.gl.get_context().finish();
        Ok(())
    }
}

fn check_size(gl: &Gl, (width, height): (u32, u32)) -> Result<()> {
    let most = gl.get_context().get_capabilities().max_texture_size as u32;
    ensure!(
        width.max(height) <= most,
        "{width}x{height} exceeds this OpenGL driver's limit of {most} pixels a side; \
         try a smaller --size"
    );
    Ok(())
}
