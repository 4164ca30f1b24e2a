//! How a part of a scene describes its keys.
//!
//! One description serves the file reader, the file writer, the overlay's editor and the
//! reference in the manual, so that a key's name, unit and limits stand in one place.

use super::palette;
use super::role::Role;
use glam::{Vec2, Vec3};
use std::ops::RangeInclusive;

/// The largest magnitude of any number in a scene. Its square still fits an `f32`.
pub const HUGE: f32 = 1e18;
pub const ANY: RangeInclusive<f32> = -HUGE..=HUGE;
pub const NOT_NEGATIVE: RangeInclusive<f32> = 0.0..=HUGE;
pub const POSITIVE: RangeInclusive<f32> = 1e-18..=HUGE;
pub const FRACTION: RangeInclusive<f32> = 0.0..=1.0;

/// A range that may be left out. It has all the digits of a survey's coordinates, and either end
/// may be infinite.
pub type Span = Option<[f64; 2]>;

/// One key of a scene file.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    /// Empty for a pure number.
    pub unit: &'static str,
    pub help: &'static str,
    /// The key shapes the starting state, so changing it restarts the simulation.
    pub restarts: bool,
    /// It restarts, but also acts in every step, as a tank's walls do.
    pub acts_later: bool,
    /// Whether the editor shows it. See [`Key::shown_if`].
    pub is_shown: bool,
    /// What the editor shows for a whole number that is 0, where that has a meaning of its own.
    pub zero_word: Option<&'static str>,
    label: Option<&'static str>,
    role: Option<Role>,
}

pub const fn key(name: &'static str, unit: &'static str, help: &'static str) -> Key {
    Key {
        name,
        unit,
        help,
        restarts: false,
        acts_later: false,
        is_shown: true,
        zero_word: None,
        label: None,
        role: None,
    }
}

impl Key {
    pub const fn restarts(self) -> Self {
        Self { restarts: true, ..self }
    }

    /// For a key that restarts the simulation, but that a resumed checkpoint can apply.
    pub const fn restarts_and_acts_later(self) -> Self {
        Self { restarts: true, acts_later: true, ..self }
    }

    /// Keeps a key out of the editor where it does nothing. Unlike [`Visitor::applies`], this still
    /// lets a file give it.
    pub const fn shown_if(self, is_shown: bool) -> Self {
        Self { is_shown, ..self }
    }

    /// For a key whose name is not plain enough for the editor.
    pub const fn labelled(self, label: &'static str) -> Self {
        Self { label: Some(label), ..self }
    }

    pub const fn zero_is(self, word: &'static str) -> Self {
        Self { zero_word: Some(word), ..self }
    }

    /// For a key whose role does not follow from its name.
    pub const fn plays(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    /// What the editor calls it.
    pub fn label(&self) -> String {
        let spaced = || capitalised(&self.name.replace('_', " ").replace("color", "colour"));
        self.label.map_or_else(spaced, str::to_owned)
    }

    pub fn role(&self) -> Role {
        self.role.unwrap_or_else(|| Role::usual(self.name, self.unit))
    }
}

/// A table of a scene file.
pub trait Describe {
    /// Shows every key to the visitor, which may change the values.
    fn describe(&mut self, visitor: &mut dyn Visitor);

    /// What an item of a list is called, if it has a name.
    fn title(&self) -> Option<&str> {
        None
    }

