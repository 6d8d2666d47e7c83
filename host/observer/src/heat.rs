//! Counts how often each instruction runs, for a later build to keep the hottest in SRAM.

use std::collections::HashMap;

use eshmem_emulator::Event;
use eshmem_host::Program;
use eshmem_source_map::heat::Record;

/// For each PE, the runs of the instruction at each address.
pub struct Heat(Vec<HashMap<u32, u64>>);

impl Heat {
    pub fn new(pes: usize) -> Self {
        Self(vec![HashMap::new(); pes])
    }

    pub fn follow(&mut self, pe: usize, events: &[Event]) {
        for event in events {
            if let &Event::Issue { pc, .. } = event {
                *self.0[pe].entry(pc).or_default() += 1;
            }
        }
    }

    /// `programs` are each PE's. What never ran is recorded too, so that it is known to be cold.
    pub fn record(&self, programs: &[Program]) -> Record {
        let mut record = Record::default();
        for (first, program) in programs.iter().enumerate() {
            let is_new = !programs[..first].iter().any(|earlier| earlier.is(program));
            let Some(map) = program.source_map().filter(|_| is_new) else { continue };
            let mut most = HashMap::<u32, u64>::new();
            for (_, counts) in programs.iter().zip(&self.0).filter(|(it, _)| it.is(program)) {
                for (&pc, &runs) in counts {
                    most.insert(pc, most.get(&pc).map_or(runs, |&other| other.max(runs)));
                }
            }
            for function in &map.functions {
                let code = program.placed_instructions(function.address).map(|(pc, _)| pc);
                for pc in code.take_while(|pc| pc - function.address < function.size) {
                    record.add(map.locations(pc), most.get(&pc).copied().unwrap_or(0));
                }
            }
        }
        record
    }
}
