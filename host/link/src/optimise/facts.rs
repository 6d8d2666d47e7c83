//! Remembers how registers were computed, for as long as that still holds.
//!
//! A register with one definition, made from registers with one definition each, holds that
//! computation wherever it is used. Any other holds it only along straight code, until one of them
//! changes.

use crate::ir::{Body, Inst, Op, Operand, Reg};

#[derive(Clone, Default)]
struct Record {
    definitions: u32,
    uses: u32,
    /// How many of those are as the whole address of an access.
    address_uses: u32,
    /// The constant that every definition gives it.
    constant: Option<Operand>,
    /// When the last definition was seen.
    time: u32,
    computation: Option<(Op, [Operand; 4])>,
    holds_everywhere: bool,
}

pub struct Facts {
    records: Vec<Record>,
    time: u32,
    /// Since when control has run straight to here.
    straight_since: u32,
}

/// An operation and its arguments, padded with zeros.
pub type Computation = Option<(Op, [Operand; 4])>;

impl Facts {
    pub fn new(body: &Body) -> Self {
        let mut records = vec![Record::default(); body.register_count as usize];
        for inst in body.insts() {
            let constant = inst.args.first().filter(|a| inst.op == Op::Move && a.is_constant());
            for register in &inst.defs {
                let record = &mut records[register.index()];
                let agrees = record.definitions == 0 || record.constant.as_ref() == constant;
                record.constant = constant.copied().filter(|_| agrees && !register.is_physical());
                record.definitions += 1;
            }
            if let (Some(_), [Operand::Reg(base), Operand::Int(0), ..]) =
                (inst.op.access(), &inst.args[..])
            {
                records[base.index()].address_uses += 1;
            }
            inst.uses().for_each(|register| records[register.index()].uses += 1);
        }
        Self { records, time: 0, straight_since: 0 }
    }

    /// Control may come here from elsewhere too.
    pub fn join(&mut self) {
        self.straight_since = self.time + 1;
    }

    pub fn is_constant_register(&self, register: Reg) -> bool {
        let definitions = self.records[register.index()].definitions;
        if register.is_physical() {
            register == Reg::SP && definitions == 0
        } else {
            definitions <= 1
        }
    }

    pub fn record(&mut self, inst: &Inst) {
        self.time += 1;
        for &register in &inst.defs {
            if register.index() >= self.records.len() {
                self.records.resize(register.index() + 1, Record::default());
            }
            let is_known = inst.defs.len() == 1
                && inst.args.len() <= 4
                && !register.is_physical()
                && !inst.reads(Reg::LR);
            let padded =
                std::array::from_fn(|i| inst.args.get(i).copied().unwrap_or(Operand::Int(0)));
            let holds_everywhere = inst.registers().all(|r| self.is_constant_register(r));
            let record = &mut self.records[register.index()];
            record.time = self.time;
            record.computation = is_known.then_some((inst.op, padded));
            record.holds_everywhere = holds_everywhere;
        }
    }

    fn straight_record(&self, operand: Operand) -> Option<&Record> {
        let record = &self.records[operand.reg()?.index()];
        (record.time >= self.straight_since).then_some(record)
    }

    /// The operation that last set `operand` in this straight code, whatever became of its inputs.
    pub fn operation(&self, operand: Operand) -> Option<Op> {
        Some(self.straight_record(operand)?.computation?.0)
    }

    /// What would compute `operand` again here.
    pub fn of(&self, operand: Operand) -> Computation {
        let record = &self.records[operand.reg()?.index()];
        if record.holds_everywhere { record.computation } else { self.nearby(operand) }
    }

    /// The same, if it was computed in this straight code.
    pub fn nearby(&self, operand: Operand) -> Computation {
        let record = self.straight_record(operand)?;
        let (_, args) = record.computation?;
        let mut inputs = args.iter().filter_map(|argument| argument.reg());
        record.computation.filter(|_| inputs.all(|r| self.records[r.index()].time < record.time))
    }

    /// The same again, if nothing else uses it, so that absorbing it saves an instruction.
    pub fn only(&self, operand: Operand) -> Computation {
        self.nearby(operand).filter(|_| self.is_used_once(operand))
    }

    pub fn is_used_once(&self, operand: Operand) -> bool {
        let record = operand.reg().map(|register| &self.records[register.index()]);
        record.is_some_and(|record| record.uses <= 1 && record.definitions <= 1)
    }

    pub fn is_only_an_address(&self, operand: Operand) -> bool {
        let record = operand.reg().map(|register| &self.records[register.index()]);
        record.is_some_and(|record| record.uses == record.address_uses && record.definitions == 1)
    }

    /// The constant that a register always holds, however many instructions set it.
    pub fn constant(&self, operand: Operand) -> Option<Operand> {
        self.records[operand.reg()?.index()].constant
    }

    /// Notes that `from` is being replaced by `to`.
    pub fn transfer_uses(&mut self, from: Reg, to: Operand) {
        if self.records[from.index()].uses > 1 {
            self.add_use(to);
        }
    }

    pub fn add_use(&mut self, operand: Operand) {
        if let Some(register) = operand.reg() {
            self.records[register.index()].uses += 1;
        }
    }
}
