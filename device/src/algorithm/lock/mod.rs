//! Fair locks.
//!
//! A lock is one word on its *home* PE: a byte that says it is held, a byte that says a PE is *due*
//! to get it next, and a half that names the last PE in its [`queue`]. With all 0, one TESTSET
//! takes it. Either mark of a waiting PE keeps every later TESTSET from succeeding.
//!
//! As a PE gets a lock, it moves its successor into its own copy of that lock, or else closes the
//! queue. It is then free to wait in another.

mod queue;

use self::queue::{HELD, NAME_BIT, wait_for_turn};
use crate::chip::access::{self, store_last};
use crate::chip::address::address_of;
use crate::chip::instruction::test_and_set;
use crate::transport::cell::SymmetricCell;
use crate::transport::mesh::confirm::confirm_from;
use crate::transport::mesh::home::{Home, count_releases_as_puts};
use crate::transport::mesh::quiet::quiet_all_but_stores;
use crate::transport::mesh::route::{Duties, count_of_successors, forget_successor};

module_role!(Synchronising, Lock);

/// Zeros are a free lock.
#[repr(C, align(4))]
pub struct RawLock {
    /// The bytes for held and due, on the home. On a holder with a successor, that PE's name.
    state: SymmetricCell<u16>,
    /// The upper half of the base of the last PE in the queue, or of one that was last just now.
    tail: SymmetricCell<u16>,
}

impl RawLock {
    #[inline(always)]
    pub fn acquire(&self) {
        let found = self.take_if_free();
        if found != 0 {
            core::hint::cold_path();
            self.wait(found);
        }
    }

    #[inline(always)]
    pub fn try_acquire(&self) -> bool {
        count_releases_as_puts();
        self.home().route().for_get();
        self.take_if_free() == 0
    }

    /// Completes this PE's puts, and frees the lock.
    ///
    /// # Safety
    /// This PE holds it.
    #[inline(always)]
    pub unsafe fn release(&self) {
        let home = self.home();
        // Looked up before the quiet, it can be taken out of a loop.
        let word = home.base() + address_of(self);
        quiet_all_but_stores();
        let duties = Duties::now();
        home.note_release();
        // SAFETY: every PE has this lock at this address, and only its holder writes the byte that
        // says it is held. Nothing has changed the list since the reading.
        unsafe {
            if !duties.are_none() {
                core::hint::cold_path();
                let own: u32 = access::load(address_of(self));
                confirm_from(duties.first_link());
                if own & NAME_BIT != 0 {
                    self.state.store(0);
                    queue::hand_over(own);
                    return forget_successor();
                }
            }
            store_last(word, 0u8);
        }
    }

    /// `found` is the lock's word on its home, as it was.
    #[inline(never)]
    fn wait(&self, found: u32) {
        let (lock, home) = (address_of(self), self.home());
        let word = home.base() + lock;
        // The program may forget the guard and free the lock, which must wait for the writes to it.
        home.note_release();
        // SAFETY: this is a lock with that home, and the count is this PE's own.
        unsafe { wait_for_turn(lock, found, home.global_base(), count_of_successors(), word) }
    }

    #[inline(always)]
    fn home(&self) -> Home {
        Home::of(address_of(self))
    }

    /// Returns the lock's word as it was.
    #[inline(always)]
    fn take_if_free(&self) -> u32 {
        // SAFETY: the base is global, and every PE has this lock at this address.
        unsafe { test_and_set(self.home().global_base() + address_of(self), HELD) }
    }
}
