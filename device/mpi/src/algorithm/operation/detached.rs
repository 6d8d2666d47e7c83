//! Operations that go on by themselves: buffered sends, and requests that the program has freed.

use core::cell::Cell;

use eshmem::__private::PerCore;
use eshmem::message::raw::{self, Buffer};
use eshmem_contract::probe;

use super::{Kind, Operation};
use crate::algorithm::point_to_point::packed;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{Scratch, settle};
use crate::base::{Address, BOTTOM};
use crate::object::comm::Comm;
use crate::object::datatype::Datatype;

/// Operations under way that the program has no handle for.
static DETACHED: PerCore<Option<Operation>> = PerCore::new(None);
/// Only the functions that detach set it, so other programs leave out the code for that.
static ANY_DETACHED: PerCore<bool> = PerCore::new(false);
/// What `MPI_Buffer_attach` was given. Only its size is used, as a limit.
static ATTACHED: PerCore<Option<(Address, usize)>> = PerCore::new(None);
static BUFFERED_BYTES: PerCore<usize> = PerCore::new(0);

impl Operation {
    /// Sends a copy of the data, which goes on by itself.
    ///
    /// # Safety
    /// `data` is readable, and `to` is a member's rank.
    #[inline(never)]
    pub(super) unsafe fn send_copy(
        self,
        comm: &'static Comm,
        data: Buffer,
        to: usize,
        tag: u32,
    ) -> Result {
        raw::progress();
        free_detached();
        let room = ATTACHED.get().map_or(0, |(_, size)| size);
        ensure(BUFFERED_BYTES.get() + data.bytes <= room, Error::NoRoomAttached)?;
        probe::MpiStart(self);
        // SAFETY: the new operation owns the block that its data lies in.
        let (copy, block) = unsafe {
            let (data, block) = packed(data)?;
            (Self::started(Kind::Send, comm, Datatype::NULL, data, Some((to, tag)))?, block)
        };
        copy.copy.set((block, data.bytes));
        BUFFERED_BYTES.update(|bytes| bytes + data.bytes);
        copy.next.set(DETACHED.replace(Some(copy)));
        settle(&*copy);
        Ok(())
    }

    /// Has the operation freed once it is complete.
    ///
    /// # Safety
    /// No copy of its handle is used again.
    pub unsafe fn detach(self) {
        ANY_DETACHED.set(true);
        self.next.set(DETACHED.replace(Some(self)));
        settle(self.0.as_ptr());
        free_detached();
    }
}

/// Frees the detached operations that are complete, and tells whether any send is not.
#[inline(never)]
fn free_detached() -> bool {
    let mut link: &Cell<Option<Operation>> = &DETACHED;
    let mut is_sending = false;
    while let Some(this) = link.get() {
        if this.is_complete() {
            link.set(this.next.get());
            settle(link);
            let (_, copied) = this.copy.replace((Scratch::NONE, 0));
            BUFFERED_BYTES.update(|bytes| bytes - copied);
            // SAFETY: it is complete, and the list had its only handle.
            unsafe { this.free() };
        } else {
            is_sending |= this.kind.get() != Kind::Receive;
            // SAFETY: the operation stays listed, and so live, for the rest of the loop.
            link = unsafe { &this.0.as_ref().next };
        }
    }
    is_sending
}

#[inline(always)]
pub fn finish_detached_sends() {
    while ANY_DETACHED.get() && free_detached() {
        raw::await_progress();
    }
}

/// Allows buffered sends of `size` bytes in all.
pub fn attach_buffer(address: Address, size: usize) -> Result {
    ensure(ATTACHED.get().is_none(), Error::AlreadyAttached)?;
    ANY_DETACHED.set(true);
    ATTACHED.set(Some((address, size)));
    Ok(())
}

/// Waits for the buffered sends, and gives back what was attached.
pub fn detach_buffer() -> (Address, usize) {
    while free_detached() && BUFFERED_BYTES.get() != 0 {
        raw::await_progress();
    }
    ATTACHED.take().unwrap_or((BOTTOM, 0))
}
