//! Particles carried by a field that gives a velocity at every point.

use crate::scene::Settings;
use crate::scene::schema::{ANY, Code, Describe, NOT_NEGATIVE, Visitor, choices, key};
use glam::Vec3;

choices! {
    /// A velocity field; `kernels/models/flow/flow.cl` has the equations.
    Field {
        Lorenz = "lorenz",
        Rossler = "rossler",
        Thomas = "thomas",
        Halvorsen = "halvorsen",
        /// The scene's own OpenCL C.
        Code = "code",
    }
}

impl Field {
    /// The parameters at which the field is known for being chaotic.
    fn usual(self) -> Vec3 {
        match self {
            Self::Lorenz => Vec3::new(10.0, 28.0, 8.0 / 3.0),
            Self::Rossler => Vec3::new(0.2, 0.2, 5.7),
            Self::Thomas => Vec3::new(0.19, 0.0, 0.0),
            Self::Halvorsen => Vec3::new(1.4, 0.0, 0.0),
            Self::Code => Vec3::ONE,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Flow {
    pub field: Field,
    pub parameters: Vec3,
    pub code: Code,
    pub start: Vec3,
    pub spread: f32,
}

impl Default for Flow {
    fn default() -> Self {
        let field = Field::Lorenz;
        Self {
            field,
            parameters: field.usual(),
            code: Code::default(),
            start: Vec3::ONE,
            spread: 1.0,
        }
    }
}

impl Describe for Flow {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let before = self.field;
        v.pick(key("field", "", "The velocity field").restarts(), &mut self.field);
        if self.field != before {
            self.parameters = self.field.usual();
        }
        let parameters = key("parameters", "", "The field's a, b and c; each field has usual ones");
        v.vector(parameters, &mut self.parameters, ANY);
        let code = "For the field `code`: OpenCL C that returns the velocity at `p`, given `a`, `b`, `c` and the time `t`";
        v.code(key("code", "", code), &mut self.code);
        let start = key("start", "m", "The centre of the ball in which particles start");
        v.vector(start.restarts(), &mut self.start, ANY);
        v.number(
            key("spread", "m", "That ball's radius").restarts(),
            &mut self.spread,
            NOT_NEGATIVE,
        );
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        match (self.field == Field::Code, self.code.text.trim().is_empty()) {
            (true, true) => {
                Some(("code", "is empty; try \"return (float3)(-p.y, p.x, 0);\"".into()))
            }
            (false, false) => Some(("code", "is only used with field = \"code\"".into())),
            _ => None,
        }
    }
}

impl Settings for Flow {
    fn bytes_per_particle(&self) -> u64 {
        12
    }
}
