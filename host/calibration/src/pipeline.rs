//! What one core does alone.

use eshmem_host::Chip;

use crate::Error;
use crate::bare::{BUFFER, Bare, START_TIMER, STOP_TIMER, plain_cycles};

/// A change of the FPU's rounding mode as GCC makes it: with interrupts off, and from CONFIG's own value.
const SWITCH: &str = "gid\n movfs r5, config\n and r5, r5, r6\n movts config, r5\n gie\n";
const LOAD: &str = "ldr r3, [r1, r0]\n";
const STORE: &str = "str r3, [r2, r0]\n";

/// The loops of PAL's benchmarks, for one element.
#[derive(Clone, Copy)]
pub enum Routine {
    Sum,
    Add,
    Divide,
    Cosine,
    ToInteger,
    Exponential,
}

/// FPU instructions on r3, each of which waits for the one before.
fn chain(length: usize) -> String {
    "fmul r3, r3, r4\n".repeat(length)
}

/// A call to a routine that does `work`.
fn call(work: &str) -> String {
    format!("bl 2f\n b 3f\n 2: {work} rts\n 3:")
}

impl Routine {
    fn body(self) -> String {
        let reciprocal = call(&(plain_cycles(9) + &chain(6)));
        let convert = format!("{SWITCH} fix r3, r3\n");
        let work = match self {
            Self::Sum => return format!("{LOAD} fadd r4, r4, r3\n"),
            Self::Add => "ldr r4, [r2, r0]\n fadd r3, r3, r4\n".into(),
            Self::Divide => reciprocal + &chain(1),
            Self::Cosine => chain(7) + &plain_cycles(4),
            Self::ToInteger => {
                let round = "and r4, r3, r6\n orr r4, r4, r6\n fadd r3, r3, r4\n";
                return format!("{SWITCH}{LOAD}{round} add r4, r4, #1\n {convert}{STORE} nop\n");
            }
            Self::Exponential => {
                let compare = call(&plain_cycles(21));
                format!(
                    "{compare}{}{convert}{SWITCH}{}{reciprocal}{}",
                    chain(1),
                    chain(9),
                    chain(1)
                )
            }
        };
        format!("{LOAD}{work}{STORE} nop\n")
    }
}

/// Cycles for each of 512 passes of a loop. r0 counts down in bytes, and r1 and r2 point to arrays.
fn per_pass(chip: &mut dyn Chip, body: &str) -> Result<f64, Error> {
    const PASSES: u32 = 512;
    let mut bare = Bare::new(chip)?;
    let text =
        format!("{START_TIMER} .balign 8\n 1: {body} sub r0, r0, #4\n bne 1b\n {STOP_TIMER}");
    bare.load(0, &text, &[4 * PASSES, BUFFER, BUFFER + 0x1000, 0, 0, 0, u32::MAX])?;
    bare.run(1)?;
    Ok(bare.timed(0)? / f64::from(PASSES))
}

pub fn routine(chip: &mut dyn Chip, routine: Routine) -> Result<f64, Error> {
    per_pass(chip, &routine.body())
}

/// Adapteva's 2D FFT, from the time of its commonest loop: a butterfly that stores each pair of
/// results as soon as it has computed them.
pub fn fft(chip: &mut dyn Chip) -> Result<f64, Error> {
    const BUTTERFLIES: f64 = 10_272.0;
    /// All else, when the original binary runs on the emulator.
    const REST: f64 = 214_167.0;
    let halves = |op: &str, base: &str| {
        format!(
            "{op} r20, r20, r22\n {op} r21, r21, r23\n str r20, [{base}]\n str r21, [{base}, #1]\n"
        )
    };
    let first = "ldr r20, [r1]\n ldr r21, [r1, #1]\n";
    let product = "ldr r16, [r2]\n ldr r17, [r2, #1]\n ldr r20, [r1]\n fmul r22, r16, r3
        ldr r21, [r1, #1]\n fmul r23, r16, r4\n add r5, r5, #8\n add r6, r6, #8
        fmsub r22, r17, r4\n fmadd r23, r17, r3\n";
    let body = format!("{product}{}{first}{}", halves("fsub", "r2"), halves("fadd", "r1"));
    // The original needs no instruction for its count at the end.
    Ok(REST + BUTTERFLIES * (per_pass(chip, &body)? - 1.0))
}

/// What a timer shows if it is set to 65,535, started, and read after `interval`.
fn timer_after(chip: &mut dyn Chip, start: &str, interval: &str) -> Result<f64, Error> {
    let mut bare = Bare::new(chip)?;
    let text = format!("{start}{interval} movfs r62, ctimer0\n sub r62, r0, r62\n trap 3");
    bare.load(0, &text, &[0xFFFF, 0x10, 0])?;
    bare.run(1)?;
    bare.timed(0)
}

/// From e-lib's start of a timer to its stop. Each reads a special register on the way.
pub fn library_interval(chip: &mut dyn Chip) -> Result<f64, Error> {
    let interval =
        format!("movfs r3, ctimer0\n{} movfs r3, config\n movts config, r2\n", plain_cycles(57));
    timer_after(chip, "movts ctimer0, r0\n movts config, r1\n", &interval)
}

/// Between two calls of a routine that reads a running timer, sets it, and rewrites CONFIG.
pub fn reloaded_interval(chip: &mut dyn Chip) -> Result<f64, Error> {
    let start = "movts config, r1\n movts ctimer0, r0\n movfs r3, config\n movts config, r3\n";
    timer_after(chip, start, &plain_cycles(16))
}

/// What a hardware loop saves in each pass over a counter and a branch.
pub fn loop_saving(chip: &mut dyn Chip) -> Result<f64, Error> {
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
