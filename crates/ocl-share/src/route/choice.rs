//! The decisions behind GL sharing, as pure functions, so that every system's can be tested on any.

const CONTEXT_PLATFORM: isize = 0x1084;
const GL_CONTEXT: isize = 0x2008;
const EGL_DISPLAY: isize = 0x2009;
const GLX_DISPLAY: isize = 0x200A;
const WGL_HDC: isize = 0x200B;
const CGL_SHARE_GROUP_APPLE: isize = 0x1000_0000;

/// What identifies an OpenGL context to OpenCL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Handles {
    Glx { context: isize, display: isize },
    Egl { context: isize, display: isize },
    Wgl { context: isize, hdc: isize },
    Cgl { share_group: isize },
}

impl Handles {
    /// Reads the list that `ocl-interop` makes, whose pairs come in any order. A null handle
    /// means that no context is current.
    pub(super) fn from_list(list: &[isize]) -> Option<Self> {
        let get = |key| {
            list.chunks_exact(2).find(|pair| pair[0] == key && pair[1] != 0).map(|pair| pair[1])
        };
        if let Some(share_group) = get(CGL_SHARE_GROUP_APPLE) {
            return Some(Self::Cgl { share_group });
        }
        let context = get(GL_CONTEXT)?;
        (get(GLX_DISPLAY).map(|display| Self::Glx { context, display }))
            .or(get(WGL_HDC).map(|hdc| Self::Wgl { context, hdc }))
    }

    /// The properties of a sharing context. Apple's share group implies its platform.
    pub(super) fn properties(self, platform: isize) -> Vec<isize> {
        let (context, key, value) = match self {
            Self::Glx { context, display } => (context, GLX_DISPLAY, display),
            Self::Egl { context, display } => (context, EGL_DISPLAY, display),
            Self::Wgl { context, hdc } => (context, WGL_HDC, hdc),
            Self::Cgl { share_group } => return vec![CGL_SHARE_GROUP_APPLE, share_group, 0],
        };
        vec![GL_CONTEXT, context, key, value, CONTEXT_PLATFORM, platform, 0]
    }

    /// The devices to name for a sharing context. Apple's takes those of the share group.
    pub(super) fn members<D>(self, device: D) -> Vec<D> {
        if let Self::Cgl { .. } = self { Vec::new() } else { vec![device] }
    }

    /// The extension that a device must advertise before anything is asked of it.
    pub(super) fn extension(self) -> &'static str {
        if let Self::Cgl { .. } = self { "cl_APPLE_gl_sharing" } else { "cl_khr_gl_sharing" }
    }
}

/// How a device stands to an OpenGL context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The context draws with it.
    Drives,
    /// It can share, though its driver may have to copy.
    Serves,
    /// It cannot share.
    Apart,
}

impl Role {
    /// Compares handles, since neither a name nor a place in a list identifies a device.
    pub(super) fn of<D: PartialEq>(device: &D, current: &[D], capable: &[D]) -> Self {
        if current.contains(device) {
            Self::Drives
        } else if capable.contains(device) {
            Self::Serves
        } else {
            Self::Apart
        }
    }
}

/// Sorts devices: the one that draws, then other GPUs, then the rest.
pub(crate) fn preference(drives: bool, is_gpu: bool) -> impl Ord {
    (!drives, !is_gpu)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_window_system_gets_its_own_properties() {
        let glx = Handles::Glx { context: 1, display: 2 };
        assert_eq!(glx.properties(9), [0x2008, 1, 0x200A, 2, 0x1084, 9, 0]);
        let egl = Handles::Egl { context: 1, display: 2 };
        assert_eq!(egl.properties(9), [0x2008, 1, 0x2009, 2, 0x1084, 9, 0]);
        let wgl = Handles::Wgl { context: 1, hdc: 2 };
        assert_eq!(wgl.properties(9), [0x2008, 1, 0x200B, 2, 0x1084, 9, 0]);
        assert_eq!((wgl.members('d'), wgl.extension()), (vec!['d'], "cl_khr_gl_sharing"));
    }

    #[test]
    fn apple_takes_a_share_group_and_no_devices() {
        let cgl = Handles::from_list(&[0x1000_0000, 5, 0]).unwrap();
        assert_eq!(cgl.properties(9), [0x1000_0000, 5, 0]);
        assert_eq!((cgl.members('d'), cgl.extension()), (vec![], "cl_APPLE_gl_sharing"));
    }

    #[test]
    fn handles_are_read_in_any_order_and_never_null() {
        let read = Handles::from_list;
        assert_eq!(read(&[0x200A, 2, 0x2008, 1, 0]), Some(Handles::Glx { context: 1, display: 2 }));
        assert_eq!(read(&[0x2008, 1, 0x200B, 2, 0]), Some(Handles::Wgl { context: 1, hdc: 2 }));
        assert_eq!(read(&[0x2008, 0, 0x200A, 0, 0]), None);
        assert_eq!(read(&[0x1000_0000, 0, 0]), None);
    }

    #[test]
    fn the_driving_device_is_found_wherever_it_is_listed() {
        let roles = ['a', 'b', 'c'].map(|device| Role::of(&device, &['c'], &['b', 'c']));
        assert_eq!(roles, [Role::Apart, Role::Serves, Role::Drives]);
        assert_eq!(Role::of(&'a', &[], &[]), Role::Apart);

        let mut devices = [("cpu", false, false), ("other", false, true), ("display", true, false)];
        devices.sort_by_key(|&(_, drives, is_gpu)| preference(drives, is_gpu));
        assert_eq!(devices.map(|device| device.0), ["display", "other", "cpu"]);
    }
}
