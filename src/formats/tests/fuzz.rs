//! A seeded mutation fuzzer. Whatever it finds becomes a test of the reader concerned.

use std::time::{Duration, Instant};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::round_trips::{EXTENSIONS, labelled, save};
use super::*;

const TOKENS: &str = "\n|\r|,|;|\t| |\"|#|.|-|e|D|0|1|nan|1e39|3e38|-3e38|4294967295|\
    18446744073709551615|\0|\u{feff}|é|−|'|x|y|list |uchar |double |element face 2\n|\
    element vertex 1\n|property float x\n|property list char int n\n|end_header\n|[|(|: |0,1,2\n";

fn seeds() -> Vec<Vec<u8>> {
    let written = EXTENSIONS.into_iter().chain(["spark"]).map(|kind| save(&labelled(3), kind, 3));
    let tables = [
        "Title, 2024\n\"X [m]\";Y;Z\nm;m;m\n1.234,5;2,5;-3\n4;5;6\n",
        "2\nwater\nO 0.0 0.1 1.0D+00\nH 1 2 3\n",
        ",0,1\n0,637012.25,4849028.5\n1,637013.25,4849029.5\n",
        "# x y z r g b\n1 2 3 0.5 0.5 1\n",
        "x,y,note\r\n1,2,\"a\r\n\"\"b\"\r\n\"3\",4,\n",
        "1 2 3 200 100 0 7\n",
        "1\n0.5 1.5 2 -300\n1\n0.7 1 2 -301\n",
        atoms::tests::DUMP,
        atoms::tests::EXTENDED,
        vertices::OBJ,
        vertices::STL,
    ];
    let plys = ["ascii", "binary_big_endian"].map(ply::tests::mixed);
    let others = [
        npy::tests::counting("True", &[2, 3, 6]),
        snapshot::tests::small_file(),
        vertices::binary_stl(&vertices::CORNERS),
        properties::tipsy(&vertices::CORNERS, [0, 9], true, true),
        properties::tipsy(&vertices::CORNERS, [1, 4], false, false),
        cases::bytes("splat_inf.ply"),
    ];
    let binary = plys.into_iter().chain(others).chain(las::tests::small_files());
    written.chain(tables.map(Vec::from)).chain(binary).collect()
}

fn mutate(bytes: &mut Vec<u8>, rng: &mut TestRng) {
    let mut below = |limit: usize| rng.next_u32() as usize % limit;
    let tokens: Vec<_> = TOKENS.split('|').collect();
    // A binary file whose size has changed is refused too early to test much.
    let kinds = if bytes.contains(&0) && below(4) > 0 { 1 } else { 6 };
    for _ in 0..=below(4) {
        let at = below(bytes.len() + 1);
        let span = at..bytes.len().min(at + below(24));
        match below(kinds) {
            0 => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte = below(256) as u8),
            1 => drop(bytes.drain(span)),
            2 => drop(bytes.splice(at..at, bytes[span].to_vec())),
            3 => drop(bytes.splice(span, tokens[below(tokens.len())].bytes())),
            4 if below(4) == 0 => bytes.truncate(at),
            _ => drop(bytes.splice(at..at, tokens[below(tokens.len())].bytes())),
        }
    }
}

/// Any file gives sound particles or a one-line refusal.
fn check(path: &Path, skip_invalid: bool) {
    let _ = checkpoint::Reader::open(path)
        .map(|mut reader| reader.read(0, 0..reader.header.layers[0].count).unwrap());
    let options = ReadOptions { skip_invalid, ..ReadOptions::default() };
    check_outcome(read(path, &options));
    if let Some(frames) = Frames::open(path, &options).ok().filter(|frames| frames.len() > 1) {
        check_outcome(frames.read(frames.len() - 1));
    }
}

fn check_outcome(outcome: Result<Loaded>) {
    match outcome {
        Ok(Loaded { particles: p, origin, time, .. }) => {
            let lengths = [p.velocity.len(), p.mass.len(), p.life.len(), p.color.len()];
            assert!(!p.is_empty() && lengths.iter().all(|&n| n == 0 || n == p.len()));
            assert!(p.attributes.iter().all(|each| each.values.len() == p.len()));
            let floats = [p.position.as_flattened(), p.velocity.as_flattened(), &p.mass, &p.life];
            assert!(floats.concat().iter().all(|value| value.is_finite()));
            assert!(origin.iter().all(|value| value.is_finite()) && time.is_finite());
        }
        Err(error) => assert!(!format!("{error:#}").contains(char::is_control), "{error:#}"),
    }
}

fn fuzz(seed: u8, mut keep_going: impl FnMut(usize) -> bool) {
    let (seeds, mut rng) = (seeds(), TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]));
    for (case, original) in
        seeds.iter().cycle().enumerate().take_while(|(case, _)| keep_going(*case))
    {
        let mut bytes = original.clone();
        mutate(&mut bytes, &mut rng);
        let outcome =
            std::panic::catch_unwind(|| with_file(&bytes, |path| check(path, case % 7 == 0)));
        assert!(outcome.is_ok(), "case {case}: b\"{}\"", bytes.escape_ascii());
    }
}

#[test]
fn mutated_files_never_panic() {
    fuzz(0, |case| case < 2000);
}

#[test]
#[ignore = "takes a minute"]
fn fuzz_for_a_minute() {
    let end = Instant::now() + Duration::from_secs(60);
    let mut cases = 0;
    fuzz(1, |case| {
        cases = case;
        Instant::now() < end
    });
    eprintln!("{cases} cases");
}
