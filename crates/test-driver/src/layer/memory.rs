//! Memory objects: their limits, and whether a command may touch them.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::abi::{Events, Handle, Outcome, ask, check};
use super::abi::{INVALID_BUFFER_SIZE, INVALID_OPERATION, MEM_OBJECT_ALLOCATION_FAILURE};
use super::calls::below;
use super::objects::{self, Kind};
use super::{SWITCHES, log, sharing};

const MEM_SIZE: u32 = 0x1102;
const IMAGE_ELEMENT_SIZE: u32 = 0x1111;

#[derive(Clone, Copy)]
pub struct Memory {
    /// Tells this object from a later one at the same address.
    pub serial: u64,
    /// Itself, or the buffer that it is a part of.
    owner: Handle,
    bytes: u64,
    /// Memory had run out when it was made. As on a GPU, that shows only at its first use.
    unbacked: bool,
}

static MEMORY: Mutex<BTreeMap<Handle, Memory>> = Mutex::new(BTreeMap::new());

pub fn find(object: Handle) -> Option<Memory> {
    MEMORY.lock().unwrap().get(&object).copied()
}

fn note(object: Handle, owner: Handle, bytes: u64) -> Handle {
    static SERIALS: AtomicU64 = AtomicU64::new(0);
    let mut all = MEMORY.lock().unwrap();
    let used: u64 = all.values().filter(|other| !other.unbacked).map(|other| other.bytes).sum();
    let unbacked = SWITCHES.free_memory.or(SWITCHES.memory).is_some_and(|room| used + bytes > room);
    let serial = SERIALS.fetch_add(1, Ordering::Relaxed);
    all.insert(object, Memory { serial, owner, bytes, unbacked });
    objects::hold(Kind::Memory, object)
}

pub fn create_buffer(size: usize, forward: impl FnOnce() -> Outcome<Handle>) -> Outcome<Handle> {
    if SWITCHES.max_allocation.or(SWITCHES.memory).is_some_and(|limit| size as u64 > limit) {
        return Err(log::fault(INVALID_BUFFER_SIZE, format_args!("a buffer of {size} bytes")));
    }
    forward().map(|buffer| note(buffer, buffer, size as u64))
}

pub fn create_part(owner: Handle, forward: impl FnOnce() -> Outcome<Handle>) -> Outcome<Handle> {
    forward().map(|part| note(part, owner, 0))
}

pub fn create_image(forward: impl FnOnce() -> Outcome<Handle>) -> Outcome<Handle> {
    if SWITCHES.no_images {
        return Err(log::fault(INVALID_OPERATION, "an image"));
    }
    let image = forward()?;
    Ok(note(image, image, ask::<usize>(below::clGetMemObjectInfo, image, MEM_SIZE) as u64))
}

pub fn released(object: Handle) {
    MEMORY.lock().unwrap().remove(&object);
}

/// Whether the device had room for `object`.
pub fn backed(object: Handle, user: &str) -> Outcome {
    if find(object).is_some_and(|memory| memory.unbacked) {
        return Err(log::fault(MEM_OBJECT_ALLOCATION_FAILURE, format_args!("memory for {user}")));
    }
    Ok(())
}

/// Whether a command may use `object` now.
pub fn usable(object: Handle, user: &str) -> Outcome {
    let owner = find(object).map_or(object, |memory| memory.owner);
    backed(owner, user)?;
    sharing::usable(owner, user)
}

/// Enqueues a command that touches `used`, and moves `host_bytes` to or from the host.
pub fn command(
    used: &[Handle],
    host_bytes: usize,
    events: Events,
    forward: impl FnOnce() -> i32,
) -> Outcome {
    used.iter().try_for_each(|&object| usable(object, "a copy, fill or map"))?;
    check(forward())?;
    if host_bytes > 0 {
        log::record("host-bytes", host_bytes);
    }
    if let Some(event) = events.done.get() {
        objects::hold(Kind::Event, event);
    }
    Ok(())
}

/// The bytes in `region` of `image`.
pub fn image_bytes(image: Handle, region: &[usize]) -> usize {
    region.iter().product::<usize>()
        * ask::<usize>(below::clGetImageInfo, image, IMAGE_ELEMENT_SIZE)
}
