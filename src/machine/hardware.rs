//! What Linux says about the graphics hardware, whether or not OpenCL can see it.

use std::fs;
use std::path::{Path, PathBuf};

/// A GPU's maker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vendor {
    Nvidia,
    Amd,
    Intel,
}

impl Vendor {
    pub fn name(self) -> &'static str {
        match self {
            Self::Nvidia => "NVIDIA",
            Self::Amd => "AMD",
            Self::Intel => "Intel",
        }
    }

    /// The maker that a driver's vendor or renderer string names.
    pub fn named_in(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        let any = |words: &[&str]| words.iter().any(|word| text.contains(word));
        if any(&["nvidia", "geforce"]) {
            Some(Self::Nvidia)
        } else if any(&["amd", "radeon", "advanced micro"]) {
            Some(Self::Amd)
        } else {
            any(&["intel"]).then_some(Self::Intel)
        }
    }
}

/// A GPU on the PCI bus.
#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    pub vendor: Vendor,
    /// The PCI vendor and device numbers, such as `10de:2330`.
    pub id: String,
    /// The kernel module that has it, if any.
    pub module: Option<String>,
}

/// Distributions that share their package names.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Family {
    Debian,
    Ubuntu,
    Fedora,
    Arch,
    Suse,
    #[default]
    Other,
}

/// A GPU's device file that this user may not open.
#[derive(Clone, Debug, PartialEq)]
pub struct Locked {
    pub file: String,
    pub group: String,
}

/// The facts that advice is drawn from. On other systems than Linux they are all empty.
#[derive(Clone, Debug, Default)]
pub struct Hardware {
    /// The distribution's name for itself.
    pub system: Option<String>,
    pub family: Family,
    pub cards: Vec<Card>,
    pub locked: Vec<Locked>,
}

impl Hardware {
    /// This machine, or the one whose `sys`, `dev` and `etc` are in `SPARKFIELD_SYSROOT`.
    pub fn inspect() -> Self {
        if cfg!(not(target_os = "linux")) {
            return Self::default();
        }
        let root = PathBuf::from(std::env::var_os("SPARKFIELD_SYSROOT").unwrap_or("/".into()));
        let release = text(&root.join("etc/os-release"));
        Self {
            system: field(&release, "PRETTY_NAME").map(str::to_owned),
            family: family(&release),
            cards: entries(&root.join("sys/bus/pci/devices"))
                .iter()
                .filter_map(|at| card(at))
                .collect(),
            locked: locked_files(&root),
        }
    }
}

fn text(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn field<'a>(release: &'a str, key: &str) -> Option<&'a str> {
    let value = release.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))?;
    Some(value.trim().trim_matches(['"', '\'']))
}

fn family(release: &str) -> Family {
    let ids = ["ID", "ID_LIKE"].into_iter().filter_map(|key| field(release, key));
    let known = |id| match id {
        "debian" => Some(Family::Debian),
        "ubuntu" => Some(Family::Ubuntu),
        "fedora" => Some(Family::Fedora),
        "arch" => Some(Family::Arch),
        "suse" | "opensuse" => Some(Family::Suse),
        _ => None,
    };
    ids.flat_map(str::split_whitespace).find_map(known).unwrap_or_default()
}

fn card(folder: &Path) -> Option<Card> {
    const DISPLAY_CONTROLLER: &str = "03";
    let hex = |name| text(&folder.join(name)).trim().trim_start_matches("0x").to_owned();
    if !hex("class").starts_with(DISPLAY_CONTROLLER) {
        return None;
    }
    let maker = hex("vendor");
    let vendor = match maker.as_str() {
        "10de" => Vendor::Nvidia,
        "1002" => Vendor::Amd,
        "8086" => Vendor::Intel,
        _ => return None,
    };
    let module = fs::read_link(folder.join("driver")).ok();
    let module = module.and_then(|link| Some(link.file_name()?.to_string_lossy().into_owned()));
    Some(Card { vendor, id: format!("{maker}:{}", hex("device")), module })
}

fn locked_files(root: &Path) -> Vec<Locked> {
    let groups = text(&root.join("etc/group"));
    let locked = |path: PathBuf| {
        let name = path.file_name()?.to_str()?;
        let is_gpu = name.strip_prefix("nvidia").is_some_and(|rest| rest.parse::<u32>().is_ok())
            || name.starts_with("renderD")
            || ["kfd", "nvidiactl", "nvidia-uvm"].contains(&name);
        let gid = is_gpu.then(|| group_if_locked(&path))??.to_string();
        let line = groups.lines().find(|line| line.split(':').nth(2) == Some(&gid));
        let group = line.and_then(|line| line.split(':').next()).unwrap_or(&gid).to_owned();
        Some(Locked { file: format!("/{}", path.strip_prefix(root).ok()?.display()), group })
    };
    let files = ["dev/dri", "dev"].into_iter().flat_map(|folder| entries(&root.join(folder)));
    files.filter_map(locked).collect()
}

/// The number of the file's group, if this user may not read and write it. Opening the file would
/// tell too, but that wakes a sleeping GPU.
#[cfg(target_os = "linux")]
fn group_if_locked(path: &Path) -> Option<u32> {
    use std::os::unix::{ffi::OsStrExt, fs::MetadataExt};
    let name = std::ffi::CString::new(path.as_os_str().as_bytes()).ok()?;
    // SAFETY: a valid C string, which is only read.
    let is_locked = unsafe { libc::access(name.as_ptr(), libc::R_OK | libc::W_OK) } != 0;
    is_locked.then_some(path.metadata().ok()?.gid())
}

#[cfg(not(target_os = "linux"))]
fn group_if_locked(_path: &Path) -> Option<u32> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_derived_distribution_takes_its_nearest_parent() {
        for (release, expected) in [
            ("VERSION_ID=\"12\"\nID=debian\n", Family::Debian),
            ("ID=linuxmint\nID_LIKE=\"ubuntu debian\"\n", Family::Ubuntu),
            ("ID_LIKE=debian\nID=ubuntu\n", Family::Ubuntu),
            ("ID=\"rocky\"\r\nID_LIKE=\"rhel centos fedora\"\r\n", Family::Fedora),
            ("ID=manjaro\nID_LIKE=arch\n", Family::Arch),
            ("ID='opensuse-tumbleweed'\nID_LIKE='opensuse suse'\n", Family::Suse),
            ("ID=nixos\n", Family::Other),
            ("", Family::Other),
        ] {
            assert_eq!(family(release), expected, "{release}");
        }
    }
}
