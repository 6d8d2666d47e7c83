//! Propagates copies and constants, and merges RV32 idioms into what the Epiphany does at once:
//! conditional moves, comparisons, multiply-adds and indexed accesses.

use eshmem_isa::{AluOp, Condition, Condition::*, FpuOp, Size};

use super::{facts::Facts, negations};
use crate::{
    builtins::Builtin,
    flow,
    ir::{Body, Builder, Inst, Mode, Op, Operand, Operand::Int, Reg, inverse, mirrored},
};

pub fn simplify(body: &mut Body) {
    let (order, predecessors) = (flow::reverse_postorder(body), flow::predecessors(body));
    let facts = Facts::new(body);
    let mut simplifier = Simplifier { builder: Builder::new(&mut body.register_count), facts };
    let mut previous = 0;
    for id in order {
        if predecessors[id] != [std::mem::replace(&mut previous, id)] {
            simplifier.facts.join();
        }
        let block = &mut body.blocks[id];
        for mut inst in std::mem::take(&mut block.insts) {
            simplifier.builder.origin = inst.origin;
            simplifier.substitute(&mut inst.args);
            if let Op::Branch(condition) = inst.op {
                match simplifier.test(condition, inst.args[0], inst.args[1]) {
                    Test::Open(condition, a, b) => {
                        (inst.op, inst.args) = (Op::Branch(condition), vec![a, b])
                    }
                    Test::Decided(is_taken) => {
                        (inst.op, inst.args) = (Op::Jump, Vec::new());
                        block.successors.remove(is_taken.into());
                    }
                }
            }
            simplifier.push(inst);
        }
        block.insts = std::mem::take(&mut simplifier.builder.insts);
    }
    flow::remove_unreachable(body);
}

enum Test {
    Decided(bool),
    Open(Condition, Operand, Operand),
}

/// An operation and its arguments, to stand for another.
type Better = Option<(Op, Vec<Operand>)>;

fn copy_of(operand: Operand) -> Better {
    Some((Op::Move, vec![operand]))
}

struct Simplifier<'a> {
    builder: Builder<'a>,
    facts: Facts,
}

