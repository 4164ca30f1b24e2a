//! Solids and forces that are edited while the particles move.

use super::{WAYS, engine, options, run, state};

#[test]
fn a_solid_or_a_force_is_added_moved_and_removed_without_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("table.obj");
    let table = "v -9 -9 0\nv 9 -9 0\nv 0 9 0\nv 0 0 -9\nf 1 2 3\nf 2 1 4\nf 3 2 4\nf 1 3 4\n";
    std::fs::write(&file, table).unwrap();
    let mesh = format!("solids=[{{ shape = 'mesh', file = '{}' }}]", file.display());
    for (device, renderer) in WAYS {
        let mut engine = engine("fountain", &["particles=400"], &options(device, renderer));
        run(&mut engine, 101);
        let mut lowest_after = |edits: &[&str]| {
            let (before, edits) =
                (state(&mut engine), Vec::from_iter(edits.iter().map(|&it| it.into())));
            engine.edit(engine.scene().with(&edits).unwrap()).unwrap();
            assert!(state(&mut engine) == before, "{edits:?} on {device} with {renderer:?}");
            run(&mut engine, 101);
            state(&mut engine).position.iter().map(|it| it[2]).fold(f32::MAX, f32::min)
        };
        assert!((0.0..0.02).contains(&lowest_after(&[&mesh])));
        assert!((-0.5..-0.45).contains(&lowest_after(&["solids.0.position=[0, 0, -0.5]"])));
        assert!(lowest_after(&["solids=[]"]) < -1.5);
        assert!(lowest_after(&["forces=[{ velocity = [0, 0, 3], drag = 9 }]"]) > 0.0);
    }
}
