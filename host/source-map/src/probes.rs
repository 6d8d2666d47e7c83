//! What the checker is told of library calls: their probes, and the arrays on the stack that they
//! may be given. See [`eshmem_contract::probe`].

use serde::{Deserialize, Serialize};

use crate::SourceMap;

/// A probe takes up no code, so its source lines are recorded at an address from here on.
const FIRST_PROBE_ADDRESS: u32 = 0xF000_0000;

/// A point in the code at which the runtime tells the host of a call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    /// The instruction that it stands before.
    pub pc: u32,
    /// The branches that lead to that instruction without passing the probe.
    pub bypasses: Vec<u32>,
    /// The call's number.
    pub call: u8,
    /// Each value is a number, plus what a register holds.
    pub values: Vec<(Option<u8>, u32)>,
}

impl Probe {
    /// The address under which the map has the source lines of its probe number `index`.
    pub fn address(index: usize) -> u32 {
        FIRST_PROBE_ADDRESS + index as u32
    }
}

/// A variable in a function's frame.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Local {
    /// Its name.
    pub name: String,
    /// Where it starts, from the stack pointer.
    pub offset: u32,
    /// Its length in bytes.
    pub size: u32,
    /// The calls and [probes](Probe::address) at which it is in scope.
    pub sites: Vec<u32>,
}

/// All of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probes {
    /// By rising address, and in the order in which they are passed.
    pub probes: Vec<Probe>,
    /// The variables of C functions.
    pub locals: Vec<Local>,
}

impl SourceMap {
    /// The instruction that a probe's address stands for. Any other address stands for itself.
    pub fn instruction_of(&self, address: u32) -> u32 {
        let index = address.checked_sub(FIRST_PROBE_ADDRESS);
        index.and_then(|index| self.told.probes.get(index as usize)).map_or(address, |it| it.pc)
    }
}
