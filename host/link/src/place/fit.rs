//! Fills SRAM from the top of the ranking, and leaves the rest to DRAM.

use eshmem_contract::{launch::TABLES, memory::SRAM_SIZE};

use super::{
    Area, Placement,
    ranking::{Part, Thing},
};
use crate::{Options, heat::REPEATED};

/// What a program with no heap keeps free, for the runtime's tables on a big mesh.
pub const MARGIN: u32 = 1024;
/// What a heap gets if loops need the rest.
pub const LEAST_HEAP: u32 = 4096;
/// What it gets otherwise.
pub const AMPLE_HEAP: u32 = 12 * 1024;
/// What loops may take from a symmetric heap of unknown size.
const MOST_BESIDE_SYMMETRIC_HEAP: u32 = 8 * 1024;
/// About this much of the hottest code lies first, and so in another bank than the data.
const FIRST_BYTES: u32 = 6 * 1024;

/// The layouts that are tried, and the bytes that the last may leave unused.
const ATTEMPTS: i64 = 8;
const CLOSE_ENOUGH: i64 = 192;

/// The cycles of a read of DRAM, and about the bytes that a cycle runs from SRAM and a read fetches.
const DRAM_CYCLES: f32 = 600.0;
const BYTES_A_CYCLE: f32 = 3.0;
const BYTES_A_FETCH: f32 = 8.0;

/// Which heaps a program has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Heaps {
    None,
    Private,
    Symmetric,
}

/// The SRAM to leave free.
struct Wishes {
    /// By code that runs once, if that may stay at all.
    of_once: Option<u32>,
    of_repeated: u32,
}

impl Wishes {
    /// `room` is what is free with nothing in SRAM that can leave it.
    fn new(heaps: Heaps, options: &Options, room: u32) -> Self {
        let (of_once, of_repeated) = match (options.heap, heaps) {
            (Some(_), _) => {
                let asked = reserved(options);
                let bytes = (asked - TABLES + MARGIN).min(room).max(asked);
                return Self { of_once: Some(bytes), of_repeated: bytes };
            }
            // The job's other programs must find room for their stacks beside this one's code.
            _ if options.together.is_some() => (None, AMPLE_HEAP),
            // No block of it can go to DRAM, and a slow loop is better than a null pointer.
            (_, Heaps::Symmetric) if options.symmetric_dram.is_none() => {
                let least = (AMPLE_HEAP + TABLES).min(room / 2);
                let of_repeated = least.max(room.saturating_sub(MOST_BESIDE_SYMMETRIC_HEAP));
                return Self { of_once: None, of_repeated };
            }
            (_, Heaps::Symmetric | Heaps::Private) => {
                (Some(AMPLE_HEAP + TABLES), LEAST_HEAP + TABLES)
            }
            (_, Heaps::None) => (Some(MARGIN), MARGIN),
        };
        Self { of_once, of_repeated: of_repeated.min(room / 2) }
    }
}

/// The SRAM that must stay free, for the heaps and the runtime's tables.
pub fn reserved(options: &Options) -> u32 {
    options.heap.map_or(0, |heap| heap.min(SRAM_SIZE) + TABLES)
}

pub struct Fit {
    /// The SRAM that code and constants could have.
    pub room: u32,
    /// Whether something has moved that may be run or read again and again.
    pub moves_repeated: bool,
    /// The program's cycles by its heat, as a multiple of those with everything in SRAM.
    pub slowdown: f32,
}

