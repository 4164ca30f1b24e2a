//! Which device computes, and by which routes its results reach OpenGL.

use super::{Link, Options};
use anyhow::{Context, Result, bail, ensure};
use ocl_share::{Device, Gl, Route, Share};

/// Connects to the device that the options name, or else to the best that works.
pub fn connect(gl: Option<&Gl>, options: &Options) -> Result<Link> {
    let open = |device: &Device| match gl {
        Some(gl) => {
            let routes = options.route.map_or(Route::ALL.to_vec(), |route| vec![route]);
            Ok(Link::sharing(gl, Share::new(gl, device, &routes)?))
        }
        None => Link::compute(device),
    };
    let cpu = || {
        let is_possible = options.route.is_none_or(|route| route == Route::HostCopy);
        ensure!(is_possible, "the built-in engine has only the host-copy route; try --route auto");
        Ok(Link::cpu(gl))
    };
    match options.device.as_deref() {
        Some(name) if name.eq_ignore_ascii_case("cpu") => cpu(),
        Some(name) => {
            let is_named = |device: &Device| match name.parse::<usize>() {
                Ok(index) => device.index == index,
                Err(_) => device.name.to_lowercase().contains(&name.to_lowercase()),
            };
            let device = ocl_share::devices()?.into_iter().find(is_named);
            open(&device.with_context(|| {
                format!("there is no device `{name}`; `sparkfield doctor` lists them")
            })?)
        }
        None => {
            let mut notes = Vec::new();
            let mut devices =
                ocl_share::devices().map_err(|it| notes.push(it.to_string())).unwrap_or_default();
            devices.sort_by_key(|device| (!device.is_gpu, !gl.is_some_and(|gl| gl.drives(device))));
            for device in &devices {
                match open(device) {
                    Ok(link) => return Ok(link),
                    Err(error) => notes.push(format!("{}: {error:#}", device.name)),
                }
            }
            let Ok(mut link) = cpu() else { bail!("{}", notes.join("; ")) };
            link.notes = notes;
            Ok(link)
        }
    }
}
