//! The constructors. A regular type takes the same time and memory whatever its counts.

use core::ffi::c_int;
use core::ptr::null;

use eshmem::__private::confirm_dram;
use eshmem::__private::copy;
use eshmem::message::raw::{Part, Shape};
use eshmem_contract::memory::SRAM_SIZE;

use super::{Combiner, Datatype, Facts, Record};
use crate::error::{Error, Result, ensure};
use crate::{Name, allocate, array, counted, give, variable};

/// `MPI_ORDER_C`. Fortran's is the next.
const ORDER_C: c_int = 0;

/// `count` blocks of `length` items of `old`, from `offset` on and `stride` apart.
#[derive(Clone, Copy)]
struct Blocks {
    old: Datatype,
    count: c_int,
    length: c_int,
    offset: isize,
    stride: isize,
    /// Whether those two count extents of `old`, and not bytes.
    in_extents: bool,
}

impl Blocks {
    fn one(old: Datatype, length: c_int, offset: isize, in_extents: bool) -> Self {
        Self { old, count: 1, length, offset, stride: 0, in_extents }
    }
}

/// How the program made a type.
struct Recipe<'a> {
    combiner: Combiner,
    integers: &'a [&'a [c_int]],
    addresses: &'a [isize],
    types: &'a [Datatype],
}

impl Facts {
    #[inline(never)]
    fn product(&mut self, a: isize, b: isize) -> isize {
        let (product, overflows) = a.overflowing_mul(b);
        self.is_oversized |= overflows;
        product
    }

    #[inline(never)]
    fn sum(&mut self, a: isize, b: isize) -> isize {
        let (sum, overflows) = a.overflowing_add(b);
        self.is_oversized |= overflows;
        sum
    }

    /// Takes in `blocks`. Gives the bytes in each, their stride, and the first as a shape has it.
    #[inline(never)]
    unsafe fn add(&mut self, blocks: Blocks) -> Result<(usize, usize, (usize, *const Shape))> {
        let old = blocks.old.facts()?;
        let (count, length) =
            (counted(blocks.count)?, counted(blocks.length).or(Err(Error::Argument))?);
        let has_bounds = |facts: &Self| facts.size != 0 || facts.is_marked != [false; 2];
        if count == 0 || length == 0 || !has_bounds(&old) {
            return Ok((0, 0, (0, null())));
        }
        let unit = if blocks.in_extents { old.extent() } else { 1 };
        let offset = self.product(blocks.offset, unit);
        let stride = self.product(if count > 1 { blocks.stride } else { 0 }, unit);
        let across = self.product(count as isize - 1, stride);
        let within = self.product(length as isize - 1, old.extent());
        let (had_bounds, had_data) = (has_bounds(self), self.size != 0);
        for side in 0..2 {
            let outer = |a: isize, b: isize| if side == 0 { a.min(b) } else { a.max(b) };
            let reach = self.sum(outer(across, 0), outer(within, 0));
            let origin = self.sum(offset, reach);
            let bound = self.sum(origin, old.bounds[side]);
            // A bound that the program has set counts for more than any that it has not.
            if !had_bounds || old.is_marked[side] && !self.is_marked[side] {
                self.bounds[side] = bound;
            } else if old.is_marked[side] == self.is_marked[side] {
                self.bounds[side] = outer(self.bounds[side], bound);
            }
            self.is_marked[side] |= old.is_marked[side];
            if old.size != 0 {
                let bound = self.sum(origin, old.true_bounds[side]);
                self.true_bounds[side] =
                    if had_data { outer(self.true_bounds[side], bound) } else { bound };
            }
        }
        if old.size != 0 {
            self.element =
                if had_data && self.element != old.element { Datatype::NULL } else { old.element };
        }
        let block = old.size.saturating_mul(length);
        self.size = self.size.saturating_add(block.saturating_mul(count));
        self.elements =
            self.elements.wrapping_add(old.elements.wrapping_mul(length).wrapping_mul(count));
        self.alignment = self.alignment.max(old.alignment);
        self.is_oversized |= old.is_oversized;
        let (start, inner) =
            blocks.old.record().map_or((0, null()), |old| (*old).shape.as_block(block));
        Ok((block, stride as usize, (start.wrapping_add(offset as usize), inner)))
    }
}

