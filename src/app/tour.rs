//! "How it works": a fountain of its own, which the user takes through a frame one stop at a time.
//!
//! It is one task, which waits for the user's commands in the middle of a frame. The open scene
//! stands still meanwhile, and nothing here touches it.

use super::clock::Clock;
use super::input;
use super::wake::{Wake, Waker, say};
use crate::engine::{Frame, GuidedFountain, Measured};
use crate::jobs::{Control, Task};
use crate::machine::Options;
use crate::render::Display;
use crate::scene::Camera;
use crate::ui::tour::{Reading, RouteState, Stop, TourCommand, TourState};
use anyhow::Result;
use ocl_share::{Gl, Route};
use std::cell::{Ref, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::task::Poll;
use std::time::{Duration, Instant};

/// How long the window waits for the task before it answers input with the last picture.
const PATIENCE: Duration = Duration::from_millis(50);

/// What the window and the task both see.
#[derive(Default)]
struct Shared {
    state: TourState,
    commands: VecDeque<TourCommand>,
    size: (u32, u32),
    display: Option<Rc<RefCell<Display>>>,
    /// The window has begun a frame since the task last had its turn.
    is_turn_due: bool,
    /// The task has nothing to do until the window's next frame.
    is_waiting: bool,
}

pub struct Tour {
    /// `None` once it has failed.
    task: Option<Task<Result<()>>>,
    shared: Rc<RefCell<Shared>>,
}

impl Tour {
    pub fn open(gl: &Gl, options: Options, size: (u32, u32), waker: Waker) -> Self {
        let state = TourState { work: Some("Starting the fountain"), ..TourState::default() };
        let shared = Rc::new(RefCell::new(Shared { state, size, ..Shared::default() }));
        let (gl, own, own_waker) = (gl.clone(), shared.clone(), waker.clone());
        let run = async move {
            let fountain = GuidedFountain::open(&gl, options, size).await?;
            Guide::new(fountain, own, own_waker).run().await
        };
        Self { task: Some(Task::new(run, move || waker(Wake::Frame))), shared }
    }

    pub fn state(&self) -> Ref<'_, TourState> {
        Ref::map(self.shared.borrow(), |shared| &shared.state)
    }

    /// Its last picture, once it has one.
    pub fn display(&self) -> Option<Rc<RefCell<Display>>> {
        self.shared.borrow().display.clone()
    }

    pub fn handle(&mut self, command: TourCommand) {
        if self.task.is_some() {
            self.shared.borrow_mut().commands.push_back(command);
        }
    }

    /// Does this frame's work, drawing at this size. It says whether another frame should follow.
    pub fn update(&mut self, size: (u32, u32)) -> bool {
        let before = self.state().clone();
        let patience = if before.work.is_some() { Duration::ZERO } else { PATIENCE };
        let deadline = Instant::now() + patience;
        let mut shared = self.shared.borrow_mut();
        (shared.size, shared.is_turn_due, shared.is_waiting) = (size, true, false);
        drop(shared);
        while let Some(task) = &mut self.task {
            if let Some(outcome) = task.run_until(Instant::now() + Duration::from_millis(1)) {
                let failure = outcome.err().map(|error| format!("{error:#}"));
                failure.iter().for_each(|failure| say(format_args!("error: {failure}")));
                self.shared.borrow_mut().state = TourState { failure, ..TourState::default() };
                self.task = None;
            } else if self.shared.borrow().is_waiting || Instant::now() >= deadline {
                break;
            }
        }
        let state = self.state();
        *state != before || state.is_playing && state.work.is_none()
    }
}

/// The next command. With `or_turn` it gives none when the window has begun a frame without one.
async fn next_command(shared: &RefCell<Shared>, or_turn: bool) -> Option<TourCommand> {
    // The window polls the task in each of its frames, so there is nothing to wake.
    let poll = std::future::poll_fn(|_| {
        let mut shared = shared.borrow_mut();
        let command = shared.commands.pop_front();
        let has_turn = command.is_some() || or_turn && std::mem::take(&mut shared.is_turn_due);
        shared.is_waiting = !has_turn;
        if has_turn { Poll::Ready(command) } else { Poll::Pending }
    });
    poll.await
}

