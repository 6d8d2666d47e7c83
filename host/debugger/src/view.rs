//! A PE as the RV32 machine that GDB takes it for. See [`eshmem_source_map::debug`].

use std::ops::Range;

use eshmem_contract::memory::SRAM_SIZE;
use eshmem_emulator::Emulator;
use eshmem_isa::{Register, Special};
use eshmem_source_map::debug::{self, Function, Row, Stop, UnwindRecord};
use object::{Object, ObjectSection};

use crate::happening::global;

/// Where GDB finds the unwinding records, below the view's code.
const RECORDS: Range<u32> = 0x8000..debug::CODE_START;
const MOST_FRAMES: usize = (RECORDS.end - RECORDS.start) as usize / size_of::<UnwindRecord>();

/// RV32's a0, a1, fa0 and fa1 by their numbers in GDB, and the registers that carry them.
const RESULTS: [(usize, u8); 4] = [(10, 0), (11, 1), (43, 16), (44, 17)];
const RA: usize = 1;
const SP: usize = 2;
const GP: usize = 3;
const S0: usize = 8;
pub const PC: usize = 32;

/// x0 to x31, the PC, and f0 to f31. Most have no counterpart on the chip.
pub type Registers = [Option<u32>; 65];

pub struct View {
    functions: Vec<Function>,
    code: Vec<u8>,
}

impl View {
    pub fn new(functions: Vec<Function>, symbols: &[u8]) -> Option<Self> {
        let symbols = object::File::parse(symbols).ok()?;
        let code = symbols.section_by_name(".text")?.data().ok()?.to_vec();
        Some(Self { functions, code })
    }

    /// The function and the row at an address on the chip. The vectors count as start-up code.
    fn at(&self, address: u32) -> (&Function, Row) {
        let after = self.functions.partition_point(|function| function.rows[0].address <= address);
        let function = &self.functions[after.saturating_sub(1)];
        let after = function.rows.partition_point(|row| row.address <= address);
        (function, function.rows[after.saturating_sub(1)])
    }

    pub fn stops(&self) -> impl Iterator<Item = u32> {
        let rows = self.functions.iter().flat_map(|function| &function.rows);
        rows.filter(|row| row.stop.is_some()).map(|row| row.address)
    }

    /// Where the line that starts at an address on the chip starts in the view, if one does.
    pub fn statement_at(&self, address: u32) -> Option<u32> {
        let row = self.at(address).1;
        ((row.address, row.stop) == (address, Some(Stop::Statement))).then_some(row.shown)
    }

    /// The entry of each function that has lines of the program's own.
    pub fn own_entries(&self) -> impl Iterator<Item = Row> {
        let is_own = |it: &&Function| it.rows.iter().any(|row| row.stop == Some(Stop::Statement));
        self.functions.iter().filter(is_own).map(|function| function.rows[0])
    }

    /// The address on the chip of a breakpoint in the view, or of the next code that is left.
    pub fn place_breakpoint(&self, shown: u32) -> Option<u32> {
        let first = |function: &&Function| function.rows.iter().map(|row| row.shown).min();
        let is_inside = |function: &&Function| {
            first(function) <= Some(shown) && function.rows.iter().any(|row| row.shown >= shown)
        };
        let after = |function: &&Function| first(function) > Some(shown);
        let function = self.functions.iter().find(is_inside);
        let function =
            function.or_else(|| self.functions.iter().filter(after).min_by_key(first))?;
        let rows = function.rows.iter().filter(|row| row.shown >= shown);
        Some(rows.min_by_key(|row| (row.shown, row.stop.is_none()))?.address)
    }

    /// `pc` is the instruction that the PE is about to issue, if the caller knows.
    pub fn registers(&self, chip: &mut Emulator, pe: usize, pc: Option<u32>) -> Registers {
        let pc = pc.unwrap_or_else(|| program_counter(chip, pe));
        let (frames, row) = (self.frames(chip, pe, pc), self.at(pc).1);
        let mut registers = [None; _];
        registers[0] = Some(0);
        registers[PC] = Some(row.shown);
        registers[GP] = Some(RECORDS.start);
        registers[RA] = Some(frames[1].pc);
        registers[SP] = Some(frames[0].stack_pointer);
        registers[S0] = Some(frames[0].frame_pointer);
        if (row.address, row.stop) == (pc, Some(Stop::Return)) {
            for (number, carrier) in RESULTS {
                registers[number] = Some(register(chip, pe, Register::new(carrier)));
            }
        }
        registers
    }

