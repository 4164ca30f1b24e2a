//! The `sparkfield` program.

// On a laptop with two GPUs, these ask NVIDIA's and AMD's drivers to draw on the stronger one.
// `build.rs` exports them.
#[cfg(windows)]
#[used]
#[unsafe(export_name = "NvOptimusEnablement")]
static PREFER_NVIDIA_GPU: u32 = 1;

#[cfg(windows)]
#[used]
#[unsafe(export_name = "AmdPowerXpressRequestHighPerformance")]
static PREFER_AMD_GPU: u32 = 1;

fn main() -> std::process::ExitCode {
    sparkfield::main()
}
