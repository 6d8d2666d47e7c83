//! Sizes as OpenSHMEM's `SHMEM_SYMMETRIC_SIZE` spells them.

/// The bytes in a number that may end in K, M, G or T, for powers of 1,024. It is below 2⁴⁸.
pub fn parse(text: &str) -> Option<u64> {
    let number = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let units = ["", "K", "M", "G", "T"];
    let power = units.iter().position(|unit| unit.eq_ignore_ascii_case(&text[number.len()..]))?;
    let bytes = number.parse::<f64>().ok()? * (1_u64 << (10 * power)) as f64;
    (0.0..(1_u64 << 48) as f64).contains(&bytes).then_some(bytes as u64)
}
