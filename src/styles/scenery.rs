//! What a style that ray traces the whole scene is told of it.

use crate::physics::surroundings::DistanceGrid;
use crate::render::solids::Triangles;
use crate::scene::solid::Solid;
use std::sync::Arc;

/// A visible solid where it stands in this frame, with its triangles and distances if it is a mesh.
#[derive(Clone)]
pub struct StandingSolid {
    pub solid: Solid,
    pub triangles: Option<Arc<Triangles>>,
    pub grid: Option<Arc<DistanceGrid>>,
}

#[derive(Clone, Default)]
pub struct Scenery {
    pub solids: Vec<StandingSolid>,
    /// The simulated time that the frame shows.
    pub time: f64,
    /// No one else draws the solids and the ground. This holds for the first such layer.
    pub draws_solids: bool,
    /// Other layers are already in the targets.
    pub follows_layers: bool,
}
