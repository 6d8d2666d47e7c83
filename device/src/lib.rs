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
//! | stream to and from the host | [`queues!`] |
//! | measure | [`timer`] |
//! | drive DMA, timers and interrupts yourself | `chip` |
//!
//! Whatever moves between PEs is [`Pod`]: it has no padding, pointers or invalid values. A race
//! can therefore give a wrong number, but never undefined behaviour.

#![no_std]
#![cfg_attr(
    not(feature = "cluster"),
    feature(alloc_error_handler, const_type_name, float_algebraic, linkage, optimize_attribute),
    feature(used_with_arg)
)]
// The files that both back ends share have parts that only the chip, or its C library, uses.
#![cfg_attr(feature = "cluster", allow(dead_code))]

// The macros name this crate from inside it too.
extern crate self as eshmem;
#[macro_use(module_role, role)]
extern crate eshmem_macros;
#[cfg(feature = "cluster")]
extern crate std;

// The layers, from the bottom up, are chip, transport, algorithm and api. Each uses only those
// below it: see `docs/architecture.md`. A cluster has its own three lower layers.
#[cfg_attr(feature = "cluster", path = "cluster/algorithm/mod.rs")]
mod algorithm;
mod api;
#[cfg(not(feature = "cluster"))]
pub mod chip;
#[cfg(feature = "cluster")]
#[path = "cluster/chip/mod.rs"]
mod chip;
#[cfg_attr(feature = "cluster", path = "cluster/transport/mod.rs")]
mod transport;

pub use algorithm::heap::{OutOfMemory, Placement};
pub use api::atomic::Atomic;
pub use api::buffer::{Destination, Element};
pub use api::context::Context;
pub use api::heap::{Local, Shared};
pub use api::lock::{Lock, LockGuard};
pub use api::on_chip::direct::Direct;
pub use api::on_chip::dram::Dram;
#[cfg(not(feature = "cluster"))]
pub use api::on_chip::queue::{ToHost, ToMesh};
pub use api::session::Session;
pub use api::shmem::{Shmem, ThreadLevel};
pub use api::signal::{Signal, SignalOp};
pub use api::strided::Strides;
pub use api::symmetric::{Sym, Symmetric};
pub use api::team::Team;
pub use api::wait::WaitSet;
pub use api::{message, timer};
pub use bytemuck::{Pod, Zeroable};
pub use chip::float::{AnyOrder, MulAdd, SquareRoot};
pub use eshmem_macros::{host_printf, main, test};
pub use transport::number::{Integer, Number, op};
pub use transport::pe::Pe;

/// What most programs use: `use eshmem::prelude::*;`.
pub mod prelude {
    pub use crate::{
        AnyOrder, Atomic, Dram, Lock, MulAdd, Pe, Shmem, Signal, SignalOp, Strides, Sym, Team,
        WaitSet, dbg, dram, eprint, eprintln, host_printf, op, print, println, queues, symmetric,
        timer,
    };
}

/// What the macros use on a cluster. It may change in any release.
#[cfg(feature = "cluster")]
#[doc(hidden)]
pub mod __private {
    pub use eshmem_contract::mailbox::Stream;

    pub use crate::__eprint_constant as eprint_constant;
    pub use crate::__print_to as print_to;
    pub use crate::api::on_chip::dram::{InDram, zeroed_in_dram};
    pub use crate::api::on_chip::entry::offer_test;
    pub use crate::api::shmem::SHMEM;
    pub use crate::api::start::ExitStatus;
    pub use crate::api::symmetric::{symmetric_from, symmetric_zeroed};
    pub use crate::chip::print::piece::Piece;
    pub use crate::chip::print::{printf, write_formatted};
}

/// What the macros and eshmem's own C and MPI layers use. It may change in any release.
#[cfg(not(feature = "cluster"))]
#[doc(hidden)]
pub mod __private {
    pub use eshmem_contract::mailbox::Stream;
    pub use eshmem_contract::piece::Piece as PieceText;
    pub use eshmem_macros::{
        eprint_constant, explain_by_number, module_role, panic_heading, print_to, role,
    };

    pub use crate::__fail as fail;
    pub use crate::algorithm::collective::small_barrier_all;
    pub use crate::algorithm::heap::{
        LongFreeList, allocate as allocate_symmetric_bytes, free_all as free_symmetric_heap,
        take_dram_share, take_private_bytes, top as symmetric_top,
    };
    pub use crate::api::on_chip::dram::{InDram, zeroed_in_dram};
    pub use crate::api::on_chip::hardware::channel::RawChannel;
    pub use crate::api::on_chip::queue::RawQueue;
    pub use crate::api::session::unscoped_session;
    pub use crate::api::shmem::SHMEM;
    pub use crate::api::start::ExitStatus;
    pub use crate::api::symmetric::{symmetric_from, symmetric_zeroed};
    pub use crate::chip::access::ordering_point;
    pub use crate::chip::address::{LocalAddress, RemoteAddress, address_of};
    #[cfg(not(symmetric_dram))]
    pub use crate::chip::copy::copy;
    pub use crate::chip::countdown::{set_count as set_timer_count, set_mode as set_timer_mode};
    pub use crate::chip::instruction::test_and_set;
    pub use crate::chip::interrupt::allow_interrupts;
    pub use crate::chip::interruptible_copy::interruptible_copy;
    pub use crate::chip::mailbox::{LAUNCH, request_with, tell_no_room, tell_returns_null};
    pub use crate::chip::panic::stop_at;
    pub use crate::chip::per_core::PerCore;
    pub use crate::chip::print::piece::Piece;
    pub use crate::chip::print::value::{FormatOnDevice, FormatOnHost, Printed};
    pub use crate::chip::print::{printf, write_formatted};
    pub use crate::chip::wall_clock::{is_wall_clock_running, sleep_nanoseconds};
    pub use crate::transport::mesh::dram::confirm_dram;
    pub use crate::transport::mesh::route::base_of;
    pub use crate::transport::{Backend, Transport};
    #[cfg(symmetric_dram)]
    pub use crate::{
        algorithm::heap::share as dram_heap,
        transport::mesh::dram::expect_plain_stores,
        transport::share::{map::is_symmetric as is_symmetric_in_dram, transfer::copy_own as copy},
    };
}
