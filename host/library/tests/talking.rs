//! A host that talks to a running job.

mod support;

use std::io;
use std::time::Duration;

use eshmem_contract::mailbox::Stream;
use eshmem_host::{Console, Ending, Error, Job, PeState, Program, RunningJob};
use support::{DRAM, Elf};

const SECOND: Duration = Duration::from_secs(1);

/// Each time that `ASKED` changes, it does `work` and copies the value, in r6, to `ANSWER`.
fn echo(work: &str) -> Program {
    let text = format!(
        "mov r7, #0x3000 ` mov r5, #0
         poll: ldr r6, [r7] ` sub r4, r6, r5 ` beq poll
         mov r5, r6 \n {work} \n str r6, [r7, #1] ` b poll"
    );
    let elf = Elf::ours(&text).variable("ASKED", 0x3000, 4).variable("ANSWER", 0x3004, 4);
    elf.variable("TABLE", DRAM, 4096).program()
}

fn ask(job: &mut RunningJob, pe: usize, value: u32) -> Result<u32, Error> {
    job.write(pe, "ASKED", value)?;
    job.wait_until(pe, "ANSWER", SECOND, |answer: u32| answer == value)
}

#[test]
fn pes_that_wait_for_the_host_are_no_deadlock_and_their_prints_come_meanwhile() {
    let (job, mut stdout) = (Job::new(&echo(&support::write(Stream::Out, "hm\n"))), Vec::new());
    let console = Console { stdin: &mut io::empty(), stdout: &mut stdout, stderr: &mut io::sink() };
    let mut running = job.clone().collect("ANSWER").start_with(job.emulator(), console).unwrap();
    running.sleep(10 * SECOND).unwrap();
    assert_eq!(running.cycles(), 6_000_000_000);
    for value in 1..=3 {
        assert_eq!(ask(&mut running, 5, value).unwrap(), value);
    }
    let outcome = running.stop().unwrap();
    assert!(outcome.ending == Ending::Stopped && outcome.success());
    assert_eq!(outcome.pes[5].value::<u32>("ANSWER").unwrap(), 3);
    assert_eq!(stdout, b"hm\nhm\nhm\n");
}

#[test]
fn accesses_take_their_published_time() {
    type Access = fn(&mut RunningJob, &mut [u8]) -> Result<(), Error>;
    let mut running = Job::new(&echo("")).start().unwrap();
    let mut rate = |access: Access| {
        let start = running.elapsed();
        access(&mut running, &mut [7; 4096]).unwrap();
        4096e-6 / (running.elapsed() - start).as_secs_f64()
    };
    for (found, published) in [
        (rate(|job, bytes| job.write_slice(0, "TABLE", 0, bytes)), 101.0),
        (rate(|job, bytes| job.read_slice(0, "TABLE", 0, bytes)), 135.0),
        (rate(|job, bytes| job.write_bytes(0x8080_5000, bytes)), 14.6),
        (rate(|job, bytes| job.read_bytes(0x8080_5000, bytes)), 17.9),
    ] {
        assert!((found / published - 1.0).abs() < 0.002, "{found} MB/s, not {published}");
    }
}

#[test]
fn the_hosts_own_pace_changes_no_cycle() {
    let cycles = |pause| {
        let mut running = Job::new(&echo("")).chaos(3).start().unwrap();
        for value in 1..=5 {
            ask(&mut running, value as usize, value).unwrap();
            std::thread::sleep(pause);
        }
        running.cycles()
    };
    assert_eq!(cycles(Duration::ZERO), cycles(Duration::from_millis(3)));
}

#[test]
fn a_host_that_waits_for_stuck_pes_gets_the_diagnosis_and_can_go_on() {
    let mut running = Job::new(&echo("")).pes(2).start().unwrap();
    let error = running.wait_until(1, "ANSWER", Duration::MAX, |it: u32| it == 9).unwrap_err();
    assert!(matches!(error, Error::Stuck { .. }));
    assert!(error.to_string().contains("polling `ASKED`"), "{error}");
    assert_eq!(ask(&mut running, 1, 9).unwrap(), 9);
    assert_eq!(running.finish().unwrap().ending, Ending::Stuck);
}

#[test]
fn a_wait_times_out_in_the_chips_time_and_a_count_is_progress() {
    let mut running =
        Job::new(&echo("0: add r6, r6, #1 ` str r6, [r7, #1] ` b 0b")).pes(1).start().unwrap();
    running.write(0, "ASKED", 1).unwrap();
    let error = running.wait_until(0, "ANSWER", Duration::from_millis(1), |_: u32| false);
    assert!(matches!(error, Err(Error::TimedOut { .. })), "{error:?}");
    assert!((600_000..700_000).contains(&running.cycles()));
    running.wait_until(0, "ANSWER", SECOND, |count: u32| count > 2_000_000).unwrap();
}

#[test]
fn a_panic_ends_each_wait_and_write_but_no_read() {
    let mut running = Job::new(&echo(&support::panic("no"))).pes(2).start().unwrap();
    for _ in 0..2 {
        let error = ask(&mut running, 1, 4).unwrap_err();
        assert!(error.to_string().ends_with("101\nPE 1 panicked at main.rs:7:\nno"), "{error}");
    }
    assert_eq!(running.read::<u32>(1, "ASKED").unwrap(), 4);
    assert_eq!(running.stop().unwrap().ending, Ending::Panic { pe: 1 });
}

#[test]
fn each_mistake_in_an_access_has_its_error() {
    let mut running = Job::new(&echo("")).pes(2).start().unwrap();
    assert!(matches!(running.read::<u32>(2, "ASKED"), Err(Error::NoSuchPe { .. })));
    assert!(matches!(running.read::<u32>(0, "ASK"), Err(Error::UnknownSymbol { .. })));
    assert!(matches!(running.write(0, "ASKED", 1_u16), Err(Error::WrongType { .. })));
    assert!(matches!(running.write_slice(0, "ASKED", 0, &[1_u64]), Err(Error::WrongType { .. })));
    assert!(matches!(running.write_slice(0, "ASKED", 0, &[()]), Err(Error::WrongType { .. })));
    for first in [1023, usize::MAX] {
        let beyond = running.write_slice(0, "TABLE", first, &[1_u32; 2]);
        assert!(matches!(beyond, Err(Error::OutOfBounds { length: 1024, .. })));
    }
    assert!(matches!(running.read_bytes(0, &mut [0]), Err(Error::Chip(_))));
}

#[test]
fn dropping_it_halts_the_cores() {
    let job = Job::new(&Elf::ours("0: add r1, r1, #1 ` b 0b").program());
    let mut chip = job.emulator();
    job.start_on(&mut chip).unwrap().sleep(Duration::from_micros(5)).unwrap();
    assert_eq!(chip.run(1000), eshmem_emulator::Stop::Stuck);
}

#[test]
fn single_cores_are_loaded_and_started_while_others_run() {
    let mut running = RunningJob::empty(Job::new(&echo("")).emulator()).unwrap();
    running.sleep(SECOND).unwrap();
    running.load_pe(3, &echo(""), &[]).unwrap();
    running.start_pe(3).unwrap();
    for status in [5, 6] {
        let program = Elf::bare(&format!("mov r0, #{status} ` trap 3")).program();
        running.load_pe(7, &program, &[]).unwrap();
        running.start_pe(7).unwrap();
        assert_eq!(ask(&mut running, 3, status).unwrap(), status);
    }
    assert_eq!(running.stop().unwrap().pes[7].state, PeState::Exited(6));
}
