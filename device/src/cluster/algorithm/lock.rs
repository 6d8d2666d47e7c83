//! A queue lock (Mellor-Crummey and Scott's), in which each PE waits on its own memory.

use crate::transport::cell::SymmetricCell;
use crate::transport::pe::Pe;
use crate::transport::seam::Update;
use crate::transport::{Backend, Transport};

/// A PE is named by its number plus 1, so zeros are a free lock.
#[repr(C)]
pub struct RawLock {
    /// On the first PE: the last one in the queue.
    last: SymmetricCell<u32>,
    /// The PE after this one in the queue.
    next: SymmetricCell<u32>,
    /// The PE before this one sets it to pass the lock on.
    is_granted: SymmetricCell<u32>,
}

fn own_name() -> u32 {
    Backend::my_pe().number() as u32 + 1
}

fn named(name: u32) -> Pe {
    // SAFETY: a lock's cells hold only 0 and what `own_name` gives, and callers rule out 0.
    unsafe { Pe::new_unchecked(name as usize - 1) }
}

impl RawLock {
    pub fn acquire(&self) {
        let me = own_name();
        let (before, _) =
            Backend::atomic_update_as(Update::Replace(me), &self.last, Pe::FIRST, true, |_| me);
        if before != 0 {
            Backend::atomic_set(&self.next, me, named(before));
            Backend::wait_until(&self.is_granted, |is_granted| is_granted != 0);
            Backend::atomic_set(&self.is_granted, 0, named(me));
        }
    }

    pub fn try_acquire(&self) -> bool {
        Backend::compare_swap::<u32, true>(&self.last, 0, own_name(), Pe::FIRST) == 0
    }

    /// # Safety
    /// This PE holds the lock.
    pub unsafe fn release(&self) {
        Backend::quiet();
        let me = own_name();
        if Backend::compare_swap::<u32, true>(&self.last, me, 0, Pe::FIRST) != me {
            Backend::wait_until(&self.next, |next| next != 0);
            let (next, _) =
                Backend::atomic_update_as(Update::Replace(0), &self.next, named(me), true, |_| 0);
            Backend::atomic_set(&self.is_granted, 1, named(next));
        }
    }
}
