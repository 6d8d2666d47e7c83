//! Each team's communicator, and barriers.

use core::ffi::c_int;
use std::collections::BTreeMap;

use eshmem_cluster::{self as library, Comm};

use crate::algorithm::ranks::{Members, Ring};
use crate::chip::per_core::PerCore;
use crate::transport::job::worlds;
use crate::transport::{Backend, Transport};

/// By the first PE, the last and the stride.
static COMMUNICATORS: PerCore<BTreeMap<[c_int; 3], Comm>> = PerCore::new(BTreeMap::new());

/// A team's first collective makes its communicator, which takes only the members.
#[inline(always)]
pub fn communicator(members: Members, ring: Ring) -> Comm {
    fn of_some(Members { first, stride }: Members, size: usize) -> Comm {
        let (first, stride) = (first as c_int, if size == 1 { 1 } else { stride as c_int });
        let last = first + (size as c_int - 1) * stride;
        // SAFETY: `COMMUNICATORS` has checked the thread, and a team is made of PEs that exist.
        let make = || unsafe { library::new_team(first, last, stride) };
        COMMUNICATORS.with(|made| *made.entry([first, last, stride]).or_insert_with(make))
    }

    if members.are_all_pes(ring) { worlds().collectives } else { of_some(members, ring.size) }
}

#[inline]
pub fn barrier(members: Members, ring: Ring) {
    Backend::quiet();
    // SAFETY: this PE is a member.
    unsafe { library::barrier(communicator(members, ring)) }
}

#[inline]
pub fn barrier_all() {
    barrier(Members::ALL, Ring { size: Backend::pe_count(), rank: Backend::my_pe().number() });
}
