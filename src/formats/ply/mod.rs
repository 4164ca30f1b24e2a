//! PLY, the polygon file format. Only its vertices matter here.

mod write;

pub(super) use write::encoder;

/// The comment that carries the simulated time.
const TIME_COMMENT: &str = "comment Sparkfield time";
