//! Habits of real drivers, as the test driver imitates them.

use std::time::{Duration, Instant};

use ocl_share::{Compute, Flow, Format, Route, Shape, devices, event_time, ocl};
use test_driver::{Driver, Process};

use crate::{Point, open, pattern};

fn finished_fill(buffer: &ocl::Buffer<u8>) -> ocl::Event {
    let mut event = ocl::Event::empty();
    buffer.cmd().fill(1, None).enew(&mut event).enq().unwrap();
    event.wait_for().unwrap();
    event
}

#[test]
fn event_times_are_nanoseconds_whatever_apples_driver_counts() {
    for switches in ["platform-name=Apple", "platform-name=Apple,event-ticks"] {
        Driver::new(switches).test(|| {
            let buffer = Compute::new(&devices().unwrap()[0]).unwrap().buffer(16).unwrap();
            let (start, pause) = (Instant::now(), Duration::from_millis(50));
            let first = event_time(&finished_fill(&buffer)).unwrap();
            std::thread::sleep(pause);
            let second = event_time(&finished_fill(&buffer)).unwrap();
            let between = Duration::from_nanos(second.start - first.end);
            assert!((pause * 9 / 10..start.elapsed() * 11 / 10).contains(&between), "{between:?}");
        });
    }
}

#[test]
fn a_driver_without_a_timer_gives_no_time() {
    Driver::new("zero-event-times").test(|| {
        let buffer = Compute::new(&devices().unwrap()[0]).unwrap().buffer(16).unwrap();
        assert_eq!(event_time(&finished_fill(&buffer)), None);
    });
}

#[test]
fn time_spent_inside_acquire_and_release_is_counted() {
    Driver::new("gl-sharing,blocking-handover=20").test(|| {
        let (_gl, mut share) = open(&[Route::GlSharing]);
        let id = share.create_buffer::<Point>("points", 4, Flow::ToGl).unwrap();
        let cost = share.acquire(&[id.into()]).unwrap().release().unwrap();
        assert!(cost.acquire.min(cost.release) >= Duration::from_millis(19), "{cost:?}");
    });
}

#[test]
fn a_rounded_up_buffer_keeps_its_length_and_takes_no_second_allocation() {
    Driver::new("gl-sharing,round-up=4096").test(|| {
        let (_gl, mut share) = open(&[Route::GlSharing]);
        let id = share.create_buffer::<Point>("points", 5, Flow::Both).unwrap();
        share.write(id, &pattern(40, 1)).unwrap();
        let guard = share.acquire(&[id.into()]).unwrap();
        let buffer = guard.buffer(id).unwrap();
        let mut read = vec![0; buffer.len()];
        buffer.read(&mut read).enq().unwrap();
        assert_eq!(read, pattern(40, 1));
        assert_eq!(Process::current().count("clCreateBuffer"), 0);
    });
}

#[test]
fn bindings_that_the_driver_changes_are_restored() {
    // The test driver reports a violation otherwise.
    Driver::new("gl-sharing,change-bindings").test(|| {
        let (_gl, mut share) = open(&[Route::GlSharing]);
        for shape in [Shape::D2(4, 4), Shape::D3(4, 4, 4), Shape::Cube(4)] {
            share.create_texture("image", shape, Format::Rgba8, Flow::Both).unwrap();
            share.create_staged_texture("staged", shape, Format::Rgba8, Flow::Both).unwrap();
        }
        assert_eq!(share.objects().len(), 6);
    });
}

#[test]
fn a_layout_that_is_wrong_only_in_large_textures_is_caught() {
    Driver::new("gl-sharing,scramble=textures,spoil-above=16").test(|| {
        let (_gl, mut share) = open(&Route::ALL);
        for shape in [Shape::D2(64, 64), Shape::D3(32, 32, 32), Shape::Cube(32)] {
            share.create_texture("image", shape, Format::Rgba8, Flow::ToGl).unwrap();
        }
        for object in share.objects() {
            assert_eq!(object.route, Route::HostCopy);
            assert!(object.skipped[0].reason.contains("scrambled"), "{object:?}");
        }
    });
}
