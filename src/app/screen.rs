//! The window itself, its OpenGL context, and egui's link to both.

use super::faults;
use crate::render::overlay::Painter;
use crate::render::{Canvas, Display, GlTimer};
use anyhow::{Context, Result, anyhow};
use egui::{ClippedPrimitive, TexturesDelta, ViewportId};

use glium::uniforms::MagnifySamplerFilter;
use glium::{BlitTarget, CapabilitiesSource, Rect, Surface};
use glutin::config::{Config, ConfigTemplateBuilder, GlConfig};
use glutin_winit::{ApiPreference, DisplayBuilder};
use image::RgbaImage;
use ocl_share::Gl;
use raw_window_handle::{HasWindowHandle, RawWindowHandle};
use std::time::Duration;
use winit::dpi::Size;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::window::{Window, WindowAttributes};

/// The fields are dropped in this order, the window last.
pub struct Screen {
    painter: Painter,
    timer: GlTimer,
    /// The picture on its way to the middle of the docked panels, with its size.
    shifted: Option<((u32, u32), Canvas)>,
    primitives: Vec<ClippedPrimitive>,
    changes: TexturesDelta,
    pixels_per_point: f32,
    input: egui_winit::State,
    size: (u32, u32),
    pub gl: Gl,
    pub window: Window,
}

impl Screen {
    /// Makes a window that is not yet visible. On X11 it tries both GLX and EGL.
    pub fn open(event_loop: &ActiveEventLoop, size: Size, prefer_egl: bool) -> Result<Self> {
        let attributes = attributes().with_inner_size(size);
        let mut apis = [ApiPreference::FallbackEgl, ApiPreference::PreferEgl];
        apis.rotate_left(prefer_egl.into());
        let attempt = |api| faults::contain(|| connect(event_loop, attributes.clone(), api))?;
        let (gl, window) = attempt(apis[0])
            .or_else(|first| attempt(apis[1]).map_err(|_| faults::no_opengl(&first)))?;

        let context = egui::Context::default();
        crate::ui::install(&context);
        let scale = window.scale_factor() as f32;
        let largest = Some(gl.get_capabilities().max_texture_size as usize);
        let input =
            egui_winit::State::new(context, ViewportId::ROOT, &window, Some(scale), None, largest);
        let (painter, timer) = (Painter::new(&gl)?, GlTimer::default());
        let (primitives, changes) = Default::default();
        let size = window.inner_size().into();
        Ok(Self {
            painter,
            timer,
            shifted: None,
            primitives,
            changes,
            pixels_per_point: scale,
            input,
            size,
            gl,
            window,
        })
    }

    pub fn context(&self) -> &egui::Context {
        self.input.egui_ctx()
    }

    /// On Wayland, frame callbacks set the pace instead. A swap that waits for the display there
    /// would not return while the window is hidden.
    pub fn set_vsync(&self, on: bool) {
        let handle = self.window.window_handle().map(|handle| handle.as_raw());
        self.gl.set_vsync(on && !matches!(handle, Ok(RawWindowHandle::Wayland(_))));
    }

    /// The size of the framebuffer, in pixels.
    pub fn size(&self) -> (u32, u32) {
        self.size
    }

    /// Follows the window's size, and says whether it has any.
    pub fn fit(&mut self) -> bool {
        let size: (u32, u32) = self.window.inner_size().into();
        let visible = size.0 > 0 && size.1 > 0;
        if visible && size != self.size {
            self.size = size;
            self.gl.resize(size);
        }
        visible
    }

    /// The time between the refreshes of the fastest display.
    pub fn refresh_period(&self) -> Duration {
        let rates = self.window.available_monitors().filter_map(|it| it.refresh_rate_millihertz());
        let millihertz = rates.max().unwrap_or(240_000).max(60_000);
        Duration::from_secs_f64(1000.0 / f64::from(millihertz))
    }

    /// Passes an event to egui, and says whether it calls for a new frame.
    pub fn notice(&mut self, event: &WindowEvent) -> bool {
        self.input.on_window_event(&self.window, event).repaint
    }

    /// Lays out the overlay, and says how soon it wants to be laid out again.
    pub fn lay_out(&mut self, overlay: impl FnMut(&mut egui::Ui)) -> Duration {
        let input = self.input.take_egui_input(&self.window);
        let output = self.context().run_ui(input, overlay);
        self.changes.append(output.textures_delta);
        self.input.handle_platform_output(&self.window, output.platform_output);
        self.pixels_per_point = output.pixels_per_point;
        self.primitives = self.context().tessellate(output.shapes, output.pixels_per_point);
        output.viewport_output.get(&ViewportId::ROOT).map_or(Duration::MAX, |it| it.repaint_delay)
    }

