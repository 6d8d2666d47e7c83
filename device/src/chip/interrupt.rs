//! This core's interrupts: masks, handlers, and idling until one comes.

use core::arch::asm;
use core::ptr::with_exposed_provenance_mut;
use core::sync::atomic::AtomicU32;

use eshmem_contract::opcode::Control;

use super::access::ordering_point;
use super::instruction::{control, routine};
use super::register::Register;

/// An unconditional branch of 32 bits. Its distance in halfwords follows this byte.
const BRANCH: u32 = 0xE8;

/// Not 0 once [`note_arrival`] has run.
static HAS_ARRIVED: AtomicU32 = AtomicU32::new(0);

/// One of a core's interrupts. Those listed first have the higher priority.
///
/// Once raised, an interrupt stays *pending* until it is taken or cleared. A masked one is not
/// taken. All but the first two start masked, and taking one that has no handler is a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interrupt(u32);

impl Interrupt {
    /// A misaligned access, or another instruction that cannot run.
    pub const EXCEPTION: Self = Self(1);
    /// A write to a page that [`Register::MemProtect`] protects.
    pub const MEMORY_FAULT: Self = Self(2);
    /// Timer 0 has reached 0.
    pub const TIMER_0: Self = Self(3);
    /// Timer 1 has reached 0.
    pub const TIMER_1: Self = Self(4);
    /// A write in message mode has arrived.
    pub const MESSAGE: Self = Self(5);
    /// Channel 0 has finished a descriptor that asked for this.
    pub const DMA_0: Self = Self(6);
    /// Channel 1 has finished a descriptor that asked for this.
    pub const DMA_1: Self = Self(7);
    /// Every core has reached the hardware barrier.
    pub const WAND: Self = Self(8);
    /// Only a program or the host raises this one.
    pub const USER: Self = Self(9);

    /// # Safety
    /// `number` is below 10. Interrupt 0 starts the program, so it is not raised on a running one.
    #[doc(hidden)]
    #[inline(always)]
    pub const unsafe fn from_number(number: u32) -> Self {
        Self(number)
    }

    /// Its bit in IMASK, ILAT and IPEND.
    #[inline(always)]
    pub const fn bit(self) -> u32 {
        1 << self.0
    }

    /// Keeps it from being taken.
    #[inline]
    pub fn mask(self) {
        // SAFETY: masking sets nothing off.
        unsafe { Register::Imask.write(Register::Imask.read() | self.bit()) }
    }

    /// Lets it be taken, at once if it is pending.
    #[inline]
    pub fn unmask(self) {
        // SAFETY: its vector holds a trap, or a handler that may run at any time.
        unsafe { Register::Imask.write(Register::Imask.read() & !self.bit()) }
    }

    /// Whether it has been raised, and not yet taken or cleared.
    #[inline]
    pub fn is_pending(self) -> bool {
        Register::Ilat.read() & self.bit() != 0
    }

    /// Forgets that it is pending.
    #[inline]
    pub fn clear(self) {
        // SAFETY: clearing sets nothing off.
        unsafe { Register::Ilatcl.write(self.bit()) }
    }

    /// Idles until it is pending, and takes it in place of its handler. Other interrupts are served
    /// meanwhile.
    #[inline(never)]
    #[role(Wait)]
    pub fn wait(self) {
        let (vector, was_masked) = (self.vector(), Register::Imask.read() & self.bit() != 0);
        // SAFETY: the stand-in is a handler that only sets its flag, and the vector then gets back
        // any handler that it had. The routine leaves interrupts on, as a program's code has them.
        unsafe {
            let usual = vector.read_volatile();
            HAS_ARRIVED.as_ptr().write_volatile(0);
            self.point_at(note_arrival as *const ());
            self.unmask();
            idle_until(HAS_ARRIVED.as_ptr());
            if was_masked {
                self.mask();
            }
            // The emulator takes any other store to a vector for one through a null pointer.
            if usual as u8 == BRANCH as u8 {
                vector.write_volatile(usual);
            }
        }
        ordering_point();
    }

    /// Makes `handler` this interrupt's handler. It is a function, or a closure that captures
    /// nothing, and it runs once the interrupt is [unmasked](Self::unmask). Other interrupts
    /// wait until it returns.
    ///
    /// # Safety
    /// A handler runs between any two instructions, and the runtime is not re-entrant. So it keeps
    /// to this PE's own data: atomics, the `load` and `store` of a [`Sym`](crate::Sym), and timers,
    /// registers and masks. It does not allocate, communicate, wait, take or drop a channel or a
    /// timer, or read the wall clock.
    #[inline]
    pub unsafe fn attach<F: Fn() + Copy + Sync + 'static>(self, _handler: F) {
        // This is `eshmem_contract::opcode::HANDLER_SECTION`.
        #[unsafe(link_section = ".interrupt.exclusive")]
        extern "C" fn enter<F: Fn()>() {
            // SAFETY: `F` has no bytes, and `attach` was given one, which may be copied.
            unsafe { core::mem::zeroed::<F>()() }
        }

        const { assert!(size_of::<F>() == 0, "a handler can capture nothing: use statics") };
        // SAFETY: the link stage makes a handler of every function in that section.
        unsafe { self.point_at(enter::<F> as *const ()) }
    }

    /// Makes its vector branch to `handler`.
    ///
    /// # Safety
    /// `handler` lies in SRAM, keeps every register, and ends in RTI.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn point_at(self, handler: *const ()) {
        let mut target = handler.addr();
        // SAFETY: it does nothing. It keeps the compiler from folding the subtraction below into
        // the symbol, since an offset from a function means nothing to the link stage.
        unsafe { asm!("/* {} */", inout(reg) target, options(nomem, nostack, pure)) };
        let halfwords = (target - self.vector().addr()) as u32 / 2;
        ordering_point();
        // SAFETY: the vector is a word of SRAM that no reference borrows.
        unsafe { self.vector().write_volatile((halfwords << 8) | BRANCH) };
        ordering_point();
    }

    #[inline(always)]
    fn vector(self) -> *mut u32 {
        with_exposed_provenance_mut(4 * self.0 as usize)
    }
}

/// Lets interrupts be taken, or keeps all of them waiting.
#[inline(always)]
pub fn allow_interrupts(are_allowed: bool) {
    if are_allowed {
        control::<{ Control::EnableInterrupts as u8 }>();
    } else {
        control::<{ Control::DisableInterrupts as u8 }>();
    }
}

routine! {
    /// The handler during a wait. No instruction here changes the flags.
    #[unsafe(export_name = "__eshmem_handler_of_waits")]
    fn note_arrival();
    symbols [HAS_ARRIVED]
    registers [address = r0]
    "    str address, [sp, #-1]"
    "    mov address, %low(HAS_ARRIVED)"
    "    str address, [address]"
    "    ldr address, [sp, #-1]"
    "    rti"
}

routine! {
    /// Idles until a handler has made the word at `flag` other than 0.
    #[role(Wait)]
    fn idle_until(flag: *const u32);
    symbols []
    registers [flag = r0, value = r1]
    "again:"
    "    gid"
    "    ldr value, [flag]"
    "    sub value, value, #0"
    "    bne done"
    // Only on this boundary can no interrupt come between the two, and be slept through.
    "    .balignw 8, 0x01a2"
    "    gie"
    "    idle"
    "    b again"
    "done:"
    "    gie"
    "    rts"
}
