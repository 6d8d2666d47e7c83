//! Assigns real registers, by colouring in order of merit.
//!
//! Only r0 to r7 have 16-bit instructions, so they go to the values that are named most often for
//! the time that they hold a register. A value that finds no register is spilled, and all starts
//! again.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Context, NoRoom,
    interference::{self, Node},
    recolour,
};
use crate::{
    flow::Loops,
    ir::{Body, Form, Indexing, Inst, Op, Operand, Operand::Int, Reg},
    registers::{CALLEE_SAVED, CALLER_SAVED, LOW, Mask, members},
};

const EVEN: Mask = 0x5555_5555_5555_5555;

#[derive(Clone, Default)]
struct Wishes {
    /// The real registers that it is copied to or from, each with how often.
    hints: Vec<(Reg, u64)>,
    /// How many instructions a low register could shorten.
    shortened: u64,
    frequency: u64,
    /// The constant that it always holds, which can be made again instead of being spilled.
    constant: Option<Operand>,
    definitions: u32,
}

pub fn allocate(body: &mut Body, context: &Context) -> Result<(), NoRoom> {
    let first_spill_temporary = body.register_count;
    let (loops, mut slots) = (Loops::of(body), 0);
    // Once registers have run out, speed decides who gets one, and not size.
    let mut is_crowded = false;
    let used =
        body.insts().flat_map(|inst| &inst.defs).fold(0, |mask, register| mask | register.bit());
    loop {
        let (nodes, wishes) = (interference::build(body, context), wishes(body, &loops));
        let mut order: Vec<u32> =
            (64..body.register_count).filter(|&r| wishes[r as usize].definitions > 0).collect();
        order.sort_by_key(|&register| {
            let (node, wish) = (&nodes[register as usize], &wishes[register as usize]);
            let worth =
                if is_crowded { wish.frequency } else { wish.shortened + wish.hints.len() as u64 };
            let merit = (worth << 12) / u64::from(node.length + 4);
            std::cmp::Reverse((register >= first_spill_temporary, node.partner.is_some(), merit))
        });
        let mut colouring =
            Colouring { nodes: &nodes, wishes: &wishes, colours: vec![None; nodes.len()], used };
        order.retain(|&register| !colouring.colour(register, register >= first_spill_temporary));
        if order.is_empty() {
            let mut colours: Vec<Reg> =
                (0..).zip(colouring.colours).map(|(r, colour)| colour.unwrap_or(Reg(r))).collect();
            let used = colouring.used & (CALLER_SAVED | CALLEE_SAVED);
            recolour::improve(body, &loops, &nodes, &mut colours, used);
            body.insts_mut().for_each(|inst| inst.rename(|r| colours[r.index()]));
            body.form = Form::Allocated;
            return Ok(());
        }
        let needs_slot = order.iter().any(|&register| wishes[register as usize].constant.is_none());
        if needs_slot && !std::mem::replace(&mut is_crowded, true) {
            continue;
        }
        if order.iter().any(|&register| register >= first_spill_temporary) {
            return Err(NoRoom);
        }
        let partners = order.iter().filter_map(|&register| nodes[register as usize].partner);
        let spilled: BTreeSet<u32> =
            partners.map(|(partner, _)| partner).chain(order.iter().copied()).collect();
        spill(body, &spilled, &wishes, &mut slots);
    }
}

/// Whether the instruction has a 16-bit form, given low registers.
pub fn can_be_short(inst: &Inst) -> bool {
    let has_form = match (inst.op, &inst.args[..]) {
        (Op::Move, &[Int(value)]) => {
            value >> value.trailing_zeros().min(31) < 256 || value & 0xffff < 256
        }
        (Op::Move, &[Operand::Address(..)]) => false,
        (Op::ADD | Op::SUB, &[_, Int(value)]) => (-4..=4).contains(&value),
        (Op::Load(size, how) | Op::Store(size, how), &[base, Int(offset), ..]) => {
            how == Indexing::Offset
                && !base.is_constant()
                && (0..8 * size.bytes() as i32).contains(&offset)
        }
        (Op::Probe(_), _) => false,
        (op, _) => !matches!(op, Op::Undefined | Op::TestSet | Op::Spill(_) | Op::Reload(_)),
    };
    has_form && (inst.op.call().is_some() || inst.registers().all(|r| r.bit() & !LOW == 0))
}

fn wishes(body: &Body, loops: &Loops) -> Vec<Wishes> {
    let mut wishes = vec![Wishes::default(); body.register_count as usize];
    for (id, block) in body.blocks.iter().enumerate() {
        for inst in &block.insts {
            if let Some((to, from)) = inst.as_copy() {
                for (register, real) in
                    [(to, from), (from, to)].into_iter().filter(|(_, r)| r.is_physical())
                {
                    wishes[register.index()].hints.push((real, loops.frequency(id)));
                }
            }
            for register in inst.registers().collect::<BTreeSet<_>>() {
                wishes[register.index()].shortened += u64::from(can_be_short(inst));
                wishes[register.index()].frequency += loops.frequency(id);
            }
            for register in &inst.defs {
                let constant =
                    inst.args.first().copied().filter(|a| inst.op == Op::Move && a.is_constant());
                let wish = &mut wishes[register.index()];
                wish.constant =
                    constant.filter(|_| wish.definitions == 0 || wish.constant == constant);
                wish.definitions += 1;
            }
        }
    }
    wishes
}

