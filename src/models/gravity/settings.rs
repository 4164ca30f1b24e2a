//! Bodies that all attract each other, and the star systems that they start in.

use crate::physics::Facts;
use crate::scene::Settings;
use crate::scene::schema::{
    ANY, Describe, FRACTION, NOT_NEGATIVE, POSITIVE, Visitor, choices, key,
};
use glam::Vec3;
use std::ops::RangeInclusive;

/// Wider than other numbers' range: in AU, kilograms and days, G is 1.5e-34.
pub const G_RANGE: RangeInclusive<f32> = 1e-37..=1e37;

/// The most star systems in a scene.
const MAX_BODIES: usize = 16;
/// It gives a Plummer sphere a median force error of about 4e-4.
pub const DEFAULT_TOLERANCE: f32 = 2.5e-4;

#[derive(Clone, Debug, PartialEq)]
pub struct Gravity {
    pub g: f32,
    pub softening: f32,
    pub method: Method,
    pub tolerance: f32,
    pub start: Start,
    pub bodies: Vec<Body>,
}

impl Default for Gravity {
    fn default() -> Self {
        Self {
            g: 1.0,
            softening: 0.1,
            method: Method::Auto,
            tolerance: DEFAULT_TOLERANCE,
            start: Start::Bodies,
            bodies: vec![Body::default()],
        }
    }
}

impl Gravity {
    pub fn facts(&self, is_tree: bool) -> Facts {
        let method = if is_tree { "tree" } else { "direct" };
        Facts::default().with("softening", self.softening).with("g", self.g).with("method", method)
    }
}

impl Describe for Gravity {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let g =
            key("g", "", "The gravitational constant, in the scene's units").labelled("Constant G");
        v.number(g, &mut self.g, G_RANGE);
        let softening = key("softening", "m", "The distance within which attraction eases off");
        v.number(softening, &mut self.softening, NOT_NEGATIVE);
        let method =
            "Sum all pairs, use a tree, or take the faster; version 1 scenes default to `direct`";
        v.pick(key("method", "", method), &mut self.method);
        let tolerance =
            "The tree's allowed error per distant group, relative to a body's acceleration";
        let tolerance = key("tolerance", "", tolerance).shown_if(self.method != Method::Direct);
        v.number(tolerance, &mut self.tolerance, 1e-7..=1e-2);
        let start =
            key("start", "", "What to start from, unless there is a `file`").labelled("Start from");
        v.pick(start.restarts(), &mut self.start);
        let bodies = key("bodies", "", "The star systems to start from, where `start` is `bodies`");
        v.list(
            bodies.shown_if(self.start == Start::Bodies).restarts(),
            &mut self.bodies,
            1..=MAX_BODIES,
        );
    }
}

impl Settings for Gravity {
    fn conserves_energy(&self) -> bool {
        true
    }

    fn feels_surroundings(&self) -> bool {
        true
    }

    fn feels_solids(&self) -> bool {
        false
    }

    /// Position, velocity and mass, and what rounding has left out of the first two.
    fn state_bytes(&self) -> u64 {
        28 + size_of::<super::params::Residuals>() as u64
    }

    fn bytes_per_particle(&self) -> u64 {
        if self.method == Method::Direct { 124 } else { 200 }
    }

    fn most_particles(&self) -> u64 {
        1 << 30
    }

    fn defaults_of_version_1(&self) -> &'static [(&'static str, &'static str)] {
        &[("method", "direct")]
    }
}

choices! {
    /// How the forces are summed.
    Method {
        Auto = "auto",
        /// Over all pairs.
        Direct = "direct",
        Tree = "tree",
    }
}

choices! {
    /// Where the particles come from when there is no file.
    Start {
        /// The star systems that the scene lists.
        Bodies = "bodies",
        /// The Sun, the planets and asteroids.
        SolarSystem = "solar-system",
    }
}

choices! {
    /// The form of a star system.
    Shape {
        /// A round cluster in equilibrium.
        Plummer = "plummer",
        /// A rotating disc with a bulge and a dark halo.
        Disc = "disc",
        /// An even sphere with no random motion, and faint ripples in its density.
        Cold = "cold",
    }
}

/// A star system. All its keys shape the starting state.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub shape: Shape,
    pub mass: f32,
    pub radius: f32,
    pub share: f32,
    pub position: Vec3,
    pub velocity: Vec3,
    pub tilt: f32,
    pub turn: f32,
    pub mass_range: f32,
    pub bulge: f32,
    pub halo: f32,
    pub dispersion: f32,
    pub arms: u64,
    pub dust: f32,
    pub clouds: f32,
    pub expansion: f32,
    pub ripples: f32,
    pub color: Vec3,
    pub old_color: Vec3,
}

