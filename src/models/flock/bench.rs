//! The flock's step at several counts, and its scene as it plays.

use crate::bench::BenchContext;
use crate::bench::solvers::{play, steps};
use anyhow::Result;

pub fn flock(bench: &mut BenchContext) -> Result<()> {
    let counts: &[u64] = bench.sized(&[400_000, 4_000_000], &[40_000, 400_000], &[1000, 10_000]);
    steps(bench, "flock", counts, 3.0)?;
    if bench.quick {
        return Ok(());
    }
    let mut played = play(bench, "flock", bench.sized(4_000_000, 400_000, 4000), 8.0)?;
    bench.record(played.measurement().checked(played.check()));
    Ok(())
}
