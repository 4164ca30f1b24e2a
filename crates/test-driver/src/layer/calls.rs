//! The calls that the layer takes over, each with its place in `cl_icd_dispatch`.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "these are OpenCL's functions")]

use std::ffi::{CStr, c_char};

use super::abi::{Events, Handle, Out, Outcome, Query, Raw, ask, check, list, pairs};
use super::abi::{INVALID_OPERATION, PLATFORM_NOT_FOUND, SUCCESS};
use super::objects::{Kind, hold, release, retain};
use super::sharing::{self, Route};
use super::{ENTRIES, SWITCHES, devices, gate, kernels, log, memory, programs};

/// Runs a call that returns an object and reports its status through an argument.
pub fn made<T>(create: impl FnOnce(Out<i32>) -> T) -> Outcome<T> {
    let mut status = SUCCESS;
    let object = create(Out::to(&mut status));
    check(status).map(|()| object)
}

/// Turns a list of calls into `below`, `entry`, `CALLS` and `table`.
///
/// A call's handler gives an `Outcome`, and may run the closure named between the bars to pass
/// the call on. `(…) creates` marks a call that returns an object and takes a last argument for
/// its status.
macro_rules! calls {
    ($($index:literal $name:ident($($arg:ident: $type:ty),*) $($creates:ident)?
        = |$go:pat_param| $handler:expr;)*) => {
        /// The names of the calls.
        pub const CALLS: &[&str] = &[$(stringify!($name),)* ACQUIRE_EXTERNAL, RELEASE_EXTERNAL];

        /// The driver's own functions. Their arguments must be as OpenCL requires.
        pub mod below {
            use super::*;
            $(calls!(@below $index $name($($arg: $type),*) $($creates)?);)*
        }

        mod entry {
            use super::*;
            $(calls!(@entry $name($($arg: $type),*) $($creates)? = |$go| $handler);)*
        }

        pub fn table() -> [usize; ENTRIES] {
            let mut table = *crate::layer::BELOW.get().expect("the layer is initialised");
            $(table[$index] = entry::$name as *const () as usize;)*
            table[FUNCTION_ADDRESS] = function_address as *const () as usize;
            table
        }
    };
    (@below $index:literal $name:ident($($arg:ident: $type:ty),*) creates) => {
        calls!(@forward $index $name($($arg: $type,)* status: Out<i32>) -> Handle);
    };
    (@below $index:literal $name:ident($($arg:ident: $type:ty),*)) => {
        calls!(@forward $index $name($($arg: $type),*) -> i32);
    };
    (@forward $index:literal $name:ident($($arg:ident: $type:ty),*) -> $result:ty) => {
        pub unsafe fn $name($($arg: $type),*) -> $result {
            // SAFETY: the caller's promise.
            unsafe { driver::<unsafe extern "C" fn($($type),*) -> $result>($index)($($arg),*) }
        }
    };
    (@entry $name:ident($($arg:ident: $type:ty),*) creates = |$go:pat_param| $handler:expr) => {
        pub unsafe extern "C" fn $name($($arg: $type,)* status: Out<i32>) -> Handle {
            // SAFETY: the program keeps OpenCL's rules for this call's pointers and lengths.
            let outcome: Outcome<Handle> = pass(stringify!($name), || unsafe {
                let $go = || made(|status| below::$name($($arg,)* status));
                $handler
            });
            status.set(outcome.err().unwrap_or(SUCCESS));
            outcome.unwrap_or(0)
        }
    };
    (@entry $name:ident($($arg:ident: $type:ty),*) = |$go:pat_param| $handler:expr) => {
        pub unsafe extern "C" fn $name($($arg: $type),*) -> i32 {
            // SAFETY: the program keeps OpenCL's rules for this call's pointers and lengths.
            let outcome: Outcome = pass(stringify!($name), || unsafe {
                let $go = || below::$name($($arg),*);
                $handler
            });
            outcome.err().unwrap_or(SUCCESS)
        }
    };
}

