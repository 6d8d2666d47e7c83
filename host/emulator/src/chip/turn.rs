//! A core's turn: the instructions due in this cycle, public ones included.

use eshmem_contract::memory::SRAM_SIZE;
use eshmem_isa::{Condition, Control, Instruction, Special};

use super::elink::DramStore;
use super::events::Event;
use super::journal::Reading;
use super::packet::{Kind, OFF_CHIP, Packet};
use super::router::{NODE, URGENT};
use super::{Chip, Part, registers, timers};
use crate::agenda::NEVER;
use crate::core::{Public, Step, Wait, access};
use crate::counters::Count;
use crate::cpu::{Decoded, Exception, Issue, config, interrupt, status};
use crate::fault::{Cause, Fault};
use crate::memory::is_local;
use crate::mesh::{OFFSET_MASK, Target};
use crate::timing::{HOST_SERVICE, READ_ENTRY, WRITE_ENTRY};

const MULTICAST_MODE: u32 = 0b0011;
const MESSAGE_MODE: u32 = 0b1100;
const EXCEPTION_VECTOR: u32 = 4;

impl Chip {
    pub(super) fn run_core(&mut self, node: usize) {
        let needs_turn = self.nodes[node].core.commit();
        self.collect_events(node);
        if !needs_turn {
            return;
        }
        let now = self.now;
        let next = loop {
            if !self.nodes[node].core.is_running() && !self.try_to_resume(node) {
                break NEVER;
            }
            let (keeps_step, core) = (self.keeps_step(node), &mut self.nodes[node].core);
            let counts_events = timers::counts_events(&core.cpu);
            let step = match keeps_step {
                true => core.step(&mut self.code.decoder, now + 1),
                false => core.take_turn(&mut self.code, now),
            };
            match step {
                Step::Done => {}
                Step::Later(cycle) => break cycle,
                Step::Public(cycle, _) if cycle > now => break cycle,
                Step::Public(_, public) => {
                    if let Err(cause) = self.perform(node, public) {
                        self.fault(node, cause);
                    }
                    if self.nodes[node].core.wait == Wait::Room {
                        break NEVER;
                    }
                }
            }
            if counts_events {
                self.run_timers(node);
            }
        };
        self.agenda.set(self.number(Part::Core(node)), next);
    }

    /// Lets a core that is in step with the chip go on, from a checkpoint if it can do without a turn.
    #[inline(always)]
    pub(super) fn set_off(&mut self, node: usize) {
        let (keeps_step, core) = (self.keeps_step(node), &mut self.nodes[node].core);
        let turn = match core.is_running() && !keeps_step && core.may_run_ahead(self.now) {
            true => core.run_ahead(&mut self.code, self.now),
            false => self.now,
        };
        self.agenda.set(self.number(Part::Core(node)), turn);
    }

    /// Whether a core must not run ahead of the chip.
    #[inline(always)]
    pub(super) fn keeps_step(&self, node: usize) -> bool {
        self.plain_stepper || timers::counts_events(&self.nodes[node].core.cpu)
    }

    /// Ends the core's wait, if what it waits for has come.
    fn try_to_resume(&mut self, node: usize) -> bool {
        let this = &mut self.nodes[node];
        let core = &mut this.core;
        let is_woken =
            core.cpu.takeable(core.cpu.ilat) != 0 || core.cpu.status & status::ACTIVE != 0;
        match core.wait {
            _ if core.halted || this.is_in_reset => return false,
            Wait::Start if is_woken => {
                core.clock.cycle = core.clock.cycle.max(self.now + self.chaos.start_delay());
                core.resume(core.clock.cycle + 1, Count::Idle);
            }
            Wait::Interrupt if is_woken => core.resume(self.now, Count::Idle),
            Wait::Room => core.resume(self.now, Count::RemoteStore),
            _ => return false,
        }
        true
    }

