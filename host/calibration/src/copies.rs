//! Copies by DMA, and copies to and from DRAM.

use eshmem_contract::memory::DRAM_BASE;
use eshmem_host::Chip;

use crate::Error;
use crate::bare::{BUFFER, Bare, FLAG, FRAME, START_TIMER, STOP_TIMER, plain_cycles};

const MASTER_DOUBLEWORDS: u32 = 0x63;
const MESSAGE: u32 = 0x400;
const DMA0STATUS: u32 = 0xF_051C;

/// What e-lib of 2016 does besides the load, each time that it asks whether a channel is busy.
pub fn library_poll() -> String {
    "movfs r2, config\n".repeat(3) + &plain_cycles(43)
}

/// Copying one doubleword to the farthest core with e-lib, and seeing that core's answer.
pub fn small_dma(chip: &mut dyn Chip) -> Result<f64, Error> {
    let mut bare = Bare::new(chip)?;
    let wait =
        |poll: &str, busy: &str| format!("1: {poll} ldr r2, [r1]\n lsl r2, r2, #28\n {busy} 1b\n");
    let idle = wait(&library_poll(), "bne");
    // Its timer's start and stop, and its write to the channel, each read a special register.
    let calls = "movfs r2, config\n".repeat(3) + &plain_cycles(169);
    let text = format!(
        "{START_TIMER} {calls}{idle} movts dma0config, r0\n {idle} mov r1, #{FLAG}\n {}{STOP_TIMER}",
        wait("", "beq")
    );
    bare.load(0, &text, &[FRAME << 16 | 8, bare.global(0, DMA0STATUS)])?;
    bare.write(0, FRAME, &[MASTER_DOUBLEWORDS, 0, 0x1_0001, 0, BUFFER, bare.global(15, BUFFER)])?;
    bare.write(0, BUFFER, &[1])?;
    bare.load(
        15,
        &(wait("", "beq") + "str r3, [r0]\n idle"),
        &[bare.global(0, FLAG), BUFFER, 0, 1],
    )?;
    bare.run(1)?;
    bare.timed(0)
}

/// Cycles for each doubleword that DMA adds between transfers of the two `lengths`. The core
/// polls the channel over the mesh.
pub fn dma(
    chip: &mut dyn Chip,
    source: u32,
    destination: u32,
    lengths: [u32; 2],
    per_poll: &str,
) -> Result<f64, Error> {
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

pub enum Copying {
    StoresUp,
    StoresDown,
    Loads,
}

/// Cycles for each doubleword when the first `cores` each copy 2 KiB in a plain loop.
pub fn dram_copy(chip: &mut dyn Chip, copying: Copying, cores: usize) -> Result<Vec<f64>, Error> {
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
