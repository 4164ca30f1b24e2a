//! OpenCL alone.

use ocl_share::{Arg, Compute, Error, devices, event_time, ocl};

const SOURCE: &str = "
    kernel void count(global uint *numbers, uint first) {
        numbers[get_global_id(0)] += first + get_global_id(0);
    }
    kernel void paint(write_only image2d_t picture, local float *scratch) {}";

fn compute() -> Compute {
    Compute::new(&devices().unwrap()[0]).unwrap()
}

#[test]
fn a_kernel_runs_on_a_zeroed_buffer_and_is_timed() {
    let compute = compute();
    let kernel = compute.build(SOURCE, "").unwrap().kernel("count").unwrap();
    let numbers = compute.buffer::<u32>(5).unwrap();
    let args = [Arg::buffer(&numbers), Arg::value(&10_u32)];
    // SAFETY: there is one work item for each number, or none at all.
    let event = unsafe {
        let _ = compute.launch(&kernel, &args, &[0], None).unwrap();
        compute.launch(&kernel, &args, &[5], None).unwrap()
    };
    let mut read = vec![0; 5];
    numbers.read(&mut read).enq().unwrap();
    assert_eq!(read, [10, 11, 12, 13, 14]);
    assert!(event_time(&event).is_some_and(|time| time.start > 0));
    assert_eq!(event_time(&ocl::Event::user(compute.context()).unwrap()), None);
}

#[test]
fn wrong_arguments_are_refused_by_name() {
    let compute = compute();
    let program = compute.build(SOURCE, "").unwrap();
    let buffer = compute.buffer::<u32>(4).unwrap();
    let image = ocl::Image::<u8>::builder()
        .image_type(ocl::enums::MemObjectType::Image2d)
        .channel_data_type(ocl::enums::ImageChannelDataType::UnormInt8)
        .dims((2, 2))
        .queue(compute.queue().clone())
        .build()
        .unwrap();
    let refusal = |name, args: &[Arg<'_>]| {
        // SAFETY: the launch is refused.
        let launch = unsafe { compute.launch(&program.kernel(name).unwrap(), args, &[1], None) };
        launch.unwrap_err().to_string()
    };
    assert_eq!(
        refusal("count", &[Arg::image(&image), Arg::value(&0_u32)]),
        "argument 0 (`numbers`) of kernel `count` takes a buffer, but was given an image"
    );
    assert_eq!(
        refusal("paint", &[Arg::buffer(&buffer), Arg::local(4)]),
        "argument 0 (`picture`) of kernel `paint` takes an image, but was given a buffer"
    );
    assert_eq!(
        refusal("count", &[Arg::buffer(&buffer), Arg::value(&0_u64)]),
        "argument 1 (`first`) of kernel `count` does not take 8 bytes"
    );
    assert_eq!(refusal("count", &[]), "kernel `count` takes 2 arguments, but was given 0");
}

#[test]
fn a_failed_build_gives_one_line_and_keeps_the_log() {
    let error = compute().build("kernel void k() { undeclared = 1; }", "").unwrap_err();
    assert!(matches!(&error, Error::Build { log } if log.contains("undeclared")));
    assert!(error.to_string().contains("undeclared") && !error.to_string().contains('\n'));
}

#[test]
fn a_buffer_past_the_limit_gives_the_size_and_the_limit() {
    let error = compute().buffer::<f32>(1 << 42).unwrap_err();
    assert!(error.is_out_of_memory());
    assert!(error.to_string().starts_with("a buffer needs 17.59 TB, and "), "{error}");
    assert!(compute().buffer::<f32>(usize::MAX).unwrap_err().is_out_of_memory());
}
