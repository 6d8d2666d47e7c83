//! The calls of the site's MPI library that eshmem's cluster back end makes. `calls.c` has their
//! bodies. An error in any of them ends the job with a message.
//!
//! # Safety
//! Only the thread that called [`start`] may call the others. Ranks exist, windows are open, and
//! each pointer is valid for the bytes that MPI's call of that name uses, until it is complete.

#![no_std]

use core::ffi::c_int;

/// A communicator.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Comm(c_int);

/// An operation under way.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle(c_int);

/// Memory that other PEs can reach.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum Window {
    /// All the program's writable statics.
    Statics,
    /// The symmetric heap.
    Heap,
}

/// The element of a reduction.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum Type {
    U32,
    U64,
    I32,
    I64,
    F32,
    F64,
}

/// An operator. Only atomics have the last two.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum Op {
    Sum,
    Product,
    Min,
    Max,
    And,
    Or,
    Xor,
    Replace,
    Keep,
}

// SAFETY: `calls.c` defines each with this signature.
unsafe extern "C" {
    /// Starts the library, and gives this PE's number and the count. It is the first call.
    #[link_name = "eshmem_start"]
    pub fn start(pe: &mut c_int, pes: &mut c_int);
    /// Closes the windows and the library, on every PE. It is the last call.
    #[link_name = "eshmem_finish"]
    pub fn finish();
    /// Ends the job.
    #[link_name = "eshmem_abort"]
    pub fn abort(status: c_int) -> !;
    /// Lets the library serve what other PEs have asked of this one.
    #[link_name = "eshmem_progress"]
    pub fn progress();
    /// A `memmove` that the compiler cannot see into. Any thread may call it at any time.
    #[link_name = "eshmem_copy"]
    pub fn copy(to: *mut u8, from: *const u8, bytes: usize);
    /// Opens [`Window::Statics`] on every PE, and gives its start and its length.
    #[link_name = "eshmem_open_statics"]
    pub fn open_statics(bytes: &mut usize) -> *mut u8;
    /// Allocates and opens [`Window::Heap`] on every PE, and gives its start.
    #[link_name = "eshmem_open_heap"]
    pub fn open_heap(bytes: usize) -> *mut u8;
    /// Starts a put, which a flush completes.
    #[link_name = "eshmem_put"]
    pub fn put(window: Window, pe: c_int, to: usize, from: *const u8, bytes: c_int);
    /// Starts a get, which a flush completes.
    #[link_name = "eshmem_get"]
    pub fn get(window: Window, pe: c_int, from: usize, to: *mut u8, bytes: c_int);
    /// Completes the transfers with one PE.
    #[link_name = "eshmem_flush"]
    pub fn flush(window: Window, pe: c_int);
    /// Completes the transfers with all PEs.
    #[link_name = "eshmem_flush_all"]
    pub fn flush_all(window: Window);
    /// A complete atomic operation on an unsigned integer of 1, 2, 4 or 8 bytes.
    #[link_name = "eshmem_fetch_and_op"]
    pub fn fetch_and_op(
        window: Window,
        pe: c_int,
        at: usize,
        bytes: c_int,
        op: Op,
        operand: *const u8,
        old: *mut u8,
    );
    /// A complete compare-and-swap of such an integer.
    #[link_name = "eshmem_compare_swap"]
    pub fn compare_swap(
        window: Window,
        pe: c_int,
        at: usize,
        bytes: c_int,
        expected: *const u8,
        new: *const u8,
        old: *mut u8,
    );
    /// Makes a communicator of all PEs, all of which call it.
    #[link_name = "eshmem_new_world"]
    pub fn new_world() -> Comm;
    /// Makes a communicator of evenly spaced PEs, which alone call it.
    #[link_name = "eshmem_new_team"]
    pub fn new_team(first: c_int, last: c_int, stride: c_int) -> Comm;
    /// `MPI_Barrier`.
    #[link_name = "eshmem_barrier"]
    pub fn barrier(comm: Comm);
    /// `MPI_Bcast`.
    #[link_name = "eshmem_broadcast"]
    pub fn broadcast(comm: Comm, data: *mut u8, bytes: c_int, root: c_int);
    /// `MPI_Allreduce`, in place if the addresses are equal.
    #[link_name = "eshmem_reduce"]
    pub fn reduce(comm: Comm, to: *mut u8, from: *const u8, count: c_int, of: Type, op: Op);
    /// `MPI_Allgather`.
    #[link_name = "eshmem_gather"]
    pub fn gather(comm: Comm, to: *mut u8, from: *const u8, bytes: c_int);
    /// `MPI_Allgatherv`.
    #[link_name = "eshmem_gather_uneven"]
    pub fn gather_uneven(
        comm: Comm,
        to: *mut u8,
        lengths: *const c_int,
        offsets: *const c_int,
        from: *const u8,
        bytes: c_int,
    );
    /// `MPI_Alltoall`.
    #[link_name = "eshmem_alltoall"]
    pub fn alltoall(comm: Comm, to: *mut u8, from: *const u8, bytes: c_int);
    /// `MPI_Sendrecv`. A negative rank is nobody.
    #[link_name = "eshmem_exchange"]
    pub fn exchange(
        comm: Comm,
        to: c_int,
        sent: *const u8,
        from: c_int,
        received: *mut u8,
        bytes: c_int,
    );
    /// Starts replacing `value` by the least of all members' values.
    #[link_name = "eshmem_start_least"]
    pub fn start_least(comm: Comm, value: *mut i64) -> Handle;
    /// `MPI_Isend`, or `MPI_Issend`.
    #[link_name = "eshmem_start_send"]
    pub fn start_send(
        comm: Comm,
        to: c_int,
        tag: c_int,
        data: *const u8,
        bytes: c_int,
        is_synchronous: c_int,
    ) -> Handle;
    /// `MPI_Irecv`.
    #[link_name = "eshmem_start_receive"]
    pub fn start_receive(
        comm: Comm,
        from: c_int,
        tag: c_int,
        data: *mut u8,
        bytes: c_int,
    ) -> Handle;
    /// Not 0 if the operation is complete, and then its handle is no more.
    #[link_name = "eshmem_test"]
    pub fn test(handle: Handle) -> c_int;
    /// The length and the sender of a message with tag 0 that has come, or else -1.
    #[link_name = "eshmem_probe"]
    pub fn probe(comm: Comm, from: &mut c_int) -> c_int;
    /// The greatest tag that the library takes.
    #[link_name = "eshmem_greatest_tag"]
    pub fn greatest_tag() -> c_int;
}
