//! The panel that shows every device and the route in use, and switches them.

use super::state::{Device, MachineState, Picker};
use super::theme::{ACCENT, DIM, TEXT};
use super::{Command, Preferences, benchmark, widgets};
use egui::text::{LayoutJob, TextFormat};
use egui::{Align, Button, FontId, Label, RichText, Ui, vec2};

const RENDER_SCALES: [u32; 7] = [25, 35, 50, 75, 100, 150, 200];

pub fn show(
    ui: &mut Ui,
    preferences: &mut Preferences,
    machine: &MachineState,
    out: &mut Vec<Command>,
) {
    widgets::heading(ui, "Compute");
    for (index, device) in machine.devices.iter().enumerate() {
        let in_use = index == machine.device;
        if device_button(ui, device, in_use) && !in_use {
            out.push(Command::Device(Some(index)));
        }
    }
    ui.horizontal(|ui| {
        let mut automatic = machine.automatic;
        let help = "When this is off, the next start uses the device that you pick here";
        if ui.checkbox(&mut automatic, "Choose automatically").on_hover_text(help).changed() {
            out.push(Command::Device((!automatic).then_some(machine.device)));
        }
        let help = "Measures this device for about a minute, and compares it with others";
        let button =
            widgets::cell(ui, ui.available_width(), Align::Max, |ui| ui.button("Benchmark"));
        if button.on_hover_text(help).clicked() {
            out.push(Command::Benchmark(benchmark::Request::Start));
        }
    });
    for note in &machine.notes {
        ui.add(Label::new(RichText::new(note).small().color(ACCENT)).wrap());
    }

    widgets::heading(ui, "Sharing");
    let help = "How OpenCL's memory reaches OpenGL; auto takes the best route that works";
    out.extend(pick(ui, "route", help, &machine.routes).map(Command::Route));
    for (object, route) in &machine.objects {
        widgets::note(ui, &format!("{object}: {route}"));
    }
    for (route, reason) in &machine.skipped_routes {
        widgets::note(ui, &format!("Not {route}: {reason}"));
    }

    widgets::heading(ui, "Drawing");
    widgets::note(ui, &machine.gl_renderer);
    let help = "With points, OpenGL draws each particle from a buffer shared with OpenCL. \
                With splat, an OpenCL kernel adds up the particles' light in each pixel. \
                With raster, a kernel finds the nearest sphere or point in each pixel";
    out.extend(pick(ui, "renderer", help, &machine.renderers).map(Command::Renderer));
    let help = "The size at which the scene is drawn, as a share of the window's size. \
                auto lowers it when that is needed to hold 30 frames a second";
    widgets::row(ui, "render scale", help, |ui| render_scale(ui, preferences));
    let help = "Draws no faster than the display shows, which saves power";
    widgets::row(ui, "vsync", help, |ui| {
        ui.add(egui::Checkbox::without_text(&mut preferences.vsync))
    });
}

fn device_button(ui: &mut Ui, device: &Device, in_use: bool) -> bool {
    let display = if device.drives_display { " · drives the display" } else { "" };
    let mut text = LayoutJob::default();
    let style = |size, color| TextFormat::simple(FontId::proportional(size), color);
    text.append(&device.name, 0.0, style(13.0, if in_use { ACCENT } else { TEXT }));
    text.append(&format!("\n{}{display}", device.platform), 0.0, style(11.5, DIM));
    let button = Button::new(text).selected(in_use).wrap();
    ui.add(button.min_size(vec2(ui.available_width(), 38.0))).clicked()
}

fn pick(ui: &mut Ui, name: &str, help: &str, picker: &Picker) -> Option<usize> {
    let shown = match picker.names.get(picker.asked) {
        Some(asked) if *asked != picker.in_use => format!("{asked} ({})", picker.in_use),
        _ => picker.in_use.clone(),
    };
    let mut chosen = picker.asked;
    widgets::row(ui, name, help, |ui| widgets::choice(ui, &mut chosen, &picker.names, &shown))
        .then_some(chosen)
}

fn render_scale(ui: &mut Ui, preferences: &mut Preferences) {
    let scales = Vec::from_iter([None].into_iter().chain(RENDER_SCALES.map(Some)));
    let name = |scale: &Option<u32>| scale.map_or("auto".into(), |percent| format!("{percent}%"));
    let scale = (!preferences.is_scale_automatic()).then_some(preferences.render_scale);
    let mut chosen = scales.iter().position(|it| *it == scale).unwrap_or(usize::MAX);
    if widgets::choice(ui, &mut chosen, &Vec::from_iter(scales.iter().map(name)), &name(&scale)) {
        preferences.set_render_scale(scales[chosen]);
    }
}
