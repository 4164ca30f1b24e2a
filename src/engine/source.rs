//! What a user opens: a built-in scene, a scene file, a particle file or a checkpoint.

use super::meshes::Meshes;
use super::resume;
use super::scene_file::LARGEST_SCENE;
use super::series::{self, DataFile};
use crate::catalog::{self, builtin, framing};
use crate::formats::names::{folder_of, is_same_file, keep_original};
use crate::formats::{self, Kind, Loaded, ReadOptions, checkpoint};
use crate::jobs::{Worker, offload};
use crate::particles::Particles;
use crate::physics::Setup;
use crate::physics::surroundings::acts_on;
use crate::scene::{Layer, Scene, count};
use anyhow::{Context, Result, bail, ensure};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Changes to a scene that come from the command line.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub particles: Option<u64>,
    pub seed: Option<u64>,
    /// `KEY=VALUE`.
    pub set: Vec<String>,
    pub read: ReadOptions,
    /// A series is played. Otherwise its first frame is the start.
    pub plays_series: bool,
}

/// An override that the scene does not allow: a fault of usage, not of a file.
#[derive(Debug)]
pub struct BadOverride(pub String);

impl std::fmt::Display for BadOverride {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for BadOverride {}

/// Where a layer's first state comes from.
#[derive(Clone, Default)]
pub enum Start {
    /// The model makes it.
    #[default]
    Fresh,
    File(Arc<DataFile>),
    /// The layer at an index.
    Checkpoint(Worker<checkpoint::Reader>, usize, checkpoint::LayerHeader),
}

impl Start {
    /// Some of the stored particles. A fresh start has none.
    pub(super) async fn read(&self, range: Range<usize>) -> Result<Particles> {
        match self.clone() {
            Self::Fresh => Ok(Particles::default()),
            Self::File(loaded) => Ok(offload(move || loaded.particles.slice(range)).await),
            Self::Checkpoint(reader, layer, _) => reader.run(move |it| it.read(layer, range)).await,
        }
    }

    /// What is added to positions to give the coordinates of the user's file.
    pub fn origin(&self) -> [f64; 3] {
        match self {
            Self::Fresh => [0.0; 3],
            Self::File(loaded) => loaded.origin,
            Self::Checkpoint(_, _, header) => header.origin,
        }
    }

    /// The layer's own steps and time, if it has been running.
    pub(super) fn moment(&self) -> Option<(u64, f64)> {
        let Self::Checkpoint(_, _, header) = self else { return None };
        Some((header.step, header.time))
    }
}

#[derive(Clone)]
pub struct Source {
    pub scene: Scene,
    /// The TOML file that the scene came from, if it did.
    pub scene_file: Option<PathBuf>,
    /// The checkpoint that it came from, if it did.
    checkpoint: Option<PathBuf>,
    /// One for each layer.
    pub starts: Vec<Start>,
    /// The scene's steps and time at the start.
    pub moment: (u64, f64),
    /// Whether a series is played. Otherwise its first frame is the start.
    pub(super) plays_series: bool,
    pub(super) meshes: Meshes,
    /// What the readers of particle files assumed or left out.
    pub(super) file_notes: Vec<String>,
    /// The same for the files that models name.
    asset_notes: Vec<String>,
}

impl From<Scene> for Source {
    /// For a scene that names no file.
    fn from(scene: Scene) -> Self {
        let starts = vec![Start::Fresh; scene.layers.len()];
        let (meshes, file_notes) = Default::default();
        Self {
            scene,
            scene_file: None,
            checkpoint: None,
            starts,
            moment: (0, 0.0),
            plays_series: false,
            meshes,
            file_notes,
            asset_notes: Vec::new(),
        }
    }
}

impl Source {
    /// A built-in scene's name wins over a file of the same name; `./name` means the file.
    pub fn open(name: &Path, overrides: &Overrides) -> Result<Self> {
        let mut source = Self::of_name(name, overrides)?;
        source.plays_series = overrides.plays_series;
        source.open_series()?;
        let reads_a_file = source.starts.iter().any(|start| matches!(start, Start::File(_)));
        if overrides.read != ReadOptions::default() && !reads_a_file {
            let note = "the options for reading particle files do nothing, \
                        since this scene reads no particle file";
            source.file_notes.push(note.into());
        }
        Ok(source)
    }

    fn of_name(name: &Path, overrides: &Overrides) -> Result<Self> {
        let word = name.to_str().filter(|word| !word.contains(['.', '/', '\\']));
        match word.map(builtin::text) {
            Some(Ok(text)) => return Self::of_text(text, Path::new(""), overrides),
            Some(Err(error)) if !name.exists() => return Err(error),
            _ => {}
        }
        match formats::sniff(name)? {
            Kind::Scene => {
                let text = formats::text::read_to_string(name, LARGEST_SCENE)?;
                let source = Self::of_text(&text, folder_of(name), overrides);
                let source = source.with_context(|| name.display().to_string())?;
                Ok(Self { scene_file: Some(name.to_owned()), ..source })
            }
            Kind::Particles => Self::of_particles(name, overrides),
            Kind::Checkpoint => Self::of_checkpoint(name, overrides),
        }
    }

