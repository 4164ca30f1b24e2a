//! External memory: Vulkan allocates, and OpenGL and OpenCL both import.

use std::ffi::c_void;
use std::ptr;

use glium::backend::Facade;
use ocl::ffi::{cl_command_queue, cl_context, cl_event, cl_mem};

use super::semaphores::Semaphores;
use super::vulkan::{self, Allocation, Vulkan};
use crate::gl::{GlObject, names, with_imported_storage};
use crate::{Compute, Device, Error, Gl, Result, library, raw};

const MEMORY_OPAQUE_FD: u64 = 0x2060;
const MEMORY_DEVICE_LIST: u64 = 0x2051;
/// Mesa's llvmpipe refuses memory that has no room past the buffer's end.
const SPARE_BYTES: u64 = 256;
const ACQUIRE: &str = "clEnqueueAcquireExternalMemObjectsKHR";
const RELEASE: &str = "clEnqueueReleaseExternalMemObjectsKHR";

type Import =
    unsafe extern "system" fn(cl_context, *const u64, u64, usize, *mut c_void, *mut i32) -> cl_mem;
type Hand = unsafe extern "system" fn(
    cl_command_queue,
    u32,
    *const cl_mem,
    u32,
    *const cl_event,
    *mut cl_event,
) -> i32;

/// What the route needs, once all three APIs are known to be on one device.
pub(crate) struct External {
    vulkan: &'static Vulkan,
    import: Import,
    acquire: Hand,
    release: Hand,
}

/// The memory under an imported buffer. Drop it after both views.
pub(crate) struct Memory {
    gl: Gl,
    object: u32,
    allocation: Allocation,
}

impl External {
    /// The UUID of the device, if both APIs are on it and can import memory.
    pub(crate) fn common_uuid(gl: &Gl, device: &Device) -> Result<[u8; 16]> {
        let lacks = |who, extension| Err(Error::Unsupported(format!("{who} lacks {extension}")));
        for extension in ["cl_khr_external_memory_opaque_fd", "cl_khr_device_uuid"] {
            if !device.has_extension(extension) {
                return lacks("the device", extension);
            }
        }
        for extension in ["GL_EXT_memory_object_fd", "GL_ARB_direct_state_access"] {
            if !gl.has_extension(extension) {
                return lacks("OpenGL", extension);
            }
        }
        gl.uuid().filter(|&uuid| device.uuid == Some(uuid)).ok_or_else(|| {
            Error::Unsupported(format!("OpenGL is on another device, {}", gl.info().renderer))
        })
    }

    /// Opens the Vulkan device ahead of [`External::open`], which reports any failure.
    pub(crate) fn start_vulkan(uuid: [u8; 16]) {
        let _ = Vulkan::open(uuid);
    }

    pub(crate) fn open(gl: &Gl, device: &Device) -> Result<Self> {
        let uuid = Self::common_uuid(gl, device)?;
        // SAFETY: each type is that of the function with this name.
        unsafe {
            Ok(Self {
                import: library::function("clCreateBufferWithProperties")?,
                acquire: library::extension(device, ACQUIRE)?,
                release: library::extension(device, RELEASE)?,
                vulkan: Vulkan::open(uuid)?,
            })
        }
    }

    /// `None` where the drivers cannot share semaphores; the host then does the waiting.
    pub(crate) fn semaphores(&self, gl: &Gl, compute: &Compute) -> Option<Semaphores> {
        Semaphores::new(self.vulkan, gl, compute).ok()
    }

    /// Allocates memory, and imports it into OpenGL.
    pub(crate) fn allocate(&self, gl: &Gl, bytes: usize) -> Result<Memory> {
        // Once NVIDIA's driver has run out of this memory it may go on refusing after some is
        // freed, so it is not asked for more than it says it has.
        if gl.get_context().get_free_video_memory().is_some_and(|free| (1..bytes).contains(&free)) {
            return Err(Error::OutOfMemory("the device's memory is full; ask for less".into()));
        }
        let mut memory = Memory {
            gl: gl.clone(),
            object: 0,
            allocation: self.vulkan.allocate(bytes as u64 + SPARE_BYTES)?,
        };
        let (descriptor, size) = (memory.allocation.export()?, memory.allocation.size);
        gl.checked("importing memory", || {
            let f = gl.current();
            // SAFETY: `open` found the extension. The descriptor is OpenGL's from here on: Mesa
            // closes it even when the import fails.
            unsafe {
                f.CreateMemoryObjectsEXT(1, &mut memory.object);
                f.ImportMemoryFdEXT(memory.object, size, names::HANDLE_TYPE_OPAQUE_FD, descriptor);
            }
            Ok(())
        })?;
        Ok(memory)
    }

    /// OpenCL's view of the memory's first `bytes`.
    pub(crate) fn import(
        &self,
        compute: &Compute,
        memory: &Memory,
        bytes: usize,
    ) -> Result<ocl::Buffer<u8>> {
        let (descriptor, device) = (memory.allocation.export()?, compute.device().handle());
        let properties =
            [MEMORY_OPAQUE_FD, descriptor as u64, MEMORY_DEVICE_LIST, device as u64, 0, 0];
        let (context, flags) = (compute.raw_context(), ocl::ffi::CL_MEM_READ_WRITE);
        // SAFETY: both lists end in zero, and the memory holds at least `bytes`.
        let imported = raw::create("clCreateBufferWithProperties", |code| unsafe {
            (self.import)(context, properties.as_ptr(), flags, bytes, ptr::null_mut(), code)
        });
        // SAFETY: only a successful import takes the descriptor.
        let imported = imported.inspect_err(|_| unsafe { vulkan::close(descriptor) })?;
        // SAFETY: the buffer has just been made, and its one reference is ours.
        compute.adopt(unsafe { ocl::core::Mem::from_raw_create_ptr(imported) }, bytes)
    }

    pub(crate) fn acquire(&self, compute: &Compute, objects: &[cl_mem]) -> Result<ocl::Event> {
        hand(ACQUIRE, self.acquire, compute, objects)
    }

    pub(crate) fn release(&self, compute: &Compute, objects: &[cl_mem]) -> Result<ocl::Event> {
        hand(RELEASE, self.release, compute, objects)
    }
}

fn hand(call: &str, function: Hand, compute: &Compute, objects: &[cl_mem]) -> Result<ocl::Event> {
    let (count, objects) = raw::counted(objects);
    // SAFETY: there are `count` live objects, and the wait list is empty.
    raw::enqueue(call, |event| unsafe {
        function(compute.raw_queue(), count, objects, 0, ptr::null(), event)
    })
}

impl Memory {
    /// Backs the one buffer that `create` makes with this memory.
    pub(crate) fn place(&self, create: impl FnOnce() -> Result<GlObject>) -> Result<GlObject> {
        // SAFETY: `External::open` found the extensions, and the object is this context's.
        unsafe { with_imported_storage(&self.gl, self.object, create) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the context is current and has the extension, which ignores a name of zero.
        unsafe { self.gl.current().DeleteMemoryObjectsEXT(1, &self.object) }
    }
}
