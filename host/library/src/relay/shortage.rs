//! Explains, once for all PEs, that memory has run out.

use std::cmp::Reverse;
use std::collections::HashSet;

use eshmem_contract::launch::TABLES;
use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE, SRAM_SIZE};
use eshmem_contract::shortage::Heap;
use eshmem_isa::Special;

use super::Relay;
use crate::{ChipError, Error, Frame};

/// How many of SRAM's users an explanation lists.
const MOST_USERS: usize = 5;
/// How many holes of a share of DRAM are counted. A program may have damaged their list.
const MOST_HOLES: usize = 1 << 16;
/// About what stays in SRAM when all compiled code has left it.
const RESIDENT_CODE_BYTES: u32 = 512;

/// What the host has heard of a run's allocations.
#[derive(Default)]
pub(super) struct State {
    /// The last one that failed. The program may well cope, so it waits for the run to fail.
    last: Option<Shortage>,
    /// The lines of source whose failures have been explained.
    explained: HashSet<String>,
    has_noted_dram: bool,
}

struct Shortage {
    heap: Heap,
    /// Such as ` at main.c:12`, or nothing.
    place: String,
    bytes: u32,
    /// What was asked for and free, and where the rest has gone.
    account: String,
    /// The `--heap` that would have been enough, if a build can leave that much.
    enough_heap: Option<u32>,
}

/// How one PE's heaps stand.
#[derive(Clone, Copy, Default)]
struct Heaps {
    pe: usize,
    symmetric: u32,
    private: u32,
    free: u32,
}

