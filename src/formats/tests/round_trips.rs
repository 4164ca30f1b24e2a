//! Seeded property tests: what is written reads back, and what is cut short does not.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::particles::{Attribute, Values};

pub const EXTENSIONS: [&str; 7] = ["csv", "tsv", "xyz", "ply", "npy", "tipsy", "vtp"];

pub fn chunks(particles: &Particles, size: usize) -> impl Iterator<Item = Particles> {
    let count = particles.len();
    (0..count).step_by(size).map(move |start| particles.slice(start..count.min(start + size)))
}

/// The bytes of a file written `chunk` particles at a time.
pub fn save(loaded: &Loaded, extension: &str, chunk: usize) -> Vec<u8> {
    let Loaded { ref particles, origin, time, gravity, .. } = *loaded;
    let folder = tempfile::tempdir().unwrap();
    let (path, count) = (folder.path().join("a").with_extension(extension), particles.len());
    if extension == "spark" {
        let layers =
            vec![checkpoint::LayerHeader { count, step: 7, time, origin, filled_volume: None }];
        let header = checkpoint::Header { scene: "dt = 1\n".into(), step: 7, time, layers };
        let mut writer = checkpoint::Writer::create(&path, &header).unwrap();
        chunks(particles, chunk).for_each(|chunk| writer.write(&chunk).unwrap());
        writer.finish().unwrap();
    } else {
        let header = Header { count, origin, time, gravity, columns: Columns::of(particles) };
        let mut writer = Writer::create(&path, &header).unwrap();
        chunks(particles, chunk).for_each(|chunk| writer.write(&chunk).unwrap());
        writer.finish().unwrap();
    }
    std::fs::read(path).unwrap()
}

/// Particles with every column.
pub fn spiral(count: usize) -> Loaded {
    let mut particles = Particles::default();
    for index in 0..count {
        let t = index as f32 + 0.1;
        particles.position.push([t.cos(), t.sin(), t / 7.0]);
        particles.velocity.push([-t.sin(), t.cos(), 1e-7]);
        particles.mass.push(1.0 / t);
        particles.life.push(0.25);
        particles.color.push([index as u8, 255, 3]);
    }
    Loaded { particles, ..Loaded::default() }
}

/// The same, with an attribute of every type.
pub fn labelled(count: usize) -> Loaded {
    let names = ["a, \"b\"\nc", "", "é <&>", "=1+1", "#7"];
    let attributes = [
        ("heat", Values::F32((0..count).map(|n| n as f32 + 0.25).collect())),
        ("GPS time", Values::F64((0..count).map(|n| 1e9 + n as f64 / 3.0).collect())),
        ("class", Values::I64((0..count).map(|n| n as i64 - 1).collect())),
        ("id", Values::U64((0..count).map(|n| u64::MAX - n as u64).collect())),
        ("name", Values::Text((0..count).map(|n| names[n % 5].into()).collect())),
    ];
    let mut loaded = spiral(count);
    loaded.particles.attributes =
        attributes.map(|(name, values)| Attribute { name: name.into(), values }).into();
    loaded
}

