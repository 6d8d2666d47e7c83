//! Probes of what no source settles about the chip. Each repeats one thing and counts the times
//! that it goes wrong.

use std::time::Duration;

use anyhow::{Result, ensure};
use eshmem_board::{Board, Retries};
use eshmem_calibration::Bare;
use eshmem_contract::memory::{CLOCK_HZ, CORE_ID_SHIFT, DRAM_BASE};
use eshmem_host::{Chip, Event, Monitor};
use eshmem_isa::{Register, Special};

/// A probe runs in rounds no longer than this, so that the cores' counts cannot overflow.
const ROUND: Duration = Duration::from_millis(500);

/// Every program counts in these registers.
const TRIES: Register = Register::new(62);
const FAILURES: Register = Register::new(63);

/// A word of SRAM that no program's code reaches.
const WORD: u32 = 0x1000;
/// Where [`READ_DRAM`] has its DMA descriptor.
const DESCRIPTOR: u32 = 0x2000;

/// Loads the link as heavily as a core can, by DMA and with loads. r0 is an address in DRAM.
const READ_DRAM: &str = "
    1:  movts dma0config, r1
    2:  ldr r2, [r0]
        movfs r2, dma0status
        lsl r2, r2, #28
        bne 2b
        b 1b";

/// Ends a try, which has failed unless the last result was zero.
const COUNT: &str = "
        beq 9f
        add r63, r63, #1
    9:  add r62, r62, #1";

pub struct Probe {
    /// What should hold.
    pub name: &'static str,
    /// What a failure means, if programs built by this release are still right.
    pub if_harmless: Option<&'static str>,
    round: fn(&mut Round) -> Result<()>,
}

const PLAIN_ACCESSES: &str = "only a C program's own plain accesses to DRAM rely on it";
const FIRST_RELEASE: &str = "only ELF files from the first release rely on it: build them again";

pub const PROBES: [Probe; 10] = [
    Probe {
        name: "a DRAM read follows its write, 1 core",
        if_harmless: Some(PLAIN_ACCESSES),
        round: |round| dram_order(round, 1, ""),
    },
    Probe {
        name: "a DRAM read follows its write, all cores",
        if_harmless: Some(PLAIN_ACCESSES),
        round: |round| dram_order(round, round.cores(), ""),
    },
    Probe {
        name: "a token confirms earlier DRAM writes",
        if_harmless: None,
        round: |round| {
            let token = "str r62, [r0, #2] \n 2: ldr r1, [r0, #2] \n sub r1, r1, r62 \n bne 2b";
            dram_order(round, round.cores(), token)
        },
    },
    Probe {
        name: "an FPU mode switch with GCC's spacing",
        if_harmless: None,
        round: |round| mode_switches(round, "nop \n nop \n nop", "nop"),
    },
    Probe {
        name: "an FPU mode switch with no spacing",
        if_harmless: Some(FIRST_RELEASE),
        round: |round| mode_switches(round, "", ""),
    },
    Probe {
        name: "a reloaded timer counts, CONFIG rewritten",
        if_harmless: None,
        round: |round| timer_reloads(round, "movts config, r0"),
    },
    Probe {
        name: "a reloaded timer counts by itself",
        if_harmless: Some(FIRST_RELEASE),
        round: |round| timer_reloads(round, ""),
    },
    Probe {
        name: "the host is answered, cores reading DRAM",
        if_harmless: Some("the host tries again, but a program's own flag can be lost"),
        round: host_accesses,
    },
    Probe { name: "each TRAP is served once, likewise", if_harmless: None, round: traps },
    Probe {
        name: "DMA registers take visitors during MOVTS",
        if_harmless: None,
        round: dma_registers,
    },
];

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub tries: u64,
    pub failures: u64,
}

impl Probe {
    pub fn run(&self, board: &mut Board, length: Duration, monitor: &Monitor) -> Result<Tally> {
        let mut round = Round { board, length, end: 0, loaded: 0, tally: Tally::default() };
        let mut left = length;
        while !left.is_zero() {
            ensure!(!monitor.is_interrupted(), "the self-test was interrupted");
            round.length = left.min(ROUND);
            left -= round.length;
            (self.round)(&mut round)?;
            round.finish()?;
        }
        Ok(round.tally)
    }
}

