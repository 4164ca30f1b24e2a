//! Every kernel under Oclgrind, which finds out-of-bounds access, races and divergent barriers.

use crate::faults::{OCLGRIND, kernel_files, run_under, scenes, write};
use crate::harness::{Run, Sandbox};
use ocl_share::{Arg, Compute};
use std::collections::BTreeSet;
use std::fs;
use test_driver::Driver;

const PICTURE: &str = "--size 24x16 --frames 2 -o out.png --set look.sky=0 --set look.smoke_grid=8";
/// A tank with a tap, a drain, a solid and a gauge. It ends in the model's table.
const TAP: &str = "
    version = 2
    particles = 67
    solids = [{ shape = 'lathe', position = [0.5, 0.5, 0.1], spin = [0, 0, 90] }]
    gauges = [{ position = [0.5, 0.5, 0] }]
    [model]
    tank_low = [0, 0, 0]
    tank_high = [1, 1, 1]
    reserve = 0.05
    shapes = [{}]
    taps = [{}]
    drains = [{ position = [0.2, 0.5, 0.5] }]";

/// Oclgrind as the only OpenCL driver, with its findings going to `findings` in the sandbox.
fn oclgrind(sandbox: &Sandbox, switches: &str) -> Driver {
    assert!(fs::exists(OCLGRIND).unwrap(), "these tests need Oclgrind; install oclgrind");
    Driver::new(switches)
        .env("OCL_ICD_VENDORS", write(sandbox, "vendors/oclgrind.icd", OCLGRIND).parent().unwrap())
        .env("OCLGRIND_LOG", sandbox.path("findings"))
        .env("OCLGRIND_DATA_RACES", "1")
        .env("OCLGRIND_MAX_ERRORS", "1000000")
        // Inlining makes an LLVM intrinsic that Oclgrind 21.10 cannot run.
        // The early depth test races on purpose, and `peek` in raster.cl says why that is safe.
        .env("OCLGRIND_BUILD_OPTIONS", "-fno-inline -Dalways_inline=noinline -DATOMIC_READS")
        // Its LLVM clashes with Mesa's unless it is loaded first, and Mesa compiles nothing.
        .env("LD_PRELOAD", OCLGRIND)
        .env("GALLIUM_DRIVER", "softpipe")
        .env("DRAW_USE_LLVM", "0")
}

/// Each finding's text. Oclgrind starts one with a line that is not indented.
fn findings(sandbox: &Sandbox) -> Vec<String> {
    let log = fs::read_to_string(sandbox.path("findings")).expect("Oclgrind did not run");
    fs::remove_file(sandbox.path("findings")).unwrap();
    log.split("\n\n").map(str::trim).filter(|it| !it.is_empty()).map(Into::into).collect()
}

/// The file and name of every kernel.
fn all_kernels() -> BTreeSet<(String, String)> {
    let mut all = BTreeSet::new();
    for (file, code) in kernel_files() {
        let words: Vec<_> = code
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .filter(|it| !it.is_empty())
            .collect();
        for (at, _) in
            words.iter().enumerate().filter(|(_, word)| ["kernel", "__kernel"].contains(word))
        {
            let name = words[at..].iter().skip_while(|word| **word != "void").nth(1).unwrap();
            all.insert((file.clone(), (*name).to_owned()));
        }
    }
    all
}

/// Runs commands under Oclgrind, and notes the kernels that they launch.
struct Grinder {
    sandbox: Sandbox,
    missed: BTreeSet<(String, String)>,
}

impl Grinder {
    #[track_caller]
    fn run_on(&mut self, driver: &Driver, command: &str) -> Run {
        let arguments = format!("{command} --device oclgrind");
        let (run, report) = run_under(driver, &mut self.sandbox.command(&arguments));
        let found = findings(&self.sandbox);
        assert!(
            found.is_empty(),
            "{} findings in `{command}`, the first:\n{}",
            found.len(),
            found[0]
        );
        for launch in &report.main().launches {
            self.missed.remove(&(launch.file.clone(), launch.kernel.clone()));
        }
        run
    }

    #[track_caller]
    fn run(&mut self, command: &str) {
        self.run_on(&oclgrind(&self.sandbox, ""), command).ok();
    }

    /// For a command whose size cannot be set: it is stopped once `kernel` has run. If `is_huge`,
    /// only the first and the last work group of each launch are run.
    #[track_caller]
    fn run_until(&mut self, kernel: &str, is_huge: bool, command: &str) {
        let driver = oclgrind(&self.sandbox, &format!("lose-after-kernel={kernel}"));
        self.run_on(&driver.env("OCLGRIND_QUICK", u8::from(is_huge).to_string()), command);
    }
}

