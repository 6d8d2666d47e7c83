//! What passes between a core and the host: the launch block, and requests.

use core::arch::asm;

use eshmem_contract::launch::Launch;
use eshmem_contract::mailbox::Request;
use eshmem_contract::shortage::Heap;

use super::instruction::idle;

// SAFETY: the linker script puts the launch block at this symbol.
unsafe extern "C" {
    /// The host fills it in before any core starts, and nothing changes it afterwards.
    #[link_name = "__eshmem_launch"]
    pub safe static LAUNCH: Launch;
}

/// Halts until the host has served a request, and returns its answer. The host writes only memory
/// that the request offers it.
#[inline(always)]
pub fn request(number: u32, [first, second, third]: [u32; 3]) -> u32 {
    let answer;
    // SAFETY: the link stage makes `ecall` the mailbox's TRAP, which changes only r0.
    unsafe {
        asm!("ecall", inlateout("a0") number => answer, in("a1") first, in("a2") second,
            in("a3") third, options(nostack));
    }
    answer
}

/// A [`request`] with two operands.
#[inline(always)]
pub fn request_with_two(number: u32, first: u32, second: u32) {
    // SAFETY: the link stage makes `ecall` the mailbox's TRAP, which changes only r0.
    unsafe {
        asm!("ecall", inlateout("a0") number => _, in("a1") first, in("a2") second,
            options(nostack));
    }
}

/// A request with one operand.
#[inline(always)]
pub fn request_with(request: Request, operand: u32) {
    // SAFETY: the link stage makes `ecall` the mailbox's TRAP, which changes only r0.
    unsafe {
        asm!("ecall", inlateout("a0") request as u32 => _, in("a1") operand, options(nostack))
    }
}

/// Tells the host that an allocation of `bytes` has failed. [`Heap`] says what the `detail` is.
#[inline(always)]
pub fn tell_no_room(heap: Heap, bytes: usize, detail: usize) {
    request(Request::NoRoom as u32, [heap as u32, bytes as u32, detail as u32]);
}

/// Has the host explain that failure at once.
#[inline(always)]
pub fn tell_returns_null() {
    // SAFETY: the link stage makes `ecall` the mailbox's TRAP, which changes only r0.
    unsafe { asm!("ecall", inlateout("a0") Request::ReturnsNull as u32 => _, options(nostack)) }
}

/// The core does nothing more. Its memory stays reachable.
#[inline(always)]
pub fn halt() -> ! {
    loop {
        idle();
    }
}
