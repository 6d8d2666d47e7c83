//! `e_dma.h`. A channel becomes the program's when it is first named.

use core::ffi::c_int;

use eshmem::__private::RawChannel;
use eshmem::chip::Register;

use super::common::{E_ERR, E_OK};

/// The bits of a channel's STATUS that are 0 when it is idle.
const STATE: u32 = 0xF;

/// Two halves as a descriptor has them. A negative number fills only its own half.
#[inline(always)]
fn halves(low: u32, high: u32) -> u32 {
    (low & 0xFFFF) | (high << 16)
}

elib_functions! {
    fn e_dma_start(descriptor: *const u8, channel: u32) -> c_int {
        if channel > 1 {
            return E_ERR;
        }
        // SAFETY: the program answers for its descriptor.
        unsafe { RawChannel::new(channel == 1).start(descriptor) };
        E_OK
    }

    fn e_dma_busy(channel: u32) -> c_int {
        if channel > 1 {
            return E_ERR;
        }
        RawChannel::new(channel == 1);
        let status = if channel == 0 { Register::Dma0Status.read() } else { Register::Dma1Status.read() };
        (status & STATE) as c_int
    }

    fn e_dma_wait(channel: u32) {
        RawChannel::new(channel != 0).drain();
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
