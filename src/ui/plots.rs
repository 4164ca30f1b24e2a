//! Live plots: the parts of a frame, its passes, the drift in energy, the gauges, and the
//! solver's facts.

use super::state::{Drift, GaugePlot, PassTime, Plots, Series};
use super::theme::{ACCENT, BRIGHT, DIM, HAIRLINE, TEXT};
use super::{Command, State, widgets};
use crate::physics::{Fact, Facts};
use egui::{Align, Color32, Label, ProgressBar, Rect, RichText, Sense, Ui, Vec2, vec2};
use egui_plot::{HLine, Line, Plot, PlotBounds, PlotPoints};

const COLORS: [Color32; 5] = [
    Color32::from_rgb(108, 184, 255),
    ACCENT,
    Color32::from_rgb(92, 214, 190),
    Color32::from_rgb(232, 128, 196),
    Color32::from_rgb(164, 150, 255),
];
const NAME_WIDTH: f32 = 48.0;
const FIGURE_WIDTH: f32 = 40.0;
const PASS_BAR_WIDTH: f32 = 60.0;

pub fn show(ui: &mut Ui, state: &State, out: &mut Vec<Command>) {
    let tour = ui.add_sized([ui.available_width(), 22.0], egui::Button::new(super::tour::NAME));
    if tour.on_hover_text("Step through one frame, and see what each part does (F2)").clicked() {
        out.push(Command::ToggleTour);
    }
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
    let help = "The real time between frames, including any wait for the display";
    timing(ui, "frame", help, &state.plots.frame, TEXT);
    if !state.passes.is_empty() {
        pass_table(ui, &state.passes);
    }
    if let Some(drift) = state.energy {
        energy(ui, drift, out);
    }
    for (plot, &color) in state.gauges.iter().zip(COLORS.iter().cycle()) {
        gauge(ui, plot, color);
    }
    facts(ui, state.facts);
    ui.add_space(5.0);
    let steps = crate::scene::count::grouped(state.steps);
    // A model that conserves energy takes its unit of time from the scene or the file.
    let unit = if state.energy.is_some() { "" } else { " s" };
    widgets::note(ui, &format!("step {steps} · time {:.2}{unit}", state.time));
}

fn facts(ui: &mut Ui, facts: &Facts) {
    for &(name, fact) in &facts.0 {
        let value = match fact {
            Fact::Number(number) => widgets::figures(number, 4),
            Fact::Word(word) => word.into(),
        };
        ui.horizontal(|ui| {
            ui.label(name.replace('_', " "));
            widgets::cell(ui, ui.available_width(), Align::Max, |ui| {
                ui.label(RichText::new(value).monospace().color(BRIGHT))
            });
        });
    }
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
        // Each plot has a scale of its own, on which one stall does not flatten the rest.
        let top = (1.2 * series.p99).min(4.0 * series.median).max(0.05);
        let first = Series::LEN.saturating_sub(series.recent.len());
        let points = (first..).zip(&series.recent).map(|(frame, &ms)| [frame as f64, ms]);
        let bounds = PlotBounds::from_min_max([0.0, 0.0], [(Series::LEN - 1) as f64, top]);
        area_plot(ui, name, vec2(width, 16.0), bounds, points, color);
        figure(ui, RichText::new(milliseconds(series.median)).monospace().color(BRIGHT));
        figure(ui, RichText::new(milliseconds(series.p99)).monospace().color(DIM));
    });
}

fn milliseconds(value: f64) -> String {
    let decimals = usize::from(value < 9.995) + usize::from(value < 99.95);
    format!("{value:.decimals$}")
}

fn energy(ui: &mut Ui, drift: &Drift, out: &mut Vec<Command>) {
    let percent = |change: f64| widgets::figures(100.0 * change, 2);
    let [now, latest] = drift.samples.last().copied().unwrap_or_default();
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        let help = "The change in kinetic plus potential energy. It starts again when you edit \
                    the model or push the particles.";
        ui.label("energy drift").on_hover_text(help);
        let help = "With this many particles, measuring freezes the window for about one step";
        if drift.on_request && ui.small_button("Measure").on_hover_text(help).clicked() {
            out.push(Command::MeasureEnergy);
        }
        widgets::cell(ui, ui.available_width(), Align::Max, |ui| {
            if !drift.samples.is_empty() {
                ui.label(RichText::new(format!("{}%", percent(latest))).monospace().color(BRIGHT));
            }
        });
    });
    let start = drift.samples.first().map_or(0.0, |[time, _]| *time);
    let limit = 1.2 * drift.samples.iter().map(|[_, change]| change.abs()).fold(1e-7, f64::max);
    let end = if now > start { now } else { start + 1.0 };
    let bounds = PlotBounds::from_min_max([start, -limit], [end, limit]);
    let (size, points) = (vec2(ui.available_width(), 52.0), drift.samples.iter().copied());
    let rect = area_plot(ui, "energy drift", size, bounds, points, COLORS[2]);
    scale_label(ui, rect, format!("±{}%", percent(limit)));
}

