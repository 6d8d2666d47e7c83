//! The handle on the library: who runs, ordering, and the way out.

use core::marker::PhantomData;

use crate::algorithm::collective;
use crate::transport::pe::Pe;
use crate::transport::{Backend, Transport};

/// The handle that the entry function receives. It is free to copy and to pass around.
///
/// # Order
///
/// What one PE does to one other takes effect in program order, apart from the transfers of a
/// [`Session`](crate::Session). Between different PEs there is no order until
/// [`quiet`](Self::quiet) or a barrier.
#[derive(Clone, Copy)]
pub struct Shmem(PhantomData<*const ()>);

/// What the entry macro passes. The library is set up before any of a program's code runs.
pub const SHMEM: Shmem = Shmem(PhantomData);

/// How many threads of a PE may use the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ThreadLevel {
    /// A PE has one thread.
    Single,
}

impl Shmem {
    /// The implementation's name.
    pub const NAME: &str = "eshmem";
    /// The major and minor version of the OpenSHMEM specification that it implements.
    pub const VERSION: (u32, u32) = (1, 6);
    /// A core runs one thread.
    pub const THREAD_LEVEL: ThreadLevel = ThreadLevel::Single;

    /// The handle, for Rust code in a program whose `main` is C's.
    #[inline(always)]
    pub fn in_c_program() -> Self {
        SHMEM
    }

    /// The PE that is running this code.
    #[inline(always)]
    #[role(Accessor)]
    pub fn my_pe(self) -> Pe {
        Backend::my_pe()
    }

    /// How many PEs run the program.
    #[inline(always)]
    #[role(Accessor)]
    pub fn n_pes(self) -> usize {
        Backend::pe_count()
    }

    /// The PE with this number.
    ///
    /// # Panics
    /// If there is none.
    #[inline(always)]
    #[track_caller]
    #[role(Accessor)]
    pub fn pe(self, number: usize) -> Pe {
        Pe::new(number)
    }

    /// The PE with this number, if there is one.
    #[inline]
    pub fn try_pe(self, number: usize) -> Option<Pe> {
        Pe::try_new(number)
    }

    /// Every PE, in order.
    #[inline]
    #[role(Accessor)]
    pub fn pes(self) -> impl DoubleEndedIterator<Item = Pe> + ExactSizeIterator + Clone {
        // SAFETY: each number is below the count.
        (0..Backend::pe_count()).map(|number| unsafe { Pe::new_unchecked(number) })
    }

    /// Waits until every put, atomic and transfer that this PE has issued has arrived.
    ///
    /// It costs one round trip for each PE written to since the last time.
    #[inline]
    #[role(Quiet)]
    pub fn quiet(self) {
        Backend::quiet();
    }

    /// [`quiet`](Self::quiet) for what was sent to `pe`.
    #[inline]
    #[role(Quiet)]
    pub fn pe_quiet(self, pe: Pe) {
        Backend::pe_quiet(pe);
    }

    /// Makes each PE receive what this one has sent before what it sends next.
    ///
    /// Only the transfers of a [`Session`](crate::Session) need it; otherwise it is free.
    #[inline]
    pub fn fence(self) {
        Backend::fence();
    }

    /// Waits until every PE has called it and everything that they sent before has arrived.
    #[inline]
    #[role(Quiet)]
    pub fn barrier_all(self) {
        collective::barrier_all();
    }

    /// Waits until every PE has called it. Their puts may still be on the way.
    #[inline]
    pub fn sync_all(self) {
        collective::sync_all();
    }

    /// Ends this PE, as returning `status` from the entry function would.
    #[inline(always)]
    pub fn exit(self, status: i32) -> ! {
        Backend::exit(status)
    }

    /// Ends every PE at once, and makes `status` the program's.
    pub fn global_exit(self, status: i32) -> ! {
        Backend::global_exit(status)
    }
}
