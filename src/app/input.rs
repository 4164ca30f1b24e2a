//! What the user's gestures do to the camera and the particles.

use crate::physics::Pointer;
use crate::scene::camera::ProjectionKind::{Orthographic, Perspective};
use crate::scene::{Camera, Scene};
use crate::ui::{Move, Tool, ToolInput};

pub fn move_camera(camera: &mut Camera, change: Move, home: Camera) {
    match change {
        Move::Orbit(by) => camera.orbit(by.x, by.y),
        Move::Pan(by) => camera.pan(by),
        Move::Zoom(factor) => camera.zoom(factor),
        Move::Face(angles) => (camera.yaw, camera.pitch) = angles.into(),
        Move::Centre(target) => camera.target = target,
        Move::ToggleProjection if camera.is_orthographic() => camera.projection = Perspective,
        Move::ToggleProjection => camera.projection = Orthographic,
        Move::Home => *camera = Camera { projection: camera.projection, ..home },
    }
}

/// The force of a tool, scaled so that it feels alike in any scene's units.
pub fn pointer(input: ToolInput, scene: &Scene) -> Pointer {
    let camera = &scene.camera;
    let radius = input.reach * camera.distance / camera.focal_length();
    // The force's well is 1.5 × pull × radius deep, so falling into it gives the top speed.
    let strength = (scene.widest().look.top_speed.powi(2) / (3.0 * radius)).min(1e18);
    let (pull, swirl) = match input.tool {
        Tool::Orbit => (0.0, 0.0),
        Tool::Attract => (1.5 * strength, 0.0),
        Tool::Repel => (-1.5 * strength, 0.0),
        // Without some pull, what is stirred flies out of reach at once.
        Tool::Stir => (0.7 * strength, strength),
    };
    let axis = camera.ray(input.at);
    let position = camera.ray_origin(input.at) + axis * camera.distance;
    Pointer { position: position.into(), radius, axis: axis.into(), pull, swirl }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::{Vec2, Vec3};

    #[test]
    fn the_force_is_centred_under_the_cursor() {
        for projection in ["perspective", "orthographic"] {
            check(
                crate::catalog::blank().with(&[format!("camera.projection={projection}")]).unwrap(),
            );
        }
    }

    fn check(scene: Scene) {
        let at = Vec2::new(0.8, -0.3);
        let force = |tool| pointer(ToolInput { tool, at, reach: 0.2 }, &scene);
        let Pointer { position, axis, .. } = force(Tool::Attract);
        for along in [-1.0, 0.0, 5.0] {
            let point = Vec3::from(position) + Vec3::from(axis) * along;
            let seen = scene.camera.clip_from_world(1.0).project_point3(point);
            assert!(seen.truncate().distance(at) < 1e-5, "{seen}");
        }
        assert!(force(Tool::Attract).pull > 0.0 && force(Tool::Repel).pull < 0.0);
        assert!(force(Tool::Stir).swirl > 0.0 && !force(Tool::Orbit).is_active());
    }
}
