//! SRAM and DRAM, which start out full of junk. A line is 8 aligned bytes.

use std::ops::Range;
use std::sync::Arc;

use eshmem_contract::memory::{BANK_SIZE, DRAM_BASE, DRAM_SIZE, SRAM_SIZE};

use crate::chaos::Random;
use crate::fault::Cause;

const SRAM_LINES: usize = SRAM_SIZE as usize / 8;
/// The ten interrupt vectors end here, and what else a null pointer leads to there.
const VECTORS_END: u32 = 0x28;
const NULL_END: u32 = 0x40;
/// The low byte of a 32-bit branch that is always taken.
const BRANCH: u8 = 0xE8;
const PAGE_SIZE: usize = 0x4000;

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

/// The little-endian value of up to 8 bytes.
#[inline(always)]
fn get(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b] => u16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

#[inline(always)]
fn put(bytes: &mut [u8], value: u64) {
    let value = value.to_le_bytes();
    // Constant lengths make single moves, where a varying one makes a call.
    match bytes.len() {
        4 => bytes.copy_from_slice(&value[..4]),
        8 => bytes.copy_from_slice(&value),
        length => bytes.copy_from_slice(&value[..length]),
    }
}

fn fill_with_junk(bytes: &mut [u8], seed: u64) {
    let mut random = Random(seed);
    for line in bytes.as_chunks_mut().0 {
        *line = random.next().to_le_bytes();
    }
}

/// What a store overwrote.
#[derive(Clone, Copy)]
struct Overwritten {
    address: u16,
    bytes: u8,
    value: u64,
}

#[derive(Clone)]
struct Arrays {
    /// The padding lets any address be read as an instruction.
    bytes: [u8; SRAM_SIZE as usize + 8],
    /// For each line, a bit for each byte that a predecoded block was made from.
    code: [u8; SRAM_LINES],
    undo: [Overwritten; Sram::MOST_CHANGES + 1],
}

/// One core's memory. An access must lie within one line; the address's upper bits are ignored.
#[derive(Clone)]
pub(crate) struct Sram {
    arrays: Box<Arrays>,
    /// No byte from here on is marked as code. It spares most stores a look at the marks.
    code_end: u32,
    code_changed: bool,
    /// How many of the core's own stores have changed memory since the last commit.
    changes: u16,
    /// Code, here or in DRAM, that nothing may write over. It always counts as predecoded.
    guarded: Vec<Range<u32>>,
}

#[inline(always)]
fn line_of(address: u32) -> usize {
    address as usize / 8 % SRAM_LINES
}

#[inline(always)]
fn span(address: u32, bytes: u32) -> Range<usize> {
    let start = (address % SRAM_SIZE) as usize;
    start..start + bytes as usize
}

#[inline(always)]
fn byte_bits(address: u32, bytes: u32) -> u8 {
    (((1u32 << bytes) - 1) << (address % 8)) as u8
}

impl Sram {
    /// How many changes can be undone: one less than a power of two.
    pub const MOST_CHANGES: usize = 511;

    pub fn new(seed: u64) -> Self {
        let nothing = Overwritten { address: 0, bytes: 0, value: 0 };
        let mut arrays = Box::new(Arrays { bytes: [0; _], code: [0; _], undo: [nothing; _] });
        fill_with_junk(&mut arrays.bytes, seed);
        Self { arrays, code_end: 0, code_changed: false, changes: 0, guarded: Vec::new() }
    }

    #[inline(always)]
    pub fn read(&self, address: u32, bytes: u32) -> u64 {
        get(&self.arrays.bytes[span(address, bytes)])
    }

    pub fn bytes(&self) -> &[u8] {
        &self.arrays.bytes
    }

    /// The 32 bits at an even address.
    #[inline(always)]
    pub fn instruction(&self, address: u32) -> u32 {
        self.read(address, 4) as u32
    }

    /// A write that will never be undone.
    pub fn write(&mut self, address: u32, bytes: u32, value: u64) {
        self.code_changed |= self.holds_code(address, bytes);
        put(&mut self.arrays.bytes[span(address, bytes)], value);
    }

    /// The core's own store. It is refused, with `false`, if it would change predecoded code.
    #[inline(always)]
    pub fn store(&mut self, address: u32, bytes: u32, value: u64) -> bool {
        if self.holds_code(address, bytes) {
            return false;
        }
        let old = self.read(address, bytes);
        let arrays = &mut *self.arrays;
        arrays.undo[usize::from(self.changes) & Self::MOST_CHANGES] =
            Overwritten { address: address as u16, bytes: bytes as u8, value: old };
        put(&mut arrays.bytes[span(address, bytes)], value);
        self.changes += u16::from((old ^ value) << (64 - 8 * bytes) != 0);
        true
    }

    /// How many stores have changed memory since the last commit.
    pub fn changes(&self) -> usize {
        self.changes.into()
    }

    pub fn commit(&mut self) {
        self.changes = 0;
    }

