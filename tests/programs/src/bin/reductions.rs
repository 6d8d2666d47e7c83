//! Reductions and scans, back to back, against plain folds.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");
include!("../some_teams.rs");

symmetric! {
    static WORDS: [Sym<u32>; 150];
}

/// The map x ↦ a·x + b. Composing two does not commute, so any wrong order shows.
type Affine = [u16; 3];

fn compose([a, b, count]: Affine, [c, d, more]: Affine) -> Affine {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d), count + more]
}

#[inline(never)]
fn affine(rank: usize, salt: usize) -> Affine {
    let bits = mix(rank, salt);
    [bits as u16 | 1, (bits >> 16) as u16, 1]
}

/// The composition of the first `count` ranks' maps.
#[inline(never)]
fn composed(count: usize, salt: usize) -> Affine {
    (0..count).map(|rank| affine(rank, salt)).fold([1, 0, 0], compose)
}

#[eshmem::main]
fn main(shmem: Shmem) {
    on_some_teams(shmem, |team, salt| {
        operators(team, salt);
        in_order(team, salt);
        long_slices(team, salt);
    });
}

#[inline(never)]
fn operators(team: Team, salt: usize) {
    type Operator = fn(i32, i32) -> i32;
    let pairs: [(Operator, Operator); 7] = [
        (op::sum, i32::wrapping_add),
        (op::product, i32::wrapping_mul),
        (op::min, i32::min),
        (op::max, i32::max),
        (op::and, |a, b| a & b),
        (op::or, |a, b| a | b),
        (op::xor, |a, b| a ^ b),
    ];
    let value = |rank| (mix(rank, salt) | 1) as i32;
    for (ours, plain) in pairs {
        check!(
            Some(team.reduce(value(team.rank()), ours))
                == (0..team.size()).map(value).reduce(plain)
        );
    }
    // Rounding depends on the order of a sum, and yet every member must get the same one.
    let sum = team.sum(value(team.rank()) as f32);
    check!(team.broadcast(sum, 0) == sum);
    check!(team.sum(1_u64 << 31) == (team.size() as u64) << 31);
}

#[inline(never)]
fn in_order(team: Team, salt: usize) {
    let (rank, own) = (team.rank(), affine(team.rank(), salt));
    check!(team.reduce(own, compose) == composed(team.size(), salt));
    check!(team.inclusive_scan(own, compose) == composed(rank + 1, salt));
    check!(team.exclusive_scan(own, [1, 0, 0], compose) == composed(rank, salt));

    for (form, count) in [team.size(), rank + 1, rank].into_iter().enumerate() {
        // More than one chunk of elements whose size is no power of two.
        let mut maps: [Affine; 47] = core::array::from_fn(|index| affine(rank, index % 3));
        match form {
            0 => team.reduce_slice(&mut maps, compose),
            1 => team.inclusive_scan_slice(&mut maps, compose),
            _ => team.exclusive_scan_slice(&mut maps, [1, 0, 0], compose),
        }
        let expected = [0, 1, 2].map(|salt| composed(count, salt));
        check!(maps.iter().zip(expected.iter().cycle()).all(|(a, b)| a == b), "form {form}");
    }
}

#[inline(never)]
fn long_slices(team: Team, salt: usize) {
    let (rank, size) = (team.rank() as u32, team.size() as u32);
    let (mut pair, mut bytes) = ([rank, rank + 9], [rank as u8; 3]);
    team.reduce_slice(&mut pair, |left, _| left);
    team.reduce_slice(&mut bytes, |_, right| right);
    check!(pair == [0, 9] && bytes == [size as u8 - 1; 3]);
    for length in [0, 1, 2, 17 + salt, 149] {
        WORDS[..=length].iter().zip(0..).for_each(|(cell, index)| cell.store(index << 16 | rank));
        team.reduce_slice(&WORDS[..length], op::sum);
        let sum = |index: u32| (index * size) << 16 | (size * (size - 1) / 2);
        check!(WORDS[..length].iter().zip(0..).all(|(cell, index)| cell.load() == sum(index)));
        check!(WORDS[length].load() == (length as u32) << 16 | rank);
    }
}
