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
    let mut shares: [Vec<_>; THREADS] = Default::default();
    for (index, piece) in to.chunks_mut(PIECE_BYTES).enumerate() {
        shares[index % THREADS].push((index, piece));
    }
    let copy = |share: Vec<(usize, &mut [u8])>| {
        share.into_iter().try_for_each(|(index, piece)| {
            raw::wait(&arrivals[index])?;
            let from = (address + index * PIECE_BYTES) as *const u8;
            // SAFETY: the finished read has filled this much of the pinned memory.
            piece.copy_from_slice(unsafe { std::slice::from_raw_parts(from, piece.len()) });
            Ok(())
        })
    };
    let [own, others @ ..] = shares;
    thread::scope(|scope| {
        let others = others.into_iter().filter(|share| !share.is_empty());
        let threads: Vec<_> = others.map(|share| scope.spawn(|| copy(share))).collect();
        let join = |it: thread::ScopedJoinHandle<_>| {
            it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        let copied = copy(own);
        threads.into_iter().map(join).fold(copied, Result::and)
    })
}

impl Drop for Staging {
    fn drop(&mut self) {
        // SAFETY: this is the buffer's own mapping, and nothing uses it any more.
        let _ = unsafe { self.compute.unmap(self.pinned.as_core(), self.address as *mut _) };
    }
}
