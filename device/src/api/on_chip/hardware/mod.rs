//! What [`chip`](crate::chip) offers that involves other PEs, or the runtime's use of the hardware.

pub mod channel;
pub mod descriptor;
pub mod mesh;
