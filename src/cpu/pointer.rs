//! The twin of `kernels/physics/pointer.cl`.

use crate::step::Pointer;
use glam::Vec3;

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
