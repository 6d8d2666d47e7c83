//! Each failure has its own message, and leaves the chip quiet.

use std::io::{self, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use eshmem_board::BoardError;
use eshmem_contract::mailbox::Stream;
use eshmem_host::{Chip, Ending, Job, Monitor, PeState};

use crate::drivers::chatter;
use crate::elf::{self, Elf};
use crate::parallella::{Call, FPGA_2015, Parallella, RESET, State, run_on};

fn endless() -> Job {
    let text = format!("{}\n forever: b forever", elf::write(Stream::Out, "started\n"));
    Job::new(&Elf::ours(&text).program()).pes(2)
}

#[test]
fn each_failure_to_start_has_its_own_message() {
    type Case = (fn(&mut State), &'static str);
    let current: [Case; 13] = [
        (|state| state.open_error = Some(libc::ENOENT), "there is no /dev/epiphany"),
        (|state| state.open_error = Some(libc::EACCES), "chmod a+rw /dev/epiphany/elink0`"),
        (|state| state.open_error = Some(libc::EIO), "did not reset (Input/output error"),
        (|state| state.reset_error = Some(libc::EIO), "did not reset (Input/output error"),
        (|state| state.silent_from = 0, "did not reset (core 0x808 does not answer)"),
        (|state| state.stuck = Some((0x8CBF_0704, 0)), "core 0x8cb gives its id as 0x0"),
        (|state| state.hot_from = 0, "the thermal daemon"),
        (|state| state.link[2] = 0, "leads to no chip"),
        (|state| state.link[3] = 0x800, "cores from 0x800"),
        (|state| state.link[4] = 2, "not the 16-core E16G301"),
        (|state| state.link[5] = u64::MAX, "does not support"),
        (|state| state.mappings[0] = 0, "no 32 MiB of shared DRAM"),
        (|state| state.mappings[2] = 1 << 20, "no 32 MiB of shared DRAM"),
    ];
    let old: [Case; 4] = [
        (|state| state.open_error = Some(libc::EACCES), "chmod a+rw /dev/epiphany`"),
        (|state| state.description = None, "set EPIPHANY_HDF"),
        (|state| state.description = Some("\u{feff}?".into()), "no number for ESYS_REGS_BASE"),
        (|state| state.description = Some("ESYS_REGS_BASE 0x81000000".into()), "unknown FPGA"),
    ];
    let current = current.map(|(fail, text)| (Parallella::new().with(fail), text));
    let old = old.map(|(fail, text)| (Parallella::with_old_driver(FPGA_2015).with(fail), text));
    for (parallella, expected) in current.into_iter().chain(old) {
        let message = parallella.run(&chatter()).0.unwrap_err();
        assert!(message.contains(expected), "{message:?} lacks {expected:?}");
        assert!(!parallella.state().calls.iter().any(|call| matches!(call, Call::Configure(..))));
    }
}

#[test]
fn a_chip_lost_in_a_run_is_reported_after_the_output() {
    let hot = Parallella::new().with(|state| state.hot_from = 2_000_000);
    let silent = Parallella::new().with(|state| state.silent_from = 2_000_000);
    for (parallella, expected) in [(hot, "the thermal daemon"), (silent, "bus error at 0x808f040c")]
    {
        let (outcome, stdout) = parallella.run(&endless());
        assert!(outcome.as_ref().unwrap_err().starts_with(expected), "{outcome:?}");
        assert_eq!(stdout, "started\n".repeat(2));
        assert_eq!(parallella.state().calls.last(), Some(&Call::Ioctl(RESET)));
    }
}

#[test]
fn nothing_is_touched_before_a_good_reset() {
    let parallella = Parallella::new().with(|state| state.reset_error = Some(libc::EIO));
    let mut board = parallella.board().unwrap();
    for _ in 0..2 {
        assert!(board.read(0x8080_0000, &mut [0]).is_err());
        assert!(board.write(0x8E00_0000, &[0]).is_err());
        assert!(board.wait(1).unwrap_err().to_string().contains("must be reset"));
        assert!(board.reset().is_err());
    }
}

#[test]
fn holes_and_parts_of_registers_are_refused() {
    let mut board = Parallella::new().board().unwrap();
    board.reset().unwrap();
    let holes = [0, 0x8080_7FFE, 0x8080_8000, 0x808F_0800, 0x80C0_0000, 0x8FFF_FFFD, u32::MAX];
    for address in holes.into_iter().chain([0x808F_0402]) {
        let message = board.write(address, &[0; 4]).unwrap_err().to_string();
        assert!(message.contains("has no 4 bytes"), "{message}");
    }
    assert!(board.read(0x808F_0400, &mut [0; 2]).is_err());
}

#[test]
fn one_run_has_the_chip_at_a_time() {
    let parallella = Parallella::new();
    let first = parallella.board().unwrap();
    let calls = parallella.state().calls.len();
    assert!(matches!(parallella.board(), Err(BoardError::Busy)));
    assert_eq!(parallella.state().calls.len(), calls);
    drop(first);
    assert!(parallella.board().is_ok());
}

#[test]
fn a_time_out_says_where_each_core_is_and_halts_it() {
    let parallella = Parallella::new();
    let outcome = parallella.run(&endless().timeout(Duration::from_millis(200))).0.unwrap();
    assert_eq!(outcome.ending, Ending::TimedOut);
    let emulated = endless().max_cycles(100_000).capture().unwrap().outcome;
    for (pe, emulated) in outcome.pes.iter().zip(&emulated.pes) {
        match (&pe.state, &emulated.state) {
            (PeState::Unfinished(at), PeState::Unfinished(expected)) => {
                assert_eq!(at.pc, expected.pc)
            }
            states => panic!("{states:?}"),
        }
    }
    assert!(parallella.is_all_halted());
}

#[test]
fn an_interrupt_or_a_closed_pipe_halts_every_core() {
    /// Standard output, whose reader acts on the first line.
    struct Reader<F>(F);
    impl<F: Fn() -> io::Result<()>> Write for Reader<F> {
        fn write(&mut self, text: &[u8]) -> io::Result<usize> {
            self.0().map(|()| text.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let (parallella, monitor) = (Parallella::new(), Monitor::default());
    let run =
        |job: Job, stdout: &mut dyn Write| run_on(&mut parallella.board().unwrap(), &job, stdout);
    let mut interrupting = Reader(|| {
        monitor.interrupt_flag().store(true, Relaxed);
        Ok(())
    });
    assert_eq!(
        run(endless().monitor(&monitor), &mut interrupting).unwrap().ending,
        Ending::Interrupted
    );
    assert!(parallella.is_all_halted());

    assert!(run(endless(), &mut Reader(|| Err(io::ErrorKind::BrokenPipe.into()))).is_err());
    assert!(parallella.is_all_halted());
}

#[test]
fn a_core_that_never_halts_gets_the_chip_reset() {
    const READ_PENDING: u32 = 2;
    let parallella =
        Parallella::new().with(|state| state.stuck = Some((0x809F_040C, READ_PENDING)));
    let outcome = parallella.run(&endless().max_cycles(1_000_000)).0.unwrap();
    assert_eq!(outcome.ending, Ending::OutOfCycles);
    let state = parallella.state();
    assert_eq!(state.calls.iter().filter(|&&call| call == Call::Ioctl(RESET)).count(), 2);
    assert!(state.cycle < 10_000_000);
}

#[test]
fn a_wait_lasts_as_long_as_it_may() {
    let parallella = Parallella::new();
    let mut board = parallella.board().unwrap();
    board.reset().unwrap();
    assert_eq!(board.wait(60_000_000).unwrap(), eshmem_host::Event::TimePassed);
    assert!((60_000_000..60_100_000).contains(&board.now()));
}
