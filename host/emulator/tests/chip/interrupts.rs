//! Interrupts, exceptions, chip-wide signals and the host's control of a core.

use eshmem_emulator::timing::HOST_SERVICE;
use eshmem_emulator::{Cause, Stop};
use eshmem_isa::Special;

use crate::support::{DATA, Rig, global, set};

#[test]
fn a_timer_wakes_an_idle_core_on_time_and_the_other_counts_the_sleep() {
    let rig = &mut Rig::running(
        "mov r0, #5000\n movts ctimer0, r0\n mov r0, #9000\n movts ctimer1, r0
         mov r0, #0x210\n movts config, r0\n idle\n trap 3
         vector3: mov r1, #7\n rti",
    );
    assert_eq!((rig.register(0, 1), rig.special(0, Special::CTIMER0)), (7, 0));
    assert_eq!((rig.0.counters(0).idle, rig.special(0, Special::CTIMER1)), (4998, 9000 - 4998));
}

#[test]
fn a_masked_timer_does_not_keep_a_stuck_chip_running() {
    let program = "mov r0, #8\n movts imask, r0\n sub r0, r0, #9\n movts ctimer0, r0\n mov r0, #0x10\n movts config, r0";
    assert!(Rig::running(&format!("{program}\n idle")).0.now() < 100);
}

#[test]
fn only_a_more_urgent_interrupt_nests() {
    // Each step appends a digit to r1.
    let digit = |digit: u32| format!("lsl r1, r1, #4\n add r1, r1, #{digit}\n");
    let (one, two, three, four) = (digit(1), digit(2), digit(3), digit(4));
    let rig = &mut Rig::running(&format!(
        "mov r1, #0\n mov r0, #0x40\n movts ilatst, r0\n trap 3
         vector6: {one} movfs r2, iret\n gie\n mov r0, #0x220\n movts ilatst, r0\n {three} gid\n movts iret, r2\n rti
         vector5: {two} rti
         vector9: {four} rti"
    ));
    assert_eq!((rig.register(0, 1), rig.special(0, Special::IPEND)), (0x1234, 0));
}

#[test]
fn a_wake_up_is_lost_between_gie_and_idle_unless_they_start_a_line() {
    for (padding, wakes) in [("", true), ("nop", false)] {
        let mut rig = Rig::new();
        let pending = "gid\n mov r0, #0x200\n movts ilatst, r0\n .balign 8";
        rig.start(0, &format!("{pending}\n {padding}\n gie\n idle\n trap 3\n vector9: rti"));
        assert_eq!(rig.finish() == [0], wakes);
    }
}

#[test]
fn exceptions_reach_their_handler_with_their_cause() {
    for (code, cause) in [
        ("swi", 1),
        ("mov r0, #2\n ldr r1, [r0]", 2),
        ("mov r0, #2\n movts config, r0\n sub r0, r0, #3\n fadd r0, r0, r0", 3),
        ("unimpl", 4),
    ] {
        let rig = &mut Rig::running(&format!(
            "{code}\n after: trap 3\n vector1: movfs r5, status\n movfs r6, iret\n mov r7, #after\n rti"
        ));
        assert_eq!(
            (rig.register(0, 5) >> 16, rig.register(0, 6)),
            (cause, rig.register(0, 7)),
            "{code}"
        );
    }
    let rig = Rig::running("mov r0, #2\n ldr r1, [r0]\n vector1:");
    let fault = rig.0.exception(0).unwrap();
    assert_eq!((fault.pc, fault.cause), (0x102, Cause::Misaligned { address: 2, bytes: 4 }));
}

#[test]
fn a_protected_page_refuses_local_and_remote_writes() {
    let mut rig = Rig::new();
    let protect = format!("mov r5, #0\n mov r0, #0x10\n movts memprotect, r0\n mov r1, #{DATA}");
    rig.start(
        0,
        &format!("{protect}\n str r0, [r1]\n idle\n trap 3\n vector2: add r5, r5, #1\n rti"),
    );
    assert_eq!(rig.finish(), []);
    rig.start(1, &(set("r1", global(0, DATA)) + "str r1, [r1]"));
    rig.finish();
    assert_eq!(
        [rig.register(0, 5), rig.word(0, DATA), rig.special(0, Special::MEMSTATUS)],
        [2, 0, 4]
    );
}

#[test]
fn wand_releases_all_cores_together_once_the_last_has_come() {
    let mut rig = Rig::new();
    let barrier = "gid\n wand\n .balign 8\n gie\n idle\n";
    let handler =
        "vector8: movfs r0, status\n mov r1, #8\n eor r0, r0, r1\n movts status, r0\n rti";
    let program = format!("{barrier} {barrier} trap 3\n {handler}");
    (0..15).for_each(|core| rig.start(core, &program));
    assert_eq!(rig.finish(), []);
    rig.start(15, &program);
    assert_eq!(rig.0.run(1000), Stop::Halted((0..16).collect()));
}

#[test]
fn sync_starts_every_core_and_mbkpt_halts_them() {
    let mut rig = Rig::new();
    for core in 1..16 {
        rig.start(core, "1: add r0, r0, #1\n b 1b");
        rig.set_special(core, Special::ILATCL, 1);
    }
    rig.start(0, "gid\n sync\n mov r0, #100\n 1: sub r0, r0, #1\n bne 1b\n mbkpt");
    assert_eq!(rig.finish(), Vec::from_iter(0..16));
    assert!((150..250).contains(&rig.0.counters(9).instructions));
}

#[test]
fn a_trap_costs_a_fixed_time() {
    let mut rig = Rig::running("trap 0\n nop");
    assert_eq!((rig.special(0, Special::DEBUGSTATUS), rig.special(0, Special::PC)), (1, 0x102));
    let before = rig.0.counters(0).cycles;
    rig.set_special(0, Special::DEBUGCMD, 0);
    assert_eq!(rig.finish(), [0]);
    assert_eq!(rig.0.counters(0).cycles - before, HOST_SERVICE + 1);
}

#[test]
fn the_host_halts_redirects_and_resets_a_core() {
    let mut rig = Rig::new();
    rig.start(0, "1: add r0, r0, #1\n b 1b\n mov r1, #9");
    assert_eq!((rig.0.run(1000), rig.0.now()), (Stop::BudgetSpent, 1000));
    rig.set_special(0, Special::DEBUGCMD, 1);
    assert_eq!(rig.finish(), []);
    rig.set_special(0, Special::PC, 0x104);
    rig.set_special(0, Special::DEBUGCMD, 0);
    assert_eq!((rig.finish(), rig.register(0, 1)), (vec![0], 9));

    rig.set_special(0, Special::RESETCORE, 1);
    rig.start(0, "mov r1, #10");
    assert_eq!(rig.finish(), []);
    rig.set_special(0, Special::RESETCORE, 0);
    assert_eq!((rig.finish(), rig.register(0, 1)), (vec![0], 10));
}
