//! What the report and the profile have in common: how figures read, and what cycles go on.

use eshmem_emulator::Counters;

/// A way to spend a cycle.
pub struct Cause {
    pub name: &'static str,
    /// Its name over a column.
    pub heading: &'static str,
    pub hint: &'static str,
    pub cycles: fn(&Counters) -> u64,
}

const fn cause(words: [&'static str; 3], cycles: fn(&Counters) -> u64) -> Cause {
    let [name, heading, hint] = words;
    Cause { name, heading, hint, cycles }
}

pub const ISSUES: [Cause; 2] = [
    cause(["Issuing", "single", "one instruction"], |it| {
        it.instructions - it.dual_issues - pairs(it)
    }),
    cause(["Issuing", "dual", "two instructions"], pairs),
];

/// A profile that is written while the run goes on can part a pair.
fn pairs(counters: &Counters) -> u64 {
    counters.dual_issues.min(counters.instructions - counters.dual_issues)
}

/// With the [`ISSUES`], these make up all cycles.
pub const STALLS: [Cause; 12] = [
    cause(["Branches", "branch", "taken ones, in polls too"], |it| it.stalls.branch),
    cause(["Dependences", "depend", "on an earlier result"], |it| it.stalls.dependence),
    cause(["Narrow loads", "narrow", "bytes and halfwords"], |it| it.stalls.narrow_load),
    cause(["Fetches", "fetch", "of code from SRAM"], |it| it.stalls.fetch),
    cause(["Bank conflicts", "bank", "with the mesh"], |it| it.stalls.bank),
    cause(["Remote fetches", "r-fetch", "of code from DRAM"], |it| it.stalls.remote_fetch),
    cause(["Remote loads", "r-load", "a round trip each"], |it| it.stalls.remote_load),
    cause(["Remote stores", "r-store", "into a full mesh"], |it| it.stalls.remote_store),
    cause(["Interrupts", "interrupt", "on entry"], |it| it.stalls.interrupt),
    cause(["Special registers", "special", "in MOVFS and GID"], |it| it.stalls.special_register),
    cause(["Idle", "idle", "asleep"], |it| it.idle),
    cause(["Halted", "halted", "for the host, as in prints"], |it| it.halted),
];

/// Such as `12,345`.
pub fn count(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

pub fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * share(part, whole))
}
