//! Slow work that the user has asked for. Jobs run one at a time, in order, while frames go on.

use super::settings::Picks;
use super::wake::{Wake, Waker};
use crate::engine::{Engine, LARGEST_SCENE, Overrides, Run, Source, needs_room, save_scene};
use crate::formats::video::save_png;
use crate::formats::{extension, text};
use crate::jobs::{Control, Task, offload};
use crate::machine::Options;
use crate::scene::{Scene, count};
use anyhow::{Result, ensure};
use image::RgbaImage;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Work that ends sooner than this is not worth showing.
pub const WORTH_SHOWING: Duration = Duration::from_millis(80);

pub enum Request {
    /// The name of a built-in scene, or a file.
    Open(PathBuf),
    /// Start a scene that has been read, with as many particles as the device can draw at this size.
    Fill(PathBuf, Box<Source>, (u32, u32)),
    /// Read the open scene file again.
    Reload(PathBuf, Overrides),
    /// Start a scene that has been read, after the old particles were dropped to make room.
    /// The second scene is the old one, to go back to.
    OpenAlone(Option<PathBuf>, Box<[Source; 2]>),
    Reset,
    /// With what to say once it is applied.
    Edit(Box<Scene>, Option<String>),
    Count(u64),
    Switch(Options, Picks),
    SaveParticles(PathBuf),
    /// With the scene file that is open, if one is.
    SaveScene(PathBuf, Box<Scene>, Option<PathBuf>),
    SavePicture(PathBuf, RgbaImage),
    /// `true` if the user asked for it.
    MeasureEnergy(bool),
}

pub enum Done {
    /// A scene has started. It has a path unless it is the open one, started again.
    Opened(Option<PathBuf>, Run),
    /// A scene was read, and may take more particles on this device.
    Read(PathBuf, Source),
    /// A job that had to run to its end was cancelled.
    Cancelled,
    /// A scene was read, but could not start.
    NotStarted(Option<PathBuf>, Source, anyhow::Error),
    /// The old scene has started again, since the new one could not.
    Restored(Run, anyhow::Error),
    /// With the file's text.
    Reloaded(PathBuf, Scene, String),
    Edited(Run, Option<String>),
    Switched(Run, Picks),
    /// The files, and notes on what their format could not hold.
    Saved(Vec<PathBuf>, Vec<String>),
    SavedScene(PathBuf, Scene, Option<String>),
    Energy {
        time: f64,
        energy: crate::engine::Energy,
        cost: Duration,
    },
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

impl Request {
    /// What the window calls it. `None` for work that the user did not ask for.
    pub fn label(&self) -> Option<String> {
        Some(match self {
            Self::Open(path) | Self::Fill(path, ..) => format!("Opening {}", file_name(path)),
            Self::Reload(path, _) => format!("Reading {}", file_name(path)),
            Self::OpenAlone(..) => "Freeing memory".into(),
            Self::Reset => "Starting again".into(),
            Self::Edit(..) => "Applying the edit".into(),
            Self::Count(particles) => format!("Making {} particles", count::short(*particles)),
            Self::Switch(..) => "Switching".into(),
            Self::SaveParticles(path) | Self::SaveScene(path, ..) | Self::SavePicture(path, _) => {
                format!("Saving {}", file_name(path))
            }
            Self::MeasureEnergy(is_asked) => is_asked.then_some("Measuring the energy")?.into(),
        })
    }

    /// Whether it reads the particles, which a step that is under way leaves unreadable.
    pub fn needs_state(&self, run: &Run) -> bool {
        match self {
            Self::Switch(..) | Self::MeasureEnergy(_) => true,
            Self::SaveParticles(_) => !run.simulation.can_be_saved(),
            Self::Edit(scene, _) => run.edit_needs_state(scene),
            _ => false,
        }
    }

    fn is_save(&self) -> bool {
        matches!(self, Self::SaveParticles(_) | Self::SaveScene(..) | Self::SavePicture(..))
    }

    /// Whether the simulation must stand still meanwhile, to be read or to leave the device free.
    fn freezes(&self) -> bool {
        use Request::{Count, Edit, Fill, MeasureEnergy, Reset, SaveParticles, Switch};
        matches!(
            self,
            Reset
                | Fill(..)
                | Edit(..)
                | Count(_)
                | Switch(..)
                | SaveParticles(_)
                | MeasureEnergy(_)
        )
    }

