//! Particles carried by a field that gives a velocity at every point.

use crate::scene::Settings;
use crate::scene::role::Role;
use crate::scene::schema::{
    ANY, Choice, Code, Describe, NOT_NEGATIVE, Remembered, Visitor, choices, key,
};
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
    /// The parameters and code of each field that it has had.
    earlier: Remembered<Vec<(Field, Vec3, Code)>>,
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
            earlier: Remembered::default(),
        }
    }
}

impl Describe for Flow {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let before = self.field;
        v.pick(key("field", "", "The velocity field").restarts_and_acts_later(), &mut self.field);
        if self.field != before {
            let earlier = &mut self.earlier.0;
            earlier.retain(|(field, ..)| *field != before);
            earlier.push((before, self.parameters, std::mem::take(&mut self.code)));
            (self.parameters, self.code) = match earlier.iter().find(|it| it.0 == self.field) {
                Some((_, parameters, code)) => (*parameters, code.clone()),
                None => (self.field.usual(), Code::default()),
            };
        }
        let parameters = key(
            "parameters",
            "",
            "The constants a, b and c of the field's equations; each field has typical values",
        );
        v.vector(parameters, &mut self.parameters, ANY);
        let code = "For the field `code`: OpenCL C that returns the velocity at `p`, given `a`, `b`, `c` and the time `t`";
        v.code(key("code", "", code).shown_if(self.field == Field::Code), &mut self.code);
        let start = key("start", "m", "The centre of the ball in which particles start")
            .plays(Role::Position)
            .labelled("Start position");
        v.vector(start.restarts(), &mut self.start, ANY);
        v.number(
            key("spread", "m", "The radius of the ball in which particles start")
                .plays(Role::Radius)
                .labelled("Start radius")
                .restarts(),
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

    fn tied_keys(&self) -> Option<(&'static str, &'static [&'static str])> {
        Some(("field", &["parameters", "code"]))
    }

    fn likely_fault(&self) -> Option<String> {
        let (name, usual) = (self.field.name(), self.field.usual());
        if self.field == Field::Code {
            return Some("check `model.code`".into());
        }
        (!self.parameters.abs_diff_eq(usual, 1e-3))
            .then(|| format!("check `model.parameters`, which for {name} are usually {usual}"))
    }

    fn code(&self) -> Option<&str> {
        (self.field == Field::Code).then_some(&self.code.text)
    }
}
