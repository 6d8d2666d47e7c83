//! Keeps the FPU's instructions away from each write to CONFIG.
//!
//! No source says how near they may come. GCC leaves three instructions before the write and one
//! after, and no code with less is known to have run on silicon. The scheduler fills that room with
//! work where it can, and this pass fills the rest with NOPs, on every path.

use eshmem_isa::{Control, Special};

use super::Context;
use crate::{
    flow,
    ir::{Body, Inst, Op},
};

/// How many other instructions must lie between one of the FPU's and a later write to CONFIG.
pub const BEFORE_SWITCH: u8 = 3;

/// What has run lately, on the worst path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Room {
    /// Instructions since the FPU's last, up to [`BEFORE_SWITCH`].
    since_fpu: u8,
    has_just_switched: bool,
}

impl Room {
    pub const AMPLE: Self = Self { since_fpu: BEFORE_SWITCH, has_just_switched: false };
    /// The call, or an interrupt's vector, may come straight after the FPU's work.
    const AT_ENTRY: Self = Self { since_fpu: 1, has_just_switched: false };

    pub fn nops_before(self, op: Op) -> u8 {
        match op {
            _ if is_switch(op) => BEFORE_SWITCH - self.since_fpu,
            _ => u8::from(self.has_just_switched && op.mode().is_some()),
        }
    }

    /// The room once `op` has run, with the NOPs that it needs.
    pub fn after(self, op: Op, context: &Context) -> Self {
        let since_fpu = match context.summary(op) {
            Some(callee) => callee.since_fpu,
            None if op.mode().is_some() => 0,
            None if is_switch(op) => BEFORE_SWITCH,
            None if is_always_emitted(op) => (self.since_fpu + 1).min(BEFORE_SWITCH),
            None => return self,
        };
        Self { since_fpu, has_just_switched: is_switch(op) }
    }

    fn or(self, other: Self) -> Self {
        let has_just_switched = self.has_just_switched || other.has_just_switched;
        Self { since_fpu: self.since_fpu.min(other.since_fpu), has_just_switched }
    }
}

fn is_switch(op: Op) -> bool {
    matches!(op, Op::SetMode(_) | Op::WriteSpecial(Special::CONFIG))
}

/// A jump is not, since its target may lie next.
fn is_always_emitted(op: Op) -> bool {
    use Op::*;
    matches!(op, Move | MoveIf(_) | Alu(_) | Load(..) | Store(..) | TestSet | Control(_))
        || matches!(op, ReadSpecial(_) | WriteSpecial(_) | Branch(_) | JumpTable | Return(_))
}

/// The room at the start of each block.
pub fn at_starts(body: &Body, context: &Context) -> Vec<Room> {
    let mut rooms = vec![Room::AMPLE; body.blocks.len()];
    rooms[0] = Room::AT_ENTRY;
    let (order, mut changed) = (flow::reverse_postorder(body), true);
    while std::mem::take(&mut changed) {
        for &id in &order {
            let block = &body.blocks[id];
            let end = block.insts.iter().fold(rooms[id], |room, inst| room.after(inst.op, context));
            for &next in &block.successors {
                let worst = rooms[next].or(end);
                changed |= worst != std::mem::replace(&mut rooms[next], worst);
            }
        }
    }
    rooms
}

/// Also notes in the summary how much room the function leaves its caller.
pub fn pad(body: &mut Body, context: &Context) {
    let (mut rooms, mut at_exit) = (at_starts(body, context), Room::AMPLE);
    body.rewrite(|builder, id, inst| {
        for _ in 0..rooms[id].nops_before(inst.op) {
            builder.emit(Op::Control(Control::Nop), &[], &[]);
        }
        rooms[id] = rooms[id].after(inst.op, context);
        if let Inst { op: Op::Return(_) | Op::TailCall(_), .. } = inst {
            at_exit = at_exit.or(rooms[id]);
        }
        builder.insts.push(inst);
    });
    body.summary.since_fpu = at_exit.since_fpu;
}