    pub(super) fn fault(&mut self, node: usize, cause: Cause) {
        self.fault_at(node, self.nodes[node].core.cpu.pc, cause);
    }

    pub(super) fn fault_at(&mut self, node: usize, pc: u32, cause: Cause) {
        self.nodes[node].core.halted = true;
        self.faults.push_back((node, Fault { pc, cause }));
    }

    /// Halts a core for the host to serve.
    pub(super) fn halt(&mut self, node: usize) {
        let this = &mut self.nodes[node];
        this.core.halted = true;
        this.halt_is_unreported = true;
        this.resumable_at = self.now + HOST_SERVICE;
        self.report_halt(node);
    }

    /// A board's host takes microseconds to notice a halt, by when the core's stores have landed.
    pub(super) fn report_halt(&mut self, node: usize) {
        let this = &mut self.nodes[node];
        if this.stores_in_flight == 0 && std::mem::take(&mut this.halt_is_unreported) {
            self.halted.push(node);
        }
    }

    fn perform(&mut self, node: usize, public: Public) -> Result<(), Cause> {
        match public {
            Public::Fault(cause) => Err(cause),
            Public::Fetch(address) => {
                let bad = Cause::BadFetch { address: self.nodes[node].core.cpu.pc };
                let target = self.mesh.target(address);
                let target =
                    target.filter(|target| !matches!(target, Target::Register(_))).ok_or(bad)?;
                let request = Packet::new(Kind::Read, node, address, target, 8);
                self.start_read(node, request, Wait::Fetch(address));
                Ok(())
            }
            Public::Instruction(bits, issue) => {
                let decoded = *self.code.decoder.decode(bits);
                if decoded.op.access_bytes != 0 {
                    self.access(node, &decoded, issue).inspect_err(|cause| {
                        if let Cause::Unmapped { .. } = cause {
                            let cpu = &self.nodes[node].core.cpu;
                            let tried = access(&decoded.op, cpu.pc, cpu.address(&decoded.op));
                            self.record(node, crate::Event::Unmapped(tried));
                        }
                    })
                } else {
                    self.control(node, &decoded, issue)
                }
            }
        }
    }

    fn control(&mut self, node: usize, decoded: &Decoded, issue: Issue) -> Result<(), Cause> {
        let undefined = Cause::UndefinedInstruction { bits: decoded.bits };
        let instruction = decoded.instruction.ok_or(undefined)?;
        if let Instruction::MoveToSpecial { special, .. }
        | Instruction::MoveFromSpecial { special, .. } = instruction
            && !registers::exists(special.offset())
        {
            return Err(Cause::ReservedRegister { offset: special.offset() });
        }
        if instruction == Instruction::Control(Control::Unimpl) {
            self.raise(node, Exception::Unimplemented, Cause::Unimplemented)?;
        }
        let core = &mut self.nodes[node].core;
        let pc = core.cpu.pc;
        let jump = match instruction {
            Instruction::MoveToSpecial { special: Special::PC, rn } => {
                Some(core.cpu.get(rn.number()))
            }
            _ => None,
        };
        core.retire(decoded, issue, jump);
        match instruction {
            Instruction::MoveFromSpecial { rd, special } => {
                let value = self.read_register(node, special.offset()).unwrap_or(0);
                self.nodes[node].core.cpu.set(rd.number(), value);
                if registers::dma_register(special).is_none() {
                    self.pause_dma(node);
                }
            }
            Instruction::MoveToSpecial { special, rn } => {
                let value = core.cpu.get(rn.number());
                self.write_register(node, special.offset(), value);
            }
            Instruction::Trap { .. } | Instruction::Control(Control::Bkpt) => self.halt(node),
            Instruction::Control(Control::Mbkpt) => {
                self.halt(node);
                self.signal(Event::Halt);
            }
            Instruction::Control(Control::Idle) => {
                core.cpu.status &= !status::ACTIVE;
                core.wait = Wait::Interrupt;
            }
            Instruction::Control(Control::Swi) => {
                core.cpu.raise(Exception::Software);
                self.nodes[node].exception = Some(Fault { pc, cause: Cause::SoftwareInterrupt });
            }
            Instruction::Control(Control::Sync) => self.signal(Event::Interrupt(interrupt::SYNC)),
            Instruction::Control(Control::Wand) => {
                self.watch_wand(node, |chip| chip.nodes[node].core.cpu.status |= status::WAND);
            }
            _ => {}
        }
        Ok(())
    }

