//! The manual's pipeline table, and what the timers count of it.

use eshmem_isa::Special;

use crate::support::{DATA, Rig, set};

/// Cycles that `code` takes, with the FPU configured by `config` and r7 pointing to data.
fn cycles_with(config: u32, code: &str) -> u64 {
    let run = |code: &str| {
        let setup = set("r7", config) + &format!("movts config, r7\n mov r7, #{DATA}\n");
        Rig::running(&format!("{setup} .balign 8\n nop\n nop\n nop\n nop\n {code}"))
            .0
            .counters(0)
            .cycles
    };
    run(&code.replace(';', "\n")) - run("")
}

fn cycles(code: &str) -> u64 {
    cycles_with(0, code)
}

#[test]
fn dependent_instructions_wait_as_the_manual_says() {
    for (producer, consumer, rounding, truncating) in [
        ("add r0, r1, r1", "add r2, r0, r0", 0, 0),
        ("mov r0, r7", "ldr r2, [r0]", 0, 0),
        ("add r0, r1, r1", "fadd r2, r0, r0", 1, 1),
        ("fadd r0, r1, r1", "fadd r2, r0, r0", 4, 3),
        ("fadd r0, r1, r1", "add r2, r0, r0", 4, 3),
        ("fadd r0, r1, r1", "mov r0, #1", 4, 3),
        ("fadd r0, r1, r1", "movbeq r2, r3", 4, 3),
        ("fadd r0, r1, r1", "str r0, [r7]", 3, 2),
        ("ldr r0, [r7]", "add r2, r0, r0", 1, 1),
        ("ldrd r0, [r7]", "str r1, [r7]", 1, 1),
        ("ldr r0, [r7]", "fadd r2, r0, r0", 2, 2),
        ("ldrb r0, [r7]", "add r2, r3, r3", 2, 2),
        ("ldrh r0, [r7]", "add r2, r0, r0", 2, 2),
    ] {
        let code = format!("{producer}; {consumer}");
        assert_eq!(
            [cycles_with(0, &code), cycles_with(1, &code)],
            [2 + rounding, 2 + truncating],
            "{code}"
        );
    }
}

#[test]
fn the_fpu_pairs_with_the_integer_unit_or_memory_in_either_order() {
    assert_eq!(cycles("fadd r0, r1, r1; add r2, r3, r3"), 1);
    assert_eq!(cycles("ldr r2, [r7]; fadd r0, r1, r1"), 1);
    assert_eq!(cycles("fadd r0, r1, r1; str r2, [r7]; fadd r3, r1, r1"), 2);
    assert_eq!(cycles("fadd r0, r1, r1; fadd r2, r1, r1"), 2);
    assert_eq!(cycles("fadd r0, r1, r1; nop"), 2);
    assert_eq!(cycles("ldr r2, [r7]; add r0, r1, r1"), 2);
}

#[test]
fn a_pair_stalls_as_one() {
    // The second sum waits with the store of the first, and its own store then waits in full.
    assert_eq!(cycles("fadd r0, r2, r2; fadd r1, r2, r2; str r0, [r7]; str r1, [r7, #1]"), 9);
    assert_eq!(cycles("fadd r0, r2, r2; fadd r1, r2, r2; nop; str r0, [r7]; str r1, [r7, #1]"), 6);
    // Here the load is the one that is held back.
    assert_eq!(cycles("ldr r0, [r7]; ldr r1, [r7]; fadd r2, r0, r0; add r3, r1, r1"), 6);
}

#[test]
fn reading_a_special_register_is_slow_and_writing_one_is_not() {
    assert_eq!(cycles("movfs r0, config"), 15);
    assert_eq!(cycles("movfs r0, ctimer0"), 15);
    assert_eq!(cycles("mov r0, #0; movts config, r0"), 2);
    assert_eq!(cycles("gid; movfs r2, config; orr r2, r2, r2; movts config, r2; gie"), 5 + 17);
}

