//! Listing a series, and reading its frames in any order.

use super::round_trips::{save, spiral};
use super::*;

fn open(path: &Path) -> Frames {
    Frames::open(path, &ReadOptions::default()).unwrap()
}

/// Each frame's step, time and count, read from the last to the first.
fn summary(frames: &Frames) -> Vec<(Option<u64>, Option<f64>, usize)> {
    let frame = |at| (frames.step(at), frames.time(at), frames.read(at).unwrap().particles.len());
    let mut all = Vec::from_iter((0..frames.len()).rev().map(frame));
    all.reverse();
    all
}

#[test]
fn numbered_files_go_by_their_numbers() {
    let folder = tempfile::tempdir().unwrap();
    for (name, time, count) in
        [("s10.ply", 1.0, 3), ("s9.ply", 0.9, 2), ("s9-original.ply", 0.0, 1)]
    {
        let bytes = save(&Loaded { time, ..spiral(count) }, "ply", 9);
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    for pattern in ["s%d.ply", "s*.ply"].map(|name| folder.path().join(name)) {
        assert_eq!(summary(&open(&pattern)), [(Some(9), Some(0.9), 2), (Some(10), Some(1.0), 3)]);
        let first = read(&pattern, &ReadOptions::default()).unwrap();
        assert_eq!((first.particles.len(), &first.notes[..]), (2, &[FIRST_FRAME_NOTE.into()][..]));
    }
    let absent = Frames::open(&folder.path().join("t*.ply"), &ReadOptions::default());
    assert!(format!("{:#}", absent.err().unwrap()).contains("no file has such a name"));
}

#[test]
fn our_own_series_reads_back_without_its_missing_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a&b.pvd");
    let mut series = Series::new(&path, true).unwrap();
    for step in 1..=3 {
        let write = |path: &Path| Ok(std::fs::write(path, save(&spiral(step), "vtp", 2))?);
        series.save(step as u64, step as f64 / 4.0, write).unwrap();
    }
    std::fs::remove_file(series.path(2)).unwrap();
    let frames = open(&path);
    assert_eq!(summary(&frames), [(None, Some(0.25), 1), (None, Some(0.75), 3)]);
    assert_eq!(frames.read(1).unwrap(), Loaded { time: 0.75, ..spiral(3) });
    assert!(frames.notes[0].starts_with("1 of the files that it lists are missing"));
    assert_eq!(members(&path), [series.path(1), series.path(3)]);
}

#[test]
fn frames_of_text_are_found_in_any_encoding_and_across_blocks() {
    let frame = |time, count| {
        format!("{count}\né Time={time}\n{}", "Ar 1.000000000000000000 2 3\n".repeat(count))
    };
    let clean = [frame(0.5, 2), frame(1.0, 0), frame(1.5, 40_000), frame(2.0, 1)].concat();
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in
        [format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(), utf16, clean.into_bytes()]
    {
        let expected = [(None, Some(0.5), 2), (None, Some(1.5), 40_000), (None, Some(2.0), 1)];
        assert_eq!(with_file(bytes, |path| summary(&open(path))), expected);
    }
}

#[test]
fn a_dump_that_is_still_being_written_gives_its_whole_frames() {
    let dump = atoms::tests::DUMP;
    let second = dump.rfind("ITEM: TIME\n").unwrap();
    let whole = with_file(dump, |path| summary(&open(path)));
    assert_eq!(whole, [(Some(0), Some(0.0), 2), (Some(100), Some(0.5), 1)]);
    for length in second + 5..dump.len() - 3 {
        let frames = with_file(&dump[..length], open);
        assert!(frames.len() == 1 && frames.notes[0].contains("left out"), "{length}");
    }
}

#[test]
fn a_frame_moves_to_another_origin() {
    let mut frame = Loaded { origin: [5e6, 0.0, 0.0], ..load("x,y\n1.5,2\n").unwrap() };
    frame.move_origin([5e6 - 10.0, 1.0, 0.0]);
    assert_eq!(frame.particles.position, [[11.5, 1.0, 0.0]]);
}
