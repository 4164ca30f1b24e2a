use super::keys::BINDINGS;
use super::state::{Device, Drift, Machine, Picker, Plots};
use super::*;
use crate::scene::{Model, builtin};
use egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, PointerButton, Pos2, Role};
use egui::{TouchPhase, pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use glam::Vec2;

/// Stands in for the application: it runs every edit that is valid, and keeps the commands.
struct World {
    overlay: Overlay,
    scene: Scene,
    machine: Machine,
    plots: Plots,
    energy: Option<Drift>,
    commands: Vec<Command>,
}

type Ui = Harness<'static, World>;

const PICTURE: Pos2 = pos2(700.0, 400.0);

fn machine() -> Machine {
    let device = |name: &str, drives_display| Device {
        name: name.into(),
        platform: "P".into(),
        drives_display,
    };
    let picker = |names: [&str; 3], in_use: &str| Picker {
        names: names.map(Into::into).into(),
        asked: 0,
        in_use: in_use.into(),
    };
    Machine {
        devices: vec![device("Slow CPU", false), device("Fast GPU", true)],
        device: 1,
        automatic: true,
        routes: picker(["auto", "gl-sharing", "host-copy"], "host-copy"),
        renderers: picker(["auto", "points", "splat"], "points"),
        skipped_routes: vec![("gl-sharing".into(), "the driver lacks it".into())],
        ..Machine::default()
    }
}

fn open(scene: &str, panel: Panel) -> Ui {
    let world = World {
        overlay: Overlay::new(Preferences { panel, ..Preferences::default() }),
        scene: builtin::scene(scene, &[]).unwrap(),
        machine: machine(),
        plots: Plots::default(),
        energy: None,
        commands: Vec::new(),
    };
    let show = |ui: &mut egui::Ui, world: &mut World| {
        let state = State {
            scene: &world.scene,
            name: "fountain",
            machine: &world.machine,
            plots: &world.plots,
            energy: world.energy.as_ref(),
            steps: 0,
            time: 0.0,
            pace: 1.0,
            paused: false,
            fullscreen: false,
            recording: None,
            busy: None,
        };
        for command in world.overlay.show(ui, &state) {
            if let Command::Edit(scene) = &command {
                match scene.check() {
                    Ok(()) => (world.scene, ()) = (*scene.clone(), world.overlay.settle()),
                    Err(error) => world.overlay.notices.complain(error.to_string()),
                }
            }
            world.commands.push(command);
        }
    };
    let builder =
        Harness::builder().with_size([1000.0, 1600.0]).with_step_dt(0.05).with_max_steps(40);
    let mut ui = builder.with_context_setup(install).build_ui_state(show, world);
    ui.run();
    ui
}

fn commands(ui: &mut Ui) -> Vec<Command> {
    ui.run_steps(4);
    std::mem::take(&mut ui.state_mut().commands)
}

fn click(ui: &mut Ui, label: &str) {
    ui.get_by_label(label).click();
    ui.run_steps(6);
}

fn choose(ui: &mut Ui, list: &str, entry: &str) {
    ui.get_by_role_and_label(Role::ComboBox, list).click();
    ui.run_steps(3);
    ui.get_by_label_contains(entry).click();
    ui.run_steps(3);
}

fn type_in(ui: &mut Ui, role: Role, label: &str, text: &str) {
    ui.get_by_role_and_label(role, label).focus();
    ui.run_steps(2);
    ui.key_press_modifiers(Modifiers::COMMAND, Key::A);
    ui.event(Event::Text(text.into()));
    ui.run_steps(2);
    ui.key_press(Key::Enter);
    ui.run_steps(3);
}

fn button(ui: &mut Ui, button: PointerButton, pos: Pos2, pressed: bool) {
    ui.event(Event::PointerMoved(pos));
    ui.step();
    ui.event(Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
    ui.step();
}

fn drag(ui: &mut Ui, with: PointerButton, from: Pos2, to: Pos2) -> Vec<Command> {
    button(ui, with, from, true);
    button(ui, with, to, false);
    commands(ui)
}

#[test]
fn buttons_and_keys_give_the_same_commands() {
    let mut ui = open("fountain", Panel::None);
    for (label, key, command) in [
        ("Pause or play", Key::Space, Command::TogglePause),
        ("Single step", Key::N, Command::Step),
        ("Reset", Key::R, Command::Reset),
        ("Screenshot", Key::S, Command::Screenshot),
        ("Record", Key::V, Command::ToggleRecording),
        ("Fullscreen", Key::F11, Command::ToggleFullscreen),
    ] {
        click(&mut ui, label);
        ui.key_press(key);
        assert_eq!(commands(&mut ui), [command.clone(), command]);
    }
    choose(&mut ui, "Scenes", "Fireworks");
    ui.key_press(Key::Num2);
    assert_eq!(commands(&mut ui), vec![Command::Open("fireworks".into()); 2]);
}

#[test]
fn the_help_and_the_manual_list_every_key() {
    let mut ui = open("fountain", Panel::None);
    ui.key_press(Key::H);
    ui.key_press(Key::F1);
    ui.run_steps(4);
    assert!(ui.query_by_label("Plots").is_none(), "H did not hide the card");
    for binding in BINDINGS {
        let keys = binding.label(&ui.ctx).replace("Cmd", "Ctrl");
        assert!(ui.query_all_by_label(binding.name).next().is_some(), "{}", binding.name);
        assert!(include_str!("../../docs/window.md").contains(&format!("`{keys}`")), "{keys}");
    }
    ui.key_press(Key::Escape);
    ui.run_steps(3);
    assert!(ui.query_by_label("Quit").is_none());
}

#[test]
fn dragging_the_picture_moves_the_camera_and_dragging_the_card_does_not() {
    let mut ui = open("fountain", Panel::Plots);
    let moved = drag(&mut ui, PointerButton::Primary, PICTURE, PICTURE + vec2(100.0, 0.0));
    assert!(
        matches!(moved[..], [Command::Camera(Move::Orbit(by))] if by.x.round() == -30.0),
        "{moved:?}"
    );
    let moved = drag(&mut ui, PointerButton::Secondary, PICTURE, PICTURE + vec2(0.0, 200.0));
    assert!(matches!(moved[..], [Command::Camera(Move::Zoom(by))] if by > 1.5), "{moved:?}");
    let moved = drag(&mut ui, PointerButton::Middle, PICTURE, PICTURE + vec2(0.0, 200.0));
    assert_eq!(moved, [Command::Camera(Move::Pan(Vec2::new(0.0, -0.25)))]);
    let on_card = ui.get_by_label("kernel").rect().center();
    assert_eq!(drag(&mut ui, PointerButton::Primary, on_card, PICTURE), []);
}

#[test]
fn a_wheel_a_trackpad_and_a_pinch_all_zoom_in() {
    let scroll = |unit, by, source| Event::MouseWheel {
        unit,
        delta: vec2(0.0, by),
        phase: TouchPhase::Move,
        source,
        modifiers: Modifiers::NONE,
    };
    let mut ui = open("fountain", Panel::None);
    ui.hover_at(PICTURE);
    for event in [
        scroll(MouseWheelUnit::Line, 1.0, MouseWheelSource::Wheel),
        scroll(MouseWheelUnit::Point, 40.0, MouseWheelSource::Trackpad),
        Event::Zoom(1.12),
    ] {
        ui.event(event.clone());
        ui.run();
        let factors = commands(&mut ui).into_iter().map(|command| match command {
            Command::Camera(Move::Zoom(factor)) => factor,
            other => panic!("{other:?}"),
        });
        let zoom: f32 = factors.product();
        assert!((0.88..0.9).contains(&zoom), "{event:?} zoomed by {zoom}");
    }
}

#[test]
fn a_tool_acts_under_the_cursor_while_the_button_is_down() {
    let mut ui = open("fountain", Panel::None);
    click(&mut ui, "Repel");
    button(&mut ui, PointerButton::Primary, PICTURE, true);
    let held = commands(&mut ui);
    let under_cursor = |command: &Command| matches!(command, Command::Hand(Hand { tool: Tool::Repel, at, .. }) if *at == Vec2::new(0.25, 0.5));
    assert!(held.len() >= 4 && held.iter().all(under_cursor), "{held:?}");
    button(&mut ui, PointerButton::Primary, PICTURE, false);
    commands(&mut ui);
    assert_eq!(commands(&mut ui), []);
}

#[test]
fn the_count_is_typed_as_on_the_command_line_and_slid_without_a_change_on_the_way() {
    let mut ui = open("fountain", Panel::None);
    type_in(&mut ui, Role::SpinButton, "particles", "1.5M");
    assert!(commands(&mut ui) == [Command::Count(1_500_000)]);
    for refused in ["0", "1e15", "many"] {
        type_in(&mut ui, Role::SpinButton, "particles", refused);
        assert_eq!(commands(&mut ui), []);
    }
    let middle = ui.get_by_role_and_label(Role::Slider, "particles").rect().center();
    button(&mut ui, PointerButton::Primary, middle, true);
    assert_eq!(commands(&mut ui), []);
    button(&mut ui, PointerButton::Primary, middle, false);
    assert_eq!(commands(&mut ui), [Command::Count(1_000_000)]);
}

#[test]
fn the_device_panel_explains_and_switches() {
    let mut ui = open("fountain", Panel::Plots);
    click(&mut ui, "Device");
    ui.get_by_label("Fast GPU\nP · drives the display");
    ui.get_by_label("Not gl-sharing: the driver lacks it");
    click(&mut ui, "Slow CPU\nP");
    choose(&mut ui, "renderer", "splat");
    click(&mut ui, "Choose automatically");
    let expected = [Command::Device(Some(0)), Command::Renderer(2), Command::Device(Some(1))];
    assert_eq!(commands(&mut ui), expected);
    choose(&mut ui, "render scale", "75%");
    assert_eq!(ui.state().overlay.preferences.render_scale, 75);
}

#[test]
fn the_plots_give_figures_and_the_energy_drift() {
    let mut ui = open("fountain", Panel::Plots);
    assert!(ui.query_by_label("energy drift").is_none());
    let world = ui.state_mut();
    (world.plots.parts[1].median, world.plots.parts[1].p99, world.plots.frame.median) =
        (0.257, 12.34, 8.0);
    world.energy = Some(Drift { samples: vec![[0.0, 0.0], [1.0, -2.5e-5]], on_request: true });
    ui.run();
    for label in ["0.26", "12.3", "125 fps", "-0.0025%"] {
        ui.get_by_label(label);
    }
    click(&mut ui, "Measure");
    assert_eq!(commands(&mut ui), [Command::MeasureEnergy]);
}

#[test]
fn showing_any_scene_in_the_editor_changes_nothing_and_fits_the_card() {
    let mut ui = open("fountain", Panel::Scene);
    click(&mut ui, "Fold look");
    click(&mut ui, "Fold camera");
    let sets = [
        "particles=3999999999",
        "model.gravity=[-1.234e-17, -0.000123, -999999]",
        "look.fade=1.23e-4",
    ];
    let awkward = builtin::scene("fountain", &sets).unwrap();
    let models = (0..Model::KINDS.len())
        .map(|kind| Scene { model: Model::of_kind(kind), ..Scene::default() });
    for scene in builtin::ALL
        .iter()
        .map(|(name, _)| builtin::scene(name, &[]).unwrap())
        .chain(models)
        .chain([awkward])
    {
        ui.state_mut().scene = scene;
        assert_eq!(commands(&mut ui), []);
        let card = ui.ctx.memory(|memory| memory.area_rect(egui::Id::unique("card"))).unwrap();
        assert!(card.right() <= card::ROOM + 0.5, "{card} for {:?}", ui.state().scene.title);
    }
}

#[test]
fn typing_edits_a_key_and_presses_no_shortcut() {
    let mut ui = open("fountain", Panel::Scene);
    for (typed, dt) in
        [("2e-3", 0.002), ("0,004", 0.004), ("NaN", 0.004), ("1,000", 0.004), ("-1", 1e-18)]
    {
        type_in(&mut ui, Role::SpinButton, "dt", typed);
        let world = ui.state();
        assert_eq!(world.overlay.draft.as_ref().unwrap_or(&world.scene).dt, dt, "{typed}");
    }
    ui.key_press(Key::Escape);
    commands(&mut ui);
    ui.get_by_role_and_label(Role::TextInput, "title").focus();
    ui.run_steps(2);
    ui.key_combination(&[Key::R, Key::Space, Key::Num2]);
    assert_eq!(commands(&mut ui), []);
    type_in(&mut ui, Role::TextInput, "title", "Mine");
    assert_eq!((ui.state().scene.title.as_str(), ui.state().scene.dt), ("Mine", 0.004));
}

#[test]
fn a_key_has_its_unit_and_a_tooltip() {
    let mut ui = open("fountain", Panel::Scene);
    ui.get_by_label("m/s²");
    ui.get_by_role_and_label(Role::Label, "gravity").hover();
    ui.run_steps(20);
    ui.get_by_label("gravity: A uniform acceleration.");
}

#[test]
fn visiting_a_field_does_not_round_its_value() {
    let mut ui = open("lorenz", Panel::Scene);
    ui.get_by_label("parameters z").focus();
    ui.run_steps(2);
    ui.key_press(Key::Enter);
    assert_eq!(commands(&mut ui), []);
}

#[test]
fn lists_grow_and_shrink_within_their_limits() {
    let mut ui = open("fountain", Panel::Scene);
    let emitters = |ui: &Ui| ui.state().scene.to_toml().matches("[[model.emitters]]").count();
    click(&mut ui, "Add emitter");
    assert_eq!(emitters(&ui), 2);
    click(&mut ui, "Remove emitter 1");
    assert_eq!(emitters(&ui), 1);
    assert!(ui.query_by_label("Remove emitter 1").is_none());
}

#[test]
fn a_refused_edit_stays_in_the_editor_until_it_is_mended() {
    let mut ui = open("lorenz", Panel::Scene);
    ui.get_by_role_and_label(Role::ComboBox, "field").click();
    ui.run_steps(3);
    ui.get_by_role_and_label(Role::Button, "code").click();
    ui.run_steps(3);
    ui.get_by_label_contains("is empty");
    assert!(ui.state().scene.to_toml().contains("field = \"lorenz\""));
    type_in(&mut ui, Role::MultilineTextInput, "code", "return -p;");
    click(&mut ui, "Build and run");
    assert!(ui.state().scene.to_toml().contains("return -p;"));
    assert!(ui.query_by_label_contains("is empty").is_none());
}

#[test]
fn the_dialog_browses_opens_and_asks_before_replacing() {
    let folder = tempfile::tempdir().unwrap();
    let inner = folder.path().canonicalize().unwrap().join("inner");
    std::fs::create_dir(&inner).unwrap();
    std::fs::write(inner.join("fountain.csv"), "").unwrap();
    let mut ui = open("fountain", Panel::None);

    click(&mut ui, "Open a file");
    type_in(&mut ui, Role::TextInput, "File name", &folder.path().to_string_lossy());
    type_in(&mut ui, Role::TextInput, "File name", "missing.ply");
    ui.get_by_label_contains("There is no");
    click(&mut ui, "inner/");
    click(&mut ui, "fountain.csv");
    assert_eq!(commands(&mut ui), [Command::Open(inner.join("fountain.csv"))]);

    ui.key_press_modifiers(Modifiers::COMMAND, Key::S);
    ui.run_steps(4);
    click(&mut ui, "CSV");
    click(&mut ui, "Save");
    assert_eq!(commands(&mut ui), []);
    click(&mut ui, "Replace");
    assert_eq!(commands(&mut ui), [Command::Save(inner.join("fountain.csv"))]);

    // Typing replaces the stem, and the keys work again as soon as the dialog has gone.
    click(&mut ui, "Save or export");
    ui.event(Event::Text("mine".into()));
    ui.key_press(Key::Enter);
    ui.key_press(Key::N);
    assert_eq!(commands(&mut ui), [Command::Save(inner.join("mine.toml")), Command::Step]);
}

#[test]
fn news_goes_by_itself_and_a_problem_stays() {
    let mut ui = open("fountain", Panel::None);
    ui.state_mut().overlay.notices.tell("Saved");
    ui.state_mut().overlay.notices.complain("line 3: wrong");
    ui.run_steps(3);
    ui.get_by_label("Saved");
    ui.run_steps(60);
    assert!(ui.query_by_label("Saved").is_none());
    click(&mut ui, "Dismiss");
    assert!(ui.query_by_label("line 3: wrong").is_none());
}
