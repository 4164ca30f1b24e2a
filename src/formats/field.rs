//! What a column or a property means, from the names that other programs give it.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::text::quote;
use super::units;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    X,
    Y,
    Z,
    Vx,
    Vy,
    Vz,
    Mass,
    Life,
    Red,
    Green,
    Blue,
}

use Field::*;

pub const POSITION: [Field; 3] = [X, Y, Z];
pub const VELOCITY: [Field; 3] = [Vx, Vy, Vz];
pub const COLOR: [Field; 3] = [Red, Green, Blue];

impl Field {
    pub const ALL: [Self; 11] = [X, Y, Z, Vx, Vy, Vz, Mass, Life, Red, Green, Blue];

    pub fn name(self) -> &'static str {
        ["x", "y", "z", "vx", "vy", "vz", "mass", "life", "red", "green", "blue"][self as usize]
    }

    /// Its column in the list that `columns::bytes` gives, and its component there.
    #[inline]
    pub fn place(self) -> (usize, usize) {
        match self {
            Mass => (2, 0),
            Life => (3, 0),
            Red | Green | Blue => (4, (self as usize - Red as usize) % 3),
            _ => (self as usize / 3, self as usize % 3),
        }
    }
}

/// What a file's column holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column {
    Field(Field),
    /// The attribute with this index.
    Attribute(usize),
    Ignored,
    /// PLY: a count, then that many values to ignore.
    List,
}

/// The most columns in a table, and properties in a PLY element.
pub const MAX_COLUMNS: usize = 4096;
/// The name of a column to ignore, and what precedes the number of a column with no name.
pub const IGNORED: &str = "_";
pub const UNNAMED: &str = "column_";

const POSITION_WORDS: &str =
    "points point pos position positions coord coords coordinate coordinates xyz";
const VELOCITY_WORDS: &str = "v vel velocity velocities u";
const COLOR_WORDS: &str = "color colors colour colours rgb rgba";
/// Units, which may follow a name or fill a line below the names.
const UNITS: &str = "m cm mm um µm nm km ft in au pc kpc mpc ly s ms sec h yr myr gyr kg g msun \
                     msol per meter meters metre metres feet deg px unit units";

fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether a cell holds a unit or nothing: `km/s`, `[kg]`, `-`.
pub fn is_unit(cell: &str) -> bool {
    cell.starts_with(['[', '('])
        || units::is_known(cell)
        || words(&cell.to_lowercase()).all(|word| listed(UNITS, word))
}

/// Lower-case letters and digits, without units: `Velocity:0 [m/s]` becomes `velocity0`.
fn simplify(name: &str) -> String {
    let name = name.to_lowercase();
    let name = match name.split_once(['[', '(']) {
        Some((_, index)) if matches!(index.as_bytes(), [b'0'..=b'2', b']' | b')', ..]) => &name,
        Some((before, _)) => before,
        None => name.as_str(),
    };
    // CloudCompare's prefix for the properties that it does not know.
    let mut words: Vec<_> = words(name.strip_prefix("scalar_").unwrap_or(name)).collect();
    // No unit has more than four words.
    let mut starts = words.len().saturating_sub(4).max(1)..words.len();
    if let Some(at) = starts.find(|&at| units::ends_a_name(&words[at..])) {
        words.truncate(at);
    }
    while words.len() > 1 && words.pop_if(|word| listed(UNITS, word)).is_some() {}
    words.concat()
}

/// Whether a name or a unit is that of a logarithm, as `mass [log Msun]` and `M [mag]` are.
pub fn is_logarithm(text: &str) -> bool {
    let starts_so = |word: &str| word.starts_with("log") || listed("ln lg dex mag", word);
    words(&text.to_lowercase()).any(starts_so)
}

/// From this rank on, a name has other common meanings.
const GUESS: u8 = 2;

