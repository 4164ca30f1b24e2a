//! The chemists' XYZ: a count, a title, and a row for each atom. In extended XYZ the title is a
//! list of `key=value`, and `Properties` declares the columns.

use anyhow::{Context, Result, bail, ensure};

use super::{Dialect, Header, Lines, finite};
use crate::formats::Loaded;
use crate::formats::field::{self, COLOR, Column, Field, MAX_COLUMNS, POSITION, VELOCITY};
use crate::formats::table::{self, any_number, is_blank, is_filled, is_number};
use crate::formats::text::{self, quote};
use crate::particles::Values;

pub static DIALECT: Dialect =
    Dialect { starts_frame: |line| table::count(line).is_some(), header, finish: use_momenta };

/// Whether a text starts as XYZ does. A count above rows of plain numbers is a table's.
pub fn is_xyz(start: &[u8]) -> bool {
    let mut lines = text::lines(start).skip_while(|line| !is_filled(line));
    let Some(count) = lines.next().and_then(table::count) else { return false };
    let title = lines.next().unwrap_or_default();
    let mut rest = lines.filter(|line| is_filled(line)).peekable();
    let title = rest.next_if(|line| is_blank(title) && !is_atom(line)).unwrap_or(title);
    let first = rest.peek().copied().unwrap_or_default();
    // Where the title is missing, a row stands in its place, and the rows end a line early.
    let is_row =
        is_atom(title) || text::words(title).all(is_number) && text::words(title).count() == 4;
    let ends_early = rest.nth(count.saturating_sub(1)).is_none_or(|it| table::count(it).is_some());
    value_of("properties", title).is_some() || is_atom(first) && !(is_row && ends_early)
}

/// Whether a line has a name or an atomic number, and then three numbers.
fn is_atom(line: &[u8]) -> bool {
    let words = Vec::from_iter(text::words(line).take(5));
    let is_element = |word| matches!(table::count(word), Some(1..=118));
    words.len() >= 4
        && words[1..4].iter().all(|word| is_number(word))
        && (words[0].iter().all(|byte| byte.is_ascii_alphanumeric() || b"_+-'*".contains(byte))
            && !is_number(words[0])
            || words.len() == 4 && is_element(words[0]))
}

/// The value of a key in a title, without its quotes. There may be spaces around the `=`.
fn value_of<'a>(key: &str, title: &'a [u8]) -> Option<&'a [u8]> {
    let mut rest = title;
    while let Some(at) = memchr::memchr(b'=', rest) {
        let before = rest[..at].trim_ascii_end();
        let name = before.rsplit(|byte| b" \t,".contains(byte)).next()?;
        let value;
        (value, rest) = match rest[at + 1..].trim_ascii_start() {
            [quote @ (b'"' | b'\''), text @ ..] => text.split_at(memchr::memchr(*quote, text)?),
            text => {
                text.split_at(text.iter().take_while(|byte| !byte.is_ascii_whitespace()).count())
            }
        };
        if name.eq_ignore_ascii_case(key.as_bytes()) {
            return Some(value.strip_suffix(b",").unwrap_or(value));
        }
    }
    None
}

fn header(lines: &mut Lines) -> Result<Header> {
    let count_line = lines.place.line;
    let count = table::count(lines.take()?).unwrap_or_default();
    let mut title = lines.take()?.to_vec();
    // Empty lines may stand before the title.
    if count > 0 && is_blank(&title) && lines.peek()?.is_some_and(|line| !is_atom(line)) {
        title = lines.take()?.to_vec();
    }
    let time = value_of("time", &title).and_then(finite);
    let step =
        ["step", "timestep", "i"].iter().find_map(|key| super::parse(value_of(key, &title)?));
    let mut header = Header { count, count_line, time, step, ..Header::default() };
    match value_of("properties", &title) {
        Some(list) => {
            let at_line = || format!("line {}: Properties={}", lines.place.line - 1, quote(list));
            header.columns = declared(&text::to_string(list)).with_context(at_line)?;
            header.is_declared = true;
        }
        None => {
            lines.peek()?;
            undeclared(&mut header, &title, lines.ahead()?)?;
        }
    }
    Ok(header)
}

