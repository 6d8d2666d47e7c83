//! Gives a register of its own to each web: the definitions that share a use, with their uses.
//!
//! Most registers then have one definition, and the allocator is free of the compiler's choices.

use std::collections::HashMap;

use crate::{
    flow::{Liveness, UnionFind},
    ir::{Body, Reg},
};

pub fn rename(body: &mut Body) {
    let liveness = Liveness::of(body);
    let mut webs = UnionFind::new(64);
    let at_start: Vec<Vec<(usize, u32)>> = (liveness.live_in.iter())
        .map(|live| live.ones().filter(|&r| r >= 64).map(|r| (r, webs.add())).collect())
        .collect();

    let mut current: Vec<u32> = (0..body.register_count).collect();
    for (id, block) in body.blocks.iter_mut().enumerate() {
        at_start[id].iter().for_each(|&(register, web)| current[register] = web);
        for inst in &mut block.insts {
            let tied = inst.tied().map(|(register, _)| register);
            inst.rename_uses(|register| Reg(current[register.index()]));
            for register in inst.defs.iter_mut().filter(|register| !register.is_physical()) {
                if tied != Some(*register) {
                    current[register.index()] = webs.add();
                }
                *register = Reg(current[register.index()]);
            }
        }
        for &(register, web) in block.successors.iter().flat_map(|&next| &at_start[next]) {
            webs.union(web, current[register]);
        }
    }

    let mut numbers = HashMap::new();
    for inst in body.insts_mut() {
        inst.rename(|register| {
            if register.is_physical() {
                return register;
            }
            let next = Reg(64 + numbers.len() as u32);
            *numbers.entry(webs.find(register.0)).or_insert(next)
        });
    }
    body.register_count = 64 + numbers.len() as u32;
}
