//! Carries out what the user asks. A failure is shown, and what was running carries on.

use super::capture::{Recorder, fresh_path};
use super::settings::Picks;
use super::viewer::Viewer;
use super::{Document, Loaded, document, input, machine, say};
use crate::engine::{Options, Overrides, Source};
use crate::formats::pattern::Pattern;
use crate::formats::video::save_png;
use crate::formats::{atomic, extension};
use crate::scene::{Scene, count};
use crate::step::Pointer;
use crate::ui::Command;
use anyhow::Result;
use std::io::Write;
use std::path::{Path, PathBuf};
use winit::window::Fullscreen;

const EDITING: &str = "Applying the edit";

/// Work that holds the window up.
pub(super) struct Job {
    /// What to say meanwhile.
    pub words: String,
    /// It needs the particles, which a slow step leaves unreadable until it ends.
    needs_particles: bool,
    run: Action,
}

type Action = Box<dyn FnOnce(&mut Viewer) -> Result<()>>;

impl Viewer {
    pub(super) fn obey(&mut self, command: Command, pointer: &mut Pointer) {
        let player = &mut self.player;
        match command {
            Command::TogglePause => player.set_paused(!player.is_paused()),
            Command::Step => player.single_step(),
            Command::Reset => self.attempt(|viewer| {
                viewer.player.reset()?;
                viewer.overlay.discard_draft();
                Ok(())
            }),
            Command::Camera(change) => {
                input::move_camera(player.engine.camera_mut(), change, self.document.home);
                player.stale = true;
            }
            Command::UseTool(hand) => *pointer = input::pointer(hand, player.engine.scene()),
            Command::Edit(scene) => self.edit_soon(*scene, None),
            Command::Count(particles) => {
                self.later(
                    format!("Making {} particles", count::short(particles)),
                    move |viewer| {
                        let mut scene = viewer.player.engine.scene().clone();
                        scene.set_count(particles);
                        viewer.edit(scene)
                    },
                );
            }
            Command::Open(path) => self.open(path),
            Command::Save(path) => {
                let words = format!("Saving {}", file_name(&path));
                if matches!(extension(&path).as_str(), "toml" | "png" | "mp4" | "webm" | "gif") {
                    self.later(words, move |it| it.save(&path));
                } else {
                    self.between_steps(words, move |it| it.save(&path));
                }
            }
            Command::Device(place) => self.switch(move |viewer, options, picks| {
                viewer.catalogue.pick_device(place, options, picks);
            }),
            Command::Route(place) => {
                self.switch(move |_, options, picks| machine::pick_route(place, options, picks));
            }
            Command::Renderer(place) => {
                self.switch(move |_, options, picks| machine::pick_renderer(place, options, picks));
            }
            Command::MeasureEnergy => {
                self.between_steps("Measuring the energy".into(), |it| it.player.measure_energy());
            }
            Command::Cancel => {
                if self.errands.slow.pop_front().is_none() {
                    // The file that is being read is dropped when it arrives with an old ticket.
                    self.errands.ticket += 1;
                    self.errands.reading = None;
                }
            }
            Command::Screenshot => {
                let path = fresh_path(dirs::picture_dir(), &self.document.name, "png");
                self.attempt(|viewer| viewer.save(&path));
            }
            Command::ToggleRecording if player.recorder.is_some() => player.recorder = None,
            Command::ToggleRecording => self.attempt(Self::record_anywhere),
            Command::ToggleFullscreen => {
                let window = &self.screen.window;
                window.set_fullscreen(
                    window.fullscreen().is_none().then_some(Fullscreen::Borderless(None)),
                );
            }
            Command::Quit => self.done = true,
        }
    }

    pub(super) fn attempt(&mut self, action: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = action(self) {
            self.complain(&error);
        }
    }

    /// Says something in the window and on the terminal.
    pub(super) fn tell(&mut self, news: String) {
        say(&news);
        self.overlay.notices.show_message(news);
    }

    pub(super) fn complain(&mut self, error: &anyhow::Error) {
        let problem = format!("{error:#}");
        if self.overlay.notices.error() != Some(&problem) {
            say(format_args!("error: {problem}"));
            self.overlay.notices.show_error(problem);
        }
    }

    /// Does slow work after the next frame, which says what the wait is for.
    fn later(&mut self, words: String, job: impl FnOnce(&mut Self) -> Result<()> + 'static) {
        self.errands.slow.push_back(Job {
            words: words + "…",
            needs_particles: false,
            run: Box::new(job),
        });
    }

    /// Like [`Self::later`], but the window carries on until a slow step has ended.
    fn between_steps(
        &mut self,
        mut words: String,
        job: impl FnOnce(&mut Self) -> Result<()> + 'static,
    ) {
        if self.player.engine.simulation().is_mid_step() {
            words += " at the end of this step";
            if !words.starts_with(EDITING) {
                say(&words);
            }
        }
        self.errands.slow.push_back(Job {
            words: words + "…",
            needs_particles: true,
            run: Box::new(job),
        });
    }

    pub(super) fn do_next_job(&mut self) {
        let mid_step = self.player.engine.simulation().is_mid_step();
        match self.errands.slow.pop_front_if(|job| !(job.needs_particles && mid_step)) {
            Some(job) => {
                self.attempt(job.run);
                self.player.interrupt();
            }
            // Drawing is what carries the step on, paused or not.
            None => self.player.stale = true,
        }
    }

