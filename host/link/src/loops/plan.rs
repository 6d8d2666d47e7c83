//! Decides how a counted loop would best be unrolled, and what that would cost and win.

use std::collections::BTreeSet;

use eshmem_isa::Condition;
use fixedbitset::FixedBitSet;

use super::{
    comparisons::CYCLES_OF_CALL,
    counted::Counted,
    kernel::{Interface, Kernel},
    linear::Linear,
    streams::{Place, Reach, Streams},
    sums::Sum,
};
use crate::{
    flow::Liveness,
    ir::{Body, Builder, Inst, Op, Reg},
    machine::{Context, overlap},
};

/// How many iterations a pass may do. The last is only for a known number of them.
const FACTORS: [i32; 5] = [1, 2, 4, 8, 16];
/// The most instructions in a pass.
const LONGEST_PASS: usize = 112;
/// The most loaded words in a pass, since they may all need registers at once.
const MOST_LOADED: usize = 36;
/// How many iterations to reckon with where their number is unknown.
const LIKELY_ITERATIONS: u32 = 128;
/// Instructions before and after any unrolled loop, and for each stream and each test.
const SET_UP: [usize; 3] = [8, 2, 4];

/// What is known of a loop, however it is unrolled.
pub struct Survey {
    pub counted: Counted,
    pub sums: Vec<Sum>,
    /// The registers that an iteration leaves to the next.
    pub carried: FixedBitSet,
    /// Those, and the ones that are read after the last.
    pub needed: FixedBitSet,
}

impl Survey {
    pub fn new(counted: Counted, body: &Body, liveness: &Liveness, context: &Context) -> Self {
        let latch = &body.blocks[counted.latch];
        let carried = liveness.live_in[counted.header].clone();
        let mut needed = liveness.live_out(latch);
        needed.extend(latch.terminator().uses().map(Reg::index));
        let (is_needed, is_carried) =
            (|r: Reg| needed.contains(r.index()), |r: Reg| carried.contains(r.index()));
        let candidates = counted.at_end.0.keys().copied().filter(|&r| is_carried(r));
        let sums =
            candidates.filter_map(|r| Sum::find(r, &counted, context, is_needed, is_carried));
        Self { sums: sums.collect(), counted, carried, needed }
    }
}

pub struct Plan {
    /// How many iterations a pass does.
    pub factor: i32,
    /// Holds the number of passes, from before the loop until after it.
    pub passes: Reg,
    pub streams: Streams,
    pub interface: Interface,
    /// The streams that can move in bigger units, and of those the ones whose alignment is known.
    pub pairable: BTreeSet<usize>,
    pub aligned: BTreeSet<usize>,
    /// What suits any alignment.
    pub basic: Estimate,
    /// A second loop, for when every pairable stream is aligned, if that wins enough.
    pub paired: Option<Estimate>,
}

#[derive(Clone, Copy)]
pub struct Estimate {
    pub bytes: u32,
    /// The cycles won each time that the loop is entered.
    pub gain: u32,
}

impl Plan {
    /// The quickest plan for its size, if any is clearly quicker than the loop as it is.
    pub fn best(survey: &Survey, body: &mut Body, context: &Context) -> Option<Self> {
        let counted = &survey.counted;
        let latch = body.blocks[counted.latch].terminator().origin;
        let most = match counted.iterations() {
            _ if context.source.rolled.contains(&latch) => 1,
            Some(iterations) => iterations,
            None => 8,
        };
        let factors = FACTORS.into_iter().filter(|&factor| factor as u32 <= most);
        let mut builder = Builder::new(&mut body.register_count);
        let plans = factors.filter_map(|factor| Self::new(survey, factor, &mut builder, context));
        plans.min_by_key(|&(cost, _)| cost).map(|(_, plan)| plan)
    }

    /// Whether running a few iterations first can align streams that are all misaligned alike. The
    /// plan must then rest on nothing that holds only at the first.
    pub fn can_align_by_peeling(&self, counted: &Counted) -> bool {
        let streams = &self.streams;
        let mut ways =
            self.pairable.iter().map(|&it| (streams.streams[it].stride, streams.unit(it)));
        let Some(way @ (stride, unit)) = ways.next() else { return false };
        let mut accesses = streams.accesses.iter().filter(|it| self.pairable.contains(&it.stream));
        // A stride of an odd number of elements comes to each place in a unit in turn.
        stride % unit != 0
            && ways.all(|other| other == way)
            && accesses.all(|access| stride / access.size.bytes() as i32 % 2 != 0)
            && self.aligned.is_empty()
            && counted.iterations().is_none()
    }

