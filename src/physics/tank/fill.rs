//! Filling a tank's starting shapes with particles, around the solids.

use super::Tank;
use super::region::{Region, StartShape};
use crate::particles::{Particles, WAITING};
use crate::physics::Setup;
use crate::random::Random;
use crate::scene::StartRegion;
use anyhow::{Result, ensure};
use glam::{DVec3, I64Vec3, Vec3};
use rayon::prelude::*;

/// The points that measure each shape's volume. The result is good to about a thousandth.
const SAMPLES: u32 = 1 << 15;
/// The steps of the R3 sequence (Roberts), which covers a cube evenly: powers of the inverse of
/// the root of x⁴ = x + 1.
const SAMPLE_STEP: DVec3 = DVec3::new(0.819_172_513_396, 0.671_043_606_704, 0.549_700_477_902);
/// The most sites of the lattice that are looked at, for each particle.
const MOST_SITES: f64 = 2000.0;

/// How a model wants its particles placed. Lengths are in spacings.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The least distance from a solid or a wall.
    pub clearance: f32,
    /// The side of the cube within which each particle is moved off the lattice at random.
    pub jitter: f32,
    /// Whether the lattice may be stretched a little, so that whole rows fit between the shapes'
    /// sides. Each particle keeps its volume. Otherwise each level of it is shifted sideways at
    /// random, so that no particle stands right on another.
    pub stretches: bool,
}

/// A place for a particle.
struct Site {
    position: Vec3,
    shape: u8,
    /// Sites are taken in this order: how many rows above its shape's top it is, then at random.
    rank: (i32, u32),
}

impl Tank {
    /// The shapes that particles start in.
    fn start_shapes(&self) -> Vec<StartShape> {
        if self.starts_empty {
            Vec::new()
        } else if self.shapes.is_empty() {
            let region = Region::between(self.block_low, self.block_high);
            vec![StartShape { region, velocity: Vec3::ZERO }]
        } else {
            self.shapes.clone()
        }
    }

    /// The corners of the part of a region's box that is in the tank.
    fn clipped(&self, region: &Region) -> [Vec3; 2] {
        [-region.half_size(), region.half_size()]
            .map(|it| (region.position + it).clamp(self.low, self.high))
    }

    /// The starting state. The shapes get their share of the count, and the rest are [`WAITING`].
    ///
    /// No lattice has just the right number of sites, so the top rows are thinned out, or rows are
    /// added above them.
    pub fn fill(&self, setup: &Setup, placement: Placement) -> Result<Particles> {
        let (count, filled) = (setup.layer.count(), self.filled_volume());
        let wanted = (count as f64 * filled / self.volume()).round() as usize;
        let mut sites = if wanted > 0 { self.sites(setup, placement)? } else { Vec::new() };
        ensure!(
            !sites.is_empty() || self.reserve > 0.0,
            "no particle fits in the starting shapes, which lie outside the tank or within solids, \
             or are thinner than a particle; move them, or raise -n"
        );
        if sites.len() > wanted {
            sites.select_nth_unstable_by_key(wanted, |site| site.rank);
            sites.truncate(wanted);
        }
        let place = |site: &Site| [site.position.z, site.position.y, site.position.x];
        sites.par_sort_by(|a, b| {
            place(a).partial_cmp(&place(b)).unwrap_or(std::cmp::Ordering::Equal)
        });

        let (shapes, jitter) = (self.start_shapes(), placement.jitter * self.spacing(count) as f32);
        let mut particles = Particles::default();
        for (id, site) in (0..).zip(sites) {
            let offset = Random::new(setup.layer.seed as u32, id, 0).in_cube() * jitter;
            // The jitter must not take a particle into a solid.
            let is_clear = setup.surroundings.solids.distance(site.position) > offset.length();
            let position = if is_clear { site.position + offset } else { site.position };
            particles.position.push(position.clamp(self.low, self.high).into());
            particles.velocity.push(shapes[usize::from(site.shape)].velocity.into());
        }
        particles.position.resize(count, WAITING);
        particles.velocity.resize(count, [0.0; 3]);
        Ok(particles)
    }