    /// Like [`Source::open`], but a series is played.
    pub fn open_to_play(name: &Path, overrides: &Overrides) -> Result<Self> {
        Self::open(name, &Overrides { plays_series: true, ..overrides.clone() })
    }

    fn of_text(text: &str, folder: &Path, overrides: &Overrides) -> Result<Self> {
        let mut source = Self::from(apply(text, overrides)?);
        for layer in source.scene.layers.iter_mut().filter(|layer| !layer.file.is_empty()) {
            layer.read = overrides.read.or(&layer.read);
        }
        source.load_files(folder, &[])?;
        for (index, start) in source.starts.iter().enumerate() {
            if let Start::File(loaded) = start {
                let given = (text, &*overrides.set);
                source.file_notes.extend(catalog::take_g(&mut source.scene, index, given, loaded));
            }
        }
        source.check_set_counts(overrides)?;
        source.with_count(overrides.particles)
    }

    fn of_particles(name: &Path, overrides: &Overrides) -> Result<Self> {
        let read = overrides.read.or(&framing::read_options(&overrides.set));
        let mut loaded = formats::read(name, &read)?;
        let mut notes = std::mem::take(&mut loaded.notes);
        let mut file = DataFile::new(loaded.into(), None);
        let is_series = overrides.plays_series && file.has_more_frames;
        let played = is_series.then(|| series::scene_for(&mut file, name, &read, &overrides.set));
        let mut scene = match played.transpose()?.flatten() {
            Some(scene) => scene,
            None => {
                let (scene, guesses) = framing::scene_for(&file, &overrides.set)?;
                notes.extend(guesses);
                scene
            }
        };
        scene.title = name.file_name().unwrap_or_default().to_string_lossy().into_owned();
        scene.layers[0].file = whole_path(Path::new(""), name)?;
        let mut source = Self::from(apply(&scene.to_toml(), overrides)?);
        ensure!(
            matches!(&source.scene.layers[..], [only] if only.file == scene.layers[0].file),
            BadOverride(format!(
                "{} is the file to start from; leave out --set file",
                name.display()
            ))
        );
        source.scene.layers[0].read = read;
        source.file_notes = notes;
        source.adopt_file(0, file);
        source.check_set_counts(overrides)?;
        source.load_assets(Path::new(""))?;
        source.with_count(overrides.particles)
    }

    fn of_checkpoint(name: &Path, overrides: &Overrides) -> Result<Self> {
        let reader = checkpoint::Reader::open(name)?;
        let checkpoint::Header { scene: text, step, time, layers } = reader.header.clone();
        let mut scene = apply(&text, overrides).with_context(|| name.display().to_string())?;
        if let Some(reason) = resume::refusal(&catalog::parse(&text, &[])?, &scene) {
            bail!(BadOverride(reason));
        }
        ensure!(
            layers.len() == scene.layers.len(),
            "{} is damaged: it holds {} layers, and its scene has {}",
            name.display(),
            layers.len(),
            scene.layers.len()
        );
        let (reader, mut starts) = (Worker::new(reader), Vec::new());
        for (index, (layer, header)) in scene.layers.iter_mut().zip(layers).enumerate() {
            layer.set_count(header.count as u64);
            if !layer.file.is_empty() {
                layer.file = whole_path(folder_of(name), &layer.file)?;
            }
            starts.push(Start::Checkpoint(reader.clone(), index, header));
        }
        let checkpoint = Some(name.to_owned());
        let mut source = Self { starts, checkpoint, moment: (step, time), ..scene.into() };
        source.load_assets(folder_of(name))?;
        source.with_count(overrides.particles)
    }

    /// Reads the meshes, and each layer's file unless it is among those that are `known`.
    fn load_files(&mut self, folder: &Path, known: &[(&Layer, &Start)]) -> Result<()> {
        for index in 0..self.scene.layers.len() {
            let layer = &mut self.scene.layers[index];
            if layer.file.is_empty() {
                continue;
            }
            layer.file = whole_path(folder, &layer.file)?;
            let file = PathBuf::from(&layer.file);
            let same = known.iter().find(|(it, start)| {
                (&it.file, &it.read) == (&layer.file, &layer.read)
                    && matches!(start, Start::File(_))
            });
            match same {
                Some((_, Start::File(loaded))) => self.adopt_file(index, loaded.clone()),
                _ => {
                    let loaded =
                        formats::read(&file, &layer.read).map_err(|error| layer.blame(error))?;
                    self.start_from(index, loaded);
                }
            }
        }
        self.load_assets(folder)
    }

