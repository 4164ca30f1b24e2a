use crate::catalog::builtin;
use crate::models::tests;
use crate::particles::Particles;
use crate::physics::Step;
use crate::scene::Layer;
use glam::Vec3;

fn mean(particles: &Particles, column: &[[f32; 3]]) -> Vec3 {
    let moments = column.iter().zip(&particles.mass).map(|(&value, mass)| Vec3::from(value) * mass);
    moments.sum::<Vec3>() / particles.mass.iter().sum::<f32>()
}

fn start(name: &str, overrides: &[&str]) -> (Layer, Particles) {
    let layer = builtin::layer(name, overrides).unwrap();
    let particles = tests::start(&layer).unwrap();
    (layer, particles)
}

#[test]
fn any_count_is_filled_with_finite_stars() {
    for name in ["galaxy", "cluster"] {
        for count in [1, 2, 3, 63, 257] {
            let (_, stars) = start(name, &[&format!("particles={count}"), "model.softening=0"]);
            let lengths = [stars.len(), stars.velocity.len(), stars.mass.len(), stars.color.len()];
            assert_eq!(lengths, [count; 4]);
            assert!(stars.position.iter().chain(&stars.velocity).flatten().all(|x| x.is_finite()));
            assert!(stars.mass.iter().all(|&mass| mass > 0.0));
        }
    }
}

#[test]
fn a_body_has_the_mass_place_motion_and_tilt_that_it_is_given() {
    let body = "model.bodies={shape='disc', mass=7, position=[1,2,3], velocity=[0,-2,0], tilt=90, halo=0, bulge=0}";
    let (_, stars) = start("galaxy", &["particles=2000", body]);
    assert!((stars.mass.iter().sum::<f32>() - 7.0).abs() < 1e-3);
    let (centre, drift) = (mean(&stars, &stars.position), mean(&stars, &stars.velocity));
    assert!(centre.abs_diff_eq(Vec3::new(1.0, 2.0, 3.0), 1e-3), "{centre}");
    assert!(drift.abs_diff_eq(Vec3::new(0.0, -2.0, 0.0), 1e-3), "{drift}");
    let spins = stars.position.iter().zip(&stars.velocity);
    let spin: Vec3 =
        spins.map(|(&at, &v)| (Vec3::from(at) - centre).cross(Vec3::from(v) - drift)).sum();
    assert!(spin.normalize().abs_diff_eq(Vec3::NEG_Y, 0.01), "{spin}");
}

#[test]
fn the_seed_chooses_the_stars_and_a_cluster_spans_its_mass_range() {
    let stars = |seed| start("cluster", &["particles=2000", seed]).1;
    assert_eq!(stars("seed=1"), stars("seed=1"));
    assert_ne!(stars("seed=1").position, stars("seed=2").position);
    let mut masses = stars("seed=1").mass;
    masses.sort_by(f32::total_cmp);
    assert!((15.0..=20.01).contains(&(masses[1999] / masses[0])));
}

#[test]
fn a_lone_disc_keeps_its_size_for_a_rotation() {
    let (layer, stars) =
        start("galaxy", &["particles=1000", "dt=0.2", "model.bodies={shape='disc'}"]);
    let mut solver = tests::on_cpu(&layer, &stars).unwrap();
    let median_radius = |stars: &Particles| {
        let mut radii: Vec<_> = stars.position.iter().map(|&at| Vec3::from(at).length()).collect();
        radii.sort_by(f32::total_cmp);
        radii[radii.len() / 2]
    };
    for _ in 0..8 {
        for _ in 0..25 {
            solver.step(&Step { dt: layer.dt, ..Step::default() }).unwrap();
        }
        let growth = median_radius(&solver.read(0..1000).unwrap()) / median_radius(&stars);
        assert!((growth - 1.0).abs() < 0.15, "{growth}");
    }
}
