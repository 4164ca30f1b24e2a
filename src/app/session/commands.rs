//! What the user's commands do.

use super::Session;
use crate::app::benchmark::Benchmark;
use crate::app::capture::fresh_path;
use crate::app::devices::{self, Devices};
use crate::app::input;
use crate::app::jobs::Request;
use crate::app::settings::Picks;
use crate::app::tour::Tour;
use crate::app::wake::say;
use crate::machine::Options;
use crate::physics::Pointer;
use crate::scene::Scene;
use crate::ui::{Command, Move, benchmark};

impl Session {
    /// Carries out any command but those that are for the window itself.
    pub fn handle(&mut self, command: Command, pointer: &mut Pointer) {
        let player = &mut self.player;
        match command {
            Command::TogglePause => player.toggle_pause(),
            Command::Step => player.step(1),
            Command::StepBack => player.step(-1),
            Command::Seek(time) => player.seek(time),
            Command::ToggleLoop => player.timeline.toggle_loop(),
            Command::Pick { at, reach } => player.select(Some((at, reach))),
            Command::Deselect => player.select(None),
            Command::Reset => {
                player.forget_steps();
                self.request(Request::Reset);
            }
            Command::Camera(change) => {
                let mut camera = player.scene.camera;
                input::move_camera(&mut camera, change, self.document.home);
                player.place_camera(camera);
                player.is_camera_free &= change != Move::Home;
            }
            Command::UseTool(tool) => *pointer = input::pointer(tool, &player.scene),
            Command::Edit(scene) => self.edit(*scene, None),
            Command::Count(particles) => self.request(Request::Count(particles)),
            Command::Open(path) => self.request(Request::Open(path)),
            Command::Save(path) => self.attempt(|session| session.save(&path)),
            Command::Device(place) => {
                self.switch(|list, options, picks| list.pick_device(place, options, picks))
            }
            Command::Route(place) => {
                self.switch(|_, options, picks| devices::pick_route(place, options, picks))
            }
            Command::Renderer(place) => {
                self.switch(|_, options, picks| devices::pick_renderer(place, options, picks))
            }
            Command::MeasureEnergy => self.request(Request::MeasureEnergy(true)),
            Command::Benchmark(benchmark::Request::Start) => {
                player.abandon_frame();
                self.benchmark = Benchmark::Waiting;
            }
            Command::Benchmark(benchmark::Request::Save) => self.attempt(|session| {
                let path = session.benchmark.save()?;
                session.tell(format!("Saved {}", path.display()));
                Ok(())
            }),
            Command::Benchmark(benchmark::Request::Close) => self.benchmark = Benchmark::Closed,
            Command::Cancel => self.cancel(),
            Command::Screenshot => {
                let path = fresh_path(dirs::picture_dir(), &self.document.name, "png");
                self.attempt(|session| session.save(&path));
            }
            Command::ToggleRecording if player.recorder.is_some() => player.recorder = None,
            Command::ToggleRecording => self.attempt(Self::record_anywhere),
            Command::ToggleTour | Command::Tour(_) => {}
            Command::ToggleFullscreen | Command::Quit => {}
        }
    }

    /// Opens "How it works" on the device that is in use, or on the best one if that has no OpenCL.
    pub fn open_tour(&self, gl: &ocl_share::Gl) -> Tour {
        let has_opencl = self.machine.device + 1 < self.machine.devices.len();
        let options = Options {
            device: has_opencl.then(|| self.machine.device.to_string()),
            route: self.options.route.filter(|_| has_opencl),
            ..Options::default()
        };
        Tour::open(gl, options, self.render_size, self.waker.clone())
    }

    /// Reads the scene file again, now that it has been saved.
    pub fn reload(&mut self) {
        if self.document.scene_file().is_some() {
            let (path, overrides) = self.document.origin();
            self.request(Request::Reload(path, overrides));
        }
    }

    pub(super) fn request(&mut self, request: Request) {
        let waits = match request {
            Request::SaveParticles(_) => !self.player.can_be_saved || self.is_frame_slow(),
            Request::Switch(..) | Request::MeasureEnergy(true) => {
                self.player.is_mid_step || self.is_frame_slow()
            }
            _ => false,
        };
        if waits {
            say(format_args!("{} at the end of this step", request.label().unwrap_or_default()));
        }
        self.jobs.push(request);
    }

    pub(super) fn edit(&mut self, scene: Scene, news: Option<String>) {
        if scene.camera != self.player.scene.camera {
            self.player.place_camera(scene.camera);
        }
        self.request(Request::Edit(Box::new(scene), news));
    }

    fn switch(&mut self, pick: impl FnOnce(&Devices, &mut Options, &mut Picks)) {
        let mut picks = self.store.settings.picks.clone();
        pick(&self.devices, &mut self.options, &mut picks);
        self.request(Request::Switch(self.options.clone(), picks));
    }

    /// Gives up a job, or else a slow frame together with the edit that led to it.
    fn cancel(&mut self) {
        if let Some(label) = self.jobs.cancel() {
            self.tell(format!("Cancelled: {label}"));
            self.give_up_changes();
        } else if self.is_frame_slow() {
            self.player.abandon_frame();
            if self.player.is_picking() {
                self.player.select(None);
            } else if !self.undo_undrawn_edit("Cancelled: the edit is undone") {
                self.player.set_paused(true);
                (self.player.stale, self.has_cancelled_frame) = (false, true);
            }
        }
    }

    /// Brings the editor and the choice of device back in line with what is running.
    fn give_up_changes(&mut self) {
        self.overlay.discard_draft();
        self.player.timeline.goal = None;
        self.player.interrupt();
        if let Some(engine) = self.player.engine() {
            self.options = engine.run().options.clone();
        }
    }

    /// Goes back to the scene of the last finished frame, and says whether that changed it.
    pub(super) fn undo_undrawn_edit(&mut self, news: &str) -> bool {
        let live = &self.player.scene;
        let drawn = self.player.drawn.take().map(|drawn| Scene { camera: live.camera, ..drawn });
        let Some(drawn) = drawn.filter(|drawn| drawn != live && drawn.starts_like(live)) else {
            return false;
        };
        self.request(Request::Edit(Box::new(drawn), Some(news.into())));
        true
    }

    /// The score needs OpenCL, so if the built-in engine is in use it chooses its own device.
    pub(super) fn start_benchmark(&mut self) {
        let Some(engine) = self.player.engine() else { return };
        let device = engine.report().device_index.map(|index| index.to_string());
        self.benchmark.start(&Options { device, ..engine.run().options.clone() });
    }
}