impl Default for Body {
    fn default() -> Self {
        Self {
            shape: Shape::Plummer,
            mass: 1.0,
            radius: 1.0,
            share: 1.0,
            position: Vec3::ZERO,
            velocity: Vec3::ZERO,
            tilt: 0.0,
            turn: 0.0,
            mass_range: 1.0,
            bulge: 0.08,
            halo: 0.72,
            dispersion: 0.13,
            arms: 2,
            dust: 0.0,
            clouds: 0.0,
            expansion: 0.0,
            ripples: 0.5,
            color: Vec3::new(0.48, 0.66, 1.0),
            old_color: Vec3::new(1.0, 0.76, 0.48),
        }
    }
}

impl Describe for Body {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let key = |name, unit, help| key(name, unit, help).restarts();
        v.pick(
            key("shape", "", "A round cluster, a rotating disc or a cold sphere"),
            &mut self.shape,
        );
        v.number(key("mass", "", "The total mass"), &mut self.mass, POSITIVE);
        let radius = key(
            "radius",
            "m",
            "A sphere's radius, a cluster's Plummer radius, or a disc's scale length",
        );
        v.number(radius, &mut self.radius, POSITIVE);
        let share =
            key("share", "", "This body's share of the particles, relative to the other bodies");
        v.number(share, &mut self.share, 1e-6..=1e6);
        v.vector(key("position", "m", "The centre of mass"), &mut self.position, ANY);
        v.vector(key("velocity", "m/s", "The centre's velocity"), &mut self.velocity, ANY);
        let tilt = key("tilt", "°", "The lean about x; past 90 a disc spins backwards");
        v.number(tilt, &mut self.tilt, -360.0..=360.0);
        v.number(
            key("turn", "°", "The turn about z, after the tilt"),
            &mut self.turn,
            -360.0..=360.0,
        );
        let mass_range = key(
            "mass_range",
            "",
            "The mass of a cluster's heaviest star, as a multiple of its lightest",
        );
        let [is_cluster, is_disc, is_cold] =
            [Shape::Plummer, Shape::Disc, Shape::Cold].map(|it| it == self.shape);
        v.number(mass_range.shown_if(is_cluster), &mut self.mass_range, 1.0..=1000.0);
        v.number(
            key("bulge", "", "The fraction of a disc's mass in its central bulge")
                .shown_if(is_disc),
            &mut self.bulge,
            FRACTION,
        );
        v.number(
            key("halo", "", "The fraction of a disc's mass in its dark-matter halo")
                .shown_if(is_disc),
            &mut self.halo,
            FRACTION,
        );
        let dispersion =
            key("dispersion", "", "A disc's random speeds, as a fraction of its rotation speed");
        v.number(dispersion.shown_if(is_disc), &mut self.dispersion, 0.0..=0.5);
        v.integer(
            key("arms", "", "How many spiral arms a disc starts with").shown_if(is_disc),
            &mut self.arms,
            0..=8,
        );
        let dust = key(
            "dust",
            "",
            "The fraction of a disc's particles that are black dust, for `look.dust`",
        );
        v.number(dust.shown_if(is_disc), &mut self.dust, FRACTION);
        let clouds =
            key("clouds", "", "The fraction of a disc's dust and young stars that start in clouds");
        v.number(clouds.shown_if(is_disc), &mut self.clouds, FRACTION);
        let expansion =
            key("expansion", "", "How fast a cold sphere expands, relative to its escape speed");
        v.number(expansion.shown_if(is_cold), &mut self.expansion, 0.0..=2.0);
        let ripples =
            key("ripples", "", "How much a cold sphere's density varies, relative to its mean");
        v.number(ripples.shown_if(is_cold), &mut self.ripples, 0.0..=4.0);
        let color = key(
            "color",
            "",
            "Red, green and blue of young stars: those in a disc's arms, or heavy ones",
        );
        v.vector(color, &mut self.color, FRACTION);
        let old_color = key(
            "old_color",
            "",
            "Red, green and blue of old stars: those in a disc's bulge, or low-mass ones",
        );
        v.vector(old_color, &mut self.old_color, FRACTION);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        (self.bulge + self.halo >= 1.0).then(|| {
            (
                "halo",
                format!("and a `bulge` of {} leave no mass for the disc; lower one", self.bulge),
            )
        })
    }
}
