//! Sets side by side the calls that a communicator's members make as their first collective, their
//! second, and so on.

use std::collections::{BTreeMap, HashMap, VecDeque};

use eshmem_contract::probe::mpi::{ANY, IN_PLACE, operator};
use eshmem_contract::probe::{Call, Collective as Kind};
use eshmem_host::mpi::{Communicator, Context, Items};

use super::buffering::{Key, Position};
use super::{buffer_of, type_clash};
use crate::check::buffers::{Buffer, Caller};
use crate::check::{Checker, FindingKind};
use crate::sites::SiteId;

/// A collective that a rank has just begun.
#[derive(Clone)]
pub struct Begun {
    pub site: SiteId,
    pub buffers: Vec<Buffer>,
    /// What it waits for, if no member can finish before all have begun.
    pub synchronises: Option<Key>,
}

/// One member's call.
#[derive(Clone, Copy)]
pub struct Member {
    pub site: SiteId,
    pub comm: Communicator,
    pub kind: Kind,
    pub root: u32,
    pub operator: u32,
    pub from: Items,
    pub to: Items,
    position: Position,
}

#[derive(Default)]
struct Round {
    members: Vec<Member>,
    /// In a `v` collective, the first end told of the block from one rank to another.
    blocks: HashMap<[u32; 2], (Member, Items)>,
}

#[derive(Default)]
struct History {
    /// The number of the first round that is kept.
    first: u64,
    rounds: VecDeque<Round>,
    /// How many each rank has begun.
    begun: BTreeMap<u32, u64>,
    /// Once its members are out of step, no later round means anything.
    is_broken: bool,
}

pub struct Collectives {
    histories: BTreeMap<Context, History>,
    /// Each PE's latest call, and its number.
    latest: Vec<Option<(Member, u64)>>,
}

impl Collectives {
    pub fn new(pes: usize) -> Self {
        Self { histories: BTreeMap::new(), latest: vec![None; pes] }
    }
}

impl Member {
    pub fn is_root(&self) -> bool {
        self.comm.rank == self.root
    }

    pub fn varies(&self) -> bool {
        self.from.count == ANY || self.to.count == ANY
    }

    /// What it sends and what it receives, where that counts, each with how many such blocks.
    pub fn sides(&self) -> [Option<(Items, u32)>; 2] {
        let (all, at_root) = (self.comm.size, u32::from(self.is_root()));
        let (from, blocks) = match self.kind {
            Kind::Barrier => (self.from, [0, 0]),
            Kind::Broadcast => (self.to, [at_root, 1 - at_root]),
            Kind::Gather => (self.from, [1, all * at_root]),
            Kind::Scatter => (self.from, [all * at_root, 1]),
            Kind::GatherToAll => (self.from, [1, all]),
            Kind::AllToAll => (self.from, [all, all]),
            Kind::Reduce => (self.from, [1, at_root]),
            Kind::ReduceAndScatter => (self.from, [all, 1]),
            Kind::ReduceToAll | Kind::Scan | Kind::ExclusiveScan => (self.from, [1, 1]),
        };
        let sides = [(from, blocks[0]), (self.to, blocks[1])];
        sides.map(|(items, blocks)| {
            (items.buffer != IN_PLACE && blocks > 0).then_some((items, blocks))
        })
    }
}

impl Checker {
    pub(super) fn begin_collective(&mut self, caller: Caller, call: Call) {
        let Call::MpiCollective {
            kind,
            comm,
            root,
            operator,
            from,
            from_count,
            from_type,
            to,
            to_count,
            to_type,
        } = call
        else {
            return;
        };
        let (Caller { pe, site, .. }, mpi) = (caller, &mut self.mpi);
        mpi.collectives.latest[pe] = None;
        let known = Kind::from_number(kind).zip(mpi.messages.communicator(pe, comm));
        let Some((kind, comm)) = known.filter(|(_, comm)| root < comm.size) else { return };
        let from = mpi.messages.items(pe, from, from_count, from_type);
        let to = mpi.messages.items(pe, to, to_count, to_type);
        let position = mpi.unbuffered.position(pe);
        let member = Member { site, comm, kind, root, operator, from, to, position };

        let buffers = self.check_buffers(caller, &member);
        let number = self.add_member(member);
        let needs_all = matches!(kind, Kind::ReduceToAll | Kind::GatherToAll | Kind::AllToAll);
        let synchronises = (kind == Kind::Barrier || needs_all && to.bytes() > Some(0))
            .then_some(Key::Collective(comm.context, number, pe));
        self.mpi.ranks[pe].collective = Some(Begun { site, buffers, synchronises });
        self.mpi.collectives.latest[pe] = Some((member, number));
        match kind {
            _ if !member.varies() => {}
            Kind::Gather if from.buffer != IN_PLACE => self.add_block(pe, [comm.rank, root], from),
            Kind::Scatter if to.buffer != IN_PLACE => self.add_block(pe, [root, comm.rank], to),
            Kind::GatherToAll if from.buffer != IN_PLACE => {
                (0..comm.size).for_each(|other| self.add_block(pe, [comm.rank, other], from))
            }
            _ => {}
        }
    }

