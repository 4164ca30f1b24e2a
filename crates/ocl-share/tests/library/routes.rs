//! The same checks on every route.

use glium::index::{NoIndices, PrimitiveType};
use glium::texture::{MipmapsOption, Texture2d, UncompressedFloatFormat};
use glium::uniforms::{EmptyUniforms, Uniforms};
use glium::{Surface, uniform};
use ocl_share::{
    Arg, CubeFace, Flow, Format, Gl, Guard, Route, Shape, Share, TextureId, devices, glium,
};
use test_driver::{Driver, Process};

use crate::{Point, open, pattern};

const KERNELS: &str = include_str!("routes.cl");

#[test]
fn host_copy() {
    let (gl, mut share) = open(&[Route::HostCopy]);
    everything(&gl, &mut share);
}

#[test]
fn gl_sharing() {
    Driver::new("gl-sharing").test(|| {
        let (gl, mut share) = open(&Route::ALL);
        assert_eq!(share.route(), Route::GlSharing);
        everything(&gl, &mut share);
    });
}

#[test]
fn external_memory() {
    Driver::new("external-memory").test(|| {
        let (gl, mut share) = open(&Route::ALL);
        assert_eq!(share.route(), Route::ExternalMemory);
        assert!(gl.drives(share.compute().device()));
        everything(&gl, &mut share);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn every_route_of_the_gpu() {
    let gl = Gl::headless().unwrap();
    let device = devices().unwrap().into_iter().find(|device| gl.drives(device));
    let device = device.expect("no OpenCL device drives OpenGL; install the GPU's OpenCL driver");
    let best = Share::auto(&gl).unwrap().route();
    assert_ne!(best, Route::HostCopy);
    for route in Route::ALL {
        match Share::new(&gl, &device, &[route]) {
            Ok(mut share) => everything(&gl, &mut share),
            Err(error) => assert!(route != best && route != Route::HostCopy, "{error}"),
        }
    }
    crate::copies::everything(&ocl_share::Compute::new(&device).unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn a_queue_that_fails_after_the_release_does_not_hang_opengl_on_the_gpu() {
    let gl = Gl::headless().unwrap();
    let mut share = Share::auto(&gl).unwrap();
    let points = share.create_buffer::<Point>("points", 5, Flow::ToGl).unwrap();
    let gate = ocl_share::ocl::Event::user(share.compute().context()).unwrap();
    let guard = share.acquire(&[points.into()]).unwrap();
    guard.buffer(points).unwrap().cmd().fill(1, None).ewait(&gate).enq().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(std::time::Duration::from_millis(100));
            // SAFETY: the event is a live user event, and a negative status fails it.
            unsafe { ocl_share::ocl::ffi::clSetUserEventStatus(*gate.as_core().as_ptr_ref(), -5) }
        });
        let _ = guard.release();
    });
    assert_eq!(share.read(points).unwrap().len(), 40);
}

#[test]
fn with_gl_event_a_hand_over_does_not_finish_the_queue() {
    for (switches, finishes) in [("gl-sharing", 3), ("gl-sharing,gl-event", 0)] {
        Driver::new(switches).test(|| {
            let (gl, mut share) = open(&[Route::GlSharing]);
            points_move_in_place(&gl, &mut share);
            let id = share.create_buffer::<Point>("points", 8, Flow::ToGl).unwrap();
            let before = Process::current().count("clFinish");
            for _ in 0..3 {
                share.acquire(&[id.into()]).unwrap().release().unwrap();
            }
            assert_eq!(Process::current().count("clFinish") - before, finishes);
        });
    }
}

#[test]
fn host_copy_moves_only_the_named_objects_and_only_the_way_they_flow() {
    let (_gl, mut share) = open(&[Route::HostCopy]);
    let mut total = 0;
    for (flow, bytes) in [(Flow::ToGl, 80), (Flow::ToCl, 80), (Flow::Both, 160)] {
        let id = share.create_buffer::<Point>("points", 10, flow).unwrap();
        let cost = share.acquire(&[id.into(), id.into()]).unwrap().release().unwrap();
        total += bytes;
        assert_eq!(share.host_bytes(), total);
        assert_eq!(cost.acquire.is_zero(), flow == Flow::ToGl);
        assert_eq!(cost.release.is_zero(), flow == Flow::ToCl);
    }
}

#[test]
fn large_objects_reach_opengl_whole_through_pinned_memory() {
    Driver::new("gpu").test(|| {
        let (_gl, mut share) = open(&[Route::HostCopy]);
        // The second outgrows the first one's staging, and ends in a short piece.
        for len in [200_000, 1_200_001] {
            let id = share.create_buffer::<Point>("points", len, Flow::ToGl).unwrap();
            let bytes = pattern(len * size_of::<Point>(), 1);
            let reads = Process::current().count("clEnqueueReadBuffer");
            let guard = share.acquire(&[id.into()]).unwrap();
            guard.buffer(id).unwrap().write(&bytes).enq().unwrap();
            guard.release().unwrap();
            assert!(Process::current().count("clEnqueueReadBuffer") > reads);
            assert!(share.read(id).unwrap() == bytes);
        }
        let id = share
            .create_staged_texture("picture", Shape::D2(1100, 1001), Format::Rgba8, Flow::ToGl)
            .unwrap();
        let bytes = pattern(1100 * 1001 * 4, 2);
        let guard = share.acquire(&[id.into()]).unwrap();
        guard.texels(id).unwrap().write(&bytes).enq().unwrap();
        guard.release().unwrap();
        assert!(share.read(id).unwrap() == bytes);
    });
}

fn everything(gl: &Gl, share: &mut Share) {
    points_move_in_place(gl, share);
    a_drawn_texture_is_filtered(share);
    each_hand_over_reaches_the_drawing_that_follows_it(gl, share);
    shaders_find_each_face_where_the_kernel_put_it(gl, share);
    for &format in Format::ALL {
        for shape in [Shape::D2(1, 1), Shape::D2(33, 5), Shape::D3(17, 9, 5), Shape::Cube(3)] {
            texels_cross_both_ways(share, shape, format);
        }
    }
    texels_cross_both_ways(share, Shape::D2(641, 479), Format::R8);
    texels_cross_both_ways(share, Shape::D2(641, 479), Format::Rgba16F);
    assert_eq!(share.host_bytes() > 0, share.route() == Route::HostCopy);
    assert!(share.objects().iter().all(|object| object.route == share.route()));
}

fn points_move_in_place(gl: &Gl, share: &mut Share) {
    let place = share.compute().build(KERNELS, "").unwrap().kernel("place").unwrap();
    let points = share.create_buffer::<Point>("points", 5, Flow::ToGl).unwrap();
    assert_eq!(share.read(points).unwrap(), [0; 40]);
    for frame in 0..3 {
        let (guard, is_first) = (share.acquire(&[points.into()]).unwrap(), i32::from(frame == 0));
        let args = [Arg::buffer(guard.buffer(points).unwrap()), Arg::value(&is_first)];
        // SAFETY: there is one work item for each point.
        let _ = unsafe { guard.compute().launch(&place, &args, &[5], None) }.unwrap();
        drop(guard);
        let vertices = share.vertex_range(points, 1..5).unwrap();
        let picture = draw(gl, vertices, "position", "vec4(1)", &EmptyUniforms);
        let lit: Vec<_> = (0..64).filter(|&pixel| picture[pixel][0] == 1.0).collect();
        assert_eq!(lit, [9, 18, 27, 36].map(|pixel| pixel + frame));
    }
}

fn a_drawn_texture_is_filtered(share: &mut Share) {
    let swap = share.compute().build(KERNELS, "").unwrap().kernel("swap_red_and_blue").unwrap();
    let [from, to] = [Flow::ToCl, Flow::ToGl]
        .map(|flow| share.create_texture("frame", Shape::D2(3, 2), Format::Rgba8, flow).unwrap());
    let bottom_left = glium::Rect { left: 0, bottom: 0, width: 1, height: 1 };
    let red = Some((1.0, 0.0, 0.0, 1.0));
    share.texture_2d(from).unwrap().as_surface().clear(Some(&bottom_left), red, false, None, None);

    let guard = share.acquire(&[from.into(), to.into()]).unwrap();
    let args = [from, to].map(|id| Arg::image(guard.image(id).unwrap()));
    // SAFETY: there is one work item for each texel.
    let _ = unsafe { guard.compute().launch(&swap, &args, &[3, 2], None) }.unwrap();
    guard.release().unwrap();

    let rows: Vec<Vec<(u8, u8, u8, u8)>> = share.texture_2d(to).unwrap().read();
    let clear = (0, 0, 0, 0);
    assert_eq!(rows, [[(0, 0, 255, 255), clear, clear], [clear; 3]]);
}

/// OpenGL finishes after only some rounds, so that acquires find it both busy and idle.
fn each_hand_over_reaches_the_drawing_that_follows_it(gl: &Gl, share: &mut Share) {
    let shape = Shape::D2(300, 200);
    let id = share.create_staged_texture("frame", shape, Format::Rgba8, Flow::ToGl).unwrap();
    let mut copy_of_round = |round: u8| {
        let guard = share.acquire(&[id.into()]).unwrap();
        guard.texels(id).unwrap().cmd().fill(round, None).enq().unwrap();
        guard.release().unwrap();
        let (format, flat) = (UncompressedFloatFormat::U8U8U8U8, MipmapsOption::NoMipmap);
        let copy = Texture2d::empty_with_format(gl, format, flat, 300, 200).unwrap();
        let nearest = glium::uniforms::MagnifySamplerFilter::Nearest;
        share.texture_2d(id).unwrap().as_surface().fill(&copy.as_surface(), nearest);
        if round.is_multiple_of(3) {
            glium::backend::Facade::get_context(gl).finish();
        }
        (round, copy)
    };
    for (round, copy) in Vec::from_iter((1..=12).map(&mut copy_of_round)) {
        let copy: glium::texture::RawImage2d<u8> = copy.read();
        assert!(copy.data.iter().all(|&byte| byte == round), "round {round}");
    }
}

fn shaders_find_each_face_where_the_kernel_put_it(gl: &Gl, share: &mut Share) {
    let label = share.compute().build(KERNELS, "").unwrap().kernel("label").unwrap();
    let sky = share.create_texture("sky", Shape::Cube(3), Format::Rgba32F, Flow::ToGl).unwrap();
    let guard = share.acquire(&[sky.into()]).unwrap();
    for (face, number) in CubeFace::ALL.into_iter().zip(0_i32..) {
        let args = [Arg::image(guard.face(sky, face).unwrap()), Arg::value(&number)];
        // SAFETY: there is one work item for each texel.
        let _ = unsafe { guard.compute().launch(&label, &args, &[3, 3], None) }.unwrap();
    }
    guard.release().unwrap();

    // Pixel n looks along +x, -x, +y, -y, +z, -z in turn, at the middle texel of that face.
    let position = "vec2((gl_VertexID + 0.5) / 4.0 - 1.0, -0.875)";
    let colour =
        "texture(sky, mat3(1)[int(gl_FragCoord.x) / 2] * (1 - int(gl_FragCoord.x) % 2 * 2))";
    let six = glium::vertex::EmptyVertexAttributes { len: 6 };
    let picture = draw(gl, six, position, colour, &uniform! { sky: share.cubemap(sky).unwrap() });
    for (face, seen) in picture[..6].iter().enumerate() {
        let expected = [1.0, 1.0, face as f32, 1.0];
        assert!(seen.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.02), "{face}: {seen:?}");
    }
}

