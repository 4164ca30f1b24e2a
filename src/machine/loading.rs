//! Loads the OpenCL drivers, and keeps out those that crash or hang as they load.
//!
//! The OpenCL library loads every installed driver at its first call, so one broken driver would
//! end the program. A child process tries that first. If it dies, further children find the drivers
//! that do load, and the library is pointed at a folder that lists only those.

use super::{Options, cache, probe, verdicts};
use ocl_share::Gl;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use tempfile::TempDir;

/// Names the folder of `.icd` files, each of which names one driver's library.
pub(super) const VENDORS: &str = "OCL_ICD_VENDORS";
/// Tells `ocl-share` which OpenCL library to load.
const LIBRARY: &str = "OCL_SHARE_LIBRARY";
/// Other variables that decide which drivers load.
const VARIABLES: [&str; 5] =
    [LIBRARY, "OCL_ICD_FILENAMES", "OPENCL_LAYERS", "RUSTICL_ENABLE", "LD_LIBRARY_PATH"];

static EXCLUDED: OnceLock<Excluded> = OnceLock::new();

struct Excluded {
    notes: Vec<String>,
    is_everything: bool,
}

/// Holds the folder of the drivers that load, and any spare cache. Keep it until the program ends.
#[must_use]
pub struct WorkingDrivers {
    _folders: [Option<TempDir>; 2],
}

/// One line for each driver that was kept out, and for a cache that was replaced.
pub(super) fn notes() -> &'static [String] {
    EXCLUDED.get().map_or(&[], |excluded| &excluded.notes)
}

/// Whether OpenCL as a whole was kept out.
pub(super) fn is_everything_excluded() -> bool {
    EXCLUDED.get().is_some_and(|excluded| excluded.is_everything)
}

/// Makes sure that this process, and its children, load only drivers that survive it.
/// With `afresh`, earlier verdicts are not believed.
///
/// # Safety
/// It may set environment variables, so no other thread may be using the environment.
pub unsafe fn exclude_broken_drivers(afresh: bool) -> WorkingDrivers {
    let installed = icd_files();
    let has_pocl = installed.iter().any(|file| name(file).contains("pocl"));
    // SAFETY: the caller vouches that no other thread reads or writes the environment.
    let replaced = has_pocl.then(|| unsafe { cache::replace_if_unusable() }).flatten();
    let (cache, cache_note) = replaced.map_or((None, None), |(folder, note)| (folder, Some(note)));
    let verdict = |files: &[PathBuf], folder: Option<&Path>| {
        verdicts::death(setup(files), afresh, || probe::load(folder))
    };
    let Some(death) = verdict(&installed, None) else {
        _ = EXCLUDED.set(Excluded { notes: Vec::from_iter(cache_note), is_everything: false });
        return WorkingDrivers { _folders: [None, cache] };
    };

    // Drivers are added one at a time, which also catches two that cannot be loaded together.
    let (mut working, mut folder, mut notes) = (Vec::new(), None, Vec::new());
    for file in &installed {
        let files = [&working[..], std::slice::from_ref(file)].concat();
        let Ok(candidate) = folder_of(&files) else { continue };
        match verdict(&files, Some(candidate.path())) {
            None => (working, folder) = (files, Some(candidate)),
            Some(death) => notes.push(note(&format!("the OpenCL driver {}", name(file)), &death)),
        }
    }
    if notes.is_empty() && folder.is_none() {
        notes.push(note("an OpenCL driver", &death));
    }
    // SAFETY: the caller vouches that no other thread reads or writes the environment.
    unsafe {
        match &folder {
            Some(folder) => std::env::set_var(VENDORS, folder.path()),
            None => std::env::set_var(LIBRARY, "/no OpenCL driver loads"),
        }
    }
    notes.extend(cache_note);
    _ = EXCLUDED.set(Excluded { notes, is_everything: folder.is_none() });
    WorkingDrivers { _folders: [folder, cache] }
}

/// Loads the OpenCL drivers, which must come before the first OpenGL context.
///
/// Mesa makes the symbols of its LLVM global. A driver that is loaded after that, and was built for
/// another version of LLVM, can bind to them and crash in its compiler.
pub fn load_drivers() {
    // Whoever needs a device meets any error for itself.
    _ = ocl_share::devices();
}

/// An OpenGL context with no window, for work on the device that the options name.
pub fn headless_gl(options: &Options) -> Result<Gl, ocl_share::Error> {
    if !options.names_cpu_engine() {
        load_drivers();
    }
    Gl::headless()
}

fn note(driver: &str, death: &str) -> String {
    format!(
        "{driver} {death} as it loaded, and is not used; update or uninstall it, then run \
         `sparkfield doctor` to test again"
    )
}

fn name(icd_file: &Path) -> String {
    let library = fs::read_to_string(icd_file).unwrap_or_default();
    format!("{} ({})", icd_file.display(), library.trim())
}

/// The installed drivers. There are none on Windows and macOS, which list theirs in other ways.
fn icd_files() -> Vec<PathBuf> {
    let chosen = [VENDORS, "OPENCL_VENDOR_PATH"].into_iter().filter_map(std::env::var_os);
    let folder = chosen.into_iter().find(|it| !it.is_empty());
    let entries = fs::read_dir(folder.unwrap_or("/etc/OpenCL/vendors".into()));
    let mut files: Vec<_> = entries.into_iter().flatten().flatten().map(|it| it.path()).collect();
    files.retain(|file| file.extension().is_some_and(|it| it == "icd"));
    files.sort();
    files
}

fn folder_of(icd_files: &[PathBuf]) -> std::io::Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("sparkfield-drivers-").tempdir()?;
    for file in icd_files {
        fs::write(folder.path().join(file.file_name().unwrap_or_default()), fs::read(file)?)?;
    }
    Ok(folder)
}

/// What a verdict on loading these drivers depends on. Installing any library rewrites the
/// linker's cache, so its time stands for the drivers' versions.
fn setup(icd_files: &[PathBuf]) -> String {
    let changed = |path: &Path| fs::metadata(path).and_then(|it| it.modified()).ok();
    let drivers = icd_files.iter().map(|file| {
        let library = fs::read_to_string(file).unwrap_or_default();
        (name(file), changed(file), changed(library.trim().as_ref()))
    });
    let facts = (
        drivers.collect::<Vec<_>>(),
        changed("/etc/ld.so.cache".as_ref()),
        sysinfo::System::kernel_version(),
        std::env::var_os(VENDORS),
        VARIABLES.map(std::env::var_os),
    );
    let checksum = crc32fast::hash(format!("{facts:?}").as_bytes());
    format!("sparkfield {} | loading | {checksum:08x}", env!("CARGO_PKG_VERSION"))
}
