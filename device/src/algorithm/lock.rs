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
use crate::chip::address::{Base, RemoteAddress, address_of};
use crate::chip::instruction::{test_and_set, work_out_now};
use crate::transport::cell::SymmetricCell;
use crate::transport::mesh::atomic_guard::Guard;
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

/// The name of the PE after this one in its queue.
// SAFETY: it is a static in SRAM.
static SUCCESSOR: SymmetricCell<u32> = unsafe { SymmetricCell::zeroed() };
/// Not 0 once the PE before has handed the lock over.
// SAFETY: it is a static in SRAM.
static HANDED_OVER: SymmetricCell<u32> = unsafe { SymmetricCell::zeroed() };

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
            self.wait_for_turn();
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
            if duties.are_none() {
                return access::store(word, 0u8);
            }
            core::hint::cold_path();
            duties.confirm();
            self.pass_on(word);
        }
    }

    /// Hands the lock to this PE's successor, or else frees it at `word`.
    ///
    /// # Safety
    /// This PE holds it, and `word` is its address on its home.
    #[inline(never)]
    unsafe fn pass_on(&self, word: RemoteAddress) {
        // SAFETY: the lock is one aligned word. `wait_for_turn` left the successor's name, if
        // there is one, in its lower half.
        unsafe {
            let own = access::load::<u32>(address_of(self));
            if own & NAME_BIT == 0 {
                core::hint::cold_path();
                return store_last(word, 0u8);
            }
            self.state.store(0);
            tell(own, &HANDED_OVER, own);
        }
        count_successors(-1);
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
    fn wait_for_turn(&self) {
        // Every instruction under the guard holds up all who want to join.
        let me = work_out_now((own_base().get() >> CORE_ID_SHIFT) as u32 | NAME_BIT);
        let home = self.home().route().base();
        let word = home + address_of(self);
        // The program may forget the guard and free the lock, which must wait for what follows.
        self.home().note_release();
        let guard = Guard::take_unordered(home);
        // SAFETY: every PE has this lock at this address, and only a holder of the guard writes the
        // tail or makes a PE due. The tail holds nobody or a PE's name.
        unsafe {
            let found = access::load::<u32>(word);
            if found < DUE {
                core::hint::cold_path();
                access::store(word + 1, 1u8);
                guard.release();
                poll(word, |word: u32| word << 16 == DUE << 16);
                return access::store(word, HELD as u16);
            }
            guard.write(&self.tail, me as u16);
            guard.release();
            count_successors(1);
            let predecessor = found >> 16;
            if predecessor == NOBODY {
                core::hint::cold_path();
                // Once the tail has arrived, no TESTSET can succeed.
                poll(word, |word: u32| word != 0 && word as u16 == 0);
            } else {
                tell(predecessor, &SUCCESSOR, me);
                Backend::wait_until(&HANDED_OVER, |word| word != 0);
            }
        }

        let mut successor = SUCCESSOR.load();
        HANDED_OVER.store(0);
        if successor == NOBODY {
            core::hint::cold_path();
            if self.close_queue(home, me) {
                return count_successors(-1);
            }
            successor = Backend::wait_until(&SUCCESSOR, |name| name != NOBODY);
        }
        SUCCESSOR.store(NOBODY);
        self.state.store(successor as u16);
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
