//! With `runtime-loading`, satisfies the `-lOpenCL` and `-lGL` of our dependencies with empty
//! archives. The functions themselves come from `src/loader`.

use std::{env, fs, io, path::PathBuf};

const EMPTY_ARCHIVE: &[u8] = b"!<arch>\n";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_RUNTIME_LOADING").is_none() {
        return Ok(());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    for name in ["libOpenCL.a", "libGL.a", "OpenCL.lib"] {
        fs::write(out.join(name), EMPTY_ARCHIVE)?;
    }
    println!("cargo::rustc-link-search=native={}", out.display());
    Ok(())
}
