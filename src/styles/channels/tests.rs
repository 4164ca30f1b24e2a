use super::device::DeviceChannels;
use super::{Channels, ColorScale, Columns, Overview, cpu, resolve};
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
    let overview = &Overview::of(particles);
    let columns = Columns { particles, overview, origin: [0.0; 3], needs_tinting: true };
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
fn large_ids_keep_their_order() {
    let ids = with("id", Values::U64(vec![1 << 50, (1 << 50) + 1, (1 << 50) + 2]));
    assert_eq!(places("color_by = 'id'", &ids).0, [0.0, 0.5, 1.0]);
}

fn elements() -> Particles {
    with("element", Values::Text(["O", "H", "C"].map(Into::into).into()))
}

#[test]
fn names_and_a_few_whole_numbers_are_categories_unless_a_range_is_given() {
    let entries = |look, particles: &Particles| {
        let (found, scale) = places(look, particles);
        (
            Vec::from_iter(found.iter().map(|it| (it * 255.0 + 0.5) as u8)),
            scale.categories.join(" "),
        )
    };
    assert_eq!(entries("color_by = 'element'", &elements()), (vec![2, 1, 0], "C H O".into()));
    let types = with("type", Values::F32(vec![10.0, -0.0, f32::NAN, 9.0, 0.0]));
    assert_eq!(entries("color_by = 'type'", &types), (vec![2, 0, 255, 1, 0], "0 9 10".into()));
    assert_eq!(entries("color_by = 'type', color_range = [0, 10]", &types).1, "");
    assert_eq!(entries("color_by = 'n'", &with("n", Values::I64((0..21).collect()))).1, "");

    let names = with("name", Values::Text((0..256).map(|it| format!("star {it}")).collect()));
    let error = resolved("color_by = 'name'", 256, &names).err().unwrap().to_string();
    assert!(error.contains("more than 255 different texts"), "{error}");
}

/// The places of the particles that are left, among some that lie at x = 0, 1, 2 and so on.
fn shown(look: &str, particles: &Particles) -> Result<Vec<usize>> {
    let count = particles.attributes[0].values.len();
    let (channels, _) = resolved(look, count, particles)?;
    let vertex = |index| Vertex { position: [index as f32, 0.0, 0.0], ..Vertex::default() };
    Ok((0..count).filter(|&index| !cpu::is_hidden(&channels, &vertex(index), index)).collect())
}

#[test]
fn ranges_values_and_the_box_hide_together() {
    let heat = with("T", Values::F32(vec![0.0, 0.1, 0.2, f32::NAN, 0.4]));
    let ids = with("id", Values::U64((0..70).map(|it| u64::MAX - it).collect()));
    let cases: [(&str, &Particles, &[usize]); 9] = [
        ("hide_by = 'T', show_range = [0.2, 0.1]", &heat, &[1, 2]),
        ("hide_by = 'T', hide_range = [0.1, inf]", &heat, &[0, 3]),
        ("hide_by = 'T', hide_values = [0.1, 0], clip_x = [-inf, 3]", &heat, &[2, 3]),
        ("hide_by = 'x', show_range = [1, 4], hide_range = [2, 2]", &heat, &[1, 3, 4]),
        ("clip_x = [1, 2], clip_z = [0, 0]", &heat, &[1, 2]),
        ("clip_y = [1, 2]", &heat, &[]),
        ("hide_by = 'element', hide_values = 'H'", &elements(), &[0, 2]),
        ("hide_by = 'index', show_values = [33, 69]", &ids, &[33, 69]),
        ("hide_by = 'id', show_values = ['18446744073709551614']", &ids, &[1]),
    ];
    for (look, particles, expected) in cases {
        assert_eq!(shown(look, particles).unwrap(), expected, "{look}");
    }
    for (look, particles, advice) in [
        ("show_range = [0, 1]", &heat, "`look.hide_by` must name the column"),
        ("hide_by = 'T', show_range = [0, nan]", &heat, "two numbers"),
        ("hide_by = 'Q', show_range = [0, 1]", &heat, "no attribute `Q`"),
        ("hide_by = 'T', hide_values = ['hot']", &heat, "`hot` is not a number"),
        ("hide_by = 'z', hide_values = [1]", &heat, "give it a show_range"),
        ("hide_by = 'element', hide_range = [0, 1]", &elements(), "use show_values"),
    ] {
        let error = format!("{:#}", shown(look, particles).unwrap_err());
        assert!(error.contains(advice), "{look}: {error}");
    }
}

#[test]
fn a_column_with_a_built_in_name_needs_the_prefix_and_a_missing_one_is_refused() {
    let gas = with("density", Values::F32(vec![0.5, 1.5, 2.5]));
    assert_eq!(places("color_by = 'column:density'", &gas).0, [0.0, 0.5, 1.0]);
    let error = resolved("size_by = 'rho'", 3, &gas).err().unwrap().to_string();
    assert!(error.contains("look.size_by") && error.ends_with("index, column:density"), "{error}");
}

#[test]
fn the_kernels_match_the_cpu_reference_across_buffers() {
    let gpu = Gpu::for_tests();
    let looks = [
        "color_by = 'own', size_by = 'index', hide_by = 'mass', hide_range = [0.2, 0.6]",
        "color_by = 'mass', size_by = 'speed', size_log = true, clip_y = [-0.2, 0.3]",
        "hide_by = 'vz', show_range = [-0.5, 0.5], hide_range = [0, 0.2], color_by = 'z', size_by = 'vy', size_range = [1, -1]",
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
