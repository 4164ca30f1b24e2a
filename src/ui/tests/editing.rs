//! The editor: its list, its handles, its panels and its history.

use super::*;
use crate::scene::objects::Address;
use crate::scene::palette;
use crate::scene::placement::Placement;
use crate::scene::role::Role as KeyRole;
use editor::Effect;
use glam::Vec3;

/// The new scene with more keys.
fn editing(overrides: &[&str]) -> Ui {
    let mut ui = open("new", Panel::Scene);
    ui.set_size(vec2(1600.0, 1000.0));
    ui.state_mut().scene = builtin::scene("new", overrides).unwrap();
    ui.run();
    ui
}

fn press(ui: &mut Ui, key: Key) {
    ui.key_press_modifiers(Modifiers::COMMAND, key);
    ui.run_steps(3);
}

fn add(ui: &mut Ui, list: &str, kind: &str) {
    click(ui, "Add");
    ui.get_by(|node| node.label().is_some_and(|it| it.trim_end_matches(['⏵', ' ']) == list))
        .click();
    ui.run_steps(4);
    // A kind of layer may have the name of a list in the first menu.
    ui.query_all_by_role_and_label(Role::Button, kind)
        .max_by_key(|it| it.rect().left() as i32)
        .unwrap()
        .click();
    ui.run_steps(6);
}

/// Where the window shows a point, by the matrix that the picture is drawn with.
fn seen(ui: &Ui, point: Vec3) -> Pos2 {
    let picture = layout::picture(&ui.ctx);
    let clip = ui.state().scene.camera.clip_from_world(1.0).project_point3(point);
    picture.center() + vec2(clip.x, -clip.y) * 0.5 * picture.height()
}

/// Drags in several steps, and checks that the camera stays.
fn pull(ui: &mut Ui, from: Pos2, to: Pos2) {
    button(ui, PointerButton::Primary, from, true);
    for share in [0.3, 0.7] {
        ui.hover_at(from.lerp(to, share));
        ui.step();
    }
    button(ui, PointerButton::Primary, to, false);
    let given = commands(ui);
    assert!(given.iter().all(|it| matches!(it, Command::Edit(_))), "the drag missed: {given:?}");
}

fn grip(ui: &Ui, is_wanted: impl Fn(Effect) -> bool) -> Pos2 {
    ui.state().overlay.editor.grip(is_wanted).expect("there is no such handle")
}

fn placement(ui: &mut Ui, address: &Address) -> Placement {
    ui.state_mut().scene.with_object(address, Placement::of).unwrap()
}

#[test]
fn a_solid_is_picked_moved_sized_and_turned_in_both_projections_and_each_drag_is_one_step() {
    for projection in ["perspective", "orthographic"] {
        let solid = "solids=[{position=[1, 0, 1], size=[1, 1, 1]}]";
        let mut ui = editing(&[solid, &format!("camera.projection={projection}")]);
        let mut scenes = vec![ui.state().scene.clone()];
        let inside = seen(&ui, Vec3::new(1.2, 0.0, 1.2));
        assert_eq!(drag(&mut ui, PointerButton::Primary, inside, inside), []);

        let (centre, end) = (Vec3::new(1.0, 0.0, 1.0), Vec3::new(0.6, 0.0, 1.0));
        let from = grip(&ui, |it| it == Effect::Move { axis: 0 });
        let along = (0..2000).map(|it| Vec3::X * it as f32 / 2000.0);
        let held = along.min_by_key(|it| (100.0 * seen(&ui, centre + *it).distance(from)) as u32);
        let to = seen(&ui, end + held.unwrap());
        pull(&mut ui, from, to);
        let moved = ui.state().scene.solids[0].position;
        assert!(moved.abs_diff_eq(end, 0.003) && moved.y == 0.0, "{moved}");
        scenes.push(ui.state().scene.clone());

        let (from, to) = (seen(&ui, moved.with_z(0.5)), seen(&ui, moved.with_z(0.2)));
        pull(&mut ui, from, to);
        let solid = &ui.state().scene.solids[0];
        assert!(solid.size.abs_diff_eq(Vec3::new(1.0, 1.0, 1.3), 0.003), "{}", solid.size);
        assert!((solid.position.z - 0.85).abs() < 0.003, "the top has moved");
        scenes.push(ui.state().scene.clone());

        // The camera looks along +y, and a turn about y is clockwise from there.
        let (pivot, from) =
            (seen(&ui, solid.position), grip(&ui, |it| it == Effect::Turn { axis: 1 }));
        pull(
            &mut ui,
            from,
            pivot + egui::emath::Rot2::from_angle(30f32.to_radians()) * (from - pivot),
        );
        assert_eq!(ui.state().scene.solids[0].rotation, Vec3::new(0.0, 30.0, 0.0));
        scenes.push(ui.state().scene.clone());

        for (key, expected) in [(Key::Z, [2, 1, 0, 0]), (Key::Y, [1, 2, 3, 3])] {
            for step in expected {
                press(&mut ui, key);
                assert_eq!(ui.state().scene, scenes[step], "{projection}");
            }
        }
    }
}

