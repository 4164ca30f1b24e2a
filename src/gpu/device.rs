//! One OpenCL device: building programs, moving data and launching kernels.

use super::timer::PassTimer;
use anyhow::{Result, ensure};
use bytemuck::Pod;
use ocl::{Buffer, Event};
use ocl_share::{Arg, Compute, Device, Kernel, Program};
use std::collections::HashMap;
use std::fmt::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A file of `kernels/`: its name and its text.
pub type Source = (&'static str, &'static str);

/// Embeds files of `kernels/`, named without their extension, as an array of [`Source`].
macro_rules! sources {
    ($($name:literal),+) => {
        [$((
            concat!($name, ".cl"),
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", $name, ".cl")),
        )),+]
    };
}
pub(crate) use sources;

/// Programs kept built, so that changing the count or going back to a scene compiles nothing.
const CACHED_PROGRAMS: usize = 32;
/// A work-group size that suits most kernels on most devices.
const USUAL_GROUP: usize = 256;

/// A cheap handle: its clones share the queue, the built programs and the timers.
#[derive(Clone)]
pub struct Gpu {
    compute: Compute,
    programs: Arc<Mutex<HashMap<String, Program>>>,
    launches: Arc<Mutex<Option<Launches>>>,
    has_timer: Arc<AtomicBool>,
    /// `None` while passes are not timed.
    passes: Arc<Mutex<Option<PassTimer>>>,
}

/// A run of launches.
pub struct Launches {
    first: Event,
    last: Event,
    /// By the host's clock: when the first was enqueued, and when a wait for the last ended.
    started: Instant,
    finished: Option<Instant>,
}

impl Launches {
    /// The time from the start of the first to the end of the last, once that is over. It is the
    /// device's, or the host's if the driver has no timer.
    pub fn duration(&self) -> Option<Duration> {
        self.on_device().or_else(|| Some(self.finished? - self.started))
    }

    fn on_device(&self) -> Option<Duration> {
        let [first, last] = [&self.first, &self.last].map(ocl_share::event_time);
        let (start, end) = (first?.start, last?.end);
        (end > start).then(|| Duration::from_nanos(end - start))
    }
}

impl Gpu {
    pub fn new(compute: Compute) -> Self {
        Self {
            compute,
            programs: Arc::default(),
            launches: Arc::default(),
            has_timer: Arc::default(),
            passes: Arc::default(),
        }
    }

    /// The first device, for tests.
    #[cfg(test)]
    pub fn for_tests() -> Self {
        let advice = "the tests need an OpenCL driver: install pocl-opencl-icd";
        Self::new(Compute::new(&ocl_share::devices().expect(advice)[0]).expect(advice))
    }

    pub fn device(&self) -> &Device {
        self.compute.device()
    }

    /// Builds files, one after another, with whole numbers defined as macros.
    pub fn program(&self, files: &[Source], defines: &[(&str, usize)]) -> Result<Program> {
        self.program_with(files, defines, "")
    }

    /// Like [`Gpu::program`], with more text after the files.
    pub fn program_with(
        &self,
        files: &[Source],
        defines: &[(&str, usize)],
        ending: &str,
    ) -> Result<Program> {
        let mut text = String::new();
        for (name, value) in defines {
            writeln!(text, "#define {name} {value}")?;
        }
        for (name, source) in files {
            writeln!(text, "#line 1 \"{name}\"\n{source}")?;
        }
        text.push_str(ending);
        if let Some(program) = lock(&self.programs).get(&text) {
            return Ok(program.clone());
        }
        let program = self.compute.build(&text, "")?;
        let mut programs = lock(&self.programs);
        if programs.len() >= CACHED_PROGRAMS {
            programs.clear();
        }
        programs.insert(text, program.clone());
        Ok(program)
    }

    /// Room for `len` values of `T`, not initialised.
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<u8>> {
        Ok(self.compute.buffer(len.max(1) * size_of::<T>())?)
    }

