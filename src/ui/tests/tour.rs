//! The panels of "How it works".

use super::*;
use crate::particles::Vertex;
use crate::ui::tour::{Reading, RouteState, Stop, TourCommand, TourState};
use std::time::Duration;

/// A frame on `host-copy` that has reached the release.
fn show_tour(ui: &mut Ui, shown: Stop) {
    let route = |name: &str| RouteState { name: name.into(), ..RouteState::default() };
    let mut tour = TourState {
        routes: vec![route("gl-sharing"), route("host-copy")],
        route: Some(1),
        camera: Some(ui.state().scene.camera),
        shown,
        ..TourState::default()
    };
    let [low, high] = [0.25, 0.5].map(|z| Vertex { position: [0.0, 0.0, z], ..Vertex::default() });
    for (before, after, micros, bytes) in
        [(low, low, 10, None), (low, high, 250, None), (high, high, 3000, Some(640_000))]
    {
        tour.add(Reading { before, after, time: Duration::from_micros(micros) }, bytes);
    }
    ui.state_mut().tour = Some(tour);
    ui.run_steps(3);
}

fn assert_shows(ui: &Ui, phrases: &[&str]) {
    for phrase in phrases {
        assert!(ui.query_all_by_label_contains(phrase).next().is_some(), "no {phrase:?}");
    }
}

#[test]
fn each_stop_shows_its_owner_source_time_and_values() {
    let mut ui = open("fountain", Panel::Plots);
    click(&mut ui, "How it works");
    assert_eq!(commands(&mut ui), [Command::ToggleTour]);
    show_tour(&mut ui, Stop::Kernel);
    assert_shows(&ui, &["OpenCL owns", "void step_velocity(", "Took 0.25 ms", "0.2500", "0.5000"]);
    show_tour(&mut ui, Stop::Release);
    assert_shows(&ui, &["OpenGL owns", "guard.release()", "Took 3 ms", "640,000 bytes via"]);

    ["Draw", "gl-sharing", "Play"].into_iter().for_each(|name| click(&mut ui, name));
    ui.key_press(Key::N);
    let asked = [
        TourCommand::Show(Stop::Draw),
        TourCommand::Route(0),
        TourCommand::TogglePlay,
        TourCommand::Next,
    ];
    assert_eq!(commands(&mut ui), asked.map(Command::Tour));
}

#[test]
fn the_kernel_is_edited_blamed_and_put_back() {
    let mut ui = open("fountain", Panel::Plots);
    show_tour(&mut ui, Stop::Kernel);
    click(&mut ui, "Wind");
    let [Command::Tour(TourCommand::Kernel(Some(source)))] = &commands(&mut ui)[..] else {
        panic!("no kernel was sent")
    };
    assert!(
        source.starts_with("kernel void points_step(") && source.contains("0.01f;\n    publish(")
    );

    let error = "line 3: `points_step` does not build: expected ';'";
    ui.state_mut().tour.as_mut().unwrap().kernel_error = Some(error.into());
    ui.run_steps(3);
    assert_shows(&ui, &["Line 3: expected ';'", "carries on with the original kernel"]);
    click(&mut ui, "Back to the original");
    assert_eq!(commands(&mut ui), [Command::Tour(TourCommand::Kernel(None))]);
    assert_shows(&ui, &["The fountain runs the original kernel"]);
}

#[test]
fn no_key_in_the_tour_reaches_the_scene_and_quitting_asks_about_its_edits() {
    let mut ui = open("fountain", Panel::Scene);
    ui.state_mut().is_edited = true;
    show_tour(&mut ui, Stop::Acquire);
    [Key::Num2, Key::R, Key::Delete, Key::G].into_iter().for_each(|key| ui.key_press(key));
    ui.key_press(Key::Escape);
    assert_eq!(commands(&mut ui), [Command::ToggleTour]);

    ui.key_press_modifiers(Modifiers::COMMAND, Key::Q);
    let asked = commands(&mut ui);
    assert!(asked.contains(&Command::ToggleTour) && !asked.contains(&Command::Quit), "{asked:?}");
    assert!(ui.state().overlay.is_asking());
}
