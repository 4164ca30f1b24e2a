//! Live plots: the parts of a frame, and the drift in energy.

use super::state::{Drift, Plots, Series};
use super::theme::{ACCENT, BRIGHT, DIM, HAIRLINE, TEXT};
use super::{Command, State, widgets};
use egui::{Align, Color32, Mesh, Pos2, Rect, RichText, Sense, Ui, lerp, pos2, vec2};

const COLORS: [Color32; 5] = [
    Color32::from_rgb(108, 184, 255),
    ACCENT,
    Color32::from_rgb(92, 214, 190),
    Color32::from_rgb(232, 128, 196),
    Color32::from_rgb(164, 150, 255),
];
const NAME_WIDTH: f32 = 48.0;
const FIGURE_WIDTH: f32 = 40.0;

pub fn show(ui: &mut Ui, state: &State, out: &mut Vec<Command>) {
    ui.spacing_mut().item_spacing.y = 1.0;
    ui.horizontal(|ui| {
        let width = ui.available_width() - 2.0 * (FIGURE_WIDTH + ui.spacing().item_spacing.x);
        widgets::cell(ui, width, Align::Min, |ui| ui.label(RichText::new("ms").small().color(DIM)));
        for name in ["median", "p99"] {
            figure(ui, RichText::new(name).small().color(DIM));
        }
    });
    for ((series, (name, help)), color) in state.plots.parts.iter().zip(Plots::PARTS).zip(COLORS) {
        timing(ui, name, help, series, color);
    }
    let help = "From one frame to the next by the wall clock, with any wait for the display";
    timing(ui, "frame", help, &state.plots.frame, TEXT);
    if let Some(drift) = state.energy {
        energy(ui, drift, out);
    }
    ui.add_space(5.0);
    let steps = crate::scene::count::grouped(state.steps);
    widgets::note(ui, &format!("step {steps} · time {:.2} s", state.time));
}

fn figure(ui: &mut Ui, text: RichText) {
    widgets::cell(ui, FIGURE_WIDTH, Align::Max, |ui| ui.label(text));
}

fn timing(ui: &mut Ui, name: &str, help: &str, series: &Series, color: Color32) {
    ui.horizontal(|ui| {
        widgets::cell(ui, NAME_WIDTH, Align::Min, |ui| {
            ui.label(RichText::new(name).color(color)).on_hover_text(help)
        });
        let width = ui.available_width() - 2.0 * (FIGURE_WIDTH + ui.spacing().item_spacing.x);
        let (rect, _) = ui.allocate_exact_size(vec2(width, 16.0), Sense::hover());
        // Each plot has a scale of its own, on which one stall does not flatten the rest.
        let top = (1.2 * series.p99).min(4.0 * series.median).max(0.05);
        let first = Series::LEN.saturating_sub(series.recent.len());
        let points = series.recent.iter().enumerate().map(|(index, value)| {
            place(rect, (first + index) as f64 / (Series::LEN - 1) as f64, value / top)
        });
        area(ui, rect, points.collect(), rect.bottom(), color);
        figure(ui, RichText::new(milliseconds(series.median)).monospace().color(BRIGHT));
        figure(ui, RichText::new(milliseconds(series.p99)).monospace().color(DIM));
    });
}

fn milliseconds(value: f64) -> String {
    let decimals = usize::from(value < 9.995) + usize::from(value < 99.95);
    format!("{value:.decimals$}")
}

fn energy(ui: &mut Ui, drift: &Drift, out: &mut Vec<Command>) {
    let percent = |share: f64| widgets::figures(100.0 * share, 2);
    let [now, latest] = drift.samples.last().copied().unwrap_or_default();
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        let help = "The change in kinetic plus potential energy. It starts again when you edit \
                    the model or push the particles.";
        ui.label("energy drift").on_hover_text(help);
        let help = "With this many particles, measuring holds the window up for about a step";
        if drift.on_request && ui.small_button("Measure").on_hover_text(help).clicked() {
            out.push(Command::MeasureEnergy);
        }
        widgets::cell(ui, ui.available_width(), Align::Max, |ui| {
            if !drift.samples.is_empty() {
                ui.label(RichText::new(format!("{}%", percent(latest))).monospace().color(BRIGHT));
            }
        });
    });
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 52.0), Sense::hover());
    let start = drift.samples.first().map_or(0.0, |[time, _]| *time);
    let reach = 1.2 * drift.samples.iter().map(|[_, share]| share.abs()).fold(1e-7, f64::max);
    let points = drift.samples.iter().map(|[time, share]| {
        place(
            rect,
            (time - start) / (now - start).max(f64::MIN_POSITIVE),
            0.5 + 0.5 * share / reach,
        )
    });
    area(ui, rect, points.collect(), rect.center().y, COLORS[2]);
    let (scale, font) = (format!("±{}%", percent(reach)), egui::FontId::proportional(10.5));
    ui.painter().text(rect.left_top(), egui::Align2::LEFT_TOP, scale, font, DIM);
}

/// The point that is these shares of the way right and up.
fn place(rect: Rect, right: f64, up: f64) -> Pos2 {
    let up = if up.is_nan() { 0.0 } else { up.clamp(0.0, 1.0) };
    pos2(lerp(rect.x_range(), right as f32), lerp(rect.bottom()..=rect.top(), up as f32))
}

/// A line, shaded down or up to the height of its zero.
fn area(ui: &Ui, rect: Rect, points: Vec<Pos2>, zero: f32, color: Color32) {
    let mut shade = Mesh::default();
    for (index, point) in (0..).step_by(2).zip(&points) {
        shade.colored_vertex(*point, color.gamma_multiply(0.3));
        shade.colored_vertex(pos2(point.x, zero), color.gamma_multiply(0.04));
        if index > 0 {
            shade.add_triangle(index - 2, index - 1, index);
            shade.add_triangle(index - 1, index, index + 1);
        }
    }
    let painter = ui.painter();
    painter.hline(rect.x_range(), zero, (1.0, HAIRLINE));
    painter.add(shade);
    painter.line(points, (1.0, color));
}