/// The field, and a rank: where two names give one field, the lower rank wins.
fn meaning(name: &str, all: &[String]) -> Option<(Field, u8)> {
    // yt's prefix.
    if let Some(rest) = name.strip_prefix("particle") {
        return meaning(rest, all).map(|(field, rank)| (field, rank.max(1)));
    }
    if let Some(field) = Field::ALL.into_iter().find(|field| field.name() == name) {
        return Some((field, 0));
    }
    for (list, fields) in
        [(POSITION_WORDS, POSITION), (VELOCITY_WORDS, VELOCITY), (COLOR_WORDS, COLOR)]
    {
        for (field, marks) in fields.into_iter().zip([['x', '0'], ['y', '1'], ['z', '2']]) {
            // LAMMPS's xu is an unwrapped position.
            let after = name.strip_prefix(marks[0]).filter(|&stem| stem != "u");
            let stem = name.strip_suffix(marks).or(after);
            // v1 and u2 are more often just numbered columns.
            let numbered = name.len() == 2
                && name.ends_with(marks[1])
                && !all.contains(&format!("{}0", &name[..1]));
            if stem.is_some_and(|stem| listed(list, stem)) && !numbered {
                return Some((field, 1));
            }
        }
    }
    // These mean something only together: a lone r is a radius, and u and v map a texture.
    for (names, fields) in [
        (["r", "g", "b"], COLOR),
        (["rf", "gf", "bf"], COLOR),
        (["diffusered", "diffusegreen", "diffuseblue"], COLOR),
        (["u", "v", "w"], VELOCITY),
        (["rx", "ry", "rz"], POSITION),
    ] {
        let at = names.iter().position(|&member| member == name);
        if let Some(at) = at.filter(|_| names.iter().all(|n| all.iter().any(|a| a == n))) {
            return Some((fields[at], if name.ends_with('f') { 3 } else { 2 }));
        }
    }
    match name {
        "masses" => Some((Mass, 1)),
        "m" => Some((Mass, 2)),
        "easting" => Some((X, 2)),
        "northing" => Some((Y, 2)),
        "elevation" | "elev" => Some((Z, 2)),
        // Beside a width, it is a size.
        "height" if all.iter().any(|other| other == "width") => None,
        "height" | "altitude" => Some((Z, 3)),
        _ => None,
    }
}

/// What each name could mean, before choosing among names that mean the same.
pub fn meanings(names: &[String]) -> Vec<Option<(Field, u8)>> {
    let simple: Vec<_> = names.iter().map(|name| simplify(name)).collect();
    let plain = |(name, simple_name): (&String, &String)| {
        meaning(simple_name, &simple).filter(|_| !is_logarithm(name))
    };
    let mut meanings: Vec<_> = names.iter().zip(&simple).map(plain).collect();
    // In a catalogue of stars, M is the absolute magnitude.
    let moves = meanings.iter().flatten().any(|meaning| VELOCITY.contains(&meaning.0));
    let keeps_case = names.iter().any(|name| name.starts_with('x'));
    if let Some(at) = names.iter().position(|name| name == "M").filter(|_| keeps_case && !moves) {
        meanings[at] = None;
    }
    meanings
}

/// Notes on the names that could have meant something else than the `columns` that they gave.
pub fn guesses(names: &[String], columns: &[Column]) -> Vec<String> {
    let (mut guessed, mut notes) = (Vec::new(), Vec::new());
    for ((name, column), meaning) in names.iter().zip(columns).zip(meanings(names)) {
        let shown = quote(name.as_bytes());
        match (column, meaning) {
            (Column::Field(field), Some((_, GUESS..))) => {
                guessed.push(format!("{shown} as {}", field.name()));
            }
            (Column::Attribute(_), _)
                if listed("m mass masses", &simplify(name))
                    && !columns.contains(&Column::Field(Mass)) =>
            {
                notes.push(format!(
                    "{shown} seems to be a magnitude or a logarithm, so it is not used as the \
                     mass; if it is the mass, rename it `mass`"
                ));
            }
            _ => {}
        }
    }
    notes.extend((!guessed.is_empty()).then(|| format!("read {}", guessed.join(", "))));
    notes
}

