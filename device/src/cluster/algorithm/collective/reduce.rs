//! Reductions and scans.
//!
//! The library reduces where one of its operators means the same. Any other operator is the
//! program's code, which may print or communicate, so it runs here and not inside the library.

use core::any::{TypeId, type_name, type_name_of_val};
use core::ffi::c_int;
use std::vec;

use bytemuck::Pod;
use eshmem_cluster::{self as library, Comm, Op, Type};

use super::bytes::Bytes;
use super::team::communicator;
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::address::{LocalAddress, address_of};
use crate::chip::copy::copy;
use crate::transport::job::counted;
use crate::transport::number::op;

/// The most bytes of a slice that the program's operator gets at a time.
const CHUNK: usize = 1 << 18;

/// The library's form of the operator `F`. It is known by its name, since a closure's type need not
/// be `'static`. The compiler works all of this out.
#[inline(always)]
fn library_form<T: Pod, F>() -> Option<(Type, Op)> {
    macro_rules! known {
        ($type:ty as $kind:ident: $($function:ident $op:ident),*) => {
            if TypeId::of::<T>() == TypeId::of::<$type>() {
                $(if type_name::<F>() == type_name_of_val(&op::$function::<$type>) {
                    return Some((Type::$kind, Op::$op));
                })*
            }
        };
    }
    macro_rules! known_integers {
        ($($unsigned:ty as $wrapping:ident, $signed:ty as $ordered:ident;)*) => {$(
            known!($unsigned as $wrapping: sum Sum, product Product, and And, or Or, xor Xor);
            known!($signed as $wrapping: sum Sum, product Product, and And, or Or, xor Xor);
            known!($signed as $ordered: min Min, max Max);
        )*};
    }

    // Left out: narrow sums, which some libraries saturate; the least and greatest of unsigned
    // numbers, which some compare as signed; and those of floats, where a NaN has to lose.
    const { assert!(usize::BITS == 64, "the cluster back end needs a 64-bit machine") };
    known_integers!(u32 as U32, i32 as I32; u64 as U64, i64 as I64; usize as U64, isize as I64;);
    known!(f32 as F32: sum Sum, product Product);
    known!(f64 as F64: sum Sum, product Product);
    None
}

/// Sends `sent` to the member `to`, and fills `received` from the member `from`.
fn exchange<T: Pod>(
    team: Comm,
    (sent, to): (&[T], Option<usize>),
    (received, from): (&mut [T], Option<usize>),
) {
    let [to, from] = [to, from].map(|rank| rank.map_or(-1, |rank| rank as c_int));
    let bytes = counted(size_of_val(sent).min(size_of_val(received)));
    let (sent, received) = (sent.as_ptr().cast(), received.as_mut_ptr().cast());
    // SAFETY: both slices hold `bytes`, and the library checks the ranks.
    unsafe { library::exchange(team, to, sent, from, received, bytes) }
}

fn combine<T: Pod>(own: &mut [T], theirs: &[T], is_left: bool, operator: &impl Fn(T, T) -> T) {
    for (own, &theirs) in own.iter_mut().zip(theirs) {
        *own = if is_left { operator(*own, theirs) } else { operator(theirs, *own) };
    }
}

/// Recursive doubling, in rank order. The first ranks fold in pairs, to leave a power of two.
fn reduce<T: Pod>(
    team: Comm,
    ring: Ring,
    own: &mut [T],
    spare: &mut [T],
    operator: &impl Fn(T, T) -> T,
) {
    let (rank, width) = (ring.rank, 1 << ring.size.ilog2());
    let pairs = ring.size - width;
    let pair = (rank < 2 * pairs).then_some(rank ^ 1);
    if pair.is_some() && rank % 2 == 1 {
        exchange(team, (own, pair), (spare, pair));
        return own.copy_from_slice(spare);
    }
    if pair.is_some() {
        exchange(team, (own, None), (spare, pair));
        combine(own, spare, true, operator);
    }
    let place = if pair.is_some() { rank / 2 } else { rank - pairs };
    for bit in (0..width.ilog2()).map(|round| 1 << round) {
        let partner = Some((place ^ bit) + (place ^ bit).min(pairs));
        exchange(team, (own, partner), (spare, partner));
        combine(own, spare, place & bit == 0, operator);
    }
    exchange(team, (own, pair), (spare, None));
}

/// Sends `own` on by `distance` ranks, and tells whether something came from as far back.
fn shift<T: Pod>(team: Comm, ring: Ring, own: &[T], earlier: &mut [T], distance: usize) -> bool {
    let to = Some(ring.rank + distance).filter(|&rank| rank < ring.size);
    exchange(team, (own, to), (earlier, ring.rank.checked_sub(distance)));
    ring.rank >= distance
}

