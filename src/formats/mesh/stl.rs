//! STL, in text and in binary. The normals that it stores are not used.

use super::check_count;
use anyhow::{Result, anyhow, ensure};
use glam::Vec3;
use std::io::Cursor;

/// The bytes before a binary file's triangles: a title of 80, and their count.
pub const HEADER: usize = 84;
pub const TRIANGLE_BYTES: usize = 50;

/// Many binary files begin with "solid", as text does. But text has no control character where
/// a binary file has the high byte of its count, unless it is UTF-16.
pub fn is_binary(start: &[u8]) -> bool {
    let is_utf16 = matches!(start, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
    !is_utf16 && start.get(HEADER - 1).is_some_and(|&byte| byte < b'\t')
}

pub fn is_text(text: &str) -> bool {
    text.lines().take(100).any(|line| starts_with(line, "solid") || starts_with(line, "facet"))
}

fn starts_with(line: &str, keyword: &str) -> bool {
    line.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case(keyword))
}

pub fn from_binary(mut bytes: Vec<u8>) -> Result<Vec<[Vec3; 3]>> {
    let count = u32::from_le_bytes(bytes[HEADER - 4..HEADER].try_into()?) as usize;
    let held = (bytes.len() - HEADER) / TRIANGLE_BYTES;
    ensure!(
        held == count,
        "it is not text, and as a binary STL file it announces {count} triangles but holds {held}; \
         export it again as OBJ or STL"
    );
    check_count(count)?;
    // `stl_io` would take a title that begins with "solid" for text.
    bytes[0] = 0;
    triangles(bytes)
}

/// `stl_io` reads a single, named solid in lower case with finite normals, so it is given that.
pub fn from_text(text: &str) -> Result<Vec<[Vec3; 3]>> {
    let (mut plain, mut facets) = (String::from("solid mesh\n"), 0);
    for line in text.lines() {
        if starts_with(line, "facet") {
            plain += "facet normal 0 0 0\n";
            facets += 1;
        } else if !starts_with(line, "solid") && !starts_with(line, "endsolid") {
            plain.extend([line, "\n"]);
        }
    }
    check_count(facets)?;
    plain += "endsolid\n";
    plain.make_ascii_lowercase();
    triangles(plain.into_bytes())
}

fn triangles(bytes: Vec<u8>) -> Result<Vec<[Vec3; 3]>> {
    let mut file = Cursor::new(bytes);
    let facets = stl_io::create_stl_reader(&mut file)?.zip(1..).map(|(facet, number)| {
        let facet = facet.map_err(|error| {
            let cause: String = error.to_string().chars().take(100).collect();
            anyhow!("facet {number} is damaged ({cause}); export it again")
        })?;
        Ok(facet.vertices.map(|vertex| Vec3::from(vertex.0)))
    });
    facets.collect()
}
