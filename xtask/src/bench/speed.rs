//! The emulator's speed. Each figure is a ratio of CPU times, taken in turns within one run.

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use eshmem_calibration::{Bare, Error};
use eshmem_contract::memory::{CLOCK_HZ, DRAM_BASE};
use eshmem_emulator::{Emulator, Mesh, Options};
use eshmem_isa::Register;

use super::plot::{self, Bar};

const REPEATS: usize = 5;
const ROUNDS: u32 = 50_000;
const WORDS: usize = 64;

/// For each of r0 rounds, stirs each of 64 words into the state in r1.
const STIR: &str = "
    1:  mov r2, #0x4000
        mov r3, #64
    2:  lsl r4, r1, #1
        lsr r1, r1, #3
        eor r1, r1, r4
        ldr r4, [r2]
        eor r1, r1, r4
        add r4, r1, r0
        str r4, [r2], #1
        sub r3, r3, #1
        bne 2b
        sub r0, r0, #1
        bne 1b
        trap 3";

const POLL: &str = "mov r1, #0x4000\n 1: ldr r0, [r1]\n sub r0, r0, #0\n beq 1b";

/// For each of r4 steps: sends 64 bytes and the step's number to each neighbour, whose inboxes r0
/// to r3 point to, waits for theirs, and sums a row of its own.
const EXCHANGE: &str = "
        mov r5, #0
    1:  add r5, r5, #1
        mov r16, r0 ` bl send ` mov r16, r1 ` bl send ` mov r16, r2 ` bl send ` mov r16, r3 ` bl send
        mov r6, #0x4040
        .rept 4
    2:  ldr r7, [r6] ` sub r7, r7, r5 ` blt 2b
        add r6, r6, #0x80
        .endr
        mov r6, #0x4000 ` mov r17, #64
    3:  ldr r7, [r6], #1 ` add r18, r18, r7 ` sub r17, r17, #1 ` bne 3b
        sub r7, r5, r4
        bne 1b
        trap 3
    send:
        mov r6, #0x6000
        .rept 8
        ldrd r18, [r6], #1 ` strd r18, [r16], #1
        .endr
        str r5, [r16]
        rts";

/// For each of r4 steps, swaps a value and a flag with each of the partners that r0 to r3 point to,
/// as a reduction does. The inboxes share the code's bank.
const SWAP: &str = "
        mov r5, #0
    1:  add r5, r5, #1
        mov r6, #0x1000
        mov r16, r0 ` bl swap ` mov r16, r1 ` bl swap ` mov r16, r2 ` bl swap ` mov r16, r3 ` bl swap
        sub r7, r5, r4
        bne 1b
        trap 3
    swap:
        str r17, [r16, r6] ` add r6, r6, #4 ` str r5, [r16, r6]
    2:  ldr r7, [r6] ` sub r7, r7, r5 ` blt 2b
        ldr r7, [r6, #-1] ` add r17, r17, r7 ` add r6, r6, #4
        rts";

/// Sums r1 words of DRAM, from r0 on.
const WALK: &str = "1: ldr r2, [r0], #1 ` add r3, r3, r2 ` sub r1, r1, #1 ` bne 1b ` trap 3";

/// Sleeps for r0 cycles, and then sets the word that r1 points to.
const SLEEP: &str = "
        b.l 1f ` .org 12 ` rti
    1:  mov r2, #2f ` movts iret, r2 ` rti
    2:  movts ctimer0, r0 ` mov r2, #0x10 ` movts config, r2 ` idle ` str r2, [r1] ` trap 3";

const REMOTE_POLL: &str = "1: ldr r0, [r1] ` sub r0, r0, #0 ` beq 1b ` trap 3";

fn stir_natively() -> u32 {
    let mut words = [0u32; WORDS];
    let mut state = 1u32;
    for round in (1..=ROUNDS).rev() {
        for word in std::hint::black_box(&mut words) {
            state = (state << 1) ^ (state >> 3) ^ *word;
            *word = state.wrapping_add(round);
        }
    }
    state
}

fn seconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = ThreadTime::now();
    let result = work();
    (start.elapsed().as_secs_f64(), result)
}

/// Nanoseconds for each instruction of the first `cores`, if they took `seconds`.
fn per_instruction(seconds: f64, chip: &mut Emulator, cores: usize) -> f64 {
    1e9 * seconds / (0..cores).map(|core| chip.counters(core).instructions).sum::<u64>() as f64
}

/// Host time for each instruction of one busy core: native, alone, and beside 15 that poll.
fn one_busy_core() -> Result<[f64; 3]> {
    let (native, expected) = seconds(stir_natively);
    let mut times = [0.0; 3];
    for (place, pollers) in [(1, 0), (2, 15)] {
        let mut chip = Emulator::new(Mesh::default(), Options::default());
        let mut bare = Bare::new(&mut chip)?;
        bare.load(0, STIR, &[ROUNDS, 1])?;
        (1..=pollers).try_for_each(|core| bare.load(core, POLL, &[]))?;
        let (time, ran) = seconds(|| bare.run(1));
        ran?;
        let answer = bare.register(0, Register::new(1))?;
        ensure!(answer == expected, "the emulated loop's answer is not the native one");
        times[place] = per_instruction(time, &mut chip, 1);
        times[0] = per_instruction(native, &mut chip, 1);
    }
    Ok(times)
}

