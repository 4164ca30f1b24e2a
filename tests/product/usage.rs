//! Bad input gets one line, with the cause and the way out.

use crate::harness::Sandbox;

#[test]
fn bad_counts_are_refused() {
    let sandbox = Sandbox::new();
    let simulate = |count| sandbox.run(&format!("simulate fountain --steps 1 -n {count}"));
    simulate("0").fails(2, &["at least 1", "try 20k"]);
    simulate("-5").fails(2, &["at least 1"]);
    simulate("1e15").fails(2, &["limit of 4B", "try 1M"]);
    simulate("many").fails(2, &["not a count", "20k"]);
    simulate("1,5M").fails(2, &["ambiguous", "1.5M"]);
    simulate("4B --device 0").fails(1, &["4B particles need 96.0 GB", "Try -n"]);
}

#[test]
fn unknown_names_are_refused_with_the_way_out() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate fontain --steps 1").fails(1, &["`fontain`", "`fountain`"]);
    sandbox.run("simulate fountain --steps 1 --device voodoo").fails(1, &["voodoo", "doctor"]);
    sandbox.run("simulate fountain --steps 1 --set dtt=1").fails(2, &["`dtt`", "`dt`"]);
    sandbox.run("simulate fountain --steps 1 --set dt=nan").fails(2, &["`dt`", "above 0"]);
    sandbox.run("render fountain -o x.png --size 0x9").fails(2, &["1920x1080"]);
}

#[test]
fn a_named_route_is_never_swapped() {
    let sandbox = Sandbox::new();
    sandbox
        .run("render fountain -o x.png --device cpu --route gl-sharing")
        .fails(1, &["host-copy"]);
    assert!(!sandbox.path("x.png").exists());
}

#[test]
fn an_unwritable_path_is_named() {
    let sandbox = Sandbox::new();
    sandbox.run("render fountain -o missing/x.png").fails(1, &["missing"]);
    sandbox.run("simulate fountain --steps 1 -o missing/x.csv").fails(1, &["missing"]);
}

#[test]
fn packagers_get_manual_pages_and_completions() {
    let sandbox = Sandbox::new();
    sandbox.run("manual .").ok();
    let page = std::fs::read_to_string(sandbox.path("sparkfield-render.1")).unwrap();
    assert!(page.contains("turntable") && sandbox.path("sparkfield.1").exists());
    assert!(sandbox.run("completions bash").ok().stdout.contains("--every"));
}

#[test]
fn a_printed_scene_runs_as_a_file() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("scenes").ok().stdout.starts_with("fountain "));
    std::fs::write(sandbox.path("mine.toml"), sandbox.run("scenes fountain").ok().stdout).unwrap();
    let simulate =
        |scene| sandbox.run(&format!("simulate {scene} --steps 7 --device cpu --json")).json();
    assert_eq!(simulate("mine.toml"), simulate("fountain"));
}
