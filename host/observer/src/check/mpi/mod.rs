//! Judges MPI's calls by the standard: their buffers, their types, and what is left at the end.

mod buffering;
mod collectives;
mod mismatch;
mod windows;

use std::collections::BTreeMap;

use buffering::Unbuffered;
use collectives::{Begun, Collectives};
use eshmem_contract::probe::{Call, Transfer};
use eshmem_host::mpi::{Change, End, Items, Messages};

use super::buffers::{Buffer, Caller, Until};
use super::{Checker, FindingKind};
use crate::sites::SiteId;

pub struct Mpi {
    messages: Messages<SiteId>,
    collectives: Collectives,
    unbuffered: Unbuffered,
    ranks: Vec<Rank>,
}

#[derive(Clone, Default)]
struct Rank {
    started_at: Option<SiteId>,
    finalized_at: Option<SiteId>,
    /// The latest call, if it is a collective. The next shows whether it blocks.
    collective: Option<Begun>,
    /// The collectives and one-sided calls under way, by request.
    other_requests: BTreeMap<u32, SiteId>,
    one_sided: windows::OneSided,
}

impl Mpi {
    pub fn new(pes: usize) -> Self {
        Self {
            messages: Messages::new(pes),
            collectives: Collectives::new(pes),
            unbuffered: Unbuffered::new(pes),
            ranks: vec![Rank::default(); pes],
        }
    }
}

impl Checker {
    pub(super) fn follow_mpi(&mut self, caller: Caller, call: Call) {
        let Caller { pe, site, .. } = caller;
        let (mut begun, mut matched) = (None, Vec::new());
        let Mpi { messages, unbuffered, ranks, .. } = &mut self.mpi;
        let rank = &mut ranks[pe];
        let collective = rank.collective.take();
        if let Some(key) = collective.as_ref().and_then(|it| it.synchronises)
            && !matches!(call, Call::MpiRequest { .. })
        {
            unbuffered.wait_for_all(pe, key);
        }
        messages.follow(pe, call, site, &mut |change| {
            unbuffered.follow(change);
            match change {
                Change::Began(end) => begun = Some(*end),
                Change::Matched(send, receive) => matched.push([*send, *receive]),
                Change::Completed(_) => {}
            }
        });
        match call {
            Call::MpiInit { .. } => rank.started_at = Some(site),
            Call::MpiFinalize {} => {
                rank.finalized_at = Some(site);
                self.report_open_requests(caller);
            }
            Call::Exit {} => {
                if let Some(start) = rank.started_at.filter(|_| rank.finalized_at.is_none()) {
                    self.report_no_finalize(pe, start);
                }
            }
            Call::MpiCollective { .. } => self.begin_collective(caller, call),
            Call::MpiBlock { buffer, offset, count, datatype, rank } => {
                let items = messages.items(pe, buffer, count, datatype);
                self.check_block(caller, items, offset as i32, rank);
            }
            Call::MpiRequest { request } => {
                if let Some(Begun { site, buffers, .. }) = collective {
                    rank.other_requests.insert(request, site);
                    let caller = Caller { site, ..caller };
                    buffers
                        .into_iter()
                        .for_each(|buffer| self.hold(caller, buffer, Until::Request(request)));
                }
            }
            Call::MpiComplete { request } | Call::MpiFreeRequest { request } => {
                rank.other_requests.remove(&request);
                self.pes[pe].in_use.retain(|buffer| !buffer.until.is_request(request));
            }
            _ => {}
        }
        self.follow_window(caller, call);
        if let Some(end) = begun
            && let Some(buffer) = buffer_of(end.items, end.transfer == Transfer::Receive)
        {
            self.check_own(caller, buffer);
            if let Some(request) = end.request {
                self.hold(caller, buffer, Until::Request(request));
            }
        }
        matched.into_iter().for_each(|ends| self.compare_types(ends));
        if self.mpi.unbuffered.is_due() {
            self.report_buffering();
        }
    }

