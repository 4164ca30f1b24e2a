//! Slow work, kept off the window's thread.
//!
//! Anything that may be slow is an `async fn` that passes its slow parts to [`offload`]. The rest
//! of it, which may use OpenGL, stays on the calling thread. A command with no window calls
//! [`block_on`], and all of it then runs in order on one thread, as plain code would.

use anyhow::{Result, ensure};
use std::cell::Cell;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

thread_local! {
    /// Whether a [`Task`] is being polled on this thread.
    static IS_IN_TASK: Cell<bool> = const { Cell::new(false) };
}

/// How many closures are on worker threads, and the signal that one has ended.
static RUNNING: (Mutex<usize>, Condvar) = (Mutex::new(0), Condvar::new());

/// Counts in [`RUNNING`] for as long as it lives.
struct Running;

impl Running {
    fn new() -> Self {
        *RUNNING.0.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        Self
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        *RUNNING.0.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        RUNNING.1.notify_all();
    }
}

/// Whether [`offload`] would use another thread.
pub fn is_in_task() -> bool {
    IS_IN_TASK.get()
}

/// Runs `work` on a worker thread inside a [`Task`], and at once anywhere else.
/// If the future is dropped, work that has begun still runs to its end.
pub async fn offload<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    if !is_in_task() {
        return work();
    }
    // The count goes with the result, so that it falls only when an unwanted result is dropped.
    let running = Running::new();
    blocking::unblock(move || (work(), running)).await.0
}

/// Waits for the work of dropped tasks, which must not be inside a driver when the program exits.
pub fn wait_for_workers() {
    // A read from a dead network drive must not keep the program from ending.
    const LONGEST_WAIT: Duration = Duration::from_secs(10);
    let running = RUNNING.0.lock().unwrap_or_else(PoisonError::into_inner);
    drop(RUNNING.1.wait_timeout_while(running, LONGEST_WAIT, |count| *count > 0));
}

/// A value that is used by one thread at a time: the window's, or a worker's.
pub struct Worker<T>(Arc<async_lock::Mutex<T>>);

impl<T> Clone for Worker<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + 'static> Worker<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value.into()))
    }

    /// For quick use on this thread.
    pub async fn lock(&self) -> async_lock::MutexGuard<'_, T> {
        self.0.lock().await
    }

    /// For use inside another value's [`Worker::run`].
    pub async fn lock_owned(&self) -> async_lock::MutexGuardArc<T> {
        self.0.lock_arc().await
    }

    /// For slow use: see [`offload`].
    pub async fn run<R: Send + 'static>(
        &self,
        work: impl FnOnce(&mut T) -> R + Send + 'static,
    ) -> R {
        let mut value = self.0.lock_arc().await;
        offload(move || work(&mut value)).await
    }
}

/// Wakes the thread that waits for a future, and tells whoever else wants to know.
struct Signal {
    thread: Thread,
    is_woken: AtomicBool,
    /// The thread has stopped waiting, and has to be told through `notify`.
    is_away: AtomicBool,
    notify: Box<dyn Fn() + Send + Sync>,
}

impl Signal {
    fn new(notify: impl Fn() + Send + Sync + 'static) -> Arc<Self> {
        let (is_woken, is_away) = Default::default();
        Arc::new(Self { thread: thread::current(), is_woken, is_away, notify: Box::new(notify) })
    }
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        use std::sync::atomic::Ordering::SeqCst;
        self.is_woken.store(true, SeqCst);
        if self.is_away.load(SeqCst) { (self.notify)() } else { self.thread.unpark() }
    }
}

/// What an `async fn` of a trait object returns.
pub type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// Runs a future to its end on this thread.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let (mut future, waker) = (pin!(future), Waker::from(Signal::new(|| ())));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

/// A future that the window polls between its frames. Dropping it abandons the work.
pub struct Task<T> {
    future: Boxed<'static, T>,
    signal: Arc<Signal>,
}

impl<T> Task<T> {
    /// `notify` is called, on any thread, when the task should be polled again.
    pub fn new(
        future: impl Future<Output = T> + 'static,
        notify: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        Self { future: Box::pin(future), signal: Signal::new(notify) }
    }

    /// Runs the task until it ends, or is still waiting for a worker at the deadline.
    pub fn run_until(&mut self, deadline: Instant) -> Option<T> {
        use std::sync::atomic::Ordering::SeqCst;
        let (signal, waker) = (&self.signal, Waker::from(self.signal.clone()));
        signal.is_away.store(false, SeqCst);
        loop {
            signal.is_woken.store(false, SeqCst);
            let outer = IS_IN_TASK.replace(true);
            let poll = self.future.as_mut().poll(&mut Context::from_waker(&waker));
            IS_IN_TASK.set(outer);
            if let Poll::Ready(output) = poll {
                return Some(output);
            }
            while !signal.is_woken.load(SeqCst) && Instant::now() < deadline {
                thread::park_timeout(deadline.saturating_duration_since(Instant::now()));
            }
            if Instant::now() >= deadline {
                signal.is_away.store(true, SeqCst);
                if signal.is_woken.load(SeqCst) {
                    (signal.notify)();
                }
                return None;
            }
        }
    }
}

/// The work was stopped at the user's request.
#[derive(Debug)]
pub struct Cancelled;

impl std::fmt::Display for Cancelled {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("cancelled")
    }
}

impl std::error::Error for Cancelled {}

/// Shared between slow work and whoever waits for it: how far it is, and whether to stop.
#[derive(Clone, Default)]
pub struct Control(Arc<ControlState>);

#[derive(Default)]
struct ControlState {
    is_cancelled: AtomicBool,
    /// The bits of a float, which is 0 until the work reports any.
    fraction: AtomicU32,
}

impl Control {
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Relaxed);
    }

    /// Fails with [`Cancelled`] if the work is to stop.
    pub fn check(&self) -> Result<()> {
        ensure!(!self.0.is_cancelled.load(Relaxed), Cancelled);
        Ok(())
    }

    /// Reports that `done` of `total` parts are done, and then does as [`Control::check`].
    pub fn progress(&self, done: usize, total: usize) -> Result<()> {
        self.0.fraction.store((done as f32 / total.max(1) as f32).to_bits(), Relaxed);
        self.check()
    }

    /// The share that is done, if the work has said.
    pub fn fraction(&self) -> Option<f32> {
        Some(f32::from_bits(self.0.fraction.load(Relaxed))).filter(|&fraction| fraction > 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::mpsc::channel;

    #[test]
    fn work_leaves_the_thread_only_inside_a_task() {
        let (here, there) = (thread::current().id(), || offload(|| thread::current().id()));
        assert_eq!(block_on(there()), here);
        let later = Instant::now() + Duration::from_secs(600);
        assert_ne!(Task::new(there(), || ()).run_until(later).unwrap(), here);
    }

    #[test]
    fn a_waiting_task_gives_the_thread_back_and_asks_to_be_polled_again() {
        let ((release, released), (notify, notified)) = (channel(), channel());
        let work = offload(move || released.recv().unwrap());
        let mut task = Task::new(work, move || _ = notify.send(()));
        assert_eq!(task.run_until(Instant::now()), None);
        release.send(7).unwrap();
        notified.recv().unwrap();
        assert_eq!(task.run_until(Instant::now()), Some(7));
    }

    #[test]
    fn a_cancelled_job_stops_at_its_next_report() {
        let control = Control::default();
        control.progress(1, 4).unwrap();
        control.cancel();
        assert!(control.progress(2, 4).unwrap_err().is::<Cancelled>());
        assert_eq!(control.fraction(), Some(0.5));
    }
}
