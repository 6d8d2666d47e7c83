//! `e_trace.h`: events with timer 1's count, in a ring for each core in the host's region.

use core::ffi::{CStr, c_int};
use core::ptr::with_exposed_provenance_mut;

use eshmem::__private::PerCore;
use eshmem::chip::{Interrupt, hardware_barrier};
use eshmem::timer::Timer;

use super::common::{E_ERR, E_OK};
use super::group::{GROUP, own_id};
use super::memory::find;
use super::timer::{count_down, programs};

const REGION: &CStr = c"trace_buffer";
/// The bytes that the host's reader shares out among the cores.
const REGION_SIZE: usize = 0x20_0000;
/// An event is the timer's count, and then a word with the core's id from this bit up.
const ID_SHIFT: u32 = 8;
const EVENT_SIZE: usize = 8;

/// Where this core's ring begins and ends, and where its next event goes. Empty before the start.
static RING: PerCore<(usize, usize)> = PerCore::new((0, 0));
static NEXT: PerCore<usize> = PerCore::new(0);

fn start_lap() {
    count_down(Timer::One, u32::MAX);
}

elib_functions! {
    fn trace_init() -> c_int {
        let Some(region) = find(REGION) else { return E_ERR };
        let size = region.size.min(REGION_SIZE) / (GROUP.rows * GROUP.columns).max(1) as usize;
        let size = size - size % EVENT_SIZE;
        let start = region.address + size * (GROUP.row * GROUP.columns + GROUP.column) as usize;
        RING.set((start, start + size));
        NEXT.set(start);
        programs(1).stop();
        // SAFETY: the handler only restarts the timer.
        unsafe { Interrupt::TIMER_1.attach(start_lap) };
        Interrupt::TIMER_1.unmask();
        E_OK
    }

    fn trace_start() -> c_int {
        programs(1);
        start_lap();
        E_OK
    }

    fn trace_start_wait_all() -> c_int {
        programs(1);
        hardware_barrier();
        start_lap();
        E_OK
    }

    fn trace_write(severity: u32, event: u32, place: u32, data: u32) -> c_int {
        let ((start, end), next) = (RING.get(), NEXT.get());
        if start == end {
            return E_ERR;
        }
        let word = severity | event | place | (own_id() << ID_SHIFT) | data;
        let slot = with_exposed_provenance_mut::<u32>(next);
        // SAFETY: the slot lies in this core's ring.
        unsafe {
            slot.add(1).write_volatile(word);
            slot.write_volatile(Timer::One.remaining());
        }
        NEXT.set(if next + EVENT_SIZE == end { start } else { next + EVENT_SIZE });
        E_OK
    }

    fn trace_stop() -> c_int {
        programs(1).stop();
        Interrupt::TIMER_1.mask();
        E_OK
    }
}
