//! Finding, in the first lines of a table, where its rows start and what they hold.

use anyhow::{Result, anyhow, bail, ensure};

use super::cell::{comment, count, is_blank, is_number, split};
use super::dialect::{self, Line};
use super::rows::RowFormat;
use super::{quotes, unnamed};
use crate::formats::READABLE;
use crate::formats::field::{self, Column, Field, IGNORED, MAX_COLUMNS};
use crate::formats::text::{self, quote};
use crate::formats::units::{self, Units};
use crate::particles::{Attribute, Values};
use crate::scene::reading::{ReadOptions, Separator};

/// How many lines are examined, besides comments and empty ones.
const SAMPLE: usize = 400;
const NAME_THEM: &str = "name the columns in order with --columns, as in --columns x,y,z,_,mass";

pub struct Plan {
    pub format: RowFormat,
    /// The first row's line number and byte offset.
    pub first_row: (u64, usize),
    /// A count above the rows, as XYZ and PTS files have: its line and its value.
    pub claimed: Option<(u64, usize)>,
    pub units: Units,
    pub notes: Vec<String>,
}

/// Whether any of the first lines of a text looks like a row of numbers.
pub fn has_rows(start: &[u8]) -> bool {
    let starts_a_number = |line: &Line| !line.text.iter().any(|byte| b"=[]{}".contains(byte));
    sample(start, 0).0.iter().any(|line| starts_a_number(line) && line.is_data())
}

/// The first lines after those `skipped`, and the comments among them without their marks.
fn sample(start: &[u8], skipped: u64) -> (Vec<Line<'_>>, Vec<Line<'_>>) {
    let (mut lines, mut comments, mut number, mut offset) = (Vec::new(), Vec::new(), 1, 0);
    for text in text::lines(start) {
        let line = Line { number, offset, text };
        (number, offset) = (number + quotes::height(text), offset + text.len());
        match comment(text) {
            _ if line.number <= skipped => {}
            Some(text) => comments.push(Line { text, ..line }),
            None if is_blank(text) => {}
            None if lines.len() < SAMPLE => lines.push(line),
            None => break,
        }
    }
    (lines, comments)
}

