//! The instructions and registers that only the Epiphany has.

use core::arch::asm;

use eshmem_contract::opcode::{CUSTOM, Control, Operation};

use super::address::{Address, RemoteAddress};

/// Declares a function whose body is Epiphany assembly, as `eshmem_contract::opcode` describes.
///
/// The lines call the `symbols` by their own names, and registers by those that `registers` gives
/// them. A register may have several, for different stretches. `ldrd` and `strd` name the even
/// register of a pair.
macro_rules! routine {
    (
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;
        symbols [$($symbol:ident),*]
        $(registers [$($registers:tt)*])?
        $($line:literal)*
    ) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        $visibility unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? {
            core::arch::naked_asm!(
                ".4byte {}, {}",
                $(concat!(".4byte {} # ", stringify!($symbol)),)*
                ".ascii \".arguments {words}\\n\"",
                eshmem_macros::assembly_text!([$($symbol),*] [$($($registers)*)?] $($line)*),
                ".byte 0",
                ".balign 4, 0",
                const eshmem_contract::opcode::ROUTINE,
                const <[&str]>::len(&[$(stringify!($symbol)),*]),
                $(sym $symbol,)*
                words = const 0 $(+ size_of::<$type>().div_ceil(4))*,
            )
        }
    };
}
pub(crate) use routine;

/// Special registers, as group × 64 + number.
pub mod register {
    pub const CONFIG: u32 = 0;
    pub const IMASK: u32 = 9;
    pub const ILATCL: u32 = 12;
    pub const CTIMER0: u32 = 14;
    pub const CTIMER1: u32 = 15;
    pub const DMA0_CONFIG: u32 = 64;
    pub const DMA0_STATUS: u32 = 64 + 7;
    pub const DMA1_CONFIG: u32 = 64 + 8;
    pub const DMA1_STATUS: u32 = 64 + 15;
}

#[inline(always)]
pub fn read_special<const REGISTER: u32>() -> u32 {
    let value;
    // SAFETY: reading a special register changes nothing.
    unsafe {
        asm!(".insn i {}, {}, {}, x0, {}", const CUSTOM, const Operation::ReadSpecial as u8,
            out(reg) value, const REGISTER, options(nostack));
    }
    value
}

/// # Safety
/// Whatever the write starts keeps to memory that it may use, and any interrupt that it allows
/// has a handler.
#[inline(always)]
pub unsafe fn write_special<const REGISTER: u32>(value: u32) {
    // SAFETY: the instruction writes that register and nothing else.
    unsafe {
        asm!(".insn i {}, {}, x0, {}, {}", const CUSTOM, const Operation::WriteSpecial as u8,
            in(reg) value, const REGISTER, options(nostack));
    }
}

/// The instruction of the [`Control`] with this number.
#[inline(always)]
pub fn control<const CONTROL: u8>() {
    // SAFETY: each only waits or sets a bit of STATUS, and a handler may run at any time.
    unsafe {
        asm!(".insn i {}, {}, x0, x0, {}", const CUSTOM, const Operation::Control as u8,
            const CONTROL, options(nostack));
    }
}

/// Sleeps until an interrupt has been served.
#[inline(always)]
pub fn idle() {
    control::<{ Control::Idle as u8 }>();
}

/// Stores `value` at `address` if the word there is 0, and returns the old word.
///
/// # Safety
/// `address` has a global base, and leads to an aligned word of SRAM that no reference borrows.
#[inline(always)]
pub unsafe fn test_and_set(address: RemoteAddress, value: u32) -> u32 {
    let old;
    // SAFETY: it touches only the word at `address`, which is global and may be written.
    unsafe {
        asm!(".insn r {}, {}, 0, {}, {}, {}", const CUSTOM, const Operation::TestSet as u8,
            lateout(reg) old, in(reg) address.get(), in(reg) value, options(nostack));
    }
    old
}

/// Reads eight bytes in one transaction.
///
/// # Safety
/// `address` is 8-aligned and readable.
#[inline(always)]
pub unsafe fn load_double<S>(address: Address<S>) -> u64 {
    let (low, high): (u32, u32);
    // SAFETY: it reads the 8 bytes at `address`, which are aligned and readable.
    unsafe {
        asm!(".insn r {}, {}, 0, {}, {}, {}", const CUSTOM, const Operation::LoadDouble as u8,
            lateout(reg) low, in(reg) address.get(), lateout(reg) high, options(nostack));
    }
    (u64::from(high) << 32) | u64::from(low)
}

/// Writes eight bytes in one transaction.
///
/// # Safety
/// `address` is 8-aligned and writable.
#[inline(always)]
pub unsafe fn store_double<S>(address: Address<S>, value: u64) {
    let (low, high) = (value as u32, (value >> 32) as u32);
    // SAFETY: it writes the 8 bytes at `address`, which are aligned and writable.
    unsafe {
        asm!(".insn r {}, {}, 0, {}, {}, {}", const CUSTOM, const Operation::StoreDouble as u8,
            in(reg) low, in(reg) address.get(), in(reg) high, options(nostack));
    }
}