    /// A buffer that starts out holding `values`.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<u8>> {
        let buffer = self.buffer::<T>(values.len())?;
        self.write(&buffer, 0, values)?;
        Ok(buffer)
    }

    /// Writes values from the place of the `first`, and waits.
    pub fn write<T: Pod>(&self, buffer: &Buffer<u8>, first: usize, values: &[T]) -> Result<()> {
        if !values.is_empty() {
            let bytes: &[u8] = bytemuck::cast_slice(values);
            let command = buffer.write(bytes).queue(self.compute.queue());
            command.offset(first * size_of::<T>()).enq().map_err(ocl_share::Error::from)?;
        }
        Ok(())
    }

    /// Reads a range of values, after all the work that is enqueued.
    pub fn read<T: Pod>(
        &self,
        buffer: &Buffer<u8>,
        range: std::ops::Range<usize>,
    ) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec::<T>(range.len());
        if !values.is_empty() {
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
            let command = buffer.read(bytes).queue(self.compute.queue());
            command.offset(range.start * size_of::<T>()).enq().map_err(ocl_share::Error::from)?;
        }
        Ok(values)
    }

    /// Enqueues the zeroing of a buffer.
    pub fn clear(&self, buffer: &Buffer<u8>) -> Result<()> {
        // NVIDIA's driver 580 faults or hangs on a fill of several gigabytes.
        for part in crate::ranges::pieces(0..buffer.len(), 1 << 30) {
            let command = buffer.cmd().queue(self.compute.queue()).offset(part.start);
            command.fill(0, Some(part.len())).enq().map_err(ocl_share::Error::from)?;
        }
        Ok(())
    }

    /// The largest power of two up to `wanted` that this kernel allows as a work-group size.
    pub fn group_size(&self, kernel: &Kernel, wanted: usize) -> usize {
        1 << wanted.min(kernel.max_group_size()).max(1).ilog2()
    }

    /// Enqueues at least `items` work items. The kernel must ignore those past its count.
    pub fn run(&self, kernel: &Kernel, items: usize, arguments: &[Arg]) -> Result<()> {
        let size = self.group_size(kernel, USUAL_GROUP);
        self.run_groups(kernel, items.div_ceil(size), size, arguments)
    }

    /// Enqueues `groups` work groups of `size` items each.
    pub fn run_groups(
        &self,
        kernel: &Kernel,
        groups: usize,
        size: usize,
        arguments: &[Arg],
    ) -> Result<()> {
        if groups == 0 {
            return Ok(());
        }
        ensure!(size > 0, "a work group cannot be empty");
        let started = Instant::now();
        // SAFETY: only this crate's kernels come here. Each is given the lengths of its buffers
        // and stays within them, which the tests check under Oclgrind.
        let event =
            unsafe { self.compute.launch(kernel, arguments, &[groups * size], Some(&[size])) }?;
        self.note(kernel.name(), event, started);
        Ok(())
    }

    /// Enqueues the driver's own copy of a whole buffer. It is timed like a launch.
    pub fn copy(&self, from: &Buffer<u8>, to: &Buffer<u8>) -> Result<()> {
        let (mut event, started) = (Event::empty(), Instant::now());
        let command = from.cmd().queue(self.compute.queue()).copy(to, None, None);
        command.enew(&mut event).enq().map_err(ocl_share::Error::from)?;
        self.note("buffer copy", event, started);
        Ok(())
    }

    fn note(&self, name: &str, event: Event, started: Instant) {
        if let Some(timer) = &mut *lock(&self.passes) {
            timer.add(name, event.clone());
        }
        let mut launches = lock(&self.launches);
        let (first, started) =
            launches.take().map_or_else(|| (event.clone(), started), |it| (it.first, it.started));
        *launches = Some(Launches { first, last: event, started, finished: None });
    }

    /// The launches since this was last called.
    pub fn take_launches(&self) -> Option<Launches> {
        lock(&self.launches).take()
    }

    /// Whether the driver has been seen to time a launch.
    pub fn has_timer(&self) -> bool {
        self.has_timer.load(Ordering::Relaxed)
    }

    /// Starts or stops timing each kernel. Stopping forgets the times that were not taken.
    pub fn time_passes(&self, is_on: bool) {
        let mut passes = lock(&self.passes);
        *passes = is_on.then(|| passes.take().unwrap_or_default());
    }

    /// The device's time for the launches that have finished since this was last called, summed by
    /// kernel name, in order of first launch. It never waits, and is empty while timing is off.
    pub fn take_passes(&self) -> Vec<(String, Duration)> {
        lock(&self.passes).as_mut().map(PassTimer::take).unwrap_or_default()
    }

    /// Waits for all the work that is enqueued.
    pub fn finish(&self) -> Result<()> {
        self.compute.finish()?;
        if let Some(launches) = &mut *lock(&self.launches) {
            launches.finished.get_or_insert_with(Instant::now);
            if !self.has_timer() && launches.on_device().is_some() {
                self.has_timer.store(true, Ordering::Relaxed);
            }
        }
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
