//! The fountain of "How it works", under the driver that reports any misuse of a shared buffer.

use super::*;
use crate::engine::{GuidedFountain, Measured};
use ocl_share::Route;
use test_driver::{Driver, Process};

fn open(gl: &Gl) -> anyhow::Result<GuidedFountain> {
    block_on(GuidedFountain::open(gl, Options::default(), (64, 48)))
}

/// What each stop of a frame measured, and whether the driver then had the buffer acquired.
fn stops(fountain: &mut GuidedFountain) -> ([Measured; 4], [bool; 4]) {
    let (mut measured, mut held) = (Vec::new(), Vec::new());
    let stop = async |it| {
        let calls = Process::current();
        held.push(
            calls.count("clEnqueueAcquireGLObjects") > calls.count("clEnqueueReleaseGLObjects"),
        );
        measured.push(it);
    };
    block_on(fountain.frame_with_stops(stop)).unwrap();
    (measured.try_into().unwrap(), held.try_into().unwrap())
}

#[test]
fn a_frame_with_stops_is_a_real_frame_on_either_route() {
    Driver::new("gl-sharing").test(|| {
        let gl = Gl::headless().unwrap();
        let (mut fountain, mut plain) = (open(&gl).unwrap(), open(&gl).unwrap().engine);
        for (route, bytes) in [(Route::GlSharing, 0), (Route::HostCopy, 640_000)] {
            block_on(fountain.switch_route(route)).unwrap();
            let ([acquire, kernel, release, draw], held) = stops(&mut fountain);
            let is_shared = route == Route::GlSharing;
            assert_eq!(held, [is_shared, is_shared, false, false]);
            assert_eq!(release.host_bytes, Some(bytes));
            assert_eq!([acquire.before, acquire.after], [kernel.before; 2]);
            assert_eq!([release.before, release.after, draw.after], [kernel.after; 3]);
            let (before, after) = (kernel.before, kernel.after);
            assert!((after.velocity[2] - before.velocity[2] + 0.098).abs() < 1e-5, "{kernel:?}");
            assert!(after.position[2] > before.position[2] && !kernel.time.is_zero());

            let behind = fountain.engine.steps() - plain.steps();
            run(&mut plain, behind as u32);
            assert!(state(&mut fountain.engine) == state(&mut plain));
            assert_eq!(fountain.engine.picture().unwrap(), plain.picture().unwrap());
        }
        let refusal = block_on(fountain.switch_route(Route::ExternalMemory)).unwrap_err();
        assert!(format!("{refusal:#}").contains("external-memory"), "{refusal:#}");
        assert_eq!(stops(&mut fountain).0[2].host_bytes, Some(640_000));
    });
}

#[test]
fn an_edited_kernel_outlasts_a_switch_and_a_bad_edit_and_can_be_undone() {
    Driver::new("gl-sharing").test(|| {
        let mut fountain = open(&Gl::headless().unwrap()).unwrap();
        let push = |fountain: &mut GuidedFountain| {
            let kernel = stops(fountain).0[1];
            kernel.after.velocity[0] - kernel.before.velocity[0]
        };
        let edit = "kernel void points_step(global Vertex *it, Span span, Params params, WORLD_PARAMETERS) {
            if (get_global_id(0) < span.end) it[get_global_id(0)].velocity_tint.x += 1.0f;
        }";
        block_on(fountain.set_kernel(Some(edit.into()))).unwrap();
        assert_eq!(push(&mut fountain), 1.0);

        for (bad, phrases) in [
            (edit.replace("1.0f", "wind"), ["line 2: `points_step` does not build", "wind"]),
            (edit.repeat(100), ["bytes", "keep it to 8000"]),
        ] {
            let error = format!("{:#}", block_on(fountain.check_kernel(bad)).unwrap_err());
            assert!(phrases.iter().all(|phrase| error.contains(phrase)), "{error}");
        }
        block_on(fountain.switch_route(Route::HostCopy)).unwrap();
        assert_eq!(push(&mut fountain), 1.0);
        block_on(fountain.set_kernel(None)).unwrap();
        assert_eq!(push(&mut fountain), 0.0);
    });
}

#[test]
fn without_opencl_the_guided_fountain_says_what_to_install() {
    Driver::new("no-platform").test(|| {
        let error = open(&Gl::headless().unwrap()).err().unwrap().to_string();
        assert!(error.contains("needs OpenCL") && error.contains("install"), "{error}");
    });
}
