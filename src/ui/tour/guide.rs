//! The left panel: the stops, who owns the buffer, the time, the particle and the routes.

use super::state::{Reading, Stop, TourCommand, TourState};
use super::words;
use crate::particles::Vertex;
use crate::scene::count::grouped;
use crate::ui::theme::{self, ACCENT, BRIGHT, DIM, ERROR, HAIRLINE, TEXT};
use crate::ui::widgets;
use egui::{Align, Align2, Button, FontId, Label, Rect, RichText, Role, Sense, StrokeKind, Ui};
use egui::{WidgetInfo, vec2};

const VALUE_WIDTH: f32 = 92.0;

pub fn show(ui: &mut Ui, state: &TourState, out: &mut Vec<TourCommand>) {
    ui.add(Label::new(words::introduction(state)).wrap());
    ui.add_space(4.0);
    ui.add_enabled_ui(!state.is_building, |ui| controls(ui, state, out));
    ui.add_space(4.0);
    match state.stop() {
        Some(stop) => {
            owner(ui, stop, state.copies());
            let text = RichText::new(words::explanation(stop, state.copies())).color(BRIGHT);
            ui.add(Label::new(text).wrap());
            if let Some(reading) = state.readings.get(stop as usize) {
                time(ui, stop, reading);
                particle(ui, stop, reading, state.particle);
            }
        }
        None => _ = ui.add(Label::new(RichText::new(words::PLAYING).color(BRIGHT)).wrap()),
    }
    routes(ui, state, out);
}

fn controls(ui: &mut Ui, state: &TourState, out: &mut Vec<TourCommand>) {
    let gap = ui.spacing().item_spacing.x;
    let width = (ui.available_width() - 3.0 * gap) / 4.0;
    ui.horizontal(|ui| {
        for stop in Stop::ALL {
            let is_done = (stop as usize) < state.readings.len();
            let name = RichText::new(stop.name()).color(if is_done { BRIGHT } else { DIM });
            let button = Button::new(name).selected(state.stop() == Some(stop));
            if ui.add_sized([width, 24.0], button).clicked() {
                out.push(TourCommand::Show(stop));
            }
        }
    });
    ui.horizontal(|ui| {
        let next =
            if state.stop().and_then(Stop::next).is_some() { "Next stop" } else { "Next frame" };
        let play = if state.is_playing { "Pause" } else { "Play" };
        for (name, key, command) in
            [(next, "N", TourCommand::Next), (play, "Space", TourCommand::TogglePlay)]
        {
            let button = ui.add_sized([2.0 * width + gap, 24.0], Button::new(name));
            out.extend(button.on_hover_text(key).clicked().then_some(command));
        }
    });
}

/// A box for each API, with the owner's lit, and an arrow between them at a hand-over.
fn owner(ui: &mut Ui, stop: Stop, copies: bool) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 52.0), Sense::hover());
    let (owner, painter) = (words::readers(stop)[1], ui.painter());
    let summary = format!("{owner} owns the buffer");
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, &summary));
    let size = vec2(0.37 * rect.width(), rect.height());
    let boxes =
        [Align2::LEFT_TOP, Align2::RIGHT_TOP].map(|it| it.align_size_within_rect(size, rect));
    let write = |rect: Rect, down: f32, text: &str, size, color| {
        let centre = rect.center() + vec2(0.0, down);
        painter.text(centre, Align2::CENTER_CENTER, text, FontId::proportional(size), color);
    };
    for (name, rect) in ["OpenCL", "OpenGL"].into_iter().zip(boxes) {
        let (fill, edge, color, role) = match name == owner {
            true => (ACCENT.gamma_multiply(0.2), ACCENT, ACCENT, "owns the buffer"),
            false => (theme::white(8), HAIRLINE, DIM, "may not touch it"),
        };
        painter.rect(rect, 6, fill, (1.0, edge), StrokeKind::Inside);
        write(rect, -9.0, name, 15.0, if name == owner { BRIGHT } else { DIM });
        write(rect, 11.0, role, 11.5, color);
    }
    let length = boxes[1].left() - boxes[0].right() - 16.0;
    let (way, label) = match stop {
        Stop::Acquire => (-length, "no copy"),
        Stop::Release => (length, if copies { "copied" } else { "no copy" }),
        Stop::Kernel | Stop::Draw => return,
    };
    let (tip, stroke) = (rect.center() + vec2(0.5 * way, 7.0), (1.5, ACCENT));
    painter.line_segment([tip - vec2(way, 0.0), tip], stroke);
    for side in [-5.0, 5.0] {
        painter.line_segment([tip - vec2(7.0 * way.signum(), side), tip], stroke);
    }
    write(rect, -9.0, label, 11.5, TEXT);
}

