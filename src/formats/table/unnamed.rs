//! What the columns of a table with no header hold, as far as their values show it.

use anyhow::{Result, bail};

use super::cell::Spelling;
use crate::formats::field::{COLOR, Field, POSITION, VELOCITY};
use crate::formats::options::{Decimal, Separator};

/// The field of each column, and a note unless the reading is the only one possible.
/// With `has_index`, the first column is known to number the rows.
pub fn fields(
    rows: &[Vec<&[u8]>],
    separator: Separator,
    has_index: bool,
) -> Result<(Vec<Option<Field>>, Option<String>)> {
    let number = |cell: &&[u8]| {
        [Decimal::Point, Decimal::Comma]
            .into_iter()
            .find_map(|decimal| Spelling { decimal, grouped: true }.number(cell))
    };
    // A column with no number in it is a label, such as the element in a chemist's XYZ file.
    let width = rows.first().map_or(0, Vec::len);
    let (places, columns): (Vec<usize>, Vec<Vec<f64>>) = (usize::from(has_index)..width)
        .map(|at| (at, rows.iter().filter_map(|row| number(row.get(at)?)).collect::<Vec<_>>()))
        .filter(|(_, values)| !values.is_empty())
        .unzip();

    // "1,5,2,25" may be two numbers with decimal commas.
    let all_whole =
        rows.iter().flatten().all(|cell| !cell.iter().any(|byte| b".eE\"".contains(byte)));
    let maybe_halves =
        separator == Separator::Comma && all_whole && columns.len() > 3 && columns.len() % 2 == 0;
    let Some(found) = guess(&columns).filter(|_| !maybe_halves) else {
        let mut example = vec!["_"; width];
        places.iter().zip(["x", "y", "z"]).for_each(|(&at, name)| example[at] = name);
        bail!(
            "it has no header, and its {} columns of numbers could mean several things; name \
             them, with _ for one to ignore, as in --columns {} (the names are x y z vx vy vz \
             mass life red green blue)",
            columns.len(),
            example[..width.min(20)].join(",")
        );
    };
    let mut fields = vec![None; width];
    places.iter().zip(found).for_each(|(&at, field)| fields[at] = field);
    let note = (width > 3).then(|| {
        let names: Vec<_> = fields.iter().map(|field| field.map_or("_", Field::name)).collect();
        format!("no header, so read as --columns {}", names.join(","))
    });
    Ok((fields, note))
}

fn guess(columns: &[Vec<f64>]) -> Option<Vec<Option<Field>>> {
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
    // Row numbers, which pandas and many programs put first.
    let counts = |at: usize| {
        columns[at].len() > 2 && columns[at].windows(2).all(|pair| pair[1] == pair[0] + 1.0)
    };

    let [position, velocity, color] = [POSITION, VELOCITY, COLOR].map(|fields| fields.map(Some));
    let (mass, three_ignored) = ([Some(Field::Mass)], [None; 3]);
    let parts: &[&[Option<Field>]] = match columns.len() {
        2 => &[&position[..2]],
        3 => &[&position],
        6 if colors(3) => &[&position, &color],
        6 if normals(3) => &[&position, &three_ignored],
        6 if velocities(3) => &[&position, &velocity],
        7 if colors(3) && colors(4) => return None,
        7 if colors(4) => &[&position, &[None], &color],
        7 if colors(3) => &[&position, &color, &[None]],
        7 if masses(6) && !masses(0) && !counts(6) && velocities(3) => {
            &[&position, &velocity, &mass]
        }
        7 if masses(0) && !masses(6) && !counts(0) && velocities(4) => {
            &[&mass, &position, &velocity]
        }
        9 if colors(3) && normals(6) => &[&position, &color, &three_ignored],
        9 if normals(3) && colors(6) => &[&position, &three_ignored, &color],
        _ => return None,
    };
    Some(parts.concat())
}
