//! OpenCL's status codes, and the means to keep `ocl` from panicking over them.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use num_traits::FromPrimitive;
use ocl::core::Status;

use crate::{Error, Result};

pub(crate) const DEVICE_NOT_FOUND: i32 = -1;
pub(crate) const OUT_OF_DEVICE_MEMORY: i32 = -4;
pub(crate) const OUT_OF_RESOURCES: i32 = -5;
pub(crate) const OUT_OF_HOST_MEMORY: i32 = -6;
pub(crate) const BUILD_PROGRAM_FAILURE: i32 = -11;
pub(crate) const ARG_INFO_NOT_AVAILABLE: i32 = -19;
pub(crate) const INVALID_KERNEL_NAME: i32 = -46;
pub(crate) const INVALID_OPERATION: i32 = -59;
pub(crate) const INVALID_BUFFER_SIZE: i32 = -61;
pub(crate) const PLATFORM_NOT_FOUND: i32 = -1001;

thread_local! {
    /// The driver's own code for this thread's latest `INVALID_OPERATION`.
    static DISGUISED: Cell<i32> = const { Cell::new(INVALID_OPERATION) };
    /// Whether this thread is inside [`guarded`].
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Swaps a code that `ocl` would panic on for `INVALID_OPERATION`, which [`reveal`] swaps back.
#[cfg(feature = "runtime-loading")]
pub(crate) fn disguise(code: i32) -> i32 {
    if code == 0 || (code != INVALID_OPERATION && Status::from_i32(code).is_some()) {
        return code;
    }
    DISGUISED.set(code);
    INVALID_OPERATION
}

/// The driver's own code for a status that this thread has just received.
pub(crate) fn reveal(code: i32) -> i32 {
    if code == INVALID_OPERATION { DISGUISED.replace(INVALID_OPERATION) } else { code }
}

/// Turns the status of a raw call into a result.
pub(crate) fn check(call: &str, code: i32) -> Result<()> {
    match code {
        0 => Ok(()),
        _ => Err(Error::Cl { call: call.to_owned(), code: reveal(code) }),
    }
}

/// The code's name and number, then its usual cause and the way out.
pub(crate) fn describe(code: i32) -> String {
    let meaning = match code {
        -1 | -2 => "the device is missing or busy; try another device",
        -3 => "this driver has no kernel compiler; install its compiler, or try another device",
        -4 | -6 | -61 => "there is not enough memory; ask for less",
        -5 => "the device ran out of resources or was lost; ask for less, or try another device",
        -7 => "the command has not finished, or its queue was made without profiling",
        -10 | -39 => "the driver does not support this image format; try another format",
        -14 => "an earlier command failed, or the device was lost; try another device",
        -34 => "the driver refused the context; try another device or route",
        -52 => "a kernel argument is missing or of the wrong kind",
        -54 | -55 => "the work-group size does not suit this kernel on this device",
        -60 => "the driver refused the OpenGL object; try another route",
        -1000 => "the driver does not accept this OpenGL context; try another device or route",
        -9999 => "the device faulted or was lost, often after a kernel left its buffer",
        _ => "update the driver, or try another device",
    };
    match Status::from_i32(code) {
        Some(status) => format!("{status:?} ({code}): {meaning}"),
        None => format!("error {code}: {meaning}"),
    }
}

/// Runs a call into `ocl`, and turns its panic over a driver's answer into an error.
pub(crate) fn guarded<T>(call: &str, action: impl FnOnce() -> ocl::Result<T>) -> Result<T> {
    static QUIET_HOOK: Once = Once::new();
    if !cfg!(feature = "runtime-loading") && !std::thread::panicking() {
        QUIET_HOOK.call_once(|| {
            let previous = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if !GUARDED.get() {
                    previous(info);
                }
            }));
        });
    }
    GUARDED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(action));
    GUARDED.set(false);
    match outcome {
        Ok(result) => Ok(result?),
        Err(payload) => {
            let text = payload.downcast_ref::<String>().map_or("", String::as_str);
            let code = text.split('\'').nth(1).and_then(|code| code.parse().ok());
            Err(Error::Cl { call: call.to_owned(), code: code.unwrap_or(INVALID_OPERATION) })
        }
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn a_panic_over_an_unknown_code_becomes_an_error_with_that_code() {
        let panics = || -> ocl::Result<()> {
            panic!("Invalid error code: '{}'. Aborting.", black_box(-9999))
        };
        let error = guarded("clFinish", panics).unwrap_err();
        assert_eq!(error.code(), Some(-9999));
    }

    #[cfg(feature = "runtime-loading")]
    #[test]
    fn a_disguised_code_returns_in_the_message() {
        let message = check("clFinish", disguise(-7777)).unwrap_err().to_string();
        assert!(message.starts_with("clFinish failed with error -7777: "), "{message}");
        assert_eq!(reveal(disguise(INVALID_OPERATION)), INVALID_OPERATION);
    }
}
