//! The OpenGL context.

mod backend;
mod fence;
mod functions;
mod headless;
mod transfer;
mod unpacker;

use std::fmt;
use std::rc::Rc;

use glium::backend::{Context, Facade};
use glium::debug::DebugCallbackBehavior;
use glutin::config::Config;
use raw_window_handle::RawWindowHandle;

use self::backend::Backend;
pub(crate) use self::backend::with_imported_storage;
pub(crate) use self::fence::Fence;
pub(crate) use self::functions::{Functions, names};
pub(crate) use self::transfer::{GlObject, Pixels, UploadBuffer};
pub(crate) use self::unpacker::Unpacker;
use crate::route::{Role, gl_sharing};
use crate::{Device, Error, Result};

/// An OpenGL 3.3 core (or newer) context that OpenCL can share with.
///
/// It is a glium [`Facade`], so pass it wherever glium wants a display. Clones are the same
/// context, which stays on the thread that made it.
#[derive(Clone)]
pub struct Gl(Rc<Inner>);

struct Inner {
    context: Rc<Context>,
    backend: Rc<Backend>,
    functions: Functions,
    info: GlInfo,
    extensions: Vec<String>,
    uuid: Option<[u8; 16]>,
}

/// What an OpenGL context says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GlInfo {
    /// The GPU, or the software renderer.
    pub renderer: String,
    /// The driver's maker.
    pub vendor: String,
    /// The OpenGL version, followed by the driver's.
    pub version: String,
    /// How the context was made: `GLX`, `EGL`, `WGL` or `CGL`.
    pub api: String,
    /// The side of the largest point that it draws, in pixels.
    pub max_point_size: u32,
}

impl Gl {
    /// A context that needs no display, on a GPU if there is one. Draw into textures with it.
    ///
    /// It uses an EGL device on Linux, CGL on macOS, and a hidden window on Windows. On macOS it
    /// fails on any thread but the main one.
    pub fn headless() -> Result<Self> {
        headless::open()
    }

    /// A context that draws into a window of `size` pixels.
    ///
    /// # Safety
    /// The window was made for `config`, and outlives this context and all that is made with it.
    pub unsafe fn for_window(
        config: &Config,
        window: RawWindowHandle,
        size: (u32, u32),
    ) -> Result<Self> {
        // SAFETY: the caller vouches for the window.
        Self::on(unsafe { Backend::for_window(config, window, size) }?)
    }

    fn on(backend: Backend) -> Result<Self> {
        let functions = Functions::load(|name| backend.address(name));
        // SAFETY: a new backend's context is current.
        let [renderer, vendor, version] = [names::RENDERER, names::VENDOR, names::VERSION]
            .map(|name| unsafe { functions.string(name) });
        if !is_new_enough(&version) {
            return Err(Error::Gl(format!(
                "OpenGL 3.3 is needed, but {renderer} has {version}; update the graphics driver"
            )));
        }
        // SAFETY: the context is current, and has OpenGL 3.3.
        let extensions = unsafe { functions.extensions() };
        let has_uuid = extensions.iter().any(|name| name == "GL_EXT_memory_object");
        let mut uuid = [0; 16];
        if has_uuid {
            // SAFETY: the extension provides the function, which writes 16 bytes.
            unsafe { functions.GetUnsignedBytei_vEXT(names::DEVICE_UUID, 0, uuid.as_mut_ptr()) };
        }
        let mut point_sizes = [0; 2];
        // SAFETY: the context is current, and this query writes two values.
        unsafe { functions.GetIntegerv(names::POINT_SIZE_RANGE, point_sizes.as_mut_ptr()) };
        let (api, max_point_size) = (backend.api().to_owned(), point_sizes[1].max(1) as u32);
        let info = GlInfo { renderer, vendor, version, api, max_point_size };
        let backend = Rc::new(backend);
        // SAFETY: the backend reports its context truthfully, and glium checks it before each call.
        let context = unsafe { Context::new(backend.clone(), true, DebugCallbackBehavior::Ignore) }
            .map_err(|error| failure("OpenGL is not usable", error))?;
        let uuid = Some(uuid).filter(|uuid| *uuid != [0; 16]);
        Ok(Self(Rc::new(Inner { context, backend, functions, info, extensions, uuid })))
    }

    /// Starts a frame in the window. glium panics if one is dropped without `finish`.
    pub fn frame(&self) -> glium::Frame {
        glium::Frame::new(self.0.context.clone(), self.0.context.get_framebuffer_dimensions())
    }

