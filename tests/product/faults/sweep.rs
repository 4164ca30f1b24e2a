//! Fails the Nth OpenCL call, for each call from the start to the end of a short run.

use super::*;
use std::collections::HashSet;

const TINY: &str = "render -n 100 --size 32x24 --frames 2 -o out.png";
/// Out of resources, out of memory, and a code that no specification lists.
const CODES: [i32; 3] = [-5, -4, -9999];

/// Whichever call fails, the run gives the right picture or one line of error. `is_wanted` is
/// shown the calls up to and including each one, and picks those to fail.
fn sweep(switches: &str, more: &str, mut is_wanted: impl FnMut(&[String]) -> bool) {
    let (sandbox, arguments) = (Sandbox::new(), format!("{TINY} {more}"));
    let run = |switches: &str| run_under(&Driver::new(switches), &mut sandbox.command(&arguments));
    // This also leaves the probe's verdict in the cache, so that only the program itself is swept.
    let (healthy, report) = run(switches);
    healthy.ok();
    let (expected, calls) = (sandbox.picture("out.png"), &report.main().calls);
    assert!(expected.iter().any(|&it| it > 40) && calls.len() > 100);

    for number in (1..=calls.len()).filter(|&number| is_wanted(&calls[..number])) {
        _ = fs::remove_file(sandbox.path("out.png"));
        let fault = format!("{switches},fail-call={number}:{}", CODES[number % CODES.len()]);
        let (run, report) = run(&fault);
        let context = format!("{} with {fault}: {run:#?}", calls[number - 1]);
        assert_eq!(report.main().faults.len(), 1, "{context}");
        if run.code == Some(0) {
            assert!(
                psnr(&sandbox.picture("out.png"), &expected) > 40.0,
                "a wrong picture at {context}"
            );
        } else {
            assert!(!sandbox.path("out.png").exists(), "{context}");
            run.fails(1, &[]);
        }
    }
}

/// Picks a call unless it has already come after the same two others. That leaves out the repeats
/// of loops, which the full sweep covers.
fn first_of_its_kind() -> impl FnMut(&[String]) -> bool {
    let mut seen = HashSet::new();
    move |calls| seen.insert(calls[calls.len().saturating_sub(3)..].to_vec())
}

#[test]
fn every_call_may_fail_on_gl_sharing() {
    sweep("gl-sharing", "", |_| true);
}

#[test]
fn any_kind_of_call_may_fail_on_external_memory() {
    sweep("external-memory", "--route external-memory", first_of_its_kind());
}

#[test]
fn any_kind_of_call_may_fail_on_host_copy_with_the_splat_renderer() {
    sweep("", "--renderer splat --device 0", first_of_its_kind());
}
