//! What to install or change, in plain words, for this machine's cards and distribution.

use super::hardware::{Card, Family, Hardware, Vendor};
use super::loading;
use ocl_share::{Device, Error};

/// What a package provides.
#[derive(Clone, Copy)]
enum Need {
    Loader,
    CpuDriver,
    GpuDriver(Vendor),
}

fn install(family: Family, need: Need) -> String {
    use {Family::*, Need::*, Vendor::*};
    let (tool, [loader, cpu, nvidia, amd, intel]) = match family {
        Debian | Ubuntu => (
            "apt install",
            [
                "ocl-icd-libopencl1",
                "pocl-opencl-icd",
                "nvidia-driver nvidia-opencl-icd",
                "mesa-opencl-icd",
                "intel-opencl-icd",
            ],
        ),
        Fedora => (
            "dnf install",
            [
                "ocl-icd",
                "pocl",
                "akmod-nvidia xorg-x11-drv-nvidia-cuda",
                "rocm-opencl",
                "intel-compute-runtime",
            ],
        ),
        Arch => (
            "pacman -S",
            [
                "ocl-icd",
                "pocl",
                "nvidia-open opencl-nvidia",
                "rocm-opencl-runtime",
                "intel-compute-runtime",
            ],
        ),
        Suse => (
            "zypper install",
            ["libOpenCL1", "pocl", "nvidia-compute-G06", "Mesa-libRusticlOpenCL", "intel-opencl"],
        ),
        Other => {
            return match need {
                Loader => "install an OpenCL loader (ocl-icd)".into(),
                CpuDriver if cfg!(windows) => {
                    "install the graphics driver from your GPU's maker, which has OpenCL".into()
                }
                CpuDriver => "install your GPU's OpenCL driver, or PoCL for the CPU".into(),
                GpuDriver(vendor) => format!("install {}'s OpenCL driver", vendor.name()),
            };
        }
    };
    let packages = match need {
        GpuDriver(Nvidia) if family == Ubuntu => return "run `sudo ubuntu-drivers install`".into(),
        Loader => loader,
        CpuDriver => cpu,
        GpuDriver(Nvidia) => nvidia,
        GpuDriver(Amd) => amd,
        GpuDriver(Intel) => intel,
    };
    let remark = match (family, need) {
        (Debian, GpuDriver(Nvidia)) => " (from non-free)",
        (Fedora, GpuDriver(Nvidia)) => " (from RPM Fusion)",
        (Suse, GpuDriver(Nvidia)) => " (from NVIDIA's repository)",
        (Debian | Ubuntu | Suse, GpuDriver(Amd)) => " and set RUSTICL_ENABLE=radeonsi",
        (_, CpuDriver) => " for an OpenCL driver that uses the CPU",
        _ => "",
    };
    format!("run `sudo {tool} {packages}`{remark}")
}

/// What is missing, without the library's general advice.
pub fn cause(error: &Error) -> String {
    match error {
        _ if loading::is_everything_excluded() => "no OpenCL driver loads".into(),
        Error::NoLoader => "no OpenCL library was found".into(),
        Error::NoPlatform => "no OpenCL platform was found".into(),
        Error::NoDevice => "no OpenCL device was found".into(),
        other => format!("the OpenCL devices cannot be listed ({other})"),
    }
}

/// What to do when listing the devices has failed, besides the notes on drivers that do not load.
pub fn for_no_device(machine: &Hardware, error: &Error) -> Vec<String> {
    if loading::is_everything_excluded() {
        return Vec::new();
    }
    let mut advice = for_unused_cards(machine, &[]);
    if advice.is_empty() {
        advice.push(install(machine.family, Need::CpuDriver));
    }
    // These distributions' driver packages do not all bring the loader with them.
    if matches!(error, Error::NoLoader) && cfg!(target_os = "linux") {
        advice.push(format!("for the library itself, {}", install(machine.family, Need::Loader)));
    }
    advice
}

/// What to do about cards that are in the machine but are not among the OpenCL `devices`.
pub fn for_unused_cards(machine: &Hardware, devices: &[Device]) -> Vec<String> {
    let gpus = devices.iter().filter(|device| device.is_gpu);
    unused_cards(machine, &gpus.filter_map(|gpu| Vendor::named_in(&gpu.vendor)).collect::<Vec<_>>())
}

fn unused_cards(machine: &Hardware, served: &[Vendor]) -> Vec<String> {
    let mut unused: Vec<&Card> = Vec::new();
    for card in machine.cards.iter().filter(|card| !served.contains(&card.vendor)) {
        if unused.iter().all(|other| other.vendor != card.vendor) {
            unused.push(card);
        }
    }
    // The driver may well be installed, and only unable to see the card.
    if let Some(locked) = machine.locked.first().filter(|_| served.is_empty() || !unused.is_empty())
    {
        let (file, group) = (&locked.file, &locked.group);
        return vec![match group.as_str() {
            "root" => format!(
                "you may not open {file}: only root can; \
                 ask an administrator to give it to the group `render`"
            ),
            _ => format!(
                "you may not open {file}; join the group `{group}` with `sudo usermod -aG {group} $USER`, then log in again"
            ),
        }];
    }
    let advise = |card: &&Card| {
        let (vendor, id) = (card.vendor.name(), &card.id);
        let cure = install(machine.family, Need::GpuDriver(card.vendor));
        format!("the {vendor} GPU ({id}) has no OpenCL driver: {cure}")
    };
    unused.iter().map(advise).collect()
}

