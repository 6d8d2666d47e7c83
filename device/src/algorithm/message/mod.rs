//! The message engine, under the Rust API and under MPI.
//!
//! From the bottom up: `link` moves packets, `engine` matches them and speaks the protocol,
//! `collective` runs schedules over that, and `progress` drives both. Beside them, `barrier` and
//! `lockstep` have collectives that need no messages, and `remote` accesses that need no partner.

mod allocator;
mod barrier;
mod blocking;
mod buffer;
mod collective;
mod communicator;
mod engine;
mod gate;
mod held;
mod link;
pub mod lockstep;
mod packet;
mod progress;
mod queue;
mod record;
mod remote;
mod request;
mod schedule;
mod shape;
mod staging;
mod withdraw;

pub use allocator::{Allocator, settle, use_c_memory};
pub use barrier::{barrier, last_barrier};
pub use blocking::{goes_at_once, receive, send, send_in};
pub use buffer::{Buffer, Part, Shape};
pub use collective::Collective;
pub use communicator::RawCommunicator;
pub use engine::{cancel, cancel_if_alone, readdress};
pub use link::{PAYLOAD, any_parked};
pub use progress::{await_progress, probe, progress, progress_if_any, wait};
pub use record::{Record, Records};
pub use remote::Remote;
pub use request::{Envelope, Mode, Receipt, Request};
pub use schedule::{Reduction, Round, Schedule};
pub use withdraw::withdraw;

module_role!(Internal);
