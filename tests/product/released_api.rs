//! Code written against `ocl-share` at 46ac195, which must still compile.
//!
//! None of it is called, so the compiler checks its types and generates nothing. The examples are
//! that commit's, except that `ch6_timing/overlay.rs` says `super::common` for `crate::common`.

#![allow(dead_code, clippy::duplicate_mod)]

#[path = "fixtures/46ac195/api.rs"]
mod api;
#[path = "fixtures/46ac195/examples/ch1_kernel.rs"]
mod ch1_kernel;
#[path = "fixtures/46ac195/examples/ch2_window.rs"]
mod ch2_window;
#[path = "fixtures/46ac195/examples/ch3_host_copy.rs"]
mod ch3_host_copy;
#[path = "fixtures/46ac195/examples/ch4_by_hand.rs"]
mod ch4_by_hand;
#[path = "fixtures/46ac195/examples/ch5_share.rs"]
mod ch5_share;
#[path = "fixtures/46ac195/examples/ch6_timing/main.rs"]
mod ch6_timing;
#[path = "fixtures/46ac195/examples/ch7_textures.rs"]
mod ch7_textures;
#[path = "fixtures/46ac195/examples/ch8_splat.rs"]
mod ch8_splat;
