//! Remembers whether drivers survive loading and sharing, so that only the first start waits for a probe.
//!
//! An ordinary refusal is not remembered: finding it again is quick and safe.

use super::probe::{self, Ending, Surface, Task};
use crate::jobs::offload;
use ocl_share::{Device, Gl, Route};
use serde::{Deserialize, Serialize};
use std::sync::{Mutex, PoisonError};

const FILE: &str = "probes.json";
const FORMAT: u32 = 1;
/// Verdicts on old drivers drop out past this many.
const MOST: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Verdict {
    /// Everything that the outcome may depend on.
    setup: String,
    /// What the driver did, if it did not survive.
    death: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct File {
    format: u32,
    verdicts: Vec<Verdict>,
}

/// This run's verdicts, including those that are not worth a place in the file.
static KNOWN: Mutex<Vec<Verdict>> = Mutex::new(Vec::new());

/// Whether trying the route would call into a driver's sharing code. If not, it needs no probe.
pub fn is_offered(device: &Device, route: Route) -> bool {
    let extensions: &[&str] = match route {
        Route::GlSharing => &["cl_khr_gl_sharing", "cl_APPLE_gl_sharing"],
        Route::ExternalMemory => &["cl_khr_external_memory_opaque_fd"],
        Route::HostCopy => &[],
    };
    extensions.iter().any(|extension| device.has_extension(extension))
}

/// Why this process must not try the route, if there is a reason. It may have to run a probe.
pub async fn danger(gl: &Gl, device: &Device, route: Route) -> Option<String> {
    if !is_offered(device, route) {
        return None;
    }
    let (setup, device) = (setup(gl, device, route), device.clone());
    let task = Task::share(Surface::of(gl), route, false);
    let death = offload(move || death(setup, false, || probe::run(&device, task).1)).await;
    death.map(|death| {
        format!("{}; update it, or run `sparkfield doctor` to test again", blame(&death))
    })
}

pub fn blame(death: &str) -> String {
    format!("the driver {death} when it was asked to share")
}

/// Replaces any earlier verdict.
pub fn remember(gl: &Gl, device: &Device, route: Route, ending: &Ending) {
    record(setup(gl, device, route), ending);
}

/// What the driver did in this setup, if it did not survive. Runs `probe` unless that is known.
pub fn death(setup: String, afresh: bool, probe: impl FnOnce() -> Ending) -> Option<String> {
    match recall(&setup).filter(|_| !afresh) {
        Some(verdict) => verdict.death,
        None => record(setup, &probe()),
    }
}

fn recall(setup: &str) -> Option<Verdict> {
    let is_it = |verdict: &Verdict| verdict.setup == setup;
    let known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().rfind(is_it);
    known.or_else(|| load().into_iter().find(is_it))
}

/// Gives the driver's death, if it had one.
fn record(setup: String, ending: &Ending) -> Option<String> {
    let death = if let Ending::Died(death) = ending { Some(death.clone()) } else { None };
    let verdict = Verdict { setup, death: death.clone() };
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner).push(verdict.clone());
    if !matches!(ending, Ending::Unknown) {
        let file = File { format: FORMAT, verdicts: with(load(), verdict) };
        // Without the file, the next start only probes again.
        _ = serde_json::to_vec_pretty(&file).map(|bytes| super::cache::keep(FILE, &bytes));
    }
    death
}

fn setup(gl: &Gl, device: &Device, route: Route) -> String {
    // winit goes by this variable, and a driver may treat the two window systems differently.
    let on_wayland = std::env::var_os("WAYLAND_DISPLAY").is_some_and(|name| !name.is_empty());
    let window = if on_wayland { "Wayland window" } else { "window" };
    let (info, place) = (gl.info(), if gl.has_window() { window } else { "headless" });
    let Device { index, name, platform, version, driver, .. } = device;
    format!(
        "sparkfield {} | {route} | {index} {name}, {platform}, {version}, {driver} | {} {place}, {}, {}",
        env!("CARGO_PKG_VERSION"),
        info.api,
        info.renderer,
        info.version
    )
}

fn with(mut verdicts: Vec<Verdict>, new: Verdict) -> Vec<Verdict> {
    verdicts.retain(|old| old.setup != new.setup);
    verdicts.insert(0, new);
    verdicts.truncate(MOST);
    verdicts
}

fn load() -> Vec<Verdict> {
    let bytes = super::cache::folder().and_then(|folder| std::fs::read(folder.join(FILE)).ok());
    parse(&bytes.unwrap_or_default())
}

/// A damaged file, or one of another format, holds nothing.
fn parse(bytes: &[u8]) -> Vec<Verdict> {
    let file = serde_json::from_slice::<File>(bytes).ok().filter(|file| file.format == FORMAT);
    file.map(|file| file.verdicts).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(setup: impl ToString, death: Option<&str>) -> Verdict {
        Verdict { setup: setup.to_string(), death: death.map(Into::into) }
    }

    #[test]
    fn only_a_whole_file_of_this_format_is_believed() {
        let text = r#"{"format": 1, "verdicts": [{"setup": "a", "death": "hung"}]}"#;
        assert_eq!(parse(text.as_bytes()), [verdict("a", Some("hung"))]);
        assert_eq!(parse(text.replace('1', "2").as_bytes()), []);
        assert!((0..text.len()).all(|cut| parse(&text.as_bytes()[..cut]).is_empty()));
    }

    #[test]
    fn a_new_verdict_replaces_the_old_and_the_oldest_drop_out() {
        let many = (0..100).fold(Vec::new(), |all, number| with(all, verdict(number, None)));
        let all = with(many, verdict(50, Some("hung")));
        assert_eq!((all.len(), &all[0]), (MOST, &verdict(50, Some("hung"))));
        assert_eq!(all.iter().filter(|it| ["50", "35"].contains(&&*it.setup)).count(), 1);
    }
}
