//! Collects what the check finds, once for each pair of source lines.

use std::collections::HashSet;
use std::fmt;

use super::Checker;
use super::clock::Stamp;
use crate::sites::SiteId;

/// Of bugs, and likewise of notes.
const MOST_FINDINGS: usize = 50;

/// A bug in the program, or a note on it. Its text names the source lines and the remedy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// What kind of bug or note it is.
    pub kind: FindingKind,
    text: String,
}

macro_rules! kinds {
    (bugs { $($(#[$bug_doc:meta])* $bug:ident = $bug_name:literal,)* }
     notes { $($(#[$note_doc:meta])* $note:ident = $note_name:literal,)* }) => {
        /// What `--check` looks for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FindingKind { $($(#[$bug_doc])* $bug,)* $($(#[$note_doc])* $note,)* }

        impl FindingKind {
            /// Its name in the result file.
            pub fn name(self) -> &'static str {
                match self { $(Self::$bug => $bug_name,)* $(Self::$note => $note_name,)* }
            }

            /// Whether eshmem allows it, though the standards or the chip do not.
            pub fn is_note(self) -> bool {
                matches!(self, $(Self::$note)|*)
            }
        }
    };
}

kinds! {
    bugs {
        /// Two accesses to the same bytes, at least one a write, that nothing orders.
        Race = "race",
        /// A remote access to an address that is not symmetric.
        NotSymmetric = "not_symmetric",
        /// A transfer that runs past the end of its variable or block.
        Overrun = "overrun",
        /// A read of memory that was never written.
        Unwritten = "unwritten",
        /// Members that disagree on a collective.
        Mismatch = "mismatch",
        /// An access to a block that has been freed.
        Freed = "freed",
        /// An access to the buffer of an MPI request that is not complete.
        InUse = "in_use",
        /// A message that is sent as one type and received as another.
        Type = "type",
        /// A message that is never received.
        Unreceived = "unreceived",
        /// A request that is never completed.
        LeakedRequest = "leaked_request",
        /// A rank that exits without `MPI_Finalize`.
        NoFinalize = "no_finalize",
    }
    notes {
        /// A collective of OpenSHMEM's on memory that is not symmetric.
        PrivateBuffer = "private_buffer",
        /// Transfers that are in order here, with no fence or quiet to say so.
        Unfenced = "unfenced",
        /// A read of DRAM while this PE's write to it is still on its way.
        StaleDram = "stale_dram",
        /// Sends that would deadlock if they were not buffered.
        Buffering = "buffering",
        /// A message that has `MPI_BYTE` at one end only.
        Bytes = "bytes",
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.kind.is_note() { "note: " } else { "" }, self.text)
    }
}

#[derive(Default)]
pub(crate) struct Findings {
    pub bugs: Vec<Finding>,
    pub notes: Vec<Finding>,
    /// Whether one of the bugs has made a PE fault.
    pub explains_fault: bool,
    sites: HashSet<(FindingKind, [SiteId; 2])>,
    lines: HashSet<(FindingKind, [String; 2])>,
}

/// An access, and whether it writes.
pub(super) type Party = (Stamp, bool);

impl Checker {
    /// Whether these sites have yet to be looked into for this kind of finding.
    pub(super) fn is_new(&mut self, kind: FindingKind, sites: [SiteId; 2]) -> bool {
        let list = if kind.is_note() { &self.findings.notes } else { &self.findings.bugs };
        list.len() < MOST_FINDINGS && self.findings.sites.insert((kind, sites))
    }

    /// Adds a finding, unless its sites or their lines have had one of its kind.
    #[inline]
    pub(super) fn report(
        &mut self,
        kind: FindingKind,
        sites: [SiteId; 2],
        text: impl FnOnce(&Self) -> String,
    ) {
        if self.is_new(kind, sites) {
            self.add(kind, sites, text(self));
        }
    }

    #[cold]
    pub(super) fn add(&mut self, kind: FindingKind, sites: [SiteId; 2], text: String) {
        let mut lines = sites.map(|site| {
            self.sites.backtrace(site).own_frame().map(|own| own.place()).unwrap_or_default()
        });
        lines.sort();
        // A call with a bad buffer goes on to make bad accesses of the other kinds.
        let family = match kind {
            FindingKind::NotSymmetric | FindingKind::Freed => FindingKind::Overrun,
            kind => kind,
        };
        if self.findings.lines.insert((family, lines)) {
            let list =
                if kind.is_note() { &mut self.findings.notes } else { &mut self.findings.bugs };
            list.push(Finding { kind, text });
        }
    }

    /// Such as `in shmem_int_p, called from main at a.c:7`.
    pub(super) fn site(&self, site: SiteId) -> String {
        let backtrace = self.sites.backtrace(site);
        match (backtrace.own_frame(), backtrace.library_call()) {
            (Some(own), Some(call)) => format!("in {}, called from {own}", call.short_name()),
            (Some(own), None) => format!("in {own}"),
            (None, _) => format!("at {}", self.sites.program(site).locate(self.sites.pc(site))),
        }
    }

    pub(super) fn party(&self, (stamp, writes): Party) -> String {
        let verb = if writes { "writes" } else { "reads" };
        format!("  PE {} {verb} it {}", stamp.pe, self.site(stamp.site))
    }
}