    /// The sites of one lattice that are within the shapes, and some more above them.
    fn sites(&self, setup: &Setup, placement: Placement) -> Result<Vec<Site>> {
        let (shapes, count) = (self.start_shapes(), setup.layer.count());
        let boxes: Vec<_> = shapes.iter().map(|shape| self.clipped(&shape.region)).collect();
        let low = boxes.iter().fold(Vec3::MAX, |low, it| low.min(it[0])).as_dvec3();
        let size = boxes.iter().fold(Vec3::MIN, |high, it| high.max(it[1])).as_dvec3() - low;
        let spacing = self.spacing(count);
        let rows = (size / spacing).round().max(DVec3::ONE);
        let mut pitch = DVec3::splat(spacing);
        if placement.stretches {
            pitch = (size / rows).clamp(0.8 * pitch, 1.25 * pitch);
            pitch.z = spacing.powi(3) / (pitch.x * pitch.y);
        }
        let origin = low + (0.5 * (size - rows * pitch)).with_z(0.0) + 0.5 * pitch;
        let clearance = placement.clearance * spacing as f32;
        let is_clear = |point: Vec3| {
            (point - self.low).min(self.high - point).min_element() >= clearance
                && setup.surroundings.solids.distance(point) > clearance
        };
        let shift = |level: i64| match placement.stretches {
            true => DVec3::ZERO,
            false => Random::new(setup.layer.seed as u32, level as u32, 2)
                .in_cube()
                .with_z(0.0)
                .as_dvec3(),
        };
        let owner = |point: Vec3| shapes.iter().position(|shape| shape.region.contains(point));

        let mut sites = Vec::new();
        for (shape, corners) in boxes.iter().enumerate() {
            let [first, last] = corners.map(|corner| (corner.as_dvec3() - origin) / pitch);
            ensure!(
                (last - first + 1.0).element_product() <= MOST_SITES * count.max(1000) as f64,
                "nearly all of a starting shape is within solids; make the shape smaller"
            );
            let (first, last) = (first.round().as_i64vec3(), last.round().as_i64vec3());
            let column = |x: i64, y: i64| {
                let point =
                    |z| (origin + (I64Vec3::new(x, y, z).as_dvec3() + shift(z)) * pitch).as_vec3();
                let mut random = Random::new(setup.layer.seed as u32, x as u32, y as u32);
                let mut site = |z: i64, above: i64| {
                    let rank = (above as i32, random.unit().to_bits());
                    Site { position: point(z), shape: shape as u8, rank }
                };
                let is_own = |&z: &i64| owner(point(z)) == Some(shape) && is_clear(point(z));
                let own: Vec<_> = (first.z..=last.z).filter(is_own).collect();
                let Some(&top) = own.last() else { return Vec::new() };
                // Rows are added only where no lid comes between them and the shape.
                let is_open = |&z: &i64| {
                    let gaps = [z - 1, z].map(|z| setup.surroundings.solids.distance(point(z)));
                    owner(point(z)).is_none()
                        && is_clear(point(z))
                        && gaps[0] + gaps[1] >= point(z).distance(point(z - 1))
                };
                let added = (top + 1..=top + 2 + own.len() as i64 / 4).take_while(is_open);
                own.iter().copied().chain(added).map(|z| site(z, z - top)).collect()
            };
            let rows = (first.y..=last.y).into_par_iter();
            sites.par_extend(
                rows.flat_map_iter(|y| (first.x..=last.x).flat_map(move |x| column(x, y))),
            );
        }
        Ok(sites)
    }
}

impl StartRegion for Tank {
    fn measure(&mut self, is_clear: &(dyn Fn(Vec3) -> bool + Sync)) {
        let shapes = self.start_shapes();
        let (mut volume, mut is_whole) = (0.0, true);
        for (index, shape) in shapes.iter().enumerate() {
            let [low, high] = self.clipped(&shape.region);
            let is_filled = |&sample: &u32| {
                let point =
                    low + (high - low) * (0.5 + SAMPLE_STEP * f64::from(sample)).fract().as_vec3();
                let owner = || shapes.iter().position(|it| it.region.contains(point));
                (self.shapes.is_empty() || owner() == Some(index)) && is_clear(point)
            };
            let filled = (0..SAMPLES).into_par_iter().filter(is_filled).count();
            volume +=
                (high - low).as_dvec3().element_product() * filled as f64 / f64::from(SAMPLES);
            is_whole &= filled == SAMPLES as usize;
        }
        let is_exact = self.shapes.is_empty() && (is_whole || !self.block_fits());
        self.measured = (!is_exact).then_some(volume as f32);
    }

    fn measured(&mut self) -> &mut Option<f32> {
        &mut self.measured
    }
}
