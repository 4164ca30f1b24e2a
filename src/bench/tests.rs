use super::compare::{Saved, differences, rows};
use super::{Measurement, Run, html};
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
    assert_eq!(rows(&now, &saved)[1].last().unwrap(), "nothing alike");
}

#[test]
fn names_stay_text_in_the_report() {
    let mut hostile = run(vec![frame(1000, &[1.0]), frame(100_000, &[30.0])]);
    hostile.machine.device = "<script>x</script>".into();
    let page = html::page(&hostile, &[Saved { file: "<img src=x>".into(), run: hostile.clone() }]);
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
