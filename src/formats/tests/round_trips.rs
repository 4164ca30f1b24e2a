//! Seeded property tests: what is written reads back, and what is cut short does not.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

pub const EXTENSIONS: [&str; 5] = ["csv", "tsv", "xyz", "ply", "tipsy"];

fn chunks(particles: &Particles, size: usize) -> impl Iterator<Item = Particles> {
    let count = particles.len();
    (0..count).step_by(size).map(move |start| particles.slice(start..count.min(start + size)))
}

/// The bytes of a file written `chunk` particles at a time.
pub fn save(loaded: &Loaded, extension: &str, chunk: usize) -> Vec<u8> {
    let Loaded { ref particles, origin, time, .. } = *loaded;
    let folder = tempfile::tempdir().unwrap();
    let (path, count) = (folder.path().join("a").with_extension(extension), particles.len());
    if extension == "spark" {
        let header = checkpoint::Header { scene: "dt = 1\n".into(), step: 7, time, count, origin };
        let mut writer = checkpoint::Writer::create(&path, &header).unwrap();
        chunks(particles, chunk).for_each(|chunk| writer.write(&chunk).unwrap());
        writer.finish().unwrap();
    } else {
        let header = Header { count, origin, time, columns: Columns::of(particles) };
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
    fn checkpoints_keep_everything(mut particles in any_particles(), extra in 0..3_usize, chunk in 1..9_usize) {
        particles.extra = (0..extra * particles.len()).map(|value| value as f32).collect();
        let original = Loaded { particles, origin: [1e6, -2.0, 0.0], time: 0.1, notes: vec![] };
        let bytes = save(&original, "spark", chunk);
        prop_assert_eq!(&bytes, &save(&original, "spark", 1000));
        prop_assert_eq!(save(&original, "vtp", chunk), save(&original, "vtp", 1000));
        with_file(bytes, |path| {
            let mut reader = checkpoint::Reader::open(path).unwrap();
            let checkpoint::Header { scene, step, time, origin, .. } = &reader.header;
            assert_eq!((&**scene, *step, *time, *origin), ("dt = 1\n", 7, 0.1, original.origin));
            assert_eq!(reader.read(1..3).unwrap(), original.particles.slice(1..3));
            assert_eq!(reader.read(0..reader.header.count).unwrap(), original.particles);
        });
    }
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
    for extension in ["ply", "tipsy"] {
        let bytes = save(&spiral(3), extension, 3);
        (0..bytes.len()).for_each(|length| assert_refused(&bytes[..length], "cannot read"));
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
fn a_checkpoint_cut_or_changed_at_any_byte_is_refused() {
    let bytes = save(&spiral(2), "spark", 2);
    let refusal = |bytes: &[u8]| {
        format!(
            "{:#}",
            with_file(bytes, |path| checkpoint::Reader::open(path).map(drop)).unwrap_err()
        )
    };
    for at in 0..bytes.len() {
        assert!(refusal(&bytes[..at]).contains(&format!("at byte {at}")));
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        assert_eq!(refusal(&changed).contains("install a newer one"), (8..12).contains(&at));
    }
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
    assert_eq!(load(save(&loaded, "ply", 7)).unwrap(), loaded);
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
