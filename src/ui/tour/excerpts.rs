//! The source that each stop shows. It is cut from the files that the program is built from.

use super::state::Stop;

/// One function of a file.
pub struct Excerpt {
    pub path: &'static str,
    file: &'static str,
    /// What the function's first line holds.
    signature: &'static str,
    /// What the line to point at holds.
    pub marked: &'static str,
}

macro_rules! excerpt {
    ($path:literal, $signature:literal, $marked:literal) => {
        Excerpt {
            path: $path,
            file: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path)),
            signature: $signature,
            marked: $marked,
        }
    };
}

const ACQUIRE: Excerpt = excerpt!("src/engine/handover.rs", "async fn hold<", "share.acquire(");
const RELEASE: Excerpt = Excerpt { marked: "guard.release(", ..ACQUIRE };
pub const KERNEL: Excerpt =
    excerpt!("kernels/physics/stream/in_place.cl", "kernel void points_step(", "model_step(");
const VELOCITY: Excerpt =
    excerpt!("kernels/models/emitter/emitter.cl", "void step_velocity(", "+= acceleration * dt");
const POSITION: Excerpt =
    Excerpt { signature: "void step_position(", marked: "+= body->velocity * dt", ..VELOCITY };
const DRAW: Excerpt = excerpt!("src/styles/points.rs", "pub fn draw(", "target.draw(");
const SHADER: Excerpt =
    excerpt!("shaders/styles/particle.glsl", "vec4 clip_position(", "clip_from_world *");

/// The excerpts that a stop shows besides the kernel, each with what to say of it.
pub fn of(stop: Stop) -> &'static [(&'static str, Excerpt)] {
    match stop {
        Stop::Acquire => &[(
            "`acquire` returns a guard, as `Mutex::lock` does. The guard borrows `share`, so code \
             that tried to draw the buffer now would not compile.",
            ACQUIRE,
        )],
        Stop::Kernel => &[
            (
                "`model_step` calls two functions. The first changes the velocity. The fountain \
                 has only gravity, so the compiler drops the lines for drag and wind.",
                VELOCITY,
            ),
            ("The second moves the particle along its new velocity.", POSITION),
        ],
        Stop::Release => &[(
            "`release` takes the guard by value, so no kernel can be given the buffer after it.",
            RELEASE,
        )],
        Stop::Draw => &[
            (
                "One call draws every particle in the buffer. With no GPU, Sparkfield splits it \
                 into batches, which keeps more of the CPU's cores busy.",
                DRAW,
            ),
            (
                "OpenGL runs a vertex shader, a small program in GLSL, for each particle. This \
                 part of it turns the position that the kernel wrote into a place on the screen.",
                SHADER,
            ),
        ],
    }
}

impl Excerpt {
    /// Its lines without their common indent, each with its number in the file.
    pub fn lines(&self) -> Vec<(usize, &'static str)> {
        let from_start =
            (1..).zip(self.file.lines()).skip_while(|it| !it.1.contains(self.signature));
        let (mut lines, mut indent) = (Vec::new(), None);
        for (number, line) in from_start {
            let indent = *indent.get_or_insert(line.len() - line.trim_start().len());
            let line = line.get(indent..).unwrap_or_default();
            lines.push((number, line));
            if line == "}" {
                break;
            }
        }
        lines
    }

    pub fn text(&self) -> String {
        Vec::from_iter(self.lines().into_iter().map(|(_, line)| line)).join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_excerpt_is_a_whole_function_with_one_marked_line() {
        let all = Stop::ALL.iter().flat_map(|&stop| of(stop)).map(|(_, it)| it).chain([&KERNEL]);
        for excerpt in all {
            let (text, path) = (excerpt.text(), excerpt.path);
            assert_eq!(text.matches(excerpt.marked).count(), 1, "{path}:\n{text}");
            assert_eq!(text.matches('{').count(), text.matches('}').count(), "{path}:\n{text}");
            let file = Vec::from_iter(excerpt.file.lines());
            assert!(excerpt.lines().iter().all(|(number, line)| file[number - 1].ends_with(line)));
        }
    }
}
