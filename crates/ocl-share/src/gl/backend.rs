//! glium's view of a glutin context, with or without a window.

use std::cell::Cell;
use std::ffi::{CString, c_void};
use std::num::NonZeroU32;

use glium::SwapBuffersError;
use glutin::config::Config;
use glutin::context::{
    AsRawContext, ContextApi, ContextAttributesBuilder, GlProfile, PossiblyCurrentContext,
    RawContext, Version,
};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{Surface, SurfaceAttributesBuilder, SwapInterval, WindowSurface};
use raw_window_handle::RawWindowHandle;

use super::failure;
use crate::Result;

pub(super) struct Backend {
    context: PossiblyCurrentContext,
    surface: Option<Surface<WindowSurface>>,
    size: Cell<(u32, u32)>,
    /// What the context must not outlive.
    #[cfg(windows)]
    pub(super) hidden_window: Option<super::headless::HiddenWindow>,
}

impl Backend {
    /// # Safety
    /// The window outlives the backend.
    pub(super) unsafe fn for_window(
        config: &Config,
        window: RawWindowHandle,
        size: (u32, u32),
    ) -> Result<Self> {
        let side = |pixels| NonZeroU32::new(pixels).unwrap_or(NonZeroU32::MIN);
        let (width, height) = (side(size.0), side(size.1));
        let attributes =
            SurfaceAttributesBuilder::<WindowSurface>::new().build(window, width, height);
        // SAFETY: the caller vouches for the window.
        let surface = unsafe { config.display().create_window_surface(config, &attributes) }
            .map_err(|error| failure("OpenGL cannot draw into the window", error))?;
        Self::new(config, Some((window, surface)), (width.get(), height.get()))
    }

    #[cfg(not(windows))]
    pub(super) fn surfaceless(config: &Config) -> Result<Self> {
        Self::new(config, None, (1, 1))
    }

    fn new(
        config: &Config,
        window: Option<(RawWindowHandle, Surface<WindowSurface>)>,
        size: (u32, u32),
    ) -> Result<Self> {
        let (window, surface) = window.unzip();
        let create = |profile, major, minor| {
            let attributes = ContextAttributesBuilder::new()
                .with_profile(profile)
                .with_context_api(ContextApi::OpenGl(Some(Version::new(major, minor))))
                .build(window);
            // SAFETY: the window, if there is one, is the one behind the live surface.
            unsafe { config.display().create_context(config, &attributes) }
        };
        // Some drivers give exactly the version asked for, so the newest comes first. The last
        // attempt serves only to tell the user which version they have.
        let context = create(GlProfile::Core, 4, 6)
            .or_else(|_| create(GlProfile::Core, 3, 3))
            .or_else(|error| create(GlProfile::Compatibility, 1, 1).map_err(|_| error))
            .map_err(|error| failure("no OpenGL context could be made", error))?;
        let backend = Self {
            context: context.treat_as_possibly_current(),
            surface,
            size: Cell::new(size),
            #[cfg(windows)]
            hidden_window: None,
        };
        backend.activate().map_err(|error| failure("the OpenGL context is unusable", error))?;
        Ok(backend)
    }

    fn activate(&self) -> glutin::error::Result<()> {
        match (&self.surface, &self.context) {
            (Some(surface), context) => context.make_current(surface),
            #[cfg(target_os = "macos")]
            (None, PossiblyCurrentContext::Cgl(context)) => context.make_current_surfaceless(),
            #[cfg(not(target_os = "macos"))]
            (None, PossiblyCurrentContext::Egl(context)) => context.make_current_surfaceless(),
            #[cfg(not(target_os = "macos"))]
            (None, _) => Err(glutin::error::ErrorKind::BadSurface.into()),
        }
    }

    pub(super) fn address(&self, name: &str) -> *const c_void {
        CString::new(name)
            .map_or(std::ptr::null(), |name| self.context.display().get_proc_address(&name))
    }

    pub(super) fn has_window(&self) -> bool {
        self.surface.is_some()
    }

