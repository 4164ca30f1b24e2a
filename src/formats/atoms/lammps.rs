//! The text dumps of LAMMPS and LIGGGHTS, in the styles `atom` and `custom`.

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, DVec3};

use super::{Dialect, Header, Lines, finite, parse};
use crate::formats::field::{Column, Field, MAX_COLUMNS, POSITION};
use crate::formats::text::{self, quote};
use crate::particles::Values;

pub static DIALECT: Dialect = Dialect { starts_frame: is_item, header, finish: |_| () };

/// What may follow `x`, `y` and `z` in the names of a position, in order of preference: nothing,
/// `u` for unwrapped, and `s` for scaled, which means fractions of the box.
const POSITION_ENDINGS: [&str; 4] = ["", "u", "s", "su"];

pub fn is_item(line: &[u8]) -> bool {
    line.trim_ascii_start().get(..5).is_some_and(|word| word.eq_ignore_ascii_case(b"ITEM:"))
}

fn header(lines: &mut Lines) -> Result<Header> {
    let (mut header, mut to_position) = (Header { is_declared: true, ..Header::default() }, None);
    loop {
        let (number, line) = next(lines)?;
        let words =
            Vec::from_iter(text::words(&line.trim_ascii()[5.min(line.trim_ascii().len())..]));
        let item = text::to_string(&words.join(&b' ')).to_lowercase();
        let wrong = || format!("line {number}: {} lacks its numbers", quote(&line));
        match item.as_str() {
            _ if !is_item(&line) => {
                bail!("line {number}: {} should start with ITEM:", quote(&line))
            }
            "timestep" => header.step = text::words(&next(lines)?.1).next().and_then(parse),
            "time" => header.time = finite(&next(lines)?.1),
            "number of atoms" => {
                let (number, line) = next(lines)?;
                (header.count_line, header.count) = (number, parse(&line).with_context(wrong)?);
            }
            _ if item.starts_with("box bounds") => {
                let mut rows = Vec::new();
                for _ in 0..3 {
                    rows.push(Vec::from_iter(text::words(&next(lines)?.1).map_while(finite)));
                }
                to_position = Some(box_transform(&item, &rows).with_context(wrong)?);
            }
            _ if item.starts_with("atoms") => {
                ensure!(header.count_line > 0, "line {number}: no NUMBER OF ATOMS comes before it");
                let names = words[1..].iter().map(|word| text::to_string(word)).collect();
                let is_scaled =
                    name_columns(&mut header, names).with_context(|| format!("line {number}"))?;
                ensure!(
                    !is_scaled || to_position.is_some(),
                    "line {number}: its positions are fractions of the box, but it has no BOX BOUNDS"
                );
                header.from_fractions = to_position.filter(|_| is_scaled);
                return Ok(header);
            }
            _ if item.starts_with("number of") => bail!(
                "line {number}: it is a LAMMPS dump of bonds or cells, not of atoms; write one with \
                 `dump custom`"
            ),
            _ => {
                while lines.peek()?.is_some_and(|line| !is_item(line)) {
                    lines.take()?;
                }
            }
        }
    }
}

/// The number and text of the next line that is not empty.
fn next(lines: &mut Lines) -> Result<(u64, Vec<u8>)> {
    let is_there = lines.peek()?.is_some();
    let number = lines.place.line;
    ensure!(is_there, "it is cut short at line {}, in a frame's header", number - 1);
    Ok((number, lines.take()?.to_vec()))
}

/// What turns fractions of the box into positions, from the three `rows` below the `item`.
fn box_transform(item: &str, rows: &[Vec<f64>]) -> Option<DAffine3> {
    let column =
        |at: usize| Some(DVec3::new(*rows[0].get(at)?, *rows[1].get(at)?, *rows[2].get(at)?));
    if item.contains("abc") {
        // Each row has an edge of the box, and then one coordinate of its corner.
        let corner = column(3)?;
        let [a, b, c] = [0, 1, 2].map(|edge| DVec3::from_slice(&rows[edge]));
        return Some(DAffine3::from_cols(a, b, c, corner));
    }
    let [xy, xz, yz] = if item.contains("xy") { column(2)?.to_array() } else { [0.0; 3] };
    // A tilted box is given by the upright one around it.
    let low = column(0)? - DVec3::new(xy.min(0.0) + xz.min(0.0), yz.min(0.0), 0.0);
    let high = column(1)? - DVec3::new(xy.max(0.0) + xz.max(0.0), yz.max(0.0), 0.0);
    let size = high - low;
    let [a, b, c] = [[size.x, 0.0, 0.0], [xy, size.y, 0.0], [xz, yz, size.z]].map(DVec3::from);
    Some(DAffine3::from_cols(a, b, c, low))
}

/// Returns whether the positions are fractions of the box.
fn name_columns(header: &mut Header, names: Vec<String>) -> Result<bool> {
    ensure!(names.len() <= MAX_COLUMNS, "it has more than the limit of {MAX_COLUMNS} columns");
    let find = |name: &str| names.iter().position(|other| other.eq_ignore_ascii_case(name));
    let ending_of = |field: Field| {
        POSITION_ENDINGS
            .into_iter()
            .find(|ending| find(&format!("{}{ending}", field.name())).is_some())
    };
    let endings = POSITION.map(ending_of);
    let [Some(x), Some(_), _] = endings else {
        bail!("its atoms have no positions; add x y z to the dump command")
    };
    let is_scaled = x.starts_with('s');
    ensure!(
        endings.iter().flatten().all(|ending| ending.starts_with('s') == is_scaled),
        "only some axes of its positions are scaled; dump x y z, or xs ys zs"
    );
    let mut columns = vec![Column::Ignored; names.len()];
    for field in Field::ALL {
        let ending = endings.get(field as usize).copied().flatten().unwrap_or_default();
        if let Some(at) = find(&format!("{}{ending}", field.name())) {
            columns[at] = Column::Field(field);
        }
    }
    let column = |(column, name): (Column, String)| {
        // A column of floats may hold whole numbers only, in some frames.
        let is_whole = ["id", "type", "mol", "proc", "ix", "iy", "iz"]
            .contains(&&*name.to_lowercase())
            || name.starts_with("i_");
        let values = if is_whole { Values::I64(vec![]) } else { Values::F64(vec![]) };
        (column, name, values)
    };
    header.columns = columns.into_iter().zip(names).map(column).collect();
    Ok(is_scaled)
}
