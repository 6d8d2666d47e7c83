//! From reset to `main`, and from `main` to the end.

use core::fmt::Debug;

use eshmem_contract::Versions;
use eshmem_contract::launch::Launch;
use eshmem_contract::mailbox::Request;

use crate::chip::{self, routine};
use crate::delivery::{self, __eshmem_pe_table};
use crate::fixed::FIXED;
use crate::{eprintln, heap, print};

#[used]
#[unsafe(link_section = ".eshmem.versions")]
static VERSIONS: [u32; 3] =
    [Versions::CURRENT.launch, Versions::CURRENT.mailbox, delivery::BYTES_PER_PE as u32];

unsafe extern "C" {
    /// The host fills it in before any core starts, and nothing changes it afterwards.
    #[link_name = "__eshmem_launch"]
    pub safe static LAUNCH: Launch;

    safe fn __eshmem_main() -> i32;
}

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

#[role(Start)]
extern "C" fn run() -> ! {
    heap::start();
    exit(__eshmem_main())
}

/// Ends this PE. Its memory stays reachable until every PE has ended.
pub fn exit(status: i32) -> ! {
    delivery::quiet();
    print::request_with(Request::Exit, status as u32);
    loop {
        chip::idle();
    }
}

/// What the entry function may return.
#[diagnostic::on_unimplemented(
    message = "the entry function cannot return `{Self}`",
    note = "return `()`, an `i32` exit status, or a `Result` of either"
)]
pub trait ExitStatus {
    /// The PE's exit status.
    fn status(self) -> i32;
}

impl ExitStatus for () {
    fn status(self) -> i32 {
        0
    }
}

impl ExitStatus for i32 {
    fn status(self) -> i32 {
        self
    }
}

impl<T: ExitStatus, E: Debug> ExitStatus for Result<T, E> {
    fn status(self) -> i32 {
        self.map(T::status).unwrap_or_else(|error| {
            eprintln!("Error: {error:?}");
            1
        })
    }
}
