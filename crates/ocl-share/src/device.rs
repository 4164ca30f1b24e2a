//! Finding the OpenCL devices.

use std::ptr;
use std::sync::{Mutex, PoisonError};

use bytemuck::Pod;
use ocl::core::{DeviceId, PlatformId};
use ocl::ffi;

use crate::status::{DEVICE_NOT_FOUND, PLATFORM_NOT_FOUND, check};
use crate::{Error, Result, raw};

const CL_DEVICE_UUID_KHR: u32 = 0x106A;

/// An OpenCL device, and what it says of itself.
#[derive(Clone, Debug)]
pub struct Device {
    /// Its place in [`devices`].
    pub index: usize,
    /// The name of its platform.
    pub platform: String,
    /// Its name. Two devices may have the same one.
    pub name: String,
    /// Its maker.
    pub vendor: String,
    /// The driver's version.
    pub driver: String,
    /// Its OpenCL version, such as `OpenCL 3.0 CUDA`.
    pub version: String,
    /// Whether it is a GPU.
    pub is_gpu: bool,
    /// Whether kernels on it can use images.
    pub has_images: bool,
    /// Whether its driver can build programs from source.
    pub has_compiler: bool,
    /// Its cores or multiprocessors.
    pub compute_units: usize,
    /// Its global memory, in bytes.
    pub memory: u64,
    /// The largest single buffer, in bytes.
    pub max_allocation: u64,
    /// The local memory of one work group, in bytes.
    pub local_memory: u64,
    /// The most work items in one group. A kernel may allow fewer.
    pub max_group_size: usize,
    pub(crate) uuid: Option<[u8; 16]>,
    pub(crate) platform_id: PlatformId,
    id: DeviceId,
    extensions: String,
}

