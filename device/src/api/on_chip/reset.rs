//! From reset to compiled code.

use eshmem_contract::Versions;

use crate::api::start::run;
use crate::chip::instruction::routine;
use crate::transport::mesh::table::BYTES_PER_PE;

#[used]
#[unsafe(link_section = ".eshmem.versions")]
static VERSIONS: [u32; 3] =
    [Versions::CURRENT.launch, Versions::CURRENT.mailbox, BYTES_PER_PE as u32];

routine! {
    /// The handler of the start interrupt. Until it returns, no other interrupt is taken.
    #[unsafe(no_mangle)]
    fn __eshmem_start() -> !;
    symbols [run]
    registers [value = r0, address = r0]
    "    mov sp, #0x8000"
    // Timers, DMA, WAND and other cores raise interrupts that nothing handles unless it asks for them.
    "    mov value, #0x3f8"
    "    movts imask, value"
    "    mov address, %low(left)"
    "    movts iret, address"
    "    rti"
    "left:"
    "    b run"
}