struct Round<'a> {
    board: &'a mut Board,
    length: Duration,
    /// The cycle at which it ends.
    end: u64,
    /// How many cores run.
    loaded: usize,
    tally: Tally,
}

/// Assembly, and its arguments from r0 up.
type Program = (String, Vec<u32>);

impl Round<'_> {
    fn cores(&self) -> usize {
        self.board.mesh().cores()
    }

    fn global(&self, core: usize, offset: u32) -> u32 {
        self.board.mesh().core_id(core) << CORE_ID_SHIFT | offset
    }

    fn start(&mut self, programs: &[Program]) -> Result<()> {
        const DOUBLEWORDS: u32 = 0x63;
        const STRIDES: u32 = 8 << 16 | 8;
        let mut bare = Bare::new(self.board)?;
        for (core, (text, arguments)) in programs.iter().enumerate() {
            bare.load(core, &format!("mov r62, #0 \n mov r63, #0 \n {text}"), arguments)?;
            let descriptor = [DOUBLEWORDS, STRIDES, 1 << 16 | 64, STRIDES, DRAM_BASE, 0x4000];
            bare.write(core, DESCRIPTOR, &descriptor)?;
        }
        bare.run(0)?;
        self.loaded = programs.len();
        self.end = self.board.now() + (self.length.as_secs_f64() * f64::from(CLOCK_HZ)) as u64;
        Ok(())
    }

    fn cycles_left(&self) -> u64 {
        self.end.saturating_sub(self.board.now())
    }

    /// Lets the cores run to the end of the round, and adds their counts.
    fn finish(&mut self) -> Result<()> {
        while self.cycles_left() > 0 {
            self.board.wait(self.cycles_left())?;
        }
        for core in 0..self.loaded {
            self.write(core, Special::DEBUGCMD.offset(), 1)?;
        }
        // Loads that are still out come back meanwhile.
        self.board.wait(u64::from(CLOCK_HZ) / 5000)?;
        for core in 0..self.loaded {
            self.tally.tries += u64::from(self.read(core, TRIES.offset())?);
            self.tally.failures += u64::from(self.read(core, FAILURES.offset())?);
        }
        Ok(())
    }

    fn read(&mut self, core: usize, offset: u32) -> Result<u32> {
        let mut word = [0; 4];
        self.board.read(self.global(core, offset), &mut word)?;
        Ok(u32::from_le_bytes(word))
    }

    fn write(&mut self, core: usize, offset: u32, word: u32) -> Result<()> {
        Ok(self.board.write(self.global(core, offset), &word.to_le_bytes())?)
    }

    /// Writes a new value to a running core, once, and says whether it reads back.
    fn is_write_seen(&mut self, core: usize, offset: u32) -> Result<bool> {
        let value = self.read(core, offset)?.wrapping_add(8);
        self.write(core, offset, value)?;
        Ok(self.read(core, offset)? == value)
    }

    fn count(&mut self, is_right: bool) {
        self.tally.tries += 1;
        self.tally.failures += u64::from(!is_right);
    }
}

fn dram_reader() -> Program {
    const START_DMA: u32 = 8;
    (READ_DRAM.to_owned(), vec![DRAM_BASE, DESCRIPTOR << 16 | START_DMA])
}

/// Each core writes a word of its own, does what is `between`, and reads the word.
fn dram_order(round: &mut Round, cores: usize, between: &str) -> Result<()> {
    let text = format!(
        "1: str r62, [r0]
            {between}
            ldr r1, [r0]
            sub r1, r1, r62
            {COUNT}
            b 1b"
    );
    // An earlier round's value must not pass for this round's first.
    round.board.reset()?;
    round.board.write(DRAM_BASE, &vec![0xFF; 16 * cores])?;
    let program = |core| (text.clone(), vec![DRAM_BASE + 16 * core as u32]);
    round.start(&(0..cores).map(program).collect::<Vec<_>>())
}

