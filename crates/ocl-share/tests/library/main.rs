//! The library, through its public interface, on the drivers of this machine.

mod compute;