impl Recipe<'_> {
    fn counts(&self) -> [usize; 3] {
        [self.integers.iter().map(|some| some.len()).sum(), self.addresses.len(), self.types.len()]
    }

    /// A block for the record, and where `parts` parts lie in it.
    #[inline(never)]
    unsafe fn allocate(&self, parts: usize) -> Result<(*mut Record, *mut Part)> {
        self.types.iter().try_for_each(|&old| ensure(old != Datatype::NULL, Error::Type))?;
        let head = size_of::<Record>() + self.counts().iter().sum::<usize>() * size_of::<usize>();
        let record =
            allocate::<Record>(head.saturating_add(parts.saturating_mul(size_of::<Part>())))?;
        Ok((record, record.byte_add(head).cast()))
    }

    #[inline(never)]
    unsafe fn fill(
        &self,
        record: *mut Record,
        mut facts: Facts,
        shape: &Shape,
        hidden: Datatype,
    ) -> Datatype {
        facts.is_oversized |= facts.size > c_int::MAX as usize
            || facts.bounds[1].checked_sub(facts.bounds[0]).is_none();
        let (name, arguments, combiner) = (Name::NONE, self.counts(), self.combiner);
        let mut new = Record {
            shape: *shape,
            facts,
            holders: 1,
            hidden,
            name,
            arguments,
            combiner,
            is_committed: false,
        };
        new.shape.extent = facts.extent() as usize;
        // Whole doublewords in rising order go to DRAM in a burst.
        let mut end = record.expose_provenance();
        let mut append = |from: *const u8, bytes| {
            copy(end, from.expose_provenance(), bytes);
            end += bytes;
        };
        append((&raw const new).cast(), size_of::<Record>());
        self.integers.iter().for_each(|&some| append(some.as_ptr().cast(), size_of_val(some)));
        append(self.addresses.as_ptr().cast(), size_of_val(self.addresses));
        append(self.types.as_ptr().cast(), size_of_val(self.types));
        self.types.iter().for_each(|old| old.hold());
        // Other PEs read the shape.
        if end > SRAM_SIZE as usize {
            confirm_dram();
        }
        Datatype(record.expose_provenance())
    }

    /// A type of evenly spaced blocks. It takes over `blocks.old`, if that is not one of its types.
    #[inline(never)]
    unsafe fn regular(&self, blocks: Blocks, bounds: Option<(isize, isize)>) -> Result<Datatype> {
        let mut facts = Facts::EMPTY;
        let (block, stride, first) = facts.add(blocks)?;
        if let Some((lower, extent)) = bounds {
            (facts.bounds, facts.is_marked) = ([lower, facts.sum(lower, extent)], [true; 2]);
        }
        let hidden =
            if self.types.first() == Some(&blocks.old) { Datatype::NULL } else { blocks.old };
        let stride = if blocks.count == 1 { block } else { stride };
        let shape = Shape::regular(facts.size, 0, block, stride, first);
        Ok(self.fill(self.allocate(0)?.0, facts, &shape, hidden))
    }

    /// A type of `count` blocks.
    #[inline(never)]
    unsafe fn irregular(&self, count: c_int, block: &dyn Fn(usize) -> Blocks) -> Result<Datatype> {
        let (record, parts) = self.allocate(counted(count)?)?;
        let (mut facts, mut used, mut end_of_last) = (Facts::EMPTY, 0, None);
        for index in 0..count as usize {
            let (bytes, _, (offset, inner)) =
                facts.add(block(index)).inspect_err(|_| crate::release(record))?;
            if bytes == 0 {
                continue;
            }
            // Blocks that touch move as one.
            if inner.is_null() && end_of_last == Some(offset) {
                (*parts.add(used - 1)).end = facts.size;
            } else {
                parts.add(used).write(Part { end: facts.size, offset, inner });
                used += 1;
            }
            end_of_last = inner.is_null().then(|| offset.wrapping_add(bytes));
        }
        if self.combiner == Combiner::Struct && !facts.is_marked[1] {
            let padding = facts.extent().wrapping_neg() & (isize::from(facts.alignment) - 1);
            facts.bounds[1] = facts.sum(facts.bounds[1], padding);
        }
        let shape = match used {
            0 => Shape::regular(0, 0, 0, 0, (0, null())),
            1 => Shape::regular(
                facts.size,
                0,
                facts.size,
                facts.size,
                ((*parts).offset, (*parts).inner),
            ),
            _ => Shape::irregular(facts.size, 0, parts, used),
        };
        Ok(self.fill(record, facts, &shape, Datatype::NULL))
    }
}

fn recipe<'a>(
    combiner: Combiner,
    integers: &'a [&'a [c_int]],
    addresses: &'a [isize],
    types: &'a [Datatype],
) -> Recipe<'a> {
    Recipe { combiner, integers, addresses, types }
}

