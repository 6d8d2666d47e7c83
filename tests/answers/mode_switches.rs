//! Every write to CONFIG has GCC's room around it, on every path through a whole program.

use std::collections::{BTreeMap, BTreeSet};

use eshmem_host::{Contents, Program};
use eshmem_isa::{Condition, Control, Disassembled, Instruction, IssueClass, Special, disassemble};

use crate::{
    levels::{QUICK, assert_prints, cc},
    support::{build, test_program},
};

const BEFORE: usize = 3;

struct Code<'a> {
    program: &'a Program,
    lines: BTreeMap<u32, Disassembled>,
}

impl Code<'_> {
    fn of(program: &Program) -> Code<'_> {
        let sections = program.sections().iter().filter(|it| it.contents == Contents::Code);
        let lines = sections.flat_map(|it| disassemble(program.bytes_of(it), it.address));
        Code { program, lines: lines.map(|line| (line.address, line)).collect() }
    }

    fn start_of_function(&self, pc: u32) -> u32 {
        pc - self.program.locate(pc).offset
    }

    /// The jumps by which a call of `target` may return. Any may, for a call through a pointer.
    fn returns(&self, target: Option<u32>) -> Vec<u32> {
        let mut functions = BTreeSet::from_iter(target);
        loop {
            let is_inside =
                |pc| target.is_none() || functions.contains(&self.start_of_function(pc));
            let inside = self.lines.values().filter(|line| is_inside(line.address));
            let (mut jumps, mut more) = (Vec::new(), functions.clone());
            for line in inside {
                match line.instruction {
                    Some(Instruction::Jump { .. }) => jumps.push(line.address),
                    Some(Instruction::Branch { .. }) => {
                        more.extend(line.target().map(|pc| self.start_of_function(pc)));
                    }
                    _ => {}
                }
            }
            if more == std::mem::replace(&mut functions, more.clone()) {
                return jumps;
            }
        }
    }

    /// The instructions that may run just before the one at `pc`.
    fn before(&self, pc: u32) -> Vec<u32> {
        let is_entry = self.start_of_function(pc) == pc;
        let leads_here = |line: &&Disassembled| match line.instruction {
            Some(Instruction::JumpAndLink { .. }) => is_entry,
            Some(Instruction::Jump { rn }) if rn != eshmem_isa::Register::LR => is_entry,
            _ => line.target() == Some(pc),
        };
        let mut found: Vec<_> =
            self.lines.values().filter(leads_here).map(|it| it.address).collect();
        let (_, above) = self.lines.range(..pc).next_back().unwrap();
        match above.instruction {
            Some(Instruction::Branch { condition: Condition::Always, .. })
            | Some(Instruction::Jump { .. } | Instruction::Control(Control::Rti)) => {}
            Some(Instruction::BranchAndLink { .. } | Instruction::JumpAndLink { .. }) => {
                found.extend(self.returns(above.target()));
            }
            _ => found.push(above.address),
        }
        found
    }

    fn uses_fpu(&self, pc: u32) -> bool {
        self.lines[&pc].instruction.is_some_and(|it| it.issue_class() == IssueClass::Fpu)
    }
}

/// Returns how many writes there are.
fn check(program: &Program, case: &str) -> usize {
    let code = Code::of(program);
    let mut writes = 0;
    for (&pc, line) in &code.lines {
        match line.instruction {
            Some(Instruction::MoveToSpecial { special: Special::CONFIG, .. }) => {
                let next = pc + line.encoded.width.bytes();
                assert!(!code.uses_fpu(next), "{case}: the FPU follows the switch at {pc:#x}");
                writes += 1;
            }
            // A handler may return to a switch.
            Some(Instruction::Control(Control::Rti)) => {}
            _ => continue,
        }
        let mut recent = BTreeSet::from([pc]);
        for _ in 0..BEFORE {
            recent = recent.iter().flat_map(|&pc| code.before(pc)).collect();
            let near = recent.iter().find(|&&pc| code.uses_fpu(pc));
            assert!(near.is_none(), "{case}: the FPU at {near:x?} is too near {pc:#x}");
        }
    }
    writes
}

#[test]
fn switches_have_room_across_blocks_calls_and_routines() {
    for flags in QUICK {
        let program = cc("mode_switches.c", flags);
        assert_prints(&program, "21605\n", flags);
        assert!(check(&program, flags) > 5);
    }
}

#[test]
fn switches_have_room_in_programs_with_timers_interrupts_and_the_c_library() {
    for program in [test_program("timers"), build("tests/c/clocks.c", &[])] {
        assert!(check(&program, program.name()) > 0);
    }
}
