//! Copies between buffers and images, on the device.
//!
//! OpenCL's own copy takes only tightly packed texels in the image's format. Anything else is
//! repacked first, through a temporary buffer.

mod layout;

use std::ptr;

use ocl::core::Mem;
use ocl::{OclPrm, ffi};

pub use self::layout::ImageCopy;
use self::layout::{ImageFacts, Layout};
use crate::status::check;
use crate::{Compute, Error, Result, raw};

/// Texels in a buffer: where they start, and the bytes from row to row and from slice to slice.
#[derive(Clone, Copy)]
struct Block<'a> {
    buffer: &'a Mem,
    offset: usize,
    pitches: [usize; 2],
}

impl<'a> Block<'a> {
    fn of(buffer: &'a Mem, layout: &Layout) -> Self {
        Self { buffer, offset: layout.offset, pitches: [layout.row_pitch, layout.slice_pitch] }
    }

    /// From the buffer's start, with rows this far apart (0 for tightly packed) and no gap between
    /// slices.
    fn rows(buffer: &'a Mem, pitch: usize) -> Self {
        Self { buffer, offset: 0, pitches: [pitch, 0] }
    }
}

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
        let (facts, opaque) = describe(image.as_core())?;
        let layout = copy.check(facts, buffer.len() * size_of::<B>())?;
        self.ordered(copy, || {
            let mut source = Block::of(buffer.as_core(), &layout);
            let (packed, expanded);
            if !layout.is_plain() {
                packed = self.untouched_buffer::<u8>(layout.texels() * layout.texel_bytes)?;
                self.copy_block(source, Block::rows(packed.as_core(), 0), layout.block())?;
                source = Block::rows(packed.as_core(), 0);
            }
            if layout.texel_bytes < facts.texel_bytes {
                // Each texel is copied as a row of its own, over a background of opaque black.
                expanded = self.untouched_buffer::<u8>(layout.texels() * facts.texel_bytes)?;
                self.fill(expanded.as_core(), &opaque, expanded.len())?;
                let target = Block::rows(expanded.as_core(), facts.texel_bytes);
                let each = [layout.texel_bytes, layout.texels(), 1];
                self.copy_block(Block { pitches: [0; 2], ..source }, target, each)?;
                source = target;
            }
            fill_region(
                self,
                source.buffer,
                source.offset,
                image.as_core(),
                layout.origin,
                layout.size,
            )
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
        let drain = |to, offset| {
            drain_region(self, image.as_core(), to, offset, layout.origin, layout.size)
        };
        let is_rgb = layout.texel_bytes < facts.texel_bytes;
        self.ordered(copy, || {
            if layout.is_plain() && !is_rgb {
                return drain(buffer.as_core().as_ptr(), layout.offset);
            }
            let mut packed = self.untouched_buffer::<u8>(layout.texels() * facts.texel_bytes)?;
            drop(drain(packed.as_core().as_ptr(), 0)?);
            if is_rgb {
                let narrowed = self.untouched_buffer::<u8>(layout.texels() * layout.texel_bytes)?;
                let source = Block::rows(packed.as_core(), facts.texel_bytes);
                let each = [layout.texel_bytes, layout.texels(), 1];
                self.copy_block(source, Block::rows(narrowed.as_core(), 0), each)?;
                packed = narrowed;
            }
            let target = Block::of(buffer.as_core(), &layout);
            self.copy_block(Block::rows(packed.as_core(), 0), target, layout.block())?;
            self.marker()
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

    fn copy_block(&self, from: Block<'_>, to: Block<'_>, size: [usize; 3]) -> Result<()> {
        // SAFETY: each array has three entries, and the driver checks the ranges.
        check("clEnqueueCopyBufferRect", unsafe {
            ffi::clEnqueueCopyBufferRect(
                self.raw_queue(),
                from.buffer.as_ptr(),
                to.buffer.as_ptr(),
                [from.offset, 0, 0].as_ptr(),
                [to.offset, 0, 0].as_ptr(),
                size.as_ptr(),
                from.pitches[0],
                from.pitches[1],
                to.pitches[0],
                to.pitches[1],
                0,
                ptr::null(),
                ptr::null_mut(),
            )
        })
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
    drain_region(
        compute,
        image.as_core(),
        buffer.as_core().as_ptr(),
        offset,
        [0; 3],
        own_size(image),
    )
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
    to: ffi::cl_mem,
    offset: usize,
    origin: [usize; 3],
    size: [usize; 3],
) -> Result<ocl::Event> {
    let (queue, from) = (compute.raw_queue(), image.as_ptr());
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

/// An image's size and format, and the bytes of an opaque black texel if it is RGBA.
fn describe(image: &Mem) -> Result<(ImageFacts, Vec<u8>)> {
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
    let opaque = [&vec![0; 3 * one.len()], one].concat();
    Ok((ImageFacts { size, texel_bytes, is_rgba: order == ffi::CL_RGBA }, opaque))
}
