//! What a user opens: a built-in scene, a scene file, a particle file or a checkpoint.

use crate::formats::{self, Kind, Loaded, ReadOptions, checkpoint};
use crate::scene::{self, Scene, builtin, count, framing};
use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// The largest scene file, in bytes.
const LARGEST_SCENE: u64 = 1 << 20;

/// Changes to a scene that come from the command line.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub particles: Option<u64>,
    pub seed: Option<u64>,
    /// `KEY=VALUE`.
    pub set: Vec<String>,
    pub read: ReadOptions,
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

/// Where a simulation's first state comes from.
#[derive(Clone, Default)]
pub enum Start {
    /// The scene makes it.
    #[default]
    Fresh,
    File(Arc<Loaded>),
    Checkpoint(Arc<Mutex<checkpoint::Reader>>),
}

#[derive(Clone)]
pub struct Source {
    pub scene: Scene,
    /// The TOML file that the scene came from, if it did.
    pub scene_file: Option<PathBuf>,
    pub start: Start,
    /// What a reader assumed or left out.
    pub notes: Vec<String>,
}

impl From<Scene> for Source {
    /// For a scene that names no file.
    fn from(scene: Scene) -> Self {
        Self { scene, scene_file: None, start: Start::Fresh, notes: Vec::new() }
    }
}

impl Source {
    /// A built-in scene's name wins over a file of the same name; `./name` means the file.
    pub fn open(name: &Path, overrides: &Overrides) -> Result<Self> {
        let word = name.to_str().filter(|word| !word.contains(['.', '/', '\\']));
        match word.map(builtin::text) {
            Some(Ok(text)) => return Self::of_text(text, Path::new(""), overrides),
            Some(Err(error)) if !name.exists() => return Err(error),
            _ => {}
        }
        let folder = name.parent().unwrap_or(Path::new(""));
        match formats::sniff(name)? {
            Kind::Scene => {
                let text = formats::text::read_to_string(name, LARGEST_SCENE)?;
                let source = Self::of_text(&text, folder, overrides);
                let source = source.with_context(|| name.display().to_string())?;
                Ok(Self { scene_file: Some(name.to_owned()), ..source })
            }
            Kind::Particles => {
                let loaded = formats::read(name, &overrides.read)?;
                let mut scene = framing::scene_for(&loaded.particles)?;
                scene.title = name.file_name().unwrap_or_default().to_string_lossy().into_owned();
                scene.file = std::path::absolute(name)?.to_string_lossy().into_owned();
                Self::of_file(apply(&scene.to_toml(), overrides)?, loaded, overrides)
            }
            Kind::Checkpoint => {
                let reader = checkpoint::Reader::open(name)?;
                let mut scene = apply(&reader.header.scene, overrides)
                    .with_context(|| name.display().to_string())?;
                let saved = scene::parse(&reader.header.scene, &[])?;
                let same_model = saved.model.kind() == scene.model.kind();
                ensure!(same_model, "a checkpoint's model cannot be changed; open a scene instead");
                fix_count(&mut scene, reader.header.layers[0].count, overrides)?;
                Ok(Self { start: Start::Checkpoint(Arc::new(reader.into())), ..scene.into() })
            }
        }
    }

    fn of_text(text: &str, folder: &Path, overrides: &Overrides) -> Result<Self> {
        let mut scene = apply(text, overrides)?;
        if scene.file.is_empty() {
            return Ok(scene.into());
        }
        // The whole path, so that the scene can be saved anywhere.
        let file = std::path::absolute(folder.join(&scene.file))?;
        scene.file = file.to_string_lossy().into_owned();
        Self::of_file(scene, formats::read(&file, &overrides.read)?, overrides)
    }

    fn of_file(mut scene: Scene, mut loaded: Loaded, overrides: &Overrides) -> Result<Self> {
        fix_count(&mut scene, loaded.particles.len(), overrides)?;
        let notes = std::mem::take(&mut loaded.notes);
        Ok(Self { scene, scene_file: None, start: Start::File(Arc::new(loaded)), notes })
    }

    /// The source of an edited scene that has to start again.
    pub fn edited(&self, scene: Scene) -> Result<Self> {
        let scene_file = self.scene_file.clone();
        let overrides = Overrides::default();
        let source = match &self.start {
            _ if scene.file.is_empty() => scene.into(),
            Start::File(loaded) if scene.file == self.scene.file => {
                let mut scene = scene;
                let asked = (scene.particles != self.scene.particles).then_some(scene.particles);
                fix_count(
                    &mut scene,
                    loaded.particles.len(),
                    &Overrides { particles: asked, ..overrides },
                )?;
                Self { scene, ..self.clone() }
            }
            _ => {
                let folder = scene_file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
                Self::of_text(&scene.to_toml(), folder, &overrides)?
            }
        };
        Ok(Self { scene_file, ..source })
    }

    /// What is added to positions to give the coordinates of the user's file.
    pub fn origin(&self) -> [f64; 3] {
        match &self.start {
            Start::Fresh => [0.0; 3],
            Start::File(loaded) => loaded.origin,
            Start::Checkpoint(reader) => {
                reader.lock().unwrap_or_else(PoisonError::into_inner).header.layers[0].origin
            }
        }
    }
}

fn apply(text: &str, overrides: &Overrides) -> Result<Scene> {
    scene::parse(text, &[])?;
    let scene = scene::parse(text, &overrides.set);
    let mut scene = scene.map_err(|error| BadOverride(error.to_string()))?;
    scene.seed = overrides.seed.unwrap_or(scene.seed);
    if let Some(particles) = overrides.particles {
        scene.set_count(particles);
    }
    Ok(scene)
}

/// A stored state brings its own count.
fn fix_count(scene: &mut Scene, held: usize, overrides: &Overrides) -> Result<()> {
    if overrides.particles.is_some_and(|asked| asked != held as u64) {
        let held = count::grouped(held as u64);
        bail!(BadOverride(format!(
            "the file holds {held} particles, and that sets the count; leave out -n"
        )));
    }
    scene.set_count(held as u64);
    Ok(())
}
