//! A scene's solids as they are drawn and outlined.

use super::source::Source;
use crate::render::solids;
use crate::styles::StandingSolid;
use std::borrow::Cow;

impl Source {
    /// The source with its solids standing where they are at a simulated time, to be drawn.
    pub(super) fn at(&self, time: f64) -> Cow<'_, Self> {
        let mut source = Cow::Borrowed(self);
        for (index, solid) in self.scene.solids.iter().enumerate() {
            if !solid.movement.is_still() {
                source.to_mut().scene.solids[index] = solid.at(time);
            }
        }
        source
    }

    /// The visible solids as they stand at a simulated time, for a style to ray trace.
    pub(super) fn standing_solids(&self, time: f64) -> Vec<StandingSolid> {
        let standing = |solid: &crate::scene::solid::Solid| {
            let mesh = solid.mesh_file().and_then(|file| self.meshes.get(file));
            let (triangles, grid) = mesh.map(|it| (it.triangles.clone(), it.grid.clone())).unzip();
            StandingSolid { solid: solid.at(time), triangles, grid }
        };
        self.scene.shown_solids().map(standing).collect()
    }

    pub(super) fn visible_solids(&self) -> Vec<solids::Item<'_>> {
        let visible = self.scene.shown_solids();
        let triangles = |file| Some(&self.meshes.get(file)?.triangles);
        visible.map(|solid| (solid, solid.mesh_file().and_then(triangles))).collect()
    }

    /// The corners of the box around each mesh, picture and text, by its file or its words.
    pub fn content_bounds(&self) -> impl Iterator<Item = (String, [glam::Vec3; 2])> {
        let files = self.scene.solids.iter().filter_map(|solid| solid.mesh_file());
        let of_solids = files.filter_map(|file| Some((file.into(), self.meshes.get(file)?.bounds)));
        let layers = self.scene.layers.iter();
        of_solids.chain(layers.flat_map(|layer| layer.model.settings().source_bounds()))
    }
}
