//! Messages that came before their receive, in the order in which they came.
//!
//! They are listed by their sender's rank, so that one sender's flood, which may lie in DRAM, does
//! not slow the receives from another.

use core::cell::Cell;
use core::mem::offset_of;
use core::ptr::null;
use core::slice;

use super::allocator::{self, settle, settle_both};
use super::buffer::Buffer;
use super::packet::kind;
use super::request::Envelope;
use crate::chip::access;
use crate::chip::address::{Address, Base, LocalAddress, RemoteAddress, address_of};
use crate::chip::per_core::PerCore;
use crate::transport::mesh::identity::my_pe;
use crate::transport::pe::Pe;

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
    pub address: LocalAddress,
}

/// Any data follows the record.
pub struct Held {
    pub arrival: Cell<Arrival>,
    next: Link,
    bytes: usize,
    /// Counts up, and wraps.
    number: usize,
}

type Link = PerCore<*const Held>;

struct List {
    first: Link,
    /// The last record's link, if there is a record.
    end: PerCore<*const Link>,
}

static LISTS: [List; 16] =
    [const { List { first: Link::new(null()), end: PerCore::new(null()) } }; _];
/// How many messages have been held.
static KEPT: PerCore<usize> = PerCore::new(0);
/// The memory that the records take up.
static BYTES: PerCore<usize> = PerCore::new(0);
/// How many of them are offers that block their senders.
static BLOCKING_OFFERS: PerCore<usize> = PerCore::new(0);

impl Held {
    /// An unlisted record with room for `data` bytes, if there is memory for it.
    #[inline(never)]
    fn new(arrival: &Arrival, data: usize, number: usize) -> Option<&'static Self> {
        let bytes = size_of::<Self>() + data;
        let address = if allocator::may_hold(BYTES.get() + bytes) {
            allocator::take(bytes)
        } else {
            Address::NULL
        };
        if address == Address::NULL {
            return None;
        }
        BYTES.update(|all| all + bytes);
        let record = address.pointer::<Self>();
        // SAFETY: the block is new and big enough, and lives until `free`.
        unsafe {
            record.write(Self {
                arrival: Cell::new(*arrival),
                next: Link::new(null()),
                bytes,
                number,
            });
            settle(address);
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
    let (data, number) = (if is_whole { arrival.length } else { 0 }, KEPT.get());
    let Some(record) = Held::new(arrival, data, number) else { return false };
    let list = List::of(arrival.envelope);
    KEPT.set(number.wrapping_add(1));
    // SAFETY: the arrival's data may be read, and the record has room for it. A list that is not
    // empty has an end.
    unsafe {
        if is_whole {
            record.data().fill_from(&Buffer::dense(arrival.address, arrival.length));
            record.note_whole();
        }
        let end = list.end.replace(&record.next);
        let link = if list.first.get().is_null() { &list.first } else { &*end };
        link.set(record);
        settle_both(address_of(link), address_of(record));
    }
    BLOCKING_OFFERS.update(|count| count + usize::from(arrival.kind == kind::BLOCKING_OFFER));
    true
}

/// A listed record. It is good until the list next changes.
pub struct Entry {
    link: &'static Link,
}

impl List {
    #[inline(always)]
    fn of(envelope: Envelope) -> &'static Self {
        &LISTS[envelope.rank() % LISTS.len()]
    }

    /// The oldest message of which `wanted` holds.
    #[inline(always)]
    fn find(&'static self, wanted: impl Fn(&Arrival) -> bool) -> Option<Entry> {
        let mut link = &self.first;
        loop {
            // SAFETY: listed records are alive, and nothing changes them meanwhile.
            let record = unsafe { link.get().as_ref()? };
            if wanted(&record.arrival.get()) {
                return Some(Entry { link });
            }
            link = &record.next;
        }
    }
}

/// Whether [`find`] could find anything.
#[inline(always)]
pub fn may_have(wanted: Envelope) -> bool {
    BYTES.get() != 0 && (wanted.is_from_any() || !List::of(wanted).first.get().is_null())
}

