//! An OpenCL context with one queue. Nothing here needs OpenGL.

use std::ptr;
use std::sync::{Arc, Mutex};

use ocl::ffi;

use crate::error::Bytes;
use crate::status::{OUT_OF_RESOURCES, check, guarded};
use crate::{Device, Error, Kernel, Result, clock, raw};

/// A context on one device, with one in-order queue that times its commands.
///
/// Clones share both.
#[derive(Clone, Debug)]
pub struct Compute(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    device: Device,
    /// Built when an image copy first needs it.
    repack: Mutex<Option<Kernel>>,
    queue: ocl::Queue,
    context: ocl::Context,
}

impl Compute {
    /// Opens the device, with no link to OpenGL.
    pub fn new(device: &Device) -> Result<Self> {
        let platform = device.platform_id.as_ptr() as isize;
        let properties = [ffi::CL_CONTEXT_PLATFORM as isize, platform, 0];
        // SAFETY: the list ends in zero, and names only the device's own platform.
        unsafe { Self::with_properties(device, &properties, &[device.handle()]) }
    }

    /// Makes a context of the `members`, and a queue on `device`.
    ///
    /// # Safety
    /// `properties` ends in zero, and its handles outlive the context.
    pub(crate) unsafe fn with_properties(
        device: &Device,
        properties: &[isize],
        members: &[ffi::cl_device_id],
    ) -> Result<Self> {
        if ["OpenCL 1.0", "OpenCL 1.1"].iter().any(|old| device.version.starts_with(old)) {
            return Err(Error::Unsupported(format!(
                "{} has {}, and 1.2 is needed; update its driver, or try another device",
                device.name, device.version
            )));
        }
        let (count, members) = raw::counted(members);
        // SAFETY: the caller vouches for the properties, and the devices are the driver's own.
        let context = raw::create("clCreateContext", |code| unsafe {
            ffi::clCreateContext(properties.as_ptr(), count, members, None, ptr::null_mut(), code)
        })?;
        // SAFETY: the context has just been made, and its one reference is ours.
        let context = unsafe { ocl::core::Context::from_raw_create_ptr(context) }.into();
        let queue = guarded("clCreateCommandQueue", || {
            ocl::Queue::new(&context, device.raw(), Some(ocl::flags::QUEUE_PROFILING_ENABLE))
        })?;
        let compute = Self(Arc::new(Inner {
            device: device.clone(),
            repack: Mutex::default(),
            queue,
            context,
        }));
        clock::calibrate(&compute);
        Ok(compute)
    }

    /// The device that runs the kernels.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The context, for use with `ocl`.
    pub fn context(&self) -> &ocl::Context {
        &self.0.context
    }

    /// The queue, for use with `ocl`.
    pub fn queue(&self) -> &ocl::Queue {
        &self.0.queue
    }

    pub(crate) fn repack_kernel(&self) -> &Mutex<Option<Kernel>> {
        &self.0.repack
    }

    pub(crate) fn raw_queue(&self) -> ffi::cl_command_queue {
        self.0.queue.as_core().as_ptr()
    }

    pub(crate) fn raw_context(&self) -> ffi::cl_context {
        self.0.context.as_core().as_ptr()
    }

