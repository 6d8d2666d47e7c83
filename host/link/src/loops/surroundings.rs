//! Puts an unrolled loop in front of the loop that it stands for.
//!
//! ```text
//! tests:     are there enough iterations, and do the arrays lie apart and in SRAM?   else -> loop
//! set-up:    pointers, partial sums, first loads; are the pointers aligned?          else -> basic
//! paired:    passes with doublewords                                                 then -> after
//! peel:      if one iteration would align them all, and many are to come, it runs    then -> tests
//! basic:     passes that suit any alignment
//! after:     the registers as the loop would have left them; its own test            done -> exit
//! loop:      as it was written. It does what is left, and fails any bounds check
//! ```

use std::collections::BTreeSet;

use eshmem_contract::memory::SRAM_SIZE;
use eshmem_isa::{Condition, Condition::*, Size};

use super::{
    counted::Limit,
    kernel::Kernel,
    linear::Linear,
    plan::{Plan, Survey},
};
use crate::{
    ir::{Block, BlockId, Body, Builder, Indexing, Inst, Op, Operand, Operand::Int, Reg, inverse},
    machine::{Context, modes::needed_mode},
};

/// Peeling may leave most of a pass to the slow loop, which only this many iterations repay.
const FEWEST_TO_PEEL: i32 = 96;

/// New blocks, each of which falls through to the next.
struct Chain<'a> {
    builder: Builder<'a>,
    blocks: Vec<Block>,
    first: BlockId,
    survey: &'a Survey,
    plan: &'a Plan,
    context: &'a Context,
    /// Whether the tests may run again, after some iterations.
    peels: bool,
}

pub fn add(body: &mut Body, survey: &Survey, plan: &Plan, has_paired: bool, context: &Context) {
    let counted = &survey.counted;
    let latch = body.blocks[counted.latch].clone();
    let (first, origin) = (body.blocks.len(), latch.terminator().origin);
    let peels = has_paired && plan.can_align_by_peeling(counted);
    let iteration: Vec<Block> = counted.path.iter().map(|&id| body.blocks[id].clone()).collect();
    let builder = Builder::new(&mut body.register_count);
    let mut chain = Chain { builder, blocks: Vec::new(), first, survey, plan, context, peels };
    chain.builder.origin = origin;

    let versions = [&plan.pairable, &plan.aligned].into_iter().skip((!has_paired).into());
    let kernels: Vec<Vec<Inst>> = versions.map(|paired| chain.kernel(paired)).collect();
    chain.builder.origin = origin;
    // All the loops need the same mode first, so one switch may serve them.
    if let Some(mode) = counted.insts.iter().find_map(needed_mode) {
        chain.builder.emit(Op::SetMode(mode), &[], &[]);
    }
    chain.count_passes();
    chain.test_streams(if has_paired { &plan.pairable } else { &plan.aligned });
    chain.set_up();

    let stepped: BTreeSet<Reg> = kernels[0].iter().flat_map(|inst| inst.defs.clone()).collect();
    let (mut passes, mut kernels) = (Vec::new(), kernels.into_iter());
    if has_paired {
        let low_bits = chain.low_bits(None);
        chain.leave_if(Ne, low_bits, Int(0), chain.next() + 3);
        passes.extend(kernels.next().map(|insts| chain.pass(insts)));
    }
    if peels {
        chain.peel(iteration);
    }
    passes.extend(kernels.map(|insts| chain.pass(insts)));
    for at in passes {
        let after = chain.next();
        chain.blocks[at].successors.push(after);
    }
    chain.catch_up(&stepped);
    let ends_here = |count: u32| count.is_multiple_of(plan.factor as u32);
    match (latch.terminator(), &counted.limits[..]) {
        (Inst { op: Op::Branch(_), .. }, [only])
            if only.is_exact(counted) && counted.iterations().is_some_and(ends_here) =>
        {
            let exit = latch.successors.iter().copied().filter(|&next| next != counted.header);
            chain.end(Op::Jump, &[], exit.collect());
        }
        (test, _) => chain.end(test.op, &test.args, latch.successors.clone()),
    }

    let blocks = chain.blocks;
    let at = body.order.iter().position(|&id| id == counted.preheader).expect("it is reachable");
    body.order.splice(at + 1..at + 1, first..first + blocks.len());
    body.blocks.extend(blocks);
    body.blocks[counted.preheader].successors = vec![first];
}

