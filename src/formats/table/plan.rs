//! Finding, in the first lines of a table, where its rows start and what they hold.

use anyhow::{Result, anyhow, bail, ensure};

use super::cell::{comment, is_blank, is_number, split};
use super::dialect::{self, Line};
use super::rows::{Column, RowFormat};
use super::unnamed;
use crate::formats::field::{self, Field};
use crate::formats::options::{ReadOptions, Separator};
use crate::formats::text::{self, quote};

/// How many lines are examined, besides comments and empty ones.
const SAMPLE: usize = 400;
const MAX_COLUMNS: usize = 4096;
const NAME_THEM: &str = "name the columns in order with --columns, as in --columns x,y,z,_,mass";

pub struct Plan {
    pub format: RowFormat,
    /// The number of the first row's line.
    pub first_line: usize,
    /// A count above the rows, as XYZ and PTS files have: its line and its value.
    pub claimed: Option<(usize, usize)>,
    pub notes: Vec<String>,
}

/// Whether any of the first lines of a text looks like a row of numbers.
pub fn has_rows(start: &[u8]) -> bool {
    let starts_a_number = |line: &Line| !line.text.iter().any(|byte| b"=[]{}".contains(byte));
    Sample::new(start, 0).lines.iter().any(|line| starts_a_number(line) && line.is_data())
}

struct Sample<'a> {
    lines: Vec<Line<'a>>,
    /// Without their marks.
    comments: Vec<Line<'a>>,
}

impl<'a> Sample<'a> {
    fn new(start: &'a [u8], skipped: usize) -> Self {
        let (mut lines, mut comments) = (Vec::new(), Vec::new());
        for (text, number) in text::lines(start).zip(1..).skip(skipped) {
            match comment(text) {
                Some(text) => comments.push(Line { number, text }),
                None if is_blank(text) => {}
                None if lines.len() < SAMPLE => lines.push(Line { number, text }),
                None => break,
            }
        }
        Self { lines, comments }
    }
}

