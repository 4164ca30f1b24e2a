//! Building programs and launching their kernels.

use std::ffi::CString;
use std::{fmt, ptr};

use ocl::ffi;

use crate::status::{ARG_INFO_NOT_AVAILABLE, BUILD_PROGRAM_FAILURE, INVALID_KERNEL_NAME, check};
use crate::{Compute, Error, Result, raw};

/// A compiled program, from [`Compute::build`].
#[derive(Clone, Debug)]
pub struct Program {
    program: ocl::core::Program,
    compute: Compute,
}

/// One kernel of a [`Program`], to be run by [`Compute::launch`].
#[derive(Debug)]
pub struct Kernel {
    kernel: ocl::core::Kernel,
    name: String,
    /// `None` where the driver does not describe a parameter.
    parameters: Vec<Option<Parameter>>,
    max_group_size: usize,
}

#[derive(Debug)]
struct Parameter {
    name: String,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Buffer,
    Image,
    Value,
    Local,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Buffer => "a buffer",
            Self::Image => "an image",
            Self::Value => "a value",
            Self::Local => "local memory",
        })
    }
}

/// An argument of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Arg<'a>(Payload<'a>);

#[derive(Clone, Copy, Debug)]
enum Payload<'a> {
    Memory(Kind, &'a ocl::core::Mem),
    Value(&'a [u8]),
    Local(usize),
}

impl<'a> Arg<'a> {
    /// For a `__global` or `__constant` pointer.
    pub fn buffer<T: ocl::OclPrm>(buffer: &'a ocl::Buffer<T>) -> Self {
        Self(Payload::Memory(Kind::Buffer, buffer.as_core()))
    }

    /// For an `image2d_t` or `image3d_t`.
    pub fn image<T: ocl::OclPrm>(image: &'a ocl::Image<T>) -> Self {
        Self(Payload::Memory(Kind::Image, image.as_core()))
    }

    /// For a number, vector or struct, passed by value.
    pub fn value(value: &'a impl bytemuck::Pod) -> Self {
        Self(Payload::Value(bytemuck::bytes_of(value)))
    }

    /// For a `__local` pointer to this many bytes.
    pub fn local(bytes: usize) -> Self {
        Self(Payload::Local(bytes))
    }
}

impl Compute {
    /// Compiles OpenCL C, with compiler options such as `-D STEPS=4`.
    ///
    /// # Errors
    /// [`Error::Build`] with the compiler's log, even when that is empty.
    pub fn build(&self, source: &str, options: &str) -> Result<Program> {
        let source = c_string(source, "a program's source")?;
        // The added option lets `launch` check its arguments.
        let options = c_string(&format!("-cl-kernel-arg-info {options}"), "a build option")?;
        let device = self.device().handle();
        // SAFETY: there is one string, which ends in a zero.
        let program = raw::create("clCreateProgramWithSource", |code| unsafe {
            let strings = [source.as_ptr()];
            ffi::clCreateProgramWithSource(
                self.raw_context(),
                1,
                strings.as_ptr(),
                ptr::null(),
                code,
            )
        })?;
        // SAFETY: the program has just been made, and its one reference is ours.
        let program = unsafe { ocl::core::Program::from_raw_create_ptr(program) };
        // SAFETY: the handles are alive; with no callback the call returns when it is done.
        let code = unsafe {
            ffi::clBuildProgram(
                program.as_ptr(),
                1,
                &device,
                options.as_ptr(),
                None,
                ptr::null_mut(),
            )
        };
        if code == BUILD_PROGRAM_FAILURE {
            // SAFETY: the handles are alive, and `raw::text` passes room for `size` bytes.
            let log = raw::text("clGetProgramBuildInfo", |size, value, written| unsafe {
                let name = ffi::CL_PROGRAM_BUILD_LOG;
                ffi::clGetProgramBuildInfo(program.as_ptr(), device, name, size, value, written)
            });
            return Err(Error::Build { log: log.unwrap_or_default() });
        }
        check("clBuildProgram", code)?;
        Ok(Program { program, compute: self.clone() })
    }

    /// Queues a kernel over `global` work items, in groups of `local` or of the driver's choice.
    ///
    /// It keeps no argument alive, and does nothing when there are no work items. An argument of
    /// the wrong kind, such as an image for a buffer, is refused by name.
    ///
    /// # Safety
    /// The kernel must stay within its buffers, which on a CPU device are this process's memory.
    pub unsafe fn launch(
        &self,
        kernel: &Kernel,
        args: &[Arg<'_>],
        global: &[usize],
        local: Option<&[usize]>,
    ) -> Result<ocl::Event> {
        kernel.check_sizes(global, local)?;
        kernel.set_arguments(args)?;
        if global.contains(&0) {
            return self.marker();
        }
        // SAFETY: both size lists have `global.len()` entries; the caller vouches for the kernel.
        raw::enqueue("clEnqueueNDRangeKernel", |event| unsafe {
            ffi::clEnqueueNDRangeKernel(
                self.raw_queue(),
                kernel.kernel.as_ptr(),
                global.len() as u32,
                ptr::null(),
                global.as_ptr(),
                local.map_or(ptr::null(), <[usize]>::as_ptr),
                0,
                ptr::null(),
                event,
            )
        })
    }
}

impl Program {
    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let c_name = c_string(name, "a kernel's name")?;
        // SAFETY: the program is alive, and the name ends in a zero.
        let handle = raw::create("clCreateKernel", |code| unsafe {
            ffi::clCreateKernel(self.program.as_ptr(), c_name.as_ptr(), code)
        })
        .map_err(|error| match error.code() {
            Some(INVALID_KERNEL_NAME) => {
                Error::Invalid(format!("the program has no kernel named `{name}`"))
            }
            _ => error,
        })?;
        // SAFETY: the kernel has just been made, and its one reference is ours.
        let kernel = unsafe { ocl::core::Kernel::from_raw_create_ptr(handle) };
        let device = self.compute.device();
        // SAFETY: the kernel is alive, and `raw::value` passes room for `size` bytes.
        let count: u32 = raw::value("clGetKernelInfo", |size, value, written| unsafe {
            ffi::clGetKernelInfo(handle, ffi::CL_KERNEL_NUM_ARGS, size, value, written)
        })?;
        // SAFETY: as above.
        let group: usize = raw::value("clGetKernelWorkGroupInfo", |size, value, written| unsafe {
            let name = ffi::CL_KERNEL_WORK_GROUP_SIZE;
            ffi::clGetKernelWorkGroupInfo(handle, device.handle(), name, size, value, written)
        })?;
        let parameters = (0..count)
            .map(|index| match Parameter::describe(&kernel, index) {
                Err(error) if error.code() == Some(ARG_INFO_NOT_AVAILABLE) => Ok(None),
                described => described.map(Some),
            })
            .collect::<Result<_>>()?;
        let max_group_size = group.min(device.max_group_size).max(1);
        Ok(Kernel { kernel, name: name.to_owned(), parameters, max_group_size })
    }
}

impl Parameter {
    fn describe(kernel: &ocl::core::Kernel, index: u32) -> Result<Self> {
        const CALL: &str = "clGetKernelArgInfo";
        let query = |name| {
            // SAFETY: the kernel is alive, and `raw` passes room for `size` bytes.
            move |size, value, written| unsafe {
                ffi::clGetKernelArgInfo(kernel.as_ptr(), index, name, size, value, written)
            }
        };
        let type_name = raw::text(CALL, query(ffi::CL_KERNEL_ARG_TYPE_NAME))?;
        let is_image = !type_name.contains('*')
            && ["image1d", "image2d", "image3d"].iter().any(|image| type_name.contains(image));
        let kind = match raw::value(CALL, query(ffi::CL_KERNEL_ARG_ADDRESS_QUALIFIER))? {
            _ if is_image => Kind::Image,
            ffi::CL_KERNEL_ARG_ADDRESS_LOCAL => Kind::Local,
            ffi::CL_KERNEL_ARG_ADDRESS_PRIVATE => Kind::Value,
            _ => Kind::Buffer,
        };
        Ok(Self { name: raw::text(CALL, query(ffi::CL_KERNEL_ARG_NAME))?, kind })
    }
}

impl Kernel {
    /// Its name in the program's source.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The most work items that one group of this kernel may have on its device.
    pub fn max_group_size(&self) -> usize {
        self.max_group_size
    }

    fn check_sizes(&self, global: &[usize], local: Option<&[usize]>) -> Result<()> {
        let divides = |local: &[usize]| {
            local.len() == global.len()
                && global.iter().zip(local).all(|(&all, &group)| group > 0 && all % group == 0)
        };
        if (1..=3).contains(&global.len()) && local.is_none_or(divides) {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "kernel `{}` cannot run {global:?} work items in groups of {:?}; \
             give 1 to 3 sizes, each a multiple of the group's",
            self.name,
            local.unwrap_or_default()
        )))
    }

    fn set_arguments(&self, args: &[Arg<'_>]) -> Result<()> {
        if args.len() != self.parameters.len() {
            return Err(Error::Invalid(format!(
                "kernel `{}` takes {} arguments, but was given {}",
                self.name,
                self.parameters.len(),
                args.len()
            )));
        }
        for (index, (arg, parameter)) in args.iter().zip(&self.parameters).enumerate() {
            let handle;
            let (kind, size, value) = match arg.0 {
                Payload::Memory(kind, memory) => {
                    handle = memory.as_ptr();
                    (kind, size_of_val(&handle), ptr::from_ref(&handle).cast())
                }
                Payload::Value(bytes) => (Kind::Value, bytes.len(), bytes.as_ptr().cast()),
                Payload::Local(bytes) => (Kind::Local, bytes, ptr::null()),
            };
            let label = || {
                let name = parameter.as_ref().map(|known| format!(" (`{}`)", known.name));
                format!("argument {index}{} of kernel `{}`", name.unwrap_or_default(), self.name)
            };
            if let Some(Parameter { kind: wanted, .. }) = parameter
                && *wanted != kind
            {
                return Err(Error::Invalid(format!(
                    "{} takes {wanted}, but was given {kind}",
                    label()
                )));
            }
            // SAFETY: `value` points to `size` bytes, which the driver copies. A `Kernel` is not
            // `Sync`, so no other thread is setting its arguments.
            let code =
                unsafe { ffi::clSetKernelArg(self.kernel.as_ptr(), index as u32, size, value) };
            if code == ffi::CL_INVALID_ARG_SIZE {
                return Err(Error::Invalid(format!("{} does not take {size} bytes", label())));
            } else if code != 0 {
                return check(&format!("clSetKernelArg for {}", label()), code);
            }
        }
        Ok(())
    }
}

fn c_string(text: &str, what: &str) -> Result<CString> {
    CString::new(text)
        .map_err(|_| Error::Invalid(format!("{what} contains a zero byte; remove it")))
}
