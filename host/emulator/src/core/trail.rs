//! What a core keeps for those who watch it: its calls, its stack's bounds and its events.
//!
//! All of it goes back to the checkpoint when the core does.

use eshmem_contract::memory::SRAM_SIZE;
use eshmem_isa::Register;

use super::ledger::Ledger;
use crate::cpu::{Clock, Cpu, Kind, Op};
use crate::fault::Cause;
use crate::memory::Sram;
use crate::{Access, Detail, Event, StackBounds};

const SP: u8 = Register::SP.number();
/// More than a stack in SRAM can hold.
const MOST_CALLS: usize = 8192;

#[derive(Clone, Copy)]
struct Call {
    site: u32,
    returns_to: u32,
    stack: u32,
}

/// A shadow of the call stack. Code may keep a return address anywhere, or drop it.
#[derive(Clone, Default)]
pub(crate) struct Calls {
    open: Vec<Call>,
    /// How many of them have stayed open since the checkpoint.
    kept: usize,
    /// The checkpoint's others, innermost first.
    closed: Vec<Call>,
}

impl Calls {
    /// Follows a jump from the instruction at `pc`, and says if it was a call or a return.
    #[inline(always)]
    pub fn follow(&mut self, cpu: &Cpu, op: &Op, pc: u32, target: u32) -> Option<Event> {
        match op.kind {
            Kind::Branch => None,
            Kind::BranchAndLink | Kind::JumpAndLink => {
                self.enter(cpu, pc, pc.wrapping_add(op.bytes.into())).then_some(Event::Call { pc })
            }
            _ => {
                let call = self.open.pop_if(|call| call.returns_to == target)?;
                if self.open.len() < self.kept {
                    self.kept -= 1;
                    self.closed.push(call);
                }
                Some(Event::Return)
            }
        }
    }

