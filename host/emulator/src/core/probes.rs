//! Reads values out of a core as it passes chosen points in its code.

use eshmem_isa::Register;

use super::Core;
use crate::{Event, Probe};

/// A core's probes, by rising address.
#[derive(Clone, Default)]
pub(crate) struct Probes(pub Vec<Probe>);

impl Probes {
    #[inline]
    pub fn at(&self, pc: u32) -> impl Iterator<Item = &Probe> {
        let first = self.0.partition_point(|probe| probe.pc < pc);
        self.0[first..].iter().take_while(move |probe| probe.pc == pc)
    }
}

impl Core {
    /// Notes the probes before the next instruction, once however often the core comes to issue it.
    #[inline(always)]
    pub(super) fn pass_probes(&mut self) {
        if !self.probes.0.is_empty() && self.cpu.probed != self.cpu.pc {
            self.look_for_probes();
        }
    }

    #[inline(never)]
    fn look_for_probes(&mut self) {
        let (cpu, events) = (&mut self.cpu, &mut self.trail.events);
        for probe in self.probes.at(cpu.pc) {
            cpu.probed = cpu.pc;
            if !probe.bypasses.contains(&cpu.jumped_from) {
                let value = |&(register, addend): &(Option<u8>, u32)| {
                    let base = register.map_or(0, |number| cpu.get(number % 64));
                    Event::Value(base.wrapping_add(addend))
                };
                events.extend(probe.values.iter().map(value));
                let stack = cpu.get(Register::SP.number());
                events.push(Event::Probe { id: probe.id, is_logged: probe.is_logged, stack });
            }
        }
    }
}
