//! The `chip` module, beside SHMEM's own use of the hardware. An argument names a mistake to make.

#![no_std]
#![no_main]

use core::hint::black_box;

use eshmem::chip::{
    self, Cells, Channel, Countdown, Descriptor, Interrupt, Multicast, Register, hardware_barrier,
};
use eshmem::prelude::*;
use eshmem::timer::{Event, Timer};

include!("../check.rs");

const WORDS: usize = 96;

symmetric! {
    static OUTBOX: [Sym<u32>; WORDS];
    static INBOX: [Sym<u32>; WORDS];
    static TICKS: Sym<u32>;
    static TOKEN: Sym<u32>;
    static NEWS: Sym<[u32; 3]>;
}

dram! {
    static SHELF: [Dram<u32>; 64 * WORDS];
}

/// Checks that the inbox has `pe`'s words with these indices, and clears it.
#[inline(never)]
fn expect(pe: Pe, count: usize, index: fn(usize) -> usize) {
    for (at, cell) in INBOX.iter().enumerate() {
        let wanted = if at < count { mix(pe.number(), index(at)) } else { 0 };
        check!(cell.load() == wanted, "word {at} of {count}");
        cell.store(0);
    }
}

#[inline(never)]
fn descriptor<'a>(to: Cells<'a, u32>, from: Cells<'a, u32>, shape: [usize; 2]) -> Descriptor<'a> {
    Descriptor::new(to, from, shape[0], shape[1])
}

#[inline(never)]
fn runtime_transfers(shmem: Shmem, shelf: &[Dram<u32>]) {
    let me = shmem.my_pe();
    shmem.get(&INBOX[..], &OUTBOX, me.next());
    expect(me.next(), WORDS, |at| at);
    shmem.write_dram(shelf, &OUTBOX);
    shmem.read_dram(&INBOX[..], shelf);
    expect(me, WORDS, |at| at);
    shmem.barrier_all();
    shmem.session(|session| session.put(&INBOX, &OUTBOX, me.next()));
    shmem.barrier_all();
    expect(me.previous(), WORDS, |at| at);
    shmem.barrier_all();
}

fn channels(shmem: Shmem) {
    let me = shmem.my_pe();
    let shelf = &SHELF[me.number() * WORDS..][..WORDS];
    let (outbox, inbox) = (Cells::from(&OUTBOX[..]), Cells::from(&INBOX[..]));
    OUTBOX.iter().enumerate().for_each(|(at, cell)| cell.store(mix(me.number(), at)));
    shmem.barrier_all();

    for number in 0..2 {
        let Some(mut channel) = Channel::take(number) else { panic!() };
        check!(Channel::take(number).is_none() && Channel::take(2).is_none());
        let mut run = |first: &Descriptor| channel.run(first, || ());

        // 8 rows of 12 arrive transposed, while the runtime goes without the channel.
        run(&descriptor(Cells::on(me.next(), &INBOX).steps(1, 8), outbox, [8, 12]));
        shmem.barrier_all();
        expect(me.previous(), WORDS, |at| at % 8 * 12 + at / 8);
        runtime_transfers(shmem, shelf);

        // A block that is too ragged for doublewords, one that is not, and a fill.
        let theirs = Cells::on(me.next(), &OUTBOX);
        run(&descriptor(inbox, theirs.steps(13, 1), [4, 6]));
        expect(me.next(), 24, |at| at / 6 * 13 + at % 6);
        run(&descriptor(inbox, theirs.steps(12, 1), [4, 6]));
        expect(me.next(), 24, |at| at / 6 * 12 + at % 6);
        run(&descriptor(inbox, theirs.steps(0, 0), [2, 5]));
        expect(me.next(), 10, |_| 0);

        let second = descriptor(shelf[2..].into(), outbox, [1, 30]).interrupting();
        let first = descriptor(shelf.into(), OUTBOX[30..].into(), [1, 2]).then(&second);
        let done = channel.interrupt();
        channel.run(&first, || done.wait());
        channel.run(&descriptor(inbox, shelf.into(), [1, 32]), || ());
        expect(me, 32, |at| (at + 30) % 32);
        shmem.barrier_all();
    }
    runtime_transfers(shmem, shelf);
}

