//! What the tutorial's programs share. Each uses only a part.
#![allow(dead_code)]

pub mod points;
pub mod window;

/// Whether the program was asked to show its chapter's mistake.
pub fn broken() -> bool {
    std::env::args().any(|argument| argument == "--break")
}
