//! The switches in `TEST_DRIVER`. The README says what each one does.

use std::num::NonZeroUsize;
use std::str::FromStr;

/// The variable that holds the switches.
pub const VARIABLE: &str = "TEST_DRIVER";

const OUT_OF_RESOURCES: i32 = -5;

/// Real drivers, each as the switches that imitate it.
pub const PROFILES: [(&str, &str); 5] = [
    (
        "intel",
        "gl-sharing,gpu,unified-memory,2d-only,round-up=4096,blocking-handover=1,no-doubles,\
         work-group=256,local-memory=65536",
    ),
    (
        "rocm",
        "gl-sharing,gpu,global-gl,mesa-symbols,change-bindings,scramble=textures,\
         spoil-above=16,work-group=256,local-memory=65536",
    ),
    ("rusticl", "gl-sharing,gpu,global-gl,zero-event-times,no-doubles,no-int64-atomics"),
    ("nvidia", "external-memory,gpu,no-3d-writes,kernel-work-group=256,local-memory=49152"),
    (
        "apple",
        "gl-sharing,gl-event,gpu,unified-memory,platform-name=Apple,event-ticks,opencl-1.2,\
         no-doubles,no-int64-atomics,work-group=256,local-memory=32768,max-allocation=1073741824",
    ),
];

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
    pub platform_name: Option<String>,
    pub unified_memory: bool,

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
    pub spoil_above: Option<usize>,
    pub mesa_symbols: bool,
    pub only_2d: bool,
    pub round_up: Option<NonZeroUsize>,
    pub change_bindings: bool,
    pub blocking_handover_ms: Option<u64>,
    pub event_ticks: bool,
    pub zero_event_times: bool,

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
        switches.set_all(text)?;
        Ok(switches)
    }
}

impl Switches {
    fn set_all(&mut self, text: &str) -> Result<(), String> {
        for switch in text.split(',').map(str::trim).filter(|switch| !switch.is_empty()) {
            let (name, value) = switch.split_once('=').unwrap_or((switch, ""));
            self.set(name, value).ok_or(format!("unknown switch or bad value: {switch}"))?;
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: &str) -> Option<()> {
        let flag = value.is_empty().then_some(true);
        let call = |name: &str| crate::layer::CALLS.contains(&name).then(|| name.to_owned());
        match name {
            "profile" => self.set_all(PROFILES.iter().find(|it| it.0 == value)?.1).ok()?,
            "gl-sharing" => self.gl_sharing = flag?,
            "gl-event" => self.gl_event = flag?,
            "external-memory" => self.external_memory = flag?,
            "gl-device" => self.gl_device = value.parse().ok()?,
            "gpu" => self.gpu = devices(value)?,
            "driver-version" => self.driver_version = Some(value.to_owned()),
            "platform-name" => self.platform_name = Some(value.to_owned()),
            "unified-memory" => self.unified_memory = flag?,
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
            "spoil-above" => self.spoil_above = Some(value.parse().ok()?),
            "mesa-symbols" => self.mesa_symbols = flag?,
            "2d-only" => self.only_2d = flag?,
            "round-up" => self.round_up = Some(value.parse().ok()?),
            "change-bindings" => self.change_bindings = flag?,
            "blocking-handover" => self.blocking_handover_ms = Some(value.parse().ok()?),
            "event-ticks" => self.event_ticks = flag?,
            "zero-event-times" => self.zero_event_times = flag?,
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
