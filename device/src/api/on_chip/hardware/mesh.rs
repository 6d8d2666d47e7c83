//! Other PEs' registers and interrupts, TESTSET, the hardware barrier and multicast.

use core::num::NonZeroU8;

use bytemuck::Pod;

use crate::api::symmetric::Sym;
use crate::chip::access::{self, ordering_point, store_last};
use crate::chip::address::address_of;
use crate::chip::all_cores::{meet_all_cores, multicast_words};
use crate::chip::instruction;
use crate::chip::interrupt::Interrupt;
use crate::chip::panic::fail;
use crate::chip::register::Register;
use crate::transport::mesh::route::{Route, as_global, global_base};
use crate::transport::pe::Pe;
use crate::transport::{Backend, Transport};

impl Register {
    /// Reads `pe`'s register, across the mesh.
    #[inline]
    pub fn read_on(self, pe: Pe) -> u32 {
        // SAFETY: every core has this register, and reading one changes nothing.
        unsafe { access::load(global_base(pe) + self.offset()) }
    }
}

impl Interrupt {
    /// Raises it on `pe`, which may be this one. Earlier puts to `pe` arrive before it.
    #[inline]
    #[role(Synchronising)]
    pub fn raise(self, pe: Pe) {
        Backend::fence();
        // SAFETY: that core's vector holds a trap, or a handler that may run at any time.
        unsafe { store_last(global_base(pe) + Register::Ilatst.offset(), self.bit()) }
    }
}

/// Sleeps until some handler has run. An interrupt that comes just before is slept through, which
/// [`Interrupt::wait`] avoids.
#[inline(always)]
#[role(Wait)]
pub fn idle() {
    instruction::idle();
}

/// The chip's one atomic instruction: stores `value` in `pe`'s copy of `word` if that is 0, and
/// returns what was there.
#[inline]
#[role(Synchronising)]
pub fn test_and_set(word: &Sym<u32>, value: u32, pe: Pe) -> u32 {
    let base = as_global(Route::to(pe).for_get());
    // SAFETY: the base is global, and every PE has this word, which may be written at any time.
    unsafe { instruction::test_and_set(base + address_of(word), value) }
}

/// Completes this PE's puts, and idles until every core of the chip has done so too.
///
/// The barrier is a wire through all cores, so it never ends in a job that leaves some out.
#[inline]
#[role(Wait)]
pub fn hardware_barrier() {
    Backend::quiet();
    meet_all_cores();
}

/// A set of PEs that one store reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Multicast(NonZeroU8);

impl Multicast {
    /// The group with this number.
    ///
    /// # Panics
    /// If it is 0.
    #[inline]
    #[track_caller]
    pub const fn group(number: u8) -> Self {
        Self(NonZeroU8::new(number).expect("multicast groups are numbered from 1"))
    }

    /// Makes this PE a member, of this group alone.
    #[inline]
    pub fn join(self) {
        // SAFETY: a multicast writes only statics that may be written at any time.
        unsafe { Register::Multicast.write(self.0.get().into()) }
    }

    /// Stores `value` in every other member's `cell`, a word at a time. No quiet or barrier waits
    /// for it, so the members wait for the value itself.
    ///
    /// # Panics
    /// On any PE but the first: a multicast from most cores freezes the chip.
    #[inline]
    #[track_caller]
    pub fn store<T: Pod>(self, cell: &'static Sym<T>, mut value: T) {
        const {
            assert!(size_of::<T>() > 0 && align_of::<T>() >= 4, "a multicast moves whole words");
        };
        let (me, cell) = (Backend::my_pe(), address_of(cell));
        if me != Pe::FIRST {
            fail!("PE {me} cannot multicast: that is safe only from PE 0");
        }
        if !cell.is_in_sram() {
            fail!("a multicast reaches only SRAM, and this cell lies in DRAM");
        }
        let group = usize::from(self.0.get()) << eshmem_contract::memory::CORE_ID_SHIFT;
        ordering_point();
        // SAFETY: `value` is on the stack. Every PE has the cell for good, and it may be written at
        // any time.
        unsafe {
            multicast_words(
                group + cell.get(),
                address_of(&raw mut value).get(),
                size_of::<T>() / 4,
            );
        }
    }
}
