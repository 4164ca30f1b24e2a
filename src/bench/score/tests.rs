use super::devices::{self, ScoredDevice};
use super::{GRAVITY, PARTS, Trial, VERSION, ladder, of, text};
use crate::bench::record::Skipped;
use crate::bench::{Measurement, Run, suite, table};
use anyhow::{Result, anyhow};
use std::cell::Cell;
use std::fs;
use std::path::Path;

/// A run whose parts all have this multiple of their reference rates.
pub fn scored(speed: f64) -> Run {
    let result = |part: &super::Part| Measurement {
        name: part.name.into(),
        value: speed * part.reference_rate,
        unit: part.unit.into(),
        valid: true,
        ..Measurement::default()
    };
    let results = PARTS.iter().map(result).collect();
    Run { results, score_version: Some(VERSION), ..Run::default() }
}

/// A device with a fixed cost of 3 ms, and 1 G interactions a second, at a speed of 1.
fn imitate(speed: f64, trial: Trial) -> Result<Measurement> {
    Ok(trial.result(vec![(3.0 + trial.size as f64 / 1e6) / speed], || Ok(())))
}

fn rate(time: impl Fn(Trial) -> Result<Measurement>) -> Measurement {
    ladder::rate(&GRAVITY, u64::MAX, false, time).unwrap()
}

#[test]
fn a_rate_follows_speed_without_jumps_and_in_the_same_time() {
    let mut last = None;
    for speed in (0..1000).map(|step| 1.01_f64.powi(step)) {
        let seconds = Cell::new(0.0);
        let found = rate(|trial| {
            let result = imitate(speed, trial)?;
            let least = 4.0 * result.value / 1e3;
            seconds.set(seconds.get() + least.max(trial.sampling.duration.as_secs_f64()));
            Ok(result)
        });
        let share = found.value / speed;
        assert!(found.valid && (0.965..=1.0).contains(&share), "{share} at {speed}");
        assert!(last.replace(share).is_none_or(|last| (share / last - 1.0).abs() < 1e-3));
        assert!((6.0..10.0).contains(&seconds.get()), "{seconds:?} at {speed}");
    }
}

#[test]
fn misleading_rough_trials_do_not_change_the_rate() {
    let expected = rate(|trial| imitate(40.0, trial)).value;
    for error in [0.001, 0.3, 6.0] {
        let found = rate(|it| imitate(if it.is_rough() { 40.0 * error } else { 40.0 }, it));
        assert!((found.value / expected - 1.0).abs() < 1e-9, "{error}");
    }
}

#[test]
fn sizes_stay_within_memory_and_a_wrong_output_at_either_size_is_invalid() {
    let size = |most| ladder::rate(&GRAVITY, most, false, |trial| imitate(1e6, trial));
    assert_eq!(size(3 << 29).unwrap().details["size"], f64::from(1 << 30));
    assert!(size(1000).unwrap_err().to_string().contains("memory"));

    for wrong in [1 << 26, 1 << 27] {
        let check = |trial: Trial| if trial.size == wrong { Err(anyhow!("no")) } else { Ok(()) };
        assert!(!rate(|trial| Ok(imitate(1.0, trial)?.checked(check(trial)))).valid);
    }
}

#[test]
fn the_score_is_proportional_to_speed_and_weighs_the_parts_alike() {
    let score = |run: &Run| text(of(run).unwrap());
    assert_eq!([0.04, 1.0, 40.0].map(|speed| score(&scored(speed))), ["40.0", "1,000", "40,000"]);
    for part in 0..PARTS.len() {
        let mut run = scored(1.0);
        run.results[part].value *= 32.0;
        assert_eq!(score(&run), "2,000");
    }
}

#[test]
fn an_invalid_or_missing_part_gives_no_score() {
    let reason = |change: fn(&mut Run)| {
        let mut run = scored(1.0);
        change(&mut run);
        of(&run).unwrap_err()
    };
    assert!(reason(|run| run.results[2].valid = false).contains("gravity part is invalid"));
    assert!(reason(|run| run.results[0].value = 0.0).contains("memory part is invalid"));
    assert!(reason(|run| run.quick = true).contains("quick"));
    assert!(reason(|run| run.score_version = Some(VERSION + 1)).contains("version"));
    let skip = |run: &mut Run| {
        let name = run.results.remove(3).name;
        run.skipped.push(Skipped { name, reason: "no OpenCL".into() });
    };
    assert_eq!(reason(skip), "the water part did not run: no OpenCL");
    assert!(PARTS.iter().all(|part| suite().any(|case| case.name == part.name)));
}

