//! A Parallella's kernel, played by the emulator. Time is the emulator's, and writes are posted.

// Two test crates use this, each only in part.
#![allow(dead_code)]

use std::cell::{RefCell, RefMut};
use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use eshmem_board::kernel::{BusError, Device, Kernel, Window};
use eshmem_board::{Board, BoardError};
use eshmem_emulator::{Emulator, Mesh, Options, Stop};
use eshmem_host::{Chip, Console, Job, Outcome};

/// Cycles until a host's write lands. Its reads pass it.
const WRITE_DELAY: u64 = 3000;
const DRAM: u32 = 0x8E00_0000;
const PHYSICAL_DRAM: u32 = 0x3E00_0000;
const STATUS: u32 = 0xF_0404;
const DEBUGSTATUS: u32 = 0xF_040C;

// The driver's numbers for ARM, from its header.
pub const RESET: u32 = 0x0000_4500;
pub const ELINK_PROBE: u32 = 0x8088_4501;
pub const GET_MAPPINGS: u32 = 0x9008_4503;
pub const MAILBOX_COUNT: u32 = 0x0000_4505;

pub const FPGA_2014: u32 = 0x808F_0F00;
pub const FPGA_2015: u32 = 0x7000_0000;

/// What the board code has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Ioctl(u32),
    /// A write to a register of the FPGA or of a link.
    Configure(u32, u32),
}

/// What becomes of a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Lands,
    /// It lands this many cycles later than usual, and holds up those behind it.
    Late(u64),
    Lost,
    /// The host gets a bus error.
    TimesOut {
        lands: bool,
    },
}

/// Acts on the chip every [`DEFECT_INTERVAL`] cycles.
pub type Defect = Box<dyn Fn(&mut Emulator)>;
const DEFECT_INTERVAL: u64 = 997;

pub struct State {
    pub chip: Emulator,
    pub calls: Vec<Call>,
    /// With the old driver, where its FPGA's registers are.
    pub fpga: Option<u32>,
    pub description: Option<String>,
    /// The answers to ELINK_PROBE and GET_MAPPINGS, in 64-bit words.
    pub link: Vec<u64>,
    pub mappings: Vec<u64>,
    pub open_error: Option<i32>,
    pub reset_error: Option<i32>,
    /// The thermal daemon switches the chip off at this cycle.
    pub hot_from: u64,
    /// The chip stops answering at this cycle.
    pub silent_from: u64,
    /// A register that always reads as this value.
    pub stuck: Option<(u32, u32)>,
    /// What becomes of each write to a core, by its address.
    pub fate: Box<dyn FnMut(u32) -> Fate>,
    /// Whether a read from a core times out, by its address.
    pub read_times_out: Box<dyn FnMut(u32) -> bool>,
    pub defect: Option<Defect>,
    pub cycle: u64,
    is_reset: bool,
    is_locked: bool,
    posted: VecDeque<(u64, u32, Vec<u8>)>,
}

#[derive(Clone)]
pub struct Parallella(Rc<RefCell<State>>);

impl Parallella {
    pub fn new() -> Self {
        Self(Rc::new(RefCell::new(State {
            chip: Emulator::new(Mesh::default(), Options::default()),
            calls: Vec::new(),
            fpga: None,
            description: None,
            link: vec![0xF50_0000, 0x0102, 2, 0x808, 1, 1, 1, 1, 0xF50_0001],
            mappings: vec![1, DRAM.into(), 0x200_0000],
            open_error: None,
            reset_error: None,
            hot_from: u64::MAX,
            silent_from: u64::MAX,
            stuck: None,
            fate: Box::new(|_| Fate::Lands),
            read_times_out: Box::new(|_| false),
            defect: None,
            cycle: 0,
            is_reset: false,
            is_locked: false,
            posted: VecDeque::new(),
        })))
    }

    pub fn with_old_driver(fpga: u32) -> Self {
        let description = format!(
            "// A board\r\nESYS_REGS_BASE {fpga:#x}\r\nNUM_CHIPS 1\r\nCHIP_ROW\t32\r\nCHIP_COL 8\r\n\
             CHIP E16G301\r\nEMEM_BASE_ADDRESS {PHYSICAL_DRAM:#x}\r\nEMEM_EPI_BASE {DRAM:#x}\r\n\
             EMEM_SIZE 0x02000000"
        );
        Self::new().with(|state| (state.fpga, state.description) = (Some(fpga), Some(description)))
    }

    pub fn with(self, change: impl FnOnce(&mut State)) -> Self {
        change(&mut self.state());
        self
    }