/// The names of the components of a vector that has one name in the file.
pub fn components(name: &str, count: usize) -> Vec<String> {
    match count {
        1 => vec![name.into()],
        3 => ["x", "y", "z"].map(|axis| format!("{name}_{axis}")).into(),
        _ => (0..count).map(|index| format!("{name}_{index}")).collect(),
    }
}

/// What each column holds, and the attributes' names. No field and no name is given twice.
/// The names in `no_fields` are attributes, whatever they mean elsewhere.
pub fn resolve(names: &[String], no_fields: &[&str]) -> Result<(Vec<Column>, Vec<String>)> {
    let meanings = meanings(names);
    let mut columns = vec![Column::Ignored; names.len()];
    for field in Field::ALL {
        let mut claims: Vec<_> = (meanings.iter().enumerate())
            .filter(|(at, _)| !no_fields.iter().any(|name| name.eq_ignore_ascii_case(&names[*at])))
            .filter_map(|(at, meaning)| meaning.filter(|m| m.0 == field).map(|m| (m.1, at)))
            .collect();
        claims.sort_unstable();
        match claims[..] {
            [(best, a), (next, b), ..] if best == next => {
                bail!("columns {} and {} could both be {}", a + 1, b + 1, field.name())
            }
            [(_, at), ..] => columns[at] = Column::Field(field),
            [] => {}
        }
    }
    let attributes = name_attributes(names, &mut columns);
    Ok((columns, attributes))
}

/// Makes an attribute of each column that is ignored so far, and returns their names.
pub fn name_attributes(names: &[String], columns: &mut [Column]) -> Vec<String> {
    let (mut attributes, mut taken) = (Vec::new(), HashSet::new());
    for ((column, name), number) in columns.iter_mut().zip(names).zip(1..) {
        if *column == Column::Ignored && name != IGNORED {
            let mut name =
                if name.is_empty() { format!("{UNNAMED}{number}") } else { name.clone() };
            while !taken.insert(name.clone()) {
                name = format!("{name}_{number}");
            }
            *column = Column::Attribute(attributes.len());
            attributes.push(name);
        }
    }
    attributes
}

pub fn has_x_and_y(columns: &[Column]) -> bool {
    columns.contains(&Column::Field(X)) && columns.contains(&Column::Field(Y))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(header: &str) -> String {
        let names: Vec<_> = header.split(',').map(String::from).collect();
        let name = |column| if let Column::Field(field) = column { field.name() } else { "_" };
        resolve(&names, &[]).unwrap().0.into_iter().map(name).collect::<Vec<_>>().join(",")
    }

    #[test]
    fn other_programs_names_are_known() {
        for (header, expected) in [
            ("Velocity:0,Velocity:1,Velocity_Magnitude,Points:0,Points_1", "vx,vy,_,x,y"),
            ("//X,Y,Z,R,G,B,Rf,Gf,Bf,Nx", "x,y,z,red,green,blue,_,_,_,_"),
            (",pos[0],pos[1],x_vel,V_y (km/s),Mass [kg]", "_,x,y,vx,vy,mass"),
            ("x_kpc,y/m,vz_km_s,m,r,u,v", "x,y,vz,mass,_,_,_"),
            ("Easting,Northing,Elevation,Height", "x,y,z,_"),
            ("particle_position_x,particle_position_y,particle_velocity_z", "x,y,vz"),
            ("x,y,xu,M,vx [log km/s],log_z", "x,y,_,_,_,_"),
            ("x,y,width,height", "x,y,_,_"),
            ("x,y,vx,M", "x,y,vx,mass"),
            ("x,y,Points:0,V1,V2,é", "x,y,_,_,_,_"),
        ] {
            assert_eq!(resolved(header), expected);
        }
    }
}