    /// Reads the solids' meshes, and the files that models and styles name.
    fn load_assets(&mut self, folder: &Path) -> Result<()> {
        self.meshes = Meshes::load(&mut self.scene.solids, folder)?;
        for file in self.scene.files_mut().filter(|file| Path::new(file).is_relative()) {
            *file = whole_path(folder, &*file)?;
        }
        self.asset_notes.clear();
        for layer in &self.scene.layers {
            let loaded = layer.look.own_settings().load_files();
            let notes = loaded.and_then(|()| layer.model.settings().load_files());
            let notes = notes.map_err(|error| layer.blame(error))?;
            self.asset_notes.extend(notes.into_iter().map(|note| layer.note(note)));
        }
        Ok(())
    }

    /// The folder that the scene's paths are relative to.
    fn folder(&self) -> &Path {
        self.scene_file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    /// Starts a layer from a file's particles, which also set its count.
    pub fn start_from(&mut self, layer: usize, mut loaded: Loaded) {
        self.file_notes.append(&mut loaded.notes);
        self.adopt_file(layer, DataFile::new(loaded.into(), None));
    }

    /// The first file sets the time for all the layers.
    fn adopt_file(&mut self, layer: usize, loaded: Arc<DataFile>) {
        if self.starts.iter().all(|start| matches!(start, Start::Fresh)) {
            self.moment.1 = loaded.time;
        }
        self.scene.layers[layer].set_count(loaded.particles.len() as u64);
        self.starts[layer] = Start::File(loaded);
    }

    /// A stored state brings its own count, so `asked` can change only the other layers.
    fn with_count(mut self, asked: Option<u64>) -> Result<Self> {
        let Some(asked) = asked else { return Ok(self) };
        if self.starts.iter().any(|start| matches!(start, Start::Fresh)) {
            self.scene.set_count(asked);
        } else if asked != self.scene.particles() {
            let held = count::grouped(self.scene.particles());
            bail!(BadOverride(format!(
                "the file holds {held} particles, and that sets the count; leave out -n"
            )));
        }
        Ok(self)
    }

    /// Refuses a count that `--set` gave to a layer whose file holds another.
    fn check_set_counts(&self, overrides: &Overrides) -> Result<()> {
        let is_count = |set: &&String| {
            let key = set.split('=').next().unwrap_or_default().trim().to_lowercase();
            key == "particles" || key.ends_with(".particles")
        };
        let counts: Vec<_> = overrides.set.iter().filter(is_count).cloned().collect();
        if counts.is_empty() || self.scene.layers.iter().all(|layer| layer.file.is_empty()) {
            return Ok(());
        }
        let recounted = self.scene.with(&counts).map_err(|error| BadOverride(error.to_string()))?;
        let mut layers = self.scene.layers.iter().zip(&recounted.layers);
        match layers.find(|(own, set)| !own.file.is_empty() && own.particles != set.particles) {
            None => Ok(()),
            Some((layer, _)) => bail!(BadOverride(format!(
                "the file holds {} particles, and that sets the count; leave out --set particles",
                count::grouped(layer.particles)
            ))),
        }
    }

    /// If writing `output` would replace a file that this was read from, keeps that file under
    /// another name, and gives a note. A checkpoint that replaces itself loses nothing.
    pub fn keep_input(&self, output: &Path) -> Result<Option<String>> {
        let checkpoint =
            self.checkpoint.as_deref().filter(|_| formats::extension(output) != "spark");
        let own = self.scene_file.as_deref().into_iter().chain(checkpoint);
        let members = self.scene.layers.iter().filter(|_| output.exists());
        let members = Vec::from_iter(members.flat_map(|it| formats::members(it.file.as_ref())));
        let members = members.iter().filter(|member| member.file_name() == output.file_name());
        let inputs = self.scene.files().map(Path::new).chain(own);
        let is_input =
            inputs.chain(members.map(PathBuf::as_path)).any(|it| is_same_file(output, it));
        is_input.then(|| keep_original(output)).transpose()
    }

    /// The source of an edited scene that has to start again. It may have to read files.
    pub fn edited(&self, scene: Scene) -> Result<Self> {
        let asked = Some(scene.particles()).filter(|&asked| asked != self.scene.particles());
        let same_files =
            scene.layers.iter().map(|it| &it.file).eq(self.scene.layers.iter().map(|it| &it.file));
        let known: Vec<_> = self.scene.layers.iter().zip(&self.starts).collect();
        let mut source = Self { scene_file: self.scene_file.clone(), ..scene.into() };
        source.load_files(self.folder(), &known)?;
        source.plays_series = self.plays_series;
        source.open_series()?;
        let all_stored = source.scene.layers.iter().all(|layer| !layer.file.is_empty());
        source.with_count(asked.filter(|_| same_files && all_stored))
    }

    /// The source of an edited scene that keeps its particles. It may have to read meshes.
    pub(super) async fn continued(&self, scene: Scene) -> Result<Self> {
        let mut source = Self { scene, meshes: Meshes::default(), ..self.clone() };
        for (new, old) in source.scene.layers.iter_mut().zip(&self.scene.layers) {
            new.model.set_measured_volume(old.model.measured_volume());
        }
        let has_none = |it: &Layer| {
            it.model.settings().files().is_empty() && it.look.own_settings().files().is_empty()
        };
        let Scene { solids, layers, .. } = &source.scene;
        if solids.iter().all(|solid| solid.mesh_file().is_none()) && layers.iter().all(has_none) {
            return Ok(source);
        }
        let folder = self.folder().to_owned();
        offload(move || source.load_assets(&folder).map(|()| source)).await
    }

    /// Measures the volume that each layer's particles start in. A checkpoint has its own.
    pub(super) async fn with_measured_volumes(mut self) -> Result<Self> {
        for (index, setup) in self.setups()?.into_iter().enumerate() {
            let model = &mut self.scene.layers[index].model;
            if let Start::Checkpoint(_, _, header) = &self.starts[index] {
                model.set_measured_volume(header.filled_volume);
            } else if model.start_region().is_some() {
                let Setup { mut layer, surroundings } = setup;
                let measure = offload(move || {
                    let region = layer.model.start_region()?;
                    region.measure(&|point| surroundings.solids.distance(point) > 0.0);
                    *region.measured()
                });
                model.set_measured_volume(measure.await);
            }
        }
        Ok(self)
    }

    /// What each layer's model is built from at the start.
    pub(super) fn setups(&self) -> Result<Vec<Setup>> {
        Ok(self.setups_at(self.moment.1))
    }

    /// The same with the values that the tracks have at a simulated time.
    pub(super) fn setups_at(&self, time: f64) -> Vec<Setup> {
        let grid_of = |file: &str| Some(self.meshes.get(file)?.grid.clone());
        let animated = self.scene.at(time);
        let scene = animated.running();
        let setup = |index| {
            let mut setup = Setup::new(&scene, index, grid_of);
            setup.layer.is_animated.0 = self.scene.animates_layer(index);
            setup
        };
        (0..scene.layers.len()).map(setup).collect()
    }

    /// What was assumed, repaired or left out. Show these to the user.
    pub fn notes(&self) -> Vec<String> {
        let ignored = self.scene.layers.iter().filter_map(|layer| {
            let (model, acts) = (layer.model.settings(), |list| acts_on(list, &layer.name));
            let has_solids = self.scene.solids.iter().any(|it| acts(&it.layers));
            let has_forces = self.scene.forces.iter().any(|it| acts(&it.layers));
            let what = match model.feels_surroundings() {
                true => (has_solids && !model.feels_solids()).then_some("solids"),
                false => (has_solids || has_forces).then_some("solids and forces"),
            };
            Some(layer.note(format!(
                "the {} model ignores the scene's {}",
                layer.model.kind(),
                what?
            )))
        });
        let layers = self.scene.layers.iter();
        let fitted = layers.filter_map(|it| Some(it.note(it.model.settings().note(it)?)));
        let streams = self.scene.layers.iter().filter(|it| catalog::model(it).is_stream());
        let bare = streams
            .filter(|layer| layer.look.is_annotated())
            .map(|layer| format!("the {} model draws no orbits and no labels", layer.model.kind()));
        self.file_notes
            .iter()
            .cloned()
            .chain(self.meshes.notes())
            .chain(self.asset_notes.iter().cloned())
            .chain(ignored)
            .chain(fitted)
            .chain(bare)
            .collect()
    }
}

/// A running scene has absolute paths, so that it can be saved anywhere.
fn whole_path(folder: &Path, file: impl AsRef<Path>) -> Result<String> {
    let mut path = std::path::absolute(folder.join(file))?;
    // One file should have one path, whichever folder the scene is saved in.
    if let (true, Some(name)) = (cfg!(unix), path.file_name()) {
        path = folder_of(&path).canonicalize().map_or(path.clone(), |real| real.join(name));
    }
    Ok(path.to_string_lossy().into_owned())
}

fn apply(text: &str, overrides: &Overrides) -> Result<Scene> {
    catalog::parse(text, &[])?;
    let scene = catalog::parse(text, &overrides.set);
    let mut scene = scene.map_err(|error| BadOverride(error.to_string()))?;
    for layer in &mut scene.layers {
        layer.seed = overrides.seed.unwrap_or(layer.seed);
    }
    Ok(scene)
}
