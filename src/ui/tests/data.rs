//! The Data panel.

use super::*;
use crate::particles::{Attribute, Particles, Values};
use crate::styles::channels::Overview;

fn survey() -> Ui {
    let column = |name: &str, values| Attribute { name: name.into(), values };
    let particles = Particles {
        position: vec![[-50.0, 0.0, 0.0], [50.0, 1.0, 1.0]],
        attributes: vec![
            column("kind", Values::Text(vec!["roof".into(), "tree".into()])),
            column("heat", Values::F32(vec![0.5, 20.0])),
        ],
        ..Particles::default()
    };
    let mut ui = open("fountain", Panel::Data);
    let overview = Overview::of(&particles).into();
    ui.state_mut().data = vec![LayerData { overview, origin: [512_000.0, 0.0, 0.0] }];
    ui.run();
    ui
}

fn look(ui: &mut Ui) -> crate::scene::Look {
    ui.run();
    ui.state().scene.layers[0].look.clone()
}

#[test]
fn a_listed_column_colours_and_its_categories_can_be_hidden() {
    let mut ui = survey();
    ui.get_by_label("0.5 to 20");
    ui.get_by_label("heat").click();
    assert!(look(&mut ui).color_by.is("heat"));
    ui.state_mut().scene.layers[0].look.hiding.by = "kind".into();
    ui.run();
    ui.get_by_label("tree").click();
    assert_eq!(look(&mut ui).hiding.hide_values, ["tree"]);
    ui.get_by_label("Show all").click();
    assert!(!look(&mut ui).hides());
}

#[test]
fn a_handle_clips_in_the_files_coordinates_and_leaves_the_other_end_open() {
    let mut ui = survey();
    let rail = ui.get_by_role_and_label(Role::Slider, "clip x").rect().shrink(5.5);
    let drag = |ui: &mut Ui, from: Pos2, to: Pos2| {
        ui.drag_at(from);
        ui.run();
        ui.hover_at(to);
        ui.run();
        ui.drop_at(to);
        look(ui).hiding.clip
    };
    let middle = rail.center();
    assert_eq!(
        drag(&mut ui, rail.left_center(), middle),
        [Some([512_000.0, f64::INFINITY]), None, None]
    );
    assert_eq!(drag(&mut ui, middle, rail.left_center() - vec2(9.0, 0.0)), [None; 3]);
}
