//! Solids: the shapes that particles bounce off, and that hide what is behind them.

use super::schema::{ANY, Describe, FRACTION, POSITIVE, Visitor, choices, key};
use glam::{Mat3, Vec3};

/// The most solids in a scene.
pub const MAX_SOLIDS: usize = 64;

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
    pub bounce: f32,
    pub friction: f32,
    pub color: Vec3,
    pub visible: bool,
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
            bounce: 0.5,
            friction: 0.2,
            color: Vec3::new(0.09, 0.1, 0.12),
            visible: true,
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

    /// What stretches the shape's unit form, which reaches from -1 to 1, or a mesh, to its size.
    pub fn stretch(&self) -> Vec3 {
        match self.shape {
            Shape::Box => 0.5 * self.size,
            Shape::Plane => Vec3::ZERO,
            Shape::Sphere => Vec3::splat(self.radius),
            Shape::Cylinder => Vec3::new(self.radius, self.radius, 0.5 * self.height),
            Shape::Mesh => Vec3::splat(self.scale),
        }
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
        let position = key("position", "m", "Its centre, a point of a plane, or a mesh's origin");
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
        let bounce = key("bounce", "", "The share of speed into the surface that comes back");
        v.number(bounce, &mut self.bounce, FRACTION);
        let friction = key("friction", "", "The coefficient of sliding (Coulomb) friction");
        v.number(friction, &mut self.friction, 0.0..=10.0);
        let color = key("color", "", "The share of red, green and blue light that it reflects");
        v.vector(color, &mut self.color, FRACTION);
        v.flag(key("visible", "", "Whether it is drawn"), &mut self.visible);
        v.names(key("layers", "", "The layers that it stops; all, if empty"), &mut self.layers);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        (self.shape == Shape::Mesh && self.file.is_empty())
            .then(|| ("file", "is missing; a mesh needs one, such as \"glass.stl\"".into()))
    }
}