    /// A plan, and its cycles with a surcharge for its size.
    fn new(
        survey: &Survey,
        factor: i32,
        builder: &mut Builder,
        context: &Context,
    ) -> Option<(u64, Self)> {
        let counted = &survey.counted;
        let passes = builder.temporary();
        // A load may rise into the pass before its own, and serve the pass after it.
        let streams_within = |passes_in_window: i32| {
            let iterations = Linear::from(passes) * factor;
            Streams::of(counted, &Reach { window: passes_in_window * factor, iterations })
        };
        let mut streams = streams_within(3);
        let mut interface = Interface::new(survey, &streams, factor, true, builder, context);
        if !interface.hands_on_loads() {
            streams = streams_within(2);
            interface = Interface::new(survey, &streams, factor, false, builder, context);
        }
        let pairable = pairable(&streams, factor);
        let is_known = |&stream: &usize| {
            streams.streams[stream].placement(counted, context).is_remainder_known
        };
        let aligned: BTreeSet<usize> = pairable.iter().copied().filter(is_known).collect();

        let set_up =
            SET_UP[0] + SET_UP[1] * streams.streams.len() + SET_UP[2] * streams.tests.len();
        let (iterations, left_over) = match counted.iterations() {
            Some(known) => (known.min(1 << 16), known % factor as u32),
            None => (LIKELY_ITERATIONS + factor as u32 / 4, factor as u32 / 4),
        };
        let rolled = overlap::cycles_as_it_is(&with_tests(counted), context);
        let mut measure = |paired: &BTreeSet<usize>| {
            let kernel = Kernel::build(survey, &streams, &interface, factor, paired, builder);
            let loads = kernel.iter().filter(|inst| matches!(inst.op, Op::Load(..)));
            let loaded: usize = loads.map(|inst| inst.defs.len()).sum();
            (kernel.len() <= LONGEST_PASS && loaded <= MOST_LOADED).then(|| {
                let (pass, copied) = overlap::estimate(&kernel, context);
                let unrolled = iterations / factor as u32 * pass + left_over * rolled;
                ((set_up + copied) as u32 + unrolled, 4 * (kernel.len() + copied) as u32)
            })
        };
        let (cycles, bytes) = measure(&aligned)?;
        let bytes = bytes + 3 * set_up as u32;
        let second = (aligned != pairable).then(|| measure(&pairable)).flatten();
        let second = second.filter(|&(quicker, _)| is_clearly_less(quicker, cycles));
        let quickest = second.map_or(cycles, |(quicker, _)| quicker);
        if !is_clearly_less(cycles, iterations * rolled) {
            return None;
        }
        let basic = Estimate { bytes, gain: iterations * rolled - cycles };
        let paired = second.map(|(quicker, bytes)| Estimate { bytes, gain: cycles - quicker });
        let cost = u64::from(quickest + cycles) * u64::from(2048 + bytes);
        Some((cost, Self { factor, passes, streams, interface, pairable, aligned, basic, paired }))
    }
}

fn is_clearly_less(new: u32, old: u32) -> bool {
    new + old / 12 < old
}

/// An iteration as it costs now: a comparison and a branch for each test, and its calls.
fn with_tests(counted: &Counted) -> Vec<Inst> {
    let filler = Inst::new(Op::Fence, &[], &[], 0);
    let branch = Inst::new(Op::Branch(Condition::Ne), &[], &[], 0);
    let work = counted.insts.iter().filter(|inst| inst.op != Op::Move).cloned();
    let calls = counted.insts.iter().filter(|inst| matches!(inst.op, Op::Builtin(_))).count();
    let others = 2 * counted.limits.len() - 1 + CYCLES_OF_CALL * calls;
    work.chain(vec![filler; others]).chain([branch]).collect()
}

/// The streams in which a pass has enough neighbours to fill a unit.
fn pairable(streams: &Streams, factor: i32) -> BTreeSet<usize> {
    let has_neighbours = |&stream: &usize| {
        let unit = streams.unit(stream);
        let fills_unit = |places: BTreeSet<Place>| {
            places.iter().any(|&(_, offset, bytes)| {
                let mut parts = (offset..offset + unit).step_by(bytes as usize);
                parts.all(|part| places.contains(&(stream, part, bytes)))
            })
        };
        streams.streams[stream].stride * factor % unit == 0
            && [false, true]
                .into_iter()
                .any(|stores| fills_unit(streams.movable(stream, stores, factor)))
    };
    (0..streams.streams.len()).filter(has_neighbours).collect()
}
