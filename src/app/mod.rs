//! The window: the winit loop, input and the clock.

mod backup;
mod benchmark;
mod captions;
mod capture;
mod clock;
mod devices;
mod document;
mod energy;
mod faults;
mod gauges;
mod hidden;
mod input;
mod inspector;
mod jobs;
mod launch;
mod meter;
mod player;
mod scale;
mod schedule;
mod screen;
mod session;
mod settings;
mod timeline;
mod tour;
mod viewer;
mod wake;
mod watch;

pub use captions::captions;
pub use hidden::with_hidden_window;
pub use launch::{Named, Outcome, WindowOptions};

use crate::engine::Source;
use anyhow::{Context, Result, anyhow};
use wake::{Wake, Waker};

use std::sync::Arc;
use std::time::Instant;
use viewer::Viewer;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::platform::run_on_demand::EventLoopExtRunOnDemand;
use winit::window::WindowId;

/// Opens the window, and returns when it has closed.
pub fn run(launch: WindowOptions) -> Result<Outcome> {
    let source = Source::open_to_play(&launch.scene, &launch.overrides)?;
    let mut event_loop = faults::contain(|| EventLoop::<Wake>::with_user_event().build())?
        .map_err(|error| faults::no_display(&error))?;
    let proxy = event_loop.create_proxy();
    // Once the loop has ended there is nobody left to tell.
    let waker: Waker = Arc::new(move |wake| drop(proxy.send_event(wake)));
    let mut handler = Handler { start: Some((launch, source, waker)), viewer: None, failure: None };
    // This leaves the connection to the display open until the viewer has been dropped.
    let ended = faults::contain(|| event_loop.run_app_on_demand(&mut handler));
    let ended = ended.and_then(|ended| ended.context("the connection to the display was lost"));
    let outcome = match (handler.failure.map_or(ended, Err), handler.viewer) {
        (Ok(()), Some(viewer)) => viewer.finish(),
        (Ok(()), None) => Err(anyhow!("the display closed before the window opened")),
        (Err(error), viewer) => {
            viewer.into_iter().for_each(Viewer::abandon);
            Err(error)
        }
    };
    crate::jobs::wait_for_workers();
    outcome
}

struct Handler {
    start: Option<(WindowOptions, Source, Waker)>,
    viewer: Option<Viewer>,
    failure: Option<anyhow::Error>,
}

impl Handler {
    fn with_viewer(&mut self, action: impl FnOnce(&mut Viewer) -> Result<()>) {
        if let Some(viewer) = self.viewer.as_mut().filter(|viewer| !viewer.done)
            && let Err(error) = action(viewer)
        {
            (viewer.done, self.failure) = (true, Some(error));
        }
    }
}

impl ApplicationHandler<Wake> for Handler {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Some((launch, source, waker)) = self.start.take() else { return };
        match Viewer::start(event_loop, launch, source, waker.clone()) {
            Ok(viewer) => self.viewer = Some(viewer),
            Err(error) => self.failure = Some(error),
        }
        on_interrupt(waker);
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.with_viewer(|viewer| viewer.window_event(&event));
    }

    fn user_event(&mut self, _: &ActiveEventLoop, wake: Wake) {
        self.with_viewer(|viewer| {
            viewer.wake(wake);
            Ok(())
        });
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        match self.viewer.as_mut().filter(|viewer| !viewer.done) {
            None => event_loop.exit(),
            Some(viewer) => event_loop.set_control_flow(match viewer.poll(Instant::now()) {
                Some(next) => ControlFlow::WaitUntil(next),
                None => ControlFlow::Wait,
            }),
        }
    }
}

/// Ctrl-C closes the window as its button does. A second one does not wait for that.
fn on_interrupt(waker: Waker) {
    let mut asked = false;
    let handler = move || {
        if std::mem::replace(&mut asked, true) {
            std::process::exit(1);
        }
        waker(Wake::Interrupted);
    };
    // Without a handler Ctrl-C still ends the program.
    let _ = ctrlc::set_handler(handler);
}
