//! Finds the running sums that may be split into several, so that their additions overlap.

use eshmem_isa::FpuOp;

use super::{counted::Counted, linear::Linear};
use crate::{
    ir::{Mode, Op, Operand, Operand::Int, Reg},
    machine::Context,
};

pub struct Sum {
    pub register: Reg,
    /// The FPU's mode for its additions.
    pub mode: Mode,
    /// The other registers that hold it at an iteration's end.
    pub copies: Vec<Reg>,
}

impl Sum {
    /// What adds nothing, not even to the sign of a zero.
    pub fn nothing(&self) -> Operand {
        Int(if self.mode == Mode::Integer { 0 } else { i32::MIN })
    }

    pub fn addition(&self) -> Op {
        if self.mode == Mode::Integer { Op::ADD } else { Op::Fpu(FpuOp::Add, Mode::Float) }
    }

    /// `register` as a sum, if the loop only adds to it, in an order that may change. `is_needed`
    /// says which registers are read after an iteration, and `is_carried` which by the next.
    pub fn find(
        register: Reg,
        counted: &Counted,
        context: &Context,
        is_needed: impl Fn(Reg) -> bool,
        is_carried: impl Fn(Reg) -> bool,
    ) -> Option<Self> {
        let (mut stages, mut modes) = (vec![Linear::from(register)], Vec::new());
        let mentions = |value: &Linear, stages: &[Linear]| {
            stages.iter().flat_map(|stage| stage.terms.keys()).any(|t| value.terms.contains_key(t))
        };
        for (index, inst) in counted.insts.iter().enumerate().filter(|(_, i)| i.op != Op::Move) {
            let args = &counted.args[index];
            let readers: Vec<_> =
                (0..args.len()).filter(|&at| mentions(&args[at], &stages)).collect();
            let mode = match (inst.op, &readers[..]) {
                (_, []) => continue,
                (Op::Fpu(FpuOp::Add, mode), [_]) => mode,
                (Op::Fpu(FpuOp::Sub | FpuOp::MulAdd | FpuOp::MulSub, mode), [0]) => mode,
                _ => return None,
            };
            let may_reorder = mode == Mode::Integer || context.source.loose.contains(&inst.origin);
            if !may_reorder || Some(&args[readers[0]]) != stages.last() {
                return None;
            }
            stages.push(counted.results[index].clone()?);
            modes.push(mode);
        }

        let holders = counted.at_end.0.iter().filter(|(_, value)| mentions(value, &stages));
        let copies: Vec<Reg> =
            holders.map(|(&holder, _)| holder).filter(|&r| r != register && is_needed(r)).collect();
        let is_total = |&holder: &Reg| counted.at_end.0.get(&holder) == stages.last();
        let mode = *modes.first()?;
        (is_total(&register)
            && copies.iter().all(|copy| is_total(copy) && !is_carried(*copy))
            && modes.iter().all(|&other| other == mode))
        .then_some(Self { register, mode, copies })
    }
}
