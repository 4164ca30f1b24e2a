use hdf5_pure::{AttrValue, FileBuilder};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::formats::tests::{assert_noted, assert_refused, attributes, load, load_with};

/// Gas with masses of its own and a halo whose mass is in the table, moving at `speed` along a
/// line. `header` adds attributes, or replaces them.
fn snapshot(counts: [usize; 2], speed: f64, header: &[(&str, &[f64])]) -> Vec<u8> {
    let mut file = FileBuilder::new();
    let mut group = file.create_group("Header");
    let own = [
        ("NumPart_ThisFile", &counts.map(|it| it as f64)[..]),
        ("MassTable", &[0.0, 0.5]),
        ("Time", &[2.0]),
    ];
    let is_kept = |name: &&(&str, _)| header.iter().all(|it| it.0 != name.0);
    for (name, values) in own.iter().filter(is_kept).chain(header) {
        group.set_attr(name, AttrValue::F64Array(values.to_vec()));
    }
    file.add_group(group.finish());
    for (number, count) in counts.into_iter().enumerate().filter(|it| it.1 > 0) {
        let mut group = file.create_group(&format!("PartType{number}"));
        let rows = || 0..count;
        let positions = Vec::from_iter(rows().flat_map(|row| [row as f64, number as f64, 0.0]));
        let velocities =
            Vec::from_iter(rows().flat_map(|row| [0.0, 0.0, [speed, -speed][row % 2]]));
        let shape = [count as u64, 3];
        group
            .create_dataset("Coordinates")
            .with_f64_data(&positions)
            .with_shape(&shape)
            .with_chunks(&[2, 3]);
        group.create_dataset("Velocities").with_f64_data(&velocities).with_shape(&shape);
        group
            .create_dataset("ParticleIDs")
            .with_u64_data(&Vec::from_iter(rows().map(|row| u64::MAX - row as u64)));
        if number == 0 {
            group.create_dataset("Masses").with_f32_data(&vec![0.25; count]);
            group.create_dataset("Level").with_i32_data(&vec![3; count]);
            group.create_dataset("Table").with_f32_data(&vec![0.0; count + 1]);
        }
        file.add_group(group.finish());
    }
    file.finish().unwrap()
}

pub fn small_file() -> Vec<u8> {
    snapshot([2, 3], 1.0, &[])
}

#[test]
fn any_counts_give_their_types_masses_and_ids() {
    let config = Config {
        cases: 12,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(
        &[proptest::sample::select(&[0, 2, 7][..]), proptest::sample::select(&[2, 5, 9][..])],
        |[gas, halo]| {
            let particles = load(snapshot([gas, halo], 1.0, &[])).unwrap().particles;
            prop_assert_eq!(&particles.mass, &[vec![0.25; gas], vec![0.5; halo]].concat());
            prop_assert_eq!(particles.position[gas + halo - 1], [halo as f32 - 1.0, 1.0, 0.0]);
            let id = particles.attribute("ParticleIDs").unwrap().values.text(gas + 1);
            prop_assert_eq!(id, Some((u64::MAX - 1).to_string()));
            Ok(())
        },
    );
    outcome.unwrap();
}

#[test]
fn what_one_type_lacks_is_missing() {
    let loaded = load(small_file()).unwrap();
    assert!(attributes(&loaded).starts_with("type: U8([0, 0, 1, 1, 1])"));
    assert!(attributes(&loaded).contains("Level: F64([3.0, 3.0, NaN, NaN, NaN])"));
    assert_noted(&loaded, "left out \"PartType0/Table\"");
    assert_noted(
        &load(snapshot([2, 2], 1.0, &[("MassTable", &[0.0; 2])])).unwrap(),
        "type 1 has no masses",
    );
}

#[test]
fn g_comes_from_the_file_or_its_units_or_its_speeds() {
    let g = |speed, header: &[(&str, &[f64])]| {
        load(snapshot([0, 20], speed, header)).unwrap().gravity.g
    };
    let is_gadgets = |g: Option<f32>| g.is_some_and(|g| (g / 43_007.1 - 1.0).abs() < 1e-3);
    let units = [
        ("UnitLength_in_cm", &[3.085_678e21][..]),
        ("UnitMass_in_g", &[1.989e43]),
        ("UnitVelocity_in_cm_per_s", &[1e5]),
    ];
    assert!(is_gadgets(g(1.0, &units)));
    assert_eq!(g(1.0, &[&units[..], &[("GravityConstantInternal", &[2.0])]].concat()), Some(2.0));
    assert_eq!(g(1.0, &[]), None);
    assert!(is_gadgets(g(200.0, &[])));
}

#[test]
fn a_cosmological_softening_keeps_to_its_physical_limit() {
    let header = [
        ("Time", &[0.5][..]),
        ("ComovingIntegrationOn", &[1.0]),
        ("SofteningGas", &[9.0]),
        ("SofteningHalo", &[4.0]),
        ("SofteningHaloMaxPhys", &[1.0]),
    ];
    let loaded = load(snapshot([2, 3], 1.0, &header)).unwrap();
    assert_eq!(loaded.gravity.softening, Some(2.0));
    assert_noted(&loaded, "cosmological");
    assert_noted(&loaded, "that of the commonest, type 1");
}

#[test]
fn a_snapshot_that_is_not_whole_is_refused() {
    let with = |name, values: &[f64]| snapshot([2, 3], 1.0, &[(name, values)]);
    assert_refused(with("NumFilesPerSnapshot", &[8.0]), "one of the 8 files");
    assert_refused(with("NumPart_ThisFile", &[2.0, 2e9]), "but PartType1 has 3");
    assert_refused(with("NumPart_ThisFile", &[2.0, 3.0, 1.0]), "no PartType2");
    assert_refused(with("MassTable", &[0.0, -1.0]), "a mass of -1");
    assert_refused(FileBuilder::new().finish().unwrap(), "no PartType groups");
    let file = small_file();
    (8..file.len()).step_by(29).for_each(|length| assert_refused(&file[..length], "cut short"));
    let fast = snapshot([0, 2], f64::INFINITY, &[]);
    assert_refused(&fast, "row 0 of \"Velocities\": vz (inf)");
    assert!(
        format!("{:#}", load_with("--skip-invalid", fast).unwrap_err())
            .contains("none that are valid")
    );
}
