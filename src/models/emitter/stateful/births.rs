//! The host's side of `kernels/models/emitter/stateful/births.cl`.

use super::params::{JUST_DIED, JUST_HIT};
use super::pools::steps;
use super::{Rules, StatefulEmitters};
use crate::gpu::{Buffer, Gpu, Scan};
use crate::models::emitter::settings::Trigger;
use crate::physics::Step;
use anyhow::Result;
use ocl_share::{Arg, Kernel, Program};

/// The work items that share the births at a step's events, for each compute unit.
const ITEMS_PER_UNIT: usize = 4096;

pub struct Kernels {
    by_clock: Kernel,
    on_path: Kernel,
    mark_events: Kernel,
    list_events: Kernel,
    on_event: Kernel,
}

impl Kernels {
    pub fn new(program: &Program) -> Result<Self> {
        Ok(Self {
            by_clock: program.kernel("births_by_clock")?,
            on_path: program.kernel("births_on_path")?,
            mark_events: program.kernel("mark_events")?,
            list_events: program.kernel("list_events")?,
            on_event: program.kernel("births_on_event")?,
        })
    }
}

/// What it takes to list the parents that died or hit something in a step.
pub struct Events {
    scan: Scan,
    ranks: Buffer<u32>,
    list: Buffer<u32>,
    /// The kernels' `Ring`. Its first number, the next brood, is part of the state.
    pub ring: Buffer<u32>,
}

impl Events {
    /// The parent and the broods of an emitter whose births wait for events.
    pub fn sizes(own: &Rules) -> Option<(usize, usize)> {
        own.parent.filter(|_| own.emitter.on != Trigger::Path).map(|it| (it, own.pool.cohorts))
    }

    pub fn new(gpu: &Gpu, own: &Rules, all: &[Rules]) -> Result<Option<Self>> {
        let Some((parent, broods)) = Self::sizes(own) else { return Ok(None) };
        let parents = all[parent].pool.slots;
        Ok(Some(Self {
            scan: Scan::new(gpu, parents)?,
            ranks: Buffer::zeroed(gpu, parents)?,
            list: Buffer::zeroed(gpu, parents.min(broods))?,
            ring: Buffer::from_slice(gpu, &[0; 3])?,
        }))
    }
}

impl StatefulEmitters {
    /// Enqueues the births of one emitter in a step. Its parent has taken that step already.
    pub(super) fn give_birth(&self, index: usize, step: &Step) -> Result<()> {
        let (gpu, kernels, rules) = (&self.gpu, &self.kernels.births, &self.rules[index]);
        let Rules { emitter, pool, params, own, .. } = rules;
        let is_over = emitter.stop > 0.0 && step.number >= steps(emitter.stop, params.dt).max(1);
        let running = step.number.checked_sub(steps(emitter.start, params.dt));
        let Some(running) = running.filter(|_| !is_over && pool.slots > 0) else { return Ok(()) };
        let (number, tick) = (step.number as u32, (running % u64::from(pool.period)) as u32);

        let [patches, starts] = rules.source_buffers.each_ref().map(Arg::buffer);
        let planes = Arg::buffer(&self.memory[index].planes);
        let first =
            [planes, Arg::value(params), Arg::value(own), patches, starts, Arg::value(&number)];
        let Some(parent) = rules.parent else {
            let is_launch = emitter.launch && running == 0;
            let due = if is_launch { Some((0, 0..pool.slots)) } else { pool.due(tick) };
            let Some((cohort, due)) = due else { return Ok(()) };
            let period = if is_launch { pool.period } else { 0 };
            let numbers = [due.start as u32, due.end as u32, cohort, period];
            let arguments = [&first[..], &numbers.each_ref().map(Arg::value)].concat();
            return gpu.run(&kernels.by_clock, due.len(), &arguments);
        };

        let (parents, count) =
            (Arg::buffer(&self.memory[parent].planes), self.rules[parent].pool.slots);
        let first = [&first[..], &[parents, Arg::value(&self.rules[parent].own)]].concat();
        if count == 0 {
            return Ok(());
        }
        let Some(Events { scan, ranks, list, ring }) = &self.memory[index].events else {
            let items = pool.slots.div_ceil(count).div_ceil(pool.period as usize);
            let numbers = [tick, pool.period, items as u32];
            let arguments = [&first[..], &numbers.each_ref().map(Arg::value)].concat();
            return gpu.run(&kernels.on_path, count * items, &arguments);
        };

        let flag = if emitter.on == Trigger::Death { JUST_DIED } else { JUST_HIT };
        let numbers = [count as u32, flag, pool.cohorts as u32];
        let [parent_count, flag, broods] = numbers.each_ref().map(Arg::value);
        let marks = [parents, parent_count, flag, ranks.argument()];
        gpu.run(&kernels.mark_events, count, &marks)?;
        scan.run(ranks, ranks, count)?;
        let listed = [broods, list.argument(), ring.argument()];
        gpu.run(&kernels.list_events, count, &[&marks[..], &listed].concat())?;
        let world = Vec::from_iter(self.kernels.model.world_arguments());
        let items = pool.slots.min(ITEMS_PER_UNIT * gpu.device().compute_units.max(1));
        gpu.run(&kernels.on_event, items, &[&first[..], &[flag], &listed, &world].concat())
    }
}