/// The task's side: it carries out the commands.
struct Guide {
    fountain: GuidedFountain,
    shared: Rc<RefCell<Shared>>,
    home: Camera,
    clock: Clock,
    /// When the last frame began, while the fountain plays.
    began: Option<Instant>,
    /// An edited kernel, and its compiling and trial run.
    checking: Option<(String, Task<Result<()>>)>,
    waker: Waker,
}

impl Guide {
    fn new(fountain: GuidedFountain, shared: Rc<RefCell<Shared>>, waker: Waker) -> Self {
        let (home, clock) = (fountain.engine.scene().camera, Clock::default());
        Self { fountain, shared, home, clock, began: None, checking: None, waker }
    }

    fn change<T>(&self, change: impl FnOnce(&mut TourState) -> T) -> T {
        change(&mut self.shared.borrow_mut().state)
    }

    async fn run(mut self) -> Result<()> {
        self.shared.borrow_mut().display = Some(self.fountain.engine.display());
        let route = |it: Route| RouteState { name: it.to_string(), ..RouteState::default() };
        self.change(|state| (state.routes, state.work) = (Route::ALL.map(route).into(), None));
        self.describe(0.0).await?;
        self.step_through(Stop::Acquire).await?;
        loop {
            match next_command(&self.shared, true).await {
                Some(command) => self.handle(command).await?,
                None => self.take_turn().await?,
            }
        }
    }

    /// No frame is under way.
    async fn handle(&mut self, command: TourCommand) -> Result<()> {
        let (shown, is_playing) = self.change(|state| (state.shown, state.is_playing));
        match command {
            // A kernel is taken in between frames, so the fountain plays on until it is ready.
            TourCommand::Next | TourCommand::Show(_) | TourCommand::TogglePlay
                if self.checking.is_some() => {}
            TourCommand::Next => match shown.next().filter(|_| !is_playing) {
                Some(next) => self.change(|state| state.shown = next),
                None => self.step_through(Stop::Acquire).await?,
            },
            TourCommand::Show(stop) if is_playing => self.step_through(stop).await?,
            TourCommand::Show(stop) => self.change(|state| state.shown = stop),
            TourCommand::TogglePlay if is_playing => self.step_through(Stop::Acquire).await?,
            TourCommand::TogglePlay => self.play(),
            TourCommand::Camera(change) => {
                input::move_camera(self.fountain.engine.camera_mut(), change, self.home);
            }
            TourCommand::Pick { at, reach } => {
                let (frame, control) = (Frame::default(), Control::default());
                let picked = self.fountain.engine.pick(&frame, (at, reach), &control).await?;
                self.fountain.particle = picked.map_or(self.fountain.particle, |it| it.index);
                self.measure_again().await?;
            }
            TourCommand::Route(place) => {
                self.change(|state| state.work = Some("Switching the route"));
                let refusal = self.fountain.switch_route(Route::ALL[place]).await.err();
                let refusal = refusal.map(|error| format!("{error:#}"));
                self.change(|state| (state.routes[place].refusal, state.work) = (refusal, None));
                self.measure_again().await?;
            }
            TourCommand::Kernel(Some(source)) => {
                let (check, waker) =
                    (self.fountain.check_kernel(source.clone()), self.waker.clone());
                self.checking = Some((source, Task::new(check, move || waker(Wake::Frame))));
                self.change(|state| (state.is_building, state.kernel_error) = (true, None));
                self.play();
            }
            TourCommand::Kernel(None) => {
                self.checking = None;
                self.set_kernel(Ok(None)).await;
                self.play();
            }
        }
        Ok(())
    }

    fn play(&mut self) {
        self.began = None;
        self.change(|state| (state.is_playing, state.readings) = (true, Vec::new()));
    }

