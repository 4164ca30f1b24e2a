//! Drivers that fail, and callers that slip.

use ocl_share::{
    Arg, Compute, CubeFace, Error, Flow, Format, Gl, Kind, Route, Shape, Share, devices,
};
use test_driver::{Driver, Process};

use crate::{Point, open};

const SMALL: Shape = Shape::D2(4, 4);

#[test]
fn a_driver_without_the_extension_is_never_asked_to_share() {
    Driver::new("").test(|| {
        let (gl, share) = open(&Route::ALL);
        assert!(!gl.drives(share.compute().device()));
        let reasons: Vec<_> = share.skipped().iter().map(ToString::to_string).collect();
        let lacks = [
            "gl-sharing: the device lacks cl_khr_gl_sharing",
            "external-memory: the device lacks cl_khr_external_memory_opaque_fd",
        ];
        assert_eq!((share.route(), &reasons[..]), (Route::HostCopy, &lacks.map(String::from)[..]));

        let refusal = Share::new(&gl, share.compute().device(), &[Route::GlSharing]).unwrap_err();
        assert!(refusal.to_string().ends_with(&format!("({})", lacks[0])), "{refusal}");
        assert!(Process::current().calls.iter().all(|call| !call.contains("GL")));
    });
}

#[test]
fn broken_sharing_gives_the_next_route_and_the_reason() {
    for (fault, reason) in [
        ("context-error=-1000", "(-1000)"),
        ("context-error=-9999", "(-9999)"),
        ("glx-only", "with this EGL context"),
        ("zeros=gl", "arrived as zeros"),
        ("scramble=gl", "arrived scrambled"),
        ("fail=clCreateFromGLBuffer:-7777", "clCreateFromGLBuffer failed with error -7777"),
    ] {
        Driver::new(&format!("gl-sharing,external-memory,{fault}")).test(|| {
            let (_gl, share) = open(&Route::ALL);
            assert_eq!(share.route(), Route::ExternalMemory);
            assert!(share.skipped()[0].reason.contains(reason), "{:?}", share.skipped());
        });
    }
}

#[test]
fn the_device_that_drives_gl_is_chosen_wherever_it_is_listed() {
    let driver = Driver::new("gl-sharing,global-gl,gl-device=2,gpu=1");
    driver.env("POCL_DEVICES", "pthread pthread pthread").test(|| {
        let gl = Gl::headless().unwrap();
        let share = Share::auto(&gl).unwrap();
        assert_eq!((share.compute().device().index, share.route()), (2, Route::GlSharing));
    });
}

#[test]
fn a_refused_format_alone_takes_another_route() {
    Driver::new("gl-sharing,external-memory,refuse-format=RGBA16F").test(|| {
        let (_gl, mut share) = open(&Route::ALL);
        let ids = [Format::Rgba8, Format::Rgba16F]
            .map(|format| share.create_texture("t", SMALL, format, Flow::Both).unwrap().into());
        let [shared, refused] = &share.objects()[..] else { panic!("two were made") };
        assert_eq!((shared.route, refused.route), (Route::GlSharing, Route::ExternalMemory));
        assert!(refused.skipped[0].reason.contains("(-39)"), "{refused:?}");
        share.acquire(&ids).unwrap().release().unwrap();

        assert!(share.check(Route::GlSharing, Kind::Texture(SMALL, Format::Rgba16F)).is_err());
        share.check(Route::GlSharing, Kind::StagedTexture(SMALL, Format::Rgba16F)).unwrap();
    });
}

#[test]
fn staged_textures_need_no_images() {
    Driver::new("gl-sharing,no-images,opencl-1.2").test(|| {
        let (_gl, mut share) = open(&Route::ALL);
        let error = share.create_texture("t", SMALL, Format::Rgba8, Flow::ToGl).unwrap_err();
        assert!(error.to_string().contains("use a staged texture"), "{error}");
        share.create_staged_texture("t", SMALL, Format::Rgba8, Flow::ToGl).unwrap();
        assert_eq!(share.objects()[0].route, Route::GlSharing);
    });
}

#[test]
fn what_does_not_fit_is_refused_and_the_rest_goes_on() {
    Driver::new("gl-sharing,external-memory,free-memory=1000000").test(|| {
        for route in Route::ALL {
            let (_gl, mut share) = open(&[route]);
            let small = share.create_buffer::<Point>("small", 10, Flow::ToGl).unwrap();
            let error = share.create_buffer::<Point>("large", 250_000, Flow::ToGl).unwrap_err();
            assert!(error.is_out_of_memory(), "{route}: {error}");
            assert!(error.to_string().starts_with("the buffer `large` needs 2.00 MB"), "{error}");
            assert!(share.compute().buffer::<u8>(2_000_000).unwrap_err().is_out_of_memory());
            share.acquire(&[small.into()]).unwrap().release().unwrap();
        }
    });
}

