//! Stores and loads between cores.

use eshmem_host::Chip;

use crate::Error;
use crate::bare::{BUFFER, Bare, FLAG, FRAME, START_TIMER, STOP_TIMER};

/// Half the time from storing a flag in `peer` to seeing its answer, over all phases of its polling.
pub fn ping_pong(chip: &mut dyn Chip, peer: usize) -> Result<f64, Error> {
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
pub fn remote_load(chip: &mut dyn Chip, peer: usize) -> Result<f64, Error> {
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

/// 10,000 loads of a neighbour's byte, with every variable kept in memory.
pub fn byte_loads(chip: &mut dyn Chip) -> Result<f64, Error> {
    let mut bare = Bare::new(chip)?;
    let text = format!(
        "mov r7, #{FRAME}\n {START_TIMER} .balign 8
        1: ldr.l r2, [r7]\n ldrb r2, [r2]\n strb.l r2, [r7, #4]
        ldr.l r3, [r7, #2]\n add r3, r3, #1\n str.l r3, [r7, #2]
        ldr.l r3, [r7, #2]\n mov r4, #10000\n sub r4, r4, r3\n bne 1b\n {STOP_TIMER}"
    );
    bare.load(0, &text, &[])?;
    bare.write(0, FRAME, &[bare.global(1, FLAG)])?;
    bare.run(1)?;
    bare.timed(0)
}
