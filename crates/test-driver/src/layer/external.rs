//! The memory behind a file descriptor that lavapipe exported, for `cl_khr_external_memory`.

use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use ash::vk;

/// `CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR`.
pub const OPAQUE_FD: usize = 0x2060;

#[derive(Default)]
pub struct Uuids {
    pub device: [u8; 16],
    pub driver: [u8; 16],
}

/// lavapipe's identity, which llvmpipe has too, and which the GL device takes on.
pub static UUIDS: LazyLock<Uuids> = LazyLock::new(|| {
    lavapipe().unwrap_or_else(|| {
        eprintln!("test-driver: external-memory needs lavapipe: install mesa-vulkan-drivers");
        Uuids::default()
    })
});

fn lavapipe() -> Option<Uuids> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    let request = vk::InstanceCreateInfo::default().application_info(&application);
    // SAFETY: the system's Vulkan loader; the instance outlives each use and has no children.
    unsafe {
        let entry = ash::Entry::load().ok()?;
        let instance = entry.create_instance(&request, None).ok()?;
        let devices = instance.enumerate_physical_devices().unwrap_or_default();
        let found = devices.into_iter().find_map(|device| {
            let mut ids = vk::PhysicalDeviceIDProperties::default();
            let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
            instance.get_physical_device_properties2(device, &mut all);
            let is_cpu = all.properties.device_type == vk::PhysicalDeviceType::CPU;
            is_cpu.then_some(Uuids { device: ids.device_uuid, driver: ids.driver_uuid })
        });
        instance.destroy_instance(None);
        found
    }
}

/// An imported allocation. Mesa keeps it in a memory file that starts with two words: the
/// file's size and the offset of the data.
pub struct Allocation {
    file: File,
    offset: u64,
    size: usize,
}

impl Allocation {
    /// Opens the first `size` bytes of the allocation behind `fd`, which stays the caller's.
    pub fn open(fd: BorrowedFd, size: usize) -> io::Result<Self> {
        let file = File::from(fd.try_clone_to_owned()?);
        let word = |at| {
            let mut bytes = [0; 8];
            file.read_exact_at(&mut bytes, at).map(|()| u64::from_ne_bytes(bytes))
        };
        let (length, offset) = (word(0)?, word(8)?);
        if length != file.metadata()?.len() {
            return Err(io::Error::other("lavapipe did not export it"));
        }
        if offset.saturating_add(size as u64) > length {
            return Err(io::Error::other("it is smaller than the buffer"));
        }
        Ok(Self { file, offset, size })
    }

    pub fn read(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.size];
        self.file.read_exact_at(&mut bytes, self.offset).expect("the size was checked");
        bytes
    }

    pub fn write(&self, bytes: &[u8]) {
        self.file.write_all_at(bytes, self.offset).expect("the size was checked");
    }
}
