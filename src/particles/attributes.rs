//! Named, typed values that particles carry from a file to the styles and the exports.

use serde::{Deserialize, Serialize};
use std::ops::Range;

/// One value for each particle, under a name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub name: String,
    pub values: Values,
}

impl Attribute {
    /// The attribute of some of the particles.
    pub fn slice(&self, range: Range<usize>) -> Self {
        Self { name: self.name.clone(), values: self.values.slice(range) }
    }
}

/// An attribute's values. Among floats, NaN stands for a missing value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Values {
    F32(Vec<f32>),
    F64(Vec<f64>),
    I64(Vec<i64>),
    U64(Vec<u64>),
    U8(Vec<u8>),
    U16(Vec<u16>),
    Text(Vec<String>),
}

/// Evaluates an expression with `$list` as the values, whatever their type. `$same` makes
/// `Values` of that type.
macro_rules! any_type {
    ($values:expr, |$list:ident, $same:pat_param| $result:expr) => {
        any_type!($values, $list, $same, $result, F32 F64 I64 U64 U8 U16 Text)
    };
    ($values:expr, $list:ident, $same:pat_param, $result:expr, $($type:ident)*) => {
        match $values {
            $(Values::$type($list) => {
                let $same = Values::$type;
                $result
            })*
        }
    };
}

impl Values {
    pub fn len(&self) -> usize {
        any_type!(self, |values, _| values.len())
    }

    pub fn is_number(&self) -> bool {
        !matches!(self, Self::Text(_))
    }

    /// `None` for text and past the end. Integers beyond 2^53 are rounded.
    pub fn number(&self, index: usize) -> Option<f64> {
        match self {
            Self::F32(values) => values.get(index).map(|&value| value.into()),
            Self::F64(values) => values.get(index).copied(),
            Self::I64(values) => values.get(index).map(|&value| value as f64),
            Self::U64(values) => values.get(index).map(|&value| value as f64),
            Self::U8(values) => values.get(index).map(|&value| value.into()),
            Self::U16(values) => values.get(index).map(|&value| value.into()),
            Self::Text(_) => None,
        }
    }

    /// A value of any type as text, with all its digits. `None` past the end.
    pub fn text(&self, index: usize) -> Option<String> {
        any_type!(self, |values, _| values.get(index).map(ToString::to_string))
    }

    /// A copy of some of the values, or none if the range runs past the end.
    pub fn slice(&self, range: Range<usize>) -> Self {
        any_type!(self, |values, same| same(part(values, range)))
    }

    pub(super) fn retain(&mut self, kept: &[bool]) {
        any_type!(self, |values, _| retain(values, kept))
    }

    /// Adds values of the same type. Panics for another type.
    pub fn append(&mut self, more: &Self) {
        match (self, more) {
            (Self::F32(values), Self::F32(more)) => values.extend_from_slice(more),
            (Self::F64(values), Self::F64(more)) => values.extend_from_slice(more),
            (Self::I64(values), Self::I64(more)) => values.extend_from_slice(more),
            (Self::U64(values), Self::U64(more)) => values.extend_from_slice(more),
            (Self::U8(values), Self::U8(more)) => values.extend_from_slice(more),
            (Self::U16(values), Self::U16(more)) => values.extend_from_slice(more),
            (Self::Text(values), Self::Text(more)) => values.extend_from_slice(more),
            _ => panic!("an attribute's type differs between runs of particles"),
        }
    }
}

/// A copy of part of a column, which is empty if the column is.
pub(super) fn part<T: Clone>(column: &[T], range: Range<usize>) -> Vec<T> {
    column.get(range).unwrap_or_default().to_vec()
}

/// Leaves in a column only the values whose flag is set.
pub(super) fn retain<T>(column: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    column.retain(|_| kept.next() == Some(&true));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::particles::Particles;

    fn labelled() -> Particles {
        let attributes = [
            ("ID", Values::U64(vec![1, u64::MAX - 1, 3])),
            ("id", Values::I64(vec![-1, -2, -3])),
            ("Name", Values::Text(["a", "b", "c"].map(String::from).into())),
        ];
        let attributes = attributes.map(|(name, values)| Attribute { name: name.into(), values });
        Particles {
            position: vec![[0.0; 3]; 3],
            attributes: attributes.into(),
            ..Default::default()
        }
    }

    #[test]
    fn slices_join_up_again() {
        let (whole, mut joined) = (labelled(), Particles::default());
        assert_eq!(whole.slice(1..2).attributes[0].values, Values::U64(vec![u64::MAX - 1]));
        [0..1, 1..1, 1..3].into_iter().for_each(|range| joined.append(&whole.slice(range)));
        assert_eq!(joined, whole);
    }

    #[test]
    fn an_exact_name_wins_over_one_in_another_case() {
        let particles = labelled();
        let first = |name| particles.attribute(name).map(|found| found.values.number(0));
        assert_eq!(first("id"), Some(Some(-1.0)));
        assert_eq!(first("Id"), Some(Some(1.0)));
        assert_eq!(first("name"), Some(None));
        assert_eq!(first("mass"), None);
    }
}
