//! The splat's counters, against arithmetic and against their CPU reference.

use super::cpu;
use super::device::{Splat, Variant};
use super::dust::{Dust, DustMap};
use crate::catalog::parse_layer;
use crate::gpu::{Gpu, sources};
use crate::particles::Vertex;
use crate::random::Random;
use crate::scene::Camera;
use crate::view::{FULL_LIGHT, View};
use ocl_share::Arg;

/// A view of own colours, in which a pixel's value is its counts times `scale`.
fn view(size: (u32, u32), scale: f32) -> View {
    let layer = parse_layer("[look]\ncolor_by = \"own\"", &[]).unwrap();
    View { exposure: scale * FULL_LIGHT, ..View::new(&layer, &Camera::default(), size, 0.0) }
}

fn floats(texels: &[[u16; 4]]) -> Vec<[f32; 3]> {
    let widen = |half: u16| f32::from_bits(u32::from(half) << 13) * f32::from_bits(239 << 23);
    texels.iter().map(|&[red, green, blue, _]| [red, green, blue].map(widen)).collect()
}

fn resolved(gpu: &Gpu, splat: &Splat, view: &View) -> Vec<[f32; 3]> {
    let texels = gpu.buffer::<[u16; 4]>(view.pixels()).unwrap();
    splat.resolve(view, &texels).unwrap();
    floats(&gpu.read(&texels, 0..view.pixels()).unwrap())
}

/// The picture from the kernel, and from its CPU reference.
fn pictures(gpu: &Gpu, vertices: &[Vertex], view: &View) -> [Vec<[f32; 3]>; 2] {
    let (splat, mut reference) = (Splat::new(gpu, view).unwrap(), cpu::Splat::new(view));
    splat.add_vertices(&gpu.upload(vertices).unwrap(), vertices.len()).unwrap();
    reference.add_vertices(vertices, view);
    let pictures = [resolved(gpu, &splat, view), floats(reference.resolve(view))];
    let next = [resolved(gpu, &splat, view), floats(reference.resolve(view))];
    assert!(next.concat().iter().all(|&light| light == [0.0; 3]), "the next frame starts dark");
    pictures
}

fn at_target(tint: [u8; 4]) -> Vertex {
    Vertex { level: 1.0, tint, ..Vertex::default() }
}

#[test]
fn a_crowd_on_one_pixel_neither_wraps_nor_spills() {
    let (gpu, view) = (Gpu::for_tests(), view((1, 1), 1.0 / FULL_LIGHT / 1024.0));
    for tint in
        [[255, 0, 0, 0], [0, 255, 0, 0], [0, 0, 255, 0], [255, 0, 255, 0], [255, 255, 255, 0]]
    {
        let expected = [0, 1, 2].map(|channel| if tint[channel] > 0 { 256.0 } else { 0.0 });
        assert_eq!(
            pictures(&gpu, &vec![at_target(tint); 1 << 18], &view),
            [[expected], [expected]]
        );
    }
}

#[test]
fn counters_hold_the_light_of_four_billion_particles() {
    let gpu = Gpu::for_tests();
    let kernel = "kernel void pour(global uint *counters, uint4 light) { deposit(counters, 1, 0, light.xyz); }";
    let program = gpu
        .program_with(
            &sources!("gpu/vertex", "gpu/random", "gpu/body", "gpu/projection", "splat/splat"),
            &Variant { spots: 1, is_occluded: false }.defines(&gpu),
            kernel,
        )
        .unwrap();
    // 2^39 counts in all, in amounts that carry at nearly every addition.
    let (view, most) = (view((1, 1), 0.5f32.powi(26)), (1u32 << 27) - 1);
    for light in [[most, 0, 0, 0], [0, most, 0, 0], [most, 0, most, 0], [most; 4]] {
        let splat = Splat::new(&gpu, &view).unwrap();
        gpu.run(
            &program.kernel("pour").unwrap(),
            4096,
            &[Arg::buffer(&splat.target.counters), Arg::value(&light)],
        )
        .unwrap();
        let expected = [0, 1, 2].map(|channel| if light[channel] > 0 { 8192.0 } else { 0.0 });
        assert_eq!(resolved(&gpu, &splat, &view), [expected]);
    }
}

#[test]
fn particles_dimmer_than_one_count_still_add_up() {
    let expected = 200_000.0 * FULL_LIGHT * (2.0f32 / 255.0).powi(2);
    for picture in
        pictures(&Gpu::for_tests(), &vec![at_target([2, 2, 2, 0]); 200_000], &view((1, 1), 1.0))
    {
        assert!((picture[0][0] / expected - 1.0).abs() < 0.1, "{picture:?}, not {expected}");
    }
}