/// Switches among the three modes, around results that each would be different in another mode.
/// Every core also stores into its neighbour's code bank, so that fetches stall at varying points.
fn mode_switches(round: &mut Round, before: &str, after: &str) -> Result<()> {
    let (nearest, truncating, integer) = (0, 1, 0x8_0000);
    let switch = |mode| format!("{before} \n movts config, {mode} \n {after}");
    let [to_nearest, to_truncating, to_integer] = ["r0", "r1", "r2"].map(switch);
    let text = format!(
        "1: mov r20, r3
            {to_nearest}
            fmadd r20, r4, r5
            {to_truncating}
            fix r21, r4
            {to_integer}
            imul r22, r7, r7
            {to_nearest}
            eor r20, r20, r6
            sub r21, r21, #1
            eor r22, r22, r8
            orr r20, r20, r21
            orr r20, r20, r22
            {COUNT}
            str r62, [r9]
            b 1b"
    );
    // 1 + 1.75 × 2^-24 rounds up, and 1.75 truncates to 1.
    let floats = [1.0, 1.75, f32::EPSILON / 2.0, 1.0 + f32::EPSILON].map(f32::to_bits);
    let program = |core| {
        let neighbour = round.global((core + 1) % round.cores(), WORD);
        let arguments =
            [&[nearest, truncating, integer], &floats[..], &[1234, 1234 * 1234, neighbour]];
        (text.clone(), arguments.concat())
    };
    round.start(&(0..round.cores()).map(program).collect::<Vec<_>>())
}

/// Each core reloads a running timer, as the wall clock does, and sees whether it goes on.
fn timer_reloads(round: &mut Round, afterwards: &str) -> Result<()> {
    const TIMER_1_COUNTS_CYCLES: u32 = 0x100;
    let text = format!(
        "   movts ctimer1, r1
            movts config, r0
         1: movts ctimer1, r1
            {afterwards}
            mov r2, #256
         2: sub r2, r2, #1
            bne 2b
            movfs r2, ctimer1
            sub r2, r1, r2
            sub r2, r2, #1000
            lsr r2, r2, #31
            {COUNT}
            b 1b"
    );
    round.start(&vec![(text, vec![TIMER_1_COUNTS_CYCLES, u32::MAX]); round.cores()])
}

/// The host writes and reads each core's SRAM. A try fails if anything in it had to be repeated.
fn host_accesses(round: &mut Round) -> Result<()> {
    round.start(&vec![dram_reader(); round.cores()])?;
    for core in (0..round.cores()).cycle() {
        let retries: Retries = round.board.retries();
        let is_seen = round.is_write_seen(core, WORD)?;
        round.count(is_seen && round.board.retries() == retries);
        if round.cycles_left() == 0 {
            break;
        }
    }
    Ok(())
}

/// Core 0 halts again and again with the same registers, and counts in memory.
fn traps(round: &mut Round) -> Result<()> {
    let text = "
        1:  ldr r1, [r0]
            add r1, r1, #1
            str r1, [r0]
            mov r1, #0
            trap 16
            b 1b";
    let mut programs = vec![dram_reader(); round.cores()];
    programs[0] = (text.to_owned(), vec![WORD]);
    round.start(&programs)?;
    let mut served = 0;
    while round.cycles_left() > 0 {
        if round.board.wait(round.cycles_left())? != Event::TimePassed {
            let made = round.read(0, WORD)?;
            round.count(made == served + 1);
            served = made;
            round.write(0, Special::DEBUGCMD.offset(), 0)?;
        }
    }
    Ok(())
}

/// Even cores use channel 0's registers without a pause. Their neighbours and the host use those of
/// channel 1, as a large get does, and everyone checks what it reads back.
fn dma_registers(round: &mut Round) -> Result<()> {
    let owner = format!(
        "1: movts dma0srcaddr, r62
            movfs r1, dma0status
            movfs r1, dma0srcaddr
            sub r1, r1, r62
            {COUNT}
            b 1b"
    );
    let visitor = format!(
        "1: str r62, [r0]
            add r3, r62, #1
            str r3, [r1]
         2: ldr r2, [r1]
            sub r2, r2, r3
            bne 2b
            ldr r2, [r0]
            sub r2, r2, r62
            {COUNT}
            b 1b"
    );
    let program = |core: usize| match core % 2 {
        0 => (owner.clone(), Vec::new()),
        _ => {
            let places = [Special::DMA1SRCADDR.offset(), WORD];
            (visitor.clone(), places.map(|offset| round.global(core - 1, offset)).into())
        }
    };
    round.start(&(0..round.cores()).map(program).collect::<Vec<_>>())?;
    for core in (0..round.cores()).step_by(2).cycle() {
        let is_seen = round.is_write_seen(core, Special::DMA1DSTADDR.offset())?;
        round.count(is_seen);
        if round.cycles_left() == 0 {
            break;
        }
    }
    Ok(())
}
