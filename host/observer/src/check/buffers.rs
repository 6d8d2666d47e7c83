//! Judges the buffers of a library call as wholes, before any of their bytes move.

use std::ops::Range;

use eshmem_contract::memory::SRAM_SIZE;

use super::clock::{Effect, Gap, Stamp};
use super::objects::Class;
use super::shadow::Place;
use super::{Checker, FindingKind};
use crate::role::Purpose;
use crate::sites::SiteId;

/// A PE's oldest buffers in use are forgotten beyond this many.
const MOST_IN_USE: usize = 64;

/// A library call that a probe has told of.
#[derive(Clone, Copy)]
pub struct Caller {
    pub pe: usize,
    pub site: SiteId,
    pub stack_pointer: u32,
}

/// The bytes from the lowest that a call uses to the highest.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub start: u32,
    pub bytes: u64,
    pub is_written: bool,
    /// Whether the call uses all of them.
    pub is_dense: bool,
}

impl Buffer {
    pub fn source(start: u32, bytes: impl Into<u64>) -> Self {
        Self { start, bytes: bytes.into(), is_written: false, is_dense: true }
    }

    pub fn destination(start: u32, bytes: impl Into<u64>) -> Self {
        Self { is_written: true, ..Self::source(start, bytes) }
    }

    pub fn range(&self) -> Range<u32> {
        self.start..self.start.saturating_add(self.bytes.try_into().unwrap_or(u32::MAX))
    }
}

/// What completes a non-blocking call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    Quiet,
    Request(u32),
    /// A flush or the end of the epoch, or else its request if it has one.
    Flush {
        window: u32,
        rank: u32,
        request: Option<u32>,
    },
}

impl Until {
    pub fn is_request(self, handle: u32) -> bool {
        matches!(self, Self::Request(it) | Self::Flush { request: Some(it), .. } if it == handle)
    }
}

/// The buffer of a non-blocking call that is not complete.
#[derive(Clone)]
pub struct InUse {
    range: Range<u32>,
    is_written: bool,
    site: SiteId,
    pub until: Until,
    /// A fence has completed it here, though not by the standard.
    pub is_fenced: bool,
}

impl Checker {
    /// Checks a buffer in the memory of `owner`, and says whether it lies within a live object.
    pub(super) fn check_bounds(&mut self, caller: Caller, buffer: Buffer, owner: usize) -> bool {
        let (pe, start) = (caller.pe, buffer.start);
        let Some(place) = self.place(owner, start).filter(|_| buffer.bytes > 0) else {
            return true;
        };
        let party = (self.clocks.stamp(pe, caller.site, Effect::Plain), buffer.is_written);
        // A shared window may lie in another PE's block.
        if place.owner.is_some_and(|holder| holder != owner) {
            return true;
        }
        // Symmetric data in DRAM is named by the caller's own copy.
        let place = Place { owner: self.objects.holder(place).map(|_| owner), ..place };
        let is_in_stack =
            (caller.stack_pointer..self.objects.images[pe].layout.stack.end).contains(&start);
        let (name, object) = if is_in_stack {
            let sites = self.sites.path(pe, caller.site);
            let found = self.objects.images[pe].stack.variable(sites, caller.stack_pointer, start);
            let Some((name, range)) = found else { return true };
            (Some(name), range)
        } else if self.report_if_freed(place, party) {
            return false;
        } else {
            let Some(object) = self.objects.extent(pe, place.address) else { return true };
            (None, object)
        };
        let end = u64::from(if is_in_stack { start } else { place.address }) + buffer.bytes;
        let fits = end <= object.end.into();
        if !fits {
            let name = name.map(str::to_owned);
            self.report_overrun(place, (name, object), party, Some(end));
        }
        fits
    }

    /// Checks a buffer in the caller's own memory.
    pub(super) fn check_own(&mut self, caller: Caller, buffer: Buffer) {
        if !self.check_bounds(caller, buffer, caller.pe) || buffer.bytes == 0 {
            return;
        }
        if buffer.is_dense {
            self.check_not_in_use(caller.pe, caller.site, buffer.range(), buffer.is_written);
        }
        // A buffer is often larger than what it holds, and a struct has padding.
        if !buffer.is_written && buffer.range().all(|at| self.is_unwritten(caller.pe, at)) {
            self.report_unwritten_source(caller, buffer.start);
        }
    }

