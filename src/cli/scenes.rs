//! `sparkfield scenes`.

use super::output::{print, print_json};
use crate::catalog::{builtin, parse};
use anyhow::Result;
use serde_json::json;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The scene to print, as a starting point for your own
    name: Option<String>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    if let Some(name) = &args.name {
        let text = builtin::text(name)?;
        return if args.json {
            print_json(&json!({ "name": name, "toml": text }))
        } else {
            print(text.trim_end())
        };
    }
    let mut listed = Vec::new();
    for &(name, text) in builtin::ALL {
        let scene = parse(text, &[])?;
        if args.json {
            listed.push(json!({ "name": name, "model": scene.layers[0].model.kind(), "about": scene.about }));
        } else {
            print(format_args!("{name:<12} {}", scene.about))?;
        }
    }
    if args.json { print_json(&json!({ "scenes": listed })) } else { Ok(()) }
}
