//! `sparkfield completions` and `sparkfield manual`, which packagers use.

use super::Cli;
use super::output::print;
use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;
use std::path::Path;

pub fn completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "sparkfield", &mut script);
    print(String::from_utf8(script)?.trim_end())
}

/// Writes a page for the program and one for each command.
pub fn pages(folder: &Path) -> Result<()> {
    clap_mangen::generate_to(Cli::command(), folder)
        .with_context(|| format!("cannot write manual pages in {}", folder.display()))
}
