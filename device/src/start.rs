//! From reset to `main`, and from `main` to the end.

use core::fmt::Debug;

use eshmem_contract::Versions;
use eshmem_contract::launch::Launch;
use eshmem_contract::mailbox::Request;

use crate::chip::{self, routine};
use crate::{delivery, eprintln, heap, lock, print};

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
    symbols [run, prepare]
    "mov sp, #0x8000"
    // Timers, DMA and WAND raise interrupts that nothing handles unless it asks for them.
    "mov r0, #0x1f8"
    "movts imask, r0"
    "mov r0, %low(left)"
    "movt r0, %high(left)"
    "movts iret, r0"
    "rti"
    "left:"
    "bl symbol1"
    "b symbol0"
}

/// A call of its own, so that no [`load_fixed`](crate::access::load_fixed) can move before it.
extern "C" fn prepare() {
    delivery::start();
    heap::start();
    lock::start();
}

#[role(Start)]
extern "C" fn run() -> ! {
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
