//! Keyframes: on the timeline, and beside the keys that they animate.

use super::*;

/// The editor, on a scene that has a timeline once it has tracks.
fn editing(overrides: &[&str]) -> Ui {
    let mut ui = open("new", Panel::Scene);
    ui.set_size(vec2(1600.0, 1400.0));
    ui.state_mut().scene = builtin::scene("new", overrides).unwrap();
    ui.run();
    ui
}

fn go_to(ui: &mut Ui, time: f64) {
    ui.state_mut().timeline = Some(Timeline { span: [0.0, 4.0], time, ..Timeline::default() });
    ui.run();
}

fn undo(ui: &mut Ui) {
    ui.key_press_modifiers(Modifiers::COMMAND, Key::Z);
    ui.run_steps(3);
}

/// A time on the camera's lane, which shows 10 seconds.
fn on_lane(ui: &Ui, time: f32) -> Pos2 {
    let lane = ui.get_by_label("Keyframes of Camera").rect().shrink(4.8);
    lane.lerp_inside(vec2(time / 10.0, 0.5))
}

#[test]
fn the_cameras_keyframes_are_added_moved_and_deleted_and_each_is_one_step_to_undo() {
    let mut ui = editing(&["camera.yaw=10", "speed=1", "dt=0.1"]);
    let times = |ui: &Ui| ui.state().scene.tracks.first().map(|it| it.times.clone());
    ui.key_press(Key::K);
    assert_eq!(commands(&mut ui)[0], Command::Seek(0.0));
    go_to(&mut ui, 4.0);
    ui.state_mut().scene.camera.yaw = 350.0;
    click(&mut ui, "Keyframe for the camera");
    assert_eq!(ui.state().scene.camera_at(2.0).yaw, 0.0, "it turns the short way");

    let [first, last, between] = [0.0, 6.0, 2.0].map(|time| on_lane(&ui, time));
    button(&mut ui, PointerButton::Primary, first, true);
    for place in [between, on_lane(&ui, 4.0), last] {
        ui.hover_at(place);
        ui.step();
    }
    button(&mut ui, PointerButton::Primary, last, false);
    assert_eq!(times(&ui), Some(vec![4.0, 6.0]));
    assert_eq!(ui.state().scene.camera_at(6.0).yaw, 10.0);

    choose(&mut ui, "Easing", "linear");
    assert_eq!(ui.state().scene.camera_at(4.5).yaw, -5.0);
    ui.key_press(Key::Delete);
    ui.run_steps(20);
    assert_eq!(times(&ui), Some(vec![4.0]));
    for is_down in [true, false, true, false] {
        button(&mut ui, PointerButton::Primary, between, is_down);
    }
    assert_eq!(times(&ui), Some(vec![2.0, 4.0]));

    for earlier in [&[4.0][..], &[4.0, 6.0], &[4.0, 6.0], &[0.0, 4.0], &[0.0]] {
        undo(&mut ui);
        assert_eq!(times(&ui).unwrap(), earlier);
    }
    undo(&mut ui);
    assert_eq!(times(&ui), None);
}

#[test]
fn editing_an_animated_value_makes_a_keyframe_at_the_playhead() {
    let mut ui = editing(&["look.ground=1"]);
    click(&mut ui, "Keyframe for ground grid");
    go_to(&mut ui, 4.0);
    type_in(&mut ui, Role::SpinButton, "Ground grid", "3");
    let scene = ui.state().scene.clone();
    assert_eq!((scene.look.ground, scene.at(2.0).look.ground), (1.0, 2.0));
    assert_eq!(scene.tracks[0].key, "look.ground");

    go_to(&mut ui, 2.0);
    let field = ui.get_by_role_and_label(Role::SpinButton, "Ground grid");
    assert_eq!(field.value().as_deref(), Some("2"));
    assert_eq!(ui.state().scene, scene, "showing a value edits nothing");

    click(&mut ui, "Emitter 1");
    click(&mut ui, "Keyframe for position");
    assert!(ui.state().scene.tracks[1].key.ends_with("model.emitters.0.position"));
    ui.get_by_label("Keyframes of Emitter 1: position");
}
