//! Fair locks.
//!
//! A lock is one word on PE 0: a half that says it is held, and a half that names the last PE in
//! its queue. With both 0, one TESTSET takes it. Otherwise a PE joins the queue, which keeps
//! every later TESTSET from succeeding. Only the head of the queue polls PE 0; the others poll
//! their own memory. A PE is in one queue at most, so all locks share its queue links.

use core::convert::Infallible;

use crate::access::{self, address_of};
use crate::atomic_guard::Guard;
use crate::chip::test_and_set;
use crate::delivery::{self, Route};
use crate::per_core::PerCore;
use crate::{Pe, Sym, Symmetric};

const HOME: Pe = Pe::FIRST;
const HELD: u16 = 1;
const NOBODY: u16 = 0;

// SAFETY: both are statics in SRAM. They are not `symmetric!` so that they can be left out.
static QUEUE_LINKS: [Sym<u16>; 2] = unsafe { crate::symmetric::symmetric_zeroed() };
static SUCCESSOR: &Sym<u16> = &QUEUE_LINKS[0];
static IS_HEAD: &Sym<u16> = &QUEUE_LINKS[1];

/// The address of the lock whose release may not have arrived, or 0. Taking that lock again shows
/// that it has, which spares a loop around one lock a round trip.
static RELEASED: PerCore<usize> = PerCore::new(0);

/// A symmetric lock that PEs get in the order in which they ask for it.
#[repr(C, align(4))]
pub struct Lock {
    held: Sym<u16>,
    /// 1 + the number of the last PE in the queue.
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
            self.queue_up();
        }
        self.guard()
    }

    /// Takes the lock if it is free and nobody waits for it (`shmem_test_lock`).
    pub fn try_lock(&self) -> Option<LockGuard<'_>> {
        note_release();
        Route::to(HOME).for_get();
        self.take_if_free().then(|| self.guard())
    }

    /// Frees the lock (`shmem_clear_lock`), as dropping its guard would.
    ///
    /// # Safety
    /// This PE holds the lock, and has forgotten the guard.
    #[inline]
    pub unsafe fn unlock(&self) {
        delivery::quiet();
        // SAFETY: every PE has this `Lock` at this address.
        unsafe { access::store_last(Route::to(HOME).base() + address_of(&self.held), 0u16) };
        RELEASED.set(address_of(self));
    }

    #[inline(always)]
    fn take_if_free(&self) -> bool {
        // SAFETY: this is the global address of the lock's word.
        unsafe { test_and_set(delivery::global_base(HOME) + address_of(self), HELD.into()) == 0 }
    }

    #[inline(always)]
    fn guard(&self) -> LockGuard<'_> {
        RELEASED.update(|released| if released == address_of(self) { 0 } else { released });
        LockGuard(self)
    }

    #[inline(never)]
    fn queue_up(&self) {
        let me = Pe::me().number() as u16 + 1;
        let guard = Guard::take(HOME);
        let predecessor = guard.read(&self.tail);
        guard.write(&self.tail, me);
        guard.release(true);
        if predecessor != NOBODY {
            tell(predecessor, SUCCESSOR, me);
            receive(IS_HEAD);
        }

        let held = Route::to(HOME).base() + address_of(&self.held);
        // SAFETY: every PE has this `Lock` at this address.
        unsafe { access::poll(held, |held: u16| held == 0) };
        let guard = Guard::take(HOME);
        guard.write(&self.held, HELD);
        let is_last = guard.read(&self.tail) == me;
        if is_last {
            guard.write(&self.tail, NOBODY);
        }
        guard.release(true);
        if !is_last {
            tell(receive(SUCCESSOR), IS_HEAD, 1);
        }
    }
}

fn tell(queued: u16, link: &Sym<u16>, value: u16) {
    // SAFETY: queues hold 1 + the numbers of real PEs, and each has this link at this address.
    unsafe {
        let pe = Pe::new_unchecked(usize::from(queued) - 1);
        access::store_last(Route::to(pe).base() + address_of(link), value);
    }
}

fn receive(link: &Sym<u16>) -> u16 {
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
