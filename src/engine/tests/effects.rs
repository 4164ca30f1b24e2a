use crate::catalog::{blank, builtin};
use crate::engine::filter::{self, Filtering};
use crate::engine::sky::{self, Sky};
use crate::engine::{Engine, Frame};
use crate::gpu::texels::Access;
use crate::gpu::vertices::Vertices;
use crate::jobs::{Control, block_on};
use crate::machine::{Backend, Options, Renderer};
use crate::particles::Vertex;
use crate::random::{Random, mix_bits};
use crate::render::pass::{self, Pass, smooth};
use crate::render::sky::SkyMaps;
use crate::scene::Filter;
use crate::styles::smoke::{self, params::Grid, volume::DeviceSmoke};
use crate::view::View;
use glam::{IVec3, Vec2, Vec3, Vec4};
use glium::texture::{Cubemap, RawImage2d, UncompressedFloatFormat};
use glium::{Blend, Rect, uniform};
use ocl_share::{Gl, Route, Share};

const BOTH: [Access; 2] = [Access::Image, Access::Staged];

/// The first OpenCL device, and the built-in engine.
fn backends() -> (Backend, Backend) {
    let gl = Gl::headless().expect("the tests need OpenGL: install libegl-mesa0");
    let devices = ocl_share::devices().expect("the tests need OpenCL: install pocl-opencl-icd");
    let share = Share::new(&gl, &devices[0], &Route::ALL).unwrap();
    (Backend::sharing(&gl, share), Backend::cpu(Some(&gl)))
}

/// A picture's pixels after a filter, from the bottom row up.
fn filtered(filtering: &Filtering, pixels: &[[u8; 4]]) -> Vec<[u8; 4]> {
    let size @ (width, height) = filtering.size;

    let draw = |texture: &glium::Texture2d| {
        let raw = RawImage2d::from_raw_rgba(pixels.as_flattened().to_vec(), size);
        texture.write(Rect { left: 0, bottom: 0, width, height }, raw);
        Ok(())
    };
    let mut pixels = Vec::new();
    let show = |texture: &glium::Texture2d| {
        pixels = texture.read::<RawImage2d<u8>>().data.as_chunks().0.to_vec();
        Ok(())
    };
    block_on(filtering.run(draw, show)).unwrap();
    pixels
}

#[test]
fn filters_give_their_references_bytes() {
    let (device, cpu) = backends();
    for filter in [Filter::Edges, Filter::Blur, Filter::Sharpen] {
        for size in [(1, 1), (3, 67), (641, 479)] {
            // Faint noise on a slope, so that the results are seldom clamped.
            let pixel = |index: u32| {
                let [red, green, blue, _] = (mix_bits(index) & 0x1f1f_1f1f).to_le_bytes();
                [red + (index / size.0 % 200) as u8, green + 100, blue + 224, 255]
            };
            let pixels: Vec<_> = (0..size.0 * size.1).map(pixel).collect();
            let expected = filter::cpu::filter(filter, &pixels, size);
            for (backend, access) in [(&device, BOTH[0]), (&device, BOTH[1]), (&cpu, BOTH[1])] {
                let filtering =
                    block_on(Filtering::with_access(backend, filter, size, access)).unwrap();
                let found = filtered(&filtering, &pixels);
                assert!(found == expected, "{filter:?} at {size:?} with {access:?}");
            }
        }
    }
}

#[test]
fn filters_answer_a_dot_with_their_weights() {
    let mut pixels = [[100, 100, 100, 255]; 49];
    pixels[24][0] = 164;
    let middle_row = |filter| {
        let filtered = filter::cpu::filter(filter, &pixels, (7, 7));
        filtered[21..28].iter().map(|pixel| pixel[0]).collect::<Vec<_>>()
    };
    assert_eq!(middle_row(Filter::Blur), [100, 102, 106, 109, 106, 102, 100]);
    assert_eq!(middle_row(Filter::Sharpen), [100, 100, 84, 255, 84, 100, 100]);
    assert_eq!(middle_row(Filter::Edges), [0, 0, 168, 255, 168, 0, 0]);
}

