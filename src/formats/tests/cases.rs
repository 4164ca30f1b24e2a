//! Files like those in public bug reports, each with its right reading.

use super::*;

pub fn bytes(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/product/fixtures/cases");
    std::fs::read(folder.join(name)).unwrap()
}

fn case(name: &str) -> Loaded {
    load(bytes(name)).unwrap_or_else(|error| panic!("{name}: {error:#}"))
}

#[test]
fn each_has_its_count_and_first_position() {
    for (name, count, first) in [
        ("ext_masses_momenta.xyz", 6, [2.56, 4.75, 0.72]),
        ("ext_forces.xyz", 6, [2.56, 4.75, 0.72]),
        ("tetrahedron.obj", 4, [0.0; 3]),
        ("tipsy_28.bin", 12, [1.0, 1.5, -0.25]),
        ("pynbody_double.std", 12, [0.0, 1.0, 2.0]),
        ("lammps_scaled.dump", 6, [5.24, 14.0, -2.12]),
        ("pts_xyzi.pts", 6, [0.512, 0.95, 0.144]),
        ("pts_two_scans.pts", 6, [0.512, 0.95, 0.144]),
        ("yt_names.csv", 2, [1.0, 2.0, 3.0]),
        ("mixed_units.csv", 2, [1.0, 2.0, 0.3]),
        ("far.csv", 3, [0.0, 0.0, -2e20]),
    ] {
        let particles = case(name).particles;
        assert_eq!((particles.len(), particles.position[0]), (count, first), "{name}");
    }
}

#[test]
fn declared_columns_are_obeyed() {
    let particles = case("ext_masses_momenta.xyz").particles;
    assert_eq!((particles.mass[0], particles.velocity[0]), (63.5, [0.01, 0.02, -0.03]));
    let forces = case("ext_forces.xyz");
    assert!(forces.particles.velocity.is_empty());
    assert!(attributes(&forces).contains("forces_x: F64([-0.78190846, "));
    let yt = case("yt_names.csv").particles;
    assert_eq!((yt.mass[0], yt.velocity[0]), (7.0, [4.0, 5.0, 6.0]));
    let scans = case("pts_two_scans.pts");
    assert_eq!(scans.particles.color[5], [120, 80, 40]);
    assert!(attributes(&scans).starts_with("intensity: I64([-300, "));
    assert_refused(&bytes("pts_two_scans.pts")[..168], "cut short");
}

#[test]
fn one_stray_value_does_not_spoil_the_rest() {
    let survey = case("utm_with_zero.csv");
    let y = |row: usize| survey.origin[1] + f64::from(survey.particles.position[row][1]);
    assert!((y(0) - 5_412_393.178).abs() < 1e-5 && y(6) == 0.0, "{} and {}", y(0), y(6));
    assert_eq!(case("floatcol_over1.ply").particles.color[0], [204, 102, 26]);
    assert_eq!(case("splat_inf.ply").particles.color[0], [235, 56, 20]);
}

#[test]
fn a_magnitude_or_a_logarithm_is_no_mass_and_mixed_units_get_a_note() {
    assert_noted(&case("mixed_units.csv"), "km");
    for name in ["absmag.csv", "logmass.csv"] {
        assert!(case(name).particles.mass.is_empty(), "{name}");
        assert_noted(&case(name), "not used as the mass");
    }
}

#[test]
fn a_refusal_names_the_way_on() {
    assert_refused(bytes("nan_rows.ply"), "--skip-invalid");
    assert_eq!(load_with("--skip-invalid", bytes("nan_rows.ply")).unwrap().particles.len(), 5);
    assert_refused(bytes("no_faces.off"), "an OFF mesh; convert it");
}