    /// Follows the window to a new size in pixels. A side of zero, as when minimised, is ignored.
    pub fn resize(&self, size: (u32, u32)) {
        self.current();
        glium::backend::Backend::resize(&self.0.backend, size);
    }

    /// Asks that frames wait, or not, for the display's refresh. A driver may decline.
    pub fn set_vsync(&self, on: bool) {
        self.current();
        self.0.backend.set_vsync(on);
    }

    /// The renderer, its version, and how the context was made.
    pub fn info(&self) -> &GlInfo {
        &self.0.info
    }

    /// Whether the context draws into a window. On Windows a headless one has a hidden window.
    pub fn has_window(&self) -> bool {
        self.0.backend.has_window()
    }

    /// Whether this is the device that the context draws with.
    ///
    /// A driver that offers GL sharing is asked. Others are never asked, since some crash; their
    /// devices are matched by UUID.
    pub fn drives(&self, device: &Device) -> bool {
        matches!(gl_sharing::role(self, device), Ok(Role::Drives))
            || self.uuid().is_some_and(|uuid| device.uuid == Some(uuid))
    }

    /// The address of an OpenGL function, such as `glMemoryBarrier`, for what glium does not offer.
    ///
    /// It makes the context current. The address may be null if the driver lacks the function, but
    /// need not be, so check the version or extension first.
    pub fn function_address(&self, name: &str) -> *const std::ffi::c_void {
        self.current();
        self.0.backend.address(name)
    }

    pub(crate) fn has_version(&self, major: u8, minor: u8) -> bool {
        *self.0.context.get_opengl_version() >= glium::Version(glium::Api::Gl, major, minor)
    }

    /// Makes the context current, and gives its functions.
    pub(crate) fn current(&self) -> &Functions {
        // SAFETY: the action changes no state.
        unsafe { self.0.context.exec_in_context(|| ()) };
        &self.0.functions
    }

    /// Waits until OpenGL has done all that it was told.
    pub(crate) fn finish(&self) {
        self.0.context.finish();
    }

    pub(crate) fn has_extension(&self, name: &str) -> bool {
        self.0.extensions.iter().any(|extension| extension == name)
    }

    pub(crate) fn uuid(&self) -> Option<[u8; 16]> {
        self.0.uuid
    }

    /// The context and display, if they are EGL's.
    pub(crate) fn egl_handles(&self) -> Option<(isize, isize)> {
        self.0.backend.egl_handles()
    }

    /// Runs `action`, and fails if OpenGL flags an error during it.
    pub(crate) fn checked<T>(&self, doing: &str, action: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: the context is current.
        let next_error = || Some(unsafe { self.current().GetError() }).filter(|&code| code != 0);
        // A lost context reports its error for ever, so the draining is bounded.
        std::iter::from_fn(next_error).take(16).for_each(drop);
        let outcome = action();
        match next_error() {
            None => outcome,
            Some(names::OUT_OF_MEMORY) => Err(Error::OutOfMemory(format!(
                "OpenGL ran out of memory while {doing}; ask for less"
            ))),
            Some(code) => Err(Error::Gl(format!(
                "OpenGL reported error {code:#06x} while {doing}; update the graphics driver"
            ))),
        }
    }
}

impl Facade for Gl {
    fn get_context(&self) -> &Rc<Context> {
        &self.0.context
    }
}

impl fmt::Debug for Gl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}

fn is_new_enough(version: &str) -> bool {
    let mut numbers = version.split(['.', ' ']).map(str::parse::<u32>);
    matches!((numbers.next(), numbers.next()), (Some(Ok(major)), Some(Ok(minor))) if (major, minor) >= (3, 3))
}

fn failure(what: &str, cause: impl fmt::Display) -> Error {
    let cause = crate::error::one_line(&cause.to_string());
    Error::Gl(format!("{what} ({cause}); install or update a graphics driver with OpenGL 3.3"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_are_compared_as_numbers() {
        for new in ["3.3.0 NVIDIA 580.1", "4.1 Metal - 88", "4.5 (Core Profile) Mesa", "10.0"] {
            assert!(super::is_new_enough(new), "{new}");
        }
        for old in ["2.1 Mesa 22.3.6", "3.2.0", "OpenGL ES 3.2 Mesa", ""] {
            assert!(!super::is_new_enough(old), "{old}");
        }
    }
}
