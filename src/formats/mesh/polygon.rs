//! Cuts a face into triangles.

use anyhow::{Result, ensure};
use glam::{DVec3, Vec3};

/// The most corners of a face that is not convex. The time to cut one grows at least as the square.
const MAX_CONCAVE_CORNERS: usize = 2000;

/// Appends triangles that cover the face and use all of its edges, by ear clipping.
pub fn triangulate(face: &[Vec3], triangles: &mut Vec<[Vec3; 3]>) -> Result<()> {
    let from_first = |corner: &Vec3| corner.as_dvec3() - face[0].as_dvec3();
    let fan = face.windows(2).map(|edge| from_first(&edge[0]).cross(from_first(&edge[1])));
    let normal: DVec3 = fan.sum();
    // Positive if the path through three points turns the way that the face does.
    let turn = |[a, b, c]: [Vec3; 3]| (b - a).as_dvec3().cross((c - b).as_dvec3()).dot(normal);
    let around = |ring: &[Vec3], at: usize| [0, 1, 2].map(|i| ring[(at + i) % ring.len()]);

    let mut ring = face.to_vec();
    if (0..ring.len()).any(|at| turn(around(&ring, at)) < 0.0) {
        ensure!(
            ring.len() <= MAX_CONCAVE_CORNERS,
            "a concave face has {} corners, and the limit is {MAX_CONCAVE_CORNERS}; \
             export it with triangulated faces",
            ring.len()
        );
        let mut start = 0;
        while ring.len() > 3 {
            let is_ear = |&at: &usize| {
                let ear @ [a, b, c] = around(&ring, at);
                let covers = |&point: &Vec3| {
                    !ear.contains(&point)
                        && [[a, b, point], [b, c, point], [c, a, point]]
                            .into_iter()
                            .all(|it| turn(it) >= 0.0)
                };
                turn(ear) > 0.0 && !ring.iter().any(covers)
            };
            // A face that crosses itself may have no ear.
            let Some(at) = (start..start + ring.len()).find(is_ear) else { break };
            triangles.push(around(&ring, at));
            start = (at + 1) % ring.len();
            ring.remove(start);
        }
    }
    triangles.extend(ring.windows(2).skip(1).map(|edge| [ring[0], edge[0], edge[1]]));
    Ok(())
}
