//! On Windows, exports the variables in `src/main.rs` that graphics drivers look for.

use std::{env, fs, io, path::PathBuf};

const EXPORTS: [&str; 2] = ["NvOptimusEnablement", "AmdPowerXpressRequestHighPerformance"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system != "windows") {
        return Ok(());
    }
    if env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|toolchain| toolchain == "msvc") {
        for name in EXPORTS {
            println!("cargo::rustc-link-arg-bin=sparkfield=/EXPORT:{name},DATA");
        }
    } else {
        let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
        let file = out.join("exports.def");
        fs::write(&file, format!("EXPORTS\n{} DATA\n", EXPORTS.join(" DATA\n")))?;
        println!("cargo::rustc-link-arg-bin=sparkfield={}", file.display());
    }
    Ok(())
}