    /// Shows the last frame under the overlay.
    pub fn present(&mut self, display: &mut Display) -> Result<()> {
        let mut frame = Swap(self.gl.frame());
        self.compose(display, &mut frame.0)?;
        frame.0.set_finish().map_err(|_| {
            anyhow!("the OpenGL context was lost, as when a graphics driver resets; start again")
        })
    }

    /// What the window shows, overlay included.
    pub fn picture(&mut self, display: &mut Display) -> Result<RgbaImage> {
        let canvas = Canvas::new(&self.gl, self.size)?;
        self.compose(display, &mut canvas.surface()?)?;
        canvas.read()
    }

    /// The device's time for the overlay, in milliseconds, a frame late.
    pub fn overlay_ms(&self) -> f32 {
        self.timer.milliseconds()
    }

    /// Draws the picture `shift` pixels to the right. The overlay covers what that leaves bare.
    fn present_shifted(
        &mut self,
        display: &mut Display,
        surface: &impl Surface,
        shift: i32,
    ) -> Result<()> {
        let (width, height) = self.size;
        let kept = self.shifted.take().filter(|(size, _)| *size == self.size);
        let canvas = kept.map_or_else(|| Canvas::new(&self.gl, self.size), |(_, it)| Ok(it))?;
        let mut picture = self.shifted.insert((self.size, canvas)).1.surface()?;
        display.present(&mut picture)?;
        let width = width.saturating_sub(shift.unsigned_abs());
        let from = Rect { left: (-shift).max(0) as u32, bottom: 0, width, height };
        let to = BlitTarget {
            left: shift.max(0) as u32,
            bottom: 0,
            width: width as i32,
            height: height as i32,
        };
        picture.blit_color(&from, surface, &to, MagnifySamplerFilter::Nearest);
        Ok(())
    }

    fn compose(&mut self, display: &mut Display, surface: &mut impl Surface) -> Result<()> {
        let shift =
            (crate::ui::picture_shift(self.context()) * self.pixels_per_point).round() as i32;
        if shift == 0 {
            self.shifted = None;
            display.present(surface)?;
        } else {
            self.present_shifted(display, surface, shift)?;
        }
        let changes = std::mem::take(&mut self.changes);
        self.timer.time(&self.gl, |query| {
            self.painter.paint(surface, &self.primitives, changes, self.pixels_per_point, query)
        })
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // egui insists that changes are dropped on purpose.
        self.changes.clear();
    }
}

/// A frame that is finished on every path, since glium panics over one that is not.
struct Swap(glium::Frame);

impl Drop for Swap {
    fn drop(&mut self) {
        let _ = self.0.set_finish();
    }
}

fn attributes() -> WindowAttributes {
    let attributes = Window::default_attributes().with_title("Sparkfield").with_visible(false);
    // This is both X11's class and Wayland's application id, which match the desktop entry.
    #[cfg(all(unix, not(target_os = "macos")))]
    let attributes = winit::platform::x11::WindowAttributesExtX11::with_name(
        attributes,
        "sparkfield",
        "sparkfield",
    );
    attributes
}

fn connect(
    event_loop: &ActiveEventLoop,
    attributes: WindowAttributes,
    api: ApiPreference,
) -> Result<(Gl, Window)> {
    let template =
        ConfigTemplateBuilder::new().with_alpha_size(0).with_depth_size(0).with_stencil_size(0);
    let builder =
        DisplayBuilder::new().with_preference(api).with_window_attributes(Some(attributes));
    let (window, config) = builder.build(event_loop, template, plainest).map_err(|error| {
        anyhow!("the display offers no OpenGL ({error}); install a graphics driver with OpenGL 3.3")
    })?;
    let window = window.context("the window could not be made")?;
    let handle = window.window_handle()?.as_raw();
    // SAFETY: the window was made for this config, and both `Screen` and this pair drop it last.
    let gl = unsafe { Gl::for_window(&config, handle, window.inner_size().into()) }?;
    Ok((gl, window))
}

/// The engine draws elsewhere, so the window needs only opaque 8-bit colour.
fn plainest(configs: Box<dyn Iterator<Item = Config> + '_>) -> Config {
    let extras = |config: &Config| {
        let eight_bits = glutin::config::ColorBufferType::Rgb { r_size: 8, g_size: 8, b_size: 8 };
        (
            !config.hardware_accelerated(),
            config.color_buffer_type() != Some(eight_bits),
            config.num_samples(),
            config.supports_transparency() == Some(true),
            [config.alpha_size(), config.depth_size(), config.stencil_size()],
        )
    };
    configs
        .min_by_key(extras)
        .unwrap_or_else(|| faults::abandon("the display has no OpenGL format"))
}
