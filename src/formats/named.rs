//! The columns of a binary file that gives each a name and a type, as NumPy and VTK do.

use anyhow::{Result, ensure};

use super::field::{self, COLOR, Column};
use super::units::Units;
use super::{Columns, Loaded, ReadOptions, table, text};
use crate::particles::{Attribute, Values};

pub struct NamedColumns {
    /// What each of the file's columns holds.
    pub columns: Vec<Column>,
    /// What its particles have.
    pub held: Columns,
    pub byte_colors: bool,
    units: Units,
    notes: Vec<String>,
}

impl NamedColumns {
    /// Takes a name and a type for each of the file's columns.
    pub fn new(typed: &[Attribute], options: &ReadOptions) -> Result<Self> {
        let names = Vec::from_iter(typed.iter().map(|it| it.name.clone()));
        let texts =
            Vec::from_iter(typed.iter().filter(|it| !it.values.is_number()).map(|it| &*it.name));
        let (columns, kept) = match &options.columns {
            Some(list) => table::listed(list, typed.len())?,
            None => field::resolve(&names, &texts)?,
        };
        ensure!(
            field::has_x_and_y(&columns),
            "its columns {} have no x and y; name them in order with --columns, as in --columns \
             x,y,z,_,mass",
            text::quote(names.join(", ").as_bytes())
        );
        let (mut attributes, mut byte_colors) = (Vec::new(), false);
        for (column, Attribute { name, values }) in columns.iter().zip(typed) {
            match *column {
                Column::Attribute(at) => {
                    attributes.push(Attribute { name: kept[at].clone(), values: values.clone() });
                }
                Column::Field(field) => {
                    ensure!(values.is_number(), "{} holds text", text::quote(name.as_bytes()));
                    byte_colors |= COLOR.contains(&field) && matches!(values, Values::U8(_));
                }
                _ => {}
            }
        }
        let (units, notes) = match &options.columns {
            Some(list) => (Units::listed(&columns, list), Vec::new()),
            None => (Units::new(&columns, &names, &[]), field::guesses(&names, &columns)),
        };
        Ok(Self {
            held: Columns::holding(&columns, attributes),
            columns,
            byte_colors,
            units,
            notes,
        })
    }

    /// Adds what the names say: the units, and notes on what was guessed.
    pub fn apply(self, loaded: &mut Loaded) {
        loaded.notes.extend(self.notes);
        self.units.apply(loaded);
    }
}
