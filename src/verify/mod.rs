//! Proof, on the user's own device, that the physics is right and that sharing works.
//!
//! `docs/physics.md` describes each case. A model lists its own in its `CHECKS`.

mod blocks;
mod check;
mod context;
mod grid;
pub mod reruns;
mod sharing;

pub use check::{Check, LeftOut};
pub use context::{NeedsOpenCl, Run, VerifyContext};
pub use sharing::free_flight;

use crate::models;
use anyhow::Result;
use ocl_share::Route;
use serde::Serialize;
use std::fmt::Display;

/// A name, and a function that runs some scenes and measures them.
/// The checks' names get the suite's in front.
pub type Suite = (&'static str, fn(&VerifyContext) -> Result<Vec<Check>>);

/// Those that belong to no model.
const SUITES: &[Suite] =
    &[("blocks", blocks::checks), ("grid", grid::checks), ("reruns", reruns::checks)];

fn suites() -> impl Iterator<Item = Suite> {
    models::CHECKS.iter().copied().flatten().chain(SUITES).copied()
}

/// What can be checked, in order.
pub fn names() -> Vec<&'static str> {
    suites().map(|(name, _)| name).chain(["sharing"]).collect()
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
    pub fn add(&mut self, context: &VerifyContext, name: &str, route: Option<Route>) {
        let Some((_, suite)) = suites().find(|&(known, _)| known == name) else {
            return sharing::add(context, route, self);
        };
        if name == "blocks" && context.0.gpu.is_none() {
            return self
                .leave_out(name, "the built-in engine does not use these OpenCL building blocks");
        }
        match suite(context) {
            Ok(checks) => self.checks.extend(
                checks
                    .into_iter()
                    .map(|check| Check { name: format!("{name}: {}", check.name), ..check }),
            ),
            Err(error) if error.is::<NeedsOpenCl>() => self.leave_out(name, error),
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
