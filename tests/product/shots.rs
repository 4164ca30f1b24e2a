//! Finished shots: tracks, backgrounds, transparency and linear light.

use crate::harness::{Sandbox, lit};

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
