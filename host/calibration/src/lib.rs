//! Times an Epiphany, real or emulated, against measurements published for the Parallella.
//!
//! The published figures include their programs' overhead, such as the pointer loads of
//! unoptimised C. Each program here does the same work around the access that it measures.
//! `docs/emulator.md` names the sources.

mod bare;

pub use bare::Bare;

use eshmem_contract::memory::{CORE_ID_SHIFT, DRAM_BASE};
use eshmem_host::{Chip, ChipError, Event, Mesh};

use bare::{START_TIMER, STOP_TIMER};

const BUFFER: u32 = 0x4000;
const FLAG: u32 = 0x3000;
/// Holds what a C program would keep on its stack.
const FRAME: u32 = 0x7F00;
/// The cores at 1 to 6 hops from core 0.
const PATH: [usize; 6] = [1, 2, 3, 7, 11, 15];

/// Why a benchmark gave no figure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The chip could not be reached.
    #[error(transparent)]
    Chip(#[from] ChipError),
    /// A program is not valid assembly.
    #[error(transparent)]
    Assembly(#[from] eshmem_isa::AssemblyError),
    /// A program did not run to its end.
    #[error("a benchmark did not finish: {0:?}")]
    Unfinished(Event),
    /// The chip is not a Parallella's.
    #[error("the published measurements are of a 4x4 mesh")]
    Mesh,
}

/// A published measurement beside the chip's own, in cycles.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Figure {
    /// What is measured.
    pub name: &'static str,
    /// What others found on a Parallella.
    pub published: f64,
    /// What this chip takes.
    pub measured: f64,
    /// How far the emulator may be off, in per cent.
    pub tolerance: f64,
}

impl Figure {
    /// How far the chip is off, in per cent.
    pub fn error(&self) -> f64 {
        100.0 * (self.measured / self.published - 1.0)
    }
}

/// The least-squares slope of `values` over 0, 1, 2 and so on.
fn slope(values: &[f64]) -> f64 {
    let centred = (0..values.len()).map(|x| x as f64 - (values.len() - 1) as f64 / 2.0);
    centred.clone().zip(values).map(|(x, y)| x * y).sum::<f64>()
        / centred.map(|x| x * x).sum::<f64>()
}

/// Half the time from storing a flag in `peer` to seeing its answer, over all phases of its polling.
fn ping_pong(chip: &mut dyn Chip, peer: usize) -> Result<f64, Error> {
    const PHASES: usize = 9;
    let send = "ldr.l r0, [r7, #1]\n mov r1, #1\n str r1, [r0]\n";
    let receive = "1: ldr.l r0, [r7]\n ldr r0, [r0]\n sub r1, r0, #0\n beq 1b\n";
    let mut total = 0.0;
    for phase in 0..PHASES {
        let mut bare = Bare::new(chip)?;
        let delay = "nop\n".repeat(40 + phase);
        let ping = format!(
            "mov r7, #{FRAME}\n {delay} b 2f\n .balign 8\n 2: {START_TIMER} {send} {receive} {STOP_TIMER}"
        );
        bare.load(0, &ping, &[])?;
        bare.load(peer, &format!("mov r7, #{FRAME}\n {receive} {send} idle"), &[])?;
        bare.write(0, FRAME, &[FLAG, bare.global(peer, FLAG)])?;
        bare.write(peer, FRAME, &[FLAG, bare.global(0, FLAG)])?;
        bare.run(1)?;
        total += bare.timed(0)?;
    }
    Ok(total / PHASES as f64 / 2.0)
}

/// Fetching a pointer, loading through it from `peer`, and storing the word.
fn remote_load(chip: &mut dyn Chip, peer: usize) -> Result<f64, Error> {
    let mut bare = Bare::new(chip)?;
    let load = format!("mov r0, #{BUFFER}\n ldr r1, [r7]\n ldr r1, [r1]\n str r1, [r0]\n");
    bare.load(
        0,
        &format!("mov r7, #{FRAME}\n {START_TIMER} {} {STOP_TIMER}", load.repeat(10)),
        &[],
    )?;
    bare.write(0, FRAME, &[bare.global(peer, FLAG)])?;
    bare.run(1)?;
    Ok(bare.timed(0)? / 10.0)
}

/// What a hardware loop saves in each pass over a counter and a branch.
fn loop_saving(chip: &mut dyn Chip) -> Result<f64, Error> {
    const PASSES: u32 = 500;
    let body = "ldr.l r2, [r1], #1\n add.l r3, r3, r4\n".repeat(4);
    let bounds = "gid\n mov r5, #1f\n movts ls, r5\n mov r5, #2f-4\n movts le, r5\n movts lc, r0\n";
    let mut time = |setup: &str, end: &str| {
        let mut bare = Bare::new(chip)?;
        let text = format!("{setup} {START_TIMER} .balign 8\n 1: {body} 2: {end} {STOP_TIMER}");
        bare.load(0, &text, &[PASSES, BUFFER])?;
        bare.run(1)?;
        bare.timed(0)
    };
    Ok((time("", "sub r0, r0, #1\n bne 1b\n")? - time(bounds, "")?) / f64::from(PASSES))
}

