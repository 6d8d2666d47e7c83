//! Sync, broadcast, collect and all-to-all, back to back into one buffer with no barrier.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");
include!("../some_teams.rs");

const ROOM: usize = 64 * 6 + 1;
const UNTOUCHED: u16 = 0xEEEE;

symmetric! {
    static BUFFER: [Sym<u16>; ROOM];
    static ENTERED: [Atomic<u32>; 4];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    on_some_teams(shmem, |team, salt| {
        for round in 1..=2 {
            ENTERED[salt].set(round, team.pe(team.rank()));
            team.sync();
            check!(team.pes().all(|pe| ENTERED[salt].fetch(pe) >= round));
        }
        broadcasts(team, salt);
        gathers(team, salt);
        exchanges(team, salt);
    });
}

/// Element `index` of what the member with `rank` sends.
#[inline(never)]
fn element(salt: usize, rank: usize, index: usize) -> u16 {
    (salt * 16384 + rank * 257 + index) as u16
}

#[inline(never)]
fn source(team: Team, salt: usize) -> [u16; 192] {
    core::array::from_fn(|index| element(salt, team.rank(), index))
}

/// Checks that the buffer starts with `expected` and nothing follows, and then wipes it.
#[inline(never)]
fn expect(name: &str, expected: &mut dyn Iterator<Item = u16>) {
    for (index, (cell, value)) in BUFFER.iter().zip(expected.chain([UNTOUCHED])).enumerate() {
        let found = cell.load();
        check!(found == value, "{name}: element {index} is {found}, not {value}");
        cell.store(UNTOUCHED);
    }
}

#[inline(never)]
fn broadcasts(team: Team, salt: usize) {
    BUFFER.iter().for_each(|cell| cell.store(UNTOUCHED));
    for (root, length) in [(0, 1), (team.size() - 1, 150), (team.size() / 2, 0), (0, 37)] {
        check!(team.broadcast(team.rank() as u64 | 1 << 40, root) == root as u64 | 1 << 40);
        if team.rank() == root {
            (0..length).for_each(|index| BUFFER[index].store(element(salt, root, index)));
        }
        team.broadcast_slice(&BUFFER[..length], root);
        expect("broadcast", &mut (0..length).map(|index| element(salt, root, index)));
    }
}

#[inline(never)]
fn gathers(team: Team, salt: usize) {
    let source = source(team, salt);
    let parts = |length: &'static dyn Fn(usize) -> usize| {
        (0..team.size())
            .flat_map(move |rank| (0..length(rank)).map(move |i| element(salt, rank, i)))
    };
    for length in [&(|_| 4_usize) as &dyn Fn(usize) -> usize, &|_| 0, &|_| 3] {
        team.fcollect(&BUFFER[..length(0) * team.size()], &source[..length(0)]);
        expect("fcollect", &mut parts(length));
    }
    let total = team.collect(&BUFFER, &source[..team.rank() * 3 % 5]);
    check!(total == parts(&|rank| rank * 3 % 5).count());
    expect("collect", &mut parts(&|rank| rank * 3 % 5));
}

#[inline(never)]
fn exchanges(team: Team, salt: usize) {
    let (source, me, size) = (source(team, salt), team.rank(), team.size());
    for block in [1, 3] {
        team.alltoall(&BUFFER[..block * size], &source[..block * size]);
        let from = |rank| (0..block).map(move |index| element(salt, rank, me * block + index));
        expect("alltoall", &mut (0..size).flat_map(from));
    }
    team.alltoall_strided(&BUFFER, &source, Strides::new(1).source(3).destination(2));
    expect("alltoalls", &mut (0..size).flat_map(|rank| [element(salt, rank, me * 3), UNTOUCHED]));
}
