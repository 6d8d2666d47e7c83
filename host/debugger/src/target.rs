//! The [`Inferior`] in the terms of the `gdbstub` crate. PE 0 is thread 1.

use std::sync::LazyLock;

use gdbstub::arch::Arch;
use gdbstub::common::{Signal, Tid};
use gdbstub::stub::MultiThreadStopReason;
use gdbstub::target::ext::base::reverse_exec::{self, ReplayLogPosition};
use gdbstub::target::ext::base::{BaseOps, multithread};
use gdbstub::target::ext::breakpoints::{self, WatchKind};
use gdbstub::target::ext::thread_extra_info::{ThreadExtraInfo, ThreadExtraInfoOps};
use gdbstub::target::{self, TargetError, TargetResult};

use crate::inferior::{Inferior, Reason};
use crate::search::{Direction, Resume};
use crate::view;

const CONTINUE: Resume = Resume { direction: Direction::Forwards, stepping: None, alone: None };

pub struct Target {
    pub inferior: Inferior,
    /// The resume that GDB is spelling out.
    resume: Resume,
    /// The PEs that it names.
    named: Vec<usize>,
    /// The packet that is coming in.
    packet: Vec<u8>,
    /// The only PE that GDB resumes backwards, unless it resumes all.
    chosen: Option<usize>,
}

/// The one thing for which a session is given up, apart from the connection.
#[derive(Debug, thiserror::Error)]
#[error("it named thread {0}, and there is no such PE")]
pub struct NoSuchThread(Tid);

impl Target {
    pub fn new(inferior: Inferior) -> Self {
        Self { inferior, resume: CONTINUE, named: Vec::new(), packet: Vec::new(), chosen: None }
    }

    /// GDB chooses the thread that goes backwards with an `Hc` packet, which `gdbstub` keeps to itself.
    pub fn overhear(&mut self, byte: u8) {
        match byte {
            b'$' => self.packet.clear(),
            b'#' if let Some(thread) = self.packet.strip_prefix(b"Hc") => {
                let thread = String::from_utf8_lossy(thread);
                let number = thread.rsplit('.').next().unwrap_or_default();
                let thread = usize::from_str_radix(number, 16).ok().and_then(Tid::new);
                self.chosen = thread.and_then(|thread| self.pe(thread).ok());
            }
            _ => self.packet.push(byte),
        }
    }

    fn pe(&self, thread: Tid) -> Result<usize, NoSuchThread> {
        Some(thread.get() - 1).filter(|&pe| pe < self.inferior.pes).ok_or(NoSuchThread(thread))
    }
}

fn thread(pe: usize) -> Tid {
    Tid::MIN.saturating_add(pe)
}

pub fn stop_reason(pe: usize, reason: Reason) -> MultiThreadStopReason<u32> {
    use gdbstub::stub::BaseStopReason::*;
    let tid = thread(pe);
    match reason {
        Reason::Signal(signal) => SignalWithThread { tid, signal },
        Reason::Breakpoint => SwBreak(tid),
        Reason::Watchpoint(addr) => Watch { tid, kind: WatchKind::Write, addr },
        Reason::Start => ReplayLog { tid: Some(tid), pos: ReplayLogPosition::Begin },
        Reason::Exit(status) => Exited(status),
    }
}

pub enum Rv32 {}

impl Arch for Rv32 {
    type Usize = u32;
    type Registers = Registers;
    type BreakpointKind = usize;
    type RegId = ();