#[inline(never)]
fn churn(seed: usize) -> u32 {
    let step = |sum: f32, round| sum * 0.75 + (mix(black_box(seed), round) >> 20) as i32 as f32;
    (0..200).fold(0.0, step).to_bits()
}

fn timers_and_interrupts(shmem: Shmem) {
    let me = shmem.my_pe();
    let Some(mut countdown) = Countdown::take(Timer::One) else { panic!() };
    check!(Countdown::take(Timer::One).is_none());
    let expiry = countdown.interrupt();
    Timer::Zero.start(Event::IdleCycles);
    countdown.start(5000, Event::Cycles);
    expiry.wait();
    check!(countdown.remaining() == 0 && !expiry.is_pending());
    check!((4700..5000).contains(&Timer::Zero.elapsed()), "{}", Timer::Zero.elapsed());

    let tick = || {
        TICKS.store(TICKS.load() + (black_box(1.25_f32) * 1.25) as u32);
        // SAFETY: it only sets when the next tick comes.
        unsafe { Register::Ctimer1.write(150 + mix(TICKS.load() as usize, 0) % 16) };
    };
    let undisturbed = churn(me.number());
    // SAFETY: the handler uses only a `Sym` and a timer.
    unsafe { expiry.attach(tick) };
    countdown.start(150, Event::Cycles);
    expiry.unmask();
    check!(churn(me.number()) == undisturbed && TICKS.load() > 20);
    let before = TICKS.load();
    chip::idle();
    check!(TICKS.load() > before);
    expiry.mask();
    drop(countdown);

    timer::wall_nanoseconds();
    check!(Countdown::take(Timer::One).is_none() && Countdown::take(Timer::Zero).is_some());

    // The interrupt may come before the wait or during it, and follows the put either way.
    dawdle(mix(me.number(), 1) % 2000);
    INBOX[0].put(mix(me.number(), 0), me.next());
    Interrupt::USER.raise(me.next());
    Interrupt::USER.wait();
    expect(me.previous(), 1, |at| at);
}

fn whole_chip(shmem: Shmem) {
    let (me, first) = (shmem.my_pe(), shmem.pe(0));
    check!(Register::CoreId.read() == me.core_id());
    check!(Register::CoreId.read_on(me.next()) == me.next().core_id());

    for round in 0..3 {
        hardware_barrier();
        dawdle(mix(me.number(), round) % 1000);
        INBOX[0].put(mix(me.number(), 0), me.next());
        hardware_barrier();
        expect(me.previous(), 1, |at| at);
    }

    let winner = chip::test_and_set(&TOKEN, me.core_id(), first);
    hardware_barrier();
    check!(TOKEN.get(first) == if winner == 0 { me.core_id() } else { winner });

    let is_member = me.number() % 2 == 1;
    Multicast::group(if is_member { 7 } else { 8 }).join();
    hardware_barrier();
    if me == first {
        Multicast::group(7).store(&NEWS, [1, 2, 3]);
    } else if is_member {
        NEWS.wait_until(|news| news == [1, 2, 3]);
    }
    hardware_barrier();
    check!(is_member || NEWS.load() == [0; 3]);
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let (own, theirs) = (Cells::from(&INBOX[..]), Cells::on(shmem.pe(0), &OUTBOX));
    match argument() {
        "beyond" => _ = descriptor(own, theirs.steps(90, 1), [2, 7]),
        "ends" => _ = descriptor(own, own, [1, 1]),
        "stuck" => _ = descriptor(own.steps(0, 1), theirs, [2, 2]),
        "sender" => Multicast::group(1).store(&TOKEN, 1),
        "clock" => _ = (Countdown::take(Timer::One), timer::wall_nanoseconds()),
        _ => {
            channels(shmem);
            timers_and_interrupts(shmem);
            whole_chip(shmem);
        }
    }
}
