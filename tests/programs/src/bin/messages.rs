//! Matching, ordering, every length, floods, and the non-blocking calls.

#![no_std]
#![no_main]

use eshmem::message::{Communicator, EAGER_BYTES, PendingSet};
use eshmem::prelude::*;

include!("../check.rs");

/// More than there is memory to hold, so that the senders have to wait.
const FLOOD: u32 = 400;

#[inline(never)]
fn send(members: &Communicator, data: &[u8], to: usize, tag: u32) {
    members.send(data, to, tag);
}

#[inline(never)]
fn receive(
    members: &Communicator,
    buffer: &mut [u8],
    from: Option<usize>,
    tag: Option<u32>,
) -> (usize, u32, usize) {
    let status = members.receive(buffer, from, tag).unwrap_or_else(|error| error.status);
    (status.source, status.tag, status.bytes)
}

/// Every member sends before it receives, so the long ones count on being buffered.
#[inline(never)]
fn lengths(members: &Communicator, next: usize, before: usize) {
    let (mut out, mut back) = ([0u8; 208], [0u8; 208]);
    for (tag, length) in (0..).zip([0, 1, 7, 8, EAGER_BYTES, EAGER_BYTES + 1, 200]) {
        let (from, to) = (tag as usize % 5, tag as usize % 3 * 2);
        for index in 0..length {
            out[from + index] = mix(members.rank(), index) as u8;
        }
        send(members, &out[from..][..length], next, tag);
        back.fill(0xAA);
        // Odd rounds are a byte short of room.
        let room = length - (tag as usize % 2).min(length);
        check!(
            receive(members, &mut back[to..][..room], Some(before), None) == (before, tag, length)
        );
        check!((0..room).all(|index| back[to + index] == mix(before, index) as u8), "{length}");
        check!(back[to + room] == 0xAA);
    }
}

#[inline(never)]
fn matching(members: &Communicator, other: &Communicator, next: usize, before: usize) {
    let mut byte = [0];
    send(other, &[9], next, 1);
    for (value, tag) in [(1, 1), (2, 2), (3, 1), (4, 3)] {
        send(members, &[value], next, tag);
    }
    check!(members.probe(before, 3).count::<u8>() == 1);
    check!(members.try_probe(None, 4).is_none());
    check!(members.try_probe(None, None).is_some_and(|status| status.tag == 1));
    for (value, tag) in [(4, Some(3)), (1, None), (3, Some(1)), (2, None)] {
        receive(members, &mut byte, None, tag);
        check!(byte == [value]);
    }
    receive(other, &mut byte, None, None);
    check!(byte == [9]);
    let status = members.send_receive((&[7u8], next, 5), (&mut byte, before, 5));
    check!(status.is_ok() && byte == [7]);
}

/// Rank 0 serves the last sender first, so all that the others send is unexpected.
#[inline(never)]
fn flood(members: &Communicator) {
    let senders = 1..members.size().min(4);
    if senders.contains(&members.rank()) {
        (0..FLOOD).for_each(|number| send(members, &[number as u8; EAGER_BYTES], 0, number));
    } else if members.rank() == 0 {
        let mut buffer = [0; EAGER_BYTES];
        for (sender, number) in
            senders.rev().flat_map(|sender| (0..FLOOD).map(move |n| (sender, n)))
        {
            check!(receive(members, &mut buffer, Some(sender), None).1 == number);
            check!(buffer[EAGER_BYTES - 1] == number as u8);
        }
    }
}

#[inline(never)]
fn non_blocking(members: &Communicator, next: usize, before: usize) {
    let out = [members.rank() as u32; 30];
    let mut buffers = [[u32::MAX; 30]; 3];
    members.scope(|scope| {
        let synchronous = scope.send_synchronous(&out[..1], next, 0);
        check!(!synchronous.test());
        scope.barrier().wait();
        scope.send(&out[..2], next, 1);
        // The scope still waits for it.
        #[allow(clippy::forget_non_drop)]
        core::mem::forget(scope.send(&out[..], next, 2));
        let mut tag = 3;
        let mut receives = buffers.each_mut().map(|buffer| {
            tag -= 1;
            Some(scope.receive(buffer, before, tag))
        });
        let mut seen = 0;
        while let Some((index, result)) = receives.wait_any() {
            let Ok((buffer, status)) = result else { break };
            check!(status.count::<u32>() == [30, 2, 1][index]);
            check!(buffer[status.count::<u32>() - 1] == before as u32);
            seen += 1;
        }
        check!(seen == 3 && receives.test_all() && receives.wait_some(|_, _| {}) == 0);
    });
}

/// Three at once. Composing affine maps does not commute, so the order of ranks shows.
#[inline(never)]
fn collectives(members: &Communicator) {
    let compose =
        |[a, b]: [u32; 2], [c, d]: [u32; 2]| [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)];
    let map = |rank| [mix(rank, 0) | 1, mix(rank, 1)];
    let (mut maps, mut spare) = ([map(members.rank()); 9], [[0; 2]; 9]);
    let (mut news, root) = ([members.rank(); 20], members.size() / 2);
    members.scope(|scope| {
        scope.reduce(&mut maps, &mut spare, compose);
        scope.broadcast(&mut news, root);
        let barrier = scope.barrier();
        while !barrier.test() {}
    });
    check!(news[19] == root && Some(maps[8]) == (0..members.size()).map(map).reduce(compose));
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let n = shmem.n_pes();
    let Some(backwards) = shmem.world().split_strided(n - 1, -1, n) else { return };
    let (members, other) = (backwards.communicator(1), backwards.communicator(2));
    let (next, before) = ((members.rank() + 1) % n, (members.rank() + n - 1) % n);
    let free = shmem.free_bytes();
    let together = || other.scope(|scope| scope.barrier().wait());
    lengths(&members, next, before);
    together();
    matching(&members, &other, next, before);
    together();
    non_blocking(&members, next, before);
    collectives(&members);
    // Nothing else may be sent to rank 0 while its memory is full.
    shmem.barrier_all();
    flood(&members);
    shmem.barrier_all();
    check!(shmem.free_bytes() == free, "{} of {free} bytes are free", shmem.free_bytes());
}
