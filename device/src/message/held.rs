//! Messages that came before their receive, in the order in which they came.

use core::cell::Cell;
use core::ptr::{null, with_exposed_provenance_mut};

use super::memory::{self, Buffer};
use super::packet::kind;
use super::request::Envelope;
use crate::Pe;
use crate::access::address_of;
use crate::per_core::PerCore;

/// The longest blocked message that a PE with nothing to do takes before it is received.
const MOST_RESCUED: usize = 16 * 1024;

/// A message, or the offer of one.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub envelope: Envelope,
    pub sender: Pe,
    pub length: usize,
    /// The kind of its packet. Below [`kind::OFFER`], all of it is here.
    pub kind: usize,
    /// Where its data is; or, in an offer, the sender's request.
    pub address: usize,
}

/// Any data follows the record.
pub struct Held {
    pub arrival: Cell<Arrival>,
    next: Link,
    bytes: usize,
}

type Link = Cell<*const Held>;

static FIRST: PerCore<*const Held> = PerCore::new(null());
/// The last record, if there is one.
static LAST: PerCore<*const Held> = PerCore::new(null());
/// The memory that the records take up.
static BYTES: PerCore<usize> = PerCore::new(0);
static MAY_HAVE_PRESSING: PerCore<bool> = PerCore::new(false);

#[inline(always)]
pub fn is_empty() -> bool {
    FIRST.get().is_null()
}

impl Held {
    /// An unlisted record with room for `data` bytes, if there is memory for it.
    #[inline(never)]
    fn new(arrival: &Arrival, data: usize) -> Option<&'static Self> {
        let bytes = size_of::<Self>() + data;
        let address = if memory::may_hold(BYTES.get() + bytes) { memory::take(bytes) } else { 0 };
        if address == 0 {
            return None;
        }
        BYTES.update(|all| all + bytes);
        let record = with_exposed_provenance_mut::<Self>(address);
        // SAFETY: the block is new and big enough, and lives until `free`.
        unsafe {
            record.write(Self { arrival: Cell::new(*arrival), next: Cell::new(null()), bytes });
            Some(&*record)
        }
    }

    /// The room for its data.
    #[inline(always)]
    pub fn data(&self) -> Buffer {
        Buffer::dense(address_of(self) + size_of::<Self>(), self.bytes - size_of::<Self>())
    }

    /// Notes that all of the message is in [`data`](Self::data).
    #[inline(always)]
    pub fn note_whole(&self) {
        let address = self.data().address;
        self.arrival.update(|arrival| Arrival { kind: kind::EAGER, address, ..arrival });
    }
}

/// Keeps a message for a later receive, unless there is no memory for it.
///
/// # Safety
/// The arrival's data may be read.
#[inline(never)]
pub unsafe fn keep(arrival: &Arrival) -> bool {
    let is_whole = arrival.kind < kind::OFFER;
    let Some(record) = Held::new(arrival, if is_whole { arrival.length } else { 0 }) else {
        return false;
    };
    // SAFETY: the caller's data; and `LAST` is a listed record if there is any.
    unsafe {
        if is_whole {
            record.data().fill_from(Buffer::dense(arrival.address, arrival.length));
            record.note_whole();
        }
        let last = LAST.replace(record);
        if is_empty() { &*FIRST } else { &(*last).next }.set(record);
    }
    if arrival.kind == kind::PRESSING_OFFER {
        MAY_HAVE_PRESSING.set(true);
    }
    true
}

/// A listed record. It is good until the list next changes.
pub struct Entry {
    record: *const Held,
    /// The record before it, or null.
    before: *const Held,
}

/// The oldest message of which `wanted` holds.
#[inline(always)]
pub fn find(wanted: impl Fn(&Arrival) -> bool) -> Option<Entry> {
    let mut entry = Entry { record: FIRST.get(), before: null() };
    // SAFETY: listed records are alive, and nothing changes them meanwhile.
    unsafe {
        while !wanted(&*entry.record.as_ref()?.arrival.as_ptr()) {
            entry = Entry { record: (*entry.record).next.get(), before: entry.record };
        }
    }
    Some(entry)
}

impl Entry {
    #[inline(always)]
    pub fn arrival(&self) -> &Arrival {
        // SAFETY: the record is listed, and only a rescue changes one.
        unsafe { &*(*self.record).arrival.as_ptr() }
    }

    /// Frees the record, and lists `other` in its place if there is one.
    #[inline(never)]
    pub fn replace(self, other: Option<&Held>) {
        // SAFETY: both records are listed, and nothing uses this one once it is not.
        unsafe {
            let (mut next, mut last) = ((*self.record).next.get(), self.before);
            if let Some(other) = other {
                other.next.set(next);
                (next, last) = (other, other);
            }
            self.before.as_ref().map_or(&*FIRST, |before| &before.next).set(next);
            if LAST.get() == self.record {
                LAST.set(last);
            }
            let bytes = (*self.record).bytes;
            BYTES.update(|all| all - bytes);
            memory::give(address_of(self.record), bytes);
        }
    }
}

#[inline(always)]
pub fn may_have_pressing() -> bool {
    MAY_HAVE_PRESSING.get()
}

/// Makes room for the data of an offer that blocks its sender. The caller has to fill it.
#[inline(always)]
pub fn make_room_for_pressing() -> Option<&'static Held> {
    let entry = find(|held| held.kind == kind::PRESSING_OFFER && held.length <= MOST_RESCUED);
    let record = entry.and_then(|entry| {
        let record = Held::new(entry.arrival(), entry.arrival().length)?;
        entry.replace(Some(record));
        Some(record)
    });
    MAY_HAVE_PRESSING.set(record.is_some());
    record
}
