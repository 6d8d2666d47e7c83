//! Writes one pass of an unrolled loop: several iterations, with each value loaded or computed
//! once, and neighbours moved together, as words or doublewords.

use std::collections::{BTreeMap, BTreeSet};

use eshmem_isa::{Condition, Size};

use super::{
    comparisons,
    linear::{Linear, Term},
    plan::Survey,
    streams::{Access, Place, Streams},
};
use crate::{
    ir::{Builder, Indexing, Inst, Op, Operand, Operand::Int, Reg},
    machine::Context,
};

/// An addition takes five cycles, so more partial sums than this win next to nothing.
const MOST_PARTS: i32 = 4;

/// The registers by which the code around an unrolled loop and its passes speak to one another.
pub struct Interface {
    /// Counts the passes down.
    pub counter: Reg,
    /// For each moving stream, one for its loads and one for its stores, so that neither waits
    /// for the other to step. Each points at the offset given, which should begin its unit.
    pub pointers: BTreeMap<(usize, bool), (Reg, i32)>,
    /// What a pass finds loaded, with the instruction that would have loaded it.
    pub loaded: BTreeMap<Place, (Reg, usize)>,
    /// The parts of each of the survey's sums.
    pub parts: Vec<Vec<Reg>>,
}

impl Interface {
    pub fn new(
        survey: &Survey,
        streams: &Streams,
        factor: i32,
        may_hand_on: bool,
        builder: &mut Builder,
        context: &Context,
    ) -> Self {
        let mut free = BTreeMap::new();
        for access in streams.accesses.iter().filter(|access| access.is_free && access.spread == 0)
        {
            free.extend((0..factor).map(|n| (streams.place(access, n), access.index)));
        }
        // What one pass loads last, the next may need first. Handing on more would take moves.
        let is_loaded_before = |&(stream, offset, bytes): &Place| {
            free.contains_key(&(stream, offset + factor * streams.streams[stream].stride, bytes))
        };
        let is_wanted = |place: &Place| {
            let stride = streams.streams[place.0].stride;
            let own = free.keys().filter(|other| other.0 == place.0 && is_loaded_before(other));
            is_loaded_before(place)
                && (stride == 0 || may_hand_on && own.count() <= factor as usize / 2)
        };
        let wanted = free.iter().filter(|(place, _)| is_wanted(place));
        let loaded: BTreeMap<_, _> =
            wanted.map(|(&place, &index)| (place, (builder.temporary(), index))).collect();

        let mut pointers = BTreeMap::new();
        for access in streams.accesses.iter().filter(|access| streams.has_pointer(access)) {
            let stream = &streams.streams[access.stream];
            let remainder = stream.placement(&survey.counted, context).likely_remainder;
            let in_stream =
                || streams.accesses.iter().filter(|other| other.stream == access.stream);
            let may_pair = in_stream().any(|other| streams.may_pair(other));
            let mask = if may_pair { streams.unit(access.stream) - 1 } else { 0 };
            let excess = |offset: i32| (remainder + offset) & mask;
            // A pointer steps as part of an access that has no offset from it.
            let alike = || in_stream().filter(|other| other.is_store == access.is_store);
            let mut places = (0..factor).flat_map(|n| alike().map(move |it| streams.place(it, n)));
            let first = places.find(|place| excess(place.1) == 0 && !loaded.contains_key(place));
            let offset = first.map_or(access.offset - excess(access.offset), |place| place.1);
            pointers
                .entry((access.stream, access.is_store))
                .or_insert((builder.temporary(), offset));
        }
        let mut parts = || (0..factor.min(MOST_PARTS)).map(|_| builder.temporary()).collect();
        let parts = survey.sums.iter().map(|_| parts()).collect();
        Self { counter: builder.temporary(), pointers, loaded, parts }
    }

    /// Whether a pass loads anything for the next.
    pub fn hands_on_loads(&self) -> bool {
        self.loaded.keys().any(|&(stream, ..)| self.pointers.contains_key(&(stream, false)))
    }
}

/// An operand and a number to add to it, so that a counter's steps cost nothing until it is read.
type Value = (Operand, i32);

pub struct Kernel<'a, 'b> {
    survey: &'a Survey,
    streams: &'a Streams,
    interface: &'a Interface,
    factor: i32,
    /// The streams whose pointers are multiples of their units.
    paired: &'a BTreeSet<usize>,
    builder: &'a mut Builder<'b>,
    /// Where the loop's own registers' values are. The registers change only at the pass's end.
    values: BTreeMap<Reg, Value>,
    loaded: BTreeMap<Place, Operand>,
    /// The values of the stores that wait for their neighbours.
    delayed: BTreeMap<Place, Operand>,
}

