//! Fair locks.
//!
//! A lock is one word on PE 0: a half that says it is held, and a half that names the last PE in
//! its queue. With both 0, one TESTSET takes it. Otherwise a PE joins the queue, which keeps
//! every later TESTSET from succeeding. The first in a queue polls PE 0. The others poll their own
//! memory, and each is handed the lock by the one before.
//!
//! A PE waits in one queue at most, so all locks share its queue links. As it gets a lock it
//! therefore moves its successor into its own copy of that lock, or else closes the queue.

use core::convert::Infallible;

use crate::access::{self, address_of};
use crate::atomic_guard::Guard;
use crate::chip::test_and_set;
use crate::delivery::{self, Route};
use crate::per_core::PerCore;
use crate::{Pe, Sym, Symmetric};

const HOME: Pe = Pe::FIRST;
const HELD: u32 = 1;
const NOBODY: u32 = 0;
/// A PE's name in a queue is its number plus this.
const FIRST_NAME: u32 = 2;

// SAFETY: both are statics in SRAM. They are not `symmetric!` so that they can be left out.
static QUEUE_LINKS: [Sym<u32>; 2] = unsafe { crate::symmetric::symmetric_zeroed() };
static SUCCESSOR: &Sym<u32> = &QUEUE_LINKS[0];
static HANDED_OVER: &Sym<u32> = &QUEUE_LINKS[1];

/// Not 0 if a release may not have arrived. Releases all go to one PE and keep their order, so the
/// next one need not wait for it.
static RELEASED: PerCore<usize> = PerCore::new(0);

/// A symmetric lock that PEs get in the order in which they ask for it.
#[repr(C, align(4))]
pub struct Lock {
    /// [`HELD`], on PE 0. On a holder that has a successor, the successor's name.
    held: Sym<u16>,
    /// The name of the last PE in the queue.
    tail: Sym<u16>,
}

// SAFETY: it is all `Sym`, zeros are a free lock, and it takes no other first value.
unsafe impl Symmetric for Lock {
    type Value = Infallible;
}

/// Holds a [`Lock`]. Dropping it completes this PE's puts, as `quiet` does, and frees the lock.
#[must_use = "the lock is freed as soon as the guard is dropped"]
pub struct LockGuard<'a>(&'a Lock);

impl Lock {
    /// Waits for the lock and takes it (`shmem_set_lock`). A PE that holds it waits for good.
    #[inline]
    pub fn lock(&self) -> LockGuard<'_> {
        if !self.take_if_free() {
            core::hint::cold_path();
            self.queue_up();
        }
        LockGuard(self)
    }

    /// Takes the lock if it is free and nobody waits for it (`shmem_test_lock`).
    pub fn try_lock(&self) -> Option<LockGuard<'_>> {
        note_release();
        Route::to(HOME).for_get();
        self.take_if_free().then(|| LockGuard(self))
    }

    /// Frees the lock (`shmem_clear_lock`), as dropping its guard would.
    ///
    /// # Safety
    /// This PE holds the lock, and has forgotten the guard.
    #[inline]
    pub unsafe fn unlock(&self) {
        delivery::quiet_data();
        let home = Route::to(HOME).base();
        // SAFETY: the lock is a word.
        let word = unsafe { access::load::<u32>(address_of(self)) };
        if word & 0xFFFF & !HELD != 0 {
            core::hint::cold_path();
            self.held.store(0);
            return tell(word & 0xFFFF, HANDED_OVER, 1);
        }
        // SAFETY: every PE has this `Lock` at this address.
        unsafe { access::store_last(home + address_of(&self.held), 0u16) };
        RELEASED.set(address_of(self));
    }

    #[inline(always)]
    fn take_if_free(&self) -> bool {
        // SAFETY: this is the global address of the lock's word.
        unsafe { test_and_set(delivery::first_base() + address_of(self), HELD) == 0 }
    }

    #[inline(never)]
    fn queue_up(&self) {
        let me = Pe::me().number() as u32 + FIRST_NAME;
        let word = Route::to(HOME).base() + address_of(self);
        let guard = Guard::take_first();
        let predecessor = guard.read(&self.tail).into();
        guard.write(&self.tail, me as u16);
        guard.release();
        if predecessor == NOBODY {
            // SAFETY: every PE has this `Lock` at this address. Once the tail has arrived, no
            // TESTSET can succeed.
            unsafe { access::poll(word, |word: u32| word != 0 && word as u16 == 0) };
        } else {
            tell(predecessor, SUCCESSOR, me);
            receive(HANDED_OVER);
        }

        // A PE that has the guard may well be about to become the successor.
        while SUCCESSOR.load() == NOBODY {
            let Some(guard) = Guard::try_take_first() else { continue };
            let is_last = u32::from(guard.read(&self.tail)) == me;
            if is_last {
                // SAFETY: as above, and this PE holds both the lock and the guard.
                unsafe { access::store(word, HELD) };
            }
            guard.release();
            if is_last {
                return;
            }
            break;
        }
        self.held.store(receive(SUCCESSOR) as u16);
    }
}

#[inline(always)]
fn tell(name: u32, link: &Sym<u32>, value: u32) {
    // SAFETY: queues hold the names of real PEs, and each has this link at this address.
    unsafe {
        let pe = Pe::new_unchecked((name - FIRST_NAME) as usize);
        access::store_last(Route::to(pe).base() + address_of(link), value);
    }
}

#[inline(always)]
fn receive(link: &Sym<u32>) -> u32 {
    let value = link.wait_until(|value| value != 0);
    link.store(0);
    value
}

/// Hands the last release over to `quiet`.
#[inline(always)]
pub fn note_release() {
    if RELEASED.get() != 0 {
        RELEASED.set(0);
        Route::to(HOME).for_put();
    }
}

impl Drop for LockGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: a guard exists only while this PE holds the lock.
        unsafe { self.0.unlock() }
    }
}
