//! Colour, size and opacity as curves over a particle's life.

use super::palette;
use super::schema::{Describe, Visitor, key};
use glam::{Vec2, Vec3, Vec4};

/// The most points in a curve.
const MOST_POINTS: usize = 32;
/// The largest factor on the size.
const LARGEST_SIZE: f32 = 100.0;

/// An age runs from 0 at birth to 1 at death. Each curve may be empty, and then changes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OverLife {
    /// Evenly spaced, in sRGB.
    pub color: Vec<[u8; 3]>,
    pub size: Vec<Vec2>,
    pub opacity: Vec<Vec2>,
}

impl OverLife {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The colour in linear light, and the opacity.
    pub fn color_at(&self, age: f32) -> Vec4 {
        let color =
            if self.color.is_empty() { Vec3::ONE } else { palette::blend(&self.color, age) };
        color.extend(value_at(&self.opacity, age))
    }

    pub fn size_at(&self, age: f32) -> f32 {
        value_at(&self.size, age)
    }
}

/// Straight lines join the points, and the curve is level beyond them.
fn value_at(curve: &[Vec2], age: f32) -> f32 {
    let (before, after) = curve.split_at(curve.partition_point(|point| point.x <= age));
    match (before.last(), after.first()) {
        (Some(from), Some(to)) => from.y + (to.y - from.y) * (age - from.x) / (to.x - from.x),
        (from, to) => from.or(to).map_or(1.0, |point| point.y),
    }
}

fn fault(curve: &[Vec2], most: f32) -> Option<String> {
    let is_outside = |it: &&Vec2| it.min_element() < 0.0 || it.x > 1.0 || it.y > most;
    if curve.len() > MOST_POINTS {
        Some(format!("takes up to {MOST_POINTS} points, not {}", curve.len()))
    } else if let Some(point) = curve.iter().find(is_outside) {
        Some(format!("has the point {point}; ages run from 0 to 1, and values from 0 to {most}"))
    } else {
        let pair = curve.windows(2).find(|pair| pair[0].x > pair[1].x)?;
        Some(format!("has the age {} after {}; put its points in order", pair[1].x, pair[0].x))
    }
}

impl Describe for OverLife {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let color = "Colours from birth to death, evenly spaced; they replace a palette by age";
        v.colors(key("color_over_life", "", color).labelled("Colour"), &mut self.color);
        let size = "Points [age, size multiplier], with ages from 0 at birth to 1 at death";
        v.points(key("size_over_life", "", size).labelled("Size curve"), &mut self.size);
        let opacity = "Points [age, opacity], with both from 0 to 1; for glow it dims the light";
        v.points(
            key("opacity_over_life", "", opacity).labelled("Opacity curve"),
            &mut self.opacity,
        );
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        let size = fault(&self.size, LARGEST_SIZE).map(|fault| ("size_over_life", fault));
        size.or_else(|| fault(&self.opacity, 1.0).map(|fault| ("opacity_over_life", fault)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::vec2;

    #[test]
    fn a_curve_joins_its_points_and_is_level_beyond_them() {
        let curve = [vec2(0.25, 1.0), vec2(0.5, 3.0), vec2(0.5, 0.0), vec2(0.75, 2.0)];
        let values = [0.0, 0.375, 0.5, 0.625, 1.0].map(|age| value_at(&curve, age));
        assert_eq!(values, [1.0, 2.0, 0.0, 1.0, 2.0]);
        assert_eq!(value_at(&[], 0.3), 1.0);
        assert_eq!(fault(&curve, 3.0), None);
        assert!(fault(&curve, 1.0).unwrap().contains("[0.5, 3]"));
        assert!(fault(&[curve[1], curve[0]], 3.0).unwrap().contains("in order"));
    }
}
