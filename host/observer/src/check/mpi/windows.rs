//! Judges the buffers of one-sided calls, and sets the calls that reach one window against one
//! another. The library itself refuses an access outside its window or its epoch.

use std::collections::VecDeque;

use eshmem_contract::probe::mpi::ANY;
use eshmem_contract::probe::{Access, Call};

use super::buffer_of;
use crate::check::buffers::{Buffer, Caller, Until};
use crate::check::clock::{Effect, Stamp};
use crate::check::shadow::Place;
use crate::check::{Checker, FindingKind};
use crate::sites::SiteId;

/// How many of the latest calls that reached a PE are remembered.
const MOST_REMEMBERED: usize = 32;

#[derive(Clone, Default)]
pub struct OneSided {
    /// The PE and the bytes that the call now under way reaches.
    target: Option<(usize, Buffer)>,
    /// The latest call if it is one-sided, and how many buffers it has.
    latest: Option<(SiteId, usize)>,
    /// The calls that have reached this PE.
    reached_by: VecDeque<(Access, Buffer, Stamp)>,
}

impl Checker {
    pub(super) fn follow_window(&mut self, caller: Caller, call: Call) {
        let (pe, messages) = (caller.pe, &self.mpi.messages);
        let rank = &mut self.mpi.ranks[pe];
        let (target, latest) = (rank.one_sided.target.take(), rank.one_sided.latest.take());
        match call {
            Call::MpiWindow { base, bytes, .. } => {
                self.check_bounds(caller, Buffer::destination(base, bytes), pe);
                if let Some(Place { owner: Some(owner), address }) = self.place(pe, base) {
                    let end = self.objects.windows[owner].entry(address).or_default();
                    *end = address.saturating_add(bytes).max(*end);
                }
            }
            Call::MpiTarget { address, count, datatype, pe: owner } => {
                let bytes = buffer_of(messages.items(pe, address, count, datatype), true);
                rank.one_sided.target = bytes.map(|bytes| (owner as usize, bytes));
            }
            Call::MpiAccess { access, buffer, count, datatype, rank: peer, window } => {
                let Some(access) = Access::from_number(access) else { return };
                let is_written = matches!(access, Access::Get | Access::Fetch);
                let buffer = buffer_of(messages.items(pe, buffer, count, datatype), is_written);
                rank.one_sided.latest =
                    Some((caller.site, latest.map_or(1, |(_, count)| count + 1)));
                if let Some(buffer) = buffer {
                    self.check_own(caller, buffer);
                    self.hold(caller, buffer, Until::Flush { window, rank: peer, request: None });
                }
                if let Some((owner, bytes)) = target.filter(|(_, bytes)| bytes.is_dense) {
                    self.reach(caller, access, owner, bytes);
                }
            }
            Call::MpiRequest { request: handle } => {
                let Some((site, count)) = latest else { return };
                rank.other_requests.insert(handle, site);
                for buffer in self.pes[pe].in_use.iter_mut().rev().take(count) {
                    if let Until::Flush { request: request @ None, .. } = &mut buffer.until {
                        *request = Some(handle);
                    }
                }
            }
            Call::MpiFlush { window, rank } => self.pes[pe].in_use.retain(|buffer| {
                !matches!(buffer.until, Until::Flush { window: its_window, rank: its_rank, .. }
                    if its_window == window && [ANY, its_rank].contains(&rank))
            }),
            _ => {}
        }
    }

    /// Reports a put that meets another rank's call, with nothing to order the two.
    fn reach(&mut self, caller: Caller, access: Access, owner: usize, bytes: Buffer) {
        let Some(target) = self.mpi.ranks.get_mut(owner) else { return };
        self.clocks.tick(caller.pe);
        let stamp = self.clocks.stamp(caller.pe, caller.site, Effect::Plain);
        let calls = &mut target.one_sided.reached_by;
        let rival = calls.iter().copied().find(|&(other, others, earlier)| {
            [access, other].contains(&Access::Put)
                && earlier.pe != stamp.pe
                && others.range().start < bytes.range().end
                && bytes.range().start < others.range().end
                && !self.clocks.knows(stamp, earlier)
        });
        if calls.len() == MOST_REMEMBERED {
            calls.pop_front();
        }
        calls.push_back((access, bytes, stamp));

        let Some((other, others, earlier)) = rival else { return };
        let Some(place) = self.place(owner, bytes.start.max(others.start)) else { return };
        self.report(FindingKind::Race, [earlier.site, stamp.site], |this| {
            let [first, second] = [(earlier, other), (stamp, access)]
                .map(|(stamp, access)| this.party((stamp, access != Access::Get)));
            format!(
                "data race on {}\n{first}\n{second}\n  Put the two in different epochs, or under exclusive locks, or make both MPI_Accumulate.",
                this.objects.describe(place)
            )
        });
    }
}
