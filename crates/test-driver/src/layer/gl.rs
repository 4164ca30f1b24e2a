//! Reads and writes the program's GL objects, leaving its GL state as it was.
//!
//! Only direct state access is used, and `glGetError` never is, since that would hide the
//! program's own errors from it.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use libloading::Library;

use super::abi::{INVALID_GL_OBJECT, INVALID_IMAGE_FORMAT_DESCRIPTOR, INVALID_VALUE, Outcome};

pub const TEXTURE_2D: u32 = 0x0DE1;
pub const TEXTURE_3D: u32 = 0x806F;
const CUBE_MAP: u32 = 0x8513;
const CUBE_FACES: std::ops::RangeInclusive<u32> = 0x8515..=0x851A;

/// A texel format in both APIs' terms.
pub struct Format {
    pub name: &'static str,
    internal: i32,
    /// GL's `format` and `type` for a transfer that converts nothing.
    transfer: [u32; 2],
    /// `cl_image_format`.
    pub cl: [u32; 2],
    bytes: usize,
}

/// How the channels are stored: GL's type, CL's type, their size, and whether they are integers.
struct Channel(u32, u32, usize, bool);
const UNORM8: Channel = Channel(0x1401, 0x10D2, 1, false);
const HALF: Channel = Channel(0x140B, 0x10DD, 2, false);
const FLOAT: Channel = Channel(0x1406, 0x10DE, 4, false);
const UINT8: Channel = Channel(0x1401, 0x10DA, 1, true);
const UINT16: Channel = Channel(0x1403, 0x10DB, 2, true);
const UINT32: Channel = Channel(0x1405, 0x10DC, 4, true);

const RED_INTEGER: u32 = 0x8D94;
const RGBA_INTEGER: u32 = 0x8D99;

const fn format(name: &'static str, internal: i32, channels: usize, channel: Channel) -> Format {
    let Channel(gl_type, cl_type, bytes, integer) = channel;
    let (gl_order, cl_order) = match (channels, integer) {
        (1, false) => (0x1903, 0x10B0),
        (1, true) => (RED_INTEGER, 0x10B0),
        (_, false) => (0x1908, 0x10B5),
        (_, true) => (RGBA_INTEGER, 0x10B5),
    };
    let (transfer, cl) = ([gl_order, gl_type], [cl_order, cl_type]);
    Format { name, internal, transfer, cl, bytes: bytes * channels }
}

/// The formats that can be shared.
pub static FORMATS: [Format; 12] = [
    format("R8", 0x8229, 1, UNORM8),
    format("R16F", 0x822D, 1, HALF),
    format("R32F", 0x822E, 1, FLOAT),
    format("R8UI", 0x8232, 1, UINT8),
    format("R16UI", 0x8234, 1, UINT16),
    format("R32UI", 0x8236, 1, UINT32),
    format("RGBA8", 0x8058, 4, UNORM8),
    format("RGBA16F", 0x881A, 4, HALF),
    format("RGBA32F", 0x8814, 4, FLOAT),
    format("RGBA8UI", 0x8D7C, 4, UINT8),
    format("RGBA16UI", 0x8D76, 4, UINT16),
    format("RGBA32UI", 0x8D70, 4, UINT32),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Glx,
    Egl,
}

impl Api {
    fn function(self, name: &CStr) -> *const c_void {
        static LIBRARIES: [OnceLock<Library>; 2] = [const { OnceLock::new() }; 2];
        // SAFETY: the system's GL libraries, which the program has loaded already.
        let open = |file| unsafe { Library::new(file) }.expect("GL is not installed");
        let (file, lookup) = match self {
            Self::Glx => ("libGL.so.1", c"glXGetProcAddressARB"),
            Self::Egl => ("libEGL.so.1", c"eglGetProcAddress"),
        };
        let library = LIBRARIES[self as usize].get_or_init(|| open(file));
        // SAFETY: both lookups have this type, and take any C string.
        unsafe {
            let lookup = library.get::<extern "C" fn(*const c_char) -> *const c_void>(lookup);
            lookup.expect("GL has no way to find its functions")(name.as_ptr())
        }
    }

