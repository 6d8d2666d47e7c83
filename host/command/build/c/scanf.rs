//! Tells which programs need `scanf` to allocate. The others are spared `malloc`.

use std::path::Path;

use eshmem_host::Program;

/// Whether the linked program scans, and has a text with a `%m` conversion. A mistake here costs
/// some bytes, or makes the host stop the PE and say so.
pub fn may_allocate(elf: &Path) -> bool {
    let Ok(program) = Program::open(elf) else { return false };
    let contents = program.sections().iter().map(|section| program.bytes_of(section));
    let mut conversions = contents.flat_map(|bytes| bytes.split(|&byte| byte == b'%').skip(1));
    program.symbols().iter().any(|symbol| symbol.name.ends_with("scanf"))
        && conversions.any(allocates)
}

/// Takes what follows a `%`.
fn allocates(conversion: &[u8]) -> bool {
    let sizes = conversion.iter().take_while(|&&byte| byte.is_ascii_digit() || byte == b'$');
    match conversion[sizes.count()..] {
        [b'm', b'l', letter, ..] | [b'm', letter, ..] => b"cs[CS".contains(&letter),
        _ => false,
    }
}
