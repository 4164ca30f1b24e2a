//! Handles to shared objects.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

/// Any shared object. No two are alike in one process, so a stale one is always an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(u64);

/// A shared buffer of vertices of type `V`.
pub struct BufferId<V>(pub(super) ObjectId, pub(super) PhantomData<fn() -> V>);

/// A shared texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureId(pub(super) ObjectId);

impl ObjectId {
    pub(super) fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl<V> From<BufferId<V>> for ObjectId {
    fn from(id: BufferId<V>) -> Self {
        id.0
    }
}

impl From<TextureId> for ObjectId {
    fn from(id: TextureId) -> Self {
        id.0
    }
}

impl<V> Clone for BufferId<V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V> Copy for BufferId<V> {}

impl<V> PartialEq for BufferId<V> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<V> Eq for BufferId<V> {}

impl<V> fmt::Debug for BufferId<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BufferId").field(&self.0).finish()
    }
}
