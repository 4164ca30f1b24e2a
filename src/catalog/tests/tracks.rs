use crate::catalog::{builtin, parse};
use crate::scene::Scene;
use crate::scene::objects::Address;
use glam::Vec3;

const LAYERS: &str = "solids = [{ shape = 'sphere' }]\n\
    layers = [{ name = 'a' }, { name = 'b', model = { kind = 'flock' } }]\n";

fn with_track(key: &str, times: &str, values: &str) -> String {
    format!("{LAYERS}[[tracks]]\nkey = '{key}'\ntimes = {times}\nvalues = {values}\n")
}

#[test]
fn tracks_reach_keys_by_the_names_that_set_takes() {
    for (key, values, halfway) in [
        ("camera.yaw", "[0, 90]", "45"),
        ("Camera.Target[2]", "[0, 1]", "0.5"),
        ("look.bloom", "[0, 1]", "0.5"),
        ("look.brightness", "[1, 3]", "2"),
        ("layers.b.look.orbit_count", "[1, 4]", "3"),
        ("layers.0.model.emitters.0.position", "[[0, 0, 0], [2, 4, 6]]", "[1, 2, 3]"),
        ("solids.0.radius", "[1, 2]", "1.5"),
        ("solids.0.visible", "[false, true]", "false"),
        ("speed", "[1, 2]", "1.5"),
    ] {
        let scene = parse(&with_track(key, "[0, 2]", values), &[]).unwrap();
        assert_eq!(*scene.at(1.0), scene.with(&[format!("{key}={halfway}")]).unwrap(), "{key}");
        assert_eq!(scene.with(&[]).unwrap(), scene);
    }
    let flat = ["tracks={ key = 'model.emitters.0.position.2', times = [0], values = [7] }"];
    let scene = builtin::scene("fountain", &flat).unwrap();
    let emitters = scene.at(0.0).into_owned().layers.remove(0).model;
    let emitters = emitters.get::<crate::models::emitter::settings::Emitters>().unwrap();
    assert_eq!(emitters.emitters[0].position.dot(Vec3::Z), 7.0);
}

#[test]
fn a_faulty_track_is_refused_with_its_line_and_the_reason() {
    for (key, times, values, line, phrase) in [
        ("camera.yaw", "[0, 5, 3]", "[0, 1, 2]", 5, "out of order: 3 comes after 5"),
        ("camera.yaw", "[1, 1]", "[0, 1]", 5, "out of order"),
        ("camera.yaw", "[0, nan]", "[0, 1]", 5, "finite numbers"),
        ("camera.yaw", "[]", "[]", 5, "at least one keyframe"),
        ("camera.yaw", "[0, 1]", "[0]", 6, "has 1 entries, and `times` has 2"),
        ("camera.pitch", "[0, 1]", "[0, 120]", 6, "at 1 s, it must be from -90"),
        ("camera.target", "[0]", "[1]", 6, "three numbers"),
        ("camera.yew", "[0]", "[1]", 4, "did you mean `yaw`?"),
        ("camera", "[0]", "[1]", 4, "name one of its keys"),
        ("particles", "[0, 1]", "[10, 20]", 4, "restarts the scene"),
        ("seed", "[0, 1]", "[1, 2]", 4, "restarts the scene"),
        ("layers.b.model.spread", "[0]", "[0.5]", 4, "restarts the scene"),
        ("layers.a.model.kind", "[0]", "['flow']", 4, "restarts the scene"),
        ("layers.a.model.emitters.0.life", "[0, 1]", "[1, 5]", 6, "ages"),
        ("dt", "[0]", "[1]", 4, "animate `speed`"),
        ("model.drag", "[0]", "[1]", 4, "layers.a.model.drag"),
        ("layers.c.look.size", "[0]", "[1]", 4, "no layer `c`"),
        ("solids.1.radius", "[0]", "[1]", 4, "an index, 0 to 0"),
        ("solids.0.size", "[0]", "[[1, 1, 1]]", 4, "does not apply"),
        ("tracks.0.easing", "[0]", "['step']", 4, "structure"),
    ] {
        let error = parse(&with_track(key, times, values), &[]).unwrap_err().to_string();
        assert!(error.starts_with(&format!("line {line}:")) && error.contains(phrase), "{error}");
    }
    let again = "[[tracks]]\nkey = 'layers.0.look.size'\ntimes = [0]\nvalues = [1]";
    let error = parse(&(with_track("layers.a.look.size", "[0]", "[2]") + again), &[]).unwrap_err();
    assert!(error.to_string().contains("an earlier track"), "{error}");
}

#[test]
fn tracks_stay_on_their_objects_as_others_come_and_go() {
    let track = |key| format!("{{ key = '{key}', times = [0], values = [1] }}");
    let tracks = ["solids.0.bounce", "solids.1.position.2", "model.emitters.0.spread", "speed"];
    let text = format!("solids = [{{}}, {{}}]\ntracks = [{}]", tracks.map(track).join(", "));
    let (mut scene, root) = (parse(&text, &[]).unwrap(), Address::default());
    let keys = |scene: &Scene| Vec::from_iter(scene.tracks.iter().map(|it| it.key.clone()));
    scene.add(&root, "layers");
    scene.remove(&root.child("solids", 0));
    scene.layers[0].name = "sparks".into();
    scene.follow_name(&Address::layer(0), "layer-1", "sparks");
    assert_eq!(
        keys(&scene),
        ["solids.0.position.2", "layers.sparks.model.emitters.0.spread", "speed"]
    );
    scene.hidden.insert(root.child("solids", 0));
    scene.check().unwrap();
    scene.remove(&Address::layer(0));
    assert_eq!(keys(&scene), ["solids.0.position.2", "speed"]);
}
