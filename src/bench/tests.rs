use super::columns::WIDTH;
use super::compare::{self, Saved, differences};
use super::score::tests::scored;
use super::{Measurement, Progress, Run, html, spreadsheet, table};
use crate::catalog::builtin;
use crate::engine::Simulation;
use crate::machine::Backend;
use crate::models::emitter::bench as fountain;

fn frame(count: u64, samples: &[f64]) -> Measurement {
    Measurement::timed("frame-splat", count, samples.to_vec()).checked(Ok(()))
}

fn run(results: Vec<Measurement>) -> Run {
    Run { results, ..Run::default() }
}

fn named(file: &str, run: Run) -> Saved {
    Saved { file: file.into(), run }
}

#[test]
fn a_difference_counts_only_beyond_the_noise() {
    let saved = [Saved { file: "old".into(), run: run(vec![frame(1000, &[9.0, 10.0, 11.0])]) }];
    let now = |samples| differences(&run(vec![frame(1000, samples)]), &saved).remove(0);
    assert!(now(&[9.0, 10.5, 12.0]).within_noise);
    let faster = now(&[5.0, 5.0, 5.0]);
    assert_eq!((faster.within_noise, faster.speedup), (false, 2.0));
}

#[test]
fn unlike_or_invalid_work_is_not_compared() {
    let saved = [Saved { file: "old".into(), run: run(vec![frame(1000, &[1.0])]) }];
    let wrong = frame(1000, &[1.0]).checked(Err(anyhow::anyhow!("wrong")));
    let now = run(vec![frame(2000, &[1.0]), frame(1000, &[1.0]).variant("far"), wrong]);
    assert!(differences(&now, &saved).is_empty());
    let [old] = saved;
    let text = table::text(&compare::tables(&[named("new", now), old]));
    assert!(text.contains("only in A  frame-splat, frame-splat far"), "{text}");
    assert!(text.contains("INVALID") && !text.contains("x better") && !text.contains("x worse"));
}

#[test]
fn another_route_stands_in_only_if_it_has_no_match_of_its_own() {
    let on = |route: &str| Measurement { route: Some(route.into()), ..frame(1000, &[1.0]) };
    let saved = [named("old", run(vec![on("external-memory")]))];
    let compared = |routes: &[&str]| {
        let found = differences(&run(routes.iter().map(|it| on(it)).collect()), &saved);
        Vec::from_iter(found.into_iter().filter_map(|it| it.route))
    };
    assert_eq!(compared(&["gl-sharing"]), ["gl-sharing"]);
    assert_eq!(compared(&["external-memory", "host-copy"]), ["external-memory"]);
}

#[test]
fn names_stay_text_in_the_report() {
    let mut hostile = run(vec![frame(1000, &[1.0]), frame(100_000, &[30.0])]);
    hostile.results[0].unit = "<script>".into();
    hostile.machine.device = "<script>x</script>".into();
    let page = html::page(&[named("new", hostile.clone()), named("<img src=x>", hostile)]);
    assert!(!page.contains("<script") && !page.contains("<img"));
    assert_eq!(page.matches("<circle").count(), 2);
}

#[test]
fn the_fountains_check_catches_wrong_motion_and_a_wrong_view() {
    let check = |set: &[&str]| {
        let scene = builtin::scene("fountain", set).unwrap();
        let mut simulation = Simulation::new(&Backend::cpu(None), scene.into()).unwrap();
        simulation.advance(fountain::WARM_UP_STEPS).unwrap();
        fountain::check(&mut simulation).map_err(|error| error.to_string())
    };
    assert_eq!(check(&[]), Ok(()));
    assert!(check(&["model.gravity=[0,0,-9.79]"]).unwrap_err().contains("z ="));
    assert!(check(&["camera.fov=10"]).unwrap_err().contains("in view"));
}

#[test]
fn scores_are_compared_only_within_a_version() {
    let other_version = Run { score_version: Some(0), ..scored(1.0) };
    let runs = [named("a", scored(3.0)), named("b", scored(1.0)), named("c", other_version)];
    let differences = differences(&runs[0].run, &runs[1..]);
    assert!(differences.len() == 5 && differences.iter().all(|it| it.file == "b"));
    assert!(table::text(&compare::tables(&runs)).contains("1,000  3.00x better"));
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let mut hostile = frame(1000, &[2.0]).variant("a,\"b\"").detail("@sum", -1.5);
    hostile.device = "=1+1".into();
    let wrong = frame(10, &[1.0]).checked(Err(anyhow::anyhow!("-x")));
    let csv = spreadsheet::csv(&[named("+a.json", run(vec![hostile, wrong]))]);
    let lines: Vec<_> = csv.lines().collect();
    assert!(lines[0].ends_with(",valid,particles,value,spread,'@sum"), "{csv}");
    assert_eq!(
        lines[1],
        "'+a.json,'=1+1,frame-splat,\"a,\"\"b\"\"\",,,ms,lower,,true,1000,2,0,-1.5"
    );
    assert_eq!(lines[2], "'+a.json,,frame-splat,,,,ms,lower,'-x,false,10,,0,");
    let csv = spreadsheet::csv(&[named("a", scored(1.0))]);
    assert!(csv.lines().nth(1).is_some_and(|it| it.contains(",score,") && it.contains("points")));
}

#[test]
fn values_take_the_unit_that_reads_best() {
    let cases = [
        (0.3358, "ms", "336 µs"),
        (9.9996, "ms", "10.0 ms"),
        (2300.0, "ms", "2.30 s"),
        (3019.7, "GB/s", "3020 GB/s"),
        (0.0021, "G interactions/s", "2.10 M interactions/s"),
        (0.000_752, "G particle steps/s", "752 k particle steps/s"),
    ];
    for (value, unit, expected) in cases {
        assert_eq!(table::quantity(value, unit), expected);
    }
}

#[test]
fn a_capacity_too_small_to_measure_says_so_within_the_width() {
    let none = Measurement { value: 0.0, unit: "particles".into(), ..frame(20_000, &[98.0]) };
    let mut run = run(vec![none.detail("frame ms", 98.0)]);
    run.machine.device = "very long ".repeat(30);
    let text = table::text(&table::results(&run)) + &table::text(&[table::machine(&run)]);
    assert!(text.contains("under 20k particles  too small to measure, frame 98.0 ms"), "{text}");
    assert!(text.lines().all(|line| line.chars().count() <= WIDTH), "{text}");
}

#[test]
fn progress_is_read_back_from_its_line() {
    let progress = Progress { name: "score-water".into(), done: 3, total: 5 };
    assert_eq!(Progress::parse(&progress.to_string()), Some(progress));
    assert_eq!(Progress::parse("measuring x (0 of 1)"), None);
}