/// What OpenGL finds in a cube map in some directions.
fn look_up(gl: &Gl, cube: &Cubemap, directions: &[Vec3]) -> Vec<Vec4> {
    let shader = "#version 330 core
        uniform samplerCube cube; uniform sampler2D directions; in vec2 uv; out vec4 color;
        void main() { color = textureLod(cube, texelFetch(directions, ivec2(gl_FragCoord), 0).xyz, 0.0); }";
    let (size, format) = ((directions.len() as u32, 1), UncompressedFloatFormat::F32F32F32F32);
    let [rays, found] = [(); 2].map(|()| pass::texture(gl, format, size).unwrap());
    let raw = RawImage2d::<f32>::from_raw_rgb(bytemuck::cast_slice(directions).to_vec(), size);
    rays.write(Rect { left: 0, bottom: 0, width: size.0, height: 1 }, raw);
    let uniforms = uniform! { cube: smooth(cube.sampled()), directions: smooth(rays.sampled()) };
    let (pass, program) = (Pass { gl, query: None }, pass::screen_program(gl, shader).unwrap());
    pass.cover(&mut pass.onto(&found).unwrap(), &program, &uniforms, Blend::default()).unwrap();
    // SAFETY: desktop OpenGL can read any float texture as RGBA floats.
    let raw: RawImage2d<f32> = unsafe { found.unchecked_read::<_, (f32, f32, f32, f32)>() };
    raw.data.chunks(4).map(Vec4::from_slice).collect()
}

#[test]
fn opengl_finds_each_texel_of_the_sky_in_its_direction() {
    let (device, cpu) = backends();
    for side in [1, 17] {
        let direction = |index: u32| {
            let centre = Vec2::new((index % side) as f32, (index / side % side) as f32) + 0.5;
            sky::cpu::on_cube(index / (side * side), centre, side)
        };
        let directions: Vec<_> = (0..6 * side * side).map(direction).collect();
        let expected = [sky::cpu::nebula(side, 7), sky::cpu::stars(side, 7)].concat();
        for (backend, access) in [(&device, BOTH[0]), (&device, BOTH[1]), (&cpu, BOTH[1])] {
            let (sky, _) = block_on(Sky::sized(backend, 7, [side; 2], access)).unwrap();
            let look = |cube: &Cubemap| look_up(backend.gl().unwrap(), cube, &directions);
            let found =
                with_maps(&sky, backend, |maps| [look(maps.nebula), look(maps.stars)].concat());
            for (found, expected) in found.iter().zip(&expected) {
                let allowed = expected.abs() * 3e-3 + 1e-4;
                assert!((found - expected).abs().cmple(allowed).all(), "{found} is not {expected}");
            }
        }
    }
}

#[test]
fn the_nebula_has_no_seams() {
    const SIDE: u32 = 64;
    let (_, backend) = backends();
    let (sky, _) = block_on(Sky::sized(&backend, 3, [SIDE, 1], Access::Staged)).unwrap();
    // The change over one texel, across the lines that lie `along` the way to a face's edge.
    let change = |along: f32| {
        let [before, after] = [-1.0, 1.0].map(|step| {
            let place = along + step / SIDE as f32;
            let point =
                |index: u32| Vec2::new(0.5 + 0.5 * place, (index % SIDE) as f32 / SIDE as f32);
            let turned = |index: u32| {
                if index < 6 * SIDE {
                    point(index)
                } else {
                    1.0 - Vec2::new(point(index).y, point(index).x)
                }
            };
            let ray = |index: u32| sky::cpu::on_cube(index / SIDE % 6, turned(index), 1);
            let rays: Vec<_> = (0..12 * SIDE).map(ray).collect();
            with_maps(&sky, &backend, |maps| look_up(backend.gl().unwrap(), maps.nebula, &rays))
        });
        before.iter().zip(after).map(|(before, after)| before.distance(after)).sum::<f32>()
    };
    let (at_edges, within) = (change(1.0), change(0.875));
    assert!(within > 0.0 && at_edges < 1.5 * within, "{at_edges} at edges, {within} within");
}

fn smoke_grid(count: u64, size: IVec3) -> Grid {
    let set = ["look.extent=2", "look.ground=1", "look.fade=0.5"].map(Into::into);
    let mut scene = blank().with(&set).unwrap();
    scene.set_count(count);
    let layer = &scene.layers[0];
    Grid::sized(&scene, layer, &View::new(layer, &scene.camera, (64, 64), 0.5), size)
}

fn with_maps<T>(sky: &Sky, backend: &Backend, look: impl FnOnce(SkyMaps) -> T) -> T {
    look(sky.maps(block_on(backend.share_if_any()).as_deref()).unwrap())
}

