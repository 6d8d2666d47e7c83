//! A message goes round the ring of PEs, and each adds its number. A signal says when it is there.

#![no_std]
#![no_main]

use eshmem::prelude::*;

const LAPS: u32 = 3;

symmetric! {
    /// The hops that the message has made, and the sum so far.
    static MESSAGE: [Sym<u32>; 2];
    static LAP: Signal;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe();
    let is_first = me.number() == 0;
    let mut message = [0, 0];

    for lap in 1..=u64::from(LAPS) {
        let receive = |message: &mut [u32; 2]| {
            LAP.wait_until(|arrived| arrived == lap);
            shmem.get(message, &MESSAGE, me);
        };
        if !is_first {
            receive(&mut message);
        }
        let [hops, sum] = message;
        let onward = [hops + 1, sum + me.number() as u32];
        shmem.put_signal(&MESSAGE, &onward, &LAP, SignalOp::Set(lap), me.next());
        if is_first {
            receive(&mut message);
        }
    }

    if is_first {
        let ([hops, sum], n) = (message, shmem.n_pes() as u32);
        println!("{LAPS} laps: {hops} hops, sum {sum}");
        assert!(hops == LAPS * n && sum == LAPS * n * (n - 1) / 2);
    }
}
