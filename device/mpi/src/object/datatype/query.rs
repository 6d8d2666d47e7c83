//! What a type is called, how it was made, and how much of it a message held.

use core::ffi::c_int;
use core::ptr::null_mut;

use eshmem::__private::PerCore;

use super::{Combiner, Datatype, List, NUMBER_SHIFT, Properties};
use crate::base::UNDEFINED;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{allocate, settle};
use crate::object::attribute::{Kind, Owner};
use crate::object::name::Name;

/// By the number in a basic type's handle, from 1.
const BASIC_NAMES: &str = "MPI_CHAR MPI_SIGNED_CHAR MPI_UNSIGNED_CHAR MPI_BYTE MPI_WCHAR MPI_SHORT \
    MPI_UNSIGNED_SHORT MPI_INT MPI_UNSIGNED MPI_LONG MPI_UNSIGNED_LONG MPI_LONG_LONG_INT \
    MPI_UNSIGNED_LONG_LONG MPI_FLOAT MPI_DOUBLE MPI_LONG_DOUBLE MPI_PACKED MPI_INT8_T MPI_INT16_T \
    MPI_INT32_T MPI_INT64_T MPI_UINT8_T MPI_UINT16_T MPI_UINT32_T MPI_UINT64_T MPI_C_BOOL \
    MPI_C_COMPLEX MPI_C_DOUBLE_COMPLEX MPI_C_LONG_DOUBLE_COMPLEX MPI_AINT MPI_OFFSET MPI_COUNT \
    MPI_LB MPI_UB";
const PAIR_NAMES: &str =
    "MPI_FLOAT_INT MPI_DOUBLE_INT MPI_LONG_INT MPI_2INT MPI_SHORT_INT MPI_LONG_DOUBLE_INT";

/// A predefined type that the program has named. These records are never freed.
struct Renamed {
    datatype: Datatype,
    name: Name,
    next: *mut Renamed,
}

static RENAMED: PerCore<*mut Renamed> = PerCore::new(null_mut());

impl Datatype {
    /// Where the program's name for it is kept, if anywhere. That may be written.
    fn name_place(self) -> Option<*mut Name> {
        // SAFETY: a derived type's record is live, and so is every listed `Renamed`.
        unsafe {
            if let Some(record) = self.derived() {
                return Some(&raw mut (*record).name);
            }
            let mut renamed = RENAMED.get().as_mut()?;
            while renamed.datatype != self {
                renamed = renamed.next.as_mut()?;
            }
            Some(&raw mut renamed.name)
        }
    }

    /// It stays until the type is renamed or freed.
    pub fn name(self) -> &'static [u8] {
        if let Some(place) = self.name_place() {
            // SAFETY: `name_place` gives a live name.
            return unsafe { *place }.or(b"");
        }
        let (names, numbered) = match self.value_of_pair() {
            Some(value) => (PAIR_NAMES, value),
            None => (BASIC_NAMES, self),
        };
        let index = (numbered.0 >> NUMBER_SHIFT).wrapping_sub(1);
        names.as_bytes().split(|&byte| byte == b' ').nth(index).unwrap_or_default()
    }

    /// # Safety
    /// The old [`name`](Self::name) is not used again.
    pub unsafe fn rename(self, name: Name) -> Result {
        if let Some(place) = self.name_place() {
            // SAFETY: the place may be written, and held the only copy of the old name.
            unsafe { place.replace(name).free() };
            settle(place);
        } else {
            let new = allocate::<Renamed>(size_of::<Renamed>())?;
            // SAFETY: the block is new, and has room for the record.
            unsafe { new.write(Renamed { datatype: self, name, next: RENAMED.replace(new) }) };
            settle(new);
        }
        Ok(())
    }

    /// Its constructor, and the length of each [`List`].
    pub fn envelope(self) -> (Combiner, [usize; 3]) {
        self.record().map_or((Combiner::Named, [0; 3]), |record| (record.combiner, record.lengths))
    }

    /// Its properties, if its bounds mean anything.
    pub fn measured(self) -> Result<Properties> {
        let properties = self.properties()?;
        ensure(!properties.is_oversized, Error::Oversized)?;
        Ok(properties)
    }

    #[inline(always)]
    pub fn owner(self) -> Result<Owner> {
        ensure(self != Self::NULL, Error::Type).and(Ok(Owner(Kind::Type, self.0)))
    }

    /// The bytes of data in an item.
    #[inline(always)]
    pub fn size(self) -> usize {
        self.record().map_or(self.basic_size(), |record| record.shape.size)
    }

    /// The one predefined type that all its data has.
    #[inline(always)]
    pub fn element(self) -> Result<Self> {
        let element = if self.is_basic() { self } else { self.properties()?.element };
        ensure(element != Self::NULL, Error::UnequalTypes).and(Ok(element))
    }

    /// From the origin of `count` items to their lowest byte, and from there to their end.
    #[inline(never)]
    pub fn span(self, count: c_int) -> Result<(usize, usize)> {
        let mut properties = self.measured()?;
        if count == 0 || properties.size == 0 {
            return Ok((0, 0));
        }
        let [lower, upper] = properties.true_bounds;
        let to_last_item = properties.product(count as isize - 1, properties.extent());
        ensure(!properties.is_oversized, Error::Oversized)?;
        let lowest = lower.wrapping_add(to_last_item.min(0));
        Ok((lowest as usize, upper.abs_diff(lower).saturating_add(to_last_item.unsigned_abs())))
    }

    /// How many basic elements `bytes` of these items hold, unless they end inside one.
    pub fn elements_in(mut self, mut bytes: usize) -> Result<c_int> {
        let mut elements = 0;
        // Each round counts the whole items, and goes on with the type in which the rest ends.
        loop {
            let this = self;
            let whole = this.measured()?;
            let Some(items) = bytes.checked_div(whole.size) else { break };
            elements += items * whole.elements;
            bytes -= items * whole.size;
            let Some(record) = this.record().filter(|_| bytes != 0) else { break };
            self = this.old_types().next().unwrap_or(record.hidden);
            if record.combiner == Combiner::Struct {
                let lengths = this.arguments(List::Integers).iter().skip(1);
                for (member, &length) in this.old_types().zip(lengths) {
                    let whole = member.properties()?;
                    self = member;
                    if bytes < length * whole.size {
                        break;
                    }
                    elements += length * whole.elements;
                    bytes -= length * whole.size;
                }
            }
        }
        Ok(if bytes == 0 { elements as c_int } else { UNDEFINED })
    }
}