/// Scores of one version can only be compared while its scenes and sizes stay as they are.
#[test]
fn the_work_changes_only_with_the_version() {
    let scenes = [
        include_str!("../../../assets/score/drawing.toml"),
        include_str!("../../../assets/score/gravity.toml"),
        include_str!("../../../assets/score/water.toml"),
    ];
    let keys = scenes.iter().flat_map(|it| it.lines()).filter(|line| !line.starts_with('#'));
    let parts = PARTS.map(|it| format!("{:?}", (it.reference_rate, it.sizes, it.target_ms)));
    let work = keys.collect::<String>() + &parts.concat();
    assert_eq!((VERSION, crc32fast::hash(work.as_bytes())), (1, 3_417_859_602));
}

fn manual_table(runs: &[(String, Run)]) -> String {
    if runs.is_empty() {
        return "No run has been added for this version of the score yet.\n".into();
    }
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let row = |(file, run): &(String, Run)| {
        let name = devices::name(run).replace(|it| "|[]<>`*\\".contains(it), " ");
        let results = PARTS.iter().filter_map(|part| part.result(run));
        let route = results.clone().rev().find_map(|it| it.route.clone()).unwrap_or_default();
        let first = [format!("[{name}](../benches/results/{file})"), text(of(run).unwrap())];
        line(first.into_iter().chain(results.map(table::value)).chain([route]).collect())
    };
    let heading = ["device", "score"].into_iter().chain(PARTS.iter().map(|part| part.title()));
    let heading = heading.chain(["route"]).map(|it| it[..1].to_uppercase() + &it[1..]);
    let rule = format!("|{}\n", "---|".repeat(PARTS.len() + 3));
    line(heading.collect()) + &rule + &runs.iter().map(row).collect::<String>()
}

#[test]
fn the_table_of_devices_has_a_row_for_each_run() {
    let mut run = scored(2.0);
    (run.machine.is_gpu, run.machine.threads) = (Some(false), 2);
    run.machine.processor = "A|B".into();
    assert_eq!(
        manual_table(&[("a.json".into(), run)]).lines().nth(2).unwrap(),
        "| [A B, 2 threads](../benches/results/a.json) | 2,000 | 200 GB/s | 2.00 G particles/s \
         | 200 G interactions/s | 40.0 M particle steps/s | 20.0 GB/s |  |"
    );
}

#[test]
fn the_manual_lists_every_device() {
    const HEADING: &str = "## Devices\n\n";
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut runs = Vec::new();
    for entry in fs::read_dir(root.join("benches/results")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|it| it == "json") {
            let run = Run::load(&path).unwrap();
            let score = of(&run).unwrap_or_else(|reason| panic!("{path:?} has no score: {reason}"));
            assert!(run.score.is_some_and(|saved| (saved / score - 1.0).abs() < 1e-9), "{path:?}");
            assert!(run.machine.build.ends_with("release"), "{path:?} is from a debug build");
            runs.push((path.file_name().unwrap().to_str().unwrap().to_owned(), run));
        }
    }
    runs.sort_by(|a, b| b.1.score.partial_cmp(&a.1.score).unwrap());
    // Rounding hides the last bits, in which systems' logarithms differ.
    let rounded = |it: ScoredDevice| ScoredDevice { score: (10.0 * it.score).round() / 10.0, ..it };
    let known = Vec::from_iter(runs.iter().map(|it| rounded(ScoredDevice::of(&it.1).unwrap())));

    let page = fs::read_to_string(root.join("docs/score.md")).unwrap().replace('\r', "");
    let (before, rest) = page.split_once(HEADING).unwrap();
    let expected = [before, HEADING, &manual_table(&runs), &rest[rest.find("\n#").unwrap()..]];
    if std::env::var_os("UPDATE_DOCS").is_some() {
        let list = serde_json::to_string_pretty(&known).unwrap() + "\n";
        fs::write(root.join("assets/score/devices.json"), list).unwrap();
        fs::write(root.join("docs/score.md"), expected.concat()).unwrap();
    } else {
        let advice = "run `UPDATE_DOCS=1 cargo test --lib the_manual_lists_every_device`";
        assert!(page == expected.concat() && devices::known() == known, "{advice}");
    }
}
