//! The message engine, under the Rust API and under MPI.
//!
//! From the bottom up: `link` moves packets, `engine` matches them and speaks the protocol,
//! `collective` runs schedules over that, and `progress` drives both. Beside them, `lockstep`
//! has the collectives that need no messages, and `remote` the accesses that need no partner.

mod allocator;
mod blocking;
mod buffer;
mod collective;
mod communicator;
mod engine;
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

pub use allocator::{Allocator, settle, use_c_memory};
pub use blocking::{goes_at_once, receive, send};
pub use buffer::{Buffer, Part, Shape};
pub use collective::Collective;
pub use communicator::RawCommunicator;
pub use engine::cancel;
pub use link::PAYLOAD;
pub use progress::{await_progress, probe, progress, progress_if_any, wait};
pub use record::{Record, Records};
pub use remote::Remote;
pub use request::{Envelope, Mode, Receipt, Request};
pub use schedule::{Reduction, Round, Schedule};

module_role!(Internal);
