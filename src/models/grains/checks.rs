//! Grains: bounces, sliding, rolling, a pile that comes to rest, and the flow through a hole.

use super::energy::Energy;
use super::settings::FILL;
use crate::catalog::{builtin, parse};
use crate::particles::Particles;
use crate::verify::{Check, VerifyContext};
use anyhow::{Result, bail};
use glam::Vec3;
use std::f64::consts::PI;

const GRAVITY: f64 = 9.8;
const RADIUS: f32 = 0.02;
const SIZED: [&str; 2] = ["file=none", "model.radius=0.02"];

/// Pairs meet head on along a slanting line, each at another moment within a step.
pub fn collision(context: &VerifyContext) -> Result<Vec<Check>> {
    const SPEEDS: [f32; 2] = [1.5, -0.5];
    let line = Vec3::new(2.0, -1.0, 2.0) / 3.0;
    let mut start = Particles::default();
    for pair in (0..13_u8).map(f32::from) {
        let first = Vec3::new(0.0, 0.25 * pair - 1.5, 1.0);
        let second = first + line * RADIUS * (2.5 + 0.007 * pair);
        start.position.extend([first, second].map(<[f32; 3]>::from));
        start.velocity.extend(SPEEDS.map(|speed| <[f32; 3]>::from(line * speed)));
    }
    let mut checks = Vec::new();
    let mut gains = Vec::new();
    for restitution in [0.2, 0.5, 0.9] {
        let bounce = format!("model.restitution={restitution}");
        let keys = [&SIZED[..], &["model.gravity=[0, 0, 0]", &bounce]].concat();
        let mut run = context.start_from(&builtin::scene("grains", &keys)?, &start)?;
        run.advance_to(0.06)?;
        let after: Vec<_> = run.read()?.velocity.into_iter().map(Vec3::from).collect();
        let parting = after.chunks(2).map(|pair| (pair[1] - pair[0]).dot(line));
        let shares = parting.map(|speed| f64::from(speed / (SPEEDS[0] - SPEEDS[1])));
        checks.push(Check::worst(
            format!("restitution of {restitution}"),
            restitution,
            shares,
            0.02,
        ));
        let momentum = line * (SPEEDS[0] + SPEEDS[1]);
        gains.extend(after.chunks(2).map(|pair| f64::from((pair[0] + pair[1]).distance(momentum))));
    }
    checks.push(Check::worst("change of momentum", 0.0, gains, 1e-5));
    Ok(checks)
}

/// A grain on a floor that is tilted a little less, then more, than its friction can hold.
pub fn friction(context: &VerifyContext) -> Result<Vec<Check>> {
    let start = Particles { position: vec![[0.0, 0.0, RADIUS]], ..Particles::default() };
    let slide = |pull: f64| -> Result<f64> {
        let gravity = format!("model.gravity=[{}, 0, {}]", pull * GRAVITY, -GRAVITY);
        let keys = [&SIZED[..], &["model.friction=0.5", &gravity]].concat();
        let mut run = context.start_from(&builtin::scene("grains", &keys)?, &start)?;
        run.advance_to(0.5)?;
        Ok(f64::from(run.read()?.velocity[0][0]) / (0.5 * GRAVITY))
    };
    Ok(vec![
        Check::near("acceleration / g, held", 0.0, slide(0.45)?, 1e-5),
        Check::near("acceleration / g, sliding", 0.2, slide(0.7)?, 0.005),
    ])
}

/// A grain that is free to spin, on a floor that is tilted less, then more, than its rolling
/// friction can hold. A solid sphere that rolls gets 5/7 of the pull that is left.
pub fn rolling(context: &VerifyContext) -> Result<Vec<Check>> {
    let start = Particles { position: vec![[0.0, 0.0, RADIUS]], ..Particles::default() };
    let roll = |pull: f64, resistance: f64, from: f64| -> Result<f64> {
        let gravity = format!("model.gravity=[{}, 0, {}]", pull * GRAVITY, -GRAVITY);
        let resistance = format!("model.rolling_friction={resistance}");
        let keys = [&SIZED[..], &["model.rotation=free", &resistance, &gravity]].concat();
        let mut run = context.start_from(&builtin::scene("grains", &keys)?, &start)?;
        run.advance_to(from)?;
        let (then, speed) = (run.time(), run.read()?.velocity[0][0]);
        run.advance_to(from + 0.4)?;
        Ok(f64::from(run.read()?.velocity[0][0] - speed) / ((run.time() - then) * GRAVITY))
    };
    // A grain slips until it has sunk in far enough to grip. One that is held then rocks for a while.
    let (free, held, resisted) =
        (roll(0.35, 0.0, 0.2)?, roll(0.18, 0.2, 1.0)?, roll(0.35, 0.2, 0.2)?);
    Ok(vec![
        Check::near("acceleration / g, rolling freely", 0.35 * 5.0 / 7.0, free, 0.002),
        Check::near("acceleration / g, held", 0.0, held, 1e-5),
        Check::near("acceleration / g, resisted", 0.15 * 5.0 / 7.0, resisted, 0.002),
    ])
}

