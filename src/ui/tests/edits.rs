//! Nothing that the user has typed or edited goes without a question.

use super::*;

fn is_asking(ui: &Ui) -> bool {
    ui.query_by_label("Save your edits?").is_some()
}

#[test]
fn quitting_or_opening_over_edits_asks_first() {
    let mut ui = open("fountain", Panel::None);
    ui.state_mut().is_edited = true;
    for (key, command) in
        [(Key::Escape, Command::Quit), (Key::Num2, Command::Open("fireworks".into()))]
    {
        for (answer, expected) in [("Cancel", vec![]), ("Discard", vec![command])] {
            ui.key_press(key);
            ui.key_press(Key::R);
            assert!(commands(&mut ui).is_empty() && is_asking(&ui));
            click(&mut ui, answer);
            assert_eq!((commands(&mut ui), is_asking(&ui)), (expected, false));
        }
    }
}

#[test]
fn after_choosing_to_save_it_quits_only_once_the_scene_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let quits = |name: Option<&str>, error: Option<&str>| {
        let mut ui = open("fountain", Panel::None);
        ui.state_mut().is_edited = true;
        ui.key_press(Key::Escape);
        ui.run_steps(4);
        click(&mut ui, "Save…");
        match name.map(|name| folder.path().join(name)) {
            Some(path) => type_in(&mut ui, Role::TextInput, "File name", &path.to_string_lossy()),
            None => click(&mut ui, "Cancel"),
        }
        error.into_iter().for_each(|error| ui.state_mut().overlay.notices.show_error(error));
        assert!(!commands(&mut ui).contains(&Command::Quit));
        ui.state_mut().is_edited = false;
        commands(&mut ui) == [Command::Quit]
    };
    assert!(quits(Some("a.toml"), None) && quits(Some("a.spark"), None));
    assert!(
        !quits(Some("a.toml"), Some("full")) && !quits(Some("a.png"), None) && !quits(None, None)
    );
}

#[test]
fn changing_the_model_or_the_field_and_back_keeps_the_edits() {
    let mut ui = open("lorenz", Panel::Scene);
    click(&mut ui, "Layer 1");
    type_in(&mut ui, Role::SpinButton, "Parameters y", "14");
    let edited = ui.state().scene.clone();
    for (list, other, own) in
        [("Kind", "flock", "flow"), ("Field", "thomas", "lorenz"), ("Field", "code", "lorenz")]
    {
        for entry in [other, own] {
            ui.get_by_role_and_label(Role::ComboBox, list).click();
            ui.run_steps(3);
            ui.get_by_role_and_label(Role::Button, entry).click();
            ui.run_steps(3);
            let scene = &ui.state().scene;
            assert_eq!([*scene == edited, scene.camera == edited.camera], [entry == own; 2]);
        }
    }
}

#[test]
fn code_that_is_typed_but_not_built_is_an_edit_too() {
    let mut ui = open("lorenz", Panel::Scene);
    let set = ["model.field=code", "model.code='return p;'"];
    ui.state_mut().scene = builtin::scene("lorenz", &set).unwrap();
    ui.run_steps(3);
    click(&mut ui, "Layer 1");
    type_in(&mut ui, Role::MultilineTextInput, "Code", "return -p;");
    ui.key_press_modifiers(Modifiers::COMMAND, Key::Q);
    assert!(!commands(&mut ui).contains(&Command::Quit) && is_asking(&ui));
    assert!(ui.state().scene.to_toml().contains("return -p;"));
}

#[test]
fn a_name_typed_in_the_same_frame_as_the_shortcut_goes_to_the_dialog() {
    let mut ui = open("fountain", Panel::None);
    let key = |key, modifiers| Event::Key {
        key,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers,
    };
    let mut events = vec![key(Key::S, Modifiers::COMMAND)];
    for (letter, text) in [(Key::R, "r"), (Key::Num2, "2")] {
        events.extend([key(letter, Modifiers::NONE), Event::Text(text.into())]);
    }
    events.extend([key(Key::Enter, Modifiers::NONE), key(Key::N, Modifiers::NONE)]);
    ui.input_mut().events.extend(events);
    ui.run_steps(6);
    let given = commands(&mut ui);
    assert!(
        matches!(&given[..], [Command::Save(path), Command::Step] if path.ends_with("r2.toml")),
        "{given:?}"
    );
}

#[test]
fn recording_over_numbered_frames_asks_first() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("f0007.png"), "").unwrap();
    let mut ui = open("fountain", Panel::None);
    for (name, asks) in [("f%02d.png", false), ("f%04d.png", true)] {
        let path = folder.path().join(name);
        click(&mut ui, "Save or export");
        type_in(&mut ui, Role::TextInput, "File name", &path.to_string_lossy());
        if asks {
            assert_eq!(commands(&mut ui), []);
            ui.get_by_label_contains("f0007.png exists already");
            click(&mut ui, "Replace");
        }
        assert_eq!(commands(&mut ui), [Command::Save(path)]);
    }
}
