//! An OpenGL context like the window's, for trying drivers without showing anything.

use super::faults;
use super::screen::Screen;
use anyhow::{Context, Result, anyhow};
use ocl_share::Gl;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::run_on_demand::EventLoopExtRunOnDemand;
use winit::window::WindowId;

/// Runs `action` with the context of a window that is never shown. A process can do so only once.
pub fn with_hidden_window(prefer_egl: bool, action: &mut dyn FnMut(&Gl)) -> Result<()> {
    let mut event_loop =
        faults::contain(EventLoop::new)?.map_err(|error| faults::no_display(&error))?;
    let mut handler = Handler { prefer_egl, action, outcome: None };
    faults::contain(|| event_loop.run_app_on_demand(&mut handler))?
        .context("the connection to the display was lost")?;
    handler.outcome.unwrap_or_else(|| Err(anyhow!("the display closed before the window opened")))
}

struct Handler<'a> {
    prefer_egl: bool,
    action: &'a mut dyn FnMut(&Gl),
    outcome: Option<Result<()>>,
}

impl ApplicationHandler for Handler<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let screen = Screen::open(event_loop, PhysicalSize::new(64, 64).into(), self.prefer_egl);
        self.outcome = Some(screen.map(|screen| (self.action)(&screen.gl)));
        event_loop.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}