    fn target_description_xml() -> Option<&'static str> {
        static DESCRIPTION: LazyLock<String> = LazyLock::new(|| {
            let bank = |letter: char, of: &str| -> String {
                let register = |n| format!(r#"<reg name="{letter}{n}" bitsize="32" type="{of}"/>"#);
                (0..32).map(register).collect()
            };
            format!(
                r#"<target><architecture>riscv:rv32</architecture>
                <feature name="org.gnu.gdb.riscv.cpu">{}<reg name="pc" bitsize="32"/></feature>
                <feature name="org.gnu.gdb.riscv.fpu">{}</feature></target>"#,
                bank('x', "int"),
                bank('f', "ieee_single")
            )
        });
        Some(&DESCRIPTION)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Registers(view::Registers);

impl Default for Registers {
    fn default() -> Self {
        Self([None; _])
    }
}

impl gdbstub::arch::Registers for Registers {
    type ProgramCounter = u32;

    fn pc(&self) -> u32 {
        self.0[view::PC].unwrap_or(0)
    }

    fn gdb_serialize(&self, write_byte: impl FnMut(Option<u8>)) {
        let bytes = |value: &Option<u32>| value.map_or([None; 4], |it| it.to_le_bytes().map(Some));
        self.0.iter().flat_map(bytes).for_each(write_byte);
    }

    /// The write is refused later, which does not end the session.
    fn gdb_deserialize(&mut self, _: &[u8]) -> Result<(), ()> {
        Ok(())
    }
}

/// Says that this type also serves one of `gdbstub`'s optional traits.
macro_rules! supports {
    ($($method:ident -> $operations:ty;)*) => {
        $(fn $method(&mut self) -> Option<$operations> { Some(self) })*
    };
}

impl target::Target for Target {
    type Arch = Rv32;
    type Error = NoSuchThread;

    fn base_ops(&mut self) -> BaseOps<'_, Rv32, NoSuchThread> {
        BaseOps::MultiThread(self)
    }

    supports! { support_breakpoints -> breakpoints::BreakpointsOps<'_, Self>; }
}

/// A run cannot be changed, since it is replayed.
impl multithread::MultiThreadBase for Target {
    fn read_registers(&mut self, registers: &mut Registers, thread: Tid) -> TargetResult<(), Self> {
        registers.0 = self.inferior.registers(self.pe(thread).map_err(TargetError::Fatal)?);
        Ok(())
    }

    fn write_registers(&mut self, _: &Registers, _: Tid) -> TargetResult<(), Self> {
        Err(TargetError::NonFatal)
    }

    fn read_addrs(
        &mut self,
        start: u32,
        bytes: &mut [u8],
        thread: Tid,
    ) -> TargetResult<usize, Self> {
        let pe = self.pe(thread).map_err(TargetError::Fatal)?;
        Some(self.inferior.read(pe, start, bytes)).filter(|&n| n > 0).ok_or(TargetError::NonFatal)
    }

    fn write_addrs(&mut self, _: u32, _: &[u8], _: Tid) -> TargetResult<(), Self> {
        Err(TargetError::NonFatal)
    }

    fn list_active_threads(&mut self, list: &mut dyn FnMut(Tid)) -> Result<(), NoSuchThread> {
        (0..self.inferior.pes).map(thread).for_each(list);
        Ok(())
    }

    supports! {
        support_resume -> multithread::MultiThreadResumeOps<'_, Self>;
        support_thread_extra_info -> ThreadExtraInfoOps<'_, Self>;
    }
}

impl ThreadExtraInfo for Target {
    fn thread_extra_info(&self, thread: Tid, buffer: &mut [u8]) -> Result<usize, NoSuchThread> {
        let name = format!("PE {}", self.pe(thread)?);
        Ok(buffer.iter_mut().zip(name.bytes()).map(|(place, byte)| *place = byte).count())
    }
}

/// A signal only names why a PE stopped, so none is delivered.
impl multithread::MultiThreadResume for Target {
    fn clear_resume_actions(&mut self) -> Result<(), NoSuchThread> {
        self.resume = CONTINUE;
        self.named.clear();
        Ok(())
    }

    fn set_resume_action_continue(
        &mut self,
        thread: Tid,
        _: Option<Signal>,
    ) -> Result<(), NoSuchThread> {
        self.named.push(self.pe(thread)?);
        Ok(())
    }

    fn resume(&mut self) -> Result<(), NoSuchThread> {
        self.inferior.resume(self.resume);
        Ok(())
    }

    supports! {
        support_single_step -> multithread::MultiThreadSingleStepOps<'_, Self>;
        support_scheduler_locking -> multithread::MultiThreadSchedulerLockingOps<'_, Self>;
        support_reverse_step -> reverse_exec::ReverseStepOps<'_, Tid, Self>;
        support_reverse_cont -> reverse_exec::ReverseContOps<'_, Tid, Self>;
    }
}

impl multithread::MultiThreadSingleStep for Target {
    fn set_resume_action_step(
        &mut self,
        thread: Tid,
        _: Option<Signal>,
    ) -> Result<(), NoSuchThread> {
        self.resume.stepping = Some(self.pe(thread)?);
        self.named.extend(self.resume.stepping);
        Ok(())
    }
}

impl multithread::MultiThreadSchedulerLocking for Target {
    fn set_resume_action_scheduler_lock(&mut self) -> Result<(), NoSuchThread> {
        if let [pe] = self.named[..] {
            self.resume.alone = Some(pe);
        }
        Ok(())
    }
}

impl reverse_exec::ReverseStep<Tid> for Target {
    fn reverse_step(&mut self, _: Tid) -> Result<(), NoSuchThread> {
        let pe = self.chosen.or(Some(self.inferior.search.position.pe));
        self.inferior.resume(Resume { direction: Direction::Backwards, stepping: pe, alone: pe });
        Ok(())
    }
}

impl reverse_exec::ReverseCont<Tid> for Target {
    fn reverse_cont(&mut self) -> Result<(), NoSuchThread> {
        self.inferior.resume(Resume {
            direction: Direction::Backwards,
            stepping: None,
            alone: self.chosen,
        });
        Ok(())
    }
}

impl breakpoints::Breakpoints for Target {
    supports! {
        support_sw_breakpoint -> breakpoints::SwBreakpointOps<'_, Self>;
        support_hw_watchpoint -> breakpoints::HwWatchpointOps<'_, Self>;
    }
}

impl breakpoints::SwBreakpoint for Target {
    fn add_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        Ok(self.inferior.add_breakpoint(address))
    }

    fn remove_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        Ok(self.inferior.search.remove_breakpoint(address))
    }
}

impl breakpoints::HwWatchpoint for Target {
    fn add_hw_watchpoint(
        &mut self,
        address: u32,
        length: u32,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        let is_possible = kind == WatchKind::Write && length <= eshmem_contract::memory::DRAM_SIZE;
        if is_possible {
            self.inferior.add_watchpoint(address, length);
        }
        Ok(is_possible)
    }

    fn remove_hw_watchpoint(
        &mut self,
        address: u32,
        length: u32,
        _: WatchKind,
    ) -> TargetResult<bool, Self> {
        Ok(self.inferior.remove_watchpoint(address, length))
    }
}