fn gauge(ui: &mut Ui, GaugePlot { name, unit, samples }: &GaugePlot, color: Color32) {
    let Some((&[start, _], &[now, latest])) = samples.first().zip(samples.last()) else { return };
    let with_unit = |value: f64| format!("{} {unit}", widgets::figures(value, 3));
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        let help = "A gauge: a sensor placed in the scene. It measures water, fluid and grains.";
        widgets::cell(ui, 0.5 * ui.available_width(), Align::Min, |ui| {
            ui.add(Label::new(RichText::new(name).color(color)).truncate()).on_hover_text(help)
        });
        widgets::cell(ui, ui.available_width(), Align::Max, |ui| match latest.is_nan() {
            true => ui.label(RichText::new("nothing to measure").color(DIM)),
            false => ui.label(RichText::new(with_unit(latest)).monospace().color(BRIGHT)),
        });
    });
    if latest.is_nan() {
        return;
    }
    let values = samples.iter().map(|&[_, value]| value);
    let (least, most) = (values.clone().fold(0.0, f64::min), values.fold(0.0, f64::max));
    // The room at the top is for the label.
    let top = if most > least { most + 0.4 * (most - least) } else { 1.0 };
    let end = if now > start { now } else { start + 1.0 };
    let bounds = PlotBounds::from_min_max([start, least], [end, top]);
    let size = vec2(ui.available_width(), 52.0);
    let rect =
        area_plot(ui, &format!("gauge {name}"), size, bounds, samples.iter().copied(), color);
    let span = widgets::figures(now - start, 2);
    scale_label(ui, rect, format!("at most {} in the last {span} s", with_unit(most)));
}

fn scale_label(ui: &Ui, plot: Rect, text: String) {
    let font = egui::FontId::proportional(10.5);
    ui.painter().text(plot.left_top(), egui::Align2::LEFT_TOP, text, font, DIM);
}

/// A line in a plot with no axes, shaded down or up to zero. It takes no input.
fn area_plot(
    ui: &mut Ui,
    name: &str,
    size: Vec2,
    bounds: PlotBounds,
    points: impl Iterator<Item = [f64; 2]>,
    color: Color32,
) -> Rect {
    let ([_, bottom], [_, top]) = (bounds.min(), bounds.max());
    let points = points.filter(|[_, y]| !y.is_nan()).map(|[x, y]| [x, y.min(top).max(bottom)]);
    let line = Line::new(name, points.collect::<PlotPoints>()).color(color).width(1.0);
    let plot = Plot::new(name)
        .width(size.x)
        .height(size.y)
        .show_axes(false)
        .show_grid(false)
        .show_background(false)
        .show_x(false)
        .show_y(false)
        .allow_scroll(false)
        .allow_zoom(false)
        .sense(Sense::hover());
    let shown = plot.show(ui, |plot| {
        plot.set_plot_bounds(bounds);
        plot.hline(HLine::new("zero", 0.0).color(HAIRLINE).width(1.0));
        plot.line(line.fill(0.0).fill_alpha(0.14).allow_band(false));
    });
    shown.response.rect
}

/// Each pass with its time, and a bar for its part of the total.
fn pass_table(ui: &mut Ui, passes: &[PassTime]) {
    let total: f32 = passes.iter().map(|pass| pass.ms).sum();
    let bar = |fraction| {
        ProgressBar::new(fraction).desired_width(PASS_BAR_WIDTH).desired_height(4.0).fill(ACCENT)
    };
    let row = |ui: &mut Ui, name: &str, ms: f32, fraction: Option<f32>| {
        let bar_width = PASS_BAR_WIDTH + ui.spacing().item_spacing.x;
        let width = ui.available_width() - bar_width - FIGURE_WIDTH - ui.spacing().item_spacing.x;
        widgets::cell(ui, width, Align::Min, |ui| ui.add(Label::new(name).truncate()));
        widgets::cell(ui, PASS_BAR_WIDTH, Align::Min, |ui| fraction.map(|it| ui.add(bar(it))));
        figure(ui, RichText::new(milliseconds(ms.into())).monospace().color(BRIGHT));
    };
    ui.add_space(4.0);
    ui.collapsing("Passes", |ui| {
        for PassTime { name, ms } in passes {
            let fraction = if total > 0.0 { ms / total } else { 0.0 };
            ui.horizontal(|ui| row(ui, name, *ms, Some(fraction)));
        }
        ui.horizontal(|ui| row(ui, "total", total, None));
    });
}
