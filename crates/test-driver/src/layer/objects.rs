//! Counts the program's references to each object.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::abi::{Handle, INVALID_VALUE, Outcome, check};
use super::{kernels, log, memory, programs, sharing};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Context,
    Queue,
    Memory,
    Program,
    Kernel,
    Event,
    Sampler,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Context => "context",
            Self::Queue => "queue",
            Self::Memory => "memory",
            Self::Program => "program",
            Self::Kernel => "kernel",
            Self::Event => "event",
            Self::Sampler => "sampler",
        }
    }
}

static REFERENCES: Mutex<BTreeMap<Handle, u32>> = Mutex::new(BTreeMap::new());

/// Notes a new object, or another reference to one. An object that the program has let go of
/// can come back, as when a queue is asked for its context.
pub fn hold(kind: Kind, object: Handle) -> Handle {
    let mut references = REFERENCES.lock().unwrap();
    let count = references.entry(object).or_insert(0);
    if *count == 0 {
        log::record("created", kind.name());
    }
    *count += 1;
    object
}

pub fn retain(kind: Kind, object: Handle, forward: impl FnOnce() -> i32) -> Outcome {
    check(forward())?;
    hold(kind, object);
    Ok(())
}

pub fn release(kind: Kind, object: Handle, forward: impl FnOnce() -> i32) -> Outcome {
    let mut references = REFERENCES.lock().unwrap();
    let Some(count) = references.get_mut(&object) else {
        let what = format_args!("a {} was released more often than it was retained", kind.name());
        return Err(log::violation(INVALID_VALUE, what));
    };
    *count -= 1;
    if *count == 0 {
        references.remove(&object);
        drop(references);
        log::record("destroyed", kind.name());
        match kind {
            Kind::Context => sharing::context_released(object),
            Kind::Queue => sharing::queue_released(object),
            Kind::Memory => {
                sharing::memory_released(object);
                memory::released(object);
            }
            Kind::Program => programs::released(object),
            Kind::Kernel => kernels::released(object),
            Kind::Event | Kind::Sampler => {}
        }
    } else {
        drop(references);
    }
    check(forward())
}
