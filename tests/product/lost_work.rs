//! Commands lose no file, ignore no option and report no false success.

use crate::harness::{Run, Sandbox};
use std::fs;

const ESCAPING: &str = "[model]\nkind = \"flow\"\nfield = \"rossler\"\nspread = 6.3\n";

impl Sandbox {
    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        let bytes = fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// The files of the working folder, hidden ones included, in order.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path("")).unwrap().map(Result::unwrap);
        let files = entries.filter(|entry| entry.path().is_file());
        let mut names: Vec<_> = files.map(|it| it.file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

impl Run {
    #[track_caller]
    pub fn noting(self, phrase: &str) -> Self {
        assert!(self.stderr.contains(phrase), "no {phrase:?} in {self:#?}");
        self
    }
}

fn numbers(table: &str) -> Vec<f64> {
    table.lines().skip(1).flat_map(|row| row.split(',')).map(|it| it.parse().unwrap()).collect()
}

#[test]
fn a_flow_restarts_the_particles_that_escape_and_says_how_many() {
    let sandbox = Sandbox::new();
    sandbox.write("escaping.toml", ESCAPING);
    let counts = ["cpu", "0"].map(|device| {
        let simulate =
            |rest: &str| sandbox.run(&format!("simulate {rest} --device {device} --json"));
        let run = simulate("escaping.toml --steps 1000 -o whole.csv");
        let note = run.stderr.clone();
        let restarted = run.json()["restarted"].as_u64().unwrap();
        assert!(note.contains(&format!("{restarted} particles escaped")), "{note}");
        let values = numbers(&sandbox.text("whole.csv"));
        assert!(values.len() == 6 * 20_000 && values.iter().all(|value| value.is_finite()));

        simulate("escaping.toml --steps 500 -o half.spark").ok();
        simulate("half.spark --steps 500 -o resumed.csv").ok();
        assert!(sandbox.text("whole.csv") == sandbox.text("resumed.csv"), "on {device}");
        restarted
    });
    assert!(counts[0] > 0 && counts[0].abs_diff(counts[1]) <= 1 + counts[0] / 10, "{counts:?}");
    for renderer in ["points", "splat"] {
        let render = "render escaping.toml --fps 1 --frames 10 --size 32x32 -o a.png --device 0";
        sandbox.run(&format!("{render} --renderer {renderer}")).ok().noting("particles escaped");
    }
}

#[test]
fn one_particle_that_is_no_longer_finite_stops_the_run_and_the_last_checkpoint_stays() {
    let sandbox = Sandbox::new();
    // Only the last of the particles reaches the place where the force is not a number.
    sandbox.write(
        "points.csv",
        &format!("x,y,z,vx,vy,vz\n{}0,0,0,1,0,0\n", "0,0,0,0,0,0\n".repeat(999)),
    );
    let scene = "file = 'points.csv'\nmodel.emitters = [{ life = 100, launch = true }]\n\
                 forces = [{ kind = 'code', code = 'return (float3)(0, sqrt(0.155f - p.x), 0);' }]";
    sandbox.write("a.toml", scene);
    sandbox
        .run("simulate a.toml --steps 30 --every 10 -o a.spark")
        .fails(1, &["blew up by step 20"]);
    assert_eq!(sandbox.run("simulate a.spark --steps 0 --json").json()["steps"], 10);
    sandbox.run("simulate a.toml --steps 30 -o a.csv").fails(1, &["blew up"]);
    sandbox.run("simulate a.toml --steps 30 --json").fails(1, &["blew up"]);
    assert_eq!(sandbox.files(), ["a.spark", "a.toml", "points.csv"]);
}

#[test]
fn a_flow_that_flies_apart_is_blamed_on_its_parameters_where_they_are_unusual() {
    let sandbox = Sandbox::new();
    let lorenz = sandbox.run("scenes lorenz").ok().stdout;
    sandbox.write("a.toml", &lorenz.replace("field = \"lorenz\"", "field = \"rossler\""));
    let simulate = |rest| sandbox.run(&format!("simulate -n 500 --steps 2000 --device cpu {rest}"));
    simulate("a.toml").noting("`model.parameters`, which for rossler are usually [0.2, 0.2, 5.7]");
    assert_eq!(simulate("lorenz --set model.field=rossler").ok().stderr, "");
    simulate("lorenz --set dt=5").fails(1, &["blew up by step", "; try a smaller dt"]);
}

#[test]
fn code_that_uses_the_time_is_told_when_that_has_become_coarse() {
    let sandbox = Sandbox::new();
    let stderr = |time: f64, code: &str| {
        let header =
            format!("ply\nformat ascii 1.0\ncomment Sparkfield time {time}\nelement vertex 1");
        let columns = "property float x\nproperty float y\nend_header";
        sandbox.write("one.ply", &format!("{header}\n{columns}\n0 0\n"));
        let model = format!("model = {{ kind = 'flow', field = 'code', code = '{code}' }}");
        sandbox.write("a.toml", &format!("file = 'one.ply'\n{model}"));
        sandbox.run("simulate a.toml --steps 1").ok().stderr
    };
    let wave = "return (float3)(cos(20 * t), 0, 0);";
    assert!(stderr(1e6, wave).contains("at t = 1000000 it moves in steps of 6.2e-2"));
    assert!(!(stderr(1e3, wave) + &stderr(1e6, "return (float3)(1.0f);")).contains("`t`"));
}

#[test]
fn an_input_that_an_output_replaces_is_kept_under_another_name() {
    let sandbox = Sandbox::new();
    let table = "# a survey\nx,y,z,label\n1,2,3,oak\n4,5,7,ash\n";
    let simulate = |rest| sandbox.run(&format!("simulate {rest} --device cpu")).ok();
    ["d.csv", "s2.csv", "data/e.csv"].iter().for_each(|name| sandbox.write(name, table));
    sandbox.write("a.toml", "file = 'data/e.csv'\nmodel.kind = 'cloud'");
    for (arguments, kept) in [
        ("d.csv --steps 0 -o d.csv", "d-original.csv"),
        ("s2.csv --steps 3 --every 1 -o s%d.csv", "s2-original.csv"),
        ("a.toml --steps 1 -o data/../data/e.csv", "data/../data/e-original.csv"),
    ] {
        simulate(arguments).noting(&format!("is kept as {kept}"));
        assert_eq!(sandbox.text(kept), table);
        assert!(sandbox.text(&kept.replace("-original", "")).starts_with("x,y,z,vx"));
    }
    simulate("fountain -n 9 --steps 1 -o run.spark");
    let before = sandbox.files();
    simulate("run.spark --steps 1 -o run.spark");
    assert_eq!(sandbox.files(), before);
}

#[test]
fn a_checkpoint_refers_to_files_from_its_own_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("old/data/d.csv", "x,y,z\n0,0,2\n");
    let corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1";
    sandbox.write("old/data/m.obj", &format!("{corners}\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4"));
    sandbox.write(
        "old/runs/a.toml",
        "file = '../data/d.csv'\nsolids = { shape = 'mesh', file = '../data/m.obj' }",
    );
    sandbox.run("simulate old/runs/a.toml --steps 1 --device cpu -o old/a.spark").ok();
    fs::rename(sandbox.path("old"), sandbox.path("new")).unwrap();
    sandbox.run("simulate new/a.spark --steps 1 --device cpu -o b.spark").ok();
    for (name, folder) in [("new/a.spark", "data"), ("b.spark", "new/data")] {
        let text = sandbox.text(name);
        assert!(
            ["d.csv", "m.obj"].iter().all(|it| text.contains(&format!("\\\"{folder}/{it}"))),
            "{text}"
        );
    }
}

#[test]
fn a_change_that_a_checkpoint_cannot_obey_is_refused() {
    let sandbox = Sandbox::new();
    let simulate = |rest: &str| sandbox.run(&format!("simulate {rest} --steps 2 --device cpu"));
    for scene in ["galaxy", "fountain", "dam-break"] {
        simulate(&format!("{scene} -n 300 --seed 5 -o {scene}.spark")).ok();
    }
    for (arguments, key) in [
        ("galaxy.spark --set model.bodies.0.mass=100", "`model.bodies.0.mass`"),
        ("galaxy.spark --seed 6", "`seed`"),
        ("galaxy.spark --set Particles=9", "`particles`"),
        ("galaxy.spark --set cpu_particles=9", "`particles`"),
        ("galaxy.spark --set file=other.csv", "`file`"),
        ("dam-break.spark --set model.block_high.2=0.5", "`model.block_high`"),
        ("fountain.spark --set model.emitters.0.life=0.5", "`life`"),
        ("fountain.spark --set model.emitters.0.bursts=3", "`bursts`"),
        ("fountain.spark --set dt=0.003", "`dt`"),
    ] {
        simulate(&format!("{arguments} -o new.spark")).fails(2, &[key, "start again"]);
    }
    assert!(!sandbox.path("new.spark").exists());
    for allowed in [
        "galaxy.spark --seed 5 --set particles=300 --set dt=0.001 --set model.softening=0.3",
        "fountain.spark --set model.drag=1 --set model.emitters.0.rate=2",
        "dam-break.spark --set model.tank_high.0=9",
    ] {
        simulate(allowed).ok();
    }
}

#[test]
fn an_option_that_can_have_no_effect_is_refused_or_noted() {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", "x,y,z\n1,2,3\n4,5,7\n");
    sandbox.write("a.toml", "file = 'd.csv'");
    let simulate = |rest| sandbox.run(&format!("simulate {rest} --steps 0 --device cpu --json"));
    simulate("d.csv --set particles=20000").fails(2, &["holds 2 particles"]);
    simulate("a.toml --set PARTICLES=5").fails(2, &["holds 2 particles"]);
    simulate("d.csv --set file=other.csv").fails(2, &["--set file"]);
    simulate("d.csv --set particles=2").ok();
    assert_eq!(simulate("galaxy --set Particles=500").json()["particles"], 500);
    simulate("fountain --columns x,y,z").ok().noting("reads no particle file");
    simulate("fountain --renderer splat").ok().noting("draws nothing");
    let gif = sandbox.run("render -n 9 --device cpu --size 8x8 --frames 2 --fps 100 -o a.gif");
    gif.ok().noting("2.00 times too slow");
}

#[test]
fn a_render_that_fails_keeps_its_frames_under_another_name() {
    let sandbox = Sandbox::new();
    let render =
        "render lorenz -n 99 --set dt=5 --set speed=250 --device cpu --size 16x16 -o a.gif";
    sandbox.run(render).fails(1, &["blew up", "frames 1 to 31 are saved in a-part.gif"]);
    assert_eq!(sandbox.files(), ["a-part.gif"]);
}

#[cfg(target_os = "linux")]
mod signals_and_limits {
    use super::*;
    use crate::simulate::signals::signalled;
    use crate::xvfb::wait_for;
    use std::process::{Child, Command, Stdio};

