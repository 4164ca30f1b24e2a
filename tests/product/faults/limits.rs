//! Devices that lack features, or have little of something.

use super::*;

/// Asserts that a weak device draws what a full one does, and is refused nothing on the way.
#[track_caller]
fn assert_copes(switches: &str, scene: &str) {
    let arguments = format!("render {scene} --size 64x48 --frames 3 --device 0 -o out.png --json");
    let [full, weak] =
        ["gl-sharing".to_owned(), format!("gl-sharing,{switches}")].map(|switches| {
            let bench = Bench::new(&switches);
            let (run, report) = bench.run(&arguments);
            assert_eq!(run.json()["route"], "gl-sharing");
            assert_eq!(report.main().faults, [""; 0], "{scene} with {switches}");
            bench.sandbox.picture("out.png")
        });
    assert!(full.iter().any(|&it| it > 40), "{scene} is too dark to tell anything");
    let likeness = psnr(&full, &weak);
    assert!(likeness > 45.0, "{scene} differs with {switches}: {likeness:.1} dB");
}

#[test]
fn every_scene_is_the_same_on_the_least_that_opencl_1_2_allows() {
    let least = "opencl-1.2,no-doubles,no-int64-atomics,no-images,work-group=16,local-memory=1024";
    for scene in scenes() {
        assert_copes(least, &format!("{scene} -n 300 --set look.sky=0"));
    }
    assert_copes(least, "-n 300 --renderer splat --filter edges --set look.sky=1");
}

#[test]
fn a_kernels_own_work_group_limit_is_heeded() {
    for scene in [
        "-n 300 --renderer splat --filter edges",
        "galaxy -n 300 --set look.sky=0",
        "dam-break -n 300",
    ] {
        assert_copes("kernel-work-group=24", scene);
    }
}

#[test]
fn the_building_blocks_pass_within_any_limits() {
    for switches in ["opencl-1.2,work-group=16,local-memory=1024", "gpu,kernel-work-group=24"] {
        let (run, report) = Bench::new(switches).run("verify blocks --device 0");
        assert_says(run.ok().stdout, &["6 of 6 checks passed"]);
        assert_eq!(report.main().faults, [""; 0], "{switches}");
    }
}

#[test]
fn smoke_is_the_same_without_3d_image_writes() {
    assert_copes("no-3d-writes", "smoke -n 300");
}

#[test]
fn no_kernel_has_a_double_constant() {
    for (file, code) in kernel_files() {
        for word in code.split(|it: char| !it.is_ascii_alphanumeric() && !"._".contains(it)) {
            let is_number =
                word.trim_start_matches('.').starts_with(|it: char| it.is_ascii_digit());
            // An exponent's sign splits a number, so `1e-3f` is left to its second half.
            let is_real = is_number && !word.starts_with("0x") && word.contains(['.', 'e']);
            assert!(!is_real || word.ends_with(['f', 'e']), "{word} in {file} needs an f");
        }
        for (at, _) in code.match_indices("e-").chain(code.match_indices("e+")) {
            let is_exponent = code[..at].ends_with(|it: char| it.is_ascii_digit());
            let after = code[at + 2..].trim_start_matches(|it: char| it.is_ascii_digit());
            assert!(!is_exponent || after.starts_with('f'), "an exponent in {file} needs an f");
        }
    }
}

/// The character sets of GLSL 3.30 and OpenCL C are ASCII, and strict compilers check comments too.
#[test]
fn shaders_and_kernels_are_ascii() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut paths = vec![root.join("shaders"), root.join("kernels")];
    while let Some(path) = paths.pop() {
        if let Ok(entries) = fs::read_dir(&path) {
            paths.extend(entries.map(|entry| entry.unwrap().path()));
        } else {
            let text = fs::read_to_string(&path).unwrap();
            assert_eq!(text.lines().find(|line| !line.is_ascii()), None, "in {}", path.display());
        }
    }
}

#[test]
fn a_count_past_one_allocation_is_split() {
    // 32 bytes a vertex: 400 particles take two buffers, and the pattern test still fits.
    let (json, report) = Bench::new("gl-sharing,max-allocation=8192").fountain("");
    assert_eq!(
        json["objects"].as_array().unwrap().iter().filter(|it| it["name"] == "particles").count(),
        2
    );
    assert_eq!(report.main().faults, [""; 0]);

    // The splat renderer keeps its particles in buffers of its own.
    assert_copes("max-allocation=65536", "-n 20000 --renderer splat");
}

#[test]
fn a_count_past_all_memory_is_refused_with_one_that_fits() {
    for (switch, scene) in
        [("memory", "fountain"), ("memory", "galaxy"), ("free-memory", "fountain")]
    {
        let bench = Bench::new(&format!("gl-sharing,{switch}=1000000"));
        let render = |count: &str| {
            bench
                .run(&format!(
                    "render {scene} -n {count} --renderer points --set look.sky=0 --size 32x32 --frames 1 -o out.png"
                ))
                .0
        };
        let run = render("50k");
        let advice = run.stderr.split("-n ").nth(1).unwrap_or_default();
        let fewer: String =
            advice.chars().take_while(|it| it.is_alphanumeric() || *it == '.').collect();
        run.fails(1, &["50k particles", "-n "]);
        render(&fewer).ok();
    }
}

#[test]
fn a_step_that_would_trip_a_watchdog_is_cut_into_short_launches() {
    const BODIES: u64 = 40_000;
    for (method, kernel, least) in [("direct", "pull", 100), ("tree", "tree_far", 8)] {
        // In one launch, all pairs take one core several times the limit.
        let driver = Driver::new("watchdog=100").env("POCL_MAX_PTHREAD_COUNT", "1");
        let set = format!("-n {BODIES} --set model.method={method}");
        let (run, report) =
            Bench::on(driver).run(&format!("simulate cluster {set} --steps 1 --device 0 --json"));
        assert_eq!(run.json()["steps"], 1);
        let launches = report.main().launches.iter().filter(|launch| launch.kernel == kernel);
        assert!(launches.count() > least, "{method}");
    }
}

#[test]
fn a_decimal_comma_changes_nothing() {
    let sandbox = Sandbox::new();
    let characters = "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n";
    let numbers =
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n";
    let mut define = Command::new("localedef");
    define.arg("-cf").arg(write(&sandbox, "characters", characters));
    define.arg("-i").arg(write(&sandbox, "numbers", numbers)).arg(sandbox.path("comma"));
    // It complains of the categories that are left out, and writes the locale all the same.
    define.output().expect("the test needs localedef; install libc-bin");

    let [point, comma] = ["C", "comma"].map(|locale| {
        let variables = [
            ("LOCPATH", sandbox.path("")),
            ("LC_ALL", locale.into()),
            ("POCL_KERNEL_CACHE", "0".into()),
        ];
        let mark =
            Run::of(Command::new("locale").arg("decimal_point").envs(variables.clone())).stdout;
        assert_eq!(mark.trim(), if locale == "C" { "." } else { "," });
        let mut command =
            sandbox.command("simulate --steps 3 -n 50 --set dt=0.005 --device 0 -o out.csv --json");
        let (run, _) = run_under(&Driver::new("set-locale"), command.envs(variables));
        (run.json(), fs::read_to_string(sandbox.path("out.csv")).unwrap())
    });
    assert_eq!(point, comma);
}
