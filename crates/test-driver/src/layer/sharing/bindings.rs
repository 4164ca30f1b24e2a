//! `change-bindings`: wrapping an object leaves it bound, and the program must undo that.

use std::cell::Cell;

use crate::layer::abi::INVALID_OPERATION;
use crate::layer::{SWITCHES, gl, log};

thread_local! {
    /// The object that was last bound behind the program's back.
    static LEFT_BOUND: Cell<Option<gl::Object>> = const { Cell::new(None) };
}

pub(super) fn change(gl: &gl::Current, object: gl::Object) {
    if SWITCHES.change_bindings && gl.bound_like(object) != object.name() {
        gl.bind(object);
        LEFT_BOUND.set(Some(object));
    }
}

/// Called at a hand-over, by when the binding must be the program's own again.
pub(super) fn check_restored(gl: &gl::Current) {
    if LEFT_BOUND.take().is_some_and(|object| gl.bound_like(object) == object.name()) {
        log::violation(INVALID_OPERATION, "a GL binding that the driver changed was not restored");
    }
}
