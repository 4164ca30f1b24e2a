mod editing;
mod rewriting;
mod tracks;

use super::{blank, builtin, parse};
use crate::models::{emitter::settings::Emitters, flow::settings::Flow};
use crate::scene::schema::Choice;
use crate::scene::{Camera, Scene, count, palette};
use glam::{Vec2, Vec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn error(text: &str) -> String {
    parse(text, &[]).unwrap_err().to_string()
}

#[test]
fn every_builtin_scene_survives_being_saved() {
    for &(name, text) in builtin::ALL {
        let scene = parse(text, &[]).unwrap();
        assert!(!scene.title.is_empty() && !scene.about.is_empty(), "{name}");
        assert_eq!(parse(&scene.to_toml(), &[]).unwrap(), scene, "{name}");
    }
}

#[test]
fn a_misspelt_key_names_its_line_and_the_nearest_key() {
    let text =
        "version = 1\n\n[[model.emitters]]\nlife = 2\n\n[[model.emitters]]\nveloctiy = [0, 0, 1]\n";
    assert_eq!(
        error(text),
        "line 7: `model.emitters.1.veloctiy` is not a key here; did you mean `velocity`?"
    );
    assert!(
        error("[camra]\nfov = 3")
            .starts_with("line 1: `camra` is not a key here; did you mean `camera`?")
    );
}

#[test]
fn a_key_of_another_table_is_told_where_it_belongs_and_a_stray_one_gets_no_guess() {
    let advice = |scene, set| builtin::scene(scene, &[set]).unwrap_err().to_string();
    for (scene, set, expected) in [
        ("fountain", "model.wind=1", r#"it is a value, as in [[forces]] kind = "wind""#),
        ("dam-break", "model.colliders=[]", r#"it belongs in [model] with kind = "emitter""#),
        ("fountain", "bloom=1", "it belongs in [look]"),
        ("fountain", "model.dt=1", "it belongs at the top level"),
        ("fountain", "model.life=1", "it belongs in [[model.emitters]] with kind"),
        ("fountain", "model.mind=1", "the keys here are kind, gravity, drag"),
        ("fountain", "camera.location=1", "the keys here are target, distance"),
        ("fountain", "look.colour_by=x", "did you mean `color_by`?"),
        ("fountain", "camera.dist=1", "did you mean `distance`?"),
    ] {
        assert!(advice(scene, set).contains(expected), "{}", advice(scene, set));
    }
    assert!(!builtin::text("volcano").unwrap_err().to_string().contains("did you mean"));
}

#[test]
fn another_field_starts_from_its_own_parameters_unless_they_are_set_too() {
    let parameters = |set: &[&str]| {
        builtin::layer("lorenz", set).unwrap().model.get::<Flow>().unwrap().parameters.to_array()
    };
    assert_eq!(parameters(&["model.field=rossler"]), [0.2, 0.2, 5.7]);
    assert_eq!(parameters(&["model.parameters=[1,2,3]", "Model.Field=rossler"]), [1.0, 2.0, 3.0]);
    let own = "[model]\nkind = 'flow'\nparameters = [1, 2, 3]";
    assert_eq!(parse(own, &["model.field=Lorenz".into()]).unwrap(), parse(own, &[]).unwrap());
}

#[test]
fn impossible_values_are_refused_with_their_limits() {
    for (text, expected) in [
        ("dt = nan", "line 1: `dt` must be above 0"),
        ("\ndt = 0", "line 2: `dt` must be above 0"),
        ("dt = 1e-30", "`dt` must be at least 1e-18, not 1e-30"),
        ("dt = 1e-9", "`dt` cuts a life of 1 s into over 1000000 steps"),
        ("particles = 1e15", "a whole number from 1 to 4000000000"),
        ("particles = -3", "a whole number from 1"),
        ("[look]\nsize = -1", "line 2: `look.size` must be from 0.0 to 20.0, not -1"),
        ("[model]\ngravity = [0, 0]", "three numbers"),
        ("[model]\ngravity = [0, inf, 0]", "a finite number"),
        ("[model]\nkind = \"magic\"", "one of emitter, flow"),
        ("[model]\nemitters = []", "takes 1 to 8 entries"),
        (
            "[[model.emitters]]\ninner_radius = 2",
            "line 2: `model.emitters.0.inner_radius` must be at most",
        ),
        ("[[model.colliders]]\nnormal = [0, 0, 0]", "has no direction"),
        ("version = 3", "format version 3, not 2; update"),
        ("dt = 1\nDT = 2", "is given twice"),
        ("\n\ndt = = 1", "line 3: "),
    ] {
        assert!(error(text).contains(expected), "{text:?} gave {:?}", error(text));
    }
}

#[test]
fn letter_case_and_count_forms_do_not_matter() {
    let mut counted = builtin::scene("galaxy", &["Particles=500"]).unwrap();
    counted.fit_count(false);
    assert_eq!(counted.particles(), 500);
    let plain = parse("particles = 1500000\n[look]\npalette = \"ocean\"", &[]).unwrap();
    assert_eq!(parse("Particles = \"1.5M\"\n[LOOK]\nPalette = \"Ocean\"", &[]).unwrap(), plain);
    assert_eq!(
        parse("Particles = 7", &["particles=1.5M".into(), "LOOK.palette=ocean".into()]).unwrap(),
        plain
    );
}

#[test]
fn overrides_reach_nested_keys_and_list_items() {
    let set = ["dt=.002", "model.emitters[0].life=3", "look.palette=moss", "particles=5k"];
    let mut scene = builtin::scene("fireworks", &set).unwrap();
    scene.fit_count(false);
    let scene = &scene.layers[0];
    let model = scene.model.get::<Emitters>().unwrap();
    assert_eq!((scene.dt, model.emitters[0].life, model.emitters.len()), (0.002, 3.0, 3));
    assert_eq!((palette::NAMES[scene.look.palette], scene.particles), ("moss", 5000));
    let changed = builtin::scene("fountain", &["model.softening=0", "model.kind=gravity"]);
    assert_eq!(changed.unwrap().layers[0].model.kind(), "gravity");
    for bad in ["dt", "dt.x=1", "model.emitters.9.life=1"] {
        assert!(builtin::scene("fountain", &[bad]).unwrap_err().to_string().starts_with("--set"));
    }
}

#[test]
fn code_knows_the_line_it_starts_on() {
    for (code, line) in
        [("\"return p;\"", 4), ("'''\nreturn p;\n'''", 5), ("\"\"\"return p;\"\"\"", 4)]
    {
        let scene =
            parse(&format!("[model]\nkind = \"flow\"\nfield = \"code\"\ncode = {code}"), &[])
                .unwrap();
        let flow = scene.layers[0].model.get::<Flow>().unwrap();
        assert_eq!((flow.field.name(), flow.code.line), ("code", line));
    }
}

#[test]
fn only_keys_of_the_starting_state_restart() {
    let starts_alike = |set| {
        builtin::scene("lorenz", &[set])
            .unwrap()
            .starts_like(&builtin::scene("lorenz", &[]).unwrap())
    };
    assert!(
        ["dt=0.001", "look.bloom=1", "model.parameters=[9,20,2]"].map(starts_alike) == [true; 3]
    );
    assert!(["seed=2", "particles=9", "model.spread=3"].map(starts_alike) == [false; 3]);
}

#[test]
fn counts_read_as_people_write_them() {
    for text in ["20000", "20k", "20K", "2e4", "20_000", "20,000", " 0.02M "] {
        assert_eq!(count::parse(text), Ok(20_000), "{text}");
    }
    for text in ["", "0", "-1", "nan", "inf", "1.5", "20,00", "1e15", "k"] {
        assert!(count::parse(text).is_err(), "{text}");
    }
    assert_eq!(
        [999, 20_000, 268_435_456, 1_319_000_000].map(count::short),
        ["999", "20k", "268M", "1.31B"]
    );
    assert_eq!(count::grouped(1_002_030), "1,002,030");
}

#[test]
fn every_palette_grows_lighter() {
    for (index, name) in palette::NAMES.iter().enumerate() {
        let luminance =
            palette::table(index).map(|color| color.dot(Vec3::new(0.2126, 0.7152, 0.0722)));
        assert!(luminance.is_sorted() && luminance[255] > 5.0 * luminance[0], "{name}");
    }
}

#[test]
fn the_camera_agrees_with_its_own_rays_and_pans() {
    let mut camera = Camera { target: Vec3::new(1.0, 2.0, 3.0), ..Camera::default() };
    let seen =
        |camera: &Camera, point| camera.clip_from_world(2.0).project_point3(point).truncate();
    let on_ray = camera.eye() + 3.0 * camera.ray(Vec2::new(0.5, -0.25));
    assert!(seen(&camera, on_ray).distance(Vec2::new(0.25, -0.25)) < 1e-5);
    let target = camera.target;
    assert!(seen(&camera, target + Vec3::Z).y > 0.1, "z is up");
    camera.pan(Vec2::new(0.2, 0.1));
    assert!(seen(&camera, target).distance(Vec2::new(0.1, 0.1)) < 1e-5);
}

const LAYERS: &str = r#"
version = 2
dt = 0.02
look = { palette = "moss", bloom = 0.1 }

[[layers]]
name = "Sparks"
particles = 300
look = { palette = "ocean", sky = 2 }

[[layers]]
name = "stars"
particles = 100
cpu_particles = 50
dt = 0.005
model = { kind = "gravity" }
"#;

fn layered(set: &[&str]) -> anyhow::Result<Scene> {
    parse(LAYERS, &Vec::from_iter(set.iter().map(|&it| it.to_owned())))
}

#[test]
fn layers_inherit_from_the_top_level_and_survive_saving() {
    let scene = layered(&[]).unwrap();
    let facts =
        scene.layers.iter().map(|it| (it.dt, palette::NAMES[it.look.palette], it.model.kind()));
    assert_eq!(Vec::from_iter(facts), [(0.02, "ocean", "emitter"), (0.005, "moss", "gravity")]);
    assert_eq!(
        (scene.step(), scene.particles(), scene.look.bloom, scene.look.sky),
        (0.005, 400, 0.1, 2.0)
    );
    assert_eq!(parse(&scene.to_toml(), &[]).unwrap(), scene);
}

#[test]
fn overrides_reach_one_layer_or_all() {
    let scene = layered(&[
        "layers.sparks.model.drag=2",
        "layers[1].Particles=7",
        "dt=0.1",
        "look.palette=sand",
    ])
    .unwrap();
    assert_eq!(scene.layers[0].model.get::<Emitters>().unwrap().drag, 2.0);
    assert_eq!((scene.layers[1].particles, scene.layers[1].cpu_particles), (7, 0));
    assert!(
        scene.layers.iter().all(|it| it.dt == 0.1 && palette::NAMES[it.look.palette] == "sand")
    );
    let counts =
        |set| Vec::from_iter(layered(&[set]).unwrap().layers.iter().map(|it| it.particles));
    assert_eq!((counts("particles=1k"), counts("particles=1")), (vec![750, 250], vec![1, 1]));
    assert_eq!(layered(&["layers.stars.model.kind=flow"]).unwrap().layers[1].model.kind(), "flow");
    assert_eq!(builtin::scene("fountain", &["layers.0.dt=0.5"]).unwrap().step(), 0.5);
}

#[test]
fn mistakes_with_layers_say_the_way_out() {
    for (set, expected) in [
        (
            "model.drag=1",
            "say which layer, as in layers.Sparks.model.drag; this scene has Sparks, stars",
        ),
        ("layers.smoke.dt=1", "there is no layer `smoke`; this scene has Sparks, stars"),
        ("layers.stars.name=SPARKS", "has two named `SPARKS`"),
        ("layers.stars.name=../x", "must start with a letter"),
    ] {
        let error = layered(&[set]).unwrap_err().to_string();
        assert!(error.contains(expected), "{set}: {error}");
    }
    assert!(
        error(&format!("particles = 5{LAYERS}"))
            .starts_with("line 1: `particles` belongs to a layer; move it into")
    );
    assert!(
        error(&format!("{LAYERS}look = {{ bloom = 1 }}"))
            .starts_with("line 17: `layers.1.look.bloom` is for the whole picture")
    );
    assert!(error(&format!("{LAYERS}look = {{ sise = 1 }}")).contains("did you mean `size`?"));
    assert!(error("layers = []").contains("takes 1 to 16 entries"));
    assert!(
        error("[look]\ncolor_log = true\ncolor_range = [0, 1]").contains("above 0 at both ends")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_short_count_reads_back_no_larger(count in 1..=count::MAX) {
        let back = count::parse(&count::short(count)).unwrap();
        prop_assert!(back <= count && back as f64 > 0.99 * count as f64);
    }

    #[test]
    fn a_damaged_scene_is_refused_in_one_line_or_saves_whole(
        which in 0..builtin::ALL.len(), at in 0.0..1.0, cut in 0..9usize, insert in "[-0-9a-z=.\\[\\]\"\n]{0,4}"
    ) {
        let mut text: Vec<char> = builtin::ALL[which].1.chars().collect();
        let at = (at * text.len() as f64) as usize;
        text.splice(at..text.len().min(at + cut), insert.chars());
        match parse(&String::from_iter(text), &[]) {
            Ok(scene) => prop_assert_eq!(parse(&scene.to_toml(), &[]).unwrap(), scene),
            Err(error) => prop_assert_eq!(error.to_string().lines().count(), 1),
        }
    }

    #[test]
    fn any_title_and_number_survive_saving(title in ".*", yaw in -1e18f32..1e18) {
        let scene = Scene { title, camera: Camera { yaw, ..Camera::default() }, ..blank() };
        prop_assert_eq!(parse(&scene.to_toml(), &[]).unwrap(), scene);
    }
}
