use std::fs;
use std::process::Command;

use image::codecs::gif::GifDecoder;
use image::{AnimationDecoder, Rgba};

use super::*;

const SIZE: [u32; 2] = [33, 17];

fn frame(number: u64) -> RgbaImage {
    RgbaImage::from_pixel(SIZE[0], SIZE[1], Rgba([40 * number as u8, 200, 30, 255]))
}

fn record(path: &Path, fps: f64) {
    let mut sink = Sink::create(path, SIZE, fps, false).unwrap();
    (1..=6).for_each(|number| sink.push(number, Picture::Srgb(frame(number))).unwrap());
    sink.finish().unwrap();
}

#[test]
fn one_png_gets_the_last_frame_and_a_pattern_gets_all() {
    let folder = tempfile::tempdir().unwrap();
    let open = |name| image::open(folder.path().join(name)).unwrap().to_rgba8();
    record(&folder.path().join("100%.PNG"), 60.0);
    record(&folder.path().join("f%03d.png"), 60.0);
    assert_eq!(open("100%.PNG"), frame(6));
    assert_eq!(open("f002.png"), frame(2));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 7);
}

#[test]
fn a_gif_keeps_its_frames_and_its_length() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.gif");
    record(&path, 30.0);
    let decoder = GifDecoder::new(std::io::Cursor::new(fs::read(path).unwrap())).unwrap();
    let frames = decoder.into_frames().collect_frames().unwrap();
    let length: std::time::Duration =
        frames.iter().map(|f| std::time::Duration::from(f.delay())).sum();
    assert_eq!((frames.len(), length.as_millis()), (6, 200));
    assert_eq!(frames[3].buffer(), &frame(4));
}

#[test]
fn videos_take_odd_sizes_and_odd_names() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("a:b %d");
    fs::create_dir(&folder).unwrap();
    for name in ["-y pipe:1 %03d $(x).mp4", "concat:a|b.webm"] {
        let path = folder.join(name);
        record(&path, 24.0);
        let decoded = Command::new("ffmpeg")
            .args(["-v", "error", "-i", "pipe:0", "-f", "rawvideo", "-pix_fmt", "rgb24", "pipe:1"])
            .stdin(fs::File::open(path).unwrap())
            .output()
            .expect("this test needs ffmpeg; install it")
            .stdout;
        let frame_bytes = 34 * 18 * 3;
        assert_eq!(decoded.len(), 6 * frame_bytes, "{name}");
        let pixel = &decoded[3 * frame_bytes + (8 * 34 + 8) * 3..][..3];
        assert!(pixel.iter().zip([160, 200, 30]).all(|(&a, b)| a.abs_diff(b) < 8), "{pixel:?}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn videos_are_tagged_with_their_colors() {
    let folder = tempfile::tempdir().unwrap();
    for path in ["a.mp4", "a.webm"].map(|name| folder.path().join(name)) {
        record(&path, 24.0);
        let mut ffprobe = Command::new("ffprobe");
        let output = ffprobe.arg("-show_streams").arg(&path).output();
        let output = output.expect("this test needs ffprobe; install ffmpeg").stdout;
        let listing = String::from_utf8_lossy(&output);
        for tag in ["range=tv", "space=bt709", "primaries=bt709", "transfer=iec61966-2-1"] {
            assert!(listing.contains(&format!("color_{tag}")), "no {tag} in {listing}");
        }
    }
}

#[test]
fn an_abandoned_recording_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.png", "a.gif", "a.mp4"] {
        let path = folder.path().join(name);
        fs::write(&path, "old").unwrap();
        Sink::create(&path, SIZE, 30.0, false).unwrap().push(1, Picture::Srgb(frame(1))).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"old");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}
