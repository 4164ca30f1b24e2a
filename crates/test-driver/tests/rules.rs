//! The layer against a bare client: each rule must catch the mistake that it is there for.

#![cfg(target_os = "linux")]

use std::ffi::CStr;
use std::sync::LazyLock;

use libloading::Library;
use test_driver::{Driver, Process};

const PATTERN: [u8; 8] = [1, 2, 3, 4, 5, 6, 7, 8];

/// Calls a function of OpenCL, EGL or GL whose arguments are all integers or pointers.
fn call(name: &CStr, arguments: &[usize]) -> usize {
    static LIBRARIES: LazyLock<[Library; 3]> = LazyLock::new(|| {
        // SAFETY: the system's own libraries.
        ["libOpenCL.so.1", "libEGL.so.1", "libGL.so.1"]
            .map(|file| unsafe { Library::new(file) }.expect(file))
    });
    type Function = unsafe extern "C" fn(
        usize,
        usize,
        usize,
        usize,
        usize,
        usize,
        usize,
        usize,
        usize,
    ) -> usize;
    let mut all = [0; 9];
    all[..arguments.len()].copy_from_slice(arguments);
    let [a, b, c, d, e, f, g, h, i] = all;
    // SAFETY: Linux's calling conventions pass each such argument in a word, and ignore extras.
    unsafe {
        let function = LIBRARIES.iter().find_map(|library| library.get::<Function>(name).ok());
        function.expect("no such function")(a, b, c, d, e, f, g, h, i)
    }
}

fn at<T>(value: &mut T) -> usize {
    std::ptr::from_mut(value).expose_provenance()
}

/// A GL buffer that holds `PATTERN`, shared with OpenCL.
#[derive(Clone, Copy)]
struct Client {
    display: usize,
    gl: usize,
    name: u32,
    context: usize,
    queue: usize,
    buffer: usize,
}

impl Client {
    fn new() -> Self {
        let (mut platform, mut device, mut name) = (0usize, 0usize, 0u32);
        call(c"clGetPlatformIDs", &[1, at(&mut platform)]);
        call(c"clGetDeviceIDs", &[platform, 0xFFFF_FFFF, 1, at(&mut device)]);
        let display = call(c"eglGetPlatformDisplay", &[0x31DD]);
        call(c"eglInitialize", &[display]);
        call(c"eglBindAPI", &[0x30A2]);
        let gl = call(c"eglCreateContext", &[display]);
        assert_ne!(gl, 0, "no headless GL context: install libegl-mesa0");
        call(c"eglMakeCurrent", &[display, 0, 0, gl]);
        call(c"glCreateBuffers", &[1, at(&mut name)]);
        call(c"glNamedBufferData", &[name as usize, 8, at(&mut { PATTERN }), 0x88E8]);

        let mut properties = [0x1084, platform, 0x2008, gl, 0x2009, display, 0];
        let context = call(c"clCreateContext", &[at(&mut properties), 1, at(&mut device)]);
        let queue = call(c"clCreateCommandQueue", &[context, device]);
        let buffer = call(c"clCreateFromGLBuffer", &[context, 1, name as usize]);
        assert_ne!(buffer, 0);
        Self { display, gl, name, context, queue, buffer }
    }

    fn acquire(mut self) -> i32 {
        call(c"clEnqueueAcquireGLObjects", &[self.queue, 1, at(&mut self.buffer)]) as i32
    }

    fn release(mut self) -> i32 {
        call(c"clEnqueueReleaseGLObjects", &[self.queue, 1, at(&mut self.buffer)]) as i32
    }

    fn finish(self) -> i32 {
        call(c"clFinish", &[self.queue]) as i32
    }

    fn cl_write(self, mut bytes: [u8; 8]) -> i32 {
        call(c"clEnqueueWriteBuffer", &[self.queue, self.buffer, 1, 0, 8, at(&mut bytes)]) as i32
    }

    fn cl_read(self) -> [u8; 8] {
        let mut bytes = [0; 8];
        call(c"clEnqueueReadBuffer", &[self.queue, self.buffer, 1, 0, 8, at(&mut bytes)]);
        bytes
    }

    fn gl_read(self) -> [u8; 8] {
        let mut bytes = [0; 8];
        call(c"glGetNamedBufferSubData", &[self.name as usize, 0, 8, at(&mut bytes)]);
        bytes
    }

    fn close(self) {
        call(c"clReleaseMemObject", &[self.buffer]);
        call(c"clReleaseCommandQueue", &[self.queue]);
        call(c"clReleaseContext", &[self.context]);
    }
}

#[track_caller]
fn assert_caught(rule: &str, mistake: impl FnOnce(Client)) {
    if let Some(report) = Driver::new("gl-sharing").rerun(|| mistake(Client::new())) {
        let violations = report.violations();
        assert!(violations.first().is_some_and(|first| first.contains(rule)), "{violations:?}");
    }
}

#[test]
fn data_reaches_gl_only_after_release_and_its_wait() {
    for (switches, before_the_wait) in [("gl-sharing", PATTERN), ("gl-sharing,gl-event", [9; 8])] {
        Driver::new(switches).test(|| {
            let client = Client::new();
            assert_eq!((client.acquire(), client.cl_read()), (0, PATTERN));
            assert_eq!((client.cl_write([9; 8]), client.gl_read()), (0, PATTERN));
            assert_eq!((client.release(), client.gl_read()), (0, before_the_wait));
            assert_eq!((client.finish(), client.gl_read()), (0, [9; 8]));
            assert_eq!(Process::current().host_bytes, 16);
            client.close();
        });
    }
}

#[test]
fn misuse_of_acquire_and_release_is_caught() {
    assert_caught("not acquired", |client| assert_eq!(client.cl_write([9; 8]), -59));
    assert_caught("acquired twice", |client| {
        assert_eq!([client.acquire(), client.acquire()], [0, -59])
    });
    assert_caught("not waited for", |client| {
        assert_eq!([client.acquire(), client.release(), client.acquire()], [0; 3]);
    });
    assert_caught("not current", |client| {
        assert_eq!(std::thread::spawn(move || client.acquire()).join().unwrap(), -59);
    });
    assert_caught("GL wrote", |client| {
        client.acquire();
        call(c"glNamedBufferSubData", &[client.name as usize, 0, 1, at(&mut 0u8)]);
        client.release();
    });
}

#[test]
fn the_wrong_teardown_order_is_caught() {
    assert_caught("deleted before", |mut client| {
        call(c"glDeleteBuffers", &[1, at(&mut client.name)]);
        client.close();
    });
    assert_caught("outlived its GL context", |client| {
        call(c"eglMakeCurrent", &[client.display]);
        call(c"eglDestroyContext", &[client.display, client.gl]);
        client.close();
    });
}

#[test]
fn a_leak_is_reported() {
    if let Some(report) = Driver::new("gl-sharing").rerun(|| _ = Client::new()) {
        assert_eq!(Vec::from_iter(report.main().alive.keys()), ["context", "memory", "queue"]);
    }
}

#[test]
fn switches_spoil_data_and_fail_the_chosen_call() {
    Driver::new("gl-sharing,scramble,fail-call=6:-9999").test(|| {
        let client = Client::new();
        assert_eq!([client.acquire(), client.acquire()], [-9999, 0]);
        assert_eq!(client.cl_read(), [8, 7, 6, 5, 4, 3, 2, 1]);
        assert_eq!([client.release(), client.finish()], [0, 0]);
        client.close();
    });
}
