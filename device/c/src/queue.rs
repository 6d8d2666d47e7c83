//! `eshmem/queue.h`.

use eshmem::__private::{RawQueue, address_of};

use crate::Address;

entries! {
    fn queue_receive(queue: &RawQueue, item: Address) -> bool {
        // SAFETY: `item` has room for one of the queue's items.
        unsafe { queue.receive(address_of(item)) }
    }

    fn queue_send(queue: &RawQueue, item: Address) {
        // SAFETY: `item` holds one of the queue's items.
        unsafe { queue.send(address_of(item)) };
    }

    fn queue_can_receive(queue: &RawQueue) -> bool {
        queue.can_receive()
    }

    fn queue_can_send(queue: &RawQueue) -> bool {
        queue.can_send()
    }
}
