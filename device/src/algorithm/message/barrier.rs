//! Barriers of all PEs that send no messages. Unlike in SHMEM's, a PE that has to wait keeps
//! messages moving.

use core::mem::offset_of;
use core::sync::atomic::AtomicU32;

use eshmem_contract::launch::{BarrierPlan, BarrierRound};

use super::progress::{await_late_word, await_word};
use crate::algorithm::collective::barrier_plan;
use crate::chip::access::{self, ordering_point, store_last};
use crate::chip::address::{LocalAddress, RemoteAddress, address_of};
use crate::transport::mesh::identity::my_pe;
use crate::transport::mesh::route::Route;
use crate::transport::pe::Pe;

/// Waits until every PE has called it. It has the plan and the signals of SHMEM's barrier.
#[inline(never)]
pub fn barrier() {
    let (mut round, turn_word) = (barrier_plan(), barrier_plan() + offset_of!(BarrierPlan, turn));
    // SAFETY: the host has filled in the plan, which is all atomics. Each target is a byte of some
    // PE's plan, and nobody writes this PE's word again until it has started another barrier.
    unsafe {
        let all_signals: usize = access::load(round + offset_of!(BarrierPlan, all_signals));
        let turn: usize = access::load(turn_word);
        access::store(turn_word, (all_signals - turn) as u8);
        while round != LocalAddress::NULL {
            // No PE writes these fields.
            let BarrierRound { targets, next, .. } = *round.pointer();
            let signal = |target: u32| {
                access::store(RemoteAddress::new(target as usize) + turn, all_signals as u8)
            };
            ordering_point();
            signal(targets[0]);
            signal(targets[1]);
            signal(targets[2]);
            await_word(round + turn, all_signals);
            access::store(round + turn, 0u32);
            round = LocalAddress::new(next as usize);
        }
    }
}

/// A barrier for one use, in as little code as may be, since every MPI program ends with it. A
/// token goes twice round the ring, from PE 0.
#[inline(never)]
pub fn last_barrier() {
    /// How often the token has come here.
    static LAPS: AtomicU32 = AtomicU32::new(0);

    let (laps, next) = (address_of(&LAPS), Route::to(my_pe().next()).base());
    for lap in 1..3 {
        // SAFETY: every PE has the atomic at this address.
        unsafe {
            await_late_word(laps, lap - usize::from(my_pe() == Pe::FIRST));
            store_last(next + laps, lap);
        }
    }
}