    async fn carry_out(self, run: Run, control: Control) -> Result<Done> {
        let start = async |path, source: Source| match run.opened(source.clone(), &control).await {
            Ok(run) => Done::Opened(path, run),
            Err(error) => Done::NotStarted(path, source, error),
        };
        let read =
            |path: PathBuf, overrides| offload(move || Source::open_to_play(&path, &overrides));
        Ok(match self {
            Self::Open(path) => {
                let source = read(path.clone(), Overrides::default()).await?;
                match run.can_fill(&source) {
                    true => Done::Read(path, source),
                    false => start(Some(path), source).await,
                }
            }
            Self::Fill(path, source, size) => {
                let done = start(Some(path), run.fill(*source, size, &control).await).await;
                control.check().map_or(Done::Cancelled, |()| done)
            }
            Self::Reload(path, overrides) => {
                let (file, scene) = (path.clone(), read(path.clone(), overrides).await?.scene);
                let text = offload(move || text::read_to_string(&file, LARGEST_SCENE)).await?;
                Done::Reloaded(path, scene, text)
            }
            Self::OpenAlone(path, sources) => {
                let [new, old] = *sources;
                match run.opened(new, &control).await {
                    Ok(run) => Done::Opened(path, run),
                    Err(error) => Done::Restored(run.opened(old, &control).await?, error),
                }
            }
            Self::Reset => start(None, run.source()).await,
            Self::Edit(scene, news) => edit(&run, *scene, news, &control).await?,
            Self::Count(particles) => {
                let mut scene = run.simulation.scene().clone();
                scene.set_count(particles);
                edit(&run, scene, None, &control).await?
            }
            Self::Switch(options, picks) => {
                Done::Switched(run.switched(&options, &control).await?, picks)
            }
            Self::SaveParticles(path) => {
                let layers = 0..run.simulation.scene().layers.len();
                let mut notes: Vec<_> =
                    layers.flat_map(|layer| run.simulation.export_notes(&path, layer)).collect();
                let (source, output) = (run.source(), path.clone());
                notes.extend(offload(move || source.keep_input(&output)).await?);
                Done::Saved(save_particles(&run, path, &control).await?, notes)
            }
            Self::SaveScene(path, scene, origin) => {
                let is_gpu = run.simulation.is_on_gpu();
                let (saved, file) = (scene.clone(), path.clone());
                let note = offload(move || save_scene(&saved, &file, origin.as_deref(), is_gpu));
                Done::SavedScene(path, *scene, note.await?)
            }
            Self::SavePicture(path, picture) => {
                let saved = offload(move || save_png(&path, &picture).map(|()| path)).await?;
                Done::Saved(vec![saved], Vec::new())
            }
            Self::MeasureEnergy(_) => measure_energy(&run, &control).await?,
        })
    }
}

async fn edit(run: &Run, scene: Scene, news: Option<String>, control: &Control) -> Result<Done> {
    match run.edited(scene.clone(), control).await {
        Ok(run) => Ok(Done::Edited(run, news)),
        // A new count may fit once the old particles have gone.
        Err(error) if needs_room(&error) && !run.simulation.scene().starts_like(&scene) => {
            let old = run.source();
            Ok(Done::NotStarted(None, offload(move || old.edited(scene)).await?, error))
        }
        Err(error) => Err(error),
    }
}

/// A particle file holds one layer, so several go to a file each, with their names added.
async fn save_particles(run: &Run, path: PathBuf, control: &Control) -> Result<Vec<PathBuf>> {
    let (simulation, layers) = (&run.simulation, &run.simulation.scene().layers);
    if layers.len() == 1 || extension(&path) == "spark" {
        return simulation.save(&path, None, control).await.map(|()| vec![path]);
    }
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = |layer: &crate::scene::Layer| format!("{stem}-{}.{}", layer.name, extension(&path));
    let paths: Vec<_> = layers.iter().map(|layer| path.with_file_name(name(layer))).collect();
    for path in &paths {
        ensure!(
            !path.exists(),
            "each layer goes to its own file, and {} exists; choose another name",
            path.display()
        );
    }
    for (index, path) in paths.iter().enumerate() {
        simulation.save(path, Some(index), control).await?;
    }
    Ok(paths)
}

async fn measure_energy(run: &Run, control: &Control) -> Result<Done> {
    let (simulation, started) = (&run.simulation, Instant::now());
    let energy = simulation.conserved_energy(control).await?.unwrap_or_default();
    simulation.measure_facts().await?;
    Ok(Done::Energy { time: simulation.time(), energy, cost: started.elapsed() })
}

struct Running {
    label: Option<String>,
    freezes: bool,
    is_save: bool,
    /// Stopping it would leave nothing running.
    must_finish: bool,
    is_open: bool,
    /// It draws frames, which must not be dropped halfway. So it is only asked to stop.
    draws: bool,
    started: Instant,
    control: Control,
    task: Task<Result<Done>>,
    done: Option<Result<Done>>,
}

pub struct Jobs {
    waiting: VecDeque<Request>,
    running: Option<Running>,
    waker: Waker,
}

impl Jobs {
    pub fn new(waker: Waker) -> Self {
        Self { waiting: VecDeque::new(), running: None, waker }
    }

