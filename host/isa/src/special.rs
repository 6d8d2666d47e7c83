//! The special registers, which MOVTS and MOVFS reach.

use std::fmt;

/// A special register: one of 64 numbers in one of four groups. Not all of them exist.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Special(u8);

/// Declares each register with its group, number and names, GNU's name first.
macro_rules! specials {
    ($($constant:ident = $group:literal, $number:literal, $($name:literal)|+, $doc:literal;)*) => {
        impl Special {
            $(#[doc = $doc] pub const $constant: Self = Self::new($group, $number);)*
        }

        const NAMES: &[(Special, &[&str])] = &[$((Special::$constant, &[$($name),+])),*];
    };
}

specials! {
    CONFIG = 0, 0, "config", "Rounding, arithmetic and timer modes.";
    STATUS = 0, 1, "status", "The flags and the exception cause.";
    PC = 0, 2, "pc", "The program counter.";
    DEBUGSTATUS = 0, 3, "debug" | "debugstatus", "Whether the core is halted.";
    IAB = 0, 4, "iab", "Named by GNU's tools; reserved on the chip.";
    LC = 0, 5, "lc", "The hardware loop's count.";
    LS = 0, 6, "ls", "The hardware loop's first instruction.";
    LE = 0, 7, "le", "The hardware loop's last instruction.";
    IRET = 0, 8, "iret", "Where RTI returns to.";
    IMASK = 0, 9, "imask", "The masked interrupts.";
    ILAT = 0, 10, "ilat", "The latched interrupts.";
    ILATST = 0, 11, "ilatst", "Sets bits of ILAT.";
    ILATCL = 0, 12, "ilatcl", "Clears bits of ILAT.";
    IPEND = 0, 13, "ipend", "The interrupts being served.";
    CTIMER0 = 0, 14, "ctimer0", "Timer 0.";
    CTIMER1 = 0, 15, "ctimer1", "Timer 1.";
    FSTATUS = 0, 16, "hstatus" | "fstatus", "Writes every bit of STATUS.";
    DEBUGCMD = 0, 18, "debugcmd", "Halts (1) or resumes (0) the core.";
    DMA0CONFIG = 1, 0, "dma0config", "DMA channel 0's configuration.";
    DMA0STRIDE = 1, 1, "dma0stride", "DMA channel 0's strides.";
    DMA0COUNT = 1, 2, "dma0count", "DMA channel 0's counts.";
    DMA0SRCADDR = 1, 3, "dma0srcaddr", "DMA channel 0's source.";
    DMA0DSTADDR = 1, 4, "dma0dstaddr", "DMA channel 0's destination.";
    DMA0AUTO0 = 1, 5, "dma0auto0", "DMA channel 0's slave data, low word.";
    DMA0AUTO1 = 1, 6, "dma0auto1", "DMA channel 0's slave data, high word.";
    DMA0STATUS = 1, 7, "dma0status", "DMA channel 0's state.";
    DMA1CONFIG = 1, 8, "dma1config", "DMA channel 1's configuration.";
    DMA1STRIDE = 1, 9, "dma1stride", "DMA channel 1's strides.";
    DMA1COUNT = 1, 10, "dma1count", "DMA channel 1's counts.";
    DMA1SRCADDR = 1, 11, "dma1srcaddr", "DMA channel 1's source.";
    DMA1DSTADDR = 1, 12, "dma1dstaddr", "DMA channel 1's destination.";
    DMA1AUTO0 = 1, 13, "dma1auto0", "DMA channel 1's slave data, low word.";
    DMA1AUTO1 = 1, 14, "dma1auto1", "DMA channel 1's slave data, high word.";
    DMA1STATUS = 1, 15, "dma1status", "DMA channel 1's state.";
    MEMCONFIG = 2, 0, "memconfig", "Named by GNU's tools; reserved on the chip.";
    MEMSTATUS = 2, 1, "memstatus", "Whether a protected page was written.";
    MEMPROTECT = 2, 2, "memprotect", "The read-only pages.";
    MEMRESERVE = 2, 3, "memreserve", "Named by GNU's tools; reserved on the chip.";
    MESHCONFIG = 3, 0, "meshconfig", "The mesh monitors and the edges of chip-wide signals.";
    COREID = 3, 1, "coreid", "The core's row and column.";
    MULTICAST = 3, 2, "meshmulticast" | "multicast", "The multicast id that the core answers to.";
    RESETCORE = 3, 3, "swreset" | "resetcore", "Holds the core in reset.";
}

/// The offset of group 0's register 0.
const FIRST_OFFSET: u32 = 0xF_0400;

impl Special {
    /// Register `number` of `group`.
    ///
    /// # Panics
    /// If `group` is over 3 or `number` is over 63.
    pub const fn new(group: u8, number: u8) -> Self {
        assert!(group < 4 && number < 64, "there are 4 groups of 64 special registers");
        Self(group * 64 + number)
    }

    /// The register whose [`index`](Self::index) this is.
    #[inline]
    pub const fn from_index(index: u8) -> Self {
        Self(index)
    }

    /// The register at this offset in a core's address space.
    #[inline]
    pub const fn from_offset(offset: u32) -> Option<Self> {
        let distance = offset.wrapping_sub(FIRST_OFFSET);
        if distance < 0x400 && distance.is_multiple_of(4) {
            Some(Self((distance / 4) as u8))
        } else {
            None
        }
    }

    /// The register called `name` by GNU's tools or Adapteva's manual, in either case.
    pub fn from_name(name: &str) -> Option<Self> {
        let is_called = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        NAMES.iter().find(|(_, names)| is_called(names)).map(|&(special, _)| special)
    }

    /// Its name in assembly text, if it has one.
    pub fn name(self) -> Option<&'static str> {
        NAMES.iter().find(|&&(special, _)| special == self).map(|(_, names)| names[0])
    }

    /// Its group × 64 + its number.
    #[inline]
    pub const fn index(self) -> u8 {
        self.0
    }

    /// 0 core, 1 DMA, 2 memory, 3 mesh.
    pub const fn group(self) -> u8 {
        self.0 / 64
    }

    /// Its number within its group.
    pub const fn number(self) -> u8 {
        self.0 % 64
    }

    /// Where it lies in its core's address space.
    #[inline]
    pub const fn offset(self) -> u32 {
        FIRST_OFFSET + 4 * self.0 as u32
    }
}

impl fmt::Display for Special {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name().unwrap_or("???"))
    }
}

impl fmt::Debug for Special {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "special({}, {})", self.group(), self.number()),
        }
    }
}
