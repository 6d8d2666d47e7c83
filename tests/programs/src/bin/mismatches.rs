//! Runs a random sequence of calls from `SEED`. With `STRAYS`, some PEs now and then make another
//! call than the rest. That may end in a panic or a deadlock, but never changes private data.
//!
//! Private data is filled with one byte, and listed in `GUARDED`. A PE checks it before letting it
//! go, and the host checks what is still listed when the run has ended.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::{vec, vec::Vec};
use core::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use eshmem::prelude::*;
use eshmem::{Local, Shared};

include!("../check.rs");

const STEPS: usize = 24;
const GUARD: u8 = 0xA5;
const GUARD_WORD: u32 = u32::from_ne_bytes([GUARD; 4]);
const SLOTS: usize = 3;
/// The entries of `GUARDED` that follow those of the slots.
const BALLAST: usize = SLOTS;
const BEFORE_BUFFER: usize = SLOTS + 1;
const AFTER_BUFFER: usize = SLOTS + 2;
/// What a scope's record needs of the private heap, and some more.
const SCOPE_BYTES: usize = 512;

symmetric! {
    static SEED: Sym<usize>;
    static STRAYS: Sym<u32>;
    /// Each is a length above an address, or 0.
    static GUARDED: [Sym<usize>; SLOTS + 3];
}

fn guard(entry: usize, data: &[u8]) {
    GUARDED[entry].store(data.len() << 16 | data.as_ptr().expose_provenance());
}

#[inline(never)]
fn unguard(entry: usize, data: &[u8]) {
    let is_whole = core::hint::black_box(data).iter().all(|&byte| byte == GUARD);
    check!(is_whole, "entry {entry} was overwritten");
    GUARDED[entry].store(0);
}

/// One call. Each field lies in bits of its own, so that a stray PE can differ in just one.
#[derive(Clone, Copy)]
struct Step(u32);

impl Step {
    const FIELD_BITS: u32 = 5;
    const FIELDS: u32 = 6;
    const BARRIER: Self = Self(0);
    const HEAP_CALLS: Range<usize> = 4..16;

    fn field(self, index: u32) -> usize {
        (self.0 >> (index * Self::FIELD_BITS)) as usize % (1 << Self::FIELD_BITS)
    }

    fn call(self) -> usize {
        self.field(0)
    }

    fn length(self) -> usize {
        self.field(1)
    }

    fn slot(self) -> usize {
        self.field(2) % SLOTS
    }

    fn root(self, team: Team) -> usize {
        self.field(3) % team.size()
    }

    /// Whether the elements are bytes, at an odd address.
    fn is_bytes(self) -> bool {
        self.field(4) % 2 == 1
    }

    fn team(self, shmem: Shmem) -> Team {
        let (world, count) = (shmem.world(), shmem.n_pes());
        match self.field(5) % 6 {
            0 => world.split_2d(2).0,
            1 => world.split_2d(2).1,
            2 => world.split_strided(count - 1, -1, count).unwrap_or(world),
            _ => world,
        }
    }
}

enum Block {
    None,
    Shared(Shared<Sym<u32>>),
    Local(Local<u32>),
}

struct State {
    shmem: Shmem,
    blocks: [Block; SLOTS],
    /// Takes up most of the private heap, and a different amount on each PE.
    ballast: Vec<u32>,
    /// Keeps the symmetric heap from taking what a scope needs.
    scope_room: Vec<u8>,
}

impl State {
    #[inline(never)]
    fn take_ballast(&mut self, free_bytes: usize) {
        unguard(BALLAST, cast_slice(&self.ballast));
        self.ballast = Vec::new();
        self.ballast = vec![GUARD_WORD; self.shmem.free_bytes().saturating_sub(free_bytes) / 4];
        guard(BALLAST, cast_slice(&self.ballast));
    }

    /// Writes both ends and the middle of a block on every PE.
    #[inline(never)]
    fn scribble(&self, block: &[Sym<u32>]) {
        for index in [0, 1, block.len() / 2, block.len().wrapping_sub(1)] {
            self.shmem.pes().for_each(|pe| block.get(index).map_or((), |cell| cell.put(4, pe)));
        }
    }

    #[inline(never)]
    fn change_heap(&mut self, step: Step, adds_barrier: bool) {
        let (slot, length) = (step.slot(), step.length() * 24);
        let block = core::mem::replace(&mut self.blocks[slot], Block::None);
        if let Block::Local(local) = &block {
            unguard(slot, cast_slice(local));
        }
        self.blocks[slot] = match (block, step.call() % 4) {
            (Block::None, _) => {
                // With no time in between, the others may take the barrier for the allocation's.
                if adds_barrier {
                    self.shmem.barrier_all();
                }
                self.shmem.alloc(length).map_or(Block::None, Block::Shared)
            }
            (Block::Shared(shared), 0) => {
                shared.free();
                Block::None
            }
            (Block::Shared(shared), 1) => {
                let mut local = shared.into_local();
                local.fill(GUARD_WORD);
                guard(slot, cast_slice(&local));
                Block::Local(local)
            }
            (Block::Shared(mut shared), _) => {
                _ = shared.resize(length);
                Block::Shared(shared)
            }
            (Block::Local(local), 0) => {
                local.free();
                Block::None
            }
            (Block::Local(local), _) => Block::Shared(local.into_shared()),
        };
        if let Block::Shared(shared) = &self.blocks[slot] {
            self.scribble(shared);
        }
    }

