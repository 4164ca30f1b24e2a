//! Small helpers for OpenCL's C interface, which we call directly wherever `ocl` would sleep,
//! panic or hide a failure.

use std::ffi::c_void;
use std::ptr;

use bytemuck::Pod;
use ocl::ffi;

use crate::status::{INVALID_OPERATION, check};
use crate::{Error, Result};

/// Reads one value through a `clGet...Info` call, which receives size, value and size returned.
pub(crate) fn value<T: Pod>(
    call: &str,
    query: impl FnOnce(usize, *mut c_void, *mut usize) -> i32,
) -> Result<T> {
    let mut value = T::zeroed();
    check(call, query(size_of::<T>(), ptr::from_mut(&mut value).cast(), ptr::null_mut()))?;
    Ok(value)
}

/// Reads a string through a `clGet...Info` call.
pub(crate) fn text(
    call: &str,
    query: impl Fn(usize, *mut c_void, *mut usize) -> i32,
) -> Result<String> {
    let mut size = 0;
    check(call, query(0, ptr::null_mut(), &mut size))?;
    let mut bytes = vec![0_u8; size];
    if size > 0 {
        check(call, query(size, bytes.as_mut_ptr().cast(), ptr::null_mut()))?;
    }
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    Ok(String::from_utf8_lossy(text).trim().to_owned())
}

/// Runs a call that returns an object and reports its status through a pointer.
pub(crate) fn create(
    call: &str,
    make: impl FnOnce(*mut i32) -> *mut c_void,
) -> Result<*mut c_void> {
    let mut code = 0;
    let object = make(&mut code);
    check(call, code)?;
    if object.is_null() {
        return Err(Error::Cl { call: call.to_owned(), code: INVALID_OPERATION });
    }
    Ok(object)
}

/// Runs a `clEnqueue...` call, which receives the place for its event.
pub(crate) fn enqueue(
    call: &str,
    command: impl FnOnce(*mut *mut c_void) -> i32,
) -> Result<ocl::Event> {
    let mut event = ptr::null_mut();
    check(call, command(&mut event))?;
    if event.is_null() {
        return Ok(ocl::Event::empty());
    }
    // SAFETY: the call has just made this event, and its one reference is ours.
    Ok(unsafe { ocl::Event::from_raw(event) })
}

/// A list as OpenCL takes it: a count, and a pointer that is null when the count is zero.
pub(crate) fn counted<T>(list: &[T]) -> (u32, *const T) {
    (list.len() as u32, if list.is_empty() { ptr::null() } else { list.as_ptr() })
}

/// An event's handle, unless the event is one of `ocl`'s empty ones.
pub(crate) fn event_handle(event: &ocl::Event) -> Option<*mut c_void> {
    // SAFETY: the handle is only read.
    Some(unsafe { *event.as_core().as_ptr_ref() }).filter(|handle| !handle.is_null())
}

/// Waits until a command has completed.
pub(crate) fn wait(event: &ocl::Event) -> Result<()> {
    let Some(handle) = event_handle(event) else { return Ok(()) };
    // SAFETY: there is one live event.
    check("clWaitForEvents", unsafe { ffi::clWaitForEvents(1, &handle) })
}

/// Whether a command has completed, without waiting. One that has failed gives its error.
pub(crate) fn is_complete(event: &ocl::Event) -> Result<bool> {
    let Some(handle) = event_handle(event) else { return Ok(true) };
    // SAFETY: the event is alive, and `value` passes room for `size` bytes.
    let state: i32 = value("clGetEventInfo", |size, value, written| unsafe {
        ffi::clGetEventInfo(handle, ffi::CL_EVENT_COMMAND_EXECUTION_STATUS, size, value, written)
    })?;
    check("a queued command", state.min(0)).map(|()| state == ffi::CL_COMPLETE)
}