    pub fn roll_back(&mut self) {
        for change in (0..std::mem::take(&mut self.changes)).rev() {
            let Overwritten { address, bytes, value } = self.arrays.undo[usize::from(change)];
            self.write(address.into(), bytes.into(), value);
        }
    }

    #[inline(always)]
    pub fn holds_code(&self, address: u32, bytes: u32) -> bool {
        address % SRAM_SIZE < self.code_end
            && self.arrays.code[line_of(address)] & byte_bits(address, bytes) != 0
    }

    pub fn mark_code(&mut self, start: u32, end: u32) {
        self.code_end = self.code_end.max(end);
        for address in (start..end).step_by(2) {
            self.arrays.code[line_of(address)] |= byte_bits(address, 2);
        }
    }
    /// Whether some predecoded block may no longer match this memory.
    #[inline(always)]
    pub fn code_changed(&self) -> bool {
        self.code_changed
    }

    /// Marks no byte as code, and every block as stale.
    pub fn forget_code(&mut self) {
        self.mark_only_guarded_code();
        self.code_changed = true;
    }

    /// Lets one store into a line of code through. [`forget_code`](Self::forget_code) must follow.
    pub fn unmark_code(&mut self, address: u32) {
        self.arrays.code[line_of(address)] = 0;
    }

    fn mark_only_guarded_code(&mut self) {
        self.arrays.code.fill(0);
        for index in 0..self.guarded.len() {
            let Range { start, end } = self.guarded[index];
            if end <= SRAM_SIZE {
                self.mark_code(start, end);
            }
        }
    }

    pub fn guard(&mut self, code: Vec<Range<u32>>) {
        self.guarded = code;
        self.guarded.push(0..NULL_END);
        self.forget_code();
    }

    pub fn unguard(&mut self) {
        self.guarded.clear();
        self.forget_code();
    }

    /// Refuses a write to guarded code, at a local or DRAM `address`, unless it sets a vector.
    #[inline]
    pub fn check_write(&self, address: u32, bytes: u32, data: u64) -> Result<(), Cause> {
        let is_guarded = |address| self.guarded.iter().any(|code| code.contains(&address));
        let sets_vector = || {
            let target = address.wrapping_add_signed(data as i32 >> 8 << 1);
            let is_branch = bytes == 4 && data as u8 == BRANCH;
            address < VECTORS_END && is_branch && target >= NULL_END && is_guarded(target)
        };
        match address {
            _ if !is_guarded(address) || sets_vector() => Ok(()),
            ..NULL_END => Err(Cause::NullWrite { address }),
            _ => Err(Cause::CodeWrite { address }),
        }
    }

    /// Notes that the stale blocks are gone.
    pub fn restart_code(&mut self) {
        self.mark_only_guarded_code();
        self.code_changed = false;
    }
}

/// Shared DRAM that lies outside the emulator, where a host can reach it with plain pointers.
pub trait OutsideDram: Send + Sync {
    /// Fills up to 8 `bytes` from this offset.
    fn read(&self, offset: usize, bytes: &mut [u8]);
    /// Writes up to 8 `bytes` there.
    fn write(&self, offset: usize, bytes: &[u8]);
}

/// Shared DRAM. A page takes host memory once it is touched, and copies share it until one writes.
#[derive(Clone)]
pub(crate) struct Dram {
    seed: u64,
    pages: Vec<Option<Arc<[u8; PAGE_SIZE]>>>,
    /// What takes the place of the pages.
    pub outside: Option<Arc<dyn OutsideDram>>,
}

impl Dram {
    pub fn new(seed: u64) -> Self {
        Self { seed, pages: vec![None; DRAM_SIZE as usize / PAGE_SIZE], outside: None }
    }

    #[inline(always)]
    fn page(&mut self, address: u32) -> &mut Arc<[u8; PAGE_SIZE]> {
        let number = (address - DRAM_BASE) as usize / PAGE_SIZE;
        self.pages[number].get_or_insert_with(|| junk_page(!self.seed ^ (number as u64) << 32))
    }

    pub fn read(&mut self, address: u32, bytes: u32) -> u64 {
        if let Some(outside) = &self.outside {
            let mut line = [0; 8];
            outside.read((address - DRAM_BASE) as usize, &mut line[..bytes as usize]);
            return u64::from_le_bytes(line);
        }
        get(&self.page(address)[address as usize % PAGE_SIZE..][..bytes as usize])
    }

    pub fn write(&mut self, address: u32, bytes: u32, value: u64) {
        if let Some(outside) = &self.outside {
            let offset = (address - DRAM_BASE) as usize;
            return outside.write(offset, &value.to_le_bytes()[..bytes as usize]);
        }
        let page = Arc::make_mut(self.page(address));
        put(&mut page[address as usize % PAGE_SIZE..][..bytes as usize], value);
    }
}

#[cold]
fn junk_page(seed: u64) -> Arc<[u8; PAGE_SIZE]> {
    let mut page = [0; PAGE_SIZE];
    fill_with_junk(&mut page, seed);
    Arc::new(page)
}