    /// Takes in a kernel that has been checked, and draws if the picture would differ.
    async fn take_turn(&mut self) -> Result<()> {
        let checked = self.checking.as_mut().and_then(|(_, task)| task.run_until(Instant::now()));
        if let Some(checked) = checked {
            let source = self.checking.take().map(|(source, _)| source);
            self.set_kernel(checked.map(|()| source)).await;
        }
        let (engine, size) = (&mut self.fountain.engine, self.shared.borrow().size);
        let (camera, now) = (engine.scene().camera, Instant::now());
        let is_resized = engine.size() != size && engine.resize(size).is_ok();
        let mut frame = Frame::default();
        if self.change(|state| state.is_playing) {
            let elapsed = self.began.replace(now).map_or(0.0, |then| (now - then).as_secs_f64());
            self.clock.run(elapsed, f64::from(self.fountain.engine.scene().step()).recip());
            (frame.steps, frame.between) = (self.clock.due(), self.clock.between());
        } else if !is_resized && self.change(|state| state.camera == Some(camera)) {
            return Ok(());
        }
        self.fountain.draw(&frame).await?;
        self.clock.finished(frame.steps);
        let kernel_ms = self.fountain.engine.timings().kernel.into();
        self.clock.measured(frame.steps, kernel_ms, 1000.0 * now.elapsed().as_secs_f64());
        self.describe(frame.between).await
    }

    async fn set_kernel(&mut self, checked: Result<Option<String>>) {
        let set = async { self.fountain.set_kernel(checked?).await };
        let error = set.await.err().map(|error| format!("{error:#}"));
        let edit = self.fountain.edit().map(str::to_owned);
        match (&error, &edit) {
            (Some(error), _) => say(format_args!("error: {error}")),
            (None, Some(_)) => say("The fountain runs your kernel"),
            (None, None) => say("The fountain runs the original kernel"),
        }
        self.change(|state| {
            (state.edit, state.kernel_error, state.is_building) = (edit, error, false);
        });
    }

    /// Tells the overlay of the picture that has just been drawn.
    async fn describe(&mut self, between: f32) -> Result<()> {
        let (vertex, fountain) = (self.fountain.read_particle().await?, &self.fountain);
        let (scene, backend) = (fountain.engine.scene(), fountain.backend());
        self.change(|state| {
            (state.device, state.count) = (backend.device_name(), scene.particles());
            state.route = Route::ALL.iter().position(|&it| Some(it) == backend.route());
            (state.particle, state.camera) = (fountain.particle, Some(scene.camera));
            state.marker = Some(GuidedFountain::drawn_at(vertex, between, scene.step()));
        });
        Ok(())
    }

    /// Takes a new frame to the stop that is shown, as its readings are out of date.
    async fn measure_again(&mut self) -> Result<()> {
        self.describe(0.0).await?;
        match self.change(|state| (!state.is_playing).then_some(state.shown)) {
            Some(shown) => self.step_through(shown).await,
            None => Ok(()),
        }
    }

    /// Runs a frame as far as `goal`, and from there as far as the user asks. A command that needs
    /// the frame to end takes it to its end, and is left for [`Guide::handle`].
    async fn step_through(&mut self, mut goal: Stop) -> Result<()> {
        self.change(|state| {
            (state.is_playing, state.readings, state.shown) = (false, Vec::new(), goal);
        });
        let shared = &*self.shared;
        let stop = async |Measured { before, after, time, host_bytes }| {
            let reached =
                shared.borrow_mut().state.add(Reading { before, after, time }, host_bytes);
            while reached >= goal && reached != Stop::Draw {
                let command = next_command(shared, false).await;
                let Shared { state, commands, .. } = &mut *shared.borrow_mut();
                match command {
                    Some(TourCommand::Next) => state.shown = state.shown.next().unwrap_or(reached),
                    Some(TourCommand::Show(stop)) => state.shown = stop,
                    // Nothing can be drawn from another side until the frame has got that far.
                    Some(TourCommand::Camera(_)) | None => {}
                    Some(other) => {
                        commands.push_front(other);
                        goal = Stop::Draw;
                    }
                }
                goal = goal.max(state.shown);
            }
        };
        self.fountain.frame_with_stops(stop).await?;
        self.describe(0.0).await
    }
}
