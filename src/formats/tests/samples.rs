//! Files written by other programs, in the folder that `SPARKFIELD_SAMPLES` names.

use super::*;

fn path(name: &str) -> std::path::PathBuf {
    Path::new(&std::env::var_os("SPARKFIELD_SAMPLES").expect("set SPARKFIELD_SAMPLES")).join(name)
}

fn sample(name: &str) -> Result<Loaded> {
    read(&path(name), &ReadOptions::default())
}

/// `tests/product/files.rs` checks their masses and energies.
#[test]
#[ignore = "needs SPARKFIELD_SAMPLES"]
fn tipsy_samples_have_the_known_families() {
    for (name, dark, count) in
        [("galaxy_20K.bin", 2500, 20_000), ("model3_child_compact.tipsy", 20_000, 22_000)]
    {
        let particles = sample(name).unwrap().particles;
        let first_color = particles.color.iter().take_while(|&&color| color == particles.color[0]);
        assert_eq!((first_color.count(), particles.len()), (dark, count));
    }
}

#[test]
#[ignore = "needs SPARKFIELD_SAMPLES"]
fn scan_and_array_samples_have_the_known_points() {
    let scan = sample("las/simple.las").unwrap();
    assert_eq!(scan, sample("las/simple.laz").unwrap());
    let x = scan.origin[0] + f64::from(scan.particles.position[0][0]);
    assert!(scan.particles.len() == 1065 && (x - 637_012.24).abs() < 1e-4, "{x}");
    let diamond = sample("diamond.npy").unwrap().particles;
    assert_eq!(
        (diamond.len(), diamond.position[0], diamond.color[0]),
        (6, [0.5, 0.0, 0.5], [255, 0, 0])
    );
    assert_eq!(sample("ply/gaussian_splats.ply").unwrap().particles.color.len(), 20);
}

#[test]
#[ignore = "needs SPARKFIELD_SAMPLES"]
fn atom_samples_have_the_known_frames() {
    for (name, counts) in [
        ("trajectory.xyz", &[9, 9][..]),
        ("extended.xyz", &[192, 62, 8]),
        ("nacl.lammpstrj", &[512; 6]),
    ] {
        let frames =
            Frames::open(&path(&format!("atoms/{name}")), &ReadOptions::default()).unwrap();
        let count = |index| frames.read(index).unwrap().particles.len();
        assert_eq!(Vec::from_iter((0..frames.len()).map(count)), counts, "{name}");
    }
}

#[test]
#[ignore = "needs SPARKFIELD_SAMPLES"]
fn ply_samples_have_the_known_points() {
    let ply = |name| sample(&format!("ply/{name}.ply")).map(|loaded| loaded.particles);
    let triangle = [[-1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]];
    assert_eq!(ply("simple_text").unwrap().position, triangle);
    assert_eq!(ply("simple_binary").unwrap().position, triangle);
    assert_eq!(ply("mesh").unwrap().position[2..], [[1.0, 2.0, 0.0], [2.0, 2.0, 2.0]]);
    assert_eq!(ply("sized_dims").unwrap().position, [[1.0, 12346.0, 0.0]]);
    let extra = ply("text_extradim").unwrap();
    assert_eq!(
        (extra.position[0], extra.color[0]),
        ([-2.64944, -13.0955, 0.00640115], [63, 200, 64])
    );
    assert!(format!("{:#}", ply("no_vertex").unwrap_err()).contains("no vertex element"));
}