#[test]
fn a_reloaded_timer_counts_from_a_prompt_write_to_config_and_else_from_the_reload() {
    let counted = |pause: usize, then: &str| {
        let start = "mov r0, #1000\n mov r1, #0x10\n movts config, r1\n movts ctimer0, r0\n";
        let code = format!("{start}{}{then}\n movfs r2, ctimer0", "nop\n".repeat(pause));
        1000 - Rig::running(&code).register(0, 2)
    };
    assert_eq!([counted(20, "movts config, r1"), counted(20, "nop")], [7, 28]);
    assert_eq!(counted(100, "movts config, r1"), 108);
}

#[test]
fn a_taken_branch_costs_three_more_and_a_split_target_another() {
    assert_eq!(cycles("sub r0, r0, r0; bne 1f; 1:"), 2);
    assert_eq!(cycles("b 1f; nop; 1: mov.l r0, #1"), 5);
    assert_eq!(cycles("b 1f; nop; nop; 1: mov.l r0, #1"), 6);
}

#[test]
fn data_in_the_bank_of_dense_code_slows_its_fetch() {
    let kernel = |data: u32| {
        cycles(&format!("mov r7, #{data}; .rept 100; ldr.l r2, [r7]; ldr.l r3, [r7]; .endr"))
    };
    assert_eq!(kernel(DATA), 201);
    assert!((295..=302).contains(&kernel(0x1000)));
}

#[test]
fn a_hardware_loop_has_no_overhead() {
    let run = |passes: u32| {
        let rig = &mut Rig::running(&format!(
            "gid\n mov r0, #1f\n movts ls, r0\n mov r0, #2f-4\n movts le, r0\n mov r0, #{passes}\n movts lc, r0
             mov r1, #0\n .balign 8\n 1:\n .rept 8\n add.l r1, r1, #1\n .endr\n 2:"
        ));
        assert_eq!((rig.register(0, 1), rig.special(0, Special::LC)), (8 * passes, 0));
        rig.0.counters(0).cycles
    };
    assert_eq!(run(200) - run(100), 800);
}

#[test]
fn timers_count_each_kind_of_event() {
    let remote = set("r6", crate::support::global(1, DATA));
    let events = |mode: u32, code: &str| {
        let rig = &mut Rig::running(&format!(
            "{remote} mov r7, #{DATA}\n mov r0, #1000\n movts ctimer1, r0\n mov r0, #{}\n mov r5, #0
             movts config, r0\n {}\n movts config, r5",
            mode << 8,
            code.replace(';', "\n")
        ));
        1000 - rig.special(0, Special::CTIMER1)
    };
    assert_eq!(events(1, "nop; nop"), 3);
    assert_eq!(events(2, "nop"), 0);
    assert_eq!(events(4, "add r0, r0, r0; ldr r1, [r7]; mov r2, #1"), 2);
    assert_eq!(events(5, "fadd r0, r0, r0; add r1, r1, r1"), 1);
    assert_eq!(events(6, "fadd r0, r1, r1; add r1, r1, r1; nop"), 1);
    assert_eq!(events(7, "ldrb r0, [r7]"), 2);
    assert_eq!(events(7, "ldr r0, [r7]; fadd r1, r0, r0; fadd r1, r1, r1"), 2);
    assert_eq!(events(8, "ldr r0, [r7]; fadd r1, r0, r0; fadd r1, r1, r1"), 6);
    assert_eq!(events(8, "ldr r0, [r6]"), events(13, "ldr r0, [r6]"));
    assert_eq!(events(8, "fadd r1, r2, r2; fadd r1, r1, r1"), 4);
    assert_eq!(events(10, ".balign 8; b 1f; nop; nop; 1: mov.l r0, #1"), 1);
    assert_eq!(
        u64::from(events(13, "ldr r0, [r6]")),
        cycles(&format!("{remote} ldr r0, [r6]")) - 3
    );
}
