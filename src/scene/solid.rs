//! Solids: the shapes that particles bounce off, and that hide what is behind them.

use super::movement::Movement;
use super::schema::{ANY, Describe, FRACTION, POSITIVE, Visitor, choices, key};
use glam::{DQuat, DVec3, EulerRot, Mat3, Vec2, Vec3, vec2};

/// The most solids in a scene.
pub const MAX_SOLIDS: usize = 64;
/// The most points in the profile of a lathe.
const MAX_POINTS: usize = 64;

choices! {
    /// A solid's shape, before it is rotated. `kernels/physics/solids.cl` has the same order.
    Shape {
        Box = "box",
        /// All that is below z = 0.
        Plane = "plane",
        Sphere = "sphere",
        /// Its axis is z.
        Cylinder = "cylinder",
        /// The inside of a closed OBJ or STL mesh.
        Mesh = "mesh",
        /// A wall that follows a profile, turned about z: a glass, a bowl or a funnel.
        Lathe = "lathe",
    }
}

choices! {
    /// What a solid is drawn as. `kernels/styles/surface/solids.cl` has the same order.
    Material {
        Matte = "matte",
        Glass = "glass",
        Metal = "metal",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Solid {
    pub shape: Shape,
    pub position: Vec3,
    /// Degrees about x, then y, then z.
    pub rotation: Vec3,
    pub size: Vec3,
    pub radius: f32,
    pub height: f32,
    pub file: String,
    pub scale: f32,
    /// The middle of a lathe's wall, as radii and heights.
    pub profile: Vec<Vec2>,
    pub thickness: f32,
    pub movement: Movement,
    pub bounce: f32,
    pub friction: f32,
    pub material: Material,
    pub color: Vec3,
    pub tint: Vec3,
    pub visible: bool,
    pub collides: bool,
    /// The layers that it acts on. Empty means all.
    pub layers: Vec<String>,
}

impl Default for Solid {
    fn default() -> Self {
        Self {
            shape: Shape::Box,
            position: Vec3::ZERO,
            rotation: Vec3::ZERO,
            size: Vec3::ONE,
            radius: 0.5,
            height: 1.0,
            file: String::new(),
            scale: 1.0,
            profile: vec![Vec2::ZERO, vec2(0.35, 0.0), vec2(0.5, 1.0)],
            thickness: 0.04,
            movement: Movement::default(),
            bounce: 0.5,
            friction: 0.2,
            material: Material::Matte,
            color: Vec3::new(0.09, 0.1, 0.12),
            tint: Vec3::new(0.72, 0.92, 0.86),
            visible: true,
            collides: true,
            layers: Vec::new(),
        }
    }
}

impl Solid {
    /// From the solid's own axes to the world's.
    pub fn orientation(&self) -> Mat3 {
        let angles = self.rotation.map(|degrees| (degrees % 360.0).to_radians());
        Mat3::from_rotation_z(angles.z)
            * Mat3::from_rotation_y(angles.y)
            * Mat3::from_rotation_x(angles.x)
    }

    /// Its position and orientation at a simulated time.
    pub fn pose(&self, time: f64) -> (DVec3, DQuat) {
        let [x, y, z] = self.rotation.as_dvec3().to_array().map(f64::to_radians);
        let (shift, turn) = self.movement.at(time);
        (self.position.as_dvec3() + shift, turn * DQuat::from_euler(EulerRot::ZYX, z, y, x))
    }

    /// A solid that stands where this one is at a simulated time.
    pub fn at(&self, time: f64) -> Self {
        if self.movement.is_still() {
            return self.clone();
        }
        let (position, orientation) = self.pose(time);
        let (z, y, x) = orientation.to_euler(EulerRot::ZYX);
        Self {
            position: position.as_vec3(),
            rotation: DVec3::new(x, y, z).map(f64::to_degrees).as_vec3(),
            movement: Movement::default(),
            ..self.clone()
        }
    }

    /// What stretches the shape's unit form, which reaches from -1 to 1, or a mesh, to its size.
    pub fn stretch(&self) -> Vec3 {
        match self.shape {
            Shape::Box => 0.5 * self.size,
            Shape::Plane => Vec3::ZERO,
            Shape::Sphere => Vec3::splat(self.radius),
            Shape::Cylinder => Vec3::new(self.radius, self.radius, 0.5 * self.height),
            Shape::Mesh => Vec3::splat(self.scale),
            Shape::Lathe => Vec3::ONE,
        }
    }

    /// The optical depth of a metre of its glass, for red, green and blue.
    pub fn absorption(&self) -> Vec3 {
        self.tint.map(|share| -10.0 * share.max(1e-6).ln())
    }

    /// Its file, if it is a mesh.
    pub fn mesh_file(&self) -> Option<&str> {
        (self.shape == Shape::Mesh).then_some(&self.file)
    }
}

impl Describe for Solid {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.pick(key("shape", "", "The solid's shape"), &mut self.shape);
        let shape = self.shape;
        let position = key(
            "position",
            "m",
            "Its centre, a point of a plane, or the origin of a mesh or a lathe",
        );
        v.vector(position, &mut self.position, ANY);
        let rotation = "About x, then y, then z. At 0, planes face up and cylinders stand upright";
        v.vector(key("rotation", "°", rotation), &mut self.rotation, ANY);
        let size = key("size", "m", "A box's sides");
        if v.applies(size, shape == Shape::Box) {
            v.vector(size, &mut self.size, POSITIVE);
        }
        let radius = key("radius", "m", "A sphere's or a cylinder's radius");
        if v.applies(radius, matches!(shape, Shape::Sphere | Shape::Cylinder)) {
            v.number(radius, &mut self.radius, POSITIVE);
        }
        let height = key("height", "m", "A cylinder's length");
        if v.applies(height, shape == Shape::Cylinder) {
            v.number(height, &mut self.height, POSITIVE);
        }
        let file = key("file", "", "A mesh's OBJ or STL file, relative to the scene file");
        if v.applies(file, shape == Shape::Mesh) {
            v.text(file, &mut self.file);
        }
        let scale = key("scale", "", "A mesh's unit in metres: 0.001 for a file in millimetres");
        if v.applies(scale, shape == Shape::Mesh) {
            v.number(scale, &mut self.scale, 1e-9..=1e9);
        }
        let profile =
            "Points [radius, height] along the middle of a lathe's wall, revolved about z";
        let profile = key("profile", "m", profile);
        if v.applies(profile, shape == Shape::Lathe) {
            v.points(profile, &mut self.profile);
        }
        let thickness = key("thickness", "m", "The thickness of a lathe's wall");
        if v.applies(thickness, shape == Shape::Lathe) {
            v.number(thickness, &mut self.thickness, 1e-6..=1e6);
        }
        self.movement.describe(v);
        v.heading("Surface", true);
        let bounce = key(
            "bounce",
            "",
            "The fraction of its speed into the surface that a particle rebounds with",
        );
        v.number(bounce.shown_if(self.collides), &mut self.bounce, FRACTION);
        let friction = key("friction", "", "The coefficient of sliding (Coulomb) friction");
        v.number(friction.shown_if(self.collides), &mut self.friction, 0.0..=10.0);
        v.pick(key("material", "", "What it is drawn as"), &mut self.material);
        let color = key("color", "", "The fraction of red, green and blue light that it reflects");
        v.vector(color, &mut self.color, FRACTION);
        let tint = key(
            "tint",
            "",
            "The fraction of red, green and blue light that passes through 10 cm of glass",
        );
        if v.applies(tint, self.material == Material::Glass) {
            v.vector(tint, &mut self.tint, FRACTION);
        }
        v.flag(key("visible", "", "Whether it is drawn").labelled("Drawn"), &mut self.visible);
        let collides =
            key("collides", "", "Whether it stops particles; if not, it is only scenery");
        v.flag(collides, &mut self.collides);
        v.names(
            key("layers", "", "The layers that it stops; all, if empty").labelled("Acts on"),
            &mut self.layers,
        );
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        let profile = &self.profile;
        let is_in_range = |point: &Vec2| point.x >= 0.0 && point.abs().max_element() <= 1e6;
        match self.shape {
            Shape::Plane if self.material == Material::Glass => Some((
                "material",
                "cannot be glass for a plane, which has no far side; use a box".into(),
            )),
            Shape::Mesh if self.file.is_empty() => {
                Some(("file", "is missing; a mesh needs one, such as \"glass.stl\"".into()))
            }
            Shape::Lathe if !(2..=MAX_POINTS).contains(&profile.len()) => {
                Some(("profile", format!("takes 2 to {MAX_POINTS} points, not {}", profile.len())))
            }
            Shape::Lathe if !profile.iter().all(is_in_range) => Some((
                "profile",
                "must have radii from 0 to 1e6 m, and heights within ±1e6 m".into(),
            )),
            Shape::Lathe if profile.windows(2).any(|ends| ends[0].distance(ends[1]) < 1e-9) => {
                Some(("profile", "has the same point twice in a row; remove one".into()))
            }
            _ => None,
        }
    }
}
