//! SRAM and DRAM, as 8-byte lines that start out full of junk.

use eshmem_contract::memory::{BANK_SIZE, DRAM_BASE, DRAM_SIZE, SRAM_SIZE};

use crate::chaos::Random;

const SRAM_LINES: usize = SRAM_SIZE as usize / 8;
const PAGE_LINES: usize = 2048;

/// The SRAM bank of a local or global address.
#[inline(always)]
pub(crate) fn bank(address: u32) -> usize {
    (address / BANK_SIZE % 4) as usize
}

/// Whether an access is aligned and within the core's own SRAM, by its local address.
#[inline(always)]
pub(crate) fn is_local(address: u32, bytes: u32) -> bool {
    address & (!(SRAM_SIZE - 1) | (bytes - 1)) == 0
}

#[inline(always)]
fn ones(bytes: u32) -> u64 {
    u64::MAX >> (64 - 8 * bytes)
}

#[inline(always)]
fn extract(line: u64, address: u32, bytes: u32) -> u64 {
    line >> (address % 8 * 8) & ones(bytes)
}

#[inline(always)]
fn insert(line: u64, address: u32, bytes: u32, value: u64) -> u64 {
    let shift = address % 8 * 8;
    line & !(ones(bytes) << shift) | (value & ones(bytes)) << shift
}

fn junk<const LINES: usize>(seed: u64) -> Box<[u64; LINES]> {
    let mut random = Random(seed);
    let lines: Box<[u64]> = (0..LINES).map(|_| random.next()).collect();
    lines.try_into().expect("the length is LINES")
}

/// One core's memory. An access must lie within one line; the address's upper bits are ignored.
pub(crate) struct Sram {
    lines: Box<[u64; SRAM_LINES]>,
    /// For each line, a bit for each byte that a predecoded block was made from.
    code: Box<[u8; SRAM_LINES]>,
    code_changed: bool,
    /// What the core's own stores overwrote since the last [`commit`](Self::commit).
    undo: Vec<(u32, u64)>,
}

#[inline(always)]
fn line_of(address: u32) -> usize {
    address as usize / 8 % SRAM_LINES
}

#[inline(always)]
fn byte_bits(address: u32, bytes: u32) -> u8 {
    (((1u32 << bytes) - 1) << (address % 8)) as u8
}

impl Sram {
    pub fn new(seed: u64) -> Self {
        let code = Box::new([0; SRAM_LINES]);
        Self { lines: junk(seed), code, code_changed: false, undo: Vec::new() }
    }

    #[inline(always)]
    pub fn read(&self, address: u32, bytes: u32) -> u64 {
        extract(self.lines[line_of(address)], address, bytes)
    }

    /// The 32 bits at an even address.
    #[inline(always)]
    pub fn instruction(&self, address: u32) -> u32 {
        (self.read(address, 2) | self.read(address + 2, 2) << 16) as u32
    }

    /// A write that will never be undone.
    pub fn write(&mut self, address: u32, bytes: u32, value: u64) {
        self.code_changed |= self.holds_code(address, bytes);
        let line = &mut self.lines[line_of(address)];
        *line = insert(*line, address, bytes, value);
    }

    /// The core's own store. It is refused, with `false`, if it would change predecoded code.
    #[inline(always)]
    pub fn store(&mut self, address: u32, bytes: u32, value: u64) -> bool {
        let old = self.lines[line_of(address)];
        let new = insert(old, address, bytes, value);
        if new != old {
            if self.holds_code(address, bytes) {
                return false;
            }
            self.undo.push((address, old));
            self.lines[line_of(address)] = new;
        }
        true
    }

    /// How many stores have changed memory since the last commit.
    pub fn changes(&self) -> usize {
        self.undo.len()
    }

    pub fn commit(&mut self) {
        self.undo.clear();
    }

    pub fn roll_back(&mut self) {
        while let Some((address, old)) = self.undo.pop() {
            let changed = (old ^ self.lines[line_of(address)]).to_le_bytes();
            let code = self.code[line_of(address)];
            self.code_changed |= code != 0 && (0..8).any(|n| changed[n] != 0 && code >> n & 1 != 0);
            self.lines[line_of(address)] = old;
        }
    }

    #[inline(always)]
    pub fn holds_code(&self, address: u32, bytes: u32) -> bool {
        let code = self.code[line_of(address)];
        code != 0 && code & byte_bits(address, bytes) != 0
    }

    pub fn mark_code(&mut self, start: u32, end: u32) {
        for address in (start..end).step_by(2) {
            self.code[line_of(address)] |= byte_bits(address, 2);
        }
    }

    /// Whether some predecoded block may no longer match this memory.
    #[inline(always)]
    pub fn code_changed(&self) -> bool {
        self.code_changed
    }

    /// Marks no byte as code, and every block as stale.
    pub fn forget_code(&mut self) {
        self.code.fill(0);
        self.code_changed = true;
    }

    /// Notes that the stale blocks are gone.
    pub fn restart_code(&mut self) {
        self.code.fill(0);
        self.code_changed = false;
    }
}

/// Shared DRAM. A page takes host memory once it is touched.
pub(crate) struct Dram {
    seed: u64,
    pages: Vec<Option<Box<[u64; PAGE_LINES]>>>,
}

impl Dram {
    pub fn new(seed: u64) -> Self {
        Self { seed, pages: vec![None; DRAM_SIZE as usize / 8 / PAGE_LINES] }
    }

    fn line(&mut self, address: u32) -> &mut u64 {
        let line = (address - DRAM_BASE) as usize / 8;
        let seed = !self.seed ^ ((line / PAGE_LINES) as u64) << 32;
        &mut self.pages[line / PAGE_LINES].get_or_insert_with(|| junk(seed))[line % PAGE_LINES]
    }

    pub fn read(&mut self, address: u32, bytes: u32) -> u64 {
        extract(*self.line(address), address, bytes)
    }

    pub fn write(&mut self, address: u32, bytes: u32, value: u64) {
        let line = self.line(address);
        *line = insert(*line, address, bytes, value);
    }
}