impl Simplifier<'_> {
    fn substitute(&mut self, args: &mut [Operand]) {
        for argument in args {
            *argument = self.facts.constant(*argument).unwrap_or(*argument);
            // A copy into a register that is set elsewhere too will stay, so it may as well be used.
            if let (Some(register), Some((Op::Move, [source, ..]))) =
                (argument.reg(), self.facts.of(*argument))
                && (source.is_constant() || self.facts.is_constant_register(register))
            {
                self.facts.transfer_uses(register, source);
                *argument = source;
            }
        }
    }

    fn push(&mut self, mut inst: Inst) {
        while let Some((op, args)) = self.improve(inst.op, &inst.args) {
            (inst.op, inst.args) = (op, args);
            self.substitute(&mut inst.args);
        }
        self.facts.record(&inst);
        self.builder.insts.push(inst);
    }

    fn value(&mut self, op: Op, args: &[Operand]) -> Operand {
        let register = self.builder.temporary();
        self.push(Inst::new(op, &[register], args, self.builder.origin));
        let mut result = [register.into()];
        self.substitute(&mut result);
        result[0]
    }

    fn improve(&mut self, op: Op, args: &[Operand]) -> Better {
        match (op, args) {
            (Op::Alu(alu), &[a, b]) => {
                let better = self.arithmetic(alu, a, b).or_else(|| self.through_select(alu, a, b));
                better.or_else(|| negations::absorb(&self.facts, op, args))
            }
            (Op::MUL, &[Int(a), Int(b)]) => copy_of(Int(a.wrapping_mul(b))),
            (Op::MUL, &[Int(0), _] | &[_, Int(0)]) => copy_of(Int(0)),
            (Op::Fpu(_, Mode::Float), _) => negations::absorb(&self.facts, op, args),
            (Op::SignExtend(bits), &[Int(a)]) => copy_of(Int(a << (32 - bits) >> (32 - bits))),
            (Op::Select(condition), &[a, b, yes, no]) => match self.test(condition, a, b) {
                Test::Decided(holds) => copy_of(if holds { yes } else { no }),
                Test::Open(..) if yes == no => copy_of(yes),
                Test::Open(better, x, y) if (better, x, y) != (condition, a, b) => {
                    Some((Op::Select(better), vec![x, y, yes, no]))
                }
                Test::Open(..) => self.choice_of_tests(condition, [a, b, yes, no]),
            },
            (Op::Store(size @ (Size::Byte | Size::Half), _), &[base, offset, Int(value)])
                if value >> (8 * size.bytes()) != 0 =>
            {
                Some((op, vec![base, offset, Int(value & ((1 << (8 * size.bytes())) - 1))]))
            }
            (Op::Probe(_), _) => {
                let pairs = args.as_chunks().0.iter();
                let better: Vec<_> = pairs.flat_map(|&pair| self.probed_value(pair)).collect();
                (better != args).then_some((op, better))
            }
            (Op::Builtin(builtin), &[a, b]) => self.float_test(builtin, a, b),
            (Op::Load(size, _) | Op::Store(size, _), &[base, Int(offset), ..]) => {
                let place = self.place(size, base, offset)?;
                Some((op, [&place, &args[2..]].concat()))
            }
            _ => None,
        }
    }

    fn arithmetic(&mut self, alu: AluOp, a: Operand, b: Operand) -> Better {
        use AluOp::*;
        let commutes = matches!(alu, Add | And | Orr | Eor);
        match (alu, a, b) {
            (_, Int(a), Int(b)) => return copy_of(Int(evaluate(alu, a, b))),
            (Add, Operand::Address(..), Int(b)) => return copy_of(a.plus(b)?),
            (Sub, Operand::Address(base, a), Operand::Address(same, b)) if base == same => {
                return copy_of(Int(a.wrapping_sub(b)));
            }
            (_, Int(_), _) | (_, Operand::Address(..), Operand::Reg(_)) if commutes => {
                return Some((Op::Alu(alu), vec![b, a]));
            }
            (Sub, _, Int(b)) => return Some((Op::ADD, vec![a, Int(b.wrapping_neg())])),
            (And, _, Int(0)) | (Lsl | Lsr | Asr, Int(0), _) => return copy_of(Int(0)),
            (And, _, Int(-1)) | (_, _, Int(0)) => return copy_of(a),
            _ => {}
        }
        if let (Add, Some((Op::ADD, [x, Int(first), ..])), Int(second)) = (alu, self.facts.of(a), b)
            && (x == Reg::SP.into() || self.facts.only(a).is_some())
        {
            return Some((Op::ADD, vec![x, Int(first.wrapping_add(second))]));
        }
        match (alu, self.facts.only(a), b) {
            (Lsr, Some((Op::LSL, [x, Int(left @ 1..32), ..])), Int(right)) if left == right => {
                return Some((Op::AND, vec![x, Int((u32::MAX >> left) as i32)]));
            }
            (Lsr, Some((Op::LSR, [x, Int(first @ 1..32), ..])), Int(second @ 1..32))
                if first + second < 32 =>
            {
                return Some((Op::LSR, vec![x, Int(first + second)]));
            }
            // A field that is scaled need not go all the way down first.
            (Lsl, Some((Op::AND, [field, Int(mask @ 1..=0xff), ..])), Int(left @ 1..=8))
                if let Some((Op::LSR, [x, Int(right @ ..32), ..])) = self.facts.only(field)
                    && right >= left =>
            {
                let lowered = self.value(Op::LSR, &[x, Int(right - left)]);
                return Some((Op::AND, vec![lowered, Int(mask << left)]));
            }
            (Eor | And | Orr, Some((op, [x, Int(first), ..])), Int(second))
                if op == Op::Alu(alu) =>
            {
                return Some((op, vec![x, Int(evaluate(alu, first, second))]));
            }
            (Add, Some((Op::ADD, [x, address @ Operand::Address(..), ..])), Int(more)) => {
                return Some((Op::ADD, vec![x, address.plus(more)?]));
            }
            _ => {}
        }
        for (addend, product) in [(a, b), (b, a)].into_iter().take(if commutes { 2 } else { 1 }) {
            if let (Add | Sub, Some((Op::MUL, [x, y, ..]))) = (alu, self.facts.only(product))
                && self.facts.is_used_once(addend)
                    | addend.reg().is_some_and(|r| !self.facts.is_constant_register(r))
            {
                let op = if alu == Add { FpuOp::MulAdd } else { FpuOp::MulSub };
                return Some((Op::Fpu(op, Mode::Integer), vec![addend, x, y]));
            }
        }
        None
    }

    /// Moves an operation into the arms of the selection that feeds it.
    fn through_select(&mut self, alu: AluOp, a: Operand, b: Operand) -> Better {
        use AluOp::*;
        let select = |operand| match self.facts.of(operand) {
            Some((Op::Select(condition), [x, y, yes, no])) => Some(((condition, x, y), yes, no)),
            _ => None,
        };
        let build = |(condition, x, y), yes, no| Some((Op::Select(condition), vec![x, y, yes, no]));
        if let (Orr | Add | Eor, Some((first, yes, Int(0))), Some((second, no, Int(0)))) =
            (alu, select(a), select(b))
            && second == (inverse(first.0), first.1, first.2)
        {
            return build(first, yes, no);
        }
        let (left, right) = (select(a), select(b));
        let (left, right) = (
            left.filter(|_| self.facts.only(a).is_some()),
            right.filter(|_| self.facts.only(b).is_some()),
        );
        match (left, right, a, b) {
            (Some((test, Int(yes), Int(no))), _, _, Int(b)) => {
                return build(test, Int(evaluate(alu, yes, b)), Int(evaluate(alu, no, b)));
            }
            (_, Some((test, Int(yes), Int(no))), Int(a), _) => {
                return build(test, Int(evaluate(alu, a, yes)), Int(evaluate(alu, a, no)));
            }
            _ => {}
        }
        let commutes = matches!(alu, Add | And | Orr | Eor);
        for (other, select) in [(a, right), (b, left.filter(|_| commutes))] {
            match (alu, select) {
                (And, Some((test, Int(-1), Int(0)))) => return build(test, other, Int(0)),
                (And, Some((test, Int(0), Int(-1)))) => return build(test, Int(0), other),
                (And, _) | (_, None) => {}
                (_, Some((test, yes, Int(0)))) => {
                    return build(test, self.value(Op::Alu(alu), &[other, yes]), other);
                }
                (_, Some((test, Int(0), no))) => {
                    return build(test, other, self.value(Op::Alu(alu), &[other, no]));
                }
                _ => {}
            }
        }
        None
    }

    /// Comparing two doublewords chooses between tests of their words. Choosing the words and
    /// then testing once is shorter.
    fn choice_of_tests(&mut self, condition: Condition, [a, b, yes, no]: [Operand; 4]) -> Better {
        let (op @ Op::Select(_), first) = self.facts.only(yes)? else { return None };
        let (other, second) = self.facts.only(no)?;
        if op != other || first[2..] != second[2..] {
            return None;
        }
        let [x, y] =
            [0, 1].map(|i| self.value(Op::Select(condition), &[a, b, first[i], second[i]]));
        Some((op, vec![x, y, first[2], first[3]]))
    }

    /// The plainest form of a comparison.
    fn test(&mut self, condition: Condition, a: Operand, b: Operand) -> Test {
        let (condition, a, b) = match (condition, a, b) {
            (_, Int(a), Int(b)) => return Test::Decided(holds(condition, a, b)),
            _ if a == b => return Test::Decided(holds(condition, 0, 0)),
            (_, Int(_), _) | (_, Operand::Address(..), Operand::Reg(_)) => {
                (mirrored(condition), b, a)
            }
            (Ltu, _, Int(1)) | (Lteu, _, Int(0)) => (Eq, a, Int(0)),
            (Gteu, _, Int(1)) | (Gtu, _, Int(0)) => (Ne, a, Int(0)),
            (Gt, _, Int(-1)) => (Gte, a, Int(0)),
            (Lte, _, Int(-1)) => (Lt, a, Int(0)),
            (_, _, Int(value)) => match self.test_of_result(condition, a, value) {
                Some(better) => better,
                None => return Test::Open(condition, a, b),
            },
            _ => return Test::Open(condition, a, b),
        };
        self.test(condition, a, b)
    }

    /// Looks through the operation that made `a`, when it is compared with a number.
    fn test_of_result(
        &mut self,
        condition: Condition,
        a: Operand,
        value: i32,
    ) -> Option<(Condition, Operand, Operand)> {
        if let Some((Op::Select(inner), [x, y, Int(yes), Int(no)])) = self.facts.of(a) {
            return match (holds(condition, yes, value), holds(condition, no, value)) {
                (true, false) => Some((inner, x, y)),
                (false, true) => Some((inverse(inner), x, y)),
                _ => Some((condition, Int(yes), Int(value))),
            };
        }
        match (condition, self.facts.of(a).filter(|_| self.facts.is_used_once(a))?, value) {
            (Eq | Ne, (Op::XOR | Op::SUB, [x, y, ..]), 0) => Some((condition, x, y)),
            (Eq | Ne, (Op::ADD, [x, Int(y), ..]), _) => {
                Some((condition, x, Int(value.wrapping_sub(y))))
            }
            _ if self.facts.nearby(a).is_none() => None,
            // A shift needs no register for its mask.
            (Eq | Ne, (Op::AND, [x, Int(mask), ..]), 0) => {
                let (high, low) = (mask.leading_zeros() as i32, mask.trailing_zeros() as i32);
                let (condition, op, count) =
                    match (mask.count_ones() as i32 + high + low, high, low) {
                        _ if mask.count_ones() == 1 => {
                            (if condition == Eq { Gte } else { Lt }, Op::LSL, high)
                        }
                        (32, _, 0) => (condition, Op::LSL, high),
                        (32, 0, _) => (condition, Op::LSR, low),
                        _ => return None,
                    };
                Some((condition, self.value(op, &[x, Int(count)]), Int(0)))
            }
            (Eq | Ne, (Op::SignExtend(bits), [x, ..]), _)
                if matches!(self.facts.operation(x), Some(Op::Load(size, _)) if size.bytes() * 8 == bits.into())
                    && matches!(value >> (bits - 1), 0 | -1) =>
            {
                Some((condition, x, Int(value & ((1 << bits) - 1))))
            }
            (Lt | Gte | Gt | Lte, (Op::SignExtend(bits), [x, ..]), 0) => {
                Some((condition, self.value(Op::LSL, &[x, Int(32 - i32::from(bits))]), Int(0)))
            }
            _ => None,
        }
    }

    /// A float comparison with a constant, or of a float with itself, as a test of its bits.
    fn float_test(&mut self, builtin: Builtin, a: Operand, b: Operand) -> Better {
        const INFINITY: i32 = 0x7f80_0000;
        const MINUS_INFINITY: i32 = INFINITY | i32::MIN;
        let is = |condition, x, y| Some((Op::Select(condition), vec![x, Int(y), Int(1), Int(0)]));
        let is_number = |bits: i32| bits & i32::MAX <= INFINITY;
        let strict = match builtin {
            Builtin::FloatEqual => {
                let (x, y) = if a.is_constant() { (b, a) } else { (a, b) };
                return match y {
                    _ if x == y => is(Lteu, self.value(Op::LSL, &[x, Int(1)]), INFINITY << 1),
                    Int(0 | i32::MIN) => is(Eq, self.value(Op::LSL, &[x, Int(1)]), 0),
                    Int(bits) if is_number(bits) => is(Eq, x, bits),
                    _ => None,
                };
            }
            Builtin::FloatLess => 1,
            Builtin::FloatLessOrEqual => 0,
            _ => return None,
        };
        // The floats beyond a constant, away from zero, are one range of bit patterns.
        let (x, first, last) = match (a, b) {
            (Int(0 | i32::MIN), x) if strict == 1 => (x, 1, INFINITY),
            (x, Int(0 | i32::MIN)) if strict == 1 => (x, i32::MIN + 1, MINUS_INFINITY),
            (Int(bits @ 1..INFINITY), x) => (x, bits + strict, INFINITY),
            (x, Int(bits)) if bits > i32::MIN && bits < MINUS_INFINITY => {
                (x, bits + strict, MINUS_INFINITY)
            }
            _ => return None,
        };
        is(Lteu, self.value(Op::SUB, &[x, Int(first)]), last - first)
    }

    /// Leaves an addition that only a probe needs to the host.
    fn probed_value(&self, [base, addend]: [Operand; 2]) -> [Operand; 2] {
        match (self.facts.of(base), addend) {
            (Some((Op::ADD, [x, Int(more), ..])), Int(addend))
                if x == Reg::SP.into() || self.facts.only(base).is_some() =>
            {
                [x, Int(addend.wrapping_add(more))]
            }
            _ => [base, addend],
        }
    }

    /// A better base and offset for an access.
    fn place(&mut self, size: Size, base: Operand, offset: i32) -> Option<[Operand; 2]> {
        if base.is_constant() {
            return Some([base.plus(offset).filter(|_| offset != 0)?, Int(0)]);
        }
        let Some((Op::ADD, [x, y, ..])) = self.facts.of(base) else { return None };
        let bytes = size.bytes() as i32;
        let is_free = self.facts.is_used_once(base);
        match y {
            Int(more) => {
                let total = offset.wrapping_add(more);
                let fits = total % bytes == 0 && (total / bytes).unsigned_abs() < 2048;
                (fits && (is_free || x == Reg::SP.into())).then_some([x, Int(total)])
            }
            _ if x == Reg::SP.into() || y == Reg::SP.into() => None,
            Operand::Address(..) if is_free => Some([y.plus(offset)?, x]),
            _ if offset == 0 && (is_free || self.facts.is_only_an_address(base)) => {
                if !is_free {
                    [x, y].into_iter().for_each(|part| self.facts.add_use(part));
                }
                Some([x, y])
            }
            _ => None,
        }
    }
}

fn evaluate(alu: AluOp, a: i32, b: i32) -> i32 {
    match alu {
        AluOp::Add => a.wrapping_add(b),
        AluOp::Sub => a.wrapping_sub(b),
        AluOp::And => a & b,
        AluOp::Orr => a | b,
        AluOp::Eor => a ^ b,
        AluOp::Lsl => a.wrapping_shl(b as u32),
        AluOp::Lsr => (a as u32).wrapping_shr(b as u32) as i32,
        AluOp::Asr => a.wrapping_shr(b as u32),
    }
}

fn holds(condition: Condition, a: i32, b: i32) -> bool {
    match condition {
        Eq => a == b,
        Lt => a < b,
        Gt => a > b,
        Ltu => (a as u32) < b as u32,
        Gtu => a as u32 > b as u32,
        _ => !holds(inverse(condition), a, b),
    }
}
