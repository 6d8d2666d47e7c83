//! What reaches every core at once: the WAND barrier's wire, and multicast stores.

use eshmem_contract::opcode::Control;

use super::instruction::{control, routine};
use super::interrupt::Interrupt;
use super::register::Register;

/// The bit of STATUS that WAND sets.
const WAND_BIT: u32 = 1 << 3;

/// Idles until every core of the chip has called it.
#[inline]
pub fn meet_all_cores() {
    // The last core's interrupt must stay pending until the wait is ready for it.
    Interrupt::WAND.mask();
    control::<{ Control::Wand as u8 }>();
    Interrupt::WAND.wait();
    // SAFETY: the link stage keeps no flags across this write, and the other bits stay as they are.
    unsafe { Register::Status.write(Register::Status.read() & !WAND_BIT) };
}

routine! {
    /// Stores `words` words, from 1 up, in every other core whose MULTICAST register holds the top
    /// twelve bits of `to`. Every store is a multicast meanwhile, so no handler may run.
    ///
    /// # Safety
    /// The words at `from` are in SRAM, and those at `to` may be written in each such core.
    pub fn multicast_words(to: usize, from: usize, words: usize);
    symbols []
    registers [to = r0, from = r1, words = r2, masks = r3, usual = r4, value = r5]
    "    movfs masks, imask"
    "    mov value, #0x3ff"
    "    movts imask, value"
    "    movfs usual, config"
    "    mov value, #0x3000"
    "    orr value, value, usual"
    "    movts config, value"
    "word:"
    "    ldr value, [from], #1"
    "    sub words, words, #1"
    "    str value, [to], #1"
    "    bne word"
    "    movts config, usual"
    "    movts imask, masks"
    "    rts"
}
