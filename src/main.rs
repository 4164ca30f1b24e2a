//! The `sparkfield` program.

fn main() {}
