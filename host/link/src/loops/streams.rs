//! Sorts a loop's accesses into streams, and works out which of them may change places.
//!
//! A stream is the accesses whose addresses lie a constant apart and move together. Within one,
//! overlaps are plain to see. Between two, a test before the loop rules them out, so the source
//! need not promise anything, and arrays that do overlap get the loop as it was written.

use std::collections::BTreeSet;

use eshmem_isa::Size;

use super::{
    counted::{Counted, LONGEST_STEP},
    linear::{Linear, Term},
};
use crate::{
    ir::{Op, Reg},
    machine::Context,
};

/// How far apart the accesses of a stream may lie. Further ones are likely to be other arrays'.
const WIDEST: u32 = 256;
/// More tests than this cost more than they are likely to win.
const MOST_TESTS: usize = 8;

/// Some bytes of a stream: the stream, their offset in a pass, and how many there are.
pub type Place = (usize, i32, u32);

pub struct Stream {
    /// The address of its first access in the first iteration.
    pub start: Linear,
    pub stride: i32,
}

#[derive(Clone, Copy)]
pub struct Access {
    /// Of its instruction.
    pub index: usize,
    pub stream: usize,
    pub is_store: bool,
    pub size: Size,
    /// From its stream's start, in the first iteration.
    pub offset: i32,
    /// How much further an index that the loop reads or computes may take it.
    pub spread: i32,
    /// Whether it is a load that may pass the stores before it.
    pub is_free: bool,
}

impl Access {
    fn end(self) -> i32 {
        self.offset + self.spread + self.size.bytes() as i32
    }
}

/// The loop may be reordered if `value` is at least `limit`, as unsigned numbers.
#[derive(PartialEq)]
pub struct Test {
    pub value: Linear,
    pub limit: Linear,
}

pub struct Streams {
    pub streams: Vec<Stream>,
    /// Those whose addresses follow no rule are left out.
    pub accesses: Vec<Access>,
    pub tests: Vec<Test>,
    /// The streams whose overlaps were ruled out by their addresses. A core's SRAM has a second
    /// address, so they must be local.
    pub compared: Vec<usize>,
    /// Whether a store may wait for the next, past any access between them.
    pub may_delay_stores: bool,
}

/// Which accesses may change places: those of up to `window` iterations in a row, of the
/// `iterations` that run in all.
pub struct Reach {
    pub window: i32,
    pub iterations: Linear,
}

impl Streams {
    pub fn of(counted: &Counted, reach: &Reach) -> Self {
        let mut found = Self::unordered(counted);
        let is_store = |index: usize| matches!(counted.insts[index].op, Op::Store(..));
        let all: Vec<_> =
            (0..counted.insts.len()).filter(|&i| counted.insts[i].op.access().is_some()).collect();
        let is_wild = |&index: &usize| found.accesses.iter().all(|access| access.index != index);
        let wild: Vec<usize> = all.into_iter().filter(is_wild).collect();
        if wild.iter().any(|&index| is_store(index)) {
            return found;
        }

        let stores: Vec<Access> = found.accesses.iter().copied().filter(|a| a.is_store).collect();
        let mut is_all_free = wild.is_empty();
        for at in 0..found.accesses.len() {
            let (later, stream) = (found.accesses[at], found.accesses[at].stream);
            // One test serves a stream's loads, and one its stores.
            let alike = |a: &Access| a.stream == stream && a.is_store == later.is_store;
            let group: Vec<Access> = found.accesses.iter().copied().filter(alike).collect();
            let mut own = stores.iter().filter(|store| store.stream == stream);
            let stride = found.streams[stream].stride;
            let is_free = own.all(|&store| !may_meet(store, later, stride, reach.window))
                && (later.is_store && !is_all_free
                    || (0..found.streams.len()).filter(|&other| other != stream).all(|other| {
                        let earlier = stores.iter().copied().filter(|store| store.stream == other);
                        found.separate(&earlier.collect::<Vec<_>>(), &group, counted, reach)
                    }));
            found.accesses[at].is_free = is_free && !later.is_store;
            is_all_free &= is_free;
        }
        found.may_delay_stores = is_all_free;
        if found.tests.len() > MOST_TESTS { Self::unordered(counted) } else { found }
    }

    /// What an access moves in iteration `n` of a pass.
    pub fn place(&self, access: &Access, n: i32) -> Place {
        (access.stream, access.offset + n * self.streams[access.stream].stride, access.size.bytes())
    }

    /// Whether an access goes through a pointer that steps with its stream.
    pub fn has_pointer(&self, access: &Access) -> bool {
        access.spread == 0 && self.streams[access.stream].stride != 0
    }

    /// The bytes that a stream's accesses may share: a doubleword if it has words, or else a word.
    pub fn unit(&self, stream: usize) -> i32 {
        let has_words = self.accesses.iter().any(|it| it.stream == stream && it.size == Size::Word);
        if has_words { 8 } else { 4 }
    }

    /// Whether an access may change its place, to join others. Narrow stores would gain nothing.
    pub fn may_pair(&self, access: &Access) -> bool {
        self.has_pointer(access)
            && (access.size == Size::Word || (!access.is_store && self.unit(access.stream) == 4))
            && if access.is_store { self.may_delay_stores } else { access.is_free }
    }