    /// Raises the software exception. What the chip does when nothing handles it is not known, or
    /// is a silent hang, so that is a fault.
    fn raise(&mut self, node: usize, exception: Exception, cause: Cause) -> Result<(), Cause> {
        let this = &mut self.nodes[node];
        let vector = self.code.decoder.decode(this.core.sram.instruction(EXCEPTION_VECTOR));
        let has_handler = match vector.instruction {
            Some(Instruction::Branch { condition, offset }) => {
                condition == Condition::Always && offset != 0
            }
            Some(Instruction::Trap { .. } | Instruction::Control(Control::Rti)) => true,
            _ => false,
        };
        if !has_handler || this.core.cpu.takeable(interrupt::EXCEPTION) == 0 {
            return Err(cause);
        }
        this.exception = Some(Fault { pc: this.core.cpu.pc, cause });
        this.core.cpu.raise(exception);
        Ok(())
    }

    /// What an access to a global address reaches.
    pub(super) fn check_access(&self, address: u32, bytes: u32) -> Result<Target, Cause> {
        if address & (bytes - 1) != 0 {
            return Err(Cause::Misaligned { address, bytes });
        }
        let target = self.mesh.target(address).ok_or(Cause::Unmapped { address })?;
        if let Target::Register(_) = target {
            let offset = address & OFFSET_MASK;
            let slave_ports = [Special::DMA0AUTO0.offset(), Special::DMA1AUTO0.offset()];
            if !registers::exists(offset) {
                return Err(Cause::ReservedRegister { offset });
            } else if bytes != 4 && !slave_ports.contains(&offset) {
                return Err(Cause::RegisterWidth { address, bytes });
            }
        }
        Ok(target)
    }

    /// Refuses a write by `node` over guarded code.
    pub(super) fn check_write(
        &self,
        node: usize,
        target: Target,
        address: u32,
        (bytes, data): (u32, u64),
    ) -> Result<(), Cause> {
        let (owner, address) = match target {
            Target::Sram(owner) => (owner, address & OFFSET_MASK),
            Target::Dram => (node, address),
            Target::Register(_) => return Ok(()),
        };
        self.nodes[owner].core.sram.check_write(address, bytes, data)
    }

    /// A load, a store or a TESTSET that the core's SRAM cannot simply serve.
    fn access(&mut self, node: usize, decoded: &Decoded, issue: Issue) -> Result<(), Cause> {
        let core = &self.nodes[node].core;
        let (op, bytes) = (&decoded.op, u32::from(decoded.op.access_bytes));
        let local = core.cpu.address(op);
        let address = core.globalise(local);
        let is_test_set = matches!(decoded.instruction, Some(Instruction::TestSet { .. }));
        let data = core.cpu.get_data(op.rd, bytes);
        let access = access(op, core.cpu.pc, address);

        if address & (bytes - 1) != 0 {
            self.raise(node, Exception::Unaligned, Cause::Misaligned { address: local, bytes })?;
            self.nodes[node].core.retire(decoded, issue, None);
            return Ok(());
        }
        if decoded.is_store() && is_local(local, bytes) {
            self.violate_protection(node);
        } else if decoded.is_store() {
            if !self.store(node, local, bytes, data)? {
                let core = &mut self.nodes[node].core;
                core.clock.miss(issue, Count::RemoteStore);
                core.wait = Wait::Room;
                return Ok(());
            }
            self.record(node, crate::Event::Store(access, data as u32));
        } else {
            let target = self.check_local_access(node, local, bytes)?;
            if is_test_set && (local != address || !matches!(target, Target::Sram(_))) {
                return Err(Cause::BadTestSet { address: local });
            }
            let kind = if is_test_set { Kind::TestSet } else { Kind::Read };
            let request = Packet { data, ..Packet::new(kind, node, address, target, bytes) };
            self.nodes[node].reading = Some(Reading { access, packet: request });
            let core = &mut self.nodes[node].core;
            core.cpu.post_modify(op);
            core.retire(decoded, issue, None);
            self.start_read(node, request, Wait::Load(op.rd));
            return Ok(());
        }
        let core = &mut self.nodes[node].core;
        core.cpu.post_modify(op);
        core.retire(decoded, issue, None);
        if self.chaos.is_on() {
            core.clock.wait_until(self.now + self.chaos.store_pause(), Count::RemoteStore);
        }
        Ok(())
    }

