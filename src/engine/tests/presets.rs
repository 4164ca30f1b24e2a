//! What the editor chooses for a scene, once that runs.

use super::{engine, options, run, state};
use crate::catalog::presets;
use crate::machine::Renderer;
use crate::scene::objects::Address;
use glam::{Vec2, Vec3};

#[test]
fn each_flow_field_that_is_chosen_fills_the_view() {
    let mut engine = engine("lorenz", &["particles=200"], &options("cpu", Renderer::Points));
    for field in ["rossler", "thomas", "halvorsen", "lorenz", "code"] {
        let mut scene = engine.scene().clone();
        let (layer, choice) = (Address::layer(0), format!("model.field = '{field}'"));
        scene.assign(&layer, &choice.parse().unwrap());
        presets::follow_choice(&mut scene, &layer, "field", field);
        if field == "code" {
            engine.switch(&options("0", Renderer::Points)).unwrap();
        }
        let to_view = scene.camera.clip_from_world(1.0);
        engine.edit(scene).unwrap();
        run(&mut engine, 1500);
        let positions = state(&mut engine).position;
        let seen = positions.iter().map(|&it| to_view.project_point3(Vec3::from(it)).truncate());
        let (low, high) =
            seen.fold((Vec2::MAX, Vec2::MIN), |(low, high), it| (low.min(it), high.max(it)));
        assert!(low.min_element() > -1.0 && high.max_element() < 1.0, "{field}: {low} to {high}");
        assert!((high - low).max_element() > 0.8, "{field} is small: {low} to {high}");
    }
}
