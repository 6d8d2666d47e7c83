//! From reset to compiled code.

use eshmem_contract::Versions;

use crate::api::start::run;
use crate::chip::instruction::routine;
use crate::chip::mailbox::LAUNCH;
use crate::transport::mesh::fixed::FIXED;
use crate::transport::mesh::table::{__eshmem_pe_table, BYTES_PER_PE};

#[used]
#[unsafe(link_section = ".eshmem.versions")]
static VERSIONS: [u32; 3] =
    [Versions::CURRENT.launch, Versions::CURRENT.mailbox, BYTES_PER_PE as u32];

routine! {
    /// The handler of the start interrupt. Until it returns, no other interrupt is taken.
    #[unsafe(no_mangle)]
    fn __eshmem_start() -> !;
    symbols [run, LAUNCH, __eshmem_pe_table, FIXED]
    "mov sp, #0x8000"
    // Timers, DMA and WAND raise interrupts that nothing handles unless it asks for them.
    "mov r0, #0x1f8"
    "movts imask, r0"
    "mov r0, %low(left)"
    "movts iret, r0"
    "rti"
    "left:"
    // r2 to r7 become the words of `FIXED`.
    "mov r0, %low(symbol1)"
    "ldrd r2, [r0]"
    "mov r0, %low(symbol2)"
    "lsl r6, r3, #2"
    "add r6, r6, r0"
    "lsl r1, r2, #2"
    "add r7, r6, r1"
    "add r7, r7, r1"
    // This PE reaches itself by local addresses, which are faster and keep their order.
    "ldr r4, [r0, r1]"
    "mov r5, #0"
    "str r5, [r0, r1]"
    // Homes are the first PEs, as many as a power of two up to 16, and a lock is a word.
    "mov r5, #32"
    "homes:"
    "lsr r5, r5, #1"
    "sub r1, r3, r5"
    "bltu homes"
    "sub r5, r5, #1"
    "lsl r5, r5, #2"
    "mov r0, %low(symbol3)"
    "strd r2, [r0, #0]"
    "strd r4, [r0, #1]"
    "strd r6, [r0, #2]"
    "b symbol0"
}