pub fn plan(start: &[u8], options: &ReadOptions) -> Result<Plan> {
    let (lines, comments) = sample(start, options.skip_lines);
    let too_wide = |line: &&Line| Separator::ALL.iter().any(|&s| line.numbers(s) > MAX_COLUMNS);
    if let Some(line) = lines.iter().find(too_wide) {
        bail!("line {}: it has more than the limit of {MAX_COLUMNS} columns", line.number);
    }

    // The header is the last line with an x and a y that stands above the first row. A title may
    // look like a row, but only a row is followed by more of its shape.
    let separator = options.separator.unwrap_or_else(|| dialect::separator(&lines));
    let is_header = |at: &usize| names(&lines[*at], separator, None).is_some();
    let header_at = (0..lines.len()).find(is_header).map(|first| {
        (first..lines.len())
            .take_while(|&at| !lines[at].is_data())
            .filter(is_header)
            .last()
            .unwrap_or(first)
    });
    let (header, separator, rows) = match header_at {
        Some(at) => {
            let separator =
                options.separator.unwrap_or_else(|| separator_below(&lines[at], &lines[at + 1..]));
            let width = lines[at].cells(separator).len();
            if let Some(lost) =
                lines[..at].iter().find(|line| line.numbers(separator) == width.max(2))
            {
                bail!(
                    "line {} has numbers, but the header is on line {}; move it to the top, or \
                     drop the lines above it with --skip-lines {}",
                    lost.number,
                    lines[at].number,
                    lines[at].number - 1
                );
            }
            let between = |line: &&Line| {
                is_units(line, separator)
                    || has_known_units(line, separator)
                    || count(line.text).is_some()
            };
            let skipped = lines[at + 1..].iter().take_while(between).count();
            (Some(lines[at]), separator, &lines[at + 1 + skipped..])
        }
        None => (None, separator, &lines[first_row(&lines, separator)..]),
    };
    let Some(first) = rows.first() else {
        bail!("it has no rows of numbers; {READABLE}");
    };
    let above = &lines[..lines.len() - rows.len()];
    let width = usual_width(rows, separator).unwrap_or_else(|| first.cells(separator).len());

    let (mut notes, mut rows, mut has_index) = (Vec::new(), rows, false);
    if header.is_none() && is_numbering(rows, separator) {
        has_index = first.cells(separator)[0].is_empty();
        notes.push(format!("line {} numbers the columns, and was skipped", first.number));
        rows = &rows[1..];
    }
    let cells: Vec<_> = rows.iter().map(|line| line.cells(separator)).collect();
    let named = match header {
        Some(line) => names(&line, separator, Some(width)).map(|names| (line, names)),
        None => (comments.iter().rev().filter(|line| line.number < first.number).take(SAMPLE))
            .filter_map(|line| Some((*line, names(line, separator, Some(width))?)))
            .find(|(_, names)| {
                [width, split(first.text, separator).count()].contains(&names.len())
            }),
    };
    // PTS has a count right above each scan.
    let has_counts = named.is_none() && above.last().is_some_and(|it| count(it.text).is_some());
    let mut units = Units::default();
    let (columns, attributes) = match (&options.columns, named) {
        (Some(list), _) => {
            let resolved = listed(list, width)?;
            units = Units::listed(&resolved.0, list);
            resolved
        }
        (None, Some((line, mut names))) => {
            // Under no heading, R writes each row's name in quotes, and pandas prints its number.
            let row = first.text.trim_ascii_end();
            let is_numbered = cells.len() > 1
                && (cells.iter().zip(0..))
                    .all(|(row, at)| row.first().and_then(|it| count(it)) == Some(at));
            let is_named = row.starts_with(b"\"") && !row.ends_with(b"\"");
            if names.len() + 1 == width && (is_named || is_numbered) {
                names.insert(0, String::new());
                notes.push(
                    "the header is one name short, so the first column was read as row labels"
                        .into(),
                );
            }
            let below = above.iter().chain(&comments);
            let below = below.filter(|it| (line.number + 1..first.number).contains(&it.number));
            let apart = units_apart(&line, below, separator, &names);
            let logarithms = names.iter().zip(&apart).filter(|it| field::is_logarithm(it.1));
            let resolved = field::resolve(&names, &Vec::from_iter(logarithms.map(|it| &**it.0)))
                .map_err(|e| anyhow!("line {}: {e}; {NAME_THEM}", line.number))?;
            ensure!(
                field::has_x_and_y(&resolved.0),
                "line {}: its x or y is a logarithm; to use it all the same, {NAME_THEM}",
                line.number
            );
            units = Units::new(&resolved.0, &names, &apart);
            notes.extend(field::guesses(&names, &resolved.0));
            resolved
        }
        (None, None) => {
            refuse_unknown_names(above, separator, width)?;
            let regular: Vec<_> = cells.iter().filter(|row| row.len() == width).cloned().collect();
            let mut names = unnamed::names(&regular, separator, has_index, has_counts)?;
            for (name, number) in names.iter_mut().zip(1..).filter(|(name, _)| name.is_empty()) {
                *name = format!("{}{number}", field::UNNAMED);
            }
            notes.push(format!("no header, so read as --columns {}", names.join(",")));
            let titles = Vec::from_iter(above.iter().filter(|line| count(line.text).is_none()));
            notes.extend(match titles[..] {
                [] => None,
                [only] => Some(format!("line {} was skipped as a title", only.number)),
                [first, .., last] => Some(format!(
                    "lines {} to {} were skipped as a title",
                    first.number, last.number
                )),
            });
            field::resolve(&names, &[])?
        }
    };
    ensure!(columns.len() <= MAX_COLUMNS, "it has more than the limit of {MAX_COLUMNS} columns");

    // Its first cell could be a label that starts with a comment mark.
    let hidden =
        comments.iter().find(|line| line.is_data() && line.cells(separator).len() == width);
    if let Some(line) = hidden.filter(|_| !matches!(columns[0], Column::Field(_))) {
        notes.push(format!("line {} looks like a row, but was skipped as a comment", line.number));
    }

    let spelling = |counts: fn(&Column) -> bool| {
        let used = rows.iter().zip(&cells).flat_map(|(line, cells)| {
            cells.iter().zip(&columns).filter(move |it| counts(it.1)).map(|it| (line.number, *it.0))
        });
        dialect::spelling(used, separator, options.decimal)
    };
    let untyped = |name| Attribute { name, values: Values::Text(Vec::new()) };
    let format = RowFormat {
        spelling: spelling(|column| matches!(column, Column::Field(_)))?,
        // Whole-numbered positions do not show the decimal mark.
        attribute_spelling: spelling(|column| *column != Column::Ignored).ok(),
        attributes: attributes.into_iter().map(untyped).collect(),
        header: header.map_or(Vec::new(), |line| line.text.trim_ascii().to_vec()),
        is_table: true,
        has_counts,
        separator,
        columns,
        ..RowFormat::default()
    };
    let claimed =
        above.iter().rev().take(2).rev().find_map(|line| Some((line.number, count(line.text)?)));
    Ok(Plan { format, first_row: (rows[0].number, rows[0].offset), claimed, units, notes })
}