#[test]
fn no_kernel_has_a_finding() {
    let mut grinder = Grinder { sandbox: Sandbox::new(), missed: all_kernels() };
    assert!(grinder.missed.contains(&("physics/stream/in_place.cl".into(), "points_step".into())));
    // The counts fill no work group exactly.
    for scene in scenes() {
        grinder.run(&format!("render {scene} -n 67 {PICTURE}"));
        grinder.run(&format!("simulate {scene} -n 67 --steps 2 -o {scene}.spark"));
    }
    // At this rate a frame has no step due.
    for renderer in ["points", "splat"] {
        grinder.run(&format!("render -n 131 --renderer {renderer} --fps 1000 {PICTURE}"));
        grinder.run(&format!("render lorenz.spark --renderer {renderer} {PICTURE}"));
    }
    // The splat has a kernel for one step, for two, and for colours that follow speed.
    for more in ["--fps 100", "--fps 50", "--set look.color_by=speed"] {
        grinder.run(&format!("render -n 131 --renderer splat {more} {PICTURE}"));
    }
    grinder.run(&format!("render galaxy -n 67 --renderer splat --filter edges {PICTURE}"));
    write(&grinder.sandbox, "cloud.csv", "x,y,z\n0,0,0\n1,0,0\n0,1,1\n");
    grinder.run(&format!("render cloud.csv {PICTURE}"));
    grinder.run("simulate cloud.csv --steps 2");
    // A cloud at rest takes no steps, and this one has been shaken.
    grinder.run_until("inspect", true, "verify cloud");
    // Spheres of every class of size, and then enough points, for long enough, to be sorted.
    let close =
        "--set look.size_by=index --set look.size_factors=[0.1,20] --set look.ambient_occlusion=1";
    let spheres = format!("render cloud.csv --renderer raster --set look.style=spheres {close}");
    grinder.run(&format!("{spheres} {PICTURE}"));
    let rows = (0..2051).map(|at| format!("{},{},{}\n", at % 41, at / 41, at % 3));
    write(&grinder.sandbox, "scan.csv", &format!("x,y,z\n{}", String::from_iter(rows)));
    let scan = "render scan.csv --renderer raster --size 24x16 --frames 5 -o scan%d.png";
    grinder.run_on(&oclgrind(&grinder.sandbox, "gpu,no-int64-atomics"), scan).ok();
    write(&grinder.sandbox, "bin.obj", &crate::solids::bin_obj());
    write(&grinder.sandbox, "solids.toml", crate::solids::EVERY_KIND);
    for renderer in ["points", "splat"] {
        grinder.run(&format!("render solids.toml -n 67 --renderer {renderer} {PICTURE}"));
    }
    for kind in ["fluid", "grains"] {
        write(&grinder.sandbox, "tap.toml", &format!("{TAP}\nkind = '{kind}'"));
        grinder.run("simulate tap.toml --steps 3 --log log.csv");
        grinder.run(&format!("render tap.toml --fps 1000 --set look.color_by=index {PICTURE}"));
    }
    write(&grinder.sandbox, "tap.toml", &format!("{TAP}\nkind = 'water'"));
    grinder.run("simulate tap.toml --steps 2 --log log.csv");
    let channels = "--set look.color_by=index --set look.size_by=speed --set look.hide_by=index --set look.hide_range=[2,5]";
    grinder.run(&format!("render flock -n 67 {channels} {PICTURE}"));
    grinder.run(&format!("render campfire -n 67 --renderer splat {PICTURE}"));

    // Children of every kind, and enough steps for them to be born.
    write(&grinder.sandbox, "family.toml", crate::emitters::FAMILY);
    for (renderer, fps) in [("splat", 20), ("splat", 1000)] {
        grinder
            .run(&format!("render family.toml -n 131 --renderer {renderer} --fps {fps} {PICTURE}"));
    }
    grinder.run(&format!("render -n 67 --set look.style=sprites {PICTURE}"));
    write(&grinder.sandbox, "pushed.toml", "model.kind = 'gravity'\nforces = [{ kind = 'wind' }]");
    grinder.run("simulate pushed.toml -n 67 --steps 2");

    // The least count at which gravity uses its mutual kernel.
    grinder.run_until("pull_mutually", false, "simulate cluster -n 1031 --steps 1");
    // Enough leaves for a second level of the pyramid, and for walks that reach an expansion.
    grinder.run("simulate cluster -n 301 --steps 1 --set model.method=tree --json");
    // Small work groups make small tiles, so a few hundred values fill several.
    grinder.run_on(&oclgrind(&grinder.sandbox, "work-group=32"), "verify blocks").ok();
    grinder.run_until("grid_neighbours", false, "verify grid");
    grinder.run_until("stamp", true, "verify sharing");
    grinder.run_until("copy", true, "bench copy --quick");
    grinder.run_until("pattern", true, "bench image --quick");
    grinder.run_until("sky_stars", true, &format!("render -n 1 {PICTURE} --set look.sky=1"));
    // What is left of the models belongs to those that have no built-in scene.
    let folders = grinder
        .missed
        .iter()
        .filter_map(|(file, _)| file.strip_prefix("models/")?.split('/').next());
    for kind in folders.map(str::to_owned).collect::<BTreeSet<_>>() {
        grinder.run(&format!("render --set model.kind={kind} -n 67 {PICTURE}"));
    }
    assert!(grinder.missed.is_empty(), "no command here launches {:?}; add one", grinder.missed);
}

#[test]
fn planted_faults_are_found() {
    let source = "kernel void overrun(global uint *out) { out[get_global_id(0) + 1] = 1; }
                  kernel void race(global uint *out) { out[0] = get_global_id(0); }";
    let sandbox = Sandbox::new();
    let report = oclgrind(&sandbox, "").rerun(|| {
        let compute = Compute::new(&ocl_share::devices().unwrap()[0]).unwrap();
        let (program, out) =
            (compute.build(source, "").unwrap(), compute.buffer::<u32>(4).unwrap());
        for name in ["overrun", "race"] {
            // SAFETY: Oclgrind simulates the device, and reports a bad access without making it.
            _ = unsafe {
                compute.launch(&program.kernel(name).unwrap(), &[Arg::buffer(&out)], &[4], None)
            }
            .unwrap();
        }
        compute.finish().unwrap();
    });
    if report.is_some() {
        let found = findings(&sandbox);
        for (what, kernel) in [("Invalid write", "overrun"), ("data race", "race")] {
            let is_it = |finding: &String| {
                finding.contains(what) && finding.contains(&format!("Kernel: {kernel}"))
            };
            assert!(found.iter().any(is_it), "no {what} in {found:#?}");
        }
    }
}
