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
    /// The handler of the start interrupt. Until it returns, no other interrupt is taken. The host
    /// has set the stack pointer and masked the interrupts.
    #[unsafe(no_mangle)]
    fn __eshmem_start() -> !;
    symbols [run]
    registers [address = r0]
    "    mov address, %low(run)"
    "    movts iret, address"
    "    rti"
}
