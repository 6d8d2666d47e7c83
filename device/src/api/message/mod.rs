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

mod communicator;
mod data;
mod layout;
mod pending;
mod scope;

pub use communicator::{Communicator, Status, Truncated};
pub use data::{Incoming, Outgoing};
pub use layout::{Indexed, Layout, Picked, PickedMut};
pub use pending::{Pending, PendingSet};
pub use scope::Scope;

module_role!(Internal);

/// The longest message, in bytes, that travels without waiting for its receive.
pub const EAGER_BYTES: usize = raw::PAYLOAD;

/// What eshmem's own MPI layer uses. It may change in any release.
#[doc(hidden)]
pub use crate::algorithm::message as raw;
