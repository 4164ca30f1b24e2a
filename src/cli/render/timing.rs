//! What each frame of a render shows. That follows from its number alone, so parts join up.

use crate::scene::Scene;
use crate::scene::schema::widen;

/// A track for `speed` is followed for at most this many frames: 4.6 hours at 60 a second.
const LONGEST_RAMP: u32 = 1_000_000;

/// How simulated time passes from frame to frame.
pub struct Timing {
    fps: f64,
    /// The simulated seconds that have passed by each frame from 0, while a track changes `speed`.
    ramp: Vec<f64>,
    /// The speed after that.
    speed: f64,
}

impl Timing {
    /// For a scene that starts at the simulated time `start`. `last` is the last frame, if known.
    pub fn new(scene: &Scene, start: f64, fps: f64, last: Option<u32>) -> Self {
        let (mut ramp, mut speed) = (vec![0.0], widen(scene.speed));
        if let Some((track, _)) = scene.track_paths().find(|(_, path)| path.parts == ["speed"]) {
            let (scene, mut passed) = (Scene { tracks: vec![track.clone()], ..scene.clone() }, 0.0);
            for _ in 0..last.unwrap_or(u32::MAX).min(LONGEST_RAMP) {
                speed = widen(scene.at(start + passed).speed);
                if start + passed >= track.end() {
                    break;
                }
                passed += speed / fps;
                ramp.push(passed);
            }
        }
        Self { fps, ramp, speed }
    }

    /// The first frame by which so many simulated seconds have passed.
    pub fn frame_after(&self, seconds: f64) -> u32 {
        let last = self.ramp.len() - 1;
        let frame = match self.ramp.iter().position(|&passed| passed >= seconds - 1e-9) {
            Some(frame) => frame as f64,
            None => {
                last as f64 + ((seconds - self.ramp[last]) / self.speed * self.fps - 1e-6).ceil()
            }
        };
        frame.max(1.0) as u32
    }

    /// How many earlier frames leave trails or ribbons in a frame, and so must be drawn before it.
    pub fn frames_remembered(&self, scene: &Scene) -> u32 {
        let (mut seconds, mut speed, mut for_trails) = (0.0_f32, f32::INFINITY, 0);
        // A track has its least and greatest values at keyframes.
        let times = scene.tracks.iter().flat_map(|track| &track.times).chain(&[0.0]);
        for scene in times.map(|&time| scene.at(time)) {
            let memories = scene.layers.iter().map(|it| it.look.own_settings().memory());
            (seconds, speed) = (memories.fold(seconds, f32::max), speed.min(scene.speed));
            for_trails = scene.look.trail_frames().max(for_trails);
        }
        // A ribbon has up to 64 samples, and takes at most one from each frame.
        let frames = widen(seconds) / widen(speed) * self.fps + 64.0;
        for_trails.saturating_add(if seconds > 0.0 { frames as u32 } else { 0 })
    }

    /// The steps of `dt` taken by a frame, and the fraction of a step by which it is past them.
    pub fn steps_by(&self, frame: u32, dt: f32) -> (u64, f32) {
        let (known, dt) = ((frame as usize).min(self.ramp.len() - 1), widen(dt));
        let later = f64::from(frame - known as u32) * (self.speed / (self.fps * dt));
        // To a millionth of a step, so that 2.9999999 counts as 3.
        let steps = ((self.ramp[known] / dt + later) * 1e6).round() / 1e6;
        (steps as u64, steps.fract() as f32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_track_for_the_speed_gives_slow_motion() {
        let text =
            "tracks = [{ key = 'speed', times = [0, 1], values = [1, 0.25], easing = 'step' }]";
        let timing = Timing::new(&crate::catalog::parse(text, &[]).unwrap(), 0.0, 8.0, None);
        let steps = [0, 4, 8, 9, 40].map(|frame| timing.steps_by(frame, 0.125));
        assert_eq!(steps, [(0, 0.0), (4, 0.0), (8, 0.0), (8, 0.25), (16, 0.0)]);
        assert_eq!([0.5, 1.0, 2.0].map(|seconds| timing.frame_after(seconds)), [4, 8, 40]);
    }
}
