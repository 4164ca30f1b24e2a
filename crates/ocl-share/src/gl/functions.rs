//! The OpenGL functions that glium does not expose.

use std::ffi::{CStr, c_char, c_void};

/// OpenGL's constants, without their `GL_` and `_EXT`.
pub(crate) mod names {
    pub const OUT_OF_MEMORY: u32 = 0x0505;
    pub const VENDOR: u32 = 0x1F00;
    pub const RENDERER: u32 = 0x1F01;
    pub const VERSION: u32 = 0x1F02;
    pub const EXTENSIONS: u32 = 0x1F03;
    pub const NUM_EXTENSIONS: u32 = 0x821D;
    pub const POINT_SIZE_RANGE: u32 = 0x0B12;
    pub const DEVICE_UUID: u32 = 0x9597;
    pub const HANDLE_TYPE_OPAQUE_FD: u32 = 0x9586;

    pub const ARRAY_BUFFER: u32 = 0x8892;
    pub const ARRAY_BUFFER_BINDING: u32 = 0x8894;
    pub const COPY_READ_BUFFER: u32 = 0x8F36;
    pub const COPY_WRITE_BUFFER: u32 = 0x8F37;
    pub const STREAM_DRAW: u32 = 0x88E0;
    pub const MAP_WRITE_BIT: u32 = 0x0002;
    pub const PIXEL_PACK_BUFFER: u32 = 0x88EB;
    pub const PIXEL_UNPACK_BUFFER: u32 = 0x88EC;
    pub const PIXEL_PACK_BUFFER_BINDING: u32 = 0x88ED;
    pub const PIXEL_UNPACK_BUFFER_BINDING: u32 = 0x88EF;
    pub const UNPACK_ALIGNMENT: u32 = 0x0CF5;
    pub const PACK_ALIGNMENT: u32 = 0x0D05;

    pub const TEXTURE_2D: u32 = 0x0DE1;
    pub const TEXTURE_3D: u32 = 0x806F;
    pub const TEXTURE_CUBE_MAP: u32 = 0x8513;
    pub const TEXTURE_CUBE_MAP_POSITIVE_X: u32 = 0x8515;
    pub const TEXTURE_BINDING_2D: u32 = 0x8069;
    pub const TEXTURE_BINDING_3D: u32 = 0x806A;
    pub const TEXTURE_BINDING_CUBE_MAP: u32 = 0x8514;
    pub const MAX_TEXTURE_SIZE: u32 = 0x0D33;
    pub const MAX_3D_TEXTURE_SIZE: u32 = 0x8073;
    pub const MAX_CUBE_MAP_TEXTURE_SIZE: u32 = 0x851C;
    pub const TEXTURE_MAG_FILTER: u32 = 0x2800;
    pub const TEXTURE_MIN_FILTER: u32 = 0x2801;
    pub const TEXTURE_WRAP_S: u32 = 0x2802;
    pub const TEXTURE_WRAP_T: u32 = 0x2803;
    pub const TEXTURE_WRAP_R: u32 = 0x8072;
    pub const TEXTURE_MAX_LEVEL: u32 = 0x813D;
    pub const NEAREST: u32 = 0x2600;
    pub const LINEAR: u32 = 0x2601;
    pub const CLAMP_TO_EDGE: u32 = 0x812F;

    pub const RED: u32 = 0x1903;
    pub const RGBA: u32 = 0x1908;
    pub const RED_INTEGER: u32 = 0x8D94;
    pub const RGBA_INTEGER: u32 = 0x8D99;
    pub const UNSIGNED_BYTE: u32 = 0x1401;
    pub const UNSIGNED_SHORT: u32 = 0x1403;
    pub const UNSIGNED_INT: u32 = 0x1405;
    pub const FLOAT: u32 = 0x1406;
    pub const HALF_FLOAT: u32 = 0x140B;
    pub const R8: u32 = 0x8229;
    pub const R16F: u32 = 0x822D;
    pub const R32F: u32 = 0x822E;
    pub const RGBA8: u32 = 0x8058;
    pub const RGBA16F: u32 = 0x881A;
    pub const RGBA32F: u32 = 0x8814;
    pub const R8UI: u32 = 0x8232;
    pub const R32UI: u32 = 0x8236;
    pub const RGBA8UI: u32 = 0x8D7C;
    pub const RGBA16UI: u32 = 0x8D76;
    pub const RGBA32UI: u32 = 0x8D70;

    pub const WRITE_ONLY: u32 = 0x88B9;
    pub const RG32UI: u32 = 0x823C;
    /// Texture fetches, image access, texture updates and framebuffers.
    pub const TEXTURE_BARRIER_BITS: u32 = 0x0008 | 0x0020 | 0x0100 | 0x0400;
    pub const SYNC_GPU_COMMANDS_COMPLETE: u32 = 0x9117;
    pub const ALREADY_SIGNALED: u32 = 0x911A;

    pub const TIMESTAMP: u32 = 0x8E28;
    pub const QUERY_RESULT: u32 = 0x8866;
    pub const QUERY_RESULT_AVAILABLE: u32 = 0x8867;
}

