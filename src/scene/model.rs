//! A layer's choice of model, with that model's settings.

use super::catalog::{self, Catalog};
use super::schema::{Describe, Visitor, key};
use super::settings::{Settings, StartRegion};
use std::any::Any;
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub struct Model {
    pub(super) catalog: &'static Catalog,
    index: usize,
    settings: Box<dyn Settings>,
    /// Those of the kinds that it has been, so that changing the kind and back loses nothing.
    earlier: BTreeMap<usize, Box<dyn Settings>>,
}

impl Model {
    /// The model at this place in the catalog, with default settings.
    pub fn new(catalog: &'static Catalog, index: usize) -> Self {
        Self {
            catalog,
            index,
            settings: (catalog.models[index].settings)(),
            earlier: BTreeMap::new(),
        }
    }

    /// Its place in the catalog.
    pub fn index(&self) -> usize {
        self.index
    }

    pub fn kind(&self) -> &'static str {
        self.catalog.models[self.index].name
    }

    pub fn settings(&self) -> &dyn Settings {
        &*self.settings
    }

    pub(super) fn files_mut(&mut self) -> Vec<&mut String> {
        self.settings.files_mut()
    }

    pub fn start_region(&mut self) -> Option<&mut dyn StartRegion> {
        self.settings.start_region()
    }

    /// See [`StartRegion::measured`].
    pub fn measured_volume(&self) -> Option<f32> {
        self.settings.clone().start_region().and_then(|region| *region.measured())
    }

    pub fn set_measured_volume(&mut self, volume: Option<f32>) {
        if let Some(region) = self.start_region() {
            *region.measured() = volume;
        }
    }

    /// The settings, if they are of this type.
    pub fn get<T: Settings>(&self) -> Option<&T> {
        (&*self.settings as &dyn Any).downcast_ref()
    }

    /// The settings, which must be of this type.
    pub fn require<T: Settings>(&self) -> anyhow::Result<&T> {
        self.get().ok_or_else(|| anyhow::anyhow!("the layer has another model, `{}`", self.kind()))
    }

    pub fn get_mut<T: Settings>(&mut self) -> Option<&mut T> {
        (&mut *self.settings as &mut dyn Any).downcast_mut()
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && *self.settings == *other.settings
    }
}

impl Describe for Model {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let (mut chosen, kinds) = (self.index, catalog::names(&self.catalog.models));
        v.choice(key("kind", "", "The model").restarts(), &mut chosen, &kinds);
        if chosen != self.index {
            let settings = self.earlier.remove(&chosen);
            let settings = settings.unwrap_or_else(self.catalog.models[chosen].settings);
            self.earlier.insert(self.index, std::mem::replace(&mut self.settings, settings));
            self.index = chosen;
        }
        self.settings.describe(v);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        self.settings.conflict()
    }
}
