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
    static SENT: [Sym<u32>; 16 * 8 + 1];
    static RECEIVED: [Sym<u32>; 16 * 8 + 2];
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
        if team.size() <= 16 {
            whole_doublewords(team);
        }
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

/// Such blocks have loops of their own, which must give way where one member's are misaligned.
#[inline(never)]
fn whole_doublewords(team: Team) {
    let (me, size) = (team.rank(), team.size());
    let word = |rank: usize, index: usize| (rank << 16 | index) as u32;
    for case in 0..16 {
        let (block, is_gather) = (if case & 1 == 0 { 2 } else { 8 }, case & 2 == 0);
        let shift = |bit: usize| usize::from(case & bit != 0 && me == size / 2);
        let (sent, received) = (&SENT[shift(4)..], &RECEIVED[shift(8)..]);
        (0..).zip(sent).for_each(|(index, cell)| cell.store(word(me, index)));
        RECEIVED.iter().for_each(|cell| cell.store(u32::MAX));
        if is_gather {
            team.fcollect(&received[..block * size], &sent[..block]);
        } else {
            team.alltoall(&received[..block * size], &sent[..block * size]);
        }
        let first = if is_gather { 0 } else { me * block };
        for (index, cell) in received[..block * size].iter().enumerate() {
            let expected = word(index / block, first + index % block);
            check!(cell.load() == expected, "case {case}: word {index} is wrong");
        }
        check!(received[block * size].load() == u32::MAX, "case {case} writes too much");
    }
}
