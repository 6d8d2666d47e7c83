//! `eshmem/queue.h`.

use eshmem::__private::{RawQueue, address_of};

use crate::Address;

entries! {
    fn queue_receive(queue: &RawQueue, item: Address) -> bool {
        // SAFETY: the header passes a queue to the mesh, and the program room for an item in SRAM.
        unsafe { queue.receive(address_of(item)) }
    }

    fn queue_send(queue: &RawQueue, item: Address) {
        // SAFETY: the header passes a queue to the host, and the program one of its items.
        unsafe { queue.send(address_of(item)) };
    }

    fn queue_can_receive(queue: &RawQueue) -> bool {
        queue.can_receive()
    }

    fn queue_can_send(queue: &RawQueue) -> bool {
        queue.can_send()
    }
}
