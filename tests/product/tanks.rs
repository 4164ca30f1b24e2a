//! Fluid and grains in a mesh. `src/models/tests/tanks.rs` holds the kernels to the same results.

use crate::harness::Sandbox;
use crate::solids::bin_obj;
use std::fs;

/// A block is hurled at the floor of the bin, which is a quarter of a particle thick and is shaken.
/// It ends in the model's table.
const HURLED: &str = "
    version = 2
    particles = 150
    solids = [{ shape = 'mesh', file = 'bin.obj', scale = 0.001, swing = [0.15, 0, 0], period = 0.4 }]
    [model]
    sound_speed = 15
    tank_low = [-1, -1, -0.5]
    tank_high = [1, 1, 1]
    shapes = [{ position = [0, 0, 0.3], size = [0.8, 0.8, 0.4], velocity = [5, 8, -100] }]";

#[test]
fn a_shaken_mesh_holds_what_is_hurled_into_it_and_the_export_has_its_state() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("bin.obj"), bin_obj()).unwrap();
    for (kind, density) in [("fluid", 1000.0), ("grains", 2650.0)] {
        fs::write(sandbox.path("bin.toml"), format!("{HURLED}\nkind = '{kind}'")).unwrap();
        sandbox.run("simulate bin.toml --until 0.8 --device cpu -o end.csv").ok();
        let [x, y, z, pressures, densities, radii] =
            ["x", "y", "z", "pressure", "density", "radius"]
                .map(|name| crate::water::column(&sandbox, "end.csv", name));
        assert_eq!(z.len(), 150);
        assert!(x.iter().chain(&y).all(|it| it.abs() < 0.475), "{kind} leaked through a side");
        assert!(z.iter().all(|&it| it > 0.025), "{kind} leaked through the floor");
        assert!(pressures.iter().any(|&it| it > 1000.0), "{kind}: {pressures:?}");
        assert!(densities.iter().any(|it| (it / density - 1.0).abs() < 0.05), "{kind}");
        assert!(radii.iter().all(|it| (0.05..0.065).contains(it)), "{kind}: {}", radii[0]);
    }
}
