//! The layer itself: the two functions that the OpenCL loader looks for, and what is behind them.

mod abi;
mod calls;
mod devices;
mod external;
mod gate;
mod gl;
mod kernels;
mod log;
mod memory;
mod objects;
mod programs;
mod sharing;

use std::sync::{LazyLock, OnceLock};

use crate::switches::{self, Switches};
use abi::{INVALID_VALUE, Out, Query, Raw, SUCCESS};
pub(crate) use calls::CALLS;
pub(crate) use gl::FORMATS;

/// The entries of `cl_icd_dispatch` in OpenCL 3.0.
const ENTRIES: usize = 149;

/// The functions below this layer.
static BELOW: OnceLock<[usize; ENTRIES]> = OnceLock::new();

static SWITCHES: LazyLock<Switches> = LazyLock::new(|| {
    std::env::var(switches::VARIABLE).unwrap_or_default().parse().unwrap_or_else(|problem| {
        eprintln!("test-driver: {problem}");
        std::process::abort()
    })
});

/// Tells the loader which version of the layer interface this is.
///
/// # Safety
/// `value` is null or has room for `size` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(name: u32, size: usize, value: Raw, len: Out<usize>) -> i32 {
    const LAYER_API_VERSION: u32 = 0x4240;
    // SAFETY: the caller's promise.
    let query = unsafe { Query::new(name, size, value, len) };
    if name == LAYER_API_VERSION { query.answer(&[100u32]) } else { INVALID_VALUE }
}

/// Takes the loader's functions and gives it ours. It fills the entries that we leave empty.
///
/// # Safety
/// `below` points at `count` function pointers, in the order of `cl_icd_dispatch`.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    count: u32,
    below: *const [usize; ENTRIES],
    our_count: Out<u32>,
    ours: Out<*const usize>,
) -> i32 {
    static TABLE: LazyLock<[usize; ENTRIES]> = LazyLock::new(calls::table);
    // SAFETY: the table is read only when it is long enough.
    if (count as usize) < ENTRIES || BELOW.set(unsafe { *below }).is_err() {
        return INVALID_VALUE;
    }
    if SWITCHES.set_locale {
        // SAFETY: a valid C string. Doing this behind the program's back is the fault itself.
        unsafe { libc::setlocale(libc::LC_ALL, c"".as_ptr()) };
    }
    our_count.set(ENTRIES as u32);
    ours.set(TABLE.as_ptr());
    SUCCESS
}
