//! Small assembly programs on the emulator.

mod dma;
mod dram;
mod fast_paths;
mod faults;
mod fpu;
mod interrupts;
mod mesh;
mod observation;
mod pipeline;
mod support;