impl Device {
    /// Whether the device advertises this extension.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.split_whitespace().any(|extension| extension == name)
    }

    /// The device as `ocl` knows it.
    pub fn raw(&self) -> ocl::Device {
        self.id.into()
    }

    pub(crate) fn handle(&self) -> ffi::cl_device_id {
        self.id.as_raw()
    }

    /// Whether it is a GPU that does not share the host's memory.
    pub(crate) fn has_own_memory(&self) -> bool {
        self.is_gpu && matches!(info(self.id, ffi::CL_DEVICE_HOST_UNIFIED_MEMORY), Ok(0_u32))
    }

    /// The largest width, height and depth of an image.
    pub(crate) fn max_image(&self, is_3d: bool) -> Result<[usize; 3]> {
        let limit = |name| info(self.id, name);
        Ok(if is_3d {
            let depth = limit(ffi::CL_DEVICE_IMAGE3D_MAX_DEPTH)?;
            [
                limit(ffi::CL_DEVICE_IMAGE3D_MAX_WIDTH)?,
                limit(ffi::CL_DEVICE_IMAGE3D_MAX_HEIGHT)?,
                depth,
            ]
        } else {
            [limit(ffi::CL_DEVICE_IMAGE2D_MAX_WIDTH)?, limit(ffi::CL_DEVICE_IMAGE2D_MAX_HEIGHT)?, 1]
        })
    }

    fn describe(index: usize, platform_id: PlatformId, id: DeviceId) -> Result<Self> {
        let text = |name| {
            // SAFETY: the device is the driver's own, and `raw::text` passes room for `size` bytes.
            raw::text("clGetDeviceInfo", |size, value, written| unsafe {
                ffi::clGetDeviceInfo(id.as_raw(), name, size, value, written)
            })
        };
        let mut device = Self {
            index,
            platform: platform_name(platform_id)?,
            name: text(ffi::CL_DEVICE_NAME)?,
            vendor: text(ffi::CL_DEVICE_VENDOR)?,
            driver: text(ffi::CL_DRIVER_VERSION)?,
            version: text(ffi::CL_DEVICE_VERSION)?,
            is_gpu: info::<u64>(id, ffi::CL_DEVICE_TYPE)? & ffi::CL_DEVICE_TYPE_GPU != 0,
            has_images: info::<u32>(id, ffi::CL_DEVICE_IMAGE_SUPPORT)? != 0,
            has_compiler: info::<u32>(id, ffi::CL_DEVICE_COMPILER_AVAILABLE)? != 0,
            compute_units: info::<u32>(id, ffi::CL_DEVICE_MAX_COMPUTE_UNITS)? as usize,
            memory: info(id, ffi::CL_DEVICE_GLOBAL_MEM_SIZE)?,
            max_allocation: info(id, ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            local_memory: info(id, ffi::CL_DEVICE_LOCAL_MEM_SIZE)?,
            max_group_size: info(id, ffi::CL_DEVICE_MAX_WORK_GROUP_SIZE)?,
            extensions: text(ffi::CL_DEVICE_EXTENSIONS)?,
            uuid: None,
            platform_id,
            id,
        };
        if device.has_extension("cl_khr_device_uuid") {
            device.uuid = info(id, CL_DEVICE_UUID_KHR).ok();
        }
        Ok(device)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Device {}

/// Every device of every platform, in the loader's order. The list is never empty.
///
/// A platform or device that fails to answer is left out, so that one broken driver does not hide
/// the others.
///
/// # Errors
/// [`Error::NoLoader`], [`Error::NoPlatform`] or [`Error::NoDevice`], without delay; or the
/// driver's error, if that is why no device is left.
pub fn devices() -> Result<Vec<Device>> {
    // Drivers start up during the first listing, and PoCL shows a second thread half of the result.
    static LISTING: Mutex<()> = Mutex::new(());
    let _alone = LISTING.lock().unwrap_or_else(PoisonError::into_inner);

    let mut devices = Vec::new();
    let mut failure = Error::NoDevice;
    for platform in platform_ids()? {
        let ids = device_ids(platform).unwrap_or_else(|error| {
            failure = error;
            Vec::new()
        });
        for id in ids {
            match Device::describe(devices.len(), platform, id) {
                Ok(device) => devices.push(device),
                Err(error) => failure = error,
            }
        }
    }
    if devices.is_empty() { Err(failure) } else { Ok(devices) }
}

/// The name of every platform, including those with no device.
pub fn platforms() -> Result<Vec<String>> {
    platform_ids()?.into_iter().map(platform_name).collect()
}

fn platform_ids() -> Result<Vec<PlatformId>> {
    if cfg!(feature = "runtime-loading") && crate::library::OPENCL.is_none() {
        return Err(Error::NoLoader);
    }
    // SAFETY: `list` passes room for `room` handles.
    let ids = list("clGetPlatformIDs", PLATFORM_NOT_FOUND, |room, ids, count| unsafe {
        ffi::clGetPlatformIDs(room, ids, count)
    })?;
    if ids.is_empty() {
        return Err(Error::NoPlatform);
    }
    // SAFETY: the loader has just returned these handles.
    Ok(ids.into_iter().map(|id| unsafe { PlatformId::from_raw(id) }).collect())
}

fn device_ids(platform: PlatformId) -> Result<Vec<DeviceId>> {
    // SAFETY: the platform is the loader's own, and `list` passes room for `room` handles.
    let ids = list("clGetDeviceIDs", DEVICE_NOT_FOUND, |room, ids, count| unsafe {
        ffi::clGetDeviceIDs(platform.as_ptr(), ffi::CL_DEVICE_TYPE_ALL, room, ids, count)
    })?;
    // SAFETY: the driver has just returned these handles.
    Ok(ids.into_iter().map(|id| unsafe { DeviceId::from_raw(id) }).collect())
}

/// Lists handles through a call that reports an empty list as the status `none`.
fn list(
    call: &str,
    none: i32,
    query: impl Fn(u32, *mut *mut ffi::c_void, *mut u32) -> i32,
) -> Result<Vec<*mut ffi::c_void>> {
    let mut count = 0;
    let code = query(0, ptr::null_mut(), &mut count);
    if code == none || (code == 0 && count == 0) {
        return Ok(Vec::new());
    }
    check(call, code)?;
    let mut handles = vec![ptr::null_mut(); count as usize];
    check(call, query(count, handles.as_mut_ptr(), ptr::null_mut()))?;
    handles.retain(|handle| !handle.is_null());
    Ok(handles)
}

fn platform_name(platform: PlatformId) -> Result<String> {
    // SAFETY: the platform is the loader's own, and `raw::text` passes room for `size` bytes.
    raw::text("clGetPlatformInfo", |size, value, written| unsafe {
        ffi::clGetPlatformInfo(platform.as_ptr(), ffi::CL_PLATFORM_NAME, size, value, written)
    })
}

fn info<T: Pod>(device: DeviceId, name: u32) -> Result<T> {
    // SAFETY: the device is the driver's own, and `raw::value` passes room for `size` bytes.
    raw::value("clGetDeviceInfo", |size, value, written| unsafe {
        ffi::clGetDeviceInfo(device.as_raw(), name, size, value, written)
    })
}