/// The columns that a list such as `species:S:1:pos:R:3` declares.
fn declared(list: &str) -> Result<Vec<(Column, String, Values)>> {
    let parts = Vec::from_iter(list.split(':'));
    let (properties, []) = parts.as_chunks::<3>() else {
        bail!("each property needs a name, a type and a count, as in pos:R:3")
    };
    let mut columns: Vec<(Column, String, Values)> = Vec::new();
    for &[name, kind, count] in properties {
        let shown = quote(name.as_bytes());
        let count = count.parse().ok().filter(|&count| count <= MAX_COLUMNS - columns.len());
        let count =
            count.with_context(|| format!("{shown} needs a count, of up to {MAX_COLUMNS}"))?;
        let values = match kind {
            "R" | "r" => Values::F64(Vec::new()),
            "I" | "i" => Values::I64(Vec::new()),
            "S" | "s" | "L" | "l" => Values::Text(Vec::new()),
            _ => bail!("the type of {shown} must be R, I, S or L"),
        };
        let fields: &[Field] = match (&*name.to_lowercase(), count) {
            ("pos" | "positions", 2 | 3) => &POSITION,
            ("velo" | "vel" | "velocity" | "velocities", 2 | 3) => &VELOCITY,
            ("mass" | "masses", 1) => &[Field::Mass],
            ("color", 3) => &COLOR,
            _ => &[],
        };
        for (at, name) in field::components(name, count).into_iter().enumerate() {
            let own = fields.get(at).map(|&field| Column::Field(field));
            let own = own.filter(|own| columns.iter().all(|other| other.0 != *own));
            columns.push((own.unwrap_or(Column::Ignored), name, values.clone()));
        }
    }
    ensure!(columns.iter().any(|it| it.0 == Column::Field(Field::Y)), "it declares no pos");
    Ok(columns)
}

/// An element and a position. Any further columns are named by the title, or else guessed.
fn undeclared(header: &mut Header, title: &[u8], ahead: &[u8]) -> Result<()> {
    let rows = text::lines(ahead).filter(|line| is_filled(line)).take(header.count.min(400));
    let cells = |row| text::words(row).take_while(|word| !word.starts_with(b"#"));
    let width = rows.clone().next().map_or(4, |row| cells(row).count().max(4));
    ensure!(width <= MAX_COLUMNS, "it has more than the limit of {MAX_COLUMNS} columns");
    let mut names =
        Vec::from_iter(text::words(title).filter(|&it| it != b"#").map(text::to_string));
    let is_header = |names: &[String]| {
        names.len() == width && field::resolve(names, &[]).is_ok_and(|it| field::has_x_and_y(&it.0))
    };
    if !is_header(&names) {
        let numbers =
            |at| Vec::from_iter(rows.clone().filter_map(|row| any_number(cells(row).nth(at)?)));
        let columns = Vec::from_iter((1..width).filter(|_| width > 4).map(numbers));
        let guess = table::guess(&columns).filter(|guess| guess.starts_with('x'));
        let guess = guess.filter(|_| columns.iter().all(|column| !column.is_empty()));
        let mut known = ["species"].into_iter().chain(guess.unwrap_or("x,y,z").split(','));
        let name = |number| match known.next() {
            None | Some("") => format!("{}{number}", field::UNNAMED),
            Some(name) => name.into(),
        };
        names = (1..=width).map(name).collect();
        if width > 4 || rows.clone().next().and_then(|row| cells(row).next()).is_some_and(is_number)
        {
            header.notes.push(format!("no Properties, so read as --columns {}", names.join(",")));
        }
    }
    let (columns, _) = field::resolve(&names, &[])?;
    header.notes.extend(field::guesses(&names, &columns));
    let fields = columns
        .into_iter()
        .map(|it| if matches!(it, Column::Field(_)) { it } else { Column::Ignored });
    header.columns = fields.zip(names).map(|(it, name)| (it, name, Values::Text(vec![]))).collect();
    Ok(())
}

/// ASE stores momenta, and not velocities.
fn use_momenta(loaded: &mut Loaded) {
    let (particles, names) = (&mut loaded.particles, field::components("momenta", 3));
    let momenta = names.iter().map(|name| Some(&particles.attribute(name)?.values));
    let Some(momenta) =
        momenta.collect::<Option<Vec<_>>>().filter(|_| particles.velocity.is_empty())
    else {
        return;
    };
    let velocity = |(at, &mass): (usize, &f32)| {
        let velocity = [0, 1, 2]
            .map(|axis| (momenta[axis].number(at).unwrap_or(f64::NAN) / f64::from(mass)) as f32);
        velocity.iter().all(|value| value.is_finite()).then_some(velocity)
    };
    let velocities: Option<Vec<_>> = particles.mass.iter().enumerate().map(velocity).collect();
    let note = match velocities.filter(|all| !all.is_empty()) {
        Some(velocities) => {
            particles.velocity = velocities;
            particles.attributes.retain(|it| !names.contains(&it.name.to_lowercase()));
            "its velocities are its momenta divided by its masses"
        }
        None => "it has momenta, but no masses to divide them by, so its atoms start at rest",
    };
    loaded.notes.push(note.into());
}