#[test]
fn a_click_on_nothing_goes_to_the_particles_and_escape_gives_up_a_drag() {
    let mut ui = editing(&[]);
    let (start, emitter) = (ui.state().scene.clone(), seen(&ui, Vec3::ZERO));
    let given = drag(&mut ui, PointerButton::Primary, pos2(400.0, 300.0), pos2(400.0, 300.0));
    assert!(matches!(given[..], [Command::Pick { .. }]), "{given:?}");
    assert_eq!(drag(&mut ui, PointerButton::Primary, emitter, emitter), []);
    button(&mut ui, PointerButton::Primary, emitter, true);
    ui.hover_at(emitter + vec2(80.0, 0.0));
    ui.run_steps(2);
    assert_ne!(ui.state().scene, start);
    ui.key_press(Key::Escape);
    ui.run_steps(2);
    button(&mut ui, PointerButton::Primary, emitter + vec2(160.0, 0.0), false);
    assert!(commands(&mut ui).iter().all(|it| matches!(it, Command::Edit(_))));
    assert_eq!(ui.state().scene, start);
}

#[test]
fn a_tap_stops_at_its_tank_and_a_restart_waits_for_the_end_of_the_drag() {
    let mut ui = editing(&[]);
    let scene = "version = 2
        camera = { target = [0, 0, 0.12], distance = 0.5, yaw = -10, pitch = 15 }
        [model]
        kind = 'water'
        tank_low = [-0.12, -0.12, 0]
        tank_high = [0.12, 0.12, 0.28]
        starts_empty = true
        reserve = 0.0016
        taps = [{ position = [-0.06, 0, 0.265], direction = [1, 0, -1.2], radius = 0.011 }]";
    ui.state_mut().scene = parse(scene, &[]).unwrap();
    ui.run();
    click(&mut ui, "Tap 1");
    let (tap, from) = (Address::layer(0).child("taps", 0), grip(&ui, |it| it == Effect::Slide));
    let before = placement(&mut ui, &tap);
    pull(&mut ui, from, from + vec2(-300.0, 0.0));
    let x = placement(&mut ui, &tap).position.unwrap().x;
    assert!((-0.12..-0.08).contains(&x), "{x}");
    let from = grip(&ui, |it| it == Effect::Stretch(KeyRole::Radius));
    let centre = grip(&ui, |it| it == Effect::Slide);
    pull(&mut ui, from, centre.lerp(from, 2.0));
    let growth = placement(&mut ui, &tap).radius.unwrap() / before.radius.unwrap();
    assert!((growth - 2.0).abs() < 0.1, "{growth}");

    click(&mut ui, "Layer 1");
    let from = grip(&ui, |it| it == Effect::Wall { axis: 0, corner: "tank_high" });
    button(&mut ui, PointerButton::Primary, from, true);
    ui.hover_at(from + vec2(50.0, 0.0));
    assert_eq!(commands(&mut ui), []);
    button(&mut ui, PointerButton::Primary, from + vec2(50.0, 0.0), false);
    assert_eq!(commands(&mut ui).len(), 1);
    assert!(ui.state().scene.layers[0].model.settings().tank().unwrap()[1].x > 0.13);
}