    /// Makes a call that receives `buffer`, whose length is a multiple of four times the team's.
    #[inline(never)]
    fn move_data(&mut self, step: Step, team: Team, buffer: &mut [u8]) {
        let zeros = [0u32; 64];
        let source = &cast_slice::<u32, u8>(&zeros)[..buffer.len()];
        let (share, world) = (buffer.len() / team.size(), self.shmem.communicator());
        let me = self.shmem.my_pe();
        match step.call() {
            20 => team.broadcast_slice(buffer, step.root(team)),
            21 => team.reduce_slice(buffer, op::sum),
            22 => team.fcollect(buffer, &source[..share]),
            23 => _ = team.collect(buffer, &source[..share.saturating_sub(team.rank())]),
            24 => team.alltoall(buffer, source),
            25 if step.is_bytes() => team.alltoall_strided(buffer, source, Strides::new(share)),
            25 => {
                let words = cast_slice_mut::<u8, u32>(buffer);
                team.alltoall_strided(words, &zeros, Strides::new(share / 4));
            }
            26 => team.inclusive_scan_slice(buffer, op::sum),
            27 | 28 => {
                let (to, from) = (me.next().number(), me.previous().number());
                _ = world.send_receive((source, to, 0), (buffer, from, None));
            }
            _ => {
                self.scope_room = Vec::new();
                let members = team.communicator(1 + step.field(5) as u16);
                members.scope(|scope| _ = scope.broadcast(buffer, step.root(team)));
                _ = self.scope_room.try_reserve_exact(SCOPE_BYTES);
            }
        }
    }

    #[inline(never)]
    fn make(&mut self, step: Step) {
        let (shmem, team) = (self.shmem, step.team(self.shmem));
        match step.call() {
            0 | 1 => shmem.barrier_all(),
            2 => shmem.sync_all(),
            3 => team.barrier(),
            call if Step::HEAP_CALLS.contains(&call) => self.change_heap(step, false),
            16 | 17 => {
                let own = mix(step.0 as usize, shmem.my_pe().number()) as usize;
                self.take_ballast(2 * SCOPE_BYTES + own % 4096);
            }
            18 if step.is_bytes() => _ = team.reduce([1u8; 8], |left, _| left),
            18 => _ = team.sum(1u64),
            19 => _ = shmem.alloc_dram::<u32>(step.length()),
            _ => {
                let mut words = [GUARD_WORD; 80];
                let bytes = cast_slice_mut::<u32, u8>(&mut words);
                let (before, rest) = bytes.split_at_mut(32 + usize::from(step.is_bytes()));
                let (buffer, after) = rest.split_at_mut((1 + step.length() % 4) * 4 * team.size());
                guard(BEFORE_BUFFER, before);
                guard(AFTER_BUFFER, after);
                self.move_data(step, team, buffer);
                unguard(BEFORE_BUFFER, before);
                unguard(AFTER_BUFFER, after);
            }
        }
    }
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let (seed, me) = (SEED.load(), shmem.my_pe().number());
    let (blocks, scope_room) = ([const { Block::None }; _], Vec::with_capacity(SCOPE_BYTES));
    let mut state = State { shmem, blocks, ballast: Vec::new(), scope_room };
    state.take_ballast(2 * SCOPE_BYTES + mix(seed, me) as usize % 4096);
    for index in 0..STEPS {
        let (step, fate) = (Step(mix(seed, index)), mix(!seed, index) as usize);
        let other = Step(mix(fate, index));
        // One PE strays at about one step in eight; now and then every second PE does.
        let (when, how, who) = (fate % 8, (fate >> 3) % 8, fate >> 6);
        let is_stray = if who % 4 == 0 { me % 2 == 0 } else { me == who / 4 % shmem.n_pes() };
        dawdle(mix(fate, me) % 512);
        if STRAYS.load() == 0 || when != 0 || !is_stray {
            state.make(step);
            continue;
        }
        match how {
            0 | 1 if Step::HEAP_CALLS.contains(&step.call()) => {
                state.take_ballast(64);
                state.change_heap(step, true);
            }
            0 | 1 => [Step::BARRIER, step].into_iter().for_each(|step| state.make(step)),
            2 => [other, step].into_iter().for_each(|step| state.make(step)),
            3 => state.make(other),
            4 => {}
            5 if index % 2 == 0 => shmem.exit(0),
            _ => {
                let field = other.0 % Step::FIELDS;
                state.make(Step(step.0 ^ 1 << (field * Step::FIELD_BITS)));
            }
        }
    }
    // The ballast stays in place, and listed, for as long as other PEs run.
    shmem.exit(0)
}
