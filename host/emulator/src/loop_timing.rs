//! Times a loop from its instructions alone, by the rules of the pipeline that runs them.

use eshmem_contract::memory::SRAM_SIZE;
use eshmem_isa::{IssueClass, Register};

use crate::counters::Count;
use crate::cpu::{Clock, Decoder};

/// One instruction on a way round a loop.
#[derive(Clone, Copy, Debug)]
pub struct LoopStep {
    /// Where it lies.
    pub address: u32,
    /// Its encoding.
    pub bits: u32,
    /// Whether it is a taken branch or jump. The end of a hardware loop is neither.
    pub jumps: bool,
}

/// The mean cycles of a pass along `steps`, once the pipeline has settled.
///
/// The FPU rounds to nearest, nothing comes over the mesh, and all data is in SRAM. If
/// `shares_bank`, all of it but the stack is in the bank of the code.
pub fn cycles_a_pass(steps: &[LoopStep], shares_bank: bool) -> f64 {
    let (mut decoder, mut clock) = (Decoder::new(), Clock::new());
    let mut earlier = Vec::new();
    loop {
        // The pipeline has few states, so one soon comes again.
        if let Some(pass) = earlier.iter().position(|&(state, _)| state == clock.pipeline) {
            return (clock.cycle - earlier[pass].1) as f64 / (earlier.len() - pass) as f64;
        }
        earlier.push((clock.pipeline, clock.cycle));
        for &LoopStep { address, bits, jumps } in steps {
            let decoded = decoder.decode(bits);
            let (op, demand, is_in_sram) = (&decoded.op, &decoded.demand, address < SRAM_SIZE);
            let lines = if is_in_sram { clock.lines_needed(address, op.bytes.into()) } else { 0 };
            let reaches_data = matches!(demand.class, IssueClass::Load | IssueClass::Store)
                && op.rn != Register::SP.number();
            clock.issue(
                demand,
                clock.plan(demand, lines),
                shares_bank && reaches_data && is_in_sram,
            );
            if jumps {
                clock.jump(Count::Branch);
            }
            clock.finish(demand);
        }
    }
}
