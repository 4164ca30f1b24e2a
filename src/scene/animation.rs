//! A scene with its tracks applied, and the rules on what a track may animate.

use super::key_path::KeyPath;
use super::read::Problem;
use super::track::{MAX_KEYFRAMES, Track};
use super::{Camera, Scene};
use std::borrow::Cow;
use toml::Value;

impl Scene {
    /// The scene with the values that its tracks have at a simulated time.
    pub fn at(&self, time: f64) -> Cow<'_, Self> {
        let mut scene = Cow::Borrowed(self);
        for (track, path) in self.track_paths() {
            // The tracks were checked when the scene was read.
            _ = apply(scene.to_mut(), track, &path, time);
        }
        scene
    }

    pub fn camera_at(&self, time: f64) -> Camera {
        self.at(time).camera
    }

    /// Each track, with the key that it animates.
    pub fn track_paths(&self) -> impl Iterator<Item = (&Track, KeyPath)> {
        self.tracks.iter().filter_map(|track| Some((track, KeyPath::new(self, &track.key).ok()?)))
    }

    /// The time of the last keyframe.
    pub fn tracks_end(&self) -> Option<f64> {
        self.tracks.iter().map(Track::end).reduce(f64::max)
    }

    /// The time of the last keyframe that may change how a layer's particles move.
    pub fn motion_tracks_end(&self, layer: usize) -> Option<f64> {
        let moves = |(_, path): &(_, KeyPath)| match &*path.parts[0] {
            "solids" | "forces" => true,
            // Models take these two scales from the look.
            "look" if !["extent", "top_speed"].contains(&path.name()) => false,
            _ => path.layers.contains(&layer),
        };
        self.track_paths().filter(moves).map(|(track, _)| track.end()).reduce(f64::max)
    }

    /// Whether a track changes how a layer moves or looks.
    pub fn animates_layer(&self, layer: usize) -> bool {
        self.motion_tracks_end(layer).is_some()
            || self.track_paths().any(|(_, path)| path.layers.contains(&layer))
    }

    /// The first fault of a track that can only be found with the rest of the scene.
    pub(super) fn track_problem(&self) -> Option<Problem> {
        let keyframes: usize = self.tracks.iter().map(|track| track.times.len()).sum();
        if keyframes > MAX_KEYFRAMES {
            let problem = format!("has {keyframes} keyframes, and the limit is {MAX_KEYFRAMES}");
            return Some((vec!["tracks".into()], problem));
        }
        let blame = |index: usize, key: &str, reason: String| {
            let animated = self.tracks[index].key.escape_debug();
            let path = vec!["tracks".into(), index.to_string(), key.into()];
            Some((path, format!("cannot animate `{animated}`: {reason}")))
        };
        let mut paths = Vec::new();
        for (index, track) in self.tracks.iter().enumerate() {
            match self.check_track(track) {
                Ok(path) if paths.contains(&path) => {
                    return blame(
                        index,
                        "key",
                        "an earlier track does so already; merge the two tracks".into(),
                    );
                }
                Ok(path) => paths.push(path),
                Err((key, reason)) => return blame(index, key, reason),
            }
        }
        // Rules that span several keys must hold at every keyframe, with all the tracks applied.
        let mut times = Vec::from_iter(self.tracks.iter().flat_map(|track| track.times.clone()));
        times.sort_by(f64::total_cmp);
        times.dedup();
        let mut scene = Cow::Borrowed(self);
        for time in times {
            let scene = scene.to_mut();
            for (index, path) in paths.iter().enumerate() {
                let applied = apply(scene, &self.tracks[index], path, time);
                if let Err(reason) = applied.and_then(|()| self.check_layers(scene, path)) {
                    return blame(index, "values", format!("at {time} s, {reason}"));
                }
            }
            for (index, path) in paths.iter().enumerate() {
                if let Err(reason) = path.check_table(scene) {
                    return blame(index, "values", format!("at {time} s, {reason}"));
                }
            }
        }
        None
    }

    /// An error has the track's own key that is at fault, and the reason.
    fn check_track(&self, track: &Track) -> Result<KeyPath, (&'static str, String)> {
        let path = KeyPath::new(self, &track.key).map_err(|reason| ("key", reason))?;
        let mut scene = self.clone();
        if let Some(reason) = refusal(&path, &mut scene) {
            return Err(("key", reason.into()));
        }
        for (time, value) in track.times.iter().zip(&track.values) {
            path.set(&mut scene, value).map_err(|reason| match path.get(&mut scene) {
                Some(_) => ("values", format!("at {time} s, {reason}")),
                None => ("key", reason),
            })?;
        }
        Ok(path)
    }

    /// Whether the layers of `animated`, in which a key has changed, can carry on from this scene's.
    fn check_layers(&self, animated: &Self, path: &KeyPath) -> Result<(), String> {
        for index in path.layers.clone() {
            let (old, new) = (&self.layers[index], &animated.layers[index]);
            let settings = new.model.settings();
            if let Some((key, problem)) = settings.conflict_with(new) {
                return Err(format!("`{key}` {problem}"));
            } else if new.step() != old.step() {
                let shorter = new.step().min(old.step());
                return Err(format!(
                    "it changes the length of a step; set dt to {shorter:?} or less"
                ));
            } else if !settings.keeps_ages(new, old) {
                return Err("it changes when particles are born, which scrambles their ages".into());
            }
        }
        Ok(())
    }
}

/// Why no track can animate a key.
fn refusal(path: &KeyPath, scene: &mut Scene) -> Option<&'static str> {
    match path.name() {
        name if path.restarts(scene) || name.ends_with("particles") || path.parts == ["file"] => {
            Some("changing it restarts the scene; give it one value, outside the tracks")
        }
        "dt" => Some("steps have a fixed length; animate `speed` for slow motion"),
        name if ["file", "font", "code"].contains(&name) || name.ends_with("_file") => {
            Some("files and code are read once, as the scene starts")
        }
        name if ["version", "name", "layers", "parent"].contains(&name)
            || path.parts[0] == "tracks" =>
        {
            Some("it is part of the scene's structure")
        }
        _ => None,
    }
}

/// Gives a key the value that its track has at a time.
fn apply(scene: &mut Scene, track: &Track, path: &KeyPath, time: f64) -> Result<(), String> {
    let Some(value) = track.value_at(time) else { return Ok(()) };
    // A key that takes only whole numbers gets the nearest.
    path.set(scene, &value).or_else(|problem| match value {
        Value::Float(real) => path.set(scene, &real.round().into()),
        _ => Err(problem),
    })
}
