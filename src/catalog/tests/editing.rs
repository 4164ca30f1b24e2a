//! Scenes as trees of objects: adding, copying, hiding and removing them.

use crate::catalog::{builtin, parse, presets};
use crate::scene::objects::Address;
use crate::scene::placement::Placement;
use crate::scene::{Scene, rewrite};

/// Only a file that the user has yet to choose may be amiss.
fn assert_valid(scene: &Scene, what: &str) {
    if let Err(error) = scene.check() {
        assert!(error.to_string().contains("file` "), "{what}: {error}");
    }
}

#[test]
fn whatever_is_added_is_valid_and_in_view() {
    for name in ["new", "fireworks", "pour", "dam-break", "flock", "cluster"] {
        let mut start = builtin::scene(name, &[]).unwrap();
        for group in start.objects().1 {
            for kind in presets::kinds(&start, &group.owner, group.key.name) {
                let (mut scene, what) =
                    (start.clone(), format!("{kind} in {} of {name}", group.key.name));
                let added =
                    presets::add(&mut scene, &group.owner, group.key.name, kind).expect(&what);
                presets::adopt(&mut scene, &added, &group.owner);
                assert_valid(&scene, &what);
                let placement = scene.with_object(&added, Placement::of).unwrap();
                let Some(position) = placement.position.filter(|_| !added.is_layer()) else {
                    continue;
                };
                let seen = scene.camera.clip_from_world(1.0).project_point3(position);
                assert!(seen.truncate().abs().max_element() < 1.0, "{what} is at {seen}");
            }
        }
    }
}

#[test]
fn every_object_can_be_copied_hidden_and_removed_and_the_file_keeps_what_is_hidden() {
    for (name, text) in builtin::ALL {
        let mut start = parse(text, &[]).unwrap();
        for object in start.objects().0.into_iter().take(6) {
            let (mut scene, what) = (start.clone(), format!("{} of {name}", object.title));
            scene.hidden.insert(object.address.clone());
            assert_eq!(parse(&scene.to_toml(), &[]).expect(&what), scene, "{what}");
            let Some(copy) = presets::duplicate(&mut scene, &object.address) else { continue };
            assert!(scene.remove(&object.address), "{what}");
            assert_valid(&scene, &what);
            assert!(
                scene.hidden.is_empty() && scene.with_object(&copy, |_| ()).is_none(),
                "{what}"
            );
        }
    }
}

#[test]
fn hidden_objects_do_not_run() {
    let text = "solids = [{ hidden = true }, { shape = 'sphere' }] # two\n[[model.emitters]]\n";
    let mut scene = parse(text, &[]).unwrap();
    assert_eq!(scene.running().solids, scene.solids[1..]);
    assert!(!scene.running().hides(&Address::layer(0)));
    scene.hidden = [Address::layer(0).child("emitters", 0)].into();
    assert!(scene.running().hides(&Address::layer(0)), "its only emitter is hidden");
    let rewritten = rewrite(text, &scene).unwrap();
    assert!(rewritten.contains("# two") && rewritten.ends_with("hidden = true\n"), "{rewritten}");
    let error = parse("\n[[solids]]\nhidden = 1", &[]).unwrap_err().to_string();
    assert_eq!(error, "line 3: `solids.0.hidden` must be true or false");
}

#[test]
fn solids_follow_the_name_of_their_layer() {
    let mut scene = builtin::scene("campfire", &[]).unwrap();
    scene.layers[1].name = "embers".into();
    scene.follow_name(&Address::layer(1), "sparks", "embers");
    assert_eq!(scene.solids[0].layers, ["embers"]);
    assert!(scene.remove(&Address::layer(1)) && scene.check().is_ok());
}