    pub(super) fn api(&self) -> &'static str {
        match self.context.raw_context() {
            #[cfg(not(target_os = "macos"))]
            RawContext::Egl(_) => "EGL",
            #[cfg(all(unix, not(target_os = "macos")))]
            RawContext::Glx(_) => "GLX",
            #[cfg(windows)]
            RawContext::Wgl(_) => "WGL",
            #[cfg(target_os = "macos")]
            RawContext::Cgl(_) => "CGL",
        }
    }

    pub(super) fn egl_handles(&self) -> Option<(isize, isize)> {
        #[cfg(not(target_os = "macos"))]
        {
            use glutin::display::{AsRawDisplay, RawDisplay};
            if let RawContext::Egl(context) = self.context.raw_context()
                && let RawDisplay::Egl(display) = self.context.display().raw_display()
            {
                return Some((context as isize, display as isize));
            }
        }
        None
    }

    pub(super) fn set_vsync(&self, on: bool) {
        let interval =
            if on { SwapInterval::Wait(NonZeroU32::MIN) } else { SwapInterval::DontWait };
        if let Some(surface) = &self.surface {
            // A driver that declines still draws, at its own pace.
            let _ = surface.set_swap_interval(&self.context, interval);
        }
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        // A context that is still current would only be marked for deletion.
        if self.context.is_current() {
            let _ = self.context.make_not_current_in_place();
        }
    }
}

// SAFETY: each method acts on the one glutin context, and reports it truthfully.
unsafe impl glium::backend::Backend for Backend {
    fn swap_buffers(&self) -> Result<(), SwapBuffersError> {
        let Some(surface) = &self.surface else { return Ok(()) };
        surface.swap_buffers(&self.context).map_err(|_| SwapBuffersError::ContextLost)
    }

    unsafe fn get_proc_address(&self, name: &str) -> *const c_void {
        let address = self.address(name);
        if cfg!(unix) && name == "glNamedBufferStorage" && !address.is_null() {
            // SAFETY: this is the signature of the function with that name.
            ALLOCATE.set(Some(unsafe { std::mem::transmute::<*const c_void, Allocate>(address) }));
            return allocate_or_import as *const c_void;
        }
        address
    }

    fn get_framebuffer_dimensions(&self) -> (u32, u32) {
        self.size.get()
    }

    fn resize(&self, size: (u32, u32)) {
        if let (Some(width), Some(height)) = (NonZeroU32::new(size.0), NonZeroU32::new(size.1)) {
            self.size.set(size);
            if let Some(surface) = &self.surface {
                surface.resize(&self.context, width, height);
            }
        }
    }

    fn is_current(&self) -> bool {
        self.context.is_current()
    }

    unsafe fn make_current(&self) {
        // This fails only when the context is lost, which the next swap reports.
        let _ = self.activate();
    }
}

type Allocate = unsafe extern "system" fn(u32, isize, *const c_void, u32);
type Import = unsafe extern "system" fn(u32, isize, u32, u64);

thread_local! {
    /// The driver's `glNamedBufferStorage`.
    static ALLOCATE: Cell<Option<Allocate>> = const { Cell::new(None) };
    /// `glNamedBufferStorageMemEXT`, and the memory object for the next buffer.
    static IMPORT: Cell<Option<(Import, u32)>> = const { Cell::new(None) };
}

/// Puts the one glium buffer that `create` makes onto an imported memory object.
///
/// glium gives each buffer immutable storage at once, and cannot adopt an existing one. So it is
/// handed [`allocate_or_import`] in place of the function that it allocates with.
///
/// # Safety
/// `gl` has `GL_EXT_memory_object` and direct state access, and `memory` is its memory object.
pub(crate) unsafe fn with_imported_storage<T>(
    gl: &super::Gl,
    memory: u32,
    create: impl FnOnce() -> T,
) -> T {
    let address = gl.0.backend.address("glNamedBufferStorageMemEXT");
    // SAFETY: this is the signature of the function with that name.
    let import = unsafe { std::mem::transmute::<*const c_void, Option<Import>>(address) };
    IMPORT.set(import.map(|import| (import, memory)));
    let created = create();
    IMPORT.set(None);
    created
}

unsafe extern "system" fn allocate_or_import(
    buffer: u32,
    size: isize,
    data: *const c_void,
    flags: u32,
) {
    if let Some((import, memory)) = IMPORT.take() {
        // SAFETY: the caller of `with_imported_storage` vouches for the memory object.
        unsafe { import(buffer, size, memory, 0) }
    } else if let Some(allocate) = ALLOCATE.get() {
        // SAFETY: these are glium's own arguments to this function.
        unsafe { allocate(buffer, size, data, flags) }
    }
}
