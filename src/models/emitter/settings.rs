//! Particles that are born, pushed about by forces, and born again.

pub use super::keys::{Emitter, Shape, Trigger};
use super::stateful::{pools, sources};
use crate::scene::schema::{
    ANY, Describe, FRACTION, NOT_NEGATIVE, POSITIVE, Visitor, choices, key,
};
use crate::scene::{Layer, Settings};
use anyhow::{Context, Result};
use glam::Vec3;

/// The most emitters, and the most of each kind of force or collider, in a scene.
pub const MAX_ITEMS: usize = 8;
/// The most steps in one life.
pub const MAX_LIFE_STEPS: u32 = 1_000_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Emitters {
    pub gravity: Vec3,
    pub drag: f32,
    pub curl: f32,
    pub curl_size: f32,
    pub curl_change: f32,
    pub emitters: Vec<Emitter>,
    pub attractors: Vec<Attractor>,
    pub colliders: Vec<Collider>,
}

impl Default for Emitters {
    fn default() -> Self {
        Self {
            gravity: Vec3::new(0.0, 0.0, -9.8),
            drag: 0.0,
            curl: 0.0,
            curl_size: 1.0,
            curl_change: 0.3,
            emitters: vec![Emitter::default()],
            attractors: Vec::new(),
            colliders: Vec::new(),
        }
    }
}

impl Describe for Emitters {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.vector(key("gravity", "m/s²", "A uniform acceleration"), &mut self.gravity, ANY);
        let drag = key("drag", "1/s", "How quickly particles take on the air's velocity");
        v.number(drag, &mut self.drag, NOT_NEGATIVE);
        let curl = key("curl", "m/s", "The speed of the air's eddies, which act through drag");
        v.number(curl.labelled("Eddies"), &mut self.curl, NOT_NEGATIVE);
        let curl_size = key("curl_size", "m", "The width of the largest eddies");
        let has_eddies = self.curl > 0.0;
        v.number(
            curl_size.labelled("Eddy size").shown_if(has_eddies),
            &mut self.curl_size,
            POSITIVE,
        );
        let curl_change = key("curl_change", "1/s", "How quickly the eddies change");
        v.number(
            curl_change.labelled("Eddy change").shown_if(has_eddies),
            &mut self.curl_change,
            NOT_NEGATIVE,
        );
        v.list(key("emitters", "", "Where particles are born"), &mut self.emitters, 1..=MAX_ITEMS);
        let attractors = key("attractors", "", "Points that pull, and vortices that swirl");
        // The editor adds the scene's own forces and solids instead, which every model knows.
        v.list(
            attractors.shown_if(!self.attractors.is_empty()),
            &mut self.attractors,
            0..=MAX_ITEMS,
        );
        let colliders = key("colliders", "", "Solids to bounce off");
        v.list(colliders.shown_if(!self.colliders.is_empty()), &mut self.colliders, 0..=MAX_ITEMS);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        let fault = |(index, emitter): (usize, &Emitter)| {
            let (name, parent) = (emitter.name.trim(), emitter.parent.trim());
            if self.emitters[..index].iter().any(|other| other.is_named(name)) {
                return Some(format!("has two that are named `{name}`; rename one"));
            } else if parent.is_empty() || self.parent_of(index).is_some() {
                return None;
            }
            Some(match self.emitters.iter().any(|other| other.is_named(parent)) {
                true => format!(
                    "gives emitter {index} the parent `{parent}`, which does not come before it. \
                     List each parent before its children, so that none can spawn without end"
                ),
                false => format!(
                    "gives emitter {index} the parent `{parent}`, but no emitter has that `name`"
                ),
            })
        };
        self.emitters.iter().enumerate().find_map(fault).map(|fault| ("emitters", fault))
    }
}

impl Emitters {
    /// The place of an emitter's parent, which is before its own.
    pub fn parent_of(&self, index: usize) -> Option<usize> {
        let parent = &self.emitters[index].parent;
        self.emitters[..index].iter().position(|other| other.is_named(parent))
    }

    /// The first emitter that needs its particles' ages to be stored, and the key that asks for it.
    pub fn stateful_key(&self) -> Option<(usize, &'static str)> {
        self.emitters.iter().enumerate().find_map(|(index, it)| Some((index, it.stateful_key()?)))
    }
}

impl Settings for Emitters {
    fn bytes_per_particle(&self) -> u64 {
        24
    }

    fn feels_surroundings(&self) -> bool {
        true
    }

    fn needs_opencl(&self) -> bool {
        self.stateful_key().is_some()
    }

    /// The stateful path skips empty slots, for which it moves a quarter of the bytes.
    fn growth_of_step_time(&self) -> f64 {
        let starts_full =
            |it: &Emitter| !it.is_child() && it.start == 0.0 && (it.launch || it.bursts == 1);
        if self.stateful_key().is_none() || self.emitters.iter().all(starts_full) {
            1.0
        } else {
            4.0
        }
    }

    fn has_lives(&self) -> bool {
        true
    }

    fn source_bounds(&self) -> Vec<(String, [Vec3; 2])> {
        let of = |it: &Emitter| {
            let name = if it.shape == Shape::Text { &it.text } else { &it.file };
            Some((name.clone(), sources::load(it).ok()??.bounds))
        };
        self.emitters.iter().filter_map(of).collect()
    }

