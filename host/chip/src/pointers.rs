//! A borrowed or boxed chip is a chip.

use std::any::Any;

use eshmem_emulator::Emulator;

use crate::{Chip, ChipError, Counters, Event, Exception, Inspect, Mesh};

macro_rules! forward {
    ($pointer:ty) => {
        impl<C: Chip + ?Sized> Chip for $pointer {
            fn mesh(&self) -> Mesh {
                C::mesh(self)
            }

            fn reset(&mut self) -> Result<(), ChipError> {
                C::reset(self)
            }

            fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), ChipError> {
                C::read(self, address, bytes)
            }

            fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), ChipError> {
                C::write(self, address, bytes)
            }

            fn write_repeatable(&mut self, address: u32, bytes: &[u8]) -> Result<(), ChipError> {
                C::write_repeatable(self, address, bytes)
            }

            fn wait(&mut self, max_cycles: u64) -> Result<Event, ChipError> {
                C::wait(self, max_cycles)
            }

            fn now(&self) -> u64 {
                C::now(self)
            }

            fn counters(&mut self, core: usize) -> Option<Counters> {
                C::counters(self, core)
            }

            fn exception(&mut self, core: usize) -> Option<Exception> {
                C::exception(self, core)
            }

            fn note_program(&mut self, core: usize, program: &dyn Any) {
                C::note_program(self, core, program)
            }

            fn inspect(&mut self) -> Option<&mut dyn Inspect> {
                C::inspect(self)
            }

            fn as_emulator(&mut self) -> Option<&mut Emulator> {
                C::as_emulator(self)
            }
        }
    };
}

forward!(&mut C);
forward!(Box<C>);
