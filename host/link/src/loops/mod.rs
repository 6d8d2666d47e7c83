//! Unrolls inner loops, so that their iterations can overlap and share loads.
//!
//! The loop as it was written stays behind the unrolled one. It takes the iterations that are left
//! over, and all of them if the arrays overlap. So unrolling only ever adds bytes, and `budget.rs`
//! decides which loops get them.

mod comparisons;
mod counted;
mod kernel;
mod linear;
mod plan;
mod streams;
mod sums;
mod surroundings;

use crate::{
    flow::{self, Liveness, Loops},
    ir::{Body, Op},
    machine::Context,
};
use counted::Counted;
pub use plan::Estimate;
use plan::{Plan, Survey};

/// A loop that would be quicker unrolled.
pub struct Offer {
    /// The RV32 address of its last branch, by which it is known.
    pub origin: u32,
    /// Those of its other instructions.
    pub origins: Vec<u32>,
    /// A guess at how often a call enters it.
    pub entries: u64,
    pub loads: bool,
    pub splits_sums: bool,
    pub basic: Estimate,
    /// What a second loop for aligned arrays would add.
    pub paired: Option<Estimate>,
}

/// The loops with an origin that `is_wanted`, each with its plan.
fn plans(
    body: &mut Body,
    context: &Context,
    is_wanted: impl Fn(u32) -> bool,
) -> Vec<(Offer, Survey, Plan)> {
    let (loops, mut liveness, mut plans) = (Loops::of(body), None, Vec::new());
    for found in loops.loops.iter().filter(|found| loops.is_innermost(found)) {
        let Some(counted) = Counted::find(body, found, context) else { continue };
        let origin = body.blocks[counted.latch].terminator().origin;
        if !context.source.eligible.contains(&origin) || !is_wanted(origin) {
            continue;
        }
        let liveness = liveness.get_or_insert_with(|| Liveness::of(body));
        let survey = Survey::new(counted, body, liveness, context);
        let Some(plan) = Plan::best(&survey, body, context) else { continue };
        let insts = &survey.counted.insts;
        let offer = Offer {
            origin,
            origins: insts.iter().map(|inst| inst.origin).collect(),
            entries: loops.frequency(survey.counted.preheader),
            loads: insts.iter().any(|inst| matches!(inst.op, Op::Load(..))),
            splits_sums: insts.iter().any(|inst| context.source.loose.contains(&inst.origin)),
            basic: plan.basic,
            paired: plan.paired,
        };
        plans.push((offer, survey, plan));
    }
    plans
}

pub fn offers(body: &Body, context: &Context) -> Vec<Offer> {
    let mut body = body.clone();
    crate::optimise::branches::add_preheaders(&mut body);
    plans(&mut body, context, |_| true).into_iter().map(|(offer, ..)| offer).collect()
}

pub fn unroll(body: &mut Body, context: &Context) {
    for (offer, survey, plan) in
        plans(body, context, |origin| context.unrolled.contains_key(&origin))
    {
        let has_paired = context.unrolled[&offer.origin] && plan.paired.is_some();
        surroundings::add(body, &survey, &plan, has_paired, context);
    }
    flow::remove_unreachable(body);
}