impl<'a, 'b> Kernel<'a, 'b> {
    /// The pass's instructions, with the branch that ends it.
    pub fn build(
        survey: &'a Survey,
        streams: &'a Streams,
        interface: &'a Interface,
        factor: i32,
        paired: &'a BTreeSet<usize>,
        builder: &'a mut Builder<'b>,
    ) -> Vec<Inst> {
        let loaded = interface.loaded.iter().map(|(&place, &(r, _))| (place, r.into())).collect();
        let (values, delayed) = Default::default();
        let mut kernel =
            Self { survey, streams, interface, factor, paired, builder, values, loaded, delayed };
        let mut parts: BTreeMap<Reg, Value> = BTreeMap::new();
        for n in 0..factor {
            let turns = || {
                let part = |parts: &Vec<Reg>| parts[n as usize % parts.len()];
                survey.sums.iter().map(|sum| sum.register).zip(interface.parts.iter().map(part))
            };
            for (sum, part) in turns() {
                kernel.values.insert(sum, parts.get(&part).copied().unwrap_or((part.into(), 0)));
            }
            (0..survey.counted.insts.len()).for_each(|index| kernel.copy(index, n));
            parts.extend(turns().map(|(sum, part)| (part, kernel.values[&sum])));
        }
        kernel.finish(parts)
    }

    /// Writes the instruction with this index, of the pass's iteration `n`.
    fn copy(&mut self, index: usize, n: i32) {
        let counted = &self.survey.counted;
        let inst = &counted.insts[index];
        self.builder.origin = inst.origin;
        let access = self.streams.accesses.iter().find(|access| access.index == index);
        let stepped = counted.results[index].as_ref().and_then(|sum| self.survey.as_stepped(sum));
        let value = match (access, stepped) {
            (_, Some((register, offset, step))) => {
                (register.into(), offset.wrapping_add(step.wrapping_mul(n)))
            }
            _ if inst.op == Op::Move => self.value(inst.args[0]),
            (Some(access), _) if access.is_store && self.streams.has_pointer(access) => {
                let value = self.operand(self.value(inst.args[2]));
                return self.store(access, n, value);
            }
            (Some(access), _) if access.is_free && access.spread == 0 => (self.load(access, n), 0),
            (Some(access), _) if self.streams.has_pointer(access) => {
                let address = self.address(access, self.streams.place(access, n).1);
                (self.builder.value(inst.op, &address), 0)
            }
            _ => {
                let args: Vec<_> = inst.args.iter().map(|&a| self.operand(self.value(a))).collect();
                if inst.defs.is_empty() {
                    return self.builder.emit(inst.op, &[], &args);
                }
                (self.compute(inst.op, &args), 0)
            }
        };
        self.values.insert(inst.defs[0], value);
    }

    fn value(&self, operand: Operand) -> Value {
        operand.reg().and_then(|r| self.values.get(&r).copied()).unwrap_or((operand, 0))
    }

    fn operand(&mut self, (operand, addend): Value) -> Operand {
        if addend == 0 { operand } else { self.compute(Op::ADD, &[operand, Int(addend)]) }
    }

    fn compute(&mut self, op: Op, args: &[Operand]) -> Operand {
        if let (Op::Builtin(builtin), &[a, b]) = (op, args) {
            return comparisons::write_out(builtin, [a, b], |op, args| self.compute(op, args));
        }
        let mut earlier = self.builder.insts.iter().filter(|_| op.is_pure());
        match earlier.find(|inst| inst.op == op && inst.args == args) {
            Some(same) => same.defs[0].into(),
            None => self.builder.value(op, args),
        }
    }

    fn address(&self, access: &Access, offset: i32) -> [Operand; 2] {
        let (pointer, base) = self.interface.pointers[&(access.stream, access.is_store)];
        [pointer.into(), Int(offset - base)]
    }

    /// The places that make up the word or doubleword around `place`, if the pass moves them all.
    fn group(&self, access: &Access, place: Place) -> Option<Vec<Place>> {
        let (stream, offset, bytes) = place;
        let (_, base) = self.interface.pointers[&(stream, access.is_store)];
        let unit = self.streams.unit(stream);
        let low = offset - (offset - base).rem_euclid(unit);
        let group: Vec<Place> =
            (low..low + unit).step_by(bytes as usize).map(|part| (stream, part, bytes)).collect();
        let moved = self.streams.movable(stream, access.is_store, self.factor);
        let is_moved = |part: &Place| {
            moved.contains(part) && (access.is_store || !self.loaded.contains_key(part))
        };
        (self.paired.contains(&stream) && group.contains(&place) && group.iter().all(is_moved))
            .then_some(group)
    }

