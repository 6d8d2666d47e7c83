//! Assembly programs on a chip, with no runtime.

use eshmem_contract::memory::{CLOCK_HZ, CORE_ID_SHIFT, SRAM_SIZE};
use eshmem_host::{Chip, Event};
use eshmem_isa::{Register, Special};

use crate::Error;

pub(crate) const BUFFER: u32 = 0x4000;
pub(crate) const FLAG: u32 = 0x3000;
/// Holds what a C program would keep on its stack.
pub(crate) const FRAME: u32 = 0x7F00;

/// Sets timer 0 counting cycles, and then keeps its value in r62.
pub(crate) const START_TIMER: &str = "mov r63, #0\n sub r63, r63, #1\n movts ctimer0, r63
    mov r63, #0x10\n movts config, r63\n movfs r62, ctimer0\n";
/// Puts the cycles since [`START_TIMER`] in r62, less the 15 of one MOVFS, and halts.
pub(crate) const STOP_TIMER: &str =
    "movfs r63, ctimer0\n sub r62, r62, r63\n sub r62, r62, #15\n trap 3\n";

/// Stands in for a library's ordinary instructions, whose cycles are counted from its code.
pub(crate) fn plain_cycles(cycles: usize) -> String {
    "nop\n".repeat(cycles)
}

/// One run of assembly programs. They start at address 0, inside the sync interrupt.
pub struct Bare<'a> {
    chip: &'a mut dyn Chip,
    loaded: Vec<usize>,
}

impl<'a> Bare<'a> {
    /// Resets `chip`.
    pub fn new(chip: &'a mut dyn Chip) -> Result<Self, Error> {
        chip.reset()?;
        Ok(Self { chip, loaded: Vec::new() })
    }

    /// The global address of `offset` in `core`.
    pub fn global(&self, core: usize, offset: u32) -> u32 {
        self.chip.mesh().core_id(core) << CORE_ID_SHIFT | offset
    }

    /// Writes words to a core.
    pub fn write(&mut self, core: usize, offset: u32, words: &[u32]) -> Result<(), Error> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Ok(self.chip.write(self.global(core, offset), &bytes)?)
    }

    /// Clears a core and loads `text` into it, with `arguments` from r0 up.
    pub fn load(&mut self, core: usize, text: &str, arguments: &[u32]) -> Result<(), Error> {
        let mut image = eshmem_isa::assemble(text, 0, |_| None)?.bytes;
        image.resize(SRAM_SIZE as usize, 0);
        self.chip.write(self.global(core, 0), &image)?;
        self.loaded.push(core);
        self.write(core, Register::new(0).offset(), arguments)
    }

    /// Starts the cores, the first loaded last, and waits up to a second for `halts` of them to halt.
    pub fn run(&mut self, mut halts: usize) -> Result<(), Error> {
        while let Some(core) = self.loaded.pop() {
            self.write(core, Special::ILATST.offset(), &[1])?;
        }
        while halts > 0 {
            match self.chip.wait(CLOCK_HZ.into())? {
                Event::Halted(cores) => halts = halts.saturating_sub(cores.len()),
                other => return Err(Error::Unfinished(other)),
            }
        }
        Ok(())
    }

    /// A register of a halted core.
    pub fn register(&mut self, core: usize, register: Register) -> Result<u32, Error> {
        let mut word = [0; 4];
        self.chip.read(self.global(core, register.offset()), &mut word)?;
        Ok(u32::from_le_bytes(word))
    }

    /// What [`STOP_TIMER`] has found.
    pub(crate) fn timed(&mut self, core: usize) -> Result<f64, Error> {
        Ok(self.register(core, Register::new(62))?.into())
    }
}