impl Chain<'_> {
    /// The block that is being written.
    fn next(&self) -> BlockId {
        self.first + self.blocks.len()
    }

    fn end(&mut self, op: Op, args: &[Operand], successors: Vec<BlockId>) {
        self.builder.emit(op, &[], args);
        let insts = std::mem::take(&mut self.builder.insts);
        self.blocks.push(Block { insts, successors, ..Block::default() });
    }

    fn leave_if(&mut self, condition: Condition, a: Operand, b: Operand, to: BlockId) {
        self.end(Op::Branch(condition), &[a, b], vec![to, self.next() + 1]);
    }

    fn give_up_if(&mut self, condition: Condition, a: Operand, b: Operand) {
        self.leave_if(condition, a, b, self.survey.counted.header);
    }

    /// A sum of the registers as the loop finds them.
    fn value(&mut self, sum: &Linear) -> Operand {
        match self.survey.counted.known(sum).filter(|_| !self.peels) {
            Some(number) => Int(number),
            None => sum.emit(&mut self.builder),
        }
    }

    fn set(&mut self, register: Reg, value: Operand) {
        self.builder.emit(Op::Move, &[register], &[value]);
    }

    fn union(&mut self, values: Vec<Operand>) -> Operand {
        values.into_iter().fold(Int(0), |all, value| self.builder.value(Op::OR, &[all, value]))
    }

    fn kernel(&mut self, paired: &BTreeSet<usize>) -> Vec<Inst> {
        let Plan { streams, interface, factor, .. } = self.plan;
        Kernel::build(self.survey, streams, interface, *factor, paired, &mut self.builder)
    }

    fn count_passes(&mut self) {
        let mut fewest = None;
        for Limit { distance, step, premise } in &self.survey.counted.limits {
            if let Some((condition, a, b)) = premise {
                let [a, b] = [a, b].map(|side| self.value(side));
                self.give_up_if(inverse(*condition), a, b);
            }
            let distance = self.value(distance);
            let passes = at_most_quotient(&mut self.builder, distance, *step, self.plan.factor);
            let least =
                |so_far| self.builder.value(Op::Select(Ltu), &[passes, so_far, passes, so_far]);
            fewest = Some(fewest.map_or(passes, least));
        }
        self.set(self.plan.passes, fewest.expect("a counted loop has a limit"));
        self.give_up_if(Eq, self.plan.passes.into(), Int(0));
    }

    /// Doublewords are for SRAM alone: registers take only words, and DRAM has its erratum.
    fn test_streams(&mut self, paired: &BTreeSet<usize>) {
        let (counted, streams) = (&self.survey.counted, &self.plan.streams);
        for test in &streams.tests {
            let [value, limit] = [&test.value, &test.limit].map(|side| self.value(side));
            self.give_up_if(Ltu, value, limit);
        }
        let local: BTreeSet<usize> = streams.compared.iter().chain(paired).copied().collect();
        let mut starts = Vec::new();
        for stream in local.into_iter().map(|stream| &streams.streams[stream]) {
            if !stream.placement(counted, self.context).is_local {
                starts.push(self.value(&stream.start));
            }
        }
        let all = self.union(starts);
        let beyond = self.builder.value(Op::LSR, &[all, Int(SRAM_SIZE.ilog2() as i32)]);
        self.give_up_if(Ne, beyond, Int(0));
    }

    fn set_up(&mut self) {
        let (survey, Plan { streams, interface, passes, .. }) = (self.survey, self.plan);
        self.set(interface.counter, (*passes).into());
        for (&(stream, _), &(pointer, offset)) in &interface.pointers {
            let address = self.value(&(streams.streams[stream].start.clone() + offset));
            self.set(pointer, address);
        }
        let origin = self.builder.origin;
        for (&(stream, offset, bytes), &(register, index)) in &interface.loaded {
            let start = &streams.streams[stream].start;
            let base = self.value(&(start.clone() - start.offset));
            let load = Op::Load(Size::ALL[bytes.ilog2() as usize], Indexing::Offset);
            self.builder.origin = survey.counted.insts[index].origin;
            self.builder.emit(load, &[register], &[base, Int(start.offset.wrapping_add(offset))]);
        }
        self.builder.origin = origin;
        for (sum, parts) in survey.sums.iter().zip(&interface.parts) {
            self.set(parts[0], sum.register.into());
            parts[1..].iter().for_each(|&part| self.set(part, sum.nothing()));
        }
    }

    /// Adds the loop of passes, and returns its index. It still lacks its way out.
    fn pass(&mut self, insts: Vec<Inst>) -> usize {
        // The block before it is for its constants and its first loads.
        self.end(Op::Jump, &[], vec![self.next() + 1]);
        let successors = vec![self.next()];
        self.blocks.push(Block { insts, successors, is_unrolled: true, ..Block::default() });
        self.blocks.len() - 1
    }

    /// Zero if the streams whose alignment is unknown start on their units, or else as far from
    /// them as the `model` does.
    fn low_bits(&mut self, model: Option<usize>) -> Operand {
        let Plan { streams, interface, pairable, aligned, .. } = self.plan;
        // A stream's two pointers lie whole units apart.
        let pointer = |stream: usize| {
            let mut own = interface.pointers.range((stream, false)..=(stream, true));
            own.next().map_or(Int(0), |(_, &(pointer, _))| pointer.into())
        };
        let low_bits = [4, 8].map(|unit: i32| {
            let unknown = pairable.difference(aligned).copied();
            let others = unknown.filter(|&it| streams.unit(it) == unit && Some(it) != model);
            let from_model =
                |it| self.builder.value(Op::XOR, &[pointer(it), model.map_or(Int(0), pointer)]);
            let differences = others.map(from_model).collect();
            let all = self.union(differences);
            self.builder.value(Op::LSL, &[all, Int(32 - unit.ilog2() as i32)])
        });
        self.union(low_bits.to_vec())
    }

    /// Runs one `iteration` and starts again, if that brings all the streams nearer to alignment.
    fn peel(&mut self, iteration: Vec<Block>) {
        let (counted, basic) = (&self.survey.counted, self.next() + 2 + iteration.len());
        let fewest = Int(FEWEST_TO_PEEL / self.plan.factor);
        self.leave_if(Ltu, self.plan.passes.into(), fewest, basic);
        let differences = self.low_bits(self.plan.pairable.first().copied());
        self.leave_if(Ne, differences, Int(0), basic);
        for mut block in iteration {
            for next in &mut block.successors {
                if counted.path.contains(next) {
                    *next = if *next == counted.header { self.first } else { self.next() + 1 };
                }
            }
            self.blocks.push(block);
        }
    }

    /// Sets what the passes have left for later. They have `stepped` some counters themselves.
    fn catch_up(&mut self, stepped: &BTreeSet<Reg>) {
        let (survey, plan, counted) = (self.survey, self.plan, &self.survey.counted);
        for (&register, &step) in counted.steps.iter().filter(|(r, _)| !stepped.contains(r)) {
            let by_pointer =
                plan.interface.pointers.iter().find_map(|(&(stream, _), &(r, offset))| {
                    let start = plan.streams.streams[stream].start.clone();
                    Some(Linear::from(r) - ((start + offset) - register).as_number()?)
                });
            let by_passes = Linear::from(plan.passes) * step.wrapping_mul(plan.factor) + register;
            let value = by_pointer.unwrap_or(by_passes).emit(&mut self.builder);
            self.set(register, value);
        }
        for (&register, value) in &counted.at_end.0 {
            if let Some((counter, offset, step)) = survey.as_stepped(value)
                && !counted.steps.contains_key(&register)
                && !survey.is_set_in_passes(register)
            {
                let args = [counter.into(), Int(offset.wrapping_sub(step))];
                self.builder.emit(Op::ADD, &[register], &args);
            }
        }
        for (sum, parts) in survey.sums.iter().zip(&plan.interface.parts) {
            let mut parts: Vec<Operand> = parts.iter().map(|&part| part.into()).collect();
            while parts.len() > 1 {
                parts =
                    parts.chunks(2).map(|two| self.builder.value(sum.addition(), two)).collect();
            }
            sum.copies.iter().chain([&sum.register]).for_each(|&copy| self.set(copy, parts[0]));
        }
    }
}

/// `distance / (step * factor)`, or a little less where that would take a division.
fn at_most_quotient(builder: &mut Builder, distance: Operand, step: u32, factor: i32) -> Operand {
    if let Int(distance) = distance {
        return Int((distance as u32 / step / factor as u32) as i32);
    }
    // The first bits of the step's reciprocal.
    let reciprocal = (1 << 24) / step;
    let shifts = (0..=24).filter(|shift| reciprocal >> (24 - shift) & 1 != 0).take(4);
    let parts: Vec<Operand> =
        shifts.map(|by| builder.value(Op::LSR, &[distance, Int(by)])).collect();
    let iterations =
        parts.into_iter().fold(Int(0), |sum, part| builder.value(Op::ADD, &[sum, part]));
    builder.value(Op::LSR, &[iterations, Int(factor.ilog2() as i32)])
}