#[test]
fn objects_are_added_copied_hidden_and_deleted_and_all_of_it_is_undone() {
    let mut ui = editing(&[]);
    let start = ui.state().scene.clone();
    add(&mut ui, "Solid", "Sphere");
    ui.get_by_role_and_label(Role::SpinButton, "Radius");
    assert!(ui.query_by_label("Size x").is_none());
    press(&mut ui, Key::D);
    let [first, second] = &ui.state().scene.solids.clone()[..] else { panic!("no copy") };
    assert!(first.radius == second.radius && first.position != second.position);
    click(&mut ui, "Hide Solid 2");
    click(&mut ui, "Solid 1");
    ui.key_press(Key::Delete);
    ui.run_steps(3);
    let scene = &ui.state().scene;
    assert!(scene.solids == [second.clone()] && scene.running().solids.is_empty());
    add(&mut ui, "Layer", "Emitter");
    assert_eq!(ui.state().scene.layer_names(), "layer-1, layer-2");
    let [first, second] =
        [0, 1].map(|it| placement(&mut ui, &Address::layer(it).child("emitters", 0)));
    assert_ne!(first.position, second.position);
    for _ in 0..5 {
        assert_ne!(ui.state().scene, start);
        click(&mut ui, "Undo");
    }
    assert_eq!(ui.state().scene, start);
}

#[test]
fn undo_leaves_the_camera_where_the_user_has_put_it() {
    let mut ui = editing(&[]);
    type_in(&mut ui, Role::TextInput, "Title", "Mine");
    ui.state_mut().scene.camera.yaw = 100.0;
    press(&mut ui, Key::Z);
    assert_eq!((&*ui.state().scene.title, ui.state().scene.camera.yaw), ("New scene", 100.0));
}

#[test]
fn a_mesh_waits_for_its_file_and_is_then_sized_for_the_scene() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().canonicalize().unwrap().join("cup.stl");
    std::fs::write(&file, "").unwrap();
    let mut ui = editing(&[]);
    let start = ui.state().scene.clone();
    add(&mut ui, "Solid", "Mesh");
    assert_eq!(commands(&mut ui), [], "it cannot run yet");
    click(&mut ui, "Cancel");
    assert!(ui.state().scene == start && ui.query_by_label("Solid 1").is_none());
    add(&mut ui, "Solid", "Mesh");
    type_in(&mut ui, Role::TextInput, "File name", &file.to_string_lossy());
    assert!(!commands(&mut ui).iter().any(|it| matches!(it, Command::Open(_))));
    assert_eq!(ui.state().scene.solids[0].file, file.to_string_lossy());

    // In millimetres.
    let bounds = (file.to_string_lossy().into(), [Vec3::splat(-50.0), Vec3::splat(50.0)]);
    ui.state_mut().overlay.editor.set_content_bounds([bounds]);
    ui.run_steps(3);
    assert_eq!(ui.state().scene.solids[0].scale, 0.012);
    press(&mut ui, Key::Z);
    assert_eq!(ui.state().scene, start);
}

#[test]
fn code_is_applied_with_control_and_enter_and_its_error_is_shown_at_its_line() {
    let mut ui = editing(&[]);
    add(&mut ui, "Force", "Code");
    type_in(&mut ui, Role::MultilineTextInput, "Code", "float k = 2;\nreturn k * q;");
    assert!(!ui.state().scene.forces[0].code.text.contains("k * q"));
    press(&mut ui, Key::Enter);
    assert_eq!(ui.state().scene.forces[0].code.text, "float k = 2;\nreturn k * q;\n");
    let error = "line 2: `forces.0.code` does not build: use of undeclared identifier 'q'";
    ui.state_mut().overlay.notices.show_error(error);
    ui.run_steps(3);
    ui.get_by_label("Line 2: use of undeclared identifier 'q'");
}

#[test]
fn a_panel_is_resized_by_its_edge_and_the_picture_stays_between_the_two() {
    let mut ui = editing(&[]);
    let edge = pos2(layout::free(&ui.ctx).right() + 2.0, 500.0);
    pull(&mut ui, edge, pos2(1000.0, 500.0));
    let (free, target) = (layout::free(&ui.ctx), ui.state().scene.camera.target);
    assert!(free.right() == 1000.0 && seen(&ui, target).distance(free.center()) < 0.6, "{free}");
}

