//! What the three programs share: a channel from each PE to the next, with room for one number.

// The first program only sends, and the last only receives.
#![allow(dead_code)]

use eshmem::prelude::*;

/// Follows the last number.
pub const END: u32 = 0;

symmetric! {
    static INBOX: [Sym<u32>; 1];
    /// How many numbers have come to this PE.
    static ARRIVED: Signal;
    /// How many of this PE's numbers the next one has taken.
    static TAKEN: Sym<u32>;
}

#[derive(Default)]
pub struct Channel {
    sent: u32,
    received: u32,
}

impl Channel {
    pub fn send(&mut self, shmem: Shmem, number: u32) {
        TAKEN.wait_until(|taken| taken == self.sent);
        self.sent += 1;
        let signal = SignalOp::Set(self.sent.into());
        shmem.put_signal(&INBOX, &[number], &ARRIVED, signal, shmem.my_pe().next());
    }

    pub fn receive(&mut self, shmem: Shmem) -> Option<u32> {
        self.received += 1;
        ARRIVED.wait_until(|arrived| arrived == self.received.into());
        let number = INBOX[0].load();
        TAKEN.put(self.received, shmem.my_pe().previous());
        (number != END).then_some(number)
    }
}
