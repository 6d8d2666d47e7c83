//! `e_regs.h`.

use core::ptr::with_exposed_provenance_mut;

use eshmem::__private::RawChannel;
use eshmem::chip::Register;

use super::group::on_core;
use super::timer::programs;

/// Where the registers of DMA channel 0 and of channel 1 begin, and where they end.
const CHANNELS: [usize; 3] = [0xF_0500, 0xF_0520, 0xF_0540];

/// What no MOVTS or MOVFS names, such as r0 to r63, is reached across the mesh.
#[inline(always)]
fn by_address(offset: usize) -> *mut u32 {
    with_exposed_provenance_mut(on_core(Register::CoreId.read(), offset))
}

elib_functions! {
    fn e_reg_read(offset: usize) -> u32 {
        match Register::at(offset) {
            Some(register) => register.read(),
            // SAFETY: the program has named a register.
            None => unsafe { by_address(offset).read_volatile() },
        }
    }

    fn e_reg_write(offset: usize, value: u32) {
        if (CHANNELS[0]..CHANNELS[2]).contains(&offset) {
            RawChannel::new(offset >= CHANNELS[1]);
        } else if Register::at(offset) == Some(Register::Ctimer1) {
            programs(1);
        }
        // SAFETY: the program has named a register, and answers for what the write sets off.
        unsafe {
            match Register::at(offset) {
                Some(register) => register.write(value),
                None => by_address(offset).write_volatile(value),
            }
        }
    }
}
