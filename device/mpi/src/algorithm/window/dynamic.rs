//! The memory that is attached to dynamic windows. Each member lists its own, and origins read
//! that list under its atomic guard.

use core::cell::Cell;

use eshmem::__private::{PerCore, SHMEM, address_of};
use eshmem::Pe;
use eshmem::message::raw::Remote;
use eshmem_contract::probe;

use super::visibility::{confirm_stores, note_memory};
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{allocate, deallocate, settle};
use crate::base::{Address, BOTTOM};
use crate::object::window::{Control, Flavor, Region, Window};

/// Only the making of a dynamic window sets it, so other programs leave this module out.
pub static ANY_DYNAMIC: PerCore<bool> = PerCore::new(false);

#[inline(never)]
fn relink(link: &Cell<Address>, region: Address) {
    Remote::dense(SHMEM.my_pe(), address_of(link), 0).exclusively(|_| {
        link.set(region);
        settle(link);
    });
}

/// # Safety
/// The memory may be read and written until it is detached.
pub unsafe fn attach(window: &Window, base: Address, bytes: usize) -> Result {
    ensure(window.flavor == Flavor::Dynamic, Error::Flavor)?;
    let (region, newest) = (allocate::<Region>(size_of::<Region>())?, &window.control.regions);
    // SAFETY: the block is new, and has room for the record.
    unsafe { region.write(Region { older: newest.clone(), base, bytes }) };
    settle(region);
    note_memory(base);
    confirm_stores();
    relink(newest, address_of(region));
    probe::MpiWindow(window.handle(), base, bytes);
    Ok(())
}

/// Detaches the newest region of which `wanted` holds.
#[inline(always)]
fn detach_where(window: &Window, wanted: impl Fn(&Region) -> bool) -> Result {
    let mut link = &window.control.regions;
    // SAFETY: listed regions are live, and `attach` allocated them. No origin can be reading one
    // once `relink` has taken it out.
    unsafe {
        while let Some(region) = link.get().pointer::<Region>().as_ref() {
            if wanted(region) {
                relink(link, region.older.get());
                deallocate(region);
                return Ok(());
            }
            link = &region.older;
        }
    }
    Err(Error::Attach)
}

pub fn detach(window: &Window, base: Address) -> Result {
    ensure(window.flavor == Flavor::Dynamic, Error::Flavor)?;
    detach_where(window, |region| region.base == base)
}

#[inline(always)]
pub fn detach_all(window: &Window) {
    while ANY_DYNAMIC.get() && detach_where(window, |_| true).is_ok() {}
}

/// Whether the first and the last of the `bytes` at `start` are attached. A datatype may have gaps
/// between them that are not.
///
/// # Safety
/// `pe` has a live [`Control`] at `control`.
#[inline(never)]
pub unsafe fn is_attached(pe: Pe, control: Address, start: Address, bytes: usize) -> bool {
    let last = start.wrapping_add(bytes - 1);
    // SAFETY: the control is live, and under the guard so is each region that it lists.
    Remote::dense(pe, control, 0).exclusively(|control| unsafe {
        let mut next = (*control.address.pointer::<Control>()).regions.get();
        let (mut has_start, mut has_last) = (false, false);
        while next != BOTTOM && !(has_start && has_last) {
            let region = &*Remote::dense(pe, next, 0).for_loads().pointer::<Region>();
            has_start |= start.distance_from(region.base) < region.bytes;
            has_last |= last.distance_from(region.base) < region.bytes;
            next = region.older.get();
        }
        has_start && has_last
    })
}
