//! Datatypes.
//!
//! A basic type is all in its handle, which is odd. Any other handle points to a [`Record`], whose
//! shape the message engine walks.

mod construct;
mod pack;
mod query;

use core::ffi::c_int;
use core::ptr::{null, with_exposed_provenance_mut};

use eshmem::message::raw::{Buffer, Part, Shape};

use crate::error::{Error, Result, ensure};
use crate::{Name, release};

/// `MPI_Datatype`. `mpi.h` builds a basic one as `number << 12 | kind << 4 | log2(size) << 1 | 1`.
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
enum Combiner {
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

/// What the types built on a type need to know of it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Facts {
    /// The bytes of data. It saturates.
    pub size: usize,
    /// The lower and the upper bound.
    bounds: [isize; 2],
    /// Those of the data alone.
    pub true_bounds: [isize; 2],
    /// The one predefined type that all its data has, or else null.
    pub element: Datatype,
    /// How many basic elements it has.
    elements: usize,
    /// Whether the program has set each bound.
    is_marked: [bool; 2],
    alignment: u8,
    /// Its size or a bound does not fit 32 bits, so the bounds mean nothing.
    is_oversized: bool,
}

/// A type that is not basic. Its constructor's integers, addresses and types follow it, and then
/// the parts of its shape.
#[repr(C, align(8))]
struct Record {
    shape: Shape,
    facts: Facts,
    /// The program's handles count, and so do the types and requests that use it.
    holders: usize,
    /// A type that its shape uses and its constructor was not given; or a pair's first member.
    hidden: Datatype,
    name: Name,
    /// How many integers, addresses and types there are.
    arguments: [usize; 3],
    combiner: Combiner,
    is_committed: bool,
}

/// The record of a value with an index, for `MPI_MINLOC` and `MPI_MAXLOC`.
#[repr(transparent)]
struct Pair(Record);

