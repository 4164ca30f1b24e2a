//! Text as people save it: UTF-8 or UTF-16, with or without a BOM, with any line ending.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

pub use super::table::quoted as csv_cell;

/// How much is read at a time, which is also the limit on a line's length.
pub(super) const BLOCK: usize = 1 << 20;

/// The whole of a small text file, with `\n` line endings. `limit` is in bytes.
pub fn read_to_string(path: &Path, limit: u64) -> Result<String> {
    let read = || {
        let mut blocks = Blocks::open(path)?;
        let (size, mut bytes) = (std::fs::metadata(path)?.len(), Vec::new());
        ensure!(size <= limit, "it has {size} bytes, and the limit is {limit}");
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

/// The first bytes of a file, up to `most` of them, and its size.
pub(super) fn first_bytes(path: &Path, most: usize) -> Result<(Vec<u8>, u64)> {
    let (file, mut bytes) = (open(path)?, Vec::new());
    let size = file.metadata()?.len();
    file.take(most as u64).read_to_end(&mut bytes)?;
    Ok((bytes, size))
}

/// The first block of a text file.
pub(super) fn start(path: &Path) -> Result<Vec<u8>> {
    Ok(Blocks::open(path)?.next()?.unwrap_or_default().to_vec())
}

/// UTF-8, in which each invalid byte is read as Windows-1252, as older Windows programs write.
pub(super) fn to_string(bytes: &[u8]) -> String {
    bytes.utf8_chunks().fold(String::new(), |text, chunk| {
        text + chunk.valid() + &WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0
    })
}

/// Part of a file, made short and harmless enough to show in a message.
pub(super) fn quote(bytes: &[u8]) -> String {
    quote_up_to(60, &to_string(bytes.trim_ascii()))
}

/// The same for the names of columns, of which there may be dozens.
pub(super) fn quote_list(names: &[&str]) -> String {
    quote_up_to(300, &names.join(", "))
}

fn quote_up_to(length: usize, text: &str) -> String {
    let shown = text.chars().take(length).map(|c| if c.is_control() { ' ' } else { c });
    let more = if text.chars().nth(length).is_some() { "..." } else { "" };
    format!("\"{}{more}\"", shown.collect::<String>())
}

/// The lines of a block, each with its ending.
pub(super) fn lines(mut block: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::from_fn(move || {
        let length = memchr::memchr(b'\n', block).map_or(block.len(), |at| at + 1);
        block.split_off(..length).filter(|line| !line.is_empty())
    })
}

/// What stands between the spaces of a line.
pub(super) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// For [`Blocks::prepare`]: turns no-break spaces and zero bytes into spaces.
pub(super) fn plain_spaces(text: &mut [u8]) -> usize {
    let mut from = 0;
    while let Some(at) = memchr::memchr2(0, 0xC2, &text[from..]).map(|found| from + found) {
        match &mut text[at..] {
            [zero @ 0, ..] => *zero = b' ',
            [first, second @ 0xA0, ..] => (*first, *second) = (b' ', b' '),
            _ => {}
        }
        from = at + 1;
    }
    text.len()
}

/// A text file in blocks of whole lines, which end in `\n` or `\r\n`.
pub(super) struct Blocks {
    reader: DecodeReaderBytes<File, Vec<u8>>,
    buffer: Vec<u8>,
    /// How much of `buffer` holds text, and how much of that was last handed out.
    filled: usize,
    given: usize,
    ended: bool,
    /// May change whole lines in place, and says how many bytes of them are ready to hand out.
    pub prepare: fn(&mut [u8]) -> usize,
}

impl Blocks {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_at(path, 0)
    }

    /// Starts after `offset` bytes of the text, as earlier blocks have counted them.
    pub fn open_at(path: &Path, offset: u64) -> Result<Self> {
        let (mut file, mut start) = (open(path)?, Vec::new());
        file.by_ref().take(4).read_to_end(&mut start)?;
        let without_bom = match start[..] {
            [1..=127, 0, 1..=127, 0] => Some(UTF_16LE),
            [0, 1..=127, 0, 1..=127] => Some(UTF_16BE),
            _ => None,
        };
        // An offset in UTF-16 can only be reached by decoding.
        let (sought, decoded) = match start[..] {
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => (0, offset),
            _ if without_bom.is_some() => (0, offset),
            [0xEF, 0xBB, 0xBF, ..] => (3 + offset, 0),
            _ => (offset, 0),
        };
        file.seek(SeekFrom::Start(sought))?;
        let mut builder = DecodeReaderBytesBuilder::new();
        let mut reader =
            builder.encoding(without_bom).utf8_passthru(true).strip_bom(true).build(file);
        io::copy(&mut reader.by_ref().take(decoded), &mut io::sink())?;
        let buffer = vec![0; 2 * BLOCK];
        Ok(Self { reader, buffer, filled: 0, given: 0, ended: false, prepare: |lines| lines.len() })
    }

    pub fn next(&mut self) -> Result<Option<&[u8]>> {
        self.buffer.copy_within(self.given..self.filled, 0);
        self.filled -= std::mem::take(&mut self.given);
        while self.given == 0 && !self.ended {
            ensure!(self.filled < BLOCK, "a line is longer than the limit of 1 MiB");
            let (mut from, end) = (self.filled.saturating_sub(1), self.filled + BLOCK);
            while self.filled < end && !self.ended {
                let length = self.reader.read(&mut self.buffer[self.filled..end])?;
                (self.filled, self.ended) = (self.filled + length, length == 0);
            }
            // Each `\r` that is known to stand alone becomes `\n`.
            let text = &mut self.buffer[..self.filled];
            while let Some(found) = memchr::memchr(b'\r', &text[from..]) {
                from += found + 1;
                if text.get(from).map_or(self.ended, |&next| next != b'\n') {
                    text[from - 1] = b'\n';
                }
            }
            let lines = memchr::memrchr(b'\n', text).map_or(0, |at| at + 1);
            let ready = (self.prepare)(if self.ended { text } else { &mut text[..lines] });
            self.given = if self.ended { self.filled } else { ready };
        }
        Ok(Some(self.current()).filter(|block| !block.is_empty()))
    }

    /// The block that `next` gave last.
    pub fn current(&self) -> &[u8] {
        &self.buffer[..self.given]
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
        let one_bad_byte = ["é # ".as_bytes(), b"\x96", " ü".as_bytes()].concat();
        assert_eq!(read(&one_bad_byte).unwrap(), "é # – ü");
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
