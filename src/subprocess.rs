//! Starts child processes that Ctrl-C does not reach.
//!
//! A terminal sends Ctrl-C to a whole group of processes. It would end ffmpeg before the video is
//! closed, and would make a probe look like a driver's crash.

use std::io;
use std::process::{Child, Command};

/// Starts a child in a process group of its own.
#[cfg(not(windows))]
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    std::os::unix::process::CommandExt::process_group(command, 0).spawn()
}

/// Starts a child in a process group of its own, with no console window. It is killed when this
/// process ends, even if it is stuck in loading a DLL, where none of its own threads can start.
#[cfg(windows)]
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    use std::os::windows::io::{AsRawHandle, OwnedHandle};
    use std::os::windows::process::CommandExt;
    use std::sync::LazyLock;
    use windows_sys::Win32::System::JobObjects::AssignProcessToJobObject;
    use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

    /// Never dropped: Windows closes it when the process ends, however that happens.
    static JOB: LazyLock<Option<OwnedHandle>> = LazyLock::new(job_that_kills_on_close);

    let child = command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW).spawn()?;
    if let Some(job) = &*JOB {
        // SAFETY: both handles are open. If the call fails, the child only runs outside the job.
        unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) };
    }
    Ok(child)
}

#[cfg(windows)]
fn job_that_kills_on_close() -> Option<std::os::windows::io::OwnedHandle> {
    use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
    use std::ptr::null;
    use windows_sys::Win32::System::JobObjects::{
        CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
        JobObjectExtendedLimitInformation, SetInformationJobObject,
    };

    // SAFETY: both arguments may be null, and the result is null or a handle that nothing else owns.
    let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
    let job = OwnedHandle::try_from(job).ok()?;
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    // SAFETY: the handle is open, and the struct is the one for this class, with its true size.
    let is_set = unsafe {
        SetInformationJobObject(
            job.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size_of_val(&limits) as u32,
        )
    };
    (is_set != 0).then_some(job)
}