impl Relay<'_> {
    /// Takes note of an allocation of `bytes` that has failed.
    pub(super) fn note_shortage(
        &mut self,
        pe: usize,
        heap: Heap,
        bytes: u32,
        detail: u32,
    ) -> Result<(), ChipError> {
        let place = self.calling_line(pe)?;
        let is_same =
            |last: &Shortage| (last.heap, &last.place, last.bytes) == (heap, &place, bytes);
        if self.shortage.last.as_ref().is_some_and(is_same) {
            return Ok(());
        }
        let mut enough_heap = None;
        let account = match heap {
            Heap::Symmetric | Heap::Private => {
                let is_symmetric = heap == Heap::Symmetric;
                let alignment = if is_symmetric { u32::from(detail as u16) + 1 } else { 1 };
                let heaps = if is_symmetric { self.fullest_heaps()? } else { self.heaps(pe)? };
                enough_heap = self.enough_heap(heaps, bytes.saturating_add(alignment - 1));
                let data = match is_symmetric {
                    true => format!("symmetric data, aligned to {},", alignment.max(8)),
                    false => "private data".to_owned(),
                };
                format!(
                    "{bytes} bytes of {data} do not fit in the {} that are free\n  biggest users \
                     of PE {}'s {SRAM_SIZE} bytes of SRAM: {}",
                    heaps.free,
                    heaps.pe,
                    self.biggest_users(heaps),
                )
            }
            Heap::Dram => {
                let free = (DRAM_BASE + DRAM_SIZE).saturating_sub(detail);
                let program = self.program(pe).footprint().dram.total() as u32;
                format!(
                    "{bytes} bytes of shared DRAM do not fit in the {free} that are free\n  users \
                     of its {DRAM_SIZE} bytes: earlier blocks and the runtime {}, the program's \
                     statics and code {program}",
                    DRAM_SIZE.saturating_sub(free + program),
                )
            }
            Heap::SymmetricDram => {
                let statics = self.program(pe).symmetric_dram().map_or(0, |copy| copy.len());
                let lack = match detail {
                    u32::MAX => "any place in DRAM that has their alignment on every PE".to_owned(),
                    free => format!("the {free} that are free in PE {pe}'s share of DRAM"),
                };
                format!(
                    "{bytes} bytes of symmetric data do not fit in {lack}\n  the {} PEs share \
                     {DRAM_SIZE} bytes equally, and each has {statics} of statics there",
                    self.pes.len(),
                )
            }
            Heap::DramShare => {
                let holes = self.holes(pe, detail)?;
                format!(
                    "{bytes} bytes do not fit in PE {pe}'s share of DRAM, which has {} free and at \
                     most {} in one piece\n  the {} PEs share {DRAM_SIZE} bytes equally",
                    holes.iter().map(|&size| u64::from(size)).sum::<u64>(),
                    holes.iter().max().unwrap_or(&0),
                    self.pes.len(),
                )
            }
        };
        self.shortage.last = Some(Shortage { heap, place, bytes, account, enough_heap });
        Ok(())
    }

    /// Explains the last failed allocation, unless one on its line has been explained before.
    /// `returns_null` tells that it was C's.
    pub(super) fn explain_shortage(&mut self, returns_null: bool) -> Result<(), Error> {
        let Some(Shortage { heap, place, bytes, account, enough_heap }) = &self.shortage.last
        else {
            return Ok(());
        };
        if !self.shortage.explained.insert(place.clone()) {
            return Ok(());
        }
        let fits_dram = self.fits_dram(*bytes);
        let (what, remedy) = match heap {
            Heap::Symmetric if returns_null && fits_dram => (
                "shmem_malloc returns NULL",
                "build with --symmetric-dram, which puts large blocks in DRAM",
            ),
            Heap::Symmetric if returns_null => ("shmem_malloc returns NULL", "ask for less"),
            Heap::Symmetric if fits_dram => (
                "an allocation failed",
                "build with --symmetric-dram, which puts large blocks in DRAM; or keep the data \
                 there with `dram!` or `alloc_dram`, and work on it in parts",
            ),
            Heap::SymmetricDram => (
                if returns_null { "shmem_malloc returns NULL" } else { "an allocation failed" },
                "ask for less, or give each PE a larger share by running on fewer",
            ),
            Heap::Symmetric | Heap::Private => (
                "an allocation failed",
                "keep the data in DRAM with `dram!` or `alloc_dram`, and work on it in parts",
            ),
            Heap::Dram => {
                ("an allocation failed", "ask for less, or reuse a block: DRAM is never freed")
            }
            Heap::DramShare => (
                "malloc returns NULL",
                "free blocks sooner, or give each PE a larger share by running on fewer",
            ),
        };
        let more_heap = enough_heap.map_or(String::new(), |bytes| {
            format!("build with --heap {bytes}, which moves the coldest code out of SRAM; or ")
        });
        self.say(&format!(
            "eshmem: out of memory: {what}{place}\n  {account}\n  remedy: {more_heap}{remedy}\n"
        ))
    }

    /// Says, for the first PE only, that a block of `bytes` from `malloc` lies in DRAM.
    pub(super) fn note_block_in_dram(&mut self, pe: usize, bytes: u32) -> Result<(), Error> {
        // A block that DRAM cannot hold either gets an explanation instead.
        if !self.fits_dram(bytes) || std::mem::replace(&mut self.shortage.has_noted_dram, true) {
            return Ok(());
        }
        let (place, free) = (self.calling_line(pe)?, self.heaps(pe)?.free);
        self.say(&format!(
            "eshmem: note: malloc puts {bytes} bytes in DRAM{place}, where a read takes over 500 \
             cycles: PE {pe} has {free} bytes of SRAM free, and a block takes at most half; later \
             blocks get no note\n"
        ))
    }

    /// Whether DRAM could hold that much for every PE.
    fn fits_dram(&self, bytes: u32) -> bool {
        u64::from(bytes) * (self.pes.len() as u64) < DRAM_SIZE.into()
    }

    /// Writes whole lines of the host's own among the program's errors.
    fn say(&mut self, lines: &str) -> Result<(), Error> {
        self.stderr.interject(lines.as_bytes()).map_err(Error::Output)
    }

    fn calling_line(&mut self, pe: usize) -> Result<String, ChipError> {
        let pc = self.core(pe).special(Special::PC)?.wrapping_sub(2);
        let place = self.backtrace(pe, pc, 0).own_frame().map(Frame::place);
        Ok(place.map_or(String::new(), |place| format!(" at {place}")))
    }

    fn heaps(&mut self, pe: usize) -> Result<Heaps, ChipError> {
        let Some(map) = self.program(pe).layout(self.pes.len()) else {
            return Ok(Heaps { pe, ..Heaps::default() });
        };
        let mut word = |address: Option<u32>| address.map_or(Ok(0), |at| self.core(pe).word(at));
        let symmetric = word(map.symmetric_heap_word)?.saturating_sub(map.pe_state.end);
        let private = word(map.private_heap_word)?;
        let whole = map.stack.start.saturating_sub(map.pe_state.end);
        let free = whole.saturating_sub(symmetric).saturating_sub(private);
        Ok(Heaps { pe, symmetric, private, free })
    }

    /// A symmetric block must fit every PE. All are in the same call until the first is served.
    fn fullest_heaps(&mut self) -> Result<Heaps, ChipError> {
        let all: Result<Vec<_>, _> = (0..self.pes.len()).map(|pe| self.heaps(pe)).collect();
        Ok(all?.into_iter().min_by_key(|heaps| heaps.free).unwrap_or_default())
    }

    fn enough_heap(&self, heaps: Heaps, bytes: u32) -> Option<u32> {
        let code = self.program(heaps.pe).footprint().sram.code as u32;
        let can_fit = bytes <= heaps.free + code.saturating_sub(RESIDENT_CODE_BYTES);
        // The build does not know how many PEs will run, and C keeps a record of each block.
        let tables = self.table_bytes(heaps.pe).saturating_sub(TABLES);
        can_fit.then(|| (heaps.symmetric + heaps.private + bytes + tables + 8).next_multiple_of(64))
    }

    fn table_bytes(&self, pe: usize) -> u32 {
        self.program(pe).layout(self.pes.len()).map_or(0, |map| map.pe_state.len() as u32)
    }

    fn biggest_users(&self, heaps: Heaps) -> String {
        let program = self.program(heaps.pe);
        let footprint = program.footprint();
        let parts = [
            ("the symmetric heap", heaps.symmetric),
            ("the private heap", heaps.private),
            ("code", footprint.sram.code as u32),
            ("the stack", footprint.stack.unwrap_or(0)),
            ("the runtime's tables", self.table_bytes(heaps.pe)),
        ];
        let statics = program.symbols().iter().filter(|it| !it.is_code && it.address < SRAM_SIZE);
        let statics = statics.filter(|it| !it.is_runtimes());
        let mut users: Vec<_> = statics.map(|it| (format!("`{}`", it.name), it.size)).collect();
        users.extend(parts.map(|(name, bytes)| (name.to_owned(), bytes)));
        users.sort_by_key(|&(_, bytes)| Reverse(bytes));
        let users = users.iter().take(MOST_USERS).filter(|&&(_, bytes)| bytes > 0);
        users.map(|(name, bytes)| format!("{name} {bytes}")).collect::<Vec<_>>().join(", ")
    }

    /// The sizes of the holes in a list that starts at `hole`.
    fn holes(&mut self, pe: usize, mut hole: u32) -> Result<Vec<u32>, ChipError> {
        let mut sizes = Vec::new();
        while (DRAM_BASE..=DRAM_BASE + DRAM_SIZE - 8).contains(&hole) && sizes.len() < MOST_HOLES {
            sizes.push(self.core(pe).word(hole + 4)?.saturating_sub(hole));
            hole = self.core(pe).word(hole)?;
        }
        Ok(sizes)
    }
}
