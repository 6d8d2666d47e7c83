//! Fair locks.
//!
//! A lock is one word on its *home* PE: a byte that says it is held, a byte that says a PE is *due*
//! to get it next, and a half that names the last PE in its queue. With all 0, one TESTSET takes
//! it. Otherwise a PE becomes due, or if others wait already it joins the queue, and either keeps
//! every later TESTSET from succeeding. The PE that is due polls the home, and so does the first
//! in the queue. The others poll their own memory, and each is handed the lock by the one before.
//!
//! A PE waits in one queue at most, so all locks share its queue links. As it gets a lock it
//! therefore moves its successor into its own copy of that lock, or else closes the queue.

use eshmem_contract::memory::CORE_ID_SHIFT;

use crate::chip::access::{self, poll, store_last};
use crate::chip::address::{Base, address_of};
use crate::chip::instruction::{test_and_set, work_out_now};
use crate::transport::cell::SymmetricCell;
use crate::transport::mesh::atomic_guard::Guard;
use crate::transport::mesh::confirm::confirm_from;
use crate::transport::mesh::home::{Home, count_releases_as_puts};
use crate::transport::mesh::quiet::quiet_all_but_stores;
use crate::transport::mesh::route::{Duties, as_global, count_successors, own_base};
use crate::transport::{Backend, Transport};

module_role!(Synchronising, Lock);

const HELD: u32 = 1;
const DUE: u32 = 1 << 8;
const NOBODY: u32 = 0;
/// A PE's name in a queue is its core's id with this bit, so that one shift gives its base.
const NAME_BIT: u32 = 1 << 15;

/// How often the last PE of a queue looks for a successor before it closes the queue. That takes
/// about a round trip.
const PATIENCE: usize = 3;

/// What a PE's neighbours in a queue write into it.
#[repr(C, align(8))]
struct Links {
    /// Not 0 once the PE before has handed the lock over.
    handed_over: SymmetricCell<u32>,
    /// The name of the PE after this one.
    successor: SymmetricCell<u32>,
}

// SAFETY: it is a static in SRAM.
static LINKS: Links = unsafe { core::mem::zeroed() };

/// Zeros are a free lock.
#[repr(C, align(4))]
pub struct RawLock {
    /// [`HELD`] and [`DUE`], on the home. On a holder that has a successor, the successor's name.
    state: SymmetricCell<u16>,
    /// The name of the last PE in the queue.
    tail: SymmetricCell<u16>,
}

impl RawLock {
    #[inline(always)]
    pub fn acquire(&self) {
        if !self.take_if_free() {
            core::hint::cold_path();
            self.wait_for_turn(self.home().route().fixed_base());
        }
    }

    #[inline(always)]
    pub fn try_acquire(&self) -> bool {
        count_releases_as_puts();
        self.home().route().for_get();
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
        let word = home.route().fixed_base() + address_of(self);
        quiet_all_but_stores();
        let duties = Duties::now();
        home.note_release();
        // SAFETY: every PE has this lock at this address, and only its holder writes the byte that
        // says it is held.
        unsafe {
            if !duties.are_none() {
                core::hint::cold_path();
                confirm_from(duties.first_link());
                if self.hand_over() {
                    return;
                }
            }
            store_last(word, 0u8);
        }
    }

    /// Hands the lock to this PE's successor, and returns whether there is one.
    ///
    /// # Safety
    /// This PE holds it.
    #[inline(always)]
    unsafe fn hand_over(&self) -> bool {
        // SAFETY: the lock is one aligned word.
        let own = unsafe { access::load::<u32>(address_of(self)) };
        let has_successor = own & NAME_BIT != 0;
        if has_successor {
            self.state.store(0);
            // SAFETY: `wait_for_turn` left the successor's name in the lower half.
            unsafe { tell(own, &LINKS.handed_over, own) };
            count_successors(-1);
        }
        has_successor
    }

    #[inline(always)]
    fn home(&self) -> Home {
        Home::of(address_of(self))
    }

    #[inline(always)]
    fn take_if_free(&self) -> bool {
        let base = as_global(self.home().route().fixed_base());
        // SAFETY: the base is global, and every PE has this lock at this address.
        unsafe { test_and_set(base + address_of(self), HELD) == 0 }
    }

    #[inline(never)]
    #[role(Wait)]
    fn wait_for_turn(&self, home: Base) {
        // Every instruction under the guard holds up all who want to join.
        let me = work_out_now((own_base().get() >> CORE_ID_SHIFT) as u32 | NAME_BIT);
        let word = home + address_of(self);
        // The program may forget the guard and free the lock, which must wait for these writes.
        let note_writes = || self.home().note_release();
        let guard = Guard::take_unordered(home);
        // SAFETY: every PE has this lock at this address, and only a holder of the guard writes the
        // tail or makes a PE due. The tail holds nobody or a PE's name.
        unsafe {
            let found = access::load::<u32>(word);
            if found < DUE {
                core::hint::cold_path();
                access::store(word + 1, 1u8);
                guard.release();
                note_writes();
                poll(word, |word: u32| word << 16 == DUE << 16);
                return access::store(word, HELD as u16);
            }
            guard.write(&self.tail, me as u16);
            guard.release();
            match found >> 16 {
                NOBODY => {
                    core::hint::cold_path();
                    // Once the tail has arrived, no TESTSET can succeed.
                    poll(word, |word: u32| word != 0 && word as u16 == 0);
                    LINKS.handed_over.store(me);
                }
                predecessor => tell(predecessor, &LINKS.successor, me),
            }
        }
        note_writes();
        count_successors(1);
        // Reading both links at once takes a load out of every hand-over.
        // SAFETY: they are an aligned doubleword of cells.
        let links = unsafe { poll(address_of(&LINKS), |links: u64| links as u32 != 0) };
        let mut successor = (links >> 32) as u32;
        if successor == NOBODY {
            core::hint::cold_path();
            LINKS.handed_over.store(0);
            // Closing the queue would hold up a PE that is just joining it.
            let is_joined = (0..PATIENCE).any(|_| LINKS.successor.load() != NOBODY);
            if !is_joined && self.close_queue(home, me) {
                return count_successors(-1);
            }
            successor = Backend::wait_until(&LINKS.successor, |name| name != NOBODY);
        }
        // SAFETY: both neighbours have written, and neither does again before the next join.
        unsafe { access::store(address_of(&LINKS), 0u64) };
        self.state.store(successor as u16);
    }

    /// Leaves the lock held with no queue, unless a PE has joined after the one named `me`.
    #[inline(always)]
    fn close_queue(&self, home: Base, me: u32) -> bool {
        // A PE that has the guard may well be about to become the successor.
        let guard = loop {
            if let Some(guard) = Guard::try_take_unordered(home) {
                break guard;
            } else if LINKS.successor.load() != NOBODY {
                return false;
            }
        };
        let is_last = guard.read(&self.tail) == me as u16;
        if is_last {
            // SAFETY: the word is the lock's on its home, and only a holder of the guard writes the
            // tail.
            unsafe { access::store(home + address_of(self), HELD) };
        }
        guard.release();
        is_last
    }
}

/// # Safety
/// The lower half of `name` is that of a PE.
#[inline(always)]
unsafe fn tell(name: u32, link: &SymmetricCell<u32>, value: u32) {
    // SAFETY: the shift leaves the PE's base, and it has this cell at this address.
    unsafe { store_last(Base::new((name as usize) << CORE_ID_SHIFT) + address_of(link), value) }
}