    /// Reports what has become certain without any call to show it.
    pub(super) fn conclude_mpi(&mut self) {
        self.compare_open_collectives();
        self.report_buffering();
        for pe in 0..self.pes.len() {
            let Some(finalize) = self.mpi.ranks[pe].finalized_at else { continue };
            let held: Vec<_> = self.mpi.messages.held_by(pe).into_iter().copied().collect();
            for send in held {
                self.report(FindingKind::Unreceived, [send.site; 2], |this| {
                    format!(
                        "a message that is never received\n{}\n  Rank {} ends without it {}\n  Every send needs a receive with its source, tag and communicator.",
                        this.end(&send),
                        send.peer,
                        this.site(finalize)
                    )
                });
            }
        }
    }

    fn end(&self, end: &End<SiteId>) -> String {
        let (verb, preposition) =
            if end.transfer == Transfer::Receive { ("receives", "from") } else { ("sends", "to") };
        let envelope = end.envelope(preposition, end.peer);
        format!(
            "  Rank {} {verb} {} with {envelope} {}",
            end.comm.rank,
            end.items,
            self.site(end.site)
        )
    }

    fn compare_types(&mut self, [send, receive]: [End<SiteId>; 2]) {
        let Some(kind) = type_clash(send.items, receive.items) else { return };
        self.report(kind, [send.site, receive.site], |this| {
            let (send, receive) = (this.end(&send), this.end(&receive));
            format!("types that do not match\n{send}\n{receive}\n  Both ends of a message must name the same type. MPI converts none to another.")
        });
    }

    fn report_open_requests(&mut self, Caller { pe, site: finalize, .. }: Caller) {
        let transfers = self.mpi.messages.active_requests(pe).into_iter().map(|end| end.site);
        let others = self.mpi.ranks[pe].other_requests.values().copied();
        for site in transfers.chain(others).collect::<Vec<_>>() {
            self.report(FindingKind::LeakedRequest, [site; 2], |this| {
                format!(
                    "a leaked request\n  Rank {pe} starts it {}\n  It is still open {}\n  Every request needs a wait, a test that succeeds, or MPI_Request_free.",
                    this.site(site),
                    this.site(finalize)
                )
            });
        }
    }

    fn report_no_finalize(&mut self, pe: usize, start: SiteId) {
        self.report(FindingKind::NoFinalize, [start; 2], |this| {
            format!(
                "rank {pe} exits without MPI_Finalize\n  It started {}\n  Every rank must call MPI_Finalize before it ends, or else MPI_Abort.",
                this.site(start)
            )
        });
    }

    fn report_buffering(&mut self) {
        while let Some(sends) = self.mpi.unbuffered.next_deadlock() {
            let sites = [sends[0].site, sends[sends.len() - 1].site];
            self.report(FindingKind::Buffering, sites, |this| {
                let lines: String = sends.iter().take(4).map(|send| this.end(send) + "\n").collect();
                format!("a send that relies on buffering\n{lines}  eshmem holds such a message. Another MPI may wait for its receive, which then never starts: receive first, or use MPI_Sendrecv or MPI_Isend.")
            });
        }
    }
}

fn buffer_of(items: Items, is_written: bool) -> Option<Buffer> {
    let (span, is_dense) = (items.span()?, items.is_dense());
    Some(Buffer { start: span.start as u32, bytes: span.end - span.start, is_written, is_dense })
}

/// What it is, if data of the one type may not be taken as the other.
fn type_clash(sent: Items, received: Items) -> Option<FindingKind> {
    match [sent.element()?.0, received.element()?.0] {
        [a, b] if a == b || sent.bytes() == Some(0) => None,
        ["PACKED", _] | [_, "PACKED"] => None,
        // The standard forbids this too, but it works wherever all ranks store numbers alike.
        ["BYTE", _] | [_, "BYTE"] => Some(FindingKind::Bytes),
        _ => Some(FindingKind::Type),
    }
}
