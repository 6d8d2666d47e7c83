//! One processor: its registers, what instructions do to them, and how long that takes.

mod execute;
mod fetch;
mod fpu;
mod op;
mod pipeline;
mod results;

pub(crate) use execute::{Accesses, Flow};
pub(crate) use op::{Decoded, Decoder, Kind, Op};
pub(crate) use pipeline::{Clock, Issue, PackedPipeline, Pipeline};

use eshmem_isa::Condition;

use crate::chaos::Random;

/// Bits of CONFIG.
pub(crate) mod config {
    pub const TRUNCATE: u32 = 1;
    pub const INVALID_EXCEPTION: u32 = 1 << 1;
    pub const OVERFLOW_EXCEPTION: u32 = 1 << 2;
    pub const UNDERFLOW_EXCEPTION: u32 = 1 << 3;
    pub const FPU_EXCEPTIONS: u32 = INVALID_EXCEPTION | OVERFLOW_EXCEPTION | UNDERFLOW_EXCEPTION;
    pub const TIMER_MODES: u32 = 0xFF0;
    pub const CONTROL_MODE_SHIFT: u32 = 12;
    pub const INTEGER_MODE: u32 = 1 << 19;
    pub const PAUSE_DMA: u32 = 1 << 24;
}

/// Bits of STATUS.
pub(crate) mod status {
    pub const ACTIVE: u32 = 1;
    pub const GID: u32 = 1 << 1;
    /// Only FSTATUS writes these.
    pub const PROTECTED: u32 = 7;
    pub const WAND: u32 = 1 << 3;
    pub const AZ: u32 = 1 << 4;
    pub const AN: u32 = 1 << 5;
    pub const AC: u32 = 1 << 6;
    pub const AV: u32 = 1 << 7;
    pub const BZ: u32 = 1 << 8;
    pub const BN: u32 = 1 << 9;
    pub const BV: u32 = 1 << 10;
    pub const AVS: u32 = 1 << 12;
    pub const BIS: u32 = 1 << 13;
    pub const BVS: u32 = 1 << 14;
    pub const BUS: u32 = 1 << 15;
    pub const CAUSE_SHIFT: u32 = 16;
}

/// Bits of ILAT, IMASK and IPEND.
pub(crate) mod interrupt {
    pub const SYNC: u32 = 1;
    pub const EXCEPTION: u32 = 1 << 1;
    pub const MEMORY_FAULT: u32 = 1 << 2;
    pub const TIMER0: u32 = 1 << 3;
    pub const MESSAGE: u32 = 1 << 5;
    pub const DMA0: u32 = 1 << 6;
    pub const WAND: u32 = 1 << 8;
    pub const ALL: u32 = 0x3FF;
}

/// The Epiphany-III's values of STATUS's EXCAUSE field.
#[derive(Clone, Copy)]
pub(crate) enum Exception {
    Software = 1,
    Unaligned = 2,
    Fpu = 3,
    Unimplemented = 4,
}

/// The integer unit's flags, unpacked because nearly every instruction sets them.
#[derive(Clone, Copy, PartialEq, Eq)]
struct IntegerFlags {
    /// AZ is whether the low word is zero, and AN is the sign.
    result: i64,
    carry: bool,
    overflow: bool,
}

impl IntegerFlags {
    fn from_status(value: u32) -> Self {
        let sign = if value & status::AN != 0 { i64::MIN } else { 0 };
        let result = sign | i64::from(value & status::AZ == 0);
        Self { result, carry: value & status::AC != 0, overflow: value & status::AV != 0 }
    }

    /// AZ, AN, AC and AV.
    #[inline(always)]
    fn get(self) -> [bool; 4] {
        [self.result as u32 == 0, self.result < 0, self.carry, self.overflow]
    }
}

/// Instruction lines fetched from DRAM or another core: the latest, and the one before it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct RemoteLines {
    /// They are global, so 0 stands for none.
    addresses: [u32; 2],
    lines: [u64; 2],
}

impl RemoteLines {
    pub fn push(&mut self, address: u32, line: u64) {
        *self = Self { addresses: [address, self.addresses[0]], lines: [line, self.lines[0]] };
    }

    /// The line that holds a global address.
    #[inline(always)]
    pub fn get(&self, address: u32) -> Option<u64> {
        let place = self.addresses.iter().position(|&start| start == address & !7)?;
        Some(self.lines[place])
    }
}

/// Every register that an instruction can change without the rest of the chip knowing.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Cpu {
    pub pc: u32,
    flags: IntegerFlags,
    /// AVS.
    has_overflowed: bool,
    /// The rest of STATUS.
    pub status: u32,
    pub config: u32,
    pub loop_count: u32,
    pub loop_start: u32,
    pub loop_end: u32,
    /// Whether the hardware loop's shape is known to keep the rules.
    pub loop_checked: bool,
    pub iret: u32,
    pub imask: u32,
    pub ilat: u32,
    pub ipend: u32,
    pub remote_lines: RemoteLines,
    /// The lowest that a guarded stack has been, and the address under which a move is checked.
    pub lowest_stack: i32,
    pub stack_mark: i32,
    /// The latest instruction that has jumped.
    pub jumped_from: u32,
    /// The instruction whose probes have been passed, until it has run; otherwise [`Self::NOWHERE`].
    pub probed: u32,
    pub registers: [u32; 64],
}

impl Cpu {
    /// No instruction lies at an odd address.
    pub const NOWHERE: u32 = 1;