/// Host time for each instruction of an exchange on a square. An edge core is its own neighbour.
fn exchange(side: usize, steps: u32) -> Result<f64> {
    let mut chip = Emulator::new(Mesh::new(side as u32, side as u32)?, Options::default());
    let mut bare = Bare::new(&mut chip)?;
    for core in 0..side * side {
        let (row, column) = (core / side, core % side);
        let neighbours = [
            (row > 0).then(|| core - side),
            (row + 1 < side).then(|| core + side),
            (column > 0).then(|| core - 1),
            (column + 1 < side).then(|| core + 1),
        ];
        let inbox = |way: usize| match neighbours[way] {
            Some(neighbour) => bare.global(neighbour, 0x4000 + 0x80 * (way as u32 ^ 1)),
            None => bare.global(core, 0x4000 + 0x80 * way as u32),
        };
        bare.load(core, EXCHANGE, &[inbox(0), inbox(1), inbox(2), inbox(3), steps])?;
    }
    let (time, ran) = seconds(|| bare.run(side * side));
    ran?;
    Ok(per_instruction(time, &mut chip, side * side))
}

/// Host time for each second of a Parallella, on whose cores `load` puts the programs.
fn slowdown(load: impl Fn(&mut Bare, usize) -> Result<(), Error>) -> Result<f64> {
    let mut chip = Emulator::new(Mesh::default(), Options::default());
    let routine = eshmem_isa::assemble(STIR, DRAM_BASE, |_| None)?;
    chip.write(DRAM_BASE, &routine.bytes)?;
    let mut bare = Bare::new(&mut chip)?;
    (0..16).try_for_each(|core| load(&mut bare, core))?;
    let (time, ran) = seconds(|| bare.run(16));
    ran?;
    Ok(time / (chip.now() as f64 / f64::from(CLOCK_HZ)))
}

/// The slowdowns of 16 cores that talk, read DRAM, run code in DRAM, and wait for one that sleeps.
fn slowdowns() -> Result<[f64; 4]> {
    Ok([
        slowdown(|bare, core| {
            let [a, b, c, d] = [1, 2, 4, 8].map(|bit| bare.global(core ^ bit, 0));
            bare.load(core, SWAP, &[a, b, c, d, 3000])
        })?,
        slowdown(|bare, core| bare.load(core, WALK, &[DRAM_BASE + (core << 20) as u32, 40_000]))?,
        slowdown(|bare, core| bare.load(core, "jr r2", &[150, 1, DRAM_BASE]))?,
        slowdown(|bare, core| {
            let text = if core == 0 { SLEEP } else { REMOTE_POLL };
            bare.load(core, text, &[CLOCK_HZ / 2, bare.global(0, 0x4000)])
        })?,
    ])
}

/// This process's peak memory in MiB, where Linux tells it.
fn peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next())?;
    Some(kibibytes.parse::<f64>().ok()? / 1024.0)
}

pub fn report() -> Result<()> {
    let mut best = [f64::INFINITY; 9];
    for _ in 0..REPEATS {
        let [native, alone, crowded] = one_busy_core()?;
        let times = [native, alone, crowded, exchange(4, 1280)?, exchange(32, 20)?];
        let times = [&times[..], &slowdowns()?].concat();
        best = std::array::from_fn(|index| best[index].min(times[index]));
    }
    let [native, alone, crowded, small, large, talking, reading, fetching, waiting] = best;
    // The host's time for a cycle of the chip, in instructions of the busy core.
    let cost = |slowdown: f64| slowdown * 1e9 / f64::from(CLOCK_HZ) / alone;
    let mut rows = vec![
        ("One busy core, against native code", alone / native, 78.0),
        ("Beside 15 polling cores, against alone", crowded / alone, 1.3),
        ("Exchange on 1,024 cores, against 16", large / small, 3.0),
        ("A cycle of 16 cores that talk", cost(talking), 130.0),
        ("A cycle of 16 cores that read DRAM", cost(reading), 2.0),
        ("A cycle of 16 cores that run code in DRAM", cost(fetching), 2.0),
        ("A cycle of 15 cores that poll a sleeping one", cost(waiting), 0.02),
    ];
    rows.extend(peak_memory().map(|memory| ("Peak memory in MiB", memory, 200.0)));

    println!("| Host cost | Measured | At most |\n|---|--:|--:|");
    for (name, value, limit) in &rows {
        println!("| {name} | {value:.3} | {limit} |");
    }
    println!(
        "\nNanoseconds an instruction: {alone:.1} busy; exchange {small:.1} on 16 cores, {large:.1} on 1,024"
    );
    println!(
        "Times the chip's own time: {talking:.0} talking, {reading:.1} reading DRAM, {fetching:.1} with code in DRAM, {waiting:.4} waiting"
    );
    let bar = |&(name, value, limit): &(&str, f64, f64)| Bar {
        label: name.into(),
        value: 100.0 * value / limit,
        allowed: (0.0, 100.0),
    };
    plot::bars(
        "emulator-speed",
        "Host cost against its limit",
        "% of the limit",
        &rows.iter().map(bar).collect::<Vec<_>>(),
    )
}
