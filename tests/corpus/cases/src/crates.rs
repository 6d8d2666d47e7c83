//! Other people's code: a hash, a heap sort, big integers and float formatting.

use core::{
    fmt::{Result, Write},
    hint::black_box,
};

use crypto_bigint::{NonZero, U256};
use sha2::{Digest as _, Sha256};

use crate::{Digest, Numbers};

/// Writes the results of the hash and the sorts.
pub fn hash_and_sort(out: &mut dyn Write) -> Result {
    let mut hasher = Sha256::new();
    (0..black_box(9)).for_each(|length| hasher.update(&b"The quick brown fox jumps"[length..]));
    hasher.finalize().iter().try_for_each(|byte| write!(out, "{byte:02x}"))?;

    let mut numbers = Numbers::new(5);
    let mut keys: [i16; 300] = core::array::from_fn(|_| numbers.word() as i16 / 64);
    let mut pairs: [(u8, u16); 200] =
        core::array::from_fn(|index| (numbers.word() as u8 % 23, index as u16));
    keys.sort_unstable();
    let mut heap = heapless::BinaryHeap::<_, heapless::binary_heap::Min, 200>::new();
    pairs.iter().for_each(|&pair| _ = heap.push(pair));
    pairs.fill_with(|| heap.pop().unwrap_or_default());
    let mut digest = Digest::default();
    keys.iter().for_each(|&key| digest.add(key as u128));
    pairs.iter().for_each(|&(key, index)| digest.add(u128::from(key) << 16 | u128::from(index)));
    writeln!(out, "\nsorted {} {} {:08x}", keys.is_sorted(), pairs.is_sorted(), digest.0)
}

/// Writes the results of big integers and of float formatting.
pub fn numbers(out: &mut dyn Write) -> Result {
    let modulus = NonZero::new(black_box(U256::MAX.shr_vartime(129))).unwrap();
    let mut value = black_box(U256::from_u64(0x0123_4567_89ab_cdef));
    for _ in 0..6 {
        let (quotient, remainder) = value.wrapping_mul(&value).div_rem(&modulus);
        value = remainder.wrapping_add(&quotient.shr_vartime(3));
    }
    writeln!(out, "{value:x}")?;

    let mut numbers = Numbers::new(9);
    for _ in 0..20 {
        let bits = numbers.awkward(64);
        write!(out, "{} ", ryu::Buffer::new().format(f64::from_bits(bits as u64)))?;
        writeln!(out, "{}", ryu::Buffer::new().format(f32::from_bits(bits as u32)))?;
    }
    Ok(())
}
