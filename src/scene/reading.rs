//! What settles the reading of an ambiguous particle file: flags, and a layer's `read` table.

use super::schema::{Describe, Visitor, key};
use clap::ValueEnum;

const HEADING: &str = "Reading particle files";

// No doc comment here: clap would make it the description of every command that has these.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct ReadOptions {
    /// What each column holds, in order, with _ for one to ignore: x,y,z,_,mass
    #[arg(long, value_name = "NAMES", help_heading = HEADING)]
    pub columns: Option<String>,

    /// What stands between the values
    #[arg(long, ignore_case = true, help_heading = HEADING)]
    pub separator: Option<Separator>,

    /// The decimal mark
    #[arg(long, ignore_case = true, help_heading = HEADING)]
    pub decimal: Option<Decimal>,

    /// Ignore this many lines at the top of the file
    #[arg(long, value_name = "N", default_value_t, hide_default_value = true, help_heading = HEADING)]
    pub skip_lines: u64,

    /// Drop the rows whose position, velocity, mass or colour is a NaN or an infinity
    #[arg(long, help_heading = HEADING)]
    pub skip_invalid: bool,
}

impl ReadOptions {
    /// Whether they say how a table is laid out, which makes any text a table.
    pub fn shapes_a_table(&self) -> bool {
        self.separator.is_some() || self.decimal.is_some() || self.skip_lines > 0
    }

    /// These options, with those of `others` wherever they give none.
    pub fn or(&self, others: &Self) -> Self {
        Self {
            columns: self.columns.clone().or_else(|| others.columns.clone()),
            separator: self.separator.or(others.separator),
            decimal: self.decimal.or(others.decimal),
            skip_lines: if self.skip_lines > 0 { self.skip_lines } else { others.skip_lines },
            skip_invalid: self.skip_invalid || others.skip_invalid,
        }
    }
}

impl Describe for ReadOptions {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.heading("Reading the file", false);
        let columns = "What each column holds, in order, with _ for one to ignore: x,y,z,_,mass";
        let mut names = self.columns.take().unwrap_or_default();
        v.text(key("columns", "", columns).restarts(), &mut names);
        self.columns = Some(names).filter(|names| !names.is_empty());
        let separator = key("separator", "", "The character that separates the values").restarts();
        let names = ["auto", "tab", "semicolon", "bar", "comma", "space"];
        optional(&mut self.separator, |chosen| v.choice(separator, chosen, &names));
        let decimal = key("decimal", "", "The decimal mark").restarts();
        optional(&mut self.decimal, |chosen| {
            v.choice(decimal, chosen, &["auto", "point", "comma"])
        });
        let lines = key("skip_lines", "", "How many lines to ignore at the top of the file");
        v.integer(lines.restarts(), &mut self.skip_lines, 0..=u32::MAX.into());
        let invalid = "Drop the rows whose position, velocity, mass or colour is not finite";
        v.flag(key("skip_invalid", "", invalid).restarts(), &mut self.skip_invalid);
    }
}

/// Lets `choose` change a value by its index, which is 0 for none and 1 for the first variant.
fn optional<T: ValueEnum + PartialEq>(value: &mut Option<T>, choose: impl FnOnce(&mut usize)) {
    let variants = T::value_variants();
    let mut index =
        variants.iter().position(|it| Some(it) == value.as_ref()).map_or(0, |at| at + 1);
    choose(&mut index);
    *value = index.checked_sub(1).map(|at| variants[at].clone());
}

/// In order of preference, where two fit a file equally well. The value is the byte.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Separator {
    #[value(alias = "\t", alias = "\\t")]
    Tab = b'\t',
    #[value(alias = ";")]
    Semicolon = b';',
    #[value(alias = "|")]
    Bar = b'|',
    #[value(alias = ",")]
    Comma = b',',
    // Any run of spaces and tabs.
    #[value(alias = " ")]
    #[default]
    Space = b' ',
}

impl Separator {
    pub const ALL: [Self; 5] = [Self::Tab, Self::Semicolon, Self::Bar, Self::Comma, Self::Space];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Decimal {
    #[value(alias = ".")]
    #[default]
    Point,
    #[value(alias = ",")]
    Comma,
}
