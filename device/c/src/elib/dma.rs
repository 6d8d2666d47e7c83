//! `e_dma.h`. A channel becomes the program's when it is first named.

use core::ffi::c_int;
use core::ptr::with_exposed_provenance;

use eshmem::__private::{LocalAddress, PerCore, RawChannel};
use eshmem::chip::Register;
use eshmem_contract::memory::{CORE_ID_SHIFT, SRAM_SIZE};

use super::common::{E_ERR, E_OK};

/// The bits of a channel's STATUS that are 0 when it is idle.
const STATE: u32 = 0xF;

const E_DMA_MASTER: u32 = 1 << 1;
const E_DMA_MSGMODE: u32 = 1 << 10;

/// For each channel, an address in the core whose replies may outlast its work, or else 0.
static UNANSWERED: [PerCore<usize>; 2] = [const { PerCore::new(0) }; 2];

/// Whether a descriptor reads a core's SRAM, and leaves its channel idle before the replies are in.
#[inline(always)]
fn leaves_replies(configuration: u32, source: usize) -> bool {
    configuration & (E_DMA_MASTER | E_DMA_MSGMODE) == E_DMA_MASTER
        && source >> CORE_ID_SHIFT != 0
        && source % (1 << CORE_ID_SHIFT) < SRAM_SIZE as usize
        && LocalAddress::new(source).in_dram().is_none()
}

/// Waits for the replies to an idle channel. Programs count on them, since Adapteva's library is
/// so slow to see a channel idle that those from the chip are nearly always in by then.
#[inline(always)]
fn await_replies(channel: u32) {
    let source = UNANSWERED[usize::from(channel != 0)].replace(0);
    if source != 0 {
        // A copy to this core ends only when the channel has all its replies.
        static mut UNUSED: u8 = 0;
        // SAFETY: the channel has read that byte before, and nothing reads this one.
        unsafe {
            RawChannel::new(channel != 0).copy(&raw mut UNUSED, with_exposed_provenance(source), 1)
        };
    }
}

/// Two halves as a descriptor has them. A negative number fills only its own half.
#[inline(always)]
fn halves(low: u32, high: u32) -> u32 {
    (low & 0xFFFF) | (high << 16)
}

elib_functions! {
    fn e_dma_start(descriptor: *const [u32; 6], channel: u32) -> c_int {
        if channel > 1 {
            return E_ERR;
        }
        // SAFETY: the program answers for its descriptor.
        let [configuration, .., source, _] = unsafe {
            RawChannel::new(channel == 1).start(descriptor.cast());
            descriptor.read()
        };
        if leaves_replies(configuration, source as usize) {
            UNANSWERED[channel as usize].set(source as usize);
        }
        E_OK
    }

    fn e_dma_busy(channel: u32) -> c_int {
        if channel > 1 {
            return E_ERR;
        }
        RawChannel::new(channel == 1);
        let status =
            if channel == 0 { Register::Dma0Status.read() } else { Register::Dma1Status.read() };
        if status & STATE == 0 {
            await_replies(channel);
        }
        (status & STATE) as c_int
    }

    fn e_dma_wait(channel: u32) {
        RawChannel::new(channel != 0).drain();
        await_replies(channel);
    }

    fn e_dma_copy(to: *mut u8, from: *const u8, length: usize) -> c_int {
        // SAFETY: both ends are the caller's.
        unsafe { RawChannel::new(true).copy(to, from, length) };
        E_OK
    }

    fn e_dma_set_desc(
        channel: u32,
        configuration: u32,
        next: *const u8,
        inner_from_stride: u32,
        inner_to_stride: u32,
        inner_count: u32,
        outer_count: u32,
        outer_from_stride: u32,
        outer_to_stride: u32,
        from: *const u8,
        to: *mut u8,
        descriptor: *mut [u32; 6],
    ) {
        // The channel may still be reading this very descriptor.
        RawChannel::new(channel != 0).drain();
        let words = [
            halves(configuration, next.expose_provenance() as u32),
            halves(inner_from_stride, inner_to_stride),
            halves(inner_count, outer_count),
            halves(outer_from_stride, outer_to_stride),
            from.expose_provenance() as u32,
            to.expose_provenance() as u32,
        ];
        // SAFETY: it points to a descriptor of the caller's.
        unsafe { descriptor.write(words) }
    }
}
