//! Runs a number of bodies that fills no whole tile, at each work-group size. `--break` leaves
//! out the padding.

use crate::bodies::{Bodies, SOURCE};
use crate::measure;

const COUNT: usize = 1000;

pub fn run() -> anyhow::Result<()> {
    let compute = crate::open_device()?;
    let program = compute.build(SOURCE, "")?;
    let limit = program.kernel("tiled")?.max_group_size();
    for group_size in [16, 64, 256].into_iter().filter(|&size| size <= limit) {
        // The extra bodies keep their mass of zero, so they pull on nothing.
        let padded = COUNT.next_multiple_of(group_size);
        let count = if crate::common::broken() { COUNT } else { padded };
        let mut bodies = Bodies::new(&compute, &program, count)?;
        bodies.group_size = group_size;
        bodies.make_disc(COUNT)?;
        let time = measure::milliseconds(&bodies, Bodies::accelerate_tiled)?;
        println!("groups of {group_size}: {COUNT} bodies padded to {count}, {time:.3} ms");
    }
    Ok(())
}
