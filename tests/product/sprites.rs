//! Sprites, ribbons and curves over life, in the pictures that `render` writes.

use crate::harness::{Sandbox, lit, psnr};
use image::{RgbImage, Rgba, RgbaImage};
use std::fs;

/// The camera looks along y, and a metre at the origin is half of the picture.
const CAMERA: &str =
    "version = 2\ncamera = { target = [0, 0, 0], yaw = 0, pitch = 0, distance = 3.73, fov = 30 }\n";
const LOOK: &str = "style = 'sprites', sprite = 'image', sprite_file = 'sprite.png', sprite_size = 1, \
    sprite_angle_spread = 0, sprite_spin = 0, color_by = 'own', fade = 0, bloom = 0";
/// One particle that stays at the origin for a second.
const ONE: &str =
    "particles = 1\nmodel = { gravity = [0, 0, 0], emitters = [{ velocity = [0, 0, 0] }] }\n";

fn sandbox(scene: &str, sprite: impl Fn(u32, u32) -> [u8; 4]) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("scene.toml"), format!("{CAMERA}{scene}")).unwrap();
    RgbaImage::from_fn(32, 32, |x, y| Rgba(sprite(x, y))).save(sandbox.path("sprite.png")).unwrap();
    sandbox
}

fn render(sandbox: &Sandbox, arguments: &str) -> RgbImage {
    let device = if arguments.contains("--device") { "" } else { "--device cpu" };
    sandbox.run(&format!("render scene.toml --size 64x64 -o out.png {device} {arguments}")).ok();
    sandbox.picture("out.png")
}

/// Which of red, green and blue is clearly the strongest in the middle of the picture.
fn hue(picture: &RgbImage) -> Option<usize> {
    let pixel = picture[(32, 32)].0.map(i32::from);
    (0..3).find(|&it| (1..3).all(|other| pixel[it] > pixel[(it + other) % 3] + 30))
}

#[test]
fn the_nearer_sprite_covers_the_farther_from_either_side() {
    let sandbox =
        sandbox(&format!("file = 'two.csv'\nmodel.kind = 'cloud'\nlook = {{ {LOOK} }}"), |_, _| {
            [255, 255, 255, 200]
        });
    let rows = "x,y,z,red,green,blue\n0,-0.5,0,255,0,0\n0,0.5,0,0,0,255\n";
    fs::write(sandbox.path("two.csv"), rows).unwrap();
    for (yaw, nearer) in [(0, 0), (180, 2)] {
        let view = format!("--frames 1 --set camera.yaw={yaw}");
        let picture = render(&sandbox, &view);
        assert_eq!(hue(&picture), Some(nearer));
        assert!(picture[(32, 32)][2 - nearer] > 60, "the farther one shows through");
        assert!(psnr(&picture, &render(&sandbox, &format!("{view} --device 0"))) > 50.0);
    }
}

#[test]
fn frames_and_curves_follow_a_sprites_age() {
    let red_then_green = |x, _| if x < 16 { [255, 0, 0, 255] } else { [0, 255, 0, 255] };
    let sandbox = sandbox(&format!("{ONE}look = {{ {LOOK} }}"), red_then_green);
    let early_and_late =
        |keys: &str| [3, 57].map(|frames| render(&sandbox, &format!("--frames {frames} {keys}")));
    assert_eq!(
        early_and_late("--set look.sprite_frames=[2,1]").each_ref().map(hue),
        [Some(0), Some(1)]
    );

    let [early, late] = early_and_late(
        "--set look.sprite=puff --set look.color_over_life=['#00f','#f00'] --set look.size_over_life=[[0,0.5],[1,2]]",
    );
    assert_eq!([hue(&early), hue(&late)], [Some(2), Some(0)]);
    assert!(lit(&late).0 > 5.0 * lit(&early).0);
}

#[test]
fn a_sprite_turns_faces_as_asked_and_hides_behind_a_solid() {
    let sandbox = sandbox(&format!("{ONE}look = {{ {LOOK} }}"), |_, y| {
        [255, 255, 255, if y < 16 { 255 } else { 0 }]
    });
    for (keys, [x, y]) in [
        ("", [0.5, 0.375]),
        ("--set look.sprite_angle=90", [0.375, 0.5]),
        (
            "--set look.sprite_facing=velocity --set model.emitters.0.velocity=[0.01,0,0]",
            [0.625, 0.5],
        ),
        ("--set look.sprite_facing=up --set camera.pitch=-89", [0.5, 0.625]),
    ] {
        let (share, centre) = lit(&render(&sandbox, &format!("--frames 2 {keys}")));
        assert!((share - 0.125).abs() < 0.02, "{share} is lit with {keys}");
        assert!((centre[0] - x).hypot(centre[1] - y) < 0.02, "it is at {centre:?} with {keys}");
    }
    let wall = "--set solids=[{shape='box',position=[-0.5,-1,0],color=[0,0,0]}] --set look.sun=0";
    let (share, [x, _]) = lit(&render(&sandbox, &format!("--frames 2 {wall}")));
    assert!((share - 0.0625).abs() < 0.01 && x > 0.6, "{share} is lit, around {x}");
}

#[test]
fn a_sprite_hides_the_ribbon_behind_it_and_not_the_one_in_front() {
    let ribbon = "particles = 1\nlook = { style = 'ribbons', ribbon_length = 2, ribbon_width = 0.2, color_by = 'own', fade = 0 }\n\
        model = { gravity = [0, 0, 0], emitters = [{ position = [-1, 1, 0], velocity = [4, 0, 0], color = [0, 1, 0] }] }";
    let scene = format!("[[layers]]\n{ONE}look = {{ {LOOK} }}\n[[layers]]\n{ribbon}");
    let sandbox = sandbox(&scene, |_, _| [90, 0, 0, 255]);
    let behind = render(&sandbox, "--frames 30");
    assert!(hue(&behind) == Some(0) && behind[(52, 32)][1] > 100);
    assert_eq!(hue(&render(&sandbox, "--frames 30 --set camera.yaw=180")), Some(1));
}
