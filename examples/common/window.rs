//! A window with an OpenGL context. `PROGRAM 60 picture.png` saves frame 60 and quits.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use glium::{Frame, Surface, texture::RawImage2d, uniforms::MagnifySamplerFilter};
use ocl_share::{Gl, glium, glutin::config::ConfigTemplateBuilder, glutin::prelude::GlConfig};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::pump_events::EventLoopExtPumpEvents;
use winit::raw_window_handle::HasWindowHandle;

pub const SIZE: (u32, u32) = (640, 400);

/// The context comes first, because it must be dropped before the window.
pub struct Window {
    pub gl: Gl,
    pub winit: winit::window::Window,
    event_loop: EventLoop<()>,
    pub events: Events,
    pub frame: u32,
}

/// What has happened since the last frame.
pub struct Events(pub Vec<WindowEvent>);

impl Window {
    pub fn open(event_loop: EventLoop<()>, title: &str) -> Result<Self> {
        let attributes = winit::window::Window::default_attributes()
            .with_title(title)
            .with_inner_size(winit::dpi::LogicalSize::<u32>::from(SIZE));
        let (winit, config) = glutin_winit::DisplayBuilder::new()
            .with_window_attributes(Some(attributes))
            .build(&event_loop, ConfigTemplateBuilder::new().with_alpha_size(0), |configs| {
                configs.min_by_key(|config| config.num_samples()).expect("no OpenGL pixel format")
            })
            .map_err(|error| anyhow!("the display has no OpenGL: {error}"))?;
        let winit = winit.context("no window could be made")?;
        let (handle, size) = (winit.window_handle()?.as_raw(), winit.inner_size().into());
        // SAFETY: the window was made for this config, and each program drops it last.
        let gl = unsafe { Gl::for_window(&config, handle, size) }?;
        gl.set_vsync(true);
        Ok(Self { gl, winit, event_loop, events: Events(Vec::new()), frame: 0 })
    }

    /// Collects the window's events, and says whether to draw another frame.
    pub fn is_open(&mut self) -> bool {
        self.events.0.clear();
        self.event_loop.pump_app_events(Some(Duration::ZERO), &mut self.events);
        for event in &self.events.0 {
            match event {
                WindowEvent::CloseRequested => return false,
                WindowEvent::Resized(size) => self.gl.resize((*size).into()),
                _ => {}
            }
        }
        Some(self.frame) != last_frame()
    }

    /// Clears the window, paints it and shows it.
    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame) -> Result<()>) -> Result<()> {
        self.frame += 1;
        let mut frame = self.gl.frame();
        frame.clear_color(0.0, 0.0, 0.0, 1.0);
        let painted = paint(&mut frame).and_then(|()| match picture_path() {
            Some(path) if Some(self.frame) == last_frame() => self.save(&frame, &path),
            _ => Ok(()),
        });
        // glium panics if a frame is dropped unfinished, so finish it before returning any error.
        frame.finish()?;
        painted
    }

    fn save(&self, frame: &Frame, path: &str) -> Result<()> {
        let (width, height) = frame.get_dimensions();
        let copy = glium::Texture2d::empty(&self.gl, width, height)?;
        frame.fill(&copy.as_surface(), MagnifySamplerFilter::Nearest);
        let bytes = copy.read::<RawImage2d<u8>>().data.into_owned();
        let picture = image::RgbaImage::from_raw(width, height, bytes).context("a short read")?;
        // OpenGL's first row is the bottom one.
        Ok(image::DynamicImage::from(picture).flipv().to_rgb8().save(path)?)
    }
}

fn last_frame() -> Option<u32> {
    std::env::args().find_map(|argument| argument.parse().ok())
}

fn picture_path() -> Option<String> {
    std::env::args().find(|argument| argument.ends_with(".png"))
}

impl winit::application::ApplicationHandler for Events {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn window_event(
        &mut self,
        _: &ActiveEventLoop,
        _: winit::window::WindowId,
        event: WindowEvent,
    ) {
        self.0.push(event);
    }
}
