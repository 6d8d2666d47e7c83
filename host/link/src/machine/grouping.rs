//! Brings together the instructions of a block that need the same FPU mode, to save switches.

use super::{
    dependences::{Graph, can_move},
    modes::needed_mode,
    schedule::runs,
};
use crate::ir::{Body, Inst};

pub fn group_by_mode(body: &mut Body) {
    for block in body.blocks.iter_mut().filter(|block| switches(&block.insts) > 1) {
        for run in runs(&block.insts, can_move) {
            let grouped = grouped(&block.insts[run.clone()]);
            if switches(&grouped) < switches(&block.insts[run.clone()]) {
                block.insts.splice(run, grouped);
            }
        }
    }
}

/// Stays in each mode for as long as anything can run in it.
fn grouped(insts: &[Inst]) -> Vec<Inst> {
    let mut mode = insts.iter().find_map(needed_mode);
    // There are no flags before selection.
    let order = Graph::new(insts, &vec![false; insts.len()]).order(|ready| {
        let fits = |&index: &usize| needed_mode(&insts[index]).is_none_or(|m| Some(m) == mode);
        let chosen = ready.iter().copied().find(fits).unwrap_or(ready[0]);
        mode = needed_mode(&insts[chosen]).or(mode);
        chosen
    });
    order.into_iter().map(|index| insts[index].clone()).collect()
}

fn switches(insts: &[Inst]) -> usize {
    let modes: Vec<_> = insts.iter().filter_map(needed_mode).collect();
    modes.windows(2).filter(|pair| pair[0] != pair[1]).count()
}
