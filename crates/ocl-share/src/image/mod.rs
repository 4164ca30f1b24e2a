//! Copies between buffers and images, on the device.
//!
//! OpenCL's own copy takes only tightly packed texels in the image's format. Anything else is
//! repacked by a kernel, through a temporary buffer. `clEnqueueCopyBufferRect` could do some of
//! that, but drivers disagree on which rectangles it accepts.

mod layout;

use std::ptr;
use std::sync::PoisonError;

use ocl::core::Mem;
use ocl::{OclPrm, ffi};

pub use self::layout::ImageCopy;
use self::layout::{ImageFacts, Layout};
use crate::status::check;
use crate::{Arg, Compute, Error, Result, raw};

impl Compute {
    /// Queues a copy of texels from a buffer into an image, and returns the event of its end.
    ///
    /// # Errors
    /// Bounds and format are checked before anything is queued, and the message names the value
    /// and the limit.
    pub fn copy_to_image<B: OclPrm, I: OclPrm>(
        &self,
        buffer: &ocl::Buffer<B>,
        image: &ocl::Image<I>,
        copy: ImageCopy<'_>,
    ) -> Result<ocl::Event> {
        let (facts, alpha) = describe(image.as_core())?;
        let layout = copy.check(facts, buffer.len() * size_of::<B>())?;
        let packed = layout.packed(facts);
        let fill = |from: &Mem, offset| {
            fill_region(self, from, offset, image.as_core(), layout.origin, layout.size)
        };
        self.ordered(copy, || {
            if layout.is_plain(facts) {
                return fill(buffer.as_core(), layout.offset);
            }
            let staging = self.untouched_buffer::<u8>(packed.slice_pitch * packed.size[2])?;
            drop(self.repack(
                (Arg::buffer(buffer), layout),
                (Arg::buffer(&staging), packed),
                alpha,
            )?);
            fill(staging.as_core(), 0)
        })
    }

    /// Queues a copy of texels from an image into a buffer, whose padding is left as it is.
    ///
    /// # Errors
    /// As for [`Compute::copy_to_image`].
    pub fn copy_from_image<I: OclPrm, B: OclPrm>(
        &self,
        image: &ocl::Image<I>,
        buffer: &ocl::Buffer<B>,
        copy: ImageCopy<'_>,
    ) -> Result<ocl::Event> {
        let (facts, _) = describe(image.as_core())?;
        let layout = copy.check(facts, buffer.len() * size_of::<B>())?;
        let packed = layout.packed(facts);
        let drain = |to: &Mem, offset| {
            drain_region(self, image.as_core(), to, offset, layout.origin, layout.size)
        };
        self.ordered(copy, || {
            if layout.is_plain(facts) {
                return drain(buffer.as_core(), layout.offset);
            }
            let staging = self.untouched_buffer::<u8>(packed.slice_pitch * packed.size[2])?;
            drop(drain(staging.as_core(), 0)?);
            self.repack((Arg::buffer(&staging), packed), (Arg::buffer(buffer), layout), [0; 4])
        })
    }

