//! Each way of ordering really delivers: a third PE that is told so finds the data there.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");

const ROUNDS: u32 = 4;

symmetric! {
    static DATA: [Sym<u32>; 80];
    static COUNT: Atomic<u32>;
    static TOLD: Sym<u32>;
    static LOCK: Lock;
}

dram! {
    static FAR: [Dram<u32>; 64];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe();
    let (owner, witness) = (me.next(), me.next().next());
    let mut stamp = 0;
    let mut case = |name: &str, write: &dyn Fn(u32), deliver: &dyn Fn(), read: &dyn Fn() -> u32| {
        for _ in 0..ROUNDS {
            stamp += 1;
            write(stamp);
            deliver();
            TOLD.put(stamp, witness);
            TOLD.wait_until(|told| told == stamp);
            check!(read() == stamp, "{name} did not deliver");
            shmem.barrier_all();
        }
    };
    let (quiet, nothing) = (|| shmem.quiet(), || ());

    let (put, last) = (|stamp| DATA[79].put(stamp, owner), || DATA[79].get(me.previous()));
    if argument() == "skip-quiet" {
        // Shows that this test would notice a `quiet` that did not wait.
        case("nothing", &put, &nothing, &last);
    }
    case("quiet", &put, &quiet, &last);
    case("pe_quiet", &put, &|| shmem.pe_quiet(owner), &last);
    case("a context", &put, &|| shmem.world().context().quiet(), &last);
    case("a team's barrier", &put, &|| shmem.mesh_row().barrier(), &last);
    case("an unlock", &put, &|| drop(LOCK.lock()), &last);

    let by_dma = |stamp, then: &dyn Fn()| {
        let words = [stamp; 80];
        shmem.session(|session| {
            session.put(&DATA, &words, owner);
            then();
        });
    };
    let put_after_dma = |stamp| {
        by_dma(0, &|| {
            shmem.fence();
            put(stamp);
        });
    };
    let dma_after_put = |stamp| {
        put(0);
        by_dma(stamp, &nothing);
    };
    case("a session", &|stamp| by_dma(stamp, &nothing), &nothing, &last);
    case("a put after DMA and a fence", &put_after_dma, &nothing, &last);
    case("DMA after a put", &dma_after_put, &nothing, &last);

    let count = || COUNT.fetch(me.previous());
    case("a fetching atomic", &|stamp| _ = COUNT.swap(stamp, owner), &nothing, &count);
    case("a posted atomic", &|stamp| COUNT.set(stamp, owner), &quiet, &count);
    let far = || FAR[me.previous().previous().number()].load();
    case("DRAM", &|stamp| FAR[me.number()].store(stamp), &quiet, &far);
    let there = shmem.direct(&DATA, owner);
    case("a direct store", &|stamp| there.store(79, stamp), &quiet, &last);
}