/// The built-in scene, with locked grains and with free ones, watched as it settles.
pub fn pile(context: &VerifyContext) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for rotation in ["locked", "free"] {
        let mut scene = builtin::scene("grains", &[&format!("model.rotation={rotation}")])?;
        scene.set_count(if context.is_gpu() { 30_000 } else { 1500 });
        let energy = if rotation == "free" { Energy::of::<true> } else { Energy::of::<false> };
        let (mut run, mut energies) = (context.start(&scene)?, Vec::new());
        for tenth in 20..=40 {
            run.advance_to(0.1 * f64::from(tenth))?;
            energies.push(energy(&scene.layers[0], &run.read()?)?);
        }
        let mut least = f64::INFINITY;
        let gains = energies.iter().map(|energy| {
            least = least.min(energy.total());
            energy.total() / least - 1.0
        });
        let stirring = energies[10..].iter().map(|it| it.kinetic / it.gravitational);
        checks.push(Check::worst(format!("{rotation}, gain of energy"), 0.0, gains, 1e-5));
        checks.push(Check::worst(
            format!("{rotation}, kinetic / potential energy"),
            0.0,
            stirring,
            1e-3,
        ));
    }
    Ok(checks)
}

/// A flat-bottomed silo, with the model's default grains. Lengths are in their diameters.
struct Silo {
    hole: f64,
    width: f64,
    /// That of the grains, once they have settled.
    depth: f64,
}

impl Silo {
    /// The diameter of a grain, in metres.
    const GRAIN: f64 = 0.01;
    /// About how many grains settle in a cube of one diameter. It only sizes the silo's load.
    const PER_VOLUME: f64 = 0.6 * 6.0 / PI;

    /// The flow of the heap's volume while `sample` grains run out, in units of √(g d⁵).
    fn flow(&self, context: &VerifyContext, sample: usize) -> Result<f64> {
        let d = Self::GRAIN;
        let count = (self.depth * self.width.powi(2) * Self::PER_VOLUME).round();
        let height = count / FILL.powi(3) / self.width.powi(2) * d;
        let (side, half, rim) = (self.width * d, 0.5 * self.width * d, 0.5 * (self.hole + 0.1) * d);
        let text = format!(
            "version = 2
             particles = {count}
             solids = [{{ shape = 'lathe', profile = [[{rim}, 0], [{side}, 0]], thickness = {}, friction = 0.5 }}]
             [model]
             kind = 'grains'
             sound_speed = {}
             tank_low = [-{half}, -{half}, -{side}]
             tank_high = [{half}, {half}, {}]
             shapes = [{{ position = [0, 0, {}], size = [{side}, {side}, {height}] }}]
             drains = [{{ position = [0, 0, -{side}], size = [1, 1, {}] }}]",
            0.1 * d,
            6.0 * (GRAVITY * side).sqrt(),
            1.3 * height,
            0.5 * height + d,
            2.0 * (side - 2.0 * d),
        );
        let (mut run, unit) = (context.start(&parse(&text, &[])?)?, (d / GRAVITY).sqrt());
        let mut left_at = |time: f64| -> Result<Particles> {
            run.advance_to(time * unit)?;
            Ok(run.read()?.without_waiting())
        };
        // The grains start loose, and get twice the time of their fall to settle.
        let start = 2.0 * self.depth.sqrt();
        let before = left_at(start)?;
        // The law is in terms of the heap's own density. Its depth is twice the grains' mean height.
        let heights = before.position.iter().map(|it| f64::from(it[2]) / d).filter(|&z| z > 0.0);
        let (held, sum) = heights.fold((0.0, 0.0), |(held, sum), z| (held + 1.0, sum + z));
        let volume_each = self.width.powi(2) * (2.0 * sum / held) / held;
        for elapsed in (1..50).map(|pairs| 2.0 * f64::from(pairs)) {
            let gone = before.len() - left_at(start + elapsed)?.len();
            if gone >= sample {
                return Ok(gone as f64 * volume_each / elapsed);
            }
        }
        bail!("the grains jammed in a hole of {} diameters", self.hole)
    }
}

/// Beverloo's law (1961): grains leave a hole of diameter D at C √g (D − 1.5 d)^2.5, whatever
/// their depth, with C near 0.6. It holds in a silo that is well over twice as wide as the hole.
pub fn beverloo(context: &VerifyContext) -> Result<Vec<Check>> {
    let (small, large, sample) = if context.is_gpu() { (8.0, 16.0, 4000) } else { (5.5, 8.0, 500) };
    let flow = |hole: f64, depth: f64| {
        Silo { hole, width: 2.4 * hole, depth: depth * hole }.flow(context, sample)
    };
    let (narrow, shallow, deep) = (flow(small, 2.5)?, flow(large, 1.6)?, flow(large, 3.0)?);
    let (wide, open) = (0.5 * (deep + shallow), [small - 1.5, large - 1.5]);
    Ok(vec![
        // A liquid would flow 1.4 times as fast.
        Check::near("flow when deep / flow when shallow", 1.0, deep / shallow, 0.1),
        Check::near("exponent", 2.5, (wide / narrow).ln() / (open[1] / open[0]).ln(), 0.25),
        Check::near("coefficient", 0.6, wide / open[1].powf(2.5), 0.1),
    ])
}