    fn current_context_function(self) -> &'static CStr {
        if self == Self::Glx { c"glXGetCurrentContext" } else { c"eglGetCurrentContext" }
    }

    /// Whether a driver that does not load GL itself would find it.
    pub fn is_global(self) -> bool {
        is_global(self.current_context_function())
    }

    /// Whether it would find Mesa's own sharing functions. Only GLX's are exported by every Mesa.
    pub fn has_global_interop(self) -> bool {
        self != Self::Glx || is_global(c"MesaGLInteropGLXQueryDeviceInfo")
    }
}

fn is_global(symbol: &CStr) -> bool {
    // SAFETY: a valid C string.
    !unsafe { libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr()) }.is_null()
}

/// Calls a function of GL, GLX or EGL. Each argument's type must be the one in its prototype.
macro_rules! call {
    ($api:expr, $name:expr, ($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {
        std::mem::transmute::<*const c_void, unsafe extern "C" fn($($type),*) $(-> $result)?>(
            $api.function($name),
        )($($argument),*)
    };
}

/// A GL context, as a property list names it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Context {
    pub api: Api,
    pub display: usize,
    pub handle: usize,
}

impl Context {
    /// The right to make GL calls, if this context is current on this thread.
    pub fn current(self) -> Option<Current> {
        let api = self.api;
        let display =
            if api == Api::Glx { c"glXGetCurrentDisplay" } else { c"eglGetCurrentDisplay" };
        // SAFETY: these take nothing and return a pointer.
        let (handle, display) = unsafe {
            (
                call!(api, api.current_context_function(), () -> usize),
                call!(api, display, () -> usize),
            )
        };
        (handle != 0 && self == Self { api, display, handle }).then_some(Current(api))
    }

    /// GLX has no safe way to ask about a context that may be gone, so there it must be current.
    pub fn is_alive(self) -> bool {
        const CONFIG_ID: i32 = 0x3028;
        let mut id = 0;
        self.current().is_some()
            // SAFETY: EGL checks both handles, and writes one integer.
            || self.api == Api::Egl && 0 != unsafe {
                call!(self.api, c"eglQueryContext", (self.display => usize, self.handle => usize,
                    CONFIG_ID => i32, &raw mut id => *mut i32) -> u32)
            }
    }
}

/// A GL buffer, or one image of a texture.
#[derive(Clone, Copy)]
pub enum Object {
    Buffer { name: u32, size: usize },
    Texture { name: u32, target: u32, format: &'static Format, size: [usize; 3] },
}

impl Object {
    pub fn name(self) -> u32 {
        let (Self::Buffer { name, .. } | Self::Texture { name, .. }) = self;
        name
    }

    /// The target to bind it to, and the query for what is bound there.
    fn binding(self) -> (u32, u32) {
        match self {
            Self::Buffer { .. } => (0x8892, 0x8894),
            Self::Texture { target: TEXTURE_2D, .. } => (TEXTURE_2D, 0x8069),
            Self::Texture { target: TEXTURE_3D, .. } => (TEXTURE_3D, 0x806A),
            Self::Texture { .. } => (CUBE_MAP, 0x8514),
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Buffer { size, .. } => size,
            Self::Texture { format, size, .. } => size.iter().product::<usize>() * format.bytes,
        }
    }
}

/// Proof that a GL context is current on this thread.
pub struct Current(Api);

impl Current {
    pub fn buffer(&self, name: u32) -> Outcome<Object> {
        const BUFFER_SIZE: u32 = 0x8764;
        let mut size = 0i64;
        // SAFETY: the context is current, and the query writes one value.
        unsafe {
            if call!(self.0, c"glIsBuffer", (name => u32) -> u8) != 0 {
                call!(self.0, c"glGetNamedBufferParameteri64v",
                    (name => u32, BUFFER_SIZE => u32, &raw mut size => *mut i64));
            }
        }
        if size == 0 {
            Err(INVALID_GL_OBJECT)
        } else {
            Ok(Object::Buffer { name, size: size as usize })
        }
    }

    /// Level 0 of a complete texture.
    pub fn texture(&self, name: u32, target: u32) -> Outcome<Object> {
        const SIZE: [u32; 3] = [0x1000, 0x1001, 0x8071];
        const INTERNAL_FORMAT: u32 = 0x1003;
        const TARGET: u32 = 0x1006;
        const MAG_FILTER: u32 = 0x2800;
        const MIN_FILTER: u32 = 0x2801;
        const MAX_LEVEL: u32 = 0x813D;
        const IMMUTABLE: u32 = 0x912F;
        const NEAREST: i32 = 0x2600;
        const LINEAR: i32 = 0x2601;
        const NEAREST_MIPMAP_NEAREST: i32 = 0x2700;

        let binding = match target {
            TEXTURE_2D | TEXTURE_3D => target,
            _ if CUBE_FACES.contains(&target) => CUBE_MAP,
            _ => return Err(INVALID_VALUE),
        };
        let parameter = |key: u32| {
            let mut value = 0;
            // SAFETY: the context is current, and the query writes one value.
            unsafe {
                call!(self.0, c"glGetTextureParameteriv",
                    (name => u32, key => u32, &raw mut value => *mut i32));
            }
            value
        };
        let of_level = |level: i32, key: u32| {
            let mut value = 0;
            // SAFETY: as above.
            unsafe {
                call!(self.0, c"glGetTextureLevelParameteriv",
                    (name => u32, level => i32, key => u32, &raw mut value => *mut i32));
            }
            value
        };
        // SAFETY: the context is current.
        let exists = unsafe { call!(self.0, c"glIsTexture", (name => u32) -> u8) } != 0;
        if !exists || parameter(TARGET) != binding as i32 {
            return Err(INVALID_GL_OBJECT);
        }
        let size = SIZE.map(|key| of_level(0, key) as usize);
        let internal = of_level(0, INTERNAL_FORMAT);
        let format = FORMATS.iter().find(|format| format.internal == internal);
        let format = format.ok_or(INVALID_IMAGE_FORMAT_DESCRIPTOR)?;

        let lacks_mipmaps = !matches!(parameter(MIN_FILTER), NEAREST | LINEAR)
            && parameter(IMMUTABLE) == 0
            && parameter(MAX_LEVEL) > 0
            && size != [1; 3]
            && of_level(1, SIZE[0]) == 0;
        let filters_integers = matches!(format.transfer[0], RED_INTEGER | RGBA_INTEGER)
            && (parameter(MAG_FILTER) != NEAREST
                || !matches!(parameter(MIN_FILTER), NEAREST | NEAREST_MIPMAP_NEAREST));
        if size.contains(&0) || lacks_mipmaps || filters_integers {
            return Err(INVALID_GL_OBJECT);
        }
        Ok(Object::Texture { name, target, format, size })
    }

    /// The name of what is bound where a driver would bind `object` to inspect it.
    pub fn bound_like(&self, object: Object) -> u32 {
        let mut name = 0;
        // SAFETY: the context is current, and the query writes one value.
        unsafe {
            call!(self.0, c"glGetIntegerv", (object.binding().1 => u32, &raw mut name => *mut u32));
        }
        name
    }

    pub fn bind(&self, object: Object) {
        let function = match object {
            Object::Buffer { .. } => c"glBindBuffer",
            Object::Texture { .. } => c"glBindTexture",
        };
        // SAFETY: the context is current, and both functions take a target and a name.
        unsafe { call!(self.0, function, (object.binding().0 => u32, object.name() => u32)) }
    }

    /// Whether the object is still there, at the size that it had.
    pub fn still_has(&self, object: Object) -> bool {
        match object {
            Object::Buffer { name, size } => self.buffer(name).is_ok_and(|now| now.bytes() == size),
            // Samplers may have changed its filters since, so completeness is not asked again.
            // SAFETY: the context is current.
            Object::Texture { name, .. } => unsafe {
                call!(self.0, c"glIsTexture", (name => u32) -> u8) != 0
            },
        }
    }

    pub fn read(&self, object: Object) -> Vec<u8> {
        let mut bytes = vec![0u8; object.bytes()];
        let (len, data) = (bytes.len(), bytes.as_mut_ptr());
        match object {
            // SAFETY: the context is current, and GL is told the room that there is.
            Object::Buffer { name, .. } => unsafe {
                call!(self.0, c"glGetNamedBufferSubData",
                    (name => u32, 0 => isize, len => usize, data => *mut u8));
            },
            Object::Texture { name, target, format, size } => {
                let [width, height, depth] = size.map(|side| side as i32);
                // SAFETY: as above, with rows tightly packed.
                self.tightly(&PACK, || unsafe {
                    call!(self.0, c"glGetTextureSubImage", (name => u32, 0 => i32,
                        0 => i32, 0 => i32, layer(target) => i32,
                        width => i32, height => i32, depth => i32,
                        format.transfer[0] => u32, format.transfer[1] => u32,
                        len as i32 => i32, data => *mut u8));
                });
            }
        }
        bytes
    }

    pub fn write(&self, object: Object, bytes: &[u8]) {
        assert_eq!(bytes.len(), object.bytes());
        let (len, data) = (bytes.len(), bytes.as_ptr());
        match object {
            // An immutable buffer refuses `glBufferSubData`, but not a copy from another.
            // SAFETY: the context is current, and `data` holds `len` bytes.
            Object::Buffer { name, .. } => unsafe {
                const STREAM_COPY: u32 = 0x88E2;
                let mut staging = 0;
                call!(self.0, c"glCreateBuffers", (1 => i32, &raw mut staging => *mut u32));
                call!(self.0, c"glNamedBufferData",
                    (staging => u32, len => usize, data => *const u8, STREAM_COPY => u32));
                call!(self.0, c"glCopyNamedBufferSubData",
                    (staging => u32, name => u32, 0 => isize, 0 => isize, len => usize));
                call!(self.0, c"glDeleteBuffers", (1 => i32, &raw const staging => *const u32));
            },
            Object::Texture { name, target, format, size } => {
                let [width, height, depth] = size.map(|side| side as i32);
                let [order, channel] = format.transfer;
                // SAFETY: as above, with rows tightly packed.
                self.tightly(&UNPACK, || unsafe {
                    if target == TEXTURE_2D {
                        call!(self.0, c"glTextureSubImage2D", (name => u32, 0 => i32,
                            0 => i32, 0 => i32, width => i32, height => i32,
                            order => u32, channel => u32, data => *const u8));
                    } else {
                        call!(self.0, c"glTextureSubImage3D", (name => u32, 0 => i32,
                            0 => i32, 0 => i32, layer(target) => i32,
                            width => i32, height => i32, depth => i32,
                            order => u32, channel => u32, data => *const u8));
                    }
                });
            }
        }
    }

    /// Runs `transfer` with tightly packed rows in host memory, then restores the program's state.
    fn tightly(&self, store: &PixelStore, transfer: impl FnOnce()) {
        // SAFETY: the context is current, and each query writes one value.
        unsafe {
            let get = |key: u32| {
                let mut value = 0;
                call!(self.0, c"glGetIntegerv", (key => u32, &raw mut value => *mut i32));
                value
            };
            let set = |buffer: i32, values: [i32; 6]| {
                call!(self.0, c"glBindBuffer", (store.target => u32, buffer as u32 => u32));
                for (key, value) in store.keys.into_iter().zip(values) {
                    call!(self.0, c"glPixelStorei", (key => u32, value => i32));
                }
            };
            let (buffer, values) = (get(store.binding), store.keys.map(get));
            set(0, [1, 0, 0, 0, 0, 0]);
            transfer();
            set(buffer, values);
        }
    }
}

/// The state that shapes transfers in one direction.
struct PixelStore {
    target: u32,
    binding: u32,
    /// Alignment, row length, image height, and the pixels, rows and images to skip.
    keys: [u32; 6],
}

const PACK: PixelStore = PixelStore {
    target: 0x88EB,
    binding: 0x88ED,
    keys: [0x0D05, 0x0D02, 0x806C, 0x0D04, 0x0D03, 0x806B],
};
const UNPACK: PixelStore = PixelStore {
    target: 0x88EC,
    binding: 0x88EF,
    keys: [0x0CF5, 0x0CF2, 0x806E, 0x0CF4, 0x0CF3, 0x806D],
};

/// Direct state access sees a cube map as six layers.
fn layer(target: u32) -> i32 {
    if CUBE_FACES.contains(&target) { (target - CUBE_FACES.start()) as i32 } else { 0 }
}