    /// A later edit, or a later scene to open, replaces an earlier one that is not done yet.
    pub fn push(&mut self, request: Request) {
        if matches!(
            request,
            Request::Edit(..) | Request::Count(_) | Request::Open(_) | Request::Reload(..)
        ) {
            self.waiting
                .retain(|it| std::mem::discriminant(it) != std::mem::discriminant(&request));
        }
        if matches!(request, Request::Open(_)) && self.running.as_ref().is_some_and(|it| it.is_open)
        {
            self.stop();
        }
        match request {
            Request::OpenAlone(..) | Request::Fill(..) => self.waiting.push_front(request),
            _ => self.waiting.push_back(request),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_none() && self.waiting.is_empty()
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn has_edit_waiting(&self) -> bool {
        self.waiting.iter().any(|it| matches!(it, Request::Edit(..)))
    }

    /// Whether a job that the user asked for has yet to start.
    pub fn has_request_waiting(&self) -> bool {
        self.waiting.iter().any(|it| it.label().is_some())
    }

    pub fn has_save(&self) -> bool {
        self.running.as_ref().is_some_and(|it| it.is_save)
            || self.waiting.iter().any(Request::is_save)
    }

    pub fn freezes(&self) -> bool {
        self.running.as_ref().is_some_and(|it| it.freezes)
    }

    /// Starts the next job if it can start, and says whether it did.
    pub fn start_next(&mut self, engine: &Engine) -> bool {
        let run = engine.run();
        let can_start = |it: &mut Request| !(run.simulation.is_mid_step() && it.needs_state(run));
        let Some(request) =
            self.running.is_none().then(|| self.waiting.pop_front_if(can_start)).flatten()
        else {
            return false;
        };
        let (control, waker) = (Control::default(), self.waker.clone());
        self.running = Some(Running {
            label: request.label(),
            freezes: request.freezes(),
            is_save: request.is_save(),
            must_finish: matches!(request, Request::OpenAlone(..)),
            is_open: matches!(request, Request::Open(_) | Request::Fill(..)),
            draws: matches!(request, Request::Fill(..)),
            started: Instant::now(),
            task: Task::new(request.carry_out(run.clone(), control.clone()), move || {
                waker(Wake::Job)
            }),
            control,
            done: None,
        });
        true
    }

    /// Lets the job run until the deadline, and says whether it has ended.
    pub fn run_until(&mut self, deadline: Instant) -> bool {
        let Some(running) = &mut self.running else { return false };
        if running.done.is_none() {
            running.done = running.task.run_until(deadline);
        }
        running.done.is_some()
    }

    /// The outcome of a job that has ended, and whether that was a save.
    pub fn take_done(&mut self) -> Option<(Result<Done>, bool)> {
        let ended = self.running.take_if(|it| it.done.is_some())?;
        Some((ended.done?, ended.is_save))
    }

    /// The label of what the user is waiting for, and how much of it is done.
    pub fn status(&self) -> Option<(String, Option<f32>)> {
        match &self.running {
            Some(Running { label: Some(label), started, control, .. }) => {
                (started.elapsed() >= WORTH_SHOWING).then(|| (label.clone(), control.fraction()))
            }
            _ => None,
        }
    }

    /// The label of the first job that has not begun.
    pub fn next_label(&self) -> Option<String> {
        self.waiting.iter().find_map(Request::label)
    }

    fn stop(&mut self) -> Option<String> {
        let running = self.running.as_mut().filter(|it| !it.must_finish && it.done.is_none())?;
        running.control.cancel();
        let label = running.label.take();
        self.running.take_if(|it| !it.draws);
        label
    }

    /// Gives up the job that the user is waiting for, and returns its label.
    pub fn cancel(&mut self) -> Option<String> {
        match self.running.as_ref().is_some_and(|it| it.label.is_some()) {
            true => self.stop(),
            false => {
                let first = self.waiting.iter().position(|it| it.label().is_some())?;
                self.waiting.remove(first)?.label()
            }
        }
    }

    /// Gives up all but saving.
    pub fn keep_only_saves(&mut self) {
        if let Some(running) = self.running.as_ref().filter(|it| !it.is_save) {
            running.control.cancel();
            self.running.take_if(|it| !it.draws);
        }
        self.waiting.retain(Request::is_save);
    }

    /// Waits for a job that was only asked to stop. No frame may be under way.
    pub fn finish_stopping(&mut self) {
        if let Some(mut running) =
            self.running.take_if(|it| it.draws).filter(|it| it.done.is_none())
        {
            running.task.run_until(Instant::now() + Duration::from_secs(10));
        }
    }
}
