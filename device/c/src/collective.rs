//! The collectives that only move bytes. They need neither `pSync` nor `pWrk`.

use core::ffi::c_int;

use eshmem::__private::{address_of, copy, fail, module_role};
use eshmem::Sym;
use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE, SRAM_SIZE};
use eshmem_contract::probe;

use crate::team::{Handle, team};
use crate::transfer::Shape;
use crate::{Address, cells};

module_role!(Collective, Internal);

#[inline(always)]
fn may_lie_in_dram(address: Address) -> bool {
    cfg!(symmetric_dram) && address_of(address).in_dram().is_some()
}

/// A collective's destination, which other PEs write.
///
/// # Safety
/// If a destination may lie at `address`, `count` elements do.
#[inline(always)]
pub unsafe fn destination<'a, T: eshmem::Pod>(address: Address, count: usize) -> &'a [Sym<T>] {
    #[cold]
    #[inline(never)]
    fn not_symmetric(address: usize) -> ! {
        fail!(
            "the destination of this collective, at {address:#x}, is not symmetric: use a global \
             or static variable, or shmem_malloc"
        )
    }

    // Taking 1 from null sets the high bits too. A range would take twice the instructions.
    let bits = address.addr() | address.addr().wrapping_sub(1);
    if bits >= SRAM_SIZE as usize && !may_lie_in_dram(address) {
        not_symmetric(address.addr())
    }
    // SAFETY: a destination may lie there, and not at null, so `count` elements lie there.
    unsafe { cells(address, count) }
}

entries! {
    fn team_sync(handle: Handle) {
        // SAFETY: a handle is null, predefined or a live team's.
        unsafe { team(handle).sync() };
    }

    fn team_barrier(handle: Handle) {
        // SAFETY: a handle is null, predefined or a live team's.
        unsafe { team(handle) }.barrier();
    }

    // The form for active sets leaves the root's destination alone.
    fn broadcast(
        handle: Handle, to: Address, from: Address, bytes: usize, root: c_int, fills_root: bool
    ) {
        // SAFETY: a handle is null, predefined or a live team's. `from` holds `bytes` on the root,
        // and so does `to` wherever it is filled.
        unsafe {
            let team = team(handle);
            let is_root = team.rank() == root as usize;
            if bytes != 0 {
                probe::Broadcast(to, from, bytes, root, team.rank(), fills_root);
                let data = if is_root { cells(from, bytes) } else { destination::<u8>(to, bytes) };
                team.broadcast_slice(data, root as usize);
                if is_root && fills_root && to != from {
                    copy(address_of(to), address_of(from), bytes);
                }
            }
        }
    }

    fn collect(handle: Handle, to: Address, from: Address, bytes: usize) {
        // SAFETY: a handle is null, predefined or a live team's. `from` holds `bytes`, and `to` has
        // room for every member's, which are all that is written.
        unsafe {
            probe::Collect(to, from, bytes);
            let source = if bytes == 0 { &[] } else { cells::<u8>(from, bytes) };
            let end = if may_lie_in_dram(to) { DRAM_BASE + DRAM_SIZE } else { SRAM_SIZE };
            let room = (end as usize).wrapping_sub(to.addr());
            let team = team(handle);
            team.collect(if to.is_null() { &[] } else { destination::<u8>(to, room) }, source);
        }
    }

    fn fcollect(handle: Handle, to: Address, from: Address, bytes: usize) {
        // SAFETY: a handle is null, predefined or a live team's. `from` holds `bytes`, and `to` as
        // many for each member.
        unsafe {
            let team = team(handle);
            if bytes != 0 {
                probe::CollectEqual(to, from, bytes, team.size());
                let to = address_of(destination::<u8>(to, 0));
                team.fcollect_blocks(to, address_of(from), bytes);
            }
        }
    }

    fn alltoall(handle: Handle, to: Address, from: Address, bytes: usize) {
        // SAFETY: a handle is null, predefined or a live team's. Both ends hold `bytes` for each
        // member.
        unsafe {
            if bytes != 0 {
                let team = team(handle);
                probe::AllToAll(to, from, 1, 1, bytes, 1, team.size());
                let to = address_of(destination::<u8>(to, 0));
                team.alltoall_blocks(to, address_of(from), bytes);
            }
        }
    }

    fn alltoalls(
        handle: Handle, to: Address, from: Address, to_stride: usize, from_stride: usize,
        count: usize, element: usize
    ) {
        // SAFETY: a handle is null, predefined or a live team's. Both ends hold a strided share for
        // each member.
        unsafe {
            let team = team(handle);
            probe::AllToAll(to, from, to_stride, from_stride, count, element, team.size());
            let (to_stride, from_stride) = (to_stride * element, from_stride * element);
            let share = Shape { to_stride, from_stride, block: element, count };
            let all_shares = Shape { count: count * team.size(), ..share };
            if let Some([all, from]) = all_shares.ends(to, from) {
                team.alltoall_strided(destination::<u8>(to, all.len()), from, share.strides());
            }
        }
    }
}
