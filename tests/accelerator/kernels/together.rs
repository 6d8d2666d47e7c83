// What `active.rs` and `passive.rs` do together.

#[derive(Clone, Copy, eshmem::Pod, eshmem::Zeroable)]
#[repr(C)]
struct Pair(u32, u32);

symmetric! {
    static TABLE: [Sym<u32>; 512];
    static COUNT: Atomic<u32>;
    static LOCK: Lock;
    static GUARDED: Sym<u32>;
}

dram! {
    static RESULTS: [Dram<u32>; 16];
}

/// Runs `work` on a block that the two programs allocate and free together.
fn with_block(shmem: Shmem, work: impl FnOnce(&[Sym<Pair>])) {
    TABLE.iter().zip(1..).for_each(|(cell, value)| cell.store(value));
    let block = shmem.alloc::<Sym<Pair>>(16).unwrap();
    work(&block);
    shmem.barrier_all();
    assert!(shmem.world().sum(1) == shmem.n_pes());
}
