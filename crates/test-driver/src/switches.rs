//! The switches in `TEST_DRIVER`. The README says what each one does.

use std::str::FromStr;

/// The variable that holds the switches.
pub const VARIABLE: &str = "TEST_DRIVER";

const OUT_OF_RESOURCES: i32 = -5;

/// The devices that a switch applies to, counted across platforms in the loader's order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Devices {
    #[default]
    None,
    All,
    One(usize),
}

/// The shared objects that a switch applies to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Objects {
    All,
    /// Buffers and textures made from GL objects.
    Gl,
    /// Textures made from GL objects.
    Textures,
    /// Buffers imported from a file descriptor.
    External,
}

/// What a chosen call does instead of its work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    Error(i32),
    Crash,
    Exit,
    Hang,
}

/// Everything that can be switched on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Switches {
    pub gl_sharing: bool,
    pub gl_event: bool,
    pub external_memory: bool,
    pub gl_device: usize,
    pub gpu: Devices,
    pub driver_version: Option<String>,

    pub no_platform: bool,
    pub no_device: bool,
    pub context_error: Option<i32>,
    pub egl_only: bool,
    pub glx_only: bool,
    pub global_gl: bool,
    pub texture_error: Option<i32>,
    pub refused_formats: Vec<(String, i32)>,
    pub zeros: Option<Objects>,
    pub scramble: Option<Objects>,

    pub no_compiler: Devices,
    pub build_error: Devices,
    pub silent_build_error: Devices,
    pub no_doubles: bool,
    pub no_int64_atomics: bool,
    pub no_images: bool,
    pub no_3d_writes: bool,
    pub opencl_1_2: bool,
    pub image_arguments: bool,

    pub work_group: Option<usize>,
    pub kernel_work_group: Option<usize>,
    pub local_memory: Option<u64>,
    pub max_allocation: Option<u64>,
    pub memory: Option<u64>,
    pub free_memory: Option<u64>,
    pub watchdog_ms: Option<u64>,
    pub set_locale: bool,

    pub lose_after: Option<u64>,
    pub lose_after_kernel: Option<String>,
    pub fail_call: Option<(u64, i32)>,
    pub mishaps: Vec<(String, Mishap)>,
}

impl FromStr for Switches {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut switches = Self::default();
        for switch in text.split(',').map(str::trim).filter(|switch| !switch.is_empty()) {
            let (name, value) = switch.split_once('=').unwrap_or((switch, ""));
            switches.set(name, value).ok_or(format!("unknown switch or bad value: {switch}"))?;
        }
        Ok(switches)
    }
}

impl Switches {
    fn set(&mut self, name: &str, value: &str) -> Option<()> {
        let flag = value.is_empty().then_some(true);
        let call = |name: &str| crate::layer::CALLS.contains(&name).then(|| name.to_owned());
        match name {
            "gl-sharing" => self.gl_sharing = flag?,
            "gl-event" => self.gl_event = flag?,
            "external-memory" => self.external_memory = flag?,
            "gl-device" => self.gl_device = value.parse().ok()?,
            "gpu" => self.gpu = devices(value)?,
            "driver-version" => self.driver_version = Some(value.to_owned()),
            "no-platform" => self.no_platform = flag?,
            "no-device" => self.no_device = flag?,
            "context-error" => self.context_error = Some(value.parse().ok()?),
            "egl-only" => self.egl_only = flag?,
            "glx-only" => self.glx_only = flag?,
            "global-gl" => self.global_gl = flag?,
            "texture-error" => self.texture_error = Some(value.parse().ok()?),
            "refuse-format" => {
                let (format, code) = with_code(value, -39)?;
                crate::layer::FORMATS.iter().find(|known| known.name == format)?;
                self.refused_formats.push((format.to_owned(), code));
            }
            "zeros" => self.zeros = Some(objects(value)?),
            "scramble" => self.scramble = Some(objects(value)?),
            "no-compiler" => self.no_compiler = devices(value)?,
            "build-error" => self.build_error = devices(value)?,
            "silent-build-error" => self.silent_build_error = devices(value)?,
            "no-doubles" => self.no_doubles = flag?,
            "no-int64-atomics" => self.no_int64_atomics = flag?,
            "no-images" => self.no_images = flag?,
            "no-3d-writes" => self.no_3d_writes = flag?,
            "opencl-1.2" => self.opencl_1_2 = flag?,
            "image-arguments" => self.image_arguments = flag?,
            "work-group" => self.work_group = Some(value.parse().ok()?),
            "kernel-work-group" => self.kernel_work_group = Some(value.parse().ok()?),
            "local-memory" => self.local_memory = Some(value.parse().ok()?),
            "max-allocation" => self.max_allocation = Some(value.parse().ok()?),
            "memory" => self.memory = Some(value.parse().ok()?),
            "free-memory" => self.free_memory = Some(value.parse().ok()?),
            "watchdog" => self.watchdog_ms = Some(value.parse().ok()?),
            "set-locale" => self.set_locale = flag?,
            "lose-after" => self.lose_after = Some(value.parse().ok()?),
            "lose-after-kernel" => self.lose_after_kernel = Some(value.to_owned()),
            "fail-call" => {
                let (number, code) = with_code(value, OUT_OF_RESOURCES)?;
                self.fail_call = Some((number.parse().ok()?, code));
            }
            "fail" => {
                let (name, code) = with_code(value, OUT_OF_RESOURCES)?;
                self.mishaps.push((call(name)?, Mishap::Error(code)));
            }
            "crash" => self.mishaps.push((call(value)?, Mishap::Crash)),
            "exit" => self.mishaps.push((call(value)?, Mishap::Exit)),
            "hang" => self.mishaps.push((call(value)?, Mishap::Hang)),
            _ => return None,
        }
        Some(())
    }
}

fn devices(value: &str) -> Option<Devices> {
    if value.is_empty() { Some(Devices::All) } else { value.parse().ok().map(Devices::One) }
}

fn objects(value: &str) -> Option<Objects> {
    match value {
        "" => Some(Objects::All),
        "gl" => Some(Objects::Gl),
        "textures" => Some(Objects::Textures),
        "external" => Some(Objects::External),
        _ => None,
    }
}

/// Splits `WHAT[:CODE]`.
fn with_code(value: &str, default: i32) -> Option<(&str, i32)> {
    match value.split_once(':') {
        Some((what, code)) => Some((what, code.parse().ok()?)),
        None => Some((value, default)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_codes_are_read() {
        let read: Switches = "gl-sharing, no-compiler=1,fail=clFinish:-9999".parse().unwrap();
        let expected = Switches {
            gl_sharing: true,
            no_compiler: Devices::One(1),
            mishaps: vec![("clFinish".into(), Mishap::Error(-9999))],
            ..Switches::default()
        };
        assert_eq!(read, expected);
    }

    #[test]
    fn a_typo_never_passes_for_a_healthy_driver() {
        for typo in ["gl-shareing", "gl-sharing=0", "crash=clFinsh", "refuse-format=rgb", "memory"]
        {
            assert!(typo.parse::<Switches>().unwrap_err().ends_with(typo));
        }
    }
}