/// Cycles for each doubleword that DMA adds between transfers of the two `lengths`. The core
/// polls the channel over the mesh.
fn dma(
    chip: &mut dyn Chip,
    source: u32,
    destination: u32,
    lengths: [u32; 2],
    per_poll: &str,
) -> Result<f64, Error> {
    const MASTER_DOUBLEWORDS: u32 = 0x63;
    const MESSAGE: u32 = 0x400;
    const DMA0STATUS: u32 = 0xF_051C;
    let read_status = format!("{per_poll} ldr r2, [r1]\n");
    let text = format!(
        "{START_TIMER} movts dma0config, r0\n 1: {read_status} lsl r2, r2, #28\n bne 1b\n {STOP_TIMER}"
    );
    let mut time = |length: u32| {
        let mut bare = Bare::new(chip)?;
        bare.load(0, &text, &[FRAME << 16 | 8, bare.global(0, DMA0STATUS)])?;
        let config = MASTER_DOUBLEWORDS | if destination == BUFFER { MESSAGE } else { 0 };
        bare.write(0, FRAME, &[config, 0x8_0008, 0x1_0000 | length, 0, source, destination])?;
        bare.run(1)?;
        bare.timed(0)
    };
    Ok((time(lengths[1])? - time(lengths[0])?) / f64::from(lengths[1] - lengths[0]))
}

enum Copying {
    StoresUp,
    StoresDown,
    Loads,
}

/// Cycles for each doubleword when the first `cores` each copy 2 KiB in a plain loop.
fn dram_copy(chip: &mut dyn Chip, copying: Copying, cores: usize) -> Result<Vec<f64>, Error> {
    const LENGTH: u32 = 256;
    let pass = "1: ldrd r6, [r0, r2]\n sub r4, r4, #1\n strd r6, [r1, r2]\n add r2, r2, r3\n sub r5, r4, #0\n bne 1b\n";
    let mut bare = Bare::new(chip)?;
    for core in 0..cores {
        let dram = DRAM_BASE + 8 * LENGTH * core as u32;
        let arguments = match copying {
            Copying::StoresUp => [BUFFER, dram, 0, 8, LENGTH],
            Copying::StoresDown => [BUFFER, dram, 8 * (LENGTH - 1), 8u32.wrapping_neg(), LENGTH],
            Copying::Loads => [dram, BUFFER, 0, 8, LENGTH],
        };
        bare.load(core, &format!("{START_TIMER} {pass} {STOP_TIMER}"), &arguments)?;
    }
    bare.run(cores)?;
    (0..cores).map(|core| Ok(bare.timed(core)? / f64::from(LENGTH))).collect()
}

/// Runs every benchmark on `chip`, resetting it before each.
pub fn figures(chip: &mut dyn Chip) -> Result<Vec<Figure>, Error> {
    if chip.mesh() != Mesh::default() {
        return Err(Error::Mesh);
    }
    let writes =
        PATH.into_iter().map(|peer| ping_pong(chip, peer)).collect::<Result<Vec<_>, _>>()?;
    let reads = [0]
        .into_iter()
        .chain(PATH)
        .map(|peer| remote_load(chip, peer))
        .collect::<Result<Vec<_>, _>>()?;
    let crowd = dram_copy(chip, Copying::StoresUp, 16)?;
    let far = Mesh::default().core_id(15) << CORE_ID_SHIFT | BUFFER;
    let rows = [
        ("M1 ping-pong, 1 hop", 14.54, writes[0], 10),
        ("M1 ping-pong, 6 hops", 21.74, writes[5], 10),
        ("M1 ping-pong, per hop", 1.44, slope(&writes), 5),
        ("M6 remote load, 0 hops", 18.0, reads[0], 10),
        ("M6 remote load, 6 hops", 36.0, reads[6], 10),
        ("M6 remote load, per hop", 3.0, slope(&reads), 5),
        ("P4 saved by a hardware loop, per pass", 5.0, loop_saving(chip)?, 5),
        (
            "M3 DMA to a core, polled over the mesh",
            3.3,
            dma(
                chip,
                BUFFER,
                far,
                [256, 1536],
                &("movfs r2, config\n".repeat(3) + &"nop\n".repeat(43)),
            )?,
            10,
        ),
        ("X1 stores to DRAM, ascending", 17.9, dram_copy(chip, Copying::StoresUp, 1)?[0], 15),
        ("X2 stores to DRAM, descending", 32.0, dram_copy(chip, Copying::StoresDown, 1)?[0], 15),
        ("X3 loads from DRAM", 535.0, dram_copy(chip, Copying::Loads, 1)?[0], 15),
        ("X4 stores by 16 cores, column 0", 512.0, crowd[0], 15),
        ("X4 stores by 16 cores, column 1", 512.0, crowd[1], 15),
        ("X4 stores by 16 cores, column 2", 384.0, crowd[2], 15),
        ("X4 stores by 16 cores, column 3", 256.0, crowd[3], 15),
        ("X6 DMA to DRAM", 19.0, dma(chip, BUFFER, DRAM_BASE, [32, 256], "")?, 15),
        ("X7 DMA from DRAM", 51.2, dma(chip, DRAM_BASE, BUFFER, [32, 256], "")?, 15),
    ];
    let figure = |(name, published, measured, tolerance): (_, _, _, u8)| Figure {
        name,
        published,
        measured,
        tolerance: tolerance.into(),
    };
    Ok(rows.map(figure).into())
}
