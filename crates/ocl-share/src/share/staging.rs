//! The `host-copy` route's fast way to OpenGL, for a device with memory of its own.
//!
//! ```text
//! device -> pinned memory -> a mapped OpenGL buffer -> the object
//!       DMA        several threads                DMA
//! ```
//!
//! Drivers copy quickly only to and from memory that they have pinned themselves, so one copy
//! by the host is needed between the two. It goes in pieces, each as soon as it has arrived.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::{ptr, thread};

use ocl::ffi;

use crate::gl::{GlObject, UploadBuffer};
use crate::status::{check, guarded};
use crate::{Compute, Gl, Result, raw};

/// Smaller objects are quicker without staging.
const LEAST_BYTES: usize = 1 << 20;
/// A larger buffer goes in several rounds, and a larger texture goes without staging.
const MOST_BYTES: usize = 1 << 27;
const PIECE_BYTES: usize = 1 << 22;
/// The threads share each piece, so that the last one is not left to one of them.
const STRIP_BYTES: usize = PIECE_BYTES / THREADS;
/// One thread copies at a fifth of the bus's speed.
const THREADS: usize = 8;

pub(super) struct Staging {
    compute: Compute,
    pinned: ocl::Buffer<u8>,
    /// The address at which all of `pinned` stays mapped.
    address: usize,
    upload: UploadBuffer,
}

impl Staging {
    /// The size of the staging that an object needs, or `None` if it is better off without.
    pub(super) fn size_for(compute: &Compute, object: &GlObject) -> Option<usize> {
        let fits = object.texture.is_none() || object.bytes <= MOST_BYTES;
        (fits && object.bytes >= LEAST_BYTES && compute.device().has_own_memory())
            .then_some(object.bytes.min(MOST_BYTES))
    }

    pub(super) fn new(compute: &Compute, gl: &Gl, bytes: usize) -> Result<Self> {
        let pinned = guarded("clCreateBuffer", || {
            let flags = ocl::flags::MEM_READ_WRITE | ocl::flags::MEM_ALLOC_HOST_PTR;
            ocl::Buffer::builder().context(compute.context()).flags(flags).len(bytes).build()
        })?;
        let address = compute.map(&pinned, ffi::CL_MAP_READ | ffi::CL_MAP_WRITE)? as usize;
        Ok(Self { compute: compute.clone(), pinned, address, upload: UploadBuffer::new(gl, bytes) })
    }

    pub(super) fn len(&self) -> usize {
        self.pinned.len()
    }

    /// Copies a whole buffer into an object of the same size, for which this is large enough.
    pub(super) fn send(&mut self, from: &ocl::Buffer<u8>, to: &GlObject) -> Result<()> {
        for start in (0..to.bytes).step_by(self.len()) {
            let range = start..to.bytes.min(start + self.len());
            let arrivals = self.start_reading(from, &range);
            let sent = arrivals.and_then(|arrivals| {
                let address = self.address;
                self.upload.send(to, range, |mapped| copy_pieces(address, mapped, &arrivals))
            });
            // After a failure, reads may still be writing to the pinned memory.
            sent.inspect_err(|_| _ = self.compute.finish())?;
        }
        Ok(())
    }

    /// Starts copying each piece of the range to the pinned memory.
    fn start_reading(
        &self,
        from: &ocl::Buffer<u8>,
        range: &Range<usize>,
    ) -> Result<Vec<ocl::Event>> {
        let (queue, memory) = (self.compute.raw_queue(), from.as_core().as_ptr());
        let read = |offset: usize| {
            let (to, bytes) =
                ((self.address + offset) as *mut _, PIECE_BYTES.min(range.len() - offset));
            // SAFETY: the piece lies within the mapping, which outlasts the read, since `send`
            // waits for every read.
            raw::enqueue("clEnqueueReadBuffer", |event| unsafe {
                ffi::clEnqueueReadBuffer(
                    queue,
                    memory,
                    0,
                    range.start + offset,
                    bytes,
                    to,
                    0,
                    ptr::null(),
                    event,
                )
            })
        };
        let arrivals = (0..range.len()).step_by(PIECE_BYTES).map(read).collect::<Result<_>>()?;
        // SAFETY: the queue is alive.
        check("clFlush", unsafe { ffi::clFlush(queue) })?;
        Ok(arrivals)
    }
}

/// Fills `to` from the pinned memory at `address`, each piece once its read has ended.
fn copy_pieces(address: usize, to: &mut [u8], arrivals: &[ocl::Event]) -> Result<()> {
    let helpers = THREADS.min(to.len().div_ceil(STRIP_BYTES)) - 1;
    let strips = Mutex::new((0..).step_by(STRIP_BYTES).zip(to.chunks_mut(STRIP_BYTES)));
    let copy = || {
        let next = || strips.lock().unwrap_or_else(PoisonError::into_inner).next();
        std::iter::from_fn(next).try_for_each(|(offset, strip): (usize, &mut [u8])| {
            raw::wait(&arrivals[offset / PIECE_BYTES])?;
            // SAFETY: the finished read has filled this much of the pinned memory.
            let from = unsafe { std::slice::from_raw_parts((address + offset) as _, strip.len()) };
            copy_past_cache(from, strip);
            Ok(())
        })
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..helpers).map(|_| scope.spawn(copy)).collect();
        let join = |it: thread::ScopedJoinHandle<_>| {
            it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        let copied = copy();
        threads.into_iter().map(join).fold(copied, Result::and)
    })
}

/// Copies with non-temporal stores. A device reads memory faster than it reads the cores' caches.
#[cfg(target_arch = "x86_64")]
fn copy_past_cache(from: &[u8], to: &mut [u8]) {
    use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};
    let (head, body, tail) = bytemuck::pod_align_to_mut::<u8, __m128i>(to);
    let (from_head, rest) = from.split_at(head.len());
    let (from_body, from_tail) = rest.split_at(size_of_val(body));
    head.copy_from_slice(from_head);
    tail.copy_from_slice(from_tail);
    // SAFETY: every x86-64 has SSE2. Each load has 16 bytes, each store is aligned, and the fence
    // comes before anything else touches what was stored.
    unsafe {
        for (to, from) in body.iter_mut().zip(from_body.as_chunks::<16>().0) {
            _mm_stream_si128(to, _mm_loadu_si128(from.as_ptr().cast()));
        }
        _mm_sfence();
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn copy_past_cache(from: &[u8], to: &mut [u8]) {
    to.copy_from_slice(from);
}

impl Drop for Staging {
    fn drop(&mut self) {
        // SAFETY: this is the buffer's own mapping, and nothing uses it any more.
        let _ = unsafe { self.compute.unmap(self.pinned.as_core(), self.address as *mut _) };
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_copy_is_whole_at_any_alignment_and_length() {
        let from = Vec::from_iter(1..=100_u8);
        for (start, len) in (0..17).flat_map(|start| (0..70).map(move |len| (start, len))) {
            let mut to = [0; 100];
            super::copy_past_cache(&from[3..][..len], &mut to[start..][..len]);
            assert_eq!(to[start..][..len], from[3..][..len]);
            assert_eq!(to.iter().filter(|&&byte| byte != 0).count(), len);
        }
    }
}
