//! Numbered file names, such as `frame%04d.png`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// A path whose file name has a place for a number: `%d`, or `%04d` for leading zeros.
///
/// Any other `%` is a character like the rest, as is the one in `100%done.png`.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    folder: PathBuf,
    before: OsString,
    digits: usize,
    after: OsString,
}

impl Pattern {
    /// `None` for an ordinary name.
    pub fn parse(path: &Path) -> Option<Self> {
        let name = path.file_name()?.as_encoded_bytes();
        let (start, length, digits) = memchr::memchr_iter(b'%', name).find_map(|at| {
            let digit = |byte: u8| usize::from(byte - b'0');
            match name[at + 1..] {
                [b'd', next, ..] if next.is_ascii_alphabetic() => None,
                [b'd', ..] => Some((at, 2, 1)),
                [b'0', n @ b'1'..=b'9', b'd', ..] => Some((at, 4, digit(n))),
                [b'0', b'1', n @ b'0'..=b'9', b'd', ..] => Some((at, 5, 10 + digit(n))),
                _ => None,
            }
        })?;
        // SAFETY: both parts come from `as_encoded_bytes`, cut next to ASCII characters.
        let [before, after] = [&name[..start], &name[start + length..]]
            .map(|part| unsafe { OsStr::from_encoded_bytes_unchecked(part) }.to_owned());
        Some(Self { folder: path.parent()?.to_owned(), before, digits, after })
    }

    /// Numbers an ordinary name: `run.csv` gives `run_000100.csv`.
    pub(super) fn after_stem(path: &Path) -> Self {
        let (mut before, mut after) =
            (path.file_stem().unwrap_or_default().to_owned(), OsString::from("."));
        before.push("_");
        after.push(path.extension().unwrap_or_default());
        Self { folder: path.parent().unwrap_or(Path::new("")).to_owned(), before, digits: 6, after }
    }

    /// A name for the whole set: `run_%04d.vtp` gives `run.vtp`.
    pub(super) fn unnumbered(&self) -> PathBuf {
        let before = self.before.to_string_lossy();
        let before = before.trim_end_matches(['_', '-', '.', ' ']);
        let mut name = OsString::from(if before.is_empty() { "series" } else { before });
        name.push(&self.after);
        self.folder.join(name)
    }

    /// Like [`Pattern::parse`], for files to read, where a `*` may also stand for the number.
    pub(super) fn parse_input(path: &Path) -> Option<Self> {
        Self::parse(path).or_else(|| {
            let (before, after) = path.file_name()?.to_str()?.split_once('*')?;
            let (folder, before, after) = (path.parent()?.to_owned(), before.into(), after.into());
            Some(Self { folder, before, digits: 1, after })
        })
    }

    /// The files that exist with any digits in the number's place, in order of that number.
    pub(super) fn existing(&self) -> Vec<(u64, PathBuf)> {
        let (before, after) = (self.before.as_encoded_bytes(), self.after.as_encoded_bytes());
        let numbered = |entry: std::fs::DirEntry| {
            let name = entry.file_name();
            let digits = name.as_encoded_bytes().strip_prefix(before)?.strip_suffix(after)?;
            digits.iter().all(u8::is_ascii_digit).then_some(())?;
            Some((str::from_utf8(digits).ok()?.parse().ok()?, self.folder.join(&name)))
        };
        let entries = Path::new(".").join(&self.folder).read_dir().into_iter().flatten();
        let mut found = Vec::from_iter(entries.flatten().filter_map(numbered));
        found.sort();
        found
    }

    /// The file with the lowest number, of those that exist already under the names it gives.
    pub fn first_existing(&self) -> Option<PathBuf> {
        self.existing()
            .into_iter()
            .find(|(number, path)| self.path(*number) == *path)
            .map(|it| it.1)
    }

    pub fn path(&self, number: u64) -> PathBuf {
        let mut name = self.before.clone();
        name.push(format!("{number:0digits$}", digits = self.digits));
        name.push(&self.after);
        self.folder.join(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_format_in_the_file_name_is_a_pattern() {
        for (name, seventh) in [
            ("f%04d.png", Some("f0007.png")),
            ("out/%d.csv", Some("out/7.csv")),
            ("50% of %s %010d.png", Some("50% of %s 0000000007.png")),
            ("100%done.png", None),
            ("a%20d.png", None),
            ("%04d/f.png", None),
            ("f%", None),
        ] {
            let path = Pattern::parse(Path::new(name)).map(|pattern| pattern.path(7));
            assert_eq!(path.as_deref(), seventh.map(Path::new), "{name}");
        }
    }
}
