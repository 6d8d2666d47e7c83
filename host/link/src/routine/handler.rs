//! The entry of an interrupt handler that was compiled as a plain function.
//!
//! It saves the flags, IRET and whichever registers the function changes, calls it, and ends in
//! RTI. As under GCC, interrupts of a higher priority are let in meanwhile, unless the handler is
//! exclusive.

use super::Routine;
use crate::{
    ir::{Base, FunctionId, ModeEffect, Operand, Reg, Summary},
    machine::modes::MODE_BITS,
    registers::members,
};

/// The words for the stack pointer, STATUS, IRET and CONFIG.
const STATE_BYTES: u32 = 16;
/// What aligning the stack may add, with the 8 bytes for r0 and r1. Assembly keeps only 8.
const SLACK_BYTES: u32 = 16;

#[derive(Clone, Copy)]
pub struct Handler {
    pub body: FunctionId,
    /// The RV32 address by which the entry names the body, whose own now leads to the entry.
    pub alias: u32,
    pub is_exclusive: bool,
}

impl Handler {
    /// The entry, for a body that does what `summary` says.
    pub fn entry(self, summary: Summary) -> Routine {
        let changed = summary.clobbers | Reg::SCRATCH.bit() | Reg::LR.bit();
        // The pair of r12 has the stack pointer, which comes back as it was stored.
        let pairs: Vec<u32> = members((changed | changed >> 1) & 0x5555_5555_5555_5554).collect();
        let frame = (STATE_BYTES + 8 * pairs.len() as u32).next_multiple_of(16);
        let each_pair = |access: &str| -> String {
            let slots = pairs.iter().zip(STATE_BYTES / 8..);
            slots.map(|(low, slot)| format!("{access} r{low}, [sp, #{slot}]\n")).collect()
        };
        // The function may have started a timer, so only the FPU's mode goes back to what it was.
        let (keep_mode, restore_mode) = match summary.mode {
            ModeEffect::Keeps => Default::default(),
            _ => (
                "movfs r0, config\n str r0, [sp, #3]",
                format!(
                    "movfs r0, config\n ldr r1, [sp, #3]\n eor r1, r1, r0
                     mov r12, %low({MODE_BITS})\n movt r12, %high({MODE_BITS})
                     and r1, r1, r12\n eor r0, r0, r1\n movts config, r0"
                ),
            ),
        };
        let text = format!(
            "strd r0, [sp, #-1]
             movfs r0, status
             sub r1, sp, #{below}
             lsr r1, r1, #4
             lsl r1, r1, #4
             str sp, [r1]
             mov sp, r1
             str r0, [sp, #1]
             movfs r0, iret
             str r0, [sp, #2]
             {keep_mode}
             {save}
             {let_others_in}
             bl symbol0
             gid
             {restore_mode}
             {restore}
             ldr r0, [sp, #2]
             movts iret, r0
             ldr r0, [sp, #1]
             ldr r1, [sp]
             movts status, r0
             mov sp, r1
             ldrd r0, [sp, #-1]
             rti",
            below = frame + 8,
            save = each_pair("strd"),
            let_others_in = if self.is_exclusive { "" } else { "gie" },
            restore = each_pair("ldrd"),
        );
        let body = Operand::Address(Base::Code(self.alias), 0);
        let routine = Routine::new(&text, vec![body], None).expect("the text is well formed");
        Routine { handler: Some(self), inputs: 0, stack: frame + SLACK_BYTES, ..routine }
    }
}