/// Where the envelope lies of the offer of this PE's `request`, if the PE at `base` holds that.
///
/// # Safety
/// That PE leaves its lists as they are meanwhile.
#[inline(always)]
pub unsafe fn offer_at(
    base: Base,
    envelope: Envelope,
    request: LocalAddress,
) -> Option<RemoteAddress> {
    let wanted = (kind::OFFER, envelope, my_pe(), request);
    let mut link = base + address_of(&List::of(envelope).first);
    loop {
        // SAFETY: every PE has its lists at this address, and a listed record is alive.
        let record = unsafe {
            let next = Some(Address::new(access::load(link))).filter(|&it| it != Address::NULL)?;
            &*base.reach(next).pointer::<Held>()
        };
        let held = record.arrival.get();
        if (held.kind, held.envelope, held.sender, held.address) == wanted {
            return Some(Base::LOCAL + address_of(&record.arrival) + offset_of!(Arrival, envelope));
        }
        link = Base::LOCAL + address_of(&record.next);
    }
}

/// An offer that its sender has taken back.
#[inline(always)]
pub fn find_withdrawn() -> Option<Entry> {
    LISTS.iter().find_map(|list| list.find(|held| held.envelope.is_withdrawn()))
}

/// The oldest message that `wanted` accepts.
#[inline(always)]
pub fn find(wanted: Envelope) -> Option<Entry> {
    if BYTES.get() == 0 {
        return None;
    }
    let lists = if wanted.is_from_any() { &LISTS[..] } else { slice::from_ref(List::of(wanted)) };
    let (mut oldest, mut greatest_age) = (None, 0);
    for entry in lists.iter().filter_map(|list| list.find(|held| wanted.accepts(held.envelope))) {
        let age = KEPT.get().wrapping_sub(entry.record().number);
        if age >= greatest_age {
            (oldest, greatest_age) = (Some(entry), age);
        }
    }
    oldest
}

impl Entry {
    #[inline(always)]
    fn record(&self) -> &Held {
        // SAFETY: an entry's link points to a listed record, which is alive.
        unsafe { &*self.link.get() }
    }

    #[inline(always)]
    pub fn arrival(&self) -> &Arrival {
        // SAFETY: only `note_whole` and `readdress` change an arrival, and neither has borrowed it.
        unsafe { &*self.record().arrival.as_ptr() }
    }

    /// Gives it a `new` envelope with the same rank.
    #[inline(always)]
    pub fn readdress(self, new: Envelope) {
        self.record().arrival.update(|arrival| Arrival { envelope: new, ..arrival });
        settle(address_of(self.record()));
    }

    /// Makes room for the data of an offer. The caller has to fill it.
    #[inline(always)]
    pub fn make_room(self) -> Option<&'static Held> {
        let record = Held::new(self.arrival(), self.arrival().length, self.record().number)?;
        self.replace(Some(record));
        Some(record)
    }

    /// Frees the record, and lists `other` in its place if there is one.
    #[inline(never)]
    pub fn replace(self, other: Option<&'static Held>) {
        let (record, mut link) = (self.link.get(), self.link);
        // SAFETY: the record is listed, and nothing uses it once it is not.
        unsafe {
            let (next, bytes) = ((*record).next.get(), (*record).bytes);
            let Arrival { envelope, kind, .. } = *self.arrival();
            if let Some(other) = other {
                link.set(other);
                link = &other.next;
            }
            link.set(next);
            settle_both(address_of(self.link), address_of(link));
            if next.is_null() {
                List::of(envelope).end.set(link);
            }
            BLOCKING_OFFERS.update(|count| count - usize::from(kind == kind::BLOCKING_OFFER));
            BYTES.update(|all| all - bytes);
            allocator::give(address_of(record), bytes);
        }
    }
}

#[inline(always)]
pub fn has_blocking_offer() -> bool {
    BLOCKING_OFFERS.get() != 0
}

/// An offer that blocks its sender and is short enough to be taken in.
#[inline(always)]
pub fn find_blocking_offer() -> Option<Entry> {
    let wanted = |held: &Arrival| held.kind == kind::BLOCKING_OFFER && held.length <= MOST_RESCUED;
    LISTS.iter().find_map(|list| list.find(wanted))
}
