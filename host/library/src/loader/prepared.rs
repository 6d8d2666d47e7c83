//! What the host works out for each PE, so that no SRAM goes on code that would run only once.

use std::cmp::Reverse;
use std::mem::offset_of;
use std::ops::Range;

use eshmem_contract::launch::{self, BarrierRound, Prepared};
use eshmem_contract::memory::{CORE_ID_SHIFT, SRAM_SIZE};
use eshmem_isa::{Register, Special};

use crate::memory::{Core, little_endian};
use crate::program::{Runtime, Tables};
use crate::{ChipError, Program};

/// Writes the table of the PEs' `bases`, and all that follows from it.
pub(super) fn write(
    core: &mut Core,
    pe: usize,
    mut bases: Vec<u32>,
    (program, runtime): (&Program, &Runtime),
) -> Result<(), ChipError> {
    let address_of = |name| program.symbol_named(name).map(|it| it.address);
    let (tables, homes) = (Tables::of(program, runtime, bases.len()), homes(&bases));
    if let Some(address) = tables.turns {
        let words = |it: BarrierRound| [&it.targets[..], &[it.next], &it.arrived].concat();
        for (number, &start) in tables.rounds.iter().enumerate() {
            let round = barrier_round(pe, &bases, &tables.rounds, number);
            core.write(start, &little_endian(words(round)))?;
        }
        let turn = offset_of!(BarrierRound, arrived) as u32;
        core.write(address, &little_endian([(2 * turn + 4) * 0x01_0101, turn]))?;
    }
    if let Some(address) = address_of(launch::HOME_BASES_SYMBOL) {
        let halves = |home: usize| bases[home] >> 16 | if home == pe { 0 } else { bases[home] };
        core.write(address, &little_endian(homes.map(halves)))?;
    }
    if let Some(address) = address_of(launch::PREPARED_SYMBOL) {
        let it = prepared(pe, &bases, runtime.pe_table..tables.end, homes);
        let words = [it.own_base, it.next_base, it.first_inbox, it.own_inbox, it.heap_start];
        let mut bytes = little_endian(words.into_iter().chain([it.has_third_party]));
        bytes.extend(it.homes.into_iter().flat_map(u16::to_le_bytes));
        core.write(address, &bytes)?;
        if let Some(top) = address_of(launch::HEAP_TOP_SYMBOL) {
            core.write(top, &it.heap_start.to_le_bytes())?;
        }
        core.write(Register::SP.offset(), &SRAM_SIZE.to_le_bytes())?;
        core.write(Special::IMASK.offset(), &launch::MASKED_AT_START.to_le_bytes())?;
        bases[pe] = launch::OWN_WORD;
    }
    core.write(runtime.pe_table, &little_endian(bases))
}

fn prepared(
    pe: usize,
    bases: &[u32],
    tables: Range<u32>,
    homes: [usize; launch::HOMES],
) -> Prepared {
    let (count, inbox_bytes) = (bases.len(), launch::PE_STATE_SIZE - 4);
    let first_inbox = tables.start + 4 * count as u32;
    Prepared {
        own_base: bases[pe],
        next_base: if count == 1 { 0 } else { bases[(pe + 1) % count] },
        first_inbox,
        own_inbox: first_inbox + inbox_bytes * pe as u32,
        heap_start: tables.end,
        has_third_party: if count > 2 { u32::MAX } else { 0 },
        homes: homes.map(|home| 4 * home as u16),
    }
}

/// Each use of a lock is a round trip to its home, so homes are the PEs nearest to the middle.
fn homes(bases: &[u32]) -> [usize; launch::HOMES] {
    let count = bases.len() as u32;
    let sums =
        bases.iter().map(|&base| place(base)).fold([0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
    let remoteness = |&pe: &usize| {
        let [row, column] = place(bases[pe]);
        sums[0].abs_diff(row * count) + sums[1].abs_diff(column * count)
    };
    let mut pes = Vec::from_iter(0..bases.len());
    pes.sort_by_key(remoteness);
    // Of a few PEs, half are near enough.
    pes.truncate(bases.len().div_ceil(2).max(2));
    std::array::from_fn(|home| pes[home % pes.len()])
}

/// The barrier disseminates: each round reaches four times as far as the one before.
fn barrier_round(pe: usize, bases: &[u32], rounds: &[u32], number: usize) -> BarrierRound {
    let (count, start, step) = (bases.len(), rounds[number], 1 << (2 * number));
    let partner = |distance: usize| match distance {
        _ if distance >= count => pe,
        // Flipping bits keeps to rows and then to columns, where a ring would cross the mesh.
        _ if count.is_power_of_two() => pe ^ distance,
        _ => (pe + distance) % count,
    };
    let hops = |other: usize| {
        let (here, there) = (place(bases[pe]), place(bases[other]));
        here[0].abs_diff(there[0]) + here[1].abs_diff(there[1])
    };
    let mut signals = [0, 1, 2].map(|signal| (partner((signal + 1) * step), signal as u32));
    // The signal with the longest way to go leaves first.
    signals.sort_by_key(|&(other, _)| Reverse(hops(other)));
    let base = |other| if other == pe { 0 } else { bases[other] };
    BarrierRound {
        targets: signals.map(|(other, signal)| base(other) + start + signal),
        next: rounds.get(number + 1).copied().unwrap_or(0),
        arrived: [0; 2],
    }
}

/// The row and column of the core at `base`.
fn place(base: u32) -> [u32; 2] {
    let id = base >> CORE_ID_SHIFT;
    [id / 64, id % 64]
}
