//! Threaded code: each instruction's handler ends by calling the next one's.
//!
//! A handler is [`Cpu::execute`] with some of the instruction's fields constant, which lets the
//! compiler drop the rest. The calls become jumps, and a block's length bounds them if they do not.

use eshmem_isa::Condition;

use crate::cpu::{Accesses, Cpu, Flow, Kind, Op};
use crate::memory::Sram;

/// What a run of a block has done.
pub(super) struct Run {
    pub start: u32,
    pub accesses: Accesses,
    pub jump: Option<u32>,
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
