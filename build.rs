//! On Windows, exports the variables in `src/main.rs` that graphics drivers look for, and
//! gives the main thread the stack that it has on other systems.

use std::{env, fs, io, path::PathBuf};

const EXPORTS: [&str; 2] = ["NvOptimusEnablement", "AmdPowerXpressRequestHighPerformance"];
const STACK_BYTES: usize = 8 << 20;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system != "windows") {
        return Ok(());
    }
    if env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|toolchain| toolchain == "msvc") {
        println!("cargo::rustc-link-arg-bin=sparkfield=/STACK:{STACK_BYTES}");
        for name in EXPORTS {
            println!("cargo::rustc-link-arg-bin=sparkfield=/EXPORT:{name},DATA");
        }
    } else {
        println!("cargo::rustc-link-arg-bin=sparkfield=-Wl,--stack,{STACK_BYTES}");
        let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
        let file = out.join("exports.def");
        fs::write(&file, format!("EXPORTS\n{} DATA\n", EXPORTS.join(" DATA\n")))?;
        println!("cargo::rustc-link-arg-bin=sparkfield={}", file.display());
    }
    Ok(())
}
