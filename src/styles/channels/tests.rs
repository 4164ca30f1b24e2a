use super::device::DeviceChannels;
use super::{Channels, ColorScale, Columns, cpu, resolve};
use crate::catalog::parse_layer;
use crate::gpu::Gpu;
use crate::gpu::vertices::Vertices;
use crate::particles::{Attribute, Particles, Values, Vertex};
use crate::random::Random;
use crate::styles::{HostVertices, Size};
use anyhow::Result;

fn resolved(
    look: &str,
    count: usize,
    particles: &Particles,
) -> Result<(Channels, Option<ColorScale>)> {
    let layer = parse_layer(&format!("particles = {count}\nlook = {{ {look} }}"), &[])?;
    let columns = Columns { particles, bounds: None, origin: [0.0; 3], needs_tinting: true };
    Ok(resolve(&layer, columns, true)?.unwrap())
}

fn with(name: &str, values: Values) -> Particles {
    Particles { attributes: vec![Attribute { name: name.into(), values }], ..Particles::default() }
}

/// Each particle's place on the colour scale, and the scale.
fn places(look: &str, particles: &Particles) -> (Vec<f32>, ColorScale) {
    let (channels, scale) = resolved(look, 3, particles).unwrap();
    (channels.color.unwrap().column.into_iter().map(f32::from_bits).collect(), scale.unwrap())
}

#[test]
fn a_column_is_scaled_to_its_own_range_or_the_given_one() {
    let kelvins = with("T", Values::F64(vec![10.0, 100.0, 1000.0, f64::NAN]));
    let (found, scale) = places("color_by = 't', color_log = true", &kelvins);
    assert_eq!(
        (found, &*scale.title, scale.range),
        (vec![0.0, 0.5, 1.0, 0.0], "T", [10.0, 1000.0])
    );
    assert_eq!(places("color_by = 'T', color_range = [200, 0]", &kelvins).0, [0.95, 0.5, 0.0, 0.0]);
}

#[test]
fn large_ids_and_text_keep_their_order() {
    let ids = with("id", Values::U64(vec![1 << 50, (1 << 50) + 1, (1 << 50) + 2]));
    assert_eq!(places("color_by = 'id'", &ids).0, [0.0, 0.5, 1.0]);
    let elements = with("element", Values::Text(["O", "H", "C"].map(Into::into).into()));
    let (found, scale) = places("color_by = 'element'", &elements);
    assert_eq!((found, &*scale.title), (vec![1.0, 0.5, 0.0], "element: 0 C, 1 H, 2 O"));
}

#[test]
fn a_column_with_a_built_in_name_needs_the_prefix_and_a_missing_one_is_refused() {
    let gas = with("density", Values::F32(vec![1.0, 2.0, 3.0]));
    assert_eq!(places("color_by = 'column:density'", &gas).0, [0.0, 0.5, 1.0]);
    let error = resolved("size_by = 'rho'", 3, &gas).err().unwrap().to_string();
    assert!(error.contains("look.size_by") && error.ends_with("index, column:density"), "{error}");
}

#[test]
fn the_kernels_match_the_cpu_reference_across_buffers() {
    let gpu = Gpu::for_tests();
    let looks = [
        "color_by = 'own', size_by = 'index'",
        "color_by = 'mass', size_by = 'speed', size_log = true",
        "color_by = 'z', size_by = 'vy', size_range = [1, -1]",
        "color_by = 'age', color_range = [0.2, 0.4], size_by = 'x'",
    ];
    for (look, count) in looks.into_iter().flat_map(|look| [1, 64, 257].map(|count| (look, count)))
    {
        let mut random = Random::new(count as u32, 0, 0);
        let mut particles = Particles::default();
        let mut vertex = |_| {
            let (position, velocity) = (random.in_cube().into(), random.in_ball().into());
            particles.mass.push(random.unit());
            particles.color.push((random.in_cube() + 0.5).to_array().map(|it| (it * 255.0) as u8));
            Vertex { position, velocity, level: random.unit(), tint: random.bits().to_le_bytes() }
        };
        let vertices: Vec<_> = (0..count).map(&mut vertex).collect();
        let (channels, _) = resolved(look, count, &particles).unwrap();
        let buffers: Vec<_> = vertices.chunks(100).map(|it| gpu.upload(it).unwrap()).collect();
        let sizes: Vec<_> = buffers.iter().map(|_| gpu.buffer::<f32>(100).unwrap()).collect();
        let at_hand = Vec::from_iter(&buffers);
        let on_device = Vertices::new(&at_hand, 100, count);
        let kernels = DeviceChannels::new(&gpu, &channels).unwrap();
        kernels.bind(on_device, &Vec::from_iter(&sizes)).unwrap();

        let mut host =
            HostVertices { vertices: vertices.clone(), sizes: vec![Size::default(); count] };
        cpu::bind(&channels, &mut host);
        assert_ne!(host.vertices, vertices);
        for (index, (expected, size)) in host.vertices.iter().zip(&host.sizes).enumerate() {
            let at = index % 100..index % 100 + 1;
            let found = gpu.read::<Vertex>(&buffers[index / 100], at.clone()).unwrap()[0];
            assert_eq!(found, *expected, "{look}");
            assert_eq!(found.tint[3], vertices[index].tint[3], "the lag is kept");
            let found = gpu.read::<f32>(&sizes[index / 100], at).unwrap()[0];
            assert!((found - size.size_factor).abs() < 1e-5, "{look}: {found}, {size:?}");
        }
    }
}
