//! Bounds the stack by the deepest chain of calls.
//!
//! A call through a pointer may reach any function whose address is taken. Each interrupt
//! handler may run on top of the deepest chain, and of the other handlers. A chain ends where a panic
//! is announced, since the host then finds the core another stack.

use std::collections::BTreeSet;

use crate::{
    flow,
    ir::{Callee, FunctionId},
    place::{self, Placement},
    program::{Code, Program},
};

/// What an unbounded stack gets beyond its deepest chain without repetition, if there is room.
const UNBOUNDED_EXTRA: u32 = 2048;
/// What it must get.
const UNBOUNDED_LEAST_EXTRA: u32 = 256;
/// What a panic must have, for values within values.
const UNBOUNDED_PANIC_EXTRA: u32 = 512;

pub struct Stack {
    /// The bytes of the deepest chain found in which no function repeats.
    pub bytes: u32,
    /// What no such chain exceeds. It is more only where calls may form a cycle.
    ceiling: u32,
    /// That chain, from the entry on.
    pub chain: Vec<FunctionId>,
    /// A function that may call itself, or whose frame has no fixed size.
    pub unbounded_by: Option<FunctionId>,
    /// The bytes that an announced panic needs.
    pub for_panics: u32,
    /// Whether a heap lies under the reserve. Otherwise the stack has all that is free anyway.
    pub has_neighbour: bool,
}

impl Stack {
    pub fn least(&self) -> u32 {
        self.bytes + self.unbounded_by.map_or(0, |_| UNBOUNDED_LEAST_EXTRA)
    }

    /// What to reserve if there is room.
    pub fn reserve(&self) -> u32 {
        if self.has_neighbour { self.wanted() } else { self.least() }
    }

    pub fn wanted(&self) -> u32 {
        self.ceiling.max(self.bytes + self.unbounded_by.map_or(0, |_| UNBOUNDED_EXTRA))
    }
}

pub fn frame_size(code: &Code) -> u32 {
    match code {
        Code::Compiled(body) => body.frame.size as u32,
        Code::Routine(routine) => routine.stack,
        Code::Unread => 0,
    }
}

pub fn analyse(program: &Program, placement: &Placement) -> Stack {
    let Placement { announcers, pointed_to, .. } = placement;
    let (start, handlers) = (Vec::from_iter(program.vectors[0]), program.handlers());
    let mut stack = bound(program, &start, &handlers, pointed_to, announcers);
    if !announcers.is_empty() {
        let (starts, anywhere) =
            (Vec::from_iter(announcers.iter().copied()), program.address_taken());
        let panic = bound(program, &starts, &handlers, &anywhere, &BTreeSet::new());
        let extra = panic.unbounded_by.map_or(0, |_| UNBOUNDED_PANIC_EXTRA);
        stack.for_panics = panic.ceiling.max(panic.bytes + extra).next_multiple_of(16);
    }
    stack
}

/// The worst case from any of `starts`, if no call of the functions in `left_out` counts.
fn bound(
    program: &Program,
    starts: &[FunctionId],
    handlers: &[FunctionId],
    pointed_to: &BTreeSet<FunctionId>,
    left_out: &BTreeSet<FunctionId>,
) -> Stack {
    let callees = |id: FunctionId| {
        let is_indirect = match &program.functions[id].code {
            Code::Compiled(body) => body
                .insts()
                .any(|inst| inst.op.call().is_some_and(|call| call.callee == Callee::Indirect)),
            code => matches!(code, Code::Routine(routine) if routine.calls_through_pointer),
        };
        let mut callees = program.callees(id);
        callees.extend(pointed_to.iter().filter(|_| is_indirect));
        callees.retain(|callee| !left_out.contains(callee));
        callees
    };

    // For each function, the bytes that it and its callees take, and its deepest callee.
    let mut depths: Vec<Option<(u32, Option<FunctionId>)>> = vec![None; program.functions.len()];
    let mut unbounded_by = None;
    let order = flow::postorder(depths.len(), [starts, handlers].concat(), callees);
    for &id in &order {
        let (function, callees) = (&program.functions[id], callees(id));
        let is_recursive = callees.iter().any(|&callee| depths[callee].is_none());
        if is_recursive || function.body().is_some_and(|body| body.frame.is_dynamic) {
            unbounded_by.get_or_insert(id);
        }
        let deepest =
            callees.into_iter().filter_map(|callee| Some((depths[callee]?.0, callee))).max();
        let inline = program.pieces_of(id).map(|piece| piece.stack).max().unwrap_or(0);
        let bytes = frame_size(&function.code) + inline + deepest.map_or(0, |(bytes, _)| bytes);
        depths[id] = Some((bytes, deepest.map(|(_, callee)| callee)));
    }
    let ceilings = ceilings(program, &order, callees);
    let worst = |bytes: &dyn Fn(&FunctionId) -> u32| {
        starts.iter().map(bytes).max().unwrap_or(0) + handlers.iter().map(bytes).sum::<u32>()
    };
    Stack {
        bytes: worst(&|&id| depths[id].map_or(0, |(bytes, _)| bytes)),
        ceiling: worst(&|&id| ceilings[id]),
        chain: std::iter::successors(starts.first().copied(), |&id| depths[id]?.1).collect(),
        unbounded_by,
        for_panics: 0,
        has_neighbour: place::has_heap(program),
    }
}

/// For each function, what a chain from it takes if it passes through all of every cycle it meets.
fn ceilings(
    program: &Program,
    postorder: &[FunctionId],
    callees: impl Fn(FunctionId) -> Vec<FunctionId>,
) -> Vec<u32> {
    let count = program.functions.len();
    let groups = flow::components(count, postorder, &callees);
    let mut ceilings = vec![0; count];
    for group in groups.iter().rev() {
        let own: u32 = group.iter().map(|&id| frame_size(&program.functions[id].code)).sum();
        let below = group.iter().flat_map(|&id| callees(id)).map(|id| ceilings[id]).max();
        group.iter().for_each(|&id| ceilings[id] = own + below.unwrap_or(0));
    }
    ceilings
}
