//! Finds the OpenCL device that can share with the current OpenGL context.

use anyhow::{Result, bail};
use ocl::enums::DeviceInfo;
use ocl::{builders::ContextProperties, ffi};

/// Asks each platform which of its devices drives the current OpenGL context.
pub fn device_that_drives_gl() -> Result<(ContextProperties, ocl::Device)> {
    // With no platform at all, `Platform::list` would sleep for ten seconds and then panic.
    ocl_share::devices()?;
    for platform in ocl::Platform::list() {
        let devices = ocl::Device::list_all(platform).unwrap_or_default();
        // A driver that does not advertise sharing may crash when asked.
        if devices.iter().any(advertises_sharing) {
            let properties = ocl_interop::get_properties_list().platform(platform);
            let current = current_device(platform, &properties);
            if let Some(&device) = devices.iter().find(|device| device.as_raw() == current) {
                return Ok((properties, device));
            }
        }
    }
    bail!(
        "no OpenCL device offers cl_khr_gl_sharing for this window; \
         follow along on the test driver, as chapter 4 shows, or go on to chapter 5"
    )
}

fn advertises_sharing(device: &ocl::Device) -> bool {
    let extensions = device.info(DeviceInfo::Extensions).map(|list| list.to_string());
    extensions.is_ok_and(|list| list.split(' ').any(|name| name == "cl_khr_gl_sharing"))
}

/// Calls the platform's own `clGetGLContextInfoKHR`. Null means that it has no such device.
fn current_device(platform: ocl::Platform, properties: &ContextProperties) -> ffi::cl_device_id {
    type Ask = unsafe extern "system" fn(
        *const isize,
        u32,
        usize,
        *mut ffi::cl_device_id,
        *mut usize,
    ) -> i32;
    let (name, question) = (c"clGetGLContextInfoKHR", ffi::CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR);
    let (list, mut device, mut size) = (properties.to_raw(), std::ptr::null_mut(), 0);
    // SAFETY: `Ask` is that function's signature, and it is given room for one device.
    unsafe {
        let address =
            ffi::clGetExtensionFunctionAddressForPlatform(platform.as_ptr(), name.as_ptr());
        if let Some(ask) = std::mem::transmute::<*mut ffi::c_void, Option<Ask>>(address) {
            ask(list.as_ptr(), question, size_of_val(&device), &mut device, &mut size);
        }
    }
    if size == 0 { std::ptr::null_mut() } else { device }
}
