//! Where the runtime's tables lie, which grow with the count of PEs.

use eshmem_contract::launch::{BARRIER_PLAN_SYMBOL, BarrierPlan, BarrierRound};
use eshmem_contract::memory::SRAM_SIZE;

use super::{Program, Runtime};

const ROUND_BYTES: u32 = size_of::<BarrierRound>() as u32;
/// The words of a [`BarrierPlan`] that follow its rounds.
const TURNS_BYTES: u32 =
    (size_of::<BarrierPlan>() - std::mem::offset_of!(BarrierPlan, all_signals)) as u32;

pub(crate) struct Tables {
    /// Each round of the barrier of all PEs, if the program has a plan for that.
    pub rounds: Vec<u32>,
    /// The words of that plan that follow its rounds.
    pub turns: Option<u32>,
    /// A multiple of 8.
    pub end: u32,
}

impl Tables {
    pub fn of(program: &Program, runtime: &Runtime, pes: usize) -> Self {
        let state = runtime.bytes_per_pe.saturating_mul(pes as u32).min(SRAM_SIZE);
        let end = (runtime.pe_table + state).next_multiple_of(8);
        let Some(plan) = program.symbol_named(BARRIER_PLAN_SYMBOL) else {
            return Self { rounds: Vec::new(), turns: None, end };
        };
        // Each round reaches four times as many PEs as the one before.
        let needed = pes.next_power_of_two().ilog2().div_ceil(2).max(1);
        let in_plan = plan.size.min(SRAM_SIZE).saturating_sub(TURNS_BYTES) / ROUND_BYTES;
        let address = |round: u32| match round.checked_sub(in_plan) {
            Some(later) => end + later * ROUND_BYTES,
            None => plan.address + round * ROUND_BYTES,
        };
        Self {
            rounds: (0..needed).map(address).collect(),
            turns: Some(plan.address + in_plan * ROUND_BYTES),
            end: address(needed.max(in_plan)),
        }
    }
}
