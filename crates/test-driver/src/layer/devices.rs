//! What platforms and devices say about themselves.

use std::sync::LazyLock;

use super::abi::{DEVICE_NOT_FOUND, INVALID_VALUE};
use super::abi::{Handle, Out, Outcome, Query, ask, ask_text, check};
use super::calls::below;
use super::{SWITCHES, external, log};
use crate::switches::Devices;

const TYPE_GPU: u64 = 1 << 2;
const TYPE_ALL: u64 = 0xFFFF_FFFF;

const PLATFORM_VERSION: u32 = 0x0901;
const PLATFORM_NAME: u32 = 0x0902;
const PLATFORM_EXTENSIONS: u32 = 0x0904;
const PLATFORM_IMPORT_HANDLE_TYPES: u32 = 0x2044;

const TYPE: u32 = 0x1000;
pub const COMPUTE_UNITS: u32 = 0x1002;
const MAX_WORK_GROUP_SIZE: u32 = 0x1004;
const MAX_WORK_ITEM_SIZES: u32 = 0x1005;
const MAX_MEM_ALLOC_SIZE: u32 = 0x1010;
const IMAGE_SUPPORT: u32 = 0x1016;
const GLOBAL_MEM_SIZE: u32 = 0x101F;
const LOCAL_MEM_SIZE: u32 = 0x1023;
const COMPILER_AVAILABLE: u32 = 0x1028;
const DRIVER_VERSION: u32 = 0x102D;
const VERSION: u32 = 0x102F;
const EXTENSIONS: u32 = 0x1030;
const PLATFORM: u32 = 0x1031;
const DOUBLE_FP_CONFIG: u32 = 0x1032;
const HOST_UNIFIED_MEMORY: u32 = 0x1035;
const UUID: u32 = 0x106A;
const DRIVER_UUID: u32 = 0x106B;
const IMPORT_HANDLE_TYPES: u32 = 0x204F;
/// The device queries that OpenCL 2.0 and later added.
const AFTER_1_2: std::ops::RangeInclusive<u32> = 0x104C..=0x1072;

/// Every device of every platform, in the loader's order.
static ALL: LazyLock<Vec<Handle>> = LazyLock::new(|| {
    let (mut platforms, mut count) = ([0; 32], 0);
    // SAFETY: the loader is told the array's length.
    unsafe { below::clGetPlatformIDs(32, platforms.as_mut_ptr(), Out::to(&mut count)) };
    platforms.into_iter().take(count as usize).flat_map(of_platform).collect()
});

fn of_platform(platform: Handle) -> Vec<Handle> {
    let (mut devices, mut count) = ([0; 32], 0);
    // SAFETY: the driver is told the array's length.
    unsafe {
        below::clGetDeviceIDs(platform, TYPE_ALL, 32, devices.as_mut_ptr(), Out::to(&mut count))
    };
    devices.into_iter().take(count as usize).collect()
}

pub fn is_among(device: Handle, chosen: Devices) -> bool {
    match chosen {
        Devices::None => false,
        Devices::All => true,
        Devices::One(index) => ALL.get(index) == Some(&device),
    }
}

/// The device that drives every GL context.
pub fn gl_device() -> Option<Handle> {
    ALL.get(SWITCHES.gl_device).copied()
}

pub fn platform(device: Handle) -> Handle {
    ask(below::clGetDeviceInfo, device, PLATFORM)
}

fn kind(device: Handle) -> u64 {
    if is_among(device, SWITCHES.gpu) {
        TYPE_GPU
    } else {
        ask(below::clGetDeviceInfo, device, TYPE)
    }
}

/// `clGetDeviceIDs`, with the types that the switches give.
pub fn list(platform: Handle, wanted: u64, room: Query, count: Out<u32>) -> Outcome {
    const TYPE_DEFAULT: u64 = 1;
    count.set(0);
    if SWITCHES.no_device {
        return Err(log::fault(DEVICE_NOT_FOUND, "no device"));
    }
    let mut devices = of_platform(platform);
    devices.retain(|&device| wanted == TYPE_DEFAULT || kind(device) & wanted != 0);
    if devices.is_empty() {
        return Err(DEVICE_NOT_FOUND);
    }
    count.set(devices.len() as u32);
    devices.truncate(room.room::<Handle>());
    check(room.answer(&devices))
}