#[test]
fn scattered_particles_match_the_reference_at_any_count() {
    let (gpu, view) = (Gpu::for_tests(), view((97, 61), 1.0));
    for count in [0, 1, 63, 64, 65, 50_021] {
        let vertex = |index| {
            let mut random = Random::new(count, index, 0);
            let (position, velocity) = ((random.in_cube() * 4.0).into(), random.in_ball().into());
            Vertex {
                position,
                velocity,
                level: random.unit() - 0.1,
                tint: random.bits().to_le_bytes(),
            }
        };
        let [found, expected] = pictures(&gpu, &(0..count).map(vertex).collect::<Vec<_>>(), &view);
        let (found, expected) = (found.as_flattened(), expected.as_flattened());
        let difference: f32 = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).sum();
        let total: f32 = expected.iter().sum();
        assert!(
            difference <= 1e-3 * total && (count < 63 || total > 0.0),
            "{count}: {difference} of {total}"
        );
    }
}

#[test]
fn what_is_hidden_behind_or_not_a_number_adds_nothing() {
    let (view, lit) = (view((9, 9), 1.0), at_target([255; 4]));
    let behind = (2.0 * Camera::default().eye()).into();
    let places = [[f32::NAN; 3], [f32::INFINITY, 0.0, 0.0], [0.0, 0.0, 1e30], behind];
    let mut vertices = places.map(|position| Vertex { position, ..lit }).to_vec();
    vertices.extend([Vertex { level: -1.0, ..lit }, Vertex { level: f32::NAN, ..lit }]);
    assert!(
        pictures(&Gpu::for_tests(), &vertices, &view)
            .concat()
            .iter()
            .all(|&light| light == [0.0; 3])
    );
}

#[test]
fn light_is_hidden_behind_a_surface_and_dimmed_by_the_smoke_in_front_of_it() {
    let (gpu, depth) = (Gpu::for_tests(), Camera::default().distance);
    let view = View { is_occluded: true, ..view((1, 1), 1.0 / FULL_LIGHT) };
    let vertices = vec![at_target([255, 255, 255, 0]); 1000];
    for (occlusion, expected) in [
        ([1e30, 1e30, 1e30, 1.0], 1000.0),
        ([depth, 1e30, 1e30, 1.0], 1000.0),
        ([0.9 * depth, 1e30, 1e30, 1.0], 0.0),
        ([1e30, depth - 2.0, 1.0 - depth, 0.2], 200.0),
        ([1e30, depth - 1.0, -1.0 - depth, 0.2], 600.0),
        ([1e30, depth + 1.0, -2.0 - depth, 0.2], 1000.0),
    ] {
        let (splat, mut reference) = (Splat::new(&gpu, &view).unwrap(), cpu::Splat::new(&view));
        gpu.write(&splat.target.occlusion, 0, &occlusion).unwrap();
        reference.occlusion = vec![occlusion.into()];
        splat.add_vertices(&gpu.upload(&vertices).unwrap(), vertices.len()).unwrap();
        reference.add_vertices(&vertices, &view);
        for found in [resolved(&gpu, &splat, &view), floats(reference.resolve(&view))] {
            assert!((found[0][0] - expected).abs() < 2.0, "{found:?} behind {occlusion:?}");
        }
    }
}

#[test]
fn dust_dims_and_reddens_only_the_stars_behind_it() {
    let (gpu, camera, view) = (Gpu::for_tests(), Camera::default(), view((5, 5), 1e-5));
    let at = |depth: f32, tint| Vertex {
        position: (camera.eye() + camera.axes()[2] * depth * camera.distance).into(),
        ..at_target(tint)
    };
    let (nearest, levels_per_depth) = (0.0, 256.0 / camera.distance);
    // One cell covers the picture, and its 50 particles have an optical depth of 1.
    let dust = Dust {
        columns: 1,
        rows: 1,
        cells_per_pixel: 0.2,
        opacity: 0.02,
        nearest,
        levels_per_depth,
    };
    for (depth, in_front) in [(0.8, 0.0), (1.0, 0.5), (1.2, 1.0_f32)] {
        let mut vertices = vec![at(depth, [255, 255, 255, 0]); 1000];
        vertices.extend((0..50).map(|index| at(0.951 + 0.002 * index as f32, [0; 4])));
        let (mut splat, mut reference) = (Splat::new(&gpu, &view).unwrap(), cpu::Splat::new(&view));
        let buffer = gpu.upload(&vertices).unwrap();
        splat.map_dust(dust, &[(&buffer, vertices.len())]).unwrap();
        splat.add_vertices(&buffer, vertices.len()).unwrap();
        reference.dust = DustMap::new(dust, &vertices, &view.projection);
        reference.add_vertices(&vertices, &view);
        for picture in [resolved(&gpu, &splat, &view), floats(reference.resolve(&view))] {
            let shares = picture[12].map(|light| light / (1e-2 * FULL_LIGHT));
            for (share, absorption) in shares.into_iter().zip([0.75, 1.0, 1.32]) {
                assert!(
                    (share - (-in_front * absorption).exp()).abs() < 0.01,
                    "{shares:?} at {depth}"
                );
            }
        }
    }
}
