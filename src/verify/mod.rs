//! Proof, on the user's own device, that the physics is right and that sharing works.
//!
//! `docs/physics.md` describes each case. To add one, write a [`Suite`] and list it in [`SUITES`].

mod check;
mod flock;
mod flow;
pub mod fluid;
mod fountain;
mod grains;
mod gravity;
mod grid;
mod lab;
mod reruns;
mod sharing;

pub use check::{Check, LeftOut};
pub use gravity::force_error;
pub use lab::Lab;

use anyhow::Result;
use ocl_share::Route;
use serde::Serialize;
use std::fmt::Display;

/// Runs some scenes, and measures them. Its checks' names get the suite's in front.
type Suite = fn(&Lab) -> Result<Vec<Check>>;

const SUITES: &[(&str, Suite)] = &[
    ("fountain", fountain::checks),
    ("lorenz", flow::lorenz),
    ("curl", flow::curl),
    ("forces", gravity::forces),
    ("figure-eight", gravity::figure_eight),
    ("kepler", gravity::kepler),
    ("plummer", gravity::plummer),
    ("grid", grid::checks),
    ("dam-break", fluid::dam_break),
    ("tank", fluid::tank),
    ("collision", grains::collision),
    ("friction", grains::friction),
    ("pile", grains::pile),
    ("flock", flock::checks),
    ("reruns", reruns::checks),
];

/// What can be checked, in order.
pub fn names() -> Vec<&'static str> {
    SUITES.iter().map(|&(name, _)| name).chain(["sharing"]).collect()
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub device: String,
    pub checks: Vec<Check>,
    pub left_out: Vec<LeftOut>,
}

impl Report {
    /// Runs the checks of one of the [`names`]. An error becomes a failed check.
    /// `route` is the only one to test, if the user named one.
    pub fn add(&mut self, lab: &Lab, name: &str, route: Option<Route>) {
        let Some((_, suite)) = SUITES.iter().find(|&&(known, _)| known == name) else {
            return sharing::add(lab, route, self);
        };
        match suite(lab) {
            Ok(checks) => self.checks.extend(
                checks
                    .into_iter()
                    .map(|check| Check { name: format!("{name}: {}", check.name), ..check }),
            ),
            Err(error) => self.checks.push(Check::broken(name, &error)),
        }
    }

    pub fn leave_out(&mut self, name: impl Into<String>, reason: impl Display) {
        self.left_out.push(LeftOut { name: name.into(), reason: format!("{reason:#}") });
    }

    pub fn failures(&self) -> usize {
        self.checks.iter().filter(|check| !check.passed).count()
    }
}