    /// Loses, delays and times out about one access in `one_in`.
    pub fn unreliable(self, seed: u64, one_in: u64) -> Self {
        let (mut writes, mut reads) =
            (fastrand::Rng::with_seed(seed), fastrand::Rng::with_seed(!seed));
        self.with(|state| {
            state.read_times_out = Box::new(move |_| reads.u64(..4 * one_in) == 0);
            state.fate = Box::new(move |_| match writes.u64(..4 * one_in) {
                0 | 1 => Fate::Lost,
                2 => Fate::Late(writes.u64(..100_000)),
                3 => Fate::TimesOut { lands: writes.bool() },
                _ => Fate::Lands,
            });
        })
    }

    pub fn state(&self) -> RefMut<'_, State> {
        self.0.borrow_mut()
    }

    pub fn board(&self) -> Result<Board, BoardError> {
        Board::with_kernel(Box::new(self.clone()))
    }

    /// Opens the board, runs `job` and lets go. Gives the output beside the outcome or the error.
    pub fn run(&self, job: &Job) -> (Result<Outcome, String>, String) {
        let mut stdout = Vec::new();
        let board = self.board().map_err(|error| error.to_string());
        let outcome = board.and_then(|mut board| run_on(&mut board, job, &mut stdout));
        (outcome, String::from_utf8(stdout).unwrap())
    }

    pub fn is_all_halted(&self) -> bool {
        (0..16).all(|core| self.state().has_bit_0(Mesh::default().core_id(core) << 20, DEBUGSTATUS))
    }
}

pub fn run_on(chip: &mut dyn Chip, job: &Job, stdout: &mut dyn Write) -> Result<Outcome, String> {
    let console = Console { stdin: &mut io::empty(), stdout, stderr: &mut io::sink() };
    job.run_on(chip, console).map_err(|error| error.to_string())
}

impl State {
    fn reset(&mut self) {
        self.chip.reset();
        self.posted.clear();
        self.is_reset = true;
    }

    fn run_until(&mut self, cycle: u64) {
        let end = self.chip.now() + (cycle - self.cycle);
        let step = if self.defect.is_some() { DEFECT_INTERVAL } else { u64::MAX };
        while self.chip.now() < end && self.chip.run(step.min(end - self.chip.now())) != Stop::Stuck
        {
            self.defect.iter().for_each(|defect| defect(&mut self.chip));
        }
        self.chip.skip(end.saturating_sub(self.chip.now()));
        self.cycle = cycle;
    }

    fn pass(&mut self, cycles: u64) {
        let end = self.cycle + cycles;
        while let Some((due, address, bytes)) = self.posted.pop_front_if(|write| write.0 <= end) {
            if due > self.cycle {
                self.run_until(due);
            }
            self.forbid_running_registers(address);
            self.chip.write(address, &bytes).unwrap();
        }
        self.run_until(end);
    }

    fn has_bit_0(&mut self, address: u32, register: u32) -> bool {
        let mut word = [0; 4];
        self.chip.read(address & !0xF_FFFF | register, &mut word).unwrap();
        word[0] & 1 == 1
    }

    /// On silicon, such an access can corrupt the register.
    fn forbid_running_registers(&mut self, address: u32) {
        if address < DRAM && (0xF_0000..0xF_0100).contains(&(address & 0xF_FFFF)) {
            let is_running =
                self.has_bit_0(address, STATUS) && !self.has_bit_0(address, DEBUGSTATUS);
            assert!(!is_running, "the host used {address:#x}, a register of a running core");
        }
    }

    fn check_contact(&self) -> Result<(), BusError> {
        assert!(self.is_reset, "the chip was touched before a reset");
        if self.cycle >= self.hot_from.min(self.silent_from) { Err(BusError) } else { Ok(()) }
    }

    fn store(&mut self, address: u32, bytes: &[u8]) -> Result<(), BusError> {
        self.check_contact()?;
        let fate = if address < DRAM { (self.fate)(address) } else { Fate::Lands };
        let delay = match fate {
            Fate::Lands | Fate::TimesOut { lands: true } => Some(WRITE_DELAY),
            Fate::Late(cycles) => Some(WRITE_DELAY + cycles),
            Fate::Lost | Fate::TimesOut { lands: false } => None,
        };
        self.posted.extend(delay.map(|delay| (self.cycle + delay, address, bytes.into())));
        if matches!(fate, Fate::TimesOut { .. }) { Err(BusError) } else { Ok(()) }
    }
}

fn errno<T>(number: i32) -> io::Result<T> {
    Err(io::Error::from_raw_os_error(number))
}