    fn load(&mut self, access: &Access, n: i32) -> Operand {
        let place = self.streams.place(access, n);
        if let Some(&value) = self.loaded.get(&place) {
            return value;
        }
        let group = self.group(access, place).unwrap_or(vec![place]);
        let bytes = place.2 * group.len() as u32;
        let defs: Vec<Reg> = (0..bytes.div_ceil(4)).map(|_| self.builder.temporary()).collect();
        let op = Op::Load(Size::ALL[bytes.ilog2() as usize], Indexing::Offset);
        let load = Inst::new(op, &defs, &self.address(access, group[0].1), self.builder.origin);
        self.builder.insts.push(Inst { is_free: true, ..load });
        // A narrow load takes three cycles, and picking a part of a word two at most.
        let bits = 8 * place.2 as i32;
        for (low, &part) in (0..).step_by(bits as usize).zip(&group) {
            let mut value = Operand::Reg(defs[low as usize / 32]);
            if low % 32 > 0 {
                value = self.builder.value(Op::LSR, &[value, Int(low)]);
            }
            if low + bits < 32 && group.len() > 1 {
                value = self.builder.value(Op::AND, &[value, Int((1 << bits) - 1)]);
            }
            self.loaded.insert(part, value);
        }
        self.loaded[&place]
    }

    fn store(&mut self, access: &Access, n: i32, value: Operand) {
        let place = self.streams.place(access, n);
        let group = self.group(access, place).unwrap_or(vec![place]);
        self.delayed.insert(place, value);
        let values = group.iter().map(|part| self.delayed.get(part).copied());
        if let Some(values) = values.collect::<Option<Vec<_>>>() {
            let size = if values.len() == 2 { Size::Double } else { access.size };
            let args = [&self.address(access, group[0].1)[..], &values].concat();
            self.builder.emit(Op::Store(size, Indexing::Offset), &[], &args);
        }
    }

    /// Brings the registers up to date, all at once, and counts the pass.
    fn finish(mut self, mut updates: BTreeMap<Reg, Value>) -> Vec<Inst> {
        let (survey, counted) = (self.survey, &self.survey.counted);
        let kept = counted.at_end.0.keys().filter(|&&register| survey.is_set_in_passes(register));
        updates.extend(kept.map(|&register| (register, self.values[&register])));
        for (&(stream, offset, bytes), &(register, _)) in &self.interface.loaded {
            let ahead = offset + self.factor * self.streams.streams[stream].stride;
            updates.insert(register, (self.loaded[&(stream, ahead, bytes)], 0));
        }
        updates.retain(|&register, &mut value| value != (register.into(), 0));
        let mut moves = Vec::new();
        for (register, value) in updates {
            let value = self.operand(value);
            moves.push((register, self.builder.value(Op::Move, &[value])));
        }
        let mut live: BTreeSet<Reg> = moves.iter().filter_map(|(_, value)| value.reg()).collect();
        self.builder.insts.reverse();
        self.builder.insts.retain(|inst| {
            let is_needed = !inst.op.is_pure() || live.contains(&inst.defs[0]);
            live.extend(inst.uses().filter(|_| is_needed));
            is_needed
        });
        self.builder.insts.reverse();

        moves.into_iter().for_each(|(to, from)| self.builder.emit(Op::Move, &[to], &[from]));
        let read =
            counted.steps.iter().map(|(&r, &step)| (r, step)).filter(|(r, _)| live.contains(r));
        let pointers = self.interface.pointers.iter();
        let pointers =
            pointers.map(|(&(stream, _), &(r, _))| (r, self.streams.streams[stream].stride));
        let steps = read.chain(pointers).map(|(r, step)| (r, step.wrapping_mul(self.factor)));
        let counter = self.interface.counter;
        for (register, step) in steps.chain([(counter, -1)]) {
            self.builder.emit(Op::ADD, &[register], &[register.into(), Int(step)]);
        }
        self.builder.emit(Op::Branch(Condition::Ne), &[], &[counter.into(), Int(0)]);
        std::mem::take(&mut self.builder.insts)
    }
}

impl Survey {
    /// The register, offset and step, if a sum is a register that steps or stays, plus a number.
    pub fn as_stepped(&self, sum: &Linear) -> Option<(Reg, i32, i32)> {
        let Term::Reg(register) = sum.only_term()? else { return None };
        Some((register, sum.offset, self.counted.stride(sum)?))
    }

    /// Whether each pass must set a register. Sums, and what follows from a counter, can wait.
    pub fn is_set_in_passes(&self, register: Reg) -> bool {
        let is_sum =
            self.sums.iter().any(|sum| sum.register == register || sum.copies.contains(&register));
        let can_wait = self.counted.steps.contains_key(&register)
            || (self.as_stepped(&self.counted.at_end.0[&register]).is_some()
                && !self.carried.contains(register.index()));
        self.needed.contains(register.index()) && !is_sum && !can_wait
    }
}