fn texels_cross_both_ways(share: &mut Share, shape: Shape, format: Format) {
    for staged in [false, true] {
        let create = if staged { Share::create_staged_texture } else { Share::create_texture };
        let id = create(share, "texture", shape, format, Flow::Both).unwrap();
        let case = format!("{shape} {format}, staged: {staged}");
        assert_eq!(share.objects().pop().unwrap().route, share.route(), "{case}");
        let zeros = share.read(id).unwrap();
        assert!(zeros.iter().all(|&byte| byte == 0), "{case} does not start as zeros");

        let (from_gl, from_cl) = (pattern(zeros.len(), 1), pattern(zeros.len(), 2));
        share.write(id, &from_gl).unwrap();
        let guard = share.acquire(&[id.into()]).unwrap();
        assert!(exchange(&guard, id, &from_cl) == from_gl, "{case} reached OpenCL wrongly");
        guard.release().unwrap();
        assert!(share.read(id).unwrap() == from_cl, "{case} reached OpenGL wrongly");
        share.remove(id).unwrap();
    }
}

/// Replaces what kernels see of a texture, and returns what was there.
fn exchange(guard: &Guard<'_>, id: TextureId, new: &[u8]) -> Vec<u8> {
    let mut old = vec![0; new.len()];
    if let Ok(texels) = guard.texels(id) {
        texels.read(&mut old).enq().unwrap();
        texels.write(new).enq().unwrap();
        return old;
    }
    let images = match guard.image(id) {
        Ok(image) => vec![image],
        Err(_) => CubeFace::ALL.map(|face| guard.face(id, face).unwrap()).to_vec(),
    };
    let each = new.len() / images.len();
    for ((image, old), new) in images.iter().zip(old.chunks_mut(each)).zip(new.chunks(each)) {
        image.read(old).enq().unwrap();
        image.write(new).enq().unwrap();
    }
    old
}

