//! How much of the host's memory there is to use.

use std::fs::read_to_string;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// What a thread takes of the address space: its stack, and an arena of glibc's allocator.
const THREAD_SPACE: u64 = 72 << 20;
/// What it takes of that as data before it allocates anything.
const THREAD_STACK: u64 = 4 << 20;

/// The room that Linux's limits leave. It is read once, before any particles count against them.
static LIMIT: LazyLock<Option<u64>> = LazyLock::new(|| {
    let space = room_under_ulimit("Max address space", "VmSize:", THREAD_SPACE);
    let data = room_under_ulimit("Max data size", "VmData:", THREAD_STACK);
    [space, data, own_cgroup_limit()].into_iter().flatten().min()
});

/// The number that follows `name` in a file of `/proc`.
fn number_in(file: &str, name: &str) -> Option<u64> {
    read_to_string(file).ok()?.split_once(name)?.1.split_whitespace().next()?.parse().ok()
}

fn room_under_ulimit(limit: &str, usage: &str, for_each_thread: u64) -> Option<u64> {
    let limit = number_in("/proc/self/limits", limit)?;
    let threads = std::thread::available_parallelism().map_or(1, |count| count.get() as u64) + 2;
    let taken = 1024 * number_in("/proc/self/status", usage)? + threads * for_each_thread;
    Some(limit.saturating_sub(taken).max(limit / 16))
}

/// The least limit of this process's control group and those above it, as Slurm or systemd set.
fn own_cgroup_limit() -> Option<u64> {
    let groups = read_to_string("/proc/self/cgroup").ok()?;
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/"))?;
    let limit = |group: &Path| {
        let file = Path::new("/sys/fs/cgroup").join(group).join("memory.max");
        read_to_string(file).ok()?.trim().parse().ok()
    };
    Path::new(own).ancestors().filter_map(limit).min()
}

/// The total and the available bytes, within this process's limits. `None` if the system won't say.
fn read() -> Option<(u64, u64)> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let total = LIMIT.map_or(total, |limit| limit.min(total));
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
