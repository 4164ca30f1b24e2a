//! CSV, TSV and XYZ: one particle a line.

mod write;

pub(super) use write::encoder;
