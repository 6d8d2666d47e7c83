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
    registers [
        value = r0, address = r0, table = r0, own_offset = r1, test = r1, zero = r5, homes = r5,
        // These become the words of `FIXED`.
        pe = r2, pe_count = r3, own_base = r4, home_bits = r5, first_inbox = r6, own_inbox = r7,
    ]
    "    mov sp, #0x8000"
    // Timers, DMA and WAND raise interrupts that nothing handles unless it asks for them.
    "    mov value, #0x1f8"
    "    movts imask, value"
    "    mov address, %low(left)"
    "    movts iret, address"
    "    rti"
    "left:"
    "    mov address, %low(LAUNCH)"
    "    ldrd pe, [address]"
    "    mov table, %low(__eshmem_pe_table)"
    "    lsl first_inbox, pe_count, #2"
    "    add first_inbox, first_inbox, table"
    "    lsl own_offset, pe, #2"
    "    add own_inbox, first_inbox, own_offset"
    "    add own_inbox, own_inbox, own_offset"
    // This PE reaches itself by local addresses, which are faster and keep their order.
    "    ldr own_base, [table, own_offset]"
    "    mov zero, #0"
    "    str zero, [table, own_offset]"
    // Homes are the first PEs, as many as a power of two up to 16, and a lock is a word.
    "    mov homes, #32"
    "halve:"
    "    lsr homes, homes, #1"
    "    sub test, pe_count, homes"
    "    bltu halve"
    "    sub home_bits, homes, #1"
    "    lsl home_bits, home_bits, #2"
    "    mov address, %low(FIXED)"
    "    strd pe, [address, #0]"
    "    strd own_base, [address, #1]"
    "    strd first_inbox, [address, #2]"
    "    b run"
}
