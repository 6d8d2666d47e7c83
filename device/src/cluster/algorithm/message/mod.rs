//! Messages on a cluster. Layouts, records and the schedules of collectives are the chip's.

mod engine;
mod progress;
mod request;

#[path = "../../../algorithm/message/buffer.rs"]
mod buffer;
#[path = "../../../algorithm/message/collective.rs"]
mod collective;
#[path = "../../../algorithm/message/communicator.rs"]
mod communicator;
#[path = "../../../algorithm/message/record.rs"]
mod record;
#[path = "../../../algorithm/message/schedule.rs"]
mod schedule;
#[path = "../../../algorithm/message/shape.rs"]
mod shape;

pub use buffer::{Buffer, Part, Shape};
pub use collective::Collective;
pub use communicator::RawCommunicator;
pub use progress::{await_progress, probe, progress, receive, send, wait};
pub use record::{Record, Records};
pub use request::{Envelope, Mode, Receipt, Request};
pub use schedule::{Reduction, Round, Schedule};

/// The chip's longest eager message. Here far longer ones are eager too.
pub const PAYLOAD: usize = 56;

/// The memory of records. None of it is DRAM.
mod allocator {
    use std::alloc::{Layout, alloc, dealloc};

    use crate::chip::address::{LocalAddress, address_of};

    fn layout(bytes: usize) -> Layout {
        Layout::array::<u64>(bytes.div_ceil(8).max(1)).expect("a record is small")
    }

    pub fn take(bytes: usize) -> LocalAddress {
        // SAFETY: the layout is not empty.
        address_of(unsafe { alloc(layout(bytes)) })
    }

    /// # Safety
    /// `take` gave this block of `bytes`, and nothing uses it.
    pub unsafe fn give(block: LocalAddress, bytes: usize) {
        // SAFETY: the block was allocated with this layout.
        unsafe { dealloc(block.pointer(), layout(bytes)) }
    }

    pub fn may_use_dram() -> bool {
        false
    }

    pub fn settle(_: LocalAddress) {}
}

mod staging {
    use crate::chip::address::RemoteAddress;
    pub use crate::chip::copy::copy as copy_anywhere;

    pub fn touches_dram(_: RemoteAddress, _: RemoteAddress) -> bool {
        false
    }
}