    /// Reads what `pe` has at an address, and returns how many of the bytes there are.
    pub fn read(&self, chip: &mut Emulator, pe: usize, address: u32, bytes: &mut [u8]) -> usize {
        let records;
        let source = if RECORDS.contains(&address) {
            records = self.records(chip, pe);
            bytemuck::cast_slice(&records).get((address - RECORDS.start) as usize..)
        } else {
            address.checked_sub(debug::CODE_START).and_then(|at| self.code.get(at as usize..))
        };
        if let Some(source) = source {
            let count = source.len().min(bytes.len());
            bytes[..count].copy_from_slice(&source[..count]);
            return count;
        }
        let address = global(chip.mesh(), pe, address);
        if chip.read(address, bytes).is_ok() { bytes.len() } else { 0 }
    }

    fn records(&self, chip: &mut Emulator, pe: usize) -> Vec<UnwindRecord> {
        let pc = program_counter(chip, pe);
        let frames = self.frames(chip, pe, pc);
        let record = |(index, frame): (usize, &Frame)| {
            let caller = frames.get(index + 1).copied().unwrap_or_default();
            UnwindRecord {
                frame_address: frame.entry_stack_pointer,
                return_address: caller.pc,
                stack_pointer: caller.stack_pointer,
                frame_pointer: caller.frame_pointer,
            }
        };
        let mut records: Vec<_> = frames.iter().enumerate().map(record).collect();
        // GDB reads whole lines of its cache.
        records.resize(MOST_FRAMES, UnwindRecord::default());
        records
    }

    /// The open calls, innermost first.
    fn frames(&self, chip: &mut Emulator, pe: usize, pc: u32) -> Vec<Frame> {
        let mut calls = vec![(pc, register(chip, pe, Register::SP))];
        calls.extend(chip.calls(pe).into_iter().take(MOST_FRAMES - 2));
        // The start-up code has jumped to the rest, and a backtrace ends in it.
        calls.push((0, SRAM_SIZE));
        let frame = |(index, &(pc, stack_pointer)): (usize, &(u32, u32))| {
            let (function, row) = self.at(pc);
            let entry_stack_pointer = calls.get(index + 1).map_or(SRAM_SIZE, |&(_, sp)| sp);
            // This holds before the frame is opened too.
            let low_end = entry_stack_pointer.wrapping_sub(function.frame_size);
            Frame {
                pc: if index == 0 { row.shown } else { return_from(function, row, pc) },
                entry_stack_pointer,
                stack_pointer: if function.is_dynamic { stack_pointer } else { low_end },
                frame_pointer: low_end.wrapping_add(function.frame_pointer),
            }
        };
        calls.iter().enumerate().map(frame).collect()
    }
}

/// A function's registers in the view.
#[derive(Clone, Copy, Default)]
struct Frame {
    pc: u32,
    entry_stack_pointer: u32,
    stack_pointer: u32,
    frame_pointer: u32,
}

/// Where the view goes on after the call at `site`, which lies in `row`.
fn return_from(function: &Function, row: Row, site: u32) -> u32 {
    let next = function.rows.iter().find(|row| row.address > site);
    // GDB takes a return address for the end of a call, and looks just before it.
    next.filter(|next| next.stop == Some(Stop::Return)).map_or(row.shown + 2, |next| next.shown)
}

fn word(chip: &mut Emulator, pe: usize, address: u32) -> u32 {
    let mut bytes = [0; 4];
    chip.read(global(chip.mesh(), pe, address), &mut bytes).expect("every core has its registers");
    u32::from_le_bytes(bytes)
}

fn register(chip: &mut Emulator, pe: usize, register: Register) -> u32 {
    word(chip, pe, register.offset())
}

pub fn program_counter(chip: &mut Emulator, pe: usize) -> u32 {
    word(chip, pe, Special::PC.offset())
}
