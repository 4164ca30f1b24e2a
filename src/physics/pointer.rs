//! The pointer's force, and the CPU reference for `kernels/physics/pointer.cl`.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// The mouse pointer's force, which acts around the line of sight through the cursor.
/// `kernels/physics/pointer.cl` has the same layout. The default exerts no force.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Pointer {
    /// A point of the line.
    pub position: [f32; 3],
    /// The reach: the force peaks at a little over half this distance from the line.
    pub radius: f32,
    /// The line's direction, as a unit vector.
    pub axis: [f32; 3],
    /// Acceleration towards the line; below 0 it repels.
    pub pull: f32,
    /// Acceleration around the line.
    pub swirl: f32,
}

impl Pointer {
    pub fn is_active(&self) -> bool {
        self.pull != 0.0 || self.swirl != 0.0
    }
}

/// The pointer's acceleration at a point.
#[inline]
pub fn force(pointer: &Pointer, position: Vec3) -> Vec3 {
    if !pointer.is_active() {
        return Vec3::ZERO;
    }
    let axis = Vec3::from(pointer.axis);
    let offset = (Vec3::from(pointer.position) - position) / pointer.radius;
    let inward = offset - axis * offset.dot(axis);
    let falloff = 1.0 / (1.0 + inward.length_squared());
    (inward * pointer.pull + inward.cross(axis) * pointer.swirl) * (3.0 * falloff * falloff)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn a_pointer_has_the_kernels_layout() {
        let layouts = [layout!(Pointer = "Pointer" {
            position: "x y z", radius, axis: "axis_x axis_y axis_z", pull, swirl,
        })];
        let files = sources!("physics/pointer");
        check(&files, &[], &layouts).unwrap();
    }
}