pub fn plan(start: &[u8], options: &ReadOptions) -> Result<Plan> {
    let Sample { lines, comments } = Sample::new(start, options.skip_lines.unwrap_or(0));
    let too_wide = |line: &&Line| {
        Separator::ALL.iter().any(|&s| {
            split(line.text, s).nth(MAX_COLUMNS).is_some() && line.numbers(s) > MAX_COLUMNS
        })
    };
    if let Some(line) = lines.iter().find(too_wide) {
        bail!("line {}: it has more than the limit of {MAX_COLUMNS} columns", line.number);
    }

    // The header is the last line with an x and a y that stands above the first row. A title may
    // look like a row, but only a row is followed by more of its shape.
    let separator = options.separator.unwrap_or_else(|| dialect::separator(&lines));
    let header_at =
        lines.iter().position(|line| names(line, separator, None).is_some()).map(|first| {
            let above_rows = lines[first..].iter().take_while(|line| !line.is_data());
            first
                + above_rows
                    .enumerate()
                    .filter(|(_, line)| names(line, separator, None).is_some())
                    .last()
                    .map_or(0, |(at, _)| at)
        });
    let (header, separator, rows) = match header_at {
        Some(at) => {
            let separator =
                options.separator.unwrap_or_else(|| dialect::separator(&lines[at + 1..]));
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
            let between = |line: &&Line| is_units(line, separator) || count(line).is_some();
            let skipped = lines[at + 1..].iter().take_while(between).count();
            (Some(lines[at]), separator, &lines[at + 1 + skipped..])
        }
        None => (None, separator, &lines[first_row(&lines, separator)..]),
    };
    let Some(first) = rows.first() else {
        bail!("it has no rows of numbers; Sparkfield reads Tipsy, PLY, CSV, TSV and XYZ");
    };
    let above = &lines[..lines.len() - rows.len()];
    let width = usual_width(rows, separator).unwrap_or_else(|| first.cells(separator).len());

    let mut notes = Vec::new();
    let mut rows = rows;
    let mut has_index = false;
    if header.is_none() && is_numbering(rows, separator) {
        has_index = first.cells(separator)[0].is_empty();
        notes.push(format!("line {} numbers the columns, and was skipped", first.number));
        rows = &rows[1..];
    }
    let cells: Vec<_> = rows.iter().map(|line| line.cells(separator)).collect();
    let named = match header {
        Some(line) => names(&line, separator, Some(width)).map(|names| (line, names)),
        None => (comments.iter().rev().filter(|line| line.number < first.number).take(SAMPLE))
            .find_map(|line| {
                Some((
                    *line,
                    names(line, separator, Some(width)).filter(|names| names.len() == width)?,
                ))
            }),
    };
    let fields = match (&options.columns, named) {
        (Some(list), _) => listed(list, width)?,
        (None, Some((line, mut names))) => {
            // R writes each row's name in quotes, under no heading.
            if names.len() + 1 == width
                && first.text.starts_with(b"\"")
                && !first.text.trim_ascii().ends_with(b"\"")
            {
                names.insert(0, String::new());
            }
            let fields = field::resolve(&names)
                .map_err(|e| anyhow!("line {}: {e}; {NAME_THEM}", line.number))?;
            notes.extend(field::ignored(&names, &fields));
            fields
        }
        (None, None) => {
            refuse_unknown_names(above, separator, width)?;
            let regular: Vec<_> = cells.iter().filter(|row| row.len() == width).cloned().collect();
            let (fields, note) = unnamed::fields(&regular, separator, has_index)?;
            notes.extend(note);
            let title = above.last().filter(|line| line.cells(separator).len() == width);
            notes.extend(title.map(|line| format!("line {} was taken for a title", line.number)));
            fields
        }
    };

    // Its first cell could be a label that starts with a comment mark.
    let hidden =
        comments.iter().find(|line| line.is_data() && line.cells(separator).len() == width);
    if let Some(line) = hidden.filter(|_| fields[0].is_none()) {
        notes.push(format!("line {} looks like a row, but was skipped as a comment", line.number));
    }

    let used = rows.iter().zip(&cells).flat_map(|(line, cells)| {
        cells
            .iter()
            .zip(&fields)
            .filter(|(_, field)| field.is_some())
            .map(|(cell, _)| (line.number, *cell))
    });
    let format = RowFormat {
        separator,
        spelling: dialect::spelling(used, separator, options.decimal)?,
        columns: fields.into_iter().map(Column::from).collect(),
        header: header.map_or(Vec::new(), |line| line.text.trim_ascii().to_vec()),
        has_flags: true,
    };
    let claimed =
        above.iter().rev().take(2).rev().find_map(|line| Some((line.number, count(line)?)));
    Ok(Plan { format, first_line: rows[0].number, claimed, notes })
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
                cells.retain(|cell| !matches!(cell, [b'[' | b'(', ..]));
            }
            (cells.len() <= MAX_COLUMNS && !cells.iter().all(|cell| is_number(cell)))
                .then_some(())?;
            let names: Vec<_> = cells.into_iter().map(text::to_string).collect();
            let meanings = field::meanings(&names);
            let has = |field| meanings.iter().flatten().any(|meaning| meaning.0 == field);
            (has(Field::X) && has(Field::Y)).then_some(names)
        })
    });
    readings.min_by_key(|names| Some(names.len()) != width)
}

/// The value of a line that holds one whole number.
fn count(line: &Line) -> Option<usize> {
    str::from_utf8(line.text).ok()?.trim().trim_end_matches([',', ';']).parse().ok()
}

fn is_units(line: &Line, separator: Separator) -> bool {
    split(line.text, separator).all(|cell| field::is_unit(&text::to_string(cell)))
}

/// The commonest number of cells among the lines that hold numbers.
fn usual_width(lines: &[Line], separator: Separator) -> Option<usize> {
    let rows = lines.iter().filter(|line| line.numbers(separator) >= 2);
    let widths: Vec<_> = rows.map(|line| line.cells(separator).len()).collect();
    widths
        .iter()
        .copied()
        .max_by_key(|&width| (widths.iter().filter(|&&w| w == width).count(), width))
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

/// The fields that `--columns` gives.
fn listed(list: &str, width: usize) -> Result<Vec<Option<Field>>> {
    let names: Vec<_> = list.split(',').map(|name| name.trim().to_owned()).collect();
    let mut fields = field::resolve(&names).map_err(|error| anyhow!("in --columns, {error}"))?;
    let unknown = |(name, field): &(&String, &Option<Field>)| {
        field.is_none() && !["", "_", "-"].contains(&name.as_str())
    };
    if let Some((name, _)) = names.iter().zip(&fields).find(unknown) {
        let known = Field::ALL.map(Field::name).join(" ");
        bail!(
            "--columns has the unknown name {}; use {known}, or _ to ignore a column",
            quote(name.as_bytes())
        );
    }
    ensure!(
        fields.contains(&Some(Field::X)) && fields.contains(&Some(Field::Y)),
        "--columns needs an x and a y"
    );
    ensure!(
        fields.len() <= width,
        "--columns names {} columns, but the rows have {width}",
        fields.len()
    );
    fields.resize(width, None);
    Ok(fields)
}
