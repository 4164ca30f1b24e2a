//! How a layer's particles are shared out among its emitters, each of which has a pool of slots.

use crate::models::emitter::settings::{Emitter, Emitters, Trigger};
use crate::scene::Layer;
use std::ops::Range;

/// The most slots in a pool. Kernels count twice round a ring in 32 bits.
pub const MOST_SLOTS: usize = 1 << 30;
/// Collisions do not come evenly, so their ring has this many times the room that they need on average.
const COLLISION_MARGIN: f64 = 1.25;

/// One emitter's slots.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pool {
    /// Its places in the layer. The last pool also takes those that no emitter uses.
    pub range: Range<usize>,
    pub slots: usize,
    /// The steps from one use of a slot to the next.
    pub period: u32,
    /// How many groups its slots are born in: bursts, steps, or the broods of a ring.
    pub cohorts: usize,
}

impl Pool {
    /// With no parent: the cohort that is born at a tick of the period, if any is, and its slots.
    pub fn due(&self, tick: u32) -> Option<(u32, Range<usize>)> {
        let [slots, cohorts] = [self.slots, self.cohorts].map(|it| it as u64);
        let first_from = |tick: u32| (u64::from(tick) * cohorts).div_ceil(self.period.into());
        let (cohort, next) = (first_from(tick), first_from(tick + 1));
        let [begin, end] = [cohort, next].map(|it| (it * slots).div_ceil(cohorts) as usize);
        (begin < end).then_some((cohort as u32, begin..end))
    }
}

pub fn steps(seconds: f32, dt: f32) -> u64 {
    (f64::from(seconds) / f64::from(dt)).round() as u64
}

/// The pools for one choice of the two factors that [`allot`] searches for.
struct Sizing<'a> {
    model: &'a Emitters,
    dt: f32,
    pools: Vec<Pool>,
}

impl<'a> Sizing<'a> {
    /// `shared` slots go to the emitters without a `count`. Each `count` is multiplied by `lowering`.
    fn new(model: &'a Emitters, dt: f32, shared: f64, lowering: f64) -> Self {
        let weight = |it: &Emitter| f64::from(it.rate) * f64::from(it.life);
        let total: f64 = model.emitters.iter().filter(|it| it.count == 0).map(weight).sum();
        let mut sizing = Self { model, dt, pools: Vec::new() };
        for (index, emitter) in model.emitters.iter().enumerate() {
            let waits = steps(emitter.hold + emitter.sweep + emitter.pause, dt) as u32;
            let period = emitter.life_steps(dt).saturating_add(waits);
            let (cohorts, slots_per_count) = sizing.cohorts(index, period.into());
            let slots = match emitter.count {
                0 => shared * weight(emitter) / total,
                count => ((count as f64 * lowering).floor().max(1.0) * slots_per_count).ceil(),
            };
            let cohorts = (cohorts as usize).clamp(1, MOST_SLOTS);
            sizing.pools.push(Pool { range: 0..0, slots: slots as usize, period, cohorts });
        }
        sizing
    }

    /// An emitter's cohorts, and the slots that it needs for each unit of its `count`.
    fn cohorts(&self, index: usize, period: f64) -> (f64, f64) {
        let emitter = &self.model.emitters[index];
        let Some(place) = self.model.parent_of(index) else {
            return (
                if emitter.bursts == 0 { period } else { period.min(emitter.bursts as f64) },
                1.0,
            );
        };
        let parent = &self.model.emitters[place];
        let parents_life = f64::from(parent.life_steps(self.dt));
        if emitter.on == Trigger::Path {
            return (period, self.pools[place].slots as f64 * period / parents_life);
        }
        // Parents that were born this many steps apart can die in the same step.
        let apart =
            parents_life * f64::from(parent.life_spread) + steps(parent.sweep, self.dt) as f64;
        let is_uneven = emitter.on == Trigger::Collision || parent.dies_on_hit;
        let margin = if is_uneven { COLLISION_MARGIN } else { 1.0 };
        let broods = (self.most_births(place, period + apart) * margin).ceil();
        (broods, broods)
    }

    /// The most particles that an emitter gives birth to in any run of steps.
    fn most_births(&self, index: usize, steps: f64) -> f64 {
        let pool = &self.pools[index];
        let cohorts = match self.model.parent_of(index) {
            Some(parent) if self.model.emitters[index].on != Trigger::Path => {
                self.most_births(parent, steps)
            }
            _ => (steps * pool.cohorts as f64 / f64::from(pool.period)).ceil(),
        };
        (cohorts * pool.slots as f64 / pool.cohorts as f64).ceil()
    }

    fn total(&self) -> usize {
        self.pools.iter().fold(0, |sum, pool| sum.saturating_add(pool.slots))
    }
}

/// The particles that the emitters' `count` keys take, whatever the layer's count.
pub fn needed_by_counts(model: &Emitters, dt: f32) -> usize {
    Sizing::new(model, dt, 0.0, 1.0).total()
}

/// The largest number from 0 to `most` that fits, or 0, by bisection.
fn largest(most: f64, fits: impl Fn(f64) -> bool) -> f64 {
    if fits(most) {
        return most;
    }
    let halve = |(low, high): (f64, f64), _| {
        let middle = 0.5 * (low + high);
        if fits(middle) { (middle, high) } else { (low, middle) }
    };
    (0..48).fold((0.0, most), halve).0
}

/// Each emitter's pool. Those with a `count` get what that takes, and the others share the rest.
/// If the counts alone are too many, they are all lowered in proportion.
pub fn allot(model: &Emitters, layer: &Layer) -> Vec<Pool> {
    let (dt, count) = (layer.step(), layer.count());
    let total = |shared, lowering| Sizing::new(model, dt, shared, lowering).total();
    let has_sharers = model.emitters.iter().any(|it| it.count == 0);
    let room = if has_sharers && total(0.0, 1.0) > count { count / 2 } else { count };
    let lowering = largest(1.0, |lowering| total(0.0, lowering) <= room);
    let shared = largest(2.0 * count as f64, |shared| total(shared, lowering) <= count);

    let (mut pools, mut start) = (Sizing::new(model, dt, shared, lowering).pools, 0);
    for pool in &mut pools {
        pool.slots = pool.slots.min(count - start);
        pool.range = start..start + pool.slots;
        start = pool.range.end;
    }
    if let Some((pool, emitter)) = pools.last_mut().zip(model.emitters.last()) {
        pool.range.end = count;
        if emitter.count == 0 {
            pool.slots = pool.range.len();
        }
    }
    pools
}
