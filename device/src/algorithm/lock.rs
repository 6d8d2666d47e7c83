//! Fair locks.
//!
//! A lock is one word on its *home* PE: a half that says it is held, and a half that names the last
//! PE in its queue. With both 0, one TESTSET takes it. Otherwise a PE joins the queue, which keeps
//! every later TESTSET from succeeding. The first in a queue polls the home. The others poll their
//! own memory, and each is handed the lock by the one before.
//!
//! A PE waits in one queue at most, so all locks share its queue links. As it gets a lock it
//! therefore moves its successor into its own copy of that lock, or else closes the queue.

use eshmem_contract::memory::CORE_ID_SHIFT;

use crate::chip::access::{self, poll, store_last};
use crate::chip::address::{Base, address_of};
use crate::chip::instruction::test_and_set;
use crate::transport::cell::SymmetricCell;
use crate::transport::mesh::atomic_guard::Guard;
use crate::transport::mesh::home::{count_releases_as_puts, home_of, note_release};
use crate::transport::mesh::quiet::quiet_data;
use crate::transport::mesh::route::{Route, global_base, own_base};
use crate::transport::pe::Pe;
use crate::transport::{Backend, Transport};

module_role!(Synchronising, Lock);

const HELD: u32 = 1;
const NOBODY: u32 = 0;
/// A PE's name in a queue is its core's id with this bit, so that one shift gives its base.
const NAME_BIT: u32 = 1 << 15;

/// The name of the PE after this one in its queue.
// SAFETY: it is a static in SRAM.
static SUCCESSOR: SymmetricCell<u32> = unsafe { SymmetricCell::zeroed() };
/// Not 0 once the PE before has handed the lock over.
// SAFETY: it is a static in SRAM.
static HANDED_OVER: SymmetricCell<u32> = unsafe { SymmetricCell::zeroed() };

/// Zeros are a free lock.
#[repr(C, align(4))]
pub struct RawLock {
    /// [`HELD`], on the home. On a holder that has a successor, the successor's name.
    held: SymmetricCell<u16>,
    /// The name of the last PE in the queue.
    tail: SymmetricCell<u16>,
}

impl RawLock {
    #[inline(always)]
    pub fn acquire(&self) {
        if !self.take_if_free() {
            core::hint::cold_path();
            self.queue_up();
        }
    }

    #[inline(always)]
    pub fn try_acquire(&self) -> bool {
        count_releases_as_puts();
        Route::to(self.home()).for_get();
        self.take_if_free()
    }

    /// Completes this PE's puts, and frees the lock.
    ///
    /// # Safety
    /// This PE holds it.
    #[inline(always)]
    pub unsafe fn release(&self) {
        let home = self.home();
        // Looked up before the quiet, it can be taken out of a loop.
        let base = Route::to(home).fixed_base();
        // SAFETY: the lock is one aligned word.
        let word = unsafe { access::load::<u32>(address_of(self)) };
        quiet_data();
        let has_successor = word & NAME_BIT != 0;
        if has_successor {
            core::hint::cold_path();
            self.held.store(0);
            // SAFETY: `queue_up` left the successor's name in the lower half.
            return unsafe { tell(word, &HANDED_OVER, word) };
        }
        // SAFETY: every PE has this lock at this address, and `home_of` gave `home`.
        unsafe {
            store_last(base + address_of(&self.held), 0u16);
            note_release(home, address_of(self));
        }
    }

    #[inline(always)]
    fn home(&self) -> Pe {
        home_of(address_of(self))
    }

    #[inline(always)]
    fn take_if_free(&self) -> bool {
        // SAFETY: the base is global, and every PE has this lock at this address.
        unsafe { test_and_set(global_base(self.home()) + address_of(self), HELD) == 0 }
    }

    #[inline(never)]
    #[role(Wait)]
    fn queue_up(&self) {
        let me = (own_base().get() >> CORE_ID_SHIFT) as u32 | NAME_BIT;
        let home = Route::to(self.home()).base();
        let word = home + address_of(self);
        let guard = Guard::take_unordered(home);
        let predecessor = guard.read(&self.tail).into();
        guard.write(&self.tail, me as u16);
        guard.release();
        if predecessor == NOBODY {
            // SAFETY: every PE has this lock at this address. Once the tail has arrived, no
            // TESTSET can succeed.
            unsafe { poll(word, |word: u32| word != 0 && held_half(word) == 0) };
        } else {
            // SAFETY: the tail holds nobody or a PE's name.
            unsafe { tell(predecessor, &SUCCESSOR, me) };
            Backend::wait_until(&HANDED_OVER, |word| word != 0);
            HANDED_OVER.store(0);
        }

        let mut successor = SUCCESSOR.load();
        if successor == NOBODY {
            core::hint::cold_path();
            if self.close_queue(home, me) {
                // The program may forget the guard and free the lock, which must wait for that.
                // SAFETY: it is this lock's home.
                return unsafe { note_release(self.home(), address_of(self)) };
            }
            successor = Backend::wait_until(&SUCCESSOR, |name| name != NOBODY);
        }
        SUCCESSOR.store(NOBODY);
        self.held.store(successor as u16);
    }

    /// Leaves the lock held with no queue, unless a PE has joined after the one named `me`.
    #[inline(always)]
    fn close_queue(&self, home: Base, me: u32) -> bool {
        // A PE that has the guard may well be about to become the successor.
        let guard = loop {
            if let Some(guard) = Guard::try_take_unordered(home) {
                break guard;
            } else if SUCCESSOR.load() != NOBODY {
                return false;
            }
        };
        let is_last = u32::from(guard.read(&self.tail)) == me;
        if is_last {
            // SAFETY: the word is the lock's on its home, and only a holder of the guard writes the
            // tail.
            unsafe { access::store(home + address_of(self), HELD) };
        }
        guard.release();
        is_last
    }
}

#[inline(always)]
fn held_half(word: u32) -> u32 {
    word & 0xFFFF
}

/// # Safety
/// The lower half of `name` is that of a PE.
#[inline(always)]
unsafe fn tell(name: u32, link: &SymmetricCell<u32>, value: u32) {
    // SAFETY: the shift leaves the PE's base, and it has this cell at this address.
    unsafe { store_last(Base::new((name as usize) << CORE_ID_SHIFT) + address_of(link), value) }
}
