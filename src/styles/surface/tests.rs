//! The field's flatness, and what the pictures of small scenes must show.

use super::field::{Field, Particles};
use super::grid::Grid;
use super::solids::DeviceSolids;
use crate::catalog::parse;
use crate::engine::{Engine, Frame, Source};
use crate::formats::Loaded;
use crate::formats::mesh::samples;
use crate::gpu::Gpu;
use crate::gpu::vertices::Vertices;
use crate::machine::Options;
use crate::particles::{self, Vertex};
use crate::random::Random;
use crate::styles::StandingSolid;
use crate::view::View;
use glam::{IVec3, Vec2, Vec3, vec3};
use image::RgbaImage;
use ocl_share::Gl;

const SPACING: f32 = 0.025;
/// The pictures are this many pixels and one metre wide.
const SIDE: u32 = 64;
/// A tank of a cubic metre on a plain floor, seen from above along parallel rays.
const TANK: &str = "
camera = { target = [0.5, 0.5, 0], yaw = 0, pitch = 90, fov = 90, distance = 0.5, projection = 'orthographic' }
look = { ground = 1, bloom = 0 }
[[layers]]
name = 'water'
file = 'given'
model = { kind = 'fluid', tank_high = [1, 1, 1], radius = 0.0125 }
look = { style = 'surface', tile = 100, floor_color = [0.2, 0.2, 0.2], cloudiness = 0, surface_rays = 1 }
";

/// A point at random in each cube of a lattice that fills the tank, wherever `is_wet` holds.
fn liquid(is_wet: impl Fn(Vec3) -> bool) -> Vec<[f32; 3]> {
    let mut random = Random::new(1, 0, 0);
    let cubes = (0..64_000).map(|i| IVec3::new(i % 40, i / 40 % 40, i / 1600).as_vec3());
    let wet = cubes.filter(|&cube| is_wet((cube + 0.5) * SPACING));
    wet.map(|cube| ((cube + vec3(random.unit(), random.unit(), random.unit())) * SPACING).into())
        .collect()
}

fn loaded(position: Vec<[f32; 3]>) -> Loaded {
    Loaded {
        particles: particles::Particles { position, ..Default::default() },
        ..Loaded::default()
    }
}

fn source(more: &str, set: &[&str], layers: &[Vec<[f32; 3]>]) -> Source {
    let set: Vec<String> = set.iter().map(|&it| it.into()).collect();
    let mut source = Source::from(parse(&format!("{TANK}{more}"), &set).unwrap());
    for (layer, position) in layers.iter().enumerate() {
        source.start_from(layer, loaded(position.clone()));
    }
    source
}

fn engine(source: Source, device: &str) -> Engine {
    let options = Options { device: Some(device.into()), ..Options::default() };
    Engine::new(&Gl::headless().unwrap(), source, &options, (SIDE, SIDE)).unwrap()
}

struct Picture(RgbaImage);

impl Picture {
    fn of(engine: &mut Engine, steps: u32) -> Self {
        engine.frame(&Frame::of_steps(steps)).unwrap();
        Self(engine.picture().unwrap())
    }

    fn new(more: &str, set: &[&str], layers: &[Vec<[f32; 3]>]) -> Self {
        Self::of(&mut engine(source(more, set, layers), "0"), 0)
    }

    /// The linear light at fractions of the picture from its lower left, with tone mapping undone.
    fn at(&self, x: f32, y: f32) -> Vec3 {
        let pixel = self.0.get_pixel((x * SIDE as f32) as u32, ((1.0 - y) * SIDE as f32) as u32).0;
        let shown = vec3(pixel[0].into(), pixel[1].into(), pixel[2].into()) / 255.0;
        shown.powf(2.2).map(|it| it / (1.0 - it * it).max(1e-4).sqrt())
    }

    fn is_red_at(&self, x: f32, y: f32) -> bool {
        self.at(x, y).x > 2.0 * self.at(x, y).z
    }

    fn is_blue_at(&self, x: f32, y: f32) -> bool {
        self.at(x, y).z > 2.0 * self.at(x, y).x
    }
}

