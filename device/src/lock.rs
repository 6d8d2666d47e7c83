//! Fair locks.
//!
//! A lock is one word on its *home* PE: a half that says it is held, and a half that names the last
//! PE in its queue. With both 0, one TESTSET takes it. Otherwise a PE joins the queue, which keeps
//! every later TESTSET from succeeding. The first in a queue polls the home. The others poll their
//! own memory, and each is handed the lock by the one before.
//!
//! A core serves a read only every few cycles, so a lock's address picks its home.
//!
//! A PE waits in one queue at most, so all locks share its queue links. As it gets a lock it
//! therefore moves its successor into its own copy of that lock, or else closes the queue.

use core::convert::Infallible;

use crate::access::{self, address_of};
use crate::atomic_guard::Guard;
use crate::chip::test_and_set;
use crate::delivery::{self, Route};
use crate::fixed::fixed;
use crate::per_core::PerCore;
use crate::{Pe, Sym, Symmetric};

module_role!(Synchronising, Lock);

/// Homes are the first PEs, as many as a power of two up to this. The start routine counts them.
const MOST_HOMES: usize = 16;
const HELD: u32 = 1;
const NOBODY: u32 = 0;
/// A PE's name in a queue is its number with this bit.
const FIRST_NAME: u32 = 1 << 15;

// SAFETY: both are statics in SRAM. They are not `symmetric!` so that they can be left out.
static QUEUE_LINKS: [Sym<u32>; 2] = unsafe { crate::symmetric::symmetric_zeroed() };
static SUCCESSOR: &Sym<u32> = &QUEUE_LINKS[0];
static HANDED_OVER: &Sym<u32> = &QUEUE_LINKS[1];

/// Whether a release, or a change to a queue, may not have reached each home. The next release need not wait for it.
static RELEASED: [PerCore<bool>; MOST_HOMES] = [const { PerCore::new(false) }; MOST_HOMES];
/// Not 0 if any of those is set.
static ANY_RELEASED: PerCore<usize> = PerCore::new(0);

/// A symmetric lock that PEs get in the order in which they ask for it.
#[repr(C, align(4))]
pub struct Lock {
    /// [`HELD`], on the home. On a holder that has a successor, the successor's name.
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
        Route::to(self.home()).for_get();
        self.take_if_free().then(|| LockGuard(self))
    }

    /// Frees the lock (`shmem_clear_lock`), as dropping its guard would.
    ///
    /// # Safety
    /// This PE holds the lock, and has forgotten the guard.
    #[inline]
    #[role(Quiet)]
    pub unsafe fn unlock(&self) {
        let home = self.home();
        // SAFETY: the lock is a word.
        let word = unsafe { access::load::<u32>(address_of(self)) };
        delivery::quiet_data();
        if word & FIRST_NAME != 0 {
            core::hint::cold_path();
            self.held.store(0);
            return tell(word & 0xFFFF, HANDED_OVER, 1);
        }
        // SAFETY: every PE has this `Lock` at this address.
        unsafe { access::store_last(Route::to(home).fixed_base() + address_of(&self.held), 0u16) };
        // SAFETY: it is this lock's home.
        unsafe { self.note_write_to(home) };
    }

    /// # Safety
    /// `home` is a lock's home.
    #[inline(always)]
    unsafe fn note_write_to(&self, home: Pe) {
        // SAFETY: there are no more homes.
        unsafe { RELEASED.get_unchecked(home.number()) }.set(true);
        ANY_RELEASED.set(address_of(self));
    }

    #[inline(always)]
    fn home(&self) -> Pe {
        // SAFETY: the bits make a number below the PE count.
        unsafe { Pe::new_unchecked((address_of(self) & fixed().home_bits) / size_of::<Self>()) }
    }

    #[inline(always)]
    fn take_if_free(&self) -> bool {
        // SAFETY: this is the global address of the lock's word.
        unsafe { test_and_set(delivery::global_base(self.home()) + address_of(self), HELD) == 0 }
    }

    #[inline(never)]
    #[role(Wait)]
    fn queue_up(&self) {
        let me = Pe::me().number() as u32 + FIRST_NAME;
        let home = Route::to(self.home()).base();
        let word = home + address_of(self);
        let guard = Guard::take_unordered(home);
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
            let Some(guard) = Guard::try_take_unordered(home) else { continue };
            let is_last = u32::from(guard.read(&self.tail)) == me;
            if is_last {
                // SAFETY: as above, and this PE holds both the lock and the guard.
                unsafe { access::store(word, HELD) };
            }
            guard.release();
            if is_last {
                // The program may forget the guard and free the lock, which must wait for that.
                // SAFETY: it is this lock's home.
                return unsafe { self.note_write_to(self.home()) };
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

/// Hands the releases over to `quiet`.
#[inline(always)]
pub fn note_release() {
    #[inline(never)]
    fn note() {
        ANY_RELEASED.set(0);
        for number in 0..fixed().home_bits / size_of::<Lock>() + 1 {
            // SAFETY: these are the homes.
            unsafe {
                if RELEASED.get_unchecked(number).take() {
                    Route::to(Pe::new_unchecked(number)).for_put();
                }
            }
        }
    }

    if ANY_RELEASED.get() != 0 {
        core::hint::cold_path();
        note();
    }
}

impl Drop for LockGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: a guard exists only while this PE holds the lock.
        unsafe { self.0.unlock() }
    }
}
