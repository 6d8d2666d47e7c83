//! What makes clang treat a program as Epiphany GCC does.

use std::ffi::OsString;
use std::process::Stdio;

use anyhow::Result;

use super::Clang;
use crate::build::paths::Names;

/// They come before the program's own flags. The host and other cores reach its variables by
/// address, so none is folded or dropped, and address 0 holds the vectors. GCC lets more pass than
/// clang does, and takes less advantage of what C leaves undefined.
pub const FOR_THE_ESDK: &str = "-D__epiphany__=1 -D__little_endian__=1 -D__EPIPHANY_STACK_OFFSET__=8 \
    -fkeep-persistent-storage-variables -fno-delete-null-pointer-checks -fno-sanitize=null,return \
    -fno-strict-aliasing -fno-finite-loops -fno-strict-return -Wno-null-dereference \
    -Wno-error=return-type -Wno-error=return-mismatch -Wno-error=incompatible-pointer-types \
    -Wno-main-return-type -Wno-overriding-option -Wno-deprecated-non-prototype";

/// The starts of Epiphany GCC's `-m` flags, without any `no-`. They tune its code, or choose what
/// the link stage chooses for itself.
const MACHINE: &str = "half-reg-file prefer-short-insn-regs branch-cost= cmove nops= soft-cmpsf \
    split-lohi split-vecmove-early post-inc post-modify stack-offset= round-nearest long-calls \
    short-calls small16 fp-mode= fp-iarith ay-round-for-trunc vect-double ax-vect-align= 1reg-";

/// The starts of GCC's other flags that mean nothing here.
const OTHERS: &str = "-ffixed-r -fcall-saved- -fcall-used- -specs= --specs= -Wa,-a";

pub fn is_ignored(flag: &str) -> bool {
    let is_listed = |list: &str, text: &str| list.split(' ').any(|start| text.starts_with(start));
    let machine = flag.strip_prefix("-mno-").or(flag.strip_prefix("-m"));
    machine.is_some_and(|name| is_listed(MACHINE, name)) || is_listed(OTHERS, flag)
}

/// Leaves only what clang knows. GCC has hundreds of `-f` flags for its own optimiser.
pub fn adapt(flags: &mut Vec<OsString>, clang: &Clang) -> Result<()> {
    // A program that GCC finds clean may still draw clang's warnings.
    flags.retain(|flag| flag != "-Werror" && flag != "-pedantic-errors");
    if let Some(at) = flags.iter().position(|flag| flag == "-fsingle-precision-constant") {
        flags.splice(at..=at, ["-Xclang".into(), "-cl-single-precision-constant".into()]);
    }
    // Below -O2, GCC fuses no multiplication with an addition, whatever else is asked.
    let level = flags.iter().rfind(|flag| flag.as_encoded_bytes().starts_with(b"-O"));
    let is_unfused =
        level.is_some_and(|level| ["-O0", "-O", "-O1", "-Og"].iter().any(|it| level == it));
    let mut probe = flags.clone();
    flags.extend(is_unfused.then(|| "-ffp-contract=off".into()));
    probe.retain(|flag| flag.as_encoded_bytes().starts_with(b"-f"));
    if probe.is_empty() {
        return Ok(());
    }
    probe.extend(["-###", "-c", "-xc", "-"].map(OsString::from));
    let answer = clang.command(&probe, Names::default()).stdin(Stdio::null()).output()?;
    let answer = String::from_utf8_lossy(&answer.stderr);
    for line in answer.lines().filter(|line| line.contains("error: un")) {
        let refused = line.split('\'').nth(1).unwrap_or_default();
        if let Some(at) = flags.iter().position(|flag| flag == refused) {
            log::warn!("{} is ignored: clang has no such flag", flags.remove(at).display());
        }
    }
    Ok(())
}
