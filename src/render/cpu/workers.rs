//! Threads that share the bands of a picture with the calling thread.
//!
//! Only the calling thread may call OpenGL. It copies bands from and to OpenGL while the others work,
//! and works too when it has nothing to copy. A caller that only waited would leave its core idle
//! whenever the system put two of the others on one core.

use anyhow::{Context, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::{Mutex, mpsc};

/// The rows in a band.
pub const BAND: usize = 16;

/// It has a pool of its own, since a long step or a loading file can fill the global one for seconds.
pub struct Workers(ThreadPool);

impl Workers {
    pub fn new() -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let builder = ThreadPoolBuilder::new().num_threads(cores.max(2) - 1);
        let pool = builder.thread_name(|_| "post-processing".into()).build();
        pool.map(Self).context("cannot start threads to draw with; close other programs")
    }

    /// Does `work` on each task, with scratch space for each thread. The calling thread makes the
    /// tasks, and passes each to `finish` once its work is done.
    pub fn run<Task: Send, Scratch: Default>(
        &self,
        tasks: impl ExactSizeIterator<Item = Task>,
        work: impl Fn(&mut Task, &mut Scratch) + Sync,
        mut finish: impl FnMut(Task),
    ) {
        let ((enqueue, queue), (hand_back, done)) = (mpsc::channel(), mpsc::channel());
        let queue = Mutex::new(queue);
        let do_next = |scratch: &mut Scratch| {
            let mut task = queue.lock().ok()?.recv().ok()?;
            work(&mut task, scratch);
            Some(task)
        };
        self.0.in_place_scope(|scope| {
            // A few tasks are not worth waking a thread for.
            for _ in 0..self.0.current_num_threads().min(tasks.len() / 4) {
                let (hand_back, do_next) = (hand_back.clone(), &do_next);
                scope.spawn(move |_| {
                    let mut scratch = Scratch::default();
                    std::iter::from_fn(|| do_next(&mut scratch))
                        .for_each(|task| drop(hand_back.send(task)));
                });
            }
            tasks.for_each(|task| drop(enqueue.send(task)));
            drop((enqueue, hand_back));
            let mut scratch = Scratch::default();
            while let Some(task) = done.try_recv().ok().or_else(|| do_next(&mut scratch)) {
                finish(task);
            }
            done.iter().for_each(finish);
        });
    }

    /// Does `work` on each row of `width` values, given its number.
    pub fn for_each_row<T: Send, Scratch: Default>(
        &self,
        (values, width): (&mut [T], usize),
        work: impl Fn(usize, &mut [T], &mut Scratch) + Sync,
    ) {
        let on_band = |(band, values): &mut (usize, &mut [T]), scratch: &mut Scratch| {
            let rows = (*band * BAND..).zip(values.chunks_mut(width));
            rows.for_each(|(y, row)| work(y, row, scratch));
        };
        self.run(values.chunks_mut(BAND * width).enumerate(), on_band, drop);
    }
}

#[cfg(test)]
mod tests {
    use super::Workers;
    use std::thread::current;

    #[test]
    fn each_task_is_worked_on_once_and_finished_on_the_calling_thread() {
        let (workers, caller) = (Workers::new().unwrap(), current().id());
        for count in [0, 1, 3, 4, 5, 1000] {
            let mut finished = Vec::new();
            let finish = |task| finished.push((task, current().id() == caller));
            workers.run(0..count, |task: &mut u32, (): &mut ()| *task = 2 * *task + 1, finish);
            finished.sort();
            assert_eq!(finished, Vec::from_iter((0..count).map(|task| (2 * task + 1, true))));
        }
    }
}
