//! A context with no display, on each system.

use glutin::config::{Config, ConfigTemplateBuilder};
use glutin::display::Display;
use glutin::prelude::*;

use super::{Backend, Gl, failure};
use crate::Result;

fn first_config(display: &Display, template: ConfigTemplateBuilder) -> Result<Config> {
    let template = template.with_api(glutin::config::Api::OPENGL).with_depth_size(0);
    // SAFETY: the template names no window, or one that is alive.
    unsafe { display.find_configs(template.with_stencil_size(0).build()) }
        .map_err(|error| failure("OpenGL has no pixel format", error))?
        .next()
        .ok_or_else(|| failure("OpenGL has no pixel format", "the list is empty"))
}

/// Tries each EGL device, hardware first, and reports the first failure if none works.
#[cfg(all(unix, not(target_os = "macos")))]
pub(super) fn open() -> Result<Gl> {
    use glutin::api::egl;

    let absent = |cause: &dyn std::fmt::Display| {
        crate::Error::Gl(format!(
            "no OpenGL device was found through EGL ({cause}); install your GPU's driver \
             (on Debian and Ubuntu, libegl1 and libgl1-mesa-dri give one for the CPU)"
        ))
    };
    let mut devices: Vec<_> =
        egl::device::Device::query_devices().map_err(|error| absent(&error))?.collect();
    devices.sort_by_key(|device| device.extensions().contains("EGL_MESA_device_software"));

    let mut first_failure = None;
    for device in &devices {
        // SAFETY: no native display is passed.
        let opened = unsafe { egl::display::Display::with_device(device, None) }
            .map_err(|error| failure("the EGL device cannot be opened", error))
            .and_then(|display| {
                let surfaceless = glutin::config::ConfigSurfaceTypes::empty();
                let template = ConfigTemplateBuilder::new().with_surface_type(surfaceless);
                first_config(&Display::Egl(display), template)
            })
            .and_then(|config| Gl::on(Backend::surfaceless(&config)?));
        match opened {
            Ok(gl) => return Ok(gl),
            Err(error) => first_failure = first_failure.or(Some(error)),
        }
    }
    Err(first_failure.unwrap_or_else(|| absent(&"the list is empty")))
}

#[cfg(target_os = "macos")]
unsafe extern "C" {
    fn pthread_main_np() -> std::ffi::c_int;
}

#[cfg(target_os = "macos")]
pub(super) fn open() -> Result<Gl> {
    // SAFETY: the function takes nothing, and only reads the thread's own state.
    if unsafe { pthread_main_np() } == 0 {
        // glutin would wait for the main thread's run loop, which such a program may never start.
        return Err(crate::Error::Gl(
            "on macOS, only the main thread can make an OpenGL context; make it there".into(),
        ));
    }
    let handle = raw_window_handle::AppKitDisplayHandle::new().into();
    // SAFETY: an AppKit display handle holds no pointer.
    let display = unsafe { Display::new(handle, glutin::display::DisplayApiPreference::Cgl) }
        .map_err(|error| failure("CGL cannot be opened", error))?;
    Gl::on(Backend::surfaceless(&first_config(&display, ConfigTemplateBuilder::new())?)?)
}

#[cfg(windows)]
pub(super) use windows::{HiddenWindow, open};

/// WGL needs a window, though it need never be shown.
#[cfg(windows)]
mod windows {
    use std::ffi::c_char;
    use std::num::NonZeroIsize;

    use glutin::display::DisplayApiPreference;
    use raw_window_handle::{RawWindowHandle, Win32WindowHandle, WindowsDisplayHandle};

    use super::{Backend, ConfigTemplateBuilder, Display, Gl, Result, failure, first_config};

    #[link(name = "user32")]
    unsafe extern "system" {
        fn CreateWindowExA(
            extended_style: u32,
            class: *const c_char,
            title: *const c_char,
            style: u32,
            x: i32,
            y: i32,
            width: i32,
            height: i32,
            parent: isize,
            menu: isize,
            instance: isize,
            parameter: isize,
        ) -> isize;
        fn DestroyWindow(window: isize) -> i32;
    }

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleA(name: *const c_char) -> isize;
    }

    pub(in crate::gl) struct HiddenWindow(NonZeroIsize);

    impl Drop for HiddenWindow {
        fn drop(&mut self) {
            // SAFETY: this thread made the window, and nothing draws into it any more.
            unsafe { DestroyWindow(self.0.get()) };
        }
    }

    pub(in crate::gl) fn open() -> Result<Gl> {
        // SAFETY: a null name asks for the program's own module.
        let instance = unsafe { GetModuleHandleA(std::ptr::null()) };
        // SAFETY: `STATIC` is a class of the system's, and both strings end in a zero.
        let window = unsafe {
            CreateWindowExA(0, c"STATIC".as_ptr(), c"".as_ptr(), 0, 0, 0, 1, 1, 0, 0, instance, 0)
        };
        let window = NonZeroIsize::new(window).map(HiddenWindow).ok_or_else(|| {
            failure("no hidden window could be made", std::io::Error::last_os_error())
        })?;
        let mut handle = Win32WindowHandle::new(window.0);
        handle.hinstance = NonZeroIsize::new(instance);
        let handle = RawWindowHandle::Win32(handle);
        let preference = DisplayApiPreference::Wgl(Some(handle));
        // SAFETY: the window is alive.
        let display = unsafe { Display::new(WindowsDisplayHandle::new().into(), preference) }
            .map_err(|error| failure("WGL cannot be opened", error))?;
        let template = ConfigTemplateBuilder::new().compatible_with_native_window(handle);
        // SAFETY: the backend takes the window, and drops it last.
        let mut backend =
            unsafe { Backend::for_window(&first_config(&display, template)?, handle, (1, 1)) }?;
        backend.hidden_window = Some(window);
        Gl::on(backend)
    }
}
