//! Writes that are lost or late, and accesses that time out. The stand-in also fails any test in
//! which the host uses a register of a running core.

use std::io;

use eshmem_contract::mailbox::Stream;
use eshmem_host::{Chip, Job};

use crate::drivers::chatter;
use crate::elf::{self, Elf};
use crate::parallella::{Fate, Parallella, run_on};

const CORE: u32 = 0x8080_0000;
const DEBUGCMD: u32 = CORE | 0xF_0448;
const ILATST: u32 = CORE | 0xF_042C;

/// A board on which every other write to `address` has this fate.
fn with_every_other(address: u32, fate: Fate) -> Parallella {
    let mut fates = [fate, Fate::Lands].into_iter().cycle();
    Parallella::new().with(|state| {
        state.fate =
            Box::new(move |to| if to == address { fates.next().unwrap() } else { Fate::Lands });
    })
}

const MISHAPS: [Fate; 4] = [
    Fate::Lost,
    Fate::Late(500_000),
    Fate::TimesOut { lands: true },
    Fate::TimesOut { lands: false },
];

/// Writes one byte five times through newlib's TRAP. The answer is the same as the request, and the
/// count is in memory, so no register tells one call from the next.
fn identical_calls() -> Job {
    let text = format!(
        "{} more: mov r4, #0x4000 ` ldr r5, [r4] ` add r5, r5, #1 ` str r5, [r4]
         sub r5, r5, #6 ` beq done ` mov r5, #0
         {} b more
         done: mov r0, #0 ` trap 3",
        elf::literal("x"),
        elf::trap(0, &["1", "8b", "1", "0"])
    );
    Job::new(&Elf::bare(&text).program()).pes(1)
}

#[test]
fn each_trap_is_served_once_whatever_becomes_of_a_resume() {
    let print = elf::write(Stream::Out, "x");
    let no_arithmetic = format!("bl say ` bl say ` b end ` say: {print} rts ` end:");
    let no_arithmetic = Job::new(&Elf::ours(&no_arithmetic).program()).pes(1);
    for fate in MISHAPS {
        for (job, expected) in [
            (chatter().pes(1), "again\n".repeat(3)),
            (identical_calls(), "x".repeat(5)),
            (no_arithmetic.clone(), "x".repeat(2)),
        ] {
            let (outcome, stdout) = with_every_other(DEBUGCMD, fate).run(&job);
            assert_eq!((outcome.map(drop), stdout), (Ok(()), expected), "{fate:?}");
        }
    }
}

#[test]
fn an_endless_loop_of_one_print_is_not_taken_for_lost_resumes() {
    let text = format!("again: {} b again", elf::write(Stream::Out, "x"));
    let mut board = Parallella::new().board().unwrap();
    let job = Job::new(&Elf::ours(&text).program()).pes(1).max_cycles(1_000_000);
    run_on(&mut board, &job, &mut io::sink()).unwrap();
    assert_eq!(board.retries().resent_writes, 0);
}

#[test]
fn a_resume_changes_no_condition() {
    let conditions = ["eq", "ne", "gtu", "gteu", "lteu", "ltu", "gt", "gte", "lt", "lte"];
    for (a, b) in [(1, 2), (2, 1), (2, 2), (i32::MIN, 1), (i32::MAX, -1)] {
        let moves = conditions.iter().zip(30..).map(|(is, to)| format!("mov{is} r{to}, r21\n"));
        let sums = (30..40).map(|from| format!("lsl r0, r0, #1 ` orr r0, r0, r{from}\n"));
        let text = format!(
            "mov r21, #1 ` mov r4, %low({a}) ` movt r4, %high({a}) ` mov r5, %low({b})
             movt r5, %high({b}) ` sub r4, r4, r5\n {} {} mov r0, #0\n {} trap 3",
            elf::trap(0, &["1", "0", "0", "0"]),
            moves.collect::<String>(),
            sums.collect::<String>()
        );
        let job = Job::new(&Elf::bare(&text).program()).pes(1);
        let on_board = Parallella::new().run(&job).0.unwrap();
        assert_eq!(on_board.pes[0].state, job.capture().unwrap().outcome.pes[0].state);
    }
}

#[test]
fn a_core_starts_once_whatever_becomes_of_its_start() {
    for fate in MISHAPS {
        let (outcome, stdout) = with_every_other(ILATST, fate).run(&chatter().pes(2));
        assert_eq!((outcome.unwrap().status(), stdout), (7, "again\n".repeat(6)), "{fate:?}");
    }
}

#[test]
fn runs_come_out_right_when_one_access_in_ten_goes_wrong() {
    for seed in 0..4 {
        let parallella = Parallella::new().unreliable(seed, 10);
        let (mut board, mut stdout) = (parallella.board().unwrap(), Vec::new());
        let job = chatter().pes(2).max_cycles(u64::MAX);
        assert_eq!(run_on(&mut board, &job, &mut stdout).unwrap().status(), 7);
        assert_eq!(stdout, "again\n".repeat(6).as_bytes());
        assert!(run_on(&mut board, &identical_calls(), &mut stdout).unwrap().success());
        assert!(stdout.ends_with(b"\nxxxxx"));
        assert!(board.retries().timeouts > 100 && board.retries().resent_writes > 100);
        drop(board);
        assert!(parallella.is_all_halted());
    }
}

#[test]
fn trying_again_has_a_bound() {
    for (address, expected) in
        [(DEBUGCMD, "0x808f0448"), (CORE + 0x100, "0x80800000"), (CORE | 0xF_0708, "0x808f0708")]
    {
        let parallella = Parallella::new().with(|state| {
            state.fate = Box::new(move |to| if to == address { Fate::Lost } else { Fate::Lands });
        });
        let message = parallella.run(&chatter().pes(1)).0.unwrap_err();
        assert!(message.starts_with(&format!("writes to {expected} keep getting")), "{message}");
        assert!(parallella.state().cycle < 3 * 600_000_000);
    }
}

#[test]
fn a_running_core_keeps_its_registers_and_gets_a_flag_only_once() {
    let text = "mov r1, #0x4000 ` mov r2, #0 ` mov r3, #0
        poll: ldr r0, [r1] ` sub r0, r0, #0 ` beq poll
        str r2, [r1] ` add r3, r3, #1 ` str r3, [r1, #1] ` b poll";
    let mut board = Parallella::new().board().unwrap();
    board.reset().unwrap();
    board.write(CORE, &eshmem_isa::assemble(text, 0, |_| None).unwrap().bytes).unwrap();
    board.write(CORE + 0x4000, &[0; 8]).unwrap();
    board.write(ILATST, &1_u32.to_le_bytes()).unwrap();

    let mut word = [0; 4];
    let message = board.read(CORE | 0xF_0000, &mut word).unwrap_err().to_string();
    assert!(message.starts_with("core 0x808 is running"), "{message}");
    board.write(CORE + 0x4000, &[1, 0, 0, 0]).unwrap();
    board.read(CORE + 0x4004, &mut word).unwrap();
    assert_eq!(word, [1, 0, 0, 0]);
}
