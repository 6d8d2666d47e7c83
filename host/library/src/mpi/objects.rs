//! Communicators and datatypes, as far as a check needs them.

use std::fmt;
use std::ops::Range;

use eshmem_contract::probe::mpi::basic_type;

/// What sets a communicator's messages apart. It is the same on all members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Context {
    pub(super) id: u32,
    pub(super) first_pe: u32,
}

impl Context {
    /// That of `MPI_COMM_WORLD`.
    pub const WORLD: Self = Self { id: u32::MAX, first_pe: 0 };
    const ALONE_ID: u32 = u32::MAX - 1;

    pub(super) fn alone(pe: usize) -> Self {
        Self { id: Self::ALONE_ID, first_pe: pe as u32 }
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.id {
            _ if *self == Self::WORLD => f.write_str("MPI_COMM_WORLD"),
            Self::ALONE_ID => f.write_str("MPI_COMM_SELF"),
            id => write!(f, "communicator {id} (whose rank 0 is PE {})", self.first_pe),
        }
    }
}

/// A communicator, as one member sees it.
#[derive(Clone, Copy, Debug)]
pub struct Communicator {
    /// Which it is.
    pub context: Context,
    /// This member's rank.
    pub rank: u32,
    /// How many members it has.
    pub size: u32,
}

/// A datatype.
#[derive(Clone, Copy, Debug)]
pub struct Datatype {
    /// The bytes of data in one item.
    pub size: u32,
    /// From one item to the next.
    pub extent: i32,
    /// Where an item's data starts and ends.
    pub(super) bounds: [i32; 2],
    /// The handle of the one type that all its data has, or else 0.
    pub(super) element: u32,
}

impl Datatype {
    pub(super) fn basic(handle: u32) -> Option<Self> {
        let (_, size) = basic_type(handle)?;
        Some(Self { size, extent: size as i32, bounds: [0, size as i32], element: handle })
    }
}

/// A buffer of MPI's.
#[derive(Clone, Copy, Debug)]
pub struct Items {
    /// Its address.
    pub buffer: u32,
    /// How many items it has.
    pub count: u32,
    /// Their type, unless that is invalid or one of the pairs.
    pub datatype: Option<Datatype>,
}

impl Items {
    /// The bytes of data, if the type and the count are known.
    pub fn bytes(&self) -> Option<u64> {
        let count = u64::try_from(self.count as i32).ok()?;
        Some(count * u64::from(self.datatype?.size))
    }

    /// From the lowest byte of the data to the end of the highest, unless there is none.
    pub fn span(&self) -> Option<Range<u64>> {
        let Datatype { extent, bounds: [lower, upper], .. } = self.datatype?;
        self.bytes().filter(|&bytes| bytes > 0)?;
        let last = i64::from(self.count - 1) * i64::from(extent);
        let start = self.buffer.wrapping_add_signed(lower).wrapping_add(last.min(0) as u32);
        let length = u64::from(upper.abs_diff(lower)) + last.unsigned_abs();
        Some(start.into()..u64::from(start) + length)
    }

    /// Whether the data has no gaps.
    pub fn is_dense(&self) -> bool {
        self.span().map(|span| span.end - span.start) == self.bytes()
    }

    /// The name after `MPI_` and the size of the one basic type that all the data has.
    pub fn element(&self) -> Option<(&'static str, u32)> {
        basic_type(self.datatype?.element)
    }
}

impl fmt::Display for Items {
    /// Such as `3 MPI_INT`.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.bytes(), self.element()) {
            (Some(bytes), Some((name, size))) => {
                write!(f, "{} MPI_{name}", bytes / u64::from(size))
            }
            (None, Some((name, _))) => write!(f, "MPI_{name}"),
            (Some(bytes), None) => write!(f, "{bytes} bytes"),
            (None, None) => write!(f, "{} items", self.count as i32),
        }
    }
}
