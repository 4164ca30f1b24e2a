//! Draws a layer's trails and labels, in the colours of its particles.

use super::{Annotations, History, sample};
use crate::particles::{Particles, Vertex};
use crate::physics;
use crate::render::labels::{Label, Labels};
use crate::render::pass::Pass;
use crate::render::segments::{Segment, Segments};
use crate::styles::{Drawer, HostVertices, LayerFrame, Size, channels};
use crate::view;
use anyhow::Result;
use glam::{Vec3, Vec4};

/// The light at the head of a trail, as a share of its particle's colour.
const TRAIL_LIGHT: f32 = 0.4;

/// A particle as the frame shows it.
struct Seen {
    position: Vec3,
    /// Linear light, with its strongest channel at 1.
    color: Vec3,
    size_factor: f32,
    is_hidden: bool,
}

#[derive(Default)]
pub struct Annotator {
    segments: Segments,
    /// Made when a scene first has labels.
    labels: Option<Labels>,
}

impl Annotator {
    /// `columns` are the layer's, and `drawer` is what has drawn it.
    pub fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        (annotations, columns): (&Annotations, &Particles),
        drawer: &dyn Drawer,
    ) -> Result<()> {
        let history = annotations.history();
        // A step is under way that began before these annotations were asked for.
        if history.latest.len() < annotations.count() {
            return Ok(());
        }
        let vertices = vertices(annotations, &history.latest, columns);
        let (projection, colors) = (&frame.view.projection, view::colors(frame.view.palette));
        // As `shaders/styles/particle.glsl` has it.
        let seen = |index: usize| {
            let Vertex { position, velocity, tint, level } = vertices.vertices[index];
            let tone = projection.tone_base
                + projection.tone_per_level
                + projection.tone_per_speed * Vec3::from(velocity).length();
            let tint = Vec4::from_array(tint.map(f32::from)) / 255.0;
            let color = colors[(tone.clamp(0.0, 1.0) * 255.0) as usize] * tint * tint;
            let color = color.truncate() + 1e-4;
            Seen {
                position: Vec3::from(position) + Vec3::from(velocity) * projection.lead,
                color: color / color.max_element(),
                size_factor: vertices.sizes[index].size_factor,
                is_hidden: level < 0.0,
            }
        };
        let segments = segments(annotations, &history, seen);
        self.segments.draw(pass, frame.targets, frame.view, &segments)?;

        let labels = annotations.labels.iter().filter_map(|(index, text)| {
            let Seen { position, color, size_factor, is_hidden } = seen(*index);
            projection.pixel(position).filter(|_| !is_hidden).map(|(pixel, depth)| Label {
                text,
                centre: egui::pos2(pixel.x, projection.height as f32 - pixel.y),
                radius: size_factor
                    * drawer.radius_in_pixels(frame, projection.apparent_depth(depth)),
                light: color.lerp(Vec3::ONE, 0.45),
            })
        });
        let labels = Vec::from_iter(labels);
        match &mut self.labels {
            _ if labels.is_empty() => Ok(()),
            Some(painter) => painter.draw(pass, frame.targets.color, &labels),
            none => none.insert(Labels::new(pass.gl)?).draw(pass, frame.targets.color, &labels),
        }
    }
}

/// The first particles, with the colours and sizes that the look binds.
fn vertices(annotations: &Annotations, latest: &Particles, columns: &Particles) -> HostVertices {
    let vertex = |index: usize| Vertex {
        position: latest.position[index],
        level: 1.0,
        velocity: latest.velocity.get(index).copied().unwrap_or_default(),
        tint: physics::tint(columns, index),
    };
    let mut host = HostVertices {
        vertices: (0..latest.len()).map(vertex).collect(),
        sizes: vec![Size { size_factor: 1.0 }; latest.len()],
    };
    if let Some(bound) = &annotations.channels {
        channels::cpu::bind(bound, &mut host);
    }
    host
}

fn segments(
    annotations: &Annotations,
    history: &History,
    seen: impl Fn(usize) -> Seen,
) -> Vec<Segment> {
    let ((count, turns), mut segments) = (annotations.orbits, Vec::new());
    let time = history.moment.map_or(0.0, |(_, time)| time);
    for (index, path) in history.paths.iter().enumerate().take(count) {
        let Seen { position, color, is_hidden: false, .. } = seen(index) else { continue };
        let mut points = path.points(sample(&history.latest, index, time), turns);
        points.push((position, 1.0));
        // The eye sees about the square root of light, so this fades evenly.
        let light = |strength: f32| (color * (TRAIL_LIGHT * strength * strength)).into();
        segments.extend(points.windows(2).map(|ends| Segment {
            start: ends[0].0.into(),
            end: ends[1].0.into(),
            start_light: light(ends[0].1),
            end_light: light(ends[1].1),
        }));
    }
    segments
}
