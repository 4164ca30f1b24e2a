//! Saving a scene over the text that it came from.

use crate::catalog::{builtin, parse};
use crate::scene::{Scene, rewrite};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const BY_HAND: &str = r#"# My sprinkler
Title = 'Lawn'   # shown on the card
particles = "20k"

[model]
# Thin air
drag = 0.4 # 1/s
colliders = [{ shape = "plane" }] # the lawn

# The left one
[[model.emitters]]
velocity = [1, 0, 4] # up

# The right one
[[model.emitters]]
life = 2

[look]
palette = "ocean"
"#;

fn edited(text: &str, set: &[&str]) -> Scene {
    parse(text, &Vec::from_iter(set.iter().map(|&it| it.to_owned()))).unwrap()
}

#[test]
fn only_the_edited_values_change() {
    for (set, old, new) in [
        ("title=Lawn", "", ""),
        ("title=Park", "'Lawn'", r#""Park""#),
        ("model.drag=1e-9", "0.4", "1e-9"),
        ("model.emitters.0.velocity=[1, 0.5, 4]", "[1, 0, 4]", "[1, 0.5, 4]"),
        ("model.emitters.1.rays=3", "life = 2\n", "life = 2\nrays = 3\n"),
        ("model.colliders.0.bounce=0.1", r#""plane" }"#, r#""plane", bounce = 0.1 }"#),
        ("dt=0.02", "\"20k\"\n", "\"20k\"\ndt = 0.02\n"),
        ("camera.yaw=5", "\"ocean\"\n", "\"ocean\"\n\n[camera]\nyaw = 5.0\n"),
        (
            "solids=[{radius=2, shape='sphere'}]",
            "\"ocean\"\n",
            "\"ocean\"\n\n[[solids]]\nshape = \"sphere\"\nradius = 2.0\n",
        ),
        (
            "model.emitters=[{life=2}]",
            "# The left one\n[[model.emitters]]\nvelocity = [1, 0, 4] # up\n\n",
            "",
        ),
    ] {
        let rewritten = rewrite(BY_HAND, &edited(BY_HAND, &[set])).unwrap();
        assert_eq!(rewritten, BY_HAND.replacen(old, new, 1), "{set}");
    }
}

#[test]
fn every_layout_of_a_file_takes_edits() {
    let layers = "dt = 0.02\n[[layers]]\nname = 'a'\nlook.bloom = 0.1\n[[layers]]\nname = 'b'\n";
    for (text, set) in [
        ("", "model.emitters=[{life=2}]"),
        ("model.drag = 1", "model.colliders=[{}, {bounce=0}]"),
        ("model = { drag = 1 }", "model.emitters=[{}, {life=3}]"),
        ("[model.emitters]\nlife = 3", "model.emitters=[{life=3}, {}]"),
        ("model.emitters.life = 3", "model.emitters=[{life=3}, {}]"),
        ("solids = { shape = 'plane' }", "solids=[{shape='plane'}, {}]"),
        ("solids = [{ size = [1, 2, 3] }]", "solids=[{shape='sphere'}]"),
        ("solids = [{}]", "solids=[]"),
        (
            "[MODEL]\nKind = 'flow'",
            "model={kind='flow', field='thomas', parameters=[10,28,2.6666667]}",
        ),
        (layers, "layers.b.dt=0.5"),
        (layers, "layers.a.look.bloom=0.7"),
    ] {
        let text = format!("# Mine\nversion = 2\n{text}\n");
        let scene = edited(&text, &[set]);
        let rewritten = rewrite(&text, &scene).unwrap_or_else(|error| panic!("{set}: {error}"));
        assert_eq!(parse(&rewritten, &[]).unwrap(), scene, "{rewritten}");
        assert!(
            rewritten.starts_with("# Mine\n") && rewritten.len() < text.len() + 100,
            "{rewritten}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_scene_can_be_saved_over_any_other(
        old in 0..builtin::ALL.len(), new in 0..builtin::ALL.len(), title in ".*", yaw in -1e18f32..1e18
    ) {
        let mut scene = Scene { title, ..edited(builtin::ALL[new].1, &[]) };
        scene.camera.yaw = yaw;
        let rewritten = rewrite(builtin::ALL[old].1, &scene).unwrap();
        prop_assert_eq!(parse(&rewritten, &[]).unwrap(), scene);
    }
}
