//! Text as people save it: UTF-8 or UTF-16, with or without a BOM, with any line ending.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

/// How much is read at a time, which is also the limit on a line's length.
pub(super) const BLOCK: usize = 1 << 20;

/// The whole of a small text file, with `\n` line endings. `limit` is in bytes.
pub fn read_to_string(path: &Path, limit: u64) -> Result<String> {
    let read = || {
        let file = open(path)?;
        let size = file.metadata()?.len();
        ensure!(size <= limit, "it has {size} bytes, and the limit is {limit}");
        let mut blocks = Blocks::new(file)?;
        let mut bytes = Vec::new();
        while let Some(block) = blocks.next()? {
            bytes.extend_from_slice(block);
        }
        ensure!(!bytes.contains(&0), "it is not a text file");
        Ok(to_string(&bytes).replace("\r\n", "\n"))
    };
    read().with_context(|| cannot_read(path))
}

pub(super) fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// Opens a regular file. Opening a pipe could wait for ever, and readers need to seek.
pub(super) fn open(path: &Path) -> Result<File> {
    match std::fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!("there is no such file"),
        Ok(found) if found.is_dir() => bail!("it is a folder; name a file in it"),
        Ok(found) if !found.is_file() => bail!("it is a device or a pipe; save it to a file first"),
        _ => Ok(File::open(path)?),
    }
}

/// The first block of a text file.
pub(super) fn start(path: &Path) -> Result<Vec<u8>> {
    Ok(Blocks::new(open(path)?)?.next()?.unwrap_or_default().to_vec())
}

/// UTF-8 where it is valid, and otherwise Latin-1, which older Windows programs write.
pub(super) fn to_string(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => bytes.iter().map(|&byte| char::from(byte)).collect(),
    }
}

/// Part of a file, made short and harmless enough to show in a message.
pub(super) fn quote(bytes: &[u8]) -> String {
    const SHOWN: usize = 60;
    let text = to_string(bytes.trim_ascii());
    let shown = text.chars().take(SHOWN).map(|c| if c.is_control() { ' ' } else { c });
    let more = if text.chars().nth(SHOWN).is_some() { "..." } else { "" };
    format!("\"{}{more}\"", shown.collect::<String>())
}

/// The lines of a block, each with its ending.
pub(super) fn lines(mut block: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = memchr::memchr(b'\n', block).map_or(block.len(), |at| at + 1);
        block.split_off(..length).filter(|line| !line.is_empty())
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Bytes,
    Utf16 { big_endian: bool },
}

/// A text file in blocks of whole lines, which end in `\n` or `\r\n`.
pub(super) struct Blocks {
    file: File,
    encoding: Encoding,
    buffer: Vec<u8>,
    /// How much of `buffer` was last handed out.
    given: usize,
    ended: bool,
    /// May rearrange whole lines, and says how many bytes of them are ready to hand out.
    pub prepare: fn(&mut [u8]) -> usize,
}

impl Blocks {
    pub fn new(mut file: File) -> Result<Self> {
        let mut start = Vec::new();
        file.by_ref().take(4).read_to_end(&mut start)?;
        let (encoding, mark) = match start[..] {
            [0xEF, 0xBB, 0xBF, ..] => (Encoding::Bytes, 3),
            [0xFF, 0xFE, ..] => (Encoding::Utf16 { big_endian: false }, 2),
            [0xFE, 0xFF, ..] => (Encoding::Utf16 { big_endian: true }, 2),
            [1..=127, 0, 1..=127, 0] => (Encoding::Utf16 { big_endian: false }, 0),
            [0, 1..=127, 0, 1..=127] => (Encoding::Utf16 { big_endian: true }, 0),
            _ => (Encoding::Bytes, 0),
        };
        file.seek(SeekFrom::Start(mark))?;
        Ok(Self {
            file,
            encoding,
            buffer: Vec::new(),
            given: 0,
            ended: false,
            prepare: |lines| lines.len(),
        })
    }

    pub fn next(&mut self) -> Result<Option<&[u8]>> {
        self.buffer.drain(..self.given);
        self.given = 0;
        while self.given == 0 && !self.ended {
            ensure!(self.buffer.len() < BLOCK, "a line is longer than the limit of 1 MiB");
            self.fill()?;
            self.mend_carriage_returns();
            let lines = memchr::memrchr(b'\n', &self.buffer).map_or(0, |at| at + 1);
            let lines = if self.ended { self.buffer.len() } else { lines };
            self.given = (self.prepare)(&mut self.buffer[..lines]);
        }
        if self.ended {
            self.given = self.buffer.len();
        }
        Ok(Some(&self.buffer[..self.given]).filter(|block| !block.is_empty()))
    }

    fn fill(&mut self) -> Result<()> {
        let mut source = self.file.by_ref().take(BLOCK as u64);
        let Encoding::Utf16 { big_endian } = self.encoding else {
            self.ended = source.read_to_end(&mut self.buffer)? < BLOCK;
            return Ok(());
        };
        let mut raw = Vec::new();
        self.ended = source.read_to_end(&mut raw)? < BLOCK;
        let (pairs, odd) = raw.as_chunks();
        ensure!(odd.is_empty(), "it ends in the middle of a UTF-16 character; it was cut short");
        let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        let mut units: Vec<u16> = pairs.iter().copied().map(unit).collect();
        if !self.ended && units.pop_if(|last| (0xD800..0xDC00).contains(last)).is_some() {
            // Half of a surrogate pair: leave it for the next block.
            self.file.seek(SeekFrom::Current(-2))?;
        }
        self.buffer.extend_from_slice(String::from_utf16_lossy(&units).as_bytes());
        Ok(())
    }

    /// Turns each `\r` that is known to stand alone into `\n`.
    fn mend_carriage_returns(&mut self) {
        let mut from = 0;
        while let Some(found) = memchr::memchr(b'\r', &self.buffer[from..]) {
            from += found + 1;
            if self.buffer.get(from).map_or(self.ended, |&next| next != b'\n') {
                self.buffer[from - 1] = b'\n';
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        read_to_string(file.path(), 4 << 20)
    }

    fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(bytes).collect()
    }

    #[test]
    fn every_encoding_and_line_ending_reads_alike() {
        for bytes in [
            "a = é\nb\n".into(),
            "\u{feff}a = é\r\nb\r\n".into(),
            "a = é\rb\r".into(),
            b"a = \xE9\nb\n".to_vec(),
            utf16("\u{feff}a = é\r\nb\r\n", u16::to_le_bytes),
            utf16("\u{feff}a = é\nb\n", u16::to_be_bytes),
            utf16("a = é\nb\n", u16::to_le_bytes),
        ] {
            assert_eq!(read(&bytes).unwrap(), "a = é\nb\n");
        }
    }

    #[test]
    fn characters_and_line_endings_may_straddle_blocks() {
        let text = format!("{}🌌\n", "\n".repeat(BLOCK / 2 - 1));
        assert!(read(&utf16(&format!("\u{feff}{text}"), u16::to_le_bytes)).unwrap() == text);
        let text = format!("a{}", "\r\n".repeat(BLOCK / 2 + 1));
        assert!(read(text.as_bytes()).unwrap() == text.replace('\r', ""));
    }

    #[test]
    fn limits_are_named() {
        let reason = |bytes: &[u8]| format!("{:#}", read(bytes).unwrap_err());
        assert!(reason(&vec![b'\n'; 5 << 20]).contains("the limit is 4194304"));
        assert!(reason(&vec![b'a'; 3 << 20]).contains("limit of 1 MiB"));
        assert!(reason(b"abc\0").contains("not a text file"));
    }
}
