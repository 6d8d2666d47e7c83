//! From reset to compiled code.

use eshmem_contract::{Versions, launch};

use crate::api::start::run;
use crate::chip::instruction::routine;
use crate::transport::mesh::fixed::FIXED;
use crate::transport::mesh::table::{__eshmem_pe_table, BYTES_PER_PE};

#[used]
#[unsafe(link_section = ".eshmem.versions")]
static VERSIONS: [u32; 3] =
    [Versions::CURRENT.launch, Versions::CURRENT.mailbox, BYTES_PER_PE as u32];

// The start routine reads the launch block as the sixth doubleword of SRAM.
const _: () = assert!(launch::ADDRESS == 5 * 8);

routine! {
    /// The handler of the start interrupt. Until it returns, no other interrupt is taken.
    #[unsafe(no_mangle)]
    fn __eshmem_start() -> !;
    symbols [run, __eshmem_pe_table, FIXED]
    registers [
        value = r0, address = r0, table = r0, own_offset = r1, test = r1, zero = r5,
        pe = r2, pe_count = r3, table_bytes = r3, home_bytes = r5,
        // These become the words of `FIXED`.
        own_base = r4, home_bits = r5, first_inbox = r6, own_inbox = r7,
    ]
    "    mov sp, #0x8000"
    // Timers, DMA and WAND raise interrupts that nothing handles unless it asks for them.
    "    mov value, #0x1f8"
    "    movts imask, value"
    "    mov address, %low(left)"
    "    movts iret, address"
    "    rti"
    "left:"
    "    mov zero, #0"
    "    ldrd pe, [zero, #5]"
    "    mov table, %low(__eshmem_pe_table)"
    "    lsl table_bytes, pe_count, #2"
    "    add first_inbox, table_bytes, table"
    "    lsl own_offset, pe, #2"
    "    add own_inbox, first_inbox, own_offset"
    "    add own_inbox, own_inbox, own_offset"
    // This PE reaches itself by local addresses, which are faster and keep their order.
    "    ldr own_base, [table, own_offset]"
    "    str zero, [table, own_offset]"
    // Homes are the first PEs, as many as a power of two up to 16, and a lock is a word.
    "    mov home_bytes, #128"
    "halve:"
    "    lsr home_bytes, home_bytes, #1"
    "    sub test, table_bytes, home_bytes"
    "    bltu halve"
    "    add home_bits, home_bytes, #-4"
    "    mov address, %low(FIXED)"
    "    strd own_base, [address, #0]"
    "    strd first_inbox, [address, #1]"
    "    b run"
}
