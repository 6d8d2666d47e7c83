//! Datatypes.
//!
//! A basic type is all in its handle, which is odd. Any other handle points to a [`Record`], whose
//! shape the message engine walks.

pub mod blocks;
pub mod construct;
mod query;

use core::ffi::c_int;
use core::ptr::{null, with_exposed_provenance, with_exposed_provenance_mut};

use eshmem::message::raw::{Buffer, Part, Shape};
use eshmem_contract::probe;

use super::name::Name;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{deallocate, settle};
use crate::base::{Address, BOTTOM, is_constant};

// The fields of a basic type's handle, as `ESHMEM_MPI_BASIC` packs them.
const BASIC: usize = 1;
const LOG_SIZE_SHIFT: u32 = 1;
const LOG_SIZE_MASK: usize = 0b111;
const KIND_SHIFT: u32 = 4;
const KIND_MASK: usize = 0b1111;
const NUMBER_SHIFT: u32 = 12;

/// `MPI_Datatype`. It is null, basic, or the address of a live [`Record`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Datatype(usize);

/// What the elements of a type are to an operator. `mpi.h` has the first ones' numbers too.
pub mod kind {
    pub const SIGNED: usize = 1;
    pub const UNSIGNED: usize = 2;
    pub const FLOAT: usize = 3;
    pub const COMPLEX: usize = 4;
    /// `MPI_LB` and `MPI_UB`, which hold no data.
    pub const LOWER_MARK: usize = 5;
    pub const UPPER_MARK: usize = 6;
}

/// `MPI_COMBINER_*`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Combiner {
    Named = 1,
    Dup,
    Contiguous,
    Vector,
    Hvector,
    Indexed,
    Hindexed,
    IndexedBlock,
    HindexedBlock,
    Struct,
    Subarray,
    Resized,
}

/// The indices of the two bounds.
pub const LOWER: usize = 0;
pub const UPPER: usize = 1;

/// What the types built on a type need to know of it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Properties {
    /// The bytes of data. It saturates.
    pub size: usize,
    pub bounds: [isize; 2],
    /// Those of the data alone.
    pub true_bounds: [isize; 2],
    /// The one predefined type that all its data has, or else null.
    pub element: Datatype,
    /// How many basic elements it has.
    pub elements: usize,
    /// Whether the program has set each bound.
    pub is_marked: [bool; 2],
    pub alignment: u8,
    /// Its size or a bound does not fit 32 bits, so the bounds mean nothing.
    pub is_oversized: bool,
}

impl Properties {
    pub const EMPTY: Self = Self {
        size: 0,
        bounds: [0; 2],
        true_bounds: [0; 2],
        element: Datatype::NULL,
        elements: 0,
        is_marked: [false; 2],
        alignment: 1,
        is_oversized: false,
    };

    #[inline(always)]
    pub fn extent(&self) -> isize {
        self.bounds[UPPER].wrapping_sub(self.bounds[LOWER])
    }
}

/// The three lists of a constructor's arguments, in the order in which they follow a [`Record`].
#[derive(Clone, Copy)]
pub enum List {
    Integers,
    Addresses,
    Types,
}

/// A type that is not basic. Its constructor's integers, addresses and types follow it, and then
/// the parts of its shape.
#[repr(C, align(8))]
struct Record {
    shape: Shape,
    properties: Properties,
    /// The program's handles count, and so do the types and requests that use it.
    references: usize,
    /// A type that its shape uses and its constructor was not given; or a pair's first member.
    hidden: Datatype,
    name: Name,
    /// The length of each [`List`].
    lengths: [usize; 3],
    combiner: Combiner,
    is_committed: bool,
}

/// The record of a value with an index, for `MPI_MINLOC` and `MPI_MAXLOC`.
#[repr(transparent)]
struct Pair(Record);

// SAFETY: only `Datatype::derived` gives a record to write, and it leaves out the pairs.
unsafe impl Sync for Pair {}

impl Pair {
    const fn new(value: Datatype) -> Self {
        const PADDED_SHORT: &[Part] =
            &[Part { end: 2, offset: 0, inner: null() }, Part { end: 6, offset: 4, inner: null() }];
        let size = value.basic_size() + size_of::<c_int>();
        let alignment = if size > 8 { 8 } else { 4 };
        let extent = 2 * alignment;
        let shape = match size {
            6 => Shape::irregular(size, extent, PADDED_SHORT.as_ptr(), 2),
            _ => Shape::regular(size, extent, size, size, (0, null())),
        };
        let properties = Properties {
            size,
            bounds: [0, extent as isize],
            true_bounds: [0, alignment as isize + 4],
            elements: 2,
            alignment: alignment as u8,
            ..Properties::EMPTY
        };
        let (name, combiner) = (Name::NONE, Combiner::Named);
        Self(Record {
            shape,
            properties,
            references: 1,
            hidden: value,
            name,
            lengths: [0; 3],
            combiner,
            is_committed: true,
        })
    }
}