    #[inline(always)]
    fn enter(&mut self, cpu: &Cpu, site: u32, returns_to: u32) -> bool {
        let has_room = self.open.len() < MOST_CALLS;
        if has_room {
            self.open.push(Call { site, returns_to, stack: cpu.get(SP) });
        }
        has_room
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Innermost first.
    pub fn sites(&self) -> impl Iterator<Item = u32> {
        self.frames().map(|(site, _)| site)
    }

    /// Each site with its stack pointer, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = (u32, u32)> {
        self.open.iter().rev().map(|call| (call.site, call.stack))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Trail {
    pub calls: Calls,
    pub detail: Detail,
    pub events: Vec<Event>,
    /// How many of the events came before the checkpoint.
    checkpoint_events: usize,
    bounds: StackBounds,
    ledger: Ledger,
    checkpoint_ledger: Ledger,
}

impl Trail {
    pub fn new(detail: Detail) -> Self {
        Self { detail, ..Self::default() }
    }

    #[inline(always)]
    pub fn checkpoint(&mut self) {
        self.calls.kept = self.calls.open.len();
        self.calls.closed.clear();
        self.checkpoint_events = self.events.len();
        if self.detail == Detail::Instructions {
            self.checkpoint_ledger = self.ledger;
        }
    }

    pub fn roll_back(&mut self) {
        self.calls.open.truncate(self.calls.kept);
        self.calls.open.extend(self.calls.closed.drain(..).rev());
        self.events.truncate(self.checkpoint_events);
        if self.detail == Detail::Instructions {
            self.ledger = self.checkpoint_ledger;
        }
    }

    /// Moves out the events that can no longer be undone.
    pub fn hand_over(&mut self, is_ahead: bool, journal: &mut Vec<Event>) {
        let count = if is_ahead { self.checkpoint_events } else { self.events.len() };
        journal.extend_from_slice(&self.events[..count]);
        self.events.drain(..count);
        self.checkpoint_events = 0;
    }

    #[inline(always)]
    fn note(&mut self, event: Event) {
        if self.detail != Detail::Nothing {
            self.events.push(event);
        }
    }

    #[inline(always)]
    pub fn note_issue(&mut self, pc: u32, clock: &Clock, lead: u8) {
        if self.detail == Detail::Instructions {
            self.ledger.note_issue(pc, clock, lead, &mut self.events);
        }
    }

    pub fn settle_counts(&mut self, clock: &Clock) {
        if self.detail == Detail::Instructions {
            self.ledger.settle(clock, &mut self.events);
        }
    }

    #[inline(always)]
    pub fn note_jump(&mut self, cpu: &Cpu, op: &Op, pc: u32, target: u32) {
        if let Some(event) = self.calls.follow(cpu, op, pc, target) {
            self.note(event);
        }
    }

    /// The start interrupt is left out, since its handler never returns to where it came from.
    pub fn note_interrupt(&mut self, cpu: &Cpu) {
        if cpu.pc != 0 && self.calls.enter(cpu, cpu.iret, cpu.iret) {
            self.note(Event::Interrupt { pc: cpu.iret, number: (cpu.pc / 4) as u8 });
        }
    }

    /// Notes a local load or store that is about to run.
    #[inline(always)]
    pub fn note_access(&mut self, cpu: &Cpu, op: &Op, pc: u32) {
        if self.detail != Detail::Nothing {
            self.events.push(access_event(cpu, op, pc));
        }
    }

    pub fn guard_stack(&mut self, cpu: &mut Cpu, bounds: StackBounds) {
        self.bounds = bounds;
        (cpu.lowest_stack, cpu.stack_mark) = (SRAM_SIZE as i32, SRAM_SIZE as i32);
    }

    /// Lets `op` take the stack pointer under the mark, unless that overflows the stack.
    #[cold]
    pub fn deepen_stack(&self, cpu: &mut Cpu, op: &Op, sram: &Sram) -> Result<(), Cause> {
        let StackBounds { reserve, neighbour_word, floor, floor_word } = self.bounds;
        let word = |address: Option<u32>| address.map_or(0, |at| sram.read(at & !3, 4) as u32);
        let limit = match word(neighbour_word) {
            0 => floor.saturating_add(word(floor_word)).min(reserve),
            _ => reserve,
        };
        let pointer = cpu.next_stack(op);
        if pointer < limit as i32 {
            return Err(Cause::StackOverflow { pointer: pointer as u32, limit });
        }
        cpu.lowest_stack = cpu.lowest_stack.min(pointer);
        // Under the reserve the limit can rise at any time, so every move there is checked.
        cpu.stack_mark = cpu.lowest_stack.max(reserve as i32);
        Ok(())
    }
}

#[inline(always)]
pub(crate) fn access(op: &Op, pc: u32, address: u32) -> Access {
    Access { pc, address, bytes: op.access_bytes, is_in_frame: op.rn == SP }
}

#[inline(always)]
pub(super) fn access_event(cpu: &Cpu, op: &Op, pc: u32) -> Event {
    let access = access(op, pc, cpu.address(op));
    match op.kind {
        Kind::Load1 | Kind::Load2 | Kind::Load4 | Kind::Load8 => Event::Load(access),
        _ => Event::Store(access, cpu.get(op.rd)),
    }
}

impl Op {
    /// Whether it can make room on the stack.
    #[inline(always)]
    pub fn moves_stack(&self) -> bool {
        use Kind::{Add, AddImmediate, And, Move, Sub, SubImmediate};
        self.rd == SP && matches!(self.kind, Add | Sub | AddImmediate | SubImmediate | And | Move)
            || self.post_modify && self.rn == SP
    }
}

impl Cpu {
    /// The stack pointer after an instruction that [moves](Op::moves_stack) it. It is signed, so
    /// that a frame bigger than SRAM counts as going down.
    #[inline(always)]
    fn next_stack(&self, op: &Op) -> i32 {
        let (n, m) = (self.get(op.rn), self.get(op.rm));
        (match op.kind {
            Kind::Add => n.wrapping_add(m),
            Kind::Sub => n.wrapping_sub(m),
            Kind::And => n & m,
            Kind::AddImmediate | Kind::Move => n.wrapping_add(op.immediate),
            Kind::SubImmediate => n.wrapping_sub(op.immediate),
            _ => self.offset_address(op),
        }) as i32
    }

    #[inline(always)]
    pub fn passes_stack_mark(&self, op: &Op) -> bool {
        self.next_stack(op) < self.stack_mark
    }
}
