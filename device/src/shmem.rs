//! The handle on the library: who runs, ordering, and the way out.

use core::marker::PhantomData;
use core::sync::atomic::AtomicU32;

use eshmem_contract::mailbox::Request;

use crate::access::ordering_point;
use crate::collective::barrier;
use crate::delivery::{self, Route};
use crate::{Pe, Team, chip, lock, pe, print, session, start};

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

/// The mesh needs no instruction for a fence, but `--check` has to see that the program asked.
#[role(FenceWord)]
static FENCE_MARK: AtomicU32 = AtomicU32::new(0);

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
        Pe::me()
    }

    /// How many PEs run the program.
    #[inline(always)]
    #[role(Accessor)]
    pub fn n_pes(self) -> usize {
        pe::count()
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
        // SAFETY: the number is below the count.
        (number < pe::count()).then(|| unsafe { Pe::new_unchecked(number) })
    }

    /// The PE in this row and column of the mesh, if one runs there.
    #[inline]
    pub fn pe_at(self, row: usize, column: usize) -> Option<Pe> {
        let is_on_mesh = row < pe::count() && column < pe::columns();
        is_on_mesh.then(|| self.try_pe(row * pe::columns() + column))?
    }

    /// Every PE, in order.
    #[inline]
    #[role(Accessor)]
    pub fn pes(self) -> impl DoubleEndedIterator<Item = Pe> + ExactSizeIterator + Clone {
        // SAFETY: each number is below the count.
        (0..pe::count()).map(|number| unsafe { Pe::new_unchecked(number) })
    }

    /// How many columns the mesh has, and so how many PEs fill a row.
    #[inline]
    pub fn mesh_columns(self) -> usize {
        pe::columns()
    }

    /// The team of all PEs.
    #[inline(always)]
    #[role(Accessor)]
    pub fn world(self) -> Team {
        Team::world()
    }

    /// Waits until every put, atomic and transfer that this PE has issued has arrived.
    ///
    /// It costs one round trip for each PE written to since the last time.
    #[inline]
    #[role(Quiet)]
    pub fn quiet(self) {
        delivery::quiet();
    }

    /// [`quiet`](Self::quiet) for what was sent to `pe`.
    #[inline]
    #[role(Quiet)]
    pub fn pe_quiet(self, pe: Pe) {
        self.fence();
        lock::note_release();
        Route::to(pe).for_get();
    }

    /// Makes each PE receive what this one has sent before what it sends next.
    ///
    /// Only the transfers of a [`Session`](crate::Session) need it; otherwise it is free.
    #[inline]
    pub fn fence(self) {
        ordering_point();
        // SAFETY: it is a live word that nothing writes.
        unsafe { FENCE_MARK.as_ptr().read_volatile() };
        session::finish_transfers();
    }

    /// Waits until every PE has called it and everything that they sent before has arrived.
    #[inline]
    #[role(Quiet)]
    pub fn barrier_all(self) {
        barrier::barrier_all();
    }

    /// Waits until every PE has called it. Their puts may still be on the way.
    #[inline]
    pub fn sync_all(self) {
        barrier::sync_all();
    }

    /// Ends this PE, as returning `status` from the entry function would.
    pub fn exit(self, status: i32) -> ! {
        start::exit(status)
    }

    /// Ends every PE at once, and makes `status` the program's.
    pub fn global_exit(self, status: i32) -> ! {
        delivery::quiet();
        print::request_with(Request::GlobalExit, status as u32);
        loop {
            chip::idle();
        }
    }
}
