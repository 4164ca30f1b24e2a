//! Code that the tutorial's programs have in common. No program uses all of it.
#![allow(dead_code)]

pub mod points;
pub mod window;

/// Whether the program was asked to show its chapter's mistake.
pub fn broken() -> bool {
    std::env::args().any(|argument| argument == "--break")
}
