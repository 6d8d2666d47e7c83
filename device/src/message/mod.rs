//! Tagged two-sided messages, as in MPI. A program that uses none pays nothing for them.
//!
//! ```
//! # #![no_std]
//! # #![no_main]
//! # use eshmem::prelude::*;
//! # #[eshmem::main]
//! # fn main(shmem: Shmem) {
//! let world = shmem.communicator();
//! if world.rank() == 0 {
//!     for _ in 1..world.size() {
//!         let mut square = [0];
//!         let Ok(status) = world.receive(&mut square, None, 7) else { continue };
//!         println!("{} squared is {}", status.source, square[0]);
//!     }
//! } else {
//!     world.send(&[world.rank() * world.rank()], 0, 7);
//! }
//! # }
//! ```
//!
//! | To | See |
//! |---|---|
//! | send, receive and probe | [`Communicator`] |
//! | do so without waiting | [`Communicator::scope`], [`Pending`], [`PendingSet`] |
//! | move a column, a block or a transpose | [`Layout`] |

mod blocking;
mod collective;
mod communicator;
mod data;
mod engine;
mod held;
mod layout;
mod link;
mod memory;
mod packet;
mod pending;
mod queue;
mod request;
mod schedule;
mod scope;
mod shape;

pub use communicator::{Communicator, Status, Truncated};
pub use data::{Incoming, Outgoing};
pub use layout::{Indexed, Layout, Picked, PickedMut};
pub use pending::{Pending, PendingSet};
pub use scope::Scope;

module_role!(Internal);

/// The longest message, in bytes, that travels without waiting for its receive.
pub const EAGER_BYTES: usize = link::PAYLOAD;

/// What eshmem's own MPI layer uses. It may change in any release.
#[doc(hidden)]
pub mod raw {
    pub use super::blocking::{goes_at_once, receive, send};
    pub use super::collective::Collective;
    pub use super::engine::{await_progress, cancel, probe, progress, wait};
    pub use super::memory::{Allocator, Buffer, settle, use_c_memory};
    pub use super::request::{Envelope, Mode, Request};
    pub use super::schedule::{Reduction, Round, Schedule};
    pub use super::shape::{Part, Shape};
}