/// What to do when OpenGL, by its vendor and renderer strings, is not on the best card.
pub fn for_drawing(machine: &Hardware, vendor: &str, renderer: &str) -> Option<String> {
    let has = |vendor| machine.cards.iter().any(|card| card.vendor == vendor);
    if ["llvmpipe", "softpipe"].iter().any(|name| renderer.contains(name)) {
        let card = machine.cards.first()?.vendor.name();
        return Some(format!(
            "OpenGL is drawing in software, not on the {card} GPU: install its OpenGL driver, and \
             avoid remote or virtual displays"
        ));
    }
    let drawing = Vendor::named_in(vendor).or_else(|| Vendor::named_in(renderer))?;
    let (better, variables) = match drawing {
        Vendor::Intel | Vendor::Amd if has(Vendor::Nvidia) => {
            (Vendor::Nvidia, "__NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=nvidia")
        }
        Vendor::Intel if has(Vendor::Amd) => (Vendor::Amd, "DRI_PRIME=1"),
        _ if drawing != Vendor::Nvidia
            && machine.cards.iter().filter(|it| it.vendor == drawing).count() > 1 =>
        {
            let vendor = drawing.name();
            return Some(format!(
                "there are several {vendor} GPUs: `DRI_PRIME=1 sparkfield` draws on another"
            ));
        }
        _ => return None,
    };
    Some(format!(
        "this is hybrid graphics, and OpenGL is on the {} GPU: to draw and compute on the {} one, \
         run `{variables} sparkfield`",
        drawing.name(),
        better.name()
    ))
}

/// The same on Windows, where the cards are known only as OpenCL `devices`.
pub fn for_drawing_on_windows(vendor: &str, devices: &[Device]) -> Option<String> {
    let better = devices.iter().find(|it| it.is_gpu && super::order::has_own_memory(it))?;
    (Vendor::named_in(vendor) != Vendor::named_in(&better.vendor)).then(|| {
        format!(
            "OpenGL is not on the {}: to draw and compute on it, open Settings > System > Display \
             > Graphics, add sparkfield.exe, and choose High performance",
            better.name
        )
    })
}

#[cfg(test)]
mod tests {
    use super::super::hardware::Locked;
    use super::*;
    use Vendor::*;

    fn machine(family: Family, vendors: &[Vendor]) -> Hardware {
        let card = |&vendor| Card { vendor, id: "1:2".into(), module: None };
        Hardware { family, cards: vendors.iter().map(card).collect(), ..Hardware::default() }
    }

    #[test]
    fn each_unused_maker_gets_its_package_once() {
        let advice = unused_cards(&machine(Family::Arch, &[Intel, Nvidia, Nvidia]), &[Intel]);
        let expected = "the NVIDIA GPU (1:2) has no OpenCL driver: run `sudo pacman -S nvidia-open opencl-nvidia`";
        assert_eq!(advice, [expected]);
        assert!(unused_cards(&machine(Family::Fedora, &[Amd]), &[Amd]).is_empty());
    }

    #[test]
    fn a_locked_file_comes_before_any_package_but_not_when_all_is_well() {
        let mut machine = machine(Family::Ubuntu, &[Amd]);
        machine.locked.push(Locked { file: "/dev/kfd".into(), group: "render".into() });
        let advice = unused_cards(&machine, &[]);
        assert!(advice.len() == 1 && advice[0].contains("usermod -aG render"), "{advice:?}");
        assert!(unused_cards(&machine, &[Amd]).is_empty());
    }

    #[test]
    fn hybrid_graphics_is_noticed_only_on_the_weaker_card() {
        let on = |cards: &[Vendor], vendor, renderer| {
            for_drawing(&machine(Family::Other, cards), vendor, renderer)
        };
        assert!(on(&[Intel, Nvidia], "Intel", "Mesa Intel(R) UHD").unwrap().contains("__NV_PRIME"));
        assert!(on(&[Intel, Amd], "Intel", "Mesa Intel(R) UHD").unwrap().contains("DRI_PRIME=1"));
        assert!(on(&[Amd, Amd], "AMD", "AMD Radeon Graphics").unwrap().contains("several AMD"));
        assert!(on(&[Nvidia], "Mesa", "llvmpipe (LLVM 15)").unwrap().contains("in software"));
        assert_eq!(on(&[Intel, Nvidia], "NVIDIA Corporation", "NVIDIA GeForce RTX 4070"), None);
        assert_eq!(on(&[], "Mesa", "llvmpipe (LLVM 15)"), None);
    }
}