    /// The program, started by a shell after `setup`.
    fn after(sandbox: &Sandbox, setup: &str, arguments: &str) -> Run {
        let program = sandbox.command(arguments);
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{setup}; exec \"$@\""), "-"]).arg(program.get_program());
        shell.args(program.get_args()).current_dir(sandbox.path(""));
        Run::of(shell.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?)))))
    }

    fn spawn(sandbox: &Sandbox, arguments: &str) -> Child {
        sandbox.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn end(child: Child, signal: i32) -> Run {
        // SAFETY: the child has not been waited for, so the id is still its own.
        unsafe { libc::kill(child.id() as i32, signal) };
        child.wait_with_output().unwrap().into()
    }

    /// Waits until the program has had this much processor time, in hundredths of a second.
    fn await_work(child: &Child, ticks: u64) {
        let so_far = || {
            let stat = fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
            let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
            fields.skip(11).take(2).map(|field| field.parse::<u64>().unwrap()).sum::<u64>()
        };
        wait_for(|| (so_far() >= ticks).then_some(())).expect("the program did no work");
    }

    fn word_after<'a>(text: &'a str, start: &str) -> &'a str {
        let rest = text.split_once(start).unwrap_or_else(|| panic!("no {start:?} in {text}")).1;
        rest.split([' ', ',', ';', '\n']).next().unwrap()
    }

    pub fn frames_in(sandbox: &Sandbox, name: &str) -> u32 {
        let mut probe = Command::new("ffprobe");
        probe.args(
            "-v error -count_frames -of csv=p=0 -show_entries stream=nb_read_frames".split(' '),
        );
        Run::of(probe.arg(sandbox.path(name))).ok().stdout.trim().parse().unwrap()
    }

    #[test]
    fn the_advice_after_an_interrupted_video_gives_the_whole_of_it() {
        for kind in ["mp4", "gif"] {
            let sandbox = Sandbox::new();
            let render = |rest: &str| format!("render -n 99 --device cpu --size 32x32 {rest}");
            let (mut rest, mut advice) = (format!("-o v.{kind}"), String::new());
            for _ in 0..2 {
                let child = spawn(&sandbox, &render(&format!("--frames 4000000000 {rest}")));
                let has_frames = |name: &String| {
                    name.contains("unfinished")
                        && fs::metadata(sandbox.path(name)).is_ok_and(|it| it.len() > 0)
                };
                wait_for(|| sandbox.files().iter().any(has_frames).then_some(())).unwrap();
                advice = end(child, libc::SIGINT).stderr;
                rest = format!(
                    "--start {} -o {}",
                    word_after(&advice, "--start "),
                    word_after(&advice, " -o ")
                );
            }
            let last = word_after(&advice, "--start ").parse::<u32>().unwrap() + 4;
            sandbox.run(&render(&format!("--frames {last} {rest}"))).ok();
            let join = advice.split_once("with: ffmpeg ").unwrap().1.split_whitespace();
            Run::of(Command::new("ffmpeg").args(join).current_dir(sandbox.path(""))).ok();
            assert_eq!(frames_in(&sandbox, &format!("v-whole.{kind}")), last);

            // The same name by mistake does not cost the first part either.
            let first = sandbox.text(&format!("v.{kind}"));
            sandbox
                .run(&render(&format!("--start 3 --frames 4 -o v.{kind}")))
                .ok()
                .noting("is kept as");
            assert!(sandbox.text(&format!("v-original.{kind}")) == first);
        }
    }

    #[test]
    fn a_signal_does_not_wait_for_minutes_of_work_on_gravity() {
        for device in ["cpu", "0"] {
            let sandbox = Sandbox::new();
            let scene = format!("cluster -n 1M --device {device}");
            sandbox.run(&format!("simulate {scene} --steps 0 -o start.spark")).ok();
            let child = spawn(
                &sandbox,
                &format!("simulate start.spark --device {device} --steps 5 -o a.spark"),
            );
            await_work(&child, 300);
            end(child, libc::SIGTERM).fails(1, &["interrupted at step 0", "--steps 5"]);
            assert!(sandbox.text("a.spark") == sandbox.text("start.spark"), "on {device}");
        }
    }

    #[test]
    fn a_killed_series_lists_its_files() {
        let sandbox = Sandbox::new();
        let endless = "simulate -n 50 --device cpu --steps 9000000 --every 1 -o run.pvd";
        assert_eq!(signalled(&sandbox, endless, "run_000040.vtp", libc::SIGKILL).code, None);
        let (list, mut files) = (sandbox.text("run.pvd"), sandbox.files());
        files.retain(|name| name.starts_with("run_"));
        // The kill may fall between the two system calls that name a file and list it.
        let listed = list.matches("<DataSet").count();
        assert!((files.len() - 1..=files.len()).contains(&listed), "{listed} of {}", files.len());
        assert!(
            files[..listed].iter().all(|name| list.contains(name))
                && list.ends_with("</VTKFile>\n")
        );
    }

    #[test]
    fn under_a_memory_limit_the_suggested_count_runs_saves_and_resumes() {
        for scene in ["flock", "grains"] {
            let sandbox = Sandbox::new();
            let simulate = |rest: &str| {
                after(&sandbox, "ulimit -d 500000", &format!("simulate {rest} --device cpu"))
            };
            let refused = simulate(&format!("{scene} -n 60M --steps 1"));
            let count = word_after(&refused.stderr, "-n ").to_owned();
            refused.fails(1, &["60M particles need"]);
            simulate(&format!("{scene} -n {count} --steps 1 -o a.spark")).ok();
            simulate("a.spark --steps 1 -o a.spark").ok();
        }
    }

    #[test]
    fn a_cache_folder_that_cannot_be_written_is_named_and_opencl_still_runs() {
        let sandbox = Sandbox::new();
        sandbox.write(".cache", "a file in its place");
        let mut command = sandbox.command("simulate -n 99 --steps 1 --json");
        let run = Run::of(command.env_remove("POCL_CACHE_DIR")).noting(".cache cannot be written");
        assert!(!run.stderr.contains("install"), "{run:#?}");
        assert_ne!(run.json()["device"], "built-in CPU engine");
    }

    #[test]
    fn a_full_disk_is_not_blamed_on_ffmpeg() {
        let sandbox = Sandbox::new();
        let script = "#!/bin/sh\ncase \"$*\" in *-encoders*) echo ' V libx264'; exit; esac\n\
                      printf 'Error muxing a packet\\nError writing trailer: No space left on device\\n' >&2\nexit 1";
        sandbox.write("bin/ffmpeg", script);
        let render = "render -n 999 --device cpu --size 160x120 --frames 200 -o a.mp4";
        let full = after(&sandbox, "chmod +x bin/ffmpeg; PATH=bin", render);
        assert!(!full.stderr.contains("GIF"), "{full:#?}");
        full.fails(1, &["cannot write a.mp4", "the disk is full"]);
        after(&sandbox, "ulimit -f 8", render)
            .fails(1, &["cannot write a.mp4", "limit on a file's size"]);
        assert!(sandbox.files().is_empty());
    }
}

#[cfg(target_os = "linux")]
pub use signals_and_limits::frames_in;
