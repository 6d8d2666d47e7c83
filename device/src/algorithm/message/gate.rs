//! Keeps a PE that matches messages apart from a sender that visits it to take an offer back.
//!
//! Each raises its own flag and then reads the other's, and the PE gives way. Only a visitor reads
//! the PE's flag or writes the other atomics, so none of this is left in a program that cancels
//! nothing.

use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::held;
use super::remote::Remote;
use crate::chip::access::{self, poll, store_last};
use crate::chip::address::{Address, Base, address_of};
use crate::chip::per_core::PerCore;
use crate::transport::mesh::route::Route;
use crate::transport::pe::Pe;

static IS_MATCHING: AtomicBool = AtomicBool::new(false);
static IS_VISITED: AtomicBool = AtomicBool::new(false);
/// How many offers visitors have withdrawn, and how many of those this PE has dropped.
static WITHDRAWN: AtomicUsize = AtomicUsize::new(0);
static DROPPED: PerCore<usize> = PerCore::new(0);

/// Leave to match offers, and to change the lists of held messages. Its owner never waits for
/// another PE.
pub struct Matching(());

impl Matching {
    #[inline(never)]
    pub fn begin() -> Self {
        IS_MATCHING.store(true, Ordering::SeqCst);
        give_way();
        Self(())
    }
}

impl Drop for Matching {
    #[inline(never)]
    fn drop(&mut self) {
        if WITHDRAWN.load(Ordering::Relaxed) > DROPPED.get() {
            drop_withdrawn();
        }
        IS_MATCHING.store(false, Ordering::SeqCst);
    }
}

#[inline(always)]
#[role(Wait)]
fn give_way() {
    let is_visited = || IS_VISITED.load(Ordering::SeqCst);
    while is_visited() {
        IS_MATCHING.store(false, Ordering::SeqCst);
        while is_visited() {}
        IS_MATCHING.store(true, Ordering::SeqCst);
    }
}

#[inline(always)]
fn drop_withdrawn() {
    while let Some(entry) = held::find_withdrawn() {
        entry.replace(None);
        DROPPED.update(|count| count + 1);
    }
}

/// Runs `withdraw` on the base of `receiver`, while that matches nothing and has all of this PE's
/// packets. It tells whether it has withdrawn an offer, and so does this.
#[inline(always)]
pub fn visit(receiver: Pe, withdraw: impl FnOnce(Base) -> bool) -> bool {
    let base = Route::to(receiver).base();
    let (is_visited, count) = (base + address_of(&IS_VISITED), base + address_of(&WITHDRAWN));
    // SAFETY: every PE has these atomics at these addresses, and the guard admits one visitor.
    Remote::dense(receiver, Address::NULL, 0).exclusively(|_| unsafe {
        // Once this has arrived, so has all that went before it.
        store_last(is_visited, 1u8);
        poll(is_visited, |flag: u8| flag != 0);
        poll(base + address_of(&IS_MATCHING), |flag: u8| flag == 0);
        let is_withdrawn = withdraw(base);
        access::store(count, access::load::<usize>(count) + usize::from(is_withdrawn));
        store_last(is_visited, 0u8);
        is_withdrawn
    })
}