    /// Maps an image and copies its texels to the host, whatever pitch the driver maps it with.
    ///
    /// `copy` describes the layout in `bytes`. The call always blocks.
    pub fn read_image<I: OclPrm>(
        &self,
        image: &ocl::Image<I>,
        bytes: &mut [u8],
        copy: ImageCopy<'_>,
    ) -> Result<()> {
        let (facts, _) = describe(image.as_core())?;
        let layout = copy.check(facts, bytes.len())?;
        self.wait_in_queue(copy.after)?;
        let (mut row_pitch, mut slice_pitch) = (0, 0);
        // SAFETY: the region lies in the image, and the call blocks until it is mapped.
        let mapped = raw::create("clEnqueueMapImage", |code| unsafe {
            ffi::clEnqueueMapImage(
                self.raw_queue(),
                image.as_core().as_ptr(),
                ffi::CL_TRUE,
                ffi::CL_MAP_READ,
                layout.origin.as_ptr(),
                layout.size.as_ptr(),
                &mut row_pitch,
                &mut slice_pitch,
                0,
                ptr::null(),
                ptr::null_mut(),
                code,
            )
        })?;
        let [width, height, depth] = layout.size;
        for (z, y) in (0..depth).flat_map(|z| (0..height).map(move |y| (z, y))) {
            // SAFETY: the mapping holds each row of the region at the driver's pitches.
            let row = unsafe {
                let start = mapped.cast::<u8>().add(z * slice_pitch + y * row_pitch);
                std::slice::from_raw_parts(start, width * facts.texel_bytes)
            };
            let start = layout.offset + z * layout.slice_pitch + y * layout.row_pitch;
            let target = &mut bytes[start..][..width * layout.texel_bytes];
            if target.len() == row.len() {
                target.copy_from_slice(row);
            } else {
                for (rgb, rgba) in
                    target.chunks_mut(layout.texel_bytes).zip(row.chunks(facts.texel_bytes))
                {
                    rgb.copy_from_slice(&rgba[..layout.texel_bytes]);
                }
            }
        }
        // SAFETY: this is the image's mapping, and no slice of it is left.
        unsafe { self.unmap(image.as_core(), mapped) }
    }

    /// Queues `commands` behind the copy's events, and waits for them if it is blocking.
    fn ordered(
        &self,
        copy: ImageCopy<'_>,
        commands: impl FnOnce() -> Result<ocl::Event>,
    ) -> Result<ocl::Event> {
        self.wait_in_queue(copy.after)?;
        let end = commands()?;
        if copy.blocking {
            self.finish()?;
        }
        Ok(end)
    }

    fn wait_in_queue(&self, events: &[ocl::Event]) -> Result<()> {
        let events: Vec<_> = events.iter().filter_map(raw::event_handle).collect();
        if events.is_empty() {
            return Ok(());
        }
        let (count, events) = raw::counted(&events);
        // SAFETY: there are `count` live events.
        check("clEnqueueBarrierWithWaitList", unsafe {
            ffi::clEnqueueBarrierWithWaitList(self.raw_queue(), count, events, ptr::null_mut())
        })
    }

