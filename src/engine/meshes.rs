//! The meshes that a scene's solids name, each read and baked once.

use crate::formats::mesh;
use crate::physics::surroundings::{DistanceGrid, MAX_NODES};
use crate::render::solids::Triangles;
use crate::scene::is_built_in;
use crate::scene::solid::Solid;
use anyhow::{Context, Result};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

/// The meshes in use, and the last that were asked for. It lets a scene file be read again, or
/// edited live, without baking anything.
static CACHE: Mutex<Vec<Arc<BakedMesh>>> = Mutex::new(Vec::new());

pub struct BakedMesh {
    file: String,
    /// The file's length and time of change when it was read.
    version: Option<(u64, SystemTime)>,
    pub grid: Arc<DistanceGrid>,
    pub triangles: Arc<Triangles>,
    /// The low and the high corner of the box around it.
    pub bounds: [glam::Vec3; 2],
    notes: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Meshes(Vec<Arc<BakedMesh>>);

impl Meshes {
    /// Also gives each solid its file's absolute path, so that the scene can be saved anywhere.
    pub fn load(solids: &mut [Solid], folder: &Path) -> Result<Self> {
        let mut meshes = Self::default();
        for (index, solid) in solids.iter_mut().enumerate() {
            let Some(file) = solid.mesh_file() else { continue };
            if !is_built_in(file) {
                solid.file = std::path::absolute(folder.join(file))?.to_string_lossy().into_owned();
            }
            if meshes.get(&solid.file).is_none() {
                let mesh = cached_or_baked(&solid.file);
                meshes.0.push(mesh.with_context(|| format!("`solids.{index}.file`"))?);
            }
        }
        cache().retain(|mesh| Arc::strong_count(mesh) > 1);
        Ok(meshes)
    }

    pub fn get(&self, file: &str) -> Option<&BakedMesh> {
        self.0.iter().find(|mesh| mesh.file == file).map(|mesh| &**mesh)
    }

    /// What was repaired or thickened.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .flat_map(|mesh| mesh.notes.iter().map(|note| format!("{}: {note}", mesh.file)))
    }
}

fn cache() -> std::sync::MutexGuard<'static, Vec<Arc<BakedMesh>>> {
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn cached_or_baked(file: &str) -> Result<Arc<BakedMesh>> {
    let version = std::fs::metadata(file).and_then(|it| Ok((it.len(), it.modified()?))).ok();
    // A running scene can still be edited after its mesh's file has gone.
    let is_current =
        |it: &&Arc<BakedMesh>| it.file == file && (version.is_none() || it.version == version);
    if let Some(known) = cache().iter().rfind(is_current) {
        return Ok(known.clone());
    }
    let mesh = mesh::read(Path::new(file))?;
    let (grid, triangles) =
        rayon::join(|| DistanceGrid::bake(&mesh, MAX_NODES), || Triangles::of_mesh(&mesh));
    let (bounds, mut notes) = (mesh.bounds().into(), mesh.notes);
    if grid.thickening > 0.0 {
        notes.push(format!(
            "a wall is too thin for the collision grid, so particles stay {:.1e} from the surface, \
             in the file's units",
            grid.thickening
        ));
    }
    let (file, grid, triangles) = (file.to_owned(), Arc::new(grid), Arc::new(triangles));
    let baked = Arc::new(BakedMesh { file, version, grid, triangles, bounds, notes });
    cache().push(baked.clone());
    Ok(baked)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::solid::Shape;

    #[test]
    fn a_mesh_is_baked_again_only_when_its_file_changes() {
        let folder = tempfile::tempdir().unwrap();
        let save = |height: &str| {
            let text = format!(
                "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 {height}\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4"
            );
            std::fs::write(folder.path().join("part.obj"), text).unwrap();
        };
        let load = || {
            let solid = Solid { shape: Shape::Mesh, file: "part.obj".into(), ..Solid::default() };
            let meshes = Meshes::load(&mut [solid.clone(), solid], folder.path()).unwrap();
            assert_eq!(meshes.0.len(), 1);
            meshes.0[0].clone()
        };
        save("1");
        let first = load();
        assert!(Arc::ptr_eq(&first, &load()));
        save("0.5");
        assert!(load().grid.nodes.z < first.grid.nodes.z);
    }
}