/// The height of the surface over each node of the tank's floor, in particle spacings.
fn heights(solids: &str, smoothing: f32, is_wet: impl Fn(Vec3) -> bool) -> Vec<(Vec2, f32)> {
    let (gpu, positions) = (Gpu::for_tests(), liquid(is_wet));
    let scene = source(solids, &[], std::slice::from_ref(&positions)).scene;
    let vertex = |&position| Vertex { position, level: 1.0, velocity: [0.0; 3], tint: [0; 4] };
    let buffer = gpu.upload(&Vec::from_iter(positions.iter().map(vertex))).unwrap();
    let buffers = [&buffer];
    let particles = Particles {
        vertices: Vertices::new(&buffers, positions.len(), positions.len()),
        projection: View::new(&scene.layers[0], &scene.camera, (1, 1), 0.0).projection,
        foaminess: 0.0,
    };
    let standing =
        |solid: &_| StandingSolid { solid: Clone::clone(solid), triangles: None, grid: None };
    let standing: Vec<_> = scene.solids.iter().map(standing).collect();
    let mut solids = DeviceSolids::new(&gpu, standing.clone()).unwrap();
    solids.place(&gpu, &standing).unwrap();
    let grid = Grid::new(&scene, &scene.layers[0], false, u64::MAX);
    let field = Field::new(&gpu, &grid).unwrap();
    field.fill(&particles, &grid, &solids, smoothing).unwrap();

    let shares = field.shares.read(&gpu, 0..field.shares.len()).unwrap();
    let (width, slice) = (grid.nodes.x, grid.nodes.x * grid.nodes.y);
    let height = |column: i32| {
        let excess =
            |z: i32| (shares[(z * slice + column) as usize] & 0xffff) as f32 / 65535.0 - 0.5;
        let top = (0..grid.nodes.z - 1).rfind(|&z| excess(z) > 0.0);
        let z = top.map_or(1.5, |z| z as f32 + excess(z) / (excess(z) - excess(z + 1)));
        let place = (vec3((column % width) as f32, (column / width) as f32, z) - 1.5) / grid.scale;
        (place.truncate(), place.z / SPACING)
    };
    (0..slice).map(height).collect()
}

/// The greatest distance of any height from their mean, and that mean.
fn unevenness(heights: &[(Vec2, f32)]) -> (f32, f32) {
    let mean = heights.iter().map(|it| it.1).sum::<f32>() / heights.len() as f32;
    (heights.iter().map(|it| (it.1 - mean).abs()).fold(0.0, f32::max), mean)
}

#[test]
fn a_liquid_at_rest_is_flat_up_to_the_walls() {
    let [(rough, _), (smooth, level)] =
        [0.0, 1.0].map(|by| unevenness(&heights("", by, |p| p.z < 0.25)));
    assert!(rough > 0.3 && smooth < 0.12, "bumps of {rough} spacings became {smooth}");
    assert!((level - 10.0).abs() < 0.5, "the level is {level} spacings");
}

#[test]
fn a_liquid_reaches_a_solid_and_does_not_show_beyond_it() {
    let wall = "[[solids]]\nposition = [0.525, 0.5, 0.5]\nsize = [0.05, 1, 1]";
    let heights = heights(wall, 1.0, |p| p.z < 0.25 && p.x < 0.5);
    for (place, height) in heights {
        assert!(place.x > 0.5 || (height - 10.4).abs() < 0.6, "{height} at {place}");
        assert!(place.x < 0.55 || height == 0.0, "{height} at {place}");
    }
}

#[test]
fn thicker_liquid_absorbs_more_and_the_picture_follows_the_flow() {
    let steps = liquid(|p| p.x < 0.5 && p.z < if p.y < 0.5 { 0.1 } else { 0.3 });
    let mut engine =
        engine(source("", &["layers.0.look.liquid_color=[0.05,0.7,1]"], &[steps]), "0");
    let start = Picture::of(&mut engine, 0);
    let [dry, shallow, deep] =
        [(0.9, 0.1), (0.25, 0.3), (0.25, 0.9)].map(|(x, y)| start.at(x, y).x / start.at(x, y).z);
    assert!(shallow < 0.75 * dry && deep < 0.6 * shallow, "{dry}, {shallow}, {deep}");

    let later = Picture::of(&mut engine, 60);
    assert_ne!(later.0, start.0);
    assert_eq!(later.0, Picture::of(&mut engine, 0).0, "the same particles give the same picture");

    engine.edit(engine.scene().with(&["layers.0.look.ripples=10".into()]).unwrap()).unwrap();
    assert_ne!(later.0, Picture::of(&mut engine, 0).0, "moving liquid ripples");
}

