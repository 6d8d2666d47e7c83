//! "Direct" access to another PE's memory, by gets and puts.

use bytemuck::Pod;

use crate::api::shmem::Shmem;
use crate::api::symmetric::Sym;
use crate::transport::pe::Pe;

/// Nothing has it, so a call of a method that asks for it does not compile.
#[diagnostic::on_unimplemented(
    message = "another PE's memory has no address on a cluster",
    label = "only the chip has this",
    note = "use `put` and `get`, or `load` and `store` on a `Direct`"
)]
pub trait HasAddresses {}

impl Shmem {
    /// Access to `pe`'s copy of `slice`, an element at a time.
    pub fn direct<T: Pod>(self, slice: &[Sym<T>], pe: Pe) -> Direct<'_, T> {
        Direct { slice, pe }
    }
}

impl<T: Pod> Sym<T> {
    /// Only the chip has it.
    pub fn global_address(&self, _: Pe) -> usize
    where
        T: HasAddresses,
    {
        unreachable!()
    }
}

/// Another PE's copy of a symmetric slice. It comes from [`Shmem::direct`].
#[derive(Clone, Copy)]
pub struct Direct<'a, T: Pod> {
    slice: &'a [Sym<T>],
    pe: Pe,
}

impl<T: Pod> Direct<'_, T> {
    /// Gets an element.
    #[track_caller]
    pub fn load(self, index: usize) -> T {
        self.slice[index].get(self.pe)
    }

    /// Puts an element.
    #[track_caller]
    pub fn store(self, index: usize, value: T) {
        self.slice[index].put(value, self.pe);
    }

    /// Only the chip has it.
    pub fn as_ptr(self) -> *mut T
    where
        T: HasAddresses,
    {
        unreachable!()
    }
}