/// The extensions in `list`, with those added and removed by the switches.
fn extensions(list: &str) -> String {
    let hidden = |name: &str| match name {
        "cl_khr_fp64" => SWITCHES.no_doubles,
        "cl_khr_3d_image_writes" => SWITCHES.no_3d_writes || SWITCHES.no_images,
        _ => name.starts_with("cl_khr_int64_") && SWITCHES.no_int64_atomics,
    };
    let added = [
        ("cl_khr_gl_sharing", SWITCHES.gl_sharing),
        ("cl_khr_gl_event", SWITCHES.gl_event),
        ("cl_khr_device_uuid", SWITCHES.external_memory),
        ("cl_khr_external_memory", SWITCHES.external_memory),
        ("cl_khr_external_memory_opaque_fd", SWITCHES.external_memory),
    ];
    let added = added.into_iter().filter_map(|(name, on)| on.then_some(name));
    list.split_whitespace().filter(|name| !hidden(name)).chain(added).collect::<Vec<_>>().join(" ")
}

pub fn platform_info(platform: Handle, query: Query, forward: impl FnOnce() -> i32) -> Outcome {
    check(match query.name {
        PLATFORM_VERSION if SWITCHES.opencl_1_2 => query.answer_text("OpenCL 1.2 test-driver"),
        PLATFORM_NAME if let Some(name) = &SWITCHES.platform_name => query.answer_text(name),
        PLATFORM_EXTENSIONS => query.answer_text(&extensions(&ask_text(
            below::clGetPlatformInfo,
            platform,
            query.name,
        ))),
        PLATFORM_IMPORT_HANDLE_TYPES if SWITCHES.external_memory => {
            query.answer(&[external::OPAQUE_FD as u32])
        }
        _ => forward(),
    })
}

/// The machine's RAM, in bytes.
fn host_memory() -> u64 {
    // SAFETY: the calls take no pointers.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as u64 * libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

pub fn device_info(device: Handle, query: Query, forward: impl FnOnce() -> i32) -> Outcome {
    let on = &*SWITCHES;
    let max_allocation = on.max_allocation.or(on.memory);
    check(match query.name {
        TYPE => query.answer(&[kind(device)]),
        HOST_UNIFIED_MEMORY if on.unified_memory => query.answer(&[1u32]),
        HOST_UNIFIED_MEMORY if is_among(device, on.gpu) => query.answer(&[0u32]),
        EXTENSIONS => {
            query.answer_text(&extensions(&ask_text(below::clGetDeviceInfo, device, query.name)))
        }
        VERSION if on.opencl_1_2 => query.answer_text("OpenCL 1.2 test-driver"),
        DRIVER_VERSION if let Some(version) = &on.driver_version => query.answer_text(version),
        COMPILER_AVAILABLE if is_among(device, on.no_compiler) => query.answer(&[0u32]),
        IMAGE_SUPPORT if on.no_images => query.answer(&[0u32]),
        DOUBLE_FP_CONFIG if on.no_doubles => query.answer(&[0u64]),
        MAX_WORK_GROUP_SIZE if let Some(limit) = on.work_group => query.answer(&[limit]),
        MAX_WORK_ITEM_SIZES if let Some(limit) = on.work_group => query.answer(&[limit; 3]),
        LOCAL_MEM_SIZE if let Some(limit) = on.local_memory => query.answer(&[limit]),
        MAX_MEM_ALLOC_SIZE if let Some(limit) = max_allocation => query.answer(&[limit]),
        GLOBAL_MEM_SIZE if let Some(limit) = on.memory => query.answer(&[limit]),
        GLOBAL_MEM_SIZE if on.unified_memory => query.answer(&[host_memory() / 100 * 94]),
        UUID if on.external_memory && gl_device() == Some(device) => {
            query.answer(&external::UUIDS.device)
        }
        UUID if on.external_memory => query.answer(&(device as u128).to_le_bytes()),
        DRIVER_UUID if on.external_memory => query.answer(&external::UUIDS.driver),
        IMPORT_HANDLE_TYPES if on.external_memory => query.answer(&[external::OPAQUE_FD as u32]),
        name if on.opencl_1_2 && AFTER_1_2.contains(&name) => INVALID_VALUE,
        _ => forward(),
    })
}