#[test]
fn rays_bend_by_snells_law() {
    let stripe = "[[solids]]\nposition = [0.5, 0.7, 0]\nsize = [1, 0.06, 0.002]\ncolor = [1, 0, 0]";
    let set =
        ["camera.pitch=45", "camera.target=[0.5,0.7,0]", "layers.0.look.liquid_color=[1,1,1]"];
    let picture = Picture::new(stripe, &set, &[liquid(|p| p.z < 0.4)]);
    let rows = (0..SIDE).map(|row| (row as f32 + 0.5) / SIDE as f32);
    let red: Vec<f32> = rows.filter(|&y| picture.is_red_at(0.5, y)).collect();
    let seen = red.iter().sum::<f32>() / red.len() as f32 - 0.5;
    let refracted = (45f32.to_radians().sin() / 1.333).asin();
    let expected = 0.41 * (1.0 - refracted.tan()) * 45f32.to_radians().sin();
    assert!((seen - expected).abs() < 0.015, "the stripe moved by {seen}, not {expected}");
}

#[test]
fn solids_and_other_layers_keep_their_places_in_depth() {
    let blocks = "
        [[layers]]
        name = 'balls'
        file = 'given'
        model = { kind = 'grains', tank_high = [1, 1, 1], radius = 0.08 }
        look = { style = 'spheres', color_by = 'own' }
        [[layers]]
        name = 'sparks'
        file = 'given'
        model.kind = 'cloud'
        look = { color_by = 'own', brightness = 0.5, extent = 1 }
        [[solids]]
        position = [0.2, 0.2, 0.6]
        size = [0.2, 0.2, 0.02]
        color = [0.3, 0.3, 0.3]
        [[solids]]
        position = [0.8, 0.2, 0.1]
        size = [0.2, 0.2, 0.02]
        color = [0.3, 0.3, 0.3]";
    let balls = vec![[0.2, 0.8, 0.6], [0.8, 0.8, 0.1]];
    let sparks = [[0.2, 0.2, 0.5], [0.8, 0.2, 0.2]].repeat(300);
    let picture = |more: &str| {
        let set = ["layers.0.look.liquid_color=[1,0.001,0.001]", more];
        Picture::new(blocks, &set, &[liquid(|p| p.z < 0.4), balls.clone(), sparks.clone()])
    };
    let (dark, lit) =
        (picture("layers.2.look.brightness=0"), picture("layers.1.look.brightness=0"));
    for y in [0.2, 0.8] {
        assert!(!dark.is_red_at(0.2, y), "what is over the liquid is not tinted");
        assert!(dark.is_red_at(0.8, y), "what is in the liquid is");
    }
    assert!(lit.at(0.8, 0.8).x < 0.3 * dark.at(0.8, 0.8).x, "a ball shows through the liquid");
    let spark = |x| lit.at(x, 0.2).z - dark.at(x, 0.2).z;
    assert!(spark(0.2).abs() < 0.01 && spark(0.8) > 0.1, "{} and {}", spark(0.2), spark(0.8));
}

