//! How much of the host's memory there is to use.

use std::sync::atomic::{AtomicU64, Ordering};

/// The total and the available bytes, within a container's limit. `None` if the system won't say.
fn read() -> Option<(u64, u64)> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    (total > 0).then(|| (total, system.available_memory().min(total)))
}

pub fn total() -> u64 {
    read().map_or(u64::MAX, |(total, _)| total)
}

/// What other programs leave. It is the most that has been seen free, so that the running scene,
/// which the next one replaces, is not counted against it.
pub fn free() -> u64 {
    static MOST: AtomicU64 = AtomicU64::new(0);
    // macOS keeps memory full of pages that it can compress, so a low reading means little.
    let now = read().map_or(u64::MAX, |(total, available)| available.max(total / 4));
    MOST.fetch_max(now, Ordering::Relaxed).max(now)
}