    /// Edits at once, unless the engine would first have to sit out a slow step.
    fn edit_soon(&mut self, mut scene: Scene, news: Option<String>) {
        let running = self.player.engine.scene().clone();
        let retunes = running.starts_like(&scene)
            && (&running.model, running.dt, running.speed) != (&scene.model, scene.dt, scene.speed);
        let edit = move |viewer: &mut Self| {
            if scene.camera == running.camera {
                scene.camera = viewer.player.engine.scene().camera;
            }
            viewer.edit(scene)?;
            news.into_iter().for_each(|news| viewer.tell(news));
            Ok(())
        };
        self.errands.slow.retain(|job| !job.words.starts_with(EDITING));
        if retunes && self.player.engine.simulation().is_mid_step() {
            self.between_steps(EDITING.into(), edit);
        } else {
            self.attempt(edit);
        }
    }

    /// Takes in a change that the engine has accepted.
    fn changed(&mut self) {
        let machine = self.catalogue.describe(&self.player.engine);
        let known = std::mem::replace(&mut self.machine, machine).notes;
        for note in self.machine.notes.clone().into_iter().filter(|note| !known.contains(note)) {
            self.tell(note);
        }
        self.overlay.discard_draft();
    }

    fn edit(&mut self, scene: Scene) -> Result<()> {
        self.player.edit(scene)?;
        self.changed();
        Ok(())
    }

    fn switch(&mut self, pick: impl FnOnce(&Self, &mut Options, &mut Picks) + 'static) {
        self.between_steps("Switching".into(), |viewer| {
            let mut options = viewer.player.engine.options().clone();
            let mut picks = viewer.store.settings.picks.clone();
            pick(viewer, &mut options, &mut picks);
            viewer.player.engine.switch(&options)?;
            viewer.player.restart_measuring();
            viewer.store.settings.picks = picks;
            viewer.changed();
            Ok(())
        });
    }

    pub(super) fn open(&mut self, path: PathBuf) {
        let errands = &mut self.errands;
        errands.ticket += 1;
        errands.reading = Some(format!("Opening {}…", file_name(&path)));
        document::read(path, Overrides::default(), false, errands.ticket, self.waker.clone());
    }

    pub(super) fn reload(&mut self) {
        if self.errands.reading.is_none() {
            self.errands.ticket += 1;
            self.document.read_again(self.errands.ticket, &self.waker);
        }
    }

    pub(super) fn loaded(&mut self, Loaded { ticket, path, again, source }: Loaded) {
        if ticket != self.errands.ticket {
            return;
        }
        self.errands.reading = None;
        match source {
            Err(error) => self.complain(&error),
            Ok(source) if again => {
                let scene = self.document.merge(source.scene, self.player.engine.scene());
                self.edit_soon(scene, Some(format!("Reloaded {}", file_name(&path))));
            }
            Ok(source) => {
                self.later(format!("Opening {}", file_name(&path)), move |it| {
                    it.run(&path, source)
                });
            }
        }
    }

    fn run(&mut self, path: &Path, source: Source) -> Result<()> {
        let scene_file = source.scene_file.clone();
        let document = Document::new(path, Overrides::default(), &source.scene, scene_file);
        self.player.engine.open(source)?;
        self.player.opened();
        self.changed();
        self.adopt(document)
    }

    fn adopt(&mut self, document: Document) -> Result<()> {
        self.document = document;
        self.document.home = self.player.engine.scene().camera;
        self.errands.reload_at = None;
        self.document.follow(&self.waker)
    }

    fn save(&mut self, path: &Path) -> Result<()> {
        let engine = &mut self.player.engine;
        match extension(path).as_str() {
            "mp4" | "webm" | "gif" => return self.record(path),
            "png" if Pattern::parse(path).is_some() => return self.record(path),
            "png" => save_png(path, &engine.picture()?)?,
            "toml" => {
                let scene = engine.scene().clone();
                atomic::write(path, |file| Ok(file.write_all(scene.to_toml().as_bytes())?))?;
                self.adopt(Document::new(path, Overrides::default(), &scene, Some(path.into())))?;
            }
            _ => engine.simulation().save(path)?,
        }
        self.tell(format!("Saved {}", path.display()));
        Ok(())
    }

    /// Records an MP4, or a GIF where that cannot be done.
    fn record_anywhere(&mut self) -> Result<()> {
        let [mp4, gif] =
            ["mp4", "gif"].map(|kind| fresh_path(dirs::video_dir(), &self.document.name, kind));
        if let Err(error) = self.record(&mp4) {
            self.record(&gif)?;
            self.tell(format!("That is a GIF because: {error:#}"));
        }
        Ok(())
    }

    fn record(&mut self, path: &Path) -> Result<()> {
        let (recorder, encoder) = Recorder::start(path, self.render_size(), self.waker.clone())?;
        self.player.recorder = Some(recorder);
        self.errands.encoders.push(encoder);
        self.player.set_paused(false);
        self.tell(format!("Recording {}; V stops", path.display()));
        Ok(())
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