// A value's number here is that of its pair's name.
#[unsafe(export_name = "__eshmem_mpi_float_int")]
static FLOAT_INT: Pair = Pair::new(Datatype::basic(1, kind::FLOAT, 2));
#[unsafe(export_name = "__eshmem_mpi_double_int")]
static DOUBLE_INT: Pair = Pair::new(Datatype::basic(2, kind::FLOAT, 3));
#[unsafe(export_name = "__eshmem_mpi_long_int")]
static LONG_INT: Pair = Pair::new(Datatype::basic(3, kind::SIGNED, 2));
#[unsafe(export_name = "__eshmem_mpi_2int")]
static INT_INT: Pair = Pair::new(Datatype::basic(4, kind::SIGNED, 2));
#[unsafe(export_name = "__eshmem_mpi_short_int")]
static SHORT_INT: Pair = Pair::new(Datatype::basic(5, kind::SIGNED, 1));
#[unsafe(export_name = "__eshmem_mpi_long_double_int")]
static LONG_DOUBLE_INT: Pair = Pair::new(Datatype::basic(6, kind::FLOAT, 3));

impl Datatype {
    pub const NULL: Self = Self(0);

    const fn basic(number: usize, kind: usize, log_size: usize) -> Self {
        Self((number << NUMBER_SHIFT) | (kind << KIND_SHIFT) | (log_size << LOG_SIZE_SHIFT) | BASIC)
    }

    #[inline(always)]
    pub const fn is_basic(self) -> bool {
        self.0 & BASIC != 0
    }

    #[inline(always)]
    pub const fn kind(self) -> usize {
        (self.0 >> KIND_SHIFT) & KIND_MASK
    }

    #[inline(always)]
    const fn log_size(self) -> usize {
        (self.0 >> LOG_SIZE_SHIFT) & LOG_SIZE_MASK
    }

    #[inline(always)]
    const fn is_mark(self) -> bool {
        self.kind() >= kind::LOWER_MARK
    }

    #[inline(always)]
    pub const fn basic_size(self) -> usize {
        if self.is_mark() { 0 } else { 1 << self.log_size() }
    }

    /// The record, if it has one. It must not be kept across a write through
    /// [`derived`](Self::derived).
    #[inline(always)]
    fn record(&self) -> Option<&Record> {
        let has_record = !self.is_basic() && *self != Self::NULL;
        // SAFETY: a handle that is neither basic nor null is the address of a live record.
        has_record.then(|| unsafe { &*with_exposed_provenance(self.0) })
    }

    /// The record, if the program made it. Such a one may be written.
    #[inline(always)]
    fn derived(self) -> Option<*mut Record> {
        self.is_derived().then(|| with_exposed_provenance_mut(self.0))
    }

    #[inline(always)]
    pub fn is_derived(self) -> bool {
        self.record().is_some_and(|record| record.combiner != Combiner::Named)
    }

    /// The type of the value, if this is a value with an index.
    #[inline(always)]
    pub fn value_of_pair(self) -> Option<Self> {
        self.record().filter(|_| !self.is_derived()).map(|record| record.hidden)
    }

    /// One list of the constructor's arguments, each as a word.
    pub fn arguments(&self, list: List) -> &[usize] {
        let Some(record) = self.record() else { return &[] };
        let mut lengths = record.lengths.into_iter();
        let before: usize = lengths.by_ref().take(list as usize).sum();
        let words = with_exposed_provenance::<usize>(self.0 + size_of::<Record>());
        // SAFETY: `Contents::fill` wrote the three lists after the record, and their lengths in it.
        unsafe { core::slice::from_raw_parts(words.add(before), lengths.next().unwrap_or(0)) }
    }

    /// The types that the constructor was given.
    pub fn old_types(&self) -> impl Iterator<Item = Self> {
        self.arguments(List::Types).iter().copied().map(Self)
    }

    #[inline(always)]
    pub fn properties(self) -> Result<Properties> {
        ensure(self != Self::NULL, Error::Type)?;
        Ok(self.properties_or_empty())
    }

