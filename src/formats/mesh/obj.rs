//! Wavefront OBJ: its vertices and faces. Normals, textures, groups and materials are left out.

use super::{check_count, polygon};
use crate::formats::text::quote;
use anyhow::{Result, anyhow};
use glam::Vec3;
use std::collections::HashMap;
use tobj::{LoadError, LoadOptions};

pub fn from_text(text: &str) -> Result<Vec<[Vec3; 3]>> {
    let geometry = geometry_lines(text);
    let mut unread = geometry.as_bytes();
    let options = LoadOptions { ignore_points: true, ignore_lines: true, ..Default::default() };
    let loaded = tobj::load_obj_buf(&mut unread, &options, |_| Err(LoadError::OpenFileFailed));
    let (models, _) = loaded.map_err(|error| {
        let number = geometry[..geometry.len() - unread.len()].lines().count();
        let line = quote(text.lines().nth(number.saturating_sub(1)).unwrap_or("").as_bytes());
        match error {
            LoadError::PositionParseError => {
                anyhow!("line {number}: a vertex needs three numbers, as in `v 0 1.5 2`: {line}")
            }
            LoadError::FaceParseError => {
                anyhow!("line {number}: a face needs vertex numbers, as in `f 1 2 3`: {line}")
            }
            LoadError::FaceVertexOutOfBounds => {
                anyhow!("a face uses a vertex that the file does not have; export it again")
            }
            other => anyhow!("it is damaged ({other}); export it again"),
        }
    })?;
    let mut triangles = Vec::new();
    for tobj::Model { mesh, .. } in models {
        let position = |&index: &u32| Vec3::from_slice(&mesh.positions[3 * index as usize..]);
        let corners: Vec<Vec3> = mesh.indices.iter().map(position).collect();
        // The list of arities is empty if all faces are triangles.
        let faces =
            if mesh.face_arities.is_empty() { corners.len() / 3 } else { mesh.face_arities.len() };
        check_count(triangles.len() + corners.len() - 2 * faces)?;
        let mut start = 0;
        for face in 0..faces {
            let arity = mesh.face_arities.get(face).map_or(3, |&arity| arity as usize);
            polygon::triangulate(&corners[start..start + arity], &mut triangles)?;
            start += arity;
        }
    }
    Ok(triangles)
}

/// The colours of the vertices that are written `v x y z r g b`, by the bits of their positions.
/// Colours run up to 1, or up to 255 if any is past 2.
pub fn colors(text: &str) -> HashMap<[u32; 3], [u8; 3]> {
    let vertex = |line: &str| {
        let mut words = line.split_whitespace();
        words.next().filter(|keyword| keyword.eq_ignore_ascii_case("v"))?;
        let mut three = || {
            let mut number = || words.next()?.parse::<f32>().ok();
            Some(Vec3::new(number()?, number()?, number()?))
        };
        Some((three()?, three()?))
    };
    let vertices: Vec<_> = text.lines().filter_map(vertex).collect();
    let scale =
        if vertices.iter().any(|(_, color)| color.max_element() > 2.0) { 1.0 } else { 255.0 };
    let entry = |(position, color): (Vec3, Vec3)| {
        (
            position.to_array().map(f32::to_bits),
            (color * scale).to_array().map(|it| it.round() as u8),
        )
    };
    vertices.into_iter().map(entry).collect()
}

/// The text with only positions and faces left, each on the line where it ends. Exporters write
/// much that `tobj` refuses in the rest: trailing comments, NaN normals, colours with alpha.
fn geometry_lines(text: &str) -> String {
    let (mut kept, mut words) = (String::with_capacity(text.len()), Vec::new());
    for line in text.lines() {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        let continued = line.strip_suffix('\\');
        words.extend(continued.unwrap_or(line).split_whitespace());
        let (keyword, most) = match words.first() {
            Some(&("v" | "V")) => ("v", 3),
            Some(&("f" | "F")) => ("f", usize::MAX),
            _ => ("", 0),
        };
        if continued.is_none() || most == 0 {
            kept += keyword;
            kept.extend(words.drain(..).skip(1).take(most).flat_map(|word| [" ", word]));
        }
        kept.push('\n');
    }
    kept
}
