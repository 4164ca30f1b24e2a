//! OpenCL's C types, and wrappers that let the rest of the layer use them in safe code.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

pub const SUCCESS: i32 = 0;
pub const DEVICE_NOT_FOUND: i32 = -1;
pub const COMPILER_NOT_AVAILABLE: i32 = -3;
pub const MEM_OBJECT_ALLOCATION_FAILURE: i32 = -4;
pub const OUT_OF_RESOURCES: i32 = -5;
pub const BUILD_PROGRAM_FAILURE: i32 = -11;
pub const INVALID_VALUE: i32 = -30;
pub const INVALID_CONTEXT: i32 = -34;
pub const INVALID_MEM_OBJECT: i32 = -38;
pub const INVALID_IMAGE_FORMAT_DESCRIPTOR: i32 = -39;
pub const INVALID_BUILD_OPTIONS: i32 = -43;
pub const INVALID_KERNEL_ARGS: i32 = -52;
pub const INVALID_WORK_GROUP_SIZE: i32 = -54;
pub const INVALID_OPERATION: i32 = -59;
pub const INVALID_GL_OBJECT: i32 = -60;
pub const INVALID_BUFFER_SIZE: i32 = -61;
pub const INVALID_MIP_LEVEL: i32 = -62;
pub const INVALID_PROPERTY: i32 = -64;
pub const INVALID_GL_SHAREGROUP_REFERENCE: i32 = -1000;
pub const PLATFORM_NOT_FOUND: i32 = -1001;
/// What NVIDIA's driver returns once the device has faulted. No specification lists it.
pub const DEVICE_LOST: i32 = -9999;

/// Any OpenCL object.
pub type Handle = usize;
/// A pointer that the layer hands on without looking.
pub type Raw = *mut c_void;
/// An error is an OpenCL status.
pub type Outcome<T = ()> = Result<T, i32>;

pub fn check(status: i32) -> Outcome {
    if status == SUCCESS { Ok(()) } else { Err(status) }
}

/// An optional output argument.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<'a, T>(*mut T, PhantomData<&'a mut T>);

impl<'a, T: Copy> Out<'a, T> {
    pub const NONE: Self = Self(ptr::null_mut(), PhantomData);

    pub fn to(place: &'a mut T) -> Self {
        Self(place, PhantomData)
    }

    pub fn set(self, value: T) {
        if !self.0.is_null() {
            // SAFETY: it came from a reference, or from a caller bound by OpenCL's rules.
            unsafe { self.0.write(value) }
        }
    }

    /// What a successful call wrote.
    pub fn get(self) -> Option<T> {
        // SAFETY: as in `set`.
        (!self.0.is_null()).then(|| unsafe { self.0.read() })
    }
}

/// The arguments that end every `clGet…Info` call.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub name: u32,
    size: usize,
    value: Raw,
    len: Out<'a, usize>,
}

impl<'a> Query<'a> {
    /// # Safety
    /// `value` is null or has room for `size` bytes.
    pub unsafe fn new(name: u32, size: usize, value: Raw, len: Out<'a, usize>) -> Self {
        Self { name, size, value, len }
    }

    /// How many values of `T` the caller has room for.
    pub fn room<T>(self) -> usize {
        self.size / size_of::<T>()
    }

    pub fn answer<T: Copy>(self, items: &[T]) -> i32 {
        let bytes = size_of_val(items);
        if !self.value.is_null() {
            if self.size < bytes {
                return INVALID_VALUE;
            }
            // SAFETY: `value` has room for `size` bytes, and so for `bytes`.
            unsafe {
                ptr::copy_nonoverlapping(items.as_ptr().cast::<u8>(), self.value.cast(), bytes)
            }
        }
        self.len.set(bytes);
        SUCCESS
    }

    pub fn answer_text(self, text: &str) -> i32 {
        self.answer(&[text.as_bytes(), &[0]].concat())
    }
}

/// A `clGet…Info` function below the layer that takes one object.
pub type Info = unsafe fn(Handle, u32, usize, Raw, Out<usize>) -> i32;

/// Asks the driver for a number, or an array of numbers. Zero if it has no answer.
pub fn ask<T: Default>(info: Info, object: Handle, name: u32) -> T {
    let mut value = T::default();
    // SAFETY: the driver is told the size of `value`, and checks the handle.
    unsafe { info(object, name, size_of::<T>(), (&raw mut value).cast(), Out::NONE) };
    value
}

/// Asks the driver for a string. Empty if it has no answer.
pub fn ask_text(info: Info, object: Handle, name: u32) -> String {
    let mut len = 0;
    // SAFETY: the first call only gives the length, and the second is told the buffer's.
    let bytes = unsafe {
        info(object, name, 0, ptr::null_mut(), Out::to(&mut len));
        let mut bytes = vec![0u8; len];
        info(object, name, len, bytes.as_mut_ptr().cast(), Out::NONE);
        bytes
    };
    String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned()
}

/// # Safety
/// `items` is null or points at `count` values.
pub unsafe fn list<'a, T>(count: u32, items: *const T) -> &'a [T] {
    // SAFETY: the caller's promise.
    if items.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(items, count as usize) } }
}

/// The keys and values of a property list.
///
/// # Safety
/// `next` is null or points at pairs that end with a zero key.
pub unsafe fn pairs(mut next: *const usize) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    // SAFETY: the caller's promise.
    unsafe {
        while !next.is_null() && *next != 0 {
            pairs.push((*next, *next.add(1)));
            next = next.add(2);
        }
    }
    pairs
}

/// The value under `key` in a property list.
pub fn property(properties: &[(usize, usize)], key: usize) -> Option<usize> {
    properties.iter().find(|pair| pair.0 == key).map(|pair| pair.1)
}

/// `cl_image_desc`.
#[repr(C)]
#[derive(Default)]
pub struct ImageDescription {
    pub kind: u32,
    pub size: [usize; 3],
    pub array_size: usize,
    pub pitches: [usize; 2],
    pub mip_levels: u32,
    pub samples: u32,
    pub buffer: Handle,
}

/// The arguments that end every `clEnqueue…` call.
#[derive(Clone, Copy)]
pub struct Events<'a> {
    pub waits: &'a [Handle],
    pub done: Out<'a, Handle>,
}
