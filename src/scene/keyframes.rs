//! Adding, moving and deleting keyframes.

use super::Scene;
use super::key_path::KeyPath;
use super::objects::Address;
use super::read::real;
use super::schema::widen;
use super::track::{Easing, Track};
use toml::Value;

const CAMERA_KEYS: [&str; 5] = ["target", "distance", "yaw", "pitch", "fov"];

impl Track {
    /// The keyframe that is nearest to a time, if it is within `tolerance`.
    pub fn keyframe_near(&self, time: f64, tolerance: f64) -> Option<usize> {
        let distance = |&index: &usize| (self.times[index] - time).abs();
        let near = (0..self.times.len()).filter(|index| distance(index) <= tolerance);
        near.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Changes the keyframe that is within `tolerance` of a time, or else adds one.
    pub fn set_keyframe(&mut self, time: f64, tolerance: f64, value: Value) {
        if let Some(index) = self.keyframe_near(time, tolerance) {
            return self.values[index] = value;
        }
        let index = self.times.partition_point(|&earlier| earlier < time);
        self.times.insert(index, time);
        self.values.insert(index, value);
    }

    /// Takes out the keyframe at exactly this time, and gives its value.
    pub fn remove_keyframe(&mut self, time: f64) -> Option<Value> {
        let index = self.keyframe_near(time, 0.0)?;
        self.times.remove(index);
        Some(self.values.remove(index))
    }
}

impl KeyPath {
    /// For a key of an object. `names` are the tables that it is in, and then the key's own.
    pub fn of(object: &Address, names: &[&str]) -> Self {
        let layers = object.layer_index().map_or(0..0, |index| index..index + 1);
        let lists = &object.0[layers.len()..];
        // All of a layer's lists are its model's.
        let model = (!layers.is_empty() && !lists.is_empty()).then(|| "model".into());
        let lists = lists.iter().flat_map(|(list, index)| [list.clone(), index.to_string()]);
        let names = names.iter().map(|&name| name.into());
        Self { layers, parts: model.into_iter().chain(lists).chain(names).collect() }
    }

    pub fn is_camera(&self) -> bool {
        self.parts[0] == "camera"
    }
}

impl Scene {
    /// Two times that are closer than this fall on the same step, and so mean the same keyframe.
    pub fn keyframe_tolerance(&self) -> f64 {
        0.501 * widen(self.step())
    }

    /// Keeps a key's present value as a keyframe, on a new track if need be. The camera's keys are
    /// always kept together.
    pub fn add_keyframe(&mut self, path: &KeyPath, time: f64) {
        if !path.is_camera() {
            return self.keep_value(path, time);
        }
        let tracked = self.track_paths().map(|(_, path)| path).filter(KeyPath::is_camera);
        let mut paths = Vec::from_iter(tracked);
        for name in CAMERA_KEYS {
            if paths.iter().all(|path| path.name() != name) {
                paths.push(KeyPath::of(&Address::default(), &["camera", name]));
            }
        }
        paths.iter().for_each(|path| self.keep_value(path, time));
    }

    /// The same for one key alone.
    pub fn keep_value(&mut self, path: &KeyPath, time: f64) {
        let (Some(mut value), tolerance) = (path.get(self), self.keyframe_tolerance()) else {
            return;
        };
        let known = self.track_targets().iter().position(|target| target.as_ref() == Some(path));
        if known.is_none() {
            let (key, easing) = (path.spelt(self), Easing::Smooth);
            self.tracks.push(Track { key, easing, ..Track::default() });
        }
        let index = known.unwrap_or(self.tracks.len() - 1);
        let track = &mut self.tracks[index];
        // Orbiting wraps the yaw around. Of the angles that look the same, the nearest is meant.
        if path.parts == ["camera", "yaw"]
            && let (Some(yaw), Some(before)) =
                (real(&value), track.value_at(time).as_ref().and_then(real))
        {
            value = widen((yaw + 360.0 * ((before - yaw) / 360.0).round()) as f32).into();
        }
        track.set_keyframe(time, tolerance, value);
    }
}
