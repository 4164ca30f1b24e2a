//! `cl_khr_gl_sharing` and `cl_khr_external_memory`, by copying.
//!
//! A shared object is an ordinary CL object beside the real storage. Acquiring copies one way,
//! and releasing the other, so code that forgets either sees stale data as well as an error.

mod bindings;
mod contexts;
mod create;
mod handover;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::abi::{Handle, INVALID_OPERATION, Outcome};
use super::{external, gl, log};
pub use contexts::{context_info, context_released, create_context, gl_context_info};
pub use create::{from_buffer, from_texture, import, object_info, texture_info};
pub use handover::{Route, acquire, finished, queue_released, release, waited};

/// Where a shared object's data really is.
#[derive(Clone)]
enum Storage {
    Gl(gl::Context, gl::Object),
    External(Arc<external::Allocation>),
}

#[derive(Clone)]
enum Owner {
    Gl,
    /// Acquired, when the storage held these bytes.
    Cl(Arc<Vec<u8>>),
    /// Released on this queue, which has yet to finish. GL gets these bytes then.
    Leaving(Handle, Arc<Vec<u8>>),
}

#[derive(Clone)]
struct Shared {
    storage: Storage,
    owner: Owner,
}

static SHARED: Mutex<BTreeMap<Handle, Shared>> = Mutex::new(BTreeMap::new());

fn find(object: Handle) -> Option<Shared> {
    SHARED.lock().unwrap().get(&object).cloned()
}

/// A shared object may be used only between acquire and release.
pub fn usable(object: Handle, user: &str) -> Outcome {
    match find(object) {
        None | Some(Shared { owner: Owner::Cl(_), .. }) => Ok(()),
        Some(_) => Err(log::violation(
            INVALID_OPERATION,
            format_args!("{user} uses a shared object that is not acquired"),
        )),
    }
}

pub fn memory_released(object: Handle) {
    let Some(shared) = SHARED.lock().unwrap().remove(&object) else { return };
    let broke = |rule| {
        log::violation(INVALID_OPERATION, rule);
    };
    // A program cannot hand back what a failing driver will not take.
    if matches!(shared.owner, Owner::Cl(_)) && !log::any_fault() {
        broke("a shared object was freed while it was acquired");
    }
    if let Storage::Gl(context, object) = shared.storage {
        if !context.is_alive() {
            broke("a shared object outlived its GL context");
        } else if context.current().is_some_and(|gl| !gl.still_has(object)) {
            broke("a GL object was deleted before OpenCL's view of it");
        }
    }
}
