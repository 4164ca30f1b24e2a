//! Device memory that knows its element type and its length.

use super::Gpu;
use anyhow::{Result, ensure};
use bytemuck::Pod;
use ocl_share::Arg;
use std::marker::PhantomData;
use std::ops::Range;

/// An array of `T` on a device. It may be empty.
pub struct Buffer<T> {
    bytes: ocl::Buffer<u8>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// `len` values whose bytes are all zero.
    pub fn zeroed(gpu: &Gpu, len: usize) -> Result<Self> {
        Ok(Self { bytes: gpu.buffer::<T>(len)?, len, element: PhantomData })
    }

    pub fn from_slice(gpu: &Gpu, values: &[T]) -> Result<Self> {
        Ok(Self { bytes: gpu.upload(values)?, len: values.len(), element: PhantomData })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Writes every value from its index, a bounded piece at a time.
    pub fn fill(&self, gpu: &Gpu, value: impl Fn(usize) -> T) -> Result<()> {
        crate::ranges::pieces(0..self.len, crate::particles::CHUNK).try_for_each(|piece| {
            gpu.write(&self.bytes, piece.start, &piece.map(&value).collect::<Vec<_>>())
        })
    }

    /// Reads a range of values, after all the work that is enqueued.
    pub fn read(&self, gpu: &Gpu, range: Range<usize>) -> Result<Vec<T>> {
        self.ensure_holds(range.end)?;
        gpu.read(&self.bytes, range)
    }

    pub fn argument(&self) -> Arg<'_> {
        Arg::buffer(&self.bytes)
    }

    /// The same memory, for the methods of [`Gpu`].
    pub fn bytes(&self) -> &ocl::Buffer<u8> {
        &self.bytes
    }

    /// Fails if the buffer is shorter than `count`, before a kernel can run past its end.
    pub fn ensure_holds(&self, count: usize) -> Result<()> {
        ensure!(count <= self.len, "{count} values do not fit in a buffer of {}", self.len);
        Ok(())
    }
}
