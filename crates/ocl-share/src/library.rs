//! The OpenCL library, for the functions that `ocl` has no binding to.

use std::ffi::{CString, OsString};
use std::sync::LazyLock;

use libloading::Library;

use crate::{Device, Error, Result};

const NAMES: &[&str] = if cfg!(windows) {
    &["OpenCL.dll"]
} else if cfg!(target_os = "macos") {
    &["/System/Library/Frameworks/OpenCL.framework/OpenCL"]
} else {
    &["libOpenCL.so.1", "libOpenCL.so"]
};

/// `None` on a machine without OpenCL. It is never closed.
pub(crate) static OPENCL: LazyLock<Option<Library>> =
    LazyLock::new(|| match std::env::var_os("OCL_SHARE_LIBRARY") {
        Some(path) if cfg!(feature = "runtime-loading") && !path.is_empty() => open([path]),
        _ => open(NAMES.iter().map(OsString::from)),
    });

/// The first of these libraries that loads.
pub(crate) fn open(names: impl IntoIterator<Item = OsString>) -> Option<Library> {
    // SAFETY: these are the system's own libraries, which are made to be loaded into any process.
    names.into_iter().find_map(|name| unsafe { Library::new(&name) }.ok())
}

/// A function that the library exports.
///
/// # Safety
/// `F` is the function's pointer type.
pub(crate) unsafe fn function<F: Copy>(name: &str) -> Result<F> {
    let library = OPENCL.as_ref().ok_or(Error::NoLoader)?;
    // SAFETY: the caller vouches for the type, and the library is never closed.
    unsafe { library.get::<F>(name) }.map(|found| *found).map_err(|_| {
        Error::Unsupported(format!("the OpenCL library lacks {name}; install a newer one"))
    })
}

/// An extension's function, as the device's own platform has it.
///
/// # Safety
/// `F` is the function's pointer type.
pub(crate) unsafe fn extension<F: Copy>(device: &Device, name: &str) -> Result<F> {
    let missing = || Error::Unsupported(format!("the driver lacks {name}"));
    let (platform, text) =
        (device.platform_id.as_ptr(), CString::new(name).map_err(|_| missing())?);
    // SAFETY: the platform is the loader's own, and the name ends in a zero.
    let address =
        unsafe { ocl::ffi::clGetExtensionFunctionAddressForPlatform(platform, text.as_ptr()) };
    if address.is_null() {
        return Err(missing());
    }
    // SAFETY: the caller vouches that `F` is a function pointer, and this one is not null.
    Ok(unsafe { std::mem::transmute_copy(&address) })
}