    fn check_buffers(&mut self, caller: Caller, member: &Member) -> Vec<Buffer> {
        let sides = member.sides().into_iter().zip([false, true]);
        let buffers = sides.filter_map(|(side, is_written)| {
            let (items, blocks) = side?;
            buffer_of(Items { count: items.count.checked_mul(blocks)?, ..items }, is_written)
        });
        let buffers: Vec<_> = buffers.collect();
        // In place, the operands are in the destination.
        if let Some((&source, (_, size))) = buffers.first().zip(member.from.element())
            && operator(member.operator).is_some()
            && source.is_dense
            && self.check_bounds(caller, source, caller.pe)
        {
            self.check_operands(caller, source, size);
        }
        buffers.iter().for_each(|&buffer| self.check_own(caller, buffer));
        buffers
    }

    /// Gives the number of the round that it is in.
    fn add_member(&mut self, member: Member) -> u64 {
        let Communicator { context, rank, size } = member.comm;
        let history = self.mpi.collectives.histories.entry(context).or_default();
        let count = history.begun.entry(rank).or_default();
        let number = std::mem::replace(count, *count + 1);
        let Some(index) = number.checked_sub(history.first).filter(|_| !history.is_broken) else {
            return number;
        };
        if history.rounds.len() as u64 == index {
            history.rounds.push_back(Round::default());
        }
        let members = &mut history.rounds[index as usize].members;
        members.push(member);
        if members.len() == size as usize {
            let members = std::mem::take(members);
            // All have left the rounds before this one.
            history.rounds.drain(..index as usize);
            history.first = number;
            let positions: Vec<_> = members.iter().map(|member| member.position).collect();
            if matches!(
                member.kind,
                Kind::Barrier | Kind::ReduceToAll | Kind::GatherToAll | Kind::AllToAll
            ) {
                for &(pe, _) in &positions {
                    self.mpi
                        .unbuffered
                        .resolve(Key::Collective(context, number, pe), positions.clone());
                }
            }
            self.compare_round(members);
        }
        number
    }

    fn compare_round(&mut self, mut members: Vec<Member>) -> bool {
        members.sort_by_key(|member| member.comm.rank);
        let agree = self.compare_members(&members);
        if let Some(history) = self.mpi.collectives.histories.get_mut(&members[0].comm.context) {
            history.is_broken |= !agree;
        }
        agree
    }

    /// Checks the block of `rank`, which is `offset` items into a collective's array.
    pub(super) fn check_block(&mut self, caller: Caller, items: Items, offset: i32, rank: u32) {
        let Some((member, _)) =
            self.mpi.collectives.latest[caller.pe].filter(|(it, _)| it.varies())
        else {
            return;
        };
        let is_sent = matches!(member.kind, Kind::Scatter | Kind::AllToAll)
            && items.buffer == member.from.buffer;
        let ends = if is_sent { [member.comm.rank, rank] } else { [rank, member.comm.rank] };
        self.add_block(caller.pe, ends, items);
        // The array's own object is the one that the block must stay in.
        let distance = items.datatype.map_or(0, |it| i64::from(offset) * i64::from(it.extent));
        if let Some((first, distance)) =
            buffer_of(items, !is_sent).zip(u64::try_from(distance).ok())
        {
            self.check_bounds(caller, Buffer { bytes: first.bytes + distance, ..first }, caller.pe);
        }
    }

    fn add_block(&mut self, pe: usize, ends: [u32; 2], items: Items) {
        let Collectives { histories, latest } = &mut self.mpi.collectives;
        let Some((member, number)) = latest[pe] else { return };
        let history = histories.get_mut(&member.comm.context).filter(|it| !it.is_broken);
        let Some(round) =
            history.and_then(|it| it.rounds.get_mut(number.checked_sub(it.first)? as usize))
        else {
            return;
        };
        let &mut (other, others) = round.blocks.entry(ends).or_insert((member, items));
        let differ = others.bytes().zip(items.bytes()).is_some_and(|(a, b)| a != b);
        let clashes = type_clash(others, items) == Some(FindingKind::Type);
        if (other.kind, other.root) == (member.kind, member.root) && (differ || clashes) {
            self.report(FindingKind::Mismatch, [other.site, member.site], |this| {
                let line = |member: Member, items| {
                    format!("  Rank {} gives {items} {}", member.comm.rank, this.site(member.site))
                };
                format!(
                    "mismatched collectives: the block from rank {} to rank {} has two counts or types\n{}\n{}\n  What one rank sends must be just what the other expects.",
                    ends[0], ends[1], line(other, others), line(member, items)
                )
            });
        }
    }

    /// Compares the rounds that some members have not joined, and reports those who never will.
    pub(super) fn compare_open_collectives(&mut self) {
        let histories = self.mpi.collectives.histories.values().filter(|it| !it.is_broken);
        let open =
            histories.filter_map(|it| it.rounds.iter().find(|round| !round.members.is_empty()));
        for members in open.map(|round| round.members.clone()).collect::<Vec<_>>() {
            let first = members[0];
            let is_absent = |rank| members.iter().all(|member| member.comm.rank != rank);
            let mut finalized = self.mpi.ranks.iter().enumerate().filter_map(|(pe, rank)| {
                Some((self.mpi.messages.rank_in(pe, first.comm.context)?, rank.finalized_at?))
            });
            let absent = finalized.find(|&(rank, _)| is_absent(rank));
            if self.compare_round(members)
                && let Some((rank, finalize)) = absent
            {
                self.report(FindingKind::Mismatch, [first.site, finalize], |this| {
                    format!(
                        "mismatched collectives: rank {rank} never joins one\n  Rank {} is {}\n  Rank {rank} has gone on, and is {}\n  Every member of a communicator must make the same collective calls in the same order.",
                        first.comm.rank, this.site(first.site), this.site(finalize)
                    )
                });
            }
        }
    }
}