fn any_particles() -> impl Strategy<Value = Particles> {
    use proptest::num::f32::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL, ZERO};
    let float = || POSITIVE | NEGATIVE | NORMAL | SUBNORMAL | ZERO;
    let row = ([float(), float(), float()], POSITIVE | NORMAL, [0..=255, 0..=255, 2..=255_u8]);
    (vec(row, 1..12), any::<[bool; 3]>()).prop_map(|(rows, [has_mass, has_life, has_color])| {
        let mut particles = Particles::default();
        // In opposite pairs, so that the origin stays at zero.
        for ((vector, mass, color), sign) in rows.iter().flat_map(|&row| [(row, 1.0), (row, -1.0)])
        {
            particles.position.push(vector.map(|value| sign * value));
            particles.velocity.push([vector[2], vector[0], vector[1]]);
            particles.mass.extend(has_mass.then_some(mass));
            particles.life.extend(has_life.then_some(vector[1]));
            particles.color.extend(has_color.then_some(color));
        }
        particles.append(&particles.clone());
        particles
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn floats_survive_exactly(particles in any_particles(), chunk in 1..9_usize) {
        let original = Loaded { particles, ..Loaded::default() };
        for extension in EXTENSIONS {
            let mut expected = original.clone();
            if extension == "tipsy" {
                (expected.particles.life, expected.particles.color) = (vec![], vec![]);
            }
            // Compared as text, which tells -0 from 0.
            let got = load(save(&original, extension, chunk)).unwrap();
            prop_assert_eq!(format!("{got:?}"), format!("{expected:?}"), "{}", extension);
        }
    }

    #[test]
    fn no_file_depends_on_the_chunks(mut particles in any_particles(), kept in 0..6_usize, chunk in 1..9_usize) {
        particles.attributes = labelled(particles.len()).particles.attributes[..kept].to_vec();
        let original = Loaded { particles, origin: [1e6, -2.0, 0.0], time: 0.1, ..Loaded::default() };
        for extension in EXTENSIONS.into_iter().chain(["spark"]) {
            prop_assert_eq!(save(&original, extension, chunk), save(&original, extension, 1000));
        }
    }
}

#[test]
fn attributes_survive_or_get_a_note() {
    let original = labelled(5);
    let all = attributes(&original);
    let table = all.replace("F32", "F64");
    let spaced = table.replace("GPS time", "GPS_time").replace("\\n", " ");
    let ply = all[..all.find(", name").unwrap()].replace("GPS time", "GPS_time");
    for (extension, expected, words) in [
        ("csv", &*table, &[][..]),
        ("tsv", &table, &[]),
        ("xyz", &spaced, &["\"GPS_time\""]),
        ("ply", &ply, &["\"GPS_time\"", "id_low32 and id_high32", "no place for \"name\""]),
        ("vtp", &all, &[]),
        ("npy", &all, &[]),
        ("tipsy", "", &["no place for \"heat, GPS time, class, id, name\""]),
    ] {
        let bytes = save(&original, extension, 2);
        let notes = Format::of(&Path::new("a").with_extension(extension))
            .unwrap()
            .notes(&original.particles);
        assert_eq!(attributes(&load(bytes).unwrap()), expected, "{extension}");
        let noted = notes.iter().zip(words).all(|(note, words)| note.contains(words));
        assert!(noted && notes.len() == words.len(), "{extension}: {notes:?}");
    }
}

#[test]
fn small_integers_and_gravitys_values_survive() {
    let mut original = spiral(2);
    let attributes =
        [("class", Values::U8(vec![0, 255])), ("intensity", Values::U16(vec![1, 65535]))];
    original.particles.attributes =
        attributes.map(|(name, values)| Attribute { name: name.into(), values }).into();
    original.notes.push("kept \"class, intensity\" as attributes".into());
    assert_eq!(load(save(&original, "npy", 1)).unwrap(), original);
    original.gravity = GravityValues { g: Some(43_007.1), softening: Some(0.0), dt: Some(1e-3) };
    for extension in ["ply", "vtp"] {
        assert_eq!(load(save(&original, extension, 1)).unwrap(), original, "{extension}");
    }
}

#[test]
fn names_and_text_cannot_pass_for_anything_else() {
    let mut loaded = load("x,y,a,b,c,d,e\n1,2,=1+1,-2,,'@a,\n").unwrap();
    let names = ["X", "m", "=<a>", "Points:0", "color"];
    loaded.particles.attributes.iter_mut().zip(names).for_each(|(it, name)| it.name = name.into());
    loaded.particles.attributes[4].values = Values::F64(vec![f64::NAN]);
    assert_eq!(
        String::from_utf8(save(&loaded, "csv", 1)).unwrap(),
        "x,y,z,vx,vy,vz,attribute_X,attribute_m,'=<a>,Points:0,color\n1.0,2.0,0.0,0.0,0.0,0.0,'=1+1,-2,\"\",'@a,\n"
    );
    let vtk = String::from_utf8_lossy(&save(&loaded, "vtp", 1)).into_owned();
    assert!(vtk.contains(r#"Name="=&#60;a&#62;""#) && vtk.contains(r#"Name="attribute_color""#));
}

#[test]
fn files_of_many_blocks_keep_their_order() {
    let original = spiral(30_011);
    for extension in ["csv", "ply"] {
        assert!(load(save(&original, extension, 10_000)).unwrap() == original, "{extension}");
    }
    let mut csv = save(&original, "csv", 10_000);
    csv.extend(b"1,2,nan,0,0,0,1,1,0,0,0\n");
    assert_refused(csv, "line 30013: z");
}

#[test]
fn binary_files_cut_at_any_byte_are_refused() {
    for extension in ["ply", "npy", "tipsy", "vtp"] {
        let bytes = save(&spiral(3), extension, 3);
        let end = bytes.len() - usize::from(extension == "vtp");
        (0..end).for_each(|length| assert_refused(&bytes[..length], "cannot read"));
    }
}

#[test]
fn a_table_cut_at_any_byte_gives_its_first_rows_or_is_refused() {
    let original = spiral(4);
    let bytes = save(&original, "csv", 4);
    let mut read = Vec::new();
    for loaded in (0..bytes.len()).filter_map(|length| load(&bytes[..length]).ok()) {
        read.push(loaded.particles.len());
        assert_eq!(loaded.particles, original.particles.slice(0..loaded.particles.len()));
    }
    assert_eq!(read, [1, 1, 2, 2, 3, 3, 4], "only cuts next to a line break");
}

#[test]
fn survey_coordinates_keep_their_millimetres() {
    let mut csv = String::from("x,y,z,vx,vy,vz\n");
    for step in 0..50 {
        let [x, y] =
            [637_012.0, 4_849_028.0].map(|base| base + f64::from(step * 1010 + 1) / 1000.0);
        csv += &format!("{x:.3},{y:.3},1.5,0.0,0.0,0.0\n");
    }
    let loaded = load(&csv).unwrap();
    assert_eq!(loaded.origin, [637_037.0, 4_849_054.0, 0.0]);
    assert_eq!(loaded.particles.position[0], [-24.999, -25.999, 1.5]);
    assert_eq!(String::from_utf8(save(&loaded, "csv", 7)).unwrap(), csv);
    for extension in ["ply", "npy", "vtp"] {
        assert_eq!(load(save(&loaded, extension, 7)).unwrap(), loaded, "{extension}");
    }
}

#[test]
fn a_misleading_start_does_not_fix_the_origin_or_the_colours() {
    let mut loaded = spiral(20_000);
    for index in 0..5000 {
        loaded.particles.position[index] = [1e6 + index as f32, 0.0, 0.0];
    }
    assert!(load(save(&loaded, "ply", 20_000)).unwrap() == loaded);

    let dark_start = format!("x,y,r,g,b\n{}0,0,0,0,255\n", "0,0,0,1,0\n".repeat(110_000));
    assert_eq!(load(dark_start).unwrap().particles.color[0], [0, 1, 0]);
}
