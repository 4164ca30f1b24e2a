//! Kernel arguments and launches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::abi::{Events, Handle, Out, Outcome, Query, ask, ask_text, check};
use super::abi::{
    INVALID_KERNEL_ARGS, INVALID_MEM_OBJECT, INVALID_WORK_GROUP_SIZE, OUT_OF_RESOURCES,
};
use super::calls::below;
use super::{SWITCHES, devices, gate, log, memory};

const QUEUE_DEVICE: u32 = 0x1091;
const MEM_TYPE: u32 = 0x1100;
const MEM_OBJECT_BUFFER: u32 = 0x10F0;
const FUNCTION_NAME: u32 = 0x1190;
const NUM_ARGS: u32 = 0x1191;
const ARG_ACCESS_QUALIFIER: u32 = 0x1197;
const ARG_TYPE_NAME: u32 = 0x1198;
const ACCESS_READ_ONLY: u32 = 0x11A0;
const WORK_GROUP_SIZE: u32 = 0x11B0;
const LOCAL_MEM_SIZE: u32 = 0x11B2;

/// The memory object in each argument of each kernel, with its serial number.
static ARGUMENTS: Mutex<BTreeMap<(Handle, u32), (Handle, u64)>> = Mutex::new(BTreeMap::new());

/// Something about an argument, if the driver kept it.
fn argument_info<const N: usize>(kernel: Handle, index: u32, name: u32) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    let value = bytes.as_mut_ptr().cast();
    // SAFETY: the driver is told the array's length.
    check(unsafe { below::clGetKernelArgInfo(kernel, index, name, N, value, Out::NONE) }).ok()?;
    Some(bytes)
}

fn type_name(kernel: Handle, index: u32) -> Option<[u8; 256]> {
    argument_info(kernel, index, ARG_TYPE_NAME)
}

pub fn describe_argument(
    kernel: Handle,
    index: u32,
    query: Query,
    forward: impl FnOnce() -> i32,
) -> Outcome {
    let is_pointer = || type_name(kernel, index).is_some_and(|name| name.contains(&b'*'));
    if SWITCHES.image_arguments && query.name == ARG_TYPE_NAME && is_pointer() {
        return check(query.answer_text("image2d_t"));
    }
    check(forward())
}

pub fn writes_3d_image(kernel: Handle) -> bool {
    (0..ask::<u32>(below::clGetKernelInfo, kernel, NUM_ARGS)).any(|index| {
        let access = argument_info(kernel, index, ARG_ACCESS_QUALIFIER).map(u32::from_ne_bytes);
        type_name(kernel, index).is_some_and(|name| name.starts_with(b"image3d_t"))
            && access != Some(ACCESS_READ_ONLY)
    })
}

/// `value` is the argument's bytes, if they could be a handle.
pub fn set_argument(
    kernel: Handle,
    index: u32,
    value: Option<Handle>,
    forward: impl FnOnce() -> i32,
) -> Outcome {
    check(forward())?;
    let mut arguments = ARGUMENTS.lock().unwrap();
    match value.and_then(|object| Some((object, memory::find(object)?.serial))) {
        Some(object) => arguments.insert((kernel, index), object),
        None => arguments.remove(&(kernel, index)),
    };
    Ok(())
}

pub fn released(kernel: Handle) {
    ARGUMENTS.lock().unwrap().retain(|key, _| key.0 != kernel);
}

fn group_limit() -> Option<usize> {
    [SWITCHES.work_group, SWITCHES.kernel_work_group].into_iter().flatten().min()
}

pub fn group_info(query: Query, forward: impl FnOnce() -> i32) -> Outcome {
    check(match group_limit() {
        Some(limit) if query.name == WORK_GROUP_SIZE => query.answer(&[limit]),
        _ => forward(),
    })
}

fn check_arguments(kernel: Handle, name: &str) -> Outcome {
    let arguments = ARGUMENTS.lock().unwrap();
    let own = arguments.range((kernel, 0)..=(kernel, u32::MAX));
    let own: Vec<_> = own.map(|(key, value)| (key.1, *value)).collect();
    drop(arguments);
    for (index, (object, serial)) in own {
        let user = format!("argument {index} of {name}");
        if memory::find(object).is_none_or(|memory| memory.serial != serial) {
            return Err(log::violation(INVALID_MEM_OBJECT, format_args!("{user} has been freed")));
        }
        let is_image = ask::<u32>(below::clGetMemObjectInfo, object, MEM_TYPE) != MEM_OBJECT_BUFFER;
        if type_name(kernel, index).is_some_and(|name| name.starts_with(b"image") != is_image) {
            let what = format_args!("{user} is an image for a buffer, or the reverse");
            return Err(log::violation(INVALID_KERNEL_ARGS, what));
        }
        memory::usable(object, &user)?;
    }
    Ok(())
}

