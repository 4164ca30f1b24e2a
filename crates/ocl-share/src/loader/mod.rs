//! The `runtime-loading` feature: OpenCL's functions, defined here and forwarded to a library
//! that is opened on first use.
//!
//! Every call of `ocl` passes through, so this is also where its panics are disarmed: a status
//! that it does not know is swapped for one that it does, and a failed retain or release, which
//! it would unwrap, is absorbed.

mod functions;

use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};

use crate::library::OPENCL;

type Ptr = *mut c_void;

/// What a call returns when the library, or the function in it, is missing.
const MISSING: i32 = crate::status::INVALID_OPERATION;

/// Objects whose retain failed. Each owes one release, which must not reach the driver.
static UNRETAINED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// Looks a function up once, and gives an `Option` of it.
macro_rules! lookup {
    ($library:expr, $name:ident, $type:ty) => {{
        static FUNCTION: std::sync::LazyLock<Option<$type>> = std::sync::LazyLock::new(|| {
            // SAFETY: the type is the function's own, and the library is never closed.
            unsafe { $library.as_ref()?.get::<$type>(stringify!($name)) }.ok().map(|found| *found)
        });
        *FUNCTION
    }};
}

macro_rules! returning_status {
    ($($name:ident($($arg:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($arg: $type),*) -> i32 {
            type Function = unsafe extern "system" fn($($type),*) -> i32;
            let function = super::lookup!(super::OPENCL, $name, Function);
            // SAFETY: the caller keeps the contract of the function that this one stands for.
            crate::status::disguise(function.map_or(super::MISSING, |f| unsafe { f($($arg),*) }))
        }
    )*};
}

macro_rules! creating {
    ($($name:ident($($arg:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($arg: $type,)* status: Option<&mut i32>) -> Ptr {
            type Function = unsafe extern "system" fn($($type,)* *mut i32) -> Ptr;
            let mut code = 0;
            let object = match super::lookup!(super::OPENCL, $name, Function) {
                // SAFETY: the caller keeps the contract of the function that this one stands for.
                Some(function) => unsafe { function($($arg,)* &mut code) },
                None => std::ptr::null_mut(),
            };
            if let Some(status) = status {
                let silent_failure = object.is_null() && code == 0;
                *status = crate::status::disguise(if silent_failure { super::MISSING } else { code });
            }
            object
        }
    )*};
}

macro_rules! counted {
    ($($retain:ident, $release:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $retain(object: Ptr) -> i32 {
            let retain = super::lookup!(super::OPENCL, $retain, unsafe extern "system" fn(Ptr) -> i32);
            // SAFETY: the caller passes a live object of this kind.
            if retain.is_some_and(|retain| unsafe { retain(object) } != 0) {
                super::owe_release(object);
            }
            0
        }

        #[unsafe(no_mangle)]
        unsafe extern "system" fn $release(object: Ptr) -> i32 {
            let release = super::lookup!(super::OPENCL, $release, unsafe extern "system" fn(Ptr) -> i32);
            if let Some(release) = release && !super::settle_release(object) {
                // SAFETY: the caller gives up a reference to a live object of this kind.
                unsafe { release(object) };
            }
            0
        }
    )*};
}

use {counted, creating, lookup, returning_status};

fn owe_release(object: Ptr) {
    UNRETAINED.lock().unwrap_or_else(PoisonError::into_inner).push(object.addr());
}

fn settle_release(object: Ptr) -> bool {
    let mut owed = UNRETAINED.lock().unwrap_or_else(PoisonError::into_inner);
    let position = owed.iter().position(|&address| address == object.addr());
    position.map(|position| owed.swap_remove(position)).is_some()
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetExtensionFunctionAddressForPlatform(
    platform: Ptr,
    name: Ptr,
) -> Ptr {
    type Function = unsafe extern "system" fn(Ptr, Ptr) -> Ptr;
    let function = lookup!(OPENCL, clGetExtensionFunctionAddressForPlatform, Function);
    // SAFETY: the caller passes a platform and a C string.
    function.map_or(std::ptr::null_mut(), |function| unsafe { function(platform, name) })
}

/// The two GLX functions that `ocl-interop` links against.
#[cfg(target_os = "linux")]
mod glx {
    use std::sync::LazyLock;

    use libloading::Library;

    use super::Ptr;
    use crate::library::open;

    static GL: LazyLock<Option<Library>> =
        LazyLock::new(|| open(["libGL.so.1", "libGL.so"].map(Into::into)));

    #[unsafe(no_mangle)]
    extern "system" fn glXGetCurrentContext() -> Ptr {
        lookup!(GL, glXGetCurrentContext, extern "system" fn() -> Ptr)
            .map_or(std::ptr::null_mut(), |function| function())
    }

    #[unsafe(no_mangle)]
    extern "system" fn glXGetCurrentDisplay() -> Ptr {
        lookup!(GL, glXGetCurrentDisplay, extern "system" fn() -> Ptr)
            .map_or(std::ptr::null_mut(), |function| function())
    }
}
