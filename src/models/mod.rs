//! The models: one folder each.
//!
//! A model's folder has its settings, kernel parameters, OpenCL host code and CPU reference. None
//! of those knows of the engine. Its `checks` and `bench` use the engine from outside, as tests do.

#[cfg(test)]
mod tests;

macro_rules! models {
    ($($name:ident,)*) => {
        $(pub mod $name;)*

        pub const ALL: &[crate::physics::Model] = &[$($name::MODEL),*];
        pub const CHECKS: &[&[crate::verify::Suite]] = &[$($name::CHECKS),*];
        pub const BENCHMARKS: &[&[crate::bench::Case]] = &[$($name::BENCHMARKS),*];
    };
}

// The first is the default.
models! {
    emitter,
    flow,
    gravity,
    water,
    fluid,
    grains,
    flock,
    cloud,
}
