//! Threaded code: each instruction's handler ends by calling the next one's.
//!
//! A handler is [`Cpu::execute`] with some of the instruction's fields constant, which lets the
//! compiler drop the rest. The calls become jumps, and a block's length bounds them if they do not.

use eshmem_isa::Condition;

use super::trail::{Trail, access_event};
use crate::cpu::{Accesses, Cpu, Flow, Kind, Op};
use crate::memory::Sram;

/// What a run of a block has done.
pub(super) struct Run<'a> {
    pub start: u32,
    pub accesses: Accesses,
    pub jump: Option<u32>,
    pub trail: &'a mut Trail,
}

/// Runs all of the instructions that it can, and gives how many are left.
type Handler = fn(&mut Cpu, &mut Sram, &mut Run, &Threaded, &[Threaded]) -> usize;

pub(super) struct Threaded {
    handler: Handler,
    pub op: Op,
}

/// Runs `ops` up to one that is refused, and gives how many are left. Only the last may jump.
#[inline(always)]
pub(super) fn run(cpu: &mut Cpu, sram: &mut Sram, run: &mut Run, ops: &[Threaded]) -> usize {
    match ops.split_first() {
        Some((first, rest)) => (first.handler)(cpu, sram, run, first, rest),
        None => 0,
    }
}

macro_rules! handler {
    ($($field:ident: $value:expr),*) => {
        |cpu, sram, state, this, rest| {
            let op = Op { $($field: $value,)* ..this.op };
            match cpu.execute(&op, state.start, sram, &mut state.accesses) {
                Flow::Next => run(cpu, sram, state, rest),
                Flow::Jump(target) => {
                    state.trail.note_jump(cpu, &op, state.start + u32::from(op.place), target);
                    state.jump = Some(target);
                    0
                }
                Flow::Refused => rest.len() + 1,
            }
        }
    };
}

macro_rules! choose_handler {
    ($op:ident; plain: $($plain:ident)*; memory: $($memory:ident)*; branch: $($condition:ident)*) => {
        match ($op.kind, $op.condition) {
            $((Kind::$plain, _) => handler!(kind: Kind::$plain),)*
            $((Kind::$memory, _) => match ($op.post_modify, $op.index_sign) {
                (false, 0) => handler!(kind: Kind::$memory, post_modify: false, index_sign: 0),
                (true, 0) => handler!(kind: Kind::$memory, post_modify: true, index_sign: 0),
                _ => handler!(kind: Kind::$memory),
            },)*
            $((Kind::Branch, Condition::$condition) => {
                handler!(kind: Kind::Branch, condition: Condition::$condition)
            })*
        }
    };
}

/// A handler that first checks the stack, or notes a load or a store.
macro_rules! watchful_handler {
    ($checks_stack:literal, $is_observed:literal $(, $field:ident: $value:expr)*) => {
        |cpu, sram, state, this, rest| {
            let op = Op { $($field: $value,)* ..this.op };
            if $checks_stack && cpu.passes_stack_mark(&op) {
                return rest.len() + 1;
            }
            let event = access_event(cpu, &op, state.start + u32::from(op.place));
            if cpu.execute(&op, state.start, sram, &mut state.accesses) == Flow::Refused {
                return rest.len() + 1;
            }
            if $is_observed {
                state.trail.events.push(event);
            }
            run(cpu, sram, state, rest)
        }
    };
}

impl Threaded {
    pub fn new(op: Op, is_observed: bool) -> Self {
        let handler: Handler =
            match (op.moves_stack(), is_observed && op.access_bytes != 0, op.kind) {
                (false, false, _) => return op.into(),
                (true, false, Kind::AddImmediate) => {
                    watchful_handler!(true, false, kind: Kind::AddImmediate)
                }
                (true, false, _) => watchful_handler!(true, false),
                (true, true, _) => watchful_handler!(true, true),
                (false, true, Kind::Load4) => watchful_handler!(false, true, kind: Kind::Load4),
                (false, true, Kind::Store4) => watchful_handler!(false, true, kind: Kind::Store4),
                (false, true, _) => watchful_handler!(false, true),
            };
        Self { handler, op }
    }
}

impl From<Op> for Threaded {
    fn from(op: Op) -> Self {
        let handler: Handler = choose_handler!(op;
            plain: Add Sub And Orr Eor Lsl Lsr Asr AddImmediate SubImmediate LslImmediate
                LsrImmediate AsrImmediate BitReverse MoveImmediate MoveTop Move MoveIf FpuAdd FpuSub
                FpuMul FpuMulAdd FpuMulSub Float Fix Abs Nop BranchAndLink Jump JumpAndLink Other;
            memory: Load1 Load2 Load4 Load8 Store1 Store2 Store4 Store8;
            branch: Eq Ne Gtu Gteu Lteu Ltu Gt Gte Lt Lte FloatEq FloatNe FloatLt FloatLte Always
        );
        Self { handler, op }
    }
}
