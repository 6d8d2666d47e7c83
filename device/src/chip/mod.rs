//! The instructions and registers that only the Epiphany has.

pub mod copy;
pub mod dma;

use core::arch::asm;

use eshmem_contract::opcode::{CUSTOM, Control, Operation};

/// Declares a function whose body is Epiphany assembly, as `eshmem_contract::opcode` describes.
macro_rules! routine {
    (
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;
        symbols [$($symbol:path),*]
        $($line:literal)*
    ) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        $visibility unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? {
            core::arch::naked_asm!(
                ".4byte {}, {}",
                $(concat!(".4byte {} # ", stringify!($symbol)),)*
                $(concat!(".ascii \"", $line, "\\n\""),)*
                ".byte 0",
                ".balign 4, 0",
                const eshmem_contract::opcode::ROUTINE,
                const <[&str]>::len(&[$(stringify!($symbol)),*]),
                $(sym $symbol,)*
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
/// What the write starts or enables must be sound.
#[inline(always)]
pub unsafe fn write_special<const REGISTER: u32>(value: u32) {
    // SAFETY: the caller answers for the effect.
    unsafe {
        asm!(".insn i {}, {}, x0, {}, {}", const CUSTOM, const Operation::WriteSpecial as u8,
            in(reg) value, const REGISTER, options(nostack));
    }
}

/// Sleeps until an interrupt has been served.
#[inline(always)]
pub fn idle() {
    // SAFETY: IDLE only waits.
    unsafe {
        asm!(".insn i {}, {}, x0, x0, {}", const CUSTOM, const Operation::Control as u8,
            const Control::Idle as u8, options(nostack));
    }
}

/// Stores `value` at `address` if the word there is 0, and returns the old word.
///
/// # Safety
/// `address` is the global address of a word in some core's SRAM that others may write.
#[inline(always)]
pub unsafe fn test_and_set(address: usize, value: u32) -> u32 {
    let old;
    // SAFETY: the caller vouches for the address.
    unsafe {
        asm!(".insn r {}, {}, 0, {}, {}, {}", const CUSTOM, const Operation::TestSet as u8,
            lateout(reg) old, in(reg) address, in(reg) value, options(nostack));
    }
    old
}

/// Reads eight bytes in one transaction.
///
/// # Safety
/// `address` is 8-aligned and readable.
#[inline(always)]
pub unsafe fn load_double(address: usize) -> u64 {
    let (low, high): (u32, u32);
    // SAFETY: the caller vouches for the address.
    unsafe {
        asm!(".insn r {}, {}, 0, {}, {}, {}", const CUSTOM, const Operation::LoadDouble as u8,
            lateout(reg) low, in(reg) address, lateout(reg) high, options(nostack));
    }
    u64::from(high) << 32 | u64::from(low)
}

/// Writes eight bytes in one transaction.
///
/// # Safety
/// `address` is 8-aligned and writable.
#[inline(always)]
pub unsafe fn store_double(address: usize, value: u64) {
    // SAFETY: the caller vouches for the address.
    unsafe {
        asm!(".insn r {}, {}, 0, {}, {}, {}", const CUSTOM, const Operation::StoreDouble as u8,
            in(reg) value as u32, in(reg) address, in(reg) (value >> 32) as u32, options(nostack));
    }
}

/// The chip's fused multiply-add, which rustc never chooses by itself.
pub trait MulAdd {
    /// `self * factor + addend`, in one instruction and with one rounding.
    #[must_use]
    fn fma(self, factor: Self, addend: Self) -> Self;
}

impl MulAdd for f32 {
    #[inline(always)]
    #[role(Accessor)]
    fn fma(self, factor: f32, mut addend: f32) -> f32 {
        // SAFETY: the instruction touches nothing but its registers.
        unsafe {
            asm!("fmadd.s {0}, {1}, {2}, {0}", inlateout(freg) addend, in(freg) self,
                in(freg) factor, options(pure, nomem, nostack));
        }
        addend
    }
}

/// The square root, which `core` lacks. Not in the prelude, where it would clash with maths crates.
pub trait SquareRoot {
    /// The nearest number to the root, or NaN below zero.
    #[must_use]
    fn sqrt(self) -> Self;
}

impl SquareRoot for f32 {
    #[inline(always)]
    fn sqrt(mut self) -> f32 {
        // SAFETY: the instruction touches nothing but its register.
        unsafe { asm!("fsqrt.s {0}, {0}", inlateout(freg) self, options(pure, nomem, nostack)) };
        self
    }
}

impl SquareRoot for f64 {
    #[inline(always)]
    fn sqrt(self) -> f64 {
        // SAFETY: the compiler's library defines it so.
        unsafe extern "C" {
            safe fn sqrt(value: f64) -> f64;
        }
        sqrt(self)
    }
}
