//! The grains' step at several counts, and their scene as it plays.

use crate::bench::BenchContext;
use crate::bench::solvers::{play, steps};
use anyhow::Result;

pub fn grains(bench: &mut BenchContext) -> Result<()> {
    let counts: &[u64] =
        bench.sized(&[400_000, 2_000_000, 4_000_000], &[20_000, 200_000], &[1000, 10_000]);
    steps(bench, "grains", counts, 0.6)?;
    if bench.quick {
        return Ok(());
    }
    let mut played = play(bench, "grains", bench.sized(2_000_000, 150_000, 4000), 1.2)?;
    bench.record(played.measurement().checked(played.check()));
    Ok(())
}
