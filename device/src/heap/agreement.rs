//! The check that all PEs make the same collective change to their memory.

use core::any::TypeId;
use core::hash::{Hash, Hasher};

use crate::access::{self, address_of};
use crate::collective::barrier::small_barrier_all;
use crate::delivery::Route;
use crate::panic::fail;
use crate::shmem::SHMEM;
use crate::symmetric::symmetric_zeroed;
use crate::{Pe, Sym};

/// What is asked for.
#[derive(Clone, Copy)]
pub enum Request {
    Allocate,
    Resize,
    Free,
    MakeLocal,
    MakeShared,
    AllocateDram,
}

/// The last request's kind, below a count of all requests, and then its details.
// SAFETY: these are statics in SRAM. They are not `symmetric!` so that they can be left out.
static SIGNATURE: [Sym<usize>; 4] = unsafe { symmetric_zeroed() };
const KIND: usize = 7;
/// The first word of the last signature that some PE could not meet.
// SAFETY: as above.
static REFUSED: Sym<usize> = unsafe { symmetric_zeroed() };

/// Checks that all PEs pass the same request and details. If all of them are able to meet it,
/// each runs `work` between two barriers. Returns whether they were.
///
/// A PE that finds its neighbour different stops short of the second barrier, so none goes on.
#[inline(always)]
#[track_caller]
pub fn agree(request: Request, details: [usize; 3], is_able: bool, work: impl FnOnce()) -> bool {
    let [first, second, third] = details;
    let all_are_able = vote(request, first, second, third, is_able);
    if all_are_able {
        work();
    }
    small_barrier_all();
    all_are_able
}

#[inline(never)]
#[track_caller]
fn vote(request: Request, first: usize, second: usize, third: usize, is_able: bool) -> bool {
    let serial = (SIGNATURE[0].load() | KIND).wrapping_add(1 + request as usize);
    SIGNATURE[0].store(serial);
    SIGNATURE[1].store(first);
    SIGNATURE[2].store(second);
    SIGNATURE[3].store(third);
    if !is_able {
        // A put would bring all of `quiet` into programs that have no other.
        for route in SHMEM.pes().map(Route::to) {
            // SAFETY: every PE has this word at this address.
            unsafe { access::store(route.base() + address_of(&REFUSED), serial) };
            route.confirm();
        }
    }
    small_barrier_all();
    let neighbour = Pe::me().next();
    let base = Route::to(neighbour).base();
    // SAFETY: every PE has its signature at this address.
    let theirs = |cell: &Sym<usize>| unsafe { access::load::<usize>(base + address_of(cell)) };
    if SIGNATURE.iter().any(|cell| theirs(cell) != cell.load()) {
        fail!(
            "mismatched collective allocation: PE {neighbour} is not making the same call; every \
             PE must allocate, resize and free in the same order, with the same sizes and types"
        )
    }
    REFUSED.load() != serial
}

/// A number that tells `T` from other types.
#[inline(always)]
pub fn type_tag<T: 'static>() -> usize {
    struct Fold(u64);

    impl Hasher for Fold {
        #[inline(always)]
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().fold(self.0, |sum, &byte| sum.rotate_left(8) ^ u64::from(byte));
        }

        #[inline(always)]
        fn write_u64(&mut self, word: u64) {
            self.0 ^= word;
        }

        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
    }

    let mut fold = Fold(0);
    TypeId::of::<T>().hash(&mut fold);
    fold.finish() as usize
}