fn check_limits(kernel: Handle, device: Handle, name: &str, local: &[usize]) -> Outcome {
    let group: usize = local.iter().product();
    if group_limit().is_some_and(|limit| group > limit) {
        return Err(log::fault(
            INVALID_WORK_GROUP_SIZE,
            format_args!("{name} in groups of {group}"),
        ));
    }
    if let Some(limit) = SWITCHES.local_memory {
        let mut used = 0u64;
        let value = (&raw mut used).cast();
        // SAFETY: the driver is told the size of `used`.
        unsafe {
            below::clGetKernelWorkGroupInfo(kernel, device, LOCAL_MEM_SIZE, 8, value, Out::NONE)
        };
        if used > limit {
            return Err(log::fault(
                OUT_OF_RESOURCES,
                format_args!("{name} with {used} local bytes"),
            ));
        }
    }
    Ok(())
}

/// The file that the last `#line` directive before the kernel names.
fn file(kernel: Handle, name: &str) -> Option<String> {
    const KERNEL_PROGRAM: u32 = 0x1194;
    const PROGRAM_SOURCE: u32 = 0x1164;
    let program = ask(below::clGetKernelInfo, kernel, KERNEL_PROGRAM);
    let source = ask_text(below::clGetProgramInfo, program, PROGRAM_SOURCE);
    let (before, _) = source.split_once(&format!("void {name}("))?;
    Some(before.rsplit_once("#line 1 \"")?.1.split_once('"')?.0.to_owned())
}

pub fn launch(
    queue: Handle,
    kernel: Handle,
    global: &[usize],
    local: &[usize],
    events: Events,
    forward: impl FnOnce() -> i32,
) -> Outcome {
    static LAUNCHES: AtomicU64 = AtomicU64::new(0);
    let name = ask_text(below::clGetKernelInfo, kernel, FUNCTION_NAME);
    let device = ask(below::clGetCommandQueueInfo, queue, QUEUE_DEVICE);
    check_arguments(kernel, &name)?;
    check_limits(kernel, device, &name, local)?;
    if SWITCHES.lose_after == Some(LAUNCHES.fetch_add(1, Ordering::SeqCst)) {
        // SAFETY: the driver has just answered a query about this queue.
        unsafe { below::clFinish(queue) };
        return Err(gate::lose_device(format_args!("the device was lost before {name}")));
    }
    let items: usize = global.iter().product();
    log::record(
        "launch",
        format_args!("{name} {items} {}", file(kernel, &name).unwrap_or_default()),
    );
    if SWITCHES.lose_after_kernel.as_ref() == Some(&name) {
        memory::command(&[], 0, events, forward)?;
        work_done(queue);
        gate::lose_device(format_args!("the device was lost after {name}"));
        return Ok(());
    }
    let Some(limit) = SWITCHES.watchdog_ms else {
        return memory::command(&[], 0, events, forward);
    };

    // PoCL compiles a kernel again for each shape, at its first launch, which is not judged.
    static SHAPES: Mutex<BTreeSet<(Handle, Vec<usize>)>> = Mutex::new(BTreeSet::new());
    let first = SHAPES.lock().unwrap().insert((kernel, [global, local].concat()));
    let start = work_done(queue);
    memory::command(&[], 0, events, forward)?;
    let units: u32 = ask(below::clGetDeviceInfo, device, devices::COMPUTE_UNITS);
    let took = (work_done(queue) - start) / units.max(1);
    if !first && took > Duration::from_millis(limit) {
        gate::lose_device(format_args!("the watchdog stopped {name} after {took:?}"));
    }
    Ok(())
}

/// The process's processor time once `queue` is idle. Unlike the wall clock, it does not grow
/// when the machine is busy.
fn work_done(queue: Handle) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the driver checks the queue, and the clock writes one `timespec`.
    unsafe {
        below::clFinish(queue);
        libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time);
    }
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
