//! Files written by other programs, in the folder that `SPARKFIELD_SAMPLES` names.

use super::*;

fn sample(name: &str) -> Result<Loaded> {
    let folder = std::env::var_os("SPARKFIELD_SAMPLES").expect("set SPARKFIELD_SAMPLES");
    read(&Path::new(&folder).join(name), &ReadOptions::default())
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
