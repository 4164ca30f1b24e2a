//! What the columns of a table with no header hold, as far as their values show it.

use anyhow::{Result, bail};

use super::cell::any_number;
use crate::scene::reading::Separator;

/// Fewer whole numbers that never repeat could well be masses.
const FEWEST_IDS: usize = 20;

/// A name for each column, which is empty where its meaning is unknown.
/// With `has_index`, the first column is known to number the rows. With `is_counted`, their count
/// stands above them.
pub fn names(
    rows: &[Vec<&[u8]>],
    separator: Separator,
    has_index: bool,
    is_counted: bool,
) -> Result<Vec<String>> {
    // A column with no number in it is a label, such as the element in a chemist's XYZ file.
    let width = rows.first().map_or(0, Vec::len);
    let (places, columns): (Vec<usize>, Vec<Vec<f64>>) = (usize::from(has_index)..width)
        .map(|at| (at, rows.iter().filter_map(|row| any_number(row.get(at)?)).collect::<Vec<_>>()))
        .filter(|(_, values)| !values.is_empty())
        .unzip();

    // "1,5,2,25" may be two numbers with decimal commas.
    let all_whole =
        rows.iter().flatten().all(|cell| !cell.iter().any(|byte| b".eE\"".contains(byte)));
    let maybe_halves =
        separator == Separator::Comma && all_whole && columns.len() > 3 && columns.len() % 2 == 0;
    let found = is_counted.then(|| pts(&columns)).flatten().or_else(|| guess(&columns));
    let Some(found) = found.filter(|_| !maybe_halves) else {
        let mut example = vec!["_"; width];
        places.iter().zip(["x", "y", "z"]).for_each(|(&at, name)| example[at] = name);
        bail!(
            "it has no header, and its {} columns of numbers could mean several things; name \
             them, with _ for one to ignore, as in --columns {} (any name but x y z vx vy vz \
             mass life red green blue makes an attribute)",
            columns.len(),
            example[..width.min(20)].join(",")
        );
    };
    let mut names = vec![String::new(); width];
    places.iter().zip(found.split(',')).for_each(|(&at, name)| names[at] = name.into());
    Ok(names)
}

/// PTS has an intensity after the position: a whole number, or a fraction from 0 to 1.
fn pts(columns: &[Vec<f64>]) -> Option<&'static str> {
    let all = |at: usize, test: fn(f64) -> bool| columns[at].iter().copied().all(test);
    let is_whole = |at| all(at, |v| v.fract() == 0.0);
    let is_byte = |at| is_whole(at) && all(at, |v| (0.0..=255.0).contains(&v));
    // The first of four columns could also be an id or a mass.
    let is_coordinate =
        |at: usize| !is_whole(at) && columns[at].iter().any(|&v| v != columns[at][0]);
    match columns.len() {
        4 if is_coordinate(0) && (is_whole(3) || all(3, |v| (0.0..=1.0).contains(&v))) => {
            Some("x,y,z,intensity")
        }
        7 if (4..7).all(is_byte) && !(4..7).all(|at| all(at, |v| v <= 15.0)) => {
            Some("x,y,z,intensity,red,green,blue")
        }
        _ => None,
    }
}

/// The names of columns of numbers, with commas between them. An empty name is an attribute's.
pub fn guess(columns: &[Vec<f64>]) -> Option<&'static str> {
    let values = |from: usize, count: usize| columns[from..from + count].iter().flatten().copied();
    let colors = |from| {
        values(from, 3).all(|v| v.fract() == 0.0 && (0.0..=255.0).contains(&v))
            && values(from, 3).any(|v| v > 15.0)
    };
    let normals = |from: usize| {
        let vectors = columns[from].iter().zip(&columns[from + 1]).zip(&columns[from + 2]);
        vectors.map(|((x, y), z)| x * x + y * y + z * z).all(|square| (square - 1.0).abs() < 0.01)
    };
    // Colours from 0 to 1 would look like slow velocities.
    let velocities = |from| {
        !normals(from)
            && (values(from, 3).any(|v| !(0.0..=1.0).contains(&v))
                || values(from, 3).all(|v| v == 0.0))
    };
    let masses = |at| values(at, 1).all(|v| v > 0.0);
    // Row numbers, or ids in any order: whole numbers that never repeat.
    let counts = |at: usize| {
        let mut sorted = columns[at].clone();
        sorted.sort_by(f64::total_cmp);
        sorted.dedup();
        let are_ids = sorted.len() >= FEWEST_IDS
            && values(at, 1).all(|v| v.fract() == 0.0 && v < 1e15)
            && sorted.len() == columns[at].len();
        are_ids
            || columns[at].len() > 2 && columns[at].windows(2).all(|pair| pair[1] == pair[0] + 1.0)
    };

    Some(match columns.len() {
        2 | 3 => "x,y,z",
        6 if colors(3) => "x,y,z,red,green,blue",
        6 if normals(3) => "x,y,z,nx,ny,nz",
        6 if velocities(3) => "x,y,z,vx,vy,vz",
        7 if colors(3) && colors(4) => return None,
        7 if colors(4) => "x,y,z,,red,green,blue",
        7 if colors(3) => "x,y,z,red,green,blue",
        7 if masses(6) && !masses(0) && !counts(6) && velocities(3) => "x,y,z,vx,vy,vz,mass",
        7 if masses(0) && !masses(6) && !counts(0) && velocities(4) => "mass,x,y,z,vx,vy,vz",
        9 if colors(3) && normals(6) => "x,y,z,red,green,blue,nx,ny,nz",
        9 if normals(3) && colors(6) => "x,y,z,nx,ny,nz,red,green,blue",
        _ => return None,
    })
}
