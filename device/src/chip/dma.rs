//! The two DMA channels, which belong to the runtime.

use super::{read_special, register, write_special};
use crate::per_core::PerCore;

const ENABLE: u32 = 1 << 0;
const MASTER: u32 = 1 << 1;
const START_UP: u32 = 1 << 3;
const SIZE_SHIFT: u32 = 5;
/// Keeps a read's channel busy until the last reply is in.
const MESSAGE_MODE: u32 = 1 << 10;
const STATE_MASK: u32 = 0xF;

#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Descriptor([u32; 6]);

static DESCRIPTORS: [PerCore<Descriptor>; 2] = [const { PerCore::new(Descriptor([0; 6])) }; 2];

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Zero,
    One,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    /// From this core's SRAM. An idle channel has sent the data, which may not have arrived.
    Outward,
    /// Into this core's SRAM. An idle channel has delivered the data.
    Inward,
}

impl Channel {
    pub const BOTH: [Self; 2] = [Self::Zero, Self::One];

    /// Waits for whichever channel is free first.
    pub fn next_idle() -> Self {
        loop {
            if let Some(channel) = Self::BOTH.into_iter().find(|channel| channel.is_idle()) {
                return channel;
            }
        }
    }

    fn is_idle(self) -> bool {
        let status = match self {
            Self::Zero => read_special::<{ register::DMA0_STATUS }>(),
            Self::One => read_special::<{ register::DMA1_STATUS }>(),
        };
        status & STATE_MASK == 0
    }

    pub fn wait(self) {
        while !self.is_idle() {}
    }

    /// Starts copying `length` bytes, from 1 up to a whole SRAM.
    ///
    /// # Safety
    /// The channel is idle, and both ranges stay fit for the copy until it is idle again.
    pub unsafe fn start(self, to: usize, from: usize, length: usize, direction: Direction) {
        let alignments = to | from | length;
        let size = [1, 3, 7].into_iter().filter(|mask| alignments & mask == 0).count() as u32;
        let mode = if direction == Direction::Inward { MESSAGE_MODE } else { 0 };
        let strides = 0x0001_0001 << size;
        let counts = 1 << 16 | length as u32 >> size;
        let configuration = ENABLE | MASTER | size << SIZE_SHIFT | mode;
        let descriptor = &DESCRIPTORS[self as usize];
        descriptor.set(Descriptor([
            configuration,
            strides,
            counts,
            strides,
            from as u32,
            to as u32,
        ]));
        let start = (descriptor.as_ptr().expose_provenance() as u32) << 16 | START_UP;
        // SAFETY: the descriptor is complete, and the caller vouches for its ranges.
        unsafe {
            match self {
                Self::Zero => write_special::<{ register::DMA0_CONFIG }>(start),
                Self::One => write_special::<{ register::DMA1_CONFIG }>(start),
            }
        }
    }
}