fn scan<T: Pod>(
    team: Comm,
    ring: Ring,
    own: &mut [T],
    spare: &mut [T],
    operator: &impl Fn(T, T) -> T,
) {
    for round in 0..ring.size.next_power_of_two().ilog2() {
        if shift(team, ring, own, spare, 1 << round) {
            combine(own, spare, false, operator);
        }
    }
}

/// Gives `work` a private copy of each chunk of `source` and a spare one, and puts the first in `data`.
///
/// # Safety
/// `data` is a run of `T` that may be written, and as many lie at `source`.
unsafe fn in_chunks<T: Pod>(data: Bytes, source: LocalAddress, work: impl Fn(&mut [T], &mut [T])) {
    let element = const { size_of::<T>() }.max(1);
    let most = (CHUNK / element).min(data.length / element).max(1);
    let (mut own, mut spare) = (vec![T::zeroed(); most], vec![T::zeroed(); most]);
    for offset in (0..data.length).step_by(most * element) {
        let Bytes { address, length } = data.part(offset, most * element);
        // SAFETY: the chunk lies within the source, and fits `own`.
        unsafe { copy(address_of(own.as_mut_ptr()), source + offset, length) };
        work(&mut own[..length / element], &mut spare[..length / element]);
        // SAFETY: the chunk lies within `data` and `own`.
        unsafe { copy(address, address_of(own.as_ptr()), length) };
    }
}

#[inline]
pub fn reduce_value<T: Pod, F: Fn(T, T) -> T>(
    members: Members,
    ring: Ring,
    value: T,
    operator: F,
) -> T {
    let (team, mut result) = (communicator(members, ring), [value]);
    if let Some((of, op)) = library_form::<T, F>() {
        let (to, from) = (result.as_mut_ptr().cast(), (&raw const value).cast());
        // SAFETY: both hold one `T`, which is an `of`.
        unsafe { library::reduce(team, to, from, 1, of, op) }
    } else {
        reduce(team, ring, &mut result, &mut [value], &operator);
    }
    result[0]
}

/// # Safety
/// `data` is a run of `T` that may be read and written, and as many lie at `source`.
#[inline]
pub unsafe fn reduce_run<T: Pod, F: Fn(T, T) -> T>(
    members: Members,
    ring: Ring,
    data: Bytes,
    source: LocalAddress,
    operator: F,
) {
    let team = communicator(members, ring);
    let Some((of, op)) = library_form::<T, F>() else {
        // SAFETY: `data` is a run of `T` that may be written, and as many lie at `source`.
        return unsafe {
            in_chunks(data, source, |own, spare| reduce(team, ring, own, spare, &operator))
        };
    };
    for offset in (0..data.length).step_by(1 << 30) {
        let Bytes { address, length } = data.part(offset, 1 << 30);
        let (from, count) = ((source + offset).pointer(), counted(length / size_of::<T>()));
        // SAFETY: both parts hold `count` of `T`, which is an `of`.
        unsafe { library::reduce(team, address.pointer(), from, count, of, op) }
    }
}

pub fn inclusive_scan<T: Pod>(
    members: Members,
    ring: Ring,
    value: T,
    operator: impl Fn(T, T) -> T,
) -> T {
    let mut result = [value];
    scan(communicator(members, ring), ring, &mut result, &mut [value], &operator);
    result[0]
}

/// Sends `value` on by `distance` ranks, and returns the one that comes from as far back, if any.
pub fn shift_value<T: Pod>(members: Members, ring: Ring, value: T, distance: usize) -> Option<T> {
    let mut earlier = [value];
    shift(communicator(members, ring), ring, &[value], &mut earlier, distance).then_some(earlier[0])
}

/// With an `identity`, the scan is exclusive.
///
/// # Safety
/// `data` is a run of `T` that may be read and written.
pub unsafe fn scan_run<T: Pod>(
    members: Members,
    ring: Ring,
    data: Bytes,
    identity: Option<T>,
    operator: impl Fn(T, T) -> T,
) {
    let team = communicator(members, ring);
    let scan_chunk = |own: &mut [T], spare: &mut [T]| {
        scan(team, ring, own, spare, &operator);
        match identity {
            Some(_) if shift(team, ring, own, spare, 1) => own.copy_from_slice(spare),
            Some(identity) => own.fill(identity),
            None => {}
        }
    };
    // SAFETY: `data` is a run of `T` that may be read and written.
    unsafe { in_chunks(data, data.address, scan_chunk) }
}
