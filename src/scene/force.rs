//! Forces that belong to the scene, and act on the particles of any layer.

use super::schema::{ANY, Code, Describe, NOT_NEGATIVE, POSITIVE, Visitor, choices, key};
use glam::Vec3;

/// The most forces in a scene.
pub const MAX_FORCES: usize = 16;

choices! {
    /// `kernels/physics/forces.cl` has the equations.
    Kind {
        /// Drag towards the air's velocity.
        Wind = "wind",
        /// A point that pulls, swirls about an axis, or both.
        Attractor = "attractor",
        /// Eddies.
        Curl = "curl",
        /// The scene's own OpenCL C.
        Code = "code",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Force {
    pub kind: Kind,
    pub velocity: Vec3,
    pub drag: f32,
    pub position: Vec3,
    pub radius: f32,
    pub pull: f32,
    pub vortex: f32,
    pub axis: Vec3,
    pub strength: f32,
    pub size: f32,
    pub change: f32,
    pub code: Code,
    /// The layers that it acts on. Empty means all.
    pub layers: Vec<String>,
}

impl Default for Force {
    fn default() -> Self {
        Self {
            kind: Kind::Wind,
            velocity: Vec3::X,
            drag: 1.0,
            position: Vec3::ZERO,
            radius: 0.5,
            pull: 10.0,
            vortex: 0.0,
            axis: Vec3::Z,
            strength: 5.0,
            size: 1.0,
            change: 0.3,
            code: Code::default(),
            layers: Vec::new(),
        }
    }
}

impl Describe for Force {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.pick(key("kind", "", "The kind of force"), &mut self.kind);
        let kind = self.kind;
        let vectors = [
            (Kind::Wind, key("velocity", "m/s", "A wind's velocity"), &mut self.velocity),
            (Kind::Attractor, key("position", "m", "An attractor's centre"), &mut self.position),
            (Kind::Attractor, key("axis", "", "An attractor's axis of swirl"), &mut self.axis),
        ];
        for (owner, key, value) in vectors {
            if v.applies(key, kind == owner) {
                v.vector(key, value, ANY);
            }
        }
        let drag = key("drag", "1/s", "A wind's drag: how quickly particles take on its velocity");
        let radius = key(
            "radius",
            "m",
            "The radius of an attractor's core, within which its pull eases off",
        )
        .labelled("Core radius");
        let pull = key("pull", "m/s²", "An attractor's pull; below 0 it repels");
        let vortex = key("vortex", "m/s²", "An attractor's push around its axis").labelled("Swirl");
        let strength = key("strength", "m/s²", "A curl force's typical acceleration");
        let size =
            key("size", "m", "The size of a curl force's largest eddies").labelled("Eddy size");
        let change =
            key("change", "1/s", "A curl force's rate of change").labelled("Rate of change");
        let numbers = [
            (Kind::Wind, drag, &mut self.drag, NOT_NEGATIVE),
            (Kind::Attractor, radius, &mut self.radius, POSITIVE),
            (Kind::Attractor, pull, &mut self.pull, ANY),
            (Kind::Attractor, vortex, &mut self.vortex, ANY),
            (Kind::Curl, strength, &mut self.strength, NOT_NEGATIVE),
            (Kind::Curl, size, &mut self.size, POSITIVE),
            (Kind::Curl, change, &mut self.change, NOT_NEGATIVE),
        ];
        for (owner, key, value, range) in numbers {
            if v.applies(key, kind == owner) {
                v.number(key, value, range);
            }
        }
        let code = "A code force's OpenCL C, which returns an acceleration from the position `p`, the velocity `v` and the time `t`";
        let code = key("code", "", code);
        if v.applies(code, kind == Kind::Code) {
            v.code(code, &mut self.code);
        }
        v.names(
            key("layers", "", "The layers that it moves; all, if empty").labelled("Acts on"),
            &mut self.layers,
        );
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        match self.kind {
            Kind::Attractor if self.axis.try_normalize().is_none() => {
                Some(("axis", "has no direction; try [0, 0, 1]".into()))
            }
            Kind::Code if self.code.text.trim().is_empty() => {
                Some(("code", "is empty; try \"return -4.0f * p;\"".into()))
            }
            _ => None,
        }
    }
}