/// The function below the layer at `index`.
///
/// # Safety
/// `F` is that function's type.
unsafe fn driver<F>(index: usize) -> F {
    let table = crate::layer::BELOW.get().expect("the layer is initialised");
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute_copy(&table[index]) }
}

fn pass<T>(call: &str, handler: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    let verdict = gate::enter(call);
    // A program can do nothing about a failed release, so it still lets go of the object.
    if call.starts_with("clRelease") {
        return verdict.and(handler());
    }
    verdict.and_then(|()| handler())
}

/// Refuses a call that OpenCL 1.2 does not have, when that is the version.
fn after_1_2(call: &str) -> Outcome {
    let what = format_args!("{call} on an OpenCL 1.2 driver");
    if SWITCHES.opencl_1_2 { Err(log::violation(INVALID_OPERATION, what)) } else { Ok(()) }
}

type List = *const Handle;
type Sizes = *const usize;
type Done<'a> = Out<'a, Handle>;
type Len<'a> = Out<'a, usize>;

/// # Safety
/// `waits` is null or points at `count` events.
unsafe fn events(count: u32, waits: List, done: Done) -> Events {
    // SAFETY: the caller's promise.
    Events { waits: unsafe { list(count, waits) }, done }
}

/// Passes on a command that may block, which is a wait for all before it on `queue` too.
fn blocked(queue: Handle, blocking: u32, outcome: Outcome) -> Outcome {
    outcome.and_then(|()| if blocking == 0 { Ok(()) } else { sharing::finished(queue) })
}

/// Passes on a call that returns a mapping, as if it returned a status.
fn map(
    used: Handle,
    bytes: usize,
    events: Events,
    go: impl FnOnce() -> Outcome<usize>,
) -> Outcome<usize> {
    let mut address = 0;
    let forward = || go().map(|mapped| address = mapped).err().unwrap_or(SUCCESS);
    memory::command(&[used], bytes, events, forward).map(|()| address)
}

/// `clGetEventProfilingInfo`, in the unit that the switches give.
fn event_time(event: Handle, query: Query, go: impl FnOnce() -> i32) -> Outcome {
    check(go())?;
    if SWITCHES.zero_event_times {
        check(query.answer(&[0u64]))
    } else if SWITCHES.event_ticks {
        let nanoseconds: u64 = ask(below::clGetEventProfilingInfo, event, query.name);
        check(query.answer(&[(u128::from(nanoseconds) * 3 / 125) as u64]))
    } else {
        Ok(())
    }
}

const FUNCTION_ADDRESS: usize = 107;
const ACQUIRE_EXTERNAL: &str = "clEnqueueAcquireExternalMemObjectsKHR";
const RELEASE_EXTERNAL: &str = "clEnqueueReleaseExternalMemObjectsKHR";

/// `clGetExtensionFunctionAddressForPlatform`.
unsafe extern "C" fn function_address(platform: Handle, name: *const c_char) -> *const () {
    // SAFETY: the program passes a C string, and the driver's function has this one's type.
    unsafe {
        match CStr::from_ptr(name).to_str() {
            Ok("clGetGLContextInfoKHR") => entry::clGetGLContextInfoKHR as _,
            Ok(ACQUIRE_EXTERNAL) if SWITCHES.external_memory => hand_over_external::<true> as _,
            Ok(RELEASE_EXTERNAL) if SWITCHES.external_memory => hand_over_external::<false> as _,
            _ => driver::<unsafe extern "C" fn(Handle, *const c_char) -> *const ()>(
                FUNCTION_ADDRESS,
            )(platform, name),
        }
    }
}

