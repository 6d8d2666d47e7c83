//! The check that all PEs make the same collective change to their memory.

use core::any::TypeId;
use core::hash::{Hash, Hasher};

use crate::collective::barrier::barrier_all;
use crate::panic::fail;
use crate::per_core::PerCore;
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

static SEQUENCE: PerCore<usize> = PerCore::new(0);
// SAFETY: these are statics in SRAM. They are not `symmetric!` so that they can be left out.
static SIGNATURE: [Sym<usize>; 4] = unsafe { symmetric_zeroed() };
/// The sequence number of the last request that some PE could not meet.
// SAFETY: as above.
static REFUSED: Sym<usize> = unsafe { symmetric_zeroed() };

/// Between two barriers, checks that all PEs pass the same request and details, and runs `work`.
/// Returns whether `work` succeeded on all of them.
///
/// A PE that finds its neighbour different stops short of the second barrier, so none goes on.
#[inline(always)]
#[track_caller]
pub fn agree(request: Request, details: [usize; 3], work: impl FnOnce() -> bool) -> bool {
    let [first, second, third] = details;
    compare(request, first, second, third);
    conclude(work())
}

#[inline(never)]
#[track_caller]
fn compare(request: Request, first: usize, second: usize, third: usize) {
    SEQUENCE.update(|sequence| sequence.wrapping_add(1));
    let signature = [SEQUENCE.get() << 3 | request as usize, first, second, third];
    SIGNATURE.iter().zip(signature).for_each(|(cell, word)| cell.store(word));
    barrier_all();
    let neighbour = Pe::me().next();
    if SIGNATURE.iter().any(|cell| cell.get(neighbour) != cell.load()) {
        fail!(
            "mismatched collective allocation: PE {neighbour} is not making the same call; every \
             PE must allocate, resize and free in the same order, with the same sizes and types"
        )
    }
}

#[inline(never)]
fn conclude(succeeded: bool) -> bool {
    if !succeeded {
        SHMEM.pes().for_each(|pe| REFUSED.put(SEQUENCE.get(), pe));
    }
    barrier_all();
    REFUSED.load() != SEQUENCE.get()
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
