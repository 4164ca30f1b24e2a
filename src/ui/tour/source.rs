//! The right panel: the source that runs at a stop, and the kernel's editor.

use super::excerpts::{self, Excerpt};
use super::state::{Stop, TourCommand, TourState};
use super::words;
use crate::ui::editor::code;
use crate::ui::theme::{ACCENT, DIM, ERROR, TEXT};
use crate::ui::widgets;
use egui::text::{LayoutJob, TextFormat};
use egui::{Button, Color32, FontId, Frame, Label, RichText, Ui};

/// `typed` is what the editor holds.
pub fn show(ui: &mut Ui, state: &TourState, typed: &mut String, out: &mut Vec<TourCommand>) {
    let stop = state.stop().unwrap_or(Stop::Kernel);
    widgets::heading(ui, "The code that runs");
    if stop == Stop::Kernel {
        editor(ui, state, typed, out);
        ui.add_space(8.0);
    }
    for (remark, excerpt) in excerpts::of(stop) {
        prose(ui, remark);
        listing(ui, excerpt);
        ui.add_space(8.0);
    }
}

/// Text in which backticks mark code.
fn prose(ui: &mut Ui, text: &str) {
    let (mut job, fonts) =
        (LayoutJob::default(), [FontId::proportional(13.0), FontId::monospace(12.0)]);
    for (part, font) in text.split('`').zip(fonts.iter().cycle()) {
        job.append(part, 0.0, TextFormat::simple(font.clone(), TEXT));
    }
    ui.add(Label::new(job).wrap());
}

fn listing(ui: &mut Ui, excerpt: &Excerpt) {
    widgets::note(ui, excerpt.path);
    let frame = Frame::new().fill(ui.visuals().extreme_bg_color).corner_radius(6).inner_margin(6);
    frame.show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().interact_size.y = 0.0;
        for (number, line) in excerpt.lines() {
            let is_marked = line.contains(excerpt.marked);
            let fill = if is_marked { ACCENT.gamma_multiply(0.18) } else { Color32::TRANSPARENT };
            Frame::new().fill(fill).show(ui, |ui| {
                ui.set_width(ui.available_width());
                ui.horizontal_top(|ui| {
                    // The indent goes with the number, so that a line that wraps keeps it.
                    let text = line.trim_start();
                    let gutter = format!("{number:3} {}", &line[..line.len() - text.len()]);
                    let color = if is_marked { ACCENT } else { DIM.gamma_multiply(0.7) };
                    ui.label(RichText::new(gutter).monospace().color(color));
                    ui.add(Label::new(code::highlighted(text, FontId::monospace(11.0))).wrap());
                });
            });
        }
    });
}

fn editor(ui: &mut Ui, state: &TourState, typed: &mut String, out: &mut Vec<TourCommand>) {
    let original = excerpts::KERNEL.text();
    prose(ui, words::KERNEL);
    widgets::note(ui, &format!("{}; your edits stay in this window", excerpts::KERNEL.path));
    let error = state.kernel_error.as_deref();
    let fault = error.and_then(|error| code::fault(error, "points_step", 1));
    let other_error = error.filter(|_| fault.is_none());
    let mut runs = code::show(ui, "kernel", typed, fault);
    if let Some(error) = other_error {
        ui.add(Label::new(RichText::new(format!("Not run: {error}")).color(ERROR)).wrap());
    }
    ui.horizontal_wrapped(|ui| {
        let shortcut = code::shortcut(ui);
        runs |= ui.button("Run my kernel").on_hover_text(shortcut).clicked();
        let differs =
            state.edit.is_some() || state.is_building || error.is_some() || *typed != original;
        if ui.add_enabled(differs, Button::new("Back to the original")).clicked() {
            typed.clone_from(&original);
            out.push(TourCommand::Kernel(None));
        }
        ui.add_space(8.0);
        ui.label(RichText::new("Try").color(DIM));
        for (name, line) in words::IDEAS {
            let button = ui.add_enabled(!typed.contains(line), Button::new(name));
            if button.on_hover_text(format!("Adds {line}")).clicked() {
                add_line(typed, line);
                runs = true;
            }
        }
    });
    if runs {
        out.push(TourCommand::Kernel((*typed != original).then(|| typed.clone())));
    }
    let running = state.edit.as_ref().unwrap_or(&original);
    let whose = if state.edit.is_some() { "your kernel" } else { "the original kernel" };
    let status = match () {
        () if state.is_building => "Compiling your kernel, and giving it a trial run…".into(),
        () if running == typed => format!("The fountain runs {whose}."),
        () => format!("These edits are not running. The fountain carries on with {whose}."),
    };
    ui.add(Label::new(RichText::new(status).small().color(ACCENT)).wrap());
}

/// Adds a statement before the one that writes the particle back, or else at the kernel's end.
fn add_line(kernel: &mut String, line: &str) {
    let place = kernel.rfind("publish(").or_else(|| kernel.rfind('}')).unwrap_or(kernel.len());
    kernel.insert_str(place, &format!("{line}\n    "));
}
