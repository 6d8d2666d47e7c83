//! Put and get in all their forms.

use core::ffi::c_int;

use eshmem::__private::{Backend, SHMEM, Transport, address_of, base_of, copy};
use eshmem::{Atomic, Pod, Signal, Strides, Sym};
use eshmem_contract::memory::DRAM_BASE;
use eshmem_contract::probe;

use crate::malloc::settle;
use crate::{Address, cells, object, pe};

unsafe extern "C" {
    /// `eshmem cc` sets it when it links, so other programs pay nothing for the case.
    safe fn __eshmem_constants_are_in_dram() -> bool;
    safe static __eshmem_dram_free: [u8; 0];
}

/// Whether this is a C constant, and thus symmetric, of which all PEs share one copy.
#[inline(always)]
pub fn is_constant_in_dram(address: Address) -> bool {
    let image = DRAM_BASE as usize..(&raw const __eshmem_dram_free).addr();
    __eshmem_constants_are_in_dram() && image.contains(&address.addr())
}

/// The PE from which to read `source`.
#[inline(always)]
fn holder(source: Address, number: c_int) -> eshmem::Pe {
    let pe = pe(number);
    // The transport of `--symmetric-dram` tells constants from the statics beside them.
    if !cfg!(symmetric_dram) && is_constant_in_dram(source) { SHMEM.my_pe() } else { pe }
}

/// The shape of a strided transfer, in elements.
#[derive(Clone, Copy)]
pub struct Shape {
    pub to_stride: usize,
    pub from_stride: usize,
    pub block: usize,
    pub count: usize,
}

impl Shape {
    #[inline(always)]
    pub fn strides(self) -> Strides {
        let strides = Strides::new(self.count).block(self.block);
        strides.destination(self.to_stride).source(self.from_stride)
    }

    /// The slices that the blocks span, unless there are none.
    ///
    /// # Safety
    /// Every block lies in memory of the program's, at both ends.
    #[inline(always)]
    pub unsafe fn ends<'a, T: Pod>(self, to: Address, from: Address) -> Option<[&'a [Sym<T>]; 2]> {
        let span = |stride| (self.count - 1) * stride + self.block;
        // SAFETY: there is a block, and each slice ends with its last one.
        (self.count != 0 && self.block != 0).then(|| unsafe {
            [cells(to, span(self.to_stride)), cells(from, span(self.from_stride))]
        })
    }
}

entries! {
    fn put(to: Address, from: Address, bytes: usize, number: c_int) {
        // SAFETY: `to` is symmetric, and both ends hold `bytes`.
        unsafe {
            let pe = pe(number);
            probe::Put(to, from, bytes, base_of(pe));
            Backend::put(address_of(to), address_of(from), bytes, pe);
        }
    }

    fn get(to: Address, from: Address, bytes: usize, number: c_int) {
        // SAFETY: `from` is symmetric, and both ends hold `bytes`.
        unsafe {
            let pe = holder(from, number);
            probe::Get(to, from, bytes, base_of(pe));
            Backend::get::<true>(address_of(to), address_of(from), bytes, pe);
        }
    }

    fn put_nbi(to: Address, from: Address, bytes: usize, number: c_int) {
        // SAFETY: `to` is symmetric, and both ends hold `bytes` until the next quiet.
        unsafe {
            let pe = pe(number);
            probe::StartPut(to, from, bytes, base_of(pe));
            Backend::start_put(address_of(to), address_of(from), bytes, pe);
        }
    }

    fn get_nbi(to: Address, from: Address, bytes: usize, number: c_int) {
        // SAFETY: `from` is symmetric, and both ends hold `bytes` until the next quiet.
        unsafe {
            let pe = holder(from, number);
            probe::StartGet(to, from, bytes, base_of(pe));
            Backend::start_get::<true>(address_of(to), address_of(from), bytes, pe);
        }
    }

    fn copy(to: Address, from: Address, bytes: usize) {
        // SAFETY: both ends hold `bytes`.
        unsafe { copy(address_of(to), address_of(from), bytes) };
    }

    fn signal(signal: Address, value: u64, adds: bool, number: c_int) {
        // SAFETY: the program passes a symmetric `uint64_t`.
        let signal = unsafe { object::<Signal>(signal) };
        if adds { signal.add(value, pe(number)) } else { signal.set(value, pe(number)) }
    }
}

macro_rules! single_values {
    ($($type:ident)*) => {$(entries! { $type:
        fn p(to: Address, value: $type, number: c_int) {
            // SAFETY: the program passes a symmetric variable of this type.
            unsafe { object::<Sym<$type>>(to).put(value, pe(number)) };
        }

        fn g(from: Address, number: c_int) -> $type {
            // SAFETY: the program passes a symmetric variable of this type.
            unsafe { object::<Sym<$type>>(from).get(holder(from, number)) }
        }

        fn fetch(from: Address, number: c_int) -> $type {
            // SAFETY: the program passes a symmetric variable of this type.
            unsafe { object::<Atomic<$type>>(from).fetch(holder(from, number)) }
        }
    })*};
}

single_values!(u8 u16 u32 u64 f32 f64);

macro_rules! strided {
    ($($type:ident)*) => {$(entries! { $type:
        fn put_strided(
            to: Address, from: Address, to_stride: usize, from_stride: usize, block: usize,
            count: usize, number: c_int
        ) {
            let shape = Shape { to_stride, from_stride, block, count };
            // SAFETY: the program has every block at both ends, and the remote one is symmetric.
            if let Some([destination, source]) = unsafe { shape.ends::<$type>(to, from) } {
                let (pe, size) = (pe(number), size_of::<$type>());
                probe::PutStrided(to, from, to_stride, from_stride, block, count, size, number);
                SHMEM.put_strided(destination, source, shape.strides(), pe);
            }
        }

        fn get_strided(
            to: Address, from: Address, to_stride: usize, from_stride: usize, block: usize,
            count: usize, number: c_int
        ) {
            let shape = Shape { to_stride, from_stride, block, count };
            // SAFETY: the program has every block at both ends, and the remote one is symmetric.
            if let Some([destination, source]) = unsafe { shape.ends::<$type>(to, from) } {
                let (pe, size) = (holder(from, number), size_of::<$type>());
                probe::GetStrided(to, from, to_stride, from_stride, block, count, size, number);
                SHMEM.get_strided(destination, source, shape.strides(), pe);
                settle(to.addr());
            }
        }
    })*};
}

strided!(u8 u16 u32 u64);
