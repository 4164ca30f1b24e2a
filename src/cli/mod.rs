//! The command line: one file a command.

mod args;
mod bench;
mod doctor;
#[cfg(windows)]
mod explorer;
mod interrupt;
mod log;
mod manual;
mod output;
mod progress;
mod render;
mod scenes;
mod simulate;
mod verify;
mod window;

use crate::engine::BadOverride;
use anyhow::Result;
use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// Real-time particles: OpenCL moves them in memory that it shares with OpenGL.
///
/// With no command, it opens a window on SCENE.
#[derive(Parser)]
#[command(name = "sparkfield", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    window: window::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Show what this machine has, what works, and why not
    Doctor(doctor::Args),
    /// List the built-in scenes, or print one as TOML
    Scenes(scenes::Args),
    /// Write pictures or video; needs no display
    Render(render::Args),
    /// Compute numbers only; needs no OpenGL
    Simulate(simulate::Args),
    /// Measure this machine; needs no display
    Bench(bench::Args),
    /// Check the physics and the sharing on this device
    Verify(verify::Args),
    /// Print a shell's completion script
    #[command(hide = true)]
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Manual { folder: std::path::PathBuf },
}

fn run(cli: Cli) -> Result<()> {
    crate::machine::stdout::reserve();
    interrupt::survive_size_limit();
    let _drivers = match cli.command {
        Some(Command::Scenes(_) | Command::Completions { .. } | Command::Manual { .. }) => None,
        ref command => {
            let afresh = matches!(command, Some(Command::Doctor(_)));
            // SAFETY: the program has started no other thread yet.
            Some(unsafe { crate::machine::loading::exclude_broken_drivers(afresh) })
        }
    };
    match cli.command {
        Some(Command::Doctor(args)) => doctor::run(&args),
        Some(Command::Completions { shell }) => manual::completions(shell),
        Some(Command::Manual { folder }) => manual::pages(&folder),
        None => window::run(&cli.window),
        Some(Command::Scenes(args)) => scenes::run(&args),
        Some(Command::Render(args)) => render::run(&args),
        Some(Command::Verify(args)) => verify::run(&args),
        Some(Command::Simulate(args)) => simulate::run(&args),
        Some(Command::Bench(args)) => bench::run(&args),
    }
}

/// Runs the `sparkfield` program on this process's arguments.
///
/// The status is 0 on success, 1 on failure and 2 on bad usage.
pub fn main() -> ExitCode {
    let (with_window, try_kernel) = (crate::app::with_hidden_window, crate::engine::try_kernel);
    if let Some(status) = crate::machine::probe::serve(with_window, try_kernel) {
        return status;
    }
    let result = match Cli::try_parse() {
        #[cfg(windows)]
        Ok(cli) if cli.command.is_none() && explorer::has_own_console() => {
            explorer::without_console(|| run(cli))
        }
        // Such as several files dropped on the program's icon.
        #[cfg(windows)]
        Err(error) if error.use_stderr() && explorer::has_own_console() => {
            explorer::show_error(&error.to_string());
            return output::usage(&error);
        }
        Ok(cli) => run(cli),
        Err(error) => return output::usage(&error),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    output::say(format_args!("error: {error:#}"));
    ExitCode::from(if error.is::<BadOverride>() { 2 } else { 1 })
}
