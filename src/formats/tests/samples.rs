//! Files written by other programs, in the folder that `SPARKFIELD_SAMPLES` names.

use rayon::prelude::*;

use super::*;

fn sample(name: &str) -> Result<Loaded> {
    let folder = std::env::var_os("SPARKFIELD_SAMPLES").expect("set SPARKFIELD_SAMPLES");
    read(&Path::new(&folder).join(name), &ReadOptions::default())
}

/// Mass, kinetic energy, and potential energy with G = 1 and softening 0.1.
fn totals(particles: &Particles) -> [f64; 3] {
    let wide = |vector: [f32; 3]| glam::Vec3::from(vector).as_dvec3();
    let bodies: Vec<_> = particles
        .position
        .iter()
        .zip(&particles.mass)
        .map(|(&p, &m)| (wide(p), f64::from(m)))
        .collect();
    let kinetic = bodies
        .iter()
        .zip(&particles.velocity)
        .map(|((_, m), &v)| 0.5 * m * wide(v).length_squared());
    let potential = bodies.par_iter().enumerate().map(|(index, &(here, mass))| {
        let wells = bodies[..index]
            .iter()
            .map(|&(there, m)| m / (here.distance_squared(there) + 0.01).sqrt());
        -mass * wells.sum::<f64>()
    });
    [bodies.iter().map(|(_, mass)| mass).sum(), kinetic.sum(), potential.sum()]
}

#[test]
#[ignore = "needs SPARKFIELD_SAMPLES"]
fn tipsy_samples_have_the_known_masses_and_energies() {
    for (name, dark, count, expected) in [
        ("galaxy_20K.bin", 2500, 20_000, [130.917382, 97.639390, -195.484427]),
        ("model3_child_compact.tipsy", 20_000, 22_000, [97.278090, 411.732719, -824.765230]),
    ] {
        let particles = sample(name).unwrap().particles;
        let first_color = particles.color.iter().take_while(|&&color| color == particles.color[0]);
        assert_eq!((first_color.count(), particles.len()), (dark, count));
        for (got, expected) in totals(&particles).into_iter().zip(expected) {
            assert!((got / expected - 1.0).abs() < 1e-7, "{name}: {got} is not {expected}");
        }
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
