//! Puts what the check finds into words, once for each pair of source lines.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use super::Checker;
use super::clock::{Effect, Gap, Stamp};
use super::shadow::Place;
use crate::sites::SiteId;

const MOST_FINDINGS: usize = 50;

/// A bug in the program. Its text names the source lines and the remedy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// What kind of bug it is.
    pub kind: FindingKind,
    text: String,
}

/// What `--check` looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// Two accesses to the same bytes, at least one a write, that nothing orders.
    Race,
    /// A remote access to an address that is not symmetric.
    NotSymmetric,
    /// A transfer that runs past the end of its variable or block.
    Overrun,
    /// A read of memory that was never written.
    Unwritten,
    /// Different collectives that have exchanged data.
    Mismatch,
}

impl FindingKind {
    /// Its name in the result file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Race => "race",
            Self::NotSymmetric => "not_symmetric",
            Self::Overrun => "overrun",
            Self::Unwritten => "unwritten",
            Self::Mismatch => "mismatch",
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[derive(Default)]
pub(super) struct Findings {
    pub list: Vec<Finding>,
    sites: HashSet<(FindingKind, [SiteId; 2])>,
    lines: HashSet<(FindingKind, [String; 2])>,
}

/// An access, and whether it writes.
pub(super) type Party = (Stamp, bool);

impl Checker {
    /// Whether these sites have yet to be looked into for this kind of finding.
    fn is_new(&mut self, kind: FindingKind, sites: [SiteId; 2]) -> bool {
        self.findings.list.len() < MOST_FINDINGS && self.findings.sites.insert((kind, sites))
    }

    fn add(&mut self, kind: FindingKind, sites: [SiteId; 2], text: String) {
        let mut lines = sites.map(|site| {
            self.sites.backtrace(site).own_frame().map(|own| own.place()).unwrap_or_default()
        });
        lines.sort();
        if self.findings.lines.insert((kind, lines)) {
            self.findings.list.push(Finding { kind, text });
        }
    }

    fn site(&self, site: SiteId) -> String {
        let backtrace = self.sites.backtrace(site);
        match (backtrace.own_frame(), backtrace.library_call()) {
            (Some(own), Some(call)) => format!("in {}, called from {own}", call.short_name()),
            (Some(own), None) => format!("in {own}"),
            (None, _) => format!("at {}", self.objects.program.locate(self.sites.pc(site))),
        }
    }

    fn party(&self, (stamp, writes): Party) -> String {
        let verb = if writes { "writes" } else { "reads" };
        format!("  PE {} {verb} it {}", stamp.pe, self.site(stamp.site))
    }

    #[cold]
    pub(super) fn report_race(
        &mut self,
        place: Place,
        mut first: Party,
        mut second: Party,
        mut gap: Gap,
    ) {
        if !self.is_new(FindingKind::Race, [first.0.site, second.0.site]) {
            return;
        }
        // A write can land after the access that was meant to follow it.
        if gap == Gap::Unsynchronised && self.clocks.knows(first.0, second.0) {
            (first, second) = (second, first);
            gap =
                if first.0.effect == Effect::Deferred { Gap::Incomplete } else { Gap::Undelivered };
        }
        let (pe, other) = (first.0.pe, second.0.pe);
        let is_to_reader = place.owner == Some(other.into());
        let remedy = match gap {
            Gap::Incomplete => format!("The non-blocking transfer may not be complete: PE {pe} needs a quiet after it."),
            Gap::Undelivered if is_to_reader => format!(
                "The write may not have arrived: PE {pe} needs a fence or quiet after it, before it tells PE {other}. A barrier includes a quiet; a sync does not."
            ),
            Gap::Undelivered => format!(
                "The write may not have arrived: PE {pe} needs a quiet after it, before it tells PE {other}. A fence orders only what goes to one PE."
            ),
            Gap::Unsynchronised => "Nothing orders the two: they need a barrier between them, a lock around both, or a quiet and a flag that is read with wait or test.".to_owned(),
        };
        let text = format!(
            "data race on {}\n{}\n{}\n  {remedy}",
            self.objects.describe(place),
            self.party(first),
            self.party(second)
        );
        self.add(FindingKind::Race, [first.0.site, second.0.site], text);
    }

    #[cold]
    pub(super) fn report_not_symmetric(&mut self, place: Place, party: Party) {
        let sites = [party.0.site; 2];
        if self.is_new(FindingKind::NotSymmetric, sites) {
            let text = format!(
                "remote access to {}, which is not symmetric\n{}\n  Another PE can reach only global and static variables, and live blocks of the symmetric heap.",
                self.objects.describe(place),
                self.party(party)
            );
            self.add(FindingKind::NotSymmetric, sites, text);
        }
    }

    #[cold]
    pub(super) fn report_overrun(&mut self, place: Place, object: Range<u32>, party: Party) {
        let sites = [party.0.site; 2];
        if self.is_new(FindingKind::Overrun, sites) {
            let what = if self.objects.program.symbol_at(object.start).is_some() {
                "variable"
            } else {
                "block"
            };
            let text = format!(
                "remote access beyond the end of {}, a {what} of {} bytes\n{}\n  Check the transfer's offset and its count of elements.",
                self.objects.describe(Place { address: object.start, ..place }),
                object.len(),
                self.party(party)
            );
            self.add(FindingKind::Overrun, sites, text);
        }
    }

    #[cold]
    pub(super) fn report_unwritten(&mut self, place: Place, read: Stamp) {
        let sites = [read.site; 2];
        if self.is_new(FindingKind::Unwritten, sites)
            && self.objects.uses_loaded_value(self.sites.pc(read.site))
        {
            let text = format!(
                "read of {}, which was never written\n{}\n  Local variables and allocated blocks have no value until the program gives them one.",
                self.objects.describe(place),
                self.party((read, false))
            );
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
