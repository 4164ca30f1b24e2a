//! The top level of a scene file, in its two forms: with `layers`, or with one layer's keys.

use super::force::MAX_FORCES;
use super::gauge::{MAX_GAUGES, repeated_name};
use super::schema::{Describe, List, POSITIVE, Visitor, key};
use super::solid::MAX_SOLIDS;
use super::track::MAX_TRACKS;
use super::{Layer, Look, Scene, SceneLook, VERSION};

const MAX_LAYERS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Flat,
    Layers,
    /// Layers, which take `seed`, `dt` and `look` from the top level unless they have their own.
    LayersWithDefaults,
}

impl Scene {
    fn describe_as(&mut self, form: Form, v: &mut dyn Visitor) {
        let version = key("version", "", "The version of the scene format");
        v.integer(version, &mut { VERSION }, 1..=VERSION);
        v.text(key("title", "", "The scene's name"), &mut self.title);
        v.text(
            key("about", "", "A one-line description of the scene").labelled("Description"),
            &mut self.about,
        );
        let speed = key(
            "speed",
            "s/s",
            "Simulated seconds per second of playback, in the window or a video",
        )
        .labelled("Playback speed");
        v.number(speed, &mut self.speed, POSITIVE);
        let look = key("look", "", "How the scene is drawn");
        if form == Form::Flat {
            self.layers[0].describe_simulation(v);
            v.table(look, &mut BothLooks(&mut self.layers[0].look, &mut self.look));
        } else {
            let mut defaults = Layer::new(self.layers[0].model.catalog);
            if form == Form::LayersWithDefaults {
                defaults.describe_defaults(v);
                v.table(look, &mut BothLooks(&mut defaults.look, &mut self.look));
            } else {
                v.table(look, &mut self.look);
            }
            let layers = key("layers", "", "Sets of particles, each with its own model and look");
            v.list(layers, &mut Layers { layers: &mut self.layers, defaults }, 1..=MAX_LAYERS);
        }
        let solids = key(
            "solids",
            "",
            "Shapes that particles bounce off, and that hide what is behind them",
        );
        v.list(solids, &mut self.solids, 0..=MAX_SOLIDS);
        let forces = key("forces", "", "Forces on the particles of any layer");
        v.list(forces, &mut self.forces, 0..=MAX_FORCES);
        let gauges = "Places where a depth or a pressure is measured, for the plots and the log";
        let has_tank = self.layers.iter().any(|layer| layer.model.settings().tank().is_some());
        let gauges = key("gauges", "", gauges).shown_if(has_tank || !self.gauges.is_empty());
        v.list(gauges, &mut self.gauges, 0..=MAX_GAUGES);
        v.table(key("camera", "", "Where the scene is seen from"), &mut self.camera);
    }

    /// The timeline edits these, so they are not among the editor's objects.
    fn describe_tracks(&mut self, v: &mut dyn Visitor) {
        let tracks = key(
            "tracks",
            "",
            "Keyframes for the camera, or for any value that can change while running",
        );
        v.list(tracks, &mut self.tracks, 0..=MAX_TRACKS);
    }

    /// A solid, a force or a gauge that lists a layer which the scene does not have.
    fn unknown_layer(&self) -> Option<(&'static str, String)> {
        let solids = self.solids.iter().map(|solid| ("solids", &solid.layers));
        let forces = self.forces.iter().map(|force| ("forces", &force.layers));
        let gauges = self.gauges.iter().map(|gauge| ("gauges", &gauge.layers));
        let is_known = |name: &str| {
            !self.is_flat() && self.layers.iter().any(|it| it.name.eq_ignore_ascii_case(name))
        };
        solids.chain(forces).chain(gauges).find_map(|(key, names)| {
            let name = names.iter().find(|name| !is_known(name))?.escape_debug();
            let known = match self.is_flat() {
                true => "only one, with no name; leave out `layers`".into(),
                false => self.layer_names(),
            };
            Some((key, format!("names the layer `{name}`, but this scene has {known}")))
        })
    }
}

impl Describe for Scene {
    fn describe(&mut self, v: &mut dyn Visitor) {
        self.describe_as(if self.is_flat() { Form::Flat } else { Form::Layers }, v);
        self.describe_tracks(v);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        if let Some(conflict) = self.unknown_layer() {
            return Some(conflict);
        }
        if let Some(name) = repeated_name(&self.gauges) {
            return Some(("gauges", format!("has two named `{name}`; rename one")));
        }
        if self.is_flat() {
            return self.layers[0].model.settings().conflict_with(&self.layers[0]);
        }
        let is_second = |&(index, layer): &(usize, &Layer)| {
            self.layers[..index].iter().any(|other| other.name.eq_ignore_ascii_case(&layer.name))
        };
        let (_, second) = self.layers.iter().enumerate().find(is_second)?;
        Some(("layers", format!("has two named `{}`; rename one", second.name)))
    }
}

/// A scene as it is read from a file that has `layers`.
pub struct WithLayers<'a>(pub &'a mut Scene);

impl Describe for WithLayers<'_> {
    fn describe(&mut self, v: &mut dyn Visitor) {
        self.0.describe_as(Form::LayersWithDefaults, v);
        self.0.describe_tracks(v);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        self.0.conflict()
    }
}

/// A scene whose layers are always a list, so that the other keys are the scene's own.
pub struct OwnKeys<'a>(pub &'a mut Scene);

impl Describe for OwnKeys<'_> {
    fn describe(&mut self, v: &mut dyn Visitor) {
        self.0.describe_as(Form::Layers, v);
    }
}

/// A layer's look and the scene's, as one table.
struct BothLooks<'a>(&'a mut Look, &'a mut SceneLook);

impl Describe for BothLooks<'_> {
    fn describe(&mut self, v: &mut dyn Visitor) {
        self.0.describe(v);
        self.1.describe(v);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        self.0.conflict().or_else(|| self.1.conflict())
    }
}

struct Layers<'a> {
    layers: &'a mut Vec<Layer>,
    defaults: Layer,
}

impl List for Layers<'_> {
    fn count(&self) -> usize {
        self.layers.len()
    }

    fn item(&mut self, index: usize) -> &mut dyn Describe {
        &mut self.layers[index]
    }

    fn grow(&mut self) {
        let mut names = (self.layers.len() + 1..).map(|number| format!("layer-{number}"));
        let name = names.find(|name| self.layers.iter().all(|layer| layer.name != *name));
        self.layers.push(Layer { name: name.unwrap_or_default(), ..self.defaults.clone() });
    }

    fn delete(&mut self, index: usize) {
        self.layers.remove(index);
    }
}