/// What separates the cells of the `rows` below a header.
fn separator_below(header: &Line, rows: &[Line]) -> Separator {
    let found = dialect::separator(rows);
    // Spaces within cells, as in "HD 12", find more numbers than the separator that the header has.
    let fits_header = |&own: &Separator| {
        let width = header.cells(own).len();
        let fits =
            |row: &Line| (row.cells(own).len()..=split(row.text, own).count()).contains(&width);
        width > 1 && rows.iter().filter(|row| row.numbers(found) >= 2).all(fits)
    };
    let own = Separator::ALL.into_iter().find(fits_header);
    own.filter(|_| found == Separator::Space).unwrap_or(found)
}

/// A line's names, if x and y are among them. NumPy lets a header have another separator than
/// its rows, so each is tried, and one that gives `width` names is preferred.
fn names(line: &Line, separator: Separator, width: Option<usize>) -> Option<Vec<String>> {
    // "# columns: x y z"
    let after_label = memchr::memmem::find(line.text, b": ").map(|at| &line.text[at + 2..]);
    let readings = [Some(line.text), after_label].into_iter().flatten().flat_map(|text| {
        [separator].into_iter().chain(Separator::ALL).filter_map(move |separator| {
            let mut cells = Line { text, ..*line }.cells(separator);
            if separator == Separator::Space {
                // A unit in brackets may have several words.
                let mut is_open = false;
                cells.retain(|cell| {
                    let is_unit = is_open || matches!(cell, [b'[' | b'(', ..]);
                    is_open = is_unit && !cell.iter().any(|byte| b"])".contains(byte));
                    !is_unit
                });
            }
            (cells.len() <= MAX_COLUMNS && !cells.iter().all(|cell| is_number(cell)))
                .then_some(())?;
            let names: Vec<_> = cells.into_iter().map(quotes::unquoted).collect();
            let meanings = field::meanings(&names);
            let has = |field| meanings.iter().flatten().any(|meaning| meaning.0 == field);
            (has(Field::X) && has(Field::Y)).then_some(names)
        })
    });
    readings.min_by_key(|names| Some(names.len()) != width)
}

/// Each column's unit where it is no part of the name: from a line `below` the header, or from the
/// brackets that follow a name between spaces.
fn units_apart<'a>(
    header: &Line,
    mut below: impl Iterator<Item = &'a Line<'a>>,
    separator: Separator,
    names: &[String],
) -> Vec<String> {
    let units = below.find_map(|line| {
        let cells = Vec::from_iter(split(line.text, separator).map(text::to_string));
        let fits = separator != Separator::Space || cells.len() == names.len();
        (fits && has_known_units(line, separator)).then_some(cells)
    });
    let text = text::to_string(header.text);
    let mut rest = &*text;
    let after = |name: &String| {
        rest = rest.split_once(&**name)?.1.trim_start();
        let unit;
        (unit, rest) = rest.strip_prefix(['[', '('])?.split_once([']', ')'])?;
        Some(unit.to_owned())
    };
    units.unwrap_or_else(|| names.iter().map(after).map(Option::unwrap_or_default).collect())
}