    /// A rule that spans several keys: the key to blame, and what is wrong with it.
    fn conflict(&self) -> Option<(&'static str, String)> {
        None
    }
}

/// Something that reads, writes or edits a scene.
pub trait Visitor {
    /// The editor puts the keys that follow under this heading, which may start folded.
    fn heading(&mut self, _title: &'static str, _is_open: bool) {}
    /// Whether to show it a run of keys that may do nothing here. Only the editor leaves any out.
    fn wants(&mut self, _is_in_use: bool) -> bool {
        true
    }
    fn number(&mut self, key: Key, value: &mut f32, range: RangeInclusive<f32>);
    fn integer(&mut self, key: Key, value: &mut u64, range: RangeInclusive<u64>);
    /// Three numbers, each within `range`.
    fn vector(&mut self, key: Key, value: &mut Vec3, range: RangeInclusive<f32>);
    /// Two numbers, each within `range`.
    fn pair(&mut self, key: Key, value: &mut Vec2, range: RangeInclusive<f32>);
    /// A list of pairs of numbers. Unless a visitor knows better, it is text: `[0, 0], [1, 2]`.
    fn points(&mut self, key: Key, value: &mut Vec<Vec2>) {
        points_as_text(self, key, value);
    }
    /// Unless a visitor knows better, it is text: `0, 1`.
    fn span(&mut self, key: Key, value: &mut Span) {
        let shown = value.map_or_else(String::new, |[low, high]| format!("{low}, {high}"));
        let mut text = shown.clone();
        self.text(key, &mut text);
        let ends = text.split(['[', ']', ',', ' ']).filter(|word| !word.is_empty());
        match ends.map(str::parse).collect::<Result<Vec<f64>, _>>().as_deref() {
            Ok([]) => *value = None,
            Ok(&[low, high]) => *value = Some([low, high]),
            _ => {}
        }
    }
    /// An sRGB colour, or else the word `other`. Unless a visitor knows better, it is text.
    fn color_or(&mut self, key: Key, value: &mut Option<[u8; 3]>, other: &'static str) {
        let mut text = value.map_or_else(|| other.into(), palette::to_hex);
        self.text(key, &mut text);
        *value = palette::parse_hex(&text);
    }
    /// A list of sRGB colours. Unless a visitor knows better, it is a list of names: `#ff8800`.
    fn colors(&mut self, key: Key, value: &mut Vec<[u8; 3]>) {
        let mut names = value.iter().map(|&color| palette::to_hex(color)).collect();
        self.names(key, &mut names);
        if let Some(colors) = names.iter().map(|name| palette::parse_hex(name)).collect() {
            *value = colors;
        }
    }
    /// The number of a named palette, or of one that [`palette::custom`] made from a list.
    fn palette(&mut self, key: Key, value: &mut usize) {
        if *value < palette::NAMES.len() {
            return self.choice(key, value, palette::NAMES);
        }
        let mut stops = palette::stops(*value);
        self.colors(key, &mut stops);
        *value = if stops.is_empty() { 0 } else { palette::custom(&stops) };
    }
    /// A list of numbers. Only files and the manual have a use for it.
    fn numbers(&mut self, _key: Key, _value: &mut Vec<f64>) {}
    /// The same for a list of values of any type.
    fn values(&mut self, _key: Key, _value: &mut Vec<toml::Value>) {}
    fn flag(&mut self, key: Key, value: &mut bool);
    fn choice(&mut self, key: Key, chosen: &mut usize, names: &[&'static str]);
    fn text(&mut self, key: Key, value: &mut String);
    fn names(&mut self, key: Key, value: &mut Vec<String>);
    /// Free text, for which these are the usual values.
    fn name(&mut self, key: Key, value: &mut String, _usual: &[&'static str]) {
        self.text(key, value);
    }
    /// Whether to show it a key that only some kinds of a table have, such as a box's `size`.
    /// The key's help must say which kinds, since the reader quotes it when it refuses the key.
    fn applies(&mut self, _key: Key, to_this_kind: bool) -> bool {
        to_this_kind
    }
    fn code(&mut self, key: Key, value: &mut Code);
    fn table(&mut self, key: Key, value: &mut dyn Describe);
    fn list(&mut self, key: Key, value: &mut dyn List, lengths: RangeInclusive<usize>);
}

impl dyn Visitor + '_ {
    /// A choice among the variants of an enum made by [`choices!`].
    pub fn pick<C: Choice>(&mut self, key: Key, value: &mut C) {
        let mut chosen = C::ALL.iter().position(|choice| choice == value).unwrap_or(0);
        self.choice(key, &mut chosen, C::NAMES);
        *value = C::ALL[chosen];
    }
}

/// OpenCL C written in a scene.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub text: String,
    /// The line of the scene file on which the text starts, or 0 if it is from no file.
    pub line: usize,
}

impl PartialEq for Code {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

/// Values that are no part of a scene's file, such as those that the editor can go back to. So
/// any two are equal.
#[derive(Clone, Debug, Default)]
pub struct Remembered<T>(pub T);

impl<T> PartialEq for Remembered<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// An array of tables.
pub trait List {
    fn count(&self) -> usize;
    fn item(&mut self, index: usize) -> &mut dyn Describe;
    /// Appends an item with default values.
    fn grow(&mut self);
    fn delete(&mut self, index: usize);
}

impl<T: Describe + Default> List for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn item(&mut self, index: usize) -> &mut dyn Describe {
        &mut self[index]
    }

    fn grow(&mut self) {
        self.push(T::default());
    }

    fn delete(&mut self, index: usize) {
        self.remove(index);
    }
}

/// An enum whose variants have names in scene files and on the command line.
pub trait Choice: Copy + PartialEq + 'static {
    const ALL: &'static [Self];
    const NAMES: &'static [&'static str];