unsafe extern "C" fn hand_over_external<const ACQUIRE: bool>(
    queue: Handle,
    count: u32,
    all: List,
    n: u32,
    waits: List,
    done: Done,
) -> i32 {
    // SAFETY: the program gives each list's length.
    let (all, events) = unsafe { (list(count, all), events(n, waits, done)) };
    let outcome = if ACQUIRE {
        pass(ACQUIRE_EXTERNAL, || sharing::acquire(Route::External, queue, all, events))
    } else {
        pass(RELEASE_EXTERNAL, || sharing::release(Route::External, queue, all, events))
    };
    outcome.err().unwrap_or(SUCCESS)
}

calls! {
    0 clGetPlatformIDs(room: u32, platforms: *mut Handle, count: Out<u32>) = |go| {
        if SWITCHES.no_platform {
            count.set(0);
            return Err(log::fault(PLATFORM_NOT_FOUND, "no platform"));
        }
        check(go())
    };
    1 clGetPlatformInfo(platform: Handle, name: u32, size: usize, value: Raw, len: Len)
        = |go| devices::platform_info(platform, Query::new(name, size, value, len), go);
    2 clGetDeviceIDs(platform: Handle, kind: u64, room: u32, ids: *mut Handle, count: Out<u32>) = |_| {
        let room = Query::new(0, room as usize * size_of::<Handle>(), ids.cast(), Out::NONE);
        devices::list(platform, kind, room, count)
    };
    3 clGetDeviceInfo(device: Handle, name: u32, size: usize, value: Raw, len: Len)
        = |go| devices::device_info(device, Query::new(name, size, value, len), go);

    4 clCreateContext(properties: Sizes, count: u32, ids: List, notify: Raw, data: Raw) creates
        = |_| sharing::create_context(&pairs(properties), list(count, ids), |plain| {
            made(|status| below::clCreateContext(plain, count, ids, notify, data, status))
        });
    5 clCreateContextFromType(properties: Sizes, kind: u64, notify: Raw, data: Raw) creates
        = |_| sharing::create_context(&pairs(properties), &[], |plain| {
            made(|status| below::clCreateContextFromType(plain, kind, notify, data, status))
        });
    6 clRetainContext(it: Handle) = |go| retain(Kind::Context, it, go);
    7 clReleaseContext(it: Handle) = |go| release(Kind::Context, it, go);
    8 clGetContextInfo(context: Handle, name: u32, size: usize, value: Raw, len: Len)
        = |go| sharing::context_info(context, Query::new(name, size, value, len), go);

    9 clCreateCommandQueue(context: Handle, device: Handle, flags: u64) creates
        = |go| Ok(hold(Kind::Queue, go()?));
    123 clCreateCommandQueueWithProperties(context: Handle, device: Handle, properties: Raw) creates
        = |go| after_1_2("clCreateCommandQueueWithProperties").and_then(|()| Ok(hold(Kind::Queue, go()?)));
    10 clRetainCommandQueue(it: Handle) = |go| retain(Kind::Queue, it, go);
    11 clReleaseCommandQueue(it: Handle) = |go| release(Kind::Queue, it, go);
    12 clGetCommandQueueInfo(it: Handle, name: u32, size: usize, value: Raw, len: Len) = |go| check(go());
    46 clFlush(queue: Handle) = |go| check(go());
    47 clFinish(queue: Handle) = |go| blocked(queue, 1, check(go()));

    14 clCreateBuffer(context: Handle, flags: u64, size: usize, host: Raw) creates = |go| {
        if !host.is_null() {
            log::record("host-bytes", size);
        }
        memory::create_buffer(size, go)
    };
    146 clCreateBufferWithProperties(context: Handle, properties: *const u64, flags: u64, size: usize,
        host: Raw) creates = |go| {
        after_1_2("clCreateBufferWithProperties")?;
        if properties.is_null() || *properties == 0 {
            memory::create_buffer(size, go)
        } else {
            sharing::import(context, properties, flags, size)
        }
    };
    82 clCreateSubBuffer(buffer: Handle, flags: u64, kind: u32, region: Raw) creates
        = |go| memory::create_part(buffer, go);
    96 clCreateImage(context: Handle, flags: u64, format: Raw, description: Raw, host: Raw) creates
        = |go| memory::create_image(go);
    17 clRetainMemObject(it: Handle) = |go| retain(Kind::Memory, it, go);
    18 clReleaseMemObject(it: Handle) = |go| release(Kind::Memory, it, go);
    19 clGetSupportedImageFormats(context: Handle, flags: u64, kind: u32, room: u32, formats: Raw,
        count: Out<u32>) = |go| {
        count.set(0);
        if SWITCHES.no_images { Ok(()) } else { check(go()) }
    };
    20 clGetMemObjectInfo(it: Handle, name: u32, size: usize, value: Raw, len: Len) = |go| check(go());
    21 clGetImageInfo(it: Handle, name: u32, size: usize, value: Raw, len: Len) = |go| check(go());

    22 clCreateSampler(context: Handle, normalized: u32, addressing: u32, filter: u32) creates
        = |go| Ok(hold(Kind::Sampler, go()?));
    23 clRetainSampler(it: Handle) = |go| retain(Kind::Sampler, it, go);
    24 clReleaseSampler(it: Handle) = |go| release(Kind::Sampler, it, go);

    26 clCreateProgramWithSource(context: Handle, count: u32, texts: *const *const c_char,
        lengths: Sizes) creates = |_| programs::create(context, list(count, texts), list(count, lengths));
    27 clCreateProgramWithBinary(context: Handle, count: u32, ids: List, lengths: Sizes, binaries: Raw,
        statuses: Raw) creates = |go| Ok(hold(Kind::Program, go()?));
    28 clRetainProgram(it: Handle) = |go| retain(Kind::Program, it, go);
    29 clReleaseProgram(it: Handle) = |go| release(Kind::Program, it, go);
    30 clBuildProgram(program: Handle, count: u32, ids: List, options: *const c_char, notify: Raw,
        data: Raw) = |_| {
        let options = (!options.is_null()).then(|| CStr::from_ptr(options));
        programs::build(program, list(count, ids), options, |options| {
            below::clBuildProgram(program, count, ids, options, notify, data)
        })
    };
    32 clGetProgramInfo(it: Handle, name: u32, size: usize, value: Raw, len: Len) = |go| check(go());
    33 clGetProgramBuildInfo(program: Handle, device: Handle, name: u32, size: usize, value: Raw, len: Len)
        = |go| programs::build_info(program, Query::new(name, size, value, len), go);

    34 clCreateKernel(program: Handle, name: *const c_char) creates
        = |go| programs::built(program).and_then(|()| Ok(hold(Kind::Kernel, go()?)));
    35 clCreateKernelsInProgram(program: Handle, room: u32, all: *mut Handle, count: Out<u32>) = |_| {
        let mut made = 0;
        programs::built(program)?;
        check(below::clCreateKernelsInProgram(program, room, all, Out::to(&mut made)))?;
        count.set(made);
        for &kernel in list(made, all) {
            hold(Kind::Kernel, kernel);
        }
        Ok(())
    };
    36 clRetainKernel(it: Handle) = |go| retain(Kind::Kernel, it, go);
    37 clReleaseKernel(it: Handle) = |go| release(Kind::Kernel, it, go);
    38 clSetKernelArg(kernel: Handle, index: u32, size: usize, value: List) = |go| {
        let object = (size == size_of::<Handle>() && !value.is_null()).then(|| value.read_unaligned());
        kernels::set_argument(kernel, index, object, go)
    };
    39 clGetKernelInfo(it: Handle, name: u32, size: usize, value: Raw, len: Len) = |go| check(go());
    40 clGetKernelWorkGroupInfo(kernel: Handle, device: Handle, name: u32, size: usize, value: Raw, len: Len)
        = |go| kernels::group_info(Query::new(name, size, value, len), go);
    101 clGetKernelArgInfo(kernel: Handle, index: u32, name: u32, size: usize, value: Raw, len: Len)
        = |go| kernels::describe_argument(kernel, index, Query::new(name, size, value, len), go);
    59 clEnqueueNDRangeKernel(queue: Handle, kernel: Handle, axes: u32, offset: Sizes, global: Sizes,
        local: Sizes, n: u32, waits: List, done: Done)
        = |go| kernels::launch(queue, kernel, list(axes, global), list(axes, local), events(n, waits, done), go);

    41 clWaitForEvents(count: u32, all: List) = |go| check(go()).and_then(|()| sharing::waited(list(count, all)));
    42 clGetEventInfo(it: Handle, name: u32, size: usize, value: Raw, len: Len) = |go| check(go());
    43 clRetainEvent(it: Handle) = |go| retain(Kind::Event, it, go);
    44 clReleaseEvent(it: Handle) = |go| release(Kind::Event, it, go);
    45 clGetEventProfilingInfo(it: Handle, name: u32, size: usize, value: Raw, len: Len)
        = |go| event_time(it, Query::new(name, size, value, len), go);
    84 clCreateUserEvent(context: Handle) creates = |go| Ok(hold(Kind::Event, go()?));
    105 clEnqueueMarkerWithWaitList(queue: Handle, n: u32, waits: List, done: Done)
        = |go| memory::command(&[], 0, events(n, waits, done), go);
    106 clEnqueueBarrierWithWaitList(queue: Handle, n: u32, waits: List, done: Done)
        = |go| memory::command(&[], 0, events(n, waits, done), go);

    48 clEnqueueReadBuffer(queue: Handle, it: Handle, block: u32, offset: usize, size: usize, host: Raw,
        n: u32, waits: List, done: Done)
        = |go| blocked(queue, block, memory::command(&[it], size, events(n, waits, done), go));
    49 clEnqueueWriteBuffer(queue: Handle, it: Handle, block: u32, offset: usize, size: usize, host: Raw,
        n: u32, waits: List, done: Done)
        = |go| memory::command(&[it], size, events(n, waits, done), go);
    86 clEnqueueReadBufferRect(queue: Handle, it: Handle, block: u32, origin: Sizes, host_origin: Sizes,
        region: Sizes, row: usize, slice: usize, host_row: usize, host_slice: usize, host: Raw,
        n: u32, waits: List, done: Done)
        = |go| memory::command(&[it], list(3, region).iter().product(), events(n, waits, done), go);
    87 clEnqueueWriteBufferRect(queue: Handle, it: Handle, block: u32, origin: Sizes, host_origin: Sizes,
        region: Sizes, row: usize, slice: usize, host_row: usize, host_slice: usize, host: Raw,
        n: u32, waits: List, done: Done)
        = |go| memory::command(&[it], list(3, region).iter().product(), events(n, waits, done), go);
    51 clEnqueueReadImage(queue: Handle, it: Handle, block: u32, origin: Sizes, region: Sizes, row: usize,
        slice: usize, host: Raw, n: u32, waits: List, done: Done)
        = |go| memory::command(&[it], memory::image_bytes(it, list(3, region)), events(n, waits, done), go);
    52 clEnqueueWriteImage(queue: Handle, it: Handle, block: u32, origin: Sizes, region: Sizes, row: usize,
        slice: usize, host: Raw, n: u32, waits: List, done: Done)
        = |go| memory::command(&[it], memory::image_bytes(it, list(3, region)), events(n, waits, done), go);
    56 clEnqueueMapBuffer(queue: Handle, it: Handle, block: u32, flags: u64, offset: usize, size: usize,
        n: u32, waits: List, done: Done) creates = |go| map(it, size, events(n, waits, done), go);
    57 clEnqueueMapImage(queue: Handle, it: Handle, block: u32, flags: u64, origin: Sizes, region: Sizes,
        row: Len, slice: Len, n: u32, waits: List, done: Done) creates
        = |go| map(it, memory::image_bytes(it, list(3, region)), events(n, waits, done), go);
    58 clEnqueueUnmapMemObject(queue: Handle, it: Handle, address: Raw, n: u32, waits: List, done: Done)
        = |go| memory::command(&[it], 0, events(n, waits, done), go);

    50 clEnqueueCopyBuffer(queue: Handle, from: Handle, to: Handle, from_offset: usize, to_offset: usize,
        size: usize, n: u32, waits: List, done: Done)
        = |go| memory::command(&[from, to], 0, events(n, waits, done), go);
    88 clEnqueueCopyBufferRect(queue: Handle, from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes,
        region: Sizes, from_row: usize, from_slice: usize, to_row: usize, to_slice: usize,
        n: u32, waits: List, done: Done)
        = |go| memory::command(&[from, to], 0, events(n, waits, done), go);
    53 clEnqueueCopyImage(queue: Handle, from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes,
        region: Sizes, n: u32, waits: List, done: Done)
        = |go| memory::command(&[from, to], 0, events(n, waits, done), go);
    54 clEnqueueCopyImageToBuffer(queue: Handle, from: Handle, to: Handle, origin: Sizes, region: Sizes,
        offset: usize, n: u32, waits: List, done: Done)
        = |go| memory::command(&[from, to], 0, events(n, waits, done), go);
    55 clEnqueueCopyBufferToImage(queue: Handle, from: Handle, to: Handle, offset: usize, origin: Sizes,
        region: Sizes, n: u32, waits: List, done: Done)
        = |go| memory::command(&[from, to], 0, events(n, waits, done), go);
    102 clEnqueueFillBuffer(queue: Handle, it: Handle, pattern: Raw, pattern_size: usize, offset: usize,
        size: usize, n: u32, waits: List, done: Done)
        = |go| memory::command(&[it], 0, events(n, waits, done), go);
    103 clEnqueueFillImage(queue: Handle, it: Handle, colour: Raw, origin: Sizes, region: Sizes,
        n: u32, waits: List, done: Done)
        = |go| memory::command(&[it], 0, events(n, waits, done), go);
    104 clEnqueueMigrateMemObjects(queue: Handle, count: u32, all: List, flags: u64, n: u32, waits: List,
        done: Done) = |go| memory::command(list(count, all), 0, events(n, waits, done), go);

    74 clGetGLContextInfoKHR(properties: Sizes, name: u32, size: usize, value: Raw, len: Len)
        = |_| sharing::gl_context_info(&pairs(properties), Query::new(name, size, value, len));
    66 clCreateFromGLBuffer(context: Handle, flags: u64, name: u32) creates
        = |_| sharing::from_buffer(context, flags, name);
    108 clCreateFromGLTexture(context: Handle, flags: u64, target: u32, level: i32, name: u32) creates
        = |_| sharing::from_texture(context, flags, target, level, name);
    67 clCreateFromGLTexture2D(context: Handle, flags: u64, target: u32, level: i32, name: u32) creates
        = |_| sharing::from_texture(context, flags, target, level, name);
    68 clCreateFromGLTexture3D(context: Handle, flags: u64, target: u32, level: i32, name: u32) creates
        = |_| sharing::from_texture(context, flags, target, level, name);
    70 clGetGLObjectInfo(it: Handle, kind: Out<u32>, name: Out<u32>) = |_| sharing::object_info(it, kind, name);
    71 clGetGLTextureInfo(it: Handle, name: u32, size: usize, value: Raw, len: Len)
        = |_| sharing::texture_info(it, Query::new(name, size, value, len));
    72 clEnqueueAcquireGLObjects(queue: Handle, count: u32, all: List, n: u32, waits: List, done: Done)
        = |_| sharing::acquire(Route::Gl, queue, list(count, all), events(n, waits, done));
    73 clEnqueueReleaseGLObjects(queue: Handle, count: u32, all: List, n: u32, waits: List, done: Done)
        = |_| sharing::release(Route::Gl, queue, list(count, all), events(n, waits, done));
}