    /// Like [`check_access`](Self::check_access), naming an unmapped address as the core gave it.
    #[inline(always)]
    fn check_local_access(&self, node: usize, local: u32, bytes: u32) -> Result<Target, Cause> {
        match self.check_access(self.nodes[node].core.globalise(local), bytes) {
            Err(Cause::Unmapped { .. }) => Err(Cause::Unmapped { address: local }),
            other => other,
        }
    }

    /// Posts a store, if there is room.
    fn store(&mut self, node: usize, local: u32, bytes: u32, data: u64) -> Result<bool, Cause> {
        let core = &self.nodes[node].core;
        let address = core.globalise(local);
        let mode = core.cpu.config >> config::CONTROL_MODE_SHIFT & 0xF;
        let (kind, target) = match mode {
            0 | MESSAGE_MODE => (Kind::Write, self.check_local_access(node, local, bytes)?),
            MULTICAST_MODE => {
                let (row, column) = self.mesh.position(node);
                if row != 0 && column != 0 {
                    return Err(Cause::Multicast);
                } else if address & OFFSET_MASK >= SRAM_SIZE {
                    self.check_local_access(node, address & OFFSET_MASK, bytes)?;
                }
                (Kind::Multicast, Target::Sram(node))
            }
            _ => return Err(Cause::ControlMode { mode }),
        };
        self.check_write(node, target, address, (bytes, data))?;
        let packet = Packet {
            data,
            ready: 2 * (self.now + WRITE_ENTRY),
            is_message: mode == MESSAGE_MODE,
            ..Packet::new(kind, node, address, target, bytes)
        };
        if !self.send(node, NODE, packet) {
            return Ok(false);
        }
        self.nodes[node].stores_in_flight += 1;
        if target == Target::Dram {
            let this = &mut self.nodes[node];
            this.dram_stores.push_back(DramStore { line: address / 8, pc: this.core.cpu.pc });
        }
        Ok(true)
    }

    fn start_read(&mut self, node: usize, mut request: Packet, wait: Wait) {
        request.ready = 2 * (self.now + READ_ENTRY);
        if self.chaos.is_on() {
            let (address, repeats) = &mut self.nodes[node].polled;
            let is_repeat = std::mem::replace(address, request.address) == request.address;
            *repeats = if is_repeat { repeats.saturating_add(1) } else { 0 };
            request.ready += 2 * self.chaos.read_delay(*repeats);
        }
        if self.ticking != 0 {
            self.repeat.note_read(node, self.nodes.len());
        }
        self.nodes[node].core.wait = wait;
        if request.destination != OFF_CHIP || !self.read_quiet_dram(&request) {
            // A core has one read at a time, so only resets in mid-read could fill this queue. The
            // core then waits for ever.
            self.send(node, URGENT, request);
        }
    }
}
