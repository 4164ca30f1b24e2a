//! Telling the few points that lie far from a scan, such as (0, 0, 0) for "no return", from the rest.

use glam::{DVec3, Vec3};

/// A stray is this many times farther from the middle than all the points that are not strays.
const GAP: f64 = 20.0;
/// With fewer places than this, there is no telling which are strays.
const FEWEST: usize = 5;

/// A sample of points without its strays. They may be in up to a tenth of its places, and any
/// number of them may share a place.
pub fn without_strays(mut points: Vec<Vec3>) -> Vec<Vec3> {
    let mut places = points.clone();
    places.sort_unstable_by_key(|place| place.to_array().map(f32::to_bits));
    places.dedup();
    if places.len() < FEWEST {
        return points;
    }
    let median = |axis: usize| {
        let mut values = Vec::from_iter(places.iter().map(|place| f64::from(place[axis])));
        *values.select_nth_unstable_by(places.len() / 2, f64::total_cmp).1
    };
    let middle = DVec3::from([0, 1, 2].map(median));
    let distance = |point: &Vec3| point.as_dvec3().distance(middle);
    let mut distances = Vec::from_iter(places.iter().map(distance));
    distances.sort_unstable_by(f64::total_cmp);
    let farthest = &distances[places.len() - places.len().div_ceil(10) - 1..];
    if let Some(gap) = farthest.windows(2).find(|pair| pair[1] > GAP * pair[0]) {
        points.retain(|point| distance(point) <= gap[0]);
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_few_places_beyond_a_wide_gap_are_strays() {
        let scan = Vec::from_iter((0..40).map(|at| Vec3::new(9000.0 + at as f32, 0.0, 0.0)));
        let with = |more: &[Vec3]| without_strays([&scan, more].concat()).len();
        assert_eq!(with(&[Vec3::ZERO; 100]), 40);
        assert_eq!(with(&[Vec3::ZERO, Vec3::splat(-1e30)]), 40);
        assert_eq!(with(&[Vec3::new(9200.0, 0.0, 0.0)]), 41, "a mast at the edge");
        let other_site = Vec::from_iter(scan[..20].iter().map(|&point| -point));
        assert_eq!(with(&other_site), 60);
    }
}
