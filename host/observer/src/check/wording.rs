//! Puts the findings about memory into words.

use std::ops::Range;

use eshmem_contract::memory::SRAM_SIZE;

use super::clock::{Effect, Gap, Stamp};
use super::findings::Party;
use super::objects::needs_value_at;
use super::shadow::Place;
use super::{Checker, FindingKind};
use crate::role::Purpose;
use crate::sites::SiteId;

impl Checker {
    #[cold]
    pub(super) fn report_race(
        &mut self,
        place: Place,
        mut first: Party,
        mut second: Party,
        mut gap: Gap,
    ) {
        // A write can land after the access that was meant to follow it.
        if gap == Gap::Unsynchronised && self.clocks.knows(first.0, second.0) {
            (first, second) = (second, first);
            gap =
                if first.0.effect == Effect::Deferred { Gap::Incomplete } else { Gap::Undelivered };
        }
        let (pe, other) = (first.0.pe, second.0.pe);
        let is_to_reader = self.objects.holder(place) == Some(other.into());
        let is_in_order_here = gap == Gap::Undelivered
            && is_to_reader
            && self.sites.role(first.0.site).purpose == Purpose::Data
            && self.pes[usize::from(other)].latest_flags[usize::from(pe)] > first.0.epoch;
        let kind = if is_in_order_here { FindingKind::Unfenced } else { FindingKind::Race };
        self.report(kind, [first.0.site, second.0.site], |this| {
            let remedy = match gap {
                _ if is_in_order_here => format!(
                    "eshmem keeps puts to one PE in order, and the standard does not: PE {pe} needs a fence or quiet after this one, before it tells PE {other}."
                ),
                Gap::Incomplete => format!("The non-blocking transfer may not be complete: PE {pe} needs a quiet after it."),
                Gap::Undelivered if is_to_reader => format!(
                    "The write may not have arrived: PE {pe} needs a fence or quiet after it, before it tells PE {other}. A barrier includes a quiet; a sync does not."
                ),
                Gap::Undelivered => format!(
                    "The write may not have arrived: PE {pe} needs a quiet after it, before it tells PE {other}. A fence orders only what goes to one PE."
                ),
                Gap::Unsynchronised if [first, second].iter().any(|it| this.sites.role(it.0.site).is_guarded) => {
                    "An atomic is atomic only against other atomics: make both atomic, or put a barrier between them.".to_owned()
                }
                Gap::Unsynchronised => "Nothing orders the two: they need a barrier between them, a lock around both, or a quiet and a flag that is read with wait or test.".to_owned(),
            };
            let what = if is_in_order_here { "unfenced puts, and so elsewhere a data race" } else { "data race" };
            let (first, second) = (this.party(first), this.party(second));
            format!("{what} on {}\n{first}\n{second}\n  {remedy}", this.objects.describe(place))
        });
    }

    #[cold]
    pub(super) fn report_overwritten_put(&mut self, place: Place, first: Stamp, second: Stamp) {
        self.report(FindingKind::Unfenced, [first.site, second.site], |this| {
            let (first, second) = (this.party((first, true)), this.party((second, true)));
            format!(
                "unfenced puts to {}\n{first}\n{second}\n  eshmem keeps puts to one PE in order. By the standard either may arrive last, unless a fence is between them.",
                this.objects.describe(place)
            )
        });
    }

    #[cold]
    pub(super) fn report_stale_dram(&mut self, place: Place, write: Stamp, read: Stamp) {
        self.report(FindingKind::StaleDram, [write.site, read.site], |this| {
            let (write, read) = (this.party((write, true)), this.party((read, false)));
            format!(
                "read of {} just after writing it\n{write}\n{read}\n  On a board the read may overtake the write, and find the old value: keep such data in SRAM. --weak-dram shows the effect.",
                this.objects.describe(place)
            )
        });
    }

    /// `place` has the address that the program gave.
    #[cold]
    pub(super) fn report_not_symmetric(&mut self, place: Place, party: Party) {
        self.report(FindingKind::NotSymmetric, [party.0.site; 2], |this| {
            let (pe, address) = (usize::from(party.0.pe), place.address);
            let what = match this.place(pe, address) {
                _ if address < SRAM_SIZE => this.objects.describe(place),
                Some(Place { owner: None, .. }) if this.objects.blocks[pe].at(address).is_some() => {
                    "a block from malloc in private DRAM".to_owned()
                }
                Some(Place { owner: Some(_), .. }) => "a global address, such as shmem_ptr gives".to_owned(),
                _ => format!("{address:#x}"),
            };
            format!(
                "remote access to {what}, which is not symmetric\n{}\n  Another PE can reach only global and static variables, and live blocks of the symmetric heap.",
                this.party(party)
            )
        });
    }

