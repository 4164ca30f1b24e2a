//! `render`: which frames go where.

use crate::harness::{Run, Sandbox, lit, psnr};
use image::AnimationDecoder;
use std::fs;
use std::process::Command;

const SMALL: &str = "render fountain -n 2000 --device cpu --size 97x65";

#[test]
fn parts_rendered_apart_join_up() {
    for trails in [0.0, 0.3] {
        let sandbox = Sandbox::new();
        let render = |rest| {
            sandbox.run(&format!(
                "{SMALL} --set look.trails={trails} --turntable 2 --frames 20 {rest}"
            ))
        };
        assert_eq!(render("-o all%02d.png --json").json()["frames"], 20);
        render("-o part%02d.png --start 19").ok();
        assert_eq!(
            render("-o last.png").ok().stderr,
            "wrote last.png\n",
            "a pipe gets no progress bar"
        );
        assert!(sandbox.path("all01.png").exists() && !sandbox.path("part18.png").exists());
        let likeness = |a, b| psnr(&sandbox.picture(a), &sandbox.picture(b));
        assert!(
            likeness("all19.png", "part19.png") > 65.0 && likeness("all20.png", "last.png") > 65.0
        );
        assert!(likeness("all19.png", "all20.png") < 45.0, "nothing moves");
    }
}

#[test]
fn a_moment_looks_the_same_at_any_rate_and_after_a_whole_turn() {
    let sandbox = Sandbox::new();
    let picture = |rest: &str| {
        sandbox.run(&format!("{SMALL} -o a.png {rest}")).ok();
        sandbox.picture("a.png")
    };
    let one_second = picture("--frames 60");
    assert!(lit(&one_second).0 > 0.005);
    assert!(one_second == picture("--frames 24 --fps 24"));
    assert!(one_second == picture("--frames 1 --fps 1 --turntable 1"));
    let quarter_turn = picture("--frames 60 --set camera.yaw=0 --turntable 4");
    assert!(
        quarter_turn == picture("--frames 60 --set camera.yaw=90") && quarter_turn != one_second
    );
}

#[test]
fn videos_have_their_frames_rate_and_name() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{SMALL} --frames 5 -o a.gif")).ok();
    let gif = std::io::Cursor::new(fs::read(sandbox.path("a.gif")).unwrap());
    assert_eq!(image::codecs::gif::GifDecoder::new(gif).unwrap().into_frames().count(), 5);

    for (name, codec) in [("-a:b %d $(c).mp4", "h264"), ("é 'd';.webm", "vp9")] {
        Run::of(
            sandbox
                .command(&format!("{SMALL} --frames 5 --fps 24"))
                .arg(format!("--output={name}")),
        )
        .ok();
        let probe = Command::new("ffprobe")
            .args("-v error -count_frames -of csv=p=0 -i pipe:0 -show_entries".split(' '))
            .arg("stream=codec_name,width,height,r_frame_rate,nb_read_frames")
            .stdin(fs::File::open(sandbox.path(name)).unwrap())
            .output()
            .expect("this test needs ffprobe; install ffmpeg");
        assert_eq!(Run::from(probe).ok().stdout.trim(), format!("{codec},98,66,24/1,5"));
    }
}

#[test]
fn what_cannot_work_is_refused_before_rendering() {
    let sandbox = Sandbox::new();
    let endless = |rest| sandbox.command(&format!("{SMALL} --frames 4000000000 {rest}"));
    Run::of(endless("-o a.mp4").env("PATH", sandbox.path("")))
        .fails(1, &["ffmpeg", "not installed", ".gif"]);
    Run::of(&mut endless("-o a.jpg")).fails(1, &[".png", ".webm"]);
    Run::of(&mut endless("-o a.gif --fps 0")).fails(2, &["0.01 to 1000"]);
    Run::of(&mut endless("-o a.gif --turntable nan")).fails(2, &["seconds"]);
    sandbox.run("render -o a.gif --start 200").fails(2, &["--start 200", "--frames"]);
}

#[test]
fn the_longest_side_is_8k() {
    let sandbox = Sandbox::new();
    sandbox.run("render fountain --device cpu --size 8192x16 --frames 1 -o a.png").ok();
    assert_eq!(sandbox.picture("a.png").dimensions(), (8192, 16));
    sandbox.run("render fountain --size 8193x16 -o a.png").fails(2, &["8192"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_says_where_to_start_again() {
    let sandbox = Sandbox::new();
    let endless = format!("{SMALL} --frames 4000000000 -o f%d.png");
    let run = crate::simulate::signals::signalled(&sandbox, &endless, "f2.png", libc::SIGINT);
    let next = (1..).find(|number| !sandbox.path(&format!("f{number}.png")).exists()).unwrap();
    run.fails(1, &["interrupted", &format!("--start {next} ")]);
}