    fn files(&self) -> Vec<&str> {
        self.emitters.iter().filter_map(Emitter::source_file).collect()
    }

    fn files_mut(&mut self) -> Vec<&mut String> {
        self.emitters.iter_mut().flat_map(|it| [&mut it.file, &mut it.font]).collect()
    }

    fn load_files(&self) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for (index, emitter) in self.emitters.iter().enumerate() {
            let loaded =
                sources::load(emitter).with_context(|| format!("`model.emitters.{index}`"));
            notes.extend(loaded?.iter().flat_map(|source| source.notes.clone()));
        }
        Ok(notes)
    }

    fn note(&self, layer: &Layer) -> Option<String> {
        let needed = pools::needed_by_counts(self, layer.step());
        (needed > layer.count()).then(|| {
            format!(
                "the emitters' `count` keys need {needed} particles and there are {}, so they \
                 were lowered; raise `particles` to keep them",
                layer.particles
            )
        })
    }

    /// Ages follow from the step's number, the particle's index and these. Where they are stored
    /// instead, each particle must stay with its emitter.
    fn keeps_ages(&self, layer: &Layer, before: &Layer) -> bool {
        let Some(old) = before.model.get::<Self>() else { return false };
        match (self.stateful_key(), old.stateful_key()) {
            (None, None) => {}
            (Some(_), Some(_)) => return pools::allot(self, layer) == pools::allot(old, before),
            _ => return false,
        }
        let schedule = |model: &Self, dt: f32| {
            let share = |it: &Emitter| f64::from(it.rate) * f64::from(it.life);
            let total: f64 = model.emitters.iter().map(share).sum();
            let of = |it: &Emitter| (it.life_steps(dt), it.bursts, share(it) / total);
            model.emitters.iter().map(of).collect::<Vec<_>>()
        };
        schedule(old, before.dt) == schedule(self, layer.dt)
    }

    fn conflict_with(&self, layer: &Layer) -> Option<(&'static str, String)> {
        let life = self.emitters.iter().map(|it| it.life + it.hold + it.sweep + it.pause);
        let life = life.fold(0.0, f32::max);
        (life / layer.dt >= MAX_LIFE_STEPS as f32).then(|| {
            ("dt", format!("cuts a life of {life} s into over {MAX_LIFE_STEPS} steps; raise it"))
        })
    }
}

/// A point that pulls, swirls about an axis, or both.
#[derive(Clone, Debug, PartialEq)]
pub struct Attractor {
    pub position: Vec3,
    pub radius: f32,
    pub pull: f32,
    pub vortex: f32,
    pub axis: Vec3,
}

impl Default for Attractor {
    fn default() -> Self {
        Self { position: Vec3::ZERO, radius: 0.5, pull: 0.0, vortex: 0.0, axis: Vec3::Z }
    }
}

impl Describe for Attractor {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.vector(key("position", "m", "The centre"), &mut self.position, ANY);
        v.number(
            key("radius", "m", "The radius of the core, within which the pull eases off"),
            &mut self.radius,
            POSITIVE,
        );
        let pull = key("pull", "m/s²", "The pull towards the centre; below 0 it repels");
        v.number(pull, &mut self.pull, ANY);
        v.number(key("vortex", "m/s²", "The push around the axis"), &mut self.vortex, ANY);
        v.vector(key("axis", "", "The direction of the vortex's axis"), &mut self.axis, ANY);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        direction_conflict("axis", self.axis)
    }
}

fn direction_conflict(name: &'static str, direction: Vec3) -> Option<(&'static str, String)> {
    direction.try_normalize().is_none().then(|| (name, "has no direction; try [0, 0, 1]".into()))
}

choices! {
    /// The shape of a collider.
    Solid {
        Plane = "plane",
        Sphere = "sphere",
        Box = "box",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Collider {
    pub shape: Solid,
    pub position: Vec3,
    pub normal: Vec3,
    pub radius: f32,
    pub size: Vec3,
    pub bounce: f32,
    pub friction: f32,
}

impl Default for Collider {
    fn default() -> Self {
        Self {
            shape: Solid::Plane,
            position: Vec3::ZERO,
            normal: Vec3::Z,
            radius: 0.5,
            size: Vec3::ONE,
            bounce: 0.5,
            friction: 0.1,
        }
    }
}

impl Describe for Collider {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.pick(key("shape", "", "The solid's shape"), &mut self.shape);
        v.vector(
            key("position", "m", "Its centre, or a point of a plane"),
            &mut self.position,
            ANY,
        );
        let normal = key("normal", "", "The side that a plane faces");
        v.vector(normal.shown_if(self.shape == Solid::Plane), &mut self.normal, ANY);
        let radius = key("radius", "m", "A sphere's radius");
        v.number(radius.shown_if(self.shape == Solid::Sphere), &mut self.radius, POSITIVE);
        let size = key("size", "m", "A box's sides");
        v.vector(size.shown_if(self.shape == Solid::Box), &mut self.size, POSITIVE);
        let bounce = key(
            "bounce",
            "",
            "The fraction of its speed into the surface that a particle rebounds with",
        );
        v.number(bounce, &mut self.bounce, FRACTION);
        let friction =
            key("friction", "", "The fraction of speed along the surface that is lost in a hit");
        v.number(friction, &mut self.friction, FRACTION);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        direction_conflict("normal", self.normal)
    }
}
