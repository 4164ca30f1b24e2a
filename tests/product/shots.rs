//! Finished shots: tracks, backgrounds, transparency and linear light.

use crate::harness::{Sandbox, lit, psnr};
use crate::window::remember;
use crate::window_controls::{dialog, rewind};
use crate::window_editing::{SCENE, ball, open};
use crate::xvfb::{Window, Xvfb};
use image::{Rgb, RgbImage, RgbaImage};

const SHOT: &str = "\
particles = 600
look = { ground = 0, streak = 0 }
camera = { target = [0, 0, 0], yaw = 0, pitch = 0, distance = 6 }
[model]
gravity = [0, 0, 0]
emitters = [{ shape = 'sphere', radius = 0.2, velocity = [0, 0, 0], life = 0.1 }]

[[tracks]]
key = 'model.emitters.0.position'
times = [0, 0.5]
values = [[-2, 0, 0], [2, 0, 0]]

[[tracks]]
key = 'camera.target.2'
times = [0, 0.5]
values = [0, 1]
easing = 'smooth'

[[tracks]]
key = 'speed'
times = [0, 0.5]
values = [1, 0.5]
";

#[test]
fn tracks_move_the_picture_and_parts_join_exactly() {
    let sandbox = Sandbox::new();
    sandbox.write("shot.toml", SHOT);
    let render = "render shot.toml --size 160x90 --fps 24 --device cpu";
    sandbox.run(&format!("{render} -o f%d.png")).ok();
    // Half a second takes 17 frames as the speed falls.
    assert!(sandbox.path("f17.png").exists() && !sandbox.path("f18.png").exists());
    let [(_, early), (_, late)] = ["f4.png", "f17.png"].map(|it| lit(&sandbox.picture(it)));
    assert!(early[0] < 0.4 && late[0] > 0.6 && late[1] > early[1] + 0.1, "{early:?}, {late:?}");

    sandbox.run(&format!("{render} --start 12 -o g%d.png")).ok();
    for frame in 12..=17 {
        let [whole, part] = ["f", "g"].map(|it| sandbox.picture(&format!("{it}{frame}.png")));
        assert!(whole == part, "frame {frame}");
    }
    let run = sandbox.run(&format!("{render} -o x.png --set tracks.0.times=[1,0]"));
    run.fails(2, &["tracks.0.times", "out of order"]);
}

#[test]
fn an_animated_run_resumes_exactly() {
    let sandbox = Sandbox::new();
    for (scene, key, values) in [
        ("fountain", "model.gravity.0", "[0,9]"),
        ("cluster", "model.softening", "[0.05,0.5]"),
        ("dam-break", "model.gravity.0", "[0,9]"),
    ] {
        let simulate = |arguments: &str| {
            sandbox.run(&format!("simulate {arguments} --device cpu")).ok();
            std::fs::read(sandbox.path("end.csv")).unwrap()
        };
        let plain = format!("{scene} -n 200");
        let tracks = format!("--set tracks={{key='{key}',times=[0,0.2],values={values}}}");
        let whole = simulate(&format!("{plain} {tracks} --steps 12 -o end.csv"));
        assert!(whole != simulate(&format!("{plain} --steps 12 -o end.csv")), "{scene}");
        simulate(&format!("{plain} {tracks} --steps 5 -o half.spark"));
        assert!(whole == simulate("half.spark --steps 7 -o end.csv"), "{scene}");
    }
}

/// One lump of particles in the middle of the picture.
const LUMP: &str = "render fountain -n 600 --size 96x64 --frames 9 --device cpu \
    --set model.emitters=[{shape='sphere',radius=0.4,velocity=[0,0,0],life=0.1}] \
    --set camera.target=[0,0,0] --set look.ground=0 --set look.fade=0 --set look.smoke_grid=32";

fn over(picture: &RgbaImage, background: [u8; 3]) -> RgbImage {
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let pixel = picture.get_pixel(x, y).0.map(f32::from);
        let mix = |at: usize| pixel[at] * pixel[3] + f32::from(background[at]) * (255.0 - pixel[3]);
        Rgb([0, 1, 2].map(|at| (mix(at) / 255.0).round() as u8))
    })
}

#[test]
fn a_transparent_picture_over_a_colour_is_the_picture_with_that_background() {
    let sandbox = Sandbox::new();
    for (style, is_matter) in
        [("glow", false), ("spheres --set look.size=4", true), ("smoke", true)]
    {
        let render = format!("{LUMP} --set look.brightness=0.05 --set look.style={style}");
        sandbox.run(&format!("{render} --transparent --set look.sky=1 -o clear.png")).ok();
        sandbox.run(&format!("{render} --set look.background=#2080f0 -o blue.png")).ok();
        let clear = image::open(sandbox.path("clear.png")).unwrap().into_rgba8();
        let blue = sandbox.picture("blue.png");
        assert!(psnr(&over(&clear, [0x20, 0x80, 0xf0]), &blue) > 48.0, "{style}");
        assert_eq!((clear[(0, 0)][3], blue[(0, 0)].0), (0, [0x20, 0x80, 0xf0]), "{style}");
        // Dim matter still covers what is behind it, and dim light hardly does.
        let (alpha, light) = (clear[(48, 32)][3], over(&clear, [0; 3])[(48, 32)].0);
        let light = light.into_iter().max().unwrap();
        assert!(
            light > 9 && (alpha > light.saturating_add(9)) == is_matter,
            "{style}: {alpha}, {light}"
        );
    }
}

