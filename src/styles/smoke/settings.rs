//! The keys that smoke adds to `[look]`.

use crate::scene::StyleSettings;
use crate::scene::schema::{Describe, Visitor, key};

#[derive(Clone, Debug, PartialEq)]
pub struct Smoke {
    pub thickness: f32,
    pub grid: u64,
    pub ray: u64,
}

impl Default for Smoke {
    fn default() -> Self {
        Self { thickness: 1.0, grid: 0, ray: 0 }
    }
}

impl StyleSettings for Smoke {}

impl Describe for Smoke {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let thickness =
            "How opaque the smoke is: its optical depth if spread evenly through its cube";
        v.number(key("smoke_thickness", "", thickness), &mut self.thickness, 0.0..=100.0);
        let grid = key(
            "smoke_grid",
            "",
            "Cells (voxels) along each side of the smoke's grid; 0 chooses to suit the device",
        );
        v.integer(grid, &mut self.grid, 0..=384);
        let ray = key(
            "smoke_ray",
            "px",
            "The spacing of the rays traced through smoke; 0 chooses to suit `smoke_grid`",
        );
        v.integer(ray, &mut self.ray, 0..=8);
    }
}
