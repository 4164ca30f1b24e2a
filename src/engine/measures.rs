//! What the layers' data holds, for the axes and for the overlay's lists.

use super::simulation::Simulation;
use super::source::Start;
use crate::styles::channels::Overview;
use glam::Vec3;
use std::sync::Arc;

impl Simulation {
    /// Each layer's overview, and the offset from its positions to its file's coordinates.
    pub fn overviews(&self) -> impl Iterator<Item = (Arc<Overview>, [f64; 3])> {
        self.layers.iter().map(|layer| (layer.overview.clone(), layer.origin))
    }

    /// The box that the axes measure, what is added to it, and the unit of length. They are those of
    /// the first file, or else of the first tank, or else of the widest layer.
    pub fn measures(&self) -> ([Vec3; 2], [f64; 3], String) {
        let scene = self.scene();
        let of_file = self.layers.iter().zip(&self.source.starts).find_map(|(layer, start)| {
            let unit =
                if let Start::File(file) = start { file.length_unit.as_deref() } else { None };
            Some((layer.overview.bounds?, layer.origin, unit))
        });
        let tank = scene.layers.iter().find_map(|layer| layer.model.settings().tank());
        let (bounds, origin, unit) =
            of_file.or(tank.map(|tank| (tank, [0.0; 3], Some("m")))).unwrap_or_else(|| {
                let half = 0.5 * scene.widest().look.extent;
                let height =
                    if scene.look.ground > 0.0 { scene.look.ground_level + half } else { 0.0 };
                ([-half, half].map(|side| Vec3::Z * height + side), [0.0; 3], None)
            });
        let named = Some(scene.look.length_unit.trim()).filter(|it| !it.is_empty());
        (bounds, origin, named.or(unit).unwrap_or_default().into())
    }

    /// A note for each layer whose `size_by` does nothing.
    pub(super) fn size_notes(&self) -> Vec<String> {
        let ignoring =
            self.layers.iter().filter(|it| it.layer().look.binds_size() && !it.has_sizes());
        let note = "look.size_by does nothing here, since this style or renderer draws every particle \
                    at one size; it works with spheres and discs, and with glow \
                    on the `points` renderer";
        ignoring.map(|it| it.layer().note(note.into())).collect()
    }
}