#[test]
fn the_gallery_has_every_scene_and_a_new_one() {
    let mut ui = open("fountain", Panel::None);
    for (name, _) in builtin::ALL.iter().chain([&builtin::NEW]) {
        press(&mut ui, Key::G);
        click(&mut ui, &builtin::scene(name, &[]).unwrap().title);
        assert_eq!(commands(&mut ui), [Command::Open(name.into())]);
    }
}

#[test]
fn a_child_belongs_to_the_selected_emitter_and_follows_its_name() {
    let mut ui = editing(&[]);
    let parents = |ui: &Ui| {
        let text = ui.state().scene.to_toml();
        let named = text.lines().filter_map(|line| line.strip_prefix("parent = "));
        named.collect::<Vec<_>>().join(" ")
    };
    add(&mut ui, "Emitter", "Child: burst at death");
    click(&mut ui, "Emitter 1");
    assert!(ui.query_by_label("Radius").is_none() && ui.query_by_label("Born on").is_none());
    add(&mut ui, "Emitter", "Child: trail");
    click(&mut ui, "Emitter 1");
    type_in(&mut ui, Role::TextInput, "Name", "shells");
    assert_eq!(parents(&ui), r#""shells" "shells""#);
    click(&mut ui, "Hide shells");
    assert!(ui.state().scene.running().hides(&Address::layer(0)));
}

#[test]
fn a_gradient_and_a_curve_are_edited_with_the_mouse() {
    let mut ui = editing(&["look.opacity_over_life=[[0, 1], [1, 0]]"]);
    let look = |ui: &Ui| ui.state().scene.layers[0].look.clone();
    click(&mut ui, "Layer 1");
    assert!(ui.query_by_label("Sprite size").is_none() && ui.query_by_label("Foam").is_none());
    let named = palette::stops(look(&ui).palette);
    click(&mut ui, "Add a stop to Palette");
    let mut stops = palette::stops(look(&ui).palette);
    stops.remove(3);
    assert_eq!(stops, named);
    click(&mut ui, "Palette stop 4");
    click(&mut ui, "Remove this stop");
    assert_eq!(look(&ui).palette, 0, "it is the named palette again");

    let plot = ui.get_by_role_and_label(Role::Canvas, "Opacity curve").rect();
    pull(&mut ui, plot.center(), plot.center_top() - vec2(0.0, 30.0));
    assert_eq!(
        look(&ui).over_life.opacity,
        [[0.0, 1.0], [0.5, 1.0], [1.0, 0.0]].map(glam::Vec2::from)
    );
    press(&mut ui, Key::Z);
    assert_eq!(look(&ui).over_life.opacity.len(), 2);
}

#[test]
fn a_colour_is_picked_or_typed() {
    let mut ui = editing(&["solids=[{color=[1, 0, 0]}]"]);
    click(&mut ui, "Solid 1");
    ui.get_by_role_and_label(Role::ColorWell, "Colour").click();
    ui.run_steps(4);
    let bar = ui.get_by_label("Hue").rect();
    pull(&mut ui, bar.left_center() + vec2(5.0, 0.0), bar.center());
    assert_eq!(ui.state().scene.solids[0].color, Vec3::new(0.0, 1.0, 1.0));
    for typed in ["#0000ff", "no colour"] {
        type_in(&mut ui, Role::TextInput, "Hex code", typed);
        assert_eq!(ui.state().scene.solids[0].color, Vec3::Z);
    }
}

#[test]
fn a_digit_typed_in_the_same_frame_as_the_click_goes_to_the_field() {
    let mut ui = editing(&[]);
    let pos = ui.get_by_role_and_label(Role::SpinButton, "Distance").rect().center();
    ui.hover_at(pos);
    ui.run_steps(2);
    let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
    let key = |key| Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };
    let events = &mut ui.input_mut().events;
    events.extend([true, false].map(|pressed| Event::PointerButton {
        pos,
        button,
        pressed,
        modifiers,
    }));
    events.extend([key(Key::Num7), Event::Text("7".into()), key(Key::Enter)]);
    let given = commands(&mut ui);
    assert!(given.iter().all(|it| matches!(it, Command::Edit(_))), "{given:?}");
    assert_eq!(ui.state().scene.camera.distance, 7.0);
}
