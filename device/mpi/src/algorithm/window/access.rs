//! Where an access leads, and whether it may.

use core::ffi::c_int;

use eshmem::message::raw::{Buffer, Remote};
use eshmem_contract::probe;

use super::active::await_post;
use super::dynamic::{ANY_DYNAMIC, is_attached};
use crate::base::error::{Error, Result, ensure};
use crate::base::{Address, PROC_NULL};
use crate::object::datatype::Datatype;
use crate::object::window::{Access, Epoch, Flavor, WindowHandle};

/// The far end of an access, as the program gave it.
#[derive(Clone, Copy)]
pub struct Target {
    pub window: WindowHandle,
    pub rank: c_int,
    pub displacement: usize,
    pub count: c_int,
    pub datatype: Datatype,
}

impl Target {
    /// The memory, unless there is none. It lies in the window, and may be used now.
    #[inline(always)]
    pub fn reach(self) -> Result<Option<Remote>> {
        // Any origin that is not null gives the layout.
        const ORIGIN: Address = Address::new(8);
        let items = self.datatype.buffer(ORIGIN, self.count)?;
        let offset = items.address.distance_from(ORIGIN);
        let (lowest, span) = if items.shape.is_null() {
            (offset, items.bytes)
        } else {
            self.datatype.span(self.count)?
        };
        let Some((pe, anchor)) = locate(self.window, self.rank, self.displacement, lowest, span)?
        else {
            return Ok(None);
        };
        let origin = anchor.wrapping_sub(lowest);
        probe::MpiTarget(origin, self.count, self.datatype, pe.number());
        let buffer = Buffer { address: origin.wrapping_add(offset), ..items };
        Ok(Some(Remote { pe, anchor, buffer }))
    }
}

/// The PE and address of the `span` bytes that start `lowest` bytes from the displacement.
#[inline(never)]
fn locate(
    window: WindowHandle,
    rank: c_int,
    displacement: usize,
    lowest: usize,
    span: usize,
) -> Result<Option<(eshmem::Pe, Address)>> {
    let window = window.get()?;
    if rank == PROC_NULL {
        return Ok(None);
    }
    let member = window.member(rank as usize)?;
    if window.epoch.get() != Epoch::Fence {
        ensure(member.access.get() != Access::None, Error::Epoch)?;
        await_post(window, rank as usize);
    }
    if span == 0 {
        return Ok(None);
    }
    if ANY_DYNAMIC.get() && window.flavor == Flavor::Dynamic {
        let (pe, start) = (member.home, Address::new(displacement.wrapping_add(lowest)));
        // SAFETY: a member's control stays until all members free the window.
        ensure(unsafe { is_attached(pe, member.control, start, span) }, Error::Unattached)?;
        return Ok(Some((pe, start)));
    }
    let start = scaled(displacement, member.unit).and_then(|at| at.checked_add(lowest as isize));
    let start = start.ok_or(Error::Range)? as usize;
    ensure(start <= member.bytes && span <= member.bytes - start, Error::Range)?;
    Ok(Some((member.home, member.base + start)))
}

/// A displacement in bytes. Shifts are quicker than a product that is checked for overflow.
#[inline(always)]
fn scaled(displacement: usize, mut unit: usize) -> Option<isize> {
    let (mut term, mut sum) = (displacement as isize, 0isize);
    while unit > 1 {
        if unit & 1 != 0 {
            sum = sum.checked_add(term)?;
        }
        (term, unit) = (term.checked_add(term)?, unit / 2);
    }
    sum.checked_add(term)
}
