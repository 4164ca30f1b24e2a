//! Drivers that crash or hang as they load.

use super::*;

const TINY: &str = "simulate --steps 1 -n 10 --json";

/// A real fault. The program would survive `raise(SIGSEGV)`, as Rust's handler returns from it.
const CRASH: &str = "*(volatile int *)0 = 1";

/// A folder of drivers: one whose library runs the C `statement` as it loads, and perhaps PoCL.
fn vendors(sandbox: &Sandbox, statement: &str, with_pocl: bool) -> PathBuf {
    let source = format!(
        "#include <dlfcn.h>\n#include <unistd.h>\n\
         __attribute__((constructor)) static void load(void) {{ {statement}; }}\n"
    );
    let (source, library) = (write(sandbox, "broken.c", &source), sandbox.path("libbroken.so"));
    Run::of(Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([&library, &source])).ok();
    write(sandbox, "vendors/broken.icd", &format!("{}\n", library.display()));
    if with_pocl {
        let pocl = fs::read_to_string("/etc/OpenCL/vendors/pocl.icd").unwrap();
        write(sandbox, "vendors/pocl.icd", &pocl);
    }
    sandbox.path("vendors")
}

#[test]
fn a_driver_that_crashes_or_exits_is_named_and_the_others_are_used() {
    for (statement, death) in [(CRASH, "crashed"), ("_exit(3)", "ended the process")] {
        let sandbox = Sandbox::new();
        let driver =
            Driver::new("gl-sharing").env("OCL_ICD_VENDORS", vendors(&sandbox, statement, true));
        let bench = Bench { sandbox, driver };
        let (json, _) = bench.fountain("");
        assert_eq!(json["route"], "gl-sharing");
        assert_says(&json["notes"], &["broken.icd", "libbroken.so", death, "as it loaded"]);
        assert!(!json["notes"].to_string().contains("pocl.icd"));

        // The verdict is remembered.
        let (run, report) = bench.run(TINY);
        assert_says(&run.stderr, &["broken.icd"]);
        assert!(run.json()["device"] != CPU_ENGINE && report.children().is_empty());
    }
}

#[test]
fn drivers_load_before_mesa_makes_its_llvm_global() {
    let (sandbox, xvfb) = (Sandbox::new(), crate::xvfb::Xvfb::start());
    let clashes = format!(r#"if (dlsym(RTLD_DEFAULT, "LLVMContextCreate")) {CRASH}"#);
    let folder = vendors(&sandbox, &clashes, false);
    let window = "-n 100 --size 64x64 --frames 2";
    for arguments in [SMALL, window, "doctor", "verify sharing", "bench copy --quick"] {
        let mut command = sandbox.command(arguments);
        command.env("OCL_ICD_VENDORS", &folder);
        let run = xvfb.run(command);
        assert!(run.code.is_some() && !run.stderr.contains("broken.icd"), "{arguments}: {run:#?}");
    }
}

#[test]
fn with_only_a_driver_that_hangs_the_built_in_engine_runs() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(TINY);
    command.env("OCL_ICD_VENDORS", vendors(&sandbox, "for (;;) pause()", false));
    let run = Run::of(command.env("SPARKFIELD_PROBE_SECONDS", "0.2"));
    assert_says(&run.stderr, &["no OpenCL driver loads", "broken.icd", "hung"]);
    assert_eq!(run.json()["device"], CPU_ENGINE);
}

#[test]
fn doctor_tests_again_and_its_report_hides_the_home_folder() {
    let sandbox = Sandbox::new();
    // The library itself does not change, so only a new test can see that it is cured.
    let folder = vendors(&sandbox, &format!(r#"if (access("cured", F_OK)) {CRASH}"#), false);
    let run = |arguments| {
        let mut command = sandbox.command(arguments);
        Run::of(command.env("OCL_ICD_VENDORS", &folder).env("HOME", sandbox.path(""))).ok()
    };
    assert_says(&run("doctor --json -o report.md").json()["advice"], &["broken.icd", "crashed"]);
    let report = fs::read_to_string(sandbox.path("report.md")).unwrap();
    assert_says(&report, &["~/vendors/broken.icd (~/libbroken.so) crashed", "llvmpipe"]);
    assert!(!report.contains(sandbox.path("").to_str().unwrap()), "{report}");

    write(&sandbox, "cured", "");
    assert_says(run(TINY).stderr, &["broken.icd"]);
    assert!(!run("doctor").stdout.contains("broken.icd"));
    assert!(!run(TINY).stderr.contains("broken.icd"));
}
