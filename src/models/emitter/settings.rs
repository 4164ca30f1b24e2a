//! Particles that are born, pushed about by forces, and born again.

use crate::scene::schema::{
    ANY, Describe, FRACTION, NOT_NEGATIVE, POSITIVE, Visitor, choices, key,
};
use crate::scene::{Layer, Settings};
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
        v.number(curl, &mut self.curl, NOT_NEGATIVE);
        let curl_size = key("curl_size", "m", "The width of the largest eddies");
        v.number(curl_size, &mut self.curl_size, POSITIVE);
        let curl_change = key("curl_change", "1/s", "How quickly the eddies change");
        v.number(curl_change, &mut self.curl_change, NOT_NEGATIVE);
        v.list(key("emitters", "", "Where particles are born"), &mut self.emitters, 1..=MAX_ITEMS);
        let attractors = key("attractors", "", "Points that pull, and vortices that swirl");
        v.list(attractors, &mut self.attractors, 0..=MAX_ITEMS);
        v.list(key("colliders", "", "Solids to bounce off"), &mut self.colliders, 0..=MAX_ITEMS);
    }
}

impl Settings for Emitters {
    fn bytes_per_particle(&self) -> u64 {
        24
    }

    fn feels_surroundings(&self) -> bool {
        true
    }

    /// No age is stored: it follows from the step's number, the particle's index and these.
    fn keeps_ages(&self, layer: &Layer, before: &Layer) -> bool {
        let schedule = |model: &Self, dt: f32| {
            let share = |it: &Emitter| f64::from(it.rate) * f64::from(it.life);
            let total: f64 = model.emitters.iter().map(share).sum();
            let of = |it: &Emitter| (it.life_steps(dt), it.bursts, share(it) / total);
            model.emitters.iter().map(of).collect::<Vec<_>>()
        };
        before.model.get().is_some_and(|old| schedule(old, before.dt) == schedule(self, layer.dt))
    }

    fn conflict_with(&self, layer: &Layer) -> Option<(&'static str, String)> {
        let life = self.emitters.iter().map(|emitter| emitter.life).fold(0.0, f32::max);
        (life / layer.dt >= MAX_LIFE_STEPS as f32).then(|| {
            ("dt", format!("cuts a life of {life} s into over {MAX_LIFE_STEPS} steps; raise it"))
        })
    }
}

choices! {
    /// Where in an emitter particles are born.
    Shape {
        Point = "point",
        /// Level, between two radii.
        Ring = "ring",
        /// Between two radii.
        Sphere = "sphere",
        Box = "box",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Emitter {
    pub shape: Shape,
    pub position: Vec3,
    pub inner_radius: f32,
    pub radius: f32,
    pub size: Vec3,
    pub velocity: Vec3,
    pub blast: f32,
    pub spread: f32,
    pub life: f32,
    pub rate: f32,
    pub bursts: u64,
    pub scatter: Vec3,
    pub launch: bool,
    pub color: Vec3,
    pub rainbow: f32,
    pub ribbons: u64,
    pub rays: u64,
}

impl Default for Emitter {
    fn default() -> Self {
        Self {
            shape: Shape::Point,
            position: Vec3::ZERO,
            inner_radius: 0.0,
            radius: 0.5,
            size: Vec3::ONE,
            velocity: Vec3::new(0.0, 0.0, 3.0),
            blast: 0.0,
            spread: 0.0,
            life: 1.0,
            rate: 1.0,
            bursts: 0,
            scatter: Vec3::ZERO,
            launch: false,
            color: Vec3::ONE,
            rainbow: 0.0,
            ribbons: 0,
            rays: 0,
        }
    }
}

impl Emitter {
    /// The steps from one birth to the next. A particle lives on while it has any life left,
    /// so a life of exactly 100 steps' length ends in step 101.
    pub fn life_steps(&self, dt: f32) -> u32 {
        (f64::from(self.life) / f64::from(dt) * (1.0 + 2e-7)) as u32 + 1
    }
}

impl Describe for Emitter {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.pick(key("shape", "", "The region in which particles are born"), &mut self.shape);
        v.vector(key("position", "m", "The region's centre"), &mut self.position, ANY);
        let inner_radius = key("inner_radius", "m", "The hole in a ring or sphere");
        v.number(inner_radius, &mut self.inner_radius, NOT_NEGATIVE);
        v.number(
            key("radius", "m", "The radius of a ring or sphere"),
            &mut self.radius,
            NOT_NEGATIVE,
        );
        v.vector(key("size", "m", "The sides of a box"), &mut self.size, NOT_NEGATIVE);
        v.vector(key("velocity", "m/s", "The velocity at birth"), &mut self.velocity, ANY);
        v.number(key("blast", "m/s", "Adds this speed outwards"), &mut self.blast, ANY);
        let spread = key("spread", "m/s", "Adds up to this speed in a random direction");
        v.number(spread, &mut self.spread, NOT_NEGATIVE);
        v.number(key("life", "s", "The time from birth to rebirth"), &mut self.life, POSITIVE);
        let rate =
            key("rate", "", "Births a second beside the other emitters'; the count sets the sum");
        v.number(rate, &mut self.rate, 1e-6..=1e12);
        let bursts = key("bursts", "", "Bursts in the time of one life; 0 is a steady stream");
        v.integer(bursts, &mut self.bursts, 0..=1000);
        let scatter = key("scatter", "m", "The sides of a box in which each burst is placed anew");
        v.vector(scatter, &mut self.scatter, NOT_NEGATIVE);
        let launch = key("launch", "", "Start every particle at once, with part of a life left");
        v.flag(launch.restarts(), &mut self.launch);
        v.vector(
            key("color", "", "Red, green and blue, to tint the palette"),
            &mut self.color,
            FRACTION,
        );
        let rainbow = key("rainbow", "", "How far each burst takes a hue of its own");
        v.number(rainbow, &mut self.rainbow, FRACTION);
        let ribbons =
            key("ribbons", "", "Gathers births into this many twisting sheets; 0 is even");
        v.integer(ribbons, &mut self.ribbons, 0..=100);
        let rays = key("rays", "", "Gathers a burst's blast into this many rays; 0 is even");
        v.integer(rays, &mut self.rays, 0..=10_000);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        (self.inner_radius > self.radius).then(|| {
            ("inner_radius", format!("must be at most `radius`, which is {}", self.radius))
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
        v.number(key("radius", "m", "The soft core's radius"), &mut self.radius, POSITIVE);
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
        v.vector(key("normal", "", "The side that a plane faces"), &mut self.normal, ANY);
        v.number(key("radius", "m", "A sphere's radius"), &mut self.radius, POSITIVE);
        v.vector(key("size", "m", "A box's sides"), &mut self.size, POSITIVE);
        let bounce = key("bounce", "", "The share of speed into the surface that comes back");
        v.number(bounce, &mut self.bounce, FRACTION);
        let friction = key("friction", "", "The share of speed along the surface lost in a hit");
        v.number(friction, &mut self.friction, FRACTION);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        direction_conflict("normal", self.normal)
    }
}