#[test]
fn missing_drivers_are_told_apart() {
    Driver::new("no-platform").rerun(|| assert!(matches!(devices(), Err(Error::NoPlatform))));
    Driver::new("no-device").rerun(|| assert!(matches!(devices(), Err(Error::NoDevice))));
    if cfg!(feature = "runtime-loading") {
        let driver = Driver::new("").env("OCL_SHARE_LIBRARY", "/nonexistent/libOpenCL.so");
        driver.rerun(|| assert!(matches!(devices(), Err(Error::NoLoader))));
    }
    Driver::new("silent-build-error").test(|| {
        let build = Compute::new(&devices().unwrap()[0]).unwrap().build("", "");
        assert!(matches!(build, Err(Error::Build { log }) if log.is_empty()));
    });
    Driver::new("").env("MESA_GL_VERSION_OVERRIDE", "2.1").rerun(|| {
        let message = Gl::headless().unwrap_err().to_string();
        assert!(
            message.starts_with("OpenGL 3.3 is needed") && message.contains("has 2.1"),
            "{message}"
        );
    });
}

#[test]
fn a_lost_device_is_an_error() {
    Driver::new("gl-sharing,lose-after=1").rerun(|| {
        let (_gl, mut share) = open(&Route::ALL);
        let program = share.compute().build("kernel void idle(global float *x) {}", "").unwrap();
        let id = share.create_buffer::<Point>("points", 4, Flow::ToGl).unwrap();
        let mut frame = || {
            let guard = share.acquire(&[id.into()])?;
            let (idle, args) = (program.kernel("idle")?, [Arg::buffer(guard.buffer(id)?)]);
            // SAFETY: the kernel does nothing.
            let _ = unsafe { guard.compute().launch(&idle, &args, &[1], None) }?;
            guard.release()
        };
        assert_eq!(frame().and_then(|_| frame()).unwrap_err().code(), Some(-9999));
    });
}

#[test]
fn any_call_of_a_hand_over_may_fail() {
    for call in [
        "clCreateCommandQueue",
        "clCreateFromGLTexture",
        "clCreateImage",
        "clCreateBufferWithProperties",
        "clEnqueueAcquireGLObjects",
        "clEnqueueFillBuffer",
        "clEnqueueCopyImageToBuffer",
        "clEnqueueMapBuffer",
        "clGetImageInfo",
    ] {
        Driver::new(&format!("gl-sharing,external-memory,fail={call}:-7777")).test(|| {
            let (gl, device) = (Gl::headless().unwrap(), devices().unwrap().remove(0));
            let outcomes = Route::ALL.map(|route| {
                let mut share = Share::new(&gl, &device, &[route])?;
                let points = share.create_buffer::<Point>("points", 4, Flow::Both)?;
                let picture = share.create_texture("t", SMALL, Format::Rgba8, Flow::Both)?;
                share.acquire(&[points.into(), picture.into()])?.release()
            });
            let errors: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
            assert!(!errors.is_empty());
            for message in errors.iter().map(ToString::to_string) {
                assert!(message.contains("error -7777") && !message.contains('\n'), "{message}");
            }
        });
    }
}

#[test]
fn a_thousand_objects_leave_nothing_behind() {
    Driver::new("gl-sharing,external-memory").test(|| {
        let descriptors = || std::fs::read_dir("/proc/self/fd").unwrap().count();
        for route in Route::ALL {
            let (_gl, mut share) = open(&[route]);
            let before = descriptors();
            for side in 0..334 {
                let shape = Shape::D2(1 + side % 16, 3);
                let id = share.create_staged_texture("t", shape, Format::Rgba16F, Flow::ToGl);
                share.remove(id.unwrap()).unwrap();
            }
            assert_eq!(descriptors(), before, "{route}");
            assert_eq!(Process::current().alive.get("memory"), None, "{route}");
        }
    });
}

#[test]
fn misuse_that_compiles_is_explained() {
    fn says<T>(result: ocl_share::Result<T>, message: &str) {
        let error = result.err().expect(message).to_string();
        assert!(error.contains(message), "{error}");
    }
    let (_gl, mut share) = open(&[Route::HostCopy]);
    says(share.create_buffer::<Point>("none", 0, Flow::ToGl), "`none` would be empty");
    says(share.create_buffer::<Point>("vast", 1 << 28, Flow::ToGl), "split it");
    let wide = Shape::D2(u32::MAX, u32::MAX);
    says(share.create_texture("wide", wide, Format::R8, Flow::ToGl), "a side of 4294967295");

    let points = share.create_buffer::<Point>("points", 4, Flow::ToGl).unwrap();
    let flat = share.create_texture("flat", SMALL, Format::R32Ui, Flow::Both).unwrap();
    says(share.vertex_range(points, 2..5), "2..5 leaves a buffer of 4");
    says(share.write(points, &[0; 32]), "only kernels write `points`");
    says(share.write(flat, &[0; 3]), "`flat` has 64 bytes, but 3 were given");
    says(share.texture_2d(flat), "`flat` is not a 2D texture of floats");

    let guard = share.acquire(&[flat.into()]).unwrap();
    says(guard.buffer(points), "`points` is not acquired");
    says(guard.texels(flat), "`flat` is not a staged texture");
    says(guard.face(flat, CubeFace::PositiveX), "`flat` is not a cube");
    std::mem::forget(guard);
    says(share.unsigned_texture_2d(flat), "`flat` is still acquired");
    share.remove(points).unwrap();
    share.unsigned_texture_2d(flat).unwrap();
    says(share.acquire(&[points.into()]), "has been removed");
}