    #[inline(never)]
    fn properties_or_empty(self) -> Properties {
        if !self.is_basic() {
            let mut properties = *self.record().map_or(&Properties::EMPTY, |it| &it.properties);
            // A pair is its own element, which its static cannot say.
            if !self.is_derived() {
                properties.element = self;
            }
            return properties;
        }
        let size = self.basic_size();
        let alignment = if self.kind() == kind::COMPLEX { size / 2 } else { size };
        Properties {
            size,
            bounds: [0, size as isize],
            true_bounds: [0, size as isize],
            element: self,
            elements: size.min(1),
            is_marked: [self.kind() == kind::LOWER_MARK, self.kind() == kind::UPPER_MARK],
            alignment: alignment.max(1) as u8,
            is_oversized: false,
        }
    }

    /// From one item to the next. The type has been through [`buffer`](Self::buffer).
    #[inline(always)]
    pub fn extent(self) -> usize {
        self.record().map_or(self.basic_size(), |record| record.shape.extent)
    }

    /// `count` items at `address`, as one end of a message. It may point to the type's shape.
    #[inline(always)]
    pub fn buffer(self, address: Address, count: c_int) -> Result<Buffer> {
        #[inline(never)]
        fn of_any(datatype: Datatype, address: Address, count: c_int) -> Result<Buffer> {
            datatype.describe(address, count)
        }

        if is_constant(self.0) {
            self.describe(address, count)
        } else {
            of_any(self, address, count)
        }
    }

    #[inline(always)]
    fn describe(self, address: Address, count: c_int) -> Result<Buffer> {
        fn of_record(record: Option<&Record>, address: Address, count: usize) -> Result<Buffer> {
            // No type is needed for no items.
            let Some(record) = record else {
                return ensure(count == 0, Error::Type).and(Ok(Buffer::EMPTY));
            };
            ensure(record.is_committed, Error::Uncommitted)?;
            ensure(!record.properties.is_oversized, Error::Oversized)?;
            let bytes = count.saturating_mul(record.shape.size);
            ensure(count.max(bytes) <= c_int::MAX as usize, Error::Count)?;
            Ok(record.shape.buffer(address, bytes))
        }

        // A negative count becomes one that is too great.
        let count = count as usize;
        if !self.is_basic() || self.is_mark() {
            return of_record(self.record(), address, count);
        }
        let most = c_int::MAX as usize >> self.log_size();
        ensure(count <= most, Error::Count)?;
        ensure(address != BOTTOM || count == 0, Error::Buffer)?;
        Ok(Buffer::dense(address, count << self.log_size()))
    }

    pub fn commit(self) -> Result {
        ensure(self != Self::NULL, Error::Type)?;
        if let Some(record) = self.derived() {
            // SAFETY: a derived type's record may be written.
            unsafe { (*record).is_committed = true };
            settle(record);
        }
        Ok(())
    }

    #[inline(never)]
    pub fn retain(self) {
        if let Some(record) = self.derived() {
            // SAFETY: a derived type's record may be written.
            unsafe { (*record).references += 1 };
            settle(record);
        }
    }

    /// Frees the type if this was the last reference to it, and then likewise those that it used.
    ///
    /// # Safety
    /// The caller has one of the counted references, and does not use it again.
    #[inline(always)]
    pub unsafe fn release(self) {
        if !self.is_basic() {
            // SAFETY: the caller gives up its reference.
            unsafe { self.release_record() }
        }
    }

    /// # Safety
    /// As for [`release`](Self::release).
    #[inline(never)]
    unsafe fn release_record(self) {
        #[inline(never)]
        fn drop_reference(datatype: Datatype, unused: &mut Datatype) {
            let Some(record) = datatype.derived() else { return };
            // SAFETY: a derived type's record may be written, and stays until its count is 0.
            let references = unsafe { &mut (*record).references };
            *references -= 1;
            if *references == 0 {
                *references = core::mem::replace(unused, datatype).0;
            }
            settle(record);
        }

        // Records with no references are linked through their counts, so any depth takes no stack.
        let mut unused = Self::NULL;
        drop_reference(self, &mut unused);
        while let this = unused
            && let Some(record) = this.record()
        {
            unused = Self(record.references);
            this.old_types().for_each(|used| drop_reference(used, &mut unused));
            drop_reference(record.hidden, &mut unused);
            // SAFETY: only derived types are listed, and nothing refers to this one or its name.
            unsafe {
                record.name.free();
                deallocate(record);
            }
        }
    }
}

impl probe::Word for Datatype {
    #[inline(always)]
    fn word(self) -> usize {
        self.0
    }
}