functions! {
    fn MPI_Type_contiguous(count: c_int, old: Datatype, new: *mut Datatype) {
        counted(count)?;
        give(new, recipe(Combiner::Contiguous, &[&[count]], &[], &[old]).regular(Blocks::one(old, count, 0, false), None)?)?
    }

    fn MPI_Type_vector(count: c_int, length: c_int, stride: c_int, old: Datatype, new: *mut Datatype) {
        let blocks = Blocks { count, stride: stride as isize, ..Blocks::one(old, length, 0, true) };
        give(new, recipe(Combiner::Vector, &[&[count, length, stride]], &[], &[old]).regular(blocks, None)?)?
    }

    fn MPI_Type_create_hvector(count: c_int, length: c_int, stride: isize, old: Datatype, new: *mut Datatype) {
        let blocks = Blocks { count, stride, ..Blocks::one(old, length, 0, false) };
        give(new, recipe(Combiner::Hvector, &[&[count, length]], &[stride], &[old]).regular(blocks, None)?)?
    }

    fn MPI_Type_indexed(count: c_int, lengths: *const c_int, offsets: *const c_int, old: Datatype, new: *mut Datatype) {
        let integers = [&[count], array(lengths, count)?, array(offsets, count)?];
        let block = |index| Blocks::one(old, *lengths.add(index), *offsets.add(index) as isize, true);
        give(new, recipe(Combiner::Indexed, &integers, &[], &[old]).irregular(count, &block)?)?
    }

    fn MPI_Type_create_hindexed(count: c_int, lengths: *const c_int, offsets: *const isize, old: Datatype, new: *mut Datatype) {
        let integers = [&[count], array(lengths, count)?];
        let block = |index| Blocks::one(old, *lengths.add(index), *offsets.add(index), false);
        give(new, recipe(Combiner::Hindexed, &integers, array(offsets, count)?, &[old]).irregular(count, &block)?)?
    }

    fn MPI_Type_create_indexed_block(count: c_int, length: c_int, offsets: *const c_int, old: Datatype, new: *mut Datatype) {
        let integers = [&[count, length], array(offsets, count)?];
        let block = |index| Blocks::one(old, length, *offsets.add(index) as isize, true);
        give(new, recipe(Combiner::IndexedBlock, &integers, &[], &[old]).irregular(count, &block)?)?
    }

    fn MPI_Type_create_hindexed_block(count: c_int, length: c_int, offsets: *const isize, old: Datatype, new: *mut Datatype) {
        let block = |index| Blocks::one(old, length, *offsets.add(index), false);
        give(new, recipe(Combiner::HindexedBlock, &[&[count, length]], array(offsets, count)?, &[old]).irregular(count, &block)?)?
    }

    fn MPI_Type_create_struct(
        count: c_int, lengths: *const c_int, offsets: *const isize, types: *const Datatype, new: *mut Datatype
    ) {
        let integers = [&[count], array(lengths, count)?];
        let block = |index| Blocks::one(*types.add(index), *lengths.add(index), *offsets.add(index), false);
        let recipe = recipe(Combiner::Struct, &integers, array(offsets, count)?, array(types, count)?);
        give(new, recipe.irregular(count, &block)?)?
    }

    fn MPI_Type_create_resized(old: Datatype, lower: isize, extent: isize, new: *mut Datatype) {
        let blocks = Blocks::one(old, 1, 0, false);
        give(new, recipe(Combiner::Resized, &[], &[lower, extent], &[old]).regular(blocks, Some((lower, extent)))?)?
    }

    fn MPI_Type_dup(old: Datatype, new: *mut Datatype) {
        let copy = recipe(Combiner::Dup, &[], &[], &[old]).regular(Blocks::one(old, 1, 0, false), None)?;
        (*copy.record().ok_or(Error::Type)?).is_committed = old.record().is_none_or(|old| (*old).is_committed);
        give(new, copy)?
    }

    fn MPI_Type_create_subarray(
        count: c_int, sizes: *const c_int, lengths: *const c_int, starts: *const c_int, order: c_int,
        old: Datatype, new: *mut Datatype
    ) {
        let integers = [&[count], array(sizes, count)?, array(lengths, count)?, array(starts, count)?, &[order]];
        let axes = || (0..count as usize).map(|index| {
            let index = if order == ORDER_C { count as usize - 1 - index } else { index };
            [sizes, lengths, starts].map(|values| *values.add(index))
        });
        let fits = |[size, length, start]: [c_int; 3]| size > 0 && length >= 0 && start >= 0 && start <= size - length;
        ensure(count > 0 && (ORDER_C..=ORDER_C + 1).contains(&order) && axes().all(fits), Error::Argument)?;
        let mut whole = old.facts()?;
        let (mut inner, mut stride, mut offset) = (old, whole.extent(), 0isize);
        old.hold();
        for [size, length, start] in axes() {
            let blocks = Blocks { count: length, stride, ..Blocks::one(inner, 1, 0, false) };
            let outer = recipe(Combiner::Hvector, &[], &[], &[inner]).regular(blocks, None);
            inner.let_go();
            (inner, offset) = (outer?, offset.wrapping_add(stride.wrapping_mul(start as isize)));
            stride = whole.product(stride, size as isize);
        }
        let blocks = Blocks::one(inner, 1, offset, false);
        let made = recipe(Combiner::Subarray, &integers, &[], &[old]).regular(blocks, Some((0, stride)))?;
        (*made.record().ok_or(Error::Type)?).facts.is_oversized |= whole.is_oversized;
        give(new, made)?
    }

    fn MPI_Type_commit(place: *mut Datatype) {
        let datatype = *variable(place)?;
        ensure(datatype != Datatype::NULL, Error::Type)?;
        if let Some(record) = datatype.derived() {
            (*record).is_committed = true;
        }
    }

    fn MPI_Type_free(place: *mut Datatype) {
        let datatype = variable(place)?;
        datatype.derived().ok_or(Error::Type)?;
        core::mem::replace(datatype, Datatype::NULL).let_go()
    }
}
