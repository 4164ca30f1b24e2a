//! Splatted frames of the Lorenz attractor.

use crate::bench::BenchContext;
use crate::bench::frames::scene_frames;
use anyhow::Result;

pub fn lorenz(bench: &mut BenchContext) -> Result<()> {
    // By then the particles have spread over the whole attractor, the splat's hardest case.
    scene_frames(
        bench,
        "lorenz",
        bench.sized(300_000_000, 20_000_000, 500_000),
        bench.sized(3000, 3000, 500),
    )
}