// SAFETY: nothing changes a predefined type.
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
        let facts = Facts {
            size,
            bounds: [0, extent as isize],
            true_bounds: [0, alignment as isize + 4],
            elements: 2,
            alignment: alignment as u8,
            ..Facts::EMPTY
        };
        let (name, combiner) = (Name::NONE, Combiner::Named);
        Self(Record {
            shape,
            facts,
            holders: 1,
            hidden: value,
            name,
            arguments: [0; 3],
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

impl Facts {
    const EMPTY: Self = Self {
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
        self.bounds[1].wrapping_sub(self.bounds[0])
    }
}

impl Record {
    /// The constructor's arguments of one sort: 0 for integers, 1 for addresses and 2 for types.
    unsafe fn arguments<'a, T>(record: *const Self, sort: usize) -> &'a [T] {
        let mut counts = (*record).arguments.into_iter();
        let before: usize = counts.by_ref().take(sort).sum();
        let first = record.add(1).cast::<usize>().add(before);
        core::slice::from_raw_parts(first.cast(), counts.next().unwrap_or(0))
    }
}

impl Datatype {
    pub const NULL: Self = Self(0);

    const fn basic(number: usize, kind: usize, log_size: usize) -> Self {
        Self(number << 12 | kind << 4 | log_size << 1 | 1)
    }

    #[inline(always)]
    pub const fn is_basic(self) -> bool {
        self.0 & 1 != 0
    }

    #[inline(always)]
    pub const fn kind(self) -> usize {
        self.0 >> 4 & 15
    }

    #[inline(always)]
    const fn log_size(self) -> usize {
        self.0 >> 1 & 7
    }

    #[inline(always)]
    pub const fn basic_size(self) -> usize {
        if self.kind() >= kind::LOWER_MARK { 0 } else { 1 << self.log_size() }
    }

    /// The record, if it has one.
    #[inline(always)]
    fn record(self) -> Option<*mut Record> {
        (!self.is_basic() && self != Self::NULL).then(|| with_exposed_provenance_mut(self.0))
    }

    /// The record, if the program made it.
    #[inline(always)]
    unsafe fn derived(self) -> Option<*mut Record> {
        self.record().filter(|&record| (*record).combiner != Combiner::Named)
    }

    /// The type of the value, if this is a value with an index.
    #[inline(always)]
    pub unsafe fn value_of_pair(self) -> Option<Self> {
        self.record().filter(|_| self.derived().is_none()).map(|record| (*record).hidden)
    }

    #[inline(never)]
    pub unsafe fn facts(self) -> Result<Facts> {
        if !self.is_basic() {
            let facts = (*self.record().ok_or(Error::Type)?).facts;
            return Ok(if facts.elements == 2 && self.derived().is_none() {
                Facts { element: self, ..facts }
            } else {
                facts
            });
        }
        let size = self.basic_size();
        Ok(Facts {
            size,
            bounds: [0, size as isize],
            true_bounds: [0, size as isize],
            element: self,
            elements: size.min(1),
            is_marked: [self.kind() == kind::LOWER_MARK, self.kind() == kind::UPPER_MARK],
            alignment: (size >> usize::from(self.kind() == kind::COMPLEX)).max(1) as u8,
            is_oversized: false,
        })
    }

    /// From one item to the next. The type has been through [`buffer`](Self::buffer).
    #[inline(always)]
    pub unsafe fn extent(self) -> usize {
        self.record().map_or(self.basic_size(), |record| (*record).shape.extent)
    }

    /// `count` items at `address`, as one end of a message.
    #[inline(always)]
    pub unsafe fn buffer(self, address: usize, count: c_int) -> Result<Buffer> {
        #[inline(never)]
        unsafe fn of_record(
            record: Option<*mut Record>,
            address: usize,
            count: usize,
        ) -> Result<Buffer> {
            // No type is needed for no items.
            let Some(record) = record.map(|record| &*record) else {
                return ensure(count == 0, Error::Type).and(Ok(Buffer::EMPTY));
            };
            ensure(record.is_committed && !record.facts.is_oversized, Error::Type)?;
            let bytes = count.saturating_mul(record.shape.size);
            ensure(count.max(bytes) <= c_int::MAX as usize, Error::Count)?;
            Ok(record.shape.buffer(address, bytes))
        }

        if !self.is_basic() || self.kind() >= kind::LOWER_MARK {
            return of_record(self.record(), address, count as usize);
        }
        ensure(count as u32 <= c_int::MAX as u32 >> self.log_size(), Error::Count)?;
        ensure(address != 0 || count == 0, Error::Buffer)?;
        Ok(Buffer::dense(address, (count as usize) << self.log_size()))
    }

    #[inline(always)]
    pub unsafe fn hold(self) {
        if let Some(record) = self.derived() {
            (*record).holders += 1;
        }
    }

    #[inline(always)]
    pub unsafe fn let_go(self) {
        /// Frees it if that was its last holder, and then likewise the types that it held.
        #[inline(never)]
        unsafe fn let_go_of_record(first: Datatype) {
            // Unheld records are linked through their counts, so any depth takes no stack.
            let mut unheld = Datatype::NULL;
            let drop_hold = |datatype: Datatype, unheld: &mut Datatype| {
                if let Some(record) = datatype.derived() {
                    (*record).holders -= 1;
                    if (*record).holders == 0 {
                        (*record).holders = core::mem::replace(unheld, datatype).0;
                    }
                }
            };
            drop_hold(first, &mut unheld);
            while let Some(record) = unheld.record() {
                unheld = Datatype((*record).holders);
                for &held in
                    Record::arguments::<Datatype>(record, 2).iter().chain([&(*record).hidden])
                {
                    drop_hold(held, &mut unheld);
                }
                release((*record).name.0);
                release(record);
            }
        }

        if !self.is_basic() {
            let_go_of_record(self);
        }
    }
}