impl Kernel for Parallella {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Device>> {
        let state = self.state();
        match (path.to_str().unwrap(), state.fpga, state.open_error) {
            ("/dev/epiphany/elink0", Some(_), _) => errno(libc::ENOTDIR),
            (_, _, Some(error)) => errno(error),
            ("/dev/epiphany/elink0", None, _) | ("/dev/epiphany", Some(_), _) => {
                Ok(Box::new(Node { board: self.clone(), has_lock: false.into() }))
            }
            _ => errno(libc::EISDIR),
        }
    }

    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        self.state().description.clone().map_or(errno(libc::ENOENT), |text| Ok(text.into()))
    }

    fn now(&self) -> Duration {
        Duration::from_nanos(self.state().cycle * 5 / 3)
    }

    fn pause(&self, time: Duration) {
        self.state().pass((time.as_nanos() as u64 * 3).div_ceil(5));
    }
}

struct Node {
    board: Parallella,
    has_lock: std::cell::Cell<bool>,
}

impl Drop for Node {
    fn drop(&mut self) {
        self.board.state().is_locked &= !self.has_lock.get();
    }
}

impl Device for Node {
    fn lock(&self) -> io::Result<()> {
        self.has_lock.set(!std::mem::replace(&mut self.board.state().is_locked, true));
        if self.has_lock.get() { Ok(()) } else { errno(libc::EWOULDBLOCK) }
    }

    fn ioctl(&self, request: u32, argument: &mut [u8]) -> io::Result<()> {
        let mut state = self.board.state();
        state.calls.push(Call::Ioctl(request));
        let answer = match request {
            _ if state.fpga.is_some() => return errno(libc::ENOTTY),
            RESET | MAILBOX_COUNT if state.cycle >= state.hot_from => return errno(libc::EACCES),
            RESET => return state.reset_error.map_or(Ok(()), errno).map(|()| state.reset()),
            MAILBOX_COUNT => return Ok(()),
            ELINK_PROBE => &state.link,
            GET_MAPPINGS => &state.mappings,
            _ => return errno(libc::ENOTTY),
        };
        assert_eq!(argument.len() as u32, request >> 16 & 0x3FFF);
        let bytes: Vec<_> = answer.iter().flat_map(|word| word.to_le_bytes()).collect();
        argument[..bytes.len()].copy_from_slice(&bytes);
        Ok(())
    }

    fn map(&self, offset: u32, length: u32) -> io::Result<Box<dyn Window>> {
        let base = match (offset, self.board.state().fpga) {
            _ if !offset.is_multiple_of(4096) => return errno(libc::EINVAL),
            (PHYSICAL_DRAM, Some(_)) => DRAM,
            (DRAM, Some(_)) | (PHYSICAL_DRAM, None) => return errno(libc::EINVAL),
            _ => offset,
        };
        Ok(Box::new(Pages { board: self.board.clone(), base, length, is_spoiled: false }))
    }
}

struct Pages {
    board: Parallella,
    base: u32,
    length: u32,
    /// As with a real mapping, a bus error is the end of it.
    is_spoiled: bool,
}

impl Pages {
    fn address(&self, offset: u32, size: u32) -> u32 {
        assert!(offset.is_multiple_of(size) && offset < self.length);
        assert!(!self.is_spoiled, "a window was used after a bus error");
        self.base + offset
    }
}

impl Window for Pages {
    fn read(&mut self, offset: u32) -> Result<u32, BusError> {
        let (address, mut state, mut word) = (self.address(offset, 4), self.board.state(), [0; 4]);
        if state.check_contact().is_err() || address < DRAM && (state.read_times_out)(address) {
            self.is_spoiled = true;
            return Err(BusError);
        }
        state.forbid_running_registers(address);
        state.chip.read(address, &mut word).unwrap();
        let stuck = state.stuck.filter(|stuck| stuck.0 == address);
        Ok(stuck.map_or(u32::from_le_bytes(word), |stuck| stuck.1))
    }

    fn write(&mut self, offset: u32, word: u32) -> Result<(), BusError> {
        let (address, mut state) = (self.address(offset, 4), self.board.state());
        let is_link = address < DRAM && (0xF_0300..0xF_0400).contains(&(address & 0xF_FFFF));
        if is_link || state.fpga.is_some_and(|fpga| (fpga..fpga + 0x100).contains(&address)) {
            state.calls.push(Call::Configure(address, word));
            if [FPGA_2014 + 4, FPGA_2015 + 0x40].contains(&address) && word == 0 {
                state.reset();
            }
            return Ok(());
        }
        state.store(address, &word.to_le_bytes()).inspect_err(|_| self.is_spoiled = true)
    }

    fn write_byte(&mut self, offset: u32, byte: u8) -> Result<(), BusError> {
        let address = self.address(offset, 1);
        self.board.state().store(address, &[byte]).inspect_err(|_| self.is_spoiled = true)
    }
}