    /// The state after reset, in which r0 to r63 are undefined.
    pub fn new(seed: u64) -> Self {
        let mut random = Random(!seed);
        Self {
            pc: 0,
            flags: IntegerFlags::from_status(0),
            has_overflowed: false,
            status: 0,
            config: 0,
            loop_count: 0,
            loop_start: 0,
            loop_end: 0,
            loop_checked: false,
            iret: 0,
            imask: 0,
            ilat: 0,
            ipend: 0,
            remote_lines: RemoteLines::default(),
            lowest_stack: 0,
            jumped_from: Self::NOWHERE,
            probed: Self::NOWHERE,
            stack_mark: i32::MIN,
            registers: std::array::from_fn(|_| random.next() as u32),
        }
    }

    #[inline(always)]
    pub fn get(&self, register: u8) -> u32 {
        self.registers[register as usize % 64]
    }

    #[inline(always)]
    pub fn set(&mut self, register: u8, value: u32) {
        self.registers[register as usize % 64] = value;
    }

    /// What a store of `bytes` takes from `register`.
    #[inline(always)]
    pub fn get_data(&self, register: u8, bytes: u32) -> u64 {
        let high = if bytes == 8 { self.get(register | 1) } else { 0 };
        u64::from(high) << 32 | u64::from(self.get(register))
    }

    /// Completes a load of `bytes`.
    #[inline(always)]
    pub fn set_data(&mut self, register: u8, bytes: u32, data: u64) {
        self.set(register, data as u32);
        if bytes == 8 {
            self.set(register | 1, (data >> 32) as u32);
        }
    }

    pub fn read_status(&self) -> u32 {
        let [zero, negative, carry, overflow] = self.flags.get();
        let bit = |is_set, bit| if is_set { bit } else { 0 };
        let unsigned = bit(zero, status::AZ) | bit(carry, status::AC);
        let signed = bit(negative, status::AN) | bit(overflow, status::AV);
        self.status | unsigned | signed | bit(self.has_overflowed, status::AVS)
    }

    /// Writes STATUS, except for the bits in `kept`.
    pub fn write_status(&mut self, value: u32, kept: u32) {
        let value = value & !kept | self.read_status() & kept;
        self.flags = IntegerFlags::from_status(value);
        self.has_overflowed = value & status::AVS != 0;
        self.status = value & !(status::AZ | status::AN | status::AC | status::AV | status::AVS);
    }

    #[inline(always)]
    pub fn holds(&self, condition: Condition) -> bool {
        let [zero, negative, carry, overflow] = self.flags.get();
        match condition {
            Condition::Eq => zero,
            Condition::Ne => !zero,
            Condition::Gtu => carry & !zero,
            Condition::Gteu => carry,
            Condition::Lteu => zero | !carry,
            Condition::Ltu => !carry,
            Condition::Gt => !zero & (overflow == negative),
            Condition::Gte => overflow == negative,
            Condition::Lt => overflow != negative,
            Condition::Lte => zero | (overflow != negative),
            Condition::FloatEq => self.status & status::BZ != 0,
            Condition::FloatNe => self.status & status::BZ == 0,
            Condition::FloatLt => self.status & (status::BN | status::BZ) == status::BN,
            Condition::FloatLte => self.status & (status::BN | status::BZ) != 0,
            Condition::Always => true,
        }
    }

    /// Which of the `latched` interrupts could be taken now.
    #[inline(always)]
    pub fn takeable(&self, latched: u32) -> u32 {
        let unmasked = latched & !self.imask;
        if unmasked == 0 || self.status & status::GID != 0 {
            return 0;
        }
        let above_pending = self.ipend.wrapping_sub(1) & !self.ipend;
        unmasked & above_pending
    }

    /// Enters the most urgent interrupt that can be taken.
    pub fn enter_interrupt(&mut self) {
        let number = self.takeable(self.ilat).trailing_zeros();
        self.ilat &= !(1 << number);
        self.ipend |= 1 << number;
        self.status |= status::GID | status::ACTIVE;
        self.iret = self.pc;
        self.pc = 4 * number;
        self.remote_lines = RemoteLines::default();
    }

    /// RTI. Gives the address to go on from.
    pub fn leave_interrupt(&mut self) -> u32 {
        self.ipend &= self.ipend.wrapping_sub(1);
        self.status &= !status::GID;
        self.iret
    }

    pub fn raise(&mut self, exception: Exception) {
        self.status &= !(0xF << status::CAUSE_SHIFT);
        self.status |= (exception as u32) << status::CAUSE_SHIFT;
        self.ilat |= interrupt::EXCEPTION;
    }

    /// Whether the instruction at `pc` ends a pass of a hardware loop.
    #[inline(always)]
    pub fn ends_loop(&self, pc: u32) -> bool {
        self.loop_count != 0 && pc == self.loop_end
    }

    /// Moves PC on from the instruction of `bytes` at `pc`, to `jump` if it jumped.
    #[inline(always)]
    pub fn move_on(&mut self, pc: u32, bytes: u32, jump: Option<u32>) {
        self.pc = pc.wrapping_add(bytes);
        if self.ends_loop(pc) {
            self.loop_count -= 1;
            if self.loop_count != 0 {
                self.pc = self.loop_start;
            }
        }
        if let Some(target) = jump {
            (self.jumped_from, self.pc) = (pc, target);
            self.remote_lines = RemoteLines::default();
        }
    }
}