    /// What a pass of `factor` iterations loads, or stores, by accesses that may join others.
    pub fn movable(&self, stream: usize, is_store: bool, factor: i32) -> BTreeSet<Place> {
        let alike =
            self.accesses.iter().filter(|it| it.stream == stream && it.is_store == is_store);
        let movable = alike.filter(|access| self.may_pair(access));
        movable.flat_map(|access| (0..factor).map(|n| self.place(access, n))).collect()
    }

    /// The streams, with every access in its place.
    fn unordered(counted: &Counted) -> Self {
        let (mut streams, mut accesses) = (Vec::<Stream>::new(), Vec::new());
        for (index, inst) in counted.insts.iter().enumerate() {
            let Some((size, _)) = inst.op.access() else { continue };
            let mut address = counted.args[index][0].clone() + counted.args[index][1].clone();
            let mut spread = 0;
            address.terms.retain(|&term, &mut factor| {
                let bound = counted.bound(term).filter(|_| (1..=64).contains(&factor));
                spread += bound.unwrap_or(0) * factor;
                bound.is_none()
            });
            let is_short = |stride: &i32| stride.unsigned_abs() <= LONGEST_STEP;
            let Some(stride) = counted.stride(&address).filter(is_short) else { continue };
            let near = streams.iter().enumerate().find_map(|(stream, other)| {
                let offset = (address.clone() - other.start.clone()).as_number()?;
                (offset.unsigned_abs() <= WIDEST).then_some((stream, offset))
            });
            let (stream, offset) = near.unwrap_or_else(|| {
                streams.push(Stream { start: address, stride });
                (streams.len() - 1, 0)
            });
            let is_store = matches!(inst.op, Op::Store(..));
            accesses.push(Access { index, stream, is_store, size, offset, spread, is_free: false });
        }
        Self { streams, accesses, tests: Vec::new(), compared: Vec::new(), may_delay_stores: false }
    }

    /// Adds the test that none of one stream's `stores` is followed by an access of another's
    /// `later` ones to the same bytes. Returns whether it can succeed.
    fn separate(
        &mut self,
        stores: &[Access],
        later: &[Access],
        counted: &Counted,
        reach: &Reach,
    ) -> bool {
        let Some(first_store) = stores.first() else { return true };
        let pair = [first_store.stream, later[0].stream];
        let [ours, theirs] = pair.map(|stream| &self.streams[stream]);
        let [(low, high), (their_low, their_high)] = [stores, later].map(|group| {
            let (starts, ends) = (group.iter().map(|a| a.offset), group.iter().map(|a| a.end()));
            (starts.fold(i32::MAX, i32::min), ends.fold(i32::MIN, i32::max))
        });
        // They meet only if our start, less theirs, lies strictly between these.
        let (mut least, mut most) =
            (Linear::from(their_low - high), Linear::from(their_high - low));
        if ours.stride == theirs.stride {
            let is_ever_first = later.iter().any(|access| access.index > first_store.index);
            let moves = [i32::from(!is_ever_first), reach.window - 1].map(|n| n * ours.stride);
            (least, most) = (least + moves[0].min(moves[1]), most + moves[0].max(moves[1]));
        } else {
            for stride in [theirs.stride, -ours.stride] {
                let end = if stride < 0 { &mut least } else { &mut most };
                *end = end.clone() + (reach.iterations.clone() - 1) * stride;
            }
        }
        let value = ours.start.clone() - theirs.start.clone() - least.clone() - 1;
        let test = Test { value, limit: most - least - 1 };
        match (counted.known(&test.value), test.limit.as_number()) {
            (Some(value), Some(limit)) if (value as u32) < limit as u32 => return false,
            (Some(_), Some(_)) => {}
            _ if self.tests.contains(&test) => {}
            _ => self.tests.push(test),
        }
        self.compared.extend(pair);
        true
    }
}

/// Whether `later` may touch what `store` of its own stream wrote within the window before it.
fn may_meet(store: Access, later: Access, stride: i32, window: i32) -> bool {
    (i32::from(later.index <= store.index)..window).any(|distance| {
        let moved = distance * stride;
        store.offset < later.end() + moved && later.offset + moved < store.end()
    })
}

/// What the code before a loop shows of a stream's start.
pub struct Placement {
    pub is_local: bool,
    /// Its address modulo 8, if whatever is unknown about it is a multiple of 8.
    pub likely_remainder: i32,
    pub is_remainder_known: bool,
}

impl Stream {
    pub fn placement(&self, counted: &Counted, context: &Context) -> Placement {
        let start = counted.at_start.substitute(&self.start);
        let is_local = match start.only_term() {
            Some(Term::Base(base)) => context.distance(base).is_some(),
            term => term == Some(Term::Reg(Reg::SP)),
        };
        let is_aligned = |(&term, &factor): (&Term, &i32)| match term {
            _ if factor % 8 == 0 => true,
            Term::Base(base) => context.is_aligned_for_loops(base),
            _ => term == Term::Reg(Reg::SP),
        };
        let is_remainder_known = start.terms.iter().all(is_aligned);
        Placement { is_local, likely_remainder: start.offset & 7, is_remainder_known }
    }
}
