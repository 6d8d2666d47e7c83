//! Locks that may lie in DRAM, where TESTSET does not work.
//!
//! There a lock is a ticket lock in PE 0's copy of its word, changed by atomic updates. From its
//! lowest bits up, the word holds its holder, the ticket that is being served and the next to be
//! drawn. It goes back to 0 when nobody waits.

use eshmem_contract::share::LOCK_HOLDER_BITS;

use super::lock::RawLock as InSram;
use crate::chip::address::{LocalAddress, address_of};
use crate::transport::pe::Pe;
use crate::transport::share::atomic::{update, wait_until};
use crate::transport::{Backend, Transport};

module_role!(Synchronising, Lock);

/// Enough to tell 1,024 PEs in a queue from none.
const TICKET_BITS: u32 = 11;
const TICKET_MASK: u32 = (1 << TICKET_BITS) - 1;
const NEXT_SHIFT: u32 = LOCK_HOLDER_BITS + TICKET_BITS;
const HOLDER_MASK: u32 = (1 << LOCK_HOLDER_BITS) - 1;

/// Zeros are a free lock.
#[repr(transparent)]
pub struct RawLock(InSram);

impl RawLock {
    #[inline(always)]
    pub fn acquire(&self) {
        if address_of(self).is_in_sram() { self.0.acquire() } else { self.queue_up() }
    }

    #[inline(always)]
    pub fn try_acquire(&self) -> bool {
        if address_of(self).is_in_sram() { self.0.try_acquire() } else { self.take_if_free() }
    }

    /// Completes this PE's puts, and frees the lock.
    ///
    /// # Safety
    /// This PE holds it.
    #[inline(always)]
    pub unsafe fn release(&self) {
        // SAFETY: this PE holds it.
        if address_of(self).is_in_sram() { unsafe { self.0.release() } } else { self.serve_next() }
    }

    #[inline(never)]
    fn queue_up(&self) {
        let old = self.change(|word| {
            Some(if word == 0 { first_ticket() } else { word.wrapping_add(1 << NEXT_SHIFT) })
        });
        if old != 0 {
            // SAFETY: the lock is a symmetric word in DRAM.
            unsafe { wait_until(self.word(), Pe::FIRST, |word| served(word) == old >> NEXT_SHIFT) };
            self.change(|word| Some(word & !HOLDER_MASK | own_number()));
        }
    }

    #[inline(never)]
    fn take_if_free(&self) -> bool {
        self.change(|word| (word == 0).then(first_ticket)) == 0
    }

    #[inline(never)]
    fn serve_next(&self) {
        Backend::quiet();
        self.change(|word| {
            let (ticket, next) = ((served(word) + 1) & TICKET_MASK, word >> NEXT_SHIFT);
            Some(if ticket == next { 0 } else { next << NEXT_SHIFT | ticket << LOCK_HOLDER_BITS })
        });
    }

    /// Returns the old word.
    #[inline(always)]
    fn change(&self, change: impl FnOnce(u32) -> Option<u32>) -> u32 {
        // SAFETY: the lock is a symmetric word in DRAM.
        unsafe { update(self.word(), Pe::FIRST, change) }
    }

    #[inline(always)]
    fn word(&self) -> LocalAddress {
        const { assert!(size_of::<Self>() >= 4 && align_of::<Self>() >= 4) };
        address_of(self)
    }
}

fn served(word: u32) -> u32 {
    word >> LOCK_HOLDER_BITS & TICKET_MASK
}

/// The word of a lock that this PE holds with nobody waiting.
fn first_ticket() -> u32 {
    1 << NEXT_SHIFT | own_number()
}

fn own_number() -> u32 {
    Backend::my_pe().number() as u32
}
