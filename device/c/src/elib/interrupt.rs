//! `e_ic.h`.

use core::ffi::c_int;
use core::ptr::with_exposed_provenance_mut;

use eshmem::__private::{allow_interrupts, fail};
use eshmem::chip::{Interrupt, Register};
use eshmem_contract::memory::SRAM_SIZE;

use super::group::{id_of, on_core, own_id};
use super::timer::programs;

#[inline(always)]
fn interrupt(number: u32) -> Interrupt {
    if number >= 10 {
        fail!("there is no interrupt {}: they are numbered 0 to 9", number as i32);
    }
    // SAFETY: the number is below 10, and a C program answers for a restart.
    unsafe { Interrupt::from_number(number) }
}

/// Writes an interrupt's bit to ILATST or ILATCL on a core of the group.
///
/// # Safety
/// The program is ready for what that sets off.
#[inline(always)]
unsafe fn latch(row: u32, column: u32, register: Register, number: u32) {
    let (id, bit) = (id_of(row, column), interrupt(number).bit());
    // SAFETY: every core has the register, and the program is ready.
    unsafe {
        // Across the mesh, this core's own write could come after its next change of a mask.
        if id == own_id() {
            register.write(bit);
        } else {
            let address = on_core(id, register.offset().get());
            with_exposed_provenance_mut::<u32>(address).write_volatile(bit);
        }
    }
}

elib_functions! {
    fn e_irq_attach(number: u32, handler: *const ()) {
        if interrupt(number) == Interrupt::TIMER_1 {
            programs(1);
        }
        if handler.addr() >= SRAM_SIZE as usize {
            fail!("a handler must lie in SRAM: declare it with __attribute__((interrupt))");
        }
        // SAFETY: the program's handler has the `interrupt` attribute, or never returns.
        unsafe { interrupt(number).point_at(handler) }
    }

    fn e_irq_set(row: u32, column: u32, number: u32) {
        // SAFETY: the program has asked for the interrupt.
        unsafe { latch(row, column, Register::Ilatst, number) }
    }

    fn e_irq_clear(row: u32, column: u32, number: u32) {
        // SAFETY: clearing sets nothing off.
        unsafe { latch(row, column, Register::Ilatcl, number) }
    }

    fn e_irq_global_mask(is_masked: c_int) {
        allow_interrupts(is_masked == 0);
    }

    fn e_irq_mask(number: u32, is_masked: c_int) {
        if is_masked != 0 { interrupt(number).mask() } else { interrupt(number).unmask() }
    }
}