    /// Both layouts have been checked against their buffers, and have the same size.
    fn repack(
        &self,
        (source, from): (Arg<'_>, Layout),
        (target, to): (Arg<'_>, Layout),
        alpha: [u8; 4],
    ) -> Result<ocl::Event> {
        let mut cached = self.repack_kernel().lock().unwrap_or_else(PoisonError::into_inner);
        let kernel = match &mut *cached {
            Some(kernel) => kernel,
            empty => empty.insert(self.build(include_str!("repack.cl"), "")?.kernel("repack")?),
        };
        let [width, height, depth] = from.size;
        let size = [width, height, depth, 0].map(|side| side as u64);
        let [from, to] = [from, to].map(|layout| {
            [layout.offset, layout.texel_bytes, layout.row_pitch, layout.slice_pitch]
                .map(|bytes| bytes as u64)
        });
        let args = [
            source,
            Arg::value(&from),
            target,
            Arg::value(&to),
            Arg::value(&size),
            Arg::value(&alpha),
        ];
        let group = kernel.max_group_size().min(64);
        let items = (width * height * depth).next_multiple_of(group);
        // SAFETY: the kernel touches only the texels that the layouts describe.
        unsafe { self.launch(kernel, &args, &[items], Some(&[group])) }
    }
}

/// Fills a whole image of our own making from tightly packed texels.
pub(crate) fn fill_whole(
    compute: &Compute,
    buffer: &ocl::Buffer<u8>,
    offset: usize,
    image: &ocl::Image<u8>,
) -> Result<ocl::Event> {
    fill_region(compute, buffer.as_core(), offset, image.as_core(), [0; 3], own_size(image))
}

/// The reverse of [`fill_whole`].
pub(crate) fn drain_whole(
    compute: &Compute,
    image: &ocl::Image<u8>,
    buffer: &ocl::Buffer<u8>,
    offset: usize,
) -> Result<ocl::Event> {
    drain_region(compute, image.as_core(), buffer.as_core(), offset, [0; 3], own_size(image))
}

fn own_size(image: &ocl::Image<u8>) -> [usize; 3] {
    image.dims().to_lens().unwrap_or_default()
}

fn fill_region(
    compute: &Compute,
    buffer: &Mem,
    offset: usize,
    image: &Mem,
    origin: [usize; 3],
    size: [usize; 3],
) -> Result<ocl::Event> {
    let (queue, from, to) = (compute.raw_queue(), buffer.as_ptr(), image.as_ptr());
    // SAFETY: each array has three entries, and the driver checks the ranges.
    raw::enqueue("clEnqueueCopyBufferToImage", |event| unsafe {
        let (origin, size) = (origin.as_ptr(), size.as_ptr());
        ffi::clEnqueueCopyBufferToImage(
            queue,
            from,
            to,
            offset,
            origin,
            size,
            0,
            ptr::null(),
            event,
        )
    })
}

fn drain_region(
    compute: &Compute,
    image: &Mem,
    buffer: &Mem,
    offset: usize,
    origin: [usize; 3],
    size: [usize; 3],
) -> Result<ocl::Event> {
    let (queue, from, to) = (compute.raw_queue(), image.as_ptr(), buffer.as_ptr());
    // SAFETY: each array has three entries, and the driver checks the ranges.
    raw::enqueue("clEnqueueCopyImageToBuffer", |event| unsafe {
        let (origin, size) = (origin.as_ptr(), size.as_ptr());
        ffi::clEnqueueCopyImageToBuffer(
            queue,
            from,
            to,
            origin,
            size,
            offset,
            0,
            ptr::null(),
            event,
        )
    })
}

/// An image's size and format, and the bytes of a channel's 1.
fn describe(image: &Mem) -> Result<(ImageFacts, [u8; 4])> {
    fn info<T: bytemuck::Pod>(image: &Mem, name: u32) -> Result<T> {
        // SAFETY: the image is alive, and `raw::value` passes room for `size` bytes.
        raw::value("clGetImageInfo", |size, value, written| unsafe {
            ffi::clGetImageInfo(image.as_ptr(), name, size, value, written)
        })
    }
    let side = |name| info::<usize>(image, name).map(|side| side.max(1));
    let size =
        [side(ffi::CL_IMAGE_WIDTH)?, side(ffi::CL_IMAGE_HEIGHT)?, side(ffi::CL_IMAGE_DEPTH)?];
    let texel_bytes: usize = info(image, ffi::CL_IMAGE_ELEMENT_SIZE)?;
    if texel_bytes == 0 {
        return Err(Error::Unsupported("the driver gives the image's texels a size of 0".into()));
    }
    let [order, channel]: [u32; 2] = info(image, ffi::CL_IMAGE_FORMAT)?;
    let one: &[u8] = match channel {
        ffi::CL_UNORM_INT8 => &[u8::MAX],
        ffi::CL_SNORM_INT8 => &i8::MAX.to_ne_bytes(),
        ffi::CL_UNORM_INT16 => &u16::MAX.to_ne_bytes(),
        ffi::CL_SNORM_INT16 => &i16::MAX.to_ne_bytes(),
        ffi::CL_HALF_FLOAT => &0x3C00_u16.to_ne_bytes(),
        ffi::CL_FLOAT => &1_f32.to_ne_bytes(),
        ffi::CL_UNSIGNED_INT8 | ffi::CL_SIGNED_INT8 => &[1],
        ffi::CL_UNSIGNED_INT16 | ffi::CL_SIGNED_INT16 => &1_u16.to_ne_bytes(),
        _ => &1_u32.to_ne_bytes(),
    };
    let mut alpha = [0; 4];
    alpha[..one.len()].copy_from_slice(one);
    Ok((ImageFacts { size, texel_bytes, is_rgba: order == ffi::CL_RGBA }, alpha))
}