/// The names of an EXR's channels, with the sum and the greatest of each one's values.
fn channels(sandbox: &Sandbox, name: &str) -> Vec<(String, f32, f32)> {
    let image = exr::prelude::read_first_flat_layer_from_file(sandbox.path(name)).unwrap();
    let summary = |channel: &exr::prelude::AnyChannel<exr::prelude::FlatSamples>| {
        let values = || channel.sample_data.values_as_f32();
        (channel.name.to_string(), values().sum(), values().fold(0.0, f32::max))
    };
    image.layer_data.channel_data.list.iter().map(summary).collect()
}

#[test]
fn an_exr_holds_linear_light_and_a_webm_holds_alpha() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{LUMP} --set look.brightness=8 --transparent -o bright.exr")).ok();
    sandbox
        .run(&format!(
            "{LUMP} --set look.brightness=2 --set look.background=black --start 8 -o dim%d.exr"
        ))
        .ok();
    let [bright, dim] = ["bright.exr", "dim9.exr"].map(|name| channels(&sandbox, name));
    assert_eq!((bright.len(), dim.len(), &*bright[3].0), (4, 3, "R"));
    assert_eq!(bright[0], ("A".into(), 0.0, 0.0), "added light covers nothing");
    assert!(
        bright[3].2 > 4.0 && (bright[3].1 / dim[2].1 - 4.0).abs() < 0.05,
        "{bright:?}, {dim:?}"
    );

    sandbox.run(&format!("{LUMP} --transparent -o v.webm")).ok();
    let mut decode = std::process::Command::new("ffmpeg");
    decode.args("-v error -c:v libvpx-vp9 -i v.webm -update 1 v.png".split(' '));
    assert!(decode.current_dir(sandbox.path("")).status().unwrap().success());
    let last = image::open(sandbox.path("v.png")).unwrap().into_rgba8();
    assert!(last[(0, 0)][3] < 9 && last[(48, 32)][3] > 150);
    sandbox.run(&format!("{LUMP} --transparent -o v.mp4")).fails(1, &["transparency", ".webm"]);
}

#[test]
fn a_picture_with_nothing_in_view_gets_a_note() {
    let sandbox = Sandbox::new();
    let note = |set| sandbox.run(&format!("{LUMP} --set {set} -o out.png")).ok().stderr;
    assert!(note("camera.target=[0,0,50]").contains("no particle is in view, since the camera"));
    assert!(note("look.clip_x=[7,8]").contains("no particle is in view, since all are hidden"));
    let waiting = "render -n 9 --set model.emitters.0.start=5 --size 16x16 --frames 2 -o out.png";
    sandbox.run(waiting).ok().noting("no particle is in view, since none is alive");
    assert!(!note("camera.yaw=9").contains("in view"));
}

#[test]
fn the_timeline_scrubs_loops_and_adds_moves_and_deletes_keyframes() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    remember(&sandbox, "panel = 'scene'\ncard_width = 264\nproperties_width = 240");
    let track = "tracks = [{ key = 'camera.target.0', times = [0, 2], values = [1, -1] }]";
    sandbox.write("mine.toml", &format!("{SCENE}dt = 0.25\n{track}"));
    let mut window = open(&sandbox, &xvfb);
    rewind(&mut window);
    // The ball is in the middle at 517, and a metre is 110 pixels.
    let expect = |window: &mut Window, x: u32| {
        let screen = window.idle();
        assert!(ball(&screen).abs_diff(x) <= 3, "the ball is at {}, not {x}", ball(&screen));
    };
    expect(&mut window, 407);

    // The timeline shows 10 seconds. Its lane is at y = 293, and its slider at 327.
    let x = |seconds: u32| 333 + 37 * seconds;
    window.mouse(&format!(
        "mousemove {} 327, mousedown 1, mousemove {} 327, mouseup 1",
        x(3),
        x(1)
    ));
    window.titled("paused at step 4)");
    expect(&mut window, 517);
    let [from, by, to] = [2, 3, 4].map(x);
    window.mouse(&format!(
        "mousemove {from} 293, mousedown 1, mousemove {by} 293, mousemove {to} 293, mouseup 1"
    ));
    expect(&mut window, 462);
    window.keys("Delete");
    expect(&mut window, 407);
    window.keys("ctrl+z");
    expect(&mut window, 462);

    window.keys("minus k");
    window.idle();
    dialog(&xvfb, &mut window, "ctrl+s", "shot.toml");
    window.says("Saved");
    // From the last keyframe, playing starts again.
    window.click(x(4), 293);
    window.titled("paused at step 16)");
    window.keys("space");
    window.until("the loop", |_| (ball(&xvfb.screen()) < 500).then_some(()));
    window.quit().ok();

    let scene = sandbox.text("shot.toml").parse::<toml::Table>().unwrap();
    let tracks = scene["tracks"].as_array().unwrap();
    assert_eq!(tracks[0]["times"].clone().try_into(), Ok([0.0, 1.0, 4.0]));
    assert_eq!(
        (&tracks[1]["key"], &tracks[1]["values"][0]),
        (&"camera.distance".into(), &5.5.into())
    );
    sandbox.run("render shot.toml --device cpu --size 1034x400 --fps 1 --frames 1 -o 1.png").ok();
    assert!(ball(&sandbox.picture("1.png")).abs_diff(467) <= 3);
}
