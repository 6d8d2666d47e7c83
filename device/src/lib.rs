//! OpenSHMEM for the Adapteva Epiphany mesh.
//!
//! Every core runs the same program as one *processing element* ([`Pe`]). Data declared with
//! [`symmetric!`] lies at the same address on each, so any PE can read and write any other's copy.
//!
//! ```
//! #![no_std]
//! #![no_main]
//!
//! use eshmem::prelude::*;
//!
//! symmetric! {
//!     static INBOX: Sym<usize>;
//! }
//!
//! #[eshmem::main]
//! fn main(shmem: Shmem) {
//!     let me = shmem.my_pe();
//!     INBOX.put(me.number(), me.next());
//!     shmem.barrier_all();
//!     println!("PE {me} heard from PE {}", INBOX.load());
//! }
//! ```
//!
//! | To | See |
//! |---|---|
//! | move data | [`Sym`], [`Shmem::put`], [`Shmem::get`], [`Shmem::session`] |
//! | order it | [`Shmem::quiet`], [`Shmem::barrier_all`], [`Signal`], [`Lock`] |
//! | update it atomically | [`Atomic`] |
//! | work as a group | [`Team`] |
//! | send and receive tagged messages | [`message`] |
//! | allocate | [`Shmem::alloc`], Rust's `alloc` crate, [`Dram`] |
//! | measure | [`timer`] |
//!
//! Whatever moves between PEs is [`Pod`]: it has no padding, pointers or invalid values. A race
//! can therefore give a wrong number, but never undefined behaviour.

#![no_std]
#![feature(linkage)]

// The macros name this crate from inside it too.
extern crate self as eshmem;
#[macro_use(module_role, role)]
extern crate eshmem_macros;

mod access;
mod arguments;
mod atomic;
mod atomic_guard;
mod buffer;
mod chip;
mod collective;
mod context;
mod delivery;
mod dram;
mod fixed;
mod heap;
mod lock;
pub mod message;
mod number;
mod panic;
mod pe;
mod per_core;
mod print;
mod session;
mod shmem;
mod signal;
mod start;
mod strided;
mod symmetric;
mod team;
pub mod timer;
mod transfer;
mod wait;
mod wall_clock;

pub use atomic::Atomic;
pub use buffer::{Destination, Element};
pub use bytemuck::{Pod, Zeroable};
pub use chip::{MulAdd, SquareRoot};
pub use context::Context;
pub use dram::Dram;
pub use eshmem_macros::{host_printf, main, test};
pub use heap::{Local, OutOfMemory, Placement, Shared};
pub use lock::{Lock, LockGuard};
pub use number::{Integer, Number, op};
pub use pe::Pe;
pub use session::Session;
pub use shmem::{Shmem, ThreadLevel};
pub use signal::{Signal, SignalOp};
pub use strided::Strides;
pub use symmetric::{Direct, Sym, Symmetric};
pub use team::Team;
pub use wait::WaitSet;

/// What most programs use: `use eshmem::prelude::*;`.
pub mod prelude {
    pub use crate::{
        Atomic, Dram, Lock, MulAdd, Pe, Shmem, Signal, SignalOp, Strides, Sym, Team, WaitSet, dram,
        eprint, eprintln, host_printf, op, print, println, symmetric, timer,
    };
}

/// What the macros and eshmem's own C and MPI layers use. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use eshmem_contract::mailbox::Stream;
    pub use eshmem_macros::{explain_by_number, module_role, print_to, role};

    pub use crate::__fail as fail;
    pub use crate::access::ordering_point;
    pub use crate::chip::copy::copy;
    pub use crate::collective::barrier::small_barrier_all;
    pub use crate::dram::{InDram, confirm_dram, take_dram_share, zeroed_in_dram};
    pub use crate::heap::{
        LongFreeList, allocate_symmetric_bytes, symmetric_top, take_private_bytes,
    };
    pub use crate::panic::stop_at;
    pub use crate::per_core::PerCore;
    pub use crate::print::value::{FormatOnDevice, FormatOnHost, Printed};
    pub use crate::print::{Piece, printf, write_formatted};
    pub use crate::session::{start_get, start_put, unscoped_session};
    pub use crate::shmem::SHMEM;
    pub use crate::start::{ExitStatus, LAUNCH};
    pub use crate::symmetric::{symmetric_from, symmetric_zeroed};
    pub use crate::transfer::{get_bytes, put_bytes};
    pub use crate::wall_clock::sleep_nanoseconds;
}
