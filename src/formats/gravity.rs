//! What a particle file says of the gravity among its bodies.

/// The values of a run of gravity, each where it is known.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GravityValues {
    pub g: Option<f32>,
    pub softening: Option<f32>,
    pub dt: Option<f32>,
}

impl GravityValues {
    /// Each value, under the name that it has in a file.
    pub(super) fn named(&mut self) -> [(&'static str, &mut Option<f32>); 3] {
        [("g", &mut self.g), ("softening", &mut self.softening), ("dt", &mut self.dt)]
    }

    /// Takes a value that a file records. One that makes no sense is ignored.
    pub(super) fn record(&mut self, name: &str, value: &str) {
        let is_usable = |&value: &f32| {
            value.is_finite() && (value > 0.0 || value == 0.0 && name == "softening")
        };
        if let Some((_, own)) = self.named().into_iter().find(|own| own.0 == name) {
            *own = value.parse().ok().filter(is_usable);
        }
    }
}