    /// Waits until everything in the queue has run.
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue lives as long as `self`.
        check("clFinish", unsafe { ffi::clFinish(self.raw_queue()) })
    }

    /// Allocates `len` zeroed elements (one, if `len` is 0), with this queue as their default.
    ///
    /// Many drivers admit that memory is short only at a buffer's first use. Zeroing is that use,
    /// so a buffer that does not fit fails here, and [`Error::is_out_of_memory`] says so.
    pub fn buffer<T: ocl::OclPrm>(&self, len: usize) -> Result<ocl::Buffer<T>> {
        let len = len.max(1);
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        self.allocating("a buffer", bytes, || {
            let buffer = self.untouched_buffer(len)?;
            self.zero(buffer.as_core(), bytes as usize)?;
            self.finish()?;
            Ok(buffer)
        })
    }

    /// A buffer that the driver may not have found memory for yet.
    pub(crate) fn untouched_buffer<T: ocl::OclPrm>(&self, len: usize) -> Result<ocl::Buffer<T>> {
        guarded("clCreateBuffer", || {
            let mut buffer = ocl::Buffer::builder().context(self.context()).len(len).build()?;
            buffer.set_default_queue(self.queue().clone());
            Ok(buffer)
        })
    }

    /// An `ocl` buffer for memory that `ocl` did not make.
    pub(crate) fn adopt(&self, memory: ocl::core::Mem, bytes: usize) -> Result<ocl::Buffer<u8>> {
        // There is no constructor for this, so a buffer of that length has its memory swapped.
        let mut buffer = self.untouched_buffer(bytes)?;
        *buffer = memory;
        Ok(buffer)
    }

    /// Maps the whole of a buffer, and waits for that.
    pub(crate) fn map(
        &self,
        buffer: &ocl::Buffer<u8>,
        access: ffi::cl_map_flags,
    ) -> Result<*mut ffi::c_void> {
        let (queue, memory, bytes) = (self.raw_queue(), buffer.as_core().as_ptr(), buffer.len());
        // SAFETY: the range is the whole buffer, and the wait list is empty.
        raw::create("clEnqueueMapBuffer", |code| unsafe {
            let (none, no_event) = (ptr::null(), ptr::null_mut());
            ffi::clEnqueueMapBuffer(queue, memory, 1, access, 0, bytes, 0, none, no_event, code)
        })
    }

    /// Ends a mapping, and waits until the device has what was written to it.
    ///
    /// # Safety
    /// `mapped` is a mapping of `memory`, and is not used again.
    pub(crate) unsafe fn unmap(
        &self,
        memory: &ocl::core::Mem,
        mapped: *mut ffi::c_void,
    ) -> Result<()> {
        let (queue, memory) = (self.raw_queue(), memory.as_ptr());
        // SAFETY: the caller vouches for the mapping, and the wait list is empty.
        check("clEnqueueUnmapMemObject", unsafe {
            ffi::clEnqueueUnmapMemObject(queue, memory, mapped, 0, ptr::null(), ptr::null_mut())
        })?;
        self.finish()
    }

    /// Runs `allocate` if `bytes` fit the device's limit, and explains running out of memory.
    pub(crate) fn allocating<T>(
        &self,
        what: &str,
        bytes: u64,
        allocate: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Device { name, max_allocation, memory, .. } = self.device();
        if bytes > *max_allocation {
            return Err(Error::OutOfMemory(format!(
                "{what} needs {}, and {name} allows {} in one piece; ask for less",
                Bytes(bytes),
                Bytes(*max_allocation)
            )));
        }
        allocate().map_err(|error| {
            if !error.is_out_of_memory() && error.code() != Some(OUT_OF_RESOURCES) {
                return error;
            }
            Error::OutOfMemory(format!(
                "{what} needs {}, which is more than is free of the {} on {name}; ask for less",
                Bytes(bytes),
                Bytes(*memory)
            ))
        })
    }

    /// Queues the zeroing of a buffer's first `bytes`.
    pub(crate) fn zero(&self, buffer: &ocl::core::Mem, bytes: usize) -> Result<()> {
        // Some drivers count a fill's patterns in 32 bits.
        const PIECE: usize = 1 << 30;
        let pattern = &[0_u8; 16][..1 << bytes.trailing_zeros().min(4)];
        for offset in (0..bytes).step_by(PIECE) {
            // SAFETY: the driver copies the pattern, and checks the range.
            check("clEnqueueFillBuffer", unsafe {
                ffi::clEnqueueFillBuffer(
                    self.raw_queue(),
                    buffer.as_ptr(),
                    pattern.as_ptr().cast(),
                    pattern.len(),
                    offset,
                    PIECE.min(bytes - offset),
                    0,
                    ptr::null(),
                    ptr::null_mut(),
                )
            })?;
        }
        Ok(())
    }

    /// Queues the zeroing of a small buffer, for the sake of its event.
    pub(crate) fn timed_fill(&self, buffer: &ocl::Buffer<u8>) -> Result<ocl::Event> {
        let mut event = ocl::Event::empty();
        guarded("clEnqueueFillBuffer", || buffer.cmd().fill(0, None).enew(&mut event).enq())?;
        Ok(event)
    }

    /// An event that completes when everything now in the queue has.
    pub(crate) fn marker(&self) -> Result<ocl::Event> {
        // SAFETY: the queue lives as long as `self`, and the wait list is empty.
        raw::enqueue("clEnqueueMarkerWithWaitList", |event| unsafe {
            ffi::clEnqueueMarkerWithWaitList(self.raw_queue(), 0, ptr::null(), event)
        })
    }
}
