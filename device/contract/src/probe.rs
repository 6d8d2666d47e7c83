//! How the runtime tells the host what the program has asked of it, and with which arguments.
//!
//! A *probe* such as `probe::Put(to, from, bytes, pe)` is a [custom instruction](crate::opcode)
//! that the link stage turns into nothing. It notes in the source map where the probe stood, and
//! which register or constant holds each value there. The emulator reads them as it passes.
//!
//! So a probe is free as long as its values are at hand: give it what the code around it uses
//! anyway, and leave all arithmetic to the host. It keeps its place among loads and stores, and the
//! compiler takes no load that follows it out of a loop, so it stands after any that should go.

use crate::mailbox::wire_enum;

/// What a probe can carry.
pub trait Word {
    /// Its 32 bits.
    fn word(self) -> usize;
}

macro_rules! words {
    ($($type:ty)*) => {$(
        impl Word for $type {
            #[inline(always)]
            fn word(self) -> usize {
                self as usize
            }
        }
    )*};
}

words!(bool u16 i32 u32 isize usize Access Collective Transfer);

impl<T> Word for *const T {
    #[inline(always)]
    fn word(self) -> usize {
        self.addr()
    }
}

impl<T> Word for *mut T {
    #[inline(always)]
    fn word(self) -> usize {
        self.addr()
    }
}

