//! Finding a device: none, several, and ones that cannot compile.

use super::*;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;

#[test]
fn with_no_library_the_built_in_engine_runs_and_names_the_packages() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(SMALL);
    command.env("OCL_SHARE_LIBRARY", sandbox.path("absent.so"));
    let run = Run::of(command.env("SPARKFIELD_SYSROOT", machine(&sandbox, "debian", &[])));
    assert_says(
        &run.stderr,
        &["no OpenCL library", "apt install pocl-opencl-icd", "ocl-icd-libopencl1"],
    );
    assert_eq!(run.json()["device"], CPU_ENGINE);
    assert_is_fountain(&sandbox.picture("out.png"));
}

#[test]
fn with_no_platform_or_device_the_built_in_engine_runs_and_names_the_gpus_package() {
    for (switch, missing, distribution, vendor, package) in [
        ("no-platform", "no OpenCL platform", "arch", "0x10de", "opencl-nvidia"),
        ("no-device", "no OpenCL device", "ubuntu", "0x8086", "apt install intel-opencl-icd"),
    ] {
        let sandbox = Sandbox::new();
        let root = machine(&sandbox, distribution, &[vendor]);
        let bench = Bench { sandbox, driver: Driver::new(switch).env("SPARKFIELD_SYSROOT", root) };
        let (json, report) = bench.fountain("");
        assert_eq!(json["device"], CPU_ENGINE);
        assert_says(&json["notes"], &[missing, package]);
        // One listing of three calls loads the drivers, and one chooses a device. There is no
        // waiting for a platform to turn up, and no sharing probe.
        assert!(
            report.main().calls.len() <= 6 && sharing_probes(&report).is_empty(),
            "{report:#?}"
        );
        bench.refuses("--device 0", &[missing, package, "--device cpu"]);
        bench.refuses("--route gl-sharing", &[missing, package, "--route auto"]);
    }
}

#[test]
fn with_no_permission_on_the_device_file_the_group_is_named() {
    const DAC_OVERRIDE: libc::c_ulong = 1;
    let sandbox = Sandbox::new();
    let root = machine(&sandbox, "fedora", &["0x1002"]);
    let file = write(&sandbox, "root/dev/dri/renderD128", "");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o000)).unwrap();
    write(&sandbox, "root/etc/group", &format!("render:x:{}:\n", file.metadata().unwrap().gid()));
    let mut command = sandbox.command("simulate --steps 1 -n 10 --json");
    // Root, as in a container, must heed the file's mode too. For anyone else this fails, harmlessly.
    // SAFETY: one system call, which is allowed between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, DAC_OVERRIDE, 0, 0, 0);
            Ok(())
        })
    };
    let (run, _) =
        run_under(&Driver::new("no-device").env("SPARKFIELD_SYSROOT", root), &mut command);
    assert_says(&run.stderr, &["/dev/dri/renderD128", "usermod -aG render"]);
    assert_eq!(run.json()["device"], CPU_ENGINE);
}

#[test]
fn with_opengl_too_old_the_versions_are_named_and_simulate_is_suggested() {
    let sandbox = Sandbox::new();
    let old =
        |arguments| Run::of(sandbox.command(arguments).env("MESA_GL_VERSION_OVERRIDE", "2.1"));
    old(SMALL).fails(1, &["3.3", "2.1", "sparkfield simulate"]);
    assert_eq!(old("simulate --steps 1 -n 10 --json").json()["steps"], 1);
}

#[test]
fn the_device_that_drives_gl_is_chosen_wherever_it_is_listed() {
    for (route, index) in [("gl-sharing", 2), ("gl-sharing", 1), ("external-memory", 1)] {
        let (json, _) = Bench::three_devices(&format!("{route},gl-device={index}")).fountain("");
        assert_eq!((&json["device_index"], &json["route"]), (&index.into(), &route.into()));
    }
}

#[test]
fn the_device_that_drives_gl_is_chosen_on_another_platform() {
    let sandbox = Sandbox::new();
    write(&sandbox, "vendors/a.icd", OCLGRIND);
    write(&sandbox, "vendors/b.icd", &fs::read_to_string("/etc/OpenCL/vendors/pocl.icd").unwrap());
    // Oclgrind comes first, and calls itself a GPU; the switch makes PoCL one too.
    let driver =
        Driver::new("gl-sharing,gpu,gl-device=1").env("OCL_ICD_VENDORS", sandbox.path("vendors"));
    let bench = Bench { sandbox, driver };
    let json = bench.run("doctor --json").0.json();
    assert_eq!(json["platforms"][0], "Oclgrind", "the test needs Oclgrind; install oclgrind");
    assert_eq!(json["chosen"]["index"], 1);
    let (json, _) = bench.fountain("");
    assert_eq!((&json["device_index"], &json["route"]), (&1.into(), &"gl-sharing".into()));
}

#[test]
fn a_gpu_comes_before_a_cpu_driver() {
    let bench = Bench::three_devices("gl-sharing,gl-device=2,gpu=0");
    let (json, _) = bench.fountain("");
    assert_eq!((&json["device_index"], &json["route"]), (&0.into(), &"host-copy".into()));
    assert_says(reason(&json, "gl-sharing"), &["does not drive"]);
    assert_says(&bench.run("simulate --steps 1 -n 10 --json").0.json()["device"], &["basic"]);
}

#[test]
fn a_named_device_is_used_or_refused() {
    let bench = Bench::three_devices("gl-sharing,gl-device=2,no-compiler=1");
    for (name, index) in [("0", 0), ("BASIC", 0), ("pthread", 2)] {
        assert_eq!(bench.fountain(&format!("--device {name}")).0["device_index"], index);
    }
    bench.refuses("--device 1", &["device 1", "no kernel compiler"]);
    bench.refuses("--device 3", &["no device `3`", "0 (basic", "cpu"]);
    bench.refuses("--device 0 --route gl-sharing", &["device 0", "does not drive"]);
    bench.sandbox.run(&format!("{SMALL} --device cpu --route gl-sharing")).fails(1, &["host-copy"]);
}

#[test]
fn a_device_that_cannot_build_gives_way_to_the_next() {
    for (switch, message) in [
        ("no-compiler", "no kernel compiler"),
        ("silent-build-error", "gave no log"),
        ("build-error", "compiler is out of order"),
    ] {
        let bench = Bench::three_devices(&format!("{switch}=1"));
        let (json, _) = bench.fountain("");
        assert_eq!(json["device_index"], 2);
        assert_says(&json["notes"], &["skipped device 1", message]);
        let log = fs::read_to_string(bench.sandbox.path(".cache/sparkfield/build-1.log"));
        assert_eq!(log.is_ok_and(|log| log.contains(message)), switch == "build-error");

        let run = Bench::new(switch).run("simulate --steps 1 -n 10 --json").0;
        assert_says(&run.stderr, &[message]);
        assert_eq!(run.json()["device"], CPU_ENGINE);
    }
}

#[test]
fn a_buffer_for_an_image_argument_is_refused_by_name() {
    Bench::new("image-arguments")
        .refuses("", &["argument 0 (`vertices`)", "takes an image", "given a buffer"]);
}

#[test]
fn a_lost_device_ends_in_one_message() {
    for route in ["gl-sharing", "gl-sharing,gl-event", "external-memory", ""] {
        Bench::new(&format!("{route},lose-after=4")).refuses("", &["-9999", "lost"]);
    }
}