#[test]
fn smoke_matches_its_reference() {
    let (backend, _) = backends();
    let gpu = backend.gpu.clone().unwrap();
    for (size, count) in [(IVec3::ONE, 65), (IVec3::new(17, 9, 5), 1009), (IVec3::splat(24), 1)] {
        let (grid, control) = (smoke_grid(count, size), Control::default());
        let vertex = |index: u32| {
            let mut random = Random::new(5, index, 0);
            // Most are inside, and some are outside, hidden or lost.
            let within = random.in_cube() * if index == 0 { 0.5 } else { 1.2 } + 0.5;
            let position = grid.corner + within * size.as_vec3() / grid.scale;
            Vertex {
                position: if index == 9 { Vec3::NAN } else { position }.into(),
                level: if index % 7 == 3 { -1.0 } else { random.unit() },
                velocity: random.in_ball().into(),
                tint: (mix_bits(index) | 0x80_8080).to_le_bytes(),
            }
        };
        let all: Vec<_> = (0..count as u32).map(vertex).collect();
        let (expected, bounds) = smoke::cpu::volume(&all, &grid, Some(0), &control).unwrap();
        assert!(bounds.is_some());
        let buffers: Vec<_> = all.chunks(600).map(|part| gpu.upload(part).unwrap()).collect();
        let buffers: Vec<_> = buffers.iter().collect();
        let vertices = Vertices::new(&buffers, 600, all.len());
        for access in BOTH {
            let mut smoke = block_on(DeviceSmoke::new(&backend, &gpu, grid, access)).unwrap();
            let [first, second] = [(); 2].map(|()| {
                let filled = block_on(smoke.fill(&backend, vertices, (&grid, Some(0)), &control));
                assert_eq!(filled.unwrap().1, bounds);
                block_on(backend.share()).unwrap().read(smoke.volume.id()).unwrap()
            });
            assert!(first == second, "a frame leaves nothing behind");

            let halves = first.as_chunks().0.iter().map(|&half| u16::from_ne_bytes(half));
            let floats = halves.map(|half| f32::from_bits(u32::from(half) << 13) * 2f32.powi(112));
            for (found, expected) in floats.zip(expected.iter().flat_map(Vec4::to_array)) {
                let allowed = 4e-3 * expected + 3.0 * grid.thickness + 1e-4;
                assert!((found - expected).abs() < allowed, "{found} is not {expected} in {size}");
            }
        }
    }
}

#[test]
fn smoke_shades_what_lies_behind_it_from_the_sun() {
    let grid = Grid { reach: 1.0, ..smoke_grid(2, IVec3::splat(16)) };
    let puff = |voxel: IVec3| Vertex {
        position: (grid.corner + (voxel.as_vec3() + 0.5) / grid.scale).into(),
        level: 1.0,
        tint: [255; 4],
        ..Vertex::default()
    };
    let red_beside = |other: IVec3| {
        let (texels, _) = smoke::cpu::volume(
            &[puff(IVec3::splat(8)), puff(other)],
            &grid,
            None,
            &Control::default(),
        )
        .unwrap();
        texels[(8 * 16 + 8) * 16 + 8].x
    };
    let (shaded, lit) = (red_beside(IVec3::new(5, 5, 11)), red_beside(IVec3::new(11, 11, 5)));
    assert!(shaded > 0.0 && shaded < 0.5 * lit, "{shaded} in shade, {lit} in the sun");
}

#[test]
fn effects_follow_edits_resizing_switching_and_opening() {
    let (device, _) = backends();
    let sets = ["look.sky=1", "look.filter=blur", "look.smoke_grid=24"];
    let mut scene = builtin::scene("smoke", &sets).unwrap();
    scene.set_count(5000);
    let mut engine = Engine::on(&device, scene.into(), &Options::default(), (64, 48)).unwrap();
    engine.simulation().advance(150).unwrap();
    let show = |engine: &mut Engine| {
        engine.frame(&Frame::of_steps(0)).unwrap();
        let picture = engine.picture().unwrap();
        let mut names: Vec<_> = engine.report().objects.into_iter().map(|it| it.name).collect();
        names.sort();
        (picture, names.join(", "))
    };
    let all = "filter input, filter output, sky nebula, sky stars, smoke volume";
    assert_eq!(show(&mut engine).1, all);
    engine.resize((81, 63)).unwrap();
    let (on_device, names) = show(&mut engine);
    assert_eq!((on_device.dimensions(), &*names), ((81, 63), all));

    let options = Options { device: Some("cpu".into()), route: None, renderer: Renderer::Splat };
    engine.switch(&options).unwrap();
    let (on_cpu, names) = show(&mut engine);
    assert_eq!((&*names, engine.report().renderer), (all, "smoke"));
    assert!(on_device.iter().zip(on_cpu.iter()).all(|(a, b)| a.abs_diff(*b) <= 3));
    assert!(block_on(device.share()).unwrap().objects().is_empty());

    let plain = ["look.sky=0", "look.filter=none", "look.style=glow"].map(Into::into);
    let plain = engine.scene().with(&plain).unwrap();
    let smoky = engine.scene().clone();
    engine.edit(plain).unwrap();
    assert_eq!(show(&mut engine).1, "splat image");
    engine.edit(smoky).unwrap();
    assert!(show(&mut engine).0 == on_cpu);
    engine.open(blank().into()).unwrap();
    assert_eq!(show(&mut engine).1, "splat image");
}
