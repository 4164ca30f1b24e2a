//! Water in a tank.

use crate::physics::grid::material::SpeedLimit;
use crate::physics::tank::Tank;
use crate::scene::schema::{Describe, Visitor, key};
use crate::scene::{Layer, Settings, StartRegion};

/// The most spacings that sound may travel in a step.
const COURANT: f32 = 1.0;
/// The viscosity that calms the particles' own noise, over sound speed times spacing.
const CALMING: f32 = 0.007;

#[derive(Clone, Debug, PartialEq)]
pub struct Fluid {
    pub tank: Tank,
    pub sound_speed: f32,
    pub viscosity: f32,
    pub wall_drag: f32,
    pub density: f32,
    pub speed_limit: SpeedLimit,
}

impl Default for Fluid {
    fn default() -> Self {
        Self {
            tank: Tank::new([[0.0, 0.0, 0.0], [5.0, 1.5, 3.0]], [[0.0, 0.0, 0.0], [1.0, 1.5, 2.0]]),
            sound_speed: 55.0,
            viscosity: 1e-6,
            wall_drag: 0.15,
            density: 1000.0,
            speed_limit: SpeedLimit::Sound,
        }
    }
}

impl Fluid {
    /// The side of the cube of water that a particle stands for.
    pub fn spacing(&self, count: usize) -> f32 {
        if self.tank.radius > 0.0 {
            2.0 * self.tank.radius
        } else {
            self.tank.spacing(count) as f32
        }
    }

    /// The scene's viscosity and the method's own.
    pub fn whole_viscosity(&self, count: usize) -> f32 {
        self.viscosity + CALMING * self.sound_speed * self.spacing(count)
    }
}

impl Describe for Fluid {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let sound =
            "Sets stiffness and time step; at ten times the flow's speed, compression is 1%";
        v.number(key("sound_speed", "m/s", sound), &mut self.sound_speed, 0.01..=1e5);
        let viscosity = key(
            "viscosity",
            "m²/s",
            "The kinematic viscosity: 0.000001 is water, and 0.3 flows like syrup",
        );
        v.number(viscosity, &mut self.viscosity, 0.0..=1e3);
        let drag =
            key("wall_drag", "", "The walls' coefficient of quadratic drag; at 0 water slips");
        v.number(drag, &mut self.wall_drag, 0.0..=10.0);
        let density = key(
            "density",
            "kg/m³",
            "The density at rest. It scales the pressures but does not change the motion",
        );
        v.number(density, &mut self.density, 1e-6..=1e9);
        self.speed_limit.describe(v);
        self.tank.describe(v);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        self.tank.conflict()
    }
}

impl Settings for Fluid {
    fn longest_step(&self, count: usize) -> f32 {
        let spacing = self.spacing(count);
        spacing / (self.sound_speed / COURANT + 10.0 * self.whole_viscosity(count) / spacing)
    }

    fn radius(&self, count: usize) -> Option<f32> {
        Some(0.5 * self.spacing(count))
    }

    fn tank(&self) -> Option<[glam::Vec3; 2]> {
        Some([self.tank.low, self.tank.high])
    }

    fn start_region(&mut self) -> Option<&mut dyn StartRegion> {
        Some(&mut self.tank)
    }

    fn feels_surroundings(&self) -> bool {
        true
    }

    fn defaults_of_version_1(&self) -> &'static [(&'static str, &'static str)] {
        &[SpeedLimit::OF_VERSION_1]
    }

    fn bytes_per_particle(&self) -> u64 {
        160
    }

    fn conflict_with(&self, layer: &Layer) -> Option<(&'static str, String)> {
        self.tank.conflict_with(layer)
    }
}
