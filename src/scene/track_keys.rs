//! Keeping each track on its key as objects come, go and are renamed.

use super::Scene;
use super::key_path::KeyPath;
use super::objects::{Address, LAYERS};

impl KeyPath {
    /// The object whose key it is. A key of several layers at once is the scene's.
    pub fn address(&self) -> Address {
        let mut address = if self.layers.len() == 1 {
            Address::layer(self.layers.start)
        } else {
            Address::default()
        };
        for place in self.list_places() {
            address = address.child(&self.parts[place - 1], self.parts[place].parse().unwrap_or(0));
        }
        address
    }

    /// Which of its parts are places in lists.
    fn list_places(&self) -> Vec<usize> {
        let inner = 1..self.parts.len().saturating_sub(1);
        inner.filter(|&place| self.parts[place].parse::<usize>().is_ok()).collect()
    }

    /// The same key of an object that has moved within its lists.
    fn moved_to(mut self, Address(way): &Address) -> Self {
        if let (1, Some(&(_, layer))) = (self.layers.len(), way.first()) {
            self.layers = layer..layer + 1;
        }
        for (place, (_, index)) in self.list_places().into_iter().rev().zip(way.iter().rev()) {
            self.parts[place] = index.to_string();
        }
        self
    }

    /// What `--set` and a track call it.
    pub fn spelt(&self, scene: &Scene) -> String {
        match scene.layers.get(self.layers.clone()) {
            Some([only]) if !scene.is_flat() => {
                format!("{LAYERS}.{}.{}", only.name, self.parts.join("."))
            }
            _ => self.parts.join("."),
        }
    }
}

impl Scene {
    /// Each track's key, for [`Scene::retarget_tracks`].
    pub(super) fn track_targets(&self) -> Vec<Option<KeyPath>> {
        self.tracks.iter().map(|track| KeyPath::new(self, &track.key).ok()).collect()
    }

    /// Points the tracks at the keys that they had before a change. `moved` says where an object
    /// is now, and its tracks go if it has gone.
    pub(super) fn retarget_tracks(
        &mut self,
        targets: Vec<Option<KeyPath>>,
        moved: impl Fn(Address) -> Option<Address>,
    ) {
        for (mut track, target) in std::mem::take(&mut self.tracks).into_iter().zip(targets) {
            if let Some(target) = target.filter(|target| target.layers.len() <= 1) {
                let Some(address) = moved(target.address()) else { continue };
                let target = target.moved_to(&address);
                if KeyPath::new(self, &track.key).as_ref() != Ok(&target) {
                    track.key = target.spelt(self);
                }
            }
            self.tracks.push(track);
        }
    }

    pub(super) fn rename_layer_in_tracks(&mut self, old: &str, new: &str) {
        let prefix = format!("{LAYERS}.{old}.");
        for track in &mut self.tracks {
            if let Some((start, rest)) = track.key.split_at_checked(prefix.len())
                && start.eq_ignore_ascii_case(&prefix)
            {
                track.key = format!("{LAYERS}.{new}.{rest}");
            }
        }
    }
}
