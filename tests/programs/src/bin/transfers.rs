//! Scalar, strided, direct, non-blocking and signalling transfers round the ring.

#![no_std]
#![no_main]

use bytemuck::{Pod, Zeroable};
use eshmem::prelude::*;

include!("../check.rs");

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Particle {
    position: [f32; 2],
    id: u32,
}

symmetric! {
    static BYTE: Sym<u8>;
    static HALF: Sym<i16>;
    static DOUBLE: Sym<f64>;
    static HUGE: Sym<u128>;
    static PARTICLE: Sym<Particle>;
    static WORDS: [Sym<u32>; 256];
    static BYTES: [Sym<u8>; 400];
    static ARRIVED: Signal;
    static TALLY: Signal;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    round_trip(shmem, &BYTE, |pe| pe as u8 + 1);
    round_trip(shmem, &HALF, |pe| -300 - pe as i16);
    round_trip(shmem, &DOUBLE, |pe| f64::from_bits(0x4000_0001_0000_0000 + pe as u64));
    round_trip(shmem, &HUGE, |pe| u128::MAX - pe as u128);
    round_trip(shmem, &PARTICLE, |pe| Particle { position: [pe as f32, 0.5], id: pe as u32 });
    strided(shmem);
    direct(shmem);
    non_blocking(shmem);
    signals(shmem);
}

fn round_trip<T: Pod + PartialEq>(shmem: Shmem, cell: &Sym<T>, value_of: impl Fn(usize) -> T) {
    let me = shmem.my_pe();
    cell.put(value_of(me.number()), me.next());
    check!(cell.get(me.next()) == value_of(me.number()));
    shmem.barrier_all();
    check!(cell.load() == value_of(me.previous().number()));
}

#[inline(never)]
fn words_of<const N: usize>(pe: Pe, salt: u32) -> [u32; N] {
    let first = mix(pe.number(), salt as usize);
    core::array::from_fn(|index| first.wrapping_add(index as u32))
}

#[inline(never)]
fn holds(cells: &[Sym<u32>], words: &[u32]) -> bool {
    cells.iter().map(Sym::load).eq(words.iter().copied())
}

#[inline(never)]
fn strided(shmem: Shmem) {
    let me = shmem.my_pe();
    let (own, earlier) = (words_of::<16>(me, 1), words_of::<16>(me.previous(), 1));
    let elements = Strides::new(4).source(5).destination(2);
    let blocks = Strides::new(2).block(3).source(4).destination(5);
    shmem.put_strided(&WORDS[..7], &own, elements, me.next());
    shmem.put_strided(&WORDS[8..16], &own, blocks, me.next());
    shmem.put_strided(&WORDS[..0], &own[..0], Strides::new(0), me.next());
    shmem.barrier_all();
    let e = earlier;
    check!(holds(&WORDS[..8], &[e[0], 0, e[5], 0, e[10], 0, e[15], 0]));
    check!(holds(&WORDS[8..17], &[e[0], e[1], e[2], 0, 0, e[4], e[5], e[6], 0]));

    let mut back = [0; 6];
    shmem.get_strided(&mut back, &WORDS, Strides::new(4).source(2), me.next());
    check!(back == [own[0], own[5], own[10], own[15], 0, 0]);
    shmem.get_strided(&mut back, &WORDS[8..], Strides::new(2).block(3).source(5), me.next());
    check!(back == [own[0], own[1], own[2], own[4], own[5], own[6]]);
    shmem.barrier_all();
}

#[inline(never)]
fn direct(shmem: Shmem) {
    let me = shmem.my_pe();
    let there = shmem.direct(&WORDS, me.next());
    for round in 0..3 {
        there.store(9, mix(me.number(), round));
        shmem.barrier_all();
        check!(WORDS[9].load() == mix(me.previous().number(), round));
        check!(there.load(9) == mix(me.number(), round));
        shmem.barrier_all();
    }
}

#[inline(never)]
fn non_blocking(shmem: Shmem) {
    let me = shmem.my_pe();
    let own = words_of::<256>(me, 2);
    let bytes = &bytemuck::cast_slice::<u32, u8>(&own)[1..392];
    shmem.session(|session| {
        session.put(&WORDS[..100], &own[..100], me.next());
        session.put(&WORDS[100..250], &own[100..250], me.previous());
        session.put(&WORDS[250..], &own[250..], me.next());
        session.put(&BYTES[3..394], bytes, me.next());
    });
    shmem.sync_all();
    let (earlier, later) = (words_of::<256>(me.previous(), 2), words_of::<256>(me.next(), 2));
    check!(holds(&WORDS[..100], &earlier[..100]) && holds(&WORDS[250..], &earlier[250..]));
    check!(holds(&WORDS[100..250], &later[100..250]));
    check!(BYTES[2].load() == 0 && BYTES[394].load() == 0);

    let (mut words_back, mut bytes_back) = ([0; 256], [0; 391]);
    shmem.session(|session| {
        let (first, rest) = words_back.split_at_mut(100);
        let (middle, last) = rest.split_at_mut(150);
        session.get(first, &WORDS[..100], me.next());
        session.get(middle, &WORDS[100..250], me.previous());
        session.get(last, &WORDS[250..], me.next());
        session.get(&mut bytes_back, &BYTES[3..394], me.next());
    });
    check!(words_back == own && bytes_back == bytes);
    shmem.barrier_all();
}

#[inline(never)]
fn signals(shmem: Shmem) {
    let me = shmem.my_pe();
    let (own, earlier) = (words_of::<64>(me, 3), words_of::<64>(me.previous(), 3));
    let (set, add) = (SignalOp::Set(1 << 40), SignalOp::Add(2));
    shmem.put_signal(&WORDS[..64], &own, &ARRIVED, set, me.next());
    let seen = ARRIVED.wait_until(|signal| signal != 0);
    // The sender may have gone on to its addition.
    check!(seen & !2 == 1 << 40 && holds(&WORDS[..64], &earlier));
    shmem.session(|session| session.put_signal(&WORDS[64..128], &own, &ARRIVED, add, me.next()));
    ARRIVED.wait_until(|signal| signal == (1 << 40) + 2);
    check!(holds(&WORDS[64..128], &earlier));

    TALLY.add(3, shmem.pe(0));
    shmem.barrier_all();
    check!(TALLY.fetch() == if me.number() == 0 { 3 * shmem.n_pes() as u64 } else { 0 });
}