#[test]
fn glass_shows_the_liquid_in_it() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("cup.obj");
    let corners = samples::cup(0.05).into_flattened();
    let vertices = corners.iter().map(|p| format!("v {} {} {}\n", p.x, p.y, p.z));
    let faces = (1..corners.len()).step_by(3).map(|i| format!("f {i} {} {}\n", i + 1, i + 2));
    std::fs::write(&file, String::from_iter(vertices.chain(faces))).unwrap();
    let mesh = format!("shape = 'mesh'\nfile = {:?}", file.to_str().unwrap());
    let lathe =
        "shape = 'lathe'\nthickness = 0.05\nprofile = [[0, 0.025], [0.375, 0.025], [0.375, 1]]";

    let contents =
        liquid(|p| p.truncate().distance(Vec2::splat(0.5)) < 0.34 && (0.05..0.5).contains(&p.z));
    let set = [
        "camera.pitch=5",
        "camera.target=[0.5,0.5,0.5]",
        "layers.0.look.liquid_color=[0.001,0.1,1]",
    ];
    let contents = [contents];
    let mut engine = engine(source("", &set, &contents), "0");
    for (shape, material) in [(&*mesh, "glass"), (lathe, "glass"), (lathe, "matte")] {
        let cup = format!("[[solids]]\n{shape}\nposition = [0.5, 0.5, 0]\nmaterial = '{material}'");
        engine.edit(source(&cup, &set, &contents).scene).unwrap();
        let picture = Picture::of(&mut engine, 0);
        assert_eq!(picture.is_blue_at(0.5, 0.3), material == "glass", "{shape}");
        assert!(!picture.is_blue_at(0.5, 0.8) && !picture.is_blue_at(0.03, 0.3), "{shape}");
    }
}

#[test]
fn a_lone_particle_is_a_drop_unless_a_solid_hides_it() {
    let lid = "[[solids]]\nposition = [0.75, 0.5, 0.6]\nsize = [0.3, 0.3, 0.02]";
    let drops = [[0.25, 0.5, 0.5], [0.75, 0.5, 0.5], [0.25, 0.25, 0.99]];
    let milk = ["layers.0.look.cloudiness=1000"];
    let [milky, clear] = [&milk[..], &[]].map(|set| Picture::new(lid, set, &[drops.to_vec()]));
    let without = Picture::new(lid, &[], &[vec![[0.99; 3]]]);
    let added = |with: &Picture, x: f32, y: f32| {
        let near = (0..25).map(|i| (x + (i % 5 - 2) as f32 / 64.0, y + (i / 5 - 2) as f32 / 64.0));
        near.map(|(x, y)| with.at(x, y).y - without.at(x, y).y).sum::<f32>()
    };
    for y in [0.5, 0.25] {
        let (white, faint) = (added(&milky, 0.25, y), added(&clear, 0.25, y));
        assert!(white > 0.3 && faint > 0.0 && faint < 0.3 * white, "{white} and {faint}");
    }
    assert_eq!(added(&milky, 0.75, 0.5), 0.0);
}

#[test]
fn glass_is_drawn_without_a_surface_too() {
    let solids = |material| {
        format!(
        "[[solids]]\nposition = [0.5, 0.5, 0]\nsize = [1, 1, 0.01]\ncolor = [0.6, 0, 0]
         [[solids]]\nshape = 'sphere'\nposition = [0.5, 0.5, 0.4]\nradius = 0.3\nmaterial = '{material}'"
    )
    };
    let [glass, metal, matte] = ["glass", "metal", "matte"].map(|material| {
        let source =
            source(&solids(material), &["layers.0.look.style=spheres"], &[vec![[0.01; 3]]]);
        Picture::of(&mut engine(source, "cpu"), 0)
    });
    assert!(
        glass.is_red_at(0.5, 0.55) && !matte.is_red_at(0.5, 0.55) && !metal.is_red_at(0.5, 0.55)
    );
    assert!(glass.at(0.5, 0.55).x < 0.8 * glass.at(0.1, 0.1).x, "the glass dims what is behind it");
    assert_ne!(metal.0, matte.0);
}

#[test]
fn the_built_in_engine_says_what_to_install() {
    let error =
        engine(source("", &[], &[vec![[0.5; 3]]]), "cpu").frame(&Frame::of_steps(0)).unwrap_err();
    let text = format!("{error:#}");
    assert!(text.contains("PoCL") && text.contains("look.style=spheres"), "{text}");
}

#[test]
fn the_memory_check_counts_the_grid() {
    let bytes = |style| {
        let source = source("", &[style], &[vec![[0.5; 3]]]);
        engine(source, "0").simulation().bytes_per_particle()
    };
    let more = bytes("layers.0.look.style=surface") - bytes("layers.0.look.style=smoke");
    assert!(more == super::grid::BYTES_PER_PARTICLE && more <= 60, "{more}");
}
