//! Vulkan, used only to make the memory and semaphores that the other two can import.
//!
//! The instance and its devices last as long as the process. NVIDIA's Vulkan and OpenGL are one
//! library, and tearing down the first leaves the current context of the second unusable.

use std::sync::{LazyLock, Mutex, PoisonError};

use ash::vk;

use crate::{Error, Result};

const OPAQUE_FD: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;

const SEMAPHORE_FD: vk::ExternalSemaphoreHandleTypeFlags =
    vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;

static INSTANCE: LazyLock<Result<Instance>> = LazyLock::new(Instance::open);
static DEVICES: Mutex<Vec<&Vulkan>> = Mutex::new(Vec::new());

pub(super) struct Vulkan {
    device: ash::Device,
    exporter: ash::khr::external_memory_fd::Device,
    memory: vk::PhysicalDeviceMemoryProperties,
    uuid: [u8; 16],
    semaphore_exporter: Option<ash::khr::external_semaphore_fd::Device>,
    queue: Mutex<vk::Queue>,
}

struct Instance(ash::Instance);

/// Exportable memory on the device.
pub(super) struct Allocation {
    vulkan: &'static Vulkan,
    memory: vk::DeviceMemory,
    /// At least the size that was asked for.
    pub size: u64,
}

/// An exportable binary semaphore.
pub(super) struct Semaphore {
    vulkan: &'static Vulkan,
    exporter: &'static ash::khr::external_semaphore_fd::Device,
    handle: vk::Semaphore,
}

impl Vulkan {
    /// Opens the device with this UUID.
    pub(super) fn open(uuid: [u8; 16]) -> Result<&'static Self> {
        let mut devices = DEVICES.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(open) = devices.iter().find(|device| device.uuid == uuid) {
            return Ok(open);
        }
        let instance = INSTANCE.as_ref().map_err(Clone::clone)?;
        let physical = instance.find(uuid)?;

        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[0.0])];
        // SAFETY: the device is the instance's own.
        let offered = unsafe { instance.0.enumerate_device_extension_properties(physical) };
        let semaphores = ash::khr::external_semaphore_fd::NAME;
        let has_semaphores =
            offered.iter().flatten().any(|it| it.extension_name_as_c_str() == Ok(semaphores));
        let mut extensions = vec![ash::khr::external_memory_fd::NAME.as_ptr()];
        extensions.extend(has_semaphores.then_some(semaphores.as_ptr()));
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions);
        // SAFETY: the device is the instance's own, and every device has queue family 0.
        let device = unsafe { instance.0.create_device(physical, &info, None) }
            .map_err(failed("vkCreateDevice"))?;
        let opened = Box::leak(Box::new(Self {
            exporter: ash::khr::external_memory_fd::Device::new(&instance.0, &device),
            // SAFETY: the device is the instance's own.
            memory: unsafe { instance.0.get_physical_device_memory_properties(physical) },
            semaphore_exporter: has_semaphores
                .then(|| ash::khr::external_semaphore_fd::Device::new(&instance.0, &device)),
            // SAFETY: the device was made with this queue.
            queue: Mutex::new(unsafe { device.get_device_queue(0, 0) }),
            device,
            uuid,
        }));
        devices.push(opened);
        Ok(opened)
    }

    pub(super) fn allocate(&'static self, bytes: u64) -> Result<Allocation> {
        let needs = self.requirements(bytes)?;
        let suits = |&(index, kind): &(u32, &vk::MemoryType)| {
            needs.memory_type_bits & (1 << index) != 0
                && kind.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
        };
        let (index, _) =
            (0..).zip(self.memory.memory_types_as_slice()).find(suits).ok_or_else(|| {
                Error::Unsupported("Vulkan has no exportable memory on the device".into())
            })?;
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(OPAQUE_FD);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index)
            .push_next(&mut export);
        // SAFETY: the description is complete, and its memory type is the device's own.
        let memory = unsafe { self.device.allocate_memory(&info, None) };
        let memory = memory.map_err(failed("vkAllocateMemory"))?;
        Ok(Allocation { vulkan: self, memory, size: needs.size })
    }

    pub(super) fn semaphore(&'static self) -> Result<Semaphore> {
        let exporter = self
            .semaphore_exporter
            .as_ref()
            .ok_or_else(|| Error::Unsupported("Vulkan cannot export semaphores".into()))?;
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(SEMAPHORE_FD);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut export);
        // SAFETY: the description is complete, and outlives the call.
        let handle = unsafe { self.device.create_semaphore(&info, None) };
        Ok(Semaphore {
            vulkan: self,
            exporter,
            handle: handle.map_err(failed("vkCreateSemaphore"))?,
        })
    }

    /// What a buffer of this size would need.
    fn requirements(&self, bytes: u64) -> Result<vk::MemoryRequirements> {
        use vk::BufferUsageFlags as Usage;
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(OPAQUE_FD);
        let info = vk::BufferCreateInfo::default()
            .size(bytes)
            .usage(
                Usage::VERTEX_BUFFER
                    | Usage::STORAGE_BUFFER
                    | Usage::TRANSFER_SRC
                    | Usage::TRANSFER_DST,
            )
            .push_next(&mut external);
        // SAFETY: the description is complete, and the buffer is destroyed without being used.
        unsafe {
            let buffer =
                self.device.create_buffer(&info, None).map_err(failed("vkCreateBuffer"))?;
            let needs = self.device.get_buffer_memory_requirements(buffer);
            self.device.destroy_buffer(buffer, None);
            Ok(needs)
        }
    }
}

