//! What the MPI standard says has become of each message, worked out from the calls alone.
//!
//! The relay explains deadlocks with it, and the checker builds on it. `S` names a call's place.

mod describe;
mod matching;
mod objects;

use std::collections::{BTreeMap, HashMap, VecDeque};

use eshmem_contract::probe::mpi::{ANY, NO_PEER, RANK_BITS};
use eshmem_contract::probe::{Call, Transfer};
pub use objects::{Communicator, Context, Datatype, Items};

/// One end of a message.
#[derive(Clone, Copy, Debug)]
pub struct End<S> {
    /// Unique among all that have begun.
    pub id: u64,
    /// The PE that has this end.
    pub pe: usize,
    /// The call that began it.
    pub site: S,
    /// What it does.
    pub transfer: Transfer,
    /// The data, or the room for it.
    pub items: Items,
    /// The communicator.
    pub comm: Communicator,
    /// The rank at the other end, or [`ANY`].
    pub peer: u32,
    /// The tag, or [`ANY`].
    pub tag: u32,
    /// Its request, unless the call blocks.
    pub request: Option<u32>,
}

/// What a call has changed.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a, S> {
    /// A send or a receive has begun.
    Began(&'a End<S>),
    /// A send has met its receive.
    Matched(&'a End<S>, &'a End<S>),
    /// The program has seen the end of a receive or of a request.
    Completed(&'a End<S>),
}

/// The messages of a whole job.
pub struct Messages<S> {
    pes: Vec<Pe<S>>,
    /// The sends that no receive has taken, in order, by context, receiving rank and sending rank.
    sends: BTreeMap<(Context, u32, u32), VecDeque<End<S>>>,
    last_id: u64,
}

struct Pe<S> {
    communicators: HashMap<u32, Communicator>,
    datatypes: HashMap<u32, Datatype>,
    /// The transfer that the next request stands for.
    prepared: Option<End<S>>,
    /// The transfer of each request, and whether it is under way.
    requests: HashMap<u32, (End<S>, bool)>,
    /// Those that have no message yet, in order.
    receives: VecDeque<End<S>>,
    /// The receive that the next [`Call::MpiReceived`] is about.
    completing: Option<End<S>>,
    /// The latest call, if it blocks.
    blocked_in: Option<End<S>>,
    /// Receives from any source have left it open which took which message.
    is_uncertain: bool,
}

impl<S: Copy> Messages<S> {
    /// None yet, on this many PEs.
    pub fn new(pes: usize) -> Self {
        let pe = |_| Pe {
            communicators: HashMap::new(),
            datatypes: HashMap::new(),
            prepared: None,
            requests: HashMap::new(),
            receives: VecDeque::new(),
            completing: None,
            blocked_in: None,
            is_uncertain: false,
        };
        Self { pes: (0..pes).map(pe).collect(), sends: BTreeMap::new(), last_id: 0 }
    }

    /// Takes in a call of `pe`'s, and reports what follows from it.
    pub fn follow(&mut self, pe: usize, call: Call, site: S, report: &mut dyn FnMut(Change<S>)) {
        let size = self.pes.len() as u32;
        let this = &mut self.pes[pe];
        let (prepared, completing) = (this.prepared.take(), this.completing.take());
        this.blocked_in = None;
        match call {
            Call::MpiInit { world } => {
                let all = Communicator { context: Context::WORLD, rank: pe as u32, size };
                this.communicators.insert(world, all);
            }
            Call::MpiCommunicator { comm, id, first_pe, rank, size } => {
                let context = Context { id, first_pe };
                this.communicators.insert(comm, Communicator { context, rank, size });
            }
            Call::MpiDatatype { datatype, size, extent, lower, upper, element } => {
                let bounds = [lower as i32, upper as i32];
                this.datatypes
                    .insert(datatype, Datatype { size, extent: extent as i32, bounds, element });
            }
            Call::MpiTransfer { transfer, buffer, count, datatype, peer, tag, comm }
            | Call::MpiPrepare { transfer, buffer, count, datatype, peer, tag, comm } => {
                let items = self.items(pe, buffer, count, datatype);
                let known = Transfer::from_number(transfer).zip(self.communicator(pe, comm));
                let Some((transfer, comm)) = known.filter(|_| peer != NO_PEER) else { return };
                let end = End { id: 0, pe, site, transfer, items, comm, peer, tag, request: None };
                if matches!(call, Call::MpiPrepare { .. }) {
                    self.pes[pe].prepared = Some(end);
                } else {
                    let end = self.begin(end, report);
                    self.pes[pe].blocked_in = Some(end);
                    self.pes[pe].completing = (transfer == Transfer::Receive).then_some(end);
                }
            }
            Call::MpiRequest { request } => match prepared {
                Some(end) => _ = this.requests.insert(request, (end, false)),
                None => _ = this.requests.remove(&request),
            },
            Call::MpiStart { request } => {
                if let Some(&(end, _)) = this.requests.get(&request) {
                    let end = self.begin(End { site, request: Some(request), ..end }, report);
                    self.pes[pe].requests.insert(request, (end, true));
                }
            }
            Call::MpiComplete { request } => {
                let Some((end, is_active @ true)) = this.requests.get_mut(&request) else { return };
                *is_active = false;
                match this.receives.iter().any(|receive| receive.id == end.id) {
                    true => this.completing = Some(*end),
                    false => report(Change::Completed(end)),
                }
            }
            Call::MpiReceived { envelope } => {
                if let Some(receive) = completing {
                    self.match_receive(receive, envelope % (1 << RANK_BITS), report);
                    report(Change::Completed(&receive));
                }
            }
            Call::MpiFreeRequest { request } => _ = this.requests.remove(&request),
            Call::MpiCancel { request } => {
                if let Some(&(end, _)) = this.requests.get(&request) {
                    this.receives.retain(|it| it.id != end.id);
                    if let Some(sends) = self.sends.get_mut(&end.queue()) {
                        sends.retain(|it| it.id != end.id);
                    }
                }
            }
            _ => {}
        }
    }

    fn begin(&mut self, mut end: End<S>, report: &mut dyn FnMut(Change<S>)) -> End<S> {
        self.last_id += 1;
        end.id = self.last_id;
        match end.transfer {
            Transfer::Probe => return end,
            Transfer::Receive => self.pes[end.pe].receives.push_back(end),
            _ => self.sends.entry(end.queue()).or_default().push_back(end),
        }
        report(Change::Began(&end));
        end
    }

    /// What a handle of `pe`'s stands for, unless it is null.
    pub fn communicator(&self, pe: usize, handle: u32) -> Option<Communicator> {
        let alone = Communicator { context: Context::alone(pe), rank: 0, size: 1 };
        (handle != 0).then(|| *self.pes[pe].communicators.get(&handle).unwrap_or(&alone))
    }

    /// The rank that `pe` has in a communicator, if it is a member.
    pub fn rank_in(&self, pe: usize, context: Context) -> Option<u32> {
        let mut known = self.pes[pe].communicators.values();
        let rank = known.find(|comm| comm.context == context).map(|comm| comm.rank);
        rank.or((context == Context::alone(pe)).then_some(0))
    }

    /// `count` items of the type that has this handle on `pe`.
    pub fn items(&self, pe: usize, buffer: u32, count: u32, handle: u32) -> Items {
        let derived = || self.pes[pe].datatypes.get(&handle).copied();
        Items { buffer, count, datatype: Datatype::basic(handle).or_else(derived) }
    }

    /// The transfers of `pe`'s requests that are under way, in order.
    pub fn active_requests(&self, pe: usize) -> Vec<End<S>> {
        let active = self.pes[pe].requests.values().filter(|(_, is_active)| *is_active);
        let mut active: Vec<_> = active.map(|&(end, _)| end).collect();
        active.sort_by_key(|end| end.id);
        active
    }

    /// The sends to `pe` that no receive has taken, as far as that is certain.
    pub fn held_by(&self, pe: usize) -> Vec<&End<S>> {
        let this = &self.pes[pe];
        let is_to_pe = |context, rank| self.rank_in(pe, context) == Some(rank);
        let queues = self.sends.iter().filter(|&(&(context, rank, _), _)| is_to_pe(context, rank));
        let sends = queues.flat_map(|(_, sends)| sends).filter(|_| !this.is_uncertain);
        sends.filter(|send| !this.receives.iter().any(|receive| receive.accepts(send))).collect()
    }
}

impl<S> End<S> {
    /// Where a send waits for its receive.
    fn queue(&self) -> (Context, u32, u32) {
        (self.comm.context, self.peer, self.comm.rank)
    }

    /// Whether this receive could take `send`.
    fn accepts(&self, send: &Self) -> bool {
        (self.comm.context, self.comm.rank) == (send.comm.context, send.peer)
            && [ANY, send.comm.rank].contains(&self.peer)
            && [ANY, send.tag].contains(&self.tag)
    }
}
