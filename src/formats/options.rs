//! The flags that settle what a text file leaves ambiguous.

use serde::{Deserialize, Serialize};

const HEADING: &str = "Reading particle files";

// No doc comment here: clap would make it the description of every command that has these.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// What each column holds, in order, with _ for one to ignore: x,y,z,_,mass
    #[arg(long, value_name = "NAMES", help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<String>,

    /// What stands between the values
    #[arg(long, ignore_case = true, help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub separator: Option<Separator>,

    /// The decimal mark
    #[arg(long, ignore_case = true, help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<Decimal>,

    /// Ignore this many lines at the top of the file
    #[arg(long, value_name = "N", help_heading = HEADING)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_lines: Option<usize>,

    /// Drop the rows whose position, velocity, mass or colour is a NaN or an infinity
    #[arg(long, help_heading = HEADING)]
    pub skip_invalid: bool,
}

impl ReadOptions {
    /// Whether they say how a table is laid out, which makes any text a table.
    pub fn shapes_a_table(&self) -> bool {
        self.separator.is_some() || self.decimal.is_some() || self.skip_lines.is_some()
    }
}

/// In order of preference, where two fit a file equally well. The value is the byte.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Separator {
    #[value(alias = "\t", alias = "\\t")]
    #[serde(alias = "\t")]
    Tab = b'\t',
    #[value(alias = ";")]
    #[serde(alias = ";")]
    Semicolon = b';',
    #[value(alias = "|")]
    #[serde(alias = "|")]
    Bar = b'|',
    #[value(alias = ",")]
    #[serde(alias = ",")]
    Comma = b',',
    // Any run of spaces and tabs.
    #[value(alias = " ")]
    #[serde(alias = " ")]
    #[default]
    Space = b' ',
}

impl Separator {
    pub const ALL: [Self; 5] = [Self::Tab, Self::Semicolon, Self::Bar, Self::Comma, Self::Space];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Decimal {
    #[value(alias = ".")]
    #[serde(alias = ".")]
    #[default]
    Point,
    #[value(alias = ",")]
    #[serde(alias = ",")]
    Comma,
}