fn time(ui: &mut Ui, stop: Stop, reading: &Reading) {
    let ms = widgets::figures(1000.0 * reading.time.as_secs_f64(), 2);
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(format!("Took {ms} ms")).color(ACCENT));
        ui.label(RichText::new(words::timing(stop)).small().color(DIM));
    });
}

fn values(vertex: &Vertex) -> [(&'static str, String); 8] {
    let ([x, y, z], [vx, vy, vz], [red, green, blue, _]) =
        (vertex.position, vertex.velocity, vertex.tint);
    let number = |it: f32| if it.abs() < 1e5 { format!("{it:.4}") } else { format!("{it:.3e}") };
    [
        ("position x", number(x)),
        ("position y", number(y)),
        ("position z (up)", number(z)),
        ("velocity x", number(vx)),
        ("velocity y", number(vy)),
        ("velocity z", number(vz)),
        ("life left", number(vertex.level)),
        ("tint", format!("{red} {green} {blue}")),
    ]
}

fn particle(ui: &mut Ui, stop: Stop, reading: &Reading, index: usize) {
    widgets::heading(ui, &format!("The circled particle, number {}", grouped(index as u64)));
    let row = |ui: &mut Ui, name: &str, cells: [RichText; 2]| {
        ui.horizontal(|ui| {
            let width = ui.available_width() - 2.0 * (VALUE_WIDTH + ui.spacing().item_spacing.x);
            let name = Label::new(RichText::new(name).small().color(DIM)).truncate();
            widgets::cell(ui, width, Align::Min, |ui| ui.add(name));
            for cell in cells {
                widgets::cell(ui, VALUE_WIDTH, Align::Max, |ui| ui.label(cell));
            }
        });
    };
    ui.scope(|ui| {
        // Closer than rows of buttons would be.
        ui.spacing_mut().item_spacing.y = -4.0;
        let [first, second] = words::readers(stop);
        let titles = [format!("before, {first}"), format!("after, {second}")];
        row(ui, "read by", titles.map(|it| RichText::new(it).small().color(DIM)));
        let pairs = values(&reading.before).into_iter().zip(values(&reading.after));
        for ((name, before), (_, after)) in pairs {
            let color = if before == after { TEXT } else { ACCENT };
            let [before, after] = [before, after].map(|it| RichText::new(it).monospace());
            row(ui, name, [before, after.color(color)]);
        }
    });
    ui.add_space(4.0);
    if reading.after.level > reading.before.level {
        widgets::note(ui, "Its life had run out, so the kernel has started it again.");
    }
}

fn routes(ui: &mut Ui, state: &TourState, out: &mut Vec<TourCommand>) {
    widgets::heading(ui, "Route");
    widgets::note(ui, words::ROUTES);
    for (place, route) in state.routes.iter().enumerate() {
        let is_in_use = state.route == Some(place);
        ui.horizontal(|ui| {
            let button = ui.add_sized([116.0, 20.0], Button::new(&route.name).selected(is_in_use));
            out.extend((button.clicked() && !is_in_use).then_some(TourCommand::Route(place)));
            let text = match (route.host_bytes, &route.refusal) {
                (_, Some(_)) => RichText::new("does not work here").color(ERROR),
                (Some(bytes), _) => RichText::new(format!("{} bytes via the host", grouped(bytes))),
                (None, None) => RichText::new("not measured yet").color(DIM),
            };
            ui.add(Label::new(text.small()).truncate());
        });
        if let Some(refusal) = &route.refusal {
            widgets::note(ui, refusal);
        }
    }
    widgets::note(ui, &format!("The device is {}.", state.device));
}
