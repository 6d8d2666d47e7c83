//! A node's registers, as MOVTS, MOVFS, the mesh and the host reach them.
//!
//! The caller has brought the core to the current cycle.

use eshmem_isa::Special;

use super::events::Event;
use super::timers::Monitors;
use super::{Chip, Part};
use crate::core::Wait;
use crate::counters::Count;
use crate::cpu::{config, interrupt, status};
use crate::mesh::REGISTERS;

const GENERAL_END: u32 = REGISTERS + 4 * 64;
const DMA_GROUP: u8 = 1;

/// The channel and the register within it, if `special` is a DMA register.
pub(super) fn dma_register(special: Special) -> Option<(usize, u8)> {
    let number = special.number();
    (special.group() == DMA_GROUP && number < 16).then_some((usize::from(number / 8), number % 8))
}

/// Whether the Epiphany-III has a register at `offset`.
pub(super) fn exists(offset: u32) -> bool {
    match Special::from_offset(offset) {
        Some(Special::IAB | Special::MEMCONFIG | Special::MEMRESERVE) => false,
        Some(special) => special.name().is_some(),
        None => offset < GENERAL_END,
    }
}

impl Chip {
    /// The register at `offset`. Those that can only be written give `None`.
    pub fn read_register(&mut self, node: usize, offset: u32) -> Option<u32> {
        if offset < GENERAL_END {
            return Some(self.nodes[node].core.cpu.get((offset / 4 % 64) as u8));
        }
        let special = Special::from_offset(offset)?;
        if let Some((channel, register)) = dma_register(special) {
            return Some(self.nodes[node].channels[channel].read(register));
        }
        if matches!(special, Special::CTIMER0 | Special::CTIMER1 | Special::ILAT) {
            self.repeat.forget();
            self.settle_timers(node);
        }
        let this = &mut self.nodes[node];
        let core = &this.core;
        Some(match special {
            Special::CTIMER0 => this.timers[0].read(),
            Special::CTIMER1 => this.timers[1].read(),
            Special::ILAT => core.cpu.ilat,
            Special::DEBUGSTATUS => {
                let is_reading = matches!(core.wait, Wait::Load(_) | Wait::Fetch(_))
                    || this.replied_at > self.now;
                u32::from(core.halted && !this.halt_is_unreported) | u32::from(is_reading) << 1
            }
            Special::MEMSTATUS => this.memory_status,
            Special::MEMPROTECT => core.protected_pages,
            Special::MESHCONFIG => self.monitors[node].config,
            Special::MULTICAST => this.multicast,
            Special::RESETCORE => this.is_in_reset.into(),
            _ => return core.read_private(special),
        })
    }

    pub fn write_register(&mut self, node: usize, offset: u32, value: u32) {
        self.repeat.forget();
        if offset < GENERAL_END {
            return self.nodes[node].core.cpu.set((offset / 4 % 64) as u8, value);
        }
        let Some(special) = Special::from_offset(offset) else { return };
        if let Some((channel, register)) = dma_register(special) {
            // A word travels on both halves of the bus, and a slave port keeps both.
            let data = u64::from(value) << 32 | u64::from(value);
            return self.write_dma_register(node, channel, register, data);
        }
        match special {
            Special::CONFIG | Special::CTIMER0 | Special::CTIMER1 => {
                self.settle_timers(node);
                let this = &mut self.nodes[node];
                let was_paused = this.core.cpu.config & config::PAUSE_DMA != 0;
                match special {
                    Special::CTIMER0 => this.timers[0].load(value, self.now),
                    Special::CTIMER1 => this.timers[1].load(value, self.now),
                    _ => {
                        this.timers.iter_mut().for_each(|timer| timer.release(self.now));
                        this.core.write_special(special, value);
                    }
                }
                this.core.has_fresh_timer = special != Special::CONFIG;
                self.restart_timers(node);
                if was_paused {
                    self.wake(Part::Dma(node), self.now);
                }
            }
            Special::STATUS | Special::FSTATUS => {
                self.watch_wand(node, |chip| chip.nodes[node].core.write_special(special, value));
            }
            Special::DEBUGCMD => self.command(node, value & 1 != 0),
            Special::RESETCORE => self.hold_in_reset(node, value & 1 != 0),
            Special::MEMSTATUS => self.nodes[node].memory_status = value,
            Special::MESHCONFIG => {
                self.monitors[node].config = value;
                self.has_monitors = self.monitors.iter().any(Monitors::is_on);
            }
            Special::MULTICAST => self.nodes[node].multicast = value & 0xFFF,
            _ => self.nodes[node].core.write_special(special, value),
        }
    }

    /// Makes a change that may touch STATUS's WAND bit, and fires the barrier if it completes it.
    pub(super) fn watch_wand(&mut self, node: usize, change: impl FnOnce(&mut Self)) {
        let is_set = |chip: &Self| chip.nodes[node].core.cpu.status & status::WAND != 0;
        let was_set = is_set(self);
        change(self);
        self.wands = self.wands + usize::from(is_set(self)) - usize::from(was_set);
        if !was_set && self.wands == self.nodes.len() {
            self.signal(Event::Interrupt(interrupt::WAND));
        }
    }

    fn command(&mut self, node: usize, halt: bool) {
        let this = &mut self.nodes[node];
        let was_halted = std::mem::replace(&mut this.core.halted, halt);
        if was_halted && !halt {
            this.halt_is_unreported = false;
            if this.core.wait == Wait::Nothing {
                this.core.resume(this.resumable_at.max(self.now), Count::Halted);
            }
        }
    }

    fn hold_in_reset(&mut self, node: usize, hold: bool) {
        self.nodes[node].is_in_reset = hold;
        if hold {
            self.watch_wand(node, |chip| chip.nodes[node].core.reset());
            let this = &mut self.nodes[node];
            this.timers = Default::default();
            this.channels.iter_mut().for_each(|channel| channel.reset());
            this.memory_status = 0;
            this.halt_is_unreported = false;
            self.restart_timers(node);
        }
    }
}
