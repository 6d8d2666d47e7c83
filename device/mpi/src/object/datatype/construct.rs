//! The constructors. A regular type takes the same time and memory whatever its counts.

use core::ffi::c_int;
use core::ptr::null;

use eshmem::__private::{address_of, copy};
use eshmem::message::raw::{Part, Shape};
use eshmem_contract::probe;

use super::blocks::{Blocks, Placed, Unit};
use super::{Combiner, Datatype, Properties, Record, UPPER};
use crate::base::argument::counted;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{allocate, deallocate, settle};
use crate::object::name::Name;

/// How the program made a type: what `MPI_Type_get_contents` gives back.
pub struct Contents<'a> {
    combiner: Combiner,
    integers: &'a [&'a [c_int]],
    addresses: &'a [isize],
    types: &'a [Datatype],
}

/// One dimension of a subarray: `length` of its `size` items, from `start` on.
pub struct Dimension {
    pub size: c_int,
    pub length: c_int,
    pub start: c_int,
}

impl<'a> Contents<'a> {
    pub fn new(
        combiner: Combiner,
        integers: &'a [&'a [c_int]],
        addresses: &'a [isize],
        types: &'a [Datatype],
    ) -> Self {
        Self { combiner, integers, addresses, types }
    }

    fn lengths(&self) -> [usize; 3] {
        [self.integers.iter().map(|some| some.len()).sum(), self.addresses.len(), self.types.len()]
    }

    /// A block for the record and the three lists, and where `parts` parts lie after them.
    #[inline(never)]
    fn allocate(&self, parts: usize) -> Result<(*mut Record, *mut Part)> {
        self.types.iter().try_for_each(|&old| ensure(old != Datatype::NULL, Error::Type))?;
        let head = size_of::<Record>() + self.lengths().iter().sum::<usize>() * size_of::<usize>();
        let bytes = head.saturating_add(parts.saturating_mul(size_of::<Part>()));
        let record = allocate::<Record>(bytes)?;
        Ok((record, record.wrapping_byte_add(head).cast()))
    }

    /// The record of a type with no data yet.
    fn record(&self) -> Record {
        Record {
            shape: Shape::regular(0, 0, 0, 0, (0, null())),
            properties: Properties::EMPTY,
            references: 1,
            hidden: Datatype::NULL,
            name: Name::NONE,
            lengths: self.lengths(),
            combiner: self.combiner,
            is_committed: false,
        }
    }

    /// Writes the record and the three lists.
    ///
    /// # Safety
    /// `block` came from this value's [`allocate`](Self::allocate).
    #[inline(never)]
    unsafe fn fill(&self, block: *mut Record, record: &mut Record) -> Datatype {
        let [lower, upper] = record.properties.bounds;
        let (extent, overflows) = upper.overflowing_sub(lower);
        record.properties.is_oversized |=
            overflows | (record.properties.size > c_int::MAX as usize);
        record.shape.extent = extent as usize;
        let Properties { size, true_bounds: [lower, upper], element, .. } = record.properties;
        probe::MpiDatatype(block, size, record.shape.extent, lower, upper, element);
        // Whole doublewords in rising order go to DRAM in a burst.
        let mut end = address_of(block);
        let mut append = |from: *const u8, bytes| {
            // SAFETY: `allocate` made room for exactly what is appended below.
            unsafe { copy(end, address_of(from), bytes) };
            end += bytes;
        };
        append((&raw const *record).cast(), size_of::<Record>());
        self.integers.iter().for_each(|&some| append(some.as_ptr().cast(), size_of_val(some)));
        append(self.addresses.as_ptr().cast(), size_of_val(self.addresses));
        append(self.types.as_ptr().cast(), size_of_val(self.types));
        self.types.iter().for_each(|old| old.retain());
        // Other PEs read the shape.
        settle(block);
        Datatype(block.expose_provenance())
    }

    /// A type of evenly spaced blocks, with the given lower bound and extent if there are any. It
    /// takes over a reference to `blocks.old`, unless that is the first of its types.
    #[inline(never)]
    pub fn regular(&self, blocks: Blocks, bounds: Option<(isize, isize)>) -> Result<Datatype> {
        let mut record = self.record();
        let properties = &mut record.properties;
        let Placed { bytes, stride, first } = properties.add(&blocks)?;
        if let Some((lower, extent)) = bounds {
            properties.bounds = [lower, properties.sum(lower, extent)];
            properties.is_marked = [true; 2];
        }
        if self.types.first() != Some(&blocks.old) {
            record.hidden = blocks.old;
        }
        let stride = if blocks.count == 1 { bytes } else { stride };
        record.shape = Shape::regular(properties.size, 0, bytes, stride, first);
        let (block, _) = self.allocate(0)?;
        // SAFETY: the block has just come from `allocate`.
        Ok(unsafe { self.fill(block, &mut record) })
    }

    /// A type of `count` blocks. `nth` is given each index below that.
    #[inline(never)]
    pub fn irregular(&self, count: c_int, nth: &dyn Fn(usize) -> Blocks) -> Result<Datatype> {
        let (block, parts) = self.allocate(counted(count)?)?;
        let (mut record, mut used, mut end_of_last) = (self.record(), 0, None);
        let properties = &mut record.properties;
        for index in 0..count as usize {
            // SAFETY: the block came from `allocate`, and an error ends its use.
            let placed = properties.add(&nth(index)).inspect_err(|_| unsafe { deallocate(block) });
            let Placed { bytes, first: (offset, inner), .. } = placed?;
            if bytes == 0 {
                continue;
            }
            // Blocks that touch move as one.
            if inner.is_null() && end_of_last == Some(offset) {
                // SAFETY: `end_of_last` is set only once a part has been written.
                unsafe { (*parts.add(used - 1)).end = properties.size };
            } else {
                // SAFETY: there is room for `count` parts, and `used` is at most `index`.
                unsafe { parts.add(used).write(Part { end: properties.size, offset, inner }) };
                used += 1;
            }
            end_of_last = inner.is_null().then(|| offset.wrapping_add(bytes));
        }
        if self.combiner == Combiner::Struct && !properties.is_marked[UPPER] {
            let below_alignment = isize::from(properties.alignment) - 1;
            let padding = properties.extent().wrapping_neg() & below_alignment;
            properties.bounds[UPPER] = properties.sum(properties.bounds[UPPER], padding);
        }
        let size = properties.size;
        settle(parts);
        record.shape = match used {
            0 => Shape::regular(0, 0, 0, 0, (0, null())),
            1 => {
                // SAFETY: one part has been written.
                let Part { offset, inner, .. } = unsafe { *parts };
                Shape::regular(size, 0, size, size, (offset, inner))
            }
            _ => Shape::irregular(size, 0, parts, used),
        };
        // SAFETY: the block came from `allocate` above.
        Ok(unsafe { self.fill(block, &mut record) })
    }

    /// A box of items of `old`, as one vector inside the next. The fastest dimension comes first.
    #[inline(always)]
    pub fn subarray(
        &self,
        old: Datatype,
        dimensions: impl Iterator<Item = Dimension>,
    ) -> Result<Datatype> {
        let mut whole = old.properties()?;
        let (mut inner, mut stride, mut offset) = (old, whole.extent(), 0isize);
        inner.retain();
        for Dimension { size, length, start } in dimensions {
            let blocks = Blocks { count: length, stride, ..Blocks::one(inner, 1, 0, Unit::Bytes) };
            let outer = Contents::new(Combiner::Hvector, &[], &[], &[inner]).regular(blocks, None);
            // SAFETY: the loop has one reference to `inner`, which `outer` now replaces.
            unsafe { inner.release() };
            inner = outer?;
            offset = offset.wrapping_add(stride.wrapping_mul(start as isize));
            stride = whole.product(stride, size as isize);
        }
        let made = self.regular(Blocks::one(inner, 1, offset, Unit::Bytes), Some((0, stride)))?;
        let record = made.derived().ok_or(Error::Type)?;
        // SAFETY: a derived type's record may be written.
        unsafe { (*record).properties.is_oversized |= whole.is_oversized };
        settle(record);
        Ok(made)
    }
}

impl Datatype {
    /// A copy, which is committed if this type is.
    pub fn duplicate(self) -> Result<Self> {
        let blocks = Blocks::one(self, 1, 0, Unit::Bytes);
        let copy = Contents::new(Combiner::Dup, &[], &[], &[self]).regular(blocks, None)?;
        if self.record().is_none_or(|record| record.is_committed) {
            copy.commit()?;
        }
        Ok(copy)
    }
}