/// Draws points into 8x8 pixels, with a GLSL expression each for their position and colour.
fn draw<'a>(
    gl: &Gl,
    vertices: impl Into<glium::vertex::VerticesSource<'a>>,
    position: &str,
    colour: &str,
    uniforms: &impl Uniforms,
) -> Vec<[f32; 4]> {
    let input = if position == "position" { "in vec2 position;" } else { "" };
    let vertex =
        format!("#version 330\n{input} void main() {{ gl_Position = vec4({position}, 0, 1); }}");
    let fragment = format!(
        "#version 330\nuniform samplerCube sky; out vec4 c; void main() {{ c = {colour}; }}"
    );
    let program = glium::Program::from_source(gl, &vertex, &fragment, None).unwrap();
    let format = UncompressedFloatFormat::F32F32F32F32;
    let target = Texture2d::empty_with_format(gl, format, MipmapsOption::NoMipmap, 8, 8).unwrap();
    let (mut surface, points) = (target.as_surface(), NoIndices(PrimitiveType::Points));
    surface.clear_color(0.0, 0.0, 0.0, 0.0);
    surface.draw(vertices, points, &program, uniforms, &Default::default()).unwrap();
    // SAFETY: desktop OpenGL reads any texture as floats.
    let rows: Vec<Vec<(f32, f32, f32, f32)>> = unsafe { target.unchecked_read() };
    rows.concat().into_iter().map(<[f32; 4]>::from).collect()
}
