//! Backtraces, stack bounds and the proof of a deadlock.

use eshmem_emulator::{Cause, StackBounds};

use crate::support::{DATA, Rig, global, set};

/// Runs a program on each of the first cores for a while.
fn running(programs: &[&str]) -> Rig {
    let mut rig = Rig::new();
    programs.iter().enumerate().for_each(|(core, program)| rig.start(core, program));
    rig.0.run(5000);
    rig
}

#[test]
fn a_stack_may_pass_its_reserve_but_not_memory_in_use() {
    let recursion = "mov sp, #0x8000\n deeper: sub sp, sp, #16\n bl deeper";
    for (neighbour, height, limit) in [(0, 0, 0x5000), (0, 0x800, 0x5800), (1, 0x800, 0x7000)] {
        let mut rig = Rig::new();
        rig.write_words(0, DATA, &[neighbour, height]);
        let (neighbour_word, floor_word) = (Some(DATA), Some(DATA + 4));
        rig.0.guard_stack(
            0,
            StackBounds { reserve: 0x7000, neighbour_word, floor: 0x5000, floor_word },
        );
        rig.start(0, recursion);
        let fault = rig.fault();
        assert_eq!(
            (fault.pc, fault.cause),
            (0x104, Cause::StackOverflow { pointer: limit - 16, limit })
        );
        assert_eq!(rig.0.lowest_stack(0), limit);
        assert_eq!(rig.0.callers(0), vec![0x108; (0x8000 - limit as usize) / 16]);
    }
}

#[test]
fn loops_that_nothing_ends_are_a_deadlock() {
    let word = global(5, DATA);
    let polls = set("r1", word) + "1: ldr r0, [r1]\n sub r0, r0, #0\n beq 1b";
    let counts = set("r1", word) + "1: add r2, r2, #1\n ldr r0, [r1]\n sub r0, r0, #0\n beq 1b";
    let locks = set("r1", word)
        + "mov r2, #4\n mov r4, #0\n 1: mov r3, #1\n testset r3, [r1, r2]\n sub r3, r3, #0\n bne 1b
           ldr r0, [r1]\n str r4, [r1, #1]\n sub r0, r0, #0\n beq 1b";
    let mut rig = running(&[&polls, &counts, &locks, &locks, &locks]);
    for _ in 0..50 {
        rig.0.run(7);
        assert!(rig.0.is_deadlocked(0));
        for polls in &rig.0.polls()[..5] {
            assert!(
                polls.as_ref().unwrap().iter().any(|poll| (poll.address, poll.value) == (word, 0))
            );
        }
    }
}

#[test]
fn loops_that_will_end_or_that_only_compute_are_no_deadlock() {
    let word = global(5, DATA);
    let polls = set("r1", word) + "1: ldr r0, [r1]\n sub r0, r0, #0\n beq 1b";
    let others = [
        "1: add r0, r0, #1\n b 1b".to_owned(),
        "mov r0, #0\n 1: add r0, r0, #1\n lsr r1, r0, #30\n beq 1b".to_owned(),
        "1: movfs r0, ctimer0\n sub r0, r0, #0\n beq 1b".to_owned(),
        // The count takes three turns to reach the branch.
        "mov r0, #0\n mov r1, #0\n mov r2, #0\n
         1: mov r3, r2\n lsr r2, r1, #28\n mov r1, r0\n add r0, r0, #1\n sub r3, r3, #0\n beq 1b"
            .to_owned(),
        // The count lives in memory alone.
        format!(
            "mov r1, #{DATA}\n 1: ldr r0, [r1]\n add r0, r0, #1\n str r0, [r1]\n lsr r0, r0, #30\n beq 1b"
        ),
        // Another core could catch this word while it is set.
        set("r1", word + 8) + "mov r2, #0\n 1: str r1, [r1]\n str r2, [r1]\n b 1b",
    ];
    let watches = set("r1", word + 8) + "1: ldr r0, [r1]\n sub r0, r0, #5\n bne 1b";
    for other in others {
        let mut rig = running(&[&polls, &watches, &other]);
        for _ in 0..20 {
            rig.0.run(1);
            assert!(!rig.0.is_deadlocked(0), "{other}");
        }
    }
}
