//! What holds for programs that drive the chip themselves, through e-lib or `eshmem::chip`.
//!
//! e-lib has no quiet, and its programs share memory at any address. So their writes count as made
//! at once, and one that lands too late is found as the race that it then is. An interrupt passes
//! on what its sender knew, and the hardware barrier what every core did.

use eshmem_isa::Special;

use super::clock::{Effect, Stamp};
use super::shadow::Place;
use super::{Checker, OFFSET_MASK};
use crate::role::Role;

const WAND_INTERRUPT: u8 = 8;

/// What the interrupts of one PE have to pass on.
#[derive(Clone, Default)]
pub struct Interrupts {
    /// The writes to its ILATST since it last entered a handler, the latest of each PE's.
    raises: Vec<Stamp>,
    /// Whether another PE has already been let go by the hardware barrier that this one is at.
    is_released: bool,
}

impl Checker {
    /// Whether an access of `pe`'s is made by the eSDK's rules, and not by OpenSHMEM's.
    pub(super) fn is_of_esdk(&self, pe: usize, role: Role) -> bool {
        role.is_elib || !role.is_in_library && self.objects.images[pe].program.is_for_esdk()
    }

    /// Whether a place has a value before any core writes it. Programs for the eSDK count on the
    /// loader's zeros, and on their host's writes, between the heap and the stack.
    pub(super) fn has_first_value(&self, place: Place) -> bool {
        let is_free = |owner: usize| {
            let image = &self.objects.images[owner];
            let free = self.objects.heap_ends[owner]..image.layout.stack.start;
            image.program.is_for_esdk() && free.contains(&place.address)
        };
        self.objects.is_loaded(place) || place.owner.is_some_and(is_free)
    }

    /// Follows a write that has landed in a register.
    pub(super) fn note_raise(&mut self, address: u32, write: Stamp) {
        let is_raise = address & OFFSET_MASK == Special::ILATST.offset();
        if let Some(owner) = self.owner(address).filter(|_| is_raise) {
            self.clocks.note_landing(write, owner);
            let raises = &mut self.pes[owner].interrupts.raises;
            raises.retain(|earlier| earlier.pe != write.pe);
            raises.push(write);
        }
    }

    pub(super) fn enter_handler(&mut self, pe: usize, interrupt: u8) {
        let now = self.clocks.stamp(pe, self.pes[pe].site, Effect::Atomic);
        for raise in std::mem::take(&mut self.pes[pe].interrupts.raises) {
            self.clocks.acquire(now, raise);
        }
        if interrupt == WAND_INTERRUPT {
            if !self.pes[pe].interrupts.is_released {
                self.clocks.order_all();
                self.pes.iter_mut().for_each(|pe| pe.interrupts.is_released = true);
            }
            self.pes[pe].interrupts.is_released = false;
        }
    }
}
