//! The visibility buffer, against a loop over every pixel and particle.

use super::params::Shape;
use super::part::Part;
use super::raster::{Rasterizer, has_wide_atomics};
use super::sorted::SortedCopy;
use crate::catalog::parse;
use crate::gpu::Gpu;
use crate::gpu::vertices::Vertices;
use crate::particles::Vertex;
use crate::random::Random;
use crate::view::{Projection, View};
use glam::{Vec2, Vec3};

/// Neither side is a whole number of tiles.
const SIZE: (u32, u32) = (131, 75);
const EMPTY: u32 = u32::MAX;

struct Crowd {
    projection: Projection,
    shape: Shape,
    vertices: Vec<Vertex>,
    sizes: Vec<f32>,
}

/// Particles all around the eye, of which some are hidden, some lost and some given twice. Their
/// radii run from under a pixel to `largest` times that.
fn crowd(seed: u32, count: usize, largest: f32) -> Crowd {
    let projection = ["perspective", "orthographic"][seed as usize % 2];
    let camera = format!("camera = {{ distance = 1, yaw = {seed}, projection = '{projection}' }}");
    let scene = parse(&camera, &[]).unwrap();
    let view = View::new(&scene.layers[0], &scene.camera, SIZE, 0.5);
    let mut random = Random::new(seed, 0, 0);
    let (mut vertices, mut sizes) = (Vec::new(), Vec::new());
    for index in 0..count {
        let (position, velocity) = (3.0 * random.in_cube(), random.in_cube().into());
        let position = if index % 53 == 9 { Vec3::NAN } else { position }.into();
        let level = if index % 11 == 0 { -1.0 } else { 0.5 };
        let own = (Vertex { position, level, velocity, tint: [255, 255, 255, 0] }, random.unit());
        let (vertex, size) = (own.0, largest.powf(own.1 * own.1));
        vertices.push(if index % 7 == 6 { vertices[index / 2] } else { vertex });
        sizes.push(if index % 7 == 6 { sizes[index / 2] } else { size });
    }
    let shape = Shape {
        radius: 0.004,
        most_pixels: 1e9,
        scale: 1.0,
        focal_pixels: view.focal_pixels,
        is_ball: seed / 2 % 2,
        has_sizes: (largest > 1.0).into(),
        largest_size: largest,
        ..Shape::default()
    };
    Crowd { projection: view.projection, shape, vertices, sizes }
}

impl Crowd {
    /// The index and the depth's key at each pixel. The vertices take several buffers and slices.
    fn drawn(&self, gpu: &Gpu, is_wide: bool, sorted_slices: usize) -> Vec<[u32; 2]> {
        let (count, chunk_len) = (self.vertices.len(), self.vertices.len() * 2 / 3);
        let buffers = self.vertices.chunks(chunk_len).map(|it| gpu.upload(it).unwrap());
        let sizes = Vec::from_iter(self.sizes.chunks(chunk_len).map(|it| gpu.upload(it).unwrap()));
        let buffers = Vec::from_iter(buffers);
        let buffers = Vec::from_iter(&buffers);
        let vertices = Vertices { sizes: &sizes, ..Vertices::new(&buffers, chunk_len, count) };
        let (slices, looks) = (Part::split(vertices, count / 2), (&self.projection, &self.shape));

        let mut rasterizer = Rasterizer::new(gpu, SIZE, is_wide).unwrap();
        let mut sorted = SortedCopy::new(gpu, &rasterizer.program).unwrap();
        for _ in 0..sorted_slices {
            sorted.grow(looks, &slices, 3.0).unwrap();
        }
        rasterizer.draw(looks, &slices, Some(&sorted)).unwrap();
        gpu.read(&rasterizer.image, 0..(SIZE.0 * SIZE.1) as usize).unwrap()
    }

    /// The index of the nearest particle at each pixel.
    fn expected(&self) -> Vec<u32> {
        let Self { projection, shape, .. } = self;
        let mut nearest = vec![(f32::INFINITY, EMPTY); (SIZE.0 * SIZE.1) as usize];
        for (index, (vertex, size)) in self.vertices.iter().zip(&self.sizes).enumerate() {
            let moved = Vec3::from(vertex.velocity) * projection.lead;
            let seen = projection.pixel(Vec3::from(vertex.position) + moved);
            let Some((centre, depth)) = seen.filter(|_| vertex.level >= 0.0) else { continue };
            let radius = shape.radius_in_pixels(projection.apparent_depth(depth)) * size;
            let (radius, bulge) = (radius.max(0.5), shape.is_ball as f32 * shape.radius * size);
            let rows =
                (centre.y - radius - 1.0) as u32..SIZE.1.min((centre.y + radius + 1.0) as u32);
            let columns =
                (centre.x - radius - 1.0) as u32..SIZE.0.min((centre.x + radius + 1.0) as u32);
            for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
                let offset = Vec2::new(x as f32, y as f32) + 0.5 - centre;
                let inside = 1.0 - offset.length_squared() / (radius * radius);
                let surface = (depth - bulge * inside.max(0.0).sqrt()).max(projection.near);
                let pixel = &mut nearest[(y * SIZE.0 + x) as usize];
                if (inside >= 0.0 || offset.abs().max_element() <= 0.5) && surface < pixel.0 {
                    *pixel = (surface, index as u32);
                }
            }
        }
        nearest.into_iter().map(|(_, index)| index).collect()
    }
}

#[test]
fn each_pixel_shows_the_nearest_particle_with_either_width_of_atomics() {
    let gpu = Gpu::for_tests();
    assert!(has_wide_atomics(&gpu), "this test needs a device with 64-bit atomics");
    for (seed, (count, largest)) in
        (0..12).map(|it| (it, [(3000, 1.0), (900, 40.0), (300, 300.0)][it as usize / 4]))
    {
        let crowd = crowd(seed, count, largest);
        let (drawn, expected) = (crowd.drawn(&gpu, true, 0), crowd.expected());
        assert!(drawn == crowd.drawn(&gpu, false, 0), "seed {seed}");
        // Rounding can decide a pixel on a rim, or where two balls meet.
        let wrong = drawn.iter().zip(&expected).filter(|(got, want)| got[0] != **want).count();
        let covered = expected.iter().filter(|&&index| index != EMPTY).count();
        assert!(covered > 30 && wrong <= 1 + covered / 2000, "seed {seed}: {wrong} of {covered}");
    }
}

#[test]
fn a_sorted_copy_draws_the_same_bits() {
    let gpu = Gpu::for_tests();
    for (seed, count, largest) in
        [(0, 60_001, 1.0), (1, 30_000, 1.0), (4, 9000, 60.0), (5, 50, 300.0)]
    {
        let mut crowd = crowd(seed, count, largest);
        // A limit on the radius is what lets batches out of sight be skipped.
        crowd.shape.most_pixels = 2.0;
        let unsorted = crowd.drawn(&gpu, true, 0);
        assert!(unsorted.iter().any(|pixel| pixel[0] != EMPTY));
        for (is_wide, slices) in [(true, 1), (true, 9), (false, 9)] {
            assert!(crowd.drawn(&gpu, is_wide, slices) == unsorted, "seed {seed}, {slices} slices");
        }
    }
}
