//! Lays out triangles for `cross_mesh` in `kernels/styles/surface/solids.cl`.
//!
//! The layout is a hierarchy of boxes in depth-first order, in units of four words. A box takes
//! two: its low corner, with the units from it to the next box that is not inside it, and its high
//! corner, with the count of the triangles that follow it. A triangle takes six: a corner, with the
//! curvature; the two edges from that corner; and three normals.

use crate::render::solids::Triangles;
use glam::Vec3;

/// The most triangles in a box that has no boxes inside it.
const LEAF: usize = 4;

pub type Unit = [u32; 4];
/// Each corner's position and normal.
type Triangle = [(Vec3, Vec3); 3];

pub fn hierarchy(triangles: &Triangles) -> Vec<Unit> {
    let (mut triangles, mut units) = (Vec::from_iter(triangles.corners()), Vec::new());
    add_box(&mut triangles, &mut units);
    units
}

fn unit(vector: Vec3, last: u32) -> Unit {
    [vector.x.to_bits(), vector.y.to_bits(), vector.z.to_bits(), last]
}

fn bounds(triangles: &[Triangle]) -> (Vec3, Vec3) {
    let points = triangles.as_flattened().iter().map(|corner| corner.0);
    points.fold((Vec3::MAX, Vec3::MIN), |(low, high), point| (low.min(point), high.max(point)))
}

fn add_box(triangles: &mut [Triangle], units: &mut Vec<Unit>) {
    let ((low, high), first) = (bounds(triangles), units.len());
    // A flat box would lose rays to rounding.
    let margin = 1e-5 * low.abs().max(high.abs()).max_element();
    let own = if triangles.len() <= LEAF { triangles.len() } else { 0 };
    units.extend([unit(low - margin, 0), unit(high + margin, own as u32)]);
    if triangles.len() <= LEAF {
        units.extend(triangles.iter().flat_map(triangle_units));
    } else {
        // It splits at the median of the axis that leaves the least area of boxes.
        let mut area_along = |axis| {
            let areas = halve(triangles, axis).map(|half| {
                let (low, high) = bounds(half);
                (high - low).dot(glam::Vec3Swizzles::yzx(high - low))
            });
            areas[0] + areas[1]
        };
        let axis = Vec3::from_array([0, 1, 2].map(&mut area_along)).min_position();
        halve(triangles, axis).into_iter().for_each(|half| add_box(half, units));
    }
    units[first][3] = (units.len() - first) as u32;
}

fn halve(triangles: &mut [Triangle], axis: usize) -> [&mut [Triangle]; 2] {
    let place = |[a, b, c]: &Triangle| a.0[axis] + b.0[axis] + c.0[axis];
    let half = triangles.len() / 2;
    triangles.select_nth_unstable_by(half, |a, b| place(a).total_cmp(&place(b)));
    triangles.split_at_mut(half).into()
}

fn triangle_units(&[a, b, c]: &Triangle) -> [Unit; 6] {
    let bend = |from: (Vec3, Vec3), to: (Vec3, Vec3)| {
        from.1.distance(to.1) / from.0.distance(to.0).max(1e-20)
    };
    let curvature = bend(a, b).max(bend(b, c)).max(bend(c, a));
    let mut units = [a.0, b.0 - a.0, c.0 - a.0, a.1, b.1, c.1].map(|vector| unit(vector, 0));
    units[0][3] = curvature.to_bits();
    units
}
