//! A bounding volume hierarchy over triangles, for baking a mesh.

use glam::Vec3;

pub type Triangle = [Vec3; 3];

/// The most triangles in a leaf.
const LEAF: usize = 4;

#[derive(Clone, Copy, Default)]
pub struct Bounds {
    pub low: Vec3,
    pub high: Vec3,
}

impl Bounds {
    fn around(points: impl Iterator<Item = Vec3>) -> Self {
        let empty = Self { low: Vec3::INFINITY, high: Vec3::NEG_INFINITY };
        points.fold(empty, |it, point| Self { low: it.low.min(point), high: it.high.max(point) })
    }

    #[inline]
    fn squared_distance(&self, point: Vec3) -> f32 {
        (self.low - point).max(point - self.high).max(Vec3::ZERO).length_squared()
    }
}

/// A balanced tree. Node `n` has the children `2n` and `2n + 1`, which halve its triangles.
pub struct Bvh {
    pub triangles: Vec<Triangle>,
    nodes: Vec<Bounds>,
}

impl Bvh {
    pub fn new(mut triangles: Vec<Triangle>) -> Self {
        sort(&mut triangles);
        let mut nodes =
            vec![Bounds::default(); 2 * triangles.len().div_ceil(LEAF).next_power_of_two()];
        fit(&mut nodes, 1, &triangles);
        Self { triangles, nodes }
    }

    /// The distance to the nearest triangle, or `limit` if that is less.
    pub fn distance(&self, point: Vec3, limit: f32) -> f32 {
        self.nearest(1, &self.triangles, point, limit * limit).sqrt()
    }

    fn nearest(&self, node: usize, triangles: &[Triangle], point: Vec3, mut squared: f32) -> f32 {
        if triangles.len() <= LEAF {
            return triangles.iter().fold(squared, |least, it| squared_distance(it, point, least));
        }
        let mut children = children(node, triangles)
            .map(|(child, part)| (self.nodes[child].squared_distance(point), child, part));
        if children[1].0 < children[0].0 {
            children.swap(0, 1);
        }
        for (bound, child, part) in children {
            if bound < squared {
                squared = self.nearest(child, part, point, squared);
            }
        }
        squared
    }

    /// Visits the triangles of every leaf whose box passes the test.
    pub fn visit(&self, test: &impl Fn(&Bounds) -> bool, visit: &mut impl FnMut(&Triangle)) {
        let mut pending = vec![(1, self.triangles.as_slice())];
        while let Some((node, triangles)) = pending.pop() {
            match test(&self.nodes[node]) {
                true if triangles.len() <= LEAF => triangles.iter().for_each(&mut *visit),
                true => pending.extend(children(node, triangles)),
                false => {}
            }
        }
    }
}

fn children(node: usize, triangles: &[Triangle]) -> [(usize, &[Triangle]); 2] {
    let (first, second) = triangles.split_at(triangles.len() / 2);
    [(2 * node, first), (2 * node + 1, second)]
}

/// Puts the triangles in the tree's order, by splitting at the median of the longest axis.
fn sort(triangles: &mut [Triangle]) {
    if triangles.len() <= LEAF {
        return;
    }
    let centre = |[a, b, c]: &Triangle| a.min(*b).min(*c) + a.max(*b).max(*c);
    let Bounds { low, high } = Bounds::around(triangles.iter().map(centre));
    let (axis, half) = ((high - low).max_position(), triangles.len() / 2);
    triangles.select_nth_unstable_by(half, |a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
    let (first, second) = triangles.split_at_mut(half);
    rayon::join(|| sort(first), || sort(second));
}

fn fit(nodes: &mut [Bounds], node: usize, triangles: &[Triangle]) -> Bounds {
    nodes[node] = if triangles.len() <= LEAF {
        Bounds::around(triangles.as_flattened().iter().copied())
    } else {
        let [a, b] = children(node, triangles).map(|(child, part)| fit(nodes, child, part));
        Bounds { low: a.low.min(b.low), high: a.high.max(b.high) }
    };
    nodes[node]
}

/// The squared distance from a point to a triangle, or `limit` if that is less.
#[inline]
fn squared_distance(&[a, b, c]: &Triangle, point: Vec3, limit: f32) -> f32 {
    let normal = (b - a).cross(c - a).normalize_or_zero();
    let to_plane = normal.dot(point - a).powi(2);
    if to_plane >= limit {
        return limit;
    }
    // The nearest point is on an edge that the point is outside of, or else within the face.
    let (mut least, mut is_over_face) = (limit, true);
    for (from, to) in [(a, b), (b, c), (c, a)] {
        let (edge, offset) = (to - from, point - from);
        if edge.cross(offset).dot(normal) <= 0.0 {
            let along = (offset.dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
            least = least.min((offset - edge * along).length_squared());
            is_over_face = false;
        }
    }
    if is_over_face { to_plane } else { least }
}
