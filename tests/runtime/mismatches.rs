//! PEs that make different calls may panic or deadlock, but never change each other's private data.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use eshmem_host::{Console, Ending, Program};

use crate::support::{build, job};

/// What the program fills its private data with.
const GUARD: u8 = 0xA5;
/// A sequence takes a tenth of this.
const MOST_CYCLES: u64 = 20_000_000;

/// Runs a sequence, checks the guarded data, and says how it ended.
fn run(program: &Program, seed: u32) -> &'static str {
    let pes = [2, 3, 4, 2, 5, 4, 7, 3, 8, 4, 16][seed as usize % 11];
    // Sequences that match show that the program itself is right.
    let strays = !seed.is_multiple_of(10);
    let mut job = job(program).pes(pes).max_cycles(MOST_CYCLES);
    job = job.set("SEED", &[seed]).set("STRAYS", &[u32::from(strays)]);
    if seed.is_multiple_of(3) {
        job = job.chaos(seed.into());
    }
    let (mut emulator, mut stderr) = (job.emulator(), Vec::new());
    let console = Console { stdin: &mut io::empty(), stdout: &mut io::sink(), stderr: &mut stderr };
    let outcome = job.run_on(&mut emulator, console).unwrap();
    let case = format!("seed {seed}: {}{}", String::from_utf8_lossy(&stderr), outcome.diagnosis());

    let list = program.variable("GUARDED").unwrap();
    let mesh = emulator.mesh();
    for pe in 0..pes {
        let mut read = |address: u32, length: u32| {
            let mut bytes = vec![0; length as usize];
            emulator.read(mesh.core_id(pe) << 20 | address, &mut bytes).unwrap();
            bytes
        };
        for (index, &entry) in read(list.address, list.size).as_chunks().0.iter().enumerate() {
            let entry = u32::from_le_bytes(entry);
            let is_whole = read(entry & 0xFFFF, entry >> 16).iter().all(|&byte| byte == GUARD);
            assert!(is_whole, "PE {pe}'s entry {index} was overwritten, with {case}");
        }
    }
    match outcome.ending {
        Ending::Exited => "exit",
        Ending::Panic { .. } if strays => "panic",
        Ending::Stuck if strays => "deadlock",
        _ => panic!("{case}"),
    }
}

fn corrupt_nothing(seeds: Range<u32>) {
    let program = build("tests/programs/src/bin/mismatches.rs", &["--opt-level", "z"]);
    let mut endings = BTreeMap::new();
    seeds.clone().for_each(|seed| *endings.entry(run(&program, seed)).or_insert(0) += 1);
    println!("{endings:?}");
    assert!(endings.len() == 3 && endings.values().all(|&count| count >= seeds.len() / 20));
}

#[test]
fn mismatched_sequences_corrupt_nothing() {
    corrupt_nothing(0..400);
}

#[test]
#[ignore = "takes minutes"]
fn ten_thousand_more_sequences_corrupt_nothing() {
    // One seed in ten has no mismatch.
    corrupt_nothing(400..11_600);
}
