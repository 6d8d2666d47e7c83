//! Owning handles on blocks of the symmetric heap.

use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use bytemuck::Pod;

use super::shmem::Shmem;
use super::symmetric::{Sym, Symmetric};
use crate::algorithm::heap::{self, Change, OutOfMemory, Placement, agree, type_tag};
use crate::chip::address::{LocalAddress, address_of};

module_role!(Internal);

/// A slice on the symmetric heap that every PE can reach. It comes from [`Shmem::alloc`].
///
/// Its methods are collective: every PE must call them together, or the program stops. Dropping
/// it is not, and so frees nothing: call [`free`](Self::free).
pub struct Shared<S: Symmetric> {
    slice: NonNull<[S]>,
    placement: Placement,
}

/// A block of the symmetric heap while no other PE may reach it, as an ordinary `[T]` for
/// compute loops. It comes from [`Shared::into_local`].
pub struct Local<T: Pod>(Shared<Sym<T>>);

impl Shmem {
    /// Allocates `length` zeroed elements on every PE (`shmem_malloc`, `shmem_calloc`). Every PE
    /// must call it together, and it is also a barrier.
    ///
    /// `S` is, for example, `Sym<f32>` or `Atomic<u32>`.
    ///
    /// # Panics
    /// If the PEs ask for different lengths or types.
    #[inline]
    #[track_caller]
    pub fn alloc<S: Symmetric>(self, length: usize) -> Result<Shared<S>, OutOfMemory> {
        self.alloc_placed(length, Placement::ANYWHERE)
    }

    /// [`alloc`](Self::alloc), with an alignment or a bank.
    #[inline]
    #[track_caller]
    pub fn alloc_placed<S: Symmetric>(
        self,
        length: usize,
        placement: Placement,
    ) -> Result<Shared<S>, OutOfMemory> {
        let placement = placement.aligned(align_of::<S>());
        let bytes = length.saturating_mul(size_of::<S>());
        let start = heap::allocate(bytes, placement, type_tag::<S>(), 0)?;
        Ok(Shared::at(start, length, placement))
    }

    /// The bytes of SRAM between this PE's two heaps, which either can grow into.
    pub fn free_bytes(self) -> usize {
        heap::free_bytes()
    }
}

impl<S: Symmetric> Shared<S> {
    /// # Safety
    /// These are the address, length and placement of a `Shared<S>` that was dropped.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn from_parts(start: LocalAddress, length: usize, placement: Placement) -> Self {
        Self::at(start, length, placement)
    }

    #[inline(always)]
    fn at(start: LocalAddress, length: usize, placement: Placement) -> Self {
        // SAFETY: the heap lies above the vector table, so no block starts at 0.
        let first = unsafe { NonNull::new_unchecked(start.pointer()) };
        Self { slice: NonNull::slice_from_raw_parts(first, length), placement }
    }

    /// Changes the length on every PE (`shmem_realloc`). New elements are zeros. After an error
    /// the slice is as it was.
    #[inline]
    #[track_caller]
    pub fn resize(&mut self, length: usize) -> Result<(), OutOfMemory> {
        let (start, bytes) = self.extent();
        let new_bytes = length.saturating_mul(size_of::<S>());
        // SAFETY: the block is `self`'s, which is borrowed exclusively.
        let start = unsafe { heap::resize(start, bytes, new_bytes, self.placement) }?;
        *self = Self::at(start, length, self.placement);
        Ok(())
    }

    /// Frees the slice on every PE (`shmem_free`). Blocks may be freed in any order.
    #[inline]
    #[track_caller]
    pub fn free(self) {
        let (start, bytes) = self.extent();
        // SAFETY: the block is `self`'s, which ends here.
        unsafe { heap::free(start, bytes) }
    }

    #[inline(always)]
    fn extent(&self) -> (LocalAddress, usize) {
        (address_of(self.slice.as_ptr()), size_of_val::<[S]>(self))
    }

    #[inline(always)]
    #[track_caller]
    fn change_phase(&self, change: Change) {
        agree(change, [self.extent().0.get(), 0, 0], true, || ());
    }
}

impl<T: Pod> Shared<Sym<T>> {
    /// Ends remote access on every PE, once all puts have arrived. It is also a barrier.
    ///
    /// # Panics
    /// If `--symmetric-dram` has put the block in DRAM, where a plain read can pass a write.
    #[inline]
    #[track_caller]
    pub fn into_local(self) -> Local<T> {
        #[cfg(symmetric_dram)]
        if !self.extent().0.is_in_sram() {
            crate::chip::panic::fail!(
                "this block lies in DRAM, which gives no plain slice: copy parts of it with `get` \
                 and `put`, or ask for SRAM with `Placement::in_bank`"
            )
        }
        self.change_phase(Change::MakeLocal);
        Local(self)
    }
}

impl<T: Pod> Local<T> {
    /// Allows remote access again, on every PE. It is also a barrier.
    #[inline]
    #[track_caller]
    pub fn into_shared(self) -> Shared<Sym<T>> {
        self.0.change_phase(Change::MakeShared);
        self.0
    }

    /// Frees the slice on every PE.
    #[inline]
    #[track_caller]
    pub fn free(self) {
        self.0.free();
    }
}

impl<S: Symmetric> Deref for Shared<S> {
    type Target = [S];

    #[inline(always)]
    #[role(Accessor)]
    fn deref(&self) -> &[S] {
        // SAFETY: the block is allocated, and started as zeros, which are a valid `S`.
        unsafe { self.slice.as_ref() }
    }
}

impl<T: Pod> Deref for Local<T> {
    type Target = [T];

    #[inline(always)]
    #[role(Accessor)]
    fn deref(&self) -> &[T] {
        // SAFETY: every PE has given up its `Shared`, so only this handle reaches the block.
        unsafe { &*(self.0.slice.as_ptr() as *const [T]) }
    }
}

impl<T: Pod> DerefMut for Local<T> {
    #[inline(always)]
    #[role(Accessor)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: only this handle reaches the block, and it is borrowed exclusively.
        unsafe { &mut *(self.0.slice.as_ptr() as *mut [T]) }
    }
}