    fn name(self) -> &'static str;

    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|choice| choice.name().eq_ignore_ascii_case(name))
    }
}

/// Defines a [`Choice`] whose default is its first variant.
macro_rules! choices {
    ($(#[$doc:meta])* $name:ident {
        $(#[$first_doc:meta])* $first:ident = $first_text:literal,
        $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $name {
            $(#[$first_doc])* #[default] $first,
            $($(#[$variant_doc])* $variant,)*
        }

        impl $crate::scene::schema::Choice for $name {
            const ALL: &'static [Self] = &[Self::$first, $(Self::$variant),*];
            const NAMES: &'static [&'static str] = &[$first_text, $($text),*];

            fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }
    };
}
pub(crate) use choices;

/// The name that is most like `word`.
pub fn nearest<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.chars().take(64).flat_map(char::to_lowercase).collect();
    let likeness = |name: &&str| {
        strsim::normalized_damerau_levenshtein(&word, name) + strsim::jaro_winkler(&word, name)
    };
    names.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// The name that `word` is likely a misspelling or a part of, if there is one.
pub fn near<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = word.to_lowercase();
    let is_near = |name: &&str| {
        let is_part =
            lower.len().min(name.len()) >= 3 && (name.contains(&lower) || lower.starts_with(name));
        // With another first letter, a short word is more likely another word.
        let same_start = name.chars().next() == lower.chars().next();
        let slips = if same_start { name.len().div_ceil(3) } else { name.len() / 5 };
        is_part || lower.len() <= 64 && strsim::damerau_levenshtein(&lower, name) <= slips
    };
    nearest(word, names.into_iter().filter(is_near))
}

/// The `f64` that is written like this `f32`, so that 0.01 stays 0.01.
pub fn widen(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(f64::from(value))
}

/// Shows a visitor a list of pairs as text.
pub fn points_as_text<V: Visitor + ?Sized>(visitor: &mut V, key: Key, value: &mut Vec<Vec2>) {
    let shown = value.iter().map(Vec2::to_string).collect::<Vec<_>>().join(", ");
    let mut text = shown.clone();
    visitor.text(key, &mut text);
    let words = text.split(['[', ']', ',', ' ']).filter(|word| !word.is_empty());
    if text != shown
        && let Ok(numbers) = words.map(str::parse).collect::<Result<Vec<f32>, _>>()
        && let (pairs, []) = numbers.as_chunks()
    {
        *value = pairs.iter().copied().map(Vec2::from).collect();
    }
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
