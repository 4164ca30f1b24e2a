//! What the integrator asks of all pairs, and of the tree.

use crate::physics::Progress;
use crate::stats::Summary;
use anyhow::Result;
use ocl::Buffer;

/// What [`Forces::work`] is to find.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// The first three lanes of each field.
    Acceleration,
    /// The fourth lane: Σ m/r over the other sources. Only its sum over the bodies, weighted by
    /// their masses, has to be right. The accelerations must stay as they are, bit for bit.
    Depth,
}

/// A way to find every body's field from the sources. Both are `float4`s in the bodies' order, and
/// `Units::source` gives a source.
pub trait Forces: Send {
    /// How many sources it reads. Those beyond the bodies are padding.
    fn padded_count(&self) -> usize;

    /// Enqueues the next short slice of the work. After the last, it is ready to start again.
    fn work(
        &mut self,
        quantity: Quantity,
        sources: &Buffer<u8>,
        fields: &Buffer<u8>,
    ) -> Result<Progress>;

    /// Gives up the work that is under way.
    fn rewind(&mut self);

    /// The square of the softening, in the sources' units. It never changes to or from 0.
    fn set_softening(&mut self, squared: f32);

    /// Compares the accelerations that it found with sums over all pairs, unless they are those.
    fn error(&self, _sources: &Buffer<u8>, _fields: &Buffer<u8>) -> Result<Option<Summary>> {
        Ok(None)
    }
}