/// Moves some of the ranked `parts` out of SRAM in `placement`. `free` lays a placement out, and
/// gives the bytes that it leaves.
pub fn fit(
    parts: &[Part],
    placement: &mut Placement,
    (heaps, options): (Heaps, &Options),
    free: impl Fn(&Placement) -> i64,
) -> Fit {
    let whole = &placement.clone();
    let free = |stays: &[bool]| free(&apply(parts, stays, whole));
    let room = free(&vec![false; parts.len()]).max(0) as u32;
    let wishes = Wishes::new(heaps, options, room);
    let repeated = parts.partition_point(|part| part.rank >= REPEATED);
    let fill = |candidates: usize, wish: u32| {
        let room = room.saturating_sub(wish).into();
        fill(parts, candidates, room, |stays| free(stays) - i64::from(wish))
    };
    let with_once = wishes.of_once.map(|wish| fill(parts.len(), wish));
    let is_enough = |stays: &Vec<bool>| {
        wishes.of_once == Some(wishes.of_repeated) || stays[..repeated].iter().all(|&it| it)
    };
    let stays = with_once.filter(is_enough).unwrap_or_else(|| fill(repeated, wishes.of_repeated));

    let moved = || parts.iter().zip(&stays).filter(|&(_, &stays)| !stays).map(|(part, _)| part);
    let work: f32 = parts.iter().map(|part| cycles(part).0).sum();
    *placement = apply(parts, &stays, whole);
    Fit {
        room: room.saturating_sub(wishes.of_repeated),
        moves_repeated: moved().any(|part| part.heat >= REPEATED),
        slowdown: 1.0 + moved().map(|part| cycles(part).1).sum::<f32>() / work.max(1.0),
    }
}

/// What a part costs in SRAM, and in DRAM.
fn cycles(part: &Part) -> (f32, f32) {
    let bytes = part.heat * part.bytes as f32;
    match part.thing {
        Thing::Constant(_) => (0.0, part.heat * DRAM_CYCLES),
        _ => (bytes / BYTES_A_CYCLE, bytes / BYTES_A_FETCH * DRAM_CYCLES),
    }
}

/// Which parts stay, if the first `candidates` may have `room` bytes. Their sizes are guesses, and
/// jumps between the memories add to them, so `spare` measures each choice.
fn fill(parts: &[Part], candidates: usize, room: i64, spare: impl Fn(&[bool]) -> i64) -> Vec<bool> {
    let (mut best, mut best_bytes, mut budget) = (vec![false; parts.len()], 0, room);
    for attempt in 1..=ATTEMPTS {
        let (mut stays, mut bytes) = (vec![false; parts.len()], 0);
        for (part, stays) in parts[..candidates].iter().zip(&mut stays) {
            *stays = bytes + i64::from(part.bytes) <= budget;
            bytes += if *stays { part.bytes.into() } else { 0 };
        }
        if bytes <= best_bytes {
            break;
        }
        let spare = spare(&stays);
        if spare >= 0 {
            (best, best_bytes) = (stays, bytes);
        }
        if (0..CLOSE_ENOUGH).contains(&spare) {
            break;
        }
        let aim = room - if spare < 0 { attempt * attempt * CLOSE_ENOUGH / 4 } else { 0 };
        budget = bytes * aim / (room - spare).max(1);
    }
    best
}

fn apply(parts: &[Part], stays: &[bool], whole: &Placement) -> Placement {
    let mut placement = whole.clone();
    // The blocks of one loop differ a little in rank, and should not be parted for that.
    let mut bytes = 0;
    let beyond_first = parts.iter().find(|part| {
        bytes += if matches!(part.thing, Thing::Constant(_)) { 0 } else { part.bytes };
        bytes > FIRST_BYTES
    });
    let hottest = parts.iter().find(|part| !matches!(part.thing, Thing::Constant(_)));
    let limit = beyond_first.zip(hottest).map_or(0.0, |(it, top)| it.rank.min(top.rank / 4.0));

    for (part, &stays) in parts.iter().zip(stays) {
        let area = match part.thing {
            _ if !stays => Area::Dram,
            Thing::Block(..) | Thing::Function(_) if part.rank <= limit => Area::LaterSram,
            _ => continue,
        };
        match part.thing {
            Thing::Block(function, block) => placement.blocks[function][block] = area,
            Thing::Function(function) => {
                let live = placement.blocks[function].iter_mut().filter(|it| **it == Area::Sram);
                live.for_each(|block| *block = area);
            }
            Thing::Constant(index) => placement.constants[index] = area,
        }
    }
    placement
}
