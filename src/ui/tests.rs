mod data;
mod editing;
mod edits;
mod keyframes;
mod tour;

use super::keys::BINDINGS;
use super::state::{
    Device, Drift, GaugePlot, JobState, LayerData, MachineState, PassTime, Picker, Plots,
    Selection, Timeline,
};
use super::*;
use crate::catalog::{builtin, parse};
use crate::physics::Facts;
use egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, PointerButton, Pos2, Role};
use egui::{TouchPhase, pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use glam::Vec2;

/// Stands in for the application: it runs every edit that is valid, and keeps the commands.
struct FakeApp {
    overlay: Overlay,
    scene: Scene,
    machine: MachineState,
    plots: Plots,
    energy: Option<Drift>,
    gauges: Vec<GaugePlot>,
    facts: Facts,
    captions: Captions,
    data: Vec<LayerData>,
    selection: Option<Selection>,
    timeline: Option<Timeline>,
    passes: Vec<PassTime>,
    job: Option<JobState>,
    auto_scale: u32,
    benchmark: Option<benchmark::BenchmarkDialog>,
    is_edited: bool,
    tour: Option<super::tour::TourState>,
    commands: Vec<Command>,
}

type Ui = Harness<'static, FakeApp>;

const PICTURE: Pos2 = pos2(700.0, 400.0);

fn machine() -> MachineState {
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
    MachineState {
        devices: vec![device("Slow CPU", false), device("Fast GPU", true)],
        device: 1,
        automatic: true,
        routes: picker(["auto", "gl-sharing", "host-copy"], "host-copy"),
        renderers: picker(["auto", "points", "splat"], "points"),
        skipped_routes: vec![("gl-sharing".into(), "the driver lacks it".into())],
        ..MachineState::default()
    }
}

fn open(scene: &str, panel: Panel) -> Ui {
    let app = FakeApp {
        overlay: Overlay::new(Preferences { panel, ..Preferences::default() }),
        scene: builtin::scene(scene, &[]).unwrap(),
        machine: machine(),
        plots: Plots::default(),
        energy: None,
        gauges: Vec::new(),
        facts: Facts::default(),
        captions: Captions::default(),
        data: vec![LayerData::default()],
        selection: None,
        timeline: None,
        passes: Vec::new(),
        job: None,
        auto_scale: 100,
        benchmark: None,
        is_edited: false,
        tour: None,
        commands: Vec::new(),
    };
    let show = |ui: &mut egui::Ui, app: &mut FakeApp| {
        let state = State {
            scene: &app.scene,
            columns: &[],
            name: "fountain",
            is_edited: app.is_edited,
            machine: &app.machine,
            plots: &app.plots,
            energy: app.energy.as_ref(),
            gauges: &app.gauges,
            facts: &app.facts,
            steps: 0,
            time: 0.0,
            pace: 1.0,
            paused: false,
            fullscreen: false,
            recording: None,
            captions: &app.captions,
            data: &app.data,
            selection: app.selection.as_ref(),
            empty_view: None,
            timeline: app.timeline.clone(),
            passes: app.passes.clone(),
            job: app.job.clone(),
            auto_scale: app.auto_scale,
            benchmark: app.benchmark.clone(),
        };
        let commands = match &app.tour {
            Some(tour) => app.overlay.show_tour(ui, &state, tour),
            None => app.overlay.show(ui, &state),
        };
        for command in commands {
            if let Command::Edit(scene) = &command {
                match scene.check() {
                    Ok(()) => (app.scene, ()) = (*scene.clone(), app.overlay.discard_draft()),
                    Err(error) => app.overlay.notices.show_error(error.to_string()),
                }
            }
            app.commands.push(command);
        }
    };
    let builder =
        Harness::builder().with_size([1000.0, 1600.0]).with_step_dt(0.05).with_max_steps(40);
    let mut ui = builder.with_context_setup(install).build_ui_state(show, app);
    ui.run();
    ui
}

fn commands(ui: &mut Ui) -> Vec<Command> {
    ui.run_steps(4);
    std::mem::take(&mut ui.state_mut().commands)
}

fn click(ui: &mut Ui, label: &str) {
    // The selected object's name is also the title of its keys.
    let button = ui.query_by_role_and_label(Role::Button, label);
    button.unwrap_or_else(|| ui.get_by_label(label)).click();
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
    click(&mut ui, "Scenes");
    click(&mut ui, "Fireworks");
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
    let under_cursor = |command: &Command| matches!(command, Command::UseTool(ToolInput { tool: Tool::Repel, at, .. }) if *at == Vec2::new(0.25, 0.5));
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
    choose(&mut ui, "render scale", "100%");
    assert!(!ui.state().overlay.preferences.is_scale_automatic());
    ui.get_by_role_and_label(Role::ComboBox, "render scale").click();
    ui.run_steps(3);
    click(&mut ui, "auto");
    assert!(ui.state().overlay.preferences.is_scale_automatic());
    ui.state_mut().auto_scale = 70;
    ui.run();
    ui.get_by_label("70% scale");
}

#[test]
fn the_benchmark_is_started_cancelled_and_shown_among_other_devices() {
    use benchmark::{BenchmarkDialog, RankedDevice, Request};
    let mut ui = open("fountain", Panel::Device);
    click(&mut ui, "Benchmark");
    assert_eq!(commands(&mut ui), [Command::Benchmark(Request::Start)]);

    ui.state_mut().benchmark =
        Some(BenchmarkDialog::Measuring { label: "Starting".into(), fraction: 0.0 });
    // Escape works in the dialog's first frame, and does not also quit. Space does nothing.
    [Key::Escape, Key::Space].into_iter().for_each(|key| ui.key_press(key));
    ui.run();
    click(&mut ui, "Cancel");
    assert_eq!(commands(&mut ui), [Request::Close; 2].map(Command::Benchmark));

    let device = |name: &str, score: &str, is_this| RankedDevice {
        name: name.into(),
        score: score.into(),
        share: 0.5,
        is_this,
    };
    let devices = vec![device("Large GPU", "9,000", false), device("Small GPU", "700", true)];
    let parts = vec![("memory", "80.0 GB/s".into())];
    ui.state_mut().benchmark =
        Some(BenchmarkDialog::Scored { score: "700".into(), parts, devices });
    ui.run();
    let rows = ["80.0 GB/s", "Large GPU", "This run: Small GPU"];
    assert!(rows.map(|label| ui.get_by_label(label).rect().top()).is_sorted());
    click(&mut ui, "Save result");
    assert_eq!(commands(&mut ui), [Command::Benchmark(Request::Save)]);
}

#[test]
fn the_plots_list_the_solvers_facts() {
    let mut ui = open("galaxy", Panel::Plots);
    ui.state_mut().facts = Facts::default().with("method", "direct").with("force_error", 6.25e-4);
    ui.run();
    for text in ["method", "direct", "force error", "0.000625"] {
        assert!(ui.query_by_label(text).is_some(), "no {text}");
    }
}

#[test]
fn the_plots_give_figures_the_energy_drift_and_the_gauges() {
    let mut ui = open("fountain", Panel::Plots);
    assert!(ui.query_by_label("energy drift").is_none());
    let app = ui.state_mut();
    (app.plots.parts[1].median, app.plots.parts[1].p99, app.plots.frame.median) =
        (0.257, 12.34, 8.0);
    app.energy = Some(Drift { samples: vec![[0.0, 0.0], [1.0, -2.5e-5]], on_request: true });
    let gauge = |name: &str, value| GaugePlot {
        name: name.into(),
        unit: "m",
        samples: vec![[0.0, 0.0], [1.0, value]],
    };
    app.gauges = vec![gauge("depth", 0.4321), gauge("dry", f64::NAN)];
    ui.run();
    for label in ["0.26", "12.3", "125 fps", "-0.0025%", "depth", "0.432 m", "nothing to measure"] {
        ui.get_by_label(label);
    }
    click(&mut ui, "Measure");
    assert_eq!(commands(&mut ui), [Command::MeasureEnergy]);
}

#[test]
fn showing_any_object_in_the_editor_changes_nothing_and_fits_the_panel() {
    let mut ui = open("fountain", Panel::Scene);
    let sets = [
        "particles=3999999999",
        "model.gravity=[-1.234e-17, -0.000123, -999999]",
        "look.fade=1.23e-4",
    ];
    let awkward = builtin::scene("fountain", &sets).unwrap();
    let models = crate::models::ALL
        .iter()
        .map(|model| parse(&format!("file = 'x'\nmodel.kind = '{}'", model.name), &[]).unwrap());
    let scenes = builtin::ALL.iter().map(|(name, _)| builtin::scene(name, &[]).unwrap());
    for mut scene in scenes.chain(models).chain([awkward]) {
        let objects = scene.objects().0;
        ui.state_mut().scene = scene;
        ui.step();
        for object in objects.iter().take(4) {
            // Each layer has an "Emitter 1".
            let before = objects.iter().take_while(|it| it.address != object.address);
            let place = before.filter(|it| it.title == object.title).count();
            ui.query_all_by_role_and_label(Role::Button, &object.title).nth(place).unwrap().click();
            assert_eq!(commands(&mut ui), []);
            for field in ui.query_all_by_role(Role::SpinButton) {
                assert!(field.rect().right() < 990.0, "{field:?} of {}", object.title);
            }
        }
    }
}

#[test]
fn typing_edits_a_key_and_presses_no_shortcut() {
    let mut ui = open("fountain", Panel::Scene);
    click(&mut ui, "Layer 1");
    for (typed, dt) in
        [("2e-3", 0.002), ("0,004", 0.004), ("NaN", 0.004), ("1,000", 0.004), ("-1", 1e-18)]
    {
        type_in(&mut ui, Role::SpinButton, "Time step", typed);
        let app = ui.state();
        assert_eq!(app.overlay.draft.as_ref().unwrap_or(&app.scene).step(), dt, "{typed}");
    }
    ui.key_press(Key::Escape);
    commands(&mut ui);
    click(&mut ui, "Scene and camera");
    ui.get_by_role_and_label(Role::TextInput, "Title").focus();
    ui.run_steps(2);
    ui.key_combination(&[Key::R, Key::Space, Key::Num2]);
    assert_eq!(commands(&mut ui), []);
    type_in(&mut ui, Role::TextInput, "Title", "Mine");
    assert_eq!((ui.state().scene.title.as_str(), ui.state().scene.step()), ("Mine", 0.004));
}

#[test]
fn a_key_has_its_unit_and_a_tooltip() {
    let mut ui = open("fountain", Panel::Scene);
    click(&mut ui, "Layer 1");
    ui.get_by_label("m/s²");
    ui.get_by_role_and_label(Role::Label, "Gravity").hover();
    ui.run_steps(20);
    ui.get_by_label("A uniform acceleration.\nIn a scene file: gravity");
}

#[test]
fn visiting_a_field_does_not_round_its_value() {
    let mut ui = open("lorenz", Panel::Scene);
    click(&mut ui, "Layer 1");
    ui.get_by_label("Parameters z").focus();
    ui.run_steps(2);
    ui.key_press(Key::Enter);
    assert_eq!(commands(&mut ui), []);
}

#[test]
fn a_refused_edit_stays_in_the_editor_until_it_is_fixed() {
    let mut ui = open("fountain", Panel::Scene);
    click(&mut ui, "Emitter 1");
    type_in(&mut ui, Role::SpinButton, "Inner radius", "2");
    ui.get_by_label_contains("must be at most");
    assert!(ui.state().scene.to_toml().contains("inner_radius = 0.2"));
    type_in(&mut ui, Role::SpinButton, "Radius", "3");
    assert!(ui.state().scene.to_toml().contains("inner_radius = 2"));
    assert!(ui.query_by_label_contains("must be at most").is_none());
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
fn a_message_times_out_and_an_error_stays() {
    let mut ui = open("fountain", Panel::None);
    ui.state_mut().overlay.notices.show_message("Saved");
    ui.state_mut().overlay.notices.show_error("line 3: wrong");
    ui.run_steps(3);
    ui.get_by_label("Saved");
    ui.run_steps(60);
    assert!(ui.query_by_label("Saved").is_none());
    click(&mut ui, "Dismiss");
    assert!(ui.query_by_label("line 3: wrong").is_none());
}

/// Where the last frame painted this text.
fn painted_at(ui: &Ui, text: &str) -> Option<Pos2> {
    ui.output().shapes.iter().find_map(|clipped| match &clipped.shape {
        egui::Shape::Text(shape) if shape.galley.text() == text => Some(shape.pos),
        _ => None,
    })
}

#[test]
fn a_job_shows_in_its_first_frame_and_can_be_cancelled() {
    let mut ui = open("fountain", Panel::None);
    for fraction in [None, Some(f32::NAN), Some(0.427)] {
        ui.state_mut().job = Some(JobState { label: "Saving a.csv".into(), fraction });
        ui.step();
        assert!(painted_at(&ui, "Saving a.csv").is_some());
        assert_eq!(painted_at(&ui, " 42%").is_some(), fraction == Some(0.427));
        click(&mut ui, "Cancel");
        assert_eq!(commands(&mut ui), [Command::Cancel]);
    }
}

#[test]
fn escape_cancels_a_job_before_it_closes_or_quits_anything() {
    let mut ui = open("fountain", Panel::None);
    ui.state_mut().job = Some(JobState { label: "Switching".into(), fraction: None });
    ui.state_mut().overlay.notices.show_error("line 3: wrong");
    ui.key_press(Key::Escape);
    assert_eq!(commands(&mut ui), [Command::Cancel]);
    ui.get_by_label("line 3: wrong");

    click(&mut ui, "Open a file");
    ui.key_press(Key::Escape);
    assert_eq!(commands(&mut ui), [Command::Cancel]);
    ui.get_by_label("File name");

    ui.state_mut().job = None;
    for expected in [vec![], vec![], vec![Command::Quit]] {
        ui.key_press(Key::Escape);
        assert_eq!(commands(&mut ui), expected);
    }
}

#[test]
fn the_passes_unfold_into_a_table_that_fits_the_card() {
    let mut ui = open("fountain", Panel::Plots);
    assert!(ui.query_by_label("Passes").is_none());
    let passes = [("sort".into(), 0.25), ("a long name ".repeat(9), 1.5), ("sort".into(), 0.0)];
    ui.state_mut().passes = passes.map(|(name, ms)| PassTime { name, ms }).into();
    ui.run();
    assert!(ui.query_by_label("0.25").is_none());
    click(&mut ui, "Passes");
    for label in ["0.25", "1.50", "total", "1.75"] {
        assert!(ui.get_by_label(label).rect().right() < card::CLEARANCE, "{label}");
    }
}

#[test]
fn legends_stack_in_a_corner_and_let_drags_through() {
    let mut ui = open("fountain", Panel::None);
    let legend = |title: &str, is_log| Legend {
        title: title.into(),
        low: 0.01,
        high: 100.0,
        is_log,
        colors: vec![[0; 3], [255; 3]],
        categories: Vec::new(),
    };
    ui.state_mut().captions.legends = vec![legend("speed", false), legend("density", true)];
    ui.run();
    let [first, tick, second, log_tick] =
        ["speed", "40", "density", "0.1"].map(|text| painted_at(&ui, text).expect(text));
    assert!(first.x > 700.0 && first.y > 1400.0);
    assert!(first.y < tick.y && tick.y < second.y && second.y < log_tick.y);
    let moved = drag(&mut ui, PointerButton::Primary, second, PICTURE);
    assert!(matches!(moved[..], [Command::Camera(Move::Orbit(_))]), "{moved:?}");
    ui.key_press(Key::H);
    ui.run_steps(3);
    assert_eq!(painted_at(&ui, "speed"), None);
}