impl Instance {
    fn open() -> Result<Self> {
        // SAFETY: this is the system's own library, and it stays loaded.
        let entry = Box::leak(Box::new(unsafe { ash::Entry::load() }.map_err(|_| {
            Error::Unsupported("no Vulkan library was found; install libvulkan1".into())
        })?));
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: the description is complete, and outlives the call.
        unsafe { entry.create_instance(&info, None) }.map(Self).map_err(failed("vkCreateInstance"))
    }

    fn find(&self, uuid: [u8; 16]) -> Result<vk::PhysicalDevice> {
        // SAFETY: the instance is alive.
        let devices = unsafe { self.0.enumerate_physical_devices() };
        let matches = |&device: &vk::PhysicalDevice| {
            let mut identity = vk::PhysicalDeviceIDProperties::default();
            let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut identity);
            // SAFETY: the device is the instance's own, and the instance has Vulkan 1.1.
            unsafe { self.0.get_physical_device_properties2(device, &mut properties) };
            identity.device_uuid == uuid
        };
        let devices = devices.map_err(failed("vkEnumeratePhysicalDevices"))?;
        devices.into_iter().find(matches).ok_or_else(|| {
            Error::Unsupported("Vulkan does not list this device; install its Vulkan driver".into())
        })
    }
}

impl Allocation {
    /// A new file descriptor for the memory. Each import consumes one.
    pub(super) fn export(&self) -> Result<i32> {
        let info = vk::MemoryGetFdInfoKHR::default().memory(self.memory).handle_type(OPAQUE_FD);
        // SAFETY: the memory was allocated for export with this handle type.
        unsafe { self.vulkan.exporter.get_memory_fd(&info) }.map_err(failed("vkGetMemoryFdKHR"))
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: Vulkan never used the memory, and each importer holds a reference of its own.
        unsafe { self.vulkan.device.free_memory(self.memory, None) }
    }
}

impl Semaphore {
    /// A new file descriptor for the semaphore. Each import consumes one.
    pub(super) fn export(&self) -> Result<i32> {
        let info =
            vk::SemaphoreGetFdInfoKHR::default().semaphore(self.handle).handle_type(SEMAPHORE_FD);
        // SAFETY: the semaphore was made for export with this handle type.
        unsafe { self.exporter.get_semaphore_fd(&info) }.map_err(failed("vkGetSemaphoreFdKHR"))
    }

    /// Signals in the place of an importer that never will. If this fails too the whole device is
    /// lost, which ends every wait.
    pub(super) fn signal(&self) {
        let (device, handles) = (&self.vulkan.device, [self.handle]);
        let queue = self.vulkan.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let submit = vk::SubmitInfo::default().signal_semaphores(&handles);
        // SAFETY: the queue is locked, and is idle again before the semaphore can be destroyed.
        let _ = unsafe {
            device
                .queue_submit(*queue, &[submit], vk::Fence::null())
                .and_then(|()| device.queue_wait_idle(*queue))
        };
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        // SAFETY: no submission refers to it, and each importer holds a reference of its own.
        unsafe { self.vulkan.device.destroy_semaphore(self.handle, None) }
    }
}

/// Closes an exported descriptor that was not imported.
///
/// # Safety
/// The descriptor is open, and nothing else owns it.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) unsafe fn close(descriptor: i32) {
    #[cfg(unix)]
    // SAFETY: the caller vouches for the descriptor.
    drop(unsafe { <std::os::fd::OwnedFd as std::os::fd::FromRawFd>::from_raw_fd(descriptor) });
}

fn failed(call: &str) -> impl Fn(vk::Result) -> Error {
    move |code| match code {
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
            Error::OutOfMemory(format!("{call} ran out of memory; ask for less"))
        }
        _ => Error::Unsupported(format!(
            "{call} failed with {code:?}; install or update the device's Vulkan driver"
        )),
    }
}