struct Colouring<'a> {
    nodes: &'a [Node],
    wishes: &'a [Wishes],
    colours: Vec<Option<Reg>>,
    used: Mask,
}

impl Colouring<'_> {
    /// The registers that are free for a value, and those that its neighbours still hope for.
    fn survey(&self, register: u32) -> (Mask, Mask) {
        let node = &self.nodes[register as usize];
        let (mut free, mut wanted) = ((CALLER_SAVED | CALLEE_SAVED) & !node.forbidden, 0);
        for &other in &node.neighbours {
            match self.colours[other as usize] {
                Some(colour) => free &= !colour.bit(),
                None => {
                    let hints = self.wishes[other as usize]
                        .hints
                        .iter()
                        .fold(0, |mask, (r, _)| mask | r.bit());
                    wanted |= hints & !self.nodes[other as usize].forbidden;
                }
            }
        }
        (free, wanted)
    }

    fn colour(&mut self, register: u32, is_essential: bool) -> bool {
        if self.colours[register as usize].is_some() {
            return true;
        }
        // A pair is coloured by its low word.
        let (register, high) = match self.nodes[register as usize].partner {
            Some((partner, true)) => (register, Some(partner)),
            Some((partner, false)) => (partner, Some(register)),
            None => (register, None),
        };
        let wish = &self.wishes[register as usize];
        let (mut free, mut wanted) = self.survey(register);
        if let Some((high_free, high_wanted)) = high.map(|high| self.survey(high)) {
            free &= high_free >> 1 & EVEN;
            wanted |= high_wanted >> 1;
        } else if wish.constant.is_some() && !is_essential {
            // Making a constant again is cheaper than saving a register for it.
            free &= CALLER_SAVED | self.used;
        }

        let gain =
            |real: Reg| wish.hints.iter().filter(|(r, _)| *r == real).map(|(_, n)| n).sum::<u64>();
        let hinted = wish.hints.iter().map(|&(real, _)| real).filter(|real| real.bit() & free != 0);
        let lowest = |mask: Mask| members(free & mask).next().map(Reg);
        let highest = |mask: Mask| members(free & mask).last().map(Reg);
        let choice = (hinted.max_by_key(|&real| gain(real)))
            .or_else(|| lowest(LOW & !wanted))
            .or_else(|| lowest(LOW).filter(|_| wish.shortened > 3))
            .or_else(|| highest(CALLER_SAVED & !wanted))
            .or_else(|| highest(CALLER_SAVED))
            .or_else(|| lowest(self.used))
            // r15 is saved along with the link register.
            .or_else(|| lowest(1 << 15))
            .or_else(|| lowest(CALLEE_SAVED));
        let Some(choice) = choice else { return false };
        for (register, colour) in
            [(register, choice)].into_iter().chain(high.map(|h| (h, Reg(choice.0 + 1))))
        {
            self.colours[register as usize] = Some(colour);
            self.used |= colour.bit();
        }
        true
    }
}

/// Gives each instruction that names a spilled register a short-lived one instead.
fn spill(body: &mut Body, spilled: &BTreeSet<u32>, wishes: &[Wishes], slots: &mut u32) {
    let mut slot_of = BTreeMap::new();
    for &register in spilled.iter().filter(|&&r| wishes[r as usize].constant.is_none()) {
        slot_of.insert(Reg(register), *slots);
        *slots += 1;
    }
    body.rewrite(|builder, _, mut inst| {
        let named: BTreeSet<Reg> = inst.registers().filter(|r| spilled.contains(&r.0)).collect();
        let is_unneeded =
            |r: &Reg| named.contains(r) && (inst.op == Op::Undefined || !slot_of.contains_key(r));
        if inst.defs.iter().any(is_unneeded) {
            return;
        }
        let mut stores = Vec::new();
        for register in named {
            let temporary = builder.temporary();
            match (inst.reads(register), wishes[register.index()].constant) {
                (true, Some(constant)) => builder.emit(Op::Move, &[temporary], &[constant]),
                (true, None) => builder.emit(Op::Reload(slot_of[&register]), &[temporary], &[]),
                (false, _) => {}
            }
            if inst.defs.contains(&register) {
                stores.push(Inst::new(
                    Op::Spill(slot_of[&register]),
                    &[],
                    &[temporary.into()],
                    inst.origin,
                ));
            }
            inst.rename(|other| if other == register { temporary } else { other });
        }
        builder.insts.push(inst);
        builder.insts.extend(stores);
    });
}