macro_rules! functions {
    ($($name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        /// Each method is the OpenGL function of that name. Its caller makes sure that the
        /// context is current and has the function, and keeps the function's own contract.
        #[allow(non_snake_case)]
        pub(crate) struct Functions {
            $($name: *const c_void,)*
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Functions {
            pub(super) fn load(address: impl Fn(&str) -> *const c_void) -> Self {
                Self { $($name: address(concat!("gl", stringify!($name))),)* }
            }

            $(pub(crate) unsafe fn $name(&self, $($arg: $type),*) $(-> $result)? {
                type Function = unsafe extern "system" fn($($type),*) $(-> $result)?;
                // SAFETY: the signature is the function's own; the caller vouches for the rest.
                unsafe { std::mem::transmute::<*const c_void, Function>(self.$name)($($arg),*) }
            })*
        }
    };
}

functions! {
    GetError() -> u32;
    Flush();
    GetString(name: u32) -> *const c_char;
    GetStringi(name: u32, index: u32) -> *const c_char;
    GetIntegerv(name: u32, value: *mut i32);
    PixelStorei(name: u32, value: u32);

    GenBuffers(count: i32, buffers: *mut u32);
    BufferData(target: u32, size: isize, data: *const u8, usage: u32);
    DeleteBuffers(count: i32, buffers: *const u32);
    MapBufferRange(target: u32, offset: isize, size: isize, access: u32) -> *mut u8;
    UnmapBuffer(target: u32) -> u8;
    BindBuffer(target: u32, buffer: u32);
    BufferSubData(target: u32, offset: isize, size: isize, data: *const u8);
    GetBufferSubData(target: u32, offset: isize, size: isize, data: *mut u8);
    CopyBufferSubData(from: u32, to: u32, from_offset: isize, to_offset: isize, size: isize);

    GenTextures(count: i32, textures: *mut u32);
    BindTexture(target: u32, texture: u32);
    TexParameteri(target: u32, name: u32, value: u32);
    TexImage2D(target: u32, level: i32, internal: u32, width: u32, height: u32, border: i32,
        channels: u32, kind: u32, data: *const u8);
    TexImage3D(target: u32, level: i32, internal: u32, width: u32, height: u32, depth: u32,
        border: i32, channels: u32, kind: u32, data: *const u8);
    TexSubImage2D(target: u32, level: i32, x: i32, y: i32, width: u32, height: u32,
        channels: u32, kind: u32, data: *const u8);
    TexSubImage3D(target: u32, level: i32, x: i32, y: i32, z: i32, width: u32, height: u32,
        depth: u32, channels: u32, kind: u32, data: *const u8);
    GetTexImage(target: u32, level: i32, channels: u32, kind: u32, data: *mut u8);

    BindImageTexture(unit: u32, texture: u32, level: i32, layered: u8, layer: i32, access: u32,
        format: u32);
    MemoryBarrier(barriers: u32);

    FenceSync(condition: u32, flags: u32) -> *const c_void;
    ClientWaitSync(sync: *const c_void, flags: u32, timeout: u64) -> u32;
    DeleteSync(sync: *const c_void);

    GenQueries(count: i32, queries: *mut u32);
    DeleteQueries(count: i32, queries: *const u32);
    QueryCounter(query: u32, target: u32);
    GetQueryObjectui64v(query: u32, name: u32, value: *mut u64);

    GetUnsignedBytei_vEXT(name: u32, index: u32, value: *mut u8);
    CreateMemoryObjectsEXT(count: i32, objects: *mut u32);
    DeleteMemoryObjectsEXT(count: i32, objects: *const u32);
    ImportMemoryFdEXT(object: u32, size: u64, handle_type: u32, descriptor: i32);

    GenSemaphoresEXT(count: i32, semaphores: *mut u32);
    DeleteSemaphoresEXT(count: i32, semaphores: *const u32);
    ImportSemaphoreFdEXT(semaphore: u32, handle_type: u32, descriptor: i32);
    SignalSemaphoreEXT(semaphore: u32, buffer_count: u32, buffers: *const u32,
        texture_count: u32, textures: *const u32, layouts: *const u32);
    WaitSemaphoreEXT(semaphore: u32, buffer_count: u32, buffers: *const u32,
        texture_count: u32, textures: *const u32, layouts: *const u32);
}

impl Functions {
    /// # Safety
    /// The context is current, and `name` has one value.
    pub(crate) unsafe fn integer(&self, name: u32) -> u32 {
        let mut value = 0;
        // SAFETY: the caller vouches that one value is written.
        unsafe { self.GetIntegerv(name, &mut value) };
        value as u32
    }

    /// # Safety
    /// The context is current.
    pub(super) unsafe fn string(&self, name: u32) -> String {
        if self.GetString.is_null() {
            return String::new();
        }
        // SAFETY: the function returns null or a C string.
        unsafe { owned(self.GetString(name)) }
    }

    /// # Safety
    /// The context is current, and has OpenGL 3.
    pub(super) unsafe fn extensions(&self) -> Vec<String> {
        // SAFETY: the count is one value, and each index below it gives a C string.
        unsafe {
            (0..self.integer(names::NUM_EXTENSIONS))
                .map(|index| owned(self.GetStringi(names::EXTENSIONS, index)))
                .collect()
        }
    }
}

/// # Safety
/// `text` is null or a C string.
unsafe fn owned(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller vouches for the string.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
