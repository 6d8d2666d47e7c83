//! Addresses, with a type for each kind of memory that they lead to.
//!
//! A [`Base`] plus a [`LocalAddress`] gives a [`RemoteAddress`], so the compiler refuses a base
//! that is left out or added twice. At run time each is one word.

use core::marker::PhantomData;
use core::ops::{Add, AddAssign};
use core::ptr::with_exposed_provenance_mut;

use eshmem_contract::memory::{CORE_ID_SHIFT, DRAM_BASE, DRAM_SIZE, SRAM_SIZE};
use eshmem_contract::probe;

/// The kinds of memory.
pub mod space {
    /// See [`LocalAddress`](super::LocalAddress).
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Local {}
    /// See [`RemoteAddress`](super::RemoteAddress).
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Remote {}
    /// See [`DramAddress`](super::DramAddress).
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Dram {}
}

/// An address in the [`space`] `S`. Adding a `usize` moves it on by that many bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Address<S>(usize, PhantomData<S>);

/// An address as this core's own program knows it. It lies in the core's SRAM, unless it is that
/// of a constant or of a block of C's `malloc`, which may lie in DRAM.
pub type LocalAddress = Address<space::Local>;
/// Where this core reaches what some core, perhaps itself, knows by a local address.
pub type RemoteAddress = Address<space::Remote>;
/// An address in the DRAM that all cores share.
pub type DramAddress = Address<space::Dram>;

/// The address of `value`, through which other cores and the DMA engines may now reach it.
#[inline(always)]
pub fn address_of<T: ?Sized>(value: *const T) -> LocalAddress {
    Address::new(value.cast::<u8>().expose_provenance())
}

/// The first multiple of a power of two from `number` on, in two instructions.
#[inline(always)]
pub fn round_up(number: usize, power_of_two: usize) -> usize {
    let low_bits = power_of_two - 1;
    (number + low_bits) & !low_bits
}

impl<S> Address<S> {
    /// C's `NULL`.
    pub const NULL: Self = Self::new(0);

    /// The address with this number.
    #[inline(always)]
    pub const fn new(number: usize) -> Self {
        Self(number, PhantomData)
    }

    /// Its number.
    #[inline(always)]
    pub const fn get(self) -> usize {
        self.0
    }

    /// A pointer to what lies there.
    #[inline(always)]
    pub fn pointer<T>(self) -> *mut T {
        with_exposed_provenance_mut(self.0)
    }

    /// Moves on by a distance that wraps, and so may be negative.
    #[inline(always)]
    #[must_use]
    pub const fn wrapping_add(self, distance: usize) -> Self {
        Self::new(self.0.wrapping_add(distance))
    }

    /// Moves back by a distance that wraps.
    #[inline(always)]
    #[must_use]
    pub const fn wrapping_sub(self, distance: usize) -> Self {
        Self::new(self.0.wrapping_sub(distance))
    }

    /// How far it lies after `origin`. The distance wraps.
    #[inline(always)]
    pub const fn distance_from(self, origin: Self) -> usize {
        self.0.wrapping_sub(origin.0)
    }

    /// The same address, if it lies in DRAM.
    #[inline(always)]
    pub fn in_dram(self) -> Option<DramAddress> {
        let offset = self.0.wrapping_sub(DRAM_BASE as usize);
        (offset < DRAM_SIZE as usize).then_some(Address::new(self.0))
    }
}

impl LocalAddress {
    /// Whether it lies in this core's SRAM.
    #[inline(always)]
    pub fn is_in_sram(self) -> bool {
        self.0 < SRAM_SIZE as usize
    }
}

impl RemoteAddress {
    /// The same place, as an address that this core's program could hold in a pointer. It means
    /// nothing to another core.
    #[inline(always)]
    pub fn as_local(self) -> LocalAddress {
        Address::new(self.0)
    }
}

impl<S> probe::Word for Address<S> {
    #[inline(always)]
    fn word(self) -> usize {
        self.0
    }
}

impl<S> Add<usize> for Address<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, bytes: usize) -> Self {
        Self::new(self.0 + bytes)
    }
}

impl<S> AddAssign<usize> for Address<S> {
    #[inline(always)]
    fn add_assign(&mut self, bytes: usize) {
        self.0 += bytes;
    }
}

/// Where a core's SRAM starts, as this core sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Base(usize);

impl probe::Word for Base {
    #[inline(always)]
    fn word(self) -> usize {
        self.0
    }
}

impl Base {
    /// This core's own SRAM, reached without the mesh. Every other base is *global*: it means the
    /// same on all cores.
    pub const LOCAL: Self = Self(0);

    /// The base in the top bits of `word`, which are a core's id or 0.
    #[inline(always)]
    pub const fn in_word(word: usize) -> Self {
        Self(word & (usize::MAX << CORE_ID_SHIFT))
    }

    /// `number` is what [`get`](Self::get) gave.
    #[inline(always)]
    pub const fn new(number: usize) -> Self {
        Self(number)
    }

    #[inline(always)]
    pub const fn get(self) -> usize {
        self.0
    }

    /// `self + address`, for an address that need not lie in SRAM: DRAM is the same to every core.
    #[inline(always)]
    pub fn reach(self, address: LocalAddress) -> RemoteAddress {
        if address.is_in_sram() { self + address } else { Self::LOCAL + address }
    }
}

impl Add<LocalAddress> for Base {
    type Output = RemoteAddress;

    #[inline(always)]
    fn add(self, address: LocalAddress) -> RemoteAddress {
        Address::new(self.0 + address.0)
    }
}