macro_rules! calls {
    ($($(#[$doc:meta])* $number:literal: $name:ident($($value:ident),*);)*) => {
        /// What a probe tells. Built files hold the numbers, so a call never changes its values.
        #[allow(missing_docs)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Call { $($(#[$doc])* $name { $($value: u32),* },)* }

        impl Call {
            /// The call with this number and these values, if there is one.
            pub fn new(number: u8, values: &[u32]) -> Option<Self> {
                match (number, values) {
                    $(($number, &[$($value),*]) => Some(Self::$name { $($value),* }),)*
                    _ => None,
                }
            }
        }

        $(
            $(#[$doc])*
            #[cfg(target_arch = "riscv32")]
            #[allow(non_snake_case, clippy::too_many_arguments)]
            #[inline(always)]
            pub fn $name($($value: impl Word),*) {
                const COUNT: u32 = <[&str]>::len(&[$(stringify!($value)),*]) as u32;
                const HEAD: u32 = crate::opcode::probe_head($number, COUNT);
                // SAFETY: these words become no instruction.
                unsafe {
                    core::arch::asm!(
                        ".4byte {head}",
                        $(concat!(".insn i {head} & 0x7f, {head} >> 12 & 7, x0, {", stringify!($value), "}, 0"),)*
                        head = const HEAD,
                        $($value = in(reg) $value.word(),)*
                        options(nomem, nostack, preserves_flags),
                    );
                }
            }
        )*
    };
}

/// The calls from this number up are MPI's, which also explain a deadlock.
pub const FIRST_OF_MPI: u8 = 64;

calls! {
    /// A put to the PE whose global addresses start at `base`, or to this one if that is 0.
    1: Put(to, from, bytes, base);
    /// A get.
    2: Get(to, from, bytes, base);
    /// A put whose source is in use until the next [`Quiet`](Call::Quiet).
    3: StartPut(to, from, bytes, base);
    /// A get whose destination is in use until then.
    4: StartGet(to, from, bytes, base);
    /// A put of `count` blocks. Strides and blocks are in elements of `size` bytes.
    5: PutStrided(to, from, to_stride, from_stride, block, count, size, pe);
    /// The same for a get.
    6: GetStrided(to, from, to_stride, from_stride, block, count, size, pe);
    /// A quiet, or a call that includes one.
    7: Quiet();
    /// A broadcast, as the member with this rank calls it.
    8: Broadcast(to, from, bytes, root, rank, fills_root);
    /// A collect, to which this PE gives `bytes`.
    9: Collect(to, from, bytes);
    /// A collect to which every member gives `bytes`.
    10: CollectEqual(to, from, bytes, members);
    /// An exchange of `count` elements of `size` bytes with each member.
    11: AllToAll(to, from, to_stride, from_stride, count, size, members);
    /// A reduction or a scan of `count` elements of `size` bytes.
    12: Reduce(to, from, count, size);
    /// A new block of the symmetric heap.
    13: AllocateSymmetric(block, bytes);
    /// `malloc` or one of its kin is asked for a block.
    14: AllocatePrivate(bytes);
    /// A block of either kind is to have a new size, and keep its contents.
    15: Reallocate(block, bytes);
    /// A block of either kind is being freed.
    16: Free(block);
    /// A C program ends, having run its handlers.
    17: Exit();
    /// Where the block lies that was last asked for or reallocated. A refusal tells nothing.
    18: Allocated(block);
    /// A region of the profile begins. `shmemx.h` has this number and the next too.
    19: BeginRegion();
    /// The latest one that is still open ends.
    20: EndRegion();
    /// This PE takes its share of DRAM, in which symmetric blocks lie at the same offsets in all.
    32: DramShare(start, bytes);

    /// `MPI_Init`, with the world's handle. `MPI_COMM_SELF`'s is the one that is never told.
    64: MpiInit(world);
    /// `MPI_Finalize` begins.
    65: MpiFinalize();
    /// A new communicator. All its members have the same `id` and the same `first_pe`.
    66: MpiCommunicator(comm, id, first_pe, rank, size);
    /// A new datatype. Its data lies from `lower` to `upper`, and is all of type `element` or 0.
    67: MpiDatatype(datatype, size, extent, lower, upper, element);
    /// A valid blocking [`Transfer`] begins. A receive's `peer` and `tag` may be -1, for any.
    68: MpiTransfer(transfer, buffer, count, datatype, peer, tag, comm);
    /// The same for a transfer that the next [`MpiRequest`](Call::MpiRequest) stands for.
    69: MpiPrepare(transfer, buffer, count, datatype, peer, tag, comm);
    /// A request starts.
    70: MpiStart(request);
    /// The program learns that an active request is complete.
    71: MpiComplete(request);
    /// The latest receive or probe, or the request just completed, has had a message. The sender's
    /// rank is in the low [`RANK_BITS`](mpi::RANK_BITS) of `envelope`.
    72: MpiReceived(envelope);
    /// The program gives up its handle on a request.
    73: MpiFreeRequest(request);
    /// A request has been cancelled.
    74: MpiCancel(request);
    /// A [`Collective`] begins, with arguments that may be invalid. Those that it lacks are 0, and
    /// a count that differs from rank to rank is -1.
    75: MpiCollective(kind, comm, root, operator, from, from_count, from_type, to, to_count, to_type);
    /// A new request, for the transfer or the collective just told. The library has its own too.
    76: MpiRequest(request);
    /// A collective uses `count` items at `offset` items from `buffer`, as the block of `rank`.
    77: MpiBlock(buffer, offset, count, datatype, rank);
    /// This PE has memory in a window: from its making, or attached later.
    90: MpiWindow(window, base, bytes);
    /// A valid one-sided call uses this buffer of the origin's, until an [`MpiFlush`](Call::MpiFlush)
    /// of that rank, or the completion of the [`MpiRequest`](Call::MpiRequest) that may follow.
    91: MpiAccess(access, buffer, count, datatype, rank, window);
    /// The next one-sided call reaches these items in the memory of `pe`.
    92: MpiTarget(address, count, datatype, pe);
    /// This PE's one-sided calls to `rank`, or to all if it is -1, are done with its buffers.
    93: MpiFlush(window, rank);
}

wire_enum! {
    /// What one end of an MPI message does.
    Transfer {
        /// A send that may wait for its receive.
        Send = 0,
        /// A send that does.
        SynchronousSend = 1,
        /// A send that does not.
        BufferedSend = 2,
        /// A receive.
        Receive = 3,
        /// The send of `MPI_Sendrecv`, whose receive follows.
        Exchange = 4,
        /// A look at a message, which stays where it is.
        Probe = 5,
    }
}

wire_enum! {
    /// What a one-sided MPI call does with a buffer of the origin's.
    Access {
        /// It puts from it.
        Put = 0,
        /// It gets into it.
        Get = 1,
        /// It reads an operand of an atomic update from it.
        Accumulate = 2,
        /// It writes the old value of an atomic update to it.
        Fetch = 3,
    }
}

wire_enum! {
    /// An MPI collective. Its `v` and non-blocking forms have the same kind.
    Collective {
        /// `MPI_Barrier`.
        Barrier = 0,
        /// `MPI_Bcast`.
        Broadcast = 1,
        /// `MPI_Gather`.
        Gather = 2,
        /// `MPI_Scatter`.
        Scatter = 3,
        /// `MPI_Allgather`.
        GatherToAll = 4,
        /// `MPI_Alltoall`.
        AllToAll = 5,
        /// `MPI_Reduce`.
        Reduce = 6,
        /// `MPI_Allreduce`.
        ReduceToAll = 7,
        /// `MPI_Reduce_scatter`.
        ReduceAndScatter = 8,
        /// `MPI_Scan`.
        Scan = 9,
        /// `MPI_Exscan`.
        ExclusiveScan = 10,
    }
}

/// The handles of `mpi.h`, as probes carry them.
pub mod mpi {
    /// `MPI_IN_PLACE`.
    pub const IN_PLACE: u32 = u32::MAX;
    /// `MPI_ANY_SOURCE` and `MPI_ANY_TAG`, and the count of a `v` collective.
    pub const ANY: u32 = u32::MAX;
    /// The bits that a rank can have.
    pub const RANK_BITS: u32 = 11;
    /// `MPI_PROC_NULL`.
    pub const NO_PEER: u32 = -2_i32 as u32;

    const TYPES: &str = "CHAR SIGNED_CHAR UNSIGNED_CHAR BYTE WCHAR SHORT UNSIGNED_SHORT INT \
        UNSIGNED LONG UNSIGNED_LONG LONG_LONG UNSIGNED_LONG_LONG FLOAT DOUBLE LONG_DOUBLE PACKED \
        INT8_T INT16_T INT32_T INT64_T UINT8_T UINT16_T UINT32_T UINT64_T C_BOOL C_COMPLEX \
        C_DOUBLE_COMPLEX C_LONG_DOUBLE_COMPLEX AINT OFFSET COUNT";
    const OPERATORS: &str =
        "MAX MIN SUM PROD LAND BAND LOR BOR LXOR BXOR MINLOC MAXLOC REPLACE NO_OP";

    /// A basic datatype's name after `MPI_`, and its size.
    pub fn basic_type(handle: u32) -> Option<(&'static str, u32)> {
        let number = (handle & 1 != 0).then_some(handle as usize >> 12)?;
        Some((TYPES.split(' ').nth(number.checked_sub(1)?)?, 1 << (handle >> 1 & 7)))
    }

    /// A predefined operator's name after `MPI_`.
    pub fn operator(handle: u32) -> Option<&'static str> {
        OPERATORS.split(' ').nth((handle as usize).checked_sub(1)?)
    }
}
