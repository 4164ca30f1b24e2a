//! For tests: checks on a device that a `#[repr(C)]` struct is laid out like the OpenCL one.

use super::{Buffer, Gpu, Source};
use anyhow::{Result, ensure};
use std::fmt::Write;
use std::ops::Range;

/// Describes a struct and its OpenCL counterpart, for [`check`]. Leaving out a field does not compile.
///
/// ```text
/// layout!(Rule = "Rule" {
///     time,                // both have a field of this name
///     start + spread,      // one field in OpenCL, named `start_spread`
///     size + voxels: "size", // one field in OpenCL, with another name
///     position: "x y z",   // several fields in OpenCL
///     padding: "",         // none in OpenCL, whose compiler pads by itself
/// })
/// ```
macro_rules! layout {
    ($rust:ident = $opencl:literal { $($first:ident $(+ $more:ident)* $(: $opencl_fields:literal)?),+ $(,)? }) => {{
        let value: $rust = bytemuck::Zeroable::zeroed();
        let $rust { $($first: _, $($more: _,)*)+ } = value;
        let parts = vec![$($crate::gpu::layout::Part {
            fields: vec![
                (stringify!($first), std::mem::offset_of!($rust, $first), size_of_val(&value.$first)),
                $((stringify!($more), std::mem::offset_of!($rust, $more), size_of_val(&value.$more)),)*
            ],
            opencl_fields: None$(.or(Some($opencl_fields)))?,
        }),+];
        $crate::gpu::layout::Layout { name: $opencl, size: size_of::<$rust>(), parts }
    }};
}
pub(crate) use layout;

pub struct Layout {
    /// The struct's name in OpenCL.
    pub name: &'static str,
    /// Its size in Rust.
    pub size: usize,
    pub parts: Vec<Part>,
}

/// Rust fields that must cover the same bytes as some OpenCL fields.
pub struct Part {
    /// The name, offset and size of each Rust field.
    pub fields: Vec<(&'static str, usize, usize)>,
    pub opencl_fields: Option<&'static str>,
}

impl Part {
    fn opencl_fields(&self) -> Vec<String> {
        match self.opencl_fields {
            Some(names) => names.split_whitespace().map(Into::into).collect(),
            None => vec![self.fields.iter().map(|field| field.0).collect::<Vec<_>>().join("_")],
        }
    }
}

/// The bytes that fields cover, given each one's offset and size, if they follow one another.
fn span(fields: impl IntoIterator<Item = (usize, usize)>) -> Option<Range<usize>> {
    let mut fields = fields.into_iter();
    let (start, size) = fields.next()?;
    let end =
        fields.try_fold(start + size, |end, (offset, size)| (offset == end).then_some(end + size));
    Some(start..end?)
}

/// Builds the files that declare the structs, and compares every size and offset.
pub fn check(files: &[Source], defines: &[(&str, usize)], layouts: &[Layout]) -> Result<()> {
    let (mut body, mut count) = (String::new(), 0);
    for Layout { name, parts, .. } in layouts {
        writeln!(body, "{{ {name} it; *out++ = sizeof it;")?;
        count += 1;
        for field in parts.iter().flat_map(Part::opencl_fields) {
            writeln!(
                body,
                "*out++ = (char *)&it.{field} - (char *)&it; *out++ = sizeof it.{field};"
            )?;
            count += 2;
        }
        body.push_str("}\n");
    }
    let gpu = Gpu::for_tests();
    let text = format!("kernel void measure_layouts(global uint *out) {{\n{body}}}");
    let kernel = gpu.program_with(files, defines, &text)?.kernel("measure_layouts")?;
    let out = Buffer::<u32>::zeroed(&gpu, count)?;
    gpu.run_groups(&kernel, 1, 1, &[out.argument()])?;

    let mut measured = out.read(&gpu, 0..count)?.into_iter();
    let mut next = || measured.next().expect("a number for each that was written") as usize;
    for Layout { name, size, parts } in layouts {
        let opencl_size = next();
        for part in parts {
            let opencl_fields: Vec<_> =
                part.opencl_fields().iter().map(|_| (next(), next())).collect();
            let (rust, opencl) =
                (span(part.fields.iter().map(|it| (it.1, it.2))), span(opencl_fields));
            ensure!(
                part.opencl_fields == Some("") || (rust.is_some() && rust == opencl),
                "{name}.{} covers bytes {rust:?} in Rust, and {opencl:?} in OpenCL",
                part.fields[0].0
            );
        }
        ensure!(
            *size == opencl_size,
            "{name} has {size} bytes in Rust, and {opencl_size} in OpenCL"
        );
    }
    Ok(())
}

mod tests {
    use super::check;

    #[repr(C)]
    #[derive(Clone, Copy, bytemuck::Zeroable)]
    struct Ball {
        centre: [f32; 3],
        radius: f32,
        spin: [f32; 2],
        id: u32,
        padding: u32,
    }

    #[test]
    fn a_moved_or_resized_field_and_a_wrong_size_are_found() {
        let source = "typedef struct { float4 centre_radius; float x, y; uint id; } Same;
                      typedef struct { float4 centre_radius; uint id; float x, y; } Moved;
                      typedef struct { float4 centre_radius; float y, x; uint id; } Swapped;
                      typedef struct { float4 centre_radius; float x, y; ulong id; } Resized;
                      typedef struct { float4 centre_radius; float x, y; uint id, a, b; } Longer;";
        let against = |name| {
            let ball = layout!(Ball = "" { centre + radius, spin: "x y", id, padding: "" });
            check(&[("balls.cl", source)], &[], &[super::Layout { name, ..ball }])
        };
        against("Same").unwrap();
        for (name, fault) in [
            ("Moved", "Moved.spin covers bytes Some(16..24) in Rust, and Some(20..28)"),
            ("Swapped", "Swapped.spin covers"),
            ("Resized", "Resized.id covers bytes Some(24..28) in Rust, and Some(24..32)"),
            ("Longer", "Longer has 32 bytes in Rust, and 48"),
        ] {
            let error = against(name).unwrap_err().to_string();
            assert!(error.starts_with(fault), "{error}");
        }
    }
}