    /// A variable in a frame comes with its name. `end` is that of the whole call, if it is known.
    #[cold]
    pub(super) fn report_overrun(
        &mut self,
        place: Place,
        (local, object): (Option<String>, Range<u32>),
        party: Party,
        end: Option<u64>,
    ) {
        self.report(FindingKind::Overrun, [party.0.site; 2], |this| {
            let is_variable = local.is_some() || this.sites.program(party.0.site).symbol_at(this.objects.shares.in_program(object.start)).is_some();
            let name = match local {
                Some(name) => format!("`{name}` on PE {}", party.0.pe),
                None => this.objects.describe(Place { address: object.start, ..place }),
            };
            let is_remote = place.owner.is_some_and(|owner| owner != usize::from(party.0.pe));
            let reach = end.map(|end| match end - u64::from(object.end) {
    1 => "The call overruns it by 1 byte. ".to_owned(),
    excess => format!("The call overruns it by {excess} bytes. "),
});
            format!(
                "{} beyond the end of {name}, a {} of {} bytes\n{}\n  {}Check the transfer's offset and its count of elements.",
                if is_remote { "remote access" } else { "access" },
                if is_variable { "variable" } else { "block" },
                object.len(),
                this.party(party),
                reach.unwrap_or_default()
            )
        });
    }

    /// Says whether `place` is in a block that the accessing PE has freed, and reports it if so.
    pub(super) fn report_if_freed(&mut self, place: Place, party: Party) -> bool {
        let block = self.objects.blocks[usize::from(party.0.pe)].at(place.address);
        let is_own = place.owner.is_none_or(|owner| owner == usize::from(party.0.pe));
        let block = block.filter(|block| is_own || block.is_symmetric);
        // Rust's allocators tell nothing, so its code may have the same bytes again.
        let freed = block.and_then(|it| it.freed_at).filter(|_| self.sites.role(party.0.site).is_c);
        let Some(freed_at) = freed else { return false };
        self.report(FindingKind::Freed, [party.0.site; 2], |this| {
            format!(
                "access to {}, in a block that has been freed\n{}\n  PE {} freed it {}\n  A block is gone once it is freed, or moved by a reallocation.",
                this.objects.describe(place),
                this.party(party),
                party.0.pe,
                this.site(freed_at)
            )
        });
        true
    }

    #[cold]
    pub(super) fn report_unwritten(&mut self, place: Place, read: Stamp) {
        let (sites, is_lock) = ([read.site; 2], self.sites.role(read.site).is_lock);
        if self.is_new(FindingKind::Unwritten, sites)
            && (is_lock || needs_value_at(self.sites.program(read.site), self.sites.pc(read.site)))
        {
            let remedy = match is_lock {
                true => "A lock must be set to 0 on every PE before its first use.",
                false => {
                    "Local variables and allocated blocks have no value until the program gives them one."
                }
            };
            let (object, party) = (self.objects.describe(place), self.party((read, false)));
            let text = format!("read of {object}, which was never written\n{party}\n  {remedy}");
            self.add(FindingKind::Unwritten, sites, text);
        }
    }

    /// Reports it if `write` and the receiver's `site`, which it has met, are different collectives.
    pub(super) fn compare_collectives(&mut self, write: Stamp, receiver: usize, site: SiteId) {
        let sites = [write.site, site];
        let is_in_one = |site| self.sites.role(site).is_collective;
        if !sites.into_iter().all(is_in_one) || !self.is_new(FindingKind::Mismatch, sites) {
            return;
        }
        let [sent, received] = sites.map(|site| {
            let backtrace = self.sites.backtrace(site);
            // Calls that the compiler has merged have no line, and may have lost their names.
            backtrace.own_frame().filter(|own| own.line != 0 && !own.is_approximate)?;
            Some(backtrace.library_call()?.short_name().to_owned())
        });
        if sent.zip(received).is_some_and(|(sent, received)| sent != received) {
            let text = format!(
                "mismatched collectives\n  PE {} is {}\n  PE {receiver} is {}\n  Every member of a team must make the same collective calls in the same order.",
                write.pe,
                self.site(sites[0]),
                self.site(sites[1])
            );
            self.add(FindingKind::Mismatch, sites, text);
        }
    }
}
