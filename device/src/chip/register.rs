//! The special registers, by name.

use super::address::{Address, LocalAddress};
use super::instruction::{read_special, write_special};

/// Where the first special register lies in a core's address space.
const FIRST_OFFSET: usize = 0xF_0400;

/// Declares the registers, each with its group × 64 + its number.
macro_rules! registers {
    ($($name:ident = $index:literal, $doc:literal;)*) => {
        /// One of a core's special registers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Register { $(#[doc = $doc] $name = $index,)* }

        impl Register {
            /// Reads this core's register, with one MOVFS.
            #[inline(always)]
            pub fn read(self) -> u32 {
                match self { $(Self::$name => read_special::<$index>(),)* }
            }

            /// Writes this core's register, with one MOVTS. [`Config`](Self::Config) keeps the
            /// FPU's rounding and arithmetic modes, which the compiled code sets as it needs.
            ///
            /// # Safety
            /// What the write sets off, such as a jump or a transfer, breaks none of Rust's rules.
            /// A DMA channel's registers are written only by the holder of that
            /// [`Channel`](crate::chip::Channel).
            #[inline(always)]
            pub unsafe fn write(self, value: u32) {
                // SAFETY: what the write sets off is sound.
                unsafe { match self { $(Self::$name => write_special::<$index>(value),)* } }
            }

            /// The register at this offset in a core's address space, if there is one.
            #[doc(hidden)]
            #[inline(always)]
            pub fn at(offset: usize) -> Option<Self> {
                // Turning, unlike shifting, makes a misaligned offset match nothing.
                match offset.wrapping_sub(FIRST_OFFSET).rotate_right(2) {
                    $($index => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

registers! {
    Config = 0, "The modes of the FPU, of the timers and of outgoing stores.";
    Status = 1, "The flags, the WAND bit and the cause of an exception.";
    Pc = 2, "The program counter.";
    DebugStatus = 3, "Whether the core is halted.";
    Lc = 5, "The passes that a hardware loop has left.";
    Ls = 6, "A hardware loop's first instruction.";
    Le = 7, "A hardware loop's last instruction.";
    Iret = 8, "Where the running handler returns to.";
    Imask = 9, "A bit for each masked interrupt.";
    Ilat = 10, "A bit for each interrupt that has been raised and not yet taken.";
    Ilatst = 11, "Writing it sets bits of ILAT.";
    Ilatcl = 12, "Writing it clears bits of ILAT.";
    Ipend = 13, "A bit for each interrupt whose handler is running.";
    Ctimer0 = 14, "Timer 0's count.";
    Ctimer1 = 15, "Timer 1's count.";
    Fstatus = 16, "Writing it sets every bit of STATUS.";
    DebugCmd = 18, "Writing 1 halts the core, and 0 resumes it.";
    Dma0Config = 64, "What channel 0 does. Writing it starts the channel.";
    Dma0Stride = 65, "Channel 0's steps.";
    Dma0Count = 66, "What channel 0 has left to move.";
    Dma0Source = 67, "Where channel 0 reads next.";
    Dma0Destination = 68, "Where channel 0 writes next.";
    Dma0Auto0 = 69, "The low word of channel 0's data in slave mode.";
    Dma0Auto1 = 70, "The high word of that data.";
    Dma0Status = 71, "Channel 0's state and descriptor.";
    Dma1Config = 72, "What channel 1 does. Writing it starts the channel.";
    Dma1Stride = 73, "Channel 1's steps.";
    Dma1Count = 74, "What channel 1 has left to move.";
    Dma1Source = 75, "Where channel 1 reads next.";
    Dma1Destination = 76, "Where channel 1 writes next.";
    Dma1Auto0 = 77, "The low word of channel 1's data in slave mode.";
    Dma1Auto1 = 78, "The high word of that data.";
    Dma1Status = 79, "Channel 1's state and descriptor.";
    MemStatus = 129, "Whether a protected page has been written.";
    MemProtect = 130, "A bit for each read-only page of 4 KiB.";
    MeshConfig = 192, "The events that the mesh monitors count.";
    CoreId = 193, "The core's row × 64 + its column.";
    Multicast = 194, "The multicast group that the core has joined.";
    ResetCore = 195, "1 holds the core in reset.";
}

impl Register {
    /// Where it lies in each core's address space.
    #[doc(hidden)]
    #[inline(always)]
    pub fn offset(self) -> LocalAddress {
        Address::new(FIRST_OFFSET + 4 * self as usize)
    }
}
