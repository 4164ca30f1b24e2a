//! The devices, routes and renderers on offer, between the engine's terms and the overlay's.

use super::launch::Named;
use super::settings::Picks;
use crate::engine::Engine;
use crate::machine;
use crate::machine::{Options, Renderer};
use crate::scene::schema::Choice;
use crate::ui::state::{Device, MachineState, Picker};
use ocl_share::{Gl, Route};

const CPU: &str = "cpu";

/// Every OpenCL device in the order of their indices, and then the built-in engine.
pub struct Devices {
    devices: Vec<Device>,
}

impl Devices {
    pub fn new(gl: &Gl) -> Self {
        // The engine's notes say why there are none.
        let found = ocl_share::devices().unwrap_or_default();
        let listed = found.iter().map(|device| Device {
            name: device.name.clone(),
            platform: device.platform.clone(),
            drives_display: machine::drives(gl, device),
        });
        let (name, platform) = ("Built-in CPU engine".into(), "Needs no OpenCL".into());
        Self { devices: listed.chain([Device { name, platform, drives_display: false }]).collect() }
    }

    fn opencl(&self) -> &[Device] {
        &self.devices[..self.devices.len() - 1]
    }

    pub fn describe(&self, engine: &Engine) -> MachineState {
        let (report, options) = (engine.report(), &engine.run().options);
        let routes = ["auto".into()].into_iter().chain(Route::ALL.map(|route| route.to_string()));
        let route = Route::ALL.iter().position(|&route| Some(route) == options.route);
        MachineState {
            devices: self.devices.clone(),
            device: report.device_index.unwrap_or(self.opencl().len()),
            automatic: options.device.is_none(),
            routes: Picker {
                names: routes.collect(),
                asked: route.map_or(0, |index| index + 1),
                in_use: report.route,
            },
            renderers: Picker {
                names: Renderer::NAMES.iter().map(|&name| name.into()).collect(),
                asked: options.renderer as usize,
                in_use: report.renderer.into(),
            },
            objects: report.objects.into_iter().map(|it| (it.name, it.route)).collect(),
            skipped_routes: report
                .skipped_routes
                .into_iter()
                .map(|it| (it.route, it.reason))
                .collect(),
            gl_renderer: report.gl_renderer,
            notes: report.notes,
        }
    }

    /// Chooses the device at a place in the list, or leaves the choice to the engine.
    pub fn pick_device(&self, place: Option<usize>, options: &mut Options, picks: &mut Picks) {
        let opencl = place.and_then(|index| Some((index, self.opencl().get(index)?)));
        let cpu = place.map(|_| CPU.to_owned());
        options.device = opencl.map(|(index, _)| index.to_string()).or(cpu.clone());
        picks.device = opencl.map(|(_, device)| device.name.clone()).or(cpu);
        picks.device_index = opencl.map(|(index, _)| index);
    }

    /// Fills in what the command line left open from what was picked last time. Also gives a
    /// note if the device that was picked is gone.
    pub fn recall(
        &self,
        given: &Options,
        named: Named,
        picks: &Picks,
    ) -> (Options, Option<String>) {
        let (mut options, mut note) = (given.clone(), None);
        if let (false, Some(name)) = (named.device, &picks.device) {
            let has_name =
                |index: &usize| self.opencl().get(*index).is_some_and(|it| it.name == *name);
            let index = picks.device_index.into_iter().chain(0..self.opencl().len()).find(has_name);
            options.device = index.map(|index| index.to_string());
            if name == CPU {
                options.device = Some(CPU.into());
            } else if index.is_none() {
                note = Some(format!("{name}, the device picked last time, is not here now"));
            }
        }
        if !named.route {
            options.route = picks.route.as_ref().and_then(|route| route.parse().ok());
        }
        if !named.renderer {
            options.renderer =
                picks.renderer.as_deref().and_then(Renderer::named).unwrap_or_default();
        }
        (options, note)
    }
}

pub fn pick_route(place: usize, options: &mut Options, picks: &mut Picks) {
    options.route = place.checked_sub(1).map(|index| Route::ALL[index]);
    picks.route = options.route.map(|route| route.to_string());
}

pub fn pick_renderer(place: usize, options: &mut Options, picks: &mut Picks) {
    options.renderer = Renderer::ALL[place];
    picks.renderer = (options.renderer != Renderer::Auto).then(|| options.renderer.name().into());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn devices(names: &[&str]) -> Devices {
        let device = |name: &&str| Device { name: (*name).into(), ..Device::default() };
        Devices { devices: names.iter().chain(&["built-in"]).map(device).collect() }
    }

    #[test]
    fn a_picked_device_is_found_again_wherever_it_is_listed() {
        let (open, mut picks) = (Options::default(), Picks::default());
        devices(&["A", "B", "B"]).pick_device(Some(2), &mut open.clone(), &mut picks);
        let recalled = |names: &[&str]| devices(names).recall(&open, Named::default(), &picks);
        assert_eq!(recalled(&["A", "B", "B"]).0.device.as_deref(), Some("2"));
        assert_eq!(recalled(&["B", "A", "A"]).0.device.as_deref(), Some("0"));
        let (options, note) = recalled(&["A"]);
        assert_eq!(options.device, None);
        assert_eq!(note.as_deref(), Some("B, the device picked last time, is not here now"));
    }

    #[test]
    fn the_command_line_comes_before_what_is_remembered() {
        let (list, mut picks, mut scratch) =
            (devices(&["A"]), Picks::default(), Options::default());
        list.pick_device(Some(1), &mut scratch, &mut picks);
        pick_route(3, &mut scratch, &mut picks);
        let recalled = |named| list.recall(&Options::default(), named, &picks).0;
        assert_eq!(recalled(Named::default()).device.as_deref(), Some("cpu"));
        let options = recalled(Named { device: true, ..Named::default() });
        assert_eq!((options.device, options.route), (None, Some(Route::HostCopy)));
    }
}
