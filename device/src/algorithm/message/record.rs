//! Operations on the private heap, where they stay put while they are under way.

use core::cell::Cell;
use core::ptr::null;

use bytemuck::Zeroable;

use super::allocator;
use super::collective::Collective;
use super::progress::{await_progress, wait};
use super::request::{Envelope, Receipt, Request};
use super::schedule::Schedule;
use crate::chip::address::address_of;
use crate::chip::panic::fail;

/// What a list knows of one operation. The request or the collective follows it.
#[repr(C, align(8))]
pub struct Record {
    older: Cell<*const Record>,
    /// What points to this record.
    link: Cell<*const Cell<*const Record>>,
    is_collective: bool,
}

impl Record {
    #[inline(always)]
    fn bytes(is_collective: bool) -> usize {
        size_of::<Self>()
            + if is_collective { size_of::<Collective>() } else { size_of::<Request>() }
    }

    /// # Safety
    /// An `O` follows the record, which stays for `'a`.
    #[inline(always)]
    unsafe fn operation<'a, O>(&self) -> &'a O {
        // SAFETY: an `O` lies right after the record.
        unsafe { &*(address_of(self) + size_of::<Self>()).pointer() }
    }

    /// Whether its operation is.
    #[inline]
    pub fn is_complete(&self) -> bool {
        // SAFETY: the flag says what follows.
        unsafe {
            if self.is_collective {
                self.operation::<Collective>().is_complete()
            } else {
                self.operation::<Request>().is_complete()
            }
        }
    }

    /// Waits for the operation, frees the record, and tells how a receive went.
    ///
    /// # Safety
    /// The record is listed, and is not used again.
    #[inline(never)]
    pub unsafe fn finish(record: *const Self) -> Receipt {
        // SAFETY: a listed record and its neighbours are alive, and the flag says what follows.
        unsafe {
            let this = &*record;
            let mut receipt = Receipt { envelope: Envelope::zeroed(), length: 0, capacity: 0 };
            if this.is_collective {
                while !this.is_complete() {
                    await_progress();
                }
                if this.operation::<Collective>().was_truncated() {
                    fail!("mismatched collective: another member passes more data than this one")
                }
            } else {
                wait(this.operation());
                receipt = this.operation::<Request>().receipt();
            }
            (*this.link.get()).set(this.older.get());
            if let Some(older) = this.older.get().as_ref() {
                older.link.set(this.link.get());
            }
            allocator::give(address_of(record), Self::bytes(this.is_collective));
            receipt
        }
    }
}

/// A list of records. It must not move while it has any.
pub struct Records {
    newest: Cell<*const Record>,
}

impl Records {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { newest: Cell::new(null()) }
    }

    /// The record that was added last, unless all are finished.
    #[inline(always)]
    pub fn newest(&self) -> Option<*const Record> {
        Some(self.newest.get()).filter(|record| !record.is_null())
    }

    /// Lists a request that has nothing to do yet.
    #[inline(always)]
    #[track_caller]
    pub fn add_request(&self) -> (*const Record, &Request) {
        self.keep(false, Request::new())
    }

    /// Lists a collective that has yet to be started.
    #[inline(always)]
    #[track_caller]
    pub fn add_collective(&self, schedule: Schedule) -> (*const Record, &Collective) {
        self.keep(true, Collective::new(schedule))
    }

    /// Lists a record. The caller has to put its operation after it.
    #[inline(never)]
    #[track_caller]
    fn add(&self, is_collective: bool) -> *const Record {
        let record = allocator::take(Record::bytes(is_collective)).pointer::<Record>();
        if record.is_null() {
            fail!("there is no memory left for another message under way: wait for some first")
        }
        let older = self.newest.replace(record);
        // SAFETY: the block is new, listed records are alive, and the list does not move.
        unsafe {
            record.write(Record {
                older: Cell::new(older),
                link: Cell::new(&self.newest),
                is_collective,
            });
            if let Some(older) = older.as_ref() {
                older.link.set(&(*record).older);
            }
        }
        record
    }

    /// Lists `operation`, and gives it where it stays until its record is finished.
    #[inline(always)]
    #[track_caller]
    fn keep<O>(&self, is_collective: bool, operation: O) -> (*const Record, &O) {
        let record = self.add(is_collective);
        // SAFETY: the block has room for the operation that `is_collective` names, which is `O`.
        unsafe {
            let place = record.add(1).cast::<O>().cast_mut();
            place.write(operation);
            (record, &*place)
        }
    }
}
