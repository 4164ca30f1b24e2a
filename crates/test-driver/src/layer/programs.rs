//! The kernel compiler's faults, and the language features that a device may lack.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use super::abi::{BUILD_PROGRAM_FAILURE, COMPILER_NOT_AVAILABLE, INVALID_BUILD_OPTIONS};
use super::abi::{Handle, Out, Outcome, Query, ask, ask_text, check};
use super::calls::{below, made};
use super::objects::{self, Kind};
use super::{SWITCHES, devices, kernels, log};
use crate::switches::Devices;

const PROGRAM_DEVICES: u32 = 0x1163;
const PROGRAM_SOURCE: u32 = 0x1164;
const BUILD_STATUS: u32 = 0x1181;
const BUILD_LOG: u32 = 0x1183;
const BUILD_ERROR: i32 = -2;

/// Names a folder that gets each program's source, for other compilers to try.
const KEPT_PROGRAMS: &str = "TEST_DRIVER_PROGRAMS";

/// The logs of the builds that the layer failed.
static FAILED: Mutex<BTreeMap<Handle, String>> = Mutex::new(BTreeMap::new());

/// Source that takes away what the switches say that the device lacks.
fn preamble() -> String {
    let mut text = String::new();
    let mut remove = |extensions: &[&str], words: &[&str]| {
        for extension in extensions {
            text += &format!("#undef {extension}\n");
        }
        for word in words {
            text += &format!("#undef {word}\n#define {word} this_device_has_no_{word} @\n");
        }
    };
    if SWITCHES.no_doubles {
        remove(&["cl_khr_fp64"], &["double", "double2", "double3", "double4", "double8"]);
    }
    if SWITCHES.no_int64_atomics {
        remove(
            &["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"],
            &[
                "atom_add",
                "atom_sub",
                "atom_inc",
                "atom_xchg",
                "atom_cmpxchg",
                "atom_max",
                "atom_min",
            ],
        );
    }
    if SWITCHES.no_images {
        remove(&["__IMAGE_SUPPORT__"], &["image2d_t", "image3d_t"]);
    }
    if SWITCHES.no_images || SWITCHES.no_3d_writes {
        remove(&["cl_khr_3d_image_writes"], &[]);
    }
    if !text.is_empty() {
        text += "#line 1\n";
    }
    text
}

/// # Safety
/// The arguments are as `clCreateProgramWithSource` requires.
pub unsafe fn create(
    context: Handle,
    texts: &[*const c_char],
    lengths: &[usize],
) -> Outcome<Handle> {
    let preamble = preamble();
    let (mut texts, mut lengths) = (texts.to_vec(), lengths.to_vec());
    lengths.resize(texts.len(), 0);
    if !preamble.is_empty() {
        texts.insert(0, preamble.as_ptr().cast());
        lengths.insert(0, preamble.len());
    }
    let count = texts.len() as u32;
    // SAFETY: the caller's strings and ours, each with its length or with 0 for a C string.
    let program = made(|status| unsafe {
        below::clCreateProgramWithSource(context, count, texts.as_ptr(), lengths.as_ptr(), status)
    })?;
    Ok(objects::hold(Kind::Program, program))
}

/// `forward` builds with the options that it is given.
pub fn build(
    program: Handle,
    chosen: &[Handle],
    options: Option<&CStr>,
    forward: impl FnOnce(*const c_char) -> i32,
) -> Outcome {
    let all: [Handle; 32] = ask(below::clGetProgramInfo, program, PROGRAM_DEVICES);
    let targets = if chosen.is_empty() { &all[..] } else { chosen };
    let any = |which: Devices| targets.iter().any(|&it| it != 0 && devices::is_among(it, which));
    let fail = |status, text: &str| {
        FAILED.lock().unwrap().insert(program, text.to_owned());
        Err(log::fault(status, "a build"))
    };
    let text = options.map(CStr::to_string_lossy).unwrap_or_default();
    keep(program, &text);
    if any(SWITCHES.no_compiler) {
        return fail(COMPILER_NOT_AVAILABLE, "");
    } else if any(SWITCHES.silent_build_error) {
        return fail(BUILD_PROGRAM_FAILURE, "");
    } else if any(SWITCHES.build_error) {
        return fail(BUILD_PROGRAM_FAILURE, "error: the test driver's compiler is out of order\n");
    } else if SWITCHES.opencl_1_2 && (text.contains("-cl-std=CL2") || text.contains("-cl-std=CL3"))
    {
        return fail(INVALID_BUILD_OPTIONS, "error: this device has OpenCL C 1.2 only\n");
    } else if !SWITCHES.no_3d_writes {
        return check(forward(options.map_or(null(), CStr::as_ptr)));
    }
    let options = CString::new(format!("{text} -cl-kernel-arg-info")).expect("it had no zero");
    check(forward(options.as_ptr()))?;
    if writes_3d_images(program) {
        return fail(BUILD_PROGRAM_FAILURE, "error: this device cannot write to a 3D image\n");
    }
    Ok(())
}

fn keep(program: Handle, options: &str) {
    let Some(folder) = std::env::var_os(KEPT_PROGRAMS) else { return };
    let source = ask_text(below::clGetProgramInfo, program, PROGRAM_SOURCE);
    let text = format!("// {options}\n{}", source.strip_prefix(&preamble()).unwrap_or(&source));
    let name = format!("{:016x}.cl", BuildHasherDefault::<DefaultHasher>::new().hash_one(&text));
    // Renamed into place, since a process may be killed as it writes.
    let file =
        tempfile::NamedTempFile::new_in(&folder).expect("the folder for programs is missing");
    std::fs::write(&file, text).expect("a program cannot be kept");
    file.persist(Path::new(&folder).join(name)).expect("a program cannot be kept");
}

fn writes_3d_images(program: Handle) -> bool {
    let mut count = 0;
    // SAFETY: the driver is told the array's length, and each kernel is released once.
    unsafe {
        below::clCreateKernelsInProgram(program, 0, null_mut(), Out::to(&mut count));
        let mut all = vec![0; count as usize];
        below::clCreateKernelsInProgram(program, count, all.as_mut_ptr(), Out::NONE);
        let found = all.iter().any(|&kernel| kernels::writes_3d_image(kernel));
        for kernel in all {
            below::clReleaseKernel(kernel);
        }
        found
    }
}

pub fn build_info(program: Handle, query: Query, forward: impl FnOnce() -> i32) -> Outcome {
    let failure = FAILED.lock().unwrap().get(&program).cloned();
    check(match (query.name, failure) {
        (BUILD_STATUS, Some(_)) => query.answer(&[BUILD_ERROR]),
        (BUILD_LOG, Some(text)) => query.answer_text(&text),
        _ => forward(),
    })
}

/// A program whose build failed has no kernels.
pub fn built(program: Handle) -> Outcome {
    const INVALID_PROGRAM_EXECUTABLE: i32 = -45;
    if FAILED.lock().unwrap().contains_key(&program) {
        Err(INVALID_PROGRAM_EXECUTABLE)
    } else {
        Ok(())
    }
}

pub fn released(program: Handle) {
    FAILED.lock().unwrap().remove(&program);
}