fn is_units(line: &Line, separator: Separator) -> bool {
    split(line.text, separator).all(|cell| field::is_unit(&text::to_string(cell)))
}

/// Whether it gives units and no numbers. Its other cells may hold any words.
fn has_known_units(line: &Line, separator: Separator) -> bool {
    let cells = || split(line.text, separator);
    !cells().any(is_number)
        && cells().filter(|it| units::is_known(&text::to_string(it))).count() > 1
}

/// The commonest number of cells among the lines that hold numbers.
fn usual_width(lines: &[Line], separator: Separator) -> Option<usize> {
    let rows = lines.iter().filter(|line| line.numbers(separator) >= 2);
    let widths: Vec<_> = rows.map(|line| line.cells(separator).len()).collect();
    let rows_of = |width| widths.iter().filter(|&&other| other == width).count();
    widths.iter().copied().max_by_key(|&width| (rows_of(width), width))
}

/// Where rows start when there is no header. A damaged row counts, so that it is reported.
fn first_row(lines: &[Line], separator: Separator) -> usize {
    let Some(width) = usual_width(lines, separator) else { return lines.len() };
    let is_row = |line: &Line| {
        let (cells, numbers) = (line.cells(separator).len(), line.numbers(separator));
        let prose = separator == Separator::Space && numbers < 2;
        (cells == width && numbers > 0 && !prose) || (numbers >= 2 && numbers == cells)
    };
    lines.iter().position(is_row).unwrap_or(lines.len())
}

/// Whether the first row is the `0,1,2` or `,0,1,2` that pandas puts over unnamed columns.
fn is_numbering(rows: &[Line], separator: Separator) -> bool {
    let cells = rows[0].cells(separator);
    let (indexed, labels) = match &cells[..] {
        [[], labels @ ..] => (true, labels),
        labels => (false, labels),
    };
    let fractional =
        |line: &Line| line.cells(separator).iter().all(|cell| !cell.iter().all(u8::is_ascii_digit));
    rows.len() > 1
        && labels.iter().zip(0..).all(|(label, number)| *label == format!("{number}").as_bytes())
        && (indexed || separator != Separator::Space && rows[1..].iter().all(fractional))
}

/// Names that lack x and y must not be read as if they were x and y.
fn refuse_unknown_names(above: &[Line], separator: Separator, width: usize) -> Result<()> {
    let Some(line) = above.iter().rev().find(|line| !is_units(line, separator)) else {
        return Ok(());
    };
    let names: Vec<_> = line.cells(separator).into_iter().map(text::to_string).collect();
    // Between spaces, any title of the right length would look like names.
    let is_title = separator == Separator::Space
        && field::meanings(&names[..names.len().min(width)]).iter().all(Option::is_none);
    ensure!(
        names.len() != width || is_title,
        "line {}: the header {} has no x and y; {NAME_THEM}",
        line.number,
        quote(line.text)
    );
    Ok(())
}

/// The columns and attributes that `--columns` gives.
pub fn listed(list: &str, width: usize) -> Result<(Vec<Column>, Vec<String>)> {
    let name = |name: &str| if matches!(name, "" | "-") { IGNORED.into() } else { name.into() };
    let mut names: Vec<String> = list.split(',').map(str::trim).map(name).collect();
    ensure!(
        names.len() <= width,
        "--columns names {} columns, but the rows have {width}",
        names.len()
    );
    names.resize(width, IGNORED.into());
    let resolved = field::resolve(&names, &[]).map_err(|error| anyhow!("in --columns, {error}"))?;
    ensure!(field::has_x_and_y(&resolved.0), "--columns needs an x and a y");
    Ok(resolved)
}
