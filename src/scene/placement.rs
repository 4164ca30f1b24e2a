//! Where an object is, which way it faces and how large it is, from the roles of its keys.

use super::fields::{self, Field};
use super::role::Role;
use super::schema::{Describe, Key};
use glam::{EulerRot, Quat, Vec2, Vec3};

#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// The value of its `shape` or `kind`.
    pub form: &'static str,
    pub position: Option<Vec3>,
    pub rotation: Option<Quat>,
    /// The sides of a box.
    pub sides: Option<Vec3>,
    pub radius: Option<f32>,
    pub inner_radius: Option<f32>,
    pub height: Option<f32>,
    pub length: Option<f32>,
    /// Degrees.
    pub opening: Option<f32>,
    pub text: Option<String>,
    pub scale: Option<f32>,
    pub profile: Vec<Vec2>,
    pub file: Option<String>,
    pub direction: Option<Vec3>,
    pub velocity: Option<Vec3>,
    /// The low and the high corner of each box that is given by its corners.
    pub boxes: Vec<[(Key, Vec3); 2]>,
}

impl Placement {
    pub fn of(object: &mut dyn Describe) -> Self {
        let form = fields::kinds(object).map_or("", |kinds| kinds.chosen);
        let (mut it, mut low, mut has_parent) = (Self { form, ..Self::default() }, None, false);
        fields::each(object, |key, field| match (key.role(), field) {
            _ if !key.is_shown => {}
            (Role::Position, Field::Vector(at)) => it.position = Some(*at),
            (Role::Rotation, Field::Vector(degrees)) => {
                let [x, y, z] = degrees.to_array().map(f32::to_radians);
                it.rotation = Some(Quat::from_euler(EulerRot::ZYX, z, y, x));
            }
            (role @ (Role::Tilt | Role::Turn), Field::Number(degrees)) => {
                let axis = if role == Role::Tilt { Vec3::X } else { Vec3::Z };
                let turn = Quat::from_axis_angle(axis, degrees.to_radians());
                it.rotation = Some(turn * it.rotation.unwrap_or_default());
            }
            (Role::Size, Field::Vector(sides)) => it.sides = Some(*sides),
            (Role::Length, Field::Number(length)) => it.length = Some(*length),
            (Role::Opening, Field::Number(degrees)) => it.opening = Some(*degrees),
            (Role::Text, Field::Text(text)) => it.text = Some(text.clone()),
            (Role::Radius, Field::Number(radius)) => it.radius = Some(*radius),
            (Role::InnerRadius, Field::Number(radius)) => it.inner_radius = Some(*radius),
            (Role::Height, Field::Number(height)) => it.height = Some(*height),
            (Role::Scale, Field::Number(scale)) => it.scale = Some(*scale),
            (Role::Profile, Field::Points(points)) => it.profile.clone_from(points),
            (Role::File, Field::Text(file)) if key.name == "file" => it.file = Some(file.clone()),
            (Role::Parent, Field::Text(parent)) => has_parent = !parent.trim().is_empty(),
            (Role::Direction, Field::Vector(way)) => it.direction = Some(*way),
            (Role::Velocity, Field::Vector(velocity)) => it.velocity = Some(*velocity),
            (Role::Low, Field::Vector(corner)) => low = Some((key, *corner)),
            (Role::High, Field::Vector(high)) => {
                let low = low.take().filter(|(_, low)| low.cmplt(*high).all());
                it.boxes.extend(low.map(|low| [low, (key, *high)]));
            }
            _ => {}
        });
        // A child is wherever its parent is.
        it.position.take_if(|_| has_parent);
        it
    }

    /// The words or the file that give it its shape.
    pub fn contents(&self) -> Option<&str> {
        self.text.as_deref().or(self.file.as_deref())
    }

    /// From its own axes to the world's. With no rotation, its z is the way that it points.
    pub fn orientation(&self) -> Quat {
        let pointing = || Some(Quat::from_rotation_arc(Vec3::Z, self.direction?.try_normalize()?));
        self.rotation.or_else(pointing).unwrap_or_default()
    }
}

/// Moves an object, and all of its parts.
pub fn translate(object: &mut dyn Describe, by: Vec3) {
    let has_position = Placement::of(object).position.is_some();
    fields::each(object, |key, field| match (key.role(), field) {
        (Role::Position, _) if !has_position => {}
        (Role::Position | Role::Low | Role::High, Field::Vector(at)) => *at = tidy_sum(*at, by),
        (_, Field::List(list, _)) => (0..list.count()).for_each(|it| translate(list.item(it), by)),
        _ => {}
    });
}

/// Turns an object about its position. One with no rotation turns its direction and its velocity.
pub fn turn(object: &mut dyn Describe, by: Quat) {
    let rotation = Placement::of(object).rotation.map(|rotation| by * rotation);
    let degrees = |radians: f32| (10.0 * radians.to_degrees()).round() / 10.0 + 0.0;
    fields::each(object, |key, field| match (key.role(), field, rotation) {
        (Role::Rotation, Field::Vector(angles), Some(rotation)) => {
            let (z, y, x) = rotation.to_euler(EulerRot::ZYX);
            *angles = Vec3::new(x, y, z).map(degrees);
        }
        (role @ (Role::Tilt | Role::Turn), Field::Number(angle), Some(rotation)) => {
            let (turn, tilt, _) = rotation.to_euler(EulerRot::ZXZ);
            *angle = degrees(if role == Role::Tilt { tilt } else { turn });
        }
        (Role::Direction | Role::Velocity, Field::Vector(way), None) => *way = tidy(by * *way),
        _ => {}
    });
}

/// A number as a person would write it: rounded at the third figure of `size`.
pub fn rounded(value: f32, size: f32) -> f32 {
    let unit = 10f64.powf(f64::from(size.abs()).log10().floor() - 2.0);
    if unit.is_normal() { ((f64::from(value) / unit).round() * unit) as f32 + 0.0 } else { value }
}

/// A vector rounded at the third figure of its largest part.
pub fn tidy(vector: Vec3) -> Vec3 {
    vector.map(|part| rounded(part, vector.abs().max_element()))
}

/// A sum of the numbers as they are written, so that 0.1 and 0.2 make 0.3.
pub fn tidy_sum(a: Vec3, b: Vec3) -> Vec3 {
    let widen = super::schema::widen;
    Vec3::from_array(std::array::from_fn(|axis| (widen(a[axis]) + widen(b[axis])) as f32))
}