    /// Checks that each element of a reduction's source, of `size` bytes, has a value.
    pub(super) fn check_operands(&mut self, caller: Caller, source: Buffer, size: u32) {
        let mut elements = source.range().step_by(size.max(1) as usize);
        if let Some(address) = elements.find(|&at| self.is_unwritten(caller.pe, at)) {
            self.report_unwritten_source(caller, address);
        }
    }

    fn is_unwritten(&self, pe: usize, address: u32) -> bool {
        // A write to DRAM is in the shadow only once it has landed.
        let is_settled = address < SRAM_SIZE || self.pes[pe].posted.is_empty();
        self.place(pe, address).is_some_and(|place| {
            is_settled
                && !self.objects.is_loaded(place)
                && !self.shadow.last_write(place).has_value()
        })
    }

    fn report_unwritten_source(&mut self, caller: Caller, address: u32) {
        if let Some(place) = self.place(caller.pe, address) {
            self.report_unwritten(place, self.stamp_of(caller.pe, caller.site));
        }
    }

    /// Whether the standard lets `pe` name its own `address` to other PEs.
    pub(super) fn is_symmetric(&self, pe: usize, address: u32) -> bool {
        match self.objects.blocks[pe].at(address) {
            Some(block) if block.freed_at.is_none() => block.is_symmetric,
            _ if address >= SRAM_SIZE => self.objects.images[pe]
                .program
                .sections()
                .iter()
                .any(|section| section.contains(self.objects.shares.in_program(address))),
            _ => match self.objects.class(Place { owner: Some(pe), address }) {
                Class::Code => false,
                Class::Dynamic => address < self.objects.heap_ends[pe],
                _ => true,
            },
        }
    }

    /// Puts a buffer off limits.
    pub(super) fn hold(&mut self, caller: Caller, buffer: Buffer, until: Until) {
        let (range, is_written, site) = (buffer.range(), buffer.is_written, caller.site);
        let all = &mut self.pes[caller.pe].in_use;
        match all.last_mut() {
            _ if !buffer.is_dense || range.is_empty() => {}
            Some(last)
                if (last.site, last.until, last.is_fenced) == (site, until, false)
                    && last.is_written == is_written
                    && (last.range.start..=last.range.end).contains(&range.start) =>
            {
                last.range.end = last.range.end.max(range.end)
            }
            _ => {
                if all.len() == MOST_IN_USE {
                    all.remove(0);
                }
                all.push(InUse { range, is_written, site, until, is_fenced: false });
            }
        }
    }

    /// Checks a load or a store against the buffers that are off limits.
    #[inline(never)]
    pub(super) fn check_access_in_use(
        &mut self,
        pe: usize,
        site: SiteId,
        range: Range<u32>,
        writes: bool,
    ) {
        let role = self.sites.role(site);
        let is_programs = role.purpose == Purpose::Data && !role.is_quiet && !role.is_called_back;
        // A load with no line has been moved, perhaps out of the branch that tests for completion.
        if is_programs && (writes || role.has_line) {
            self.check_not_in_use(pe, site, range, writes);
        }
    }

    pub(super) fn check_not_in_use(
        &mut self,
        pe: usize,
        site: SiteId,
        range: Range<u32>,
        writes: bool,
    ) {
        let clashes = |it: &&InUse| {
            it.range.start < range.end && range.start < it.range.end && (writes || it.is_written)
        };
        let Some(held) = self.pes[pe].in_use.iter().find(clashes).cloned() else { return };
        let Some(place) = self.place(pe, range.start.max(held.range.start)) else { return };
        let first = (self.stamp_of(pe, held.site), held.is_written);
        let second = (self.stamp_of(pe, site), writes);
        let (kind, remedy) = match held.until {
            Until::Flush { request: None, .. } => (
                FindingKind::InUse,
                "The buffer is off limits until a flush, or the end of the epoch.",
            ),
            Until::Request(_) | Until::Flush { .. } => (
                FindingKind::InUse,
                "The buffer is off limits until a wait or a test has found the request complete.",
            ),
            Until::Quiet if held.is_fenced => (
                FindingKind::Unfenced,
                "A fence completes the transfer here. By the standard only a quiet does.",
            ),
            Until::Quiet => return self.report_race(place, first, second, Gap::Incomplete),
        };
        self.report(kind, [held.site, site], |this| {
            let (object, first, second) =
                (this.objects.describe(place), this.party(first), this.party(second));
            format!("use of {object} during a non-blocking call\n{first}\n{second}\n  {remedy}")
        });
    }

    pub(super) fn stamp_of(&self, pe: usize, site: SiteId) -> Stamp {
        Stamp { pe: pe as u16, site, ..Stamp::default() }
    }
}
